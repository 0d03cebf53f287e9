//! Shows that a slow scan is still going.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::{platform, tree};

const INITIAL_DELAY: Duration = Duration::from_secs(1);
const REFRESH: Duration = Duration::from_millis(200);

/// Set once for the process, like the terminal that it describes.
static IS_ENABLED: AtomicBool = AtomicBool::new(false);

pub fn enable() {
    IS_ENABLED.store(io::stderr().is_terminal(), Ordering::Relaxed);
}

fn is_enabled() -> bool {
    IS_ENABLED.load(Ordering::Relaxed) && !platform::is_in_background(&io::stderr())
}

/// One line on a terminal. It appears after a second, and goes when this is dropped.
pub struct Notice {
    next: Instant,
    columns: usize,
}

impl Default for Notice {
    fn default() -> Self {
        Self {
            next: Instant::now() + INITIAL_DELAY,
            columns: 0,
        }
    }
}

impl Notice {
    /// The text must hold nothing from a repository.
    pub fn show(&mut self, text: impl FnOnce() -> String) {
        if Instant::now() >= self.next && is_enabled() {
            let text = format!("trustcheck: {}", text());
            let _ = write!(io::stderr(), "\r{text}");
            (self.next, self.columns) = (Instant::now() + REFRESH, text.len());
        }
    }
}

impl Drop for Notice {
    fn drop(&mut self) {
        if self.columns > 0 {
            let _ = write!(io::stderr(), "\r{:1$}\r", "", self.columns);
        }
    }
}

/// Does `work`. If that takes over a second, a terminal is told how many files have been seen so far.
pub fn during<T>(work: impl FnOnce() -> T) -> T {
    if !is_enabled() {
        return work();
    }
    let seen_before = tree::files_seen();
    let (working, finished) = mpsc::channel::<()>();
    let report = move || {
        let mut notice = Notice::default();
        while finished.recv_timeout(REFRESH) == Err(RecvTimeoutError::Timeout) {
            notice.show(|| format!("{} files seen", tree::files_seen() - seen_before));
        }
    };
    std::thread::scope(|scope| {
        // A thread that cannot start only costs the notice.
        let _ = std::thread::Builder::new().spawn_scoped(scope, report);
        let _working = working;
        work()
    })
}
