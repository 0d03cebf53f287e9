//! As the npm package `dotenv` reads a file. White space may span lines, and any `#` outside quotes starts a comment.

use super::statement::{Statement, closing_quote, is_name_character, split_before, without_export};
use crate::limits;

const QUOTES: [char; 3] = ['"', '\'', '`'];

pub fn read(text: &str) -> Vec<Statement<'_>> {
    let mut statements = Vec::new();
    let mut rest = text.trim_start_matches(is_space);
    while !rest.is_empty() && statements.len() <= limits::NODES {
        match statement(without_export(rest, is_space)).or_else(|| statement(rest)) {
            Some(found) => {
                rest = found.after_value;
                statements.push(found);
            }
            None => rest = split_before(rest, is_line_end).1,
        }
        rest = rest.trim_start_matches(is_space);
    }
    statements
}

/// JavaScript's white space, which is not quite Unicode's.
fn is_space(character: char) -> bool {
    character.is_whitespace() && character != '\u{85}' || character == '\u{feff}'
}

fn is_line_end(character: char) -> bool {
    matches!(character, '\n' | '\u{2028}' | '\u{2029}')
}

fn statement(text: &str) -> Option<Statement<'_>> {
    let (name, rest) = split_before(text, |c| !is_name_character(c));
    if name.is_empty() {
        return None;
    }
    let rest = match rest.strip_prefix(':') {
        Some(after) => after.strip_prefix(is_space)?,
        None => rest.trim_start_matches(is_space).strip_prefix('=')?,
    };
    let (written, after_value) = split_quoted(rest.trim_start_matches(is_space))
        .unwrap_or_else(|| split_before(rest, |c| c == '#' || c == '\n'));
    let written = written.trim_matches(is_space);
    let mut value = without_quotes(written);
    if written.starts_with('"') {
        value = value.replace("\\n", "\n").replace("\\r", "\r");
    }
    Some(Statement {
        name,
        value,
        from_name: text,
        after_value,
    })
}

/// A value with its quotes, and the rest. It closes at the last possible quote that has nothing but a comment after
/// it on its line. That may be an escaped one.
fn split_quoted(text: &str) -> Option<(&str, &str)> {
    let quote = text.chars().next().filter(|c| QUOTES.contains(c))?;
    let body = &text[1..];
    let reach = closing_quote(body, quote).map_or(body.len(), |at| at + 1);
    for (at, _) in body[..reach].rmatch_indices(quote) {
        let (written, rest) = text.split_at(at + 2);
        let (space, next) = split_before(rest, |c| !is_space(c));
        if next.is_empty() || next.starts_with('#') || space.contains(is_line_end) {
            return Some((written, rest));
        }
    }
    None
}

/// Drops each quote that starts a line, together with the last like it that ends a line.
fn without_quotes(written: &str) -> String {
    let ends_line = |at: &usize| written[at + 1..].chars().next().is_none_or(is_line_end);
    let closings = QUOTES.map(|quote| {
        let mut positions = written.rmatch_indices(quote).map(|(at, _)| at);
        (quote, positions.find(ends_line))
    });
    let (mut value, mut start) = (String::new(), 0);
    while start < written.len() {
        for (quote, closing) in closings {
            if let Some(closing) = closing
                && closing > start
                && written[start..].starts_with(quote)
            {
                value.push_str(&written[start + 1..closing]);
                start = closing + 1;
            }
        }
        let line = written[start..].split_inclusive(is_line_end).next();
        value.push_str(line.unwrap_or_default());
        start += line.map_or(0, str::len);
    }
    value
}
