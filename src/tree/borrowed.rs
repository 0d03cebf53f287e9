//! A linked worktree, with some files of its main checkout added to it.

use std::collections::BTreeMap;

use super::{Blob, Disk, Folder, Kind, MAIN_CHECKOUT, Source, Survey, Tracking, path};
use crate::error::Result;

#[derive(Debug)]
pub enum Borrowed {
    /// The real path in the other checkout.
    File { real: String, kind: Kind },
    /// A link to this absolute path stands for what lies outside both checkouts.
    LinkTo(String),
}

pub struct WithBorrowed<'a> {
    own: &'a Disk,
    lender: Disk,
    files: &'a BTreeMap<String, Borrowed>,
    /// For each folder, the names that the borrowed files need in it.
    needed: BTreeMap<&'a str, BTreeMap<&'a str, Kind>>,
}

impl<'a> WithBorrowed<'a> {
    /// `own` must have nothing at the paths of `files`, and nothing but folders on the way to them.
    pub fn new(own: &'a Disk, lender: Disk, files: &'a BTreeMap<String, Borrowed>) -> Self {
        let mut needed: BTreeMap<&str, BTreeMap<&str, Kind>> = BTreeMap::new();
        for (name, file) in files {
            let mut kind = match file {
                Borrowed::File { kind, .. } => *kind,
                Borrowed::LinkTo(_) => Kind::Link,
            };
            for part in path::ancestors(name).filter(|part| !part.is_empty()) {
                needed
                    .entry(path::parent(part))
                    .or_default()
                    .insert(path::name(part), kind);
                kind = Kind::Folder;
            }
        }
        Self {
            own,
            lender,
            files,
            needed,
        }
    }

    fn add_needed(&self, folder: &str, listing: &mut Folder) {
        let Some(mut missing) = self.needed.get(folder).cloned() else {
            return;
        };
        for (name, _) in listing.entries() {
            missing.remove(name);
        }
        for (name, kind) in missing {
            listing.push(name, kind);
        }
    }
}

impl Source for WithBorrowed<'_> {
    fn survey(&self) -> Result<Survey> {
        let mut survey = self.own.survey()?;
        for (folder, listing) in &mut survey.folders {
            self.add_needed(folder, listing);
        }
        Ok(survey)
    }

    fn list(&self, folder: &str) -> Result<Folder> {
        if let Some(real) = in_lender(folder) {
            return self.lender.list(real);
        }
        let mut listing = if self.needed.contains_key(folder) && self.own.lacks(folder) {
            Folder::default()
        } else {
            self.own.list(folder)?
        };
        self.add_needed(folder, &mut listing);
        Ok(listing)
    }

    fn read(&self, file: &str) -> Result<Blob> {
        match (self.files.get(file), in_lender(file)) {
            (Some(Borrowed::File { real, .. }), _) => self.lender.read(real),
            (_, Some(real)) => self.lender.read(real),
            _ => self.own.read(file),
        }
    }

    fn read_link(&self, link: &str) -> Result<String> {
        match (self.files.get(link), in_lender(link)) {
            (Some(Borrowed::LinkTo(target)), _) => Ok(target.clone()),
            (_, Some(real)) => self.lender.read_link(real),
            _ => self.own.read_link(link),
        }
    }

    fn tracking(&self, folder: &str) -> Tracking {
        match in_lender(folder) {
            Some(_) => Tracking::Unknown,
            None => self.own.tracking(folder),
        }
    }

    fn location(&self) -> String {
        self.own.location()
    }

    fn main_location(&self) -> Option<String> {
        Some(self.lender.location())
    }
}

fn in_lender(path: &str) -> Option<&str> {
    if path == MAIN_CHECKOUT {
        return Some("");
    }
    path::below(MAIN_CHECKOUT, path)
}
