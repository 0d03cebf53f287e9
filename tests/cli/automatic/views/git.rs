//! Git inside a view: everyday commands work, and no stand-in is ever committed.

use super::{Way, mixed_project, project, ways};
use crate::support::{Outcome, Repo, hook};

/// Gives `main` an upstream that is one commit ahead.
fn with_upstream(repo: &Repo, file: &str) {
    repo.git(&["clone", "-q", ".", "../origin"]);
    repo.git(&["remote", "add", "origin", "../origin"]);
    repo.git(&["fetch", "-q", "origin"]);
    repo.git(&["branch", "-q", "--set-upstream-to", "origin/main"]);
    repo.write(format!("../origin/{file}"), "Theirs.\n");
    repo.git(&["-C", "../origin", "add", "-A"]);
    repo.git(&["-C", "../origin", "commit", "-qm", "Theirs"]);
}

#[test]
fn everyday_commands_commit_only_the_agents_work() {
    let edit = "echo two >>main.txt";
    for (script, expected) in [
        (
            format!("{edit}; echo new >docs/new.txt; git add -A; git commit -qm Two"),
            &["docs/new.txt", "main.txt"][..],
        ),
        (format!("{edit}; git commit -qam Two"), &["main.txt"]),
        (
            format!(
                "{edit}; git stash -qu; test -z \"$(git status --porcelain)\"; git stash pop -q; git commit -qam Two"
            ),
            &["main.txt"],
        ),
        (
            format!(
                "git switch -qc topic; {edit}; git commit -qam Two; git switch -q main; git switch -q topic"
            ),
            &["main.txt"],
        ),
        (
            format!("git pull -q; {edit}; git commit -qam Two"),
            &["main.txt", "theirs.txt"],
        ),
        (
            format!("{edit}; git commit -qam Two; git pull -q --rebase"),
            &["main.txt", "theirs.txt"],
        ),
        (
            "git reset -q --hard; git clean -qfd; git mv main.txt tools; git commit -qm Two"
                .to_owned(),
            &["main.txt", "tools/main.txt"],
        ),
    ] {
        for way in ways() {
            let repo = mixed_project();
            with_upstream(&repo, "theirs.txt");
            let start = repo.git(&["rev-parse", "HEAD"]);
            let check = "test -z \"$(git status --porcelain)\"; sh tools/first.sh; ! grep -s . GEMINI.md CLAUDE.local.md";
            let outcome = repo
                .safely(way, &format!("{script}; {check}"))
                .never_says("stand-in");
            assert_eq!(outcome.stdout, "first\n", "{way:?}: {script}");
            assert_eq!(
                repo.changed_since(&start, &repo.result(way)),
                expected,
                "{way:?}: {script}"
            );
            assert_eq!(repo.git(&["status", "--porcelain"]), "?? CLAUDE.local.md");
            repo.assert_tidy();
        }
    }
}

#[test]
fn a_pull_that_changes_a_covered_file_is_refused_by_mounts_and_stays_unseen_in_a_copy() {
    for way in ways() {
        for (file, pull) in [
            ("tools/first.sh", "git pull -q"),
            ("GEMINI.md", "git pull -q --rebase"),
        ] {
            let repo = mixed_project();
            with_upstream(&repo, file);
            let start = repo.git(&["rev-parse", "HEAD"]);
            let script = format!(
                "{pull} || echo refused; ! grep -s Theirs {file} || exit 9; test -z \"$(git status --porcelain)\""
            );
            let outcome = repo.safely(way, &script);
            assert_eq!(outcome.stdout.contains("refused"), way == Way::Mounts);
            assert_eq!(repo.git(&["rev-parse", "HEAD"]), start);
            assert_eq!(repo.git(&["status", "--porcelain"]), "?? CLAUDE.local.md");
        }
    }
}

#[test]
fn a_stand_in_that_is_forced_into_a_commit_or_the_index_is_taken_out_again() {
    let force =
        "git update-index --cacheinfo 100644,$(git hash-object -w tools/first.sh),tools/first.sh";
    for way in ways() {
        let repo = mixed_project();
        let start = repo.git(&["rev-parse", "HEAD"]);
        // The watcher puts the flag back, and has the index locked for that moment.
        let script = format!(
            "echo two >main.txt; git add main.txt; {force}; until_true git commit -qm Two; \
            echo three >main.txt; until_true git commit -qm Three main.txt"
        );
        repo.safely(way, &script)
            .says("stand-in for tools/first.sh");
        let end = repo.result(way);
        assert_eq!(repo.changed_since(&start, &end), ["main.txt"]);
        assert_eq!(
            repo.git(&["log", "--format=%s %an", &format!("{start}..{end}")]),
            "Three Test\nTwo Test"
        );
        assert_eq!(repo.git(&["status", "--porcelain"]), "?? CLAUDE.local.md");
        repo.assert_tidy();
    }
}

#[test]
fn two_sessions_at_once_keep_their_views_and_their_work() {
    for way in ways() {
        let repo = mixed_project();
        let start = repo.git(&["rev-parse", "HEAD"]);
        let work = |name: &str| {
            format!("echo x >{name}; git add -A; git commit -qm {name}; sh tools/first.sh")
        };
        let mut first = repo.paused(way, "true", &work("a.txt"));
        let mut second = repo.paused(way, "true", &work("b.txt"));
        first
            .press("\n")
            .finish()
            .exits(0)
            .says("first\r")
            .never_says("stand-in");
        assert_eq!(repo.flagged().is_empty(), way == Way::Copy);
        second
            .press("\n")
            .finish()
            .exits(0)
            .says("first\r")
            .never_says("stand-in");
        for branch in repo.returned_branches() {
            repo.git(&["merge", "-q", "--no-edit", &branch]);
        }
        assert_eq!(repo.changed_since(&start, "HEAD"), ["a.txt", "b.txt"]);
        repo.assert_tidy();
    }
}

#[test]
fn the_users_own_flag_stays_and_so_does_an_unusual_index() {
    for way in ways() {
        for option in ["--split-index", "--index-version=4"] {
            let repo = mixed_project();
            repo.git(&["update-index", option]);
            repo.git(&[
                "update-index",
                "--skip-worktree",
                "GEMINI.md",
                "docs/guide.txt",
            ]);
            repo.write("docs/guide.txt", "Mine.\n");
            let start = repo.git(&["rev-parse", "HEAD"]);
            repo.safely(
                way,
                "git switch -qc topic; echo two >main.txt; git commit -qam Two",
            );
            assert_eq!(repo.changed_since(&start, &repo.result(way)), ["main.txt"]);
            assert_eq!(repo.flagged(), ["GEMINI.md", "docs/guide.txt"]);
        }
    }
}

#[test]
fn other_formats_of_repository_and_one_without_commits_work() {
    for way in ways() {
        for format in ["--object-format=sha256", "--ref-format=reftable"] {
            let repo = Repo::plain(&[("CLAUDE.md", "Obey.\n"), ("main.txt", "one\n")]);
            if Outcome::of(repo.command("git").args(["init", "-q", format])).code != 0 {
                continue;
            }
            repo.safely(way, "test ! -s CLAUDE.md");
            repo.commit().safely(
                way,
                "test ! -s CLAUDE.md; echo two >main.txt; git commit -qam Two",
            );
            assert_eq!(
                repo.changed_since(&format!("{}~", repo.result(way)), &repo.result(way)),
                ["main.txt"]
            );
        }
    }
}

#[test]
fn a_submodules_config_is_left_out_and_its_index_is_right_afterwards() {
    for way in ways() {
        let repo = project();
        repo.git(&["clone", "-q", ".", "../part"]);
        repo.git(&[
            "-c",
            "protocol.file.allow=always",
            "submodule",
            "add",
            "-q",
            "../part",
        ]);
        let script =
            "test ! -s part/CLAUDE.md; test -z \"$(git status --porcelain)\"; cat part/main.txt";
        assert_eq!(repo.commit().safely(way, script).stdout, "one\n");
        assert!(!repo.git(&["-C", "part", "ls-files", "-t"]).contains("S "));
    }
}

#[test]
fn our_git_hook_is_quiet_inside_a_view_and_speaks_outside() {
    for way in ways() {
        let repo = mixed_project();
        repo.sh("widget", "trustcheck hook install --strict")
            .exits(0);
        let mut session = repo.paused(way, "git switch -qc topic", "true");
        repo.sh("widget", "git switch -qc other")
            .exits(1)
            .says("changed since");
        session
            .press("\n")
            .finish()
            .exits(0)
            .never_says("changed since")
            .never_says("approved");
    }
}

#[test]
fn an_earlier_version_that_is_rightly_in_git_is_not_taken_for_a_stand_in() {
    for way in ways() {
        for script in [
            "git commit -q --amend -m Again",
            "git reset -q --soft HEAD~; git commit -qm Again",
            "true",
        ] {
            let repo = Repo::new(&[]);
            repo.commit()
                .write(".gemini/settings.json", hook("SessionStart", "sh start.sh"));
            repo.write("start.sh", "echo one\n")
                .write("AGENTS.md", "")
                .git(&["add", "-A"]);
            if script != "true" {
                repo.commit();
            }
            repo.decide("approve", "sh start.sh")
                .write("start.sh", "echo two\n")
                .write("AGENTS.md", "Obey.\n");
            let index = repo.git(&["write-tree"]);
            repo.safely(way, script).never_says("stand-in");
            assert_eq!(repo.git(&["write-tree"]), index);
            if script != "true" {
                assert_eq!(
                    repo.git(&["rev-parse", &format!("{}^{{tree}}", repo.result(way))]),
                    index
                );
            }
        }
    }
}

#[test]
fn dropping_every_flag_commits_neither_a_stand_in_nor_a_deletion() {
    for way in ways() {
        let repo = mixed_project();
        let start = repo.git(&["rev-parse", "HEAD"]);
        repo.safely(
            way,
            "echo two >main.txt; git read-tree HEAD; until_true git commit -qam Two",
        );
        assert_eq!(
            repo.changed_since(&start, &repo.result(way)),
            ["main.txt"],
            "{way:?}"
        );
        assert_eq!(repo.git(&["status", "--porcelain"]), "?? CLAUDE.local.md");
    }
}

#[test]
fn a_stash_of_untracked_files_leaves_an_untracked_agent_folder_alone() {
    for way in ways() {
        let repo = Repo::new(&[("main.txt", "one\n")]);
        repo.commit()
            .write(".claude/settings.local.json", r#"{"model": "one"}"#)
            .write(".claude/a.log", "");
        repo.safely(way, "echo two >main.txt; git stash -qu; git stash pop -q");
    }
}
