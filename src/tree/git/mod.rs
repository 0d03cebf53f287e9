//! What git holds: the index, or a commit. Nothing is fetched, and nothing that the repository configures is run.

mod attributes;
mod branches;
mod conversion;
mod history;
mod library;
mod line_change;
mod origin;
mod own_commits;
mod program;
mod tracked;
mod working;

use std::path::{Path, PathBuf};
use std::rc::Rc;

pub use branches::Branch;
pub use conversion::with_crlf;
pub use history::{History, Origin, Upstream};
pub use origin::{Ancestry, Introduction};
pub use program::plain_command;
pub use tracked::Tracked;
pub use working::Working;

use self::library::Library;
use self::program::Program;
use self::tracked::Entries;
use super::{Blob, checkout};
use crate::error::{Error, Result};
use crate::platform;

/// A way to read a repository. Ids are in hexadecimal.
trait Objects {
    /// Whether HEAD names a commit, which it does not before the first.
    fn has_head(&self) -> Result<bool>;
    fn commit(&self, revision: &str) -> Result<Entries>;
    /// The id of the commit that a revision names.
    fn commit_id(&self, revision: &str) -> Result<String>;
    /// The whole name of each reference that is no mere pointer to another, with the id that it holds.
    fn references(&self) -> Result<Vec<(String, String)>>;
    fn index(&self, file: &Path) -> Result<Entries>;
    /// The latest commit that both revisions have.
    fn fork_point(&self, one: &str, other: &str) -> Result<String>;
    /// Gives the cause on failure.
    fn blob(&self, id: &str, executable: bool) -> std::result::Result<Blob, String>;
}

pub struct Repository {
    root: PathBuf,
    git_folder: PathBuf,
    objects: Rc<dyn Objects>,
}

impl Repository {
    /// Opens the checkout or the bare repository at `root`, and never one above it.
    pub fn open(root: &Path) -> Result<Self> {
        let bare = || {
            (root.join("HEAD").is_file() && root.join("objects").is_dir()).then(|| root.to_owned())
        };
        let git_folder = checkout::git_folder(root).or_else(bare).ok_or_else(|| {
            let remedy = "Run it in a git checkout. `trustcheck list` reads any folder.";
            Error::io(
                "read what git tracks in",
                root,
                "it is not a git repository",
                remedy,
            )
        })?;
        let objects: Rc<dyn Objects> = match Library::open(root) {
            Ok(library) => Rc::new(library),
            Err(cause) => Rc::new(Program::find(root, cause.message())?),
        };
        Ok(Self {
            root: root.to_owned(),
            git_folder,
            objects,
        })
    }

    pub fn commit(&self, revision: &str) -> Result<Tracked> {
        Tracked::new(self.objects.commit(revision)?, Rc::clone(&self.objects))
    }

    pub fn commit_id(&self, revision: &str) -> Result<String> {
        self.objects.commit_id(revision)
    }

    /// Not before the first commit.
    pub fn has_head(&self) -> Result<bool> {
        self.objects.has_head()
    }

    /// Local and remote branches, and fetched pull requests.
    pub fn branches(&self) -> Result<Vec<Branch>> {
        Ok(branches::among(
            self.objects.references()?,
            &self.git_folder,
        ))
    }

    /// The commit at which `branch` left `trunk`.
    pub fn fork_point(&self, trunk: &str, branch: &str) -> Result<String> {
        self.objects.fork_point(trunk, branch)
    }

    /// Nothing before the first commit.
    pub fn head(&self) -> Result<Option<Tracked>> {
        self.objects
            .has_head()?
            .then(|| self.commit("HEAD"))
            .transpose()
    }

    /// What the next commit will hold.
    pub fn staged(&self) -> Result<Tracked> {
        Tracked::new(
            self.index_entries(&self.index_file())?,
            Rc::clone(&self.objects),
        )
    }

    /// What `git commit -a` would commit.
    pub fn working(&self) -> Result<Working> {
        let index = self.index_file();
        Working::new(self, self.index_entries(&index)?, &index)
    }

    fn index_entries(&self, file: &Path) -> Result<Entries> {
        if file.is_file() {
            return self.objects.index(file);
        }
        if file == self.git_folder.join("index") && !self.objects.has_head()? {
            return Ok(Entries::default());
        }
        let remedy = "If nothing is checked out yet, inspect a commit instead: `trustcheck list --rev HEAD`.";
        Err(Error::io("read the index", file, "there is none", remedy))
    }

    /// During `commit -a` and `commit PATH`, git names a temporary index. One from another repository's hook is not ours.
    fn index_file(&self) -> PathBuf {
        let is_foreign = |folder: &Path| {
            folder.join("HEAD").is_file()
                && platform::real_path(folder).ok() != platform::real_path(&self.git_folder).ok()
        };
        let named = std::env::var_os("GIT_INDEX_FILE")
            .filter(|name| !name.is_empty())
            .map(|name| self.root.join(name));
        named
            .filter(|file| !file.parent().is_some_and(is_foreign))
            .unwrap_or_else(|| self.git_folder.join("index"))
    }
}

fn unknown_revision(revision: &str, cause: &str) -> Error {
    Error::new(
        format!("cannot read the revision `{revision}`: {}", cause.trim()),
        "Check its name, and fetch it if this clone is shallow or partial. trustcheck never fetches.",
    )
}
