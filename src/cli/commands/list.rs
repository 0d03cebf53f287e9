//! `trustcheck list`.

use crate::cli::console::Console;
use crate::cli::content::{Content, scan_tracked};
use crate::cli::exit::Exit;
use crate::cli::inspect::Inspector;
use crate::cli::options::{AgentAtHand, Format, Target};
use crate::error::Result;
use crate::manifest::Manifest;
use crate::report::{listing, sarif};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    content: Content,
    #[command(flatten)]
    at_hand: AgentAtHand,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<Exit> {
    let inspector = Inspector::open(&arguments.at_hand.narrow(&arguments.target))?;
    console.name_subject(&inspector.checkout.root, arguments.content.rev.as_deref());
    let scope = inspector.scope()?;
    let mut manifest = Manifest::new(
        &match arguments.content.tracked(&inspector.checkout.root)? {
            Some(tracked) => inspector.with_malware(scan_tracked(&tracked)?)?,
            None => inspector.scan_disk()?,
        },
    );
    if let Some(scope) = scope {
        manifest.narrow_to(&scope.agents);
    }
    match console.format {
        Format::Json => console.json(&manifest),
        Format::Sarif => console.document(sarif::findings(&manifest.findings)),
        _ => console.print(listing::render(&manifest, console.width)),
    }
    Ok(Exit::Success)
}
