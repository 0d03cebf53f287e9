use std::io;
use std::process::{Child, Command, ExitStatus};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::{Launch, is_batch_file};

pub struct Ending(ExitStatus);

/// A program that has been started.
pub struct Running(Mutex<Child>);

impl Running {
    /// It looks at intervals, so that another thread can end the program meanwhile.
    pub fn wait(&self) -> io::Result<Ending> {
        loop {
            let mut child = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(status) = child.try_wait()? {
                return Ok(Ending(status));
            }
            drop(child);
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    pub fn kill(&self) {
        let _ = self.0.lock().unwrap_or_else(PoisonError::into_inner).kill();
    }

    pub fn finish(self) -> io::Result<()> {
        Ok(())
    }
}

impl Launch {
    pub fn start(&self) -> io::Result<Running> {
        // The console gives Ctrl-C to both processes, and it is the program's to act on.
        ctrlc::set_handler(|| {}).map_err(io::Error::other)?;
        let mut command = Command::new(&self.program);
        if is_batch_file(&self.program) {
            // npm's shim starts a bare `node`, which cmd.exe would look for in the repository first.
            command.env("NoDefaultCurrentDirectoryInExePath", "1");
        }
        self.set_environment(&mut command)?;
        let child = command.args(self.words.iter().skip(1)).spawn()?;
        Ok(Running(Mutex::new(child)))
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
