//! A guard goes without a question only if a signer has said that it may.

use super::{SETTINGS, settings, signed_project};
use crate::support::Repo;

const START: (&str, &str) = ("SessionStart", "sh start.sh");

/// The reviewer's checkout and a developer's, both of which have passed with the guard.
fn team() -> (Repo, Repo) {
    let upstream = signed_project();
    let developer = upstream.cloned(&[]);
    developer.check().exits(0);
    upstream.check().exits(0);
    (upstream, developer)
}

fn pulled<'a>(developer: &'a Repo, upstream: &Repo) -> &'a Repo {
    upstream.commit();
    developer.git(&["pull", "-q"]);
    developer
}

#[test]
fn a_removal_that_the_reviewer_saw_passes_for_as_long_as_they_are_a_signer() {
    let (upstream, developer) = team();
    upstream.write(SETTINGS, settings(&[START]));
    pulled(&developer, &upstream)
        .check()
        .exits(1)
        .says("sh guard.sh");
    upstream
        .sign("key", &[])
        .exits(0)
        .says("Signed the removal of");
    pulled(&developer, &upstream)
        .check()
        .exits(0)
        .says_nothing();
    developer.run(&["log"]).says("let-go");

    developer.approve();
    std::fs::remove_dir_all(developer.root.join("trustcheck.reviews")).unwrap();
    developer.check().exits(0);
    developer
        .machine_policy("")
        .check()
        .exits(1)
        .says("sh guard.sh");
}

#[test]
fn a_reviewer_who_never_saw_the_guard_does_not_sign_its_removal() {
    let (upstream, developer) = team();
    let guard = upstream.digest_of("sh guard.sh");
    upstream
        .write(SETTINGS, settings(&[START]))
        .write("trustcheck.toml", "version = 1\nrequire-review = true\n")
        .commit();
    upstream.run(&["revoke"]).exits(0);
    upstream.sign("key", &[]).exits(0).never_says("removal");
    pulled(&developer, &upstream)
        .check()
        .exits(1)
        .says("sh guard.sh");
    let check = || upstream.run(&["policy", "check", "--base", "HEAD~2"]);
    check()
        .exits(3)
        .says("the removal of hook PreToolUse")
        .says(&guard);

    upstream
        .run(&["sign", "--key", &upstream.key("key"), "--removed", &guard])
        .exits(0);
    check().exits(0);
    pulled(&developer, &upstream).check().exits(0);
}

#[test]
fn a_replaced_guard_may_go_only_if_its_successor_is_there() {
    let (upstream, developer) = team();
    upstream
        .write(
            SETTINGS,
            settings(&[START, ("PreToolUse", "sh guard.sh --strict")]),
        )
        .sign("key", &[])
        .exits(0);
    pulled(&developer, &upstream)
        .write(SETTINGS, settings(&[START]))
        .check()
        .exits(1)
        .says("sh guard.sh");
    developer.git(&["checkout", "-q", "."]);
    developer.check().exits(0);
}
