//! What changed while an agent ran: it is reported, and asked about then and there.
//!
//! The comparison is with the state at the launch and not with the store, since whatever runs as
//! the user can add decisions.

use std::time::Duration;

use serde_json::json;

use super::holding::{self, touched_items};
use super::places::WorkingFolder;
use crate::cli::console::Console;
use crate::cli::gate::{Occasion, Review};
use crate::cli::inspection::Inspection;
use crate::cli::options::Target;
use crate::cli::prompt::Prompt;
use crate::cli::verdict;
use crate::error::Result;
use crate::manifest::Changes;
use crate::report::review::{self, Screen};
use crate::report::{self, Line, Tone};
use crate::store::Standing;
use crate::tree::path;
use crate::trust::Status;

/// Lines around the changes: the heading, a blank one, the next step and the shell's prompt.
const FRAME_LINES: usize = 5;
/// A script may have started the agent, with nobody at the terminal.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Session<'a> {
    pub name: &'a str,
    /// The state that was accepted at the launch.
    pub before: Inspection,
    pub start: holding::Start,
    pub can_ask: bool,
}

impl Session<'_> {
    pub fn end(&self, place: WorkingFolder, console: &Console) -> Result<()> {
        let WorkingFolder {
            target,
            mut inspector,
        } = place;
        let after = inspector.inspect()?;
        let is_new_pass = after.is_new_pass;
        let was_decided_on = after.record.hash != self.before.record.hash;
        holding::hold(&inspector, &self.start, &self.before, &after)?;
        if after.scan.digest == self.before.scan.digest {
            return Ok(());
        }
        // What one agent writes for another to load is its doing too.
        let touched = touched_items(&self.before, &after);
        inspector.further_files = touched.iter().map(|it| it.file.clone()).collect();
        let mut after = inspector.judge_again(after)?;
        if !was_decided_on {
            // The question starts from the launch, whatever a check let pass during the session.
            inspector
                .receipts()
                .keep_followed_text(&self.before, &after.record);
        }

        let answers = |it: &Inspection| {
            Standing::of(&it.record)
                .last_own_answer()
                .map(|last| last.number)
        };
        let approved_while_running =
            answers(&after) > answers(&self.before) && after.verdict.status.passes();
        let root = &inspector.checkout.root;
        let heading = format!("{} changed while {} ran", inspector.title(), self.name);
        let changes = Changes::between(self.before.scan.snapshot(), after.scan.snapshot());
        if console.is_json() {
            console.json(&json!({
                "status": "changed-while-running",
                "root": path::from_native(root),
                "digest": after.scan.digest,
                "approved_while_running": approved_while_running,
                "changes": report::json::changes(&changes),
            }));
            return Ok(());
        }
        if after.verdict.status.passes()
            && after.verdict.trusted_by.is_none()
            && !is_new_pass
            && !approved_while_running
            && !after.record.decisions.is_empty()
        {
            if after.verdict.has_followed() {
                verdict::print_followed(&after, &target, console);
            } else {
                console.say(
                    Tone::Dim,
                    &format!("{heading}, to a state that you approved earlier."),
                );
            }
            return Ok(());
        }
        // After a launch for this once, a yes would cover more than the session did.
        let is_question = self.can_ask
            && !self.before.verdict.has_changes
            && matches!(after.verdict.status, Status::Unapproved | Status::Changed);
        if is_question && let Some(prompt) = Prompt::open(console) {
            let prompt = Some(prompt.with_timeout(ANSWER_TIMEOUT));
            let target = Target {
                only_agent: None,
                ..target
            };
            Review {
                inspector: &inspector,
                target: &target,
                console,
                prompt,
                title: Some(heading),
                occasion: Occasion::Check,
            }
            .hold(&mut after)?;
            return Ok(());
        }
        console.say(Tone::Strong, &heading);
        let screen = Screen {
            width: console.width,
            height: Some(console.height - FRAME_LINES),
        };
        let next_step = if approved_while_running {
            let command = format!("trustcheck undo {}", target.place());
            Line::of(
                Tone::Warn,
                "This was approved meanwhile. If that was not you, run: ",
            )
            .and(Tone::Strong, &command)
        } else {
            what_comes_next(
                after.verdict.status,
                Target {
                    only_agent: None,
                    ..target
                },
            )
        };
        console.print(
            review::render(&changes, screen)
                .lines
                .into_iter()
                .chain([Line::default(), next_step]),
        );
        Ok(())
    }
}

fn what_comes_next(status: Status, target: Target) -> Line {
    let (advice, command) = match status {
        Status::Unapproved | Status::Changed => {
            ("The next launch will ask. To see everything: ", "diff")
        }
        Status::Restricted => (
            "The next launch will leave out what you blocked. To see everything: ",
            "list",
        ),
        Status::Denied | Status::AgainstPolicy => (
            "The next launch will be refused. To see everything: ",
            "diff",
        ),
        Status::Trusted => (
            "A policy or a signer vouches for this, so the next launch will not ask. To see it: ",
            "list",
        ),
        Status::Empty => (
            "Nothing is pinned now, so the next launch will not ask. To confirm: ",
            "list",
        ),
    };
    Line::of(Tone::Warn, advice).and(
        Tone::Strong,
        &format!("trustcheck {command} {}", target.arguments()),
    )
}
