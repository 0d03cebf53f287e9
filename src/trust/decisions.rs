//! Gathers what a verdict needs of the store and of git, for one checkout.

use std::path::Path;

use super::items::ItemState;
use super::judged::{Evidence, Judged, Scope};
use super::verdict::{Scanned, Verdict, decide};
use super::vouching::Vouching;
use crate::error::Result;
use crate::graph::Malware;
use crate::manifest::{Manifest, Profile};
use crate::policy::{Policy, Violation};
use crate::reviews::Reviews;
use crate::store::{Record, Standing, Store};
use crate::tree::checkout::{self, Checkout};
use crate::tree::git::History;
use crate::tree::path;

/// What was scanned.
#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    Disk,
    /// The index or a commit, which hold no untracked file.
    Git,
    /// What a safe launch shows, or might show, in the place of the disk.
    View,
    /// The user's own config.
    Home,
}

impl Subject {
    /// The branch that is checked out, where that tells which losses count.
    pub fn branch(self, root: &Path) -> Option<String> {
        match self {
            Self::Disk | Self::View => checkout::head(root).branch,
            Self::Git | Self::Home => None,
        }
    }
}

/// One scan, as far as a verdict depends on it.
pub struct Found<'a> {
    pub subject: Subject,
    pub digest: &'a str,
    /// Of the system's and the user's policy.
    pub violations: &'a [Violation],
    pub malware: &'a [Malware],
    pub reviews: &'a Reviews,
    pub in_scope: Vec<bool>,
    pub is_agents_own: bool,
    pub from_main_checkout: &'a [String],
    /// These take time, and a digest that is approved as a whole needs neither.
    pub details: &'a dyn Fn() -> (&'a Manifest, &'a [Profile]),
}

/// All that the user and their policies have said of a checkout.
pub struct Decisions<'a> {
    pub checkout: &'a Checkout,
    pub store: &'a Store,
    pub record: &'a Record,
    /// The system's and the user's only, since a repository cannot approve itself.
    pub policies: &'a [Policy],
    pub scope: Option<&'a Scope>,
}

impl Decisions<'_> {
    pub fn verdict(&self, found: Found<'_>) -> Result<Verdict> {
        let standing = Standing::of(self.record);
        let root = &path::from_native(&self.checkout.root);
        let vouching = Vouching {
            policies: self.policies,
            reviews: found.reviews,
            standing: &standing,
            checkout_digest: found.digest,
        };
        let scanned = Scanned {
            trusted_by: vouching
                .policy_trusting(found.digest)
                .map(|it| it.origin.clone()),
            root,
            digest: found.digest,
            in_scope: found.in_scope.clone(),
            is_agents_own: found.is_agents_own,
            violations: found.violations,
            suspects: self.suspects(&found, &standing)?,
        };
        Ok(decide(scanned, &standing, |is_approved| {
            self.judge_items(&found, &vouching, is_approved)
        }))
    }

    fn suspects(&self, found: &Found<'_>, standing: &Standing<'_>) -> Result<Vec<usize>> {
        let mut suspects = Vec::new();
        if found.malware.is_empty() {
            return Ok(suspects);
        }
        let warnings = self.store.warnings(&self.checkout.identity)?;
        let (manifest, _) = (found.details)();
        for Malware { item, advisory, .. } in found.malware {
            if !warnings.has_overruled(&manifest.items[*item].digest, advisory, standing) {
                suspects.push(*item);
            }
        }
        suspects.dedup();
        Ok(suspects)
    }

    fn judge_items(&self, found: &Found<'_>, vouching: &Vouching<'_>, is_approved: bool) -> Judged {
        let standing = vouching.standing;
        if standing.answers.is_empty() && !vouching.is_possible() {
            return Judged::all(ItemState::New, found.in_scope.len());
        }
        let Checkout { root, identity, .. } = self.checkout;
        let can_follow = !standing.follows.is_empty()
            && found.subject == Subject::Disk
            && self.policies.iter().all(|it| it.allows_follow);
        let history = can_follow.then(|| History::open(root)).flatten();
        let ((manifest, profiles), branch) = ((found.details)(), found.subject.branch(root));
        let evidence = Evidence {
            root: &path::from_native(root),
            manifest,
            profiles,
            branch: branch.as_deref(),
            scope: self.scope,
            version_1: &self.store.version_1_manifests(self.record, standing),
            history: history.as_ref(),
            borrowed: found.from_main_checkout,
            vouching,
        };
        let mut judged = Judged::new(&evidence, standing, is_approved);
        let is_new_worktree =
            root != identity && standing.answers.iter().all(|it| it.root != evidence.root);
        if found.subject == Subject::Git {
            keep_untracked(root, &mut judged);
        } else if is_new_worktree {
            keep_untracked(identity, &mut judged);
        }
        judged
    }
}

/// Neither a commit nor a new worktree has the untracked files of the checkout at `root`. That is no loss.
fn keep_untracked(root: &Path, judged: &mut Judged) {
    if judged.absent.is_empty() {
        return;
    }
    if let Some(history) = History::open(root) {
        let is_lost = |it: &Profile| {
            history.is_tracked(&it.file) != Some(false)
                || !root.join(path::to_native(&it.file)).exists()
        };
        judged.lost.retain(is_lost);
        judged.absent.retain(|it| is_lost(&it.profile));
    }
}
