//! `trustcheck policy check` and `policy init`.

mod init;
mod reviewing;

use std::path::PathBuf;

use jiff::civil::Date;
use serde_json::json;

use self::reviewing::Reviewing;
use crate::cli::console::Console;
use crate::cli::content::{Content, read_root_file, scan_tracked};
use crate::cli::exit::Exit;
use crate::cli::inspect::Inspector;
use crate::cli::lock_comparison::LockComparison;
use crate::cli::options::{Folder, Format, Target};
use crate::error::Result;
use crate::graph::Inventory;
use crate::manifest;
use crate::policy::{self, FILE, Policy, Violation};
use crate::report::{self, Tone, violations, words};
use crate::reviews::Reviews;
use crate::tree::git::{Repository, Tracked};
use crate::tree::{Disk, Searched, Source};

/// How long before it expires an exception is mentioned.
const NOTICE_DAYS: i32 = 14;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Judge the repository by every policy that applies; exit 3 if one fails
    Check(Arguments),
    /// Write a commented trustcheck.toml to start from
    Init(Folder),
}

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    content: Content,
    /// Also apply the trustcheck.toml of this commit, such as a pull request's target
    #[arg(long, value_name = "REVISION", conflicts_with = "home")]
    base: Option<String>,
    /// Also apply this policy; may be repeated
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    policy: Vec<PathBuf>,
}

pub fn run(command: &Command, console: &Console) -> Result<Exit> {
    match command {
        Command::Check(arguments) => check(arguments, console),
        Command::Init(folder) => init::run(folder, console),
    }
}

fn check(arguments: &Arguments, console: &Console) -> Result<Exit> {
    let inspector = Inspector::open(&arguments.target)?;
    console.name_subject(&inspector.checkout.root, arguments.content.rev.as_deref());
    let root = &inspector.checkout.root;
    let (tracked, disk) = (
        arguments.content.tracked(root)?,
        Disk::new(root, Searched::from_root()),
    );
    let source: &dyn Source = tracked.as_ref().map_or(&disk, |tracked| tracked);

    let mut policies = inspector.policies()?;
    let of_machine = policies.len();
    for file in &arguments.policy {
        policies.push(policy::load(file, inspector.catalog()?)?);
    }
    let (first_own_policy, earlier) = (policies.len(), earlier_commits(arguments, &inspector)?);
    if !inspector.is_home() {
        policies.extend(own_policies(&earlier, &inspector, source)?);
    }

    let mut inventory = match &tracked {
        Some(tracked) => inspector.with_malware(scan_tracked(tracked)?)?,
        None => inspector.scan_disk()?,
    };
    let mut reviews = Reviews::read(source, &policies[..first_own_policy]);
    if tracked.is_none() && !inspector.is_home() {
        reviews = reviews.for_disk(root, &inventory, &policies, inspector.catalog()?);
    }
    reviews.annotate(&mut inventory);
    let today = policy::today();
    let mut found = policy::judge(&policies, &inventory, today);
    if policies.iter().any(Policy::requires_lock) && !inspector.is_home() {
        let state = match &tracked {
            Some(tracked) => LockComparison::new(&tracked.for_lock(), tracked)?.state,
            None => LockComparison::new(&Repository::open(root)?.working()?, &disk)?.state,
        };
        if !state.passes() {
            let summary = report::lock::summary(&state);
            for policy in &policies {
                found.extend(Violation::of_lock(policy, &summary));
            }
        }
    }

    let mut notes: Vec<String> = policies
        .iter()
        .flat_map(|policy| expiring(policy, today))
        .collect();
    notes.extend(policies[of_machine..].iter().filter(|it| !it.trusted.is_empty() || !it.trusted_items.is_empty()).map(|policy| {
        format!("[[trust]] in {} is ignored: only the system's and the user's policy can approve.", policy.origin)
    }));
    if !inspector.is_home() {
        let reviewing = Reviewing {
            reviews: &reviews,
            inventory: &inventory,
            policies: &policies,
            first_own_policy,
        };
        found.extend(reviewing.violations(&earlier, today)?);
        notes.extend(reviewing.notes());
    }
    let submodules = inventory
        .skipped
        .iter()
        .filter(|(_, reason)| reason.is_submodule());
    notes.extend(words::unread_submodules(
        submodules.map(|(folder, _)| folder),
    ));
    print(
        &Judged {
            policies: &policies,
            inventory: &inventory,
            found: &found,
            notes,
        },
        &arguments.content,
        console,
    );
    Ok(if found.iter().any(Violation::blocks) {
        Exit::Refused
    } else {
        Exit::Success
    })
}

/// Those that the change starts from, each with its name.
fn earlier_commits<'a>(
    arguments: &'a Arguments,
    inspector: &Inspector,
) -> Result<Vec<(&'a str, Tracked)>> {
    let mut earlier: Vec<(&str, Tracked)> = Vec::new();
    if arguments.content.staged {
        earlier.extend(
            Repository::open(&inspector.checkout.root)?
                .head()?
                .map(|head| ("HEAD", head)),
        );
    }
    if let Some(base) = &arguments.base {
        earlier.push((
            base,
            Repository::open(&inspector.checkout.root)?.commit(base)?,
        ));
    }
    Ok(earlier)
}

/// The repository's policy, and the one that it had before the change, which cannot loosen the rule that judges it.
fn own_policies(
    earlier: &[(&str, Tracked)],
    inspector: &Inspector,
    source: &dyn Source,
) -> Result<Vec<Policy>> {
    let mut texts: Vec<(String, String)> = read_root_file(source, FILE)?
        .map(|text| (FILE.to_owned(), text))
        .into_iter()
        .collect();
    for (revision, commit) in earlier {
        let differing = read_root_file(commit, FILE)?
            .filter(|text| texts.iter().all(|(_, known)| known != text));
        texts.extend(differing.map(|text| (format!("{revision}:{FILE}"), text)));
    }
    texts
        .iter()
        .map(|(origin, text)| policy::parse(origin, text, inspector.catalog()?))
        .collect()
}

fn expiring(policy: &Policy, today: Date) -> impl Iterator<Item = String> {
    let is_near = move |expires: Date| (0..=NOTICE_DAYS).contains(&(expires - today).get_days());
    policy
        .exceptions
        .iter()
        .filter(move |exception| is_near(exception.expires))
        .map(|exception| {
            let (origin, line, owner) = (&policy.origin, exception.line, &exception.owner);
            format!(
                "The exception at {origin}:{line}, owned by {owner}, expires after {}.",
                exception.expires
            )
        })
}

struct Judged<'a> {
    policies: &'a [Policy],
    inventory: &'a Inventory,
    found: &'a [Violation],
    notes: Vec<String>,
}

fn print(
    Judged {
        policies,
        inventory,
        found,
        notes,
    }: &Judged<'_>,
    content: &Content,
    console: &Console,
) {
    let (status, tone) = if policies.is_empty() {
        ("no-policy", Tone::Warn)
    } else if found.iter().any(Violation::blocks) {
        ("against-policy", Tone::Bad)
    } else if violations::unexcused(found).next().is_some() {
        ("warned", Tone::Warn)
    } else {
        ("passed", Tone::Plain)
    };
    let origins: Vec<&String> = policies.iter().map(|policy| &policy.origin).collect();
    let (excused, open): (Vec<_>, Vec<_>) =
        found.iter().partition(|violation| violation.is_excused());
    match console.format {
        Format::Json => console.json(&json!({
            "status": status,
            "digest": manifest::digest(inventory),
            "policies": origins,
            "violations": open,
            "excused": excused,
            "notes": notes,
        })),
        Format::Sarif => console.document(violations::sarif(found)),
        Format::Markdown => {
            console.document(violations::markdown(found) + &report::markdown::notes(notes))
        }
        Format::Text | Format::Ndjson => {
            console.print(violations::text(found, usize::MAX, console.width));
            for note in notes {
                console.say(Tone::Warn, note);
            }
            let (content, origins) = (content.describe(), words::few(origins.iter(), 6));
            let summary = if policies.is_empty() {
                format!(
                    "No policy applies to {content}, so nothing was judged. `trustcheck policy init` writes one."
                )
            } else {
                format!(
                    "Judged {content} by {origins}: {}.",
                    violations::tally(found)
                )
            };
            console.say(tone, &summary);
        }
    }
}
