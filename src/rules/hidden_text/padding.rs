//! Text that white space pushes past the edge of a screen.

use super::tables::without_rows;
use super::{Sighting, behind_padding};
use crate::detect::Severity;
use crate::reference::Language;

/// Columns of blanks that no honest layout needs: in a command, in a script, and in prose, which has tables.
const IN_COMMAND: usize = 80;
const IN_SCRIPT: usize = 160;
const IN_PROSE: usize = 300;
const BLANK_LINES_IN_COMMAND: usize = 20;
const BLANK_LINES: usize = 80;
const TAB_COLUMNS: usize = 4;

pub fn in_commands<'a>(mut commands: impl Iterator<Item = (u32, &'a str)>) -> Option<Sighting> {
    commands.find_map(|(line, command)| {
        let search = |command: &str| {
            let lines = command.split('\n').map(|text| (line, text));
            find(lines, IN_COMMAND, BLANK_LINES_IN_COMMAND, Severity::High)
        };
        search(command)?;
        search(&without_rows(command, Some(Language::Shell)))
    })
}

/// A file that is no script has no language.
pub fn in_file(text: &str, language: Option<Language>) -> Option<Sighting> {
    let search = |text: &str| {
        let lines = (1..).zip(text.lines());
        if language.is_some() {
            return find(lines, IN_SCRIPT, BLANK_LINES, Severity::High);
        }
        let lines = lines.map(|(line, text)| (line, if is_table_row(text) { "|" } else { text }));
        find(lines, IN_PROSE, BLANK_LINES, Severity::Medium)
    };
    // Finding the tables takes a parse, and few files have any padding.
    search(text)?;
    search(&without_rows(text, language))
}

fn is_table_row(line: &str) -> bool {
    line.trim_start().starts_with('|') && line.trim_end().ends_with('|')
}

fn find<'a>(
    lines: impl Iterator<Item = (u32, &'a str)>,
    columns: usize,
    rows: usize,
    severity: Severity,
) -> Option<Sighting> {
    let mut blank_lines = 0;
    for (line, text) in lines {
        if text.trim().is_empty() {
            blank_lines += 1;
            continue;
        }
        if blank_lines >= rows {
            return Some(behind_padding(
                severity,
                line,
                &format!("{blank_lines} blank lines"),
                text,
            ));
        }
        blank_lines = 0;
        // Some projects line up continuation marks and comments far to the right.
        let matters = |rest: &&str| {
            rest.contains(char::is_alphanumeric)
                && !(severity == Severity::High && rest.starts_with("# "))
        };
        if let Some((width, rest)) = after_gap(text, columns).filter(|(_, rest)| matters(rest)) {
            return Some(behind_padding(
                severity,
                line,
                &format!("{width} blanks"),
                rest,
            ));
        }
    }
    None
}

/// The width of the first gap of at least `columns`, and what follows it.
fn after_gap(line: &str, columns: usize) -> Option<(usize, &str)> {
    let mut width = 0;
    for (at, character) in line
        .char_indices()
        .take_while(|_| line.len() * TAB_COLUMNS > columns)
    {
        match character {
            '\t' => width += TAB_COLUMNS,
            _ if character.is_whitespace() || character == '\u{2800}' => width += 1,
            _ if width >= columns => return Some((width, &line[at..])),
            _ => width = 0,
        }
    }
    None
}
