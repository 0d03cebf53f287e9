//! The names in one folder, packed so that a million of them fit in a few megabytes.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    File,
    Folder,
    Link,
    /// A pipe or a device: it gives whatever is written to it, so no hash describes it.
    Special,
}

#[derive(Clone, Default)]
pub struct Folder {
    names: String,
    /// Where each name ends in `names`.
    entries: Vec<(u32, Kind)>,
    by_folded_name: OnceCell<HashMap<String, Vec<usize>>>,
    /// Absent unless it is being noted.
    asked: RefCell<Option<Box<Asked>>>,
}

/// How much of a folder has been looked at.
#[derive(Clone, Default)]
pub(super) struct Asked {
    names: BTreeSet<String>,
    /// Each stands for a look at the files that pass it, and at everything that is no file.
    filters: Vec<NameFilter>,
}

pub type NameFilter = Arc<dyn Fn(&str) -> bool + Send + Sync>;

impl Folder {
    pub fn push(&mut self, name: &str, kind: Kind) {
        self.names.push_str(name);
        self.entries
            .push((u32::try_from(self.names.len()).unwrap_or(u32::MAX), kind));
    }

    /// Gives the entries in a folder of just their size, and keeps the room for the next listing.
    pub fn take(&mut self) -> Self {
        let taken = Self {
            names: self.names.clone(),
            entries: self.entries.clone(),
            ..Self::default()
        };
        self.names.clear();
        self.entries.clear();
        taken
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, Kind)> {
        self.entries_for(|| Arc::new(|_| true))
    }

    /// All the entries, for a caller who makes nothing of a file whose name does not pass the filter.
    pub fn entries_for(
        &self,
        filter: impl FnOnce() -> NameFilter,
    ) -> impl Iterator<Item = (&str, Kind)> {
        if let Some(asked) = self.asked.borrow_mut().as_deref_mut() {
            asked.filters.push(filter());
        }
        (0..self.entries.len()).map(|index| self.entry(index))
    }

    /// The entries that such a look depends on, sorted.
    pub(super) fn part(&self, asked: &Asked) -> BTreeSet<(&str, Kind)> {
        let mut part: BTreeSet<_> = asked.names.iter().flat_map(|it| self.named(it)).collect();
        if !asked.filters.is_empty() {
            let counts = |(name, kind): &(&str, Kind)| {
                *kind != Kind::File || asked.filters.iter().any(|passes| passes(name))
            };
            part.extend(self.entries().filter(counts));
        }
        part
    }

    /// Of the entry with exactly this name.
    pub fn kind_of(&self, name: &str) -> Option<Kind> {
        let exact = self.named(name).find(|(found, _)| *found == name);
        exact.map(|(_, kind)| kind)
    }

    /// The entries that `name` could open on some file system.
    pub fn named(&self, name: &str) -> impl Iterator<Item = (&str, Kind)> {
        if let Some(asked) = self.asked.borrow_mut().as_deref_mut() {
            asked.names.insert(name.to_owned());
        }
        let index = self.by_folded_name.get_or_init(|| {
            let mut index: HashMap<String, Vec<usize>> = HashMap::new();
            for position in 0..self.entries.len() {
                let (name, _) = self.entry(position);
                index
                    .entry(path::fold(name).into_owned())
                    .or_default()
                    .push(position);
            }
            index
        });
        index
            .get(path::fold(name).as_ref())
            .into_iter()
            .flatten()
            .map(|position| self.entry(*position))
    }

    pub(super) fn note_what_is_asked(&self) {
        self.asked.borrow_mut().get_or_insert_default();
    }

    pub(super) fn take_asked(&self) -> Option<Asked> {
        self.asked.take().map(|it| *it)
    }

    fn entry(&self, index: usize) -> (&str, Kind) {
        let start = index
            .checked_sub(1)
            .map_or(0, |previous| self.entries[previous].0);
        let (end, kind) = self.entries[index];
        (
            self.names
                .get(start as usize..end as usize)
                .unwrap_or_default(),
            kind,
        )
    }
}
