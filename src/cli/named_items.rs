//! Decides on items by their digests, for `approve --item` and `block --item`.

use std::collections::HashMap;

use serde_json::json;

use super::answering::Answering;
use super::console::Console;
use super::exit::Exit;
use super::inspect::Inspector;
use super::inspection::Inspection;
use crate::error::{Error, Result};
use crate::report::words::{self, count};
use crate::report::{self, Line, Tone};
use crate::tree::path;
use crate::trust::{Choice, Choices, ItemState};

/// Decides on all of them or, if one is not current, on none. To trust a lost item accepts its loss.
pub fn decide(
    inspector: &Inspector,
    inspection: Inspection,
    digests: &[String],
    choice: Choice,
    console: &Console,
) -> Result<Exit> {
    let items = inspection.scan.inventory.items.iter().enumerate();
    let places: HashMap<&String, usize> =
        items.map(|(index, item)| (&item.digest, index)).collect();
    let (mut choices, mut stale) = (Choices::default(), Vec::new());
    for digest in digests {
        if let Some(index) = places.get(digest) {
            choices.items.insert(*index, choice);
        } else if choice != Choice::Block
            && inspection
                .verdict
                .judged
                .lost
                .iter()
                .any(|it| it.digest == *digest)
        {
            choices.losses.insert(digest.clone());
        } else {
            stale.push(digest);
        }
    }
    if !stale.is_empty() {
        return Ok(refuse_stale(&stale, &inspection.scan.digest, console));
    }
    if choice != Choice::Block
        && choices
            .items
            .keys()
            .any(|it| inspection.verdict.blocked_by_policy.contains(it))
    {
        console.error(&Error::new(
            "a policy blocks that item, so it cannot be trusted",
            "Nothing was decided. Ask the policy's owner for an exception.",
        ));
        return Ok(Exit::Refused);
    }
    Answering::new(inspector, &inspection).store(&choices)?;

    let Inspection { scan, verdict, .. } = inspector.judge_again(inspection)?;
    if console.is_json() {
        let root = path::from_native(&inspector.checkout.root);
        console.json(&json!({"status": verdict.status, "root": root, "digest": scan.digest, "items": digests}));
        return Ok(Exit::Success);
    }
    for profile in choices.items.keys().map(|index| &scan.profiles()[*index]) {
        let verb = match choice {
            Choice::Block => "Blocked ",
            Choice::Follow if profile.routine.is_some() => "Following ",
            Choice::Follow => "Trusted, with nothing to follow: ",
            Choice::Trust => "Trusted ",
        };
        console.print(words::item_row(
            Line::of(Tone::Plain, verb),
            profile,
            console.width,
        ));
    }
    let left = verdict.items(ItemState::is_undecided).len() + verdict.judged.lost.len();
    console.say(
        Tone::Plain,
        &format!("That leaves {} to decide.", count(left, "item")),
    );
    Ok(Exit::Success)
}

/// `current` is the checkout's digest.
pub fn refuse_stale(stale: &[&String], current: &str, console: &Console) -> Exit {
    if console.is_json() {
        console.json(&json!({"status": "stale-digest", "digest": current, "items": stale}));
    }
    let error = Error::new(
        format!(
            "nothing here has the digest {}",
            words::few(stale.iter(), 1)
        ),
        "Nothing was decided. It may have changed; `trustcheck list --format json` gives the current ones.",
    );
    console.warn(report::error(&error, console.width));
    Exit::NeedsReview
}
