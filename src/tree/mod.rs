//! Where bytes come from. A [`Source`] supplies them; a [`Tree`] answers questions about them.

mod blob;
mod borrowed;
pub mod checkout;
mod disk;
mod folder;
pub mod git;
pub mod home;
mod lookups;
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
pub use folder::{Folder, Kind, NameFilter};
pub use lookups::{Lookups, hash_of};
pub use overlay::{Content, Overlay};
pub use recording::{Answer, Recording};
pub use resolve::{MAIN_CHECKOUT, ROOT, Resolved};
pub use skip::{Searched, Skip, nearest_repository};

use self::lookups::Question;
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
    /// Nothing if the file is larger. Where its size is known beforehand, it is then not read.
    fn read_small(&self, file: &str, most_bytes: u64) -> Result<Option<Blob>> {
        Ok(Some(self.read(file)?).filter(|it| it.size() <= most_bytes))
    }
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
    /// Something that changes whenever a read of the file would, if that is had without reading it.
    fn content_id(&self, _file: &str) -> Option<String> {
        None
    }
    /// For the user's home folder, the folders in it that hold agents' config.
    fn config_folders(&self) -> Option<&[String]> {
        None
    }
    /// The same files, for another thread to read, if they are simply those of one folder.
    fn for_another_thread(&self) -> Option<Disk> {
        None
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
    lookups_noted: RefCell<Option<Lookups>>,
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
            lookups_noted: RefCell::default(),
            skipped,
        }
    }

    pub fn folder(&self, path: &str) -> Result<Rc<Folder>> {
        let folder = self.listing(path)?;
        if self.is_noting() {
            folder.note_what_is_asked();
        }
        Ok(folder)
    }

    fn listing(&self, path: &str) -> Result<Rc<Folder>> {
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
        let blob = self.source.read(file);
        let answer = || {
            self.source
                .content_id(file)
                .or_else(|| Some(blob.as_ref().ok()?.fingerprint()))
        };
        self.note(|| Question::File(file.to_owned()), answer);
        blob
    }

    /// It is the user's home folder. That is never searched, and `~` leads into it.
    pub fn is_home(&self) -> bool {
        self.source.config_folders().is_some()
    }

    /// In the home folder, those that hold agents' config.
    pub fn config_folders(&self) -> &[String] {
        self.source.config_folders().unwrap_or_default()
    }

    /// Whether a file that a script only reads is to be pinned. In the home folder, most are private.
    pub fn pins_data_in(&self, path: &str) -> bool {
        let folders = self.source.config_folders();
        folders.is_none_or(|all| {
            all.iter()
                .any(|it| it == path || path::below(it, path).is_some())
        })
    }

    pub fn read_link(&self, link: &str) -> Result<String> {
        let target = self.source.read_link(link);
        self.note(
            || Question::Link(link.to_owned()),
            || target.as_ref().ok().cloned(),
        );
        target
    }

    /// Whether `path` lies in a skipped folder: installed or built here, not supplied by the repository.
    pub fn is_installed(&self, path: &str) -> bool {
        path::ancestors(path).any(|folder| self.skipped.contains_key(folder))
    }

    pub fn tracking(&self, folder: &str) -> Tracking {
        if self.is_installed(folder) {
            return Tracking::Only(HashSet::new());
        }
        self.note_by_asking(|| Question::Tracking(folder.to_owned()));
        self.source.tracking(folder)
    }

    /// The surveyed folders below the root that are checkouts, or bare repositories that git does not track.
    pub fn nested_repositories(&self) -> Vec<String> {
        let mut found = Vec::new();
        for (name, folder) in self
            .folders
            .borrow()
            .iter()
            .filter(|(name, _)| !name.is_empty())
        {
            let is_untracked =
                || matches!(self.source.tracking(name), Tracking::Only(files) if files.is_empty());
            if folder.kind_of(".git").is_some() || checkout::looks_bare(folder) && is_untracked() {
                found.push(name.clone());
            }
        }
        let worktrees = self
            .skipped
            .iter()
            .filter(|(_, reason)| **reason == Skip::Worktree);
        found.extend(worktrees.map(|(name, _)| name.clone()));
        found
    }

    /// Whether something has looked into a folder that the survey left out.
    pub fn was_entered(&self, skipped_folder: &str) -> bool {
        self.folders.borrow().contains_key(skipped_folder)
    }

    pub fn submodule_commit(&self, folder: &str) -> Option<&str> {
        self.note_by_asking(|| Question::Submodule(folder.to_owned()));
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
