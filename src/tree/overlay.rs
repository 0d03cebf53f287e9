//! A source with some of its files left out, replaced or added. Nothing is written anywhere.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use super::{Blob, Disk, Folder, Kind, Searched, Source, Survey, Tracking, Tree, path};
use crate::error::Result;

/// What is at a path.
#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Absent,
    File { bytes: Vec<u8>, executable: bool },
    Link(String),
}

impl Content {
    /// Nothing for a folder, a device, and a file that is too large to hold.
    pub fn read(tree: &Tree<'_>, file: &str) -> Result<Option<Self>> {
        let mut kind = Kind::Folder;
        let steps: Vec<&str> = path::ancestors(file).collect();
        for step in steps.into_iter().rev().skip(1) {
            if kind != Kind::Folder {
                return Ok(None);
            }
            match tree.folder(path::parent(step))?.kind_of(path::name(step)) {
                Some(found) => kind = found,
                None => return Ok(Some(Self::Absent)),
            }
        }
        Ok(match kind {
            Kind::Link => Some(Self::Link(tree.read_link(file)?)),
            Kind::File => {
                let blob = tree.read(file)?;
                blob.bytes().map(|bytes| Self::File {
                    bytes: bytes.to_vec(),
                    executable: blob.executable,
                })
            }
            Kind::Folder | Kind::Special => None,
        })
    }

    /// The hash that a manifest gives it.
    pub fn sha256(&self) -> Option<String> {
        match self {
            Self::Absent => None,
            Self::File { bytes, .. } => Some(super::sha256(bytes)),
            Self::Link(target) => Some(super::sha256(&path::to_bytes(target))),
        }
    }

    /// The same for a file or link on the disk, if it is there.
    pub fn sha256_on_disk(root: &Path, file: &str) -> Option<String> {
        let disk = Disk::new(root, Searched::All);
        Self::read(&Tree::unsurveyed(&disk), file).ok()??.sha256()
    }

    fn kind(&self) -> Option<Kind> {
        match self {
            Self::Absent => None,
            Self::File { .. } => Some(Kind::File),
            Self::Link(_) => Some(Kind::Link),
        }
    }
}

/// For each folder, the names to add to its listing, and those to take out.
#[derive(Default)]
pub(super) struct ListingChanges(BTreeMap<String, BTreeMap<String, Option<Kind>>>);

impl ListingChanges {
    /// A file that is added brings the folders on the way to it.
    pub fn set(&mut self, file: &str, mut kind: Option<Kind>) {
        for step in path::ancestors(file).filter(|step| !step.is_empty()) {
            let names = self.0.entry(path::parent(step).to_owned()).or_default();
            names.insert(path::name(step).to_owned(), kind);
            if kind.is_none() {
                return;
            }
            kind = Some(Kind::Folder);
        }
    }

    pub fn touches(&self, folder: &str) -> bool {
        self.0.contains_key(folder)
    }

    pub fn apply(&self, folder: &str, listing: &mut Folder) {
        let Some(changes) = self.0.get(folder) else {
            return;
        };
        let mut changed = Folder::default();
        for (name, kind) in listing.entries() {
            if !changes.contains_key(name) {
                changed.push(name, kind);
            }
        }
        for (name, kind) in changes {
            if let Some(kind) = kind {
                changed.push(name, *kind);
            }
        }
        *listing = changed;
    }
}

pub struct Overlay {
    base: Rc<dyn Source>,
    /// Overlays on one base share its survey, so that the disk is walked once.
    base_survey: Rc<OnceCell<Survey>>,
    files: BTreeMap<String, Content>,
    listings: ListingChanges,
}

impl Overlay {
    /// One that changes nothing.
    pub fn on(base: Rc<dyn Source>) -> Self {
        Self {
            base,
            base_survey: Rc::default(),
            files: BTreeMap::new(),
            listings: ListingChanges::default(),
        }
    }

    /// The same with further changes. The base must have nothing but folders on the way to them.
    pub fn with(&self, changes: &BTreeMap<String, Content>) -> Self {
        let mut files = self.files.clone();
        files.extend(changes.clone());
        let mut listings = ListingChanges::default();
        for (file, content) in &files {
            listings.set(file, content.kind());
        }
        Self {
            base: Rc::clone(&self.base),
            base_survey: Rc::clone(&self.base_survey),
            files,
            listings,
        }
    }

    fn base_has_folder(&self, folder: &str) -> Result<bool> {
        if folder.is_empty() || folder == super::MAIN_CHECKOUT {
            return Ok(true);
        }
        let parent = path::parent(folder);
        Ok(self.base_has_folder(parent)?
            && self.base.list(parent)?.kind_of(path::name(folder)) == Some(Kind::Folder))
    }
}

impl Source for Overlay {
    fn survey(&self) -> Result<Survey> {
        let mut survey = match self.base_survey.get() {
            Some(survey) => survey.clone(),
            None => {
                let survey = self.base.survey()?;
                self.base_survey.get_or_init(|| survey).clone()
            }
        };
        for (folder, listing) in &mut survey.folders {
            self.listings.apply(folder, listing);
        }
        Ok(survey)
    }

    fn list(&self, folder: &str) -> Result<Folder> {
        let mut listing = match self.base.list(folder) {
            Err(_) if self.listings.touches(folder) && !self.base_has_folder(folder)? => {
                Folder::default()
            }
            listed => listed?,
        };
        self.listings.apply(folder, &mut listing);
        Ok(listing)
    }

    fn read(&self, file: &str) -> Result<Blob> {
        match self.files.get(file) {
            Some(Content::File { bytes, executable }) => Ok(Blob::of(bytes.clone(), *executable)),
            _ => self.base.read(file),
        }
    }

    fn read_link(&self, link: &str) -> Result<String> {
        match self.files.get(link) {
            Some(Content::Link(target)) => Ok(target.clone()),
            _ => self.base.read_link(link),
        }
    }

    fn location(&self) -> String {
        self.base.location()
    }

    fn main_location(&self) -> Option<String> {
        self.base.main_location()
    }

    fn tracking(&self, folder: &str) -> Tracking {
        self.base.tracking(folder)
    }

    fn submodule_commit(&self, folder: &str) -> Option<&str> {
        self.base.submodule_commit(folder)
    }
}
