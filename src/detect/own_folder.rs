//! A checked folder that is an agent's own folder, or lies in one, as `~/.claude` does.
//!
//! Seen from inside, its files lack the start of the path by which the detectors know them:
//! `settings.json` is really `.claude/settings.json`. So the patterns are begun with that start.

use std::path::{Path, PathBuf};

use super::catalog::{Catalog, Target};
use super::matcher::{Depth, Hit, PatternSet};
use super::notes::Inputs;
use super::outcome::Match;
use super::pattern::Pattern;
use super::schema::Detector;
use super::search::add_hit;
use crate::error::Result;
use crate::platform;
use crate::reference::Project;
use crate::tree::checkout::Checkout;
use crate::tree::path;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct OwnFolder {
    /// The folder in the tree. It is the root, unless a link or a variable makes a subfolder the agent's.
    real: String,
    /// Its path from the agent's folder on, such as `.claude/skills`.
    known_as: String,
}

/// Each way in which the folder where an agent starts may be part of some agent's own.
pub fn find(checkout: &Checkout, catalog: &Catalog) -> Vec<OwnFolder> {
    // Agents make worktrees in their own folders, and those are projects.
    if checkout.identity != checkout.root {
        return Vec::new();
    }
    let mut found = known_by_path(&checkout.root);
    let start = checkout.root.join(path::to_native(&checkout.start));
    for detector in &catalog.detectors {
        for (place, name) in home_places(detector) {
            if start.starts_with(&place) {
                found.push(in_home(&checkout.root, &place, name));
            }
        }
    }
    let is_repository = checkout.root.join(".git").exists();
    found.retain(|folder| {
        // A clone among the agent's state is a project that the agent has made.
        let is_project = is_repository && is_state(catalog, &path::join(&folder.known_as, "*"));
        !is_project && (folder.owner(catalog).is_some() || folder.has_patterns(catalog))
    });
    found.sort();
    found.dedup();
    found
}

/// Any dot folder on the way to the root may be an agent's, as `.cursor` is in `~/unpacked/.cursor/rules`.
fn known_by_path(root: &Path) -> Vec<OwnFolder> {
    let root = path::from_native(root);
    let mut found = Vec::new();
    for (slash, _) in root.match_indices('/') {
        let known_as = &root[slash + 1..];
        if known_as.starts_with(['.', '_']) {
            found.push(OwnFolder {
                real: String::new(),
                known_as: known_as.to_owned(),
            });
        }
    }
    found
}

/// The real path of each of an agent's folders on this machine, with the name that the detector has for it.
fn home_places(detector: &Detector) -> Vec<(PathBuf, &str)> {
    let (Some(home), Some(first)) = (std::env::home_dir(), detector.home.folders.first()) else {
        return Vec::new();
    };
    let mut places = Vec::new();
    for name in &detector.home.folders {
        places.push((home.join(name), name));
    }
    for variable in &detector.home.variables {
        places.extend(platform::folder_from_env(variable).map(|place| (place, first)));
    }
    let mut real_places = Vec::new();
    for (place, name) in places {
        // A variable that names the home folder must not make every project a part of the agent's.
        if let Ok(real) = platform::real_path(&place)
            && !home.starts_with(&place)
        {
            real_places.push((real, name.as_str()));
        }
    }
    real_places
}

fn in_home(root: &Path, place: &Path, name: &str) -> OwnFolder {
    let below = |outer: &Path, inner: &Path| {
        inner
            .strip_prefix(outer)
            .map(path::from_native)
            .unwrap_or_default()
    };
    OwnFolder {
        real: below(root, place),
        known_as: path::join(name, &below(place, root))
            .trim_end_matches('/')
            .to_owned(),
    }
}

/// What remains of a path below one of the agent's home folders.
fn below_home<'p>(detector: &Detector, path: &'p str) -> Option<&'p str> {
    for folder in &detector.home.folders {
        if let Some(rest) = path.strip_prefix(folder.as_str())
            && (rest.is_empty() || rest.starts_with('/'))
        {
            return Some(rest.trim_start_matches('/'));
        }
    }
    None
}

fn is_state(catalog: &Catalog, path: &str) -> bool {
    for detector in &catalog.detectors {
        let Some(rest) = below_home(detector, path) else {
            continue;
        };
        let mut patterns = detector
            .home
            .state
            .iter()
            .flat_map(|text| Pattern::expand(text));
        if patterns.any(|pattern| pattern.matches(rest)) {
            return true;
        }
    }
    false
}

impl OwnFolder {
    /// The agent that takes every file here as its own, if one does.
    pub fn owner<'c>(&self, catalog: &'c Catalog) -> Option<&'c Detector> {
        let mut detectors = catalog.detectors.iter();
        if let Some(detector) = detectors.find(|it| below_home(it, &self.known_as).is_some()) {
            return Some(detector);
        }
        let any_file = path::join(&self.known_as, "*");
        let mut targets = catalog.everywhere().targets_from_start(&any_file);
        targets.retain(|target| !catalog.is_fallback(target.agent) && !target.excepts(&any_file));
        targets
            .first()
            .map(|target| &catalog.detectors[target.agent])
    }

    fn has_patterns(&self, catalog: &Catalog) -> bool {
        let targets = catalog.everywhere().targets_below(&self.known_as);
        targets
            .iter()
            .any(|target| !catalog.is_fallback(target.agent))
    }
}

pub(super) fn add_matches(
    inputs: Inputs<'_>,
    folder: &OwnFolder,
    matches: &mut Vec<Match>,
) -> Result<()> {
    let Inputs { tree, catalog, .. } = inputs;
    let OwnFolder { real, known_as } = folder;
    let project = Project {
        folder: real.clone(),
        plugin: None,
    };
    let mut add = |hit: &Hit<'_, Target>, agent: usize| {
        let name = path::join(known_as, path::below(real, &hit.name).unwrap_or_default());
        if catalog.is_fallback(agent) || hit.target.excepts(&name) || is_state(catalog, &name) {
            return Ok(());
        }
        add_hit(inputs, hit, &project, Some(agent), matches)
    };
    for hit in catalog.everywhere().search_as(tree, real, known_as)? {
        add(&hit, hit.target.agent)?;
    }
    for (agent, detector) in catalog.detectors.iter().enumerate() {
        let Some(below_home) = below_home(detector, known_as) else {
            continue;
        };
        let mut all = PatternSet::default();
        let target = Target {
            agent,
            reader: None,
            opens: None,
            except: Vec::new(),
            is_shipped: false,
        };
        all.add(target, Depth::Whole, std::iter::once(("**", false)));
        let layout = catalog.layout_named(agent, detector.home.opens.as_deref());
        for set in layout
            .map(|id| catalog.layout(id))
            .into_iter()
            .chain([&all])
        {
            for hit in set.search_as(tree, real, below_home)? {
                add(&hit, agent)?;
            }
        }
    }
    Ok(())
}
