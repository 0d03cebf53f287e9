//! Chooses what goes into a review.

use std::collections::{BTreeMap, BTreeSet};

use crate::cli::inspect::Inspector;
use crate::cli::inspection::Inspection;
use crate::cli::options::whole_digest;
use crate::detect::Kind;
use crate::error::Result;
use crate::manifest::{Loss, Profile};
use crate::reviews;
use crate::store::Standing;
use crate::trust::ItemState;

/// What the reviewer has asked to sign. With none of these, it is what they have trusted themselves.
#[derive(clap::Args)]
pub struct Named {
    /// Sign every item without asking, but only if this is still the checkout's digest
    #[arg(long, value_parser = whole_digest, conflicts_with_all = ["items", "removed"])]
    pub digest: Option<String>,
    /// Sign only the item with this digest. It can be repeated
    #[arg(long = "item", value_name = "DIGEST", value_parser = whole_digest)]
    pub items: Vec<String>,
    /// Sign only that the item with this digest may go. It can be repeated
    #[arg(long, value_name = "DIGEST", value_parser = whole_digest)]
    pub removed: Vec<String>,
}

impl Named {
    pub fn is_partial(&self) -> bool {
        !self.items.is_empty() || !self.removed.is_empty()
    }
}

/// The digests to sign, and why each other item that was asked for is left out.
#[derive(Default)]
pub struct Selection {
    pub digests: BTreeSet<String>,
    pub left_out: Vec<(usize, &'static str)>,
    /// How many of those signed have gaps.
    pub open: usize,
    /// See [`Statement::gone`](crate::reviews::Statement).
    pub gone: BTreeMap<String, Vec<String>>,
    /// Those of them that the reviewer did not name.
    pub noticed_losses: Vec<Profile>,
}

pub fn select(named: &Named, inspector: &Inspector, inspection: &Inspection) -> Result<Selection> {
    let Inspection { scan, verdict, .. } = inspection;
    let stored = reviews::stored_digests(
        &inspector.checkout.root,
        &scan.inventory,
        inspector.catalog()?,
    );
    let mut selection = Selection::default();
    for (index, item) in scan.inventory.items.iter().enumerate() {
        let is_named = named.items.contains(&item.digest);
        if !is_named && named.is_partial() {
            continue;
        }
        let (state, in_index) = (verdict.judged.states[index], stored.get(&item.digest));
        let is_own = state == ItemState::Trusted && verdict.judged.trusted_through(index).is_none();
        let reason = if state == ItemState::Blocked {
            Some("it is blocked")
        } else if verdict.suspects.contains(&index) {
            Some("an advisory names its package as malware")
        } else if !is_named && named.digest.is_none() && !is_own {
            Some("you have not trusted it yourself")
        } else if is_named && in_index.is_some() {
            // Whoever can read the review can read the item.
            None
        } else {
            reviews::reason_to_withhold(item, &scan.inventory, in_index.is_some())
        };
        match reason {
            Some(reason) => selection.left_out.push((index, reason)),
            None => {
                selection
                    .digests
                    .insert(in_index.unwrap_or(&item.digest).clone());
                selection.open += usize::from(!item.gaps.is_empty());
            }
        }
    }
    add_removals(&mut selection, named, inspection);
    Ok(selection)
}

/// Only a loss that the reviewer has been shown is signed, and only if a review has published its digest.
fn add_removals(
    selection: &mut Selection,
    named: &Named,
    Inspection {
        scan,
        verdict,
        record,
        ..
    }: &Inspection,
) {
    selection
        .gone
        .extend(named.removed.iter().map(|it| (it.clone(), Vec::new())));
    let (standing, reviews) = (Standing::of(record), &scan.reviews);
    let present: Vec<&str> = scan
        .profiles()
        .iter()
        .map(|it| it.digest.as_str())
        .collect();
    let is_newly_signed = |it: &&Profile| {
        selection.digests.contains(&it.digest) && reviews.of_item(&it.digest).next().is_none()
    };
    let newcomers: Vec<&Profile> = scan.profiles().iter().filter(is_newly_signed).collect();
    let known: BTreeSet<&str> = standing
        .trusted
        .keys()
        .chain(standing.vouched.keys())
        .copied()
        .collect();
    for old in known.into_iter().filter_map(|it| standing.known(it)) {
        let digest = old.digest.as_str();
        if old.loss == Loss::Harmless
            || present.contains(&digest)
            || !reviews.mentions(digest)
            || reviews.of_removal(digest, &present).is_some()
        {
            continue;
        }
        let successors: Vec<&&Profile> = newcomers
            .iter()
            .filter(|it| it.identity() == old.identity())
            .collect();
        let was_shown = standing.accepted_losses.contains_key(digest)
            || named.digest.is_some() && verdict.judged.lost.contains(old);
        // A new version of the same command or text takes the old one's place without a word.
        let is_rewritten = successors
            .iter()
            .any(|it| it.value == old.value && it.kind != Kind::Setting);
        if was_shown && !named.is_partial() {
            selection.gone.insert(old.digest.clone(), Vec::new());
            selection.noticed_losses.push(old.clone());
        } else if !successors.is_empty() && !is_rewritten {
            selection
                .gone
                .entry(old.digest.clone())
                .or_insert(successors.iter().map(|it| it.digest.clone()).collect());
        }
    }
}
