//! Agent config above the root, which an agent may load although no approval covers it. Nothing there is read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::detect::schema::Detector;
use crate::detect::{Catalog, expand_braces};
use crate::platform;

/// What `agent` may load from the folders above `root`, nearest first. An unknown agent may load what any other does.
pub fn config_above(root: &Path, agent: Option<&Detector>, catalog: &Catalog) -> Vec<PathBuf> {
    let is_repository = root.join(".git").exists();
    let names: BTreeSet<String> = match agent {
        Some(Detector {
            reads_above: Some(names),
            ..
        }) if is_repository => names.iter().cloned().collect(),
        // Agents that stop at a repository's root have nothing to stop at in a plain folder.
        Some(agent) => fixed_paths(agent).collect(),
        None => catalog
            .agents()
            .filter(|agent| !agent.commands.is_empty())
            .flat_map(fixed_paths)
            .collect(),
    };
    let home = platform::real_home();
    let mut found: Vec<PathBuf> = Vec::new();
    for folder in root.ancestors().skip(1) {
        for name in &names {
            let file = folder.join(name);
            // The dot-folders at home hold the user's own settings.
            let is_users_own = || {
                Some(folder) == home.as_deref()
                    && name.starts_with('.')
                    && (name.contains('/') || file.is_dir())
            };
            let is_covered =
                || found.iter().any(|outer| file.starts_with(outer)) || root.starts_with(&file);
            if file.exists() && !is_users_own() && !is_covered() {
                found.push(file);
            }
        }
    }
    found
}

/// The part of each of an agent's patterns that comes before any wildcard.
pub fn fixed_paths(agent: &Detector) -> impl Iterator<Item = String> {
    let patterns = agent
        .rows
        .iter()
        .filter(|row| row.within.is_none())
        .flat_map(|row| &row.paths);
    let fixed = |pattern: String| {
        let parts = pattern.split('/').filter(|part| !part.is_empty());
        parts
            .take_while(|part| !part.contains(['*', '?']))
            .collect::<Vec<_>>()
            .join("/")
    };
    let paths = patterns
        .flat_map(|pattern| expand_braces(pattern))
        .map(fixed)
        .filter(|path| !path.is_empty());
    paths.chain(agent.reads_above.iter().flatten().cloned())
}
