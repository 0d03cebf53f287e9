//! Where bytes come from. A [`Source`] supplies them; a [`Tree`] answers questions about them.

mod blob;
mod borrowed;
pub mod checkout;
mod disk;
mod folder;
pub mod git;
mod overlay;
pub mod path;
mod recording;
mod resolve;
mod skip;
mod tracked;
mod walk;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering};

pub use blob::{Blob, hex, sha256, short_hash};
pub use borrowed::{Borrowed, WithBorrowed};
pub use disk::Disk;
pub use folder::{Folder, Kind};
pub use overlay::{Content, Overlay};
pub use recording::{Answer, Recording};
pub use resolve::{MAIN_CHECKOUT, ROOT, Resolved};
pub use skip::{Searched, Skip, nearest_repository};

use crate::error::{Error, Result};
use crate::limits;

static FILES_SEEN: AtomicUsize = AtomicUsize::new(0);

/// Names listed and files read by this process so far, for showing progress.
pub fn files_seen() -> usize {
    FILES_SEEN.load(Ordering::Relaxed)
}

fn count_seen(files: usize) {
    FILES_SEEN.fetch_add(files, Ordering::Relaxed);
}

/// The files of one repository. Paths are relative to its root, as [`path`] describes.
pub trait Source {
    /// Lists every folder that is not skipped.
    fn survey(&self) -> Result<Survey>;
    /// Lists one folder that the survey left out.
    fn list(&self, folder: &str) -> Result<Folder>;
    fn read(&self, file: &str) -> Result<Blob>;
    fn read_link(&self, link: &str) -> Result<String>;
    /// The root's absolute path, which lets an absolute reference lead back inside.
    fn location(&self) -> String;
    /// In a linked worktree, the main checkout's absolute path. The source then has its files
    /// below [`MAIN_CHECKOUT`].
    fn main_location(&self) -> Option<String> {
        None
    }
    /// Which of the files in a folder git tracks.
    fn tracking(&self, _folder: &str) -> Tracking {
        Tracking::All
    }
    /// The commit that a folder skipped as a submodule stands for.
    fn submodule_commit(&self, _folder: &str) -> Option<&str> {
        None
    }
}

pub enum Tracking {
    All,
    /// These paths, each folded.
    Only(HashSet<String>),
    /// There is no index to ask.
    Unknown,
}

#[derive(Clone, Default)]
pub struct Survey {
    pub folders: Vec<(String, Folder)>,
    pub skipped: BTreeMap<String, Skip>,
}

/// A surveyed source. Names are looked up in memory, so every source resolves them alike.
pub struct Tree<'a> {
    source: &'a dyn Source,
    location: String,
    main_location: Option<String>,
    folders: RefCell<HashMap<String, Rc<Folder>>>,
    lookups: Cell<usize>,
    pub skipped: BTreeMap<String, Skip>,
}

impl<'a> Tree<'a> {
    pub fn survey(source: &'a dyn Source) -> Result<Self> {
        Ok(Self::new(source, source.survey()?))
    }

    /// For looking at a few paths only. Each folder is listed when it is first needed, and none is skipped.
    pub fn unsurveyed(source: &'a dyn Source) -> Self {
        Self::new(source, Survey::default())
    }

    fn new(source: &'a dyn Source, Survey { folders, skipped }: Survey) -> Self {
        let folders = folders
            .into_iter()
            .map(|(path, folder)| (path, Rc::new(folder)))
            .collect();
        Self {
            source,
            location: source.location(),
            main_location: source.main_location(),
            folders: RefCell::new(folders),
            lookups: Cell::new(0),
            skipped,
        }
    }

    pub fn folder(&self, path: &str) -> Result<Rc<Folder>> {
        if let Some(folder) = self.folders.borrow().get(path) {
            return Ok(Rc::clone(folder));
        }
        let folder = Rc::new(match self.skipped.get(path) {
            Some(Skip::Unreadable) => Folder::default(),
            _ => self.source.list(path)?,
        });
        self.folders
            .borrow_mut()
            .insert(path.to_owned(), Rc::clone(&folder));
        Ok(folder)
    }

    pub fn read(&self, file: &str) -> Result<Blob> {
        count_seen(1);
        self.source.read(file)
    }

    pub fn read_link(&self, link: &str) -> Result<String> {
        self.source.read_link(link)
    }

    /// Whether `path` lies in a skipped folder: installed or built here, not supplied by the repository.
    pub fn is_installed(&self, path: &str) -> bool {
        path::ancestors(path).any(|folder| self.skipped.contains_key(folder))
    }

    pub fn tracking(&self, folder: &str) -> Tracking {
        if self.is_installed(folder) {
            return Tracking::Only(HashSet::new());
        }
        self.source.tracking(folder)
    }

    /// Whether something has looked into a folder that the survey left out.
    pub fn was_entered(&self, skipped_folder: &str) -> bool {
        self.folders.borrow().contains_key(skipped_folder)
    }

    pub fn submodule_commit(&self, folder: &str) -> Option<&str> {
        self.source.submodule_commit(folder)
    }

    /// Counts work that the repository asked for, so that references and links cannot multiply it without end.
    pub fn charge(&self, lookups: usize) -> Result<()> {
        self.lookups.set(self.lookups.get() + lookups);
        if self.lookups.get() > limits::LOOKUPS {
            return Err(Error::past_limit(
                "the repository's references and links take too many look-ups",
                limits::LOOKUPS,
            ));
        }
        Ok(())
    }
}
