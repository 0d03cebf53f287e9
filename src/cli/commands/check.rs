//! `trustcheck [PATH]`.

use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::gate;
use crate::cli::inspect::Inspector;
use crate::cli::options::Target;
use crate::error::{Error, Result};
use crate::report::words;
use crate::sweep;

pub fn run(target: &Target, console: &Console) -> Result<Exit> {
    let inspector = Inspector::open(target)?;
    console.name_subject(&inspector.checkout.root, None);
    // JSON lists the items, which takes the whole analysis.
    let inspection = if console.is_json() {
        inspector.inspect().map(Some)
    } else {
        inspector.inspect_unless_trusted()
    };
    let Some(mut inspection) = inspection.map_err(|error| with_sweep(error, &inspector))? else {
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

/// Many ordinary checkouts together can pass a limit that none of them would.
fn with_sweep(error: Error, inspector: &Inspector) -> Error {
    let root = &inspector.checkout.root;
    let children = root.read_dir().into_iter().flatten().flatten();
    let checkouts = children
        .filter(|it| it.path().join(".git").exists())
        .count();
    let checkouts = checkouts.max(sweep::checkouts_if_nothing_else(root));
    if inspector.is_home() || root.join(".git").exists() || checkouts < 2 {
        return error;
    }
    let remedy = words::use_sweep(root, checkouts);
    Error { remedy, ..error }
}
