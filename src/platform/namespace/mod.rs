//! A private mount namespace, which only Linux has.
//!
//! We stay outside, to see the real files. A second process of ours, the keeper, makes the
//! namespace and mounts what we ask, and the agent joins it. It is a process of its own because
//! only one with a single thread may do that, and between fork and exec it would take unsafe code.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
mod mounting;
#[cfg(not(target_os = "linux"))]
mod other;
mod request;

#[cfg(target_os = "linux")]
pub use linux::{Keeper, is_covered, join, keep_if_asked, loses_its_owner};
#[cfg(not(target_os = "linux"))]
pub use other::{Keeper, is_covered, keep_if_asked, loses_its_owner};
pub use request::{Request, StandIn};

use std::path::{Path, PathBuf};

/// The file that shows in the anchor, to the processes inside the namespace only.
pub const INSIDE_MARK: &str = "inside";

/// The path by which we reach `file` as those see it whose root is `root`.
pub fn through(root: Option<&Path>, file: &Path) -> PathBuf {
    match root {
        Some(root) => root.join(file.strip_prefix("/").unwrap_or(file)),
        None => file.to_owned(),
    }
}
