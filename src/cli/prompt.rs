//! Asks at the terminal, and reads the answer.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use super::console::Console;
use crate::platform;
use crate::report::{Line, Tone};

/// Proof that someone is at a terminal, and will see what is printed from now on.
pub struct Prompt<'a> {
    console: &'a Console,
    keyboard: Arc<File>,
    answer_timeout: Cell<Option<Duration>>,
}

impl<'a> Prompt<'a> {
    pub fn open(console: &'a Console) -> Option<Self> {
        if !console.is_interactive() || console.answer_timeout == Some(Duration::ZERO) {
            return None;
        }
        // Git gives a hook no input, and what is piped to an agent must reach it whole.
        let keyboard = if io::stdin().is_terminal() {
            platform::standard_input().ok()?
        } else if console.uses_stderr {
            platform::open_keyboard().ok()?
        } else {
            return None;
        };
        if platform::is_in_background(&keyboard) {
            return None;
        }
        platform::discard_typed_input(&keyboard);
        Some(Self {
            console,
            keyboard: Arc::new(keyboard),
            answer_timeout: Cell::new(console.answer_timeout),
        })
    }

    /// Gives up on a first answer after this long.
    pub fn with_timeout(self, timeout: Duration) -> Self {
        self.answer_timeout.set(Some(timeout));
        self
    }

    /// What was typed, in lower case. The end of input and a timeout give nothing.
    pub fn ask(&self, question: &str, keys: &str) -> Option<String> {
        self.console.print_question(
            &Line::of(Tone::Strong, question)
                .and(Tone::Plain, " ")
                .and(Tone::Plain, keys),
        );
        let typed = self.read_line();
        if typed.is_none() {
            self.console.print([Line::default()]);
        }
        Some(String::from_utf8_lossy(typed?.trim_ascii()).to_lowercase())
    }

    /// A single letter is too easily typed for what has a high finding.
    pub fn confirms_high_finding(&self, typed: &str) -> bool {
        typed == "yes"
            || self
                .ask(
                    "It has a high finding.",
                    "To trust it all the same, type yes:",
                )
                .is_some_and(|it| it == "yes")
    }

    /// Once anything is typed, someone is there, and may take as long as they like.
    fn read_line(&self) -> Option<Vec<u8>> {
        let keyboard = Arc::clone(&self.keyboard);
        let read = move || {
            let mut typed = Vec::new();
            BufReader::new(&*keyboard)
                .read_until(b'\n', &mut typed)
                .ok()?;
            typed.ends_with(b"\n").then_some(typed)
        };
        let Some(answer_timeout) = self.answer_timeout.take() else {
            return read();
        };
        let (sender, receiver) = mpsc::channel();
        std::thread::Builder::new()
            .spawn(move || sender.send(read()))
            .ok()?;
        receiver.recv_timeout(answer_timeout).ok()?
    }
}
