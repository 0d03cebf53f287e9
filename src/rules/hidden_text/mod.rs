mod characters;
mod padding;
mod tables;

use super::support::language_of;
use super::support::wording::quote;
use super::{Finding, Rule};
use crate::detect::Severity;
use crate::formats::secrets::is_private_file;
use crate::graph::Inventory;
use crate::tree::path;

pub const RULE: Rule = Rule {
    id: "hidden-text",
    summary: "A file holds text that a model or a shell reads and a reviewer does not see",
    in_a_few_words: "hidden text",
    explanation: "Tag characters, variation selectors and zero-width characters can spell out whole instructions; \
        they are decoded for you. Direction overrides and terminal controls change what a line seems to say, and \
        padding pushes a command off the screen. Escapes in config values and file names count too. Emoji, flags, \
        and the joiners and marks that Arabic, Hebrew, Indic and other scripts need are no finding, and neither is the \
        padding of a Markdown table, even within a string.",
    severities: &[
        (
            Severity::High,
            "a hidden message, a direction override, or a command behind padding",
        ),
        (
            Severity::Medium,
            "several invisible characters, a terminal control, or prose behind padding",
        ),
        (
            Severity::Low,
            "a few stray characters, as copying leaves behind",
        ),
    ],
    remedy: "`trustcheck show FILE` makes them visible. Remove them, and find out who put them there.",
    check,
};

/// A finding before it has a file.
struct Sighting {
    severity: Severity,
    line: u32,
    message: String,
}

fn check(inventory: &Inventory) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut add = |file: &str,
                   Sighting {
                       severity,
                       line,
                       message,
                   }| {
        findings.push(Finding::new(severity, file, line, message));
    };
    for (file, pinned) in inventory
        .files
        .iter()
        .filter(|(_, pinned)| !pinned.installed)
    {
        let start = inventory
            .capabilities
            .partition_point(|found| found.file < *file);
        let capabilities = inventory.capabilities[start..]
            .iter()
            .take_while(|found| found.file == *file);
        let values = capabilities.filter(|found| found.value != *file);
        let is_loaded = pinned.is_script()
            || inventory
                .capabilities
                .get(start)
                .is_some_and(|found| found.file == *file);
        // A picture among a skill's files may pass for text, and holds every kind of character by chance.
        let text = pinned
            .text
            .as_deref()
            .filter(|text| is_loaded || !text.contains(is_undecoded))
            .unwrap_or_default();
        // A byte order mark at the start and CRLF at a line's end hide nothing.
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let mut sightings = characters::find((1..).zip(text.lines()));
        // An escape such as `\u200b` is plain in the file, and hidden once the value is parsed.
        let parsed = characters::find(
            values
                .clone()
                .map(|found| (found.line, found.value.as_str())),
        );
        if parsed.iter().map(|one| one.severity).min()
            < sightings.iter().map(|one| one.severity).min()
            && !parsed.is_empty()
            || sightings.is_empty()
        {
            sightings = parsed;
        }
        let commands = values.filter(|found| found.kind.runs_something());
        let padded = padding::in_commands(commands.map(|found| (found.line, found.value.as_str())));
        let may_quote = pinned.is_script() || !(pinned.is_env || is_private_file(file));
        let is_read = is_loaded && may_quote;
        let language = language_of(file, pinned).filter(|_| pinned.is_script());
        sightings.extend(padded.or_else(|| padding::in_file(text, language).filter(|_| is_read)));
        sightings
            .into_iter()
            .for_each(|sighting| add(file, sighting));
        for sighting in characters::find(std::iter::once((1, file.as_str()))) {
            add(
                file,
                Sighting {
                    message: format!("has a name that {}", sighting.message),
                    ..sighting
                },
            );
        }
    }
    findings
}

/// What stands for a byte that is not text, in config and in a script.
fn is_undecoded(character: char) -> bool {
    character == char::REPLACEMENT_CHARACTER || path::raw_byte(character).is_some()
}

fn behind_padding(severity: Severity, line: u32, padding: &str, text: &str) -> Sighting {
    Sighting {
        severity,
        line,
        message: format!("keeps {} out of sight behind {padding}", quote(text.trim())),
    }
}
