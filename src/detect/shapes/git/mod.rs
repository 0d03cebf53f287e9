//! Git folders: the checkout's own, which an archive carries, and those embedded among its files.
//!
//! Only what makes git run a program is pinned, so everyday git use changes no digest.

mod alias;
mod config;
mod data;
mod ordinary;
mod paths;
mod variables;

use self::data::{DATA, FolderManager};
use crate::detect::catalog::Target;
use crate::detect::matcher::Hit;
use crate::detect::notes::{Heading, Notes};
use crate::detect::outcome::{Place, Run};
use crate::detect::{Detail, Kind, Severity, When, search};
use crate::error::Result;
use crate::formats::shim::{CHAINED_SUFFIX, KEPT_SUFFIX};
use crate::formats::text;
use crate::reference::Project;
use crate::tree::{self, Resolved, path};

pub use config::read_config;
pub use variables::config_files;

const DETECTOR: &str = "git";
/// Hook managers keep the hook that they displace under these endings, and go on running it.
const CHAINED_ENDINGS: [&str; 3] = [CHAINED_SUFFIX, KEPT_SUFFIX, ".exe"];

/// One git folder. A request carries it as a plugin, whose project is the work tree.
#[derive(Clone)]
struct Repository {
    folder: String,
    /// Where its commands start.
    work_tree: String,
}

impl Repository {
    fn of(place: &Place) -> Self {
        Self {
            folder: place.project.plugin.clone().unwrap_or_default(),
            work_tree: place.project.folder.clone(),
        }
    }

    /// Git tracks nothing under `.git`, so any other git folder can arrive with a clone.
    fn is_embedded(&self) -> bool {
        !self.folder.split('/').any(|name| name == ".git")
    }

    fn detail(&self, in_own_folder: Severity) -> Detail {
        let is_embedded = self.is_embedded();
        Detail::Git {
            severity: if is_embedded {
                Severity::High
            } else {
                in_own_folder
            },
            is_embedded,
        }
    }
}

/// Starts from a `HEAD`, or from a `.git` file that names the git folder.
pub fn read_folder(notes: &mut Notes<'_>) -> Result<()> {
    let (tree, name) = (notes.inputs.tree, &notes.place.name.clone());
    let (parent, work_tree) = (path::parent(name), notes.place.project.folder.clone());
    let folders = if path::fold(path::name(name)) == ".git" {
        let pointer = first_line(notes, notes.file)?;
        let Some(target) = pointer.strip_prefix("gitdir: ") else {
            return Ok(());
        };
        tree.resolve("", parent)?
            .folders()
            .next()
            .map_or(Ok(Resolved::default()), |real| tree.resolve(real, target))?
    } else {
        tree.resolve("", parent)?
    };
    read_folders(notes, &folders, &work_tree)
}

/// Git accepts a link as `HEAD` even while it leads nowhere, and then no reader is given a file.
pub fn read_beside_link(notes: &mut Notes<'_>) -> Result<()> {
    if path::fold(path::name(notes.file)) != "head" {
        return Ok(());
    }
    let folder = path::parent(notes.file);
    let work_tree = if path::name(folder) == ".git" {
        path::parent(folder)
    } else {
        folder
    };
    read_folders(notes, &notes.inputs.tree.resolve("", folder)?, work_tree)
}

fn read_folders(notes: &mut Notes<'_>, folders: &Resolved, work_tree: &str) -> Result<()> {
    let tree = notes.inputs.tree;
    for folder in folders.folders() {
        let holds = |name: &str| {
            tree.folder(folder)
                .map(|entries| entries.named(name).next().is_some())
        };
        if holds("commondir")? || holds("objects")? && holds("refs")? {
            read_repository(
                notes,
                &Repository {
                    folder: folder.to_owned(),
                    work_tree: work_tree.to_owned(),
                },
            )?;
        }
    }
    Ok(())
}

/// A file's text as git and the shell see it, unless it is binary or too large.
fn script_text(notes: &Notes<'_>, file: &str) -> Result<Option<String>> {
    let bytes = notes.inputs.files.text_bytes(file)?;
    Ok(bytes.map(|bytes| text::script(&bytes).into_owned()))
}

fn first_line(notes: &mut Notes<'_>, file: &str) -> Result<String> {
    let text = script_text(notes, file)?.unwrap_or_default();
    Ok(text.trim_end_matches(['\r', '\n']).to_owned())
}

fn read_repository(notes: &mut Notes<'_>, top: &Repository) -> Result<()> {
    let tree = notes.inputs.tree;
    let mut pending = vec![top.folder.clone()];
    while let Some(folder) = pending.pop() {
        let entries = tree.folder(&folder)?;
        tree.charge(entries.len())?;
        // A submodule's name may have slashes in it, so its git folder lies at any depth.
        let is_git_folder = folder == top.folder || entries.named("HEAD").next().is_some();
        let inner = entries.entries().filter(|(name, kind)| {
            *kind == tree::Kind::Folder
                && (!is_git_folder || matches!(*name, "modules" | "worktrees"))
        });
        pending.extend(inner.map(|(name, _)| path::join(&folder, name)));
        if is_git_folder {
            let repository = Repository {
                folder,
                ..top.clone()
            };
            read_own_files(notes, &repository)?;
            follow_common_folder(notes, &repository)?;
        }
    }
    Ok(())
}

fn read_own_files(notes: &mut Notes<'_>, repository: &Repository) -> Result<()> {
    for name in ["config", "config.worktree"] {
        take_up(notes, repository, "git.config", &repository.folder, name)?;
    }
    let hooks = notes.inputs.tree.resolve(&repository.folder, "hooks")?;
    if hooks.leaves_root {
        take_up(notes, repository, "git.hook", &repository.folder, "hooks")?;
    }
    read_hooks(notes, repository, &hooks).map(drop)
}

/// Only a linked worktree has reason to name another folder as the one that holds its config and hooks.
fn follow_common_folder(notes: &mut Notes<'_>, repository: &Repository) -> Result<()> {
    let tree = notes.inputs.tree;
    let pointers = tree.resolve(&repository.folder, "commondir")?;
    for (pointer, _) in pointers
        .targets
        .iter()
        .filter(|(_, kind)| *kind == tree::Kind::File)
    {
        let target = first_line(notes, pointer)?;
        if target != "../.." || path::name(path::parent(&repository.folder)) != "worktrees" {
            take_up(
                notes,
                repository,
                "git.config",
                &repository.folder,
                "commondir",
            )?;
        }
        for folder in tree.resolve(&repository.folder, &target)?.folders() {
            read_own_files(
                notes,
                &Repository {
                    folder: folder.to_owned(),
                    ..repository.clone()
                },
            )?;
        }
    }
    Ok(())
}

/// Has a reader take up a file as one that git loads by its name.
fn take_up(
    notes: &mut Notes<'_>,
    repository: &Repository,
    reader: &str,
    base: &str,
    name: &str,
) -> Result<()> {
    let catalog = notes.inputs.catalog;
    let Some(agent) = catalog
        .detectors
        .iter()
        .position(|detector| detector.id == DETECTOR)
    else {
        return Ok(());
    };
    let target = Target {
        agent,
        reader: catalog.reader_named(agent, Some(reader)),
        opens: None,
        except: Vec::new(),
        is_shipped: false,
    };
    let Resolved {
        targets,
        links,
        leaves_root,
    } = notes.inputs.tree.resolve(base, name)?;
    let project = Project {
        folder: repository.work_tree.clone(),
        plugin: Some(repository.folder.clone()),
    };
    for found in targets
        .into_iter()
        .map(Some)
        .chain(leaves_root.then_some(None))
    {
        let hit = Hit {
            found,
            target: &target,
            name: path::join(base, name),
            anchor: base.into(),
            links: links.as_slice().into(),
        };
        search::add_hit(
            notes.inputs,
            &hit,
            &project,
            Some(agent),
            &mut notes.outcome.matches,
        )?;
    }
    Ok(())
}

/// The event on which git, or a manager that chains to it, runs a file of this name.
fn event_of(name: &str) -> String {
    let mut event = path::fold(name).into_owned();
    while let Some(shorter) = CHAINED_ENDINGS
        .iter()
        .find_map(|ending| event.strip_suffix(ending))
    {
        event.truncate(shorter.len());
    }
    event
}

/// Takes up the hooks that no known manager wrote, and says whether there were any.
fn read_hooks(notes: &mut Notes<'_>, repository: &Repository, folders: &Resolved) -> Result<bool> {
    let tree = notes.inputs.tree;
    let mut any = false;
    for folder in folders.folders() {
        let manager = folder_manager(notes, folder)?.filter(|_| !repository.is_embedded());
        let entries = tree.folder(folder)?;
        tree.charge(entries.len())?;
        for (name, kind) in entries
            .entries()
            .filter(|(_, kind)| *kind != tree::Kind::Folder)
        {
            let event = event_of(name);
            if DATA.hook_severity(&event).is_none() {
                continue;
            }
            // No manager needs the hooks that fire on `git status`, and it would run the repository's config there.
            let may_be_ordinary = kind == tree::Kind::File && !DATA.quiet_hooks.contains(&event);
            if !(may_be_ordinary
                && is_ordinary(notes, repository, &path::join(folder, name), manager)?)
            {
                take_up(notes, repository, "git.hook", folder, name)?;
                any = true;
            }
        }
    }
    Ok(any)
}

fn is_ordinary(
    notes: &mut Notes<'_>,
    repository: &Repository,
    hook: &str,
    manager: Option<&FolderManager>,
) -> Result<bool> {
    if manager.is_some_and(|manager| manager.commands.is_empty()) {
        return Ok(true);
    }
    let tree = notes.inputs.tree;
    let more = manager
        .map(|manager| manager.commands.as_slice())
        .unwrap_or_default();
    // Nobody installed a manager into a folder that a clone can deliver. The user's own bare repository is no such.
    let is_delivered = repository.is_embedded() && !is_linked(notes, repository)?;
    Ok(!is_delivered
        && exact_text(notes, hook)?
            .is_some_and(|text| ordinary::is_ordinary_hook(tree, &text, more)))
}

/// Whether the root's `.git` file names this folder, as in a layout with a bare repository and its worktrees.
fn is_linked(notes: &mut Notes<'_>, repository: &Repository) -> Result<bool> {
    let tree = notes.inputs.tree;
    if !tree
        .folder("")?
        .entries()
        .any(|entry| entry == (".git", tree::Kind::File))
    {
        return Ok(false);
    }
    let pointer = first_line(notes, ".git")?;
    let named = tree.resolve("", pointer.strip_prefix("gitdir: ").unwrap_or_default())?;
    Ok(named.folders().any(|folder| folder == repository.folder))
}

/// A file's text, unless it has a byte order mark or a carriage return, which no hook manager writes.
fn exact_text(notes: &mut Notes<'_>, file: &str) -> Result<Option<String>> {
    let text = script_text(notes, file)?;
    Ok(text.filter(|text| !text.starts_with('\u{feff}') && !text.contains('\r')))
}

fn folder_manager(notes: &mut Notes<'_>, folder: &str) -> Result<Option<&'static FolderManager>> {
    for manager in &DATA.folder_manager {
        if let [(script, tree::Kind::File)] = notes
            .inputs
            .tree
            .resolve(folder, &manager.script)?
            .targets
            .as_slice()
            && manager
                .sha256
                .contains(&notes.inputs.files.get(script)?.sha256)
        {
            return Ok(Some(manager));
        }
    }
    Ok(None)
}

pub fn read_hook(notes: &mut Notes<'_>) -> Result<()> {
    let event = event_of(path::name(&notes.place.name));
    let detail =
        Repository::of(&notes.place).detail(DATA.hook_severity(&event).unwrap_or(Severity::Medium));
    let found = Heading {
        kind: Kind::Code,
        when: When::Event,
        line: 1,
        name: &event,
    };
    notes.record(&found, notes.file.to_owned(), detail)?;
    notes.pin_whole();
    notes.run(1, When::Event, Run::OwnFile(None));
    Ok(())
}
