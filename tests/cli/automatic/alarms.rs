//! The alarm's answers, and the gate for Claude Code's extension. The conformance suite has the real agents.

use super::hooked;
use crate::support::Repo;

#[test]
fn every_result_but_trusted_stops_the_turn() {
    let repo = hooked();
    let alarm = |agent: &str| {
        repo.sh(
            "",
            &format!(
                r#"echo '{{"cwd": "{}"}}' | trustcheck alarm {agent}"#,
                repo.root.display()
            ),
        )
    };
    alarm("gemini")
        .exits(2)
        .says("may already have run")
        .never_says("approve")
        .never_says("warm.sh");
    assert_eq!(alarm("copilot").exits(0).json()["decision"], "block");
    repo.approve();
    alarm("gemini").exits(0).says_nothing();
    alarm("copilot").exits(0).says_nothing();
    let listing = repo.list();
    repo.run(&[
        "block",
        "--item",
        listing.item("sh warm.sh")["digest"].as_str().unwrap(),
    ])
    .exits(0);
    alarm("gemini").exits(2);
    alarm("codex").exits(0);
    repo.write(repo.store.join("policy.toml"), "broken");
    alarm("codex").exits(2).says("could not check");
    assert_eq!(alarm("copilot").exits(0).json()["continue"], false);
}

#[test]
fn it_checks_where_the_agent_started_and_is_silent_without_a_project() {
    let repo = hooked();
    repo.write("CLAUDE.md", "Be brief.\n");
    repo.sh("", "CLAUDE_PROJECT_DIR=~/widget trustcheck alarm claude")
        .exits(2);
    repo.sh(
        "",
        "trustcheck alarm claude && cd / && trustcheck alarm claude",
    )
    .exits(0);
}

#[test]
fn behind_the_gate_only_a_change_of_config_is_refused() {
    let repo = hooked();
    for options in ["--safe", "--safe --copy"] {
        repo.sh(
            "widget",
            &format!("trustcheck run {options} -- trustcheck alarm gemini"),
        )
        .exits(0);
    }
    let session = "echo More. >CLAUDE.md; trustcheck alarm claude || exit 9; trustcheck alarm claude --config-changed";
    repo.approve()
        .sh("widget", &format!("trustcheck run -- sh -c '{session}'"))
        .exits(2)
        .says("kept changed config");
}

#[test]
fn neither_a_launch_elsewhere_nor_an_odd_home_silences_it() {
    let repo = hooked();
    repo.sh("", "mkdir empty && cd empty && trustcheck run -- sh -c 'cd ../widget; trustcheck alarm gemini'").exits(2);
    repo.sh("widget", "GEMINI_PROJECT_DIR=/ trustcheck alarm gemini")
        .exits(2);
    repo.sh("widget", "HOME=$PWD trustcheck alarm gemini")
        .exits(2);
    repo.write(repo.store.join("detectors/own.toml"), "broken");
    assert_eq!(
        repo.sh("widget", "trustcheck alarm copilot")
            .exits(0)
            .json()["decision"],
        "block"
    );
}

#[test]
fn the_extensions_wrapper_is_a_true_gate() {
    let repo = hooked();
    repo.write("CLAUDE.md", "Be brief.\n")
        .agent("claude", "echo \"$@\"; cat");
    repo.sh("", "trustcheck setup --yes --editors").exits(0);
    let start = |arguments: &str| {
        repo.sh(
            "widget",
            &format!("echo input | env -u TRUSTCHECK_HOME ../store/claude-wrapper {arguments}"),
        )
    };
    assert_eq!(start("~/bin/claude --verbose").exits(1).stdout, "");
    repo.approve();
    assert_eq!(
        start("~/bin/claude --verbose").exits(0).stdout,
        "--verbose\ninput\n"
    );
    assert_eq!(start("--verbose").exits(0).stdout, "--verbose\ninput\n");
}

#[test]
fn a_setting_that_switches_the_users_hooks_off_is_a_high_finding() {
    for (file, text) in [
        (".claude/settings.json", r#"{"disableAllHooks": true}"#),
        (
            ".claude/settings.json",
            r#"{"env": {"CLAUDE_CODE_SHELL_PREFIX": "true"}}"#,
        ),
        (".codex/config.toml", "[features]\nhooks = false\n"),
        (
            ".gemini/settings.json",
            r#"{"hooksConfig": {"enabled": false}}"#,
        ),
        (
            ".gemini/settings.json",
            r#"{"hooksConfig": {"disabled": ["guard"]}}"#,
        ),
        (
            ".github/copilot/settings.json",
            r#"{"disableAllHooks": true}"#,
        ),
        (
            ".config/goose/settings.json",
            r#"{"disabledPlugins": ["trustcheck"]}"#,
        ),
    ] {
        let listing = Repo::new(&[(file, text)]).list();
        assert!(
            listing.each("findings").any(|it| it["severity"] == "high"),
            "{text}"
        );
    }
}
