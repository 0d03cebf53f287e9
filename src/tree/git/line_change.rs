//! Which lines an edit adds and removes, so that it can be known again in a file with other edits.

use std::collections::HashSet;

/// Two people do not write a line of this length alike by chance.
const TELLING_BYTES: usize = 30;

#[derive(PartialEq)]
pub struct LineChange {
    added: HashSet<Vec<u8>>,
    removed: HashSet<Vec<u8>>,
}

impl LineChange {
    pub fn between(old: &[u8], new: &[u8]) -> Self {
        let (old, new) = (lines(old), lines(new));
        Self {
            added: new.difference(&old).map(|it| it.to_vec()).collect(),
            removed: old.difference(&new).map(|it| it.to_vec()).collect(),
        }
    }

    /// Whether this holds all that `other` adds, or a long line of it. If `other` only removes
    /// lines, whether this removes them too.
    pub fn takes_from(&self, other: &Self) -> bool {
        if other.added.is_empty() {
            return !other.removed.is_empty() && other.removed.is_subset(&self.removed);
        }
        let mut shared = other.added.intersection(&self.added);
        other.added.is_subset(&self.added) || shared.any(|it| it.len() >= TELLING_BYTES)
    }
}

fn lines(text: &[u8]) -> HashSet<&[u8]> {
    let lines = text.split(|it| *it == b'\n').map(<[u8]>::trim_ascii);
    lines.filter(|it| !it.is_empty()).collect()
}
