//! Finds the calls of one function in a Starlark file.
//!
//! The text is walked once. Strings and comments are stepped over, so a name or a bracket in them
//! does not count.

use super::text::{Lines, prefix};
use crate::limits;

/// The line and the argument text of each call to `function`. A call that is never closed takes the
/// rest of the text, and one in the arguments of another is part of that one's text.
pub fn calls<'a>(text: &'a str, function: &str) -> Vec<(u32, &'a str)> {
    let lines = Lines::new(text);
    let mut found = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let start = at;
        at += token_length(&text[at..]);
        if &text[start..at] != function {
            continue;
        }
        let after = text[at..].trim_start_matches([' ', '\t', '\r', '\n', '\\']);
        let Some(inside) = after.strip_prefix('(') else {
            continue;
        };
        // Past the limit, one last entry holds all the rest, so that nothing is left out.
        if found.len() == limits::RECORDS {
            found.push((lines.at(start), inside));
            break;
        }
        let arguments = prefix(inside, length_within(inside, *b"()"));
        found.push((lines.at(start), arguments));
        at = text.len() - inside.len() + arguments.len();
    }
    found
}

/// What follows each `name =` in a call's arguments.
pub fn keyword_values<'a>(arguments: &'a str, name: &str) -> Vec<&'a str> {
    let after_names = arguments
        .match_indices(name)
        .map(|(at, _)| &arguments[at + name.len()..]);
    let values = after_names.filter_map(|rest| rest.trim_start().strip_prefix('='));
    values.map(str::trim_start).collect()
}

/// The list that `text` starts with, or nothing.
pub fn leading_list(text: &str) -> &str {
    match text.strip_prefix('[') {
        Some(inside) => prefix(text, length_within(inside, *b"[]") + 2),
        None => "",
    }
}

/// The length up to the bracket that closes one which is already open.
fn length_within(text: &str, [open, close]: [u8; 2]) -> usize {
    let mut depth = 0;
    let mut at = 0;
    while let Some(byte) = text.as_bytes().get(at) {
        if *byte == close && depth == 0 {
            break;
        }
        depth += i32::from(*byte == open) - i32::from(*byte == close);
        at += token_length(&text[at..]);
    }
    at
}

/// The length of the name, string, comment or single character that `text` starts with.
fn token_length(text: &str) -> usize {
    let is_in_name = |character: char| character.is_alphanumeric() || character == '_';
    match text.chars().next() {
        Some('#') => text.find('\n').unwrap_or(text.len()),
        Some('"' | '\'') => string_length(text.as_bytes()),
        Some(first) if is_in_name(first) => text.find(|c| !is_in_name(c)).unwrap_or(text.len()),
        Some(other) => other.len_utf8(),
        None => 0,
    }
}

fn string_length(text: &[u8]) -> usize {
    let is_triple = text.starts_with(b"\"\"\"") || text.starts_with(b"'''");
    let quote = &text[..if is_triple { 3 } else { 1 }];
    let mut at = quote.len();
    while at < text.len() {
        if text[at..].starts_with(quote) {
            return at + quote.len();
        }
        // A stray quote must not hide the lines below it.
        if text[at] == b'\n' && !is_triple {
            return at;
        }
        at += match text[at..] {
            [b'\\', b'\r', b'\n', ..] => 3,
            [b'\\', ..] => 2,
            _ => 1,
        };
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_real_calls_are_found() {
        let cases: [(&str, &[(u32, &str)]); 6] = [
            ("rule(a = [1], b = f(2))", &[(1, "a = [1], b = f(2)")]),
            ("#rule(no)\nrule (\n')'\n)", &[(2, "\n')'\n")]),
            ("my_rule(1); rules(2); 'rule(3)'; rule", &[]),
            ("\"\"\"\nrule(1)\n\"\"\"\nrule(é)", &[(4, "é")]),
            ("it's\nrule(1)rule(2)", &[(2, "1"), (2, "2")]),
            ("rule(1, '\\", &[(1, "1, '\\")]),
        ];
        for (text, expected) in cases {
            assert_eq!(calls(text, "rule"), expected, "{text}");
        }
    }
}
