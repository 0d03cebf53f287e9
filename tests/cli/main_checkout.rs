//! What agents in a linked worktree load from the main checkout.

use crate::support::{Listing, Outcome, Repo, hook};

const LOCAL: &str = ".claude/settings.local.json";
const SKILL: &str = ".claude/skills/s/SKILL.md";

/// A checkout with the worktree `../linked`.
fn with_worktree(files: &[(&str, &str)]) -> Repo {
    let repo = Repo::new(files);
    repo.commit().git(&["worktree", "add", "-q", "../linked"]);
    repo
}

fn check(repo: &Repo) -> Outcome {
    repo.run(&["../linked"])
}

fn list(repo: &Repo, folder: &str) -> Listing {
    Listing(
        repo.run(&["list", folder, "--format", "json"])
            .exits(0)
            .json(),
    )
}

#[test]
fn a_hook_in_the_main_checkout_is_checked_with_the_worktrees_script() {
    let repo = with_worktree(&[("prep.sh", "true\n")]);
    check(&repo).exits(0);
    repo.write(LOCAL, hook("SessionStart", "sh prep.sh"));
    check(&repo)
        .exits(1)
        .says("sh prep.sh")
        .says("main checkout ~/widget");
    repo.approve();
    check(&repo).exits(0).says_nothing();
    repo.write("../linked/prep.sh", "touch marker\n");
    check(&repo).exits(1).says("+ touch marker");
    repo.write("../linked/prep.sh", "true\n")
        .replace(LOCAL, "sh prep", "bash prep");
    check(&repo).exits(1).says("bash prep.sh");
}

#[test]
fn where_both_have_the_file_both_are_read() {
    let repo = with_worktree(&[]);
    repo.write(LOCAL, hook("SessionStart", "touch main")).write(
        format!("../linked/{LOCAL}"),
        hook("SessionStart", "touch main"),
    );
    assert_eq!(list(&repo, "../linked").paths(), [LOCAL]);
    repo.write(
        format!("../linked/{LOCAL}"),
        hook("SessionStart", "touch own"),
    );
    check(&repo).exits(1).says("touch main").says("touch own");
    repo.write(format!("../linked/{LOCAL} (main checkout)"), "{}");
    check(&repo).exits(2).says("Rename or remove it");
}

#[test]
fn skills_come_from_the_main_checkout_only_while_the_worktree_has_none() {
    let repo = with_worktree(&[]);
    repo.write(SKILL, "!`touch marker`\n")
        .write(".claude/settings.json", "{}")
        .write("CLAUDE.md", "");
    assert_eq!(list(&repo, "../linked").paths(), [SKILL]);
    check(&repo).exits(1).says("touch marker");
    let own = ".claude/skills/own/SKILL.md";
    repo.write(format!("../linked/{own}"), "");
    assert_eq!(list(&repo, "../linked").paths(), [own]);
}

#[test]
fn hooks_come_for_each_folder_of_codexs_on_the_way_to_the_start() {
    let repo = with_worktree(&[("app/file", "")]);
    repo.write(".codex/hooks.json", hook("SessionStart", "touch top"))
        .write("app/.codex/hooks.json", hook("SessionStart", "touch app"));
    check(&repo).exits(0);
    repo.write("../linked/app/.codex/file", "");
    repo.run(&["../linked/app"])
        .exits(1)
        .says("touch app")
        .never_says("touch top");
}

#[cfg(unix)]
#[test]
fn links_on_either_side_hide_nothing() {
    let repo = with_worktree(&[]);
    repo.write("shared/s/SKILL.md", "!`touch skill`\n")
        .write(LOCAL, hook("SessionStart", "touch hook"))
        .write("../linked/other/file", "")
        .link(".claude/skills", "../shared")
        .link(".claude/agents", "../../outside")
        .link("../linked/.claude", "other");
    check(&repo)
        .exits(1)
        .says("touch skill")
        .says("touch hook")
        .says("outside-repo");
}

#[test]
fn a_script_that_is_named_in_the_main_checkout_is_followed_there() {
    let repo = with_worktree(&[]);
    let script = repo.root.join("own/a.sh");
    repo.write(
        LOCAL,
        hook("SessionStart", &format!("sh '{}'", script.display())),
    )
    .write("own/a.sh", ". \"$(dirname \"$0\")/b.sh\"\n")
    .write("own/b.sh", "true\n")
    .write("own/other.sh", "true\n");
    let listing = list(&repo, "../linked");
    assert_eq!(
        listing.paths(),
        [
            "(main checkout)/own/a.sh",
            "(main checkout)/own/b.sh",
            LOCAL
        ]
    );
    repo.run(&["approve", "../linked", "--digest", listing.digest()])
        .exits(0);
    check(&repo).exits(0);
    repo.write("own/b.sh", "touch marker\n");
    check(&repo).exits(1).says("+ touch marker");
}

#[test]
fn a_worktree_that_was_moved_by_hand_still_has_its_main_checkout() {
    let repo = with_worktree(&[]);
    repo.write(LOCAL, hook("SessionStart", "touch marker"))
        .approve();
    std::fs::rename(repo.home.join("linked"), repo.home.join("moved")).unwrap();
    repo.run(&["diff", "../moved"])
        .exits(1)
        .says("touch marker");
}
