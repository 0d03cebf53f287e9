//! The rows of Markdown tables, whose padding only lines up the columns.

use std::collections::HashSet;

use crate::formats::shell::{self, Part, Quoting, Redirect, Word};
use crate::reference::Language;
use crate::script::code;

/// Blanks out each row of a table that is only text.
///
/// A pipeline can look like a row, so in a language that we parse, a row must lie within a string.
/// Elsewhere the text must also have the line of dashes that a table needs.
pub fn without_rows(text: &str, language: Option<Language>) -> String {
    let strings = match language {
        Some(Language::Shell) => shell_strings(text),
        Some(language @ (Language::Python | Language::JavaScript)) => {
            code::string_literals(text, language)
        }
        _ if text.contains("|---") || text.contains("| ---") || text.contains("| :--") => {
            vec![text.to_owned()]
        }
        _ => Vec::new(),
    };
    let mut rows: HashSet<String> = HashSet::new();
    for line in strings.iter().flat_map(|string| string.lines()) {
        let is_row = |part: &&str| {
            let is_frame = |c: char| c.is_whitespace() || "\"'`,;+\\".contains(c);
            let part = part.trim_matches(is_frame);
            part.starts_with('|') && part.ends_with('|')
        };
        rows.extend(
            line.split("\\n")
                .filter(is_row)
                .filter_map(cells)
                .map(without_escapes),
        );
    }
    let blank = |part: &str| match cells(part) {
        Some(row) if rows.contains(&without_escapes(row)) => part.replacen(row, "|", 1),
        _ => part.to_owned(),
    };
    let blank_line = |line: &str| line.split("\\n").map(blank).collect::<Vec<_>>().join("\\n");
    text.lines().map(blank_line).collect::<Vec<_>>().join("\n")
}

/// From the first bar to the last.
fn cells(line: &str) -> Option<&str> {
    line.get(line.find('|')?..=line.rfind('|')?)
}

/// The shell parser has already taken the backslashes out of its strings.
fn without_escapes(row: &str) -> String {
    row.replace('\\', "")
}

fn shell_strings(text: &str) -> Vec<String> {
    let script = shell::parse(text);
    let mut strings = Vec::new();
    for (statement, _) in script.statements() {
        let mut words = statement.command.words();
        words.extend(statement.redirects.iter().filter_map(Redirect::word));
        words
            .into_iter()
            .for_each(|word| add_strings(word, &mut strings));
    }
    strings
}

fn add_strings(word: &Word, strings: &mut Vec<String>) {
    for part in &word.parts {
        match part {
            Part::Text(text, Quoting::Quoted) => strings.push(text.clone()),
            // As in `table=$(cat <<EOF`.
            Part::Output(block, _) => {
                let statements = block.iter().flat_map(|pipeline| &pipeline.statements);
                let inputs = statements
                    .flat_map(|it| &it.redirects)
                    .filter_map(Redirect::word);
                inputs.for_each(|word| add_strings(word, strings));
            }
            _ => {}
        }
    }
}
