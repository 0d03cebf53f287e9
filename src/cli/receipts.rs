//! Keeps what a check that passed has worked out, and tells whether a [`Receipt`] still holds.

use std::collections::HashSet;
use std::fmt::Debug;
use std::path::Path;

use super::inspection::{Basis, Inspection};
use crate::policy::{self, Policy};
use crate::store::{Receipt, Record, Standing, Store};
use crate::tree::checkout::Checkout;
use crate::tree::git::History;
use crate::tree::{Recording, checkout, sha256};
use crate::trust::{self, ItemState, Status, Subject};

pub struct Receipts<'a> {
    pub checkout: &'a Checkout,
    pub store: &'a Store,
    pub subject: Subject,
}

impl Receipts<'_> {
    /// Keeps the text of what has passed, so that a later question need not show followed changes
    /// among those that it asks about. Without that text, the question only shows more.
    pub fn keep_followed_text(&self, passed: &Inspection, record: &Record) {
        let Inspection { scan, verdict, .. } = passed;
        if !verdict.status.passes() || !verdict.has_followed() {
            return;
        }
        // Another agent's items may be undecided.
        let mut accepted = HashSet::new();
        for (item, state) in scan.inventory.items.iter().zip(&verdict.judged.states) {
            if matches!(state, ItemState::Trusted | ItemState::Followed) {
                accepted.insert(&item.digest);
            }
        }
        let text = scan.snapshot().clone();
        let text = text.trusted_part(|item| accepted.contains(&item.digest), None);
        let _ = self.store.keep_followed_text(record, text);
    }

    /// A receipt only saves time, so a store that cannot be written is no failure.
    pub fn keep(&self, inspection: &Inspection) {
        let Inspection {
            scan,
            record,
            verdict,
            ..
        } = inspection;
        self.keep_followed_text(inspection, record);
        let Some(Basis {
            conditions: scan_conditions,
            answers,
        }) = &inspection.basis
        else {
            return;
        };
        // A warning must be printed each time, and without a record there is nowhere to keep one.
        if verdict.status != Status::Trusted
            || !scan.violations.is_empty()
            || record.decisions.is_empty()
        {
            return;
        }
        let history = verdict
            .has_followed()
            .then(|| history(&self.checkout.root, record).unwrap_or_default());
        let receipt = Receipt {
            conditions: conditions(scan_conditions, &record.hash, inspection.branch.as_deref()),
            history,
            answers: answers.clone(),
            digest: scan.digest.clone(),
        };
        let _ = self.store.keep_receipt(&self.checkout.identity, &receipt);
    }

    /// `recording` must have been surveyed.
    pub fn is_valid(
        &self,
        receipt: &Receipt,
        scan_conditions: &str,
        recording: &Recording<'_>,
    ) -> bool {
        let Checkout { root, identity, .. } = self.checkout;
        let (record, branch) = (self.store.record_hash(identity), self.subject.branch(root));
        let history = || history(root, &self.store.record(identity).ok()?);
        record.is_some_and(|it| {
            conditions(scan_conditions, &it, branch.as_deref()) == receipt.conditions
        }) && (receipt.history.is_none() || receipt.history == history())
            && recording.gives_again(&receipt.answers)
    }
}

/// A hash of this program, the policies, and the options with which it scans.
pub fn scan_conditions(options: &impl Debug, policies: &[Policy]) -> Option<String> {
    let program = std::env::current_exe().ok()?;
    let metadata = program.metadata().ok()?;
    let build = (
        env!("CARGO_PKG_VERSION"),
        &program,
        metadata.len(),
        metadata.modified().ok()?,
    );
    let mut text = format!("{build:?} {options:?}");
    for policy in policies {
        // An exception in it may expire.
        text += &format!(" {} {}", policy.sha256, policy::today());
    }
    Some(sha256(text.as_bytes()))
}

/// The same with what the verdict rests on. The branch tells which losses count.
fn conditions(scan_conditions: &str, record_hash: &str, branch: Option<&str>) -> String {
    sha256(format!("{scan_conditions} {record_hash} {branch:?}").as_bytes())
}

/// A hash of where git stands, which tells whether a change is followed.
fn history(root: &Path, record: &Record) -> Option<String> {
    let history = History::open(root)?;
    let standing = Standing::of(record);
    let followed = standing
        .follows
        .iter()
        .map(|(decision, follow)| trust::upstream(decision, follow));
    let tips: Vec<_> = followed.map(|it| history.tip(&it)).collect();
    let index = checkout::git_folder(root)?.join("index").metadata().ok();
    let index = index.map(|it| (it.len(), it.modified().ok()));
    Some(sha256(
        format!("{:?} {tips:?} {index:?}", checkout::head(root)).as_bytes(),
    ))
}
