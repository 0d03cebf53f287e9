//! What `policy check` has to say about signed reviews.

use jiff::civil::Date;

use crate::cli::content::scan_portably;
use crate::error::Result;
use crate::graph::{Inventory, Item};
use crate::manifest::{self, Loss, Manifest};
use crate::policy::{self, Policy, Unreviewed, Violation};
use crate::report::vouchers;
use crate::reviews::Reviews;
use crate::tree::git::Tracked;

/// Reviews that are named for granting nothing.
const MOST_REJECTIONS: usize = 20;

pub struct Reviewing<'a> {
    pub reviews: &'a Reviews,
    pub inventory: &'a Inventory,
    /// Those that may name signers come first, and then the repository's own.
    pub policies: &'a [Policy],
    pub first_own_policy: usize,
}

impl Reviewing<'_> {
    /// `earlier` has the commits that the change starts from.
    pub fn violations(&self, earlier: &[(&str, Tracked)], today: Date) -> Result<Vec<Violation>> {
        if !self.policies.iter().any(Policy::requires_review) {
            return Ok(Vec::new());
        }
        let unreviewed = Unreviewed::Items(&|it| !self.is_reviewed(it));
        let mut found = policy::judge_unreviewed(self.policies, self.inventory, unreviewed, today);
        for (_, commit) in earlier {
            let base = scan_portably(commit)?;
            let lost = self.unsigned_losses(&base);
            let unreviewed = Unreviewed::Removals(&|it| lost.contains(&it.digest));
            found.extend(policy::judge_unreviewed(
                self.policies,
                &base,
                unreviewed,
                today,
            ));
        }
        Ok(found)
    }

    pub fn notes(&self) -> Vec<String> {
        let (others, own) = self.policies.split_at(self.first_own_policy);
        let mut notes = Vec::new();
        for policy in own.iter().filter(|it| !it.signers.is_empty()) {
            notes.push(format!(
                "[[signer]] in {} is ignored: a repository cannot name its own signers.",
                policy.origin
            ));
        }
        if others.iter().any(|it| !it.signers.is_empty()) {
            let unreviewed = self
                .inventory
                .items
                .iter()
                .filter(|it| !self.is_reviewed(it));
            let rejections = self
                .reviews
                .rejections(unreviewed.map(|it| it.digest.as_str()));
            notes.extend(vouchers::rejections(&rejections, MOST_REJECTIONS));
        } else if self.policies.iter().any(Policy::requires_review) {
            notes.push("No policy names a [[signer]], so no review counts. Give one that does with --policy.".to_owned());
        }
        notes
    }

    fn is_reviewed(&self, item: &Item) -> bool {
        self.reviews.of_item(&item.digest).next().is_some()
    }

    /// The digests of the base's possible guards that are gone. A new item in one's place needs a review of its own.
    fn unsigned_losses(&self, base: &Inventory) -> Vec<String> {
        let present: Vec<&str> = self
            .inventory
            .items
            .iter()
            .map(|it| it.digest.as_str())
            .collect();
        let mut newcomers: Vec<&Item> = self.inventory.items.iter().collect();
        newcomers.retain(|it| base.items.iter().all(|old| old.digest != it.digest));
        let mut lost = Vec::new();
        for (item, old) in base
            .items
            .iter()
            .zip(manifest::profiles(base, &Manifest::new(base)))
        {
            let may_be_a_guard = match old.loss {
                Loss::MayBeAGuard => true,
                Loss::HarmlessWithItsSkill => self.inventory.files.contains_key(&old.file),
                Loss::Harmless | Loss::HarmlessWithItsFlag => false,
            };
            if !may_be_a_guard || present.contains(&old.digest.as_str()) {
                continue;
            }
            match newcomers
                .iter()
                .position(|it| (&it.file, it.kind, &it.name) == (&item.file, item.kind, &item.name))
            {
                Some(successor) => _ = newcomers.swap_remove(successor),
                None if self.reviews.of_removal(&old.digest, &present).is_some() => {}
                None => lost.push(old.digest),
            }
        }
        lost
    }
}
