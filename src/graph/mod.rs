//! Builds the graph of everything that agents load, and reads the inventory off it.
//!
//! A node is one job: a config file to read, a command to evaluate, a script to follow in one
//! context. `config` does the reading first, and so learns every variable that settings give. Only
//! then does `code` follow the commands, so the order of files cannot change the pins. These two
//! are the only code that changes the graph. `items` then gathers each entry's closure, and
//! `finish` says who loads each file and when it runs.

mod absent;
mod attributes;
mod code;
mod config;
mod drafts;
mod finish;
mod inventory;
mod items;
mod nodes;
mod owners;
mod package;
mod summaries;
#[cfg(test)]
mod tests;

pub use attributes::require_known_checkout;
pub use inventory::{Execution, FoundGap, Inventory, Item, Origin, PinnedFile};
pub use owners::Owners;
pub use package::{Certainty, Ecosystem, Malware, Package};

use std::cell::RefCell;

use self::nodes::Graph;
use crate::detect::{self, Catalog, Files, Inputs, Match, Start};
use crate::error::Result;
use crate::resolve::Resolver;
use crate::tree::{self, Lookups, Tree};

/// Scans a tree for an agent that is started as `start` says, or in any other folder.
pub fn scan(tree: &Tree<'_>, catalog: &Catalog, start: &Start) -> Result<Inventory> {
    let files = Files::new(tree);
    let inputs = Inputs {
        tree,
        catalog,
        files: &files,
    };
    finish_scan(inputs, start, detect::matches(inputs, start)?)
}

/// What a scan that may be spared gives.
pub enum Recalled<T> {
    Known(T),
    /// With the hash of the config that the detectors matched, and all else that the scan looked at.
    Scanned(Box<Inventory>, String, Lookups),
}

/// Scans, unless `recall` has the result of a scan that matched the same config, and whose lookups
/// the tree answers alike. A file that the scan never asked for can then make no difference.
pub fn scan_or_recall<T>(
    tree: &Tree<'_>,
    catalog: &Catalog,
    start: &Start,
    recall: impl FnOnce(&str) -> Option<T>,
) -> Result<Recalled<T>> {
    let files = Files::new(tree);
    let inputs = Inputs {
        tree,
        catalog,
        files: &files,
    };
    let matches = detect::matches(inputs, start)?;
    let key = tree::hash_of(&(&matches, format!("{start:?}"), tree.left_out()));
    if let Some(known) = recall(&key) {
        return Ok(Recalled::Known(known));
    }
    tree.note_lookups();
    let inventory = finish_scan(inputs, start, matches)?;
    Ok(Recalled::Scanned(
        Box::new(inventory),
        key,
        tree.take_lookups(),
    ))
}

/// The last scan, for a launch, which scans the same files once as a plan and once as the real view.
#[derive(Default)]
pub struct LastScan(RefCell<Option<(Inventory, String, Lookups)>>);

impl LastScan {
    /// Gives what [`scan`] would.
    pub fn scan(&self, tree: &Tree<'_>, catalog: &Catalog, start: &Start) -> Result<Inventory> {
        match scan_or_recall(tree, catalog, start, |key| self.recall(key, tree))? {
            Recalled::Known(inventory) => Ok(inventory),
            Recalled::Scanned(inventory, key, lookups) => {
                self.0
                    .replace(Some((Inventory::clone(&inventory), key, lookups)));
                Ok(*inventory)
            }
        }
    }

    fn recall(&self, key: &str, tree: &Tree<'_>) -> Option<Inventory> {
        let last = self.0.borrow();
        let (inventory, known, lookups) = last.as_ref()?;
        (known == key && tree.answers_alike(lookups)).then(|| inventory.clone())
    }

    pub fn forget(&self) {
        self.0.take();
    }
}

fn finish_scan(inputs: Inputs<'_>, start: &Start, matches: Vec<Match>) -> Result<Inventory> {
    let mut graph = Graph::default();
    let variables = config::read_all(&mut graph, inputs, start, matches)?;
    code::follow_all(&mut graph, &Resolver::new(inputs, variables))?;
    finish::inventory(graph, inputs)
}
