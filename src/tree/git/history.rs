//! Tells where a file's content came from: a followed branch, this checkout, or anywhere else.
//!
//! A commit is the user's own if this checkout's reflog says that it was made here. A name or an
//! address proves nothing, since anyone can write it. Every other commit that the followed branch
//! lacks is a stranger's. Whatever cannot be worked out counts as a stranger's too.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use git2::{ObjectType, Oid, Repository, RepositoryState};

use super::library::Library;
use super::working::without_crlf;
use crate::tree::{Disk, Searched, Source, path};

/// A branch with more commits of its own than this is not looked into.
const MOST_COMMITS: usize = 2_000;
/// How the reflog's entry for a commit that `git commit` made starts.
const MADE_HERE: [&str; 3] = ["commit:", "commit (initial):", "commit (merge):"];
const AMENDED_HERE: &str = "commit (amend):";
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

pub struct History {
    repository: Repository,
    root: PathBuf,
    disk: Disk,
    /// Folded, since a file system may take two spellings for one file.
    tracked: OnceCell<Option<HashSet<String>>>,
    own_commits: OnceCell<HashSet<Oid>>,
    tips: OnceCell<HashSet<Oid>>,
    /// For the tip of what is followed, where HEAD left it.
    fork_points: RefCell<HashMap<Oid, Option<Oid>>>,
    /// For a tip and the tip of what is followed, the strangers' commits between them.
    strangers: RefCell<HashMap<(Oid, Option<Oid>), Strangers>>,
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
        })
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

    /// Whether the file is as the followed branch had it, or as it was edited here. The same goes
    /// for its absence.
    pub fn is_own_or_from(&self, upstream: &Upstream, file: &str) -> bool {
        self.trace(upstream, file).unwrap_or(false)
    }

    fn trace(&self, upstream: &Upstream, file: &str) -> Option<bool> {
        let mut folders = path::ancestors(file).skip(1).filter(|it| !it.is_empty());
        // A submodule or a clone in here has a history of its own.
        if folders.any(|it| {
            self.root
                .join(path::to_native(it))
                .join(".git")
                .symlink_metadata()
                .is_ok()
        }) {
            return Some(false);
        }
        let content = self.content(file)?;
        let head = match self.repository.head() {
            Ok(head) => Some(head.target()?),
            Err(cause) if cause.code() == git2::ErrorCode::UnbornBranch => None,
            Err(_) => return None,
        };
        let followed = self.tip(upstream);
        if *upstream != Upstream::Nothing {
            let (head, followed) = head.zip(followed)?;
            let find = || self.repository.merge_base(head, followed).ok();
            let fork_point = (*self
                .fork_points
                .borrow_mut()
                .entry(followed)
                .or_insert_with(find))?;
            if self.holds(followed, file, &content)? || self.holds(fork_point, file, &content)? {
                return Some(true);
            }
        }
        let is_squashing = self.repository.path().join("SQUASH_MSG").exists();
        if self.repository.state() != RepositoryState::Clean || is_squashing {
            return Some(false);
        }
        if let Some(head) = head {
            let strangers = self.strangers(head, followed)?;
            if self.any_changes(&strangers, file)? {
                return Some(false);
            }
            // A stranger's commit can change a file on the disk under another name, or by an attribute.
            if !strangers.is_empty()
                && self.is_tracked(file)?
                && !self.holds(head, file, &content)?
            {
                return Some(false);
            }
        }
        // `git checkout BRANCH -- FILE` and its kin bring content without its commit.
        for tip in self.tips().iter().filter(|_| !content.is_empty()) {
            if self.holds(*tip, file, &content) == Some(true)
                && self.any_changes(&self.strangers(*tip, followed)?, file)?
            {
                return Some(false);
            }
        }
        Some(true)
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
            let mut walk = self.repository.revwalk().ok()?;
            walk.push(tip).ok()?;
            if let Some(followed) = followed {
                walk.hide(followed).ok()?;
            }
            let mut commits: Vec<Oid> =
                walk.take(MOST_COMMITS + 1).collect::<Result<_, _>>().ok()?;
            if commits.len() > MOST_COMMITS {
                return None;
            }
            commits.retain(|it| !self.own_commits().contains(it));
            Some(commits.into())
        };
        self.strangers
            .borrow_mut()
            .entry((tip, followed))
            .or_insert_with(find)
            .clone()
    }

    fn own_commits(&self) -> &HashSet<Oid> {
        self.own_commits.get_or_init(|| {
            let mut own = HashSet::new();
            for entry in self
                .repository
                .reflog("HEAD")
                .iter()
                .flat_map(|log| log.iter().rev())
            {
                let message = path::from_bytes(entry.message_bytes().unwrap_or_default());
                let amends_own = message.starts_with(AMENDED_HERE) && own.contains(&entry.id_old());
                if amends_own
                    || is_merge_made_here(&message)
                    || MADE_HERE.iter().any(|start| message.starts_with(start))
                {
                    own.insert(entry.id_new());
                }
            }
            own
        })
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

/// Such a commit only joins its parents, each of which is judged by itself. In a rebase's entries,
/// the text after the colon is a commit's subject, which anyone can choose.
fn is_merge_made_here(message: &str) -> bool {
    message.split_once(": ").is_some_and(|(command, result)| {
        let merges = command.starts_with("merge ") || command.starts_with("pull");
        merges && !command.contains('(') && result.starts_with("Merge made by")
    })
}
