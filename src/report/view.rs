//! What a safe launch says: what its view lacks, and what became of the agent's work.

use std::collections::HashSet;
use std::path::Path;

use serde_json::{Value, json};

use super::words::{self, count, few};
use super::{Fit, Line, Tone};
use crate::detect::Kind;
use crate::launch::{Branch, Closed, Protection, Way};
use crate::tree::path;

/// How many names a line has room for.
const MOST_NAMES: usize = 2;

/// An item, as far as a launch names it.
#[derive(serde::Serialize)]
pub struct Named {
    pub digest: String,
    pub kind: Kind,
    pub file: String,
    /// Only if it was cut out of a file that is still there.
    pub name: Option<String>,
    #[serde(skip)]
    pub is_shipped: bool,
}

pub struct Summary<'a> {
    pub way: Way,
    pub protection: Protection,
    /// Where the agent works.
    pub folder: &'a Path,
    pub revision: Option<&'a str>,
    /// Why it is a copy, on a machine that allows mounts.
    pub reason: Option<&'a str>,
    pub left_out: Vec<Named>,
    pub as_last_trusted: Vec<Named>,
    /// Trusted items that are gone and could not be put back. They may have been guards.
    pub missing: Vec<Named>,
}

impl Summary<'_> {
    pub fn line(&self) -> Line {
        let kind = match (self.way, self.protection, self.revision) {
            (Way::Mounts, Protection::Sealed, _) => {
                "Sealed view, by private mounts (no sandbox)".to_owned()
            }
            (Way::Mounts, Protection::Open, _) => "Safe view, by private mounts".to_owned(),
            (Way::Copy, _, None) => "Safe view, in a scratch copy".to_owned(),
            (Way::Copy, _, Some(revision)) => format!("Safe view of {revision}, in a scratch copy"),
        };
        let mut parts = Vec::new();
        for (label, items) in [
            ("left out", &self.left_out),
            ("kept the trusted version of", &self.as_last_trusted),
            ("could not put back", &self.missing),
        ] {
            if !items.is_empty() {
                parts.push(format!("{label} {}", listed(items)));
            }
        }
        if parts.is_empty() {
            parts.push("nothing is left out".to_owned());
        }
        parts.extend(
            self.reason
                .map(|it| format!("mounts would not do, since {it}")),
        );
        Line::of(Tone::Strong, &kind).and(Tone::Plain, &format!(": {}.", parts.join("; ")))
    }

    pub fn json(&self) -> Value {
        json!({
            "status": "view",
            "way": self.way,
            "sealed": self.protection == Protection::Sealed,
            "path": path::from_native(self.folder),
            "reason": self.reason,
            "left_out": self.left_out,
            "as_last_trusted": self.as_last_trusted,
            "missing": self.missing,
        })
    }
}

/// `3 items (hook Stop in .claude/settings.json, AGENTS.md +1)`. What an agent here would run comes first.
fn listed(items: &[Named]) -> String {
    let mut sorted: Vec<&Named> = items.iter().collect();
    sorted.sort_by_key(|it| (it.is_shipped, it.kind));
    let (mut names, mut seen) = (Vec::new(), HashSet::new());
    for Named {
        kind, file, name, ..
    } in sorted
    {
        let text = match name {
            Some(name) => format!("{} {name} in {file}", words::kind(*kind)),
            None => file.clone(),
        };
        if seen.insert(text.clone()) {
            names.push(text);
        }
    }
    format!(
        "{} ({})",
        count(items.len(), "item"),
        few(names.iter(), MOST_NAMES)
    )
}

/// Nothing if the session left nothing to say. A command stands on a line of its own, so that it can be pasted.
pub fn closed(closed: &Closed, width: usize) -> Vec<Line> {
    let Closed {
        audit,
        returned,
        root,
        ..
    } = closed;
    let fit = Fit {
        width,
        lines: 6,
        indent: 0,
    };
    let say = |tone: Tone, text: &str| Line::default().wrap(tone, text, fit);
    let command = |text: &str| Line::indented(2).and(Tone::Strong, text);
    let mut lines = Vec::new();
    for (place, files) in [
        ("the index", &audit.unstaged),
        (
            "the session's commits, which have new ids",
            &audit.taken_out_of_commits,
        ),
    ] {
        if !files.is_empty() {
            let files = few(files.iter(), MOST_NAMES);
            lines.extend(say(
                Tone::Warn,
                &format!("Git had taken a stand-in for {files}. It is now out of {place}."),
            ));
        }
    }
    for (holder, files) in &audit.left_in {
        let files = few(files.iter(), MOST_NAMES);
        lines.extend(say(Tone::Bad, &format!("{holder} holds a stand-in for {files}. Restore the real text wherever you use that.")));
    }
    for (position, branch) in returned.branches.iter().enumerate() {
        let lead = if position == 0 {
            "The agent's work is"
        } else {
            "More of it is"
        };
        let mut text = format!("{lead} on the branch {}.", branch.name);
        if let Some(revision) = &branch.revision {
            text += &format!(
                " It builds on {revision}, so a merge brings in all of that too, its config included."
            );
        }
        text += if branch.meets.is_empty() {
            " To take it:"
        } else {
            " It changes files with uncommitted edits of yours. To stash those and take it:"
        };
        lines.extend(say(Tone::Good, &text));
        lines.push(command(&merge_command(branch, root)));
    }
    for patch in &returned.patches {
        lines.extend(say(
            Tone::Good,
            "The agent's work is in a patch. To take it:",
        ));
        lines.push(command(&apply_command(patch, root)));
    }
    if let Some((folder, files)) = &returned.kept {
        let files = few(files.iter(), MOST_NAMES);
        lines.extend(say(
            Tone::Warn,
            &format!("It also wrote files that no branch can hold: {files}. That is kept in:"),
        ));
        lines.push(command(&words::argument(folder)));
    }
    if !closed.still_inside.is_empty() {
        let until = match closed.way {
            Way::Mounts => "git overlooks changes to the covered files",
            Way::Copy => "the copy stays",
        };
        let ids = few(closed.still_inside.iter().map(u32::to_string), 4);
        let text = format!(
            "Still running in the view: process {ids}. Until that has ended and trustcheck runs again, {until}."
        );
        lines.extend(say(Tone::Warn, &text));
    }
    lines
}

pub fn closed_json(status: &str, closed: &Closed) -> Value {
    let Closed { returned, root, .. } = closed;
    let branch = |it: &Branch| json!({"name": it.name, "command": merge_command(it, root)});
    let patch =
        |it: &Path| json!({"path": path::from_native(it), "command": apply_command(it, root)});
    json!({
        "status": status,
        "root": path::from_native(root),
        "way": closed.way,
        "branches": returned.branches.iter().map(branch).collect::<Vec<_>>(),
        "patches": returned.patches.iter().map(|it| patch(it)).collect::<Vec<_>>(),
        "kept": returned.kept.as_ref().map(|(folder, _)| path::from_native(folder)),
        "stand_ins": closed.audit,
        "still_running": closed.still_inside,
    })
}

fn git_in(root: &Path) -> String {
    if crate::platform::real_path(Path::new(".")).is_ok_and(|it| it == root) {
        "git".to_owned()
    } else {
        format!("git -C {}", words::argument(root))
    }
}

/// Git refuses to merge over uncommitted work. That went into the copy, so the branch has it too,
/// and to apply it once more would only conflict.
fn merge_command(branch: &Branch, root: &Path) -> String {
    let (git, name) = (git_in(root), words::argument(Path::new(&branch.name)));
    let taking = if branch.is_stash {
        format!("{git} stash apply {name}")
    } else {
        format!("{git} merge {name}")
    };
    if branch.meets.is_empty() {
        return taking;
    }
    let files: Vec<String> = branch
        .meets
        .iter()
        .map(|it| words::argument(Path::new(it)))
        .collect();
    format!("{git} stash push -u -- {} && {taking}", files.join(" "))
}

fn apply_command(patch: &Path, root: &Path) -> String {
    format!("{} apply {}", git_in(root), words::argument(patch))
}
