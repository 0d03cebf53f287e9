//! The files that agents load from the main checkout when they start in a linked worktree.
//!
//! Their commands run in the worktree, and so start the worktree's scripts. That is why they are
//! scanned as a part of the worktree, and not by a second check of the main checkout. A file keeps
//! its path if the worktree has nothing there, so a fresh worktree has its main checkout's digest.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::catalog::Catalog;
use super::launching::Condition;
use super::matcher::{Depth, PatternSet, Scope};
use super::pattern::expand_braces;
use super::start::Named;
use crate::error::{Error, Result};
use crate::tree::checkout::Checkout;
use crate::tree::{Borrowed, Disk, Kind, Searched, Source, Tree, path};

/// Ends the name of a file or folder whose own name is taken in the worktree.
const SUFFIX: &str = " (main checkout)";

#[derive(Default)]
pub struct MainFiles {
    /// By their paths in the worktree.
    pub files: BTreeMap<String, Borrowed>,
    /// How to read those whose names no detector knows.
    pub renamed: Vec<Named>,
}

pub fn find(checkout: &Checkout, catalog: &Catalog) -> Result<MainFiles> {
    let mut found = MainFiles::default();
    let (main, worktree) = (
        Disk::new(&checkout.identity, Searched::All),
        Disk::new(&checkout.root, Searched::All),
    );
    let tree = Tree::unsurveyed(&main);
    for (folder, wanted) in wanted_paths(checkout, catalog) {
        let mut set = PatternSet::default();
        set.add(
            (),
            Depth::Named,
            std::iter::once((&*format!("{wanted}/**"), false)),
        );
        for real_folder in tree.resolve("", &folder)?.folders() {
            for hit in set.search(&tree, real_folder, &folder, Scope::Rooted)? {
                let file = match hit.found {
                    Some((_, Kind::Folder)) => continue,
                    Some((real, kind)) => Borrowed::File { real, kind },
                    None if tree.resolve("", &hit.name)?.leaves_root => {
                        let link = checkout.identity.join(path::to_native(&hit.name));
                        Borrowed::LinkTo(path::from_native(&link))
                    }
                    None => continue,
                };
                if is_in_both(&hit.name, &file, &main, &worktree) {
                    continue;
                }
                let name = free_name(&checkout.root, &hit.name)?;
                if name != hit.name {
                    let known_as = path::below(&folder, &hit.name).unwrap_or(&hit.name);
                    found.read_as(&name, known_as, &folder, catalog);
                }
                found.files.insert(name, file);
            }
        }
    }
    Ok(found)
}

impl MainFiles {
    fn read_as(&mut self, name: &str, known_as: &str, project: &str, catalog: &Catalog) {
        for target in catalog.everywhere.targets_from_start(known_as) {
            if !catalog.is_fallback(target.agent) {
                self.renamed.push(Named {
                    path: name.to_owned(),
                    project: project.to_owned(),
                    agent: target.agent,
                    reader: target.reader,
                    opens: None,
                });
            }
        }
    }
}

/// Each path whose condition holds, with the folder that it starts from.
fn wanted_paths(checkout: &Checkout, catalog: &Catalog) -> Vec<(String, String)> {
    let native = |folder: &str, path: &str| -> PathBuf {
        checkout
            .root
            .join(path::to_native(&path::join(folder, path)))
    };
    let has_files = |folder: PathBuf| {
        folder
            .read_dir()
            .is_ok_and(|mut names| names.next().is_some())
    };
    let mut wanted = Vec::new();
    for row in catalog
        .detectors
        .iter()
        .flat_map(|it| &it.from_main_checkout)
    {
        for path in row.paths.iter().flat_map(|text| expand_braces(text)) {
            for folder in path::ancestors(&checkout.start) {
                let holds = match row.when {
                    Condition::Always => folder.is_empty(),
                    Condition::WorktreeLacksIt => {
                        folder.is_empty() && !has_files(native("", &path))
                    }
                    Condition::WorktreeHasItsFolder => native(folder, path::parent(&path)).is_dir(),
                };
                if holds {
                    wanted.push((folder.to_owned(), path.clone()));
                }
            }
        }
    }
    wanted
}

fn is_in_both(name: &str, file: &Borrowed, main: &Disk, worktree: &Disk) -> bool {
    let Borrowed::File { real, .. } = file else {
        return false;
    };
    match (main.read(real), worktree.read(name)) {
        (Ok(theirs), Ok(ours)) => theirs.sha256() == ours.sha256(),
        _ => false,
    }
}

/// The path itself, unless the worktree has something in its way.
fn free_name(root: &Path, wanted: &str) -> Result<String> {
    let found = |path: &str| root.join(path::to_native(path)).symlink_metadata();
    let mut parts: Vec<&str> = path::ancestors(wanted).collect();
    parts.reverse();
    for part in parts {
        let Ok(metadata) = found(part) else {
            break;
        };
        if part == wanted || !metadata.is_dir() {
            let renamed = format!("{part}{SUFFIX}");
            if found(&renamed).is_ok() {
                return Err(Error::new(
                    format!(
                        "{renamed} has the name under which trustcheck lists the main checkout's {part}"
                    ),
                    "Rename or remove it.",
                ));
            }
            return Ok(renamed + &wanted[part.len()..]);
        }
    }
    Ok(wanted.to_owned())
}
