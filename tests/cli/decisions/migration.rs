//! A store that the released version 1 wrote for [`project`]: it approved `main`, and then a
//! branch with other instructions and a further hook.

use std::fs;

use super::{LOCAL, SETTINGS, grants, hooks, project};
use crate::support::{Repo, files_under};

const RECORD: &str = include_str!("../../formats/v1/branches/record.json");
const SNAPSHOTS: [&str; 2] = [
    include_str!("../../formats/v1/branches/main.json"),
    include_str!("../../formats/v1/branches/feature.json"),
];

fn approved_by_version_1() -> Repo {
    let repo = project();
    repo.approve().switch(&["-c", "feature"]);
    let more = hooks(&[
        ("SessionStart", "sh start.sh"),
        ("PreToolUse", "sh guard.sh"),
        ("Stop", "touch marker"),
    ]);
    repo.write(SETTINGS, more.to_string())
        .write("CLAUDE.md", "Be long.\n")
        .commit()
        .approve();
    // Those approvals only show where the files go.
    let root = repo.run(&["--format", "json"]).json()["root"].to_string();
    let record = files_under(&repo.store.join("checkouts")).remove(0);
    fs::write(record, RECORD.replace("\"/home/user/widget\"", &root)).unwrap();
    for file in files_under(&repo.store.join("snapshots")) {
        let digest = format!("sha256:{}", file.file_stem().unwrap().display());
        fs::write(
            &file,
            SNAPSHOTS.iter().find(|it| it.contains(&digest)).unwrap(),
        )
        .unwrap();
    }
    fs::remove_dir_all(repo.store.join("receipts")).unwrap();
    repo
}

#[test]
fn both_branches_stay_trusted_through_the_first_new_decision() {
    let repo = approved_by_version_1();
    repo.check().exits(0).says_nothing();
    repo.write(LOCAL, grants(&["Bash(ls)"]));
    assert_eq!(repo.open_items(), ["new permissions.allow"]);
    repo.approve()
        .switch(&["main"])
        .check()
        .exits(0)
        .says_nothing();
    repo.switch(&["feature"]).remove(LOCAL).check().exits(0);
    let log = repo.run(&["log", "--format", "json"]).json();
    assert_eq!(log["decisions"].as_array().unwrap().len(), 3);
}

#[test]
fn its_text_still_gives_the_diff_and_its_losses_still_ask() {
    let repo = approved_by_version_1();
    repo.write("lib.sh", "echo two\n")
        .check()
        .exits(1)
        .says("- echo one")
        .never_says("guard.sh");
    repo.write("lib.sh", "echo one\n")
        .remove("CLAUDE.md")
        .check()
        .exits(1)
        .says("CLAUDE.md");
    repo.write("CLAUDE.md", "Be long.\n")
        .remove("lib.sh")
        .check()
        .exits(1)
        .says("lib.sh");
    repo.write("lib.sh", "echo one\n").write(
        SETTINGS,
        hooks(&[("SessionStart", "sh start.sh")]).to_string(),
    );
    repo.check().exits(1).says("sh guard.sh");
}

#[test]
fn one_of_its_approvals_can_be_taken_back() {
    let repo = approved_by_version_1();
    repo.run(&["undo"]).exits(0);
    repo.check().exits(1).says("touch marker");
    repo.switch(&["main"]).check().exits(0);
}

#[test]
fn without_its_text_it_still_approves_its_digests_and_nothing_else() {
    let repo = approved_by_version_1();
    fs::remove_dir_all(repo.store.join("snapshots")).unwrap();
    repo.check().exits(0);
    fs::remove_dir_all(repo.root.join(".claude")).unwrap();
    repo.remove("CLAUDE.md").check().exits(1);
}

#[test]
fn a_record_of_version_2_keeps_its_trust_and_its_block() {
    let repo = Repo::new(&[("CLAUDE.md", "Be brief.\n"), ("AGENTS.md", "Be kind.\n")]);
    let root = repo.approve().run(&["--format", "json"]).json()["root"].to_string();
    let record = files_under(&repo.store.join("checkouts")).remove(0);
    let old = include_str!("../../formats/v2/record.json");
    fs::write(record, old.replace("\"/home/user/widget\"", &root)).unwrap();
    assert_eq!(repo.open_items(), ["blocked AGENTS.md"]);
    repo.write("GEMINI.md", "More.\n").approve();
    assert_eq!(repo.open_items(), ["blocked AGENTS.md"]);
}
