//! Judges a lock that has the right pins, but that an earlier release of trustcheck described.
//!
//! Such a lock must pass although its words differ from ours. But anyone can write an old footer,
//! so it must not pass if it misstates what runs.

use crate::detect::{Kind, When};
use crate::formats::secrets::HIDDEN;
use crate::manifest::{Capability, Manifest};

/// Revision 1 missed hooks and servers of these agents in files that it pinned.
const READ_IN_PART_BY_REVISION_1: [&str; 6] =
    ["amazonq", "antigravity", "junie", "kilo", "kiro", "other"];

/// Both manifests must pin the same files.
pub fn is_truthful(locked: &Manifest, current: &Manifest) -> bool {
    for (locked_file, file) in locked.files.iter().zip(&current.files) {
        if locked_file.link != file.link {
            return false;
        }
        let lines = locked.capabilities_of(&file.path);
        for capability in current.capabilities_of(&file.path) {
            if was_always_described(capability)
                && !lines.iter().any(|line| describes(line, capability))
            {
                return false;
            }
        }
    }
    true
}

fn was_always_described(capability: &Capability) -> bool {
    let is_new_to_us = |agent: &String| READ_IN_PART_BY_REVISION_1.contains(&agent.as_str());
    matches!(capability.kind, Kind::Hook | Kind::McpServer)
        && capability.when != When::OnUse
        && !capability.agents.iter().all(is_new_to_us)
}

/// Releases differ in which words they take for credentials, and in how they quote them.
fn describes(line: &Capability, capability: &Capability) -> bool {
    if line.kind != capability.kind {
        return false;
    }
    let words = |value: &str| -> Vec<String> {
        let unquoted = value.replace(['\'', '\\'], "");
        unquoted.split_whitespace().map(str::to_owned).collect()
    };
    let (theirs, ours) = (words(&line.value), words(&capability.value));
    let is_same = |(one, other): (&String, &String)| may_hide(one, other) || may_hide(other, one);
    theirs.len() == ours.len() && theirs.iter().zip(&ours).all(is_same)
}

/// Whether `shown` is `word` with some parts hidden, or with none.
fn may_hide(shown: &str, word: &str) -> bool {
    let Some((start, rest)) = shown.split_once(HIDDEN) else {
        return shown == word;
    };
    let Some(mut left) = word.strip_prefix(start) else {
        return false;
    };
    let (middle, end) = rest.rsplit_once(HIDDEN).unwrap_or(("", rest));
    for part in middle.split(HIDDEN) {
        match left.split_once(part) {
            Some((_, after)) => left = after,
            None => return false,
        }
    }
    left.ends_with(end)
}
