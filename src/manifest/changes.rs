//! The difference between two snapshots.

use std::collections::{BTreeMap, HashSet, VecDeque};

use super::{Capability, File, Item, Manifest, Profile, Snapshot};
use crate::rules::Finding;

const FIRST_REVISION_WITH_MATCHERS: u32 = 2;

#[derive(Clone, Copy, Debug)]
pub enum Change<T> {
    Added(T),
    Removed(T),
    Changed { old: T, new: T },
}

impl<T: Copy> Change<T> {
    pub fn word(self) -> &'static str {
        match self {
            Self::Added(_) => "added",
            Self::Removed(_) => "removed",
            Self::Changed { .. } => "changed",
        }
    }

    pub fn before(self) -> Option<T> {
        match self {
            Self::Added(_) => None,
            Self::Removed(old) | Self::Changed { old, .. } => Some(old),
        }
    }

    pub fn after(self) -> Option<T> {
        match self {
            Self::Removed(_) => None,
            Self::Added(new) | Self::Changed { new, .. } => Some(new),
        }
    }

    /// The item as it is now, or as it last was.
    pub fn latest(self) -> T {
        match self {
            Self::Added(item) | Self::Removed(item) | Self::Changed { new: item, .. } => item,
        }
    }
}

#[derive(Clone)]
pub struct Changes<'a> {
    pub old: &'a Snapshot,
    pub new: &'a Snapshot,
    pub files: Vec<Change<&'a File>>,
    pub capabilities: Vec<Change<&'a Capability>>,
    /// Items that the old snapshot did not have.
    pub items: Vec<&'a Item>,
    /// Trusted items that are gone, although the old snapshot does not have them either.
    pub lost: Vec<&'a Profile>,
    /// Findings that the old snapshot did not have.
    pub findings: Vec<&'a Finding>,
    pub earlier_findings: Vec<&'a Finding>,
}

impl<'a> Changes<'a> {
    pub fn between(old: &'a Snapshot, new: &'a Snapshot) -> Self {
        let files = changed_files(&old.manifest, &new.manifest);
        // An unchanged file can gain a capability, when something begins to load it in a new way.
        let mut paths: Vec<&str> = old
            .manifest
            .files
            .iter()
            .chain(&new.manifest.files)
            .map(|file| file.path.as_str())
            .collect();
        paths.sort_unstable();
        paths.dedup();
        let capabilities = match files.is_empty() {
            true => Vec::new(),
            false => paths
                .into_iter()
                .flat_map(|path| changed_capabilities(old, new, path))
                .collect(),
        };
        let identity = |finding: &'a Finding| {
            (
                &finding.rule,
                finding.severity,
                &finding.file,
                &finding.message,
            )
        };
        let known: HashSet<_> = old.manifest.findings.iter().map(identity).collect();
        let (earlier_findings, findings) = new
            .manifest
            .findings
            .iter()
            .partition(|finding| known.contains(&identity(finding)));
        Self {
            old,
            new,
            items: new_items(&old.manifest, &new.manifest, &files),
            lost: Vec::new(),
            files,
            capabilities,
            findings,
            earlier_findings,
        }
    }

    /// Keeps only what bears on a question: the items that it asks about, and the losses.
    pub fn narrowed_to(mut self, asked: Vec<&'a Item>, lost: &'a [Profile]) -> Self {
        let (old, new) = (&self.old.manifest, &self.new.manifest);
        let mut files: HashSet<&String> = asked.iter().flat_map(|it| it.all_files()).collect();
        let own_files: HashSet<&String> = asked
            .iter()
            .map(|it| &it.file)
            .chain(lost.iter().map(|it| &it.file))
            .collect();
        files.extend(&own_files);
        // What an earlier version reached, and nothing reaches now, is part of the change.
        for earlier in old.items.iter().filter(|it| own_files.contains(&it.file)) {
            files.extend(earlier.files.iter().filter(|it| new.file(it).is_none()));
        }
        self.files.retain(|it| files.contains(&it.latest().path));

        let place = |found: &'a Capability| (&found.file, found.line, &found.name, &found.value);
        let capabilities = |item: &'a Item| {
            item.capabilities
                .iter()
                .map(move |it| &new.capabilities[*it])
        };
        let shown: HashSet<_> = asked
            .iter()
            .flat_map(|it| capabilities(it))
            .map(place)
            .collect();
        let mut decided: HashSet<_> = new.items.iter().flat_map(capabilities).map(place).collect();
        decided.retain(|it| !shown.contains(it));
        self.capabilities.retain(|it| {
            files.contains(&it.latest().file)
                && it
                    .after()
                    .is_none_or(|found| !decided.contains(&place(found)))
        });

        let mut decided_lines: HashSet<(&String, u32)> =
            decided.iter().map(|it| (it.0, it.1)).collect();
        for (file, line, ..) in &shown {
            decided_lines.remove(&(*file, *line));
        }
        let reached: HashSet<&String> = asked.iter().flat_map(|it| &it.files).collect();
        // A finding about a whole file stands on its first line, whatever else does.
        let bears = |it: &&Finding| {
            let is_elsewhere = it.line > 1
                && !reached.contains(&it.file)
                && decided_lines.contains(&(&it.file, it.line));
            files.contains(&it.file) && !is_elsewhere
        };
        self.findings.retain(bears);
        self.earlier_findings.retain(bears);

        self.items = asked;
        self.show_unseen(lost);
        self
    }

    /// Nothing that is asked about may be missing from the screen, whatever the old snapshot holds.
    fn show_unseen(&mut self, lost: &'a [Profile]) {
        let new = &self.new.manifest;
        let mut changed: HashSet<&String> = self.files.iter().map(|it| &it.latest().path).collect();
        let old_digests: HashSet<&String> = self
            .old
            .manifest
            .items
            .iter()
            .map(|it| &it.digest)
            .collect();
        let is_shown = |it: &Profile| {
            changed.contains(&it.file)
                && (old_digests.contains(&it.digest) || new.file(&it.file).is_none())
        };
        self.lost = lost.iter().filter(|it| !is_shown(it)).collect();
        for item in &self.items {
            if !item.all_files().any(|file| changed.contains(file)) {
                changed.insert(&item.file);
                self.files.extend(new.file(&item.file).map(Change::Added));
                let own = item.capabilities.iter().map(|it| &new.capabilities[*it]);
                self.capabilities.extend(own.map(Change::Added));
            }
        }
    }

    /// The text before and after, with nothing standing for an absent file. `None` if either cannot be shown.
    pub fn texts(&self, change: Change<&File>) -> Option<(&'a str, &'a str)> {
        let text = |snapshot: &'a Snapshot, file: Option<&File>| match file {
            Some(file) if file.link.is_none() => snapshot.texts.get(&file.path).map(String::as_str),
            _ => Some(""),
        };
        Some((
            text(self.old, change.before())?,
            text(self.new, change.after())?,
        ))
    }
}

fn new_items<'a>(old: &Manifest, new: &'a Manifest, files: &[Change<&File>]) -> Vec<&'a Item> {
    let known: HashSet<&String> = old.items.iter().map(|item| &item.digest).collect();
    let changed: HashSet<&String> = files.iter().map(|change| &change.latest().path).collect();
    let is_new = |item: &&Item| match old.items.is_empty() {
        // An approval from before there were items has only its files to go by.
        true => item
            .files
            .iter()
            .chain([&item.file])
            .any(|file| changed.contains(file)),
        false => !known.contains(&item.digest),
    };
    new.items.iter().filter(is_new).collect()
}

/// How many files differ.
pub fn distance(one: &Manifest, other: &Manifest) -> usize {
    changed_files(one, other).len()
}

pub(super) fn changed_files<'a>(old: &'a Manifest, new: &'a Manifest) -> Vec<Change<&'a File>> {
    let kept_or_added = new
        .files
        .iter()
        .filter_map(|new| match old.file(&new.path) {
            Some(old) if old.has_same_pin(new) => None,
            Some(old) => Some(Change::Changed { old, new }),
            None => Some(Change::Added(new)),
        });
    let removed = old
        .files
        .iter()
        .filter(|old| new.file(&old.path).is_none())
        .map(Change::Removed);
    let mut changes: Vec<Change<&File>> = kept_or_added.chain(removed).collect();
    changes.sort_by(|one, other| one.latest().path.cmp(&other.latest().path));
    changes
}

/// What is the same on both sides cancels out. Of the rest, two with one kind and name are a change.
fn changed_capabilities<'a>(
    old: &'a Snapshot,
    new: &'a Snapshot,
    path: &str,
) -> Vec<Change<&'a Capability>> {
    // The earliest approvals kept no list of words.
    let has_words = old
        .manifest
        .capabilities_of(path)
        .iter()
        .any(|found| !found.argv.is_empty());
    let has_matchers = old.revision >= Some(FIRST_REVISION_WITH_MATCHERS);
    let identity = |snapshot: &'a Snapshot, found: &'a Capability| {
        let hash = snapshot
            .hidden_value_hashes
            .get(path)
            .and_then(|hashes| hashes.get(&found.name));
        let words = has_words.then_some(&found.argv);
        let matcher = has_matchers.then_some(&found.matcher);
        (
            found.kind,
            found.when,
            &found.name,
            &found.value,
            words,
            matcher,
            hash,
        )
    };
    let only_in = |side: &'a Snapshot, other: &'a Snapshot| {
        let shared: HashSet<_> = other
            .manifest
            .capabilities_of(path)
            .iter()
            .map(|found| identity(other, found))
            .collect();
        side.manifest
            .capabilities_of(path)
            .iter()
            .filter(move |found| !shared.contains(&identity(side, found)))
    };
    let mut gone: BTreeMap<_, VecDeque<&Capability>> = BTreeMap::new();
    for found in only_in(old, new) {
        gone.entry((found.kind, &found.name))
            .or_default()
            .push_back(found);
    }
    let pair = |new: &'a Capability| match gone
        .get_mut(&(new.kind, &new.name))
        .and_then(VecDeque::pop_front)
    {
        Some(old) => Change::Changed { old, new },
        None => Change::Added(new),
    };
    let mut changes: Vec<Change<&Capability>> = only_in(new, old).map(pair).collect();
    changes.extend(gone.into_values().flatten().map(Change::Removed));
    changes
}
