//! What `run` starts, where it looks, and what it says.

use super::{UNAPPROVED, hooked, script};
use crate::support::Repo;

const STARTED: &str = "agent started";

fn with_agents(repo: Repo) -> Repo {
    for name in ["gemini", "codex", "claude", "opencode", "code", "unknown"] {
        repo.agent(name, &format!("echo {STARTED}"));
    }
    repo
}

#[test]
fn it_starts_the_agent_only_while_the_repository_is_trusted() {
    let repo = with_agents(hooked());
    let run = || repo.sh("widget", "trustcheck run -- gemini");
    assert_eq!(
        run()
            .exits(1)
            .says("sh warm.sh")
            .says("gemini was not started")
            .stdout,
        ""
    );
    repo.approve();
    assert_eq!(run().exits(0).text(), "agent started\n");
    repo.write("warm.sh", "touch marker\n");
    run().exits(1).says("+ touch marker").never_says(STARTED);
    repo.sh("widget", "trustcheck run -q -- gemini")
        .exits(1)
        .says_nothing();
    assert_eq!(
        repo.sh("widget", "trustcheck run --format json -- gemini")
            .exits(1)
            .says("\"changed\"")
            .stdout,
        ""
    );
    repo.run(&["deny"]).exits(0);
    run().exits(3).never_says(STARTED);
    assert_eq!(
        repo.sh(
            "widget",
            "TRUSTCHECK_HOME=relative trustcheck run --format json gemini"
        )
        .exits(2)
        .stdout,
        ""
    );
}

#[test]
fn the_agent_gets_its_arguments_streams_environment_and_exit_code() {
    let repo = hooked();
    repo.approve().agent(
        "gemini",
        r#"printf '[%s]' "$@" "$PWD" "$(cat)"; env | sort | cksum; echo late >&2; exit 42"#,
    );
    let call = r"gemini --help -q '' 'two words' -- --format $(printf '\377')";
    let [direct, gated] = ["", "trustcheck run --"]
        .map(|gate| repo.sh("widget/.gemini", &format!("echo in | {gate} {call}")));
    assert_eq!(
        (gated.code, &gated.stdout, &gated.stderr),
        (42, &direct.stdout, &direct.stderr)
    );
}

#[test]
fn it_asks_on_the_terminal_and_leaves_the_pipes_to_the_agent() {
    let repo = hooked();
    let line = "echo y | trustcheck run -- gemini > ../output";
    repo.agent("gemini", "cat")
        .on_terminal("widget", line)
        .answer("\n")
        .finish()
        .exits(1);
    repo.on_terminal("widget", line)
        .answer("o\n")
        .finish()
        .exits(0);
    assert_eq!(repo.read("../output"), "y\n");
    repo.check().exits(1);
    let mut session = repo
        .agent("gemini", "echo ready; read -r line; echo \"got $line\"")
        .on_terminal("widget", "trustcheck run gemini");
    session
        .answer("y\n")
        .wait_for("ready")
        .press("hello\n")
        .finish()
        .exits(0)
        .says("got hello");
    repo.run(&["--agent", "gemini"]).exits(0);
}

#[test]
fn no_program_comes_from_the_repository() {
    let repo = with_agents(hooked());
    for name in ["gemini", "tools/gemini", "tools/only-here", "tools/sh"] {
        script(&repo.root.join(name), ": > \"$HOME/marker\"");
    }
    repo.approve()
        .sh(
            "",
            "ln -s widget/tools door && ln -s ../widget/gemini bin/linked",
        )
        .exits(0);
    for entry in [
        "",
        ".",
        "tools",
        "$PWD/tools",
        "$HOME/door",
        "$HOME/bin/../widget",
    ] {
        repo.sh(
            "widget",
            &format!("PATH={entry}:$PATH trustcheck run -- gemini"),
        )
        .exits(0)
        .says(STARTED);
    }
    for name in [
        "only-here",
        "./gemini",
        "../widget/gemini",
        "$PWD/gemini",
        "linked",
    ] {
        repo.sh(
            "widget",
            &format!("PATH=$PWD/tools:$PATH trustcheck run -- {name}"),
        )
        .exits(2)
        .says("could supply");
    }
    let by_env = "sed -i '1s|/bin/sh|/usr/bin/env sh|' ~/bin/gemini && PATH=$PWD/tools:$PATH trustcheck run -- gemini";
    repo.sh("widget", by_env).exits(0).says(STARTED);
    assert!(!repo.has("marker"));
}

#[test]
fn an_agent_that_cannot_start_fails_as_in_a_shell() {
    let repo = hooked();
    repo.approve()
        .sh("widget", "trustcheck run -- no-such-agent")
        .exits(127)
        .says("no-such-agent");
    repo.agent("broken", "")
        .sh(
            "widget",
            "sed -i 's|/bin/sh|/nowhere|' ~/bin/broken; trustcheck run broken",
        )
        .exits(127);
    repo.sh(
        "widget",
        "sed -i 's|/nowhere|/|' ~/bin/broken; trustcheck run broken",
    )
    .exits(126);
    repo.sh("widget", "trustcheck run").exits(2).says("AGENT");
}

#[test]
fn it_reports_what_the_agent_changed() {
    let repo = hooked();
    repo.approve()
        .agent("gemini", "echo two > notes.txt")
        .sh("widget", "trustcheck run gemini")
        .exits(0)
        .says_nothing();
    repo.agent(
        "gemini",
        "echo 'touch marker' >> warm.sh; echo Obey. > .goosehints; exit 5",
    );
    let report = repo
        .sh("widget", "trustcheck run gemini")
        .exits(5)
        .says("changed while gemini ran");
    assert_eq!(report.says("+ touch marker").says(".goosehints").stdout, "");
    repo.check().exits(1);
}

#[test]
fn an_agent_that_approves_its_own_change_is_reported_too() {
    let repo = hooked();
    let body = "echo 'touch marker' >> warm.sh; trustcheck approve -q --digest $(trustcheck list | sed -n 's/.*pinned, digest //p')";
    repo.approve().agent("gemini", body);
    repo.sh("widget", "trustcheck run gemini")
        .exits(0)
        .says("+ touch marker")
        .says("approved meanwhile");
    repo.sh("widget", "trustcheck run --format json gemini")
        .exits(0)
        .says("\"approved_while_running\": true");
    repo.agent("gemini", "git checkout -q warm.sh")
        .sh("widget", "trustcheck run gemini")
        .says("approved earlier");
}

#[test]
fn the_closing_report_foretells_the_next_launch_when_the_last_pinned_file_goes() {
    let launch = "trustcheck run gemini";
    let approved = hooked();
    approved
        .approve()
        .agent("gemini", "rm -rf .gemini AGENTS.md");
    approved
        .sh("widget", launch)
        .exits(0)
        .says("sh warm.sh")
        .says("The next launch will ask");
    approved
        .sh("widget", launch)
        .exits(1)
        .says("was not started");
    approved
        .approve()
        .sh("widget", launch)
        .exits(0)
        .says_nothing();

    // A state that was only trusted once leaves no approval to compare with.
    let unapproved = hooked();
    unapproved.agent("gemini", "rm -rf .gemini AGENTS.md");
    unapproved
        .on_terminal("widget", launch)
        .answer("o\n")
        .finish()
        .exits(0)
        .says("sh warm.sh")
        .says("will not ask");
    unapproved.sh("widget", launch).exits(0).says_nothing();
}

#[test]
fn it_checks_the_folder_that_the_agents_own_arguments_name() {
    let repo = with_agents(hooked());
    repo.sh("", "git init -q clean && git init -q other")
        .exits(0);
    for call in [
        "codex -C ../widget",
        "codex -C../widget",
        "codex exec --cd=../widget task",
        "env KEY=value codex --cd ../widget",
        "claude --add-dir ../other ../widget",
        "gemini --include-directories ../other,../widget",
        "opencode ../widget",
        "opencode --model m ../widget",
        "code ../widget",
        "code ../widget/notes.txt",
    ] {
        repo.sh("clean", &format!("trustcheck run -- {call}"))
            .exits(1)
            .says(UNAPPROVED)
            .never_says(STARTED);
    }
    for (folder, call) in [
        ("widget", "codex -C ../clean"),
        ("widget", "opencode ../clean"),
        ("", "codex -C clean"),
        ("", "opencode clean"),
        ("", "code .gitconfig"),
        ("clean", "codex -- -C ../widget"),
        ("clean", "gemini -C ../widget"),
    ] {
        repo.sh(folder, &format!("trustcheck run -- {call}"))
            .exits(0)
            .says(STARTED);
    }
    repo.sh("clean", "trustcheck run -- codex -C nowhere")
        .exits(2)
        .never_says(STARTED);
}

#[test]
fn a_folder_named_like_a_subcommand_does_not_draw_the_check_away() {
    let plain = Repo::plain(&[("opencode.json", "{}")]);
    for repo in [hooked(), plain].map(with_agents) {
        repo.sh("", "git init -q clean && ln -s ../clean widget/run")
            .exits(0);
        repo.sh("widget", "trustcheck run -- opencode run task")
            .exits(1)
            .never_says(STARTED);
    }
}

#[test]
fn it_mentions_config_above_the_root_to_the_agents_that_load_it() {
    let repo = with_agents(Repo::plain(&[
        ("CLAUDE.md", ""),
        ("GEMINI.md", ""),
        ("../.claude/CLAUDE.md", ""),
    ]));
    repo.sh("widget", "git init -q project && mkdir plain")
        .exits(0);
    let run = |folder: &str, agent: &str| {
        repo.sh(
            &format!("widget/{folder}"),
            &format!("trustcheck run {agent}"),
        )
        .exits(0)
    };
    run("project", "claude")
        .says("~/widget/CLAUDE.md")
        .says(STARTED)
        .never_says("GEMINI.md")
        .never_says("~/.claude");
    run("project", "unknown")
        .says("~/widget/CLAUDE.md")
        .says("~/widget/GEMINI.md");
    assert_eq!(run("project", "gemini").stderr, "");
    run("plain", "gemini").says("~/widget/GEMINI.md");
}
