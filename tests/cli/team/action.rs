//! The GitHub Action's scripts, on a merge commit such as GitHub makes for a pull request.

use super::{SETTINGS, settings, signed_project};
use crate::support::{BINARY, Outcome, Repo};

const SIGNERS: &str = "policy/signers.toml";

fn upstream() -> Repo {
    let repo = signed_project();
    repo.write(SIGNERS, format!("version = 1\n{}", repo.signer("key")));
    repo.write("trustcheck.toml", "version = 1\nrequire-review = true\n")
        .machine_policy("")
        .commit();
    repo.git(&["switch", "-qc", "change"]);
    repo
}

/// Commits the change, lets the target move on, and fetches the merge of both with this depth.
fn checked_out(repo: &Repo, depth: &str) -> Repo {
    repo.commit().git(&["switch", "-q", "main"]);
    repo.write("notes.txt", "Meanwhile.\n")
        .commit()
        .git(&["switch", "-qc", "merge"]);
    repo.git(&["merge", "-q", "--no-ff", "--no-edit", "change"]);
    let runner = Repo::plain(&[]);
    runner.git(&[
        "clone",
        "-q",
        "--depth",
        depth,
        &format!("file://{}", repo.root.display()),
        ".",
    ]);
    runner
}

fn step(runner: &Repo, script: &str, variables: &[(&str, &str)]) -> Outcome {
    let mut command = runner.command("bash");
    command.arg(format!("{}/action/{script}", env!("CARGO_MANIFEST_DIR")));
    command
        .env("RUNNER_TEMP", &runner.home)
        .env("BINARY", BINARY);
    command
        .env("GITHUB_OUTPUT", runner.home.join("output"))
        .env("GITHUB_STEP_SUMMARY", runner.home.join("summary"));
    Outcome::of(command.envs(variables.iter().copied()))
}

fn check(runner: &Repo, repo: &Repo) -> Outcome {
    let [head, target] = ["change", "main"].map(|it| repo.git(&["rev-parse", it]));
    step(
        runner,
        "check.sh",
        &[
            ("PULL_REQUEST_HEAD", &head),
            ("TARGET", &target),
            ("POLICY", SIGNERS),
        ],
    )
}

#[test]
fn an_unreviewed_change_fails_with_a_summary_and_sarif() {
    let repo = upstream();
    repo.replace("start.sh", "one", "two");
    let runner = checked_out(&repo, "2");
    check(&runner, &repo)
        .exits(3)
        .says("no signer has reviewed")
        .says("::stop-commands::");
    let summary = runner.read("../summary");
    assert!(
        summary.contains("1 violation") && summary.contains("+ echo two"),
        "{summary}"
    );
    let outputs = runner.read("../output");
    let file = outputs
        .lines()
        .find_map(|it| it.strip_prefix("sarif-file="))
        .unwrap();
    let sarif: serde_json::Value = serde_json::from_str(&runner.read(file)).unwrap();
    let run = &sarif["runs"][0];
    assert!(run["results"][0]["partialFingerprints"]["primaryLocationLineHash"].is_string());
    let rule = run["tool"]["driver"]["rules"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["id"] == run["results"][0]["ruleId"]);
    assert_eq!(rule.unwrap()["properties"]["security-severity"], "8.0");
}

#[test]
fn a_reviewed_change_passes_as_a_merge_and_as_a_branch() {
    let repo = upstream();
    repo.replace("start.sh", "one", "two")
        .sign("key", &[])
        .exits(0);
    let runner = checked_out(&repo, "9");
    check(&runner, &repo).exits(0);
    runner.git(&["checkout", "-q", "HEAD^2"]);
    check(&runner, &repo).exits(0);
    step(
        &runner,
        "check.sh",
        &[("TARGET", &"0".repeat(40)), ("POLICY", SIGNERS)],
    )
    .exits(0);
}

#[test]
fn a_change_can_neither_loosen_the_policy_nor_add_its_signer() {
    let repo = upstream();
    repo.write(SETTINGS, settings(&[("SessionStart", "touch marker")]))
        .write("trustcheck.toml", "version = 1\n");
    repo.write(SIGNERS, format!("version = 1\n{}", repo.signer("stranger")))
        .sign("stranger", &[])
        .exits(0);
    check(&checked_out(&repo, "2"), &repo)
        .exits(3)
        .says("no signer's");
}

#[test]
fn a_checkout_that_is_not_the_pull_request_fails() {
    let repo = upstream();
    let runner = checked_out(&repo, "1");
    check(&runner, &repo).exits(2).says("fetch-depth");
    repo.git(&["switch", "-q", "main"]);
    check(&repo, &repo).exits(2).says("not this pull request");
}

#[test]
fn the_binary_cannot_come_from_the_checkout() {
    let runner = Repo::plain(&[]);
    step(&runner, "install.sh", &[("BINARY", "bin/trustcheck")])
        .exits(2)
        .says("absolute");
    step(&runner, "install.sh", &[]).exits(0);
    assert_eq!(runner.read("../output"), format!("binary={BINARY}\n"));
}
