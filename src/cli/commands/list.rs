//! `trustcheck list`.

use crate::cli::console::Console;
use crate::cli::content::{Content, scan_tracked};
use crate::cli::exit::Exit;
use crate::cli::inspect::Inspector;
use crate::cli::options::{Format, Target};
use crate::error::{Error, Result};
use crate::manifest::Manifest;
use crate::report::{listing, sarif};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    content: Content,
    /// Only what this agent loads; `trustcheck detectors` gives the names
    #[arg(long)]
    agent: Option<String>,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<Exit> {
    let inspector = Inspector::open(&arguments.target)?;
    let agent = arguments
        .agent
        .as_deref()
        .map(|name| agent_id(&inspector, name))
        .transpose()?;
    let mut manifest = Manifest::new(
        &match arguments.content.tracked(&inspector.checkout.root)? {
            Some(tracked) => scan_tracked(&tracked)?,
            None => inspector.scan_disk()?,
        },
    );
    if let Some(agent) = agent {
        let mut ids = vec![agent];
        for detector in inspector.catalog()?.agents() {
            if detector.used_by_every_agent {
                ids.push(&detector.id);
            }
        }
        manifest.narrow_to(&ids);
    }
    match console.format {
        Format::Json => console.json(&manifest),
        Format::Sarif => console.document(sarif::findings(&manifest.findings)),
        _ => console.print(listing::render(&manifest, console.width)),
    }
    Ok(Exit::Success)
}

/// An agent goes by its id, its full name or its command.
fn agent_id<'a>(inspector: &'a Inspector, name: &str) -> Result<&'a str> {
    let catalog = inspector.catalog()?;
    let is_it = |known: &String| {
        known.eq_ignore_ascii_case(name) || known.replace(' ', "-").eq_ignore_ascii_case(name)
    };
    let by_id = catalog.agents().find(|agent| is_it(&agent.id));
    let agent = by_id.or_else(|| {
        catalog
            .agents()
            .find(|agent| is_it(&agent.name) || agent.commands.iter().any(is_it))
    });
    let unknown = || {
        Error::new(
            format!("no agent is named `{name}`"),
            "`trustcheck detectors` lists the names.",
        )
    };
    agent.map(|agent| agent.id.as_str()).ok_or_else(unknown)
}
