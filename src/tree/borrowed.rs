//! A linked worktree, with some files of its main checkout added to it.

use std::collections::BTreeMap;

use super::overlay::ListingChanges;
use super::{Blob, Disk, Folder, Kind, MAIN_CHECKOUT, Source, Survey, Tracking, path};
use crate::error::Result;

#[derive(Clone, Debug)]
pub enum Borrowed {
    /// The real path in the other checkout.
    File { real: String, kind: Kind },
    /// A link to this absolute path stands for what lies outside both checkouts.
    LinkTo(String),
}

pub struct WithBorrowed {
    own: Disk,
    lender: Disk,
    files: BTreeMap<String, Borrowed>,
    listings: ListingChanges,
}

impl WithBorrowed {
    /// `own` must have nothing at the paths of `files`, and nothing but folders on the way to them.
    pub fn new(own: Disk, lender: Disk, files: BTreeMap<String, Borrowed>) -> Self {
        let mut listings = ListingChanges::default();
        for (name, file) in &files {
            let kind = match file {
                Borrowed::File { kind, .. } => *kind,
                Borrowed::LinkTo(_) => Kind::Link,
            };
            listings.set(name, Some(kind));
        }
        Self {
            own,
            lender,
            files,
            listings,
        }
    }
}

impl Source for WithBorrowed {
    fn survey(&self) -> Result<Survey> {
        let mut survey = self.own.survey()?;
        for (folder, listing) in &mut survey.folders {
            self.listings.apply(folder, listing);
        }
        Ok(survey)
    }

    fn list(&self, folder: &str) -> Result<Folder> {
        if let Some(real) = in_lender(folder) {
            return self.lender.list(real);
        }
        let mut listing = if self.listings.touches(folder) && self.own.lacks(folder) {
            Folder::default()
        } else {
            self.own.list(folder)?
        };
        self.listings.apply(folder, &mut listing);
        Ok(listing)
    }

    fn read(&self, file: &str) -> Result<Blob> {
        match (self.files.get(file), in_lender(file)) {
            (Some(Borrowed::File { real, .. }), _) => self.lender.read(real),
            (_, Some(real)) => self.lender.read(real),
            _ => self.own.read(file),
        }
    }

    fn read_small(&self, file: &str, most_bytes: u64) -> Result<Option<Blob>> {
        self.own.read_small(file, most_bytes)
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
