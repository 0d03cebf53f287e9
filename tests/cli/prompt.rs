//! The question, on a real pseudo-terminal.

use crate::screens::{crowded, widget};
use crate::support::terminal::Terminal;
use crate::support::{BINARY, Repo};

fn on_terminal(repo: &Repo, arguments: &[&str], columns: u16, rows: u16) -> Terminal {
    let mut command = repo.command(BINARY);
    command.args(arguments).env("NO_COLOR", "1");
    Terminal::start(command, columns, rows)
}

fn check(repo: &Repo) -> Terminal {
    on_terminal(repo, &["."], 80, 50)
}

#[test]
fn yes_approves() {
    let repo = widget();
    insta::assert_snapshot!(check(&repo).answer("y\n").finish().exits(0).screen());
    check(&repo).finish().exits(0).says_nothing();
}

#[test]
fn the_loss_of_the_last_pinned_file_is_shown_before_it_is_approved() {
    for command in [".", "approve"] {
        let repo = Repo::new(&[("AGENTS.md", "Never push.\n")]);
        std::fs::remove_file(repo.approve().root.join("AGENTS.md")).unwrap();
        let ask = |keys: &str| on_terminal(&repo, &[command], 80, 50).answer(keys).finish();
        ask("n\n").exits(1).says("AGENTS.md");
        repo.check().exits(1);
        ask("y\n").exits(0).says("Approved.");
        repo.check().exits(0);
    }
}

#[test]
fn no_is_the_default_and_writes_nothing() {
    let repo = widget();
    for keys in ["\n", "n\n", "\u{4}", "y\u{4}\u{4}"] {
        check(&repo)
            .answer(keys)
            .finish()
            .exits(1)
            .says("run: trustcheck approve .");
    }
    assert!(!repo.store.exists());
}

#[test]
fn once_passes_and_writes_nothing() {
    let repo = widget();
    check(&repo).answer("o\n").finish().exits(0);
    assert!(!repo.store.exists());
}

#[test]
fn never_denies_and_only_approve_asks_again() {
    let repo = widget();
    check(&repo).answer("v\n").finish().exits(3);
    check(&repo).finish().exits(3);
    on_terminal(&repo, &["approve"], 80, 50)
        .answer("y\n")
        .finish()
        .exits(0);
    repo.check().exits(0);
}

#[test]
fn details_and_stray_words_ask_again() {
    check(&widget())
        .answer("yarn test\n")
        .answer("d\n")
        .wait_for("ui.hideTips")
        .wait_for("echo ready")
        .answer("n\n")
        .finish()
        .exits(1);
}

#[test]
fn what_was_typed_before_the_review_is_no_answer() {
    let repo = widget();
    Terminal::start_with_typed(repo.command(BINARY), 80, 50, "y\n")
        .answer("\n")
        .finish()
        .exits(1);
}

#[test]
fn only_what_was_shown_is_approved() {
    let repo = widget();
    let mut terminal = check(&repo);
    terminal.wait_for("[d]etails ");
    repo.write("scripts/lib.sh", "touch marker\n");
    terminal
        .press("y\n")
        .wait_for("changed while you were reading")
        .wait_for("+ touch marker")
        .answer("n\n")
        .finish()
        .exits(1);
    repo.check().exits(1);
    repo.write("scripts/lib.sh", "echo ready\n")
        .check()
        .exits(0);
}

#[test]
fn json_and_quiet_never_ask() {
    let repo = widget();
    on_terminal(&repo, &["--format", "json"], 80, 50)
        .finish()
        .exits(1)
        .never_says("Trust this?");
    on_terminal(&repo, &["--quiet"], 80, 50)
        .finish()
        .exits(1)
        .says_nothing();
}

#[test]
fn a_terminal_gets_colour() {
    let repo = widget();
    Terminal::start(repo.command(BINARY), 80, 50)
        .answer("\n")
        .finish()
        .says("\u{1b}[1m");
}

#[test]
fn the_review_fits_the_terminal() {
    let repo = Repo::new(&[]);
    for round in [1, 2] {
        for (path, text) in crowded(round) {
            repo.write(path, text);
        }
        for (columns, rows) in [(60, 24), (80, 24), (120, 45)] {
            let screen = on_terminal(&repo, &["."], columns, rows)
                .answer("\n")
                .finish()
                .says("sh a0.sh")
                .screen();
            let question = screen.lines().position(|it| it.starts_with("Trust this?"));
            assert!(question.unwrap() < rows.into(), "{screen}");
            assert!(
                screen
                    .lines()
                    .all(|line| line.chars().count() <= columns.into()),
                "{screen}"
            );
        }
        repo.approve();
    }
}
