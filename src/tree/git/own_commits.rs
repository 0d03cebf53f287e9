//! Tells the commits that the user made in this clone from everyone else's.
//!
//! Only the reflog can. A name or an address proves nothing, since anyone can write it.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use git2::{BranchType, Commit, Oid, Repository};

use super::line_change::LineChange;
use crate::limits;
use crate::tree::path;

/// How the reflog's entry for a commit that `git commit` made starts.
const MADE_HERE: [&str; 3] = ["commit:", "commit (initial):", "commit (merge):"];
const AMENDED_HERE: &str = "commit (amend):";
/// How `git merge --squash` starts the message that it suggests.
const SQUASH_MESSAGE: &str = "Squashed commit of the following:";

#[derive(Default)]
pub struct OwnCommits {
    pub made: HashSet<Oid>,
    /// Those that a rebase made here, each out of some other commit.
    picked: HashSet<Oid>,
    made_by_date: OnceCell<HashMap<i64, Vec<Oid>>>,
}

impl OwnCommits {
    pub fn of_this_worktree(repository: &Repository) -> Self {
        let mut own = Self::default();
        own.read_log(repository, "HEAD");
        own
    }

    /// Each worktree has its own log of `HEAD`, but all share the logs of the branches.
    pub fn of_all_worktrees(repository: &Repository) -> Self {
        let mut own = Self::default();
        let branches = repository.branches(Some(BranchType::Local));
        for (branch, _) in branches.into_iter().flatten().flatten() {
            own.read_log(repository, &path::from_bytes(branch.get().name_bytes()));
        }
        own.read_log(repository, "HEAD");
        own
    }

    fn read_log(&mut self, repository: &Repository, name: &str) {
        let Ok(log) = repository.reflog(name) else {
            return;
        };
        for entry in log.iter().rev() {
            let message = path::from_bytes(entry.message_bytes().unwrap_or_default());
            // What follows the colon can be a commit's subject, which anyone can choose.
            let (command, result) = message.split_once(": ").unwrap_or((&message, ""));
            let amends_own =
                message.starts_with(AMENDED_HERE) && self.made.contains(&entry.id_old());
            if amends_own
                || is_merge(command, result)
                || MADE_HERE.iter().any(|start| message.starts_with(start))
            {
                self.made.insert(entry.id_new());
            } else if command.ends_with("(pick)") {
                self.picked.insert(entry.id_new());
            }
        }
    }

    pub fn contains(&self, repository: &Repository, id: Oid) -> bool {
        let is_here = self.made.contains(&id) || self.picked.contains(&id);
        let Some(commit) = is_here.then(|| repository.find_commit(id).ok()).flatten() else {
            return false;
        };
        let is_own =
            |it: &Oid| self.made.contains(it) || self.is_rebased_own(repository, *it) == Some(true);
        is_own(&id) && squashed(&commit).iter().all(is_own)
    }

    /// A rebase keeps the date of a commit. It must also have kept its changes.
    fn is_rebased_own(&self, repository: &Repository, id: Oid) -> Option<bool> {
        let date = |commit: &Commit<'_>| commit.author().when().seconds();
        let commit = repository.find_commit(*self.picked.get(&id)?).ok()?;
        let made_by_date = self.made_by_date.get_or_init(|| {
            let mut by_date: HashMap<i64, Vec<Oid>> = HashMap::new();
            for made in self.made.iter().flat_map(|it| repository.find_commit(*it)) {
                by_date.entry(date(&made)).or_default().push(made.id());
            }
            by_date
        });
        let candidates = made_by_date.get(&date(&commit))?;
        let change = changes(repository, &commit)?;
        let mut originals = candidates.iter().flat_map(|it| repository.find_commit(*it));
        Some(originals.any(|it| changes(repository, &it).as_ref() == Some(&change)))
    }
}

/// Such a commit only joins its parents, each of which is judged by itself.
fn is_merge(command: &str, result: &str) -> bool {
    let merges = command.starts_with("merge ") || command.starts_with("pull");
    merges && !command.contains('(') && result.starts_with("Merge made by")
}

/// The commits that this one's message says it is made of.
fn squashed(commit: &Commit<'_>) -> Vec<Oid> {
    let message = path::from_bytes(commit.message_bytes());
    let list = message.split_once(SQUASH_MESSAGE).unwrap_or_default().1;
    let ids = list.lines().filter_map(|it| it.strip_prefix("commit "));
    ids.flat_map(Oid::from_str).collect()
}

/// Each file that differs from the first parent, with its id before and after.
pub fn changed_files(
    repository: &Repository,
    commit: &Commit<'_>,
) -> Option<Vec<(String, Oid, Oid)>> {
    let before = commit.parent(0).and_then(|it| it.tree()).ok();
    let diff = repository
        .diff_tree_to_tree(before.as_ref(), Some(&commit.tree().ok()?), None)
        .ok()?;
    let mut files = Vec::new();
    for delta in diff.deltas() {
        let name = path::from_bytes(delta.new_file().path_bytes()?).into_owned();
        files.push((name, delta.old_file().id(), delta.new_file().id()));
    }
    Some(files)
}

fn changes(repository: &Repository, commit: &Commit<'_>) -> Option<BTreeMap<String, LineChange>> {
    let mut changes = BTreeMap::new();
    for (name, old, new) in changed_files(repository, commit)? {
        let (old, new) = (bytes(repository, old)?, bytes(repository, new)?);
        changes.insert(name, LineChange::between(&old, &new));
    }
    Some(changes)
}

/// Git gives an absent file the id zero. Nothing if the file cannot be read, or is too large.
pub fn bytes(repository: &Repository, blob: Oid) -> Option<Vec<u8>> {
    if blob.is_zero() {
        return Some(Vec::new());
    }
    let (size, _) = repository.odb().ok()?.read_header(blob).ok()?;
    if size > limits::FILE_BYTES {
        return None;
    }
    Some(repository.find_blob(blob).ok()?.content().to_vec())
}
