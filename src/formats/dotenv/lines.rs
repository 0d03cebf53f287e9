//! The plainest reading: each line by itself, also one that lies inside another's quoted value.

use super::statement::{Statement, closing_quote, is_name_character, split_line, without_export};
use crate::limits;

pub fn read(text: &str) -> Vec<Statement<'_>> {
    let mut statements = Vec::new();
    let mut offset = 0;
    let mut quoted_until = 0;
    for line in text.split('\n') {
        let start = offset;
        offset += line.len() + 1;
        let Some((name, rest)) = split_name(line) else {
            continue;
        };
        let value_start = start + line.len() - rest.len();
        let mut reach = &text[value_start..];
        if start < quoted_until {
            reach = split_line(reach).0;
        }
        let (value, length) = match quoted(reach) {
            Some(inner) => {
                quoted_until = quoted_until.max(value_start + inner.len());
                (inner, inner.len() + 2)
            }
            None => {
                let value = rest.split(" #").next().unwrap_or(rest).trim_end();
                (value, value.len())
            }
        };
        statements.push(Statement {
            name,
            value: value.to_owned(),
            from_name: &text[start..],
            after_value: &text[value_start + length..],
        });
        if statements.len() > limits::NODES {
            break;
        }
    }
    statements
}

/// The name, and the rest of the line from the value on.
fn split_name(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let line = without_export(line, char::is_whitespace);
    let (name, rest) = line.split_at(line.find(['=', ':'])?);
    let name = name.trim().trim_matches('\'');
    let is_name = !name.is_empty() && name.chars().all(is_name_character);
    (is_name && !rest.starts_with("://")).then(|| (name, rest[1..].trim_start()))
}

/// What lies between an opening quote and its match.
fn quoted(text: &str) -> Option<&str> {
    let quote = text.chars().next().filter(|c| "\"'`".contains(*c))?;
    let body = &text[1..];
    Some(&body[..closing_quote(body, quote)?])
}
