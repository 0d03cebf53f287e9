//! Notes in the record that a checkout passed on others' word.

use std::collections::HashSet;

use super::answer::{Choices, Question};
use super::decisions::Decisions;
use super::items::ItemState;
use super::verdict::{Status, Verdict};
use crate::error::Result;
use crate::manifest::{Profile, Snapshot};
use crate::store::{Decision, Standing, What};

impl Decisions<'_> {
    /// Says whether there was anything new to note.
    pub fn note_pass(
        &self,
        verdict: &Verdict,
        snapshot: &Snapshot,
        profiles: &[Profile],
    ) -> Result<bool> {
        let (judged, manifest) = (&verdict.judged, &snapshot.manifest);
        if !matches!(verdict.status, Status::Trusted | Status::Restricted) {
            return Ok(false);
        }
        let standing = Standing::of(self.record);
        let question = Question {
            digest: &manifest.digest,
            profiles,
            judged,
            standing: &standing,
            default_branch: None,
            scope: self.scope,
        };
        let answer = question.answer(&Choices::default());
        let has_new_items = !answer.vouched.is_empty() || !answer.vouched_losses.is_empty();
        let decision = Decision::new(self.checkout, What::Passed(Box::new(answer)));
        let latest = standing
            .answers
            .iter()
            .rfind(|it| it.branch == decision.branch);
        if !has_new_items && latest.is_some_and(|it| it.snapshot_digest() == Some(&manifest.digest))
        {
            return Ok(false);
        }
        let items = manifest.items.iter().zip(&judged.states);
        let trusted = items.filter(|(_, state)| **state == ItemState::Trusted);
        let trusted: HashSet<&String> = trusted.map(|(item, _)| &item.digest).collect();
        let mut text = snapshot.clone();
        if trusted.len() < manifest.items.len() {
            let earlier = self
                .store
                .baseline(self.record, manifest, &judged.vouched_earlier);
            text = text.trusted_part(
                |it| trusted.contains(&it.digest),
                earlier.as_ref().map(|it| &it.snapshot),
            );
        }
        self.store
            .add(&self.checkout.identity, decision, Some(&text))?;
        Ok(true)
    }
}
