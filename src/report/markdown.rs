//! Markdown for a pull request.
//!
//! Repository text appears only in code spans and fenced blocks, where nothing is a link, a tag or a mention. It is
//! kept to one line, and its delimiters are longer than any run of backticks in it.

use std::time::Instant;

use super::review::{DIFF_TIME, LineDiff};
use super::words;
use super::words::{count, few};
use super::{Fit, Line, Tone};
use crate::detect::{Mode, label};
use crate::manifest::{Capability, Change, Changes, File};
use crate::rules::Finding;

/// Each section's share of the 65,536 characters that GitHub allows in a comment.
const SECTION_BYTES: usize = 14_000;
const TEXT_COLUMNS: usize = 400;
const CHANGED_LINES: usize = 25;

pub fn changes(changes: &Changes<'_>, base: &str, head: &str) -> String {
    let (base, head) = (code(base), code(head));
    if changes.files.is_empty() {
        return format!(
            "### Agent configuration is unchanged\n\nNothing that an agent loads differs between {base} and {head}.\n"
        );
    }
    let files = count(changes.files.len(), "pinned file");
    let mut capabilities = changes.capabilities.clone();
    capabilities
        .retain(|change| !change.latest().is_whole_file() || change.latest().kind.runs_something());
    capabilities.sort_by_key(|change| {
        (
            change.after().is_none(),
            change.latest().when,
            change.latest().kind,
        )
    });
    let (running, other): (Vec<_>, Vec<_>) = capabilities
        .into_iter()
        .partition(|change| change.latest().kind.runs_something());
    let mut changed = changes.files.clone();
    changed.sort_by_key(|change| (change.after().is_none(), change.latest().runs.is_none()));
    let (deadline, mut room) = (Instant::now() + DIFF_TIME, SECTION_BYTES / 2);
    [
        format!("### Agent configuration changed\n\n{files} changed from {base} to {head}.\n"),
        section(
            "New findings",
            changes.findings.iter().copied().map(finding),
        ),
        section("What runs", running.into_iter().map(capability)),
        section("Settings", other.into_iter().map(capability)),
        section(
            "Files",
            changed
                .into_iter()
                .map(|change| file(changes, change, deadline, &mut room)),
        ),
    ]
    .concat()
}

/// A heading and as many items as fit; the rest are counted.
pub fn section(title: &str, mut items: impl ExactSizeIterator<Item = String>) -> String {
    let mut text = if items.len() == 0 {
        String::new()
    } else {
        format!("\n#### {title}\n\n")
    };
    while let Some(item) = items.next() {
        if text.len() + item.len() > SECTION_BYTES {
            return text
                + &format!(
                    "- **{} not shown.** The text format has them all.\n",
                    items.len() + 1
                );
        }
        text.push_str(&item);
    }
    text
}

pub fn notes(notes: &[String]) -> String {
    section(
        "Notes",
        notes.iter().map(|note| format!("- {}\n", code(note))),
    )
}

fn finding(finding: &Finding) -> String {
    let place = code(&format!("{}:{}", finding.file, finding.line));
    format!(
        "- **{}** {} in {place}: {}\n",
        label(finding.severity),
        finding.rule,
        code(&finding.message)
    )
}

fn capability(change: Change<&Capability>) -> String {
    let found = change.latest();
    let (kind, when, name) = (label(found.kind), label(found.when), code(&found.name));
    let (place, agents) = (
        code(&format!("{}:{}", found.file, found.line)),
        few(found.agents.iter(), 3),
    );
    let value = match change {
        Change::Changed { old, new } if (&old.value, &old.argv) != (&new.value, &new.argv) => {
            let [old, new] = words::before_and_after(old, new);
            format!("  - was {}\n  - now {}\n", code(&old), code(&new))
        }
        _ if found.is_whole_file() => String::new(),
        _ => format!("  - {}\n", code(&found.with_bounds())),
    };
    format!(
        "- **{}** {kind} {name} ({when}; {agents}) in {place}\n{value}",
        change.word()
    )
}

/// `room` is what is left for changed lines, which must not crowd out the names of other files.
fn file(
    changes: &Changes<'_>,
    change: Change<&File>,
    deadline: Instant,
    room: &mut usize,
) -> String {
    let file = change.latest();
    let mut text = format!("- **{}** {}", change.word(), code(&file.path));
    match &file.link {
        Some(target) => text.push_str(&format!(", a link to {}", code(target))),
        None if file.mode != change.before().map_or(Mode::File, |old| old.mode) => {
            text.push_str(&format!(" ({})", label(file.mode)));
        }
        None => {}
    }
    text.extend(
        file.via
            .first()
            .filter(|_| !file.direct)
            .map(|first| format!(", reached from {}", code(first))),
    );
    let diff = changes
        .texts(change)
        .and_then(|(old, new)| LineDiff::new(old, new, deadline));
    let Some(diff) = diff.filter(|diff| !diff.lines.is_empty()) else {
        return text + "\n";
    };
    text.push_str(&format!(": +{} -{}\n", diff.added, diff.removed));
    // Config is told above by what it does.
    let is_prompt = changes
        .new
        .manifest
        .capabilities_of(&file.path)
        .iter()
        .any(Capability::is_whole_file);
    let block = (change.after().is_some() && (file.runs.is_some() || is_prompt))
        .then(|| changed_lines(&diff, &file.path));
    let block = block
        .filter(|block| block.len() <= *room)
        .unwrap_or_default();
    *room -= block.len();
    text + &block
}

fn changed_lines(diff: &LineDiff<'_>, file: &str) -> String {
    let total = diff.lines.len();
    let shown = diff.most_telling(file, CHANGED_LINES);
    let mark = |added: bool| if added { '+' } else { '-' };
    let mut lines: String = shown
        .iter()
        .map(|line| format!("  {} {}\n", mark(line.added), visible(line.text)))
        .collect();
    if total > shown.len() {
        lines.push_str(&format!(
            "  ... and {}\n",
            count(total - shown.len(), "more line")
        ));
    }
    let fence = backticks(&lines, 3);
    format!("  {fence}diff\n{lines}  {fence}\n")
}

pub fn code(text: &str) -> String {
    let text = visible(text);
    let delimiter = backticks(&text, 1);
    let padding = if text.is_empty() || text.contains('`') {
        " "
    } else {
        ""
    };
    format!("{delimiter}{padding}{text}{padding}{delimiter}")
}

fn visible(text: &str) -> String {
    let lines = Line::default().wrap(
        Tone::Plain,
        text,
        Fit {
            width: TEXT_COLUMNS,
            lines: 1,
            indent: 0,
        },
    );
    let line: String = lines.iter().map(|line| line.render(false)).collect();
    // GitHub's parser gives up on a delimiter of more than 80 backticks, and would read the span as Markdown.
    line.replace(&"`".repeat(16), "[16 backticks]")
}

/// A run of backticks that `text` does not hold.
fn backticks(text: &str, least: usize) -> String {
    let longest = text
        .split(|character| character != '`')
        .map(str::len)
        .max()
        .unwrap_or_default();
    "`".repeat(least.max(longest + 1))
}
