//! The skills, instructions and settings that are not fully pinned: one row for each, with the most
//! telling reason. A command's own row says so of it.

use std::collections::{HashMap, HashSet};

use super::Room;
use super::merged::Merged;
use super::section::Section;
use crate::detect::{Kind, When};
use crate::formats::text::prefix;
use crate::manifest::{Changes, Item};
use crate::report::words::why_open;
use crate::report::{Fit, Line, Tone};

/// The bytes of an item's name or command that fit in front of its reason.
const LABEL_BYTES: usize = 48;

pub fn section(changes: &Changes<'_>, merged: &[Merged<'_>], room: Room) -> Section {
    let commands = merged
        .iter()
        .filter(|it| it.change.latest().kind.runs_something());
    let with_a_row: HashSet<&String> = commands
        .flat_map(|it| &it.items)
        .map(|it| &it.digest)
        .collect();
    let mut open: Vec<&Item> = changes
        .items
        .iter()
        .copied()
        .filter(|item| !item.gaps.is_empty() && !with_a_row.contains(&item.digest))
        .collect();
    open.sort_by_key(|item| (item.shipped, item.when, item.file.matches('/').count()));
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
    let runs_unasked = |(item, _): &(&Item, usize)| item.when != When::OnUse && !item.shipped;
    Section {
        title: "Not fully pinned",
        noun: "not fully pinned",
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

fn label(item: &Item) -> (&'static str, &str) {
    match item.kind {
        Kind::Hook => ("hook ", &item.value),
        Kind::McpServer => ("mcp ", &item.name),
        Kind::Skill => ("skill ", &item.name),
        _ => ("", &item.value),
    }
}

fn row(item: &Item, copies: usize, room: Room) -> Vec<Line> {
    let Some(reason) = why_open(item) else {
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
    text += &format!(": {reason}");
    let fit = Fit {
        width: room.width,
        lines: room.lines,
        indent: 4,
    };
    Line::indented(2).wrap(Tone::Plain, &text, fit)
}
