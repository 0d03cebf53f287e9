//! The skip-worktree flags, with which git takes a file for unchanged whatever the disk shows.
//!
//! Git would leave its lock behind if it were killed, and nobody could tell whose that is. So we
//! take the lock ourselves, under the session's name, and let git work on a copy of the index.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::command::Git;
use crate::error::{Error, Result};

/// How long another git may keep the index locked.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, PartialEq)]
pub enum Flag {
    Set,
    Unset,
    /// It has a merge conflict, and so cannot be flagged.
    Unmerged,
}

pub struct Index<'a> {
    pub git: &'a Git,
    /// The session's own.
    pub label: &'a str,
}

impl Index<'_> {
    /// Every tracked path.
    pub fn flags(&self) -> Result<BTreeMap<String, Flag>> {
        let mut flags = BTreeMap::new();
        for entry in self.git.fields(&["ls-files", "-t", "-z"], b"")? {
            match entry.split_once(' ') {
                Some(("S", file)) => flags.insert(file.to_owned(), Flag::Set),
                Some(("M", file)) => flags.insert(file.to_owned(), Flag::Unmerged),
                Some((_, file)) => flags.insert(file.to_owned(), Flag::Unset),
                None => None,
            };
        }
        Ok(flags)
    }

    /// Flags those of the files that git tracks. `known` is a recent result of [`flags`](Self::flags).
    pub fn flag<'f>(
        &self,
        files: impl Iterator<Item = &'f String>,
        known: &BTreeMap<String, Flag>,
    ) -> Result<()> {
        let mut unflagged = Vec::new();
        for file in files {
            match known.get(file) {
                Some(Flag::Unset) => unflagged.push(file),
                Some(Flag::Unmerged) => {
                    return Err(Error::new(
                        format!(
                            "{file} cannot be kept from the agent while it has a merge conflict"
                        ),
                        "Resolve the conflict outside the view, and then start the agent.",
                    ));
                }
                Some(Flag::Set) | None => {}
            }
        }
        self.update("--skip-worktree", unflagged)
    }

    pub fn unflag(&self, files: Vec<&String>) -> Result<()> {
        self.update("--no-skip-worktree", files)
    }

    fn update(&self, option: &str, mut files: Vec<&String>) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        self.change(|git| {
            let arguments = ["update-index", option, "-z", "--stdin"];
            if git.with_paths(&arguments, files.iter().copied()).is_err() {
                // One path that is no longer tracked fails them all.
                let tracked = self.flags()?;
                files.retain(|it| tracked.get(*it).is_some_and(|flag| *flag != Flag::Unmerged));
                git.with_paths(&arguments, files.iter().copied())?;
            }
            Ok(())
        })
    }

    /// The index is replaced whole, or not at all.
    pub fn change(&self, work: impl FnOnce(&Git) -> Result<()>) -> Result<()> {
        let (index, draft) = (self.git.git_folder.join("index"), self.own_file("index"));
        let failed = |cause: io::Error| {
            let remedy =
                "If no git is running, remove index.lock beside it. Then run trustcheck again.";
            Error::io("change", &index, cause, remedy)
        };
        let result = self
            .lock()
            .and_then(|()| copy_with_time(&index, &draft))
            .map_err(failed)
            .and_then(|()| work(&self.git.with_variable("GIT_INDEX_FILE", &draft)))
            .and_then(|()| fs::rename(&draft, &index).map_err(failed));
        self.remove_leftovers();
        result
    }

    fn lock(&self) -> io::Result<()> {
        let (named, deadline) = (self.own_file("name"), Instant::now() + PATIENCE);
        fs::write(&named, self.label)?;
        let mut file = tempfile::TempPath::try_from_path(named)?;
        while let Err(refused) = file.persist_noclobber(self.lock_file()) {
            if refused.error.kind() != io::ErrorKind::AlreadyExists {
                return Err(refused.error);
            }
            if Instant::now() > deadline {
                return Err(io::Error::other("another git keeps it locked"));
            }
            file = refused.path;
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(())
    }

    /// Removes this session's lock and drafts.
    pub fn remove_leftovers(&self) {
        for ending in ["name", "index", "index.lock"] {
            let _ = fs::remove_file(self.own_file(ending));
        }
        let lock = self.lock_file();
        let has_our_size = lock
            .metadata()
            .is_ok_and(|it| it.len() == self.label.len() as u64);
        if has_our_size && fs::read(&lock).is_ok_and(|it| it == self.label.as_bytes()) {
            let _ = fs::remove_file(lock);
        }
    }

    pub fn own_file(&self, ending: &str) -> PathBuf {
        self.git.git_folder.join(format!("{}.{ending}", self.label))
    }

    fn lock_file(&self) -> PathBuf {
        self.git.git_folder.join("index.lock")
    }
}

/// Git trusts a file's time only if it is before that of the index, so a copy must keep both.
pub fn copy_with_time(from: &Path, to: &Path) -> io::Result<()> {
    let modified = from.metadata()?.modified()?;
    fs::copy(from, to)?;
    let writable = File::options().write(true).open(to);
    writable.or_else(|_| File::open(to))?.set_modified(modified)
}

/// The line of an ignore file or a sparse checkout that names just this path.
pub fn ignore_pattern(file: &str) -> String {
    let mut pattern = String::from("/");
    for character in file.chars() {
        match character {
            '\n' | '\r' => pattern.push('?'),
            '\\' | '*' | '?' | '[' | ' ' => pattern.extend(['\\', character]),
            _ => pattern.push(character),
        }
    }
    pattern
}
