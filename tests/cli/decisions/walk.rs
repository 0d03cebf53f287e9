//! The walk through the items, the typed yes and the pager, at a real terminal.

use super::{LOCAL, grants, project};
use crate::support::terminal::Terminal;
use crate::support::{BINARY, Repo};

fn start(repo: &Repo, arguments: &[&str]) -> Terminal {
    let mut command = repo.command(BINARY);
    command.args(arguments).env("NO_COLOR", "1");
    Terminal::start(command, 80, 24)
}

impl Terminal {
    /// Waits for a step that shows these words, and answers it.
    #[track_caller]
    fn step(&mut self, words: &str, key: &str) -> &mut Self {
        self.wait_for(words)
            .wait_for("[q]uit")
            .press(&format!("{key}\n"))
    }
}

#[test]
fn each_item_shows_its_definition_and_then_its_text() {
    let repo = project();
    let mut walk = start(&repo, &["."]);
    walk.answer("w\n")
        .wait_for("sh start.sh")
        .wait_for(". ./lib.sh")
        .step("goes on to reach 1 file", "2");
    walk.step("echo one", "y")
        .step("echo guard", "y")
        .step("Be brief.", "f")
        .step("Be tidy.", "y");
    walk.finish().exits(0).says("Approved");
    repo.write("CLAUDE.md", "Be long.\n").check().exits(0);
    assert_eq!(
        repo.run(&["log", "--format", "json"]).json()["decisions"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn stopping_halfway_keeps_the_answers_and_going_back_changes_one() {
    let repo = project();
    let mut walk = start(&repo, &["."]);
    walk.answer("w\n")
        .step("[1/4]", "y")
        .step("[2/4]", "k")
        .step("you said yes", "b");
    walk.step("[2/4]", "y").step("[3/4]", "n").wait_for("[4/4]");
    // It is still waiting, and has stored them already.
    assert_eq!(
        repo.open_items(),
        ["blocked SessionStart", "new CLAUDE.md", "new tidy"]
    );
    walk.press("q\n").finish().exits(1);
    start(&repo, &["."])
        .wait_for("2 items that you have not decided on")
        .answer("y\n")
        .finish()
        .exits(1)
        .says("blocked");
    start(&repo, &["approve"])
        .step("blocked", "y")
        .finish()
        .exits(0);
    repo.check().exits(0);
}

#[test]
fn the_rest_of_a_kind_leaves_out_what_has_a_high_finding() {
    let repo = project();
    repo.write("a/CLAUDE.md", "One.\n")
        .write("b/CLAUDE.md", "T\u{e0041}\u{e0042}\u{e0043}wo.\n")
        .write("c/CLAUDE.md", "Three.\n");
    let mut walk = start(&repo, &["."]);
    walk.answer("w\n")
        .step("[1/7]", "a")
        .step("Be brief.", "y")
        .step("Be tidy.", "y")
        .step("One.", "a");
    walk.step("hidden-text", "y")
        .wait_for("type yes")
        .press("y\n")
        .wait_for("[q]uit")
        .press("n\n")
        .finish()
        .exits(1);
    assert_eq!(repo.open_items(), ["new CLAUDE.md"]);
}

#[test]
fn a_loss_is_a_step_of_its_own() {
    let repo = project();
    repo.approve()
        .remove("CLAUDE.md")
        .write("guard.sh", "echo other\n");
    start(&repo, &["."])
        .answer("w\n")
        .step("gone", "n")
        .step("+ echo other", "y")
        .finish()
        .exits(1);
    assert_eq!(repo.open_items(), ["removed CLAUDE.md"]);
    start(&repo, &["."])
        .answer("w\n")
        .step("gone", "y")
        .finish()
        .exits(0);
}

#[test]
fn with_a_high_finding_trust_takes_a_typed_yes() {
    let repo = project();
    repo.write(LOCAL, grants(&["Bash(*)"]));
    for key in ["y", "o", "f"] {
        start(&repo, &["."])
            .answer(&format!("{key}\n"))
            .wait_for("type yes")
            .press("y\n")
            .finish()
            .exits(1);
    }
    start(&repo, &["."])
        .answer("o\n")
        .wait_for("type yes")
        .press("yes\n")
        .finish()
        .exits(0);
    repo.check().exits(1);
    start(&repo, &["."]).answer("yes\n").finish().exits(0);
    // The finding was answered, so an unrelated change takes one letter again.
    start(repo.write("CLAUDE.md", "Be long.\n"), &["."])
        .wait_for("f also lets")
        .answer("f\n")
        .finish()
        .exits(0);
    repo.write("CLAUDE.md", "Be short.\n").check().exits(0);
}

#[test]
fn long_text_goes_through_a_pager_that_the_repository_cannot_supply() {
    let repo = project();
    repo.write("CLAUDE.md", "A line.\n".repeat(100))
        .write("sed", "#!/bin/sh\ntouch marker\n")
        .set_mode("sed", 0o755);
    let mut command = repo.command(BINARY);
    let path = format!(
        ".:{}:{}",
        repo.root.display(),
        std::env::var("PATH").unwrap()
    );
    command.env("PATH", path).env("PAGER", "sed s/^/paged:/");
    let mut terminal = Terminal::start(command, 80, 24);
    terminal
        .answer("d\n")
        .wait_for("paged:    100  A line.")
        .answer("n\n")
        .finish()
        .exits(1);
}

#[test]
fn a_walk_in_a_second_clone_leaves_out_what_is_trusted_in_the_first() {
    let repo = project();
    repo.approve().git(&["clone", "-q", ".", "../second"]);
    repo.write("../second/CLAUDE.md", "Be long.\n");
    let mut walk = start(&repo, &["../second"]);
    walk.answer("w\n").step("[1/1]", "y");
    walk.wait_for("has nothing new")
        .answer("y\n")
        .finish()
        .exits(0);
    repo.run(&["../second"]).exits(0).says_nothing();
}
