//! Turns a path, as some agent or shell might read it, into the files that it names.

use super::matcher::{Depth, PatternSet, Scope};
use crate::error::{Error, Result};
use crate::limits;
use crate::tree::{Kind, ROOT, Resolved, Tree, path};

/// Resolves `reference` from each of `bases`. It leaves the root only if it does from the first.
pub fn locate(tree: &Tree<'_>, bases: &[String], reference: &str) -> Result<Resolved> {
    if tree.is_home() && (reference == "~" || reference.starts_with("~/")) {
        return locate(tree, bases, &format!("{ROOT}{}", &reference[1..]));
    }
    let mut all = Resolved::default();
    if reference.contains("://") && !reference.starts_with('/') {
        // To whatever knows nothing of addresses, `a://b` is `b` in the folder `a:`.
        for base in bases {
            all.merge(tree.resolve("", &format!("./{}", path::join(base, reference)))?);
        }
        all.leaves_root &= !all.links.is_empty();
    }
    let reference = reference.strip_prefix("file://").unwrap_or(reference);
    let is_address = reference.contains("://") && !reference.starts_with(['/', '.', '~']);
    if reference.is_empty() || reference.len() > limits::PATH_BYTES || is_address {
        return Ok(all);
    }
    let mut spellings = vec![reference.to_owned()];
    if reference.contains('\\') {
        // It separates folders on Windows, and quotes the next character in a shell.
        spellings.splice(
            0..0,
            [reference.replace('\\', "/"), reference.replace('\\', "")],
        );
    }
    all.leaves_root |= reference == "~" || spellings[0].starts_with("~/");
    for spelling in &spellings {
        let is_absolute = spelling.starts_with('/') || spelling.get(1..3) == Some(":/");
        let bases = if is_absolute { &[String::new()] } else { bases };
        for (index, base) in bases.iter().enumerate() {
            let whole = path::join(base, spelling);
            let mut resolved = tree.resolve("", &whole)?;
            // Node and Python often drop `..` by name before the kernel sees any link.
            if whole.contains("..") {
                let mut by_name = tree.resolve("", &without_dots(&whole))?;
                by_name.leaves_root = false;
                resolved.merge(by_name);
            }
            resolved.leaves_root &= index == 0 || !resolved.links.is_empty();
            all.merge(resolved);
        }
    }
    Ok(all)
}

/// Like [`locate`], and also expands `*`, `?`, `**`, `[...]` and `{a,b}`.
pub fn locate_glob(tree: &Tree<'_>, bases: &[String], reference: &str) -> Result<Resolved> {
    let mut all = locate(tree, bases, reference)?;
    let reference = reference
        .strip_prefix("file://")
        .unwrap_or(reference)
        .replace('\\', "/");
    let Some(first_wild) = reference.find(['*', '?', '[', '{']) else {
        return Ok(all);
    };
    if reference.len() > limits::PATH_BYTES || reference.contains("://") {
        return Ok(all);
    }
    let folder_end = reference[..first_wild]
        .rfind('/')
        .map_or(0, |slash| slash + 1);
    let (folder, pattern) = reference.split_at(folder_end);
    let folders = locate(tree, bases, if folder.is_empty() { "." } else { folder })?;
    all.merge(locate_below(tree, folders, pattern)?);
    Ok(all)
}

/// What a glob matches in these folders. The links on the way to them are kept.
pub fn locate_below(tree: &Tree<'_>, folders: Resolved, pattern: &str) -> Result<Resolved> {
    let mut found = Resolved {
        targets: Vec::new(),
        links: folders.links.clone(),
        leaves_root: folders.leaves_root,
    };
    let mut set = PatternSet::default();
    let depth = if pattern.contains("**") {
        Depth::Whole
    } else {
        Depth::Named
    };
    set.add(
        (),
        depth,
        std::iter::once((classes_as_any(pattern).as_str(), false)),
    );
    for folder in folders.folders() {
        for hit in set.search(tree, folder, folder, Scope::Rooted)? {
            found.leaves_root |= hit.found.is_none() && tree.resolve("", &hit.name)?.leaves_root;
            found.targets.extend(hit.found);
            found.links.extend(hit.links.iter().cloned());
        }
    }
    found.targets.sort();
    found.targets.dedup();
    found.links.sort();
    found.links.dedup();
    Ok(found)
}

/// Each link that leads straight to a file, with that file. A file that is opened through a link
/// takes the link's name, and so its folder and extension.
pub fn link_names(tree: &Tree<'_>, resolved: &Resolved) -> Result<Vec<(String, String)>> {
    let mut names = Vec::new();
    for link in &resolved.links {
        for file in tree.resolve("", link)?.files() {
            names.push((link.clone(), file.to_owned()));
        }
    }
    names.sort();
    names.dedup();
    Ok(names)
}

pub fn require_regular(path: &str, kind: Kind) -> Result<()> {
    if kind == Kind::Special {
        return Err(Error::new(
            format!(
                "{path} is a pipe or a device, so no hash can say what an agent would read from it"
            ),
            "Replace it with a regular file, or remove it.",
        ));
    }
    Ok(())
}

/// Widens each `[...]` to `?`.
fn classes_as_any(glob: &str) -> String {
    let mut pieces = glob.split('[');
    let mut widened = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once(']') {
            Some((_, after)) => widened = widened + "?" + after,
            None => widened = widened + "[" + piece,
        }
    }
    widened
}

/// Drops each `.`, and each `..` with the name before it.
pub fn without_dots(whole: &str) -> String {
    let mut kept: Vec<&str> = Vec::new();
    for (index, part) in whole.split('/').enumerate() {
        let can_climb = kept
            .last()
            .is_some_and(|last| !["", "..", &ROOT[1..]].contains(last));
        if part == ".." && can_climb {
            kept.pop();
        } else if part != "." && (index == 0 || !part.is_empty()) {
            kept.push(part);
        }
    }
    kept.join("/")
}
