//! Findings, last on the screen and so next to the question. High ones are shown whatever the screen's height.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::Room;
use super::section::Section;
use crate::detect::Severity;
use crate::manifest::Changes;
use crate::report::words::{self, count};
use crate::report::{Fit, Line, Tone};
use crate::rules::{Finding, RULES};

/// Up to this many high findings get a full row each; more get one line each.
const FEW_HIGH: usize = 6;
/// Past this many, lines for each would be a flood. A line then stands for all of one rule's in one file.
const MANY_HIGH: usize = 100;
const MOST_HIGH_LINES: usize = 300;

type Group<'a> = Vec<&'a Finding>;

pub fn sections(changes: &Changes<'_>, room: Room) -> Vec<Section> {
    let is_high = |finding: &&Finding| finding.severity == Severity::High;
    let (high, mut lesser): (Group<'_>, Group<'_>) =
        changes.findings.iter().copied().partition(is_high);
    // The rows of what is not fully pinned say the same as these, and name the place.
    if room.is_brief {
        let gaps = changes.items.iter().flat_map(|item| &item.gaps);
        let open: HashSet<(&str, u32)> = gaps.map(|gap| (gap.file.as_str(), gap.line)).collect();
        lesser.retain(|it| {
            it.rule != "unpinned-reach"
                || it.severity != Severity::Low
                || !open.contains(&(&it.file, it.line))
        });
    }
    let earlier: Group<'_> = changes
        .earlier_findings
        .iter()
        .copied()
        .filter(is_high)
        .collect();
    vec![
        lesser_section(lesser, room),
        high_section(
            "High findings that were there before",
            &earlier,
            room.is_brief,
            room,
        ),
        high_section(
            "High findings",
            &high,
            room.is_brief && high.len() > if room.is_tight { 1 } else { FEW_HIGH },
            room,
        ),
    ]
}

fn lesser_section(findings: Group<'_>, room: Room) -> Section {
    let (minor, shown): (Group<'_>, Group<'_>) = findings
        .into_iter()
        .partition(|finding| room.is_brief && finding.severity > Severity::Medium);
    let groups = if room.is_brief {
        group(&shown, |finding| (&finding.rule, &finding.message))
    } else {
        apart(&shown)
    };
    let mut rows = full_rows(&groups[..groups.len().min(room.rows)], room);
    rows.extend(tally(&minor, room));
    Section {
        title: "Worth a look",
        noun: "lesser findings",
        share: if groups.is_empty() { 1 } else { 3 },
        rows,
        total: groups.len() + usize::from(!minor.is_empty()),
    }
}

fn high_section(title: &'static str, findings: &[&Finding], is_terse: bool, room: Room) -> Section {
    let mut groups = apart(findings);
    let rows = if is_terse {
        if findings.len() > MANY_HIGH {
            groups = group(findings, |finding| (&finding.rule, &finding.file));
            // Each rule's first comes first, so that no amount of one can hide another.
            let mut seen: HashSet<&str> = HashSet::new();
            let (firsts, others): (Vec<_>, Vec<_>) = groups
                .into_iter()
                .partition(|group| seen.insert(&group[0].rule));
            groups = [firsts, others].concat();
        }
        groups
            .iter()
            .take(MOST_HIGH_LINES)
            .map(|group| terse_row(group, room))
            .collect()
    } else {
        full_rows(
            &groups[..groups.len().min(room.rows)],
            Room {
                lines: room.lines.max(3),
                ..room
            },
        )
    };
    Section {
        title,
        noun: "high findings",
        share: 0,
        rows,
        total: groups.len(),
    }
}

fn apart<'a>(findings: &[&'a Finding]) -> Vec<Group<'a>> {
    findings.iter().map(|finding| vec![*finding]).collect()
}

fn group<'a, K: Hash + Eq>(
    findings: &[&'a Finding],
    key: impl Fn(&'a Finding) -> K,
) -> Vec<Group<'a>> {
    let mut groups: Vec<Group<'a>> = Vec::new();
    let mut positions: HashMap<K, usize> = HashMap::new();
    for finding in findings {
        let position = *positions.entry(key(finding)).or_insert(groups.len());
        match groups.get_mut(position) {
            Some(group) => group.push(finding),
            None => groups.push(vec![finding]),
        }
    }
    groups
}

/// What to do is said once for each rule.
fn full_rows(groups: &[Group<'_>], room: Room) -> Vec<Vec<Line>> {
    let fit = Fit {
        width: room.width,
        lines: room.lines,
        indent: 9,
    };
    let mut advised: HashSet<&str> = HashSet::new();
    let mut rows = Vec::new();
    for (first, others) in groups.iter().filter_map(|group| group.split_first()) {
        let elsewhere = if others.is_empty() {
            String::new()
        } else {
            format!(" and {}", count(others.len(), "more file"))
        };
        let place = format!("{}:{}{elsewhere}", first.file, first.line);
        let mut lines =
            words::severity_and_rule(first.severity, &first.rule).wrap(Tone::Place, &place, fit);
        lines.extend(Line::indented(9).wrap(Tone::Plain, &first.message, fit));
        if !room.is_dense
            && advised.insert(if room.is_brief {
                &first.rule
            } else {
                &first.remedy
            })
        {
            lines.extend(Line::indented(9).wrap(Tone::Dim, &first.remedy, fit));
        }
        rows.push(lines);
    }
    rows
}

fn terse_row(group: &[&Finding], room: Room) -> Vec<Line> {
    let first = group[0];
    let more = if group.len() > 1 {
        format!(" and {} more there", group.len() - 1)
    } else {
        String::new()
    };
    let text = format!("{}:{}{more}  {}", first.file, first.line, first.message);
    let lead = words::severity_and_rule(first.severity, &first.rule);
    // A narrow screen gets a second line, or the place itself would be cut.
    let lines = if room.width < 120 { 2 } else { 1 };
    lead.wrap(
        Tone::Plain,
        &text,
        Fit {
            width: room.width,
            lines,
            indent: 9,
        },
    )
}

fn in_a_few_words(rule: &str) -> &str {
    RULES
        .iter()
        .find(|it| it.id == rule)
        .map_or(rule, |it| it.in_a_few_words)
}

/// One row for all the low findings: how many each rule has.
fn tally(findings: &[&Finding], room: Room) -> Option<Vec<Line>> {
    let by_rule = group(findings, |finding| &finding.rule);
    let counts: Vec<String> = by_rule
        .iter()
        .map(|same| format!("{} ({})", in_a_few_words(&same[0].rule), same.len()))
        .collect();
    let lead = Line::indented(2).and(Tone::Dim, "low").padded_to(9);
    let fit = Fit {
        width: room.width,
        lines: 3,
        indent: 9,
    };
    (!counts.is_empty()).then(|| lead.wrap(Tone::Dim, &counts.join(", "), fit))
}
