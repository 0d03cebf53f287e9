//! The command line, and the only module that knows the terminal.
//!
//! `args` parses the arguments, and `dispatch` hands them to one file in `commands`. The other
//! files here are what commands share. A check goes through four of them: `inspect` scans the
//! checkout and gets a verdict from `trust`, `gate` acts on that verdict, `pending` shows what is
//! not decided yet, and `answering` stores what the user says to it.

mod answering;
mod args;
mod checkup;
mod commands;
mod console;
mod content;
mod elsewhere;
mod exit;
mod gate;
mod help;
mod inspect;
mod inspection;
mod lock_comparison;
mod named_items;
mod options;
mod pager;
mod pending;
mod progress;
mod prompt;
mod receipts;
mod recovery;
mod scan;
mod verdict;
mod walk;

use std::process::ExitCode;

use clap::CommandFactory;

use self::args::{Cli, Command};
use self::commands::{
    advisories, alarm, approve, block, check, completions, deny, detectors, diff, doctor, explain,
    hook, list, lock, log, man, policy, prune, revoke, run, setup, shell_init, show, sign, status,
    sweep, undo,
};
use self::console::Console;
use self::exit::Exit;
use crate::error::Result;
use crate::launch::Way;
use crate::platform::launch::Launch;
use crate::platform::namespace;

pub fn main() -> ExitCode {
    if namespace::keep_if_asked() {
        return ExitCode::SUCCESS;
    }
    if let Some(launch) = Launch::delegated() {
        return ExitCode::from(run::take_over(&launch) as u8);
    }
    let cli = match Cli::read() {
        Ok(cli) => cli,
        Err(exit) => return ExitCode::from(exit as u8),
    };
    let console = match cli.command {
        Some(Command::Run(_)) => Console::on_stderr(&cli.output),
        Some(Command::Hook(hook::Action::Run(_))) => hook::run::console(&cli.output),
        _ => Console::new(&cli.output),
    };
    if !console.quiet {
        progress::enable();
    }
    match cli.command {
        // The doctor does this itself, and a new shell or an agent's turn must start in silence.
        Some(
            Command::Doctor
            | Command::Alarm(_)
            | Command::ShellInit(_)
            | Command::Completions(_)
            | Command::Man,
        ) => {}
        Some(Command::Run(_)) => recovery::finish_and_tell(&[Way::Mounts, Way::Copy], &console),
        _ => recovery::finish_and_tell(&[Way::Mounts], &console),
    }
    let exit = dispatch(cli, &console).and_then(|exit| {
        console.finish()?;
        Ok(exit)
    });
    let exit = exit.unwrap_or_else(|error| {
        console.error(&error);
        Exit::Failure
    });
    ExitCode::from(exit as u8)
}

fn dispatch(cli: Cli, console: &Console) -> Result<Exit> {
    match cli.command {
        None => check::run(&cli.at_hand.narrow(&cli.target), console),
        Some(Command::Home(at_hand)) => {
            check::run(&at_hand.narrow(&options::Target::home()), console)
        }
        Some(Command::Sweep(args)) => sweep::run(&args, console),
        Some(Command::Advisories(command)) => advisories::run(&command, console),
        Some(Command::List(args)) => list::run(&args, console),
        Some(Command::Diff(args)) => diff::run(&args, console),
        Some(Command::Show(args)) => show::run(&args, console),
        Some(Command::Approve(args)) => approve::run(&args, console),
        Some(Command::Block(args)) => block::run(&args, console),
        Some(Command::Log(args)) => log::run(&args, console),
        Some(Command::Undo(args)) => undo::run(&args, console),
        Some(Command::Deny(args)) => deny::run(&args, console),
        Some(Command::Revoke(args)) => revoke::run(&args, console),
        Some(Command::Status) => status::run(console),
        Some(Command::Prune) => prune::run(console),
        Some(Command::Run(args)) => run::run(&args, console),
        Some(Command::Hook(action)) => hook::run(&action, console),
        Some(Command::ShellInit(args)) => shell_init::run(&args, console),
        Some(Command::Setup(args)) => setup::run(&args, console),
        Some(Command::Alarm(args)) => alarm::run(&args, console),
        Some(Command::Doctor) => doctor::run(console),
        Some(Command::Lock(args)) => lock::run(&args, console),
        Some(Command::Sign(args)) => sign::run(&args, console),
        Some(Command::Policy(command)) => policy::run(&command, console),
        Some(Command::Detectors) => detectors::run(console),
        Some(Command::Completions(args)) => Ok(completions::run(&args, Cli::command(), console)),
        Some(Command::Man) => man::run(&Cli::command(), console),
        Some(Command::Explain(args)) => explain::run(&args, console),
    }
}
