//! Inspects a repository before a coding agent opens it.
//!
//! The supported interface is the `trustcheck` command and its JSON output.
//! `docs/architecture.md` says how data flows through the modules.

mod advisories;
mod cli;
mod detect;
mod error;
mod formats;
#[cfg(fuzzing)]
pub mod fuzzing;
#[cfg(all(test, not(fuzzing)))]
mod fuzzing;
mod graph;
mod launch;
mod limits;
mod manifest;
mod platform;
mod policy;
mod programs;
mod reference;
mod report;
mod resolve;
mod reviews;
mod rules;
mod script;
mod setup;
mod store;
mod sweep;
mod tree;
mod trust;

/// Runs the command line with the process's arguments.
pub fn main() -> std::process::ExitCode {
    cli::main()
}
