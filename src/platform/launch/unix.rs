//! The program shares our process group, so the terminal treats both as one job. Signals are blocked here and never
//! handled, which leaves the program the dispositions that we were given, as under `nohup`.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use nix::sys::signal::{SigSet, Signal, kill, raise};
use nix::unistd::Pid;
use rustix::process::{self, Resource, Rlimit, WaitOptions, WaitStatus};

use super::{Launch, signals};

/// The name under which trustcheck starts itself in order to become the program.
const LAUNCHER: &str = "trustcheck-launcher";

pub struct Ending(WaitStatus);

impl Launch {
    pub fn run(&self) -> io::Result<Ending> {
        let mut relayed = signals::relayed();
        relayed.thread_block()?;
        let ending = self.supervise();
        // A key that ended the program may still be pending here, and must not cost the report that follows.
        for from_keyboard in [Signal::SIGINT, Signal::SIGQUIT, Signal::SIGTSTP] {
            relayed.remove(from_keyboard);
        }
        relayed.thread_unblock()?;
        ending
    }

    fn supervise(&self) -> io::Result<Ending> {
        // The link still works when an upgrade has replaced the file.
        let link = Some(PathBuf::from("/proc/self/exe")).filter(|link| link.exists());
        let mut launcher = Command::new(link.map_or_else(std::env::current_exe, Ok)?);
        launcher.arg0(LAUNCHER).arg(&self.program).args(&self.words);
        let child = process::Pid::from_child(&launcher.spawn()?);
        let pid = Pid::from_raw(child.as_raw_pid());
        let _relay = signals::Relay::start(pid)?;
        let mut options = WaitOptions::UNTRACED;
        loop {
            let status = match process::waitpid(Some(child), options) {
                Err(rustix::io::Errno::INTR) => continue,
                waited => waited?.map(|(_, status)| status),
            };
            options = WaitOptions::UNTRACED;
            match status {
                Some(status) if status.stopped() => {
                    suffer(status.stopping_signal());
                    options |= WaitOptions::CONTINUED | WaitOptions::NOHANG;
                }
                Some(status) if status.continued() => {}
                Some(status) => return Ok(Ending(status)),
                // We were woken alone, not as a job.
                None => kill(pid, Signal::SIGCONT)?,
            }
        }
    }

    /// What [`run`](Self::run) asked for, if this process is its launcher.
    pub fn delegated() -> Option<Self> {
        let mut words = std::env::args_os();
        words.next().filter(|name| name == LAUNCHER)?;
        Some(Self {
            program: words.next()?.into(),
            words: words.collect(),
        })
    }

    /// Becomes the program. Doing this between fork and exec instead would take unsafe code.
    pub fn take_over(&self) -> io::Error {
        // SIGKILL cannot be relayed.
        #[cfg(target_os = "linux")]
        let _ = process::set_parent_process_death_signal(Some(process::Signal::KILL));
        let _ = signals::relayed().thread_unblock();
        let mut command = Command::new(&self.program);
        if let Some((name, arguments)) = self.words.split_first() {
            command.arg0(name).args(arguments);
        }
        command.exec()
    }
}

impl Ending {
    pub fn is_by_signal(&self) -> bool {
        self.0.terminating_signal().is_some()
    }

    /// Ends this process in the same way. A shell tells death by a signal from an exit code, and ends a loop on it.
    pub fn repeat(self) -> ! {
        let signal = self.0.terminating_signal();
        let _ = process::setrlimit(
            Resource::Core,
            Rlimit {
                current: Some(0),
                maximum: Some(0),
            },
        );
        suffer(signal);
        std::process::exit(self.0.exit_status().unwrap_or(128 + signal.unwrap_or(0)))
    }
}

/// Lets a signal have its default effect on this process.
fn suffer(number: Option<i32>) {
    let Some(signal) = number.and_then(|number| Signal::try_from(number).ok()) else {
        return;
    };
    let Ok(mask) = SigSet::thread_get_mask() else {
        return;
    };
    let _ = raise(signal)
        .and_then(|()| SigSet::from(signal).thread_unblock())
        .and_then(|()| mask.thread_set_mask());
}
