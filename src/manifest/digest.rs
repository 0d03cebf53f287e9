//! The one hash that an approval names.

use sha2::{Digest, Sha256};

use crate::formats::shim::{CHAINED_SUFFIX, EVENTS, KEPT_SUFFIX};
use crate::graph::Inventory;
use crate::tree::{hex, path};

/// Covers paths, modes and content, and none of our wording. Changing what goes in voids every approval.
///
/// Each field is preceded by its length, so no choice of names can make two sets of files read alike.
pub fn digest(inventory: &Inventory) -> String {
    let mut hasher = Sha256::new_with_prefix("trustcheck digest 1\n");
    let mut files: Vec<_> = inventory
        .files
        .iter()
        .map(|(name, file)| (before_chaining(name), file))
        .collect();
    files.sort_by_key(|(name, _)| *name);
    for (name, file) in files {
        let mut mode = file.digest_mode().to_owned();
        // The same bytes do other things as a skill's attachment than as `claude --settings`.
        for flag in &file.flags {
            mode += &format!(", {flag}");
        }
        for field in [
            path::to_bytes(name).as_slice(),
            mode.as_bytes(),
            file.sha256.as_bytes(),
        ] {
            hasher.update((field.len() as u64).to_be_bytes());
            hasher.update(field);
        }
    }
    format!("sha256:{}", hex(&hasher.finalize()))
}

/// A git hook that was moved aside and is still run counts under its first name, so installing ours asks nothing.
fn before_chaining(name: &str) -> &str {
    let is_hook = |first: &&str| {
        name.starts_with(".git/")
            && path::parent(name).ends_with("/hooks")
            && EVENTS.contains(&path::name(first))
    };
    [KEPT_SUFFIX, CHAINED_SUFFIX]
        .iter()
        .find_map(|suffix| name.strip_suffix(suffix))
        .filter(is_hook)
        .unwrap_or(name)
}

/// A whole digest as a person may give it, in the form that [`digest`] has.
pub fn parse_digest(text: &str) -> Option<String> {
    let hash = text.strip_prefix("sha256:").unwrap_or(text);
    let is_whole = hash.len() == 64 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_whole.then(|| format!("sha256:{}", hash.to_ascii_lowercase()))
}
