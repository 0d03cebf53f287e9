//! Reads a repository through git itself, for the formats that libgit2 cannot open.
//!
//! Even a command that only reads can run what a repository configures. These four do not, given these settings:
//! `rev-parse`, `ls-tree`, `ls-files --stage`, and `cat-file --batch` by object id. Add no others.

use std::cell::RefCell;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use super::tracked::{Entries, Entry, Stamp};
use super::{Objects, unknown_revision};
use crate::error::{Error, Result};
use crate::tree::Blob;
use crate::{limits, platform};

const SETTINGS: [&str; 6] = [
    "--no-pager",
    "--no-replace-objects",
    "-c",
    "core.fsmonitor=",
    "-c",
    "safe.bareRepository=explicit",
];
const VARIABLES: [(&str, &str); 3] = [
    ("GIT_NO_LAZY_FETCH", "1"),
    ("GIT_ALLOW_PROTOCOL", ""),
    ("GIT_OPTIONAL_LOCKS", "0"),
];
/// Of git's variables, only those that locate the user's own configuration are handed on.
const INHERITED: [&str; 3] = [
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
];

pub struct Program {
    git: PathBuf,
    root: PathBuf,
    /// Started at the first read, and kept for the rest.
    batch: RefCell<Option<Running>>,
}

/// A git process, which ends when this is dropped.
struct Running {
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

/// A git that fetches nothing, and that no variable of the caller's sends to another repository.
pub fn plain_command(git: &Path) -> Command {
    let mut command = Command::new(git);
    for (name, _) in std::env::vars_os() {
        if name
            .to_str()
            .is_some_and(|name| name.starts_with("GIT_") && !INHERITED.contains(&name))
        {
            command.env_remove(name);
        }
    }
    command.envs(VARIABLES);
    command
}

impl Program {
    /// `why` is what libgit2 said of the repository.
    pub fn find(root: &Path, why: &str) -> Result<Self> {
        let is_outside = |git: &PathBuf| {
            git.is_absolute()
                && !git.starts_with(root)
                && platform::real_path(git).is_ok_and(|real| !real.starts_with(root))
        };
        let git = platform::candidates("git".as_ref())
            .find(is_outside)
            .ok_or_else(|| {
                Error::io(
                    "read the repository",
                    root,
                    why,
                    "Install git, which reads more formats than trustcheck does.",
                )
            })?;
        Ok(Self {
            git,
            root: root.to_owned(),
            batch: RefCell::default(),
        })
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = plain_command(&self.git);
        command.current_dir(&self.root).args(SETTINGS);
        command.envs(
            self.root
                .parent()
                .map(|above| ("GIT_CEILING_DIRECTORIES", above)),
        );
        if self.root.join(".git").symlink_metadata().is_err() {
            command.arg("--git-dir=.");
        }
        // Whatever `core.worktree` says, paths are listed from here.
        command.arg("--work-tree=.").args(arguments);
        command
    }

    fn failed(&self, cause: impl std::fmt::Display) -> Error {
        Error::io(
            "read the repository",
            &self.root,
            cause,
            "See whether `git fsck` can read it.",
        )
    }

    /// Nothing if there is no such revision.
    fn resolve(&self, revision: &str) -> Result<Option<String>> {
        let mut command = self.command(&[
            "rev-parse",
            "--quiet",
            "--verify",
            "--end-of-options",
            revision,
        ]);
        let output = command.output().map_err(|cause| self.failed(cause))?;
        match output.status.code() {
            Some(0) => Ok(Some(
                String::from_utf8_lossy(&output.stdout).trim().to_owned(),
            )),
            Some(1) => Ok(None),
            _ => Err(self.failed(String::from_utf8_lossy(&output.stderr).trim())),
        }
    }

    /// Reads records of the form `FIELDS<tab>PATH<nul>`, each followed by any number of indented lines.
    fn entries(
        &self,
        command: &mut Command,
        parse: fn(&[&str], &str) -> Option<Entry>,
    ) -> Result<Entries> {
        let failed = |cause: io::Error| self.failed(cause);
        let mut complaints = tempfile::tempfile().map_err(failed)?;
        let mut git = Running::start(command.stderr(complaints.try_clone().map_err(failed)?))
            .map_err(failed)?;
        let mut entries = Entries::default();
        while let Some((record, notes)) = git.next_record().map_err(failed)? {
            let tab = record
                .iter()
                .position(|byte| *byte == b'\t')
                .unwrap_or_default();
            let fields = String::from_utf8_lossy(&record[..tab]);
            let entry = parse(&fields.split(' ').collect::<Vec<_>>(), &notes);
            let (entry, name) = entry
                .zip(record.get(tab + 1..))
                .ok_or_else(|| self.failed("git listed it oddly"))?;
            entries.add(name, entry)?;
        }
        let status = git.child.wait().map_err(failed)?;
        io::Seek::rewind(&mut complaints).map_err(failed)?;
        let complaints = io::read_to_string(complaints.take(4096)).unwrap_or_default();
        // Git lists what it can of a sparse index whose trees are missing, and only complains.
        if status.success() && !complaints.contains("error:") {
            Ok(entries)
        } else {
            Err(self.failed(complaints.trim()))
        }
    }
}

impl Objects for Program {
    fn has_head(&self) -> Result<bool> {
        Ok(self.resolve("HEAD")?.is_some())
    }

    fn commit(&self, revision: &str) -> Result<Entries> {
        let id = self
            .resolve(revision)?
            .ok_or_else(|| unknown_revision(revision, "git does not know it"))?;
        self.entries(
            &mut self.command(&["ls-tree", "-r", "-z", "--full-tree", &id]),
            |fields, _| {
                let [mode, _, id] = fields else { return None };
                Some(Entry {
                    mode: u32::from_str_radix(mode, 8).ok()?,
                    id: (*id).to_owned(),
                    ..Entry::default()
                })
            },
        )
    }

    fn fork_point(&self, one: &str, other: &str) -> Result<String> {
        Err(Error::new(
            format!("cannot work out where {other} left {one} in a repository of this format"),
            "Give that commit yourself: --base \"$(git merge-base A B)\" --rev B.",
        ))
    }

    fn commit_id(&self, revision: &str) -> Result<String> {
        let id = self.resolve(&format!("{revision}^{{commit}}"))?;
        id.ok_or_else(|| unknown_revision(revision, "git does not know it"))
    }

    fn references(&self) -> Result<Vec<(String, String)>> {
        // The second `--all` lists the same references as the first, by name.
        let listed = self
            .command(&["rev-parse", "--all", "--symbolic", "--all"])
            .output();
        let output = listed.map_err(|cause| self.failed(cause))?;
        if !output.status.success() {
            return Err(self.failed(String::from_utf8_lossy(&output.stderr).trim()));
        }
        let text = String::from_utf8_lossy(&output.stdout);
        let (names, ids): (Vec<&str>, Vec<&str>) =
            text.lines().partition(|it| it.starts_with("refs/"));
        if names.len() != ids.len() {
            return Err(self.failed("its branches changed while they were listed"));
        }
        // A remote's HEAD only points to a branch, but anyone can name a real one so.
        let is_pointer = |(name, id): &(&str, &&str)| {
            name.ends_with("/HEAD")
                && names
                    .iter()
                    .zip(&ids)
                    .any(|(other, its)| its == *id && !other.ends_with("/HEAD"))
        };
        let all = names.iter().copied().zip(&ids).filter(|it| !is_pointer(it));
        Ok(all
            .map(|(name, id)| (name.to_owned(), (*id).to_owned()))
            .collect())
    }

    fn index(&self, file: &Path) -> Result<Entries> {
        let mut command = self.command(&["ls-files", "--stage", "--debug", "-z"]);
        self.entries(command.env("GIT_INDEX_FILE", file), |fields, notes| {
            let [mode, id, stage] = fields else {
                return None;
            };
            let note = |label: &str| {
                notes
                    .split_whitespace()
                    .skip_while(|word| *word != label)
                    .nth(1)
            };
            let seen = || {
                let (seconds, nanoseconds) = note("mtime:")?.split_once(':')?;
                let size = note("size:")?.parse().ok()?;
                Some(Stamp {
                    seconds: seconds.parse().ok()?,
                    nanoseconds: nanoseconds.parse().ok()?,
                    size,
                })
            };
            let flags = note("flags:")
                .and_then(|flags| u32::from_str_radix(flags, 16).ok())
                .unwrap_or_default();
            let flags = flags | (stage.parse::<u32>().ok()? & 3) << 12;
            Some(Entry {
                mode: u32::from_str_radix(mode, 8).ok()?,
                id: (*id).to_owned(),
                flags,
                seen: seen(),
            })
        })
    }

    fn blob(&self, id: &str, executable: bool) -> std::result::Result<Blob, String> {
        let start = || Running::start(self.command(&["cat-file", "--batch"]).stderr(Stdio::null()));
        let read = self
            .batch
            .take()
            .map_or_else(start, Ok)
            .and_then(|mut git| {
                let blob = git.blob(id, executable)?;
                self.batch.replace(Some(git));
                Ok(blob)
            });
        read.map_err(|cause| cause.to_string())
    }
}

impl Running {
    fn start(command: &mut Command) -> io::Result<Self> {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let (input, output) = child
            .stdin
            .take()
            .zip(child.stdout.take())
            .ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self {
            child,
            input,
            output: BufReader::new(output),
        })
    }

    fn next_record(&mut self) -> io::Result<Option<(Vec<u8>, String)>> {
        let (mut record, mut notes) = (Vec::new(), String::new());
        self.output
            .by_ref()
            .take(2 * limits::PATH_BYTES as u64)
            .read_until(0, &mut record)?;
        while self.output.fill_buf()?.starts_with(b" ") {
            self.output.read_line(&mut notes)?;
        }
        Ok(record.pop().map(|_| (record, notes)))
    }

    fn blob(&mut self, id: &str, executable: bool) -> io::Result<Blob> {
        writeln!(self.input, "{id}")?;
        let mut header = String::new();
        self.output.read_line(&mut header)?;
        let size = header
            .trim_end()
            .split_once(" blob ")
            .and_then(|(_, size)| size.parse::<u64>().ok());
        let size = size.ok_or_else(|| io::Error::other("this clone does not have it"))?;
        let blob = Blob::read(self.output.by_ref().take(size), size, executable)?;
        // The line end that follows is missing if git stopped halfway.
        self.output.read_exact(&mut [0])?;
        Ok(blob)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
