//! What git makes of a value: a path, the words of an alias, or further settings.

/// What a path value starts from.
#[derive(Debug, PartialEq)]
pub enum Location<'a> {
    /// An absolute path, or a relative one. Nothing in it is special, not even `://` or a line end.
    Path(&'a str),
    /// Below a home folder, by `~` or `~user`, or below the folder in which git is installed.
    Elsewhere,
}

/// Each place that a path value may name. Releases before 2.52 take `:(optional)` as part of the path.
pub fn locations(value: &str) -> Vec<Location<'_>> {
    let mut locations = vec![location(without_optional(value)), location(value)];
    locations.dedup();
    locations
}

pub fn without_optional(value: &str) -> &str {
    value.strip_prefix(":(optional)").unwrap_or(value)
}

fn location(value: &str) -> Location<'_> {
    match value.strip_prefix("%(prefix)/") {
        Some(absolute) if absolute.starts_with('/') => Location::Path(absolute),
        Some(_) => Location::Elsewhere,
        None if value.starts_with('~') => Location::Elsewhere,
        None => Location::Path(value),
    }
}

/// Git splits an alias itself, with a shell's quotes and backslashes but none of its expansions.
pub fn split_alias(alias: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), String::new(), None);
    let mut characters = alias.chars().peekable();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (None, _) if is_space(&character) => {
                words.push(std::mem::take(&mut word));
                while characters.next_if(is_space).is_some() {}
            }
            (None, '"' | '\'') => quote = Some(character),
            (Some(opening), _) if opening == character => quote = None,
            (None | Some('"'), '\\') => word.extend(characters.next()),
            _ => word.push(character),
        }
    }
    words.push(word);
    words
}

fn is_space(character: &char) -> bool {
    matches!(character, ' ' | '\t' | '\r' | '\n')
}

/// The keys and values in `GIT_CONFIG_PARAMETERS`, which are written `'key'='value'` or `'key=value'`.
pub fn parameters(mut text: &str) -> Vec<(String, String)> {
    let mut pairs = Vec::new();
    while let Some((first, rest)) = split_quoted(text.trim_start()) {
        text = rest;
        if let Some(after_sign) = rest.strip_prefix('=') {
            let (value, rest) = split_quoted(after_sign).unwrap_or((String::new(), after_sign));
            pairs.push((first, value));
            text = rest;
        } else if let Some((key, value)) = first.split_once('=') {
            pairs.push((key.trim().to_owned(), value.to_owned()));
        } else {
            pairs.push((first, "true".to_owned()));
        }
    }
    pairs
}

/// A word in single quotes, where `'\''` and `'\!'` each stand for their character, and the rest.
fn split_quoted(text: &str) -> Option<(String, &str)> {
    let (mut word, mut rest) = (String::new(), text);
    loop {
        let (inside, after) = rest.strip_prefix('\'')?.split_once('\'')?;
        word.push_str(inside);
        if !after.starts_with("\\''") && !after.starts_with("\\!'") {
            return Some((word, after));
        }
        word.push_str(&after[1..2]);
        rest = &after[2..];
    }
}

/// A key as [`super::Setting`] has it, from any spelling on a command line.
pub fn canonical_key(key: &str) -> String {
    let (Some(first), Some(last)) = (key.find('.'), key.rfind('.')) else {
        return key.to_ascii_lowercase();
    };
    key[..first].to_ascii_lowercase() + &key[first..last] + &key[last..].to_ascii_lowercase()
}
