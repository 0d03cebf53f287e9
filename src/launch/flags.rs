//! Keeps git from seeing the stand-ins, and undoes that afterwards.
//!
//! A tracked file gets the skip-worktree flag. Sessions in the real checkout share its index, so a
//! flag stays until the last one that needs it ends. An untracked file gets a line in `info/exclude`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::SystemTime;

use crate::error::Result;
use crate::launch::git::{Audit, Flag, Git, Index, audit, ignore_pattern};
use crate::launch::session::Session;
use crate::tree::{Content, checkout, path};

/// A checkout, a main checkout, a submodule or a scratch copy in which files are covered.
pub struct Repository {
    pub git: Git,
    /// As they were last read.
    flags: BTreeMap<String, Flag>,
    index_time: Option<SystemTime>,
    covered: BTreeSet<String>,
    pub covered_folders: BTreeSet<String>,
}

impl Repository {
    pub fn open(root: &Path) -> Result<Self> {
        Ok(Self {
            git: Git::open(root)?,
            flags: BTreeMap::new(),
            index_time: None,
            covered: BTreeSet::new(),
            covered_folders: BTreeSet::new(),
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

    pub fn flag_of(&self, file: &str) -> Option<Flag> {
        self.flags.get(file).copied()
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
        if self.covered.is_empty() && record.start.is_none() {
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

    /// Some git commands drop the flags. This notes that for the audit, and sets them again.
    pub fn keep_flags(&mut self, session: &mut Session) -> Result<()> {
        if !self.read_flags(session)? {
            return Ok(());
        }
        let record = session
            .journal
            .repositories
            .entry(path::from_native(&self.git.root))
            .or_default();
        let known = record.unflagged.len();
        let is_unflagged =
            |file: &&String| self.flags.get(*file).is_some_and(|it| *it != Flag::Set);
        record
            .unflagged
            .extend(self.covered.iter().filter(is_unflagged).cloned());
        if record.unflagged.len() > known {
            session.save()?;
        }
        self.set_flags(session)
    }

    /// The lines that the exclude file needs. Git would try to remove a covered folder in which it
    /// tracks nothing, so that gets one too.
    pub fn exclusions(&self) -> String {
        let holds_tracked = |folder: &str| {
            let next = self.flags.range(format!("{folder}/")..).next();
            next.is_some_and(|(file, _)| path::below(folder, file).is_some())
        };
        let mut paths = BTreeSet::new();
        for file in self
            .covered
            .iter()
            .filter(|it| !self.tracks(it) && !it.starts_with(".git/"))
        {
            paths.insert(file.as_str());
        }
        for folder in self.covered_folders.iter().filter(|it| !holds_tracked(it)) {
            paths.insert(folder);
        }
        paths
            .into_iter()
            .map(|it| ignore_pattern(it) + "\n")
            .collect()
    }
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
        let (others, flags) = (session.flagged_by_others(root)?, index.flags()?);
        audit(
            &index,
            record,
            &flags,
            session.lifetime(),
            Some(&native),
            found,
        )?;
        let mut ours: Vec<&String> = record.flagged.difference(&others).collect();
        ours.retain(|it| flags.get(*it) == Some(&Flag::Set));
        count += ours.len();
        index.unflag(ours)?;
    }
    // Before the lock goes, or another session that ends now would leave the flags to this one.
    session.forget()?;
    Ok(count)
}
