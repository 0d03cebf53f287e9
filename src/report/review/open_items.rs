//! The items that are not fully pinned: one row for each, with the most telling reason.

use std::collections::HashMap;

use super::Room;
use super::section::Section;
use crate::detect::{Kind, Severity, When};
use crate::formats::text::prefix;
use crate::manifest::{Changes, Item};
use crate::report::words::count;
use crate::report::{Fit, Line, Tone};
use crate::rules::Finding;

/// The bytes of an item's name or command that fit in front of its reason.
const LABEL_BYTES: usize = 48;

pub fn section(changes: &Changes<'_>, room: Room) -> Section {
    let mut open: Vec<&Item> = changes
        .items
        .iter()
        .copied()
        .filter(|item| !item.gaps.is_empty())
        .collect();
    if room.is_brief {
        drop_reported(&mut open, changes);
    }
    open.sort_by_key(|item| {
        (
            !item.kind.runs_something(),
            item.when,
            item.file.matches('/').count(),
        )
    });
    // One command that many events or agents repeat is one row.
    let mut groups: Vec<(&Item, usize)> = Vec::new();
    let mut positions = HashMap::new();
    for item in open {
        let key = (label(item), item.gaps.first().map(|gap| &gap.message));
        let position = *positions.entry(key).or_insert(groups.len());
        match groups.get_mut(position) {
            Some((_, copies)) => *copies += 1,
            None => groups.push((item, 0)),
        }
    }
    let runs_unasked = |(item, _): &(&Item, usize)| item.when != When::OnUse;
    Section {
        title: "Not fully pinned",
        share: if groups.iter().any(runs_unasked) {
            3
        } else {
            1
        },
        rows: groups
            .iter()
            .take(room.rows)
            .map(|(item, copies)| row(item, *copies, room))
            .collect(),
        total: groups.len(),
    }
}

/// A high finding on a download already says that the server's code runs. That is the one gap of `curl | sh`.
fn drop_reported(open: &mut Vec<&Item>, changes: &Changes<'_>) {
    let is_download =
        |it: &&&Finding| it.rule == "download-and-run" && it.severity == Severity::High;
    let downloads = changes.findings.iter().filter(is_download);
    let mut gaps_at: HashMap<(&str, u32), usize> = downloads
        .map(|it| ((it.file.as_str(), it.line), 0))
        .collect();
    for gap in open.iter().flat_map(|item| &item.gaps) {
        gaps_at
            .entry((&gap.file, gap.line))
            .and_modify(|count| *count += 1);
    }
    let is_reported = |item: &Item| match item.gaps.as_slice() {
        [only] => gaps_at.get(&(only.file.as_str(), only.line)) == Some(&1),
        _ => false,
    };
    *open = open
        .iter()
        .copied()
        .filter(|item| !is_reported(item))
        .collect();
}

fn label(item: &Item) -> (&'static str, &str) {
    match item.kind {
        Kind::Hook => ("hook ", &item.value),
        Kind::McpServer => ("mcp ", &item.name),
        Kind::Skill => ("skill ", &item.name),
        _ => ("", &item.value),
    }
}

fn row(item: &Item, copies: usize, room: Room) -> Vec<Line> {
    let Some((gap, others)) = item.gaps.split_first() else {
        return Vec::new();
    };
    let (kind, name) = label(item);
    let shown = prefix(name, if room.is_brief { LABEL_BYTES } else { 400 });
    let mut text = format!(
        "{kind}{shown}{}",
        if shown.len() < name.len() { "…" } else { "" }
    );
    if copies > 0 {
        text += &format!(" ({} times)", copies + 1);
    }
    // In the item's own file, the place would only repeat what the name says.
    if gap.file == item.file && (item.place.is_some() || item.value == item.file) {
        text += &format!(": it {}", gap.message);
    } else {
        text += &format!(": {}:{} {}", gap.file, gap.line, gap.message);
    }
    if !others.is_empty() {
        text += &format!(", and {}", count(others.len(), "more gap"));
    }
    let fit = Fit {
        width: room.width,
        lines: room.lines,
        indent: 4,
    };
    Line::indented(2).wrap(Tone::Plain, &text, fit)
}
