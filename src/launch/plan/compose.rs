//! Puts together the files that hold exactly the wanted items of several versions of a checkout.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::cut::{self, Selection};
use crate::error::Result;
use crate::graph::{Inventory, Item, PinnedFile};
use crate::tree::{Content, Source, Tree, path};

/// The checkout as it is, or as it once was.
pub struct Version<'a> {
    tree: Tree<'a>,
    pub inventory: &'a Inventory,
    /// The places of the items that the view should have.
    pub wanted: BTreeSet<usize>,
}

impl<'a> Version<'a> {
    pub fn new(source: &'a dyn Source, inventory: &'a Inventory, wanted: BTreeSet<usize>) -> Self {
        Self {
            tree: Tree::unsurveyed(source),
            inventory,
            wanted,
        }
    }

    pub fn wanted_items(&self) -> impl Iterator<Item = &'a Item> {
        self.wanted
            .iter()
            .map(|index| &self.inventory.items[*index])
    }

    /// The items that stand in a file, each with whether it is wanted.
    fn items_in(&self, file: &str) -> Vec<(&'a Item, bool)> {
        let items = &self.inventory.items;
        let start = items.partition_point(|item| item.file.as_str() < file);
        let places = (start..items.len()).take_while(|index| items[*index].file == file);
        places
            .map(|index| (&items[index], self.wanted.contains(&index)))
            .collect()
    }

    fn pinned_keys(&self, file: &str) -> Option<&'a [String]> {
        self.inventory.files.get(file)?.part.as_deref()
    }

    fn read(&self, file: &str) -> Result<Option<Content>> {
        Content::read(&self.tree, file)
    }
}

#[derive(Default)]
pub struct Composed {
    /// Only the files that differ from the present ones.
    pub changes: BTreeMap<String, Content>,
    /// Those of them that we wrote, and that no version has in this spelling.
    pub rewritten: HashSet<String>,
}

/// `versions` starts with the present one. Of the files that hold unwanted items, only `to_clean` are
/// changed: the others may no longer be loaded once those are.
///
/// The result is a best attempt. Only a scan of it tells which items it really has.
pub fn compose(versions: &[Version<'_>], to_clean: &BTreeSet<String>) -> Result<Composed> {
    let mut composed = Composed::default();
    let Some((present, earlier)) = versions.split_first() else {
        return Ok(composed);
    };
    // A file that two items reach can have only one content, and the later version's counts.
    let mut taken: HashMap<&str, &PinnedFile> = HashMap::new();
    for file in present.wanted_items().flat_map(|item| &item.files) {
        taken.extend(
            present
                .inventory
                .files
                .get(file)
                .map(|pin| (file.as_str(), pin)),
        );
    }
    let mut own_files: BTreeSet<&str> = to_clean.iter().map(String::as_str).collect();
    let mut contents = BTreeMap::new();
    for version in earlier {
        for item in version.wanted_items() {
            own_files.insert(&item.file);
            for file in &item.files {
                // Of a file that is pinned in part, most is the user's present work.
                let pin = version
                    .inventory
                    .files
                    .get(file)
                    .filter(|it| it.part.is_none());
                if let Some(pin) = pin.filter(|_| !taken.contains_key(file.as_str())) {
                    taken.insert(file, pin);
                    contents.extend(version.read(file)?.map(|it| (file.as_str(), it)));
                }
            }
        }
    }
    for file in own_files {
        let is_wanted_itself =
            |it: &Version<'_>| it.items_in(file).iter().any(|(_, wanted)| *wanted);
        // An earlier item's script may be an unwanted item by itself today.
        if !contents.contains_key(file) || versions.iter().any(is_wanted_itself) {
            contents.insert(file, own_file(versions, file, &mut composed.rewritten)?);
        }
    }
    for (file, content) in contents {
        let is_change = match present.read(file)? {
            Some(now) => now != content,
            // Something is in its way, or it is too large to hold.
            None => content == Content::Absent || present.inventory.files.contains_key(file),
        };
        if is_change {
            composed.changes.insert(file.to_owned(), content);
        }
    }
    Ok(composed)
}

/// The content of a file in which items stand.
fn own_file(
    versions: &[Version<'_>],
    file: &str,
    rewritten: &mut HashSet<String>,
) -> Result<Content> {
    let present = &versions[0];
    let items: Vec<_> = versions.iter().map(|it| it.items_in(file)).collect();
    let wanted = items.iter().flatten().filter(|(_, is_wanted)| *is_wanted);
    let wanted: HashSet<&String> = wanted.map(|(item, _)| &item.digest).collect();
    let is_part = present.pinned_keys(file).is_some();
    if wanted.is_empty() && !is_part && !is_git_config(file) {
        return Ok(Content::Absent);
    }
    let mut clean_version = None;
    for (position, (version, items)) in versions.iter().zip(&items).enumerate() {
        let is_clean = !items.is_empty() && items.iter().all(|(it, _)| wanted.contains(&it.digest));
        if is_clean
            && (position == 0 || !is_part)
            && let Some(content) = version.read(file)?
        {
            if items.len() == wanted.len() {
                return Ok(content);
            }
            clean_version.get_or_insert(content);
        }
    }
    let fallback = clean_version.unwrap_or(Content::Absent);
    let (bytes, executable) = match present.read(file)? {
        Some(Content::File { bytes, executable }) => (bytes, executable),
        Some(Content::Absent) => (b"{}".to_vec(), false),
        _ => return Ok(fallback),
    };
    let new_bytes = if is_git_config(file) {
        let names = present
            .inventory
            .capabilities
            .iter()
            .filter(|it| it.file == file);
        let mut keys: Vec<String> = names.map(|it| it.name.clone()).collect();
        keys.extend_from_slice(present.pinned_keys(file).unwrap_or_default());
        Some(cut::git_config_without(&bytes, &keys))
    } else {
        cut::compose(file, &selections(versions, &items, file, bytes)?)
    };
    Ok(match new_bytes {
        None => fallback,
        Some(bytes) if bytes.is_empty() => Content::Absent,
        Some(bytes) => {
            rewritten.insert(file.to_owned());
            Content::File { bytes, executable }
        }
    })
}

fn selections<'a>(
    versions: &[Version<'a>],
    items: &[Vec<(&'a Item, bool)>],
    file: &str,
    present_bytes: Vec<u8>,
) -> Result<Vec<Selection<'a>>> {
    let mut selections = Vec::new();
    let mut present_bytes = Some(present_bytes);
    for (version, items) in versions.iter().zip(items) {
        let (bytes, is_present) = match present_bytes.take() {
            Some(bytes) => (bytes, true),
            None if !items.iter().any(|(_, is_wanted)| *is_wanted) => continue,
            None => match version.read(file)? {
                Some(Content::File { bytes, .. }) => (bytes, false),
                _ => continue,
            },
        };
        let mut selection = Selection {
            bytes,
            taken: Vec::new(),
            left: Vec::new(),
            takes_rest: is_present && !items.is_empty(),
            pinned_keys: version.pinned_keys(file),
        };
        let mut rests = Vec::new();
        for (item, is_wanted) in items {
            match (&item.lines, is_wanted) {
                (None, _) => rests.push(*is_wanted),
                (Some(_), true) => selection.taken.push(&item.route),
                (Some(_), false) => selection.left.push(&item.route),
            }
        }
        if !rests.is_empty() {
            selection.takes_rest = !rests.contains(&false);
        }
        selections.push(selection);
    }
    Ok(selections)
}

fn is_git_config(file: &str) -> bool {
    matches!(path::name(file), "config" | "config.worktree")
        && file.split('/').any(|it| it == ".git")
}
