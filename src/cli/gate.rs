//! Acts on a verdict: lets the checkout pass, refuses it, or shows a review and asks.

use serde_json::json;

use super::answering::{self, Answering};
use super::console::Console;
use super::exit::Exit;
use super::inspect::Inspector;
use super::inspection::Inspection;
use super::options::Target;
use super::pending::Pending;
use super::prompt::Prompt;
use super::{pager, verdict, walk};
use crate::error::Result;
use crate::report::{Line, Tone, words};
use crate::store::{Decision, Standing, Store, What};
use crate::tree::checkout::Checkout;
use crate::tree::path;
use crate::trust::{ItemState, Status};

const KEYS: &str = "[y]es  [o]nce  [N]o  ne[v]er  [d]etails  [w]alk";
/// For the words before the keys, and the answer after them.
const QUESTION_COLUMNS: usize = 17;
const HELP: [&str; 6] = [
    "y  trust all of it, and ask again when any of it changes",
    "o  go on this once, and save nothing",
    "n  stop, and save nothing",
    "v  refuse this checkout, whatever changes in it",
    "d  show everything, with the text of scripts and instructions",
    "w  walk through the items, and trust or block each by itself",
];
const SAFE_LAUNCH: &str =
    "To work here with only what is trusted, run: trustcheck run --safe -- AGENT";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Answer {
    Yes,
    Follow,
    Once,
    No,
    Never,
    Walk,
    Safe,
}

/// What follows a verdict, and any answer to it.
#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    /// The user accepts all that is there.
    Passed,
    /// They accept all but what they have blocked.
    PassedButForBlocked,
    /// They want the agent started with only what is trusted.
    Safe,
    Stopped(Exit),
}

impl From<Outcome> for Exit {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Passed => Self::Success,
            Outcome::PassedButForBlocked | Outcome::Safe => Self::NeedsReview,
            Outcome::Stopped(exit) => exit,
        }
    }
}

impl From<Status> for Outcome {
    fn from(status: Status) -> Self {
        match status {
            Status::Trusted | Status::Empty => Self::Passed,
            Status::Restricted => Self::PassedButForBlocked,
            other => Self::Stopped(other.into()),
        }
    }
}

/// Why the gate is asked.
#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    Check,
    /// An agent is about to start, and can be given a view.
    Launch,
}

/// What a check, the git hook and a launch all do. Afterwards `inspection` is the state that
/// the outcome is about.
pub fn enforce(
    inspector: &Inspector,
    inspection: &mut Inspection,
    target: &Target,
    occasion: Occasion,
    console: &Console,
) -> Result<Outcome> {
    let status = inspection.verdict.status;
    if console.quiet {
        return Ok(status.into());
    }
    if console.is_json() {
        verdict::print_json(inspector, inspection, console);
        return Ok(status.into());
    }
    if status == Status::AgainstPolicy {
        verdict::print_against_policy(inspector, inspection, console);
        return Ok(status.into());
    }
    verdict::print_violations(inspection, console);
    match status {
        Status::Unapproved | Status::Changed => {
            let review = Review {
                inspector,
                target,
                console,
                prompt: Prompt::open(console),
                title: None,
                occasion,
            };
            return review.hold(inspection);
        }
        Status::Denied => verdict::print_denied(inspector, inspection, target, console),
        Status::Restricted if occasion == Occasion::Check => {
            verdict::print_blocked(inspector, inspection, target, console)
        }
        Status::Trusted | Status::Restricted => {
            verdict::print_vouched(inspection, console);
            verdict::print_followed(inspection, target, console)
        }
        Status::Empty if console.is_interactive() && !console.uses_stderr => {
            console.say(
                Tone::Dim,
                &format!("Nothing here can steer {}.", inspector.agent_name()),
            );
        }
        Status::Empty | Status::AgainstPolicy => {}
    }
    Ok(status.into())
}

/// The review of a state that is not trusted.
pub struct Review<'a> {
    pub inspector: &'a Inspector,
    pub target: &'a Target,
    pub console: &'a Console,
    /// Without one, the review is only shown.
    pub prompt: Option<Prompt<'a>>,
    /// It takes the place of the usual heading.
    pub title: Option<String>,
    pub occasion: Occasion,
}

impl Review<'_> {
    /// The outcome is about what is on the disk now.
    pub fn hold(&self, inspection: &mut Inspection) -> Result<Outcome> {
        let Self {
            inspector,
            target,
            console,
            ..
        } = *self;
        loop {
            let answer = self.ask_and_store(inspection)?;
            match answer {
                Answer::No => return Ok(Outcome::Stopped(Exit::NeedsReview)),
                Answer::Never => return Ok(Outcome::Stopped(Exit::Refused)),
                _ => {}
            }
            // The answer was about what was shown, and files may have changed while the question waited.
            let shown = std::mem::replace(inspection, inspector.inspect()?)
                .scan
                .digest;
            let verdict = &inspection.verdict;
            if verdict.status == Status::AgainstPolicy {
                verdict::print_against_policy(inspector, inspection, console);
                return Ok(Outcome::Stopped(Exit::Refused));
            }
            if answer == Answer::Safe && verdict.status != Status::Denied {
                return Ok(Outcome::Safe);
            }
            if inspection.scan.digest != shown && verdict.has_changes {
                console.say(
                    Tone::Warn,
                    "Files changed while you were reading, and your answer does not cover that.",
                );
                console.print([Line::default()]);
                continue;
            }
            if !verdict.items(|it| it == ItemState::Blocked).is_empty() {
                if self.occasion == Occasion::Check {
                    verdict::print_blocked(inspector, inspection, target, console);
                    return Ok(Outcome::Stopped(Exit::NeedsReview));
                }
                if answer == Answer::Once || verdict.status == Status::Restricted {
                    return Ok(Outcome::PassedButForBlocked);
                }
            }
            if answer == Answer::Once {
                console.say(Tone::Good, "Trusted this once. Nothing was saved.");
                return Ok(Outcome::Passed);
            }
            if !verdict.status.passes() {
                // The walk leaves out what is trusted in another checkout, which takes one more answer.
                let pending = Pending::new(inspector, inspection).without_what_is_known();
                if pending.unseen().is_empty()
                    && pending.lost().is_empty()
                    && !pending.undecided().is_empty()
                {
                    continue;
                }
                let left = verdict.items(ItemState::is_undecided).len() + verdict.judged.lost.len();
                console.say(
                    Tone::Plain,
                    &format!(
                        "Your answers are kept. It is not approved yet, with {} left to decide.",
                        words::count(left, "item")
                    ),
                );
                return Ok(verdict.status.into());
            }
            inspector.receipts().keep(inspection);
            console.say(Tone::Good, if Standing::of(&inspection.record).follows.is_empty() {
                "Approved. You will be asked again when any of this changes."
            } else {
                "Approved. Routine changes to what you follow will pass, and any other will ask."
            });
            return Ok(Outcome::Passed);
        }
    }

    fn ask_and_store(&self, inspection: &Inspection) -> Result<Answer> {
        let Self {
            inspector,
            target,
            console,
            ..
        } = *self;
        let mut pending = Pending::new(inspector, inspection).without_what_is_known();
        pending.title = self.title.clone();
        let is_folded = pending.print_brief(console);
        let Some(prompt) = &self.prompt else {
            if is_folded || !console.is_interactive() {
                console.print([Line::of(
                    Tone::Dim,
                    &format!("To see everything: trustcheck diff {}", target.arguments()),
                )]);
            }
            self.print_safe_launch();
            pending.print_next_step(target, console);
            return Ok(Answer::No);
        };
        let source = follow_offer(&pending);
        if is_folded {
            console.say(
                Tone::Dim,
                "Not all of it fits: d shows everything, w each item.",
            );
        } else if let Some(source) = source.as_ref().filter(|_| pending.baseline.is_some()) {
            console.print([Line::of(
                Tone::Dim,
                &format!("f also lets later routine changes pass, {source}."),
            )]);
        }
        let answer = self.ask(prompt, &pending, source.as_deref());
        match answer {
            Answer::Yes | Answer::Follow => {
                let mut choices = answering::yes_to_all(&inspection.verdict);
                choices.follows_everything = answer == Answer::Follow;
                Answering::new(inspector, inspection).store(&choices)?;
            }
            Answer::Walk => walk::run(&pending, prompt, console)?,
            Answer::Never if inspector.is_home() => {
                console.say(Tone::Plain, "Your own config cannot be refused as a whole. Remove what you do not want in it.");
                return Ok(Answer::No);
            }
            Answer::Never => deny(&inspector.checkout, &inspector.store, console)?,
            Answer::No => {
                self.print_safe_launch();
                pending.print_next_step(target, console);
            }
            Answer::Once | Answer::Safe => {}
        }
        Ok(answer)
    }

    fn print_safe_launch(&self) {
        if self.occasion == Occasion::Launch {
            self.console.say(Tone::Plain, SAFE_LAUNCH);
        }
    }

    /// `source` says what would be followed, if following is on offer.
    fn ask(&self, prompt: &Prompt<'_>, pending: &Pending<'_>, source: Option<&str>) -> Answer {
        let is_launch = self.occasion == Occasion::Launch;
        let (safe, follow) = (
            if is_launch { "  [s]afe" } else { "" },
            if source.is_some() { "  [f]ollow" } else { "" },
        );
        let mut keys = format!("{KEYS}{safe}{follow}  [?]");
        if QUESTION_COLUMNS + keys.len() > self.console.width {
            keys = format!("{KEYS}{safe}  [?]").replace("  ", " ");
        }
        let mut question = "Trust this?";
        loop {
            let typed = prompt.ask(question, &keys).unwrap_or_default();
            question = "Trust this?";
            let answer = match typed.as_str() {
                "y" | "yes" => Answer::Yes,
                "f" | "follow" if source.is_some() => Answer::Follow,
                "o" | "once" => Answer::Once,
                "" | "n" | "no" | "q" => return Answer::No,
                "v" | "never" => return Answer::Never,
                "w" | "walk" => return Answer::Walk,
                "s" | "safe" if is_launch => return Answer::Safe,
                "s" | "safe" => {
                    self.console.say(Tone::Plain, SAFE_LAUNCH);
                    continue;
                }
                "d" | "details" => {
                    pager::show(
                        pending.whole(self.console),
                        &self.inspector.checkout.root,
                        self.console,
                    );
                    let home = if self.inspector.is_home() {
                        " --home"
                    } else {
                        ""
                    };
                    self.console.say(
                        Tone::Dim,
                        &format!("To read a file: trustcheck show{home} FILE"),
                    );
                    continue;
                }
                "?" | "h" | "help" => {
                    self.console.print(HELP.map(|it| Line::of(Tone::Plain, it)));
                    if is_launch {
                        self.console.say(
                            Tone::Plain,
                            "s  start the agent with only what is trusted, and save nothing",
                        );
                    }
                    if let Some(source) = source {
                        self.console.say(
                            Tone::Plain,
                            &format!("f  as y, and let {} pass, {source}", words::ROUTINE_CHANGES),
                        );
                    }
                    continue;
                }
                _ => {
                    question = "Type a letter:";
                    continue;
                }
            };
            let is_sure = !pending.has_high_finding() || prompt.confirms_high_finding(&typed);
            return if is_sure { answer } else { Answer::No };
        }
    }
}

/// Following is offered where it would spare a later question. Gives what would be followed.
fn follow_offer(pending: &Pending<'_>) -> Option<String> {
    let Inspection { scan, record, .. } = pending.inspection;
    let profiles = scan.profiles();
    let would_help = pending
        .undecided()
        .into_iter()
        .any(|index| profiles[index].routine.is_some());
    let is_offered = would_help && !Standing::of(record).follows_everything();
    is_offered
        .then(|| answering::followed_source(pending.inspector).ok())
        .flatten()
}

/// Stores a denial, and says so. In a linked worktree it is of that worktree alone.
pub fn deny(checkout: &Checkout, store: &Store, console: &Console) -> Result<()> {
    let (what, extent) = if checkout.root == checkout.identity {
        (What::Denied, "")
    } else {
        (
            What::DeniedWorktree,
            " The other worktrees stay as they were.",
        )
    };
    store.add(&checkout.identity, Decision::new(checkout, what), None)?;
    let sentence = format!(
        "Denied {}, whatever changes in it.{extent} To take that back, run `trustcheck undo` there.",
        words::folder(&checkout.root)
    );
    console.outcome(
        &sentence,
        &json!({"status": Status::Denied, "root": path::from_native(&checkout.root)}),
    );
    Ok(())
}
