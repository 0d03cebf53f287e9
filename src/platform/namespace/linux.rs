//! Both ends of the conversation with the keeper: a request on each line, and an error or nothing in reply.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use nix::sched::{CloneFlags, setns, unshare};
use rustix::process::{getegid, geteuid};

use super::mounting;
use super::request::Request;

/// The name under which trustcheck starts itself as a keeper.
const KEEPER: &str = "trustcheck-keeper";

/// The process ends with this. The namespace lasts while any process is in it.
pub struct Keeper {
    child: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

impl Keeper {
    /// It fails where namespaces are not allowed.
    pub fn start() -> io::Result<Self> {
        let mut command = Command::new("/proc/self/exe");
        // In a group of its own, it gets none of the terminal's signals.
        command.arg0(KEEPER).process_group(0).current_dir("/");
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (requests, replies) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        let mut keeper = Self {
            child,
            requests,
            replies: BufReader::new(replies),
        };
        keeper.reply()?;
        Ok(keeper)
    }

    /// What the first request mounts is locked: not even root in the namespace can take it away.
    /// Each request must be followed by [`reply`](Self::reply).
    pub fn ask(&mut self, request: &Request) -> io::Result<()> {
        let mut line = serde_json::to_vec(request)?;
        line.push(b'\n');
        self.requests.write_all(&line)
    }

    /// Waits until the request has been carried out.
    pub fn reply(&mut self) -> io::Result<()> {
        let mut line = String::new();
        if self.replies.read_line(&mut line)? == 0 {
            return Err(io::Error::other("the process that mounts has ended"));
        }
        match serde_json::from_str::<Option<String>>(&line)? {
            Some(problem) => Err(io::Error::other(problem)),
            None => Ok(()),
        }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Its `root` shows the files as they are seen inside, and its `mountinfo` the mounts.
    pub fn process_folder(&self) -> PathBuf {
        process_folder(self.id())
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn process_folder(id: u32) -> PathBuf {
    Path::new("/proc").join(id.to_string())
}

/// Does the keeper's work if this process was started as one, and says whether it was.
pub fn keep_if_asked() -> bool {
    if std::env::args_os().next().is_none_or(|name| name != KEEPER) {
        return false;
    }
    let reply = |result: io::Result<()>| {
        let problem = result.err().map(|cause| cause.to_string());
        let _ = writeln!(io::stdout(), "{}", serde_json::json!(problem));
    };
    reply(enter_new_namespaces());
    for (number, line) in io::stdin().lines().map_while(Result::ok).enumerate() {
        let request = serde_json::from_str(&line).map_err(io::Error::from);
        let mut result = request.and_then(|request| mounting::mount(&request));
        if number == 0 {
            // The kernel locks the mounts that a namespace inherits from a more privileged one.
            result = result.and_then(|()| enter_new_namespaces());
        }
        reply(result);
    }
    true
}

/// The user keeps their own id. All other users' files then seem to belong to nobody.
fn enter_new_namespaces() -> io::Result<()> {
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    let failed = |step: &str, cause: io::Error| io::Error::other(format!("{step}: {cause}"));
    unshare(CloneFlags::CLONE_NEWUSER | CloneFlags::CLONE_NEWNS)
        .map_err(|cause| failed("no user namespace can be made", cause.into()))?;
    fs::write("/proc/self/setgroups", "deny")
        .and_then(|()| fs::write("/proc/self/uid_map", format!("{user} {user} 1")))
        .and_then(|()| fs::write("/proc/self/gid_map", format!("{group} {group} 1")))
        .map_err(|cause| failed("a user namespace gets no rights", cause))
}

/// Moves this process into a keeper's namespaces. It must have a single thread.
pub fn join(keeper: u32) -> io::Result<()> {
    let (folder, here) = (process_folder(keeper), std::env::current_dir()?);
    let users = File::open(folder.join("ns/user"))?;
    let mounts = File::open(folder.join("ns/mnt"))?;
    setns(users, CloneFlags::CLONE_NEWUSER)?;
    setns(mounts, CloneFlags::CLONE_NEWNS)?;
    std::env::set_current_dir(here)
}

/// Whether the processes in the namespace see another file at a path than we do.
pub fn is_covered(seen: &Path, real: &Path) -> bool {
    let device = |file: &Path| file.symlink_metadata().map(|it| it.dev()).ok();
    device(seen) != device(real)
}

/// Whether the file would seem to belong to nobody in there.
pub fn loses_its_owner(file: &Path) -> bool {
    file.metadata()
        .is_ok_and(|it| it.uid() != geteuid().as_raw())
}
