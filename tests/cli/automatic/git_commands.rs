//! What the hook says during each of git's commands.

use super::{CHANGED, UNAPPROVED, hooked, script};
use crate::support::Repo;

/// `~/widget` upstream, the global hook, and an approved clone in `~/clone`.
fn cloned() -> Repo {
    let repo = hooked();
    repo.sh(
        "",
        "trustcheck hook install --global && git clone -q widget clone",
    )
    .exits(0);
    repo.approve_in("clone");
    repo
}

#[test]
fn a_fresh_clone_reports_and_its_last_line_works_from_where_the_user_is() {
    let repo = hooked();
    repo.sh("", "trustcheck hook install --global").exits(0);
    let clone = repo
        .sh("", "git clone -q widget 'my clone'")
        .exits(0)
        .says_once(UNAPPROVED)
        .says("sh warm.sh");
    assert_eq!(clone.stdout, "");
    repo.sh(
        "",
        clone
            .stderr
            .lines()
            .last()
            .unwrap()
            .split_once("run: ")
            .unwrap()
            .1,
    )
    .exits(0);
    repo.sh("my clone", "trustcheck && git switch -qc other")
        .exits(0)
        .says_nothing();
    assert!(
        repo.has("my clone/.git/info/exclude"),
        "the stock template was lost"
    );
    repo.sh("", "git config --global core.hooksPath").exits(1);
}

#[test]
fn a_clone_with_nothing_to_trust_says_nothing_even_on_a_terminal() {
    let repo = Repo::new(&[("README.md", "")]);
    repo.commit()
        .sh("", "trustcheck hook install --global")
        .exits(0);
    repo.on_terminal("", "git clone -q widget clone")
        .finish()
        .exits(0)
        .says_nothing();
}

#[test]
fn a_pull_says_nothing_until_it_changes_something_pinned() {
    let repo = cloned();
    repo.write("notes.txt", "two\n")
        .commit()
        .sh("clone", "git pull -q")
        .exits(0)
        .says_nothing();
    repo.write("warm.sh", "touch marker\n").commit();
    repo.sh("clone/.gemini", "git pull -q")
        .exits(0)
        .says_once(CHANGED)
        .says("+ touch marker");
}

#[test]
fn switching_reports_only_a_branch_that_is_not_approved() {
    let repo = hooked();
    repo.approve().run(&["hook", "install"]).exits(0);
    repo.sh("widget", "git switch -qc other")
        .exits(0)
        .says_nothing();
    repo.write("AGENTS.md", "Be long.\n")
        .commit()
        .sh("widget", "git switch -q main")
        .exits(0)
        .says_nothing();
    repo.sh("widget", "git switch -q other")
        .exits(0)
        .says(CHANGED)
        .says("AGENTS.md");
}

#[test]
fn a_clone_asks_on_a_terminal_although_git_gives_the_hook_no_input() {
    let repo = hooked();
    repo.sh("", "trustcheck hook install --global").exits(0);
    repo.on_terminal("", "git clone -q widget refused")
        .answer("n\n")
        .finish()
        .exits(0)
        .says("Not approved");
    repo.on_terminal("", "git clone -q widget accepted")
        .answer("y\n")
        .finish()
        .exits(0)
        .says("Approved");
    repo.sh("", "trustcheck refused").exits(1);
    repo.sh("", "trustcheck accepted").exits(0);
}

#[test]
fn it_never_waits_for_someone_who_is_not_there() {
    let repo = hooked();
    repo.run(&["hook", "install"]).exits(0);
    for unattended in [
        "git checkout -q main 2>&1 | cat",
        "CI=true git checkout -q main",
        "GIT_TERMINAL_PROMPT=0 git checkout -q main",
        "set -m; git checkout -q main & wait $!",
    ] {
        repo.on_terminal("widget", unattended)
            .finish()
            .exits(0)
            .says(UNAPPROVED)
            .never_says("Trust this?");
    }
    let mut ignored = repo.on_terminal("widget", "TRUSTCHECK_HOOK_TIMEOUT=1 git checkout -q main");
    ignored
        .finish()
        .exits(0)
        .says("Trust this?")
        .says("Not approved");
    repo.check().exits(1);
}

#[test]
fn a_rebase_asks_once_at_its_end() {
    for backend in ["--merge", "--apply"] {
        let repo = cloned();
        repo.write("warm.sh", "touch marker\n").commit();
        repo.sh(
            "clone",
            "echo mine > mine.txt && git add -A && git commit -qm Mine && git fetch -q",
        )
        .exits(0);
        let mut rebase = repo.on_terminal("clone", &format!("git rebase -q {backend} origin/main"));
        rebase.wait_for("[d]etails ");
        assert!(
            repo.has("clone/mine.txt"),
            "it asked before the last commit was replayed"
        );
        rebase
            .press("y\n")
            .finish()
            .exits(0)
            .says_once("Trust this?");
        repo.sh("clone", "trustcheck").exits(0);
    }
}

#[test]
fn a_rebase_that_stops_at_a_conflict_warns_without_asking() {
    let repo = cloned();
    repo.write("warm.sh", "touch marker\n")
        .write("notes.txt", "theirs\n")
        .commit();
    repo.sh("clone", "echo mine > notes.txt && git commit -qam Mine")
        .exits(0);
    repo.on_terminal("clone", "git pull -q --rebase")
        .finish()
        .exits(1)
        .says("is not trusted")
        .never_says("Trust this?");
    repo.sh(
        "clone",
        "git add -A && GIT_EDITOR=true git rebase --continue",
    )
    .exits(0)
    .says("+ touch marker");
}

#[test]
fn a_rebase_with_nothing_to_replay_is_not_missed() {
    let repo = cloned();
    repo.write("warm.sh", "touch marker\n").commit();
    repo.sh("clone", "git fetch -q && git rebase -q origin/main")
        .exits(0)
        .says("~/clone");
}

#[test]
fn a_worktree_shares_the_hook_and_the_approvals() {
    let repo = hooked();
    repo.approve()
        .sh("widget", "git worktree add -q ../first")
        .exits(0);
    repo.sh("first", "trustcheck hook install").exits(0);
    repo.sh("widget", "git worktree add -q ../second")
        .exits(0)
        .says_nothing();
    repo.sh(
        "second",
        "echo 'touch marker' > warm.sh && git commit -qam Change",
    )
    .exits(0);
    repo.sh("widget", "git worktree add -q --detach ../third second")
        .exits(0)
        .says("~/third changed");
}

#[test]
fn a_submodule_is_reviewed_as_part_of_its_superproject() {
    let repo = hooked();
    let add = "git config --global protocol.file.allow always
        for name in plain steering; do git init -q $name && echo > $name/README.md; done
        echo 'Be brief.' > steering/AGENTS.md
        for name in plain steering; do
            git -C $name add -A && git -C $name commit -qm Start && git -C widget submodule -q add ../$name
        done
        git -C widget commit -qm Submodules && trustcheck hook install --global";
    repo.sh("", add).exits(0);
    let mut clone = repo.on_terminal("", "git clone -q --recurse-submodules widget clone");
    clone
        .answer("y\n")
        .wait_for("steering/AGENTS.md")
        .answer("y\n")
        .finish()
        .exits(0);
    repo.sh("clone", "trustcheck").exits(0);
    repo.sh("", "git clone -q widget later")
        .exits(0)
        .says("Not approved");
    repo.sh("later", "git submodule -q update --init plain")
        .exits(0)
        .says_nothing();
    repo.sh("later", "git submodule -q update --init steering")
        .exits(0)
        .says("identical to ~/clone");
}

#[test]
fn git_fails_only_for_a_user_who_asked_for_that() {
    let repo = hooked();
    repo.sh("", "trustcheck hook install --global").exits(0);
    repo.sh("", "TRUSTCHECK_HOME=relative git clone -q widget unchecked")
        .exits(0)
        .says("relative path");
    repo.sh("", "trustcheck hook install --global --strict")
        .exits(0);
    repo.sh("", "git clone -q widget clone")
        .exits(1)
        .says(UNAPPROVED);
    repo.approve_in("clone")
        .sh("clone", "git switch -qc other")
        .exits(0)
        .says_nothing();
}

#[test]
fn a_removed_binary_harms_nothing() {
    let repo = hooked();
    repo.copy_binary(&repo.home.join("it's $here/trustcheck"));
    repo.sh("", "it*here/trustcheck hook install --global --strict")
        .exits(0);
    repo.sh("", "git clone -q widget before")
        .exits(1)
        .says(UNAPPROVED);
    repo.sh("", "rm -r it*here && git clone -q widget after")
        .exits(0)
        .says_nothing();
}

#[test]
fn a_path_that_leads_into_the_checkout_runs_none_of_its_files() {
    let repo = hooked();
    for name in ["trustcheck", "git", "mktemp", "ln", "rm"] {
        script(&repo.root.join(name), ": > \"$HOME/marker\"");
    }
    script(&repo.root.join(".git/hooks/post-checkout"), "echo earlier");
    let line = r#"git=$(command -v git) ours=$(command -v trustcheck) && PATH=":.:$PWD:$PATH" &&
        "$ours" hook install && "$git" checkout -q main && { "$ours" doctor || true; }"#;
    repo.sh("widget", line)
        .exits(0)
        .says("earlier")
        .says(UNAPPROVED);
    assert!(!repo.has("marker"));
}

#[test]
fn a_home_folder_under_version_control_is_left_alone() {
    let repo = hooked();
    let line = "trustcheck hook install -q --global && git init -q && echo > AGENTS.md && git add AGENTS.md &&
        git commit -qm Start && git switch -qc other";
    repo.sh("", line).exits(0).says_nothing();
}

#[test]
fn a_branch_that_drops_the_last_pinned_file_is_reported_until_it_is_approved() {
    let repo = hooked();
    let prepare =
        "git switch -qc bare && git rm -qr .gemini && git commit -qm Drop && git switch -q main";
    repo.sh("widget", prepare).exits(0);
    repo.sh("widget", "trustcheck hook install").exits(0);
    repo.approve()
        .sh("widget", "git switch -q bare")
        .says_once(CHANGED)
        .says("sh warm.sh");
    repo.approve()
        .sh("widget", "git switch -q main && git switch -q bare")
        .exits(0)
        .says_nothing();
}
