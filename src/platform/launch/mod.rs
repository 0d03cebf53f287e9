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

/// Whether trustcheck itself started this process, directly or not. Only Linux tells.
///
/// A variable would say so everywhere, but the program's environment must be as the user has it.
pub fn is_below_a_launch() -> bool {
    let (Ok(own), mut process) = (std::env::current_exe(), Path::new("/proc/self").to_owned())
    else {
        return false;
    };
    while let Ok(status) = std::fs::read_to_string(process.join("status")) {
        let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"));
        process = Path::new("/proc").join(parent.map_or("0", str::trim));
        if std::fs::read_link(process.join("exe")).is_ok_and(|program| program == own) {
            return true;
        }
    }
    false
}
