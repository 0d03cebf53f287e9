//! `log` and `undo`.

use super::{LOCAL, grants, project};

#[test]
fn the_log_has_each_decision_with_its_commit_and_items() {
    let repo = project();
    repo.run(&["log"]).exits(0).says("nothing");
    repo.approve()
        .write(LOCAL, grants(&["Bash(ls)"]))
        .approve()
        .approve();
    let commit = repo.git(&["rev-parse", "HEAD"]);
    let log = repo.run(&["log", "--format", "json"]).json();
    let decisions = log["decisions"].as_array().unwrap();
    assert_eq!(
        decisions.len(),
        2,
        "an approval that changes nothing is not logged"
    );
    assert_eq!(
        (&decisions[0]["number"], &decisions[0]["commit"]),
        (&2.into(), &commit.as_str().into())
    );
    assert_eq!(
        decisions[0]["items"][0]["digest"],
        repo.item("permissions.allow").as_str()
    );
    assert_eq!(decisions[1]["items"].as_array().unwrap().len(), 4);
    repo.git(&["pack-refs", "--all"]);
    repo.run(&["deny"]);
    let text = repo.run(&["log"]).says("denied").says("Bash(ls)").stdout;
    assert_eq!(text.matches(&commit[..10]).count(), 3);
}

#[test]
fn a_mistaken_yes_is_taken_back_and_the_rest_stays() {
    let repo = project();
    repo.approve()
        .write("lib.sh", "touch marker\n")
        .approve()
        .check()
        .exits(0);
    repo.run(&["undo"]).exits(0).says("sh start.sh");
    repo.check()
        .exits(1)
        .says("+ touch marker")
        .says("- echo one");
    assert_eq!(repo.open_items(), ["changed SessionStart"]);
    repo.write("lib.sh", "echo one\n").check().exits(0);
    repo.run(&["undo"]).exits(0);
    assert_eq!(repo.status(), "unapproved");
    repo.run(&["undo"]).exits(2).says("nothing to take back");
}

#[test]
fn an_earlier_decision_is_taken_back_although_a_later_one_approved_the_whole() {
    let repo = project();
    repo.approve().write("lib.sh", "touch marker\n").approve();
    repo.write("CLAUDE.md", "Be long.\n").approve();
    repo.run(&["undo", "2"]).exits(0);
    assert_eq!(repo.open_items().len(), 1);
    repo.check().exits(1).says("sh start.sh");
    repo.run(&["diff"])
        .says("touch marker")
        .never_says("Be long.");
    repo.run(&["undo", "2"]).exits(2);
    repo.run(&["log"]).says("taken back by 4");
}

#[test]
fn an_accepted_loss_is_taken_back_although_a_later_answer_lacks_the_item() {
    let repo = project();
    repo.approve().remove("CLAUDE.md").approve();
    repo.write("lib.sh", "echo two\n").approve();
    repo.run(&["undo", "2"]).exits(0);
    assert_eq!(repo.open_items(), ["removed CLAUDE.md"]);
    repo.approve()
        .write("lib.sh", "echo one\n")
        .check()
        .exits(0);
}

#[test]
fn a_denial_and_a_block_are_taken_back_too() {
    let repo = project();
    repo.approve().run(&["deny"]).exits(0);
    repo.run(&["undo"]).exits(0);
    repo.check().exits(0);
    repo.run(&["block", "--item", &repo.item("tidy")]).exits(0);
    repo.run(&["undo", "."]).exits(0);
    repo.check().exits(0);
}
