//! Keeps instructions that an agent wrote from being followed, until the user trusts them.
//!
//! An agent that can write its own instructions can carry an injection into every later session.

use std::collections::{BTreeSet, HashSet};

use git2::Oid;

use crate::cli::inspect::Inspector;
use crate::cli::inspection::Inspection;
use crate::error::Result;
use crate::manifest::{Profile, content_hash};
use crate::reference::is_prose_name;
use crate::store::{Decision, Hold, Standing, What};

/// The commits that had been made in the worktree when the agent started.
pub struct Start(HashSet<Oid>);

impl Start {
    pub fn note(inspector: &Inspector) -> Self {
        let history = inspector.history();
        Self(history.map(|it| it.commits_made_here()).unwrap_or_default())
    }
}

pub fn hold(
    inspector: &Inspector,
    start: &Start,
    before: &Inspection,
    after: &Inspection,
) -> Result<()> {
    let standing = Standing::of(&after.record);
    if standing.follows.is_empty() {
        return Ok(());
    }
    let trusted = standing.trusted.values().map(|(it, _)| *it);
    let known: BTreeSet<&String> = trusted
        .chain(before.scan.profiles())
        .flat_map(Profile::contents)
        .collect();
    let mut hold = Hold::default();
    for profile in touched_items(before, after) {
        if profile.contents().next().is_some() {
            hold.files.insert(profile.file.clone());
            let written = profile.contents().filter(|it| !known.contains(it));
            hold.contents.extend(written.cloned());
        }
    }
    // A return to what the user trusted, as by a switch of branches, needs no answer.
    for profile in after.scan.profiles() {
        let is_prose = profile.contents().next().is_some();
        if is_prose && standing.trusted.contains_key(profile.digest.as_str()) {
            hold.files.remove(&profile.file);
        }
    }
    // The agent may have committed to a branch, and then left it.
    if let Some(history) = inspector.history() {
        let catalog = inspector.catalog()?;
        let is_instruction = |file: &str| {
            let is_pinned = before.scan.inventory.files.contains_key(file);
            is_prose_name(file) && (is_pinned || catalog.names_path(file))
        };
        for commit in history.commits_made_here().difference(&start.0) {
            for (file, sha256) in history.written_by(*commit, is_instruction) {
                let content = content_hash(&sha256);
                if !known.contains(&content) {
                    hold.files.insert(file);
                    hold.contents.insert(content);
                }
            }
        }
    }
    if !hold.files.is_empty() {
        let decision = Decision::new(&inspector.checkout, What::Held(hold));
        inspector
            .store
            .add(&inspector.checkout.identity, decision, None)?;
    }
    Ok(())
}

/// Those that came, changed or went.
pub fn touched_items<'a>(before: &'a Inspection, after: &'a Inspection) -> Vec<&'a Profile> {
    let mut touched = Vec::new();
    if before.scan.digest != after.scan.digest {
        let (old, new) = (before.scan.profiles(), after.scan.profiles());
        for (side, other) in [(old, new), (new, old)] {
            let shared: HashSet<&String> = other.iter().map(|it| &it.digest).collect();
            touched.extend(side.iter().filter(|it| !shared.contains(&it.digest)));
        }
    }
    touched
}
