//! `kill -9` of each process, at each step. The next command must leave everything right.

use std::fs;

use super::{UNTIL, Way, has_mounts, mixed_project, ways};
use crate::support::{Outcome, Repo};

/// It commits one file, leaves another uncommitted, and notes that it got so far.
const WORK: &str =
    "echo two >main.txt; git add -A; git commit -qm Two; echo new >new.txt; touch \"$HOME/worked\"";

/// Waits for what the kill has left running, then asserts that nothing is lost and nothing left over.
#[track_caller]
fn assert_recovers(repo: &Repo, way: Way, start: &str, step: &str) {
    let recover = "until_true sh -c 'trustcheck doctor >/dev/null; test -z \"$(ls -d ../store/views/*-* 2>/dev/null)\"'";
    repo.sh("widget", &format!("{UNTIL}{recover}")).exits(0);
    repo.assert_tidy();
    repo.git(&["fsck", "--no-dangling"]);
    let status = repo
        .git(&["status", "--porcelain"])
        .replace("\n?? new.txt", "");
    assert_eq!(status, "?? CLAUDE.local.md", "{step}");
    let mut changed = repo.changed_since(start, "HEAD");
    for branch in repo.returned_branches() {
        changed.extend(repo.changed_since(start, &branch));
    }
    changed.extend(repo.has("widget/new.txt").then(|| "new.txt".to_owned()));
    let expected: &[&str] = if repo.has("worked") {
        &["main.txt", "new.txt"]
    } else {
        &[]
    };
    assert_eq!(changed, expected, "{way:?}: {step}");
}

#[test]
fn whichever_process_is_killed_in_mid_session_the_work_is_there() {
    let keeper = "$(for it in /proc/[0-9]*; do if grep -qs ^trustcheck-keeper $it/cmdline && grep -qs \"^PPid:.$PPID$\" $it/status; then echo ${it#/proc/}; fi; done)";
    for way in ways() {
        for victim in ["$$", "$PPID", keeper] {
            if victim == keeper && way == Way::Copy {
                continue;
            }
            let repo = mixed_project();
            let start = repo.git(&["rev-parse", "HEAD"]);
            let outcome = Outcome::of(&mut repo.launch(
                way,
                &[],
                &format!("{WORK}; kill -9 {victim}; until_true false"),
            ));
            assert_eq!(
                outcome.code,
                if victim == keeper { 1 } else { -1 },
                "{}",
                outcome.text()
            );
            assert_recovers(&repo, way, &start, victim);
        }
    }
}

#[test]
fn any_command_clears_the_flags_of_a_killed_session_and_says_so() {
    if !has_mounts() {
        return;
    }
    let repo = mixed_project();
    Outcome::of(&mut repo.launch(Way::Mounts, &[], "kill -9 $PPID; until_true false"));
    assert!(!repo.flagged().is_empty());
    repo.run(&["status"])
        .exits(0)
        .says("Finished an earlier safe launch in ~/widget");
    repo.assert_tidy();
    repo.run(&["status"]).never_says("Finished");
}

/// Each step of a session ends with a call of git, so a git that kills at its nth call reaches them all.
fn kill_at_each_git(victim: &str) {
    for way in ways() {
        for step in 1.. {
            let repo = mixed_project();
            let start = repo.git(&["rev-parse", "HEAD"]);
            let real = repo.sh("widget", "command -v git").stdout;
            // Only trustcheck's own calls have this variable. The watcher's calls during the work are
            // spared, since how much of it is done by then is a matter of chance.
            let git = format!(
                "{} \"$@\"; status=$?\n[ -n \"$GIT_LITERAL_PATHSPECS\" ] || exit $status\n\
                [ ! -e ~/started ] || [ -e ~/worked ] || exit $status\necho >>~/calls\n\
                [ $(wc -l <~/calls) != {step} ] || kill -9 {victim}\nexit $status",
                real.trim()
            );
            Outcome::of(&mut repo.agent("git", &git).launch(
                way,
                &[],
                &format!("touch ~/started; {WORK}"),
            ));
            fs::remove_file(repo.bin().join("git")).unwrap();
            assert_recovers(&repo, way, &start, &format!("{victim} at {step}"));
            if repo.read("../calls").len() < step {
                assert!(step > 4 && repo.has("worked"), "{way:?} ended at {step}");
                break;
            }
        }
    }
}

#[test]
#[ignore = "slow; .ci/checks/40-automatic.sh runs it"]
fn trustcheck_can_be_killed_at_any_step() {
    kill_at_each_git("$PPID");
}

#[test]
#[ignore = "slow; .ci/checks/40-automatic.sh runs it"]
fn git_can_be_killed_at_any_step() {
    kill_at_each_git("$$");
}

#[test]
fn a_journal_from_a_later_release_is_left_as_it_is() {
    let repo = mixed_project();
    let journal = "../store/views/12345678-1/journal.json";
    repo.write(journal, r#"{"version": 2}"#)
        .run(&["doctor"])
        .exits(1)
        .says("newer than");
    assert_eq!(repo.read(journal), r#"{"version": 2}"#);
}
