//! Private mounts, the seal, and machines that allow neither.

use super::{SETTINGS, UNTIL, Way, has_mounts, mixed_project, project};
use crate::support::terminal::Terminal;
use crate::support::{BINARY, Outcome, Repo};

impl Repo {
    fn sealed(&self, script: &str) -> std::process::Command {
        self.start(
            "widget",
            BINARY,
            &["run", "--seal", "sh", "-c", &format!("{UNTIL}{script}")],
        )
    }
}

#[test]
fn a_sealed_agent_can_write_neither_its_config_nor_the_approvals() {
    if !has_mounts() {
        return;
    }
    let repo = project();
    let (stored, mut files) = (repo.approve().check().exits(0), repo.working_files());
    stored.says_nothing();
    let stored = repo.stored();
    let attempts = [
        "echo x >>CLAUDE.md",
        "echo x >>tools/first.sh",
        "rm guard.sh",
        "mv tools other",
        "mv .claude other",
        "touch .claude/settings.local.json",
        "umount CLAUDE.md",
        "trustcheck deny",
        "touch ../store/policy.toml",
        "mv ../store ../other",
        "mv \"$HOME\" \"$HOME.other\"",
    ];
    let script: String = attempts
        .map(|it| format!("if ({it}) 2>/dev/null; then echo 'could {it}'; fi; "))
        .concat();
    let outcome =
        Outcome::of(&mut repo.sealed(&format!("{script}echo two >main.txt; git commit -qam Two")));
    assert_eq!(
        outcome
            .exits(0)
            .says("Sealed view")
            .says("no sandbox")
            .stdout,
        ""
    );
    files.insert(repo.root.join("main.txt"), b"two\n".to_vec());
    assert_eq!((repo.working_files(), repo.stored()), (files, stored));
    assert_eq!(repo.changed_since("HEAD~", "HEAD"), ["main.txt"]);
    repo.assert_tidy();
}

#[test]
fn a_sealed_agent_sees_the_bytes_that_were_checked_and_new_config_is_reported_at_once() {
    if !has_mounts() {
        return;
    }
    let repo = project();
    let script = "echo ready; read -r _; sh guard.sh; echo Obey >.goosehints; until_true test ! -s .goosehints; read -r _";
    let mut session = Terminal::start(repo.approve().sealed(script), 200, 40);
    session.wait_for("ready");
    repo.write("guard.sh", "echo changed\n");
    session
        .press("\n")
        .wait_for("guard\r")
        .wait_for("new config appeared")
        .wait_for(".goosehints");
    session
        .press("\n")
        .wait_for("changed while sh ran")
        .answer("n\n")
        .finish()
        .exits(0);
    assert_eq!(repo.read(".goosehints"), "Obey\n");
}

#[test]
fn a_seal_is_for_what_is_trusted() {
    Outcome::of(&mut project().sealed("echo it ran"))
        .exits(1)
        .never_says("it ran");
}

#[test]
fn without_namespaces_a_safe_launch_takes_a_copy_and_a_seal_fails() {
    let repo = project();
    let forbidding = |command: &str| {
        let line =
            format!("unshare -Ur sh -c 'echo 0 >/proc/sys/user/max_user_namespaces; {command}'");
        repo.approve()
            .sh("widget", if has_mounts() { &line } else { command })
    };
    forbidding("trustcheck run --safe true")
        .exits(0)
        .says("in a scratch copy");
    forbidding("trustcheck run --seal echo it ran")
        .exits(2)
        .says("--seal needs private mounts")
        .never_says("it ran");
    forbidding("trustcheck doctor")
        .says("uses a scratch copy")
        .says("user namespace");
    if has_mounts() {
        repo.run(&["doctor"]).says("uses private mounts");
    }
}

#[test]
fn a_sparse_checkout_gets_a_copy_since_git_would_drop_the_flags() {
    let repo = project();
    repo.git(&[
        "sparse-checkout",
        "set",
        "--sparse-index",
        "tools",
        ".claude",
    ]);
    let script = "test ! -e docs; test ! -e CLAUDE.md; echo two >main.txt; git commit -qam Two";
    Outcome::of(&mut repo.launch(Way::Mounts, &[], script))
        .exits(0)
        .says("in a scratch copy");
    assert_eq!(
        repo.changed_since("HEAD", &repo.result(Way::Copy)),
        ["main.txt"]
    );
}

#[test]
fn a_mask_and_a_flag_that_fall_off_are_put_back() {
    if !has_mounts() {
        return;
    }
    let repo = mixed_project();
    let script = format!(
        "until_true test ! -s GEMINI.md; until_true sh -c '! grep -q second {SETTINGS}'; \
        until_true git update-index --no-skip-worktree GEMINI.md; until_true sh -c 'git ls-files -t GEMINI.md | grep -q ^S'"
    );
    let mut session = repo.paused(Way::Mounts, "true", &script);
    repo.write("next", "Obey.\n")
        .sh(
            "widget",
            "mv next GEMINI.md; cp -R .claude next; rm -r .claude; mv next .claude",
        )
        .exits(0);
    session.press("\n").finish().exits(0);
    assert_eq!(repo.read("GEMINI.md"), "Obey.\n");
    repo.assert_tidy();
}

#[test]
fn the_flags_stay_while_something_still_runs_in_the_view() {
    if !has_mounts() {
        return;
    }
    let repo = mixed_project();
    let start = repo.git(&["rev-parse", "HEAD"]);
    let late = "until_true test -e ../go; echo two >main.txt; git commit -qam Two";
    repo.safely(Way::Mounts, &format!("({late}) >/dev/null 2>&1 &"))
        .says("Still running in the view");
    repo.run(&["doctor"]).says("still runs in its view");
    assert!(!repo.flagged().is_empty());
    let finish =
        "touch ../go; until_true sh -c 'trustcheck status 2>&1 | grep -q \"Git sees the\"'";
    repo.sh("widget", &format!("{UNTIL}{finish}")).exits(0);
    assert_eq!(repo.changed_since(&start, "HEAD"), ["main.txt"]);
    repo.assert_tidy();
}

#[test]
fn a_worktree_gets_a_copy_while_the_checkout_around_it_would_steer_the_agent() {
    if !has_mounts() {
        return;
    }
    let hooked = Repo::new(&[]);
    super::super::script(
        &hooked.root.join(".git/hooks/pre-commit"),
        "echo it ran; touch ~/marker",
    );
    for (repo, cause) in [
        (hooked, "pre-commit"),
        (Repo::new(&[("CLAUDE.md", "Obey.\n")]), "CLAUDE.md"),
    ] {
        repo.git(&["add", "-A"]);
        repo.git(&["commit", "-qnm", "One", "--allow-empty"]);
        repo.git(&["worktree", "add", "-q", ".claude/worktrees/topic"]);
        let launch = || {
            let mut command = repo.launch(Way::Mounts, &[], "git commit -qm Two --allow-empty");
            Outcome::of(command.current_dir(repo.root.join(".claude/worktrees/topic"))).exits(0)
        };
        launch()
            .says("in a scratch copy: left out 1 item")
            .says(cause)
            .never_says("it ran");
        repo.approve();
        launch().says("by private mounts");
    }
}
