//! Who vouches for an item in the user's place: a policy that names it, or a signer who reviewed it.
//!
//! This is worked out anew at each check. So to take an entry out of a policy takes back all that
//! rested on it.

use std::collections::HashSet;

use jiff::civil::Date;
use serde::Serialize;

use crate::manifest::{Item, Profile};
use crate::policy::Policy;
use crate::reviews::Reviews;
use crate::store::{Ground, Standing, Vouched};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Voucher {
    /// The signer's name, or the policy's file.
    pub who: String,
    /// A review's note, or a policy's reason.
    pub note: Option<String>,
    /// These three are of a review.
    pub file: Option<String>,
    pub date: Option<Date>,
    pub expires: Option<Date>,
    /// It is false if the item has gaps, and the policy does not let this voucher cover them.
    pub suffices: bool,
    #[serde(skip)]
    pub ground: Ground,
}

pub struct Vouching<'a> {
    /// The system's and the user's.
    pub policies: &'a [Policy],
    pub reviews: &'a Reviews,
    pub standing: &'a Standing<'a>,
    pub checkout_digest: &'a str,
}

impl Vouching<'_> {
    /// Whether to look at the items at all.
    pub fn is_possible(&self) -> bool {
        !self.standing.vouched.is_empty()
            || self.policy_trusting(self.checkout_digest).is_some()
            || self.policies.iter().any(|it| {
                !it.trusted_items.is_empty() || !it.signers.is_empty() && !self.reviews.is_empty()
            })
    }

    /// The policy that trusts a whole checkout with this digest.
    pub fn policy_trusting(&self, digest: &str) -> Option<&Policy> {
        self.policies
            .iter()
            .find(|it| it.trusted.iter().any(|trusted| trusted == digest))
    }

    /// One that suffices, if any does.
    pub fn voucher(&self, item: &Item) -> Option<Voucher> {
        let now = self.by_checkout(self.checkout_digest).into_iter();
        let all = now
            .chain(self.by_policy(item))
            .chain(self.by_review(item))
            .chain(self.by_earlier_checkout(item));
        let mut insufficient = None;
        for voucher in all {
            if voucher.suffices {
                return Some(voucher);
            }
            insufficient.get_or_insert(voucher);
        }
        insufficient
    }

    /// The digests of the items that passed earlier, on a ground that is still in a policy.
    pub fn earlier_items(&self) -> HashSet<String> {
        let keys = self.signer_keys();
        let items = self.policies.iter().flat_map(|it| &it.trusted_items);
        let items: HashSet<&String> = items.map(|it| &it.digest).collect();
        let holds = |ground: &&Ground| match ground {
            Ground::Checkout(digest) => self.policy_trusting(digest).is_some(),
            Ground::Item(digest) => items.contains(digest),
            Ground::Signer(key) => keys.contains(key),
        };
        let vouched = self
            .standing
            .vouched
            .iter()
            .filter(|(_, grounds)| grounds.iter().any(holds));
        vouched.map(|(digest, _)| (*digest).to_owned()).collect()
    }

    /// A signer's word, now or earlier, that a guard may go. `present` has the digests of the items that are here.
    pub fn of_loss(&self, lost: &Profile, present: &[&str]) -> Option<Vouched> {
        let earlier = self.standing.vouched_losses.get(lost.digest.as_str());
        let still_holds = |it: &&&Vouched| matches!(&it.ground, Ground::Signer(key) if self.signer_keys().contains(key));
        earlier
            .filter(still_holds)
            .map(|it| (*it).clone())
            .or_else(|| {
                let signer = self.reviews.of_removal(&lost.digest, present)?.signer;
                Some(Vouched {
                    profile: lost.clone(),
                    who: signer.who.clone(),
                    ground: Ground::Signer(signer.fingerprint()),
                })
            })
    }

    fn signer_keys(&self) -> Vec<String> {
        let signers = self.policies.iter().flat_map(|it| &it.signers);
        signers.map(|it| it.fingerprint()).collect()
    }

    fn by_checkout(&self, digest: &str) -> Option<Voucher> {
        Some(of_policy(
            self.policy_trusting(digest)?,
            Ground::Checkout(digest.to_owned()),
        ))
    }

    /// The item was here, as it is now, when the checkout matched a digest that is still trusted.
    fn by_earlier_checkout(&self, item: &Item) -> impl Iterator<Item = Voucher> {
        let grounds = self
            .standing
            .vouched
            .get(item.digest.as_str())
            .into_iter()
            .flatten();
        grounds.filter_map(|ground| match ground {
            Ground::Checkout(digest) => self.by_checkout(digest),
            _ => None,
        })
    }

    fn by_policy(&self, item: &Item) -> Vec<Voucher> {
        let names: Vec<&str> = self.reviews.names_of(&item.digest).collect();
        let mut vouchers = Vec::new();
        for policy in self.policies {
            for entry in policy
                .trusted_items
                .iter()
                .filter(|it| names.contains(&it.digest.as_str()))
            {
                vouchers.push(Voucher {
                    note: entry.reason.clone(),
                    suffices: entry.with_gaps || item.gaps.is_empty(),
                    ..of_policy(policy, Ground::Item(entry.digest.clone()))
                });
            }
        }
        vouchers
    }

    fn by_review<'a>(&'a self, item: &'a Item) -> impl Iterator<Item = Voucher> {
        self.reviews.of_item(&item.digest).map(|review| Voucher {
            who: review.signer.who.clone(),
            note: review.statement.note.clone(),
            file: Some(review.file.to_owned()),
            date: Some(review.statement.date),
            expires: Some(review.statement.expires),
            suffices: review.signer.with_gaps || item.gaps.is_empty(),
            ground: Ground::Signer(review.signer.fingerprint()),
        })
    }
}

fn of_policy(policy: &Policy, ground: Ground) -> Voucher {
    Voucher {
        who: policy.origin.clone(),
        note: None,
        file: None,
        date: None,
        expires: None,
        suffices: true,
        ground,
    }
}
