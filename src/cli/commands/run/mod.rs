//! `trustcheck run -- AGENT ARGS...`.

mod holding;
mod places;
mod session_end;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use serde_json::json;

use self::places::{Places, WorkingFolder};
use self::session_end::Session;
use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::{gate, inspect};
use crate::error::{Error, Result};
use crate::platform::launch::Launch;
use crate::report::{Tone, words};
use crate::setup::agent::AgentCommand;
use crate::setup::parents;
use crate::setup::programs::{self, ExcludedRoots};
use crate::store::Folders;
use crate::tree::path;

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
        inspector.keep_followed_text(&inspection, &inspection.record);
        accepted.push((inspection, holding::Start::note(inspector)));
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
    for (place, (before, start)) in places.into_iter().zip(accepted) {
        // Whoever ends an agent with a signal wants their shell back.
        let session = Session {
            name: &name,
            before,
            start,
            can_ask: !ending.is_by_signal(),
        };
        if let Err(error) = session.end(place, console) {
            console.error(&error);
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
