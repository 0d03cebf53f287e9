//! What changed while an agent ran: it is reported, and asked about then and there.
//!
//! The comparison is with the state at the launch and not with the store, since whatever runs as
//! the user can add decisions.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use serde_json::json;

use super::places::WorkingFolder;
use crate::cli::console::Console;
use crate::cli::gate::Review;
use crate::cli::inspect::{Inspection, Inspector};
use crate::cli::options::Target;
use crate::cli::prompt::Prompt;
use crate::cli::verdict;
use crate::detect::Kind;
use crate::error::Result;
use crate::manifest::{Changes, Profile, RoutineKind};
use crate::report::review::{self, Screen};
use crate::report::{self, Line, Tone, words};
use crate::store::{Decision, Standing, What};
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
    pub can_ask: bool,
}

impl Session<'_> {
    pub fn end(&self, place: WorkingFolder, console: &Console) -> Result<()> {
        let WorkingFolder {
            target,
            mut inspector,
        } = place;
        let after = inspector.inspect()?;
        if after.scan.digest == self.before.scan.digest {
            return Ok(());
        }
        let was_decided_on = after.record.hash != self.before.record.hash;
        let touched = self.touched_items(&after);
        hold_instructions(&inspector, &after, &touched)?;
        // What one agent writes for another to load is its doing too.
        inspector.further_files = touched.iter().map(|it| it.file.clone()).collect();
        let mut after = inspector.judge_again(after)?;
        if !was_decided_on {
            // The question starts from the launch, whatever a check let pass during the session.
            inspector.keep_followed_text(&self.before, &after.record);
        }

        let answers = |it: &Inspection| {
            Standing::of(&it.record)
                .answers
                .last()
                .map(|last| last.number)
        };
        let approved_while_running =
            answers(&after) > answers(&self.before) && after.verdict.status.passes();
        let root = &inspector.checkout.root;
        let heading = format!("{} changed while {} ran", words::folder(root), self.name);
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
            && self.before.verdict.status.passes()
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
            let command = format!("trustcheck undo {}", words::argument(target.path()));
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

    /// Those that came, changed or went.
    fn touched_items(&self, after: &Inspection) -> Vec<Profile> {
        let (old, new) = (self.before.scan.profiles(), after.scan.profiles());
        let mut touched = Vec::new();
        for (side, other) in [(old, new), (new, old)] {
            let shared: HashSet<&String> = other.iter().map(|it| &it.digest).collect();
            touched.extend(
                side.iter()
                    .filter(|it| !shared.contains(&it.digest))
                    .cloned(),
            );
        }
        touched
    }
}

/// An agent that can write its own instructions can carry an injection into every later session.
/// So these stop being followed, until the user trusts them.
fn hold_instructions(inspector: &Inspector, after: &Inspection, touched: &[Profile]) -> Result<()> {
    let standing = Standing::of(&after.record);
    let is_prose = |it: &&Profile| {
        matches!(it.kind, Kind::Instructions | Kind::Skill)
            || it
                .routine
                .as_ref()
                .is_some_and(|routine| routine.kind == RoutineKind::Prose)
    };
    let mut files: BTreeSet<&String> = touched.iter().filter(is_prose).map(|it| &it.file).collect();
    // A return to what the user trusted, as by a switch of branches, needs no answer.
    for profile in after.scan.profiles().iter().filter(is_prose) {
        if standing.trusted.contains_key(profile.digest.as_str()) {
            files.remove(&profile.file);
        }
    }
    if !standing.follows.is_empty() && !files.is_empty() {
        let held = What::Held(files.into_iter().cloned().collect());
        inspector.store.add(
            &inspector.checkout.identity,
            Decision::new(&inspector.checkout, held),
            None,
        )?;
    }
    Ok(())
}

fn what_comes_next(status: Status, target: Target) -> Line {
    let (advice, command) = match status {
        Status::Unapproved | Status::Changed => {
            ("The next launch will ask. To see everything: ", "diff")
        }
        Status::Denied | Status::AgainstPolicy | Status::Restricted => (
            "The next launch will be refused. To see everything: ",
            "diff",
        ),
        Status::Trusted => (
            "A policy trusts this, so the next launch will not ask. To see it: ",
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
