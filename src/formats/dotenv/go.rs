//! As the Go module godotenv reads a file. The next assignment may start right after a closing quote.

use super::statement::{
    Statement, closing_quote, is_space_in_line, next_statement, split_before, split_line,
    without_export,
};
use crate::limits;

/// It stops at the first line that it refuses.
pub fn read(mut text: &str) -> Vec<Statement<'_>> {
    let mut statements = Vec::new();
    while let Some(found) = statement(next_statement(text, char::is_whitespace))
        && statements.len() <= limits::NODES
    {
        text = found.after_value;
        statements.push(found);
    }
    statements
}

fn statement(text: &str) -> Option<Statement<'_>> {
    let from_name = without_export(text, is_space_in_line);
    let is_in_name = |c: char| c.is_alphanumeric() || "_.".contains(c) || is_space_in_line(c);
    let (name, rest) = split_before(from_name, |c| !is_in_name(c));
    let rest = rest.strip_prefix(['=', ':'])?;
    let (value, after_value) = split_value(rest.trim_start_matches(is_space_in_line))?;
    Some(Statement {
        name: name.trim_end(),
        value,
        from_name,
        after_value,
    })
}

fn split_value(text: &str) -> Option<(String, &str)> {
    let Some(quote @ ('"' | '\'')) = text.chars().next() else {
        // The loader cuts only the last of several comments. To follow it would show the others as a value.
        let (line, rest) = split_line(text);
        let mut hashes = line.match_indices('#').map(|(at, _)| at);
        let comment = hashes.find(|at| *at == 0 || line[..*at].ends_with(is_space_in_line));
        let value = line[..comment.unwrap_or(line.len())].trim_end();
        return Some((value.to_owned(), rest));
    };
    let body = &text[1..];
    let (inner, rest) = body.split_at(closing_quote(body, quote)?);
    let value = match quote {
        '"' => unescaped(inner),
        _ => inner.to_owned(),
    };
    Some((value, &rest[1..]))
}

fn unescaped(inner: &str) -> String {
    let mut value = String::new();
    let mut characters = inner.chars();
    while let Some(character) = characters.next() {
        if character != '\\' {
            value.push(character);
            continue;
        }
        match characters.next() {
            Some('n') => value.push('\n'),
            Some('r') => value.push('\r'),
            other => value.extend(other),
        }
    }
    value
}
