//! `trustcheck block`.

use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::inspect::Inspector;
use crate::cli::named_items;
use crate::cli::options::{Target, whole_digest};
use crate::error::Result;
use crate::trust::Choice;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    target: Target,
    /// The item's digest, as `list --format json` gives it. It can be repeated
    #[arg(long = "item", value_name = "DIGEST", required = true, value_parser = whole_digest)]
    items: Vec<String>,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<Exit> {
    let inspector = Inspector::open(&arguments.target)?;
    console.name_subject(&inspector.checkout.root, None);
    named_items::decide(
        &inspector,
        inspector.inspect()?,
        &arguments.items,
        Choice::Block,
        console,
    )
}
