//! Capabilities as rows, with duplicates merged.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::line_diff::wrap_at_difference;
use super::section::Section;
use super::{Room, is_first};
use crate::detect::{Kind, Severity, When};
use crate::formats::secrets::HIDDEN;
use crate::formats::text::prefix;
use crate::manifest::{Capability, Change, Changes};
use crate::report::words::{before_and_after, count, few, value};
use crate::report::{Fit, Line, Tone};

/// Titles and shares, in the order of [`section_of`].
const SECTIONS: [(&str, usize); 6] = [
    ("Runs when the agent starts", 5),
    ("Runs on events", 2),
    ("Runs when used", 1),
    ("Endpoints and variables", 1),
    ("Approvals and safeguards", 1),
    ("Other settings", 1),
];
const SETTINGS: usize = 5;
const WIDEST_LABEL: usize = 28;

/// Capabilities that do the same thing.
struct Merged<'a> {
    change: Change<&'a Capability>,
    /// Several only for the items of one list of approvals.
    values: Vec<Cow<'a, str>>,
    names: BTreeSet<&'a str>,
    files: BTreeSet<&'a str>,
    agents: BTreeSet<&'a str>,
    is_alarming: bool,
}

pub fn sections(changes: &Changes<'_>, room: Room) -> Vec<Section> {
    let mut sorted: [Vec<Change<&Capability>>; 6] = Default::default();
    for change in &changes.capabilities {
        if let Some(section) = section_of(change.latest(), is_first(changes)) {
            sorted[section].push(*change);
        }
    }
    if is_first(changes) && room.is_brief {
        sorted[SETTINGS].clear();
    }
    let alarms = Alarms::new(changes);
    let section = |((title, share), members): ((&'static str, usize), Vec<Change<&Capability>>)| {
        let merged = merge(&members, &alarms, room.is_brief);
        let rows = rows(
            &merged[..merged.len().min(room.rows)],
            !is_first(changes),
            room,
        );
        Section {
            title,
            share,
            rows,
            total: merged.len(),
        }
    };
    SECTIONS.into_iter().zip(sorted).map(section).collect()
}

/// Whether a first review only counts it.
pub fn is_minor(capability: &Capability) -> bool {
    section_of(capability, true) == Some(SETTINGS)
}

/// Nothing for prose and skills, which are shown as files.
fn section_of(capability: &Capability, is_first: bool) -> Option<usize> {
    match (capability.kind, capability.when) {
        (kind, When::Startup) if kind.runs_something() => Some(0),
        (kind, When::Event) if kind.runs_something() => Some(1),
        (kind, When::OnUse) if kind.runs_something() => Some(2),
        _ if capability.is_whole_file() => None,
        (Kind::Env, _) if is_first && matches!(&*value(capability), HIDDEN | "") => Some(SETTINGS),
        (Kind::Endpoint | Kind::Env, _) => Some(3),
        (Kind::Approval, _) => Some(4),
        _ => Some(SETTINGS),
    }
}

/// The places of high findings, and those of the items that reach a script with one.
struct Alarms<'a> {
    lines: HashSet<(&'a str, u32)>,
    /// By file, the line and the value of each such item.
    items: HashMap<&'a str, BTreeSet<(u32, &'a str)>>,
}

impl<'a> Alarms<'a> {
    fn new(changes: &Changes<'a>) -> Self {
        let manifest = &changes.new.manifest;
        let (mut lines, mut scripts) = (HashSet::new(), HashSet::new());
        for finding in manifest
            .findings
            .iter()
            .filter(|it| it.severity == Severity::High)
        {
            lines.insert((finding.file.as_str(), finding.line));
            if manifest
                .file(&finding.file)
                .is_some_and(|file| file.runs.is_some())
            {
                scripts.insert(&finding.file);
            }
        }
        let mut items: HashMap<&str, BTreeSet<(u32, &str)>> = HashMap::new();
        for item in &manifest.items {
            if item.files.iter().any(|file| scripts.contains(file)) {
                items
                    .entry(&item.file)
                    .or_default()
                    .insert((item.line, &item.value));
            }
        }
        Self { lines, items }
    }

    fn cover(&self, capability: &Capability) -> bool {
        let (file, line) = (capability.file.as_str(), capability.line);
        // A command in a prompt belongs to the item of its whole file.
        let is_in_item = |items: &BTreeSet<(u32, &str)>| {
            items.contains(&(line, capability.value.as_str())) || items.contains(&(1, file))
        };
        self.lines.contains(&(file, line))
            || capability.kind.runs_something() && self.items.get(file).is_some_and(is_in_item)
    }
}

fn merge<'a>(
    changes: &[Change<&'a Capability>],
    alarms: &Alarms<'_>,
    join_lists: bool,
) -> Vec<Merged<'a>> {
    let is_listed = |change: &Change<&Capability>| {
        join_lists
            && matches!(change, Change::Added(found) if found.kind == Kind::Approval && !alarms.cover(found))
    };
    let same_list = |one: &Change<&Capability>, other: &Change<&Capability>| {
        is_listed(one)
            && is_listed(other)
            && (&one.latest().file, &one.latest().name)
                == (&other.latest().file, &other.latest().name)
    };
    let mut merged: Vec<Merged<'a>> = Vec::new();
    let mut positions = HashMap::new();
    for list in changes.chunk_by(same_list) {
        let (change, found) = (list[0], list[0].latest());
        let values: Vec<Cow<'_, str>> = list.iter().map(|change| value(change.latest())).collect();
        // A command is the same under any event or server name; a setting is not.
        let name = Some(&found.name).filter(|_| !found.kind.runs_something());
        let key = (
            found.kind,
            name,
            values.clone(),
            change.before().map(value),
            change.after().is_some(),
        );
        let position = *positions.entry(key).or_insert(merged.len());
        if position == merged.len() {
            let (names, files, agents) = Default::default();
            merged.push(Merged {
                change,
                values,
                names,
                files,
                agents,
                is_alarming: false,
            });
        }
        let row = &mut merged[position];
        row.names.insert(&found.name);
        row.files.insert(&found.file);
        row.agents.extend(found.agents.iter().map(String::as_str));
        row.is_alarming |= change.after().is_some() && alarms.cover(found);
    }
    // A file near the root is the one that an agent started there will load.
    merged.sort_by_cached_key(|row| {
        let found = row.change.latest();
        (
            !row.is_alarming,
            row.change.after().is_none(),
            found.when,
            found.file.matches('/').count(),
            row.files.clone(),
            found.line,
        )
    });
    merged
}

fn rows(merged: &[Merged<'_>], marked: bool, room: Room) -> Vec<Vec<Line>> {
    let leads: Vec<Line> = merged.iter().map(|row| lead(row, marked, room)).collect();
    let column = leads
        .iter()
        .map(Line::width)
        .filter(|width| *width <= (WIDEST_LABEL + 10).min(room.width / 2))
        .max()
        .unwrap_or(0);
    let mut previous: Option<&Merged<'_>> = None;
    let mut rows = Vec::new();
    for (row, lead) in merged.iter().zip(leads) {
        let mut lines = if previous.is_some_and(|previous| previous.files == row.files) {
            Vec::new()
        } else {
            heading(row, room)
        };
        let mut lead = lead.padded_to(column);
        if lead.width() > room.width * 3 / 5 {
            lines.push(std::mem::replace(&mut lead, Line::indented(12)));
        }
        let fit = Fit {
            width: room.width,
            lines: room.lines,
            indent: lead.width().min(column.max(12)),
        };
        match row.change {
            Change::Changed { old, new }
                if (&old.value, &old.argv, old.when) == (&new.value, &new.argv, new.when) =>
            {
                lines.extend(lead.wrap(Tone::Plain, "its hidden value changed", fit));
            }
            Change::Changed { old, new } => {
                let [old, new] = before_and_after(old, new);
                let (second, fit) = (
                    Line::indented(lead.width()),
                    Fit {
                        indent: fit.indent + 4,
                        ..fit
                    },
                );
                lines.extend(wrap_at_difference(
                    lead.and(Tone::Dim, "was "),
                    Tone::Dim,
                    &old,
                    &new,
                    fit,
                ));
                lines.extend(wrap_at_difference(
                    second.and(Tone::Warn, "now "),
                    Tone::Plain,
                    &new,
                    &old,
                    fit,
                ));
            }
            Change::Removed(_) => lines.extend(lead.wrap(Tone::Dim, &row.values.join(", "), fit)),
            Change::Added(_) => lines.extend(lead.wrap(Tone::Plain, &row.values.join(", "), fit)),
        }
        previous = Some(row);
        rows.push(lines);
    }
    rows
}

fn heading(row: &Merged<'_>, room: Room) -> Vec<Line> {
    let first = &row.change.latest().file;
    let files = match row.files.len() - 1 {
        0 => first.clone(),
        more if room.is_brief => format!("{first} and {}", count(more, "more file")),
        _ => few(row.files.iter(), 1000),
    };
    let agents = format!(
        "  {}",
        few(row.agents.iter(), if room.is_brief { 3 } else { 8 })
    );
    let fit = Fit {
        width: room.width,
        lines: room.lines,
        indent: 2,
    };
    let mut lines = Line::indented(2).wrap(Tone::Place, &files, fit);
    if let Some(last) = lines
        .last_mut()
        .filter(|last| last.width() + agents.len() <= room.width)
    {
        *last = std::mem::take(last).and(Tone::Dim, &agents);
    }
    lines
}

/// The mark, the line number and the label.
fn lead(row: &Merged<'_>, marked: bool, room: Room) -> Line {
    let found = row.change.latest();
    let kind = match found.kind {
        Kind::Hook => "hook ",
        Kind::McpServer => "mcp ",
        Kind::Code if found.is_whole_file() => "code",
        Kind::Env => "env ",
        _ => "",
    };
    let names = if found.is_whole_file() {
        String::new()
    } else {
        few(row.names.iter(), if room.is_brief { 1 } else { 20 })
    };
    let shown = prefix(
        &names,
        if room.is_brief {
            room.width.saturating_sub(20)
        } else {
            400
        },
    );
    let start = if marked {
        super::section::mark(row.change)
    } else {
        Line::indented(3)
    };
    start
        .and(Tone::Bad, if row.is_alarming { "!" } else { " " })
        .and(Tone::Dim, &format!("{:>3}  {kind}", found.line))
        .and(Tone::Strong, shown)
        .and(
            Tone::Plain,
            if shown.len() < names.len() {
                "…  "
            } else {
                "  "
            },
        )
}
