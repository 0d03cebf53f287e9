use std::io;
use std::process::{Command, ExitStatus};

use super::{Launch, is_batch_file};

pub struct Ending(ExitStatus);

impl Launch {
    pub fn run(&self) -> io::Result<Ending> {
        // The console gives Ctrl-C to both processes, and it is the program's to act on.
        ctrlc::set_handler(|| {}).map_err(io::Error::other)?;
        let mut command = Command::new(&self.program);
        if is_batch_file(&self.program) {
            // npm's shim starts a bare `node`, which cmd.exe would look for in the repository first.
            command.env("NoDefaultCurrentDirectoryInExePath", "1");
        }
        command.args(self.words.iter().skip(1)).status().map(Ending)
    }

    /// No launcher is needed here.
    pub fn delegated() -> Option<Self> {
        None
    }

    pub fn take_over(&self) -> io::Error {
        io::ErrorKind::Unsupported.into()
    }
}

impl Ending {
    pub fn is_by_signal(&self) -> bool {
        false
    }

    pub fn repeat(self) -> ! {
        std::process::exit(self.0.code().unwrap_or(1))
    }
}
