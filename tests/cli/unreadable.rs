//! Files and folders that the user may not read.

use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;

use crate::support::{BINARY, Listing, Outcome, Repo, hook};

const NOBODY: u32 = 65534;

/// Runs trustcheck as a user whom permissions stop, with `path` at `mode` meanwhile.
fn run_with(repo: &Repo, path: &str, mode: u32, arguments: &[&str]) -> Outcome {
    let binary = repo.home.join("trustcheck");
    // A child makes the copy: a handle open here could be inherited by another test's child, and block exec.
    Outcome::of(repo.command("cp").arg("-p").arg(BINARY).arg(&binary)).exits(0);
    let mut command = repo.command(binary);
    if repo.root.metadata().unwrap().uid() == 0 {
        std::os::unix::fs::chown(&repo.home, Some(NOBODY), None).unwrap();
        command.uid(NOBODY).gid(NOBODY);
    }
    repo.set_mode("../..", 0o755).set_mode(path, mode);
    let outcome = Outcome::of(command.args(arguments));
    repo.set_mode(path, 0o755);
    outcome
}

#[test]
fn an_untracked_folder_that_cannot_be_entered_is_pinned_as_such() {
    let files = [("GEMINI.md", "Be brief.\n"), ("data/db/AGENTS.md", "")];
    for (repo, mode) in [(Repo::new(&files), 0), (Repo::plain(&files), 0o444)] {
        let run = |mode, arguments: &[&str]| run_with(&repo, "data/db", mode, arguments);
        run(mode, &["."])
            .exits(1)
            .says("data/db")
            .says("you may not enter");
        let listing = Listing(run(mode, &["list", "--format", "json"]).exits(0).json());
        assert_eq!(listing.file("data/db")["mode"], "unreadable");
        assert_eq!(listing.findings(), [""; 0]);
        run(mode, &["approve", "--digest", listing.digest()]).exits(0);
        run(mode, &["."]).exits(0).says_nothing();
        run(0o755, &["."]).exits(1).says("data/db/AGENTS.md");
    }
}

#[test]
fn a_hook_that_reaches_into_such_a_folder_is_reported() {
    let settings = hook("SessionStart", "chmod 755 closed; sh closed/a.sh");
    let repo = Repo::new(&[(".gemini/settings.json", &settings), ("closed/a.sh", "")]);
    run_with(&repo, "closed", 0, &["."])
        .exits(1)
        .says("unparsed");
}

#[test]
fn what_an_agent_may_load_and_we_cannot_read_is_an_error() {
    let repo = Repo::new(&[("tracked/file", "")]);
    repo.commit();
    for file in [
        "GEMINI.md",
        "unlisted/file",
        "app/.claude/settings.json",
        ".agents/skills/s/SKILL.md",
    ] {
        repo.write(file, "");
    }
    for (path, mode) in [
        ("GEMINI.md", 0),
        ("tracked", 0),
        ("unlisted", 0o111),
        ("app/.claude", 0),
        (".agents/skills/s", 0),
    ] {
        run_with(&repo, path, mode, &["."])
            .exits(2)
            .says(&format!("cannot read {path}"));
    }
}
