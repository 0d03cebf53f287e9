//! Recognises one command under many events and agents.

use crate::formats::same_key;
use crate::manifest::{Capability, Item, Manifest};

/// The command with `<event>` and `<agent>` for the words that only name those, and without the
/// variable by which its agent names the project.
pub fn general_form(command: &Capability) -> String {
    let general = |word: &str| {
        if same_key(word, &command.name) {
            "<event>".to_owned()
        } else if command.agents.iter().any(|agent| agent == word) {
            "<agent>".to_owned()
        } else {
            without_project_variable(word).to_owned()
        }
    };
    let line = command.with_bounds();
    let mut words = line.split(' ');
    // The first word is the program, whatever else has that name.
    let program = without_project_variable(words.next().unwrap_or_default()).to_owned();
    [program]
        .into_iter()
        .chain(words.map(general))
        .collect::<Vec<_>>()
        .join(" ")
}

/// A shorter form of a command, in which paths start from the project as they would without a variable.
pub fn without_project_variables(command: &str) -> String {
    command
        .split(' ')
        .map(without_project_variable)
        .collect::<Vec<_>>()
        .join(" ")
}

fn without_project_variable(word: &str) -> &str {
    let Some((start, rest)) = word.split_once('/') else {
        return word;
    };
    let name = start
        .trim_matches('"')
        .trim_start_matches('$')
        .trim_matches(['{', '}']);
    let is_variable =
        start.contains('$') && name.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    let has_its_quotes = start.matches('"').count() % 2 == 0;
    if is_variable && has_its_quotes && name.ends_with("_PROJECT_DIR") {
        rest
    } else {
        word
    }
}

/// Two commands that read alike are the same only if they name the same bytes too.
pub fn named_hashes<'a>(item: &Item, manifest: &'a Manifest) -> Vec<&'a str> {
    let files = item.named.iter().filter_map(|it| manifest.file(it));
    let mut hashes: Vec<&str> = files
        .filter(|it| it.link.is_none())
        .map(|it| it.sha256.as_str())
        .collect();
    hashes.sort_unstable();
    hashes
}
