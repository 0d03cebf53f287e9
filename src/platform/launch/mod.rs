//! Starts a program and outlives it, while it behaves as if the user had started it directly.

#[cfg(unix)]
mod signals;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

#[cfg(unix)]
pub use self::unix::Ending;
#[cfg(windows)]
pub use self::windows::Ending;
use super::processes;

/// These would make git look at another repository than the one in its folder. A hook inherits some.
pub const GIT_REDIRECTS: [&str; 5] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_CONFIG",
];

pub struct Launch {
    pub program: PathBuf,
    /// The name by which the program was asked for, then its arguments.
    pub words: Vec<OsString>,
    pub setting: Setting,
}

/// Where the program runs.
#[derive(Clone, Copy, Default)]
pub enum Setting {
    #[default]
    AsTheUserHasIt,
    /// Our working folder is no longer the one that the environment describes.
    Moved,
    /// In the namespaces of the keeper with this process id.
    Namespace(#[cfg_attr(windows, allow(dead_code))] u32),
}

impl Launch {
    pub fn run(&self) -> io::Result<Ending> {
        let running = self.start()?;
        let ending = running.wait();
        running.finish()?;
        ending
    }

    fn set_environment(&self, command: &mut Command) -> io::Result<()> {
        if let Setting::Moved = self.setting {
            command.env("PWD", std::env::current_dir()?);
            for name in GIT_REDIRECTS {
                command.env_remove(name);
            }
        }
        Ok(())
    }
}

/// Windows runs such a file in `cmd.exe`. That is how npm installs a command there.
pub fn is_batch_file(program: &Path) -> bool {
    let extension = program.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("cmd") || extension.eq_ignore_ascii_case("bat")
}

/// If trustcheck itself started this process, directly or not, the folder in which it runs. Only Linux tells.
///
/// A variable would say so everywhere, but the program's environment must be as the user has it.
pub fn folder_of_launch_above() -> Option<PathBuf> {
    let (own, mut process) = (
        std::env::current_exe().ok()?,
        Path::new("/proc/self").to_owned(),
    );
    while let Some(parent) = processes::parent(&process) {
        process = Path::new("/proc").join(parent.to_string());
        if std::fs::read_link(process.join("exe")).is_ok_and(|program| program == own) {
            return Some(std::fs::read_link(process.join("cwd")).unwrap_or_default());
        }
    }
    None
}
