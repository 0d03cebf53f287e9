//! The manifest as text that reads well in a diff.
//!
//! It holds no line numbers, sizes or digest, and a blank line parts the files. So a change to one file alters only
//! that file's lines, and changes to two files merge.

mod parse;

pub use parse::{Unreadable, parse};

use super::{Capability, File, Manifest, VERSION};
use crate::detect::{Mode, label};
use crate::formats::unicode::{is_invisible, push_escape};

pub const HEADER: &str = "trustcheck manifest";

/// Every invisible character is escaped, so the result is safe to print.
pub fn render(manifest: &Manifest) -> String {
    let mut text = format!("{HEADER} {VERSION}\n");
    for file in &manifest.files {
        text.push_str(&format!("\n{}\n", file_line(file)));
        for (key, items) in [
            ("agents", &file.agents),
            ("via", &file.via),
            ("part", file.part.as_ref().unwrap_or(&Vec::new())),
        ] {
            if !items.is_empty() {
                text.push_str(&format!(
                    "  {key} {}\n",
                    items
                        .iter()
                        .map(|item| word(item))
                        .collect::<Vec<_>>()
                        .join(" ")
                ));
            }
        }
        for capability in manifest.capabilities_of(&file.path) {
            text.push_str(&format!("  {}\n", capability_line(capability)));
        }
    }
    text
}

fn file_line(file: &File) -> String {
    let start = format!("{}  sha256:{}", word(&file.path), file.sha256);
    match (&file.link, file.mode) {
        (Some(target), _) => format!("{start}  link {}", word(target)),
        (None, Mode::File) => start,
        (None, mode) => format!("{start}  {}", label(mode)),
    }
}

fn capability_line(capability: &Capability) -> String {
    let start = format!(
        "{} {} {}",
        label(capability.kind),
        label(capability.when),
        word(&capability.name)
    );
    if capability.is_whole_file() {
        start
    } else {
        format!("{start}  {}", rest_of_line(&capability.with_bounds()))
    }
}

/// A line that starts with `#` is a comment.
fn word(text: &str) -> String {
    if text.contains(char::is_whitespace) || text.starts_with('#') {
        quoted(text)
    } else {
        rest_of_line(text)
    }
}

/// Text stands as it is unless it could be misread. Then it is put between backticks, inside which `\` escapes.
fn rest_of_line(text: &str) -> String {
    let is_plain = !text.is_empty()
        && text.trim() == text
        && !text.starts_with('`')
        && !text.contains(is_invisible);
    if is_plain {
        text.to_owned()
    } else {
        quoted(text)
    }
}

fn quoted(text: &str) -> String {
    let mut out = String::from("`");
    for character in text.chars() {
        match character {
            '`' | '\\' => out.extend(['\\', character]),
            _ if is_invisible(character) => push_escape(&mut out, character),
            _ => out.push(character),
        }
    }
    out + "`"
}
