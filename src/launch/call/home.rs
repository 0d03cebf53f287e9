//! An agent in the home folder has no project. That folder holds the user's own config, and is not checked.

use std::path::{Path, PathBuf};

use crate::platform;
use crate::setup::programs;
use crate::store::Folders;

/// The home folder, if `folder` is that. In a container, `HOME` may well be a checkout, and then it
/// is checked as one, provided that the approvals lie elsewhere.
pub fn own_home(folder: &Path) -> Option<PathBuf> {
    let home = platform::real_home()?;
    let is_checkout = home.join(".git").exists() && Folders::outside(&home).is_ok();
    (programs::is_same_file(&home, folder) && !is_checkout).then_some(home)
}

/// Whether the home folder lies somewhere below this real path.
pub fn is_above_home(folder: &Path) -> bool {
    platform::real_home().is_some_and(|home| home != folder && home.starts_with(folder))
}
