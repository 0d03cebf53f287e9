//! Finds the root of a checkout, and the main checkout behind a linked worktree, without running git.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::{Folder, path};
use crate::error::{Error, Result};
use crate::{limits, platform};

#[derive(Clone)]
pub struct Checkout {
    /// The real path of the folder that is inspected.
    pub root: PathBuf,
    /// The folder that was asked about, relative to the root: where an agent would start.
    pub start: String,
    /// The path under which approvals are kept: the main checkout's for a linked worktree, else the root.
    pub identity: PathBuf,
    /// The main checkout from which agents here may load, if this is a linked worktree.
    pub main: Option<PathBuf>,
}

impl Checkout {
    /// The user's home folder, whether or not git keeps it.
    pub fn home() -> Result<Self> {
        let remedy = "Set HOME to the folder in which your agents keep their config.";
        let home =
            platform::real_home().ok_or_else(|| Error::new("there is no home folder", remedy))?;
        Ok(Self::by_itself(home))
    }

    /// A folder that is not looked for in any checkout above it.
    pub fn by_itself(root: PathBuf) -> Self {
        Self {
            identity: root.clone(),
            root,
            start: String::new(),
            main: None,
        }
    }

    pub fn find(asked: &Path) -> Result<Self> {
        let remedy = "Give the path of a folder that exists.";
        let real =
            platform::real_path(asked).map_err(|cause| Error::io("open", asked, cause, remedy))?;
        if !real.is_dir() {
            return Err(Error::io(
                "inspect",
                asked,
                "it is not a folder",
                "Give the folder that the agent will open.",
            ));
        }
        // A home folder under version control must not swallow every plain folder below it.
        let home = platform::real_home();
        let mut candidates = real
            .ancestors()
            .take_while(|folder| Some(*folder) != home.as_deref());
        let root = candidates
            .find(|folder| folder.join(".git").symlink_metadata().is_ok())
            .unwrap_or(&real)
            .to_owned();
        let start = real
            .strip_prefix(&root)
            .map(path::from_native)
            .unwrap_or_default();
        let identity = main_checkout(&root).unwrap_or_else(|| root.clone());
        // A worktree that was moved by hand is no longer listed back, but git still works in it.
        let main = listing_of(&root).and_then(|listing| checkout_that_holds(&listing));
        Ok(Self {
            root,
            start,
            identity,
            main,
        })
    }
}

/// Where a checkout stands. Either part is absent outside git, or if it cannot be read.
#[derive(Debug, Default)]
pub struct Head {
    pub branch: Option<String>,
    pub commit: Option<String>,
}

/// Reads plain files only, so that nothing in a stranger's git config is in play.
pub fn head(top: &Path) -> Head {
    let Some(folder) = git_folder(top) else {
        return Head::default();
    };
    let content = read_start(&folder.join("HEAD"), limits::PATH_BYTES).unwrap_or_default();
    let is_id = |text: &&str| text.len() >= 40 && text.bytes().all(|it| it.is_ascii_hexdigit());
    let Some(branch) = content.trim_end().strip_prefix("ref: refs/heads/") else {
        let commit = Some(content.trim_end()).filter(is_id).map(str::to_owned);
        return Head {
            branch: None,
            commit,
        };
    };
    // Git allows neither in a name. Where it keeps branches in a table, it writes `.invalid` here.
    if branch.starts_with('.') || branch.contains("..") {
        return Head::default();
    }
    let shared = shared_git_folder(top).unwrap_or(folder);
    let name = format!("refs/heads/{branch}");
    let line = read_start(&shared.join(path::to_native(&name)), limits::PATH_BYTES).or_else(|| {
        let packed = read_start(&shared.join("packed-refs"), limits::FILE_BYTES)?;
        let ending = format!(" {name}");
        packed
            .lines()
            .find_map(|it| it.strip_suffix(&ending))
            .map(str::to_owned)
    });
    Head {
        branch: Some(branch.to_owned()),
        commit: line
            .as_deref()
            .map(str::trim_end)
            .filter(is_id)
            .map(str::to_owned),
    }
}

/// The git folder of the checkout at `top`.
pub fn git_folder(top: &Path) -> Option<PathBuf> {
    let dot_git = top.join(".git");
    if dot_git.is_dir() {
        Some(dot_git)
    } else {
        follow_pointer(&dot_git, "gitdir: ")
    }
}

/// The git folder that holds the objects, branches and config of the checkout at `top`.
pub fn shared_git_folder(top: &Path) -> Option<PathBuf> {
    let shared = listing_of(top).and_then(|it| Some(it.parent()?.parent()?.to_owned()));
    shared.or_else(|| git_folder(top))
}

/// The main checkout, if `top` is a linked worktree that the main checkout's own git folder lists back.
///
/// The answer comes from where the listing lies, never from a `commondir` file: whoever supplies `top` could write one.
pub fn main_checkout(top: &Path) -> Option<PathBuf> {
    let listing = listing_of(top)?;
    if follow_pointer(&listing.join("gitdir"), "")? != top.join(".git") {
        return None;
    }
    // A bare repository has no checkout. Its worktrees share under a name that no checkout can have, since a
    // folder that merely looks bare may itself be someone's approved checkout.
    let bare_head = listing.ancestors().nth(2)?.join("HEAD");
    checkout_that_holds(&listing).or(bare_head.is_file().then_some(bare_head))
}

/// The folder `worktrees/NAME` outside `top` to which its `.git` file points.
fn listing_of(top: &Path) -> Option<PathBuf> {
    let listing = follow_pointer(&top.join(".git"), "gitdir: ")?;
    (listing.parent()?.ends_with("worktrees") && !listing.starts_with(top)).then_some(listing)
}

fn checkout_that_holds(listing: &Path) -> Option<PathBuf> {
    let common = listing.ancestors().nth(2)?;
    let checkout = common.parent().filter(|_| common.ends_with(".git"))?;
    Some(checkout.to_owned())
}

/// The real path that a one-line git file names, relative to that file.
fn follow_pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    let text = read_start(file, limits::PATH_BYTES)?;
    let target = text.strip_prefix(prefix)?.trim_end_matches(['\r', '\n']);
    platform::real_path(&file.parent()?.join(path::to_native(target))).ok()
}

/// Nothing unless it is a plain file.
pub(super) fn read_start(file: &Path, most_bytes: usize) -> Option<String> {
    file.symlink_metadata()
        .ok()
        .filter(std::fs::Metadata::is_file)?;
    let mut bytes = Vec::new();
    File::open(file)
        .ok()?
        .take(most_bytes as u64)
        .read_to_end(&mut bytes)
        .ok()?;
    Some(path::from_bytes(&bytes).into_owned())
}

/// Whether a folder with these entries is a repository without a checkout. Git goes by the same three.
pub fn looks_bare(folder: &Folder) -> bool {
    ["HEAD", "objects", "refs"]
        .iter()
        .all(|name| folder.kind_of(name).is_some())
}
