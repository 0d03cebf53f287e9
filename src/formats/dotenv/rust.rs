//! As the crate dotenvy reads a file. A value is one word of a shell's, so `e".s"h` is `e.sh`.

use super::statement::{
    Statement, is_name_character, is_space_in_line, next_statement, split_before, split_line,
    without_export,
};
use crate::limits;

/// It stops at the first line that it refuses.
pub fn read(mut text: &str) -> Vec<Statement<'_>> {
    let mut statements = Vec::new();
    while let Some(found) = statement(next_statement(text, char::is_whitespace))
        && statements.len() <= limits::NODES
    {
        text = split_line(found.after_value).1;
        statements.push(found);
    }
    statements
}

fn statement(text: &str) -> Option<Statement<'_>> {
    let mut from_name = without_export(text, is_space_in_line);
    if from_name.starts_with('=') {
        from_name = text;
    }
    let (name, rest) = split_before(from_name, |c| !is_name_character(c));
    let rest = rest
        .trim_start_matches(is_space_in_line)
        .strip_prefix('=')?;
    let (value, after_value) = split_word(rest.trim_start_matches(is_space_in_line))?;
    let beside = split_line(after_value).0.trim_start();
    let is_valid = !name.is_empty() && (beside.is_empty() || beside.starts_with('#'));
    is_valid.then_some(Statement {
        name,
        value,
        from_name,
        after_value,
    })
}

fn split_word(text: &str) -> Option<(String, &str)> {
    if text.starts_with('#') {
        return Some((String::new(), text));
    }
    let (mut value, mut quote) = (String::new(), None);
    let mut characters = text.chars();
    loop {
        let rest = characters.as_str();
        match (quote, characters.next()) {
            (None, None | Some(' ' | '\t' | '\n')) => {
                return Some((value.trim_end_matches(is_space_in_line).to_owned(), rest));
            }
            // A backslash at the end of the line is dropped.
            (None, Some('\\'))
                if characters
                    .clone()
                    .find(|c| !is_space_in_line(*c))
                    .is_none_or(|c| c == '\n') => {}
            (Some(_), None) => return None,
            (None, Some(opening @ ('"' | '\''))) => quote = Some(opening),
            (Some(opening), Some(closing)) if opening == closing => quote = None,
            (None | Some('"'), Some('\\')) => match characters.next()? {
                'n' => value.push('\n'),
                same @ ('\\' | '\'' | '"' | '$' | ' ') => value.push(same),
                _ => return None,
            },
            (_, Some(character)) => value.push(character),
        }
    }
}
