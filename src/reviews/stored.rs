//! Finds the items on the disk that git's index holds too, perhaps with other line ends.
//!
//! A review names an item as git stores it. Under `core.autocrlf`, and on Windows, which has no
//! executable bit, the same item has another digest on the disk.

use std::collections::HashMap;
use std::path::Path;

use crate::detect::{Catalog, Mode, Start};
use crate::graph::{self, Inventory, Item};
use crate::tree::git::{Repository, Tracked, with_crlf};
use crate::tree::{Source, Tree, sha256};

/// Whether any item can differ from its stored form. It spares most checkouts a second scan.
pub fn may_be_converted(on_disk: &Inventory) -> bool {
    let mut texts = on_disk.files.values().filter_map(|it| it.text.as_deref());
    cfg!(windows) || texts.any(|it| crate::formats::text::contains(it, "\r\n"))
}

/// By its digest on the disk, each staged item's digest in the index. Without an index there are none.
pub fn stored_digests(
    root: &Path,
    on_disk: &Inventory,
    catalog: &Catalog,
) -> HashMap<String, String> {
    let mut digests = HashMap::new();
    let Ok(index) = Repository::open(root).and_then(|it| it.staged()) else {
        return digests;
    };
    let Ok(stored) =
        Tree::survey(&index).and_then(|tree| graph::scan(&tree, catalog, &Start::default()))
    else {
        return digests;
    };
    let mut by_place: HashMap<_, Vec<&Item>> = HashMap::new();
    for item in &stored.items {
        by_place
            .entry((&item.file, &item.route, item.kind, item.line))
            .or_default()
            .push(item);
    }
    let files = on_disk
        .files
        .keys()
        .filter(|it| is_checkout_of(it, on_disk, &stored, &index));
    let unedited: std::collections::HashSet<&String> = files.collect();
    for item in &on_disk.items {
        let candidates = by_place.get(&(&item.file, &item.route, item.kind, item.line));
        let candidates = candidates.map_or(&[][..], Vec::as_slice);
        if candidates.iter().any(|it| it.digest == item.digest) {
            digests.insert(item.digest.clone(), item.digest.clone());
        } else if let [twin] = candidates
            && item
                .files
                .iter()
                .chain([&item.file])
                .all(|it| unedited.contains(it))
            && does_the_same(item, twin)
        {
            digests.insert(item.digest.clone(), twin.digest.clone());
        }
    }
    digests
}

/// A carriage return can change what a shell script does.
fn does_the_same(one: &Item, other: &Item) -> bool {
    (&one.files, &one.gaps, &one.signs, &one.packages)
        == (&other.files, &other.gaps, &other.signs, &other.packages)
}

fn is_checkout_of(file: &str, on_disk: &Inventory, stored: &Inventory, index: &Tracked) -> bool {
    let Some((here, there)) = on_disk.files.get(file).zip(stored.files.get(file)) else {
        return false;
    };
    let has_lost_its_bit =
        cfg!(windows) && (there.mode, here.mode) == (Mode::Executable, Mode::File);
    let is_converted = || {
        let blob = index.read(file).ok();
        blob.is_some_and(|it| {
            it.bytes()
                .is_some_and(|bytes| sha256(&with_crlf(bytes)) == here.sha256)
        })
    };
    (here.mode == there.mode || has_lost_its_bit)
        && (&here.part, &here.flags) == (&there.part, &there.flags)
        && (here.sha256 == there.sha256 || is_converted())
}
