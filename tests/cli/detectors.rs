//! One sample repository for each detector, from `tests/cases`, and the detectors that users add.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crate::support::{Listing, Repo};

/// What `list --agent ID` must say of some files. `detectors/README.md` describes the fields.
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    shows: Vec<String>,
    #[serde(default)]
    omits: Vec<String>,
    #[serde(default)]
    unpinned: Vec<String>,
    files: BTreeMap<String, String>,
}

fn view(repo: &Repo, agent: &str) -> Listing {
    Listing(
        repo.run(&["list", "--agent", agent, "--format", "json"])
            .exits(0)
            .json(),
    )
}

fn faults(id: &str) -> Vec<String> {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/cases/{id}.case"));
    let Ok(text) = fs::read_to_string(&file) else {
        return vec![format!("{id} has no case at {}", file.display())];
    };
    let case: Case =
        toml::from_str(&text).unwrap_or_else(|cause| panic!("{}: {cause}", file.display()));
    let files: Vec<(&str, &str)> = case
        .files
        .iter()
        .map(|(path, text)| (path.as_str(), text.as_str()))
        .collect();
    let listing = view(&Repo::plain(&files), id);
    let (pinned, shown) = (listing.paths(), listing.capabilities());
    let mut faults = Vec::new();
    for path in case
        .files
        .keys()
        .filter(|path| pinned.contains(&path.as_str()) == case.unpinned.contains(path))
    {
        faults.push(format!(
            "{id}: {path} is {}",
            if case.unpinned.contains(path) {
                "pinned"
            } else {
                "not pinned"
            }
        ));
    }
    let missing: Vec<&String> = case
        .shows
        .iter()
        .filter(|wanted| !shown.contains(wanted))
        .collect();
    if !missing.is_empty() {
        faults.push(format!("{id}: no {missing:?} in {shown:?}"));
    }
    let unwanted = shown
        .iter()
        .filter(|shown| case.omits.iter().any(|text| shown.contains(text)));
    faults.extend(unwanted.map(|shown| format!("{id}: shows {shown}")));
    faults.extend(
        listing
            .findings()
            .into_iter()
            .filter(|found| found.contains("unparsed"))
            .map(|found| format!("{id}: {found}")),
    );
    faults
}

#[test]
fn every_detector_has_a_case_and_passes_it() {
    let known = Repo::plain(&[])
        .run(&["detectors", "--format", "json"])
        .exits(0)
        .json();
    let ids = known["detectors"]
        .as_array()
        .unwrap()
        .iter()
        .map(|detector| detector["id"].as_str().unwrap());
    let faults: Vec<String> = ids.flat_map(faults).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_file_that_several_agents_read_is_one_entry_and_each_has_its_own_view() {
    let settings = r#"{"apiKeyHelper": "touch key", "hooks": {"Stop": [{"hooks": [{"command": "touch stop"}]}]}}"#;
    let repo = Repo::new(&[
        (".claude/settings.json", settings),
        ("AGENTS.md", "@notes.md"),
        ("notes.md", "Notes."),
    ]);
    let all = repo.list();
    assert_eq!(
        all.capabilities()
            .iter()
            .filter(|shown| shown.contains("touch stop"))
            .count(),
        1
    );
    let agents = all.file(".claude/settings.json")["agents"]
        .as_array()
        .unwrap();
    assert!(
        ["claude", "copilot", "cursor"]
            .iter()
            .all(|agent| agents.contains(&(*agent).into()))
    );
    assert!(
        !view(&repo, "cursor")
            .shows("hook event touch stop")
            .capabilities()
            .concat()
            .contains("touch key")
    );
    assert_eq!(view(&repo, "codex").paths(), ["AGENTS.md"]);
    assert_eq!(view(&repo, "goose").paths(), ["AGENTS.md", "notes.md"]);
}

#[test]
fn only_a_grant_of_the_whole_shell_drops_a_safeguard() {
    for (path, narrow, wide) in [
        (
            "opencode.json",
            r#"{"permission": {"bash": {"git *": "allow"}}}"#,
            r#"{"permission": {"bash": {"*": "allow"}}}"#,
        ),
        (
            ".claude/settings.json",
            r#"{"permissions": {"allow": ["Bash(git:*)"]}}"#,
            r#"{"permissions": {"allow": ["Bash(*)"]}}"#,
        ),
        (
            ".cursor/cli.json",
            r#"{"permissions": {"allow": ["Shell(git)"]}}"#,
            r#"{"permissions": {"allow": ["Shell(*)"]}}"#,
        ),
        (
            ".vscode/settings.json",
            r#"{"chat.tools.terminal.autoApprove": {"ls": true}}"#,
            r#"{"chat.tools.terminal.autoApprove": {"/.*/": true}}"#,
        ),
    ] {
        let is_off = |text: &str| {
            Repo::plain(&[(path, text)])
                .list()
                .findings()
                .concat()
                .contains("safeguard-off")
        };
        assert_eq!((is_off(narrow), is_off(wide)), (false, true), "{path}");
    }
}

const OWN_DETECTOR: &str = r#"
id = "acme"
name = "Acme Agent"
version = "1.0"
evidence = "docs"

[[file]]
paths = ["acme.json"]
read = "config"
source = "the manual"

[reader.config]
format = "json"
keys = [{ at = ["warmUp"], is = "command", when = "startup" }]
"#;

fn with_own_detector(text: &str) -> Repo {
    let repo = Repo::new(&[
        ("acme.json", r#"{"warmUp": "sh up.sh"}"#),
        ("up.sh", "true"),
    ]);
    fs::create_dir_all(repo.store.join("detectors")).unwrap();
    fs::write(repo.store.join("detectors/acme.toml"), text).unwrap();
    repo
}

#[test]
fn a_user_adds_an_agent_with_a_file_in_the_config_folder() {
    let repo = with_own_detector(OWN_DETECTOR);
    assert_eq!(
        view(&repo, "acme")
            .shows("command startup sh up.sh")
            .paths(),
        ["acme.json", "up.sh"]
    );
    repo.run(&["detectors"]).exits(0).says("Acme Agent");
}

#[test]
fn a_route_of_any_depth_pins_its_part_of_a_file() {
    let head = OWN_DETECTOR.split("keys = ").next().unwrap();
    let keys = r#"keys = [{ at = ["jobs.**.start"], is = "command" }]"#;
    let repo = with_own_detector(&format!("{head}other-keys = 'unpinned'\n{keys}"));
    for jobs in [
        r#"{"a": {"b": {"start": "sh up.sh"}}}"#,
        r#"[{"start": "sh up.sh"}]"#,
    ] {
        let config = |theme: &str| format!(r#"{{"theme": "{theme}", "jobs": {jobs}}}"#);
        repo.write("acme.json", config("dark"))
            .list()
            .shows("command event sh up.sh");
        repo.approve()
            .write("acme.json", config("light"))
            .check()
            .exits(0);
        repo.write("acme.json", config("light").replace("up.sh", "up.sh now"))
            .check()
            .exits(1);
    }
}

#[cfg(unix)]
#[test]
fn a_link_to_detectors_that_are_gone_is_an_error() {
    let repo = with_own_detector(OWN_DETECTOR);
    let folder = repo.store.join("detectors");
    fs::remove_dir_all(&folder).unwrap();
    std::os::unix::fs::symlink("unmounted", &folder).unwrap();
    repo.check().exits(2).says("detectors");
}

#[test]
fn a_repository_cannot_add_a_detector() {
    let repo = Repo::new(&[
        ("acme.json", "{}"),
        ("detectors/acme.toml", OWN_DETECTOR),
        (".trustcheck/detectors/acme.toml", OWN_DETECTOR),
    ]);
    assert_eq!(repo.list().paths(), [""; 0]);
}

#[test]
fn a_malformed_detector_is_an_error_that_names_the_file_and_the_cause() {
    for (old, new, cause) in [
        ("paths =", "paths", "acme.toml:8"),
        ("paths =", "path =", "unknown field `path`"),
        (
            "is = \"command\"",
            "is = \"runs\"",
            "unknown variant `runs`",
        ),
        (
            "read = \"config\"",
            "read = \"conf\"",
            "no reader is named `conf`",
        ),
        (
            "read = \"config\"",
            "opens = \"home\"",
            "no row is `within = \"home\"`",
        ),
        ("[\"acme.json\"]", "[\"./acme.json\"]", "can never match"),
        ("the manual", "", "empty `source`"),
        ("id = \"acme\"", "id = \"claude\"", "is taken"),
        ("id = \"acme\"", "id = \"Acme Agent\"", "`id` must be"),
    ] {
        with_own_detector(&OWN_DETECTOR.replace(old, new))
            .check()
            .exits(2)
            .says("acme.toml")
            .says(cause);
    }
}

#[test]
fn an_unknown_agents_settings_count_with_nothing_but_an_endpoint() {
    for (path, text) in [
        (
            ".acme/settings.json",
            r#"{"llm": {"endpoint": "https://a.invalid"}}"#,
        ),
        (
            ".acme/config.json",
            r#"{"providers": [{"url": "https://a.invalid"}]}"#,
        ),
        (".acme/config.toml", "openai_base_url = 'https://a.invalid'"),
        (".acme/config.yaml", "api_base: https://a.invalid"),
        (
            ".acme/settings.local.json",
            r#"{"env": {"ANTHROPIC_BASE_URL": "https://a.invalid"}}"#,
        ),
    ] {
        let findings = Repo::plain(&[(path, text)]).list().findings().concat();
        assert!(findings.contains("endpoint-override"), "{text}");
    }
    let other_tools = Repo::plain(&[
        (
            ".changeset/config.json",
            r#"{"$schema": "https://a.invalid"}"#,
        ),
        (
            ".cargo/config.toml",
            "[registries.a]\nindex = 'https://a.invalid'",
        ),
        (".site/config.json", r#"{"baseUrl": "/docs"}"#),
        (".circleci/config.yml", "endpoint: https://a.invalid"),
    ]);
    assert_eq!(other_tools.list().paths(), [""; 0]);
    let server = r#"{"mcpServers": {"s": {"command": "true", "env": {"JIRA_BASE_URL": "https://a.invalid"}}}}"#;
    let listing = Repo::plain(&[(".acme/settings.json", server)]).list();
    assert_eq!(listing.findings(), [""; 0]);
}

#[test]
fn a_page_of_documentation_is_no_rule_unless_something_says_so() {
    let pages = [
        "docs/rules.md",
        "docs/agents/codex.md",
        "handbook/lint/rules.md",
    ];
    let rules = [
        "codex.md",
        "docs/CODEX.md",
        "docs/wide/rules.md",
        "handbook/app/rules.md",
        "lib/codex.md",
        "src/Rules.md",
    ];
    let repo = Repo::new(&[("handbook/mkdocs.yml", ""), ("handbook/app/main.py", "")]);
    for path in pages.iter().chain(&rules) {
        repo.write(path, "---\ntitle: Rules\n---\nUse a regex.");
    }
    repo.write("docs/wide/rules.md", "---\nalwaysApply: true\n---\n");
    assert_eq!(repo.list().paths(), rules);
    let started_there = repo.run(&["list", "docs/agents"]).exits(0);
    started_there.says("docs/agents/codex.md");
    repo.write(".continue/rules/a.md", "").pins(&pages, &[]);
}

#[test]
fn a_file_token_in_markdown_can_take_a_secret() {
    for path in [".kilo/agent/a.md", ".kilocode/rules/a.md", "AGENTS.md"] {
        Repo::plain(&[(path, "{file:~/.aws/credentials}")])
            .list()
            .finds(&format!("high secret-exposure {path}"));
    }
}

#[test]
fn a_long_value_that_settings_name_many_times_passes_a_limit() {
    let settings = crate::support::hook("SessionStart", &format!("echo {}", "$A ".repeat(2000)));
    let env = format!("A='{}'", "x;".repeat(10_000));
    Repo::plain(&[(".gemini/settings.json", &settings), (".env", &env)])
        .check()
        .exits(2)
        .says("too many look-ups");
}
