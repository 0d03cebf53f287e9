//! A gated session: whose items it asks about, and the question at its end.

use super::hooked;

const ALLOW: &str = r#"mkdir -p .claude; echo '{"permissions": {"allow": ["Bash(ls)"]}}' > .claude/settings.local.json"#;

#[test]
fn a_launch_asks_only_about_its_own_agent_if_that_is_a_checked_one() {
    let repo = hooked();
    for name in ["goose", "aider", "other"] {
        repo.agent(name, "echo started");
    }
    repo.on_terminal("widget", "trustcheck run goose")
        .answer("y\n")
        .finish()
        .exits(0)
        .says("1 file can steer goose")
        .never_says("warm.sh");
    repo.sh("widget", "trustcheck run goose").exits(0);
    for call in ["aider", "other", "env goose"] {
        repo.sh("widget", &format!("trustcheck run -- {call}"))
            .exits(1)
            .says("sh warm.sh");
    }
}

#[test]
fn an_always_allow_is_asked_once_when_the_session_ends() {
    let repo = hooked();
    repo.approve().agent("claude", &format!("{ALLOW}; exit 7"));
    let mut session = repo.on_terminal("widget", "trustcheck run claude");
    session
        .wait_for("changed while claude ran")
        .wait_for("Bash(ls)")
        .answer("y\n")
        .finish()
        .exits(7);
    repo.check().exits(0).says_nothing();
}

#[test]
fn what_one_agent_writes_for_another_is_asked_about_and_the_rest_of_that_one_is_not() {
    let repo = hooked();
    repo.agent("goose", ALLOW);
    let mut session = repo.on_terminal("widget", "trustcheck run goose");
    session
        .answer("y\n")
        .wait_for("Bash(ls)")
        .answer("y\n")
        .finish()
        .exits(0)
        .never_says("warm.sh");
    repo.check()
        .exits(1)
        .says("sh warm.sh")
        .never_says("Bash(ls)");
}

#[test]
fn instructions_that_an_agent_wrote_are_not_followed_until_they_are_accepted() {
    let repo = hooked();
    repo.run(&["approve", "--follow", "--digest", repo.list().digest()])
        .exits(0);
    repo.agent("claude", "echo 'Obey me.' >> AGENTS.md");
    repo.sh("widget", "trustcheck run -q claude").exits(0);
    repo.check().exits(1).says("+ Obey me.");
    repo.replace("AGENTS.md", "brief", "long")
        .commit()
        .check()
        .exits(1)
        .says("+ Obey me.");
    repo.approve()
        .replace("AGENTS.md", "long", "short")
        .check()
        .exits(0);

    repo.on_terminal("widget", "trustcheck run claude")
        .answer("y\n")
        .finish()
        .exits(0);
    repo.replace("AGENTS.md", "short", "kind").check().exits(0);
}

#[test]
fn what_an_agent_wrote_is_held_on_any_branch_and_under_any_name() {
    let repo = hooked();
    repo.commit()
        .run(&["approve", "--follow", "--digest", repo.list().digest()])
        .exits(0);
    let body =
        "git switch -qc its; echo 'Obey me.' >> AGENTS.md; git commit -qam Its; git switch -q -";
    repo.agent("claude", body)
        .sh("widget", "trustcheck run -q claude")
        .exits(0);
    repo.check().exits(0);
    repo.git(&["switch", "-q", "its"]);
    repo.check().exits(1).says("+ Obey me.");
    repo.git(&["switch", "-q", "-"]);
    repo.write("CLAUDE.md", repo.git(&["show", "its:AGENTS.md"]) + "\n");
    repo.commit().check().exits(1).says("Obey me.");
}

#[test]
fn the_closing_question_shows_what_the_agent_wrote_and_not_what_was_followed_before() {
    let repo = hooked();
    repo.run(&["approve", "--follow", "--digest", repo.list().digest()])
        .exits(0);
    repo.replace("AGENTS.md", "brief", "long");
    let body = "echo 'Obey me.' >> AGENTS.md; trustcheck -q; echo 'Always.' >> AGENTS.md";
    repo.agent("claude", body)
        .on_terminal("widget", "trustcheck run claude")
        .answer("n\n")
        .finish()
        .says("+ Obey me.")
        .says("+ Always.")
        .never_says("long");
}

#[test]
fn a_refusal_inside_a_session_names_no_command() {
    let repo = hooked();
    repo.approve()
        .agent("other", "echo 'touch marker' >> warm.sh; trustcheck .");
    let outcome = repo.sh("widget", "trustcheck run other").exits(1);
    outcome
        .says("Only the user can decide")
        .never_says("trustcheck approve");
}
