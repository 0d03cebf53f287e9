//! A trusted check skips the analysis only while nothing that the analysis looked at has changed.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::references::with_hook;
use crate::support::{Repo, files_under};

fn approved() -> Repo {
    let repo = with_hook(
        "sh a.sh",
        &[
            ("a.sh", "for part in parts/*; do sh \"$part\"; done\n"),
            ("parts/one", "touch marker\n"),
            ("notes.txt", ""),
        ],
    );
    repo.approve().check().exits(0);
    repo
}

fn receipt_of(repo: &Repo) -> PathBuf {
    let receipts = files_under(&repo.store.join("receipts"));
    assert_eq!(receipts.len(), 1);
    receipts[0].clone()
}

fn read_json(file: &PathBuf) -> Value {
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_seen() {
    let repo = approved();
    let file = repo.root.join("parts/one");
    let modified = fs::metadata(&file).unwrap().modified().unwrap();
    repo.write("parts/one", "touch market\n");
    let opened = fs::File::options().write(true).open(&file).unwrap();
    opened.set_modified(modified).unwrap();
    repo.check().exits(1).says("parts/one");
}

#[test]
fn a_new_file_is_seen() {
    approved().write("parts/two", "").check().exits(1);
    approved().write("docs/AGENTS.md", "").check().exits(1);
}

#[cfg(unix)]
#[test]
fn a_new_mode_and_a_new_link_target_are_seen() {
    approved().set_mode("parts/one", 0o755).check().exits(1);
    let repo = approved();
    repo.link("parts/two", "one").approve().check().exits(0);
    fs::remove_file(repo.root.join("parts/two")).unwrap();
    repo.link("parts/two", "../notes.txt").check().exits(1);
}

#[test]
fn a_new_policy_is_applied() {
    let repo = approved();
    let policy = "version = 1\n[[deny]]\nkind = \"hook\"\n";
    repo.write(repo.store.join("policy.toml"), policy);
    repo.check().says("against policy");
}

#[test]
fn a_receipt_grants_nothing_once_the_checkout_is_denied() {
    let repo = approved();
    repo.run(&["deny"]).exits(0);
    repo.check().says("denied");
}

#[test]
fn revoking_removes_the_receipt() {
    let repo = approved();
    let receipt = receipt_of(&repo);
    repo.run(&["revoke"]).exits(0);
    assert!(!receipt.exists());
}

#[test]
fn the_receipt_is_renewed_only_when_it_no_longer_holds() {
    let repo = approved();
    let file = receipt_of(&repo);
    let mut marked = read_json(&file);
    marked["mark"] = true.into();
    fs::write(&file, marked.to_string()).unwrap();

    repo.write("notes.txt", "Not pinned.").check().exits(0);
    assert_eq!(read_json(&file), marked);
    repo.write("more-notes.txt", "").check().exits(0);
    assert!(read_json(&file).get("mark").is_none());
}

#[test]
fn a_damaged_receipt_is_replaced_and_a_newer_one_is_left() {
    let repo = approved();
    let file = receipt_of(&repo);
    fs::write(&file, "{").unwrap();
    repo.check().exits(0);
    assert_eq!(read_json(&file)["version"], 1);

    fs::write(&file, r#"{"version": 2}"#).unwrap();
    repo.check().exits(0);
    assert_eq!(read_json(&file)["version"], 2);
}

#[test]
fn an_edit_is_seen_whichever_thread_hashes_the_file() {
    let repo = approved();
    let parts: Vec<String> = (0..70).map(|it| format!("parts/{it:02}")).collect();
    for part in &parts {
        repo.write(part, "touch marker\n");
    }
    repo.approve().check().exits(0);
    for part in parts.iter().step_by(9) {
        repo.write(part, "touch market\n");
        repo.check().exits(1).says(part);
        repo.write(part, "touch marker\n");
        repo.check().exits(0);
    }
}
