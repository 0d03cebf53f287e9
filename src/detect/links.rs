//! Links of any name that lead into a home folder's dot files.
//!
//! An agent that is asked to read or edit `notes.txt` does not see that it is the user's SSH key.
//! Only the link's own text is judged, so the answer is the same on every machine and in a commit.

use super::locate::without_dots;
use crate::error::Result;
use crate::tree::{Kind, Tracking, Tree, path};

/// Where tools keep what they install or build. They link to these from a checkout, and git does not track those links.
const TOOL_FOLDERS: [&str; 14] = [
    ".cache/",
    ".pub-cache/",
    ".terraform.d/plugin-cache/",
    ".local/share/uv/python/",
    ".local/share/mise/installs/",
    ".local/share/virtualenvs/",
    ".local/state/nix/",
    ".virtualenvs/",
    ".pyenv/versions/",
    ".asdf/installs/",
    ".nvm/versions/",
    ".fvm/versions/",
    ".conan2/p/",
    ".ccache/",
];

pub fn leading_home(tree: &Tree<'_>) -> Result<Vec<String>> {
    let (mut links, mut folders) = (Vec::new(), vec![String::new()]);
    while let Some(folder) = folders.pop() {
        for (name, kind) in tree.folder(&folder)?.entries() {
            if !matches!(kind, Kind::Folder | Kind::Link) || name == ".git" {
                continue;
            }
            let found = path::join(&folder, name);
            if kind == Kind::Link {
                let target = tree.read_link(&found)?.replace('\\', "/");
                if leads_home(tree, &folder, &target)? {
                    links.push((found, target));
                }
            } else if !tree.skipped.contains_key(&found) {
                folders.push(found);
            }
        }
    }
    if links.iter().any(|(_, target)| is_tools(target))
        && let Tracking::Only(tracked) = tree.tracking("")
    {
        links.retain(|(link, target)| {
            !is_tools(target) || tracked.contains(&path::fold_parts(link))
        });
    }
    links.sort();
    Ok(links.into_iter().map(|(link, _)| link).collect())
}

fn leads_home(tree: &Tree<'_>, folder: &str, target: &str) -> Result<bool> {
    // The kernel takes `..` after a link from where that leads, so a name before it may still count.
    if from_first_dot_name(target).is_none() && !may_hold_home(&without_dots(target)) {
        return Ok(false);
    }
    Ok(tree.resolve(folder, target)?.leaves_root)
}

fn is_tools(target: &str) -> bool {
    let plain = without_dots(target);
    let dot_files = from_first_dot_name(&plain).unwrap_or_default();
    TOOL_FOLDERS
        .iter()
        .any(|folder| dot_files.starts_with(folder))
}

/// The end of a path, from its first name that starts with a dot.
fn from_first_dot_name(target: &str) -> Option<&str> {
    let mut rest = target;
    loop {
        let (name, after) = rest.split_once('/').unwrap_or((rest, ""));
        if name.starts_with('.') && name != "." && name != ".." {
            return Some(rest);
        }
        if after.is_empty() {
            return None;
        }
        rest = after;
    }
}

/// Whether a path is a home folder or lies above one, as a folder above the checkout may.
fn may_hold_home(target: &str) -> bool {
    let without_drive = target.split_once(':').map_or(target, |(_, rest)| rest);
    let lower = without_drive.to_lowercase();
    let names: Vec<&str> = lower.split('/').collect();
    names.iter().all(|name| *name == "..")
        || matches!(
            names[..],
            [""] | ["", "root"] | ["", "home" | "users"] | ["", "home" | "users", _]
        )
}
