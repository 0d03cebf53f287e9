//! Credentials with only a short sign: a PIN, or a password after a program's one-letter option.

use std::ops::Range;

use super::Secret;
use super::table::TABLE;
use super::value::{is_random, is_sentence, joined_tokens};

const PIN_DIGITS: Range<usize> = 4..13;
const LEAST_PASSWORD_BYTES: usize = 4;
/// How far before its option a program's name is looked for.
const COMMAND_BYTES: usize = 200;

/// The digits at `value`, if the name before them is a PIN's.
pub fn pin(text: &str, name: &Range<usize>, value: Range<usize>) -> Option<Secret> {
    let digits = &text[value.clone()];
    let is_pin = PIN_DIGITS.contains(&digits.len())
        && digits.bytes().all(|byte| byte.is_ascii_digit())
        && TABLE.pin.separator.matches(&text[name.end..value.start])
        && TABLE.pin.name.matches(&text[name.clone()]);
    is_pin.then_some(Secret {
        range: value,
        is_plausible: false,
    })
}

/// The password in `mysql -pWORD` or `sshpass -p WORD`. `option` is the token that may start it.
pub fn after_option(text: &str, option: Range<usize>) -> Option<Secret> {
    let token = &text[option.clone()];
    if !token.starts_with('-') {
        return None;
    }
    for row in &TABLE.password_option {
        let Some(joined) = token.strip_prefix(&row.option) else {
            continue;
        };
        let after = &text[option.start + row.option.len()..];
        let between: &[char] = if row.joined {
            &['"', '\'', '\\']
        } else {
            &['"', '\'', '\\', ' ', ',']
        };
        let rest = after.trim_start_matches(between);
        // `-port` is not `-p` with a password, unless the program takes it so.
        let is_misread = !row.joined && !joined.is_empty();
        let password = joined_tokens(rest, b"=!@#%^*");
        if is_misread
            || password.len() < LEAST_PASSWORD_BYTES
            || password.starts_with(['-', '/', '.', '~'])
            || is_sentence(password)
            || !follows_program(&text[..option.start], &row.programs)
        {
            continue;
        }
        let start = text.len() - rest.len();
        return Some(Secret {
            range: start..start + password.len(),
            is_plausible: is_random(password),
        });
    }
    None
}

fn follows_program(before: &str, programs: &[String]) -> bool {
    let near = &before[before.ceil_char_boundary(before.len().saturating_sub(COMMAND_BYTES))..];
    let command = near
        .rsplit([';', '&', '|', '\n', '(', '`'])
        .next()
        .unwrap_or(near);
    let mut words = command.split([' ', '"', '\'', '/', '\\']);
    words.any(|word| programs.iter().any(|program| program == word))
}
