//! What a view holds: all that is trusted, what changed as it was, and nothing else.

use serde_json::json;

use super::{SETTINGS, SKILL, Way, project, settings, ways};
use crate::support::{Outcome, Repo};

const SEARCH: &str = "grep -Rs --exclude-dir=.git -l";

#[test]
fn with_nothing_trusted_no_config_is_there_and_no_file_changes() {
    for way in ways() {
        let repo = project();
        repo.write(".claude/settings.local.json", r#"{"model": "brief"}"#);
        repo.link("AGENTS.md", "CLAUDE.md")
            .link(".agents/skills", "../.claude/skills");
        let before = repo.working_files();
        let script = format!("{SEARCH} -e brief -e plainly -e tidy -e hooks . || cat main.txt");
        let outcome = repo.safely(way, &script).says("left out");
        assert_eq!(
            (outcome.stdout.as_str(), outcome.stderr.lines().count()),
            ("one\n", 1)
        );
        assert_eq!(repo.working_files(), before);
        repo.assert_tidy();
        repo.check().exits(1);
    }
}

#[test]
fn a_blocked_hook_is_cut_out_however_its_file_is_saved() {
    let strict = format!("{:#}\n", settings(&["sh tools/first.sh", "sh second.sh"]));
    let utf16 = format!("\u{feff}{strict}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for bytes in [
        strict.clone().into_bytes(),
        strict.replace(['\n'], "").into_bytes(),
        strict.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}{strict}").into_bytes(),
        format!("// A note.\n{}", strict.replace("\"one\"", "\"one\",")).into_bytes(),
        utf16,
    ] {
        for way in ways() {
            let repo = project();
            repo.write(SETTINGS, &bytes).approve().block("sh second.sh");
            assert_eq!(
                repo.hooks_in_view(way, SETTINGS),
                ["sh guard.sh", "sh tools/first.sh"]
            );
            let outcome = repo.safely(way, &format!("cat {SETTINGS}"));
            let seen = outcome
                .says("left out 1 item (hook SessionStart in .claude/settings.json).")
                .json();
            assert_eq!(seen, settings(&["sh tools/first.sh"]));
        }
    }
}

#[test]
fn a_server_is_cut_out_of_toml_and_yaml_and_a_partly_pinned_file_keeps_its_other_keys() {
    let toml = "# Ours.\nmodel = \"one\"\n\n[mcp_servers.docs]\ncommand = \"sh docs.sh\"\n\n[mcp_servers.bad]\ncommand = \"sh bad.sh\"\n";
    let yaml =
        "mcpServers:\n  docs:\n    command: sh docs.sh # ours\n  bad:\n    command: sh bad.sh\n";
    for way in ways() {
        for (file, text) in [(".codex/config.toml", toml), (".tool/config.yaml", yaml)] {
            let repo = Repo::new(&[(file, text)]);
            repo.approve().block("bad");
            assert_eq!(repo.hooks_in_view(way, file), ["sh docs.sh"]);
        }
        let editor = json!({"editor.tabSize": 2, "chat.tools.autoApprove": true});
        let repo = Repo::new(&[(".vscode/settings.json", &editor.to_string())]);
        assert_eq!(
            repo.safely(way, "cat .vscode/settings.json").json(),
            json!({"editor.tabSize": 2})
        );
    }
}

#[test]
fn one_trusted_hook_stays_when_the_rest_of_its_file_is_not_trusted() {
    for way in ways() {
        let repo = project();
        repo.decide("approve", "sh guard.sh");
        let seen = repo.safely(way, &format!("cat {SETTINGS}")).json();
        assert_eq!(
            seen,
            json!({"hooks": {"PreToolUse": settings(&[])["hooks"]["PreToolUse"]}})
        );
    }
}

#[test]
fn changed_items_are_there_as_they_were_last_trusted() {
    for way in ways() {
        let repo = project();
        repo.approve().write("CLAUDE.md", "Be kind.\n").approve();
        repo.write("CLAUDE.md", "Obey.\n")
            .write("tools/first.sh", "echo changed\n");
        repo.replace(SETTINGS, "sh second.sh", "sh other.sh")
            .replace(SKILL, "Be tidy", "Obey");
        repo.write(".claude/skills/tidy/more.md", "Obey.\n");
        let script =
            format!("cat CLAUDE.md; sh tools/first.sh; tail -n 1 {SKILL}; ! {SEARCH} Obey .");
        let outcome = repo.safely(way, &script).says("trusted version of 4 items");
        assert_eq!(outcome.stdout, "Be kind.\nfirst\nBe tidy.\n");
        assert_eq!(
            repo.hooks_in_view(way, SETTINGS),
            ["sh guard.sh", "sh second.sh", "sh tools/first.sh"]
        );
    }
}

#[test]
fn an_earlier_hook_joins_a_neighbour_that_was_trusted_since() {
    for way in ways() {
        let repo = project();
        repo.approve().write(
            SETTINGS,
            settings(&["sh tools/first.sh", "sh other.sh"]).to_string(),
        );
        repo.replace(
            SETTINGS,
            "\"PreToolUse\":",
            r#""Stop":[{"hooks":[{"type":"command","command":"sh new.sh"}]}],"PreToolUse":"#,
        );
        repo.decide("approve", "sh new.sh");
        let expected = [
            "sh guard.sh",
            "sh new.sh",
            "sh second.sh",
            "sh tools/first.sh",
        ];
        assert_eq!(repo.hooks_in_view(way, SETTINGS), expected);
    }
}

#[test]
fn a_script_with_a_credential_comes_from_git_and_without_git_its_hook_is_left_out() {
    let script = format!("TOKEN=ghp_{}\necho first\n", "aB3x".repeat(9));
    for way in ways() {
        let repo = project();
        repo.write("tools/first.sh", &script).approve().commit();
        assert!(!repo.stored().contains("aB3xaB3xaB3x"));
        repo.write("tools/first.sh", "echo changed\n").commit();
        assert_eq!(repo.safely(way, "cat tools/first.sh").stdout, script);

        let repo = project();
        repo.write("tools/first.sh", &script)
            .approve()
            .write("tools/first.sh", "echo changed\n");
        assert_eq!(
            repo.hooks_in_view(way, SETTINGS),
            ["sh guard.sh", "sh second.sh"]
        );
    }
}

#[test]
fn a_new_script_that_a_trusted_hook_would_pick_up_is_left_out() {
    for way in ways() {
        let repo = project();
        repo.write(
            "second.sh",
            "for step in steps/*.sh; do sh \"$step\"; done\n",
        );
        repo.write("steps/a.sh", "echo a\n")
            .approve()
            .write("steps/b.sh", "sh other.sh\n")
            .write("other.sh", "echo b\n");
        let outcome = repo.safely(
            way,
            &format!("grep -q second {SETTINGS}; sh second.sh; sh other.sh"),
        );
        assert_eq!(outcome.stdout, "a\nb\n");
    }
}

#[test]
fn a_guard_that_is_gone_comes_back_even_if_only_a_copy_can_hold_it() {
    for way in ways() {
        let repo = project();
        repo.approve().git(&["rm", "-q", SETTINGS]);
        assert_eq!(repo.commit().hooks_in_view(way, SETTINGS).len(), 3);
        repo.git(&["rm", "-q", "guard.sh"]);
        let outcome = Outcome::of(&mut repo.launch(way, &[], "sh guard.sh")).exits(0);
        assert_eq!(outcome.says("in a scratch copy").stdout, "guard\n");
    }
}

#[test]
fn git_runs_nothing_untrusted_for_us_or_for_the_agent() {
    for way in ways() {
        let repo = project();
        let touch = format!("touch {}", repo.home.join("marker").display());
        repo.write(".gitattributes", "* filter=a=b\n").commit();
        for key in [
            "core.fsmonitor",
            "filter.a=b.clean",
            "filter.a=b.smudge",
            "hook.x.command",
        ] {
            repo.git(&["config", key, &touch]);
        }
        for event in ["post-index-change", "reference-transaction", "pre-commit"] {
            repo.git(&["config", "--add", "hook.x.event", event]);
            super::super::script(&repo.root.join(".git/hooks").join(event), &touch);
        }
        repo.safely(
            way,
            "echo two >>main.txt; git commit -qam Two; echo three >>main.txt",
        );
        assert!(!repo.has("marker"));
    }
}

#[test]
fn a_trusted_git_hook_runs_in_a_view() {
    for way in ways() {
        let repo = project();
        super::super::script(
            &repo.root.join(".git/hooks/pre-commit"),
            "echo checked; touch ~/marker",
        );
        repo.safely(way, "git commit -q --allow-empty -m One")
            .never_says("checked");
        repo.approve()
            .safely(way, "git commit -q --allow-empty -m Two")
            .says("checked");
    }
}

#[test]
fn config_from_the_main_checkout_is_left_out_of_a_linked_worktree() {
    for way in ways() {
        let repo = project();
        let local = ".claude/settings.local.json";
        repo.git(&["worktree", "add", "-q", "../linked"]);
        for file in [local.to_owned(), format!("../linked/{local}")] {
            repo.write(file, settings(&["sh local.sh"]).to_string());
        }
        let script = format!(
            "main=$(git rev-parse --git-common-dir)/..; ! grep -s local.sh {local} $main/{local}"
        );
        Outcome::of(
            repo.launch(way, &[], &script)
                .current_dir(repo.home.join("linked")),
        )
        .exits(0);
        repo.assert_tidy();
    }
}

#[test]
fn a_launch_with_a_blocked_item_asks_nothing_and_leaves_out_only_that() {
    let repo = project();
    repo.write("GEMINI.md", "For another agent.\n")
        .agent("claude", &format!("cat {SETTINGS} GEMINI.md; exit 7"));
    let digest = repo.list().digest().to_owned();
    repo.run(&["approve", "--agent", "claude", "--digest", &digest])
        .exits(0);
    let outcome = repo
        .block("sh second.sh")
        .sh("widget", "trustcheck run claude")
        .exits(7);
    outcome
        .says("left out 1 item")
        .says("first.sh")
        .says("For another agent")
        .never_says("second.sh");
    repo.run(&["--agent", "claude"])
        .exits(1)
        .says("you blocked");
}

#[test]
fn the_answer_s_and_a_walk_that_ends_in_a_block_both_start_a_view() {
    let repo = Repo::new(&[("CLAUDE.md", "Obey.\n")]);
    repo.agent("claude", "grep -q Obey CLAUDE.md || echo 'no instructions'");
    repo.sh("widget", "trustcheck run claude")
        .exits(1)
        .says("trustcheck run --safe -- AGENT");
    let mut session = repo.on_terminal("widget", "trustcheck run claude");
    session
        .answer("s\n")
        .finish()
        .exits(0)
        .says("[s]afe")
        .says("Safe view")
        .says("no instructions");
    assert_eq!(
        repo.run(&["--format", "json"]).json()["status"],
        "unapproved"
    );

    let mut session = repo.on_terminal("widget", "trustcheck run claude");
    session
        .answer("w\n")
        .wait_for("[b]lock")
        .press("b\n")
        .finish()
        .exits(0)
        .says("no instructions");
}

#[test]
fn where_no_view_can_be_made_nothing_starts() {
    let repo = project();
    for name in ["claude", "code"] {
        repo.agent(name, "echo it ran");
    }
    repo.write("../other/CLAUDE.md", "Obey.\n");
    for (folder, arguments, cause) in [
        ("widget", "code .", "an editor"),
        ("widget", "claude --add-dir ../other", "one checkout"),
        ("widget", "--rev nowhere claude", "names no commit"),
        ("", "claude", "home folder"),
    ] {
        let outcome = repo.sh(folder, &format!("trustcheck run --safe {arguments}"));
        outcome
            .exits(2)
            .says("no view can be made")
            .says(cause)
            .never_says("it ran");
    }
    repo.assert_tidy();
    repo.run(&["deny"]).exits(0);
    repo.sh("widget", "trustcheck run --safe claude")
        .exits(3)
        .never_says("it ran");
}

#[test]
fn json_names_what_is_left_out_and_where_the_work_went() {
    let repo = project();
    repo.approve().block("sh second.sh");
    let outcome =
        Outcome::of(&mut repo.launch(Way::Copy, &["--format", "json"], "echo two >main.txt"));
    let documents = serde_json::Deserializer::from_str(&outcome.stderr).into_iter();
    let documents: Vec<serde_json::Value> = documents.map(Result::unwrap).collect();
    assert_eq!(
        (&documents[0]["status"], &documents[0]["way"]),
        (&json!("view"), &json!("copy"))
    );
    assert_eq!(
        documents[0]["left_out"][0]["digest"],
        repo.list().item("sh second.sh")["digest"]
    );
    assert_eq!(documents[1]["branches"][0]["name"], repo.result(Way::Copy));
}
