//! Where each item stands: blocked, trusted, followed or not yet decided.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::Serialize;

use crate::detect::{Kind, Narrowing};
use crate::manifest::{Item, Loss, Manifest, Profile};
use crate::store::Standing;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ItemState {
    Trusted,
    New,
    Changed,
    Removed,
    Blocked,
    /// Its change is a routine one, which the user chose to let pass.
    Followed,
}

impl ItemState {
    pub fn is_undecided(self) -> bool {
        matches!(self, Self::New | Self::Changed)
    }
}

/// The trusted items, by their file.
pub struct TrustedByFile<'a>(HashMap<&'a str, Vec<&'a Profile>>);

impl<'a> TrustedByFile<'a> {
    pub fn new(standing: &Standing<'a>) -> Self {
        let mut oldest_first: Vec<_> = standing.trusted.values().collect();
        oldest_first.sort_by_key(|(profile, number)| (*number, &profile.digest));
        let mut by_file: HashMap<&str, Vec<&Profile>> = HashMap::new();
        for (profile, _) in oldest_first {
            by_file.entry(&profile.file).or_default().push(profile);
        }
        Self(by_file)
    }

    /// The oldest first.
    pub fn of(&self, file: &str) -> &[&'a Profile] {
        self.0.get(file).map_or(&[], Vec::as_slice)
    }
}

/// For each item that is blocked, the digests with which it was.
pub fn blocks(
    profiles: &[Profile],
    standing: &Standing<'_>,
    root: &str,
) -> HashMap<usize, Vec<String>> {
    let mut blocks: HashMap<usize, Vec<String>> = HashMap::new();
    for (block, blocked_in) in &standing.blocked {
        let mut alike: Vec<(usize, &Profile)> = profiles.iter().enumerate().collect();
        alike.retain(|(_, it)| it.identity() == block.identity());
        // To block a pull request's version in its worktree leaves the trusted one in the others.
        if *blocked_in != root {
            alike.retain(|(_, it)| !standing.trusted.contains_key(it.digest.as_str()));
        }
        // Hooks share their event's name. If none has the blocked command, it may have become any
        // that is not trusted.
        if block.kind == Kind::Hook {
            if alike.iter().any(|(_, it)| it.digest == block.digest) {
                alike.retain(|(_, it)| it.digest == block.digest);
            } else if alike.iter().any(|(_, it)| it.value == block.value) {
                alike.retain(|(_, it)| it.value == block.value);
            } else {
                let has_passed = |digest: &str| {
                    standing.trusted.contains_key(digest) || standing.vouched.contains_key(digest)
                };
                alike.retain(|(_, it)| !has_passed(&it.digest));
            }
        }
        for (index, _) in alike {
            blocks.entry(index).or_default().push(block.digest.clone());
        }
    }
    blocks
}

/// Whether the item is a trusted one less some grants, or less the frame around a server.
/// `present` has the digest of every item in the checkout.
pub fn is_narrowed(
    profile: &Profile,
    trusted: &TrustedByFile<'_>,
    present: &HashSet<&str>,
) -> bool {
    let (Some(own), earlier) = (&profile.narrowing, trusted.of(&profile.file)) else {
        return false;
    };
    // A frame that has only been rewritten is no loss, and so excuses nothing.
    let is_lost = |it: &&Profile| {
        let is_frame = it
            .narrowing
            .as_ref()
            .is_some_and(Narrowing::is_only_a_frame);
        it.loss == Loss::Harmless && !is_frame && !present.contains(it.digest.as_str())
    };
    let mut is_known = own.is_only_a_frame();
    let mut parts: BTreeSet<&String> = BTreeSet::new();
    for narrowing in earlier.iter().filter_map(|it| it.narrowing.as_ref()) {
        if narrowing.base == own.base {
            is_known = true;
            parts.extend(&narrowing.parts);
        }
    }
    is_known && earlier.iter().any(is_lost) && own.parts.iter().all(|it| parts.contains(it))
}

/// A version 1 approval names files and no items. It covers an item if it pinned all of its files
/// as they are now.
pub fn is_covered_by(approved: &Manifest, item: &Item, current: &Manifest) -> bool {
    item.all_files().all(|path| {
        let pins = approved.file(path).zip(current.file(path));
        pins.is_some_and(|(then, now)| then.has_same_pin(now))
    })
}
