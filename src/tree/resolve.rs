//! Follows a path through links and `..`, as the kernel would, without ever leaving the root.

use super::lookups::Question;
use super::{Kind, Tree, home, path};
use crate::error::Result;
use crate::limits;

/// Stands for the root in an absolute reference, so that no result depends on where the checkout lies.
pub const ROOT: &str = "/<root>";

/// In a linked worktree, the folder under which the main checkout's files go. No listing has it,
/// so only a reference that names such a file leads there.
pub const MAIN_CHECKOUT: &str = "(main checkout)";

#[derive(Clone, Default, Debug)]
pub struct Resolved {
    /// Real paths, none of them a link. There are several when names differ only by case.
    pub targets: Vec<(String, Kind)>,
    /// The links passed on the way.
    pub links: Vec<String>,
    pub leaves_root: bool,
}

impl Resolved {
    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.targets
            .iter()
            .filter(|(_, kind)| *kind == Kind::Folder)
            .map(|(path, _)| path.as_str())
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.targets
            .iter()
            .filter(|(_, kind)| *kind != Kind::Folder)
            .map(|(path, _)| path.as_str())
    }

    pub fn merge(&mut self, other: Self) {
        self.targets.extend(other.targets);
        self.targets.sort();
        self.targets.dedup();
        self.links.extend(other.links);
        self.leaves_root |= other.leaves_root;
    }
}

/// One way of reading a path: the real folder reached so far, and what is left.
struct Attempt {
    folder: String,
    rest: String,
    hops: usize,
}

impl Tree<'_> {
    /// Resolves `reference` from the real folder `base`.
    pub fn resolve(&self, base: &str, reference: &str) -> Result<Resolved> {
        let mut resolved = Resolved::default();
        if reference.len() > limits::PATH_BYTES {
            return Ok(resolved);
        }
        let mut attempts: Vec<Attempt> = Vec::new();
        self.begin(base, reference, 0, &mut attempts, &mut resolved);
        while let Some(attempt) = attempts.pop() {
            self.advance(attempt, &mut attempts, &mut resolved)?;
        }
        resolved.targets.sort();
        resolved.targets.dedup();
        Ok(resolved)
    }

    fn begin(
        &self,
        base: &str,
        reference: &str,
        hops: usize,
        attempts: &mut Vec<Attempt>,
        resolved: &mut Resolved,
    ) {
        let has_drive = matches!(reference.as_bytes(), [letter, b':', b'/', ..] if letter.is_ascii_alphabetic());
        let (folder, rest) = if let Some(rest) = reference.strip_prefix(ROOT) {
            ("", Some(rest.to_owned()))
        } else if reference.starts_with('/') || has_drive {
            self.note_by_asking(|| Question::Absolute(reference.to_owned()));
            ("", self.reenter("", reference))
        } else {
            (base, Some(reference.to_owned()))
        };
        match rest {
            Some(rest) => attempts.push(Attempt {
                folder: folder.to_owned(),
                rest,
                hops,
            }),
            None => resolved.leaves_root = true,
        }
    }

    fn advance(
        &self,
        attempt: Attempt,
        attempts: &mut Vec<Attempt>,
        resolved: &mut Resolved,
    ) -> Result<()> {
        let Attempt {
            mut folder,
            rest,
            hops,
        } = attempt;
        self.charge(1 + rest.len() / 256)?;
        let mut remaining = rest.as_str();
        while !remaining.is_empty() {
            let (name, after) = remaining.split_once('/').unwrap_or((remaining, ""));
            match name {
                "" | "." => {}
                MAIN_CHECKOUT if folder.is_empty() && self.main_location.is_some() => {
                    folder = MAIN_CHECKOUT.to_owned();
                }
                home::OUTSIDE if folder.is_empty() && self.is_home() => {
                    folder = home::OUTSIDE.to_owned()
                }
                ".." if let Some(location) = self.location_of_top(&folder) => {
                    let folder = String::new();
                    self.note_by_asking(|| Question::Climbing(remaining.to_owned()));
                    match self.reenter(location, remaining) {
                        Some(rest) => attempts.push(Attempt { folder, rest, hops }),
                        None => resolved.leaves_root = true,
                    }
                    return Ok(());
                }
                ".." => folder.truncate(path::parent(&folder).len()),
                _ => {
                    for (entry, kind) in self.folder(&folder)?.named(name) {
                        let found = path::join(&folder, entry);
                        match kind {
                            Kind::Folder => attempts.push(Attempt {
                                folder: found,
                                rest: after.to_owned(),
                                hops,
                            }),
                            Kind::Link if hops < limits::LINK_HOPS => {
                                let onward = format!("{}/{after}", self.read_link(&found)?);
                                self.begin(&folder, &onward, hops + 1, attempts, resolved);
                                resolved.links.push(found);
                            }
                            Kind::File | Kind::Special
                                if after.bytes().all(|byte| byte == b'/') =>
                            {
                                resolved.targets.push((found, kind))
                            }
                            _ => {}
                        }
                    }
                    return Ok(());
                }
            }
            remaining = after;
        }
        resolved.targets.push((folder, Kind::Folder));
        Ok(())
    }

    /// The absolute path of the root or of the main checkout, if `folder` is one of them.
    fn location_of_top(&self, folder: &str) -> Option<&str> {
        match folder {
            "" => Some(&self.location),
            MAIN_CHECKOUT => self.main_location.as_deref(),
            home::OUTSIDE if self.is_home() => Some("/"),
            _ => None,
        }
    }

    /// Walks `reference` by name alone from the absolute path `from`. If it comes back in, gives what is left.
    pub(super) fn reenter(&self, from: &str, reference: &str) -> Option<String> {
        let root = names_in(&self.location);
        let mut position = names_in(from);
        let mut parts = reference.split('/');
        while let Some(part) = parts.next() {
            match part {
                "" | "." => {}
                ".." => drop(position.pop()),
                name => position.push(name),
            }
            if position == root {
                return Some(parts.collect::<Vec<_>>().join("/"));
            }
        }
        if self.is_home() {
            return home::outside(&position);
        }
        self.file_in_main_checkout(&position)
    }

    /// A hook in the main checkout's settings often names its script by an absolute path. Folders
    /// stay outside, and so does what git or an installer wrote.
    fn file_in_main_checkout(&self, position: &[&str]) -> Option<String> {
        let below = position.strip_prefix(names_in(self.main_location.as_ref()?).as_slice())?;
        let is_written = |name: &&str| matches!(*name, ".git" | "node_modules" | ".venv" | "venv");
        if below.iter().any(is_written) {
            return None;
        }
        let mut file = MAIN_CHECKOUT.to_owned();
        for name in below {
            let listing = self.folder(&file).ok()?;
            let (entry, kind) = listing.named(name).next()?;
            if kind != Kind::Folder {
                return Some(path::join(MAIN_CHECKOUT, &below.join("/")));
            }
            file = path::join(&file, entry);
        }
        None
    }
}

fn names_in(path: &str) -> Vec<&str> {
    path.split('/').filter(|part| !part.is_empty()).collect()
}
