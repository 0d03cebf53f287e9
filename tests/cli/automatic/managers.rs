//! Beside the tools that also want git's hooks.

use super::{UNAPPROVED, hooked};
use crate::support::Repo;

const PRE_COMMIT: &str = "repos:
- repo: local
  hooks:
  - {id: mark, name: mark, entry: touch ../theirs, language: system, always_run: true, stages: [post-checkout]}
";
const LEFTHOOK: &str = "post-checkout:\n  commands:\n    mark:\n      run: touch ../theirs\n";
const OURS: &str = "trustcheck hook install";

#[track_caller]
fn only_theirs_runs(repo: &Repo) {
    repo.sh("widget", "git checkout -q main && rm ../theirs")
        .exits(0)
        .never_says(UNAPPROVED);
}

#[track_caller]
fn both_run(repo: &Repo) {
    repo.sh("widget", "git checkout -q main && rm ../theirs")
        .exits(0)
        .says_once(UNAPPROVED);
    repo.sh("widget", "trustcheck doctor").says("ok       hook");
}

#[test]
#[ignore = "needs pre-commit and prek"]
fn pre_commit_and_prek_in_any_order() {
    for theirs in [
        "pre-commit install -t post-checkout",
        "prek install -t post-checkout",
    ] {
        for steps in [
            &[theirs, OURS][..],
            &[OURS, theirs],
            &[theirs, OURS, theirs, OURS],
        ] {
            let repo = hooked();
            repo.write(".pre-commit-config.yaml", PRE_COMMIT)
                .commit()
                .sh("widget", &steps.join(" && "))
                .exits(0);
            both_run(&repo);
            repo.run(&["hook", "uninstall"]).exits(0);
            only_theirs_runs(&repo);
        }
    }
}

#[test]
#[ignore = "needs lefthook"]
fn lefthook_displaces_hook_files_and_installing_again_mends_that() {
    let repo = hooked();
    repo.write("lefthook.yml", LEFTHOOK)
        .commit()
        .sh("widget", &format!("{OURS} && lefthook install"))
        .exits(0);
    if !repo.has_config_hooks() {
        only_theirs_runs(&repo);
        repo.run(&["doctor"])
            .exits(1)
            .says("has been replaced")
            .says(OURS);
        repo.sh("widget", OURS).exits(0);
    }
    both_run(&repo);
    repo.run(&["hook", "uninstall"]).exits(0);
    only_theirs_runs(&repo);
}

#[test]
#[ignore = "needs husky"]
fn husky_switches_off_hook_files_but_not_a_config_hook() {
    let repo = hooked();
    repo.write(".husky/post-checkout", "touch ../theirs\n")
        .commit();
    repo.sh("widget", &format!("{OURS} && husky")).exits(0);
    if repo.has_config_hooks() {
        return both_run(&repo);
    }
    only_theirs_runs(&repo);
    repo.run(&["doctor"]).exits(1).says("husky").says("2.54");
    repo.run(&["hook", "install"]).exits(2).says("husky");
    repo.sh("widget", "grep -r trustcheck .husky").exits(1);
}

#[test]
#[ignore = "needs git-lfs"]
fn git_lfs_keeps_its_hooks_and_its_files() {
    let repo = hooked();
    repo.sh(
        "widget",
        "git lfs install && git lfs track '*.bin' && echo large > data.bin",
    )
    .exits(0);
    repo.commit()
        .approve()
        .sh("widget", &format!("{OURS} -q && trustcheck"))
        .exits(0)
        .says_nothing();
    repo.write("AGENTS.md", "Be long.\n");
    repo.sh("widget", "GIT_TRACE=1 git checkout -q main")
        .exits(0)
        .says("git-lfs post-checkout")
        .says("AGENTS.md");
    repo.sh("widget", "trustcheck hook uninstall && git lfs install")
        .exits(0);
    let clone = format!("{OURS} --global && git clone -q widget clone && cat clone/data.bin");
    repo.sh("", &clone)
        .exits(0)
        .says("large")
        .says_once("is identical to ~/widget");
    assert!(
        repo.has("clone/.git/hooks/pre-push"),
        "large files would not be pushed"
    );
}
