//! What a sweep has found in one repository.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use super::analysis::Described;
use crate::error::Error;
use crate::policy::Violation;
use crate::rules::Finding;
use crate::tree::git::Introduction;
use crate::trust::{ItemState, Status};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Checkout,
    Bare,
    /// The user's own config.
    Home,
    /// One that could not be listed, and so may hide repositories.
    Folder,
}

pub struct Row {
    pub root: PathBuf,
    pub kind: Kind,
    /// The working tree comes first, or a bare repository's HEAD.
    pub places: Vec<Place>,
    pub problems: Vec<Problem>,
    /// By an item's digest, the commits that brought it, the earliest first.
    pub introductions: HashMap<String, Vec<Introduction>>,
}

/// A working tree, or the commit of a branch.
#[derive(Clone)]
pub struct Place {
    /// Absent for the disk.
    pub branch: Option<String>,
    pub commit: Option<String>,
    pub digest: String,
    pub status: Status,
    pub items: Arc<[Arc<Described>]>,
    /// One for each item.
    pub states: Vec<ItemState>,
    pub violations: Arc<[Violation]>,
}

pub struct Problem {
    /// Absent if it is with the repository as a whole.
    pub branch: Option<String>,
    pub error: Error,
}

/// One item, and every place in a repository that has it.
pub struct Shared<'a> {
    /// Of the places, one in which the most is said of it.
    pub described: &'a Described,
    pub sightings: Vec<Sighting<'a>>,
}

pub struct Sighting<'a> {
    pub place: &'a Place,
    pub state: ItemState,
}

impl Row {
    pub(super) fn new((root, kind): (PathBuf, Kind)) -> Self {
        Self {
            root,
            kind,
            places: Vec::new(),
            problems: Vec::new(),
            introductions: HashMap::new(),
        }
    }

    pub(super) fn sort(&mut self) {
        self.places
            .sort_by_cached_key(|it| it.branch.clone().map(|name| (name != "HEAD", name)));
        self.problems
            .sort_by(|one, other| one.branch.cmp(&other.branch));
    }

    pub fn is_home(&self) -> bool {
        self.kind == Kind::Home
    }

    pub fn violates(&self) -> bool {
        self.places
            .iter()
            .flat_map(|it| it.violations.iter())
            .any(Violation::blocks)
    }

    /// Each item once, in the order in which the places have them.
    pub fn shared_items(&self) -> Vec<Shared<'_>> {
        let (mut all, mut positions) = (Vec::new(), HashMap::new());
        for place in &self.places {
            for (described, state) in place.items.iter().zip(&place.states) {
                let position = *positions.entry(&described.item.digest).or_insert(all.len());
                if position == all.len() {
                    all.push(Shared {
                        described,
                        sightings: Vec::new(),
                    });
                }
                let (shared, weight) = (&mut all[position], |it: &Described| {
                    (it.violations.len(), it.findings.len())
                });
                if weight(described) > weight(shared.described) {
                    shared.described = described;
                }
                // A file may hold the same hook twice.
                if !shared
                    .sightings
                    .last()
                    .is_some_and(|it| std::ptr::eq(it.place, place))
                {
                    shared.sightings.push(Sighting {
                        place,
                        state: *state,
                    });
                }
            }
        }
        all
    }

    /// The commit that brought an item to this place, or else the earliest that brought it anywhere.
    pub fn introduction_at(&self, place: &Place, digest: &str) -> Option<&Introduction> {
        let all = self.introductions.get(digest)?;
        let leads_here = |it: &&Introduction| {
            place
                .commit
                .as_ref()
                .is_some_and(|commit| it.tips.contains(commit))
        };
        all.iter().find(leads_here).or(all.first())
    }

    pub fn worst_finding(&self) -> Option<&Finding> {
        let items = self.places.iter().flat_map(|it| it.items.iter());
        items
            .filter_map(|it| it.findings.first())
            .min_by_key(|it| it.severity)
    }

    /// Whether the working tree, or a bare repository's HEAD, lacks the item.
    pub fn is_only_on_branches(&self, shared: &Shared<'_>) -> bool {
        let first = self.places.first().zip(shared.sightings.first());
        first.is_some_and(|(own, sighting)| !std::ptr::eq(own, sighting.place))
    }
}
