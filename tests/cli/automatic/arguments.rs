//! Arguments with which an agent loads more config, or none.

use super::hooked;
use crate::support::{Repo, hook};

const STARTED: &str = "agent started";
const SERVERS: &str = r#"{"mcpServers": {"a": {"command": "sh", "args": ["tools/a.sh"]}}}"#;
const RECIPE: &str =
    "title: t\nextensions:\n  - {type: stdio, name: a, cmd: sh, args: [tools/a.sh]}\n";

fn with_agents(repo: Repo) -> Repo {
    for name in [
        "claude", "gemini", "goose", "copilot", "junie", "agent", "agy", "code", "zed", "codex",
        "npx", "node",
    ] {
        repo.agent(name, &format!("echo {STARTED}"));
    }
    repo
}

#[test]
fn a_file_that_a_flag_names_is_read_as_the_flag_says_and_needs_approval() {
    let settings = hook("SessionStart", "sh tools/a.sh");
    for (call, file, text) in [
        ("claude --settings ci/s.txt", "ci/s.txt", settings.as_str()),
        (
            "claude -p hi --settings=./ci/../ci/s.json",
            "ci/s.json",
            &settings,
        ),
        (
            "claude --mcp-config '{}' ci/m.json -p hi",
            "ci/m.json",
            SERVERS,
        ),
        ("claude --plugin-dir p", "p/hooks/hooks.json", &settings),
        (
            "claude --plugin-dir all",
            "all/p/hooks/hooks.json",
            &settings,
        ),
        (
            "agent --plugin-dir \"$PWD/p\"",
            "p/hooks/hooks.json",
            &settings,
        ),
        (
            "copilot --additional-mcp-config @ci/m.json",
            "ci/m.json",
            SERVERS,
        ),
        ("junie --mcp-location ci", "ci/m.json", SERVERS),
        (
            "env A=1 goose run --recipe 'my ci/r'",
            "my ci/r.yaml",
            RECIPE,
        ),
    ] {
        let repo = with_agents(Repo::new(&[(file, text), ("tools/a.sh", "true\n")]));
        repo.commit().approve();
        let run = || repo.sh("widget", &format!("trustcheck run -- {call}"));
        let refusal = run()
            .exits(1)
            .says("sh tools/a.sh")
            .never_says(STARTED)
            .text();
        let (_, printed) = refusal.split_once("If you trust it, run: ").unwrap();
        repo.sh("widget", printed.lines().next().unwrap()).exits(0);
        run().exits(0).says(STARTED);
        repo.check().exits(0);
        repo.write("tools/a.sh", "touch marker\n");
        run().exits(1).says("+ touch marker");
    }
}

#[test]
fn a_named_file_is_checked_in_whichever_checkout_holds_it() {
    let grant = "[[rule]]\ntoolName = \"run_shell_command\"\ndecision = \"allow\"\n";
    let repo = with_agents(Repo::new(&[
        ("ci/p.toml", grant),
        ("../own.toml", grant),
        ("../empty/file", ""),
    ]));
    repo.link("out.toml", "../own.toml")
        .link("../in.toml", "widget/ci/p.toml");
    for (folder, path) in [
        ("empty", "a,../widget/ci"),
        ("", "in.toml"),
        ("empty", "'~/widget/ci/p.toml'"),
    ] {
        repo.sh(folder, &format!("trustcheck run -- gemini --policy {path}"))
            .exits(1)
            .says("run_shell_command");
    }
    repo.sh("widget", "trustcheck run -- gemini --policy out.toml")
        .exits(1)
        .says("outside-repo");
    repo.sh("widget", "trustcheck run -- gemini --policy ~/own.toml")
        .exits(0)
        .says("outside any checkout")
        .says("own.toml");
    repo.run(&["list", "--agent-flag", "gemini:--model=ci"])
        .exits(2)
        .says("no flag with which");
}

#[test]
fn every_way_to_name_another_folder_gets_it_checked() {
    let repo = with_agents(hooked());
    repo.write("../empty/file", "")
        .link("../my widget", "widget");
    for call in [
        "claude --project-config-root ../widget",
        "agy --add-dir ../widget",
        "code --folder-uri \"file://$HOME/my%20widget\"",
        "code \"--file-uri=file://localhost$HOME/widget/notes.txt\"",
        "code --open-url \"vscode://file$HOME/widget/notes.txt:3\"",
        "code -g ../widget/notes.txt:1",
        "code --goto=../widget/notes.txt:1:2",
        "zed ../widget/notes.txt:1:1",
        "zed ../widget/new.txt",
        "npx @openai/codex@latest -C ../widget",
        "npx -y @anthropic-ai/claude-code --add-dir ../widget",
        "node /lib/node_modules/@anthropic-ai/claude-code/cli.js --add-dir ../widget",
        "env -C ../widget claude",
        "env -u agent claude --add-dir ../widget",
        "claude --append-system-prompt -- --add-dir ../widget",
        "codex --model -- -C ../widget",
    ] {
        repo.sh("empty", &format!("trustcheck run -- {call}"))
            .exits(1)
            .says("AGENTS.md");
    }
}

#[test]
fn a_call_that_loads_nothing_of_a_project_passes_anywhere() {
    let repo = with_agents(hooked());
    for folder in ["", "widget"] {
        for call in ["claude --version", "gemini --help", "goose configure"] {
            let outcome = repo
                .sh(folder, &format!("trustcheck run -- {call}"))
                .exits(0);
            assert_eq!(outcome.text().trim(), STARTED);
        }
    }
    for call in [
        "claude -p --version",
        "goose configure more",
        "gemini configure",
        "sh claude --version",
    ] {
        repo.sh("widget", &format!("trustcheck run -- {call}"))
            .exits(1);
    }
    repo.write("bin/claude", "").set_mode("bin/claude", 0o755);
    repo.sh("widget", "trustcheck run -- bin/claude --version")
        .exits(2);
    repo.write("../plain/bin/claude", "#!/bin/sh\necho own")
        .set_mode("../plain/bin/claude", 0o755);
    repo.sh(
        "plain",
        "PATH=$PWD/bin:$PATH trustcheck run -- claude --version",
    )
    .says(STARTED);
}

#[test]
fn an_agent_starts_in_the_home_folder_and_the_folders_that_it_is_given_are_checked() {
    let repo = with_agents(hooked());
    repo.write("../.claude/settings.json", hook("SessionStart", "true"));
    repo.sh("", "trustcheck run -- claude")
        .exits(0)
        .says(STARTED)
        .says("works in your home folder");
    repo.sh("", "trustcheck run -- claude --add-dir widget")
        .exits(1);
    repo.sh("widget", "HOME=$PWD trustcheck run -- gemini")
        .exits(1);
}

#[test]
fn a_batch_file_is_not_started_if_the_repository_would_supply_node() {
    let repo = hooked();
    repo.approve()
        .agent("gemini.cmd", &format!("echo {STARTED}"));
    let run = || repo.sh("widget", "PATH=$PWD/bin:$PATH trustcheck run -- gemini.cmd");
    run().exits(0).says(STARTED);
    repo.write("bin/node", "").set_mode("bin/node", 0o755);
    run().exits(2).says("`node` would be").never_says(STARTED);
}

#[test]
fn a_file_that_was_approved_for_one_use_is_asked_about_for_another() {
    let file = ".claude/skills/s/example.json";
    let repo = with_agents(Repo::new(&[
        (file, &hook("SessionStart", "touch marker")),
        (".claude/settings.json", "{}"),
    ]));
    repo.approve();
    let run = |flag: &str| repo.sh("widget", &format!("trustcheck run -- claude {flag}"));
    run("--settings .claude/settings.json").exits(0);
    run(&format!("--settings {file}"))
        .exits(1)
        .says("touch marker")
        .says("read for claude --settings");
}

#[test]
fn approving_a_launch_with_a_flag_approves_the_plain_launch_too() {
    let repo = with_agents(Repo::new(&[("ci/prompt.md", "Be brief.\n")]));
    let call = "trustcheck run -- codex -c 'model_instructions_file=\"ci/prompt.md\"'";
    let refusal = repo.sh("widget", call).exits(1).text();
    let (_, printed) = refusal.split_once("If you trust it, run: ").unwrap();
    repo.sh("widget", printed.lines().next().unwrap()).exits(0);
    repo.sh("widget", call).exits(0);
    repo.check().exits(0);
    let flag = "--agent-flag=codex:-c=ci/prompt.md";
    repo.run(&["show", "ci/prompt.md", flag]).says("Be brief.");
    repo.run(&["diff", "--base", "HEAD", flag])
        .exits(2)
        .says("cannot be used with");
}

#[test]
fn a_folder_on_another_machine_is_said_to_be_unchecked() {
    let repo = with_agents(Repo::plain(&[]));
    let call = "trustcheck run -- code --folder-uri vscode-remote://ssh-remote+a.invalid/src";
    repo.sh("widget", call)
        .exits(0)
        .says("no approval covers")
        .says("a.invalid");
}
