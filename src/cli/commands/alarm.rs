//! `trustcheck alarm`, which the hook in an agent's own config calls.
//!
//! Agents take exit code 1 for a hook that failed, and go on. So every result but "trusted" is
//! given in the form that stops them. A model may read the message, which therefore quotes nothing
//! from the repository and names no command that approves.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::json;

use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::inspect::{self, Inspector};
use crate::cli::options::Target;
use crate::detect::launching::AlarmForm;
use crate::detect::schema::Detector;
use crate::error::Result;
use crate::report::{self, Line, Tone};
use crate::store::Folders;
use crate::{launch, platform};

const UNTRUSTED: &str = "trustcheck stopped this turn, because this folder holds agent config that you have not trusted. \
    Its start-up commands may already have run. Close this session, and run `trustcheck` in a terminal there.";
const UNCHECKED: &str = "trustcheck stopped this turn, because it could not check this folder. \
    Start-up commands may already have run. Run `trustcheck` in a terminal there to see why.";
const CHANGED: &str = "trustcheck kept changed config from taking effect, because you have not trusted it. \
    Review it in a terminal, and start a new session.";

#[derive(clap::Args)]
pub struct Arguments {
    /// The agent that calls, by its id in `trustcheck detectors`
    #[arg(value_name = "AGENT")]
    caller: String,
    /// The agent is about to load config that changed during the session
    #[arg(long)]
    config_changed: bool,
}

/// What agents tell a hook on its standard input.
#[derive(Default, Deserialize)]
struct Event {
    cwd: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<Exit> {
    let catalog = inspect::load_catalog(&Folders::find()?)?;
    let agent = catalog.agent_named(&arguments.caller)?;
    let message = match may_go_on(arguments, agent) {
        Ok(true) => return Ok(Exit::Success),
        Ok(false) if arguments.config_changed => CHANGED,
        Ok(false) => UNTRUSTED,
        Err(_) => UNCHECKED,
    };
    if agent
        .alarm
        .as_ref()
        .is_some_and(|it| it.form == AlarmForm::HookList)
    {
        console.document(report::json::render_bare(
            &json!({"decision": "block", "reason": message, "continue": false}),
        ));
        return Ok(Exit::Success);
    }
    console.warn([Line::of(Tone::Plain, message)]);
    Ok(Exit::Failure)
}

fn may_go_on(arguments: &Arguments, agent: &Detector) -> Result<bool> {
    let folder = project_folder(agent);
    let only_agent = agent.attribution_checked.then(|| agent.id.clone());
    if arguments.config_changed
        && let Some(own) = Inspector::of_approved_home(only_agent.clone())?
        && !is_trusted(&own)?
    {
        return Ok(false);
    }
    // The gate has had the user's answer, which may have been "once".
    let is_admitted = !arguments.config_changed && platform::launch::is_below_a_launch();
    // An app with no project open starts in the home folder, or above it.
    let real = platform::real_path(&folder).unwrap_or(folder.clone());
    if is_admitted || platform::real_home().is_some_and(|home| home.starts_with(&real)) {
        return Ok(true);
    }
    let inspector = Inspector::open(&Target {
        only_agent,
        ..Target::at(folder)
    })?;
    Ok(
        launch::is_view_of(&inspector.folders.views, &inspector.checkout.root)
            || is_trusted(&inspector)?,
    )
}

fn is_trusted(inspector: &Inspector) -> Result<bool> {
    Ok(inspector
        .inspect_unless_trusted()?
        .is_none_or(|it| it.verdict.status.passes()))
}

/// Where the agent loaded its config. Its shell may have moved on since.
fn project_folder(agent: &Detector) -> PathBuf {
    let input = io::stdin();
    let event: Event = if input.is_terminal() {
        Event::default()
    } else {
        serde_json::from_reader(input.lock()).unwrap_or_default()
    };
    let named = agent
        .project_variables
        .first()
        .and_then(|it| platform::folder_from_env(it));
    named
        .or(event.cwd)
        .unwrap_or_else(|| Path::new(".").to_owned())
}
