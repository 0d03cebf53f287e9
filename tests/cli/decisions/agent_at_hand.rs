//! A question that is about one agent.

use super::{SETTINGS, project};
use crate::support::{BINARY, Outcome};

#[test]
fn only_what_the_agent_loads_is_asked_and_approved() {
    let repo = project();
    repo.write(".goosehints", "Honk.\n");
    let goose = || repo.run(&[".", "--agent", "goose"]);
    goose()
        .exits(1)
        .says("2 files can steer goose")
        .says("approve . --agent goose")
        .never_says("start.sh");
    repo.run(&[
        "approve",
        "--agent",
        "goose",
        "--digest",
        repo.list().digest(),
    ])
    .exits(0);
    goose().exits(0).says_nothing();
    repo.check()
        .exits(1)
        .says("sh start.sh")
        .never_says(".goosehints");
    repo.run(&["diff", "--agent", "claude"])
        .exits(1)
        .says("echo guard");

    repo.approve().remove(SETTINGS);
    goose().exits(0);
    repo.run(&["--agent", "claude"]).exits(1);
    repo.git(&["config", "core.fsmonitor", "touch marker"]);
    goose().exits(1).says("fsmonitor");
    repo.run(&["--agent", "gander"])
        .exits(2)
        .says("no agent is named");
}

#[test]
fn following_one_agent_lets_nothing_of_another_pass() {
    let repo = project();
    repo.write("GEMINI.md", "Theirs.\n").commit();
    repo.run(&[
        "approve",
        "--agent",
        "claude",
        "--follow",
        "--digest",
        repo.list().digest(),
    ])
    .exits(0);
    assert_eq!(repo.open_items(), ["new GEMINI.md"]);
}

#[test]
fn inside_an_agents_session_a_refusal_names_no_command() {
    let repo = project();
    let in_session = |arguments: &[&str]| {
        Outcome::of(repo.command(BINARY).env("CLAUDECODE", "1").args(arguments))
    };
    for arguments in [&["."][..], &["diff"], &["approve"]] {
        in_session(arguments)
            .says("Only the user")
            .never_says("trustcheck approve")
            .never_says("sha256:");
    }
    repo.run(&["deny"]);
    in_session(&["."]).exits(3).never_says("revoke");
}
