//! The path by which hooks and wrappers call trustcheck, chosen so that it survives an upgrade.

use std::path::PathBuf;

use super::programs::{find_here, is_same_file};
use crate::error::{Error, Result};
use crate::platform;

/// The path by which to call this binary later. A link on PATH is preferred to its target, since package managers
/// keep the link and move the target at each upgrade.
pub fn path() -> Result<PathBuf> {
    let real = std::env::current_exe()
        .and_then(|file| platform::real_path(&file))
        .map_err(|cause| {
            Error::new(
                format!("cannot find trustcheck's own file: {cause}"),
                "Start it by its full path.",
            )
        })?;
    let link = find_here("trustcheck")
        .ok()
        .flatten()
        .filter(|file| is_same_file(file, &real));
    let file = link.unwrap_or(real);
    if file
        .to_str()
        .is_none_or(|text| text.contains(char::is_control))
    {
        return Err(Error::io(
            "call",
            &file,
            "a script cannot spell that path",
            "Move it to a plainer one.",
        ));
    }
    Ok(file)
}

/// The same for a hook, which must still find it next month.
pub fn lasting_path() -> Result<PathBuf> {
    /// The folders in which `npx`, `pnpm dlx` and `uvx` keep what they fetch for one run.
    const CACHES: [&str; 3] = ["_npx", "dlx", "archive-v0"];
    let file = path()?;
    if file.iter().any(|part| CACHES.iter().any(|it| part == *it)) {
        return Err(Error::io(
            "call",
            &file,
            "it lies in a cache, which will be cleared",
            "Install trustcheck, and run that copy.",
        ));
    }
    Ok(file)
}
