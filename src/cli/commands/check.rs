//! `trustcheck [PATH]`.

use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::gate;
use crate::cli::inspect::Inspector;
use crate::cli::options::Target;
use crate::error::Result;

pub fn run(target: &Target, console: &Console) -> Result<Exit> {
    let inspector = Inspector::open(target)?;
    // JSON lists the items, which takes the whole analysis.
    let inspection = if console.is_json() {
        Some(inspector.inspect()?)
    } else {
        inspector.inspect_unless_trusted()?
    };
    let Some(mut inspection) = inspection else {
        return Ok(Exit::Success);
    };
    Ok(gate::enforce(
        &inspector,
        &mut inspection,
        target,
        gate::Occasion::Check,
        console,
    )?
    .into())
}
