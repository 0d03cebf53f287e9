//! Where agents load the user's own config from, by the detectors' `[[user]]` rows.

use std::path::{Path, PathBuf};

use super::catalog::Catalog;
use super::launching::UserPath;
use super::pattern::Pattern;
use super::start::{Named, Start};
use crate::platform;
use crate::reference::is_code_name;
use crate::tree::home::{self, Home};
use crate::tree::{Kind, path};

/// The user's hooks and servers run in whatever project is open. No listing has this folder.
const ANY_PROJECT: &str = "(the project)";

pub struct UserConfig {
    pub source: Home,
    pub start: Start,
}

/// What is never opened in one folder.
struct Private {
    folder: String,
    patterns: Vec<Pattern>,
}

impl UserConfig {
    pub fn find(home: &Path, catalog: &Catalog) -> Self {
        let (mut named, mut folders, mut private) = (Vec::new(), Vec::new(), Vec::new());
        for (agent, detector) in catalog.detectors.iter().enumerate() {
            for row in &detector.user_paths {
                for place in places(home, row) {
                    if row.read.is_some() || row.opens.is_some() {
                        named.push(Named {
                            path: place.clone(),
                            project: ANY_PROJECT.to_owned(),
                            agent,
                            reader: catalog.reader_named(agent, row.read.as_deref()),
                            opens: catalog.layout_named(agent, row.opens.as_deref()),
                        });
                    }
                    // Dot files are often links into a repository, and a scan goes by real paths.
                    let real = platform::real_path(&home::absolute(home, &place))
                        .map(|it| home::path_of(home, &it));
                    for folder in real.into_iter().chain([place]) {
                        let patterns = row
                            .private
                            .iter()
                            .flat_map(|it| Pattern::expand(it))
                            .collect();
                        if row.opens.is_some() && !folder.is_empty() {
                            folders.push(folder.clone());
                        }
                        private.push(Private { folder, patterns });
                    }
                }
            }
        }
        private.retain(|it| !it.patterns.is_empty());
        folders.sort();
        folders.dedup();
        let is_private =
            move |file: &str, kind: Kind| private.iter().any(|it| it.holds(file, kind));
        Self {
            source: Home::new(home, folders, Box::new(is_private)),
            start: Start {
                named,
                ..Start::default()
            },
        }
    }
}

/// The usual place counts beside those that variables name, since an agent that an editor starts may lack the variable.
fn places(home: &Path, row: &UserPath) -> Vec<String> {
    let mut places = Vec::from_iter(row.path.clone());
    for moved in &row.moved_by {
        let (variable, below) = moved.split_once('/').unwrap_or((moved, ""));
        let Some(value) = std::env::var_os(variable) else {
            continue;
        };
        let named: Vec<PathBuf> = match row.separator {
            Some(':') => std::env::split_paths(&value).collect(),
            Some(separator) => value
                .to_string_lossy()
                .split(separator)
                .map(|it| it.trim().into())
                .collect(),
            None => vec![value.into()],
        };
        // A relative path lies in the project.
        for folder in named.iter().filter(|it| it.is_absolute()) {
            let folder = platform::real_path(folder).unwrap_or_else(|_| folder.clone());
            let place: PathBuf = folder.join(below).components().collect();
            places.push(home::path_of(home, &place));
        }
    }
    places.sort();
    places.dedup();
    places
}

impl Private {
    /// Code is pinned wherever it is run from, or these folders would be the place to hide it. So a
    /// folder is private only if a pattern names it without a wildcard at the end.
    fn holds(&self, file: &str, kind: Kind) -> bool {
        let Some(below) = path::below(&self.folder, file) else {
            return false;
        };
        let mut matching = self.patterns.iter().filter(|it| it.matches(below));
        match kind {
            Kind::Folder => matching.any(|it| !it.matches(&path::join(below, "inside"))),
            _ => matching.next().is_some() && !is_code_name(path::name(file)),
        }
    }
}
