//! Looks for stand-ins that git has taken for the real files, and takes them out again.
//!
//! The flags prevent that, but a few commands drop them, such as `git read-tree`. A commit that was
//! not pushed is made anew, with its message and authors. The reflog keeps the old one.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;

use super::command::Git;
use super::index::{Flag, Index};
use crate::error::Result;
use crate::launch::session::Covered;
use crate::tree::{Content, path, sha256};

/// A commit may come this many seconds after the session's last sign of life.
const CLOCK_SLACK: i64 = 5;
const NO_FILE: &str = "000000";
const SUBMODULE: &str = "160000";

/// Each list has the files concerned.
#[derive(Default, Serialize)]
pub struct Audit {
    pub unstaged: BTreeSet<String>,
    pub taken_out_of_commits: BTreeSet<String>,
    /// By the stash or the pushed commit that holds them. Those are left as they are.
    pub left_in: BTreeMap<String, BTreeSet<String>>,
}

/// A file's mode and blob before and after a commit.
struct Change {
    file: String,
    before: String,
    after: String,
}

struct Auditor<'a> {
    git: &'a Git,
    index: &'a Index<'a>,
    /// The SHA-256 of each stand-in that git may have taken, by its path.
    stand_ins: BTreeMap<String, String>,
    start: Option<&'a str>,
    lifetime: RangeInclusive<Timestamp>,
    real_root: Option<&'a Path>,
    found: &'a mut Audit,
}

/// `flags` are those that the index has now. `real_root` is where the real files are, if those are on the disk.
pub fn audit(
    index: &Index<'_>,
    covered: &Covered,
    flags: &BTreeMap<String, Flag>,
    lifetime: RangeInclusive<Timestamp>,
    real_root: Option<&Path>,
    found: &mut Audit,
) -> Result<()> {
    if covered.stand_ins.is_empty() {
        return Ok(());
    }
    let mut auditor = Auditor {
        git: index.git,
        index,
        stand_ins: covered.stand_ins.clone(),
        start: covered.start.as_deref(),
        lifetime,
        real_root,
        found,
    };
    auditor.note_stashes()?;
    // An earlier version is also a true part of the history, which an amend or a rebase writes
    // again. So content alone proves nothing.
    let was_unflagged = |file: &String| {
        covered.unflagged.contains(file) || flags.get(file).is_some_and(|it| *it != Flag::Set)
    };
    auditor.stand_ins.retain(|file, _| was_unflagged(file));
    if auditor.stand_ins.is_empty() {
        return Ok(());
    }
    // To commit what the launch's own commit has changes nothing.
    if let Some(start) = auditor.start {
        for change in auditor.brought_by(start, Some(&auditor.git.empty_tree()?))? {
            auditor.stand_ins.remove(&change.file);
        }
    }
    auditor.mend_commits()?;
    auditor.mend_index()
}

impl Auditor<'_> {
    fn is_stand_in(&self, change: &Change) -> Result<bool> {
        let (Some(hash), Some((mode, id))) = (
            self.stand_ins.get(&change.file),
            change.after.split_once(' '),
        ) else {
            return Ok(false);
        };
        // A stand-in that the real file has come to equal is rightly in git.
        let real = self
            .real_root
            .and_then(|it| Content::sha256_on_disk(it, &change.file));
        if mode == NO_FILE || mode == SUBMODULE || real.as_ref() == Some(hash) {
            return Ok(false);
        }
        let blob = self.git.bytes(&["cat-file", "blob", id], b"")?;
        let with_crlf = path::to_bytes(&path::from_bytes(&blob).replace('\n', "\r\n"));
        Ok(sha256(&blob) == *hash || sha256(&with_crlf) == *hash)
    }

    /// The stand-ins that one of git's raw listings brings in.
    fn stand_ins_in(&self, arguments: &[&str]) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        for pair in self.git.fields(arguments, b"")?.chunks_exact(2) {
            let words: Vec<&str> = pair[0].trim_start_matches(':').split(' ').collect();
            if let [old_mode, new_mode, old_id, new_id, _] = words[..] {
                let change = Change {
                    file: pair[1].clone(),
                    before: format!("{old_mode} {old_id}"),
                    after: format!("{new_mode} {new_id}"),
                };
                if self.is_stand_in(&change)? {
                    changes.push(change);
                }
            }
        }
        Ok(changes)
    }

    fn brought_by(&self, commit: &str, parent: Option<&str>) -> Result<Vec<Change>> {
        let mut arguments = vec!["diff-tree", "-r", "-z", "--root", "--no-commit-id"];
        arguments.extend(parent.into_iter().chain([commit]));
        self.stand_ins_in(&arguments)
    }

    /// The commits since the launch, the oldest first. Each is its id, and then its parents'.
    fn commits(&self, bounds: &[&str]) -> Result<Vec<Vec<String>>> {
        let start = self.start.map(|it| format!("^{it}"));
        let mut arguments = vec![
            "rev-list",
            "--ignore-missing",
            "--topo-order",
            "--reverse",
            "--parents",
            "HEAD",
            "--branches",
        ];
        arguments.extend(start.as_deref().into_iter().chain(bounds.iter().copied()));
        let lines = self.git.lines(&arguments)?;
        Ok(lines
            .iter()
            .map(|it| it.split(' ').map(str::to_owned).collect())
            .collect())
    }

    /// The session's commits that bring in a stand-in.
    fn tainted_commits(&self) -> Result<Vec<(String, Vec<Change>)>> {
        // Another branch may rightly hold the very text of an earlier version. Only the reflog tells.
        let since = format!(
            "--max-age={}",
            self.lifetime.start().as_second() - CLOCK_SLACK
        );
        let until = format!(
            "--min-age={}",
            self.lifetime.end().as_second() + CLOCK_SLACK
        );
        let kinds = ["--grep-reflog=^commit", "--grep-reflog=^rebase"];
        let logged = self.git.lines(
            &[
                &["rev-list", "--ignore-missing", "--walk-reflogs", "HEAD"],
                &kinds[..],
            ]
            .concat(),
        )?;
        let has_log = self.git.setting("core.logallrefupdates").is_none()
            || self.git.is_on("core.logallrefupdates");
        let mut tainted = Vec::new();
        for ids in self.commits(&[&until, if has_log { "--" } else { &since }])? {
            if logged.contains(&ids[0]) || !has_log {
                let changes = self.brought_by(&ids[0], ids.get(1).map(String::as_str))?;
                tainted.extend((!changes.is_empty()).then(|| (ids[0].clone(), changes)));
            }
        }
        Ok(tainted)
    }

    fn mend_commits(&mut self) -> Result<()> {
        let tainted = self.tainted_commits()?;
        if tainted.is_empty() {
            return Ok(());
        }
        let mut new_ids: HashMap<String, String> = HashMap::new();
        for ids in self.commits(&["--not", "--remotes"])? {
            let is_tainted = tainted.iter().any(|(id, _)| *id == ids[0]);
            if is_tainted || ids[1..].iter().any(|it| new_ids.contains_key(it)) {
                new_ids.insert(ids[0].clone(), self.make_anew(&ids, &new_ids)?);
            }
        }
        for (commit, changes) in tainted {
            let files = changes.into_iter().map(|it| it.file);
            if new_ids.contains_key(&commit) {
                self.found.taken_out_of_commits.extend(files);
            } else {
                self.found.left_in.entry(commit).or_default().extend(files);
            }
        }
        let mut names = self
            .git
            .lines(&["for-each-ref", "--format=%(refname)", "refs/heads"])?;
        names.push("HEAD".to_owned());
        for name in &names {
            if let Some((old, new)) = self
                .git
                .commit(name)?
                .and_then(|it| new_ids.get_key_value(&it))
            {
                self.git.run(&[
                    "update-ref",
                    "-m",
                    "trustcheck: take out stand-ins",
                    name,
                    new,
                    old,
                ])?;
            }
        }
        Ok(())
    }

    /// The same commit on its mended parents, with each stand-in as the first of them has that file.
    fn make_anew(&self, ids: &[String], new_ids: &HashMap<String, String>) -> Result<String> {
        let mended = |id: &str| new_ids.get(id).map_or(id.to_owned(), String::clone);
        let changes = self.brought_by(&ids[0], ids.get(1).map(|it| mended(it)).as_deref())?;
        let draft = self
            .git
            .with_variable("GIT_INDEX_FILE", self.index.own_file("index"));
        draft.run(&["read-tree", &ids[0]])?;
        put_back(&draft, &changes)?;
        let tree = draft.line(&["write-tree"], b"")?;
        self.index.remove_leftovers();

        let old = self.git.bytes(&["cat-file", "commit", &ids[0]], b"")?;
        let old = path::from_bytes(&old);
        let (headers, message) = old.split_once("\n\n").unwrap_or((&old, ""));
        let mut new = String::new();
        for line in headers.lines() {
            match line.split_once(' ') {
                Some(("tree", _)) => new += &format!("tree {tree}\n"),
                Some(("parent", id)) => new += &format!("parent {}\n", mended(id)),
                Some(("author" | "committer" | "encoding", _)) => new += &format!("{line}\n"),
                // A signature no longer fits.
                _ => {}
            }
        }
        let arguments = ["hash-object", "-t", "commit", "-w", "--stdin"];
        self.git
            .line(&arguments, &path::to_bytes(&format!("{new}\n{message}")))
    }

    fn note_stashes(&mut self) -> Result<()> {
        let since = format!("--max-age={}", self.lifetime.start().as_second());
        let stashes = self.git.lines(&[
            "rev-list",
            "--ignore-missing",
            "--walk-reflogs",
            "--parents",
            &since,
            "refs/stash",
        ])?;
        for (number, line) in stashes.iter().enumerate() {
            // A stash has the commit that it was made on, the index, and perhaps the untracked files.
            let ids: Vec<&str> = line.split(' ').collect();
            let mut changes = self.brought_by(ids[0], ids.get(1).copied())?;
            if let Some(untracked) = ids.get(3) {
                changes.extend(self.brought_by(untracked, None)?);
            }
            for change in changes {
                self.found
                    .left_in
                    .entry(format!("stash@{{{number}}}"))
                    .or_default()
                    .insert(change.file);
            }
        }
        Ok(())
    }

    fn mend_index(&mut self) -> Result<()> {
        let changes =
            self.stand_ins_in(&["diff-index", "--cached", "-z", &self.git.head_or_nothing()?])?;
        if !changes.is_empty() {
            self.index.change(|draft| put_back(draft, &changes))?;
            self.found
                .unstaged
                .extend(changes.into_iter().map(|it| it.file));
        }
        Ok(())
    }
}

/// Makes an index have the files as they were before.
fn put_back(git: &Git, changes: &[Change]) -> Result<()> {
    let entries: Vec<String> = changes
        .iter()
        .map(|it| format!("{}\t{}", it.before, it.file))
        .collect();
    git.with_paths(&["update-index", "-z", "--index-info"], &entries)?;
    Ok(())
}
