//! Chooses what to mount, and where.
//!
//! An agent's own folder is covered whole. That keeps new files out of it, holds when a file in it
//! is replaced, and lets a prompt be a link to nothing: a blank one would still put its name before
//! the model. Any other file is covered by itself, and never with a link, since a link as a mount
//! point breaks the agents' sandboxes.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::{Error, Result};
use crate::platform::namespace::StandIn;
use crate::tree::{Content, Kind, Skip, Tree, path};

/// Nobody can make a file there.
const NOWHERE: &str = "/proc/trustcheck/left-out";
/// These also hold ordinary work, so only the folders in them are covered.
const SHARED_FOLDERS: [&str; 3] = [".github", ".github/workflows", ".config"];

/// What a view wants at one path.
pub enum Wanted {
    Content(Content),
    /// The file as it is now, whatever happens to the real one.
    Unchanging,
}

/// The masks for one checkout.
#[derive(Default)]
pub struct Masks {
    /// The outer ones come first.
    pub mounts: BTreeMap<String, StandIn>,
    /// Every file that is not the real one.
    pub files: BTreeSet<String>,
    /// Those of them that differ from the real one.
    pub differing: BTreeMap<String, Content>,
    /// Those of them that stand for no file.
    pub placeholders: BTreeSet<String>,
}

pub struct Masking<'a> {
    /// The checkout as the agent would see it without these masks.
    pub tree: &'a Tree<'a>,
    pub wanted: &'a BTreeMap<String, Wanted>,
    /// The wanted files that an agent loads by itself.
    pub config: &'a BTreeSet<String>,
    pub is_tracked: &'a dyn Fn(&str) -> bool,
    /// What agents must find in a folder that they cannot write.
    pub expected: &'a [&'a String],
}

impl Masking<'_> {
    pub fn masks(&self) -> Result<Masks> {
        let mut by_folder: BTreeMap<Option<&str>, Vec<&String>> = BTreeMap::new();
        for file in self.wanted.keys() {
            by_folder
                .entry(self.folder_to_cover(file)?)
                .or_default()
                .push(file);
        }
        let mut masks = Masks::default();
        for (folder, files) in by_folder {
            let mut needs_folder = false;
            for file in &files {
                needs_folder |= self.config.contains(*file) || !self.can_cover_alone(file)?;
            }
            if let Some(folder) = folder.filter(|_| needs_folder) {
                let files = files.into_iter().map(String::as_str).collect();
                let stand_in = self.folder(folder, &files, &mut masks)?;
                masks.mounts.insert(folder.to_owned(), stand_in);
                continue;
            }
            for file in files {
                if !self.can_cover_alone(file)? {
                    return Err(Error::new(
                        format!("a mount cannot put {file} back"),
                        "Restore it, or decide on it with `trustcheck approve`.",
                    ));
                }
                let stand_in = self.file(file, blank(file), &mut masks)?;
                masks.mounts.insert(file.clone(), stand_in);
            }
        }
        Ok(masks)
    }

    fn kind(&self, file: &str) -> Result<Option<Kind>> {
        let parent = path::parent(file);
        if !parent.is_empty() && self.kind(parent)? != Some(Kind::Folder) {
            return Ok(None);
        }
        Ok(self.tree.folder(parent)?.kind_of(path::name(file)))
    }

    /// A mount needs something to lie on.
    fn can_cover_alone(&self, file: &str) -> Result<bool> {
        let is_link = matches!(
            self.wanted.get(file),
            Some(Wanted::Content(Content::Link(_)))
        );
        Ok(!is_link && self.kind(file)?.is_some())
    }

    /// The outermost folder around a file that is an agent's own, or a skill's.
    fn folder_to_cover<'f>(&self, file: &'f str) -> Result<Option<&'f str>> {
        let mut found = None;
        for folder in path::ancestors(path::parent(file)).filter(|it| !it.is_empty()) {
            if self.kind(folder)? != Some(Kind::Folder) {
                continue;
            }
            if self.stays_real(folder)? {
                break;
            }
            let is_shared = |it: &str| {
                SHARED_FOLDERS
                    .iter()
                    .any(|name| it == *name || it.ends_with(&format!("/{name}")))
            };
            let is_agents = path::name(folder).starts_with('.') || is_shared(path::parent(folder));
            let is_skill = self.wanted.contains_key(&path::join(folder, "SKILL.md"));
            if is_agents && !is_shared(folder) || is_skill || folder.ends_with(".git/hooks") {
                found = Some(folder);
            }
        }
        Ok(found)
    }

    /// Git's own folder, another checkout and what is installed are too large or too busy to copy.
    fn stays_real(&self, folder: &str) -> Result<bool> {
        let (name, listing) = (path::name(folder), self.tree.folder(folder)?);
        let is_installed =
            Skip::suggested_by(name, &listing).is_some_and(|it| it != Skip::Worktree);
        Ok(name == ".git" || is_installed || listing.kind_of(".git").is_some())
    }

    /// `files` are the wanted ones that this mask is for.
    fn folder(&self, folder: &str, files: &BTreeSet<&str>, masks: &mut Masks) -> Result<StandIn> {
        let mut names: BTreeMap<String, Kind> = BTreeMap::new();
        for file in self
            .expected
            .iter()
            .filter(|it| folder.ends_with(path::parent(it)))
        {
            names.insert(path::name(file).to_owned(), Kind::File);
        }
        let prefix = format!("{folder}/");
        for file in files
            .range(prefix.as_str()..)
            .map_while(|it| it.strip_prefix(&prefix))
        {
            match file.split_once('/') {
                Some((name, _)) => names.insert(name.to_owned(), Kind::Folder),
                None => names.insert(file.to_owned(), Kind::File),
            };
        }
        let ours = names.clone();
        if self.kind(folder)?.is_some() {
            let listing = self.tree.folder(folder)?;
            names.extend(
                listing
                    .entries()
                    .map(|(name, kind)| (name.to_owned(), kind)),
            );
        }
        let mut entries = Vec::new();
        for (name, kind) in names {
            let child = path::join(folder, &name);
            let stand_in = match (kind, self.wanted.get(&child)) {
                (Kind::Folder, _) if ours.contains_key(&name) => {
                    self.folder(&child, files, masks)?
                }
                (Kind::Folder, _) if self.tree.folder(&child).is_ok_and(|it| it.len() == 0) => {
                    StandIn::Folder(Vec::new())
                }
                (Kind::Folder | Kind::Special, _) => StandIn::Real,
                (_, Some(Wanted::Content(Content::Absent))) if !(self.is_tracked)(&child) => {
                    continue;
                }
                (Kind::File, _) if path::extension(&name) != "md" => {
                    self.file(&child, blank(&child), masks)?
                }
                _ => self.file(&child, Content::Link(NOWHERE.to_owned()), masks)?,
            };
            entries.push((path::to_native(&name).into(), stand_in));
        }
        Ok(StandIn::Folder(entries))
    }

    /// `placeholder` is what it gets if it is to be absent. Git needs something there, or it would
    /// switch branches and leave the real file behind.
    fn file(&self, file: &str, placeholder: Content, masks: &mut Masks) -> Result<StandIn> {
        masks.files.insert(file.to_owned());
        let (mut content, differs) = match self.wanted.get(file) {
            Some(Wanted::Content(content)) => (content.clone(), true),
            _ => match Content::read(self.tree, file) {
                Ok(Some(content)) => (content, false),
                _ => return Ok(StandIn::Real),
            },
        };
        let is_absent = content == Content::Absent;
        if is_absent {
            masks.placeholders.insert(file.to_owned());
            content = placeholder;
        }
        if differs || is_absent {
            masks.differing.insert(file.to_owned(), content.clone());
        }
        Ok(match content {
            Content::File { bytes, executable } => StandIn::File { bytes, executable },
            Content::Link(target) => StandIn::Link(path::to_native(&target).into()),
            Content::Absent => StandIn::Real,
        })
    }
}

/// Several agents refuse to start on a JSON file that is empty.
fn blank(file: &str) -> Content {
    let is_json = matches!(path::extension(file).as_str(), "json" | "jsonc" | "json5");
    Content::File {
        bytes: if is_json {
            b"{}\n".to_vec()
        } else {
            Vec::new()
        },
        executable: false,
    }
}
