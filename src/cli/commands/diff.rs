//! `trustcheck diff`.

use std::path::Path;

use serde::Serialize;

use crate::advisories;
use crate::cli::console::Console;
use crate::cli::content::{Content, scan_portably, scan_tracked};
use crate::cli::exit::Exit;
use crate::cli::inspect::Inspector;
use crate::cli::inspection::Inspection;
use crate::cli::options::{AgentAtHand, Format, Target};
use crate::cli::pending::Pending;
use crate::cli::{pager, verdict};
use crate::detect::Catalog;
use crate::error::{Error, Result};
use crate::formats::text::prefix;
use crate::graph::Inventory;
use crate::manifest::{Changes, Skipped, Snapshot};
use crate::report::json::{self, ChangeList};
use crate::report::review::{self, Screen};
use crate::report::{Tone, markdown, vouchers, words};
use crate::reviews::Reviews;
use crate::store::Folders;
use crate::tree::Disk;
use crate::tree::checkout::Checkout;
use crate::tree::git::Repository;
use crate::trust::Subject;
use crate::trust::{ItemState, Status};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    at_hand: AgentAtHand,
    /// Compare with this commit instead of with what you approved. `A...B` shows what B changes since it left A
    #[arg(long, value_name = "REVISION", conflicts_with_all = ["agent_flags", "home"])]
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
    since_approval(arguments, console)
}

fn since_approval(arguments: &Arguments, console: &Console) -> Result<Exit> {
    let target = &arguments.at_hand.narrow(&arguments.target);
    let inspector = Inspector::open(target)?;
    console.name_subject(&inspector.checkout.root, arguments.content.rev.as_deref());
    let root = &inspector.checkout.root;
    let inspection = match arguments.content.tracked(root)? {
        Some(tracked) => {
            let reviews = Reviews::read(&tracked, &inspector.policies()?);
            inspector.inspect_other(scan_tracked(&tracked)?, Subject::Git, reviews.into())?
        }
        None => inspector.inspect()?,
    };
    let Inspection { scan, verdict, .. } = &inspection;
    if console.is_json() {
        verdict::print_json(&inspector, &inspection, console);
    } else if verdict.has_changes {
        let mut pending = Pending::new(&inspector, &inspection);
        if scan.subject == Subject::Git {
            pending.title = Some(format!(
                "What {} holds that you have not approved in {}",
                arguments.content.describe(),
                words::folder(root)
            ));
        }
        pager::show(
            [pending.heading(console), pending.whole(console)].concat(),
            root,
            console,
        );
        if verdict.status == Status::AgainstPolicy {
            verdict::print_against_policy(&inspector, &inspection, console);
        } else if scan.subject == Subject::Disk {
            pending.print_next_step(target, console);
        }
    } else if verdict.has_followed() {
        let pending = Pending::new(&inspector, &inspection);
        let followed = pending.items(&verdict.items(|it| it == ItemState::Followed));
        let changes = pending
            .all_changes()
            .narrowed_to(followed, &verdict.judged.followed_losses);
        let mut lines = console.paragraph(
            Tone::Strong,
            "Nothing waits for an answer. These changes pass because you follow them",
        );
        lines.extend(
            review::render(
                &changes,
                Screen {
                    width: console.width,
                    height: None,
                },
            )
            .lines,
        );
        pager::show(lines, root, console);
    } else {
        console.say(Tone::Plain, &why_unchanged(&inspector, &inspection));
    }
    Ok(if verdict.has_changes {
        Exit::NeedsReview
    } else {
        Exit::Success
    })
}

fn why_unchanged(inspector: &Inspector, Inspection { verdict, .. }: &Inspection) -> String {
    if let Some(at) = verdict.approved_at {
        format!("No changes since you approved it on {}.", words::date(at))
    } else if let Some(policy) = &verdict.trusted_by {
        format!("No changes from what {policy} trusts.")
    } else if verdict.has_vouched() {
        format!(
            "No changes from what you have decided on, or {} vouches for.",
            vouchers::names(verdict)
        )
    } else if verdict.in_scope.contains(&true) {
        "No changes: you have decided on every item.".to_owned()
    } else {
        format!("Nothing here can steer {}.", inspector.agent_name())
    }
}

/// The commit to compare with, and the content that is compared.
fn sides(base: &str, content: &Content, repository: &Repository) -> Result<(String, Content)> {
    let Some((trunk, branch)) = base.split_once("...") else {
        return Ok((base.to_owned(), content.clone()));
    };
    if content.staged || content.rev.is_some() {
        return Err(Error::new(
            format!("--base {base} names both sides"),
            "Leave out --rev and --staged.",
        ));
    }
    // As in git, a side that is left out is HEAD.
    let [trunk, branch] = [trunk, branch].map(|it| if it.is_empty() { "HEAD" } else { it });
    let content = Content {
        staged: false,
        rev: Some(branch.to_owned()),
    };
    Ok((repository.fork_point(trunk, branch)?, content))
}

/// A comparison of commits needs no store, but where there is one its advisories count.
fn snapshot(mut inventory: Inventory, root: &Path) -> Result<Snapshot> {
    if let Ok(folders) = Folders::outside(root) {
        advisories::annotate(&mut inventory, &folders)?;
    }
    Ok(Snapshot::new(&inventory))
}

fn since_commit(named_base: &str, arguments: &Arguments, console: &Console) -> Result<Exit> {
    let Checkout { root, start, .. } = Checkout::find(arguments.target.path())?;
    let repository = Repository::open(&root)?;
    let (commit, content) = sides(named_base, &arguments.content, &repository)?;
    console.name_subject(&root, content.rev.as_deref());
    let base = if commit == named_base {
        named_base
    } else {
        prefix(&commit, words::COMMIT_DIGITS)
    };
    // A base that cannot be judged is only compared with, so the change that mends it can pass.
    let mut old = snapshot(scan_portably(&repository.commit(&commit)?)?, &root)?;
    let mut new = snapshot(
        match content.tracked(&root)? {
            Some(tracked) => scan_tracked(&tracked)?,
            None => scan_portably(&Disk::new(&root, arguments.target.searched(&start)))?,
        },
        &root,
    )?;
    if let Some(name) = &arguments.at_hand.agent {
        let catalog = Catalog::load(None)?;
        let ids = catalog.loaded_with(catalog.agent_named(name)?);
        old.manifest.narrow_to(&ids);
        new.manifest.narrow_to(&ids);
    }
    let (changes, head) = (Changes::between(&old, &new), content.describe());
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
