//! `trustcheck setup`.

use std::path::Path;

use serde_json::{Value, json};

use crate::cli::checkup::Checkup;
use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::inspect;
use crate::cli::prompt::Prompt;
use crate::error::{Error, Result};
use crate::report::{self, Line, Tone, words};
use crate::setup::doctor::{Diagnosis, Health};
use crate::setup::edits::{Addition, Edit};
use crate::setup::installer::{Action, Installer, Plan, Restored, Step};
use crate::setup::shell::Shell;
use crate::store::Folders;
use crate::tree::path;

const ABOUT_EDITORS: &str = "Editors and desktop apps start agents without your shell. Claude Code's extension can be gated. \
    Elsewhere an alarm stops the turn in an untrusted checkout, though start-up commands may have run by then:";

#[derive(clap::Args)]
pub struct Arguments {
    /// Make the changes without asking
    #[arg(long, short)]
    yes: bool,
    /// Also cover editors and desktop apps. On a terminal, this is offered anyway
    #[arg(long)]
    editors: bool,
    /// The shell to set up [default: your login shell]
    #[arg(long)]
    shell: Option<Shell>,
    /// Take back all that setup has changed. Your approvals stay
    #[arg(long, conflicts_with_all = ["editors", "shell"])]
    undo: bool,
}

/// What a run has come to so far.
#[derive(Default)]
struct Progress {
    made: Vec<Value>,
    /// The changes that were shown, and not agreed to.
    pending: Vec<Value>,
    errors: Vec<Error>,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<Exit> {
    let folders = Folders::find()?;
    let mut installer = Installer::open(&folders)?;
    if arguments.undo {
        return undo(&mut installer, console);
    }
    let prompt = Prompt::open(console).filter(|_| !arguments.yes);
    let mut plans = vec![(
        "trustcheck will make these changes:",
        installer.plan_for_terminal(arguments.shell.or(Shell::of_user()))?,
    )];
    if arguments.editors || prompt.is_some() {
        plans.push((
            ABOUT_EDITORS,
            installer.plan_for_editors(&inspect::load_catalog(&folders)?)?,
        ));
    }
    let mut progress = Progress::default();
    for (place, (heading, plan)) in plans.into_iter().enumerate() {
        print_plan(heading, &plan, console);
        progress.errors.extend(plan.obstacles);
        let is_yes = |prompt: &Prompt<'_>| {
            prompt
                .ask("Go ahead?", "[y]es  [N]o")
                .is_some_and(|it| it == "y" || it == "yes")
        };
        if plan.steps.is_empty() || arguments.yes || prompt.as_ref().is_some_and(is_yes) {
            carry_out(&plan.steps, &mut installer, &mut progress);
        } else if place == 0 || prompt.is_none() {
            // A no to the editors alone is an answer, and leaves nothing pending.
            progress.pending.extend(plan.steps.iter().map(describe));
            if prompt.is_some() {
                break;
            }
        }
    }
    finish(&progress, console)
}

fn carry_out(steps: &[Step], installer: &mut Installer<'_>, progress: &mut Progress) {
    for step in steps {
        match installer.carry_out(&step.action) {
            Ok(()) => progress.made.push(describe(step)),
            Err(error) => progress.errors.push(error),
        }
    }
}

fn finish(progress: &Progress, console: &Console) -> Result<Exit> {
    let (status, exit, sentence) = if !progress.pending.is_empty() {
        (
            "planned",
            Exit::NeedsReview,
            "Nothing was changed. To go ahead without a question, add --yes.",
        )
    } else if !progress.errors.is_empty() {
        (
            "incomplete",
            Exit::Failure,
            "Not all of it could be set up.",
        )
    } else if progress.made.is_empty() {
        ("unchanged", Exit::Success, "There was nothing to change.")
    } else {
        (
            "installed",
            Exit::Success,
            "Done. Open a new shell for it to take effect. `trustcheck setup --undo` takes it all back.",
        )
    };
    let mut checkup = progress
        .pending
        .is_empty()
        .then(|| Checkup::run(console.width))
        .transpose()?;
    for (id, diagnosis) in checkup.iter_mut().flat_map(|it| &mut it.layers) {
        if *id == "wrappers" && diagnosis.status != Health::Ok && progress.errors.is_empty() {
            *diagnosis = Diagnosis::flagged(
                Health::Note,
                Error::new(
                    "the wrappers load in your next shell",
                    "Run `trustcheck doctor` there to confirm it.",
                ),
            );
        }
    }
    if console.is_json() {
        console.json(&json!({"status": status, "changes": progress.made, "pending": progress.pending, "problems": progress.errors, "doctor": checkup.map(|it| it.json())}));
        return Ok(exit);
    }
    if let Some(checkup) = checkup {
        checkup.print(console);
        console.print([Line::default()]);
    }
    console.warn(
        progress
            .errors
            .iter()
            .flat_map(|it| report::error(it, console.width)),
    );
    console.say(Tone::Strong, sentence);
    Ok(exit)
}

fn undo(installer: &mut Installer<'_>, console: &Console) -> Result<Exit> {
    let (mut restored, mut errors) = (Vec::new(), Vec::new());
    for result in installer.undo()? {
        match result {
            Ok(Restored::File(file)) => restored.push(words::folder(&file)),
            Ok(Restored::GitHook(root)) => restored.push(hook_place(root.as_deref())),
            Err(error) => errors.push(error),
        }
    }
    let sentence = match restored.is_empty() {
        true if errors.is_empty() => "There was nothing to take back.".to_owned(),
        true => "Nothing could be taken back.".to_owned(),
        false => format!(
            "Took trustcheck out of {}. Open shells keep their wrappers. With git before 2.54, clones that were made meanwhile keep their hook until you run `trustcheck hook uninstall` in them.",
            restored.join(", ")
        ),
    };
    let status = if errors.is_empty() {
        "removed"
    } else {
        "incomplete"
    };
    console.outcome(
        &sentence,
        &json!({"status": status, "restored": restored, "problems": errors}),
    );
    console.warn(
        errors
            .iter()
            .flat_map(|it| report::error(it, console.width)),
    );
    Ok(if errors.is_empty() {
        Exit::Success
    } else {
        Exit::Failure
    })
}

fn print_plan(heading: &str, plan: &Plan, console: &Console) {
    if console.is_json() {
        return;
    }
    if !plan.steps.is_empty() {
        console.say(Tone::Strong, heading);
    }
    for step in &plan.steps {
        console.print([Line::indented(2).and(Tone::Plain, &step.purpose)]);
        let (place, lines) = match &step.action {
            Action::GitHook(root) => (hook_place(root.as_deref()), Vec::new()),
            Action::Edit(edit) => (words::folder(&edit.file), added_lines(edit)),
        };
        console.print([Line::indented(4).and(Tone::Place, &place)]);
        console.print(
            lines
                .iter()
                .map(|it| Line::indented(4).and(Tone::Dim, &format!("+ {it}"))),
        );
    }
    for remark in &plan.remarks {
        console.say(Tone::Warn, remark);
    }
    console.print((!plan.steps.is_empty()).then(Line::default));
}

fn hook_place(root: Option<&Path>) -> String {
    root.map_or_else(
        || "git's global config".to_owned(),
        |it| format!("the git hooks of {}", words::folder(it)),
    )
}

/// Of a whole file, only the line that calls trustcheck.
fn added_lines(edit: &Edit) -> Vec<String> {
    match &edit.addition {
        Addition::Block(lines) => lines.lines().map(str::to_owned).collect(),
        Addition::Json(entries) => entries
            .iter()
            .map(|it| format!("{}: {}", it.route.join("."), it.value))
            .collect(),
        Addition::File(text) => text
            .lines()
            .filter(|it| it.contains("' alarm ") || it.starts_with("exec "))
            .map(|it| it.trim().to_owned())
            .collect(),
    }
}

fn describe(step: &Step) -> Value {
    let (kind, file) = match &step.action {
        Action::GitHook(root) => ("git-hook", root.as_deref()),
        Action::Edit(edit) => ("file", Some(&*edit.file)),
    };
    json!({"kind": kind, "path": file.map(path::from_native), "purpose": step.purpose})
}
