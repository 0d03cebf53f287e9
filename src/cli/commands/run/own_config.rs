//! The check of the user's own config around a launch. It begins once they have approved that.

use super::holding;
use super::places::{Admitted, WorkingFolder};
use crate::cli::console::Console;
use crate::cli::gate::{self, Occasion, Outcome};
use crate::cli::inspect::Inspector;
use crate::cli::options::Target;
use crate::error::Result;
use crate::report::Tone;

/// Nothing if the user has not approved their own config. With `may_ask`, a change is reviewed then and there.
pub fn admit(
    only_agent: Option<String>,
    may_ask: bool,
    console: &Console,
) -> Result<Option<Admitted>> {
    let Some(inspector) = Inspector::of_approved_home(only_agent.clone())? else {
        return Ok(None);
    };
    let target = Target {
        only_agent,
        ..Target::home()
    };
    let mut inspection = inspector.inspect()?;
    let status = inspection.verdict.status;
    let outcome = if status.passes() {
        Outcome::Passed
    } else if may_ask || console.is_json() {
        gate::enforce(
            &inspector,
            &mut inspection,
            &target,
            Occasion::Check,
            console,
        )?
    } else {
        console.say(Tone::Warn, "Your own agent config is not as you approved it, and no view can hide that. Run: trustcheck home");
        status.into()
    };
    Ok(Some(Admitted {
        start: holding::Start::note(&inspector),
        place: WorkingFolder { target, inspector },
        inspection,
        // What is blocked here cannot be left out.
        outcome: if outcome == Outcome::Passed {
            outcome
        } else {
            Outcome::Stopped(outcome.into())
        },
    }))
}
