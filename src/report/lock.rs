//! What is wrong with a lock.

use std::time::Instant;

use serde_json::{Value, json};

use super::review::{DIFF_TIME, LineDiff};
use super::words::{count, few};
use super::{Fit, Line, Tone};
use crate::manifest::Manifest;
use crate::manifest::lock::{self, FILE, State};

const MOST_ROWS: usize = 30;

pub fn summary(state: &State) -> String {
    match state {
        State::Current => format!("{FILE} is up to date."),
        State::OtherWording => format!(
            "{FILE} has the right hashes. Another version of trustcheck wrote it, and described the files in other words."
        ),
        State::Missing => format!("{FILE} is missing."),
        State::Foreign => {
            format!("{FILE} is not a lock of ours: another tool may have written it.")
        }
        State::Damaged { line, problem } => format!("{FILE} is damaged at line {line}: {problem}."),
        State::Stale(files) => {
            format!(
                "{FILE} is stale for {}.",
                few(files.iter().map(|(_, path)| path), 3)
            )
        }
        State::Misdescribed => format!(
            "{FILE} has the right hashes but not the right description. \
             Either it was edited, or another version of trustcheck wrote it."
        ),
    }
}

/// The files that differ or, when none does, the lines.
pub fn details(
    state: &State,
    written: Option<&str>,
    manifest: &Manifest,
    width: usize,
) -> Vec<Line> {
    let expected = lock::render(manifest);
    let rows: Vec<(&str, &str)> = match state {
        State::Stale(files) => files
            .iter()
            .map(|(change, path)| (*change, path.as_str()))
            .collect(),
        State::OtherWording | State::Misdescribed => {
            let diff = LineDiff::new(
                written.unwrap_or_default(),
                &expected,
                Instant::now() + DIFF_TIME,
            );
            let lines = diff.into_iter().flat_map(|diff| diff.lines);
            lines
                .filter(|line| !lock::is_footer(line.text))
                .map(|line| (if line.added { "lacks" } else { "has" }, line.text.trim()))
                .collect()
        }
        State::Current | State::Missing | State::Foreign | State::Damaged { .. } => Vec::new(),
    };
    let row = |(label, text): &(&str, &str)| {
        let lead = Line::indented(2).and(Tone::Warn, label).padded_to(11);
        lead.wrap(
            Tone::Plain,
            text,
            Fit {
                width,
                lines: 3,
                indent: 11,
            },
        )
    };
    let more = (rows.len() > MOST_ROWS)
        .then(|| format!("  and {}", count(rows.len() - MOST_ROWS, "other")));
    rows.iter()
        .take(MOST_ROWS)
        .flat_map(row)
        .chain(more.map(|more| Line::of(Tone::Dim, &more)))
        .collect()
}

pub fn json(state: &State, manifest: &Manifest) -> Value {
    let (status, files) = match state {
        State::Current | State::OtherWording => ("current", [].as_slice()),
        State::Missing => ("missing", [].as_slice()),
        State::Foreign | State::Damaged { .. } => ("damaged", [].as_slice()),
        State::Stale(files) => ("stale", files.as_slice()),
        State::Misdescribed => ("misdescribed", [].as_slice()),
    };
    let files: Vec<Value> = files
        .iter()
        .map(|(change, path)| json!({"change": change, "path": path}))
        .collect();
    json!({"status": status, "message": summary(state), "digest": manifest.digest, "files": files})
}
