//! Finds the items that have changed or gone, as they were last trusted.
//!
//! Each answer leads to two earlier states: the text that the store keeps, and the commit at which
//! it was given. The store's text has credentials hidden, so any bytes count only if their hash is
//! the pinned one. A state is scanned and judged like a checkout, and gives only trusted items.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;

use super::Present;
use crate::detect::{Kind, Mode};
use crate::error::Result;
use crate::graph::{Inventory, Item};
use crate::launch::git::Git;
use crate::launch::opened::{Assessment, Inspect};
use crate::manifest::{self, Snapshot};
use crate::store::{Decision, Standing};
use crate::tree::git::Repository;
use crate::tree::{Content, Disk, Overlay, Searched, Source, Tree, path, sha256};
use crate::trust::ItemState;

/// So many of the latest answers are looked at, and as many of those that trusted something in a changed file.
const MOST_ANSWERS: usize = 5;
/// A file that was trusted before it was committed is looked for in its latest commits.
const MOST_COMMITS: &str = "--max-count=50";

/// What a view does about a trusted item that is gone, and that may have been a guard.
#[derive(Clone, Copy, PartialEq)]
pub enum Losses {
    Restore,
    Accept,
}

pub struct Earlier {
    pub source: Overlay,
    pub inventory: Inventory,
    pub wanted: BTreeSet<usize>,
}

/// What is still looked for.
#[derive(Default)]
struct Needs {
    /// The digests of the items that may be guards.
    digests: HashSet<String>,
    /// Other items that changed, by file, kind and name. Any trusted version will do.
    identities: HashSet<(String, Kind, String)>,
    /// The earliest approvals know only files.
    whole_files: HashSet<String>,
    /// The files in which all of these stand.
    files: HashSet<String>,
}

impl Needs {
    fn of(present: &Present<'_>, wanted: &BTreeSet<usize>, losses: Losses) -> Self {
        let (mut needs, states) = (Self::default(), &present.judged.states);
        let is_open = |index: usize| states[index].is_undecided() && !wanted.contains(&index);
        let mut successors = HashSet::new();
        for absent in &present.judged.absent {
            let is_needed = absent.successor.map_or(losses == Losses::Restore, is_open);
            successors.extend(absent.successor);
            if is_needed {
                needs.files.insert(absent.profile.file.clone());
                if absent.profile.is_of_a_file() {
                    needs.whole_files.insert(absent.profile.file.clone());
                } else {
                    needs.digests.insert(absent.profile.digest.clone());
                }
            }
        }
        for (index, item) in present.inventory.items.iter().enumerate() {
            if states[index] == ItemState::Changed && is_open(index) && !successors.contains(&index)
            {
                needs.files.insert(item.file.clone());
                needs.identities.insert(identity(item));
            }
        }
        needs
    }

    fn is_empty(&self) -> bool {
        self.digests.is_empty() && self.identities.is_empty() && self.whole_files.is_empty()
    }

    /// Gives the places of the items that are needed, which then no longer are.
    fn take_from(&mut self, state: &Assessment, present: &HashSet<&String>) -> BTreeSet<usize> {
        let mut found = BTreeSet::new();
        for (index, item) in state.inventory.items.iter().enumerate() {
            let is_needed = self.digests.contains(&item.digest)
                || self.identities.contains(&identity(item))
                || self.whole_files.contains(&item.file);
            let mut files = item.files.iter().chain([&item.file]);
            if is_needed
                && state.judged.states[index] == ItemState::Trusted
                && !present.contains(&item.digest)
                && !files.any(|it| state.files_against_policy.contains(it))
            {
                found.insert(index);
            }
        }
        for item in found.iter().map(|index| &state.inventory.items[*index]) {
            self.digests.remove(&item.digest);
            self.identities.remove(&identity(item));
            self.whole_files.remove(&item.file);
        }
        found
    }
}

fn identity(item: &Item) -> (String, Kind, String) {
    (item.file.clone(), item.kind, item.name.clone())
}

/// The latest state first. `wanted` has the places of the present items that stay.
pub fn find(
    present: &Present<'_>,
    base: &Overlay,
    wanted: &BTreeSet<usize>,
    losses: Losses,
    inspect: &dyn Inspect,
) -> Result<Vec<Earlier>> {
    let mut needs = Needs::of(present, wanted, losses);
    let mut found = Vec::new();
    if needs.is_empty() {
        return Ok(found);
    }
    let (store, record) = inspect.decisions();
    let digests: HashSet<&String> = present
        .inventory
        .items
        .iter()
        .map(|it| &it.digest)
        .collect();
    let mut commits = HashSet::new();
    for answer in answers_to_search(&Standing::of(record), &needs) {
        for is_commit in [false, true] {
            let source = if needs.is_empty() {
                return Ok(found);
            } else if is_commit {
                let commit = answer.commit.as_ref().filter(|it| commits.insert(*it));
                commit.and_then(|it| committed_state(&record.identity(), it))
            } else if let Some(snapshot) = store.snapshot(record, answer) {
                Some(base.with(&kept_state(&snapshot, answer, present, base, wanted)?))
            } else {
                None
            };
            let Some(source) = source else { continue };
            // A state that cannot be read gives nothing, and its items are then left out.
            let Ok(inventory) = inspect.scan(&source, &present.opened.main_files) else {
                continue;
            };
            let state = inspect.assess(inventory)?;
            let wanted = needs.take_from(&state, &digests);
            if !wanted.is_empty() {
                let inventory = state.inventory;
                found.push(Earlier {
                    source,
                    inventory,
                    wanted,
                });
            }
        }
    }
    Ok(found)
}

/// The latest first.
fn answers_to_search<'a>(standing: &Standing<'a>, needs: &Needs) -> Vec<&'a Decision> {
    let mut numbers = BTreeSet::new();
    for (profile, number) in standing.trusted.values() {
        if needs.files.contains(&profile.file) {
            numbers.insert(*number);
        }
    }
    let numbers: Vec<usize> = numbers.into_iter().rev().take(MOST_ANSWERS).collect();
    let mut answers = Vec::new();
    for (age, answer) in standing.answers.iter().rev().enumerate() {
        if age < MOST_ANSWERS || numbers.contains(&answer.number) {
            answers.push(*answer);
        }
    }
    answers
}

fn committed_state(root: &std::path::Path, commit: &str) -> Option<Overlay> {
    let tracked = Repository::open(root).ok()?.commit(commit).ok()?;
    Some(Overlay::on(Rc::new(tracked)))
}

/// The changes that take the present files back to a snapshot, as far as their bytes can be had.
fn kept_state(
    snapshot: &Snapshot,
    answer: &Decision,
    present: &Present<'_>,
    base: &dyn Source,
    wanted: &BTreeSet<usize>,
) -> Result<BTreeMap<String, Content>> {
    let (mut changes, tree, items) = (
        BTreeMap::new(),
        Tree::unsurveyed(base),
        &present.inventory.items,
    );
    let own_files: HashSet<&String> = items.iter().map(|it| &it.file).collect();
    // What an item reaches only today was not there, or was of no account.
    for index in (0..items.len()).filter(|it| !wanted.contains(it)) {
        for file in items[index]
            .files
            .iter()
            .filter(|it| !own_files.contains(it))
        {
            if snapshot.manifest.file(file).is_none() {
                changes.insert(file.clone(), Content::Absent);
            }
        }
    }
    let git = OnceCell::new();
    for file in snapshot
        .manifest
        .files
        .iter()
        .filter(|it| it.part.is_none())
    {
        let now = present.inventory.files.get(&file.path);
        if now.is_some_and(|it| (&it.sha256, it.mode) == (&file.sha256, file.mode)) {
            continue;
        }
        let content = match (file.mode, Content::read(&tree, &file.path)?) {
            (Mode::Link, Some(_)) => file.link.clone().map(Content::Link),
            (Mode::File | Mode::Executable, Some(_)) => {
                let executable = file.mode == Mode::Executable;
                pinned_bytes(file, snapshot, answer, &git)
                    .map(|bytes| Content::File { bytes, executable })
            }
            _ => None,
        };
        changes.extend(content.map(|it| (file.path.clone(), it)));
    }
    Ok(changes)
}

/// From the store, from the checkout in which the answer was given, or from its git.
fn pinned_bytes(
    file: &manifest::File,
    snapshot: &Snapshot,
    answer: &Decision,
    git: &OnceCell<Option<Git>>,
) -> Option<Vec<u8>> {
    let is_it = |bytes: &Vec<u8>| sha256(bytes) == file.sha256;
    let root = path::to_native(&answer.root);
    let stored = snapshot.texts.get(&file.path).map(|it| path::to_bytes(it));
    let on_disk = || {
        Some(
            Disk::new(&root, Searched::All)
                .read(&file.path)
                .ok()?
                .bytes()?
                .to_vec(),
        )
    };
    if let Some(bytes) = stored.filter(is_it).or_else(|| on_disk().filter(is_it)) {
        return Some(bytes);
    }
    let git = git.get_or_init(|| Git::open(&root).ok()).as_ref()?;
    let changed_in = git.lines(&[
        "rev-list",
        MOST_COMMITS,
        "--branches",
        "HEAD",
        "--",
        &file.path,
    ]);
    // With nothing before the colon, git reads the index.
    let commits = [answer.commit.clone().unwrap_or_default(), String::new()];
    for commit in commits.into_iter().chain(changed_in.unwrap_or_default()) {
        let Ok(blob) = git.bytes(
            &["cat-file", "blob", &format!("{commit}:{}", file.path)],
            b"",
        ) else {
            continue;
        };
        let with_crlf = path::to_bytes(&path::from_bytes(&blob).replace('\n', "\r\n"));
        if let Some(bytes) = [blob, with_crlf].into_iter().find(is_it) {
            return Some(bytes);
        }
    }
    None
}
