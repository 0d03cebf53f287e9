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
use crate::tree::{Borrowed, Disk, Kind, MAIN_CHECKOUT, Searched, Source, Tree, path};

#[derive(Default)]
pub struct MainFiles {
    /// By their paths in the worktree.
    pub files: BTreeMap<String, Borrowed>,
    /// For each of those, its path in the main checkout.
    pub origins: BTreeMap<String, String>,
    /// How to read those whose names no detector knows.
    pub renamed: Vec<Named>,
}

pub fn find(main_root: &Path, checkout: &Checkout, catalog: &Catalog) -> Result<MainFiles> {
    require_free(&checkout.root, MAIN_CHECKOUT)?;
    let main = Disk::new(main_root, Searched::All);
    let worktree = Disk::new(&checkout.root, Searched::All);
    let tree = Tree::unsurveyed(&main);
    let mut found = MainFiles::default();
    for (folder, wanted) in wanted_paths(checkout, catalog) {
        for (path, file) in files_at(&tree, main_root, &folder, &wanted)? {
            if is_in_both(&path, &file, &main, &worktree) {
                continue;
            }
            let name = free_name(&checkout.root, &path)?;
            if name != path {
                let known_as = path::below(&folder, &path).unwrap_or(&path);
                found.read_as(&name, known_as, &folder, catalog);
            }
            let origin = match &file {
                Borrowed::File { real, .. } => real.clone(),
                Borrowed::LinkTo(_) => path,
            };
            found.origins.insert(name.clone(), origin);
            found.files.insert(name, file);
        }
    }
    Ok(found)
}

/// The file `wanted` in `folder` of the main checkout, or all the files below it, by their paths.
fn files_at(
    main: &Tree<'_>,
    main_root: &Path,
    folder: &str,
    wanted: &str,
) -> Result<Vec<(String, Borrowed)>> {
    let mut set = PatternSet::default();
    let pattern = format!("{wanted}/**");
    set.add((), Depth::Named, std::iter::once((pattern.as_str(), false)));
    let mut files = Vec::new();
    for real_folder in main.resolve("", folder)?.folders() {
        for hit in set.search(main, real_folder, folder, Scope::Rooted)? {
            match hit.found {
                Some((_, Kind::Folder)) => {}
                Some((real, kind)) => files.push((hit.name, Borrowed::File { real, kind })),
                None if main.resolve("", &hit.name)?.leaves_root => {
                    let link = main_root.join(path::to_native(&hit.name));
                    files.push((hit.name, Borrowed::LinkTo(path::from_native(&link))));
                }
                None => {}
            }
        }
    }
    Ok(files)
}

impl MainFiles {
    fn read_as(&mut self, name: &str, known_as: &str, project: &str, catalog: &Catalog) {
        for target in catalog.everywhere().targets_from_start(known_as) {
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

/// The path itself, unless the worktree has something in its way. Then that part gets a suffix.
fn free_name(root: &Path, wanted: &str) -> Result<String> {
    let found = |path: &str| root.join(path::to_native(path)).symlink_metadata();
    let mut parts: Vec<&str> = path::ancestors(wanted).collect();
    parts.reverse();
    for part in parts {
        let Ok(metadata) = found(part) else {
            break;
        };
        if part == wanted || !metadata.is_dir() {
            let renamed = format!("{part} {MAIN_CHECKOUT}");
            require_free(root, &renamed)?;
            return Ok(renamed + &wanted[part.len()..]);
        }
    }
    Ok(wanted.to_owned())
}

fn require_free(root: &Path, name: &str) -> Result<()> {
    if root.join(path::to_native(name)).symlink_metadata().is_ok() {
        let problem =
            format!("{name} has a name that trustcheck gives to the main checkout's files");
        return Err(Error::new(problem, "Rename or remove it."));
    }
    Ok(())
}

impl MainFiles {
    /// Whether a file of the scan really lies in the main checkout.
    pub fn is_borrowed(&self, file: &str) -> bool {
        self.files.contains_key(file) || file.starts_with(crate::tree::MAIN_CHECKOUT)
    }
}
