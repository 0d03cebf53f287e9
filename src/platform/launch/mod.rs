//! Starts a program and outlives it, while it behaves as if the user had started it directly.

#[cfg(unix)]
mod signals;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub struct Launch {
    pub program: PathBuf,
    /// The name by which the program was asked for, then its arguments.
    pub words: Vec<OsString>,
}

/// Windows runs such a file in `cmd.exe`. That is how npm installs a command there.
pub fn is_batch_file(program: &Path) -> bool {
    let extension = program.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("cmd") || extension.eq_ignore_ascii_case("bat")
}
