//! Keeps git in the real checkout from seeing the masks, and undoes that afterwards.
//!
//! A tracked file gets the skip-worktree flag. Sessions share the index, so a flag stays until the
//! last one that needs it ends. An untracked file gets a line in a mounted copy of `info/exclude`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::error::{Error, Result};
use crate::launch::git::{Audit, Flag, Git, Index, audit, ignore_pattern};
use crate::launch::session::Session;
use crate::platform::{self, namespace::StandIn};
use crate::tree::{Content, checkout, path};

/// A checkout, a main checkout or a submodule in which files are covered.
pub struct Repository {
    git: Git,
    /// As they were last read.
    flags: BTreeMap<String, Flag>,
    index_time: Option<SystemTime>,
    covered: BTreeSet<String>,
}

impl Repository {
    pub fn open(root: &Path) -> Result<Self> {
        let git = Git::open(root)?;
        if git.is_on("core.sparsecheckout") {
            let problem =
                "in a sparse checkout, git drops the flags that keep stand-ins out of commits";
            return Err(Error::new(problem, "Use `run --safe --copy`."));
        }
        Ok(Self {
            git,
            flags: BTreeMap::new(),
            index_time: None,
            covered: BTreeSet::new(),
        })
    }

    fn index<'a>(&'a self, session: &'a Session) -> Index<'a> {
        Index {
            git: &self.git,
            label: &session.journal.label,
        }
    }

    pub fn git_folder(&self) -> &Path {
        &self.git.git_folder
    }

    /// Says whether they may have changed.
    pub fn read_flags(&mut self, session: &Session) -> Result<bool> {
        let index = self.git.git_folder.join("index").metadata();
        let time = index.and_then(|it| it.modified()).ok();
        if time == self.index_time {
            return Ok(false);
        }
        (self.flags, self.index_time) = (self.index(session).flags()?, time);
        Ok(true)
    }

    pub fn tracks(&self, file: &str) -> bool {
        self.flags.contains_key(file)
    }

    /// Notes files in the journal, each with its stand-in if that differs from the real one. No
    /// other session may have changed the flags since they were read.
    pub fn claim(
        &mut self,
        files: Vec<(&str, Option<&Content>)>,
        session: &mut Session,
    ) -> Result<()> {
        let root = path::from_native(&self.git.root);
        let others = session.flagged_by_others(&root)?;
        let record = session.journal.repositories.entry(root).or_default();
        if self.covered.is_empty() {
            record.start = match checkout::head(&self.git.root).commit {
                None => self.git.commit("HEAD")?,
                found => found,
            };
        }
        for (file, stand_in) in files {
            if self.flags.get(file) != Some(&Flag::Set) || others.contains(file) {
                record.flagged.insert(file.to_owned());
            }
            if let Some(hash) = stand_in.and_then(Content::sha256) {
                record.stand_ins.insert(file.to_owned(), hash);
            }
            self.covered.insert(file.to_owned());
        }
        Ok(())
    }

    pub fn set_flags(&self, session: &Session) -> Result<()> {
        self.index(session).flag(self.covered.iter(), &self.flags)
    }

    /// The exclude file, and the lines that it needs.
    pub fn exclusions(&self, session: &Session) -> Option<(PathBuf, String)> {
        let record = session
            .journal
            .repositories
            .get(&path::from_native(&self.git.root))?;
        let untracked = record
            .stand_ins
            .keys()
            .filter(|it| !self.tracks(it) && !it.starts_with(".git/"));
        let lines: String = untracked.map(|it| ignore_pattern(it) + "\n").collect();
        let file = checkout::shared_git_folder(&self.git.root)?.join("info/exclude");
        (!lines.is_empty()).then_some((file, lines))
    }
}

/// The mask that adds lines to an exclude file.
pub fn exclude_mask(file: &Path, lines: &str) -> Result<(PathBuf, StandIn)> {
    let attempt = || -> std::io::Result<(PathBuf, StandIn)> {
        if file.symlink_metadata().is_err() {
            fs::create_dir_all(file.parent().unwrap_or(file))?;
            fs::File::create_new(file)?;
        }
        let real = platform::real_path(file)?;
        if !real.is_file() {
            return Err(std::io::Error::other("it is not a file"));
        }
        let bytes = [fs::read(&real)?, b"\n".to_vec(), path::to_bytes(lines)].concat();
        let executable = false;
        Ok((real, StandIn::File { bytes, executable }))
    };
    attempt().map_err(|cause| Error::io("add to", file, cause, "Make it a plain file."))
}

/// Clears a session's flags, once nothing runs in its view. Gives the number of them.
pub fn release(session: &mut Session, found: &mut Audit) -> Result<usize> {
    let _all = session.lock_all()?;
    let mut count = 0;
    for (root, record) in &session.journal.repositories {
        let native = path::to_native(root);
        if checkout::git_folder(&native).is_none() {
            continue;
        }
        let git = Git::open(&native)?;
        let label = &session.journal.label;
        let index = Index { git: &git, label };
        index.remove_leftovers();
        // A stand-in that the real file has come to equal may rightly be in git.
        let mut stand_ins = record.stand_ins.clone();
        stand_ins
            .retain(|file, hash| Content::sha256_on_disk(&native, file).as_ref() != Some(hash));
        let audited = audit(
            &index,
            &stand_ins,
            record.start.as_deref(),
            session.lifetime(),
            found,
        );

        let (others, flags) = (session.flagged_by_others(root)?, index.flags()?);
        let mut ours: Vec<&String> = record.flagged.difference(&others).collect();
        ours.retain(|it| flags.get(*it) == Some(&Flag::Set));
        count += ours.len();
        index.unflag(ours)?;
        audited?;
    }
    // Before the lock goes, or another session that ends now would leave the flags to this one.
    session.forget()?;
    Ok(count)
}
