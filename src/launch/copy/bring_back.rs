//! Takes an agent's work from the scratch copy to the user, whose working tree is not touched.
//!
//! Commits and uncommitted edits become a branch, or a patch for a plain folder. Any other file that
//! the agent wrote is moved to a folder that stays. To do it all again after a crash does no harm.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::files::{self, Stamp};
use super::{Beginning, beginning_file};
use crate::error::{Error, Result};
use crate::launch::git::{Audit, Flag, Git, Index, audit};
use crate::launch::session::{Covered, Session};
use crate::platform;
use crate::store::files as store_files;
use crate::tree::{Content, checkout, path};

pub const KEPT_FILES: &str = "files";
const STASH_ENDING: &str = ".stash-";
const EDITS_MESSAGE: &str = "Uncommitted edits from a safe launch";

#[derive(Default)]
pub struct Returned {
    /// The first of each is where the agent ended.
    pub branches: Vec<Branch>,
    pub patches: Vec<PathBuf>,
    /// The folder with the files that git could not take, and their paths in it.
    pub kept: Option<(PathBuf, Vec<String>)>,
}

pub struct Branch {
    pub name: String,
    /// Its commit is one that `git stash` made.
    pub is_stash: bool,
    /// The files in which it meets the user's own uncommitted work: tracked ones, and untracked ones.
    pub meets_edited: Vec<String>,
    pub meets_untracked: Vec<String>,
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
        &covered.stand_ins,
        covered.start.as_deref(),
        session.lifetime(),
        found,
    )?;

    let work = Work {
        session,
        git: &git,
        beginning: &beginning,
        covered,
    };
    let (edited, other_files) = work.changed_files(&stamps, &index.flags()?)?;
    let tips = work.new_tips(work.commit_edits(&edited, &index)?)?;
    if work.beginning.is_plain {
        returned.patches = work.write_patches(&tips)?;
    } else if !tips.is_empty() {
        returned.branches = work.make_branches(&tips)?;
    }
    let kept = session.kept_folder().join(KEPT_FILES);
    for file in &other_files {
        files::move_to(&root, &kept, file)?;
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
            }
        }
    }
}

/// The tracked files that differ from HEAD, and the untracked ones that are not ignored.
fn uncommitted(git: &Git) -> Result<(BTreeSet<String>, BTreeSet<String>)> {
    let mut tracked = git.fields(&["ls-files", "-z", "--modified"], b"")?;
    tracked.extend(git.fields(
        &[
            "diff-index",
            "-z",
            "--cached",
            "--name-only",
            &git.head_or_nothing()?,
        ],
        b"",
    )?);
    let untracked = git.fields(&["ls-files", "-z", "--others", "--exclude-standard"], b"")?;
    Ok((
        tracked.into_iter().collect(),
        untracked.into_iter().collect(),
    ))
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
        let (mut edited, untracked) = uncommitted(self.git)?;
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

    /// The commits that the user lacks and that lead to all others, each with the ending of its name.
    fn new_tips(&self, end: Option<String>) -> Result<Vec<(String, String)>> {
        let mut tips: Vec<(String, String)> =
            end.map(|id| (String::new(), id)).into_iter().collect();
        let format = "--format=%(objectname) %(*objectname) %(refname:lstrip=2)";
        for line in self
            .git
            .lines(&["for-each-ref", format, "refs/heads", "refs/tags"])?
        {
            if let [.., id, name] = line.split_whitespace().collect::<Vec<_>>()[..] {
                tips.push((format!("-{}", name.replace('/', "-")), id.to_owned()));
            }
        }
        let stashes = self.git.lines(&[
            "rev-list",
            "--ignore-missing",
            "--walk-reflogs",
            "refs/stash",
        ])?;
        tips.extend(
            (0..)
                .zip(stashes)
                .map(|(number, id)| (format!("{STASH_ENDING}{number}"), id)),
        );

        let listed = self.git.line(
            &["rev-list", "--parents", "--stdin"],
            self.range(&tips).as_bytes(),
        )?;
        let (mut new, mut parents) = (HashSet::new(), HashSet::new());
        for line in listed.lines() {
            let mut ids = line.split(' ');
            new.extend(ids.next());
            parents.extend(ids);
        }
        tips.retain(|(ending, id)| {
            (ending.is_empty() || !parents.contains(id.as_str())) && new.remove(id.as_str())
        });
        Ok(tips)
    }

    /// For `--stdin`: what these tips lead to, and the user lacks.
    fn range(&self, tips: &[(String, String)]) -> String {
        let known = self
            .beginning
            .known_commits
            .iter()
            .chain(&self.session.journal.returned);
        let lines = tips.iter().map(|(_, id)| format!("{id}\n"));
        lines.chain(known.map(|id| format!("^{id}\n"))).collect()
    }

    fn write_patches(&self, tips: &[(String, String)]) -> Result<Vec<PathBuf>> {
        let (folder, start) = (
            self.session.kept_folder(),
            self.covered.start.as_deref().unwrap_or("HEAD"),
        );
        let mut patches = Vec::new();
        for (ending, id) in tips {
            let patch = self.git.bytes(
                &[
                    "diff-tree",
                    "--patch",
                    "--binary",
                    "--no-ext-diff",
                    "--no-textconv",
                    start,
                    id,
                ],
                b"",
            )?;
            let file = folder.join(path::to_native(&format!("changes{ending}.patch")));
            let written = platform::create_private_folder(&folder)
                .and_then(|()| std::fs::write(&file, patch));
            written.map_err(|cause| files::failed("write", &file, &cause))?;
            patches.push(file);
        }
        Ok(patches)
    }

    /// A fetch would do, but it would follow the config of the user's repository, which may not be trusted.
    fn make_branches(&self, tips: &[(String, String)]) -> Result<Vec<Branch>> {
        let real = Git::open(&self.session.root())?;
        let pack = self.git.bytes(
            &["pack-objects", "--quiet", "--revs", "--local", "--stdout"],
            self.range(tips).as_bytes(),
        )?;
        real.bytes(&["unpack-objects", "-q"], &pack)?;
        let (edited, untracked) = uncommitted(&real)?;
        let mut branches = Vec::new();
        for (ending, id) in tips {
            let name = add_branch(
                &real,
                &format!("trustcheck/{}{ending}", self.session.time_stamp()),
                id,
            )?;
            let changed = real.fields(
                &[
                    "diff-tree",
                    "-r",
                    "-z",
                    "--name-only",
                    &real.head_or_nothing()?,
                    id,
                ],
                b"",
            )?;
            let among = |files: &BTreeSet<String>| {
                changed
                    .iter()
                    .filter(|it| files.contains(*it))
                    .cloned()
                    .collect()
            };
            branches.push(Branch {
                is_stash: ending.starts_with(STASH_ENDING),
                name,
                meets_edited: among(&edited),
                meets_untracked: among(&untracked),
            });
        }
        Ok(branches)
    }
}

/// It takes another name rather than move a branch.
fn add_branch(real: &Git, wanted: &str, id: &str) -> Result<String> {
    let mut wanted = wanted.to_owned();
    if real.commit("refs/heads/trustcheck")?.is_some() {
        wanted = wanted.replacen('/', "-", 1);
    }
    let folder = checkout::shared_git_folder(&real.root).unwrap_or_default();
    let (mut name, mut number) = (wanted.clone(), 1);
    loop {
        let reference = format!("refs/heads/{name}");
        let is_locked = folder
            .join(path::to_native(&format!("{reference}.lock")))
            .exists();
        match real.commit(&reference)? {
            Some(found) if found == id => return Ok(name),
            None if !is_locked => match real.run(&[
                "update-ref",
                "-m",
                "trustcheck: work from a scratch copy",
                &reference,
                id,
                "",
            ]) {
                // Another session may have been quicker.
                Err(_) if real.commit(&reference)?.is_some() => continue,
                result => return result.map(|()| name),
            },
            _ => {}
        }
        number += 1;
        name = format!("{wanted}-{number}");
    }
}
