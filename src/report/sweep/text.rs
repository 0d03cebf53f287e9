//! A sweep for a person: a row for each repository, and then what needs a closer look.

use super::records;
use crate::detect::{Severity, label};
use crate::formats::text::prefix;
use crate::policy::Violation;
use crate::report::tables::table;
use crate::report::{Fit, Line, Tone, violations, words};
use crate::sweep::{Kind, Row, Shared};

/// Of the items that are only worth a look, in one repository. Those against policy are all shown.
const MOST_ITEMS: usize = 10;
const MOST_BRANCHES: usize = 6;
const MOST_PROBLEMS: usize = 5;

/// With `is_query`, only what the policies select is shown in detail.
pub fn render(rows: &[Row], is_query: bool, width: usize) -> Vec<Line> {
    let (mut cells, mut details) = (Vec::new(), Vec::new());
    for row in rows {
        let items = row.shared_items();
        cells.push(cells_of(row, &items));
        let lines = details_of(row, &items, is_query, width);
        if !lines.is_empty() {
            details.extend([Line::default(), Line::of(Tone::Place, &name(row))]);
            details.extend(lines);
        }
    }
    let mut lines = table(
        ["State", "Runs unasked", "Worst finding", "Repository"],
        &cells,
    );
    lines.extend(details);
    lines
}

fn name(row: &Row) -> String {
    let branches = row
        .places
        .iter()
        .filter(|it| it.branch.as_ref().is_some_and(|name| name != "HEAD"))
        .count();
    let mut notes = Vec::new();
    match row.kind {
        Kind::Bare => notes.push("bare".to_owned()),
        Kind::Home => notes.push(words::OWN_CONFIG.to_owned()),
        Kind::Checkout | Kind::Folder => {}
    }
    notes.extend((branches > 0).then(|| count_branches(branches)));
    let folder = words::folder(&row.root);
    if notes.is_empty() {
        folder
    } else {
        format!("{folder} ({})", notes.join(", "))
    }
}

pub fn count_branches(number: usize) -> String {
    format!(
        "{number} {}",
        if number == 1 { "branch" } else { "branches" }
    )
}

fn cells_of(row: &Row, items: &[Shared<'_>]) -> [(Tone, String); 4] {
    let state = if row.violates() {
        (Tone::Bad, label(crate::trust::Status::AgainstPolicy))
    } else if !row.problems.is_empty() {
        (Tone::Bad, records::status(row))
    } else if row.places.first().is_none_or(|it| it.status.passes()) {
        (Tone::Good, records::status(row))
    } else {
        (Tone::Warn, records::status(row))
    };
    let unasked = records::unasked(items).into_iter();
    let unasked: Vec<String> = unasked
        .map(|(kind, number)| words::count(number, words::kind(kind)))
        .collect();
    let nothing = || {
        (
            Tone::Dim,
            if row.problems.is_empty() { "-" } else { "?" }.to_owned(),
        )
    };
    let worst = row
        .worst_finding()
        .filter(|it| it.severity < Severity::Info);
    [
        state,
        if unasked.is_empty() {
            nothing()
        } else {
            (Tone::Plain, unasked.join(", "))
        },
        worst.map_or_else(nothing, |it| {
            (
                words::severity_tone(it.severity),
                format!("{} {}", label(it.severity), it.rule),
            )
        }),
        (Tone::Place, name(row)),
    ]
}

fn details_of(row: &Row, items: &[Shared<'_>], is_query: bool, width: usize) -> Vec<Line> {
    let mut lines = Vec::new();
    let fit = Fit {
        width,
        lines: 4,
        indent: 4,
    };
    for problem in row.problems.iter().take(MOST_PROBLEMS) {
        let branch = problem
            .branch
            .as_deref()
            .map(|it| format!("{}: ", short_name(it)))
            .unwrap_or_default();
        let lead = Line::indented(2).and(Tone::Bad, "not checked: ");
        lines.extend(lead.wrap(
            Tone::Plain,
            &format!("{branch}{}", problem.error.problem),
            fit,
        ));
    }
    lines.extend(more(row.problems.len().saturating_sub(MOST_PROBLEMS)));

    let (selected, others): (Vec<_>, Vec<_>) = items
        .iter()
        .partition(|it| !it.described.violations.is_empty());
    let mut notable: Vec<_> = others
        .into_iter()
        .filter(|it| !is_query && is_notable(row, it))
        .collect();
    notable.sort_by_key(|it| (!it.described.is_alarming(), !it.described.runs_unasked()));
    for shared in selected.iter().chain(notable.iter().take(MOST_ITEMS)) {
        lines.extend(item(row, shared, fit));
    }
    lines.extend(more(notable.len().saturating_sub(MOST_ITEMS)));

    let is_shown = |it: &Violation| {
        selected
            .iter()
            .flat_map(|shared| &shared.described.violations)
            .any(|shown| (&shown.file, &shown.message) == (&it.file, &it.message))
    };
    let rest: Vec<Violation> = records::violations(row)
        .into_iter()
        .filter(|it| !is_shown(it))
        .cloned()
        .collect();
    lines.extend(violations::text(&rest, usize::MAX, width));
    lines
}

/// What the user has not trusted, and is either alarming or out of sight on another branch.
fn is_notable(row: &Row, shared: &Shared<'_>) -> bool {
    shared.sightings.iter().any(|it| it.state.is_undecided())
        && (shared.described.is_alarming() || row.is_only_on_branches(shared))
}

fn more(number: usize) -> Option<Line> {
    (number > 0).then(|| {
        Line::indented(2).and(
            Tone::Dim,
            &format!("{number} more; --format json lists all."),
        )
    })
}

fn item(row: &Row, shared: &Shared<'_>, fit: Fit) -> Vec<Line> {
    let described = shared.described;
    let mut lines = words::row_of(
        Line::indented(2),
        described.item.kind,
        [
            &described.item.file,
            &described.item.name,
            &described.item.value,
        ],
        fit.width,
    );
    let mut say = |lead: (Tone, &str), text: &str| {
        lines.extend(Line::indented(4).and(lead.0, lead.1).wrap(
            Tone::Plain,
            text,
            Fit { indent: 6, ..fit },
        ));
    };
    for violation in &described.violations {
        let lead = if violation.blocks() {
            (Tone::Bad, "denied: ")
        } else {
            (Tone::Warn, "warning: ")
        };
        let reason = violation
            .reason
            .as_ref()
            .map(|it| format!(". {it}"))
            .unwrap_or_default();
        say(lead, &format!("{}{reason}", violation.rule));
    }
    for finding in described
        .findings
        .iter()
        .filter(|it| it.severity == Severity::High)
        .take(2)
    {
        say(
            (Tone::Bad, &format!("{}: ", finding.rule)),
            &finding.message,
        );
    }
    let branches: Vec<&str> = shared
        .sightings
        .iter()
        .filter_map(|it| it.place.branch.as_deref())
        .map(short_name)
        .collect();
    if !branches.is_empty() {
        let disk = if branches.len() < shared.sightings.len() {
            "the disk, and "
        } else {
            ""
        };
        say(
            (Tone::Dim, "on: "),
            &format!(
                "{disk}{}: {}",
                count_branches(branches.len()),
                words::few(branches.iter(), MOST_BRANCHES)
            ),
        );
    }
    match row
        .introductions
        .get(&described.item.digest)
        .map(Vec::as_slice)
    {
        Some([first, others @ ..]) => {
            let date = first.date.map(words::date).unwrap_or_default();
            let mut text = format!(
                "{} by {} <{}> on {date}: {}",
                prefix(&first.commit, words::COMMIT_DIGITS),
                first.author,
                first.email,
                first.subject
            );
            if first.or_earlier {
                text += " (or earlier: the clone is shallow)";
            }
            if !others.is_empty() {
                text += &format!(
                    " (and {} on other branches)",
                    words::count(others.len(), "commit")
                );
            }
            say((Tone::Dim, "from: "), &text);
        }
        Some([]) => say((Tone::Dim, "from: "), "no commit; it is only on the disk"),
        None => {}
    }
    if described.is_alarming() {
        lines.push(
            Line::indented(4)
                .and(Tone::Dim, "item: ")
                .and(Tone::Plain, &described.item.digest),
        );
    }
    lines
}

fn short_name(branch: &str) -> &str {
    let mut starts = ["refs/heads/", "refs/remotes/", "refs/"].iter();
    starts
        .find_map(|it| branch.strip_prefix(it))
        .unwrap_or(branch)
}
