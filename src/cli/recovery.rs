//! Finishes what a safe launch could not, because it was killed or because its view was still in use.

use std::path::PathBuf;

use super::console::Console;
use crate::error::Error;
use crate::launch::{self, Way};
use crate::report::{self, Line, Tone, words};
use crate::store::Folders;

#[derive(Default)]
pub struct Recovery {
    /// What was done.
    pub lines: Vec<Line>,
    pub documents: Vec<serde_json::Value>,
    pub failures: Vec<Error>,
    /// The checkouts whose views are still in use, each with the processes in it.
    pub in_use: Vec<(PathBuf, Vec<u32>)>,
}

/// Only for the sessions of these ways.
pub fn finish(ways: &[Way], width: usize) -> Recovery {
    let mut recovery = Recovery::default();
    let Ok(folders) = Folders::find() else {
        return recovery;
    };
    for session in launch::unfinished(&folders.views) {
        let session = match session {
            Ok(session) if ways.contains(&session.journal.way) => session,
            Ok(_) => continue,
            Err(error) => {
                recovery.failures.push(error);
                continue;
            }
        };
        let inside = session.processes_inside();
        if !inside.is_empty() {
            session.note_still_in_use();
            recovery.in_use.push((session.root(), inside));
            continue;
        }
        let result = launch::close(session, |closed| {
            let mut lines = report::view::closed(closed, width);
            if closed.cleared_flags > 0 {
                let files = words::count(closed.cleared_flags, "file");
                lines.insert(
                    0,
                    Line::of(
                        Tone::Plain,
                        &format!("Git sees the {files} again that it had covered."),
                    ),
                );
            }
            if !lines.is_empty() {
                let heading = format!(
                    "Finished an earlier safe launch in {}.",
                    words::folder(&closed.root)
                );
                recovery.lines.push(Line::of(Tone::Warn, &heading));
                recovery.lines.extend(lines);
                recovery
                    .documents
                    .push(report::view::closed_json("view-recovered", closed));
            }
        });
        recovery.failures.extend(result.err());
    }
    recovery
}

/// It all goes to standard error, and never changes the command's own result.
pub fn finish_and_tell(ways: &[Way], console: &Console) {
    let recovery = finish(ways, console.width);
    if console.is_json() && console.uses_stderr {
        recovery.documents.iter().for_each(|it| console.json(it));
    } else {
        console.warn(recovery.lines);
    }
    for error in &recovery.failures {
        console.warn(report::error(error, console.width));
    }
}
