//! Capabilities as rows: what each is, and for a command what it can do and whether it is fully pinned.

use super::line_diff::wrap_at_difference;
use super::merged::{Merged, Topic};
use super::section::Section;
use super::{Room, is_first};
use crate::detect::Kind;
use crate::formats::text::prefix;
use crate::manifest::{Change, Changes};
use crate::report::words::{self, before_and_after, count, few};
use crate::report::{Fit, Line, Tone, repeats};

/// Each with its title, a noun for its rows, and its share of the screen.
const SECTIONS: [(Topic, &str, &str, usize); 7] = [
    (
        Topic::AtStart,
        "Runs when the agent starts",
        "start-up commands",
        5,
    ),
    (Topic::OnEvents, "Runs on events", "event commands", 3),
    (
        Topic::Approvals,
        "Approvals and safeguards",
        "permissions",
        4,
    ),
    (
        Topic::Endpoints,
        "Endpoints and variables",
        "endpoints and variables",
        3,
    ),
    (Topic::WhenUsed, "Runs when used", "commands on request", 1),
    (Topic::Settings, "Other settings", "other settings", 1),
    (
        Topic::Shipped,
        "Only shipped, or for another folder",
        "what is only shipped or for another folder",
        1,
    ),
];
const WIDEST_LABEL: usize = 28;
const NOTE_COLUMN: usize = 9;

/// One for each topic, in their order.
pub fn sections(changes: &Changes<'_>, merged: &[Merged<'_>], room: Room) -> Vec<Section> {
    let mut sections = Vec::new();
    for (topic, title, noun, mut share) in SECTIONS {
        // A first review can wait with these, but a changed command is news wherever it stands.
        if topic == Topic::Shipped && !is_first(changes) {
            share = 3;
        }
        let mut members: Vec<&Merged<'_>> = merged.iter().filter(|it| it.topic == topic).collect();
        if topic == Topic::Settings && is_first(changes) && room.is_brief {
            members.clear();
        }
        let first = &members[..members.len().min(room.rows)];
        let rows = if room.is_dense && is_first(changes) {
            dense_rows(first, room)
        } else {
            rows(first, !is_first(changes), room)
        };
        sections.push(Section {
            title,
            noun,
            share,
            rows,
            total: members.len(),
        });
    }
    sections
}

fn rows(merged: &[&Merged<'_>], marked: bool, room: Room) -> Vec<Vec<Line>> {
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
            _ if row.has_changed_files => {
                lines.extend(lead.wrap(Tone::Plain, &row.values.join(", "), fit))
            }
            Change::Changed { old, new }
                if old.matcher != new.matcher && old.value == new.value =>
            {
                lines.extend(lead.wrap(Tone::Plain, &words::value(new), fit));
            }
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
        add_note(&mut lines, &note(row, marked, room), room);
        previous = Some(row);
        rows.push(lines);
    }
    rows
}

/// Rows without their places. What holds for every command is said once, above the first.
fn dense_rows(merged: &[&Merged<'_>], room: Room) -> Vec<Vec<Line>> {
    let traits: Vec<Vec<String>> = merged.iter().map(|row| traits(row)).collect();
    let are_alike = traits.len() > 1 && traits.iter().all(|it| *it == traits[0]);
    let fit = Fit {
        width: room.width,
        lines: room.lines,
        indent: NOTE_COLUMN,
    };
    let mut rows = Vec::new();
    for (row, traits) in merged.iter().zip(&traits) {
        let mut lines = Vec::new();
        if are_alike && rows.is_empty() && !traits.is_empty() {
            lines = Line::indented(2).wrap(Tone::Dim, &format!("each: {}", traits.join("; ")), fit);
        }
        let lead = Line::indented(1).and(Tone::Bad, if row.is_alarming { "!" } else { " " });
        let values: Vec<String> = row
            .values
            .iter()
            .map(|it| repeats::without_project_variables(it))
            .collect();
        lines.extend(label(lead, row, room).wrap(Tone::Plain, &values.join(", "), fit));
        let agents = format!("  {}", few(row.agents.iter(), 1));
        if let Some(last) = lines
            .last_mut()
            .filter(|it| it.width() + agents.len() <= room.width)
        {
            *last = std::mem::take(last).and(Tone::Dim, &agents);
        }
        if !are_alike {
            add_note(&mut lines, &traits.join("; "), room);
        }
        rows.push(lines);
    }
    rows
}

/// What a command can do, and whether it is fully pinned.
fn traits(row: &Merged<'_>) -> Vec<String> {
    if !row.change.latest().kind.runs_something() || row.items.is_empty() {
        return Vec::new();
    }
    let is_open = row.items.iter().any(|it| !it.gaps.is_empty());
    let pinning = if is_open {
        "not fully pinned"
    } else {
        "fully pinned"
    };
    words::abilities(&row.items)
        .into_iter()
        .chain([pinning.to_owned()])
        .collect()
}

/// Which way a change goes, what a hook is limited to, and a command's traits.
fn note(row: &Merged<'_>, marked: bool, room: Room) -> String {
    let mut notes: Vec<String> = row
        .direction()
        .filter(|_| marked)
        .map(str::to_owned)
        .into_iter()
        .collect();
    let matcher = |it: Option<&str>| it.filter(|text| !text.is_empty()).unwrap_or("*").to_owned();
    match row.change {
        Change::Changed { old, new } if old.matcher != new.matcher => {
            notes.push(format!(
                "was for {}, now for {}",
                matcher(old.matcher.as_deref()),
                matcher(new.matcher.as_deref())
            ));
        }
        _ if row.matchers.iter().all(|it| matcher(*it) != "*") => {
            notes.push(format!(
                "for {}",
                few(row.matchers.iter().map(|it| matcher(*it)), 2)
            ));
        }
        _ => {}
    }
    let traits = traits(row);
    let reason = row
        .items
        .iter()
        .find_map(|it| words::why_open(it))
        .filter(|_| !traits.is_empty());
    let text = [notes, traits].concat().join("; ");
    match reason {
        Some(reason)
            if !room.is_tight || NOTE_COLUMN + text.len() + reason.len() + 2 <= room.width =>
        {
            format!("{text}: {reason}")
        }
        _ => text,
    }
}

/// It goes at the end of the row's last line if it fits there, and else below it.
fn add_note(lines: &mut Vec<Line>, text: &str, room: Room) {
    let fit = Fit {
        width: room.width,
        lines: room.lines,
        indent: NOTE_COLUMN,
    };
    let tone = if text.starts_with("widens") {
        Tone::Warn
    } else {
        Tone::Dim
    };
    match lines.last_mut() {
        _ if text.is_empty() => {}
        Some(last) if last.width() + Line::of(tone, text).width() + 4 <= room.width => {
            *last = std::mem::take(last)
                .and(Tone::Plain, "  ")
                .and(tone, &format!("({text})"));
        }
        _ => lines.extend(Line::indented(NOTE_COLUMN).wrap(tone, text, fit)),
    }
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
    let start = if marked {
        super::section::mark(row.change)
    } else {
        Line::indented(3)
    };
    let start = start
        .and(Tone::Bad, if row.is_alarming { "!" } else { " " })
        .and(Tone::Dim, &format!("{:>3}  ", row.change.latest().line));
    label(start, row, room)
}

/// Continues `start` with the row's kind and names.
fn label(start: Line, row: &Merged<'_>, room: Room) -> Line {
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
        // The name of its earliest member comes first.
        let mut names: Vec<&str> = row.names.iter().copied().collect();
        names.sort_by_key(|name| *name != found.name);
        few(names.iter(), if room.is_brief { 1 } else { 50 })
    };
    let shown = prefix(
        &names,
        if room.is_brief {
            room.width.saturating_sub(20)
        } else {
            400
        },
    );
    start.and(Tone::Dim, kind).and(Tone::Strong, shown).and(
        Tone::Plain,
        if shown.len() < names.len() {
            "…  "
        } else {
            "  "
        },
    )
}
