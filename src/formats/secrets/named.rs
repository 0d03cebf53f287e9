//! A value that the name before it gives away: `token: x`, `"--api-key", "x"`, `Bearer x`.

use std::sync::LazyLock;

use super::names::is_secret_name;
use super::table::{Lengths, Name, NamedValue, TABLE, Value};
use super::value::{delimited, is_generated, is_sentence, joined_tokens};
use crate::tree::path;

const MOST_NAME_BYTES: usize = 80;
const MOST_SEPARATOR_BYTES: usize = 200;
/// No row of the table takes a shorter value.
const LEAST_VALUE_BYTES: usize = 4;

/// Most words of a text follow one space, and these rows need no pattern to turn them away.
static ROWS_AFTER_A_SPACE: LazyLock<Vec<&NamedValue>> = LazyLock::new(|| {
    let rows = TABLE.named_value.iter();
    rows.filter(|row| separator_fits(row, " ")).collect()
});

/// The credential at the start of `rest`, if `name` and `separator` announce one, and what its row asked of it.
pub fn find<'a>(name: &str, separator: &str, rest: &'a str) -> Option<(&'a str, Value)> {
    // This spares the patterns, which are far slower, on text that is all short words.
    let start = rest.as_bytes().get(..LEAST_VALUE_BYTES)?;
    if start.iter().any(u8::is_ascii_whitespace) {
        return None;
    }
    // Punctuation that starts a value stays in sight.
    let separator = separator.trim_end_matches(['@', '#', '%', '^', '*']);
    // The name may be a subscript, as in `environ["TOKEN"]`.
    let separator = separator
        .strip_prefix("\"]")
        .or_else(|| separator.strip_prefix("']"))
        .unwrap_or(separator);
    // After a backslash comes the letter of an escape, and not a value.
    if name.len() > MOST_NAME_BYTES
        || separator.len() > MOST_SEPARATOR_BYTES
        || separator.ends_with('\\')
    {
        return None;
    }
    let row = row_for(name, separator)?;
    let value = match row.value {
        Value::Chosen(lengths) => chosen_value(rest, separator, lengths)?,
        Value::Generated => generated_value(rest)?,
    };
    Some((value, row.value))
}

fn row_for(name: &str, separator: &str) -> Option<&'static NamedValue> {
    if separator == " " {
        let mut rows = ROWS_AFTER_A_SPACE.iter().copied();
        return rows.find(|row| name_fits(row, name));
    }
    let mut rows = TABLE.named_value.iter();
    rows.find(|row| name_fits(row, name) && separator_fits(row, separator))
}

fn name_fits(row: &NamedValue, name: &str) -> bool {
    match &row.name {
        Name::Secret => is_secret_name(name),
        Name::SecretOption => name.starts_with("--") && is_secret_name(name),
        Name::SecretWithSuffix => name
            .rsplit_once('_')
            .is_some_and(|(stem, _)| is_secret_name(stem)),
        Name::OneOf(words) => words.iter().any(|word| name.eq_ignore_ascii_case(word)),
    }
}

fn separator_fits(row: &NamedValue, separator: &str) -> bool {
    let exception = row.except_separator.as_ref();
    row.separator.matches(separator) && !exception.is_some_and(|pattern| pattern.matches(separator))
}

fn generated_value(rest: &str) -> Option<&str> {
    let value = joined_tokens(rest, b"=");
    let after = &rest[value.len()..];
    let stands_alone = after.is_empty() || after.starts_with(['"', '\'', '\\', '\r', '\n', ' ']);
    (stands_alone && is_generated(value)).then_some(value)
}

fn chosen_value<'a>(rest: &'a str, separator: &str, lengths: Lengths) -> Option<&'a str> {
    let (value, least) = match delimited(rest, separator) {
        Some(value) => (value, lengths.least),
        None => {
            let value = joined_tokens(rest, b"=!@#%^*");
            let least = if is_word(value) {
                lengths.least_if_word
            } else {
                lengths.least
            };
            (value, least)
        }
    };
    if value.len() < least || is_reference(value, &rest[value.len()..]) || is_sentence(value) {
        return None;
    }
    Some(value)
}

fn is_word(value: &str) -> bool {
    value
        .bytes()
        .all(|byte| byte.is_ascii_alphabetic() || byte == b'_' || byte == b'.')
}

/// Whether it only says where a credential is: a variable, a call, an address, a path or an option.
fn is_reference(value: &str, after: &str) -> bool {
    if value
        .bytes()
        .all(|byte| byte.is_ascii_uppercase() || byte == b'_')
    {
        return true;
    }
    if after.starts_with(['(', '[', ':']) || value.contains("://") {
        return true;
    }
    if value.contains('/') && !path::extension(value).is_empty() {
        return true;
    }
    value.starts_with(['.', '/', '~', '-']) && !is_generated(value)
}
