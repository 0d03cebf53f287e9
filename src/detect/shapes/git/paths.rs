//! Finds what a path in git's config names.

use crate::detect::locate::locate;
use crate::error::Result;
use crate::formats::gitconfig::{self, Location};
use crate::tree::{Resolved, Tree, path};

/// Resolves a value from each of `bases`, as any release of git would. It leaves the root only if it does from the
/// first.
pub fn locate_value(tree: &Tree<'_>, bases: &[String], value: &str) -> Result<Resolved> {
    let mut all = Resolved::default();
    for location in gitconfig::locations(value) {
        let Location::Path(named) = location else {
            all.leaves_root = true;
            continue;
        };
        // This covers the spellings of Windows.
        all.merge(locate(tree, bases, named)?);
        if named.is_empty() || named.starts_with('/') {
            continue;
        }
        // Anywhere else, what looks like a drive or an address is a relative path.
        for base in bases {
            let mut found = tree.resolve("", &format!("./{}", path::join(base, named)))?;
            found.leaves_root &= !found.links.is_empty();
            all.merge(found);
        }
    }
    Ok(all)
}

/// Whether a value names a dot file or a dot folder in the user's own home folder.
pub fn is_users_own(value: &str) -> bool {
    gitconfig::without_optional(value).starts_with("~/.") && !value.contains("..")
}
