//! Acts on a verdict: lets the checkout pass, refuses it, or shows a review and asks.

use serde_json::json;

use super::console::Console;
use super::exit::Exit;
use super::inspect::{Inspection, Inspector};
use super::options::Target;
use super::pending::Pending;
use super::prompt::{Answer, Prompt};
use super::verdict;
use crate::error::Result;
use crate::report::{Line, Tone, words};
use crate::store::Store;
use crate::tree::checkout::Checkout;
use crate::tree::path;
use crate::trust::Status;

/// What a check, the git hook and a launch all do. After a success, `inspection` is the state that
/// was accepted.
pub fn enforce(
    inspector: &Inspector,
    inspection: &mut Inspection,
    target: &Target,
    console: &Console,
) -> Result<Exit> {
    let status = inspection.verdict.status;
    if console.quiet {
        return Ok(status.into());
    }
    if console.is_json() {
        verdict::print_json(inspector, inspection, console);
        return Ok(status.into());
    }
    if status == Status::AgainstPolicy {
        verdict::print_against_policy(inspector, inspection, console);
        return Ok(status.into());
    }
    verdict::print_violations(inspection, console);
    if matches!(status, Status::Unapproved | Status::Changed) {
        return review(inspector, inspection, target, console);
    }
    if let Some(denied_at) = inspection.record.denied {
        verdict::print_denied(inspector, denied_at, target, console);
    }
    if status == Status::Empty && console.is_interactive() && !console.uses_stderr {
        console.say(Tone::Dim, "Nothing here can steer a coding agent.");
    }
    Ok(status.into())
}

/// Reviews a state that is not trusted. Success means that the user accepted what is on the disk now.
pub fn review(
    inspector: &Inspector,
    inspection: &mut Inspection,
    target: &Target,
    console: &Console,
) -> Result<Exit> {
    loop {
        let pending = Pending::new(inspector, inspection);
        let Some(prompt) = Prompt::open(console) else {
            pending.print_brief(
                inspector,
                console,
                &format!("To see everything: trustcheck diff {}", target.arguments()),
            );
            pending.print_next_step(target, console);
            return Ok(Exit::NeedsReview);
        };
        pending.print_brief(
            inspector,
            console,
            "Some of it did not fit; d shows everything.",
        );
        let mut answer = prompt.ask();
        while answer == Answer::Details {
            pending.print_whole(console);
            console.say(Tone::Dim, "To read a file: trustcheck show FILE");
            answer = prompt.ask();
        }
        match answer {
            Answer::Yes => inspector.approve(inspection, &pending.snapshot)?,
            Answer::Once => {}
            Answer::Never => {
                deny(&inspector.checkout, &inspector.store, console)?;
                return Ok(Exit::Refused);
            }
            Answer::No | Answer::Details => {
                pending.print_next_step(target, console);
                return Ok(Exit::NeedsReview);
            }
        }
        // The answer was about what was shown, and files may have changed while the question waited.
        *inspection = inspector.inspect()?;
        if inspection.verdict.status == Status::AgainstPolicy {
            verdict::print_against_policy(inspector, inspection, console);
            return Ok(Exit::Refused);
        }
        if inspection.digest == pending.snapshot.manifest.digest {
            console.say(
                Tone::Good,
                match answer {
                    Answer::Yes => "Approved. You will be asked again when any of this changes.",
                    _ => "Trusted this once. Nothing was saved.",
                },
            );
            return Ok(Exit::Success);
        }
        console.say(
            Tone::Warn,
            "Files changed while you were reading, and your answer does not cover that.",
        );
        console.print([Line::default()]);
    }
}

/// Stores a denial, and says so.
pub fn deny(checkout: &Checkout, store: &Store, console: &Console) -> Result<()> {
    store.deny(&checkout.identity)?;
    let sentence = format!(
        "Denied {}, whatever changes in it. To undo that, run `trustcheck revoke` there.",
        words::folder(&checkout.identity)
    );
    console.outcome(
        &sentence,
        &json!({"status": Status::Denied, "root": path::from_native(&checkout.root)}),
    );
    Ok(())
}
