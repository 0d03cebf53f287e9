//! Goes through a review one item at a time, as `git add -p` goes through a patch.
//!
//! Each answer is stored at once, so to stop halfway loses none.

use super::answering::{self, Answering};
use super::console::Console;
use super::pager;
use super::pending::Pending;
use super::prompt::Prompt;
use crate::error::Result;
use crate::manifest::Changes;
use crate::report::review::Screen;
use crate::report::walk::{self, Step};
use crate::report::{Line, Tone, words};
use crate::trust::{Choice, Choices, ItemState};

const HELP: [&str; 9] = [
    "y  trust it",
    "b  block it, whatever it changes to. Every launch through trustcheck leaves it out",
    "f  trust it, and let its routine changes pass",
    "n  skip it, and be asked again next time",
    "k  go back one",
    "a  trust it and the rest of its kind, but for any with a high finding",
    "1  read the file with that number",
    "d  show all of it, with the names of the files that it goes on to reach",
    "q  stop here, and keep the answers so far",
];

enum Move {
    Choose(Choice),
    TrustItsKind,
    Skip,
    Back,
    Quit,
}

struct Walk<'a> {
    pending: &'a Pending<'a>,
    changes: Changes<'a>,
    prompt: &'a Prompt<'a>,
    console: &'a Console,
    can_follow: bool,
}

pub fn run(pending: &Pending<'_>, prompt: &Prompt<'_>, console: &Console) -> Result<()> {
    let verdict = &pending.inspection.verdict;
    let walk = Walk {
        pending,
        changes: pending.all_changes(),
        prompt,
        console,
        can_follow: answering::followed_source(pending.inspector).is_ok(),
    };
    // What is trusted elsewhere comes up only once nothing else does, and then what is blocked.
    let mut places = pending.unseen();
    if places.is_empty() && pending.lost().is_empty() {
        places = pending.undecided();
    }
    if !verdict.has_changes {
        places = verdict.items(|it| it == ItemState::Blocked);
        places.retain(|it| !verdict.blocked_by_policy.contains(it));
    }
    let steps = walk::steps(
        walk.changes.new,
        &places,
        &verdict.judged.states,
        pending.lost(),
    );
    let mut answers: Vec<Option<Choice>> = vec![None; steps.len()];
    let mut answering = Answering::new(pending.inspector, pending.inspection);
    let mut at = 0;
    while let Some(step) = steps.get(at) {
        let earlier = answers.clone();
        let mut next = (at + 1..steps.len())
            .find(|it| answers[*it].is_none())
            .unwrap_or(steps.len());
        match walk.ask(step, (at + 1, steps.len()), answers[at]) {
            Move::Choose(choice) => answers[at] = Some(choice),
            Move::TrustItsKind => {
                answers[at] = Some(Choice::Trust);
                for (other, answer) in steps.iter().zip(&mut answers).skip(at) {
                    if other.is_of_the_kind_of(step) && !other.has_high_finding() {
                        answer.get_or_insert(Choice::Trust);
                    }
                }
                next = (at + 1..steps.len())
                    .find(|it| answers[*it].is_none())
                    .unwrap_or(steps.len());
            }
            Move::Skip => answers[at] = None,
            Move::Back => next = at.saturating_sub(1),
            Move::Quit => break,
        }
        if answers != earlier {
            answering.store(&choices(&steps, &answers))?;
        }
        at = next;
    }
    Ok(())
}

fn choices(steps: &[Step<'_>], answers: &[Option<Choice>]) -> Choices {
    let mut choices = Choices::default();
    for (step, choice) in steps.iter().zip(answers) {
        let Some(choice) = choice else { continue };
        choices
            .items
            .extend(step.places.iter().map(|index| (*index, *choice)));
        choices
            .losses
            .extend(step.lost.iter().map(|it| it.digest.clone()));
    }
    choices
}

impl Walk<'_> {
    fn ask(&self, step: &Step<'_>, position: (usize, usize), earlier: Option<Choice>) -> Move {
        let Self {
            console, prompt, ..
        } = *self;
        let screen = Screen {
            width: console.width,
            height: Some(console.height - 2),
        };
        console.print([Line::default()]);
        console.print(step.render(&self.changes, position, earlier, screen));
        let profiles = self.pending.inspection.scan.profiles();
        let can_follow =
            self.can_follow && step.places.iter().any(|it| profiles[*it].routine.is_some());
        let (question, keys) = match (step.lost.is_empty(), can_follow) {
            (false, _) => (
                "Accept its loss?",
                "[y]es  [n] skip  bac[k]  [a]ll such  [q]uit  [?]",
            ),
            (true, false) => (
                "Trust it?",
                "[y]es  [b]lock  [n] skip  bac[k]  [a]ll such  [q]uit  [?]",
            ),
            (true, true) => (
                "Trust it?",
                "[y]es  [b]lock  [f]ollow  [n] skip  bac[k]  [a]ll such  [q]uit  [?]",
            ),
        };
        let root = &self.pending.inspector.checkout.root;
        loop {
            let Some(typed) = prompt.ask(question, keys) else {
                return Move::Quit;
            };
            let trusting = match typed.as_str() {
                "y" | "yes" => Move::Choose(Choice::Trust),
                "f" | "follow" if can_follow => Move::Choose(Choice::Follow),
                "a" | "all" => Move::TrustItsKind,
                "b" | "block" if step.lost.is_empty() => return Move::Choose(Choice::Block),
                "" | "n" | "no" | "skip" => return Move::Skip,
                "k" | "back" => return Move::Back,
                "q" | "quit" => return Move::Quit,
                "d" | "details" => {
                    pager::show(step.details(&self.changes, console.width), root, console);
                    continue;
                }
                other => {
                    match other
                        .parse()
                        .ok()
                        .and_then(|number| step.file(self.changes.new, number, console.width))
                    {
                        Some(lines) => pager::show(lines, root, console),
                        None => self.print_help(),
                    }
                    continue;
                }
            };
            if !step.has_high_finding() || prompt.confirms_high_finding(&typed) {
                return trusting;
            }
        }
    }

    fn print_help(&self) {
        self.console.print(HELP.map(|it| Line::of(Tone::Plain, it)));
        if let Ok(source) = answering::followed_source(self.pending.inspector) {
            self.console.say(
                Tone::Dim,
                &format!("Following lets {} pass, {source}.", words::ROUTINE_CHANGES),
            );
        }
    }
}
