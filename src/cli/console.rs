//! Standard output and error. Text gets there only as escaped lines, or as JSON.

use std::cell::RefCell;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;
use std::time::Duration;

use clap::ColorChoice;
use serde::Serialize;
use serde_json::json;

use super::options::{Format, Output};
use crate::error::{Error, Result};
use crate::report::{self, Fit, Line, Tone};
use crate::tree::checkout::{self, Checkout};
use crate::tree::git::Repository;
use crate::tree::path;

/// Logs and editors' panes have no width; this keeps most commands on one line there.
const WIDTH_WITHOUT_TERMINAL: usize = 160;
const MIN_WIDTH: usize = 40;
/// A review is never longer than the first, and is not squeezed below the second.
const MAX_ROWS: usize = 60;
const MIN_ROWS: usize = 24;

pub struct Console {
    pub format: Format,
    pub quiet: bool,
    pub width: usize,
    pub height: usize,
    /// Standard output belongs to another program, an agent or git. All goes to standard error, and only if it matters.
    pub uses_stderr: bool,
    /// How long a question waits for its first answer, if not for ever. With no time at all, none is asked.
    pub answer_timeout: Option<Duration>,
    is_terminal: bool,
    color: ColorChoice,
    /// What every JSON result is about, once that is known.
    subject: RefCell<Option<Subject>>,
    /// Why some output was lost.
    failure: RefCell<Option<io::Error>>,
}

#[derive(Serialize)]
struct Subject {
    repository: String,
    commit: Option<String>,
}

#[derive(Serialize)]
struct About<'a, T> {
    #[serde(flatten)]
    subject: &'a Option<Subject>,
    #[serde(flatten)]
    content: &'a T,
}

impl Console {
    pub fn new(output: &Output) -> Self {
        Self::open(output, false)
    }

    pub fn on_stderr(output: &Output) -> Self {
        Self::open(output, true)
    }

    fn open(output: &Output, uses_stderr: bool) -> Self {
        let is_terminal = if uses_stderr {
            io::stderr().is_terminal()
        } else {
            io::stdout().is_terminal()
        };
        let size = is_terminal.then(terminal_size::terminal_size).flatten();
        let (width, height) = size.map_or((WIDTH_WITHOUT_TERMINAL, MAX_ROWS), |(width, height)| {
            (width.0.into(), height.0.into())
        });
        Self {
            format: output.format,
            quiet: output.quiet,
            width: width.max(MIN_WIDTH),
            height: height.clamp(MIN_ROWS, MAX_ROWS),
            uses_stderr,
            answer_timeout: None,
            is_terminal,
            color: output.color,
            subject: RefCell::default(),
            failure: RefCell::default(),
        }
    }

    pub fn is_json(&self) -> bool {
        self.format == Format::Json
    }

    /// Whether a person is reading the output as it comes.
    pub fn is_interactive(&self) -> bool {
        self.format == Format::Text && !self.quiet && self.is_terminal
    }

    pub fn print(&self, lines: impl IntoIterator<Item = Line>) {
        let color = self.has_color(self.is_terminal);
        self.write(lines.into_iter().map(|line| line.render(color) + "\n"));
    }

    /// Prints a sentence, wrapped to the screen.
    pub fn say(&self, tone: Tone, text: &str) {
        self.print(self.paragraph(tone, text));
    }

    pub fn paragraph(&self, tone: Tone, text: &str) -> Vec<Line> {
        Line::default().wrap(
            tone,
            text,
            Fit {
                width: self.width,
                lines: 6,
                indent: 0,
            },
        )
    }

    /// Prints a line while another program has the terminal, which may then not return the cursor by itself.
    pub fn interrupt(&self, line: &Line) {
        let text = line.render(self.has_color(self.is_terminal));
        self.write([if self.is_terminal {
            format!("\r\n{text}\r\n")
        } else {
            text + "\n"
        }]);
    }

    /// Prints a line and leaves the cursor after it.
    pub fn print_question(&self, question: &Line) {
        self.write([question.render(self.has_color(true)) + " "]);
    }

    pub fn json(&self, content: &impl Serialize) {
        let subject = &*self.subject.borrow();
        self.write([report::json::render(&About { subject, content })]);
    }

    /// Has each later JSON result name the repository that holds `folder`, and a revision's commit or that of HEAD.
    pub fn name_subject(&self, folder: &Path, revision: Option<&str>) {
        let Some(Checkout { root, .. }) = self
            .is_json()
            .then(|| Checkout::find(folder).ok())
            .flatten()
        else {
            return;
        };
        let from_git = || Repository::open(&root).ok()?.commit_id(revision?).ok();
        let commit = match revision {
            Some(_) => from_git(),
            None => checkout::head(&root).commit,
        };
        self.subject.replace(Some(Subject {
            repository: path::from_native(&root),
            commit,
        }));
    }

    /// Prints text as it is: SARIF or Markdown from `report`, or shell code that holds nothing from a repository.
    pub fn document(&self, rendered: String) {
        self.write([rendered]);
    }

    /// Reports what a command did, as a sentence or as JSON.
    pub fn outcome(&self, sentence: &str, content: &impl Serialize) {
        if self.is_json() {
            self.json(content)
        } else {
            self.say(Tone::Plain, sentence)
        }
    }

    pub fn error(&self, error: &Error) {
        if self.is_json() {
            self.json(
                &json!({"status": "error", "problem": error.problem, "remedy": error.remedy}),
            );
        }
        let width = if io::stderr().is_terminal() {
            self.width
        } else {
            1000
        };
        self.warn(report::error(error, width));
    }

    /// Prints a complaint about the arguments, which has lines of its own.
    pub fn usage_error(&self, text: &str) {
        self.warn(text.lines().map(|line| Line::of(Tone::Plain, line)));
    }

    pub fn warn(&self, lines: impl IntoIterator<Item = Line>) {
        let color = self.has_color(io::stderr().is_terminal());
        let text: String = lines
            .into_iter()
            .map(|line| line.render(color) + "\n")
            .collect();
        let _ = io::stderr().write_all(text.as_bytes());
    }

    /// Fails if output was lost. A reader that stopped early, like `head`, is no failure and changes no exit code.
    pub fn finish(&self) -> Result<()> {
        match self
            .failure
            .take()
            .filter(|cause| cause.kind() != io::ErrorKind::BrokenPipe)
        {
            Some(cause) => Err(Error::new(
                format!("cannot write the output: {cause}"),
                "Send it somewhere that has room.",
            )),
            None => Ok(()),
        }
    }

    fn write(&self, pieces: impl IntoIterator<Item = String>) {
        if self.quiet {
            return;
        }
        let stream: Box<dyn Write> = if self.uses_stderr {
            Box::new(io::stderr())
        } else {
            Box::new(io::stdout())
        };
        let mut out = BufWriter::new(stream);
        if let Err(cause) = pieces
            .into_iter()
            .try_for_each(|piece| out.write_all(piece.as_bytes()))
            .and_then(|()| out.flush())
        {
            self.failure.replace(Some(cause));
        }
    }

    pub fn has_color(&self, is_terminal: bool) -> bool {
        let variable = |name: &str| std::env::var_os(name).unwrap_or_default();
        match self.color {
            ColorChoice::Auto => {
                is_terminal && variable("NO_COLOR").is_empty() && variable("TERM") != "dumb"
            }
            choice => choice == ColorChoice::Always,
        }
    }
}
