//! `trustcheck approve`.

use serde_json::json;

use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::inspect::{Inspection, Inspector};
use crate::cli::options::Target;
use crate::cli::prompt::Prompt;
use crate::cli::{gate, verdict};
use crate::error::{Error, Result};
use crate::manifest::Snapshot;
use crate::report::words::{self, count};
use crate::report::{self, Tone};
use crate::tree::path;
use crate::trust::Status;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    target: Target,
    /// Approve without asking, but only if this is still the digest. Needed when there is no terminal
    #[arg(long, value_parser = digest)]
    digest: Option<String>,
}

fn digest(text: &str) -> std::result::Result<String, &'static str> {
    crate::manifest::parse_digest(text)
        .ok_or("give the whole digest, as `trustcheck list` prints it")
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<Exit> {
    let target = &arguments.target;
    let inspector = Inspector::open(target)?;
    let mut inspection = inspector.inspect()?;
    if inspection.verdict.status == Status::AgainstPolicy {
        verdict::print_against_policy(&inspector, &inspection, console);
        return Ok(Exit::Refused);
    }
    verdict::print_violations(&inspection, console);
    let look_again = format!(
        "Nothing was approved. Run `trustcheck {}` to review it; its last line has the digest.",
        target.arguments()
    );
    match &arguments.digest {
        Some(digest) if *digest == inspection.digest => approve(&inspector, &inspection, console),
        Some(_) => {
            if console.is_json() {
                console.json(&json!({"status": "stale-digest", "digest": inspection.digest}));
            }
            let stale = Error::new(
                "that digest is not the current one: pinned files differ from those it stands for",
                look_again,
            );
            console.warn(report::error(&stale, console.width));
            Ok(Exit::NeedsReview)
        }
        None if Prompt::open(console).is_none() => Err(Error::new(
            "approving without a terminal needs --digest",
            look_again,
        )),
        None if inspection.verdict.status == Status::Trusted => {
            console.say(Tone::Plain, "It is approved already.");
            Ok(Exit::Success)
        }
        // There is nothing to show, so there is nothing to ask.
        None if inspection.inventory.files.is_empty() && !inspection.verdict.has_changes => {
            approve(&inspector, &inspection, console)
        }
        None => gate::review(&inspector, &mut inspection, target, console),
    }
}

fn approve(inspector: &Inspector, inspection: &Inspection, console: &Console) -> Result<Exit> {
    inspector.approve(inspection, &Snapshot::new(&inspection.inventory))?;
    let (root, files) = (
        &inspector.checkout.root,
        count(inspection.inventory.files.len(), "pinned file"),
    );
    let content = json!({"status": Status::Trusted, "root": path::from_native(root), "digest": inspection.digest});
    console.outcome(
        &format!("Approved {} with {files}.", words::folder(root)),
        &content,
    );
    Ok(Exit::Success)
}
