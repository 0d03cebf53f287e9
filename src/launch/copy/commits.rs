//! Finds the commits that were made in a scratch copy, and hands them to the user as branches or patches.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use super::{Beginning, files};
use crate::error::Result;
use crate::launch::git::Git;
use crate::launch::session::Session;
use crate::platform;
use crate::tree::{checkout, path};

const STASH_ENDING: &str = ".stash-";

pub struct Branch {
    pub name: String,
    /// Its commit is one that `git stash` made.
    pub is_stash: bool,
    /// What it builds on, if that is not the user's own checkout.
    pub revision: Option<String>,
    /// The files that it changes, and in which the user has uncommitted work.
    pub meets: Vec<String>,
}

/// A commit, with the ending of the name under which it comes back.
pub type Tip = (String, String);

pub struct Commits<'a> {
    pub session: &'a Session,
    /// The copy's.
    pub git: &'a Git,
    pub(super) beginning: &'a Beginning,
    /// The commit at the launch.
    pub start: Option<&'a str>,
}

impl Commits<'_> {
    /// The commits that the user lacks and that lead to all others. `end` is where the agent ended.
    pub fn new_tips(&self, end: Option<String>) -> Result<Vec<Tip>> {
        let mut tips: Vec<Tip> = end.map(|id| (String::new(), id)).into_iter().collect();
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
        tips.extend(
            self.detached_heads()?
                .into_iter()
                .map(|id| ("-detached".to_owned(), id)),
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

    /// The commits on no branch: those of other worktrees, and those that the agent has switched away from.
    fn detached_heads(&self) -> Result<Vec<String>> {
        let is_id = |word: &&str| {
            word.len() >= 40
                && word.bytes().all(|it| it.is_ascii_hexdigit())
                && word.contains(|it| it != '0')
        };
        let worktrees = self.git.lines(&["worktree", "list", "--porcelain"])?;
        let log = fs::read(self.git.git_folder.join("logs/HEAD")).unwrap_or_default();
        let log = path::from_bytes(&log);
        let left = log.lines().filter_map(|it| {
            it.split_once("\tcheckout: moving from ")?
                .1
                .split(' ')
                .next()
        });
        let heads = worktrees.iter().filter_map(|it| it.strip_prefix("HEAD "));
        Ok(heads.chain(left).filter(is_id).map(str::to_owned).collect())
    }

    /// For `--stdin`: what these tips lead to, and the user lacks.
    fn range(&self, tips: &[Tip]) -> String {
        let known = self
            .beginning
            .known_commits
            .iter()
            .chain(&self.session.journal.returned);
        let lines = tips.iter().map(|(_, id)| format!("{id}\n"));
        lines.chain(known.map(|id| format!("^{id}\n"))).collect()
    }

    fn start_or_nothing(&self) -> Result<String> {
        self.start
            .map_or_else(|| self.git.empty_tree(), |it| Ok(it.to_owned()))
    }

    pub fn write_patches(&self, tips: &[Tip]) -> Result<Vec<PathBuf>> {
        let (folder, start) = (self.session.kept_folder(), self.start_or_nothing()?);
        let mut patches = Vec::new();
        for (ending, id) in tips {
            let options = [
                "diff-tree",
                "--patch",
                "--binary",
                "--no-ext-diff",
                "--no-textconv",
            ];
            let patch = self
                .git
                .bytes(&[&options[..], &[&start, id]].concat(), b"")?;
            let file = folder.join(path::to_native(&format!(
                "changes{ending}-{}.patch",
                &id[..id.len().min(7)]
            )));
            let written =
                platform::create_private_folder(&folder).and_then(|()| fs::write(&file, patch));
            written.map_err(|cause| files::failed("write", &file, &cause))?;
            patches.push(file);
        }
        Ok(patches)
    }

    /// A fetch would do, but it would follow the config of the user's repository, which may not be trusted.
    pub fn make_branches(&self, tips: &[Tip]) -> Result<Vec<Branch>> {
        let real = Git::open(&self.session.root())?;
        let packing = ["pack-objects", "--quiet", "--revs", "--local", "--stdout"];
        real.bytes(
            &["unpack-objects", "-q"],
            &self.git.bytes(&packing, self.range(tips).as_bytes())?,
        )?;
        let ((edited, untracked), start) = (real.uncommitted()?, self.start_or_nothing()?);
        let mut branches = Vec::new();
        for (ending, id) in tips {
            let mut meets = self
                .git
                .fields(&["diff-tree", "-r", "-z", "--name-only", &start, id], b"")?;
            meets.retain(|it| edited.contains(it) || untracked.contains(it));
            branches.push(Branch {
                name: add_branch(
                    &real,
                    &format!("trustcheck/{}{ending}", self.session.time_stamp()),
                    id,
                )?,
                is_stash: ending.starts_with(STASH_ENDING),
                revision: self.beginning.revision.clone(),
                meets,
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
            None if !is_locked => {
                match real.run(&["update-ref", "-m", "trustcheck", &reference, id, ""]) {
                    // Another session may have been quicker.
                    Err(_) if real.commit(&reference)?.is_some() => continue,
                    result => return result.map(|()| name),
                }
            }
            _ => {}
        }
        number += 1;
        name = format!("{wanted}-{number}");
    }
}
