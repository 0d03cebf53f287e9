//! Refuses the scan of a commit where git's attributes make a checkout differ in ways that cannot be foreseen.

use super::inventory::Inventory;
use crate::detect::Catalog;
use crate::error::{Error, Result};
use crate::tree::git::Tracked;
use crate::tree::path;

/// `inventory` is the scan of `tracked`.
pub fn require_known_checkout(
    tracked: &Tracked,
    inventory: &Inventory,
    catalog: &Catalog,
) -> Result<()> {
    for (file, reason) in tracked.unknown_checkouts() {
        if is_judged_by_content(&file, inventory, catalog) {
            return Err(Error::new(
                format!("cannot tell what a checkout of {file} will hold: {reason}"),
                "Check a checkout instead, without --rev or --staged, or take that attribute off the file in .gitattributes.",
            ));
        }
    }
    Ok(())
}

/// A skill's picture in Git LFS is pinned well enough by its pointer, since nothing parses it.
fn is_judged_by_content(file: &str, inventory: &Inventory, catalog: &Catalog) -> bool {
    match inventory.files.get(file) {
        Some(pinned) => {
            let is_config = inventory
                .capabilities
                .iter()
                .any(|found| found.file == file);
            is_config || pinned.is_script() || !path::is_binary_media(file)
        }
        None => catalog.names_path(file),
    }
}
