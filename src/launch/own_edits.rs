//! Tells the edits of a session from config that git has brought into its view.
//!
//! An agent may be asked to work on a trusted script or on its instructions. Unless the launch is
//! sealed, such edits take effect as they would without a view, and are shown when it ends.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use git2::Oid;

use super::mounts::Protection;
use super::view::View;
use crate::detect::Kind;
use crate::graph::{Inventory, Item};
use crate::tree::checkout;
use crate::tree::git::{History, Origin, Upstream};

/// Where git stood at the launch.
pub struct Launched {
    commit: Upstream,
    /// The commits that had been made here by then. The user need not trust what is in them.
    earlier_commits: HashSet<Oid>,
}

impl Launched {
    pub fn note(root: &Path) -> Self {
        Self {
            commit: checkout::head(root)
                .commit
                .map_or(Upstream::Nothing, Upstream::Commit),
            earlier_commits: History::open(root)
                .map(|it| it.commits_made_here())
                .unwrap_or_default(),
        }
    }
}

pub struct OwnEdits<'a> {
    root: PathBuf,
    /// The view at the launch.
    before: &'a Inventory,
    start: &'a Launched,
    /// Absent for a copy, in which nobody else works.
    protection: Option<Protection>,
    replaced_files: HashSet<String>,
    history: OnceCell<Option<History>>,
}

impl<'a> OwnEdits<'a> {
    pub fn new(view: &View, before: &'a Inventory, start: &'a Launched, now: &Inventory) -> Self {
        let replaced = now.files.keys().filter(|it| view.stands_in_for(it));
        Self {
            root: view.root(),
            before,
            start,
            protection: view.mounts().map(|it| it.protection),
            replaced_files: replaced.cloned().collect(),
            history: OnceCell::new(),
        }
    }

    pub fn cover(&self, item: &Item, now: &Inventory) -> bool {
        let is_allowed = match self.protection {
            None => true,
            Some(Protection::Open) => self.adds_nothing_to_load(item),
            Some(Protection::Sealed) => false,
        };
        let is_own = |file: &String| {
            let hash =
                |it: &'_ Inventory| it.files.get(file).map(|pin| (pin.sha256.clone(), pin.mode));
            if hash(self.before) == hash(now) {
                return true;
            }
            // The agent must see a conflict to resolve it. Afterwards, the file counts as git's.
            let is_text_or_source = if *file == item.file {
                is_prose(item)
            } else {
                !item.named.contains(file) || is_prose(item)
            };
            if is_text_or_source
                && !self.replaced_files.contains(file)
                && self.history().is_some_and(|it| it.has_conflict(file))
            {
                return true;
            }
            // An edit may well lead to source that has been there all along.
            let is_newly_reached = *file != item.file && !self.before.files.contains_key(file);
            !self.replaced_files.contains(file)
                && match self.origin(file) {
                    Origin::EditedHere => true,
                    Origin::Followed => is_newly_reached && self.is_on_the_same_line(),
                    Origin::Stranger => false,
                }
        };
        is_allowed && item.files.iter().chain([&item.file]).all(is_own)
    }

    /// It is a known item whose files changed, known prose, or config that no agent here would load.
    fn adds_nothing_to_load(&self, item: &Item) -> bool {
        let is_its_earlier_form = |old: &Item| {
            old.file == item.file
                && (old.definition == item.definition || is_prose(item) && old.kind == item.kind)
        };
        // An agent reads the instructions in any folder that it works in, but hardly in a test's output.
        let is_out_of_the_way =
            || !is_prose(item) || self.history().is_some_and(|it| it.ignores(&item.file));
        self.before.items.iter().any(is_its_earlier_form) || item.is_shipped && is_out_of_the_way()
    }

    fn history(&self) -> Option<&History> {
        self.history
            .get_or_init(|| {
                History::open(&self.root).map(|it| it.disowning(&self.start.earlier_commits))
            })
            .as_ref()
    }

    fn origin(&self, file: &str) -> Origin {
        match self.history() {
            Some(history) => history.origin(&self.start.commit, file),
            None if checkout::git_folder(&self.root).is_none() => Origin::EditedHere,
            None => Origin::Stranger,
        }
    }

    fn is_on_the_same_line(&self) -> bool {
        self.history()
            .is_some_and(|it| it.has_reached(&self.start.commit))
    }
}

fn is_prose(item: &Item) -> bool {
    matches!(item.kind, Kind::Instructions | Kind::Skill)
}
