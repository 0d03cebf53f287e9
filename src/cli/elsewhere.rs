//! Finds the items that the user has trusted in another checkout.
//!
//! That grants nothing here, since the same item can run other code in another project. It only
//! makes the question shorter.

use std::collections::HashSet;

use super::inspect::{Inspection, Inspector};
use crate::store::{Record, Standing};
use crate::trust::{self, ItemState};

pub struct Elsewhere {
    /// The checkout in which the most of them are trusted.
    pub record: Record,
    /// That one is approved with this very digest.
    pub is_identical: bool,
    /// The undecided items that are trusted in any other checkout, by their places in the manifest.
    pub items: HashSet<usize>,
}

pub fn find(inspector: &Inspector, inspection: &Inspection) -> Option<Elsewhere> {
    let manifest = &inspection.scan.snapshot().manifest;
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
    best.map(|((is_identical, _), record)| Elsewhere {
        record,
        is_identical,
        items,
    })
}
