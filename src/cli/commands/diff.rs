//! `trustcheck diff`.

use serde::Serialize;

use crate::cli::console::Console;
use crate::cli::content::{Content, scan_portably, scan_tracked};
use crate::cli::exit::Exit;
use crate::cli::inspect::Inspector;
use crate::cli::options::{Format, Target};
use crate::cli::pending::Pending;
use crate::cli::verdict;
use crate::error::Result;
use crate::manifest::{Changes, Skipped, Snapshot};
use crate::report::json::{self, ChangeList};
use crate::report::review::{self, Screen};
use crate::report::{Tone, markdown, words};
use crate::tree::Disk;
use crate::tree::checkout::Checkout;
use crate::tree::git::Repository;
use crate::trust::{Status, Verdict};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("new").args(["staged", "rev"]).requires("base"))]
pub struct Arguments {
    #[command(flatten)]
    target: Target,
    /// Compare with this commit instead of with what you approved
    #[arg(long, value_name = "REVISION", conflicts_with = "agent_flags")]
    pub base: Option<String>,
    #[command(flatten)]
    content: Content,
}

#[derive(Serialize)]
struct Comparison<'a> {
    status: &'static str,
    base_digest: &'a str,
    digest: &'a str,
    #[serde(flatten)]
    changes: ChangeList<'a>,
    skipped: &'a [Skipped],
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<Exit> {
    if let Some(base) = &arguments.base {
        return since_commit(base, arguments, console);
    }
    since_approval(&arguments.target, console)
}

fn since_approval(target: &Target, console: &Console) -> Result<Exit> {
    let inspector = Inspector::open(target)?;
    let inspection = inspector.inspect()?;
    if console.is_json() {
        verdict::print_json(&inspector, &inspection, console);
    } else if inspection.verdict.has_changes {
        let pending = Pending::new(&inspector, &inspection);
        console.print(pending.heading(&inspector, console));
        pending.print_whole(console);
        if inspection.verdict.status == Status::AgainstPolicy {
            verdict::print_against_policy(&inspector, &inspection, console);
        } else {
            pending.print_next_step(target, console);
        }
    } else {
        console.say(Tone::Plain, &why_unchanged(&inspection.verdict));
    }
    Ok(if inspection.verdict.has_changes {
        Exit::NeedsReview
    } else {
        Exit::Success
    })
}

fn why_unchanged(verdict: &Verdict) -> String {
    if let Some(at) = verdict.approved_at {
        format!("No changes since you approved it on {}.", words::date(at))
    } else if let Some(policy) = &verdict.trusted_by {
        format!("No changes from what {policy} trusts.")
    } else {
        "Nothing here can steer a coding agent.".to_owned()
    }
}

fn since_commit(base: &str, arguments: &Arguments, console: &Console) -> Result<Exit> {
    let Checkout { root, start, .. } = Checkout::find(arguments.target.path())?;
    // A base that cannot be judged is only compared with, so the change that mends it can pass.
    let old = Snapshot::new(&scan_portably(&Repository::open(&root)?.commit(base)?)?);
    let new = Snapshot::new(&match arguments.content.tracked(&root)? {
        Some(tracked) => scan_tracked(&tracked)?,
        None => scan_portably(&Disk::new(&root, arguments.target.searched(&start)))?,
    });
    let (changes, head) = (Changes::between(&old, &new), arguments.content.describe());
    let (is_same, note) = (
        changes.files.is_empty(),
        words::unread_submodules(new.manifest.submodules()),
    );
    match console.format {
        Format::Json => console.json(&Comparison {
            status: if is_same { "unchanged" } else { "changed" },
            base_digest: &old.manifest.digest,
            digest: &new.manifest.digest,
            changes: json::changes(&changes),
            skipped: &new.manifest.skipped,
        }),
        Format::Markdown => console
            .document(markdown::changes(&changes, base, head) + &markdown::notes(note.as_slice())),
        _ => {
            if is_same {
                console.say(
                    Tone::Plain,
                    &format!("Nothing that an agent loads differs between {base} and {head}."),
                );
            } else {
                let files = words::count(changes.files.len(), "pinned file");
                console.say(
                    Tone::Strong,
                    &format!("{files} changed from {base} to {head}"),
                );
                console.print(
                    review::render(
                        &changes,
                        Screen {
                            width: console.width,
                            height: None,
                        },
                    )
                    .lines,
                );
            }
            if let Some(note) = &note {
                console.say(Tone::Warn, note);
            }
        }
    }
    Ok(if is_same {
        Exit::Success
    } else {
        Exit::NeedsReview
    })
}
