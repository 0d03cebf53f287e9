//! Takes an agent's work from the scratch copy to the user, whose working tree is not touched.
//!
//! Commits and uncommitted edits become a branch, or a patch for a plain folder. Any other file that
//! the agent wrote is moved to a folder that stays. To do it all again after a crash does no harm.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::commits::{Branch, Commits};
use super::files::{self, Stamp};
use super::{Beginning, beginning_file};
use crate::error::{Error, Result};
use crate::launch::git::{Audit, Flag, Git, Index, audit};
use crate::launch::session::{Covered, Session};
use crate::store::files as store_files;
use crate::tree::{Content, path};

pub const KEPT_FILES: &str = "files";
const KEPT_BESIDE: &str = "beside-the-copy";
const EDITS_MESSAGE: &str = "Uncommitted edits from a safe launch";

#[derive(Default)]
pub struct Returned {
    /// The first of each is where the agent ended.
    pub branches: Vec<Branch>,
    pub patches: Vec<PathBuf>,
    /// The folder with the files that git could not take, and their paths in it.
    pub kept: Option<(PathBuf, Vec<String>)>,
}

struct Work<'a> {
    session: &'a Session,
    git: &'a Git,
    beginning: &'a Beginning,
    covered: &'a Covered,
}

pub fn bring_back(session: &mut Session, found: &mut Audit) -> Result<Returned> {
    let root = session.copy_root();
    let stamps = files::stamps(&root)?;
    if let Some(covered) = session
        .journal
        .repositories
        .get_mut(&path::from_native(&root))
    {
        add_moved_stand_ins(&root, &stamps, covered);
    }
    let mut returned = Returned::default();
    let record = session.journal.repositories.get(&path::from_native(&root));
    let (Some(beginning), Some(covered)) = (store_files::read(&beginning_file(session))?, record)
    else {
        return Err(Error::io(
            "read",
            &beginning_file(session),
            "it is gone",
            "",
        ));
    };
    // Nothing is writing the copy any more, so a lock in it is stale.
    if session.processes_inside().is_empty() {
        let _ = std::fs::remove_file(root.join(".git/index.lock"));
    }
    let git = Git::open(&root)?;
    let index = Index {
        git: &git,
        label: &session.journal.label,
    };
    index.remove_leftovers();
    audit(
        &index,
        covered,
        &index.flags()?,
        session.lifetime(),
        None,
        found,
    )?;

    let work = Work {
        session,
        git: &git,
        beginning: &beginning,
        covered,
    };
    let (edited, other_files) = work.changed_files(&stamps, &index.flags()?)?;
    let commits = Commits {
        session,
        git: &git,
        beginning: &beginning,
        start: covered.start.as_deref(),
    };
    let tips = commits.new_tips(work.commit_edits(&edited, &index)?)?;
    if beginning.is_plain {
        returned.patches = commits.write_patches(&tips)?;
    } else if !tips.is_empty() {
        returned.branches = commits.make_branches(&tips)?;
    }
    let kept = session.kept_folder().join(KEPT_FILES);
    for file in &other_files {
        files::move_to(&root, &kept, file)?;
    }
    // The agent may have made a worktree beside the copy, which would go with it.
    let above = root.parent().unwrap_or(&root);
    let is_beside = |folder: &str| above.join(path::to_native(folder)) != root;
    for file in files::list(
        above,
        &|folder, listing| !files::is_generated(folder, listing),
        &is_beside,
    )? {
        files::move_to(above, &kept.join(KEPT_BESIDE), &file)?;
    }
    if kept.exists() {
        let mut names = files::list(&kept, &|_, _| true, &|_| true)?;
        names.sort();
        returned.kept = Some((kept, names));
    }
    session
        .journal
        .returned
        .extend(tips.into_iter().map(|(_, id)| id));
    Ok(returned)
}

/// In a copy, the agent can rename a folder with a stand-in in it.
fn add_moved_stand_ins(root: &Path, stamps: &BTreeMap<String, Stamp>, covered: &mut Covered) {
    let mut gone = covered.stand_ins.clone();
    gone.retain(|file, _| !stamps.contains_key(file));
    for (old, hash) in gone {
        for file in stamps
            .keys()
            .filter(|it| path::name(it) == path::name(&old))
        {
            if Content::sha256_on_disk(root, file).as_ref() == Some(&hash) {
                covered.stand_ins.insert(file.clone(), hash.clone());
                covered.flagged.insert(file.clone());
                covered.unflagged.insert(file.clone());
            }
        }
    }
}

impl Work<'_> {
    /// The files that the agent has changed and not committed: those that git can take, and the others.
    fn changed_files(
        &self,
        stamps: &BTreeMap<String, Stamp>,
        flags: &BTreeMap<String, Flag>,
    ) -> Result<(BTreeSet<String>, Vec<String>)> {
        let Beginning {
            stamps: before,
            deleted,
            ..
        } = self.beginning;
        let is_untouched = |file: &String| match stamps.get(file) {
            Some(stamp) => before.get(file) == Some(stamp),
            None => deleted.contains(file),
        };
        let is_hidden_from_git = |file: &String| {
            self.covered.flagged.contains(file) || flags.get(file) == Some(&Flag::Set)
        };
        let (mut edited, untracked) = self.git.uncommitted()?;
        // A generated folder that git does not ignore is no work either, and has no stamps.
        edited.extend(untracked.into_iter().filter(|it| stamps.contains_key(it)));
        edited.retain(|it| !is_untouched(it) && !is_hidden_from_git(it));
        // We run no filter, so git would store such a file unencrypted, or outside Git LFS.
        let attributes = self
            .git
            .with_paths(&["check-attr", "-z", "--stdin", "filter"], &edited)?;
        let mut filtered = HashSet::new();
        for row in attributes.chunks_exact(3) {
            if !matches!(row[2].as_str(), "unspecified" | "unset") && stamps.contains_key(&row[0]) {
                edited.remove(&row[0]);
                filtered.insert(&row[0]);
            }
        }
        let is_stand_in = |file: &String| {
            let stand_in = self.covered.stand_ins.get(file);
            stand_in.is_some() && stand_in == Content::sha256_on_disk(&self.git.root, file).as_ref()
        };
        let mut others = Vec::new();
        for file in stamps
            .keys()
            .filter(|it| !is_untouched(it) && !edited.contains(*it))
        {
            let is_committed =
                flags.contains_key(file) && !is_hidden_from_git(file) && !filtered.contains(file);
            if !is_committed && !is_stand_in(file) {
                others.push(file.clone());
            }
        }
        Ok((edited, others))
    }

    /// The commit at which the agent ended, with the edits on top if there are any.
    fn commit_edits(&self, edited: &BTreeSet<String>, index: &Index<'_>) -> Result<Option<String>> {
        let head = self.git.commit("HEAD")?;
        if edited.is_empty() {
            return Ok(head);
        }
        let draft = self
            .git
            .with_variable("GIT_INDEX_FILE", index.own_file("index"));
        draft.run(&["read-tree", &self.git.head_or_nothing()?])?;
        let before = draft.line(&["write-tree"], b"")?;
        draft.with_paths(
            &[
                "update-index",
                "--add",
                "--remove",
                "--replace",
                "-z",
                "--stdin",
            ],
            edited,
        )?;
        let tree = draft.line(&["write-tree"], b"")?;
        index.remove_leftovers();
        if tree == before {
            return Ok(head);
        }
        // With a fixed time, a second attempt makes the same commit.
        let time = *self.session.lifetime().end();
        self.git
            .commit_tree(&tree, head.as_deref(), EDITS_MESSAGE, time)
            .map(Some)
    }
}
