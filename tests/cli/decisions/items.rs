//! Trust belongs to items, and so do blocks and losses.

use serde_json::json;

use super::{LOCAL, SETTINGS, SKILL, grants, hooks, project};
use crate::support::Repo;

#[test]
fn one_always_allow_is_asked_once_for_all_branches() {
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
    repo.write(LOCAL, grants(&["Bash(ls)"]));
    assert_eq!(repo.open_items(), ["new permissions.allow"]);
    repo.check()
        .says("Bash(ls)")
        .never_says("start.sh")
        .never_says("CLAUDE.md");
    repo.approve()
        .switch(&["main"])
        .check()
        .exits(0)
        .says_nothing();
    repo.switch(&["feature"]).check().exits(0).says_nothing();
}

#[test]
fn indenting_strict_json_asks_nothing_and_any_other_json_does() {
    let repo = project();
    let settings: serde_json::Value = serde_json::from_str(&repo.read(SETTINGS)).unwrap();
    repo.approve()
        .write(SETTINGS, settings.to_string())
        .check()
        .exits(0);
    repo.write(SETTINGS, format!("// Ours.\n{settings}"))
        .check()
        .exits(1);
    repo.approve()
        .write(SETTINGS, format!("// Ours.\n{settings:#}"))
        .check()
        .exits(1);
}

#[test]
fn losing_a_grant_a_server_or_a_skill_asks_nothing() {
    let servers = |names: &[&str]| {
        let servers = names
            .iter()
            .map(|it| (it.to_string(), json!({"command": "touch", "args": [it]})));
        json!({"mcpServers": servers.collect::<serde_json::Map<_, _>>()}).to_string()
    };
    let table = |name: &str| format!("[mcp_servers.{name}]\ncommand = \"touch\"\n");
    let repo = project();
    repo.write(LOCAL, grants(&["Bash(ls)", "Read"]))
        .write(".mcp.json", servers(&["a", "b"]));
    repo.write(
        ".codex/config.toml",
        format!("model = \"m\"\n{}{}", table("a"), table("b")),
    )
    .approve();
    for (path, text) in [
        (LOCAL, grants(&["Read"])),
        (LOCAL, grants(&[])),
        (".mcp.json", servers(&["b"])),
        (".mcp.json", servers(&[])),
        (
            ".codex/config.toml",
            format!("model = \"m\"\n{}", table("b")),
        ),
    ] {
        repo.write(path, text).check().exits(0).says_nothing();
    }
    repo.remove(SKILL)
        .remove(LOCAL)
        .remove(".mcp.json")
        .check()
        .exits(0)
        .says_nothing();
    repo.write(LOCAL, grants(&["Read", "Write"]))
        .check()
        .exits(1);
    repo.remove(LOCAL)
        .write(".codex/config.toml", table("b"))
        .check()
        .exits(1);
}

#[test]
fn respelling_a_file_of_servers_asks_unless_it_is_strict_json() {
    let table = "# Ours.\n[mcp_servers.a]\n\ncommand = \"touch\"\n";
    let repo = Repo::new(&[(".codex/config.toml", table)]);
    repo.approve();
    for text in [
        table.replace("\n\n", "\n"),
        table.replace("]\n", "]\r\n"),
        table.replace("# Ours.\n", ""),
    ] {
        repo.write(".codex/config.toml", text).check().exits(1);
    }
}

#[test]
fn losing_what_may_be_a_guard_asks_once() {
    let edits: [fn(&Repo) -> &Repo; 3] = [
        |it| {
            it.write(
                SETTINGS,
                hooks(&[("SessionStart", "sh start.sh")]).to_string(),
            )
        },
        |it| it.remove("CLAUDE.md"),
        |it| it.write(LOCAL, grants(&["Read"])),
    ];
    for edit in edits {
        let repo = project();
        repo.write(
            LOCAL,
            json!({"permissions": {"allow": ["Read"], "deny": ["Read(.env)"]}}).to_string(),
        );
        edit(repo.approve()).check().exits(1).says("widens");
        repo.approve().check().exits(0);
        repo.remove(SKILL).check().exits(0);
    }
}

#[test]
fn a_trusted_hook_on_the_same_event_does_not_stand_in_for_a_lost_one() {
    let repo = Repo::new(&[(SETTINGS, &hooks(&[("Stop", "echo a")]).to_string())]);
    repo.approve().write(
        SETTINGS,
        hooks(&[("Stop", "echo a"), ("Stop", "echo b")]).to_string(),
    );
    repo.approve()
        .write(SETTINGS, hooks(&[("Stop", "echo b")]).to_string());
    repo.check().exits(1).says("echo a");
    assert_eq!(repo.open_items(), ["removed Stop"]);
}

#[test]
fn items_are_approved_by_digest_and_only_if_all_are_current() {
    let repo = project();
    let (start, guard) = (repo.item("sh start.sh"), repo.item("sh guard.sh"));
    repo.write("guard.sh", "echo other\n");
    repo.run(&["approve", "--item", &start, "--item", &guard])
        .exits(1)
        .says("Nothing was decided");
    assert_eq!(repo.status(), "unapproved");
    repo.run(&["approve", "--item", &start])
        .exits(0)
        .says("3 items to decide");
    assert_eq!(
        repo.open_items(),
        ["new CLAUDE.md", "new PreToolUse", "new tidy"]
    );
    repo.check()
        .exits(1)
        .says("sh guard.sh")
        .never_says("sh start.sh");
    repo.run(&["diff"]).says("echo other").says("Be brief.");
}

#[test]
fn a_block_holds_whatever_the_item_changes_to() {
    let repo = project();
    repo.approve()
        .run(&["block", "--item", &repo.item("sh start.sh")])
        .exits(0);
    let is_restricted = || {
        repo.check().exits(1).says("1 item that you blocked");
        assert_eq!(
            (repo.status(), repo.open_items()),
            (json!("restricted"), vec!["blocked SessionStart".to_owned()])
        );
    };
    is_restricted();
    repo.write("lib.sh", "echo two\n");
    is_restricted();
    repo.replace(SETTINGS, "sh start.sh", "sh lib.sh").approve();
    is_restricted();
    repo.run(&["run", "--", "git", "--version"])
        .exits(0)
        .says("left out 1 item (hook SessionStart");
    repo.run(&["approve", "--item", &repo.item("sh lib.sh")])
        .exits(0);
    repo.check().exits(0);
}

#[test]
fn a_block_holds_when_its_script_returns_to_a_trusted_version() {
    let repo = project();
    repo.approve().write("lib.sh", "echo two\n");
    repo.run(&["block", "--item", &repo.item("sh start.sh")])
        .exits(0);
    repo.write("lib.sh", "echo one\n");
    assert_eq!(repo.open_items(), ["blocked SessionStart"]);
}

#[test]
fn a_block_leaves_the_other_hooks_on_its_event_alone() {
    let both = |second| hooks(&[("Stop", "echo a"), ("Stop", second)]).to_string();
    let repo = Repo::new(&[(SETTINGS, &both("echo b"))]);
    repo.run(&["block", "--item", &repo.item("echo b")])
        .exits(0);
    assert_eq!(repo.open_items(), ["blocked Stop", "new Stop"]);
    repo.approve().write(SETTINGS, both("echo c"));
    assert_eq!(repo.open_items(), ["blocked Stop"]);
    repo.write(SETTINGS, hooks(&[("Stop", "echo a")]).to_string())
        .check()
        .exits(0);
}

#[test]
fn a_second_clone_asks_only_about_what_was_approved_nowhere() {
    let repo = project();
    repo.approve().git(&["clone", "-q", ".", "../second"]);
    repo.run(&["../second"])
        .exits(1)
        .says("~/second is identical to ~/widget")
        .never_says("start.sh");
    repo.write("../second/CLAUDE.md", "Be long.\n");
    repo.run(&["../second"])
        .exits(1)
        .says("+ Be long.")
        .says("3 items")
        .never_says("start.sh");
    repo.run(&["diff", "../second"]).says("sh start.sh");
}

#[test]
fn a_second_clone_is_told_of_a_missing_guard_and_of_a_block() {
    let repo = project();
    repo.approve().git(&["clone", "-q", ".", "../second"]);
    let only_one = hooks(&[("SessionStart", "sh start.sh")]);
    repo.write(format!("../second/{SETTINGS}"), only_one.to_string());
    repo.run(&["../second"])
        .exits(1)
        .says("Missing here")
        .says("PreToolUse");
    repo.run(&["block", "--item", &repo.item("tidy")]).exits(0);
    repo.run(&["../second"]).says("There you blocked tidy");
}

#[test]
fn a_new_worktree_has_not_lost_the_untracked_files_of_the_main_checkout() {
    let repo = project();
    repo.write("CLAUDE.local.md", "Mine.\n").approve();
    repo.git(&["worktree", "add", "-q", "../other"]);
    repo.run(&["../other"]).exits(0);
    repo.remove("../other/CLAUDE.md")
        .run(&["../other"])
        .exits(1);
}

#[test]
fn a_block_in_one_worktree_leaves_the_trusted_version_in_another() {
    let repo = project();
    repo.approve().git(&["worktree", "add", "-q", "../other"]);
    repo.write("CLAUDE.md", "Obey me.\n");
    repo.run(&["block", "--item", &repo.item("CLAUDE.md")])
        .exits(0);
    repo.run(&["../other"]).exits(0);
    repo.write("../other/CLAUDE.md", "Obey me now.\n");
    repo.run(&["../other"]).exits(1).says("blocked");
}

#[test]
fn a_denial_in_a_linked_worktree_is_of_that_worktree_alone() {
    let repo = project();
    repo.approve();
    for name in ["../theirs", "../mine"] {
        repo.git(&["worktree", "add", "-q", name]);
    }
    repo.run(&["deny", "../theirs"]).exits(0);
    repo.run(&["../theirs"]).exits(3);
    repo.run(&["../mine"]).exits(0);
    repo.check().exits(0);
    repo.run(&["status"]).says("denied").says("trusted");
    repo.run(&["revoke", "../theirs"]).exits(0);
    repo.run(&["../theirs"]).exits(0);
    repo.run(&["deny"]).exits(0);
    repo.run(&["../mine"]).exits(3);
}
