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
            if kind == Kind::Link && leads_home(tree, &found)? {
                links.push(found);
            } else if kind == Kind::Folder && !tree.skipped.contains_key(&found) {
                folders.push(found);
            }
        }
    }
    links.sort();
    Ok(links)
}

fn leads_home(tree: &Tree<'_>, link: &str) -> Result<bool> {
    let target = tree.read_link(link)?.replace('\\', "/");
    let plain = without_dots(&target);
    // The kernel takes `..` after a link from where that leads, so a name before it may still count.
    if from_first_dot_name(&target).is_none() && !may_hold_home(&plain) {
        return Ok(false);
    }
    if !tree.resolve(path::parent(link), &target)?.leaves_root {
        return Ok(false);
    }
    let dot_files = from_first_dot_name(&plain).unwrap_or_default();
    let is_tools = TOOL_FOLDERS
        .iter()
        .any(|folder| dot_files.starts_with(folder));
    Ok(!(is_tools && is_untracked(tree, link)))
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

fn is_untracked(tree: &Tree<'_>, link: &str) -> bool {
    match tree.tracking(path::parent(link)) {
        Tracking::Only(tracked) => !tracked.contains(&path::fold_parts(link)),
        Tracking::All | Tracking::Unknown => false,
    }
}
