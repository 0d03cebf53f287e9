//! What a record's decisions add up to.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use jiff::Timestamp;

use super::record::{
    Answer, Covers, Decision, Follow, Ground, Record, Vouched, What, short_digest,
};
use crate::manifest::Profile;

#[derive(Default)]
pub struct Standing<'a> {
    pub denied: Option<Timestamp>,
    /// The linked worktrees that are refused by themselves.
    pub denied_worktrees: BTreeMap<&'a str, Timestamp>,
    /// The answers and approvals that count, the oldest first.
    pub answers: Vec<&'a Decision>,
    /// The digests of whole checkouts that are approved, the oldest first.
    pub approved: Vec<(&'a str, Timestamp)>,
    /// By digest, each with the number of the decision that trusted it.
    pub trusted: HashMap<&'a str, (&'a Profile, usize)>,
    /// By digest, the items that once passed on another's word, and on which grounds.
    pub vouched: HashMap<&'a str, Vec<&'a Ground>>,
    /// The same for the guards whose loss did.
    pub vouched_losses: HashMap<&'a str, &'a Vouched>,
    /// Each with the worktree in which it was blocked.
    pub blocked: Vec<(&'a Profile, &'a str)>,
    pub follows: Vec<(&'a Decision, &'a Follow)>,
    /// By worktree and path, the files whose edits are not followed until an answer there trusts them.
    pub held_files: BTreeSet<(&'a str, &'a str)>,
    held_contents: BTreeSet<&'a String>,
    /// Each item whose loss an undone decision accepted, with the numbers of the decisions that
    /// took that loss for granted.
    pub undone_losses: Vec<(&'a Profile, Range<usize>)>,
    /// By digest, the number of the latest decision that accepted the item's loss.
    pub accepted_losses: HashMap<&'a str, usize>,
    /// Every item that was ever trusted, by its short digest.
    known: HashMap<&'a str, &'a Profile>,
}

impl<'a> Standing<'a> {
    pub fn of(record: &'a Record) -> Self {
        let mut undone_by = HashMap::new();
        for decision in &record.decisions {
            if let What::Undid(number) = decision.what {
                undone_by.insert(number, decision.number);
            }
        }
        let mut standing = Self::default();
        // Up to this number, decisions were taken while one that is now undone still counted.
        let mut doubtful_until = 0;
        for decision in &record.decisions {
            if let Some(answer) = decision.answer() {
                let vouched = answer.vouched.iter().map(|it| &it.profile);
                for profile in answer.trusted.iter().chain(&answer.carried).chain(vouched) {
                    standing
                        .known
                        .insert(short_digest(&profile.digest), profile);
                }
            }
            match undone_by.get(&decision.number) {
                Some(undoing) => {
                    doubtful_until = doubtful_until.max(*undoing);
                    if let What::Answered(answer) = &decision.what {
                        for lost in &answer.accepted_losses {
                            standing
                                .undone_losses
                                .push((lost, decision.number..*undoing));
                        }
                    }
                }
                None => standing.add(decision, doubtful_until),
            }
        }
        standing
    }

    fn add(&mut self, decision: &'a Decision, doubtful_until: usize) {
        match &decision.what {
            What::Answered(answer) | What::Passed(answer) => {
                self.answers.push(decision);
                self.add_answer(decision, answer);
                // These rest on earlier decisions, and so fall with any of them.
                if decision.number > doubtful_until {
                    for profile in &answer.carried {
                        self.trusted.entry(&profile.digest).or_insert((profile, 0));
                    }
                    if answer.is_whole {
                        self.approve(&answer.digest, decision.at);
                    }
                }
            }
            What::ApprovedDigest(digest) => {
                self.answers.push(decision);
                self.approve(digest, decision.at);
            }
            What::Denied => {
                *self = Self {
                    denied: Some(decision.at),
                    denied_worktrees: std::mem::take(&mut self.denied_worktrees),
                    known: std::mem::take(&mut self.known),
                    ..Self::default()
                };
            }
            What::DeniedWorktree => {
                self.denied_worktrees.insert(&decision.root, decision.at);
            }
            What::LiftedWorktreeDenial => {
                self.denied_worktrees.remove(decision.root.as_str());
            }
            What::Held(hold) => {
                for file in &hold.files {
                    self.held_files.insert((&decision.root, file));
                }
                self.held_contents.extend(&hold.contents);
            }
            What::Undid(_) => {}
        }
    }

    fn add_answer(&mut self, decision: &'a Decision, answer: &'a Answer) {
        if answer.lifts_denial {
            self.denied = None;
            self.denied_worktrees.remove(decision.root.as_str());
        }
        self.blocked
            .retain(|(it, _)| !answer.unblocked.contains(&it.digest));
        for profile in &answer.trusted {
            self.trusted
                .insert(&profile.digest, (profile, decision.number));
        }
        for it in &answer.vouched {
            self.vouched
                .entry(&it.profile.digest)
                .or_default()
                .push(&it.ground);
        }
        self.vouched_losses.extend(
            answer
                .vouched_losses
                .iter()
                .map(|it| (it.profile.digest.as_str(), it)),
        );
        for profile in &answer.blocked {
            self.vouched.remove(profile.digest.as_str());
            self.trusted.remove(profile.digest.as_str());
            self.blocked.push((profile, &decision.root));
        }
        for profile in &answer.accepted_losses {
            self.accepted_losses
                .insert(&profile.digest, decision.number);
        }
        for profile in answer.trusted.iter().chain(&answer.accepted_losses) {
            self.held_files.remove(&(&decision.root, &profile.file));
        }
        self.follows
            .extend(answer.follow.iter().map(|follow| (decision, follow)));
    }

    fn approve(&mut self, digest: &'a str, at: Timestamp) {
        self.approved.retain(|(known, _)| *known != digest);
        self.approved.push((digest, at));
    }

    /// The latest answer that the user gave themselves.
    pub fn last_own_answer(&self) -> Option<&'a Decision> {
        self.answers.iter().copied().rfind(|it| !it.is_a_pass())
    }

    /// When the user approved this digest of a whole checkout.
    pub fn approved_at(&self, digest: &str) -> Option<Timestamp> {
        self.approved
            .iter()
            .find(|(known, _)| *known == digest)
            .map(|(_, at)| *at)
    }

    /// When the user refused the checkout or linked worktree at `root`.
    pub fn denied_at(&self, root: &str) -> Option<Timestamp> {
        self.denied.or(self.denied_worktrees.get(root).copied())
    }

    pub fn follows_everything(&self) -> bool {
        self.follows
            .iter()
            .any(|(_, follow)| follow.covers == Covers::Everything)
    }

    /// The hashes of the texts that are held or blocked, and that no trusted item has.
    pub fn refused_contents(&self) -> BTreeSet<&'a String> {
        let mut refused = self.held_contents.clone();
        refused.extend(self.blocked.iter().flat_map(|(it, _)| it.contents()));
        for content in self.trusted.values().flat_map(|(it, _)| it.contents()) {
            refused.remove(content);
        }
        refused
    }

    /// An item that was trusted at some time, by its digest or its short digest.
    pub fn known(&self, digest: &str) -> Option<&'a Profile> {
        self.known.get(short_digest(digest)).copied()
    }
}
