//! Where the user's own files lie, which must never be somewhere that the repository controls.

use std::path::{Component, Path, PathBuf};

use crate::error::{Error, Result};
use crate::platform;

pub const HOME_VARIABLE: &str = "TRUSTCHECK_HOME";

pub struct Folders {
    /// Approvals.
    pub data: PathBuf,
    /// The user's policy and detectors.
    pub config: PathBuf,
    /// The journals and scratch copies of safe launches.
    pub views: PathBuf,
}

impl Folders {
    pub fn find() -> Result<Self> {
        let remedy = "Set TRUSTCHECK_HOME to an absolute path outside your repositories.";
        match std::env::var_os(HOME_VARIABLE)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
        {
            Some(folder) if folder.is_absolute() => Ok(Self {
                data: folder.clone(),
                views: folder.join("views"),
                config: folder,
            }),
            Some(folder) => Err(Error::new(
                format!("{HOME_VARIABLE} is the relative path {}", folder.display()),
                remedy,
            )),
            None => match platform::data_folder().zip(platform::config_folder()) {
                Some((data, config)) => Ok(Self {
                    data: data.join("trustcheck"),
                    views: platform::work_folder()
                        .unwrap_or(data)
                        .join("trustcheck/views"),
                    config: config.join("trustcheck"),
                }),
                None => Err(Error::new(
                    "there is no home folder to keep approvals in",
                    remedy,
                )),
            },
        }
    }

    /// Like [`find`](Self::find), but fails if the repository at `root` could supply what is in them.
    pub fn outside(root: &Path) -> Result<Self> {
        let folders = Self::find()?;
        let inside = [&folders.data, &folders.config, &folders.views]
            .into_iter()
            .find(|folder| is_controlled_by(root, folder));
        match inside {
            Some(folder) => Err(Error::new(
                format!(
                    "trustcheck's own folder {} lies inside {}, which could then approve itself",
                    folder.display(),
                    root.display()
                ),
                "Check a folder further down, or set TRUSTCHECK_HOME to a folder outside this one.",
            )),
            None => Ok(folders),
        }
    }
}

/// Whether `folder`, which need not exist, lies under `root` or is reached through something that does.
pub fn is_controlled_by(root: &Path, folder: &Path) -> bool {
    let mut reached = PathBuf::new();
    for component in folder.components() {
        if component == Component::ParentDir {
            reached.pop();
        } else if matches!(component, Component::Prefix(_)) {
            // By itself, `C:` would mean the current folder on that drive.
            reached.push(component);
        } else if reached.starts_with(root) {
            return true;
        } else {
            reached.push(component);
            reached = platform::real_path(&reached).unwrap_or(reached);
        }
    }
    reached.starts_with(root)
}
