//! `trustcheck log`.

use serde_json::json;

use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::options::Decided;
use crate::cli::pager;
use crate::error::Result;
use crate::report::{Tone, log, words};

pub fn run(decided: &Decided, console: &Console) -> Result<Exit> {
    let (checkout, store) = decided.open()?;
    console.name_subject(&checkout.root, None);
    let record = store.record(&checkout.identity)?;
    let entries = log::entries(&record);
    if console.is_json() {
        console.json(&json!({"root": record.path, "decisions": entries}));
    } else if entries.is_empty() {
        console.say(
            Tone::Plain,
            &format!(
                "You have decided nothing about {}.",
                words::folder(&checkout.identity)
            ),
        );
    } else {
        let lines = entries
            .iter()
            .flat_map(|it| it.render(&record.path, usize::MAX, console.width));
        pager::show(lines.collect(), &checkout.root, console);
    }
    Ok(Exit::Success)
}
