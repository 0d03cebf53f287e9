//! The names in one folder, packed so that a million of them fit in a few megabytes.

use std::cell::OnceCell;
use std::collections::HashMap;

use super::path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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
}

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
        (0..self.entries.len()).map(|index| self.entry(index))
    }

    /// Of the entry with exactly this name.
    pub fn kind_of(&self, name: &str) -> Option<Kind> {
        let exact = self.named(name).find(|(found, _)| *found == name);
        exact.map(|(_, kind)| kind)
    }

    /// The entries that `name` could open on some file system.
    pub fn named(&self, name: &str) -> impl Iterator<Item = (&str, Kind)> {
        let index = self.by_folded_name.get_or_init(|| {
            let mut index: HashMap<String, Vec<usize>> = HashMap::new();
            for (position, (name, _)) in self.entries().enumerate() {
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
