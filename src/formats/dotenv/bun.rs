//! As Bun reads a file: much as `dotenv` does, but only ASCII is white space, and a value closes at the first quote
//! that ends its line.

use super::statement::{Statement, is_name_character, split_before, split_line, without_export};
use crate::limits;

pub fn read(text: &str) -> Vec<Statement<'_>> {
    let mut statements = Vec::new();
    // Once a kind of quote has no closing one, the rest of the file need not be searched for it again.
    let mut unclosed = Vec::new();
    let mut rest = text.trim_start_matches(is_space);
    while !rest.is_empty() && statements.len() <= limits::NODES {
        let found = statement(without_export(rest, is_space), &mut unclosed);
        match found.or_else(|| statement(rest, &mut unclosed)) {
            Some(found) => {
                rest = found.after_value;
                statements.push(found);
            }
            None => rest = split_line(rest).1,
        }
        rest = rest.trim_start_matches(is_space);
    }
    statements
}

fn is_space(character: char) -> bool {
    character.is_ascii() && character.is_whitespace()
}

fn statement<'a>(text: &'a str, unclosed: &mut Vec<char>) -> Option<Statement<'a>> {
    let (name, rest) = split_before(text, |c| !is_name_character(c));
    let rest = rest.trim_start_matches(is_space);
    let rest = match rest.strip_prefix(':') {
        _ if name.is_empty() => return None,
        Some(after) => after.strip_prefix(is_space)?,
        None => rest.strip_prefix('=')?,
    };
    let (unquoted, after_value) = split_before(rest, |c| c == '#' || c == '\n');
    let (value, after_value) = split_quoted(rest.trim_start_matches(is_space), unclosed)
        .unwrap_or_else(|| (unquoted.trim_matches(is_space).to_owned(), after_value));
    Some(Statement {
        name,
        value,
        from_name: text,
        after_value,
    })
}

fn split_quoted<'a>(text: &'a str, unclosed: &mut Vec<char>) -> Option<(String, &'a str)> {
    let mut characters = text.chars();
    let quote = characters
        .next()
        .filter(|c| "\"'`".contains(*c) && !unclosed.contains(c))?;
    let mut value = String::new();
    while let Some(character) = characters.next() {
        if character == '\\' {
            match (quote, characters.next()) {
                ('"', Some('n')) => value.push('\n'),
                ('"', Some('r')) => value.push('\r'),
                (_, next) => value.extend(['\\'].into_iter().chain(next)),
            }
        } else if character == quote && ends_line(characters.as_str()) {
            return Some((value, characters.as_str()));
        } else {
            value.push(character);
            // Bun passes over the character after a quote that does not close the value.
            if character == quote {
                value.extend(characters.next());
            }
        }
    }
    unclosed.push(quote);
    None
}

fn ends_line(rest: &str) -> bool {
    let next = rest.trim_start_matches(|c| is_space(c) && c != '\n');
    next.is_empty() || next.starts_with(['#', '\n'])
}
