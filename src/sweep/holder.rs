//! Tells a folder in which someone keeps their clones from a project.

use std::path::Path;

use crate::tree::{Disk, Kind, Searched, Source, checkout, path};

/// Clones are often kept as `HOST/OWNER/NAME`.
const LEVELS: usize = 3;
/// File managers leave these in any folder.
const LITTER: [&str; 3] = [".DS_Store", "Thumbs.db", "desktop.ini"];

/// How many repositories the folder holds, or zero if it is one, or holds anything else.
pub fn checkouts_if_nothing_else(folder: &Path) -> usize {
    if folder.join(".git").symlink_metadata().is_ok() {
        return 0;
    }
    count(folder, LEVELS).unwrap_or(0)
}

fn count(folder: &Path, levels: usize) -> Option<usize> {
    let listing = Disk::new(folder, Searched::All).list("").ok()?;
    if listing.kind_of(".git").is_some() || checkout::looks_bare(&listing) {
        return Some(1);
    }
    let mut found = 0;
    for (name, kind) in listing.entries().filter(|(name, _)| !LITTER.contains(name)) {
        // An agent's own folder may be a clone too.
        if kind != Kind::Folder || name.starts_with('.') {
            return None;
        }
        found += count(&folder.join(path::to_native(name)), levels.checked_sub(1)?)?;
    }
    Some(found)
}
