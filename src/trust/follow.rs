//! Whether a change passes because the user follows its item.
//!
//! Three things must hold. A follow covers the item. The change is routine, beside a version that
//! the user trusted. And each of its files is as the followed branch had it, or was edited here.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use super::items::TrustedByFile;
use crate::manifest::{Profile, Routine, RoutineKind, is_loaded_by};
use crate::store::{Covers, Decision, Follow, Standing};
use crate::tree::git::{History, Origin, Upstream};

pub struct Following<'a> {
    pub standing: &'a Standing<'a>,
    pub trusted: &'a TrustedByFile<'a>,
    pub history: &'a History,
    /// Pinned files that lie in another checkout, of which the history says nothing.
    pub borrowed: &'a [String],
    pub root: &'a str,
    pub refused_contents: BTreeSet<&'a String>,
    pub origins: RefCell<HashMap<(Upstream, String), Origin>>,
}

pub fn upstream(decision: &Decision, follow: &Follow) -> Upstream {
    let branch = follow.branch.clone().map(Upstream::Branch);
    branch
        .or(decision.commit.clone().map(Upstream::Commit))
        .unwrap_or(Upstream::Nothing)
}

impl Following<'_> {
    pub fn covers_change(&self, item: &Profile) -> bool {
        let Some(routine) = &item.routine else {
            return false;
        };
        let mut earlier = self.trusted.of(&item.file).to_vec();
        earlier.retain(|it| is_same_subject(it, item));
        let is_routine = match routine.kind {
            RoutineKind::Personal => {
                self.history.is_tracked(&item.file) == Some(false)
                    && is_routine_in_file(item, routine, &earlier)
            }
            RoutineKind::Prose if earlier.is_empty() => {
                routine.fixed.is_none() && routine.risks.is_empty()
            }
            RoutineKind::Prose | RoutineKind::Source => {
                earlier.iter().any(|it| is_routine_since(it, item, routine))
            }
        };
        let mut files: BTreeSet<&String> = earlier.iter().map(|it| &it.file).collect();
        for version in earlier.iter().filter_map(|it| it.routine.as_ref()) {
            files.extend(&version.files);
        }
        for file in routine.files.iter().chain([&item.file]) {
            // New prose that git does not track may be part of a download that was unpacked here.
            let is_new_prose = files.insert(file) && routine.kind == RoutineKind::Prose;
            if is_new_prose && self.history.is_tracked(file) != Some(true) {
                return false;
            }
        }
        is_routine
            && !item.contents().any(|it| self.refused_contents.contains(it))
            && self.is_followed(item, &files)
    }

    /// To delete prose is a routine change too, unless it came with anything else.
    pub fn covers_loss(&self, lost: &Profile) -> bool {
        lost.routine.as_ref().is_some_and(|routine| {
            routine.kind == RoutineKind::Prose
                && routine.fixed.is_none()
                && lost.settings.is_empty()
                && self.is_followed(lost, &routine.files.iter().collect())
        })
    }

    fn is_followed(&self, item: &Profile, files: &BTreeSet<&String>) -> bool {
        let covers = |(_, follow): &&(&Decision, &Follow)| match &follow.covers {
            Covers::Everything => true,
            Covers::Agents(ids) => is_loaded_by(&item.agents, ids),
            Covers::Items(digests) => {
                let mut chosen = digests.iter().filter_map(|it| self.standing.known(it));
                chosen.any(|it| is_same_subject(it, item))
            }
        };
        let latest = self.standing.follows.iter().rev().find(covers);
        let Some(upstream) = latest.map(|(decision, follow)| upstream(decision, follow)) else {
            return false;
        };
        let mut files = files.iter().copied().chain([&item.file]);
        let is_held = self.standing.held_files.contains(&(self.root, &item.file));
        files.all(|file| match self.origin(&upstream, file) {
            Origin::Followed => true,
            Origin::EditedHere => !is_held,
            Origin::Stranger => false,
        })
    }

    fn origin(&self, upstream: &Upstream, file: &String) -> Origin {
        if self.borrowed.contains(file) {
            return Origin::Stranger;
        }
        let find = || self.history.origin(upstream, file);
        *self
            .origins
            .borrow_mut()
            .entry((upstream.clone(), file.clone()))
            .or_insert_with(find)
    }
}

/// Source is followed for one command, and prose and personal files by the file.
fn is_same_subject(one: &Profile, other: &Profile) -> bool {
    let kind = |it: &Profile| it.routine.as_ref().map(|routine| routine.kind);
    match (kind(one), kind(other)) {
        _ if one.file != other.file => false,
        (Some(RoutineKind::Source), Some(RoutineKind::Source)) => {
            one.identity() == other.identity() && one.value == other.value
        }
        (Some(RoutineKind::Source), _) | (_, Some(RoutineKind::Source)) => false,
        _ => true,
    }
}

fn is_routine_since(earlier: &Profile, item: &Profile, routine: &Routine) -> bool {
    earlier.routine.as_ref().is_some_and(|then| {
        then.fixed == routine.fixed
            && routine.risks.is_subset(&then.risks)
            && earlier.settings.is_subset(&item.settings)
    })
}

/// In a personal file an item may be new, as the first list of grants is.
fn is_routine_in_file(item: &Profile, routine: &Routine, earlier: &[&Profile]) -> bool {
    let versions = || earlier.iter().filter_map(|it| it.routine.as_ref());
    let latest = earlier.iter().rfind(|it| it.identity() == item.identity());
    let keeps_fixed = match latest {
        None if routine.fixed.is_none() => true,
        _ => earlier.iter().any(|it| {
            it.identity() == item.identity()
                && it
                    .routine
                    .as_ref()
                    .is_some_and(|then| then.fixed == routine.fixed)
        }),
    };
    !earlier.is_empty()
        && keeps_fixed
        && latest.is_none_or(|it| it.settings.is_subset(&item.settings))
        && routine
            .risks
            .iter()
            .all(|risk| versions().any(|it| it.risks.contains(risk)))
}
