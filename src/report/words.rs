//! Wording that several reports share.

use std::borrow::Cow;

use std::path::Path;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{Line, Tone};
use crate::detect::{Severity, label};
use crate::manifest::Capability;
use crate::platform;
use crate::tree::path;

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `a, b +3`.
pub fn few<T: AsRef<str>>(items: impl ExactSizeIterator<Item = T>, most: usize) -> String {
    let more = items.len().saturating_sub(most);
    let shown = items
        .take(most)
        .map(|item| item.as_ref().to_owned())
        .collect::<Vec<_>>()
        .join(", ");
    if more == 0 {
        shown
    } else {
        format!("{shown} +{more}")
    }
}

pub fn date(moment: Timestamp) -> String {
    moment
        .to_zoned_datetime(TimeZone::system())
        .strftime("%-d %b %Y")
        .to_string()
}

/// A folder's path, with `~` for the home folder.
pub fn folder(folder: &Path) -> String {
    match platform::home().and_then(|home| Some(path::from_native(folder.strip_prefix(home).ok()?)))
    {
        Some(below) if !below.is_empty() => format!("~/{below}"),
        _ => path::from_native(folder),
    }
}

/// A path as one word of a command that the user may paste.
pub fn argument(path: &Path) -> String {
    let text = path::from_native(path);
    let text = if text.starts_with('-') {
        format!("./{text}")
    } else {
        text
    };
    let is_plain = text
        .chars()
        .all(|c| c.is_alphanumeric() || "/._-+:@,".contains(c));
    if is_plain {
        text
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

pub fn severity_tone(severity: Severity) -> Tone {
    match severity {
        Severity::High => Tone::Bad,
        Severity::Medium => Tone::Warn,
        Severity::Low | Severity::Info => Tone::Dim,
    }
}

/// The start of a finding's first line.
pub fn severity_and_rule(severity: Severity, rule: &str) -> Line {
    Line::indented(2)
        .and(severity_tone(severity), &label(severity))
        .padded_to(9)
        .and(Tone::Strong, rule)
        .and(Tone::Plain, "  ")
}

pub fn unread_submodules<'a>(folders: impl Iterator<Item = &'a String>) -> Option<String> {
    let folders: Vec<&String> = folders.collect();
    (!folders.is_empty()).then(|| {
        format!(
            "The files of these submodules were not read: {}.",
            few(folders.iter(), 8)
        )
    })
}

/// The value without the `name = ` that its label already gives.
pub fn value(capability: &Capability) -> Cow<'_, str> {
    let rest = capability.value.strip_prefix(&capability.name);
    match rest.and_then(|rest| rest.strip_prefix(" = ")) {
        Some(value) if !capability.kind.runs_something() => Cow::Borrowed(value),
        _ => capability.with_bounds(),
    }
}

/// Two versions of a value. A command line and a list of words can read alike, and are then shown as lists.
pub fn before_and_after<'a>(old: &'a Capability, new: &'a Capability) -> [Cow<'a, str>; 2] {
    if value(old) == value(new) && old.argv != new.argv && !old.argv.is_empty() {
        [old, new].map(|found| Cow::Owned(serde_json::json!(found.argv).to_string()))
    } else {
        [value(old), value(new)]
    }
}
