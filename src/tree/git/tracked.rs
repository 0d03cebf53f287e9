//! The files of an index or a commit, as a [`Source`].

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::attributes::{AttributeFiles, Found};
use super::{Objects, conversion};
use crate::error::{Error, Result};
use crate::limits;
use crate::tree::{Blob, Folder, Kind, ROOT, Skip, Source, Survey, path};

const TYPE_BITS: u32 = 0o170_000;
pub const FILE: u32 = 0o100_644;
pub const EXECUTABLE: u32 = 0o100_755;
pub const LINK: u32 = 0o120_000;
const SUBMODULE: u32 = 0o160_000;

const STAGE_BITS: u32 = 0x3000;
const ASSUME_UNCHANGED: u32 = 0x8000;
const INTENT_TO_ADD: u32 = 1 << 29;
const SKIP_WORKTREE: u32 = 1 << 30;

#[derive(Default)]
pub struct Entry {
    pub mode: u32,
    pub id: String,
    /// An index entry's flags, with the extended ones in the upper half.
    pub flags: u32,
    /// The file as it was when git last compared it.
    pub seen: Option<Stamp>,
}

/// Each field is cut to the 32 bits that the index keeps.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp {
    pub seconds: u32,
    pub nanoseconds: u32,
    pub size: u32,
}

impl Entry {
    pub fn is_link(&self) -> bool {
        self.mode & TYPE_BITS == LINK
    }

    pub fn is_submodule(&self) -> bool {
        self.mode & TYPE_BITS == SUBMODULE
    }

    fn kind(&self) -> Kind {
        match self.mode & TYPE_BITS {
            SUBMODULE => Kind::Folder,
            LINK => Kind::Link,
            _ => Kind::File,
        }
    }

    pub fn is_executable(&self) -> bool {
        self.mode & 0o100 != 0
    }

    pub fn is_unmerged(&self) -> bool {
        self.flags & STAGE_BITS != 0
    }

    /// Git has been told not to look at the file, as outside a sparse checkout.
    pub fn ignores_disk(&self) -> bool {
        self.flags & (ASSUME_UNCHANGED | SKIP_WORKTREE) != 0
    }
}

#[derive(Default)]
pub struct Entries {
    pub by_path: BTreeMap<String, Entry>,
    cost: usize,
}

impl Entries {
    /// Refuses what git would refuse to check out, since no checkout could then tell what it means.
    pub fn add(&mut self, name: &[u8], entry: Entry) -> Result<()> {
        self.charge(name)?;
        let name = path::from_bytes(name).into_owned();
        let is_repeated = self.by_path.contains_key(&name) && !entry.is_unmerged();
        if is_repeated
            || name
                .split('/')
                .any(|part| matches!(part, "" | "." | ".." | ".git"))
        {
            return Err(malformed(&name));
        }
        self.by_path.insert(name, entry);
        Ok(())
    }

    /// A few trees that hold one another many times over stand for billions of paths.
    pub fn charge(&mut self, name: &[u8]) -> Result<()> {
        self.cost += 1 + name.len() / 128;
        if name.len() > limits::PATH_BYTES {
            return Err(Error::past_limit(
                "git tracks a path that has too many bytes",
                limits::PATH_BYTES,
            ));
        }
        if self.cost > limits::TRACKED_PATHS {
            return Err(Error::past_limit(
                "git tracks too many paths",
                limits::TRACKED_PATHS,
            ));
        }
        Ok(())
    }
}

pub struct Tracked {
    entries: Rc<BTreeMap<String, Entry>>,
    objects: Rc<dyn Objects>,
    form: Form,
    attributes: AttributeFiles,
    unknown_checkouts: RefCell<BTreeMap<String, String>>,
}

/// Which bytes a read gives, where attributes make a checkout differ from the blob.
#[derive(Clone, Copy)]
pub(super) enum Form {
    CheckedOut,
    /// A lock's hashes are of what git stores. Its descriptions are of that text in the file's
    /// encoding, since an encoding can make any text of any other.
    Locked,
}

impl Tracked {
    pub(super) fn new(entries: Entries, objects: Rc<dyn Objects>) -> Result<Self> {
        let mut entries = entries.by_path;
        // `git add -N` stages nothing.
        entries.retain(|_, entry| entry.flags & INTENT_TO_ADD == 0);
        let holds_others = |name: &&String| {
            let prefix = format!("{name}/");
            entries
                .range(prefix.clone()..)
                .next()
                .is_some_and(|(next, _)| next.starts_with(&prefix))
        };
        match entries.keys().find(holds_others) {
            Some(name) if entries[name].is_unmerged() => Err(unmerged(name)),
            Some(name) => Err(malformed(name)),
            None => Ok(Self::of(Rc::new(entries), objects, Form::CheckedOut)),
        }
    }

    pub(super) fn of(
        entries: Rc<BTreeMap<String, Entry>>,
        objects: Rc<dyn Objects>,
        form: Form,
    ) -> Self {
        Self {
            entries,
            objects,
            form,
            attributes: AttributeFiles::default(),
            unknown_checkouts: RefCell::default(),
        }
    }

    /// The same files, as a lock hashes them.
    pub fn for_lock(&self) -> Self {
        Self::of(
            Rc::clone(&self.entries),
            Rc::clone(&self.objects),
            Form::Locked,
        )
    }

    /// The files read so far whose checkout cannot be foreseen, each with the reason. The reads gave their blobs.
    pub fn unknown_checkouts(&self) -> BTreeMap<String, String> {
        self.unknown_checkouts.borrow().clone()
    }

    pub(super) fn stored(&self, file: &str) -> Result<Blob> {
        let entry = self.entry(file)?;
        self.objects.blob(&entry.id, entry.is_executable()).map_err(|cause| {
            Error::new(
                format!("cannot read {file} from git (object {}): {cause}", entry.id),
                "What cannot be read cannot be trusted, and trustcheck never fetches. In a partial clone, \
                 run `git fetch --refetch --no-filter`.",
            )
        })
    }

    fn entry(&self, file: &str) -> Result<&Entry> {
        match self.entries.get(file) {
            Some(entry) if !entry.is_unmerged() => Ok(entry),
            _ => Err(unmerged(file)),
        }
    }

    fn attributes_of(&self, file: &str) -> Result<Found> {
        let read = |name: &str| match self.entries.get(name) {
            Some(entry) if !entry.is_submodule() => self.stored(name).map(Some),
            _ => Ok(None),
        };
        self.attributes.find(file, &read)
    }

    /// What git would store for these bytes on the disk, as far as the file's encoding goes.
    pub(super) fn decoded(&self, file: &str, on_disk: Blob) -> Result<Blob> {
        if let (Found::Attributes(attributes), Some(bytes)) =
            (self.attributes_of(file)?, on_disk.bytes())
            && let Some(text) = conversion::decode(bytes, &attributes)
        {
            return Ok(Blob::of(text.into_bytes(), on_disk.executable));
        }
        Ok(on_disk)
    }

    /// What a read gives for a file of which git stores these bytes.
    pub(super) fn in_form(&self, file: &str, stored: Blob) -> Result<Blob> {
        let bytes = match self.convert(file, &stored)? {
            None => return Ok(stored),
            Some(Ok(bytes)) => bytes,
            Some(Err(reason)) => {
                let mut unknown = self.unknown_checkouts.borrow_mut();
                unknown.insert(file.to_owned(), reason);
                return Ok(stored);
            }
        };
        let converted =
            Blob::read(&bytes[..], bytes.len() as u64, stored.executable).map_err(|cause| {
                Error::new(format!("cannot convert {file}: {cause}"), "Check again.")
            })?;
        Ok(match self.form {
            Form::CheckedOut => converted,
            Form::Locked => converted.with_hash_of(&stored),
        })
    }

    /// Nothing if the blob is written out as it is.
    fn convert(&self, file: &str, stored: &Blob) -> Result<Option<conversion::Converted>> {
        let attributes = match self.attributes_of(file)? {
            Found::Attributes(attributes) if conversion::is_asked_for(&attributes) => attributes,
            Found::Attributes(_) | Found::Nothing => return Ok(None),
            Found::Unclear(reason) => return Ok(Some(Err(reason))),
        };
        Ok(Some(match (stored.bytes(), self.form) {
            (None, _) => Err("git converts it, and it is too large to follow that".to_owned()),
            (Some(bytes), Form::CheckedOut) => {
                conversion::check_out(bytes, &self.entry(file)?.id, &attributes)
            }
            (Some(bytes), Form::Locked) => conversion::encode(bytes, &attributes),
        }))
    }

    fn submodules(&self) -> impl Iterator<Item = &String> {
        self.entries
            .iter()
            .filter(|(_, entry)| entry.is_submodule())
            .map(|(name, _)| name)
    }
}

impl Source for Tracked {
    fn survey(&self) -> Result<Survey> {
        let mut folders: BTreeMap<&str, Folder> = BTreeMap::from([("", Folder::default())]);
        for (name, entry) in self.entries.iter() {
            let mut kind = entry.kind();
            for child in path::ancestors(name) {
                let is_known = folders.contains_key(path::parent(child));
                folders
                    .entry(path::parent(child))
                    .or_default()
                    .push(path::name(child), kind);
                if is_known {
                    break;
                }
                kind = Kind::Folder;
            }
        }
        Ok(Survey {
            folders: folders
                .into_iter()
                .map(|(name, folder)| (name.to_owned(), folder))
                .collect(),
            skipped: self
                .submodules()
                .map(|name| (name.clone(), Skip::Submodule))
                .collect(),
        })
    }

    /// A submodule is empty: its files are never read, so that the result is the same in every clone.
    fn list(&self, folder: &str) -> Result<Folder> {
        let prefix = path::join(folder, "");
        let below = self
            .entries
            .range(prefix.clone()..)
            .map_while(|(name, entry)| Some((name.strip_prefix(&prefix)?, entry)));
        let mut children: Vec<(&str, Kind)> = below
            .map(|(rest, entry)| {
                rest.split_once('/')
                    .map_or((rest, entry.kind()), |(name, _)| (name, Kind::Folder))
            })
            .collect();
        children.dedup();
        let mut listing = Folder::default();
        children
            .into_iter()
            .for_each(|(name, kind)| listing.push(name, kind));
        Ok(listing)
    }

    fn read(&self, file: &str) -> Result<Blob> {
        self.in_form(file, self.stored(file)?)
    }

    fn read_link(&self, link: &str) -> Result<String> {
        let blob = self.stored(link)?;
        let target = blob
            .bytes()
            .filter(|bytes| bytes.len() <= limits::PATH_BYTES && !bytes.contains(&0));
        target
            .map(|bytes| path::from_bytes(bytes).into_owned())
            .ok_or_else(|| malformed(link))
    }

    /// Tracked content lies nowhere, so no absolute path leads into it.
    fn location(&self) -> String {
        ROOT.to_owned()
    }

    /// Attributes can change what a checkout makes of a blob.
    fn content_id(&self, file: &str) -> Option<String> {
        let id = |name: &str| {
            self.entries
                .get(name)
                .map(|it| (it.mode, &it.id, it.is_unmerged()))
        };
        let attributes =
            path::ancestors(path::parent(file)).map(|it| id(&path::join(it, ".gitattributes")));
        Some(crate::tree::hash_of(&(
            id(file)?,
            attributes.collect::<Vec<_>>(),
        )))
    }

    fn submodule_commit(&self, folder: &str) -> Option<&str> {
        self.entries.get(folder).map(|entry| entry.id.as_str())
    }
}

fn malformed(name: &str) -> Error {
    Error::new(
        format!("git holds {name} in a form that no checkout can have"),
        "Treat the repository as hostile.",
    )
}

fn unmerged(name: &str) -> Error {
    Error::new(
        format!("{name} has a merge conflict"),
        "Resolve it and `git add` it first.",
    )
}
