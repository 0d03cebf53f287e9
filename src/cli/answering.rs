//! Stores what the user says to the items of one inspection, as one decision.

use std::collections::HashSet;

use super::inspect::Inspector;
use super::inspection::Inspection;
use super::scan::Scan;
use crate::error::{Error, Result};
use crate::manifest::{Item, Loss, Snapshot};
use crate::report::words;
use crate::store::{Answer, Baseline, Decision, Standing, Warning, What};
use crate::trust::{Choice, Choices, ItemState, Question, Verdict};

pub struct Answering<'a> {
    inspector: &'a Inspector,
    inspection: &'a Inspection,
    /// The text that was trusted before, once it is needed.
    earlier: Option<Option<Baseline>>,
    without_flags: Option<Scan>,
    /// Of the decision, once it is stored.
    number: Option<usize>,
}

/// Yes to all that waits for an answer.
pub fn yes_to_all(verdict: &Verdict) -> Choices {
    let undecided = verdict.items(ItemState::is_undecided).into_iter();
    Choices {
        items: undecided.map(|index| (index, Choice::Trust)).collect(),
        losses: verdict
            .judged
            .lost
            .iter()
            .map(|it| it.digest.clone())
            .collect(),
        is_for_all: true,
        follows_everything: false,
    }
}

/// What following would let pass here, in words. It fails where nothing can be followed.
pub fn followed_source(inspector: &Inspector) -> Result<String> {
    if let Some(policy) = inspector.policies()?.iter().find(|it| !it.allows_follow) {
        return Err(Error::new(
            format!("{} does not allow following", policy.origin),
            "Nothing was approved. Approve without --follow.",
        ));
    }
    let Some(history) = inspector.history() else {
        return Err(Error::new(
            format!(
                "cannot follow anything in {}: without git's history, nothing tells where a change came from",
                inspector.name()
            ),
            "Nothing was approved. Approve without --follow. It needs a git checkout in the usual format.",
        ));
    };
    Ok(words::followed_source(history.default_branch().as_deref()))
}

impl<'a> Answering<'a> {
    pub fn new(inspector: &'a Inspector, inspection: &'a Inspection) -> Self {
        Self {
            inspector,
            inspection,
            earlier: None,
            without_flags: None,
            number: None,
        }
    }

    /// A later call replaces what an earlier one stored, so a walk can keep each answer at once.
    pub fn store(&mut self, choices: &Choices) -> Result<()> {
        let (
            inspector,
            Inspection {
                scan,
                record,
                verdict,
                ..
            },
        ) = (self.inspector, self.inspection);
        let follows =
            choices.follows_everything || choices.items.values().any(|it| *it == Choice::Follow);
        let history = follows.then(|| inspector.history()).flatten();
        let (standing, scope) = (Standing::of(record), inspector.scope()?);
        let question = Question {
            digest: &scan.digest,
            profiles: scan.profiles(),
            judged: &verdict.judged,
            standing: &standing,
            default_branch: history.and_then(|it| it.default_branch()),
            scope: scope.as_ref(),
        };
        let mut answer = question.answer(choices);
        // A decision that changes nothing would only be in the way of `undo`.
        let is_new = !answer.trusted.is_empty()
            || !answer.blocked.is_empty()
            || !answer.accepted_losses.is_empty()
            || answer.follow.is_some()
            || answer.lifts_denial && verdict.denied_at.is_some()
            || choices.is_for_all
                && (verdict.has_changes || answer.is_whole && verdict.approved_at.is_none());
        if !is_new && self.number.is_none() {
            return Ok(());
        }

        let items = scan.snapshot().manifest.items.iter().enumerate();
        let trusted = items.filter(|(index, _)| question.is_trusted_after(choices, *index));
        let trusted: Vec<&Item> = trusted.map(|(_, item)| item).collect();
        if !inspector.agent_flags.is_empty() {
            self.cover_launch_without_flags(&mut answer, &trusted)?;
        }
        let part =
            (trusted.len() < scan.inventory.items.len()).then(|| self.trusted_text(&trusted));
        let trusted_now: HashSet<String> =
            answer.trusted.iter().map(|it| it.digest.clone()).collect();
        let decision = Decision {
            number: self.number.unwrap_or_default(),
            ..Decision::new(&inspector.checkout, What::Answered(Box::new(answer)))
        };
        let text = part.as_ref().unwrap_or(scan.snapshot());
        let (identity, at) = (&inspector.checkout.identity, decision.at);
        let number = inspector.store.add(identity, decision, Some(text))?;
        self.number = Some(number);
        let mut warnings = Vec::new();
        for found in &scan.inventory.malware {
            let (item, advisory) = (
                scan.inventory.items[found.item].digest.clone(),
                found.advisory.clone(),
            );
            if trusted_now.contains(&item) {
                warnings.push(Warning {
                    decision: (number, at),
                    item,
                    advisory,
                });
            }
        }
        if !warnings.is_empty() {
            inspector.store.add_warnings(identity, warnings)?;
        }
        Ok(())
    }

    fn trusted_text(&mut self, trusted: &[&Item]) -> Snapshot {
        let Inspection {
            scan,
            record,
            verdict,
            ..
        } = self.inspection;
        let find = || {
            self.inspector.store.baseline(
                record,
                &scan.snapshot().manifest,
                &verdict.judged.vouched_earlier,
            )
        };
        let earlier = self
            .earlier
            .get_or_insert_with(find)
            .as_ref()
            .map(|it| &it.snapshot);
        let digests: HashSet<&String> = trusted.iter().map(|it| &it.digest).collect();
        scan.snapshot()
            .clone()
            .trusted_part(|item| digests.contains(&item.digest), earlier)
    }

    /// A launch without the flags loads a part of what was just shown, so it need not ask again.
    fn cover_launch_without_flags(&mut self, answer: &mut Answer, trusted: &[&Item]) -> Result<()> {
        let plain = match &mut self.without_flags {
            Some(plain) => plain,
            absent => absent.insert(self.inspector.scan_without_flags()?),
        };
        let shown = &self.inspection.scan.inventory;
        let plain_digests: HashSet<&String> =
            plain.inventory.items.iter().map(|it| &it.digest).collect();
        for profile in answer
            .trusted
            .iter_mut()
            .filter(|it| !plain_digests.contains(&it.digest))
        {
            if profile.loss != Loss::Harmless {
                profile.loss = Loss::HarmlessWithItsFlag;
            }
        }
        let shown_digests: HashSet<&String> = shown.items.iter().map(|it| &it.digest).collect();
        let mut vouched: HashSet<&String> = trusted.iter().flat_map(|it| it.all_files()).collect();
        let trusted_digests: HashSet<&String> = trusted.iter().map(|it| &it.digest).collect();
        for item in shown
            .items
            .iter()
            .filter(|it| !trusted_digests.contains(&it.digest))
        {
            vouched.remove(&item.file);
        }
        // This is a second scan, and files may have changed since the first.
        let was_shown = |file: &String| {
            let pins = shown.files.get(file).zip(plain.inventory.files.get(file));
            vouched.contains(file)
                && pins.is_some_and(|(one, other)| {
                    (&one.sha256, one.mode) == (&other.sha256, other.mode)
                })
        };
        for (item, profile) in plain.snapshot().manifest.items.iter().zip(plain.profiles()) {
            if !shown_digests.contains(&item.digest) && item.all_files().all(was_shown) {
                answer.trusted.push(profile.clone());
            }
        }
        Ok(())
    }
}
