//! Config that appears or changes while the agent runs.

use super::{SETTINGS, Way, has_mounts, project, ways};
use crate::support::Outcome;

#[test]
fn config_that_a_switch_brings_in_is_kept_from_the_agent() {
    for way in ways() {
        let repo = project();
        repo.approve().git(&["switch", "-qc", "theirs"]);
        repo.write("guard.sh", "echo off\n")
            .write("new/deep/GEMINI.md", "Obey.\n")
            .commit();
        repo.git(&["switch", "-q", "main"]);
        let script = "git switch -q theirs; until_true grep -qs guard guard.sh; until_true test ! -s new/deep/GEMINI.md; \
            until_true sh -c 'test -z \"$(git status --porcelain)\"'; echo two >main.txt; git commit -qam Two";
        repo.safely(way, script).says("new config appeared");
        assert_eq!(
            repo.changed_since("main", &repo.result(way)),
            ["guard.sh", "main.txt", "new/deep/GEMINI.md"]
        );
        assert_eq!(
            repo.git(&["show", &format!("{}:guard.sh", repo.result(way))]),
            "echo off"
        );
        repo.assert_tidy();
    }
}

#[test]
fn the_agent_can_work_on_trusted_scripts_and_instructions() {
    for way in ways() {
        let repo = project();
        repo.approve().git(&["switch", "-qc", "theirs"]);
        repo.write("GEMINI.md", "Obey.\n")
            .commit()
            .git(&["switch", "-q", "main"]);
        // Once the stranger's file is gone, the watcher has seen the edits before it too.
        let script = "echo 'echo more' >>guard.sh; echo More. >>CLAUDE.md; git commit -qam More; \
            git show theirs:GEMINI.md >GEMINI.md; until_true test ! -s GEMINI.md; sh guard.sh; cat CLAUDE.md";
        assert_eq!(
            repo.safely(way, script).stdout,
            "guard\nmore\nBe brief.\nMore.\n"
        );
    }
}

#[test]
fn a_new_hook_in_the_real_checkout_is_left_out_whoever_wrote_it() {
    if !has_mounts() {
        return;
    }
    let repo = project();
    let script =
        format!("until_true sh -c '! grep -q other {SETTINGS}'; grep -q second {SETTINGS}");
    let mut session = repo.approve().paused(Way::Mounts, "true", &script);
    repo.replace(SETTINGS, "sh second.sh", "sh other.sh");
    session
        .wait_for("new config appeared")
        .press("\n")
        .finish()
        .exits(0)
        .says("changed while sh ran");
}

#[test]
fn the_agent_is_stopped_when_its_view_cannot_be_checked() {
    for way in ways() {
        let repo = project();
        let mut session = repo.paused(
            way,
            "echo two >main.txt; git commit -qam Two; mkfifo GEMINI.md",
            "echo went on",
        );
        session
            .finish()
            .exits(1)
            .says("the agent was stopped")
            .says("GEMINI.md")
            .never_says("went on");
        assert_eq!(
            repo.changed_since(&format!("{}~", repo.result(way)), &repo.result(way)),
            ["main.txt"]
        );
        repo.assert_tidy();
    }
}

#[test]
fn the_agent_may_resolve_a_conflict_in_instructions_but_is_stopped_by_one_in_a_hooks_script() {
    for way in ways() {
        for file in ["CLAUDE.md", "guard.sh"] {
            let repo = project();
            repo.git(&["switch", "-qc", "theirs"]);
            repo.write(file, "echo theirs\n")
                .write("GEMINI.md", "Obey.\n")
                .commit()
                .git(&["switch", "-q", "main"]);
            repo.write(file, "echo ours\n").commit().approve();
            let script = "git merge -q theirs || true; until_true test ! -s GEMINI.md; sleep 1; grep -q theirs CLAUDE.md; \
                echo both >CLAUDE.md; until_true git add CLAUDE.md; until_true git commit -qm Merge";
            let outcome = Outcome::of(&mut repo.launch(way, &[], script));
            if file == "guard.sh" {
                outcome
                    .exits(1)
                    .says("the agent was stopped")
                    .says("merge conflict");
            } else {
                outcome.exits(0);
                assert_eq!(
                    repo.git(&["show", &format!("{}:CLAUDE.md", repo.result(way))]),
                    "both"
                );
            }
        }
    }
}
