//! The options that several commands share.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use crate::launch::call::AgentFlag;
use crate::report::words;
use crate::store::{Folders, Store};
use crate::tree::Searched;
use crate::tree::checkout::Checkout;

#[derive(Args, Clone, Default)]
pub struct Folder {
    /// A folder in the repository [default: .]
    #[arg(value_hint = clap::ValueHint::DirPath)]
    pub path: Option<PathBuf>,
}

/// Whose decisions a command is about.
#[derive(Args, Clone, Default)]
pub struct Decided {
    #[command(flatten)]
    pub folder: Folder,
    /// Your own agent config, in place of a repository
    #[arg(long, conflicts_with = "path")]
    pub home: bool,
}

impl Decided {
    pub fn open(&self) -> crate::error::Result<(Checkout, Store)> {
        if self.home {
            return Ok((Checkout::home()?, Store::of_home(&Folders::find()?)));
        }
        let checkout = Checkout::find(self.folder.path())?;
        let store = Store::new(&Folders::outside(&checkout.root)?);
        Ok((checkout, store))
    }
}

/// What to inspect.
#[derive(Args, Clone, Default)]
pub struct Target {
    #[command(flatten)]
    pub folder: Folder,
    /// Also search installed dependencies, build output and linked worktrees
    #[arg(long)]
    pub all: bool,
    /// Also read a file as an agent's flag makes the agent read it. `trustcheck run` finds these by itself
    #[arg(long = "agent-flag", value_name = "AGENT:FLAG=PATH", value_parser = AgentFlag::parse)]
    pub agent_flags: Vec<AgentFlag>,
    /// Your own agent config, in place of a repository
    #[arg(long, conflicts_with_all = ["path", "all", "agent_flags"])]
    pub home: bool,
    /// Only what this agent loads is asked about.
    #[arg(skip)]
    pub only_agent: Option<String>,
}

#[derive(Args, Clone, Default)]
pub struct AgentAtHand {
    /// Only what this agent loads, and git's own; `trustcheck detectors` gives the names
    #[arg(long)]
    pub agent: Option<String>,
}

impl AgentAtHand {
    pub fn narrow(&self, target: &Target) -> Target {
        Target {
            only_agent: self.agent.clone(),
            ..target.clone()
        }
    }
}

/// For the options that take a digest.
pub fn whole_digest(text: &str) -> Result<String, &'static str> {
    crate::manifest::parse_digest(text)
        .ok_or("give the whole digest, as `trustcheck list` prints it")
}

#[derive(Args, Clone, Copy, Default)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// The form of the result. `list` also has sarif, `diff --base` markdown, `policy check` both, and `sweep` ndjson
    #[arg(long, global = true, value_enum, default_value_t)]
    pub format: Format,
    /// When to use colour; NO_COLOR turns `auto` off
    #[arg(long, global = true, value_enum, default_value_t, value_name = "WHEN")]
    pub color: clap::ColorChoice,
    /// Print nothing but errors and never ask; the exit code tells the result
    #[arg(long, short, global = true)]
    pub quiet: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Sarif,
    Markdown,
    Ndjson,
}

impl Folder {
    pub fn path(&self) -> &Path {
        self.path.as_deref().unwrap_or(Path::new("."))
    }
}

impl Target {
    /// A folder as it is searched by default.
    pub fn at(path: PathBuf) -> Self {
        Self {
            folder: Folder { path: Some(path) },
            ..Self::default()
        }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// `start` is the target's folder as seen from the root of its checkout.
    pub fn searched(&self, start: &str) -> Searched {
        if self.all {
            Searched::All
        } else {
            Searched::WayTo(start.to_owned())
        }
    }

    pub fn home() -> Self {
        Self {
            home: true,
            ..Self::default()
        }
    }

    /// The one argument that names the same checkout in another command.
    pub fn place(&self) -> String {
        if self.home {
            "--home".to_owned()
        } else {
            words::argument(self.path())
        }
    }

    /// The arguments that name the same target in another command.
    pub fn arguments(&self) -> String {
        let mut arguments = self.place();
        if self.all {
            arguments += " --all";
        }
        if let Some(agent) = &self.only_agent {
            arguments += &format!(" --agent {}", words::argument(Path::new(agent)));
        }
        for flag in &self.agent_flags {
            arguments += &format!(
                " --agent-flag {}",
                words::argument(Path::new(&flag.spelled()))
            );
        }
        arguments
    }
}
