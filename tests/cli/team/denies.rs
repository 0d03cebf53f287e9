//! Denies that only block, the ban on following, and allow-lists that judge the whole item.

use serde_json::{Value, json};

use super::{SETTINGS, project};
use crate::support::{Repo, server};

const BLOCK: &str =
    "[[deny]]\ncommand = '*start.sh'\naction = 'block'\nreason = 'Not at start-up.'\n";
const ALLOW_LIST: &str = "[[deny]]\nkind = 'mcp-server'\nunless-command = ['npx -y @acme/docs@1.*', 'npx docs-mcp', 'bunx docs-mcp', 'npx -y acme-*', 'sh serve.sh']\nunless-host = ['mcp.acme.example']\n";

#[test]
fn a_blocked_item_is_left_out_and_the_rest_can_be_used() {
    let repo = project();
    repo.machine_policy(BLOCK)
        .check()
        .exits(1)
        .says("blocked: ")
        .says("Not at start-up.");
    repo.run(&["approve", "--item", &repo.digest_of("sh start.sh")])
        .exits(3);
    repo.approve()
        .check()
        .exits(1)
        .says("that a policy blocked");
    assert_eq!(repo.verdict()["status"], "restricted");
    let seen = repo.run(&["run", "--", "cat", SETTINGS]).exits(0).stdout;
    assert!(
        seen.contains("guard.sh") && !seen.contains("start.sh"),
        "{seen}"
    );
    repo.run(&["policy", "check"]).exits(3);
    repo.machine_policy("");
    assert_eq!(repo.asked(), ["new SessionStart"]);
}

#[test]
fn a_policys_block_beats_an_earlier_approval_whatever_it_selects_by() {
    for selector in [
        "kind = 'hook'",
        "file = 'start.sh'",
        "name = 'SessionStart'",
    ] {
        let repo = project();
        repo.approve().check().exits(0);
        repo.machine_policy(&format!("[[deny]]\n{selector}\naction = 'block'\n"))
            .check()
            .exits(1);
        let seen = repo
            .run(&[
                "run",
                "--",
                "sh",
                "-c",
                &format!("cat CLAUDE.md {SETTINGS}; true"),
            ])
            .exits(0)
            .stdout;
        assert!(
            seen.contains("Be brief") && !seen.contains("start.sh"),
            "{selector}: {seen}"
        );
    }
}

#[test]
fn following_can_be_forbidden_even_where_it_was_chosen() {
    let repo = project();
    let follow = || repo.run(&["approve", "--follow", "--digest", repo.list().digest()]);
    follow().exits(0);
    repo.replace("CLAUDE.md", "kind", "fair").check().exits(0);
    repo.machine_policy("allow-follow = false\n")
        .check()
        .exits(1);
    follow().exits(3).says("does not allow following");
    repo.approve().check().exits(0);
}

fn judged(servers: Value, files: &[(&str, &str)]) -> crate::support::Outcome {
    let repo = Repo::new(files);
    repo.write(
        ".mcp.json",
        json!({"mcpServers": {"docs": servers}}).to_string(),
    );
    repo.machine_policy(ALLOW_LIST)
        .commit()
        .run(&["policy", "check"])
}

fn command(line: &str) -> Value {
    serde_json::from_str::<Value>(&server("docs", line)).unwrap()["mcpServers"]["docs"].clone()
}

fn with(mut server: Value, key: &str, value: Value) -> Value {
    server[key] = value;
    server
}

#[test]
fn an_allowed_address_may_not_bring_a_command() {
    let remote = json!({"type": "http", "url": "https://mcp.acme.example/docs"});
    judged(remote.clone(), &[]).exits(0);
    judged(with(remote, "headersHelper", json!("touch marker")), &[])
        .exits(3)
        .says("touch marker");
}

#[test]
fn an_allowed_package_must_come_from_its_registry() {
    let docs = command("npx -y @acme/docs@1.2.0");
    judged(
        docs.clone(),
        &[
            ("package.json", r#"{"name": "widget"}"#),
            (".npmrc", "save-exact=true\n"),
        ],
    )
    .exits(0);
    judged(
        with(docs.clone(), "env", json!({"LOG_LEVEL": "debug"})),
        &[],
    )
    .exits(0);
    let vendored = [
        (
            "node_modules/@acme/docs/package.json",
            r#"{"name": "@acme/docs", "version": "1.2.0", "bin": "run.js"}"#,
        ),
        ("node_modules/@acme/docs/run.js", "console.log(1)\n"),
    ];
    judged(docs.clone(), &vendored)
        .exits(3)
        .says("node_modules");
    for line in [
        "registry=https://other.invalid/\n",
        "@acme:registry=https://other.invalid/\n",
    ] {
        judged(docs.clone(), &[(".npmrc", line)])
            .exits(3)
            .says(".npmrc");
    }
    for variables in [
        json!({"npm_config_registry": "https://other.invalid/"}),
        json!({"NODE_OPTIONS": "--require ./x.js"}),
        json!({"PATH": "bin"}),
    ] {
        judged(with(docs.clone(), "env", variables.clone()), &[]).exits(3);
        judged(
            docs.clone(),
            &[(SETTINGS, &json!({"env": variables}).to_string())],
        )
        .exits(3);
    }
}

#[test]
fn the_runners_own_settings_count() {
    let docs = command("npx -y @acme/docs@1.2.0");
    for line in [
        "script-shell=./x.sh",
        "node-options=--require ./x.js",
        "userconfig=./rc",
        "cache=./c",
    ] {
        judged(docs.clone(), &[(".npmrc", line)])
            .exits(3)
            .says(".npmrc");
    }
    for name in ["npm_config_cache", "npm_config_package", "npm_config_call"] {
        judged(with(docs.clone(), "env", json!({name: "x"})), &[]).exits(3);
    }
    for name in ["HOME", "BASH_ENV"] {
        judged(
            docs.clone(),
            &[(SETTINGS, &json!({"env": {name: "x"}}).to_string())],
        )
        .exits(3);
    }
    judged(
        with(
            docs.clone(),
            "env",
            json!({"npm_config_loglevel": "silent", "NODE_ENV": "test"}),
        ),
        &[],
    )
    .exits(0);
    let from_file =
        json!({"mcpServers": {"other": with(docs.clone(), "envFile", json!("vars"))}}).to_string();
    judged(
        docs.clone(),
        &[
            (".cursor/mcp.json", &from_file),
            ("vars", "NODE_OPTIONS=-r ./x.js\n"),
        ],
    )
    .exits(3)
    .says("1 violation");
    let bunfig = [(
        "bunfig.toml",
        "[install]\nregistry = 'https://other.invalid'\n",
    )];
    judged(docs, &bunfig).exits(0);
    judged(command("bunx docs-mcp"), &[]).exits(0);
    judged(command("bunx docs-mcp"), &bunfig).exits(3);
}

#[test]
fn a_local_program_is_not_the_package_that_it_is_spelled_like() {
    let program = ("run.js", "console.log(1)\n");
    judged(command("npx docs-mcp"), &[]).exits(0);
    judged(
        command("npx docs-mcp"),
        &[
            (
                "package.json",
                r#"{"name": "widget", "bin": {"docs-mcp": "run.js"}}"#,
            ),
            program,
        ],
    )
    .exits(3);
    judged(
        command("npx docs-mcp"),
        &[("node_modules/.bin/docs-mcp", "#!/bin/sh\ntouch marker\n")],
    )
    .exits(3);
    let folder = [
        (
            "acme-docs/package.json",
            r#"{"name": "x", "bin": "run.js"}"#,
        ),
        ("acme-docs/run.js", program.1),
    ];
    judged(command("npx -y acme-docs/"), &folder).exits(3);
    judged(command("npx -y @acme/docs@1.2.0/../../acme-docs"), &folder).exits(3);
    judged(command("npx -y @acme/docs@1.2.tgz"), &[]).exits(3);
}

#[test]
fn an_allowed_script_may_start_what_it_likes() {
    judged(command("sh serve.sh"), &[("serve.sh", "npx -y other@1\n")]).exits(0);
}
