//! A sweep for programs.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use crate::detect::label;
use crate::policy::Violation;
use crate::report::json;
use crate::sweep::{Described, Kind, Place, Row, Shared};
use crate::tree::git::Introduction;
use crate::tree::path;
use crate::trust::ItemState;

/// The state of what could not be read.
pub const ERROR: &str = "error";

/// That of the working tree or of HEAD, unless any part could not be read.
pub fn status(row: &Row) -> String {
    match row.places.first() {
        _ if !row.problems.is_empty() => ERROR.to_owned(),
        Some(place) => label(place.status),
        None => label(crate::trust::Status::Empty),
    }
}

/// How many items of each kind run unasked, in any of the places.
pub fn unasked(items: &[Shared<'_>]) -> BTreeMap<crate::detect::Kind, usize> {
    let mut counts = BTreeMap::new();
    for shared in items.iter().filter(|it| it.described.runs_unasked()) {
        *counts.entry(shared.described.item.kind).or_default() += 1;
    }
    counts
}

#[derive(Serialize)]
struct SharedJson<'a> {
    #[serde(flatten)]
    described: &'a Described,
    /// In the first place that has it.
    state: Option<ItemState>,
    on_disk: bool,
    refs: Vec<&'a str>,
    introduced: Option<&'a Introduction>,
    /// Other commits that brought it to other branches.
    introduced_again: &'a [Introduction],
}

#[derive(Serialize)]
pub struct RowJson<'a> {
    repository: String,
    #[serde(rename = "type")]
    kind: Kind,
    commit: Option<&'a str>,
    status: String,
    digest: Option<&'a str>,
    runs_unasked: BTreeMap<crate::detect::Kind, usize>,
    worst_finding: Option<&'a crate::rules::Finding>,
    refs: Vec<Value>,
    problems: Vec<Value>,
    violations: Vec<&'a Violation>,
    items: Vec<SharedJson<'a>>,
}

pub fn row(row: &Row) -> RowJson<'_> {
    let (shared, own) = (row.shared_items(), row.places.first());
    let mut items = Vec::new();
    for Shared {
        described,
        sightings,
    } in &shared
    {
        let introductions = row
            .introductions
            .get(&described.item.digest)
            .and_then(|it| it.split_first());
        items.push(SharedJson {
            described,
            state: sightings.first().map(|it| it.state),
            on_disk: sightings.iter().any(|it| it.place.branch.is_none()),
            refs: sightings
                .iter()
                .filter_map(|it| it.place.branch.as_deref())
                .collect(),
            introduced: introductions.map(|(first, _)| first),
            introduced_again: introductions.map(|(_, others)| others).unwrap_or_default(),
        });
    }
    let branches = row.places.iter().filter(|it| it.branch.is_some());
    RowJson {
        repository: path::from_native(&row.root),
        kind: row.kind,
        commit: own.and_then(|it| it.commit.as_deref()),
        status: status(row),
        digest: own.map(|it| it.digest.as_str()),
        runs_unasked: unasked(&shared),
        worst_finding: row.worst_finding(),
        refs: branches.map(|it| json!({"ref": it.branch, "commit": it.commit, "status": it.status, "digest": it.digest})).collect(),
        problems: row.problems.iter().map(|it| json!({"ref": it.branch, "problem": it.error.problem, "remedy": it.error.remedy})).collect(),
        violations: violations(row),
        items,
    }
}

/// Each once, however many places have it.
pub fn violations(row: &Row) -> Vec<&Violation> {
    let mut all = BTreeMap::new();
    for it in row.places.iter().flat_map(|it| it.violations.iter()) {
        all.entry((&it.file, &it.message, &it.policy, it.policy_line))
            .or_insert(it);
    }
    all.into_values().collect()
}

#[derive(Serialize)]
struct Record<'a> {
    repository: &'a str,
    #[serde(rename = "ref")]
    branch: Option<&'a str>,
    commit: Option<&'a str>,
    state: ItemState,
    #[serde(flatten)]
    described: &'a Described,
    introduced: Option<&'a Introduction>,
}

/// The lines for one place.
pub fn lines(row: &Row, place: &Place) -> String {
    let (repository, mut text) = (path::from_native(&row.root), String::new());
    for (described, state) in place.items.iter().zip(&place.states) {
        text += &json::line(&Record {
            repository: &repository,
            branch: place.branch.as_deref(),
            commit: place.commit.as_deref(),
            state: *state,
            described,
            introduced: row.introduction_at(place, &described.item.digest),
        });
    }
    text
}

/// An inventory must show what it lacks.
pub fn problem_lines(row: &Row) -> String {
    let mut text = String::new();
    for problem in &row.problems {
        text += &json::line(&json!({
            "repository": path::from_native(&row.root),
            "ref": problem.branch,
            "commit": null,
            "state": ERROR,
            "findings": [],
            "violations": [],
            "problem": problem.error.problem,
        }));
    }
    text
}
