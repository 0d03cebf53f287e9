//! Turns what the user chose into the answer that the store keeps.

use std::collections::{BTreeMap, BTreeSet};

use super::items::ItemState;
use super::judged::{Judged, Scope};
use super::vouching::Voucher;
use crate::manifest::{Loss, Profile};
use crate::store::{Answer, Covers, Follow, Standing, Vouched, short_digest};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    Trust,
    /// Trust it, and let its routine changes pass.
    Follow,
    Block,
}

#[derive(Clone, Default)]
pub struct Choices {
    /// By the item's place in the manifest. One that is not here stays as it is.
    pub items: BTreeMap<usize, Choice>,
    /// The digests of the lost items whose loss is accepted.
    pub losses: BTreeSet<String>,
    /// The user said yes to the checkout, rather than to some items.
    pub is_for_all: bool,
    pub follows_everything: bool,
}

/// What is answered: a checkout as it was judged.
pub struct Question<'a> {
    pub digest: &'a str,
    pub profiles: &'a [Profile],
    pub judged: &'a Judged,
    pub standing: &'a Standing<'a>,
    /// What a follow would follow.
    pub default_branch: Option<String>,
    pub scope: Option<&'a Scope>,
}

impl Question<'_> {
    pub fn is_trusted_after(&self, choices: &Choices, index: usize) -> bool {
        match choices.items.get(&index) {
            Some(choice) => *choice != Choice::Block,
            None => self.judged.states[index] == ItemState::Trusted,
        }
    }

    pub fn answer(&self, choices: &Choices) -> Answer {
        let mut answer = Answer {
            digest: self.digest.to_owned(),
            ..Answer::default()
        };
        let mut followed = Vec::new();
        for (index, profile) in self.profiles.iter().enumerate() {
            let (state, choice) = (
                self.judged.states[index],
                choices.items.get(&index).copied(),
            );
            let is_stored = self.standing.trusted.contains_key(profile.digest.as_str());
            match (choice, state) {
                (Some(Choice::Block), ItemState::Blocked) => {}
                (Some(Choice::Block), _) => answer.blocked.push(profile.clone()),
                (_, ItemState::Trusted) if is_stored => {}
                (None, ItemState::Trusted) => match self.judged.trusted_through(index) {
                    Some(voucher) => answer.vouched.extend(self.newly_vouched(profile, voucher)),
                    None => answer.carried.push(profile.clone()),
                },
                (Some(_), _) => {
                    answer.trusted.push(profile.clone());
                    answer.unblocked.extend(
                        self.judged
                            .blocks
                            .get(&index)
                            .into_iter()
                            .flatten()
                            .cloned(),
                    );
                }
                (None, _) => {}
            }
            if choice == Some(Choice::Follow) && profile.routine.is_some() {
                followed.push(profile.digest.clone());
            }
            if self.is_trusted_after(choices, index) && profile.loss != Loss::Harmless {
                answer
                    .watched
                    .push(short_digest(&profile.digest).to_owned());
            }
        }
        let has_open_loss = self.settle_losses(choices, &mut answer);
        // What rests on another's word must not become the user's own approval.
        let is_own = |index: usize| {
            choices.items.contains_key(&index) || self.judged.trusted_through(index).is_none()
        };
        let is_all_trusted = (0..self.profiles.len())
            .all(|index| self.is_trusted_after(choices, index) && is_own(index));
        answer.is_whole =
            is_all_trusted && !has_open_loss && (choices.is_for_all || !self.judged.is_blind);
        answer.lifts_denial =
            choices.is_for_all || choices.items.values().any(|it| *it != Choice::Block);

        let covers = if choices.follows_everything {
            Some(
                self.scope
                    .map_or(Covers::Everything, |it| Covers::Agents(it.agents.clone())),
            )
        } else {
            (!followed.is_empty()).then_some(Covers::Items(followed))
        };
        answer.follow = covers.map(|covers| Follow {
            branch: self.default_branch.clone(),
            covers,
        });
        answer
    }

    fn newly_vouched(&self, profile: &Profile, voucher: &Voucher) -> Option<Vouched> {
        let known = self.standing.vouched.get(profile.digest.as_str());
        let is_known = known.is_some_and(|it| it.contains(&&voucher.ground));
        (!is_known).then(|| Vouched {
            profile: profile.clone(),
            who: voucher.who.clone(),
            ground: voucher.ground.clone(),
        })
    }

    /// What is gone stays watched until its loss is accepted or its successor trusted. Says whether any does.
    fn settle_losses(&self, choices: &Choices, answer: &mut Answer) -> bool {
        for vouched in &self.judged.vouched_losses {
            let digest = vouched.profile.digest.as_str();
            answer.watched.push(short_digest(digest).to_owned());
            if self.standing.vouched_losses.get(digest) != Some(&vouched) {
                answer.vouched_losses.push(vouched.clone());
            }
        }
        let mut has_open_loss = !self.judged.vouched_losses.is_empty();
        for absent in &self.judged.absent {
            let digest = &absent.profile.digest;
            if choices.losses.contains(digest) {
                answer.accepted_losses.push(absent.profile.clone());
            } else if !absent
                .successor
                .is_some_and(|it| self.is_trusted_after(choices, it))
            {
                has_open_loss = true;
                answer.watched.push(short_digest(digest).to_owned());
                if self.standing.known(digest).is_none() {
                    answer.carried.push(absent.profile.clone());
                }
            }
        }
        has_open_loss
    }
}
