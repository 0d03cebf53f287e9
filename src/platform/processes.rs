//! Finds running processes through `/proc`. Where there is none, nothing is found.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

fn all() -> impl Iterator<Item = (u32, PathBuf)> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.file_name().to_str()?.parse().ok()?, entry.path())))
}

pub fn parent(process: &Path) -> Option<u32> {
    let status = fs::read_to_string(process.join("status")).ok()?;
    let field = status.lines().find_map(|line| line.strip_prefix("PPid:"));
    field?.trim().parse().ok()
}

/// The process, and all that it has started and that have not lost their parent.
#[cfg(unix)]
pub fn with_descendants(first: u32) -> Vec<u32> {
    let mut children: HashMap<u32, Vec<u32>> = HashMap::new();
    for (id, folder) in all() {
        if let Some(parent) = parent(&folder) {
            children.entry(parent).or_default().push(id);
        }
    }
    let (mut found, mut pending) = (Vec::new(), vec![first]);
    while let Some(id) = pending.pop() {
        found.push(id);
        pending.extend(children.remove(&id).unwrap_or_default());
    }
    found
}

/// Those other than this one whose working folder is `folder`, or lies below it.
pub fn working_in(folder: &Path) -> Vec<u32> {
    let mut found = Vec::new();
    for (id, process) in all() {
        let is_inside = fs::read_link(process.join("cwd")).is_ok_and(|it| it.starts_with(folder));
        if is_inside && id != std::process::id() {
            found.push(id);
        }
    }
    found
}

/// Those that see a file system with this label.
pub fn seeing_mount(label: &str) -> Vec<u32> {
    let mut namespaces: HashMap<PathBuf, bool> = HashMap::new();
    let mut found = Vec::new();
    for (id, process) in all() {
        let has_it = || {
            let mounts = fs::read(process.join("mountinfo")).unwrap_or_default();
            memchr::memmem::find(&mounts, label.as_bytes()).is_some()
        };
        // Anyone may read a process's mounts, but not always the name of its namespace.
        let sees_it = match fs::read_link(process.join("ns/mnt")) {
            Ok(namespace) => *namespaces.entry(namespace).or_insert_with(has_it),
            Err(_) => has_it(),
        };
        if sees_it {
            found.push(id);
        }
    }
    found
}
