//! `trustcheck run -- AGENT ARGS...`.

mod holding;
mod own_config;
mod places;
mod redirect;
mod session_end;
mod summary;
mod surroundings;
mod view_inspector;
mod viewing;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use serde_json::json;

use self::places::{Admitted, Places, WorkingFolder};
use self::session_end::Session;
use self::surroundings::mention_unchecked;
use self::viewing::Ended;
use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::gate::{self, Occasion, Outcome};
use crate::cli::inspect;
use crate::cli::inspection::Inspection;
use crate::error::{Error, Result};
use crate::launch::call::AgentCommand;
use crate::platform::launch::Launch;
use crate::report::Tone;
use crate::setup::programs::{self, ExcludedRoots};
use crate::store::Folders;
use crate::tree::path;
use crate::trust::Status;

#[derive(clap::Args)]
pub struct Arguments {
    /// Also search installed dependencies, build output and linked worktrees
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    view: viewing::Options,
    /// The agent's command, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "AGENT", value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

/// Returns only if the agent did not run to its own end.
pub fn run(arguments: &Arguments, console: &Console) -> Result<Exit> {
    let catalog = inspect::load_catalog(&Folders::find()?)?;
    let call = AgentCommand::read(&arguments.command, &catalog);
    let name = call.name.as_str();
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
            Path::new(name),
            &io::ErrorKind::NotFound.into(),
            console,
        ));
    };

    if home.is_some() && arguments.view.is_asked_for() {
        return Err(Error::new(
            "no view can be made of your home folder",
            "Start the agent in a repository, or in a folder further down.",
        ));
    }

    let mut own_config = None;
    if !call.folders.is_empty() {
        own_config =
            own_config::admit(places::agent_at_hand(&call), !arguments.view.safe, console)?;
    }
    if let Some(Outcome::Stopped(exit)) = own_config.as_ref().map(|it| it.outcome) {
        return Ok(not_started(name, exit, console));
    }
    let mut admitted = Vec::new();
    for place in places {
        let mut inspection = place.inspector.inspect()?;
        let outcome = admit(&place, &mut inspection, &arguments.view, console)?;
        if let Outcome::Stopped(exit) = outcome {
            return Ok(not_started(name, exit, console));
        }
        surroundings::mention_lapsed_hook(&place.inspector, console);
        place
            .inspector
            .receipts()
            .keep_followed_text(&inspection, &inspection.record);
        admitted.push(Admitted {
            start: holding::Start::note(&place.inspector),
            place,
            inspection,
            outcome,
        });
    }
    let request = viewing::Request::new(&admitted, &arguments.view, &call)?;
    if let Some(first) = admitted.first().filter(|_| request.is_none()) {
        surroundings::mention_config_above(first, &call, console);
    }
    if let Some(home) = home {
        mention_home(name, &home, console);
    }
    let sentence = format!("{name} also loads files from outside any checkout");
    mention_unchecked("config-outside", &sentence, &outside, console);
    let sentence = format!("{name} opens a folder elsewhere");
    mention_unchecked("remote-folder", &sentence, &call.remote, console);

    let program = launch.program.clone();
    let ended = match request {
        Some(request) => request.run(launch, console)?,
        None => Ended::from(launch.run()),
    };
    let (ending, can_ask) = match ended {
        Ended::NotStarted(exit) => return Ok(not_started(name, exit, console)),
        Ended::CannotStart(cause) => return Ok(cannot_start(&program, &cause, console)),
        // Whoever ends an agent with a signal wants their shell back.
        Ended::ByItself(ending) => {
            let can_ask = !ending.is_by_signal() && !arguments.view.safe;
            (Ok(ending), can_ask)
        }
        Ended::Badly(exit) => (Err(exit), false),
    };
    for Admitted {
        place,
        inspection,
        start,
        ..
    } in admitted.into_iter().chain(own_config)
    {
        let session = Session {
            name,
            before: inspection,
            start,
            can_ask,
        };
        if let Err(error) = session.end(place, console) {
            console.error(&error);
        }
    }
    match ending {
        Ok(ending) => ending.repeat(),
        Err(exit) => Ok(exit),
    }
}

/// With `--safe` nothing is asked, but a refusal holds.
fn admit(
    place: &WorkingFolder,
    inspection: &mut Inspection,
    options: &viewing::Options,
    console: &Console,
) -> Result<Outcome> {
    let is_refused = match inspection.verdict.status {
        Status::Denied => true,
        // The policy is held against the revision, and not against the files that it replaces.
        Status::AgainstPolicy => options.rev.is_none() || inspection.verdict.denied_at.is_some(),
        _ => false,
    };
    if options.safe && !is_refused {
        return Ok(Outcome::Safe);
    }
    gate::enforce(
        &place.inspector,
        inspection,
        &place.target,
        Occasion::Launch,
        console,
    )
}

fn not_started(name: &str, exit: Exit, console: &Console) -> Exit {
    if !console.is_json() {
        console.say(Tone::Warn, &format!("{name} was not started."));
    }
    exit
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

fn mention_home(name: &str, home: &Path, console: &Console) {
    console.outcome(
        &format!("{name} works in your home folder. Nothing there is checked, not even the repositories below it."),
        &json!({"status": "home-folder", "root": path::from_native(home)}),
    );
}
