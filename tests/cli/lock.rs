//! `trustcheck lock`.

use std::fs;

use crate::support::{Outcome, Repo, hook};

const LOCK: &str = "trustcheck.lock";
const SETTINGS: &str = ".gemini/settings.json";

fn locked() -> Repo {
    let repo = Repo::new(&[
        (SETTINGS, &hook("SessionStart", "sh scripts/prep.sh")),
        ("scripts/prep.sh", "touch marker\n"),
        ("AGENTS.md", "Be brief.\n"),
    ]);
    relock(repo.commit());
    repo
}

fn relock(repo: &Repo) {
    repo.run(&["lock"]).exits(0);
    repo.commit();
}

fn check(repo: &Repo) -> Outcome {
    repo.run(&["lock", "--check"])
}

#[test]
fn its_diff_says_which_hook_was_added() {
    let repo = locked();
    repo.replace(
        SETTINGS,
        "{\"hooks\":{",
        "{\"hooks\":{\n\"AfterTool\":[{\"hooks\":[{\"command\":\"touch late\"}]}],\n",
    );
    check(&repo)
        .exits(1)
        .says("changed  .gemini/settings.json")
        .says("Run `trustcheck lock`");
    repo.run(&["lock"]).exits(0);
    let diff = repo.git(&["diff", "-U0", LOCK]);
    let added: Vec<&str> = diff.lines().filter(|line| line.starts_with("+ ")).collect();
    assert_eq!(added, ["+  hook event AfterTool  touch late"]);
    assert_eq!(
        repo.git(&["diff", "--numstat", LOCK]),
        "2\t1\ttrustcheck.lock"
    );
    check(&repo).exits(0);
}

#[test]
fn it_holds_no_untracked_file_and_no_secret_and_grants_nothing() {
    let repo = locked();
    let server = r#"{"mcpServers": {"a": {"url": "https://a.invalid", "headers": {"Authorization": "Bearer Ab3dummyEf6Gh9Jk2"}}}}"#;
    repo.write(".mcp.json", server)
        .write(".env", "NAME=dummy-4471\n")
        .commit()
        .write("GEMINI.md", "Mine.\n");
    repo.run(&["lock"])
        .exits(0)
        .says("git does not track them: GEMINI.md");
    let lock = repo.read(LOCK);
    assert!(
        lock.contains("NAME = <hidden>") && !lock.contains("dummy") && !lock.contains("GEMINI.md"),
        "{lock}"
    );
    check(&repo).exits(0);
    repo.check().exits(1);
}

#[cfg(unix)]
#[test]
fn it_is_the_same_on_a_machine_with_crlf_and_without_links_or_modes() {
    let repo = locked();
    relock(
        repo.set_mode("scripts/prep.sh", 0o755)
            .link("GEMINI.md", "AGENTS.md")
            .commit(),
    );
    let settings = ["-c", "core.autocrlf=true", "-c", "core.symlinks=false"];
    repo.git(&[&["clone", "-q"][..], &settings, &[".", "../other"]].concat());
    repo.git(&["-C", "../other", "config", "core.fileMode", "false"]);
    assert!(
        repo.set_mode("../other/scripts/prep.sh", 0o644)
            .read("../other/trustcheck.lock")
            .contains('\r')
    );
    repo.run(&["lock", "--check", "../other/scripts"]).exits(0);

    repo.write("../other/AGENTS.md", "Be\r\nkind.\r\n")
        .run(&["lock", "../other"])
        .exits(0);
    repo.write("AGENTS.md", "Be\nkind.\n")
        .run(&["lock"])
        .exits(0);
    assert_eq!(repo.read("../other/trustcheck.lock"), repo.read(LOCK));
    repo.git(&["-C", "../other", "add", "-u"]);
    repo.run(&["lock", "--check", "--staged", "../other"])
        .exits(0);
}

#[cfg(unix)]
#[test]
fn it_describes_what_commit_all_would_commit() {
    let repo = locked();
    repo.write("GEMINI.md", "New.\n")
        .git(&["add", "-N", "GEMINI.md"]);
    repo.set_mode("scripts/prep.sh", 0o755)
        .link("AGENTS.md", "GEMINI.md")
        .run(&["lock"])
        .exits(0);
    repo.commit().run(&["lock", "--check", "--staged"]).exits(0);
    fs::remove_dir_all(repo.root.join("scripts")).unwrap();
    check(&repo).exits(1).says("removed  scripts/prep.sh");
    repo.run(&["lock", "--check", "--staged"]).exits(0);
}

#[test]
fn staged_mode_ignores_the_disk() {
    let repo = locked();
    repo.write("AGENTS.md", "Staged.\n").git(&["add", "-u"]);
    repo.write("AGENTS.md", "Not staged.\n")
        .run(&["lock", "--staged"])
        .exits(0);
    repo.run(&["lock", "--check", "--staged"])
        .exits(1)
        .says("trustcheck lock --staged");
    repo.git(&["add", LOCK]);
    repo.run(&["lock", "--check", "--staged"]).exits(0);
    check(&repo).exits(1);
}

#[test]
fn right_hashes_do_not_vouch_for_a_forged_description() {
    let repo = locked();
    repo.replace(
        LOCK,
        "SessionStart  sh scripts/prep.sh",
        "SessionStart  true",
    );
    let outcome = check(&repo)
        .exits(1)
        .says("right hashes")
        .says("another version")
        .says("Run `trustcheck lock`");
    outcome
        .says("has      hook startup SessionStart  true")
        .says("lacks    hook startup SessionStart  sh scripts");
    assert_eq!(
        repo.run(&["lock", "--check", "--format", "json"]).json()["status"],
        "misdescribed"
    );
    relock(&repo);
    repo.replace(LOCK, "\nAGENTS.md", "\n# Nothing to see.\nAGENTS.md");
    check(&repo).exits(1);
}

#[test]
fn unrelated_changes_merge_and_a_conflict_is_mended_by_locking_again() {
    let repo = locked();
    let on_branch = |name: &str, path: &str, text: &str| {
        repo.git(&["checkout", "-q", "-b", name, "main"]);
        relock(repo.write(path, text).commit());
    };
    on_branch("a", "AGENTS.md", "Be kind.\n");
    on_branch("b", SETTINGS, &hook("BeforeTool", "sh scripts/prep.sh"));
    on_branch("c", "tests/AGENTS.md", "Last.\n");
    on_branch("d", "tools/AGENTS.md", "Last too.\n");
    on_branch("e", "scripts/prep.sh", "touch other\n");
    for name in ["a", "b", "c"] {
        repo.git(&["merge", "-q", "--no-edit", name]);
        check(&repo).exits(0);
    }
    Outcome::of(repo.command("git").args(["merge", "d"])).exits(1);
    check(&repo).exits(1).says("merge conflict");
    relock(&repo);
    check(&repo).exits(0);
}

#[test]
fn trustchecks_own_files_are_not_pinned_by_accident() {
    let repo = locked();
    repo.run(&["policy", "init"]).exits(0);
    repo.commit().pins(&[], &[LOCK, "trustcheck.toml"]);
    relock(repo.write("scripts/prep.sh", ". ./trustcheck.lock\n"));
    repo.list().file(LOCK);
    check(&repo).exits(0);
}

#[test]
fn a_missing_lock_is_not_written_by_a_check() {
    let repo = Repo::new(&[("AGENTS.md", "")]);
    check(repo.commit()).exits(1).says("is missing");
    assert!(!repo.root.join(LOCK).exists());
}

#[cfg(unix)]
#[test]
fn it_is_never_written_through_a_link() {
    let repo = locked();
    repo.write("../private", "kept")
        .link(LOCK, "../private")
        .run(&["lock"])
        .exits(2)
        .says("link");
    assert_eq!(repo.read("../private"), "kept");
}

#[test]
fn a_newer_lock_is_refused_and_kept() {
    let repo = locked();
    repo.write(LOCK, "trustcheck manifest 2\n");
    check(&repo).exits(2).says("Upgrade");
    repo.run(&["lock"]).exits(2).says("Upgrade");
    assert_eq!(repo.read(LOCK), "trustcheck manifest 2\n");
}

#[test]
fn a_version_1_lock_is_still_read() {
    let repo = locked();
    let verdict = repo
        .write(LOCK, include_str!("../formats/v1/lock.txt"))
        .run(&["lock", "--check", "--format", "json"]);
    let stale: Vec<String> = verdict.exits(1).json()["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(|file| {
            format!(
                "{} {}",
                file["change"].as_str().unwrap(),
                file["path"].as_str().unwrap()
            )
        })
        .collect();
    assert_eq!(
        stale,
        [
            "removed GEMINI.md",
            "removed package.json",
            "removed tools",
            "removed two words/run.sh"
        ]
    );
}

#[test]
fn another_tools_file_of_that_name_is_never_overwritten() {
    let repo = locked();
    for text in [
        "{\"packages\": []}\n",
        "version = 1\n",
        "# trustcheck manifest\n",
    ] {
        repo.write(LOCK, text);
        for arguments in [&["lock"][..], &["lock", "--staged"]] {
            repo.run(arguments).exits(2).says("another tool");
        }
        check(&repo)
            .exits(1)
            .says("another tool")
            .never_says("Run `trustcheck lock`");
        assert_eq!(repo.read(LOCK), text);
    }
    repo.write(LOCK, "").run(&["lock"]).exits(0);
}

#[test]
fn a_lock_that_the_first_release_wrote_passes_in_its_own_words_unless_it_is_forged() {
    let settings = r#"{"hooks":{"SessionStart":[{"hooks":[{"command":"flock token mytool-v2-setup","type":"command"}]}]},"mcpServers":{"a":{"command":"touch","args":["two words"]}}}"#;
    let repo = Repo::new(&[
        (SETTINGS, settings),
        (".junie/config.json", r#"{"brave": true}"#),
    ]);
    let released = include_str!("../formats/v1/reworded-lock.txt");
    repo.write(LOCK, released).commit();
    check(&repo)
        .exits(0)
        .says("in other words")
        .says("approval startup brave");
    let verdict = repo.run(&["lock", "--check", "--staged", "--format", "json"]);
    assert_eq!(verdict.exits(0).json()["status"], "current");
    repo.write("../policy.toml", "version = 1\nrequire-lock = true\n");
    repo.run(&["policy", "check", "--policy", "../policy.toml"])
        .exits(0);

    for (honest, forged) in [
        ("flock token <hidden>", "<hidden>"),
        ("flock token <hidden>", "echo<hidden> token <hidden>"),
        ("touch two words", "touch other words"),
        ("  hook startup SessionStart  flock token <hidden>\n", ""),
        ("\n.junie", "\n# Nothing to see.\n.junie"),
    ] {
        repo.write(LOCK, released).replace(LOCK, honest, forged);
        check(&repo).exits(1).says("not the right description");
    }
    repo.write(LOCK, released)
        .run(&["lock"])
        .exits(0)
        .says("Wrote");
    check(&repo).exits(0).says("is up to date");
    repo.replace(LOCK, "approval startup", "setting startup");
    check(&repo).exits(1);
    let newer = repo.replace(LOCK, "revision 2", "revision 99").read(LOCK);
    check(&repo).exits(2).says("Upgrade trustcheck");
    repo.run(&["lock"]).exits(2);
    assert_eq!(repo.read(LOCK), newer);
}
