//! Presents a plan by covering files of the real checkout, in a namespace that only the agent is in.

mod masks;
mod surroundings;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use self::masks::{Masking, Masks, Wanted};
use super::flags::Repository;
use super::opened::Opened;
use super::plan::Plan;
use super::session::Session;
use crate::detect::Catalog;
use crate::error::{Error, Result};
use crate::platform::namespace::{self, Keeper, Request, StandIn, through};
use crate::store::Folders;
use crate::tree::{Content, Disk, Searched, Tree, checkout, nearest_repository, path};

const REMEDY: &str = "`trustcheck doctor` tells more. `run --safe --copy` needs no mounts.";

/// Whether the agent may write the config that it is given.
#[derive(Clone, Copy, PartialEq)]
pub enum Protection {
    Open,
    Sealed,
}

pub struct Mounts {
    pub keeper: Keeper,
    pub protection: Protection,
    /// The part of the first request that is not about the checkout.
    surroundings: Option<(Request, BTreeSet<PathBuf>)>,
    /// All that has been mounted, by its absolute path.
    masks: BTreeMap<PathBuf, StandIn>,
    /// What stands where the view has no file, by checkout and path.
    placeholders: BTreeMap<(PathBuf, String), Content>,
    repositories: BTreeMap<PathBuf, Repository>,
}

/// Whether this machine allows mounts. The error is the system's own reason.
pub fn probe() -> io::Result<()> {
    let anchor = tempfile::tempdir()?;
    let mut keeper = Keeper::start()?;
    keeper.ask(&Request {
        label: "trustcheck".to_owned(),
        anchor: anchor.path().into(),
        fixed_folders: vec![anchor.path().into()],
        ..Request::default()
    })?;
    keeper.reply()
}

fn unavailable(cause: io::Error) -> Error {
    Error::new(cause.to_string(), REMEDY)
}

impl Mounts {
    pub fn start(root: &Path, folders: &Folders, protection: Protection) -> Result<Self> {
        let keeper = Keeper::start().map_err(unavailable)?;
        if namespace::loses_its_owner(root) {
            let problem =
                "the checkout is another user's, so it could not be written in a namespace";
            return Err(Error::new(problem, REMEDY));
        }
        let (mut request, mut fixed_folders) = Default::default();
        surroundings::add(&mut request, &mut fixed_folders, folders)?;
        Ok(Self {
            keeper,
            protection,
            surroundings: Some((request, fixed_folders)),
            masks: BTreeMap::new(),
            placeholders: BTreeMap::new(),
            repositories: BTreeMap::new(),
        })
    }

    /// Below it, we find the files as the agent sees them.
    pub fn namespace_root(&self) -> PathBuf {
        self.keeper.process_folder().join("root")
    }

    /// Until the first plan is applied, the namespace shows the real files.
    pub fn has_begun(&self) -> bool {
        self.surroundings.is_none()
    }

    fn seen_disk(&self, top: &Path) -> Disk {
        Disk::new(&through(Some(&self.namespace_root()), top), Searched::All)
    }

    pub fn git_folders(&self) -> impl Iterator<Item = &Path> {
        self.repositories.values().map(Repository::git_folder)
    }

    pub fn covers(&self, file: &Path) -> bool {
        self.masks.contains_key(file)
    }

    /// The placeholders that are in place. One that has fallen off is not among them, so a scan finds the real file.
    pub fn placeholders(&self) -> BTreeSet<(PathBuf, String)> {
        let (root, mut found) = (self.namespace_root(), BTreeSet::new());
        for (place, content) in &self.placeholders {
            // A listing would still tell of a link where a file now covers one.
            let seen = through(Some(&root), &place.0.join(path::to_native(&place.1)));
            let is_in_place = match (content, seen.symlink_metadata()) {
                (Content::Link(target), _) => {
                    fs::read_link(&seen).is_ok_and(|it| it == Path::new(target))
                }
                (Content::File { bytes, .. }, Ok(found))
                    if found.is_file() && found.len() == bytes.len() as u64 =>
                {
                    fs::read(&seen).is_ok_and(|it| it == *bytes)
                }
                _ => false,
            };
            if is_in_place {
                found.insert(place.clone());
            }
        }
        found
    }

    /// `opened` is what the plan was made from.
    pub fn apply(
        &mut self,
        plan: &Plan,
        opened: &Opened,
        catalog: &Catalog,
        session: &mut Session,
    ) -> Result<()> {
        let mut by_top: BTreeMap<&Path, (BTreeMap<String, Wanted>, BTreeSet<String>)> =
            BTreeMap::new();
        let is_first = !self.has_begun();
        let sealed = plan
            .pinned
            .iter()
            .filter(|_| self.protection == Protection::Sealed && is_first);
        for name in plan.changes.keys().chain(sealed) {
            let (top, file) = opened.locate(name);
            let (wanted, config) = by_top.entry(top).or_default();
            let change = plan.changes.get(name).cloned();
            wanted.insert(
                file.to_owned(),
                change.map_or(Wanted::Unchanging, Wanted::Content),
            );
            config.extend(plan.config.contains(name).then(|| file.to_owned()));
        }
        let expected: Vec<&String> = catalog
            .detectors
            .iter()
            .flat_map(|it| &it.makes_at_start)
            .collect();
        let (request, mut fixed_folders) = self.surroundings.take().unwrap_or_default();
        let mut new_masks = BTreeMap::new();

        let all_sessions = session.lock_all()?;
        for (top, (wanted, config)) in by_top {
            for file in wanted.keys() {
                self.read_repository_of(top, file, session)?;
            }
            let disk = self.seen_disk(top);
            let is_tracked = |file: &str| {
                let found = repository_of(top, file);
                found.is_some_and(|(root, file)| {
                    self.repositories
                        .get(&root)
                        .is_some_and(|it| it.tracks(file))
                })
            };
            let masking = Masking {
                tree: &Tree::unsurveyed(&disk),
                wanted: &wanted,
                config: &config,
                is_tracked: &is_tracked,
                expected: &expected,
            };
            let masks = masking.masks()?;
            self.claim(top, &masks, session)?;
            for (target, stand_in) in masks.mounts {
                let above = path::ancestors(path::parent(&target)).filter(|it| !it.is_empty());
                fixed_folders.extend(above.map(|it| top.join(path::to_native(it))));
                new_masks.insert(top.join(path::to_native(&target)), stand_in);
            }
        }
        session.save()?;
        drop(all_sessions);

        let mut exclusions: BTreeMap<PathBuf, String> = BTreeMap::new();
        for repository in self.repositories.values() {
            let lines = repository.exclusions();
            if let Some(folder) =
                checkout::shared_git_folder(&repository.git.root).filter(|_| !lines.is_empty())
            {
                exclusions
                    .entry(folder.join("info/exclude"))
                    .or_default()
                    .push_str(&lines);
            }
        }
        for (file, lines) in exclusions {
            new_masks.extend([surroundings::exclude_mask(&file, &lines)?]);
        }
        let fixed_folders = fixed_folders
            .into_iter()
            .map(PathBuf::into_os_string)
            .collect();
        let request = Request {
            fixed_folders,
            ..request
        };
        self.ask_for(request, &new_masks, session)?;
        // Git sets the flags while the keeper mounts.
        let flagged = self
            .repositories
            .values()
            .try_for_each(|it| it.set_flags(session));
        self.keeper.reply().map_err(unavailable)?;
        self.masks.extend(new_masks);
        flagged
    }

    fn ask_for(
        &mut self,
        mut request: Request,
        masks: &BTreeMap<PathBuf, StandIn>,
        session: &Session,
    ) -> Result<()> {
        (request.label, request.anchor) = (session.journal.label.clone(), session.anchor().into());
        request
            .masks
            .extend(masks.iter().map(|(target, it)| (target.into(), it.clone())));
        self.keeper.ask(&request).map_err(unavailable)
    }

    fn read_repository_of(&mut self, top: &Path, file: &str, session: &Session) -> Result<()> {
        let Some((root, _)) = repository_of(top, file) else {
            return Ok(());
        };
        if !self.repositories.contains_key(&root) {
            let repository = Repository::open(&root)?;
            if repository.git.is_on("core.sparsecheckout") {
                let problem =
                    "in a sparse checkout, git drops the flags that keep stand-ins out of commits";
                return Err(Error::new(problem, REMEDY));
            }
            self.repositories.insert(root.clone(), repository);
        }
        if let Some(repository) = self.repositories.get_mut(&root) {
            repository.read_flags(session)?;
        }
        Ok(())
    }

    fn claim(&mut self, top: &Path, masks: &Masks, session: &mut Session) -> Result<()> {
        let mut by_repository: BTreeMap<PathBuf, Vec<(&str, Option<&Content>)>> = BTreeMap::new();
        for file in &masks.files {
            let stand_in = masks.differing.get(file);
            if let Some((root, below)) = repository_of(top, file) {
                by_repository
                    .entry(root)
                    .or_default()
                    .push((below, stand_in));
            }
            if let Some(content) = stand_in.filter(|_| masks.placeholders.contains(file)) {
                self.placeholders
                    .insert((top.to_owned(), file.clone()), content.clone());
            }
        }
        for (target, _) in masks
            .mounts
            .iter()
            .filter(|(_, it)| matches!(it, StandIn::Folder(_)))
        {
            if let Some((root, below)) = repository_of(top, target)
                && let Some(repository) = self.repositories.get_mut(&root)
            {
                repository.covered_folders.insert(below.to_owned());
            }
        }
        for (root, files) in by_repository {
            if let Some(repository) = self.repositories.get_mut(&root) {
                repository.claim(files, session)?;
            }
        }
        Ok(())
    }

    /// A mask falls off when a program outside replaces its file, and some git commands drop flags.
    pub fn restore(&mut self, session: &mut Session) -> Result<()> {
        if !self.keeper.is_alive() {
            return Err(Error::new(
                "the process that keeps the masks has ended",
                "Start the agent again.",
            ));
        }
        let root = self.namespace_root();
        let mut fallen = BTreeMap::new();
        for (target, stand_in) in &self.masks {
            let is_folder = matches!(stand_in, StandIn::Folder(_));
            let fits = target
                .symlink_metadata()
                .is_ok_and(|it| it.is_dir() == is_folder);
            if fits
                && !matches!(stand_in, StandIn::Real)
                && !namespace::is_covered(&through(Some(&root), target), target)
            {
                fallen.insert(target.clone(), stand_in.clone());
            }
        }
        if !fallen.is_empty() && self.ask_for(Request::default(), &fallen, session).is_ok() {
            // The file may be gone again by now. If it is not, the scan that follows finds it.
            let _ = self.keeper.reply();
        }
        for repository in self.repositories.values_mut() {
            repository.keep_flags(session)?;
        }
        Ok(())
    }
}

/// The root of the repository whose index has a say on a file, and the file's path from there.
fn repository_of<'f>(top: &Path, file: &'f str) -> Option<(PathBuf, &'f str)> {
    let folder = nearest_repository(top, file)?;
    let root = top.join(path::to_native(folder)).components().collect();
    Some((root, path::below(folder, file)?))
}
