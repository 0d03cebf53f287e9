//! `trustcheck approve`.

use serde_json::json;

use crate::cli::answering::{self, Answering};
use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::gate::{Occasion, Review};
use crate::cli::inspect::Inspector;
use crate::cli::inspection::Inspection;
use crate::cli::options::{AgentAtHand, Target, whole_digest};
use crate::cli::pending::Pending;
use crate::cli::prompt::Prompt;
use crate::cli::{named_items, verdict, walk};
use crate::error::{Error, Result};
use crate::report::words::{self, count};
use crate::report::{self, Tone, vouchers};
use crate::tree::path;
use crate::trust::{Choice, ItemState, Status};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("named").args(["digest", "items"]))]
pub struct Arguments {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    at_hand: AgentAtHand,
    /// Approve without asking, but only if this is still the digest. Needed when there is no terminal
    #[arg(long, value_parser = whole_digest)]
    digest: Option<String>,
    /// Trust only the item with this digest, as `list --format json` gives it. It can be repeated
    #[arg(long = "item", value_name = "DIGEST", value_parser = whole_digest)]
    items: Vec<String>,
    /// Also let routine changes pass, if they are your own or from the remote's default branch
    #[arg(long, requires = "named")]
    follow: bool,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<Exit> {
    let target = &arguments.at_hand.narrow(&arguments.target);
    let inspector = Inspector::open(target)?;
    console.name_subject(&inspector.checkout.root, None);
    let mut inspection = inspector.inspect()?;
    if inspection.verdict.status == Status::AgainstPolicy {
        verdict::print_against_policy(&inspector, &inspection, console);
        return Ok(Exit::Refused);
    }
    verdict::print_violations(&inspection, console);
    let source = match arguments
        .follow
        .then(|| answering::followed_source(&inspector))
        .transpose()
    {
        Err(error) if inspector.policies()?.iter().any(|it| !it.allows_follow) => {
            console.error(&error);
            return Ok(Exit::Refused);
        }
        source => source?,
    };
    if !arguments.items.is_empty() {
        let choice = if arguments.follow {
            Choice::Follow
        } else {
            Choice::Trust
        };
        return named_items::decide(&inspector, inspection, &arguments.items, choice, console);
    }
    let look_again = if inspector.is_in_agents_session() {
        format!("Nothing was approved. {}", words::ASK_THE_USER)
    } else {
        format!(
            "Nothing was approved. Run `trustcheck {}` to review it; its last line has the digest.",
            target.arguments()
        )
    };
    match (&arguments.digest, Prompt::open(console)) {
        (Some(digest), _) if *digest == inspection.scan.digest => {
            approve(&inspector, inspection, source, console)
        }
        (Some(_), _) => {
            if console.is_json() {
                console.json(&json!({"status": "stale-digest", "digest": inspection.scan.digest}));
            }
            let stale = Error::new(
                "that digest is not the current one: pinned files differ from those it stands for",
                look_again,
            );
            console.warn(report::error(&stale, console.width));
            Ok(Exit::NeedsReview)
        }
        (None, None) => Err(Error::new(
            "approving without a terminal needs --digest",
            look_again,
        )),
        (None, Some(_)) if inspection.verdict.status == Status::Trusted => {
            let names = vouchers::names(&inspection.verdict);
            let on_whose_word = if names.is_empty() {
                names
            } else {
                format!(", on the word of {names}")
            };
            console.say(
                Tone::Plain,
                &format!("It is approved already{on_whose_word}."),
            );
            Ok(Exit::Success)
        }
        (None, Some(prompt)) if inspection.verdict.status == Status::Restricted => {
            walk::run(&Pending::new(&inspector, &inspection), &prompt, console)?;
            let status = inspector.inspect()?.verdict.status;
            if status.passes() {
                console.say(Tone::Good, "Approved. Nothing is blocked any more.");
            }
            Ok(status.into())
        }
        // There is nothing to show, so there is nothing to ask.
        (None, Some(_))
            if inspection.scan.inventory.files.is_empty() && !inspection.verdict.has_changes =>
        {
            approve(&inspector, inspection, None, console)
        }
        (None, prompt) => Review {
            inspector: &inspector,
            target,
            console,
            prompt,
            title: None,
            occasion: Occasion::Check,
        }
        .hold(&mut inspection)
        .map(Exit::from),
    }
}

/// Whoever names the digest vouches for all that it stands for, followed or not. A block stays.
fn approve(
    inspector: &Inspector,
    inspection: Inspection,
    followed_source: Option<String>,
    console: &Console,
) -> Result<Exit> {
    let verdict = &inspection.verdict;
    let mut choices = answering::yes_to_all(verdict);
    for index in verdict.items(|it| it == ItemState::Followed) {
        choices.items.insert(index, Choice::Trust);
    }
    // After a review that left them out, items stay on their vouchers' word.
    for index in verdict.items(|_| !verdict.has_changes) {
        if verdict.judged.trusted_through(index).is_some() {
            choices.items.insert(index, Choice::Trust);
        }
    }
    choices.losses.extend(
        verdict
            .judged
            .followed_losses
            .iter()
            .map(|it| it.digest.clone()),
    );
    choices.follows_everything = followed_source.is_some();
    Answering::new(inspector, &inspection).store(&choices)?;

    let inspection = inspector.judge_again(inspection)?;
    inspector.receipts().keep(&inspection);
    let root = &inspector.checkout.root;
    let mut sentence = match inspector.scope()? {
        Some(_) => format!(
            "Approved what {} loads in {}.",
            inspector.agent_name(),
            inspector.name()
        ),
        None => format!(
            "Approved {} with {}.",
            inspector.name(),
            count(inspection.scan.inventory.files.len(), "pinned file")
        ),
    };
    let mut status = Status::Trusted;
    let blocked = inspection
        .verdict
        .items(|it| it == ItemState::Blocked)
        .len();
    if blocked > 0 {
        status = Status::Restricted;
        sentence += &format!(
            " That leaves out {} that {} blocked.",
            count(blocked, "item"),
            verdict::who_blocked(&inspection.verdict)
        );
    }
    if let Some(source) = followed_source {
        sentence += &format!(" Routine changes will pass, {source}.");
    }
    console.outcome(&sentence, &json!({"status": status, "root": path::from_native(root), "digest": inspection.scan.digest}));
    Ok(Exit::Success)
}
