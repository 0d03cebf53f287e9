//! Places that a sweep could pass over, and so count as clean.

use std::fs;

use crate::support::{Outcome, Repo};

/// A repository whose branch `fix/HEAD` alone has the worm.
fn with_hidden_worm(init_options: &[&str]) -> Repo {
    let repo = Repo::plain(&[("notes.txt", "One.\n")]);
    repo.git(&[&["init", "-q", "-b", "main"], init_options].concat());
    repo.commit().git(&["switch", "-qc", "fix/HEAD"]);
    repo.write(
        ".gemini/settings.json",
        crate::support::hook("SessionStart", "node setup.mjs"),
    )
    .commit()
    .git(&["switch", "-q", "main"]);
    repo
}

fn sweep(repo: &Repo, folder: &str) -> Outcome {
    repo.run(&["sweep", folder, "--branches", "--command", "*setup.mjs*"])
}

#[test]
fn a_branch_that_is_named_like_a_pointer_is_read() {
    for options in [&[][..], &["--object-format=sha256"]] {
        sweep(&with_hidden_worm(options), ".")
            .exits(3)
            .says("fix/HEAD");
    }
}

#[test]
fn a_detached_head_is_read() {
    let repo = with_hidden_worm(&[]);
    repo.git(&["switch", "-q", "--detach", "fix/HEAD"]);
    repo.git(&["branch", "-qD", "fix/HEAD"]);
    fs::remove_dir_all(repo.root.join(".gemini")).unwrap();
    sweep(&repo, ".").exits(3);
}

#[test]
fn a_damaged_branch_or_bare_repository_is_an_error() {
    let repo = with_hidden_worm(&[]);
    repo.git(&["clone", "-q", "--bare", ".", "../bare/copy.git"]);
    sweep(repo.write(".git/refs/heads/fix/HEAD", "junk\n"), ".")
        .exits(2)
        .says("fix/HEAD");
    fs::remove_file(repo.home.join("bare/copy.git/HEAD")).unwrap();
    sweep(&repo, "../bare").exits(2).says("copy.git");
}

#[test]
fn clones_are_found_in_a_named_folder_behind_a_link_and_at_home() {
    let repo = with_hidden_worm(&[]);
    repo.git(&["init", "-q", "../outer"]);
    repo.git(&["clone", "-q", ".", "../outer/node_modules/inner"]);
    sweep(&repo, "../outer/node_modules").exits(3);
    sweep(
        repo.link("../links/src", "../outer/node_modules"),
        "../links",
    )
    .exits(3);

    let dotted = with_hidden_worm(&[]);
    fs::rename(dotted.root.join(".git"), dotted.home.join(".git")).unwrap();
    let mut command = dotted.command(crate::support::BINARY);
    Outcome::of(command.args(["sweep", "..", "--branches", "--command", "*setup.mjs*"])).exits(3);
}

#[test]
fn a_warning_is_not_called_no_match() {
    let repo = with_hidden_worm(&[]);
    repo.write(
        "../warn.toml",
        "version = 1\nmode = 'warn'\n[[deny]]\nkind = 'hook'\n",
    );
    repo.run(&["sweep", "--branches", "--policy", "../warn.toml"])
        .exits(0)
        .says("1 with warnings");
}
