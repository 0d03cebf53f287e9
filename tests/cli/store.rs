//! Approvals on a failing machine: nothing is lost, and nothing is granted.

use std::fs;
use std::path::PathBuf;
use std::process::Stdio;

use crate::support::{BINARY, Listing, Outcome, Repo, files_under};

fn approved() -> Repo {
    let repo = Repo::new(&[("GEMINI.md", "First.\n")]);
    repo.approve();
    repo
}

fn record(repo: &Repo) -> PathBuf {
    files_under(&repo.store.join("checkouts")).remove(0)
}

#[test]
fn many_runs_at_once_lose_no_approval() {
    // Worktrees share one record, so every run rewrites the same file.
    let repo = approved();
    repo.commit();
    let prepare = |n: usize| {
        let folder = format!("../tree{n}");
        repo.git(&["worktree", "add", "-q", &folder]);
        repo.write(format!("{folder}/GEMINI.md"), format!("Number {n}.\n"));
        let digest = repo.run(&["list", &folder, "--format", "json"]).json()["digest"]
            .as_str()
            .unwrap()
            .to_owned();
        (folder, digest)
    };
    let trees: Vec<_> = (0..16).map(prepare).collect();
    let start = |(folder, digest): &(String, String)| {
        repo.command(BINARY)
            .args(["approve", "-q", folder, "--digest", digest])
            .spawn()
            .unwrap()
    };
    for mut run in trees.iter().map(start).collect::<Vec<_>>() {
        repo.check().exits(0);
        assert!(run.wait().unwrap().success());
    }
    for (folder, _) in &trees {
        repo.run(&[folder]).exits(0);
    }
}

#[test]
fn a_damaged_record_grants_nothing_and_is_kept_until_revoked() {
    let repo = approved();
    let (file, whole) = (record(&repo), fs::read_to_string(record(&repo)).unwrap());
    for damaged in [
        "",
        "null",
        &whole[..whole.len() / 2],
        &whole.replace("blocked", "blockeb"),
        &whole.replace("\"number\":1", "\"number\":2"),
        &whole.replace("widget", "gadget"),
    ] {
        fs::write(&file, damaged).unwrap();
        repo.check()
            .exits(2)
            .says("damaged")
            .says("trustcheck revoke");
        repo.run(&["approve", "--digest", repo.list().digest()])
            .exits(2);
        assert_eq!(fs::read_to_string(&file).unwrap(), damaged);
    }
    repo.run(&["revoke"]).exits(0);
    repo.check().exits(1);
    repo.approve().check().exits(0);
}

#[test]
fn damaged_text_costs_only_the_diff() {
    let repo = approved();
    fs::write(files_under(&repo.store.join("snapshots")).remove(0), "{").unwrap();
    repo.check().exits(0);
    repo.write("GEMINI.md", "Second.\n")
        .check()
        .exits(1)
        .says("the approved text is lost");
}

#[test]
fn a_newer_store_is_refused_and_never_overwritten() {
    let repo = approved();
    let digest = repo.list().digest().to_owned();
    for file in files_under(&repo.store) {
        fs::write(
            &file,
            fs::read_to_string(&file)
                .unwrap()
                .replacen("\"version\":", "\"version\":9", 1),
        )
        .unwrap();
    }
    let before = repo.stored();
    for command in [
        &["."][..],
        &["approve", "--digest", &digest],
        &["deny"],
        &["revoke"],
        &["status"],
    ] {
        repo.run(command).exits(2).says("Upgrade trustcheck");
    }
    repo.run(&["prune"]);
    assert_eq!(repo.stored(), before);
}

/// A checkout whose approval an earlier release wrote, and its root as a JSON string.
fn approved_by_version_1() -> (Repo, String) {
    let repo = approved();
    let samples = [
        include_str!("../formats/v1/record.json"),
        include_str!("../formats/v1/snapshot.json"),
    ];
    let root = repo.run(&["--format", "json"]).json()["root"].to_string();
    for (file, sample) in [
        record(&repo),
        files_under(&repo.store.join("snapshots")).remove(0),
    ]
    .iter()
    .zip(samples)
    {
        fs::write(file, sample.replace("\"/home/user/widget\"", &root)).unwrap();
    }
    (repo, root)
}

#[test]
fn an_approval_from_before_there_were_items_gives_each_a_state() {
    assert!(!include_str!("../formats/v1/snapshot.json").contains("\"items\""));
    let (repo, _) = approved_by_version_1();
    let states = |code| Listing(repo.run(&["--format", "json"]).exits(code).json()).states();
    assert_eq!(states(0), ["trusted GEMINI.md"]);
    repo.write("AGENTS.md", "More.\n");
    assert_eq!(states(1), ["new AGENTS.md", "trusted GEMINI.md"]);
    repo.write("GEMINI.md", "Second.\n");
    assert_eq!(states(1), ["changed GEMINI.md", "new AGENTS.md"]);
}

#[test]
fn a_hook_and_its_scripts_keep_the_digest_that_version_1_approved() {
    let settings =
        r#"{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "sh a.sh"}]}]}}"#;
    let repo = Repo::new(&[
        (".gemini/settings.json", settings),
        ("GEMINI.md", "First.\n"),
        ("a.sh", ". ./lib.sh\n"),
        ("lib.sh", "touch marker\n"),
    ]);
    assert_eq!(
        repo.list().digest(),
        "sha256:bd7e610fb5f15dcfb1ce7f9f14207c7f90783e25daa2008dd3781966d879c842"
    );
}

#[test]
fn a_version_1_store_still_opens() {
    let (repo, root) = approved_by_version_1();
    repo.check().exits(0);
    repo.write("GEMINI.md", "Second.\n")
        .check()
        .exits(1)
        .says("3 Mar 2026")
        .says("- First.");
    fs::write(
        record(&repo),
        include_str!("../formats/v1/denied.json").replace("\"/home/user/widget\"", &root),
    )
    .unwrap();
    repo.check().exits(3);
}

#[test]
fn a_store_that_the_repository_controls_is_refused() {
    let repo = approved();
    let with_store =
        |store: PathBuf| Outcome::of(repo.command(BINARY).env("TRUSTCHECK_HOME", store));
    with_store(repo.root.join("not/there/yet"))
        .exits(2)
        .says("lies inside");
    with_store("store".into()).exits(2).says("relative");
    with_store(repo.root.join("../store")).exits(0);
    #[cfg(unix)]
    {
        repo.link("out", "../store").link("../in", "widget/.git");
        with_store(repo.root.join("out"))
            .exits(2)
            .says("lies inside");
        with_store(repo.home.join("in/store"))
            .exits(2)
            .says("lies inside");
    }
}

#[test]
fn a_home_that_cannot_be_written_says_so() {
    let repo = Repo::new(&[("GEMINI.md", "First.\n")]);
    fs::create_dir_all(repo.store.join("lock")).unwrap();
    repo.run(&["approve", "--digest", repo.list().digest()])
        .exits(2)
        .says("cannot write")
        .says("TRUSTCHECK_HOME");
    repo.check().exits(1);
}

#[test]
fn a_missing_home_trusts_nothing() {
    let repo = approved();
    let without_home =
        |home: PathBuf| Outcome::of(repo.command(BINARY).env("TRUSTCHECK_HOME", home));
    without_home(repo.home.join("gone")).exits(1);
    assert_ne!(without_home(repo.home.join(".gitconfig/below")).code, 0);
}

#[cfg(unix)]
#[test]
fn a_write_that_runs_out_of_room_keeps_what_was_there() {
    let repo = approved();
    let before = repo.stored();
    let digest = repo
        .write("GEMINI.md", "A long text.\n".repeat(1000))
        .list()
        .digest()
        .to_owned();
    let limited = "trap '' XFSZ; ulimit -f 1; exec \"$0\" approve --digest \"$1\"";
    Outcome::of(repo.command("sh").args(["-c", limited, BINARY, &digest]))
        .exits(2)
        .says("Your approvals are as they were");
    assert_eq!(repo.stored(), before);
    repo.check().exits(1);
}

#[test]
fn a_closed_pipe_keeps_the_exit_code() {
    let repo = approved();
    repo.write("GEMINI.md", "Second.\n");
    for (arguments, code) in [
        (&["."][..], 1),
        (&["diff", "--format", "json"], 1),
        (&["list"], 0),
        (&["nowhere"], 2),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let status = repo
            .command(BINARY)
            .args(arguments)
            .stderr(writer.try_clone().unwrap())
            .stdout(Stdio::from(writer))
            .status();
        assert_eq!(status.unwrap().code(), Some(code), "{arguments:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_is_lost_is_an_error() {
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    Outcome::of(approved().command(BINARY).arg("list").stdout(full))
        .exits(2)
        .says("cannot write the output");
}

#[test]
fn a_review_says_when_an_upgrade_may_be_why_a_file_is_new() {
    let note = "Another version of trustcheck took that approval";
    let (repo, _) = approved_by_version_1();
    repo.write("GEMINI.md", "Second.\n")
        .check()
        .exits(1)
        .never_says(note);
    repo.write("AGENTS.md", "More.\n")
        .check()
        .exits(1)
        .says(note);
    repo.approve()
        .write("CLAUDE.md", "")
        .check()
        .exits(1)
        .never_says(note);
}
