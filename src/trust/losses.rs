//! Finds the trusted items that are gone, and whose loss the user has not accepted.
//!
//! Each answer lists the items that may be guards. A checkout is compared with the latest answer on
//! its own branch. A branch without one is compared with the nearest of the other branches' latest.

use std::collections::{HashMap, HashSet};

use super::items::ItemState;
use crate::detect::Kind;
use crate::manifest::{self, Identity, Loss, Manifest, Profile};
use crate::store::{Answer, Decision, Standing, short_digest};

/// An item that was watched and is no longer here.
#[derive(Debug, PartialEq)]
pub struct Absent {
    pub profile: Profile,
    /// The item that has taken its place, and is not trusted yet.
    pub successor: Option<usize>,
}

pub struct Checkout<'a> {
    pub profiles: &'a [Profile],
    pub states: &'a [ItemState],
    pub manifest: &'a Manifest,
    pub branch: Option<&'a str>,
}

/// Nothing if no earlier state is known.
pub fn find(
    checkout: &Checkout<'_>,
    standing: &Standing<'_>,
    version_1: &[Manifest],
) -> Option<Vec<Absent>> {
    let mut latest: HashMap<Option<&str>, (&Decision, &Answer)> = HashMap::new();
    for decision in &standing.answers {
        if let Some(answer) = decision.answer() {
            latest.insert(decision.branch.as_deref(), (decision, answer));
        }
    }
    let absent_since = |(decision, answer): &(&Decision, &Answer)| {
        absent_since(decision.number, answer, checkout, standing)
    };
    if let Some(own) = latest
        .get(&checkout.branch)
        .filter(|_| checkout.branch.is_some())
    {
        return Some(absent_since(own));
    }
    let is_all_here = |approved: &Manifest| {
        let is_here = |then: &manifest::File| {
            checkout
                .manifest
                .file(&then.path)
                .is_some_and(|now| now.has_same_pin(then))
        };
        !approved.files.is_empty() && approved.files.iter().all(is_here)
    };
    if version_1.iter().any(is_all_here) {
        return Some(Vec::new());
    }
    let watched = checkout
        .profiles
        .iter()
        .filter(|it| it.loss != Loss::Harmless);
    let watched: HashSet<&str> = watched.map(|it| short_digest(&it.digest)).collect();
    let distance = |answer: &Answer| {
        let shared = answer
            .watched
            .iter()
            .filter(|it| watched.contains(it.as_str()))
            .count();
        (answer.watched.len() + watched.len()).saturating_sub(2 * shared)
    };
    let least = latest.values().map(|(_, answer)| distance(answer)).min();
    let mut nearest: Vec<_> = latest
        .values()
        .filter(|(_, answer)| Some(distance(answer)) == least)
        .collect();
    nearest.sort_by_key(|(decision, _)| decision.number);
    // Of those that are equally near, the one that asks the most counts.
    let lost = |absent: &Vec<Absent>| absent.iter().filter(|it| it.successor.is_none()).count();
    nearest
        .into_iter()
        .map(absent_since)
        .max_by_key(lost)
        .or_else(|| {
            let nearest = version_1
                .iter()
                .min_by_key(|it| manifest::distance(it, checkout.manifest))?;
            Some(files_gone_since(nearest, checkout.manifest))
        })
}

fn absent_since(
    number: usize,
    answer: &Answer,
    checkout: &Checkout<'_>,
    standing: &Standing<'_>,
) -> Vec<Absent> {
    let watched: HashSet<&str> = answer.watched.iter().map(String::as_str).collect();
    let mut present = HashSet::new();
    let mut newcomers: HashMap<Identity<'_>, Vec<usize>> = HashMap::new();
    for (index, profile) in checkout.profiles.iter().enumerate() {
        present.insert(short_digest(&profile.digest));
        if !watched.contains(short_digest(&profile.digest)) {
            newcomers.entry(profile.identity()).or_default().push(index);
        }
    }
    let mut gone: Vec<&Profile> = Vec::new();
    for digest in answer
        .watched
        .iter()
        .filter(|it| !present.contains(it.as_str()))
    {
        gone.extend(standing.known(digest));
    }
    for (lost, numbers) in &standing.undone_losses {
        let digest = short_digest(&lost.digest);
        let was_accepted_since = standing
            .accepted_losses
            .get(lost.digest.as_str())
            .is_some_and(|it| *it > numbers.start);
        if numbers.contains(&number)
            && !was_accepted_since
            && !present.contains(digest)
            && !gone.contains(lost)
        {
            gone.push(lost);
        }
    }
    // A hook whose command is still there takes that one, before another hook on its event can.
    let same_command = |candidates: &[usize], old: &Profile| {
        candidates
            .iter()
            .position(|it| checkout.profiles[*it].value == old.value)
    };
    gone.sort_by_cached_key(|old| {
        newcomers
            .get(&old.identity())
            .and_then(|it| same_command(it, old))
            .is_none()
    });

    let mut absent = Vec::new();
    for old in gone {
        let candidates = newcomers.entry(old.identity()).or_default();
        let can_succeed = |index: &usize| {
            checkout.states[*index] != ItemState::Trusted
                || replaces(&checkout.profiles[*index], old, standing)
        };
        let position = same_command(candidates, old).filter(|at| can_succeed(&candidates[*at]));
        let successor = position
            .or_else(|| candidates.iter().position(can_succeed))
            .map(|at| candidates.swap_remove(at));
        let was_accepted = standing
            .accepted_losses
            .get(old.digest.as_str())
            .is_some_and(|it| *it > number);
        let file = checkout.manifest.file(&old.file);
        let is_harmless = match old.loss {
            Loss::Harmless => true,
            Loss::HarmlessWithItsSkill => file.is_none(),
            Loss::HarmlessWithItsFlag => file.is_none_or(|it| it.flags.is_empty()),
            Loss::MayBeAGuard => false,
        };
        let is_settled = match successor {
            Some(index) => checkout.states[index] == ItemState::Trusted,
            None => was_accepted || is_harmless,
        };
        if !is_settled {
            absent.push(Absent {
                profile: old.clone(),
                successor,
            });
        }
    }
    absent
}

/// Whether one trusted item may stand in for another. An older version may, unless that drops a setting.
fn replaces(new: &Profile, old: &Profile, standing: &Standing<'_>) -> bool {
    let number = |it: &Profile| {
        standing
            .trusted
            .get(it.digest.as_str())
            .map_or(0, |(_, number)| *number)
    };
    let keeps_its_guards = match old.kind {
        Kind::Setting => old.settings.is_subset(&new.settings),
        _ => old.value == new.value,
    };
    number(new) > number(old) || keeps_its_guards
}

fn files_gone_since(approved: &Manifest, current: &Manifest) -> Vec<Absent> {
    let mut absent = Vec::new();
    for file in approved
        .files
        .iter()
        .filter(|it| current.file(&it.path).is_none())
    {
        absent.push(Absent {
            profile: Profile::of_file(file),
            successor: None,
        });
    }
    absent
}
