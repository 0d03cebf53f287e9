//! Tells when files may have changed. Only Linux is asked; elsewhere the caller looks at intervals.

use std::io;
use std::path::Path;

#[cfg(target_os = "linux")]
pub struct Notifier(std::sync::Arc<nix::sys::inotify::Inotify>);

#[cfg(target_os = "linux")]
impl Notifier {
    /// Calls `wake` from another thread after each change to a watched folder or to the table of
    /// mounts in the file `mounts`, until that gives false.
    pub fn start(
        mounts: Option<&Path>,
        wake: impl Fn() -> bool + Send + 'static,
    ) -> io::Result<Self> {
        use nix::sys::inotify::{InitFlags, Inotify};
        use rustix::event::{PollFd, PollFlags, poll};

        let inotify = Inotify::init(InitFlags::IN_CLOEXEC | InitFlags::IN_NONBLOCK)?;
        let inotify = std::sync::Arc::new(inotify);
        let mounts = mounts.map(std::fs::File::open).transpose()?;
        let events = std::sync::Arc::clone(&inotify);
        std::thread::Builder::new().spawn(move || {
            loop {
                let mut sources = vec![PollFd::new(&*events, PollFlags::IN)];
                sources.extend(mounts.iter().map(|it| PollFd::new(it, PollFlags::PRI)));
                let _ = poll(&mut sources, None);
                while events.read_events().is_ok() {}
                if !wake() {
                    return;
                }
            }
        })?;
        Ok(Self(inotify))
    }

    /// It fails once the user has as many watches as the system allows.
    pub fn watch(&self, folder: &Path) -> io::Result<()> {
        use nix::errno::Errno;
        use nix::sys::inotify::AddWatchFlags as Flags;

        let writes = Flags::IN_MODIFY | Flags::IN_CLOSE_WRITE | Flags::IN_ATTRIB;
        let names = Flags::IN_CREATE | Flags::IN_DELETE | Flags::IN_MOVE;
        match self.0.add_watch(folder, writes | names) {
            Ok(_) | Err(Errno::ENOENT | Errno::ENOTDIR | Errno::EACCES) => Ok(()),
            Err(cause) => Err(cause.into()),
        }
    }
}

#[cfg(not(target_os = "linux"))]
pub struct Notifier;

#[cfg(not(target_os = "linux"))]
impl Notifier {
    pub fn start(_mounts: Option<&Path>, _wake: impl Fn() -> bool) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn watch(&self, _folder: &Path) -> io::Result<()> {
        Ok(())
    }
}
