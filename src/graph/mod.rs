//! Builds the graph of everything that agents load, and reads the inventory off it.
//!
//! A node is one job: a config file to read, a command to evaluate, a script to follow in one
//! context. `config` does the reading first, and so learns every variable that settings give. Only
//! then does `code` follow the commands, so the order of files cannot change the pins. These two
//! are the only code that changes the graph. `items` then gathers each entry's closure, and
//! `finish` says who loads each file and when it runs.

mod absent;
mod code;
mod config;
mod drafts;
mod finish;
mod inventory;
mod items;
mod nodes;
mod summaries;
#[cfg(test)]
mod tests;

pub use inventory::{Execution, FoundGap, Inventory, Item, Origin, PinnedFile};

use self::nodes::Graph;
use crate::detect::{Catalog, Files, Inputs, Start};
use crate::error::Result;
use crate::resolve::Resolver;
use crate::tree::Tree;

/// Scans a tree for an agent that is started as `start` says, or in any other folder.
pub fn scan(tree: &Tree<'_>, catalog: &Catalog, start: &Start) -> Result<Inventory> {
    let files = Files::new(tree);
    let inputs = Inputs {
        tree,
        catalog,
        files: &files,
    };
    let mut graph = Graph::default();
    let variables = config::read_all(&mut graph, inputs, start)?;
    code::follow_all(&mut graph, &Resolver::new(inputs, variables))?;
    finish::inventory(graph, inputs)
}
