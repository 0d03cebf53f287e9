//! The list of commands, and the checks on a command line as a whole. Each command's own options
//! are in its file.

use std::path::Path;

use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use super::commands::{
    advisories, alarm, approve, block, completions, diff, explain, hook, list, lock, policy, run,
    setup, shell_init, show, sign, sweep, undo,
};
use super::console::Console;
use super::exit::Exit;
use super::help;
use super::options::{AgentAtHand, Decided, Folder, Format, Output, Target};

const EXIT_CODES: &str = "\
Exit codes:
  0  trusted, or nothing to trust
  1  needs review, or holds a blocked item
  2  could not check, or bad usage
  3  denied, or against policy";

/// Inspect a repository before a coding agent opens it.
///
/// `trustcheck .` lists everything there that can change an agent's behaviour, and asks whether you trust it. Once you
/// approve, it is silent until one of those files changes. `trustcheck help COMMAND` tells more of each command.
#[derive(Parser)]
#[command(name = "trustcheck", version, after_help = EXIT_CODES, max_term_width = 100)]
#[command(override_usage = "trustcheck [OPTIONS] [PATH]\n       trustcheck <COMMAND>")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub target: Target,
    #[command(flatten)]
    pub at_hand: AgentAtHand,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Subcommand)]
pub enum Command {
    /// Print the whole manifest: every pinned file and what it does
    List(list::Arguments),
    /// Show what changed since approval, or since a commit; exit 1 if anything did
    Diff(diff::Arguments),
    /// Print one pinned file with hidden characters made visible, and why it is pinned
    Show(show::Arguments),
    /// Trust the repository as it is now, or some of its items
    Approve(approve::Arguments),
    /// Say no to some items, whatever they change to
    Block(block::Arguments),
    /// List your decisions about the repository, the latest first
    Log(Decided),
    /// Take back your last decision, or one from the log
    Undo(undo::Arguments),
    /// Refuse the repository until you revoke that or approve it
    Deny(Folder),
    /// Forget every decision about the repository
    Revoke(Decided),
    /// List the checkouts that you have approved or denied
    Status,
    /// Forget the checkouts that no longer exist
    Prune,
    /// Check your own agent config, with its plugins and extensions, like a repository
    Home(AgentAtHand),
    /// Inspect every repository below some folders, or every branch of each
    Sweep(sweep::Arguments),
    /// Import records of known malware that you have downloaded
    #[command(subcommand)]
    Advisories(advisories::Command),
    /// Start an agent if the repository is trusted; with --safe, with only what is
    Run(run::Arguments),
    /// Make the checks automatic: the git hook, shell wrappers and completions
    Setup(setup::Arguments),
    /// What the alarm in an agent's own config calls
    #[command(hide = true)]
    Alarm(alarm::Arguments),
    /// Install or remove the git hook that reports after a clone, checkout or pull
    #[command(subcommand)]
    Hook(hook::Action),
    /// Print shell functions that start your agents through `trustcheck run`
    ShellInit(shell_init::Arguments),
    /// Say whether the hook and the gate are in effect here; exit 1 if not
    Doctor,
    /// Write or verify trustcheck.lock, the manifest that a team reviews
    Lock(lock::Arguments),
    /// Sign a review with your SSH key, so that your team is not asked
    Sign(sign::Arguments),
    /// Check the repository against an organisation's rules
    #[command(subcommand)]
    Policy(policy::Command),
    /// List the agents that trustcheck knows
    Detectors,
    /// Print a script that completes trustcheck's commands in your shell
    Completions(completions::Arguments),
    /// Print the manual page
    Man,
    /// Say what a rule reports, why that matters and what to do
    Explain(explain::Arguments),
}

fn has_format(command: Option<&Command>, format: Format) -> bool {
    match (format, command) {
        (Format::Text | Format::Json, _) => true,
        (Format::Ndjson, command) => matches!(command, Some(Command::Sweep(_))),
        (_, Some(Command::Policy(policy::Command::Check(_)))) => true,
        (Format::Sarif, Some(Command::List(_))) => true,
        (Format::Markdown, Some(Command::Diff(diff))) => diff.base.is_some(),
        _ => false,
    }
}

impl Cli {
    /// Parses the process's arguments, or prints help or a complaint and gives the exit code.
    pub fn read() -> Result<Self, Exit> {
        // To lay out the help takes time, so a command line that is in order is parsed without it.
        let with_help =
            |_| Self::from_arg_matches(&help::grouped(Self::command()).try_get_matches()?);
        Self::try_parse()
            .or_else(with_help)
            .and_then(Self::validate)
            .map_err(|error| {
                if !error.use_stderr() {
                    let _ = error.print();
                    return Exit::Success;
                }
                // An argument can be a repository's file name, so the complaint is escaped like any other text.
                Console::new(&Output::default()).usage_error(&error.render().to_string());
                Exit::Failure
            })
    }

    fn validate(self) -> Result<Self, clap::Error> {
        let usage_error =
            |message: String| Err(Self::command().error(ErrorKind::InvalidSubcommand, message));
        let has_options = self.target.folder.path.is_some()
            || self.target.all
            || self.target.home
            || self.at_hand.agent.is_some();
        if self.command.is_some() && has_options {
            return usage_error(
                "the command comes first, as in `trustcheck list PATH --all`".to_owned(),
            );
        }
        if !has_format(self.command.as_ref(), self.output.format) {
            let formats = "sarif is for `list` and `policy check`; markdown for `diff --base` and `policy check`; ndjson for `sweep`";
            return usage_error(format!("this command does not have that format: {formats}"));
        }
        let missing = self
            .target
            .folder
            .path
            .as_deref()
            .filter(|path| !path.exists())
            .and_then(Path::to_str);
        if missing == Some("check") {
            return usage_error(
                "`check` is neither a folder nor a command; to check, run `trustcheck [PATH]`"
                    .to_owned(),
            );
        }
        if let Some(word) = missing {
            let command = Self::command();
            let names: Vec<&str> = command
                .get_subcommands()
                .map(clap::Command::get_name)
                .collect();
            if let Some(meant) = similar::get_close_matches(word, &names, 1, 0.7).first() {
                return usage_error(format!(
                    "`{word}` is neither a folder nor a command; did you mean `trustcheck {meant}`?"
                ));
            }
        }
        Ok(self)
    }
}
