//! Finds the commits that brought the items about which someone would ask that.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::jobs::Sweeper;
use super::pool::{self, Work};
use super::rows::{Row, Shared};
use crate::error::Error;
use crate::tree::git::{Ancestry, Introduction, Repository};

const ITEMS_AT_ONCE: usize = 32;
/// For that many items. Those that are left then have no origin.
const TIME: Duration = Duration::from_secs(20);

pub struct Trace {
    row: usize,
    root: PathBuf,
    items: Vec<Wanted>,
}

#[derive(Clone)]
struct Wanted {
    digest: String,
    files: Vec<String>,
    /// The commits of branches that have it.
    tips: Vec<String>,
    /// The commit of a working tree that has it, which may have it only on the disk.
    head: Option<String>,
}

pub fn trace(sweeper: &Arc<Sweeper>, rows: &mut [Row]) {
    let mut jobs = Vec::new();
    for (position, row) in rows.iter().enumerate() {
        let is_of_interest = |it: &&Shared<'_>| {
            !it.described.violations.is_empty()
                || sweeper.with_branches
                    && (it.described.is_alarming()
                        || it.described.runs_unasked()
                        || row.is_only_on_branches(it))
        };
        let wanted: Vec<Wanted> = row
            .shared_items()
            .iter()
            .filter(is_of_interest)
            .map(wanted)
            .collect();
        for items in wanted.chunks(ITEMS_AT_ONCE) {
            jobs.push(Trace {
                row: position,
                root: row.root.clone(),
                items: items.to_vec(),
            });
        }
    }
    pool::run(sweeper, jobs, &mut |(row, found)| {
        rows[row].introductions.extend(found)
    });
}

fn wanted(shared: &Shared<'_>) -> Wanted {
    let (item, mut tips, mut head) = (&shared.described.item, Vec::new(), None);
    for sighting in &shared.sightings {
        match sighting.place.branch {
            Some(_) => tips.extend(sighting.place.commit.clone()),
            None => head = sighting.place.commit.clone(),
        }
    }
    // A worm makes a commit of its own on each branch. For anything else, one branch tells enough.
    if !shared.described.is_alarming() {
        tips.truncate(1);
    }
    Wanted {
        digest: item.digest.clone(),
        files: item.all_files().cloned().collect(),
        tips,
        head,
    }
}

impl Work<Trace> for Sweeper {
    type Report = (usize, HashMap<String, Vec<Introduction>>);

    fn perform(&self, job: &Trace, _: &mut Vec<Trace>) -> Option<Self::Report> {
        let (repository, ancestry) = (
            Repository::open(&job.root).ok()?,
            Ancestry::open(&job.root)?,
        );
        let (deadline, mut found) = (Instant::now() + TIME, HashMap::new());
        let mut digests_by_commit: HashMap<String, Option<HashSet<String>>> = HashMap::new();
        for Wanted {
            digest,
            files,
            tips,
            head,
        } in &job.items
        {
            let mut has_it = |commit: &str| {
                let scan = || {
                    let analysis = self
                        .analyser
                        .of_commit(&repository.commit(commit).ok()?)
                        .ok()?;
                    Some(
                        analysis
                            .items
                            .iter()
                            .map(|it| it.item.digest.clone())
                            .collect(),
                    )
                };
                let digests = digests_by_commit
                    .entry(commit.to_owned())
                    .or_insert_with(scan);
                Some(digests.as_ref()?.contains(digest))
            };
            let mut tips: Vec<&str> = tips.iter().map(String::as_str).collect();
            tips.extend(head.as_deref().filter(|it| has_it(it) == Some(true)));
            let files: Vec<&String> = files.iter().collect();
            if let Some(commits) = ancestry.introductions(&tips, &files, deadline, &mut has_it) {
                found.insert(digest.clone(), commits);
            }
        }
        Some((job.row, found))
    }

    /// The items are reported all the same.
    fn failed(&self, _: &Trace, _: Error) -> Option<Self::Report> {
        None
    }
}
