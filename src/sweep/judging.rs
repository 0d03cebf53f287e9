//! Sets the analysis of one place beside the user's decisions on its repository.

use super::analysis::Analysis;
use super::rows::Place;
use crate::error::Result;
use crate::policy::Policy;
use crate::reviews::Reviews;
use crate::store::{Record, Store};
use crate::tree::Source;
use crate::tree::checkout::Checkout;
use crate::trust::{Decisions, Found, Subject};

/// What the user has decided about a repository.
pub struct Known<'a> {
    policies: &'a [Policy],
    checkout: &'a Checkout,
    store: Store,
    record: Record,
}

impl<'a> Known<'a> {
    pub fn open(checkout: &'a Checkout, store: Store, policies: &'a [Policy]) -> Result<Self> {
        Ok(Self {
            policies,
            checkout,
            record: store.record(&checkout.identity)?,
            store,
        })
    }

    /// A sweep names no rejected review, so without a signer there is nothing to read.
    pub fn reviews(&self, source: &dyn Source) -> Reviews {
        let policies = self.policies;
        if policies.iter().all(|it| it.signers.is_empty()) {
            return Reviews::default();
        }
        Reviews::read(source, policies)
    }

    pub fn place(&self, analysis: &Analysis, seen: Seen<'_>) -> Result<Place> {
        let decisions = Decisions {
            checkout: self.checkout,
            store: &self.store,
            record: &self.record,
            policies: self.policies,
            scope: None,
        };
        let verdict = decisions.verdict(Found {
            subject: seen.subject,
            digest: &analysis.manifest.digest,
            violations: &analysis.against_machine,
            malware: &analysis.malware,
            reviews: &seen.reviews,
            in_scope: vec![true; analysis.items.len()],
            is_agents_own: seen.is_agents_own,
            from_main_checkout: seen.borrowed,
            details: &|| (&analysis.manifest, &analysis.profiles),
        })?;
        Ok(Place {
            branch: None,
            commit: None,
            digest: analysis.manifest.digest.clone(),
            status: verdict.status,
            items: analysis.items.clone(),
            states: verdict.judged.states,
            violations: analysis.violations.clone(),
        })
    }
}

/// What a verdict needs to know of a place, beside its content.
pub struct Seen<'a> {
    pub subject: Subject,
    pub is_agents_own: bool,
    pub borrowed: &'a [String],
    pub reviews: Reviews,
}

impl Seen<'_> {
    pub fn of(subject: Subject) -> Self {
        Self {
            subject,
            is_agents_own: false,
            borrowed: &[],
            reviews: Reviews::default(),
        }
    }
}
