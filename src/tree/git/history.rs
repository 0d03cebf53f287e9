//! Tells where a file's content came from: a followed branch, this checkout, or anywhere else.
//!
//! A commit that the followed branch lacks, and that is not the user's own, is a stranger's.
//! Whatever cannot be worked out counts as a stranger's too.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use git2::{ObjectType, Oid, Repository, RepositoryState, Sort};

use super::library::Library;
use super::line_change::LineChange;
use super::own_commits::{self, OwnCommits};
use super::working::without_crlf;
use crate::tree::{Disk, Searched, Source, path, sha256};

/// A branch with more commits of its own than this is not looked into.
const MOST_COMMITS: usize = 2_000;
/// Of the commits on other branches, the latest are searched for an edit that is on the disk.
const MOST_COMMITS_ELSEWHERE: usize = 5_000;
/// A branch may be gone, and still be among the last commits that were checked out.
const MOST_VISITED_COMMITS: usize = 200;
/// Where git notes a commit that no branch need lead to.
const LOOSE_HEADS: [&str; 2] = ["FETCH_HEAD", "ORIG_HEAD"];

/// What is followed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Upstream {
    /// The whole name of a remote's branch, such as `refs/remotes/origin/main`.
    Branch(String),
    /// Without a remote, the commit at which the user answered.
    Commit(String),
    /// There was no commit yet.
    Nothing,
}

/// Where a file's content, or its absence, came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Followed,
    EditedHere,
    Stranger,
}

pub struct History {
    repository: Repository,
    root: PathBuf,
    disk: Disk,
    /// Folded, since a file system may take two spellings for one file.
    tracked: OnceCell<Option<HashSet<String>>>,
    own_commits: OnceCell<OwnCommits>,
    tips: OnceCell<HashSet<Oid>>,
    /// For the tip of what is followed, where HEAD left it.
    fork_points: RefCell<HashMap<Oid, Option<Oid>>>,
    /// For a tip and the tip of what is followed, the strangers' commits between them.
    strangers: RefCell<HashMap<(Oid, Option<Oid>), Strangers>>,
    /// For the tip of what is followed, the latest of the strangers' commits on any branch.
    strangers_anywhere: RefCell<HashMap<Option<Oid>, Strangers>>,
}

/// Nothing if they are too many, or cannot be read.
type Strangers = Option<Rc<[Oid]>>;

/// The ids that a file on the disk may have in a commit. There are none if it is absent.
type Content = Vec<Oid>;

impl History {
    pub fn open(root: &Path) -> Option<Self> {
        Some(Self {
            repository: Library::open(root).ok()?.repository,
            root: root.to_owned(),
            disk: Disk::new(root, Searched::All),
            tracked: OnceCell::new(),
            own_commits: OnceCell::new(),
            tips: OnceCell::new(),
            fork_points: RefCell::default(),
            strangers: RefCell::default(),
            strangers_anywhere: RefCell::default(),
        })
    }

    /// Makes these commits a stranger's, although they were made here.
    pub fn disowning(self, commits: &HashSet<Oid>) -> Self {
        let mut own = OwnCommits::of_this_worktree(&self.repository);
        own.made.retain(|it| !commits.contains(it));
        Self {
            own_commits: own.into(),
            ..self
        }
    }

    /// The default branch of `origin`, or else of the only remote.
    pub fn default_branch(&self) -> Option<String> {
        let remotes = self.repository.remotes().ok()?;
        let names: Vec<_> = remotes.iter_bytes().map(path::from_bytes).collect();
        let remote = match names.as_slice() {
            [only] => only.as_ref(),
            _ => "origin",
        };
        for name in ["HEAD", "main", "master"] {
            let found = self
                .repository
                .find_reference(&format!("refs/remotes/{remote}/{name}"));
            if let Ok(branch) = found.and_then(|it| it.resolve()) {
                return Some(path::from_bytes(branch.name_bytes()).into_owned());
            }
        }
        None
    }

    pub fn tip(&self, upstream: &Upstream) -> Option<Oid> {
        match upstream {
            Upstream::Branch(name) => self.repository.refname_to_id(name).ok(),
            Upstream::Commit(id) => Oid::from_str(id).ok(),
            Upstream::Nothing => None,
        }
    }

    /// Nothing if the index cannot be read.
    pub fn is_tracked(&self, file: &str) -> Option<bool> {
        let tracked = self.tracked.get_or_init(|| {
            let index = self.repository.index().ok()?;
            Some(
                index
                    .iter()
                    .map(|it| path::fold_parts(&path::from_bytes(&it.path)))
                    .collect(),
            )
        });
        Some(tracked.as_ref()?.contains(&path::fold_parts(file)))
    }

    pub fn has_conflict(&self, file: &str) -> bool {
        let index = self.repository.index();
        index.is_ok_and(|it| it.has_conflicts() && it.conflict_get(&path::to_native(file)).is_ok())
    }

    /// Whether git neither tracks the file nor would add it.
    pub fn ignores(&self, file: &str) -> bool {
        self.is_tracked(file) == Some(false)
            && self.repository.is_path_ignored(path::to_native(file)) == Ok(true)
    }

    pub fn origin(&self, upstream: &Upstream, file: &str) -> Origin {
        self.trace(upstream, file).unwrap_or(Origin::Stranger)
    }

    /// Whether HEAD is that commit, or comes after it.
    pub fn has_reached(&self, upstream: &Upstream) -> bool {
        let head = self.repository.refname_to_id("HEAD").ok();
        let both = head.zip(self.tip(upstream));
        both.is_some_and(|(head, tip)| self.repository.merge_base(head, tip) == Ok(tip))
    }

    /// The ids of the commits that were made in this worktree.
    pub fn commits_made_here(&self) -> HashSet<Oid> {
        OwnCommits::of_this_worktree(&self.repository).made
    }

    /// The files that a commit writes and that are wanted, each with the SHA-256 of its content.
    pub fn written_by(&self, id: Oid, is_wanted: impl Fn(&str) -> bool) -> Vec<(String, String)> {
        let repository = &self.repository;
        let commit = repository.find_commit(id).ok();
        let files = commit
            .filter(|it| it.parent_count() < 2)
            .and_then(|it| own_commits::changed_files(repository, &it));
        let mut written = Vec::new();
        for (file, _, blob) in files.unwrap_or_default() {
            if is_wanted(&file) {
                written.extend(own_commits::bytes(repository, blob).map(|it| (file, sha256(&it))));
            }
        }
        written
    }

    fn trace(&self, upstream: &Upstream, file: &str) -> Option<Origin> {
        let mut folders = path::ancestors(file).skip(1).filter(|it| !it.is_empty());
        // A submodule or a clone in here has a history of its own.
        if folders.any(|it| {
            self.root
                .join(path::to_native(it))
                .join(".git")
                .symlink_metadata()
                .is_ok()
        }) {
            return Some(Origin::Stranger);
        }
        let content = self.content(file)?;
        let head = match self.repository.head() {
            Ok(head) => Some(head.target()?),
            Err(cause) if cause.code() == git2::ErrorCode::UnbornBranch => None,
            Err(_) => return None,
        };
        let followed = self.tip(upstream);
        let mut unedited = None;
        if *upstream != Upstream::Nothing {
            let (head, followed) = head.zip(followed)?;
            let find = || self.repository.merge_base(head, followed).ok();
            let fork_point = (*self
                .fork_points
                .borrow_mut()
                .entry(followed)
                .or_insert_with(find))?;
            if self.holds(followed, file, &content)? || self.holds(fork_point, file, &content)? {
                return Some(Origin::Followed);
            }
            unedited = self.entry(fork_point, file)?;
        }
        let is_squashing = self.repository.path().join("SQUASH_MSG").exists();
        if self.repository.state() != RepositoryState::Clean || is_squashing {
            return Some(Origin::Stranger);
        }
        if let Some(head) = head {
            let strangers = self.strangers(head, followed)?;
            if self.any_changes(&strangers, file)? {
                return Some(Origin::Stranger);
            }
            // A stranger's commit can change a file on the disk under another name, or by an attribute.
            if !strangers.is_empty()
                && self.is_tracked(file)?
                && !self.holds(head, file, &content)?
            {
                return Some(Origin::Stranger);
            }
        }
        // `git checkout BRANCH -- FILE` and its kin bring content without its commit.
        for tip in self.tips().iter().filter(|_| !content.is_empty()) {
            if self.holds(*tip, file, &content) == Some(true)
                && self.any_changes(&self.strangers(*tip, followed)?, file)?
            {
                return Some(Origin::Stranger);
            }
        }
        if self.holds_a_strangers_edit(file, unedited, followed)? {
            return Some(Origin::Stranger);
        }
        Some(Origin::EditedHere)
    }

    /// A squash, or a pick that is not committed, mixes a commit's lines into another version of the file.
    fn holds_a_strangers_edit(
        &self,
        file: &str,
        unedited: Option<Oid>,
        followed: Option<Oid>,
    ) -> Option<bool> {
        let bytes =
            |id: Option<Oid>| own_commits::bytes(&self.repository, id.unwrap_or(Oid::ZERO_SHA1));
        let on_disk = self.disk.read(file).ok();
        let text = on_disk.as_ref().and_then(|it| it.bytes());
        let local = LineChange::between(&bytes(unedited)?, text.unwrap_or_default());
        for id in self.strangers_anywhere(followed)?.iter() {
            if self.any_changes(&[*id], file)? {
                let before = match self.repository.find_commit(*id).ok()?.parent_id(0) {
                    Ok(parent) => self.entry(parent, file)?,
                    Err(_) => None,
                };
                // A partial clone lacks what was never checked out, and so cannot have been taken.
                if let Some((old, new)) = bytes(before).zip(bytes(self.entry(*id, file)?))
                    && local.takes_from(&LineChange::between(&old, &new))
                {
                    return Some(true);
                }
            }
        }
        Some(false)
    }

    fn content(&self, file: &str) -> Option<Content> {
        let id = |bytes: &[u8]| Oid::hash_object(ObjectType::Blob, bytes).ok();
        match self.root.join(path::to_native(file)).symlink_metadata() {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Some(Content::new()),
            Ok(found) if found.is_symlink() => {
                Some(vec![id(&path::to_bytes(&self.disk.read_link(file).ok()?))?])
            }
            _ => {
                let blob = self.disk.read(file).ok()?;
                // Only text is kept in memory. By now anything else is known to be a plain file.
                let Some(bytes) = blob.bytes() else {
                    let file = self.root.join(path::to_native(file));
                    return Some(vec![Oid::hash_file(ObjectType::Blob, file).ok()?]);
                };
                Some(vec![id(bytes)?, id(&without_crlf(bytes))?])
            }
        }
    }

    /// The inner value is absent if the commit has no such file.
    fn entry(&self, commit: Oid, file: &str) -> Option<Option<Oid>> {
        let tree = self.repository.find_commit(commit).ok()?.tree().ok()?;
        match tree.get_path(&path::to_native(file)) {
            Ok(entry) => Some(Some(entry.id())),
            Err(cause) => (cause.code() == git2::ErrorCode::NotFound).then_some(None),
        }
    }

    fn holds(&self, commit: Oid, file: &str, content: &Content) -> Option<bool> {
        Some(match self.entry(commit, file)? {
            Some(id) => content.contains(&id),
            None => content.is_empty(),
        })
    }

    /// A merge changes a file only if it differs from every parent.
    fn any_changes(&self, commits: &[Oid], file: &str) -> Option<bool> {
        for id in commits {
            let (commit, own) = (
                self.repository.find_commit(*id).ok()?,
                self.entry(*id, file)?,
            );
            let mut is_inherited = commit.parent_count() == 0 && own.is_none();
            for parent in commit.parent_ids() {
                is_inherited |= self.entry(parent, file)? == own;
            }
            if !is_inherited {
                return Some(true);
            }
        }
        Some(false)
    }

    fn strangers(&self, tip: Oid, followed: Option<Oid>) -> Strangers {
        let find = || {
            let commits = self.latest_commits(&[tip], followed, MOST_COMMITS + 1)?;
            (commits.len() <= MOST_COMMITS).then(|| self.without_own(commits))
        };
        self.strangers
            .borrow_mut()
            .entry((tip, followed))
            .or_insert_with(find)
            .clone()
    }

    fn strangers_anywhere(&self, followed: Option<Oid>) -> Strangers {
        let find = || {
            let mut tips: Vec<Oid> = self.tips().iter().copied().collect();
            if let Ok(log) = self.repository.reflog("HEAD") {
                tips.extend(log.iter().take(MOST_VISITED_COMMITS).map(|it| it.id_new()));
            }
            // Git removes in time what no branch leads to.
            tips.retain(|it| self.repository.find_commit(*it).is_ok());
            Some(self.without_own(self.latest_commits(&tips, followed, MOST_COMMITS_ELSEWHERE)?))
        };
        self.strangers_anywhere
            .borrow_mut()
            .entry(followed)
            .or_insert_with(find)
            .clone()
    }

    /// Those that the tips lead to and `followed` does not.
    fn latest_commits(&self, tips: &[Oid], followed: Option<Oid>, most: usize) -> Option<Vec<Oid>> {
        let mut walk = self.repository.revwalk().ok()?;
        walk.set_sorting(Sort::TIME).ok()?;
        for tip in tips {
            walk.push(*tip).ok()?;
        }
        if let Some(followed) = followed {
            walk.hide(followed).ok()?;
        }
        walk.take(most).collect::<Result<_, _>>().ok()
    }

    fn without_own(&self, mut commits: Vec<Oid>) -> Rc<[Oid]> {
        let find = || OwnCommits::of_all_worktrees(&self.repository);
        commits.retain(|it| {
            !self
                .own_commits
                .get_or_init(find)
                .contains(&self.repository, *it)
        });
        commits.into()
    }

    /// The commits that any name leads to, but for the user's own stash.
    fn tips(&self) -> &HashSet<Oid> {
        self.tips.get_or_init(|| {
            let mut tips = HashSet::new();
            for reference in self.repository.references().into_iter().flatten().flatten() {
                if reference.name_bytes() != b"refs/stash" {
                    tips.extend(reference.peel_to_commit().map(|it| it.id()));
                }
            }
            tips.extend(
                LOOSE_HEADS
                    .iter()
                    .flat_map(|name| self.repository.refname_to_id(name)),
            );
            tips
        })
    }
}
