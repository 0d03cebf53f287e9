//! Inspects every repository below some folders, and if asked every branch of each.
//!
//! `pool` runs the `jobs` on several threads. A job lists a folder or inspects a place, which is a
//! working tree or a commit. `analysis` scans a place unless it has seen the same content before,
//! and `judging` gives its verdict.
//! The results are gathered into `rows`, and `origins` then finds the commits that brought their items.

mod analysis;
mod holder;
mod jobs;
mod judging;
mod origins;
mod pool;
mod rows;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

pub use self::analysis::{Analyser, Described};
pub use self::holder::checkouts_if_nothing_else;
pub use self::rows::{Kind, Place, Row, Shared};

use self::jobs::{Job, Report, Sweeper};

pub struct Request {
    /// Real paths.
    pub folders: Vec<PathBuf>,
    pub with_branches: bool,
    pub with_home: bool,
}

/// How far a sweep has come.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    pub repositories: usize,
    pub branches: usize,
}

/// One row for each repository, sorted by path. Nothing that a repository holds makes it fail.
pub fn run(request: &Request, analyser: Analyser, show: &mut dyn FnMut(Progress)) -> Vec<Row> {
    let sweeper = Arc::new(Sweeper::new(analyser, request.with_branches));
    let mut first: Vec<Job> = request.folders.iter().cloned().map(Job::Folder).collect();
    first.extend(request.with_home.then_some(Job::Home));
    let (mut rows, mut progress) = (BTreeMap::<_, Row>::new(), Progress::default());
    pool::run(
        &sweeper,
        first,
        &mut |Report {
                  key,
                  places,
                  problems,
              }| {
            progress.branches += places.iter().filter(|it| it.branch.is_some()).count();
            let row = rows.entry(key.clone()).or_insert_with(|| Row::new(key));
            row.places.extend(places);
            row.problems.extend(problems);
            progress.repositories = rows.len();
            show(progress);
        },
    );
    let mut rows: Vec<Row> = rows.into_values().collect();
    rows.iter_mut().for_each(Row::sort);
    origins::trace(&sweeper, &mut rows);
    rows
}
