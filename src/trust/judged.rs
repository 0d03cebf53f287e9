//! Judges every item of a checkout, and every loss, against the user's decisions.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::follow::Following;
use super::items::{self, ItemState, TrustedByFile};
use super::losses::{self, Absent, Checkout};
use super::vouching::{Voucher, Vouching};
use crate::manifest::{self, Identity, Loss, Manifest, Profile};
use crate::store::{Standing, Vouched};
use crate::tree::git::History;

/// The part of a checkout that a question is about, when that is not all of it.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// The agent at hand, and the tools that every agent uses.
    pub agents: Vec<String>,
    /// The items in these files count whoever loads them.
    pub files: BTreeSet<String>,
}

impl Scope {
    pub fn includes(&self, agents: &[String], file: &str) -> bool {
        manifest::is_loaded_by(agents, &self.agents) || self.files.contains(file)
    }
}

/// What the items are judged by, beside the decisions.
pub struct Evidence<'a> {
    /// The checkout or linked worktree.
    pub root: &'a str,
    pub manifest: &'a Manifest,
    /// One for each of the manifest's items.
    pub profiles: &'a [Profile],
    pub branch: Option<&'a str>,
    pub scope: Option<&'a Scope>,
    /// What the approvals from a version 1 record pinned.
    pub version_1: &'a [Manifest],
    /// Absent if nothing is followed, or git cannot be read.
    pub history: Option<&'a History>,
    /// The pinned files that lie in the main checkout of this linked worktree.
    pub borrowed: &'a [String],
    pub vouching: &'a Vouching<'a>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Judged {
    /// One for each item, in or out of scope.
    pub states: Vec<ItemState>,
    /// For each item that is blocked, the digests with which it was.
    pub blocks: HashMap<usize, Vec<String>>,
    /// Who speaks for each item that the user has not trusted.
    pub vouchers: BTreeMap<usize, Voucher>,
    /// The digests of the items that passed earlier on the word of someone who still counts.
    pub vouched_earlier: HashSet<String>,
    /// The guards that are gone with a signer's consent.
    pub vouched_losses: Vec<Vouched>,
    /// Every other watched item that is gone, with no answer on that yet.
    pub absent: Vec<Absent>,
    /// Those of them that are asked about, and those whose loss is followed.
    pub lost: Vec<Profile>,
    pub followed_losses: Vec<Profile>,
    /// Something was approved, but what it was is lost. Anything may be missing.
    pub is_blind: bool,
}

impl Judged {
    pub fn all(state: ItemState, items: usize) -> Self {
        Self {
            states: vec![state; items],
            ..Self::default()
        }
    }

    /// The item's voucher, if that is why it is trusted.
    pub fn trusted_through(&self, index: usize) -> Option<&Voucher> {
        self.vouchers
            .get(&index)
            .filter(|_| self.states[index] == ItemState::Trusted)
    }

    /// With `is_approved`, the user has approved the checkout's digest, so only a block can stand in an item's way.
    pub fn new(evidence: &Evidence<'_>, standing: &Standing<'_>, is_approved: bool) -> Self {
        let trusted = TrustedByFile::new(standing);
        let following = evidence.history.map(|history| Following {
            standing,
            trusted: &trusted,
            history,
            borrowed: evidence.borrowed,
            root: evidence.root,
            refused_contents: standing.refused_contents(),
            origins: Default::default(),
        });
        let mut judged = Self {
            blocks: items::blocks(evidence.profiles, standing, evidence.root),
            vouched_earlier: evidence.vouching.earlier_items(),
            ..Self::default()
        };
        let present: HashSet<&str> = evidence
            .profiles
            .iter()
            .map(|it| it.digest.as_str())
            .collect();
        let known: HashSet<Identity<'_>> = standing
            .trusted
            .values()
            .map(|(it, _)| *it)
            .chain(standing.vouched.keys().filter_map(|it| standing.known(it)))
            .map(Profile::identity)
            .collect();
        for (index, (profile, item)) in evidence
            .profiles
            .iter()
            .zip(&evidence.manifest.items)
            .enumerate()
        {
            let mut old_approvals = evidence.version_1.iter();
            let state = if judged.blocks.contains_key(&index) {
                ItemState::Blocked
            } else if is_approved
                || standing.trusted.contains_key(profile.digest.as_str())
                || items::is_narrowed(profile, &trusted, &present)
                || old_approvals
                    .clone()
                    .any(|it| items::is_covered_by(it, item, evidence.manifest))
                || judged.add_voucher(index, evidence.vouching.voucher(item))
            {
                ItemState::Trusted
            } else if following
                .as_ref()
                .is_some_and(|it| it.covers_change(profile))
            {
                ItemState::Followed
            } else if profile.loss == Loss::Harmless && known.contains(&profile.identity())
                || old_approvals.any(|it| it.file(&item.file).is_some())
            {
                ItemState::Changed
            } else {
                ItemState::New
            };
            judged.states.push(state);
        }
        let vouching = evidence.vouching;
        if !is_approved && vouching.policy_trusting(vouching.checkout_digest).is_none() {
            judged.add_losses(evidence, standing, following.as_ref());
        }
        judged
    }

    /// Says whether there is one that suffices.
    fn add_voucher(&mut self, index: usize, voucher: Option<Voucher>) -> bool {
        voucher.is_some_and(|it| self.vouchers.entry(index).or_insert(it).suffices)
    }

    fn add_losses(
        &mut self,
        evidence: &Evidence<'_>,
        standing: &Standing<'_>,
        following: Option<&Following<'_>>,
    ) {
        let checkout = Checkout {
            profiles: evidence.profiles,
            states: &self.states,
            manifest: evidence.manifest,
            branch: evidence.branch,
        };
        let absent = losses::find(&checkout, standing, evidence.version_1);
        self.is_blind = absent.is_none() && !standing.answers.is_empty();
        let present: Vec<&str> = evidence
            .profiles
            .iter()
            .map(|it| it.digest.as_str())
            .collect();
        for absent in absent.unwrap_or_default() {
            let word = absent
                .successor
                .is_none()
                .then(|| evidence.vouching.of_loss(&absent.profile, &present));
            match word.flatten() {
                Some(vouched) => self.vouched_losses.push(vouched),
                None => self.absent.push(absent),
            }
        }
        for Absent { profile, successor } in &self.absent {
            match successor {
                Some(index) if self.states[*index] == ItemState::New => {
                    self.states[*index] = ItemState::Changed
                }
                Some(_) => {}
                None if evidence
                    .scope
                    .is_some_and(|it| !it.includes(&profile.agents, &profile.file)) => {}
                None if following.is_some_and(|it| it.covers_loss(profile)) => {
                    self.followed_losses.push(profile.clone())
                }
                None => self.lost.push(profile.clone()),
            }
        }
    }
}
