//! `trustcheck doctor`.

use crate::cli::checkup::Checkup;
use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::error::Result;

pub fn run(console: &Console) -> Result<Exit> {
    let checkup = Checkup::run(console.width)?;
    if console.is_json() {
        console.json(&checkup.json());
    } else {
        checkup.print(console);
    }
    Ok(if checkup.is_healthy() {
        Exit::Success
    } else {
        Exit::NeedsReview
    })
}
