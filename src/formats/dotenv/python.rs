//! As python-dotenv reads a file. A name may hold nearly anything, and quoted values have C's escapes.

use super::statement::{Statement, next_statement, split_before, split_line, without_export};
use crate::limits;

pub fn read(text: &str) -> Vec<Statement<'_>> {
    let mut statements = Vec::new();
    let mut rest = next_statement(text.strip_prefix('\u{feff}').unwrap_or(text), is_space);
    while !rest.is_empty() && statements.len() <= limits::NODES {
        let from_name = without_export(rest, is_space_in_line);
        let (name, after_name) = split_name(from_name);
        rest = after_name.trim_start_matches(is_space_in_line);
        if !name.is_empty()
            && let Some((value, after_value)) = rest.strip_prefix('=').and_then(split_value)
        {
            rest = after_value.trim_start_matches(is_space_in_line);
            // Anything else after the closing quote voids the assignment.
            if rest.is_empty() || rest.starts_with(['#', '\n']) {
                statements.push(Statement {
                    name,
                    value,
                    from_name,
                    after_value,
                });
            }
        }
        rest = next_statement(split_line(rest).1, is_space);
    }
    statements
}

/// Python counts four separators among the control characters as white space.
fn is_space(character: char) -> bool {
    character.is_whitespace() || ('\u{1c}'..='\u{1f}').contains(&character)
}

fn is_space_in_line(character: char) -> bool {
    is_space(character) && character != '\n'
}

/// The name is empty if there is none.
fn split_name(text: &str) -> (&str, &str) {
    match text.strip_prefix('\'') {
        Some(body) => body.split_once('\'').unwrap_or(("", text)),
        None => split_before(text, |c| c == '=' || c == '#' || is_space(c)),
    }
}

fn split_value(after_sign: &str) -> Option<(String, &str)> {
    let text = after_sign.trim_start_matches(is_space_in_line);
    if let Some(quote @ ('"' | '\'')) = text.chars().next() {
        return split_quoted(&text[1..], quote);
    }
    let (line, rest) = split_line(after_sign);
    let mut hashes = line.match_indices('#').map(|(at, _)| at);
    let comment = hashes.find(|at| line[..*at].ends_with(is_space));
    let value = line[..comment.unwrap_or(line.len())].trim_matches(is_space);
    Some((value.to_owned(), rest))
}

fn split_quoted(body: &str, quote: char) -> Option<(String, &str)> {
    let mut value = String::new();
    let mut characters = body.chars();
    loop {
        match characters.next()? {
            '\\' => match (quote, characters.next()?) {
                (_, same @ ('\\' | '\'')) | ('"', same @ '"') => value.push(same),
                ('"', 'a') => value.push('\u{7}'),
                ('"', 'b') => value.push('\u{8}'),
                ('"', 'f') => value.push('\u{c}'),
                ('"', 'n') => value.push('\n'),
                ('"', 'r') => value.push('\r'),
                ('"', 't') => value.push('\t'),
                ('"', 'v') => value.push('\u{b}'),
                (_, other) => value.extend(['\\', other]),
            },
            closing if closing == quote => return Some((value, characters.as_str())),
            character => value.push(character),
        }
    }
}
