//! `trustcheck run -- AGENT ARGS...`.

mod places;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use serde_json::json;

use self::places::{Places, WorkingFolder};
use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::gate;
use crate::cli::inspect::{self, Inspection};
use crate::error::{Error, Result};
use crate::manifest::{Changes, Snapshot};
use crate::platform::launch::Launch;
use crate::report::review::{self, Screen};
use crate::report::{self, Line, Tone, words};
use crate::setup::agent::AgentCommand;
use crate::setup::parents;
use crate::setup::programs::{self, ExcludedRoots};
use crate::store::Folders;
use crate::tree::path;
use crate::trust::Status;

/// Lines around the changes: the heading, a blank one, the next step and the shell's prompt.
const FRAME_LINES: usize = 5;

#[derive(clap::Args)]
pub struct Arguments {
    /// Also search installed dependencies, build output and linked worktrees
    #[arg(long)]
    all: bool,
    /// The agent's command, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "AGENT", value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

/// Returns only if the agent was not started.
pub fn run(arguments: &Arguments, console: &Console) -> Result<Exit> {
    let name = arguments
        .command
        .first()
        .map(|name| name.to_string_lossy())
        .unwrap_or_default();
    let catalog = inspect::load_catalog(&Folders::find()?)?;
    let call = AgentCommand::read(&arguments.command, &catalog);
    let Places {
        checked: places,
        home,
        outside,
    } = places::find(&call, arguments.all)?;

    let mut roots: Vec<PathBuf> = places
        .iter()
        .map(|place| place.inspector.checkout.root.clone())
        .collect();
    roots.extend(programs::enclosing_root());
    if call.folders.is_empty() {
        roots.extend(places::unchecked_current_folder());
    }
    let Some(launch) = ExcludedRoots(&roots).launch(&arguments.command)? else {
        return Ok(cannot_start(
            Path::new(&*name),
            &io::ErrorKind::NotFound.into(),
            console,
        ));
    };

    let mut accepted = Vec::new();
    for WorkingFolder { target, inspector } in &places {
        let mut inspection = inspector.inspect()?;
        let exit = gate::enforce(inspector, &mut inspection, target, console)?;
        if exit != Exit::Success {
            if !console.is_json() {
                console.say(Tone::Warn, &format!("{name} was not started."));
            }
            return Ok(exit);
        }
        accepted.push(inspection);
    }
    if let Some(place) = places.first() {
        let above = parents::config_above(&place.inspector.checkout.root, call.agent, &catalog);
        let sentence = format!("{name} may also load config from above this folder");
        mention_unchecked("config-above", &sentence, &above, console);
    }
    if let Some(home) = home {
        mention_home(&name, &home, console);
    }
    let sentence = format!("{name} also loads files from outside any checkout");
    mention_unchecked("config-outside", &sentence, &outside, console);
    let sentence = format!("{name} opens a folder elsewhere");
    mention_unchecked("remote-folder", &sentence, &call.remote, console);

    let ending = match launch.run() {
        Ok(ending) => ending,
        Err(cause) => return Ok(cannot_start(&launch.program, &cause, console)),
    };
    if !console.quiet {
        for (place, before) in places.iter().zip(&accepted) {
            if let Err(error) = report_changes(&name, place, before, console) {
                console.error(&error);
            }
        }
    }
    ending.repeat()
}

/// The second half of a launch, in the process that becomes the agent.
pub fn take_over(launch: &Launch) -> Exit {
    cannot_start(
        &launch.program,
        &launch.take_over(),
        &Console::new(&Default::default()),
    )
}

fn cannot_start(program: &Path, cause: &io::Error, console: &Console) -> Exit {
    let (cause, exit) = match cause.kind() {
        io::ErrorKind::NotFound => (
            "it, or its interpreter, is not installed".to_owned(),
            Exit::NotFound,
        ),
        _ => (cause.to_string(), Exit::CannotStart),
    };
    console.error(&Error::io(
        "start",
        program,
        cause,
        "Check the name, and that PATH leads to an executable file.",
    ));
    exit
}

/// Names files that the agent may load although they were not checked. `status` is for JSON.
fn mention_unchecked(status: &str, sentence: &str, files: &[PathBuf], console: &Console) {
    if files.is_empty() {
        return;
    }
    let listed = words::few(files.iter().map(|file| words::folder(file)), 6);
    let paths: Vec<String> = files.iter().map(|file| path::from_native(file)).collect();
    console.outcome(
        &format!("{sentence}, which no approval covers: {listed}"),
        &json!({"status": status, "paths": paths}),
    );
}

fn mention_home(name: &str, home: &Path, console: &Console) {
    console.outcome(
        &format!("{name} works in your home folder. Nothing there is checked, not even the repositories below it."),
        &json!({"status": "home-folder", "root": path::from_native(home)}),
    );
}

/// Compares with the state at the launch, not with the store: whatever runs as the user can add approvals.
fn report_changes(
    name: &str,
    place: &WorkingFolder,
    before: &Inspection,
    console: &Console,
) -> Result<()> {
    let after = place.inspector.inspect()?;
    if after.digest == before.digest {
        return Ok(());
    }
    let (old, new) = (
        Snapshot::new(&before.inventory),
        Snapshot::new(&after.inventory),
    );
    let changes = Changes::between(&old, &new);
    let was_approved_at_launch = before.record.approval(&after.digest).is_some();
    let approved_while_running = after.verdict.approved_at.is_some() && !was_approved_at_launch;
    let root = &place.inspector.checkout.root;
    if console.is_json() {
        console.json(&json!({
            "status": "changed-while-running",
            "root": path::from_native(root),
            "digest": after.digest,
            "approved_while_running": approved_while_running,
            "changes": report::json::changes(&changes),
        }));
        return Ok(());
    }
    let heading = format!("{} changed while {name} ran", words::folder(root));
    if was_approved_at_launch && after.verdict.status.passes() {
        console.say(
            Tone::Dim,
            &format!("{heading}, to a state that you approved earlier."),
        );
        return Ok(());
    }
    console.say(Tone::Strong, &heading);
    let screen = Screen {
        width: console.width,
        height: Some(console.height - FRAME_LINES),
    };
    let (advice, command) = if approved_while_running {
        (
            "This was approved meanwhile. If that was not you, run: ",
            "revoke",
        )
    } else {
        match after.verdict.status {
            Status::Unapproved | Status::Changed => {
                ("The next launch will ask. To see everything: ", "diff")
            }
            Status::Denied | Status::AgainstPolicy => (
                "The next launch will be refused. To see everything: ",
                "diff",
            ),
            Status::Trusted => (
                "A policy trusts this, so the next launch will not ask. To see it: ",
                "list",
            ),
            Status::Empty => (
                "Nothing is pinned now, so the next launch will not ask. To confirm: ",
                "list",
            ),
        }
    };
    let command = format!(
        "trustcheck {command} {}",
        if command == "revoke" {
            words::argument(place.target.path())
        } else {
            place.target.arguments()
        }
    );
    let next_step = Line::of(Tone::Warn, advice).and(Tone::Strong, &command);
    console.print(
        review::render(&changes, screen)
            .lines
            .into_iter()
            .chain([Line::default(), next_step]),
    );
    Ok(())
}
