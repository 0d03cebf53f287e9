//! Which folders the walk leaves out. A folder's looks only suggest it; git's own records must confirm it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use super::tracked::Tracked;
use super::{Folder, Kind, checkout, path};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Skip {
    Worktree,
    Dependencies,
    BuildOutput,
    NotCheckedOut,
    /// Only in an index or a commit.
    Submodule,
    /// The user may not enter it, so neither may an agent.
    Unreadable,
}

impl Skip {
    pub fn is_submodule(self) -> bool {
        matches!(self, Self::NotCheckedOut | Self::Submodule)
    }

    /// What a folder looks like, whatever git says of it.
    pub fn suggested_by(name: &str, folder: &Folder) -> Option<Self> {
        if matches!(name, "node_modules" | "__pycache__") {
            return Some(Self::Dependencies);
        }
        let marks = folder.entries().filter_map(|entry| match entry {
            (".git", Kind::File) => Some(Self::Worktree),
            ("pyvenv.cfg", Kind::File) => Some(Self::Dependencies),
            ("CACHEDIR.TAG", Kind::File) => Some(Self::BuildOutput),
            _ => None,
        });
        marks.min_by_key(|reason| *reason as u8)
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Worktree => "a linked worktree, checked on its own",
            Self::NotCheckedOut => "a submodule that is not checked out; it is checked once it is",
            Self::Dependencies => "installed here, and git tracks nothing in it",
            Self::BuildOutput => "build output, and git tracks nothing in it",
            Self::Submodule => "a submodule, whose files another repository holds",
            Self::Unreadable => "you may not enter it, and git tracks nothing in it",
        }
    }
}

/// Which of the folders that look installed or built are searched all the same.
#[derive(Clone, Debug)]
pub enum Searched {
    All,
    /// This folder, in which an agent starts, and those above it.
    WayTo(String),
}

impl Searched {
    pub fn from_root() -> Self {
        Self::WayTo(String::new())
    }

    fn includes(&self, folder: &str) -> bool {
        match self {
            Self::All => true,
            Self::WayTo(start) => path::ancestors(start)
                .any(|above| path::fold_parts(above) == path::fold_parts(folder)),
        }
    }
}

pub struct Judge<'a> {
    root: &'a Path,
    searched: &'a Searched,
    /// For each repository under the root, what it tracks, if its index could be read.
    tracked: Mutex<HashMap<String, Option<Tracked>>>,
}

impl<'a> Judge<'a> {
    pub fn new(root: &'a Path, searched: &'a Searched) -> Self {
        Self {
            root,
            searched,
            tracked: Mutex::default(),
        }
    }

    /// Whether a folder that cannot be entered may be left out. What git tracks must be checked.
    pub fn may_leave_unread(&self, folder: &str) -> bool {
        nearest_repository(self.root, folder).is_none() || self.is_untracked(folder)
    }

    pub fn reason_to_skip(&self, folder: &str, listing: &Folder) -> Option<Skip> {
        let reason = Skip::suggested_by(path::name(folder), listing)?;
        if folder.is_empty() || self.searched.includes(folder) {
            return None;
        }
        let is_ours = || {
            let ours = checkout::main_checkout(self.root).unwrap_or_else(|| self.root.to_owned());
            checkout::main_checkout(&self.native(folder)) == Some(ours)
        };
        ((reason != Skip::Worktree || is_ours()) && self.is_untracked(folder)).then_some(reason)
    }

    fn native(&self, folder: &str) -> PathBuf {
        self.root.join(path::to_native(folder))
    }

    fn is_untracked(&self, folder: &str) -> bool {
        let Some(repository) = nearest_repository(self.root, folder) else {
            return false;
        };
        let read = || Tracked::read(&checkout::git_folder(&self.native(repository))?);
        let mut known = self.tracked.lock().unwrap_or_else(PoisonError::into_inner);
        let tracked = known.entry(repository.to_owned()).or_insert_with(read);
        tracked.as_ref().is_some_and(|tracked| {
            !tracked.has_any_in(path::below(repository, folder).unwrap_or(folder))
        })
    }
}

/// A submodule's files are not in its parent's index, so the nearest repository is the one to ask.
pub fn nearest_repository<'f>(root: &Path, folder: &'f str) -> Option<&'f str> {
    let holds_git = |above: &&str| {
        root.join(path::to_native(above))
            .join(".git")
            .symlink_metadata()
            .is_ok()
    };
    path::ancestors(path::parent(folder)).find(holds_git)
}

/// The folded paths of the files that git tracks in a folder, if an index says.
pub fn tracked_files(root: &Path, folder: &str) -> Option<HashSet<String>> {
    let repository = nearest_repository(root, folder)?;
    let git_folder = checkout::git_folder(&root.join(path::to_native(repository)))?;
    let files = Tracked::files_in(&git_folder, path::below(repository, folder)?)?;
    Some(
        files
            .iter()
            .map(|file| path::fold_parts(&path::join(repository, file)))
            .collect(),
    )
}
