//! The options that several commands share.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use crate::report::words;
use crate::setup::agent_flags::AgentFlag;
use crate::tree::Searched;

#[derive(Args, Clone, Default)]
pub struct Folder {
    /// A folder in the repository [default: .]
    #[arg(value_hint = clap::ValueHint::DirPath)]
    pub path: Option<PathBuf>,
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
    /// The form of the result. `list` also has sarif, `diff --base` markdown, and `policy check` both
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

    /// The arguments that name the same target in another command.
    pub fn arguments(&self) -> String {
        let mut arguments = words::argument(self.path());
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
