//! Which content a command reads: the disk, the index or a commit.

use std::path::Path;

use super::progress;
use crate::detect::{Catalog, Start};
use crate::error::{Error, Result};
use crate::formats::text;
use crate::graph::{self, Inventory};
use crate::limits;
use crate::tree::git::{Repository, Tracked};
use crate::tree::{Kind, Source, Tree};

#[derive(clap::Args, Clone)]
pub struct Content {
    /// Read git's index instead of the disk
    #[arg(long, conflicts_with_all = ["rev", "all", "agent_flags", "home"])]
    pub staged: bool,
    /// Read this commit instead of the disk
    #[arg(long, value_name = "REVISION", conflicts_with_all = ["all", "agent_flags", "home"])]
    pub rev: Option<String>,
}

impl Content {
    /// Nothing when the disk is meant.
    pub fn tracked(&self, root: &Path) -> Result<Option<Tracked>> {
        match &self.rev {
            Some(revision) => Repository::open(root)?.commit(revision).map(Some),
            None if self.staged => Repository::open(root)?.staged().map(Some),
            None => Ok(None),
        }
    }

    pub fn describe(&self) -> &str {
        self.rev.as_deref().unwrap_or(if self.staged {
            "the index"
        } else {
            "the working tree"
        })
    }
}

/// Scans as any machine would: from the root, and without the user's own detectors.
pub fn scan_portably(source: &dyn Source) -> Result<Inventory> {
    progress::during(|| {
        graph::scan(
            &Tree::survey(source)?,
            &Catalog::load(None)?,
            &Start::default(),
        )
    })
}

/// Scans the index or a commit as a checkout of it would be scanned, or fails if that cannot be known.
pub fn scan_tracked(tracked: &Tracked) -> Result<Inventory> {
    let inventory = scan_portably(tracked)?;
    if !tracked.unknown_checkouts().is_empty() {
        graph::require_known_checkout(tracked, &inventory, &Catalog::load(None)?)?;
    }
    Ok(inventory)
}

/// The text of one of trustcheck's own files in a repository's root, with `\n` for line ends.
pub fn read_root_file(source: &dyn Source, name: &str) -> Result<Option<String>> {
    let unusable = |cause: &str| {
        Error::new(
            format!("cannot use {name}: {cause}"),
            "Remove it, or put a plain file there.",
        )
    };
    match source.list("")?.entries().find(|(entry, _)| *entry == name) {
        None => Ok(None),
        Some((_, Kind::File)) => match source.read(name)?.bytes() {
            Some(bytes) => {
                let decoded = text::config(bytes);
                if let Some(problem) = decoded.problem {
                    let message = format!("cannot use {name}: {problem}");
                    return Err(Error::new(message, "Save it as UTF-8, or remove it."));
                }
                Ok(Some(text::crlf_as_lf(&decoded.text).into_owned()))
            }
            None => Err(unusable(&format!(
                "it is larger than {} MiB",
                limits::FILE_BYTES >> 20
            ))),
        },
        Some(_) => Err(unusable("it is a link, a folder or a device")),
    }
}
