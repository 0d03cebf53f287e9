//! The program shares our process group, so the terminal treats both as one job. Signals are blocked here and never
//! handled, which leaves the program the dispositions that we were given, as under `nohup`.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use nix::sys::signal::{SigSet, Signal, kill, raise};
use nix::unistd::Pid;
use rustix::process::{self, Resource, Rlimit, WaitOptions, WaitStatus};
use rustix::termios::{self, OptionalActions, Termios};

use super::{Launch, Setting, signals};
use crate::platform::{is_in_background, processes};

/// The name under which trustcheck starts itself in order to become the program.
const LAUNCHER: &str = "trustcheck-launcher";
/// No process has this id.
const NO_KEEPER: u32 = 0;

pub struct Ending(WaitStatus);

/// A program that has been started.
pub struct Running {
    child: process::Pid,
    _relay: signals::Relay,
    /// How the terminal was set before, if there is one.
    terminal: Option<Termios>,
}

impl Running {
    /// Stops whenever the program does, and returns when it has ended.
    pub fn wait(&self) -> io::Result<Ending> {
        let mut options = WaitOptions::UNTRACED;
        loop {
            let status = match process::waitpid(Some(self.child), options) {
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
                None => kill(Pid::from_raw(self.child.as_raw_pid()), Signal::SIGCONT)?,
            }
        }
    }

    /// Ends the program and all that it started. It gets no time to run a closing hook, and so none
    /// to put the terminal back.
    pub fn kill(&self) {
        for id in processes::with_descendants(self.child.as_raw_pid().cast_unsigned()) {
            let _ = kill(Pid::from_raw(id.cast_signed()), Signal::SIGKILL);
        }
        if let Some(settings) = &self.terminal
            && !is_in_background(&io::stderr())
        {
            let _ = termios::tcsetattr(io::stderr(), OptionalActions::Now, settings);
        }
    }

    /// To be called after the wait, on the thread that started it.
    pub fn finish(self) -> io::Result<()> {
        drop(self);
        unblock_signals()
    }
}

/// A key that ended the program may still be pending here, and must not cost the report that follows.
fn unblock_signals() -> io::Result<()> {
    let mut relayed = signals::relayed();
    for from_keyboard in [Signal::SIGINT, Signal::SIGQUIT, Signal::SIGTSTP] {
        relayed.remove(from_keyboard);
    }
    Ok(relayed.thread_unblock()?)
}

impl Launch {
    pub fn start(&self) -> io::Result<Running> {
        signals::relayed().thread_block()?;
        self.start_launcher().or_else(|cause| {
            unblock_signals()?;
            Err(cause)
        })
    }

    fn start_launcher(&self) -> io::Result<Running> {
        // The link still works when an upgrade has replaced the file.
        let link = Some(PathBuf::from("/proc/self/exe")).filter(|link| link.exists());
        let mut launcher = Command::new(link.map_or_else(std::env::current_exe, Ok)?);
        let keeper = match self.setting {
            Setting::Namespace(keeper) => keeper,
            _ => NO_KEEPER,
        };
        launcher.arg0(LAUNCHER).arg(keeper.to_string());
        launcher.arg(&self.program).args(&self.words);
        self.set_environment(&mut launcher)?;
        let terminal = termios::tcgetattr(io::stderr()).ok();
        let child = process::Pid::from_child(&launcher.spawn()?);
        Ok(Running {
            child,
            _relay: signals::Relay::start(Pid::from_raw(child.as_raw_pid()))?,
            terminal,
        })
    }

    /// What [`run`](Self::run) asked for, if this process is its launcher.
    pub fn delegated() -> Option<Self> {
        let mut words = std::env::args_os();
        words.next().filter(|name| name == LAUNCHER)?;
        Some(Self {
            setting: match words.next()?.to_str()?.parse().ok()? {
                NO_KEEPER => Setting::AsTheUserHasIt,
                keeper => Setting::Namespace(keeper),
            },
            program: words.next()?.into(),
            words: words.collect(),
        })
    }

    /// Becomes the program. Doing this between fork and exec instead would take unsafe code.
    pub fn take_over(&self) -> io::Error {
        #[cfg(target_os = "linux")]
        if let Err(cause) = self.enter_setting() {
            return io::Error::other(format!("it cannot enter its view: {cause}"));
        }
        let _ = signals::relayed().thread_unblock();
        let mut command = Command::new(&self.program);
        if let Some((name, arguments)) = self.words.split_first() {
            command.arg0(name).args(arguments);
        }
        command.exec()
    }

    #[cfg(target_os = "linux")]
    fn enter_setting(&self) -> io::Result<()> {
        // SIGKILL cannot be relayed. If we come too late for it, the keeper is gone too, and joining fails.
        let _ = process::set_parent_process_death_signal(Some(process::Signal::KILL));
        match self.setting {
            Setting::Namespace(keeper) => crate::platform::namespace::join(keeper),
            _ => Ok(()),
        }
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
