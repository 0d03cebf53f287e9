//! What every loader's reader gives, and the steps that they share.

/// One assignment as one loader reads it.
pub struct Statement<'a> {
    pub name: &'a str,
    pub value: String,
    /// The rest of the file from the name on, and after the value. Their lengths give the positions.
    pub from_name: &'a str,
    pub after_value: &'a str,
}

/// The text up to the first character that `ends` it, and the rest.
pub fn split_before(text: &str, ends: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(ends).unwrap_or(text.len()))
}

/// The line that the text starts in, and the rest from its line feed on.
pub fn split_line(text: &str) -> (&str, &str) {
    split_before(text, |c| c == '\n')
}

pub fn is_space_in_line(character: char) -> bool {
    character.is_whitespace() && character != '\n'
}

pub fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_.-".contains(character)
}

/// Skips the word `export` and the space after it, if the text starts so.
pub fn without_export(text: &str, is_space: fn(char) -> bool) -> &str {
    match text.strip_prefix("export") {
        Some(rest) if rest.starts_with(is_space) => rest.trim_start_matches(is_space),
        _ => text,
    }
}

/// Skips white space and whole comments.
pub fn next_statement(mut text: &str, is_space: fn(char) -> bool) -> &str {
    loop {
        text = text.trim_start_matches(is_space);
        if !text.starts_with('#') {
            return text;
        }
        text = split_line(text).1;
    }
}

/// The position of the first `quote` that does not come right after a backslash.
pub fn closing_quote(body: &str, quote: char) -> Option<usize> {
    let mut positions = body.match_indices(quote).map(|(at, _)| at);
    positions.find(|at| !body[..*at].ends_with('\\'))
}
