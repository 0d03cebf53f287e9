//! Wording that several reports share.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::Path;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{Fit, Line, Tone};
use crate::detect::{Kind, Severity, label};
use crate::manifest::{Ability, Capability, Item, Profile};
use crate::platform;
use crate::tree::path;

/// What an agent is told in place of the command that would lift a refusal.
pub const ASK_THE_USER: &str =
    "Only the user can decide this. Ask them to run trustcheck in a terminal of their own.";
pub const ROUTINE_CHANGES: &str = "routine changes to instructions, to the source behind a command and to untracked personal files";
/// How much of a commit's id is shown.
pub const COMMIT_DIGITS: usize = 10;

pub const OWN_CONFIG: &str = "your own agent config";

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

/// Ends a sentence on which changes pass, given the whole name of the branch that is followed.
pub fn followed_source(branch: Option<&str>) -> String {
    match branch {
        Some(branch) => format!(
            "if yours or from {}",
            branch.trim_start_matches("refs/remotes/")
        ),
        None => "if you make them here".to_owned(),
    }
}

pub fn kind(kind: Kind) -> &'static str {
    match kind {
        Kind::Hook => "hook",
        Kind::McpServer => "server",
        Kind::Command => "command",
        Kind::Code => "code",
        Kind::Endpoint => "endpoint",
        Kind::Env => "variables",
        Kind::Approval => "permissions",
        Kind::Instructions => "instructions",
        Kind::Skill => "skill",
        Kind::Setting => "settings",
    }
}

/// Continues `lead` with an item's kind, file and command.
pub fn item_row(lead: Line, item: &Profile, width: usize) -> Vec<Line> {
    row_of(
        lead,
        item.kind,
        [&item.file, &item.name, &item.value],
        width,
    )
}

/// The same, from the item's parts.
pub fn row_of(
    lead: Line,
    its_kind: Kind,
    [file, name, value]: [&str; 3],
    width: usize,
) -> Vec<Line> {
    let mut text = format!("{} in {file}", kind(its_kind));
    if its_kind.runs_something() && value != file {
        text += &format!(": {name}  {value}");
    } else if value != file {
        text += &format!(": {value}");
    }
    let indent = lead.width() + 2;
    lead.wrap(
        Tone::Plain,
        &text,
        Fit {
            width,
            lines: 2,
            indent,
        },
    )
}

/// What these items are seen to do, such as `can use the network, read credentials`.
pub fn abilities(items: &[&Item]) -> Option<String> {
    let all: BTreeSet<Ability> = items.iter().flat_map(|it| &it.can).copied().collect();
    let words = all.iter().map(|ability| match ability {
        Ability::Network => "use the network",
        Ability::Credentials => "read credentials",
        Ability::WritesOutside => "write outside",
        Ability::WritesAgentConfig => "write agent config",
        Ability::Installs => "install",
    });
    (!all.is_empty()).then(|| format!("can {}", words.collect::<Vec<_>>().join(", ")))
}

/// The most telling reason why an item is not fully pinned, if there is any.
pub fn why_open(item: &Item) -> Option<String> {
    let (gap, others) = item.gaps.split_first()?;
    // In the item's own file, the place would only repeat what its name says.
    let mut text = if gap.file == item.file && (item.place.is_some() || item.value == item.file) {
        format!("it {}", gap.message)
    } else {
        format!("{}:{} {}", gap.file, gap.line, gap.message)
    };
    if !others.is_empty() {
        text += &format!(", and {}", count(others.len(), "more gap"));
    }
    Some(text)
}

/// For a folder in which someone keeps their clones.
pub fn use_sweep(folder: &Path, checkouts: usize) -> String {
    format!(
        "This folder holds {checkouts} checkouts. To inspect each by itself, run: trustcheck sweep {}",
        argument(folder)
    )
}
