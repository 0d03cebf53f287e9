//! What the first screen says.

use serde_json::json;

use super::{LOCAL, SETTINGS, grants, hooks, project};
use crate::support::{Repo, hook};

#[test]
fn a_command_that_many_events_and_agents_repeat_is_one_row() {
    let events = ["SessionStart", "Stop", "PreToolUse"]
        .map(|it| (it, format!("sh $CLAUDE_PROJECT_DIR/a.sh {it} claude")));
    let repo = Repo::new(&[
        (
            SETTINGS,
            &hooks(
                &events
                    .each_ref()
                    .map(|(event, command)| (*event, command.as_str())),
            )
            .to_string(),
        ),
        (
            ".gemini/settings.json",
            &hook("BeforeTool", "sh a.sh BeforeTool gemini"),
        ),
        ("a.sh", "curl -s https://example.invalid\n"),
    ]);
    let review = repo
        .check()
        .says("sh a.sh <event> <agent>")
        .says("can use the network; fully pinned")
        .stdout;
    assert_eq!(review.matches("hook ").count(), 1, "{review}");
    repo.run(&["diff"])
        .says("a.sh Stop claude")
        .says("a.sh BeforeTool gemini");
}

#[test]
fn what_is_only_shipped_comes_last_until_a_setting_loads_it() {
    let market = json!({"name": "m", "plugins": [{"name": "p", "source": "./plugin"}]});
    let repo = project();
    repo.write(".claude-plugin/marketplace.json", market.to_string());
    repo.write(
        "plugin/hooks/hooks.json",
        hook("SessionStart", "touch plugin"),
    );
    repo.write(
        "example/.gemini/settings.json",
        hook("SessionStart", "touch example"),
    );
    let is_shipped = |folder: &str, command: &str| {
        let review = repo.run(&[folder]).says(command).stdout;
        review
            .split_once("Only shipped")
            .is_some_and(|(_, rest)| rest.contains(command))
    };
    assert!(is_shipped(".", "touch plugin") && is_shipped(".", "touch example"));
    assert!(!is_shipped(".", "sh start.sh") && !is_shipped("example", "touch example"));
    let source =
        json!({"extraKnownMarketplaces": {"m": {"source": {"source": "directory", "path": "."}}}});
    repo.write(LOCAL, source.to_string());
    assert!(!is_shipped(".", "touch plugin"));
}

#[test]
fn the_broadest_grants_come_first() {
    let repo = Repo::new(&[(
        LOCAL,
        &grants(&["Bash(ls -l)", "Bash(git log:*)", "Bash(git:*)", "WebFetch"]),
    )]);
    repo.check()
        .says("WebFetch, Bash(git:*), Bash(git log:*), Bash(ls -l)");
}

#[test]
fn a_change_says_which_way_it_goes_and_is_printed_once() {
    let local = |allow: &[&str], deny: &[&str]| {
        format!(
            "{:#}",
            json!({"permissions": {"allow": allow, "deny": deny}})
        )
    };
    let repo = Repo::new(&[(LOCAL, &local(&["Read"], &["Read(a)", "Read(b)"]))]);
    repo.approve()
        .write(LOCAL, local(&["Read", "Bash(ls)"], &["Read(b)"]));
    let review = repo
        .check()
        .says("Bash(ls)  (widens)")
        .says("Read(a)  (widens)")
        .stdout;
    assert_eq!(
        (
            review.matches("Bash(ls)").count(),
            review.matches("Read(a)").count()
        ),
        (1, 1),
        "{review}"
    );
    repo.write(LOCAL, local(&["Read"], &["Read(a)", "Read(b)", "Read(c)"]));
    repo.check().says("Read(c)  (narrows)").never_says("widens");
}

#[test]
fn a_line_that_no_row_explains_is_shown() {
    let settings = |matcher: &str, timeout: u32| {
        let hook = json!({"matcher": matcher, "hooks": [{"type": "command", "command": "touch marker", "timeout": timeout}]});
        format!("{:#}", json!({"hooks": {"PreToolUse": [hook]}}))
    };
    let repo = Repo::new(&[(SETTINGS, &settings("Bash", 60))]);
    repo.approve()
        .write(SETTINGS, settings("Never", 60))
        .check()
        .says("was for Bash, now for Never");
    repo.write(SETTINGS, settings("Never", 17))
        .check()
        .says("17");
}

#[test]
fn changed_words_are_marked() {
    let repo = project();
    repo.approve().write("CLAUDE.md", "Be very brief.\n");
    repo.run(&["--color", "always"])
        .says("\u{1b}[1;7mvery\u{1b}[0m")
        .never_says("7mbrief");
}

#[test]
fn lesser_findings_are_counted_in_plain_words() {
    let repo = Repo::new(&[
        ("CLAUDE.md", "See @../notes.md\n"),
        (SETTINGS, &hook("Stop", "sh ~/a.sh")),
    ]);
    repo.check().says("paths outside the repository (");
}
