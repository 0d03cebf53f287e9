//! Finds the items that the user has trusted in another checkout.
//!
//! That grants nothing here, since the same item can run other code in another project. It only
//! makes the question shorter.

use std::collections::HashSet;

use super::inspect::Inspector;
use super::inspection::Inspection;
use crate::manifest::{Loss, Profile, RoutineKind};
use crate::store::{Record, Standing, short_digest};
use crate::trust::{self, ItemState};

pub struct Elsewhere {
    /// The checkout in which the most of them are trusted.
    pub record: Record,
    /// That one is approved with this very digest.
    pub is_identical: bool,
    /// The undecided items that are trusted in any other checkout, by their places in the manifest.
    pub items: HashSet<usize>,
    /// The undecided items that are blocked in that checkout.
    pub blocked: Vec<Profile>,
    /// If this is a copy of that checkout, what may be a guard there and is missing here.
    pub missing: Vec<Profile>,
}

impl Elsewhere {
    pub fn is_the_same_project(&self, undecided: usize) -> bool {
        self.items.len() * 2 >= undecided
    }
}

pub fn find(inspector: &Inspector, inspection: &Inspection) -> Option<Elsewhere> {
    let manifest = &inspection.scan.snapshot().manifest;
    // An approval elsewhere is no comfort if an advisory has come since.
    if !inspection.verdict.suspects.is_empty() {
        return None;
    }
    let undecided = inspection.verdict.items(ItemState::is_undecided);
    let mut items = HashSet::new();
    let mut best: Option<((bool, usize), Record)> = None;
    let records = inspector.store.records().ok()?.into_iter().flatten();
    for record in records.filter(|it| it.path != inspection.record.path) {
        let standing = Standing::of(&record);
        let is_identical =
            standing.approved_at(&manifest.digest).is_some() && standing.blocked.is_empty();
        let version_1 = if is_identical {
            Vec::new()
        } else {
            inspector.store.version_1_manifests(&record, &standing)
        };
        let is_trusted = |index: &&usize| {
            let item = &manifest.items[**index];
            is_identical
                || standing.trusted.contains_key(item.digest.as_str())
                || standing.blocked.is_empty()
                    && version_1
                        .iter()
                        .any(|it| trust::is_covered_by(it, item, manifest))
        };
        let trusted: Vec<usize> = undecided.iter().filter(is_trusted).copied().collect();
        let rank = (is_identical, trusted.len());
        if !trusted.is_empty() && best.as_ref().is_none_or(|(known, _)| rank > *known) {
            best = Some((rank, record));
        }
        items.extend(trusted);
    }
    let ((is_identical, _), record) = best?;
    let mut other = Elsewhere {
        record,
        is_identical,
        items,
        blocked: Vec::new(),
        missing: Vec::new(),
    };
    let (standing, profiles) = (Standing::of(&other.record), inspection.scan.profiles());
    let blocks = trust::blocks(profiles, &standing, &other.record.path);
    for index in undecided.iter().filter(|it| blocks.contains_key(it)) {
        other.blocked.push(profiles[*index].clone());
    }
    if !is_identical && other.is_the_same_project(undecided.len()) {
        other.missing = missing_guards(&standing, profiles);
        let scope = inspector.scope().ok().flatten();
        other.missing.retain(|lost| {
            scope
                .as_ref()
                .is_none_or(|it| it.includes(&lost.agents, &lost.file))
        });
    }
    Some(other)
}

/// An item that has only changed is in the review anyway, and no clone has another's personal files.
fn missing_guards(standing: &Standing<'_>, here: &[Profile]) -> Vec<Profile> {
    let Some(latest) = standing.answers.last().and_then(|it| it.answer()) else {
        return Vec::new();
    };
    let watched: HashSet<&str> = latest.watched.iter().map(String::as_str).collect();
    let (mut digests, mut changed) = (HashSet::new(), HashSet::new());
    for profile in here {
        digests.insert(&profile.digest);
        if !watched.contains(short_digest(&profile.digest)) {
            changed.insert(profile.identity());
        }
    }
    let mut missing = Vec::new();
    for there in latest.watched.iter().filter_map(|it| standing.known(it)) {
        let kind = there.routine.as_ref().map(|it| it.kind);
        if there.loss == Loss::MayBeAGuard
            && kind != Some(RoutineKind::Personal)
            && !digests.contains(&there.digest)
            && !changed.contains(&there.identity())
        {
            missing.push(there.clone());
        }
    }
    missing
}
