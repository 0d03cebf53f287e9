//! The user's home folder, of which only what agents load is ever opened.
//!
//! It is not surveyed: a folder is listed when a path leads through it. Private files are left out
//! of every listing, so no reference can reach them. A variable, a link or a setting may lead to
//! config elsewhere on the machine, and that is found below [`OUTSIDE`].

use std::path::{Path, PathBuf};

use super::{Blob, Disk, Folder, Kind, Searched, Source, Survey, path};
use crate::error::Result;

/// The folder that stands for the top of the file system. No listing has it.
pub const OUTSIDE: &str = "(outside home)";
/// These belong to the system, and change with its upgrades.
const SYSTEM_FOLDERS: [&str; 15] = [
    "bin",
    "sbin",
    "usr",
    "lib",
    "lib64",
    "etc",
    "dev",
    "proc",
    "sys",
    "run",
    "snap",
    "System",
    "Library",
    "Applications",
    "opt/homebrew",
];

/// It is asked about each path in the tree, and its kind.
type IsPrivate = Box<dyn Fn(&str, Kind) -> bool>;

pub struct Home {
    own: Disk,
    outside: Disk,
    config_folders: Vec<String>,
    is_private: IsPrivate,
}

/// The path in the tree of an absolute one that does not lie in the home folder, given by its names.
pub fn outside(names: &[&str]) -> Option<String> {
    let below_top = names.join("/");
    let is_systems =
        |folder: &&str| below_top == *folder || path::below(folder, &below_top).is_some();
    (cfg!(unix) && !SYSTEM_FOLDERS.iter().any(is_systems)).then(|| path::join(OUTSIDE, &below_top))
}

/// The path in the tree of any absolute one, also of one in a system folder.
pub fn path_of(home: &Path, absolute: &Path) -> String {
    match absolute.strip_prefix(home) {
        Ok(below) => path::from_native(below),
        Err(_) => format!("{OUTSIDE}{}", path::from_native(absolute)),
    }
}

/// The other way round.
pub fn absolute(home: &Path, in_tree: &str) -> PathBuf {
    match in_tree.strip_prefix(OUTSIDE) {
        Some(whole) => path::to_native(whole),
        None => home.join(path::to_native(in_tree)),
    }
}

impl Home {
    pub fn new(home: &Path, config_folders: Vec<String>, is_private: IsPrivate) -> Self {
        Self {
            own: Disk::new(home, Searched::All),
            outside: Disk::new(Path::new("/"), Searched::All),
            config_folders,
            is_private,
        }
    }

    fn locate<'a>(&self, file: &'a str) -> (&Disk, &'a str) {
        match file.strip_prefix(OUTSIDE) {
            Some(rest) if rest.is_empty() || rest.starts_with('/') => {
                (&self.outside, rest.trim_start_matches('/'))
            }
            _ => (&self.own, file),
        }
    }
}

impl Source for Home {
    fn survey(&self) -> Result<Survey> {
        Ok(Survey::default())
    }

    fn list(&self, folder: &str) -> Result<Folder> {
        let (disk, real) = self.locate(folder);
        let second_name = format!("{OUTSIDE}{}", self.own.location());
        let mut listing = Folder::default();
        for (name, kind) in disk.list(real)?.entries() {
            let found = path::join(folder, name);
            if found != second_name && !(self.is_private)(&found, kind) {
                listing.push(name, kind);
            }
        }
        Ok(listing)
    }

    fn read(&self, file: &str) -> Result<Blob> {
        let (disk, real) = self.locate(file);
        disk.read(real)
    }

    fn read_link(&self, link: &str) -> Result<String> {
        let (disk, real) = self.locate(link);
        disk.read_link(real)
    }

    fn location(&self) -> String {
        self.own.location()
    }

    fn config_folders(&self) -> Option<&[String]> {
        Some(&self.config_folders)
    }
}
