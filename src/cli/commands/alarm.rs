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
use crate::detect::Catalog;
use crate::detect::launching::AlarmForm;
use crate::detect::schema::Detector;
use crate::error::Result;
use crate::launch::call::home;
use crate::report::{self, Line, Tone};
use crate::store::Folders;
use crate::tree::checkout::Checkout;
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
    // If the user's own detectors are broken, the check fails below, in the form that this agent obeys.
    let catalog = Folders::find()
        .and_then(|it| inspect::load_catalog(&it))
        .or_else(|_| Catalog::load(None))?;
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
    let only_agent = agent.id_if_attributed();
    if arguments.config_changed
        && let Some(own) = Inspector::of_approved_home(only_agent.clone())?
        && !is_trusted(&own)?
    {
        return Ok(false);
    }
    let Some(folder) = project_folder(agent) else {
        return Ok(true);
    };
    let inspector = Inspector::open(&Target {
        only_agent,
        ..Target::at(folder)
    })?;
    let root = &inspector.checkout.root;
    // The gate has had the user's answer on its own checkout, which may have been "once".
    let gated = platform::launch::folder_of_launch_above().and_then(|it| Checkout::find(&it).ok());
    let is_admitted = !arguments.config_changed && gated.is_some_and(|it| it.root == *root);
    Ok(
        is_admitted
            || launch::is_view_of(&inspector.folders.views, root)
            || is_trusted(&inspector)?,
    )
}

fn is_trusted(inspector: &Inspector) -> Result<bool> {
    Ok(inspector
        .inspect_unless_trusted()?
        .is_none_or(|it| it.verdict.status.passes()))
}

/// Where the agent loaded its config. Its shell may have moved on since.
///
/// An app with no project open starts in the home folder, or above it. Then there is nothing to check.
fn project_folder(agent: &Detector) -> Option<PathBuf> {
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
    let working = event.cwd.unwrap_or_else(|| Path::new(".").to_owned());
    let folders = named.into_iter().chain([working]);
    folders
        .map(|it| platform::real_path(&it).unwrap_or(it))
        .find(|it| home::own_home(it).is_none() && !home::is_above_home(it))
}
