//! `[[trust]]`, with items and with whole digests.

use super::{GRANT, LOCAL, SETTINGS, project, settings};
use crate::support::{Listing, Repo, server};

fn trusting_items(repo: &Repo) -> String {
    let listing = repo.list();
    let digests: Vec<_> = listing.each("items").map(|it| &it["digest"]).collect();
    format!(
        "[[trust]]\nitem = {}\nreason = 'Read by the platform team'\n",
        serde_json::json!(digests)
    )
}

fn trusting_checkout(repo: &Repo) -> String {
    format!("[[trust]]\ndigest = '{}'\n", repo.list().digest())
}

#[test]
fn only_the_rest_is_asked_about_and_the_voucher_is_named() {
    let repo = project();
    repo.machine_policy(&trusting_items(&repo))
        .write("AGENTS.md", "More.\n");
    assert_eq!(repo.asked(), ["new AGENTS.md"]);
    repo.check()
        .exits(1)
        .says("policy.toml")
        .says("platform team")
        .never_says("sh start.sh");
    let verdict = Listing(repo.verdict());
    assert_eq!(
        verdict.item("sh start.sh")["vouched_by"]["note"],
        "Read by the platform team"
    );
}

#[test]
fn an_answer_on_the_rest_does_not_make_the_vouched_items_the_users_own() {
    let repo = project();
    repo.machine_policy(&trusting_items(&repo))
        .write("AGENTS.md", "More.\n");
    repo.approve().check().exits(0).says_nothing();
    repo.machine_policy("")
        .check()
        .exits(1)
        .says("sh start.sh")
        .never_says("AGENTS.md");
}

#[test]
fn to_approve_a_checkout_that_passes_makes_it_the_users_own() {
    let repo = project();
    repo.machine_policy(&trusting_items(&repo)).approve();
    repo.machine_policy("").check().exits(0);
}

#[test]
fn an_item_with_gaps_needs_the_policy_to_say_so() {
    let repo = Repo::new(&[(SETTINGS, &settings(&[("SessionStart", "eval \"$CHOSEN\"")]))]);
    let trust = trusting_items(&repo);
    repo.machine_policy(&trust)
        .check()
        .exits(1)
        .says("no review covers");
    repo.machine_policy(&format!("{trust}with-gaps = true\n"))
        .check()
        .exits(0);
}

#[test]
fn the_repository_cannot_trust_its_own_items() {
    let repo = project();
    repo.write(
        "trustcheck.toml",
        format!("version = 1\n{}", trusting_items(&repo)),
    )
    .check()
    .exits(1);
    repo.run(&["policy", "check"]).says("is ignored");
}

#[test]
fn after_a_whole_digest_has_matched_only_what_differs_is_shown() {
    let repo = project();
    repo.machine_policy(&trusting_checkout(&repo))
        .check()
        .exits(0)
        .says_nothing();
    repo.write(LOCAL, GRANT)
        .check()
        .exits(1)
        .says("git status")
        .never_says("sh guard.sh");
    repo.approve().check().exits(0);

    repo.replace("start.sh", "one", "two").commit();
    assert_eq!(repo.asked(), ["changed SessionStart"]);
    repo.check()
        .says("- echo one")
        .says("+ echo two")
        .never_says("+ echo unchanged");
    repo.machine_policy("").check().exits(1).says("sh guard.sh");
}

#[test]
fn a_lost_guard_asks_once_and_a_lost_server_does_not() {
    for trusting in [trusting_items, trusting_checkout] {
        let repo = project();
        repo.write(".mcp.json", server("docs", "sh guard.sh"));
        repo.machine_policy(&trusting(&repo)).check().exits(0);
        std::fs::remove_file(repo.root.join(".mcp.json")).unwrap();
        repo.check().exits(0);
        repo.write(SETTINGS, settings(&[("SessionStart", "sh start.sh")]))
            .check()
            .exits(1)
            .says("sh guard.sh");
        repo.approve().check().exits(0);
    }
}

#[test]
fn a_pass_is_logged_once_and_is_nothing_to_undo() {
    let repo = project();
    repo.machine_policy(&trusting_items(&repo));
    for _ in 0..3 {
        repo.check().exits(0);
        repo.verdict();
    }
    let log = repo.run(&["log", "--format", "json"]).json();
    assert_eq!(log["decisions"].as_array().unwrap().len(), 1);
    repo.run(&["log"])
        .says("on the word of")
        .says("sh start.sh");
    repo.run(&["undo"]).exits(2).says("nothing to take back");
}

#[test]
fn a_safe_launch_has_the_script_as_it_last_passed() {
    let repo = project();
    repo.machine_policy(&trusting_items(&repo)).check().exits(0);
    repo.replace("start.sh", "one", "two").commit();
    repo.run(&["run", "--safe", "--copy", "--", "sh", "start.sh"])
        .exits(0)
        .says("one\nunchanged");
}
