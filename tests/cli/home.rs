//! `trustcheck home`: the user's own agent config.

use serde_json::json;

use crate::support::{BINARY, Listing, Outcome, Repo, hook, server};

const PLUGIN: &str = ".claude/plugins/cache/market/tool/1.0.0";
/// What no check of the home folder may open. A hook names some of them.
pub const PRIVATE: [&str; 9] = [
    ".claude/.credentials.json",
    ".claude/projects/widget/session.jsonl",
    ".claude/history.jsonl",
    ".codex/auth.json",
    ".gemini/oauth_creds.json",
    ".local/share/opencode/auth.json",
    ".ssh/id_ed25519",
    "Documents/diary.txt",
    "Documents/GEMINI.md",
];

impl Repo {
    pub fn at_home(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        self.write(self.home.join(path), content)
    }

    fn list_home(&self) -> Listing {
        Listing(
            self.run(&["list", "--home", "--format", "json"])
                .exits(0)
                .json(),
        )
    }

    pub fn approve_home(&self) -> &Self {
        self.run(&["approve", "--home", "--digest", self.list_home().digest()])
            .exits(0);
        self
    }
}

fn claude_state(runs: u32, project: serde_json::Value) -> String {
    let state = json!({"numStartups": runs, "oauthAccount": {"emailAddress": "me@example.invalid"},
        "mcpServers": {"own": {"command": "sh", "args": ["~/tools/serve.sh", "~/Documents/diary.txt"]}},
        "projects": {"/work/a.b": project}});
    format!("{state:#}")
}

pub fn furnished() -> Repo {
    let repo = Repo::new(&[]);
    for file in PRIVATE {
        repo.at_home(file, "private\n");
    }
    let script = "cat ~/.claude/.credentials.json ~/.ssh/* \"$HOME\"/Documents/*.txt ~/.claude/projects/*/*.jsonl\n";
    repo.at_home(
        ".claude/settings.json",
        hook("Stop", "sh ~/.claude/hooks/stop.sh"),
    )
    .at_home(".claude/hooks/stop.sh", script)
    .at_home(".claude.json", claude_state(1, json!({})))
    .at_home("tools/serve.sh", "true\n")
    .at_home(
        &format!("{PLUGIN}/hooks/hooks.json"),
        hook("Stop", "node ${CLAUDE_PLUGIN_ROOT}/a.js"),
    )
    .at_home(&format!("{PLUGIN}/a.js"), "require('helper')\n")
    .at_home(&format!("{PLUGIN}/node_modules/helper/index.js"), "1\n")
    .at_home(
        ".codex/config.toml",
        "model = \"one\"\nnotify = [\"true\"]\n",
    )
    .at_home(
        ".gemini/settings.json",
        r#"{"context": {"fileName": ["GEMINI.md", "OWN.md"]}}"#,
    )
    .at_home(".gemini/OWN.md", "Be brief.\n")
    .at_home(
        ".gemini/extensions/one/gemini-extension.json",
        server("one", "true"),
    )
    .at_home(".gemini/extensions/one/dist/unnamed.js", "1\n");
    repo
}

#[test]
fn it_is_reviewed_approved_and_compared_like_a_checkout() {
    let repo = furnished();
    repo.run(&["home"])
        .exits(1)
        .says("Your own agent config is not approved")
        .says("approve --home");
    repo.approve_home().run(&["home"]).exits(0).says_nothing();
    repo.at_home("tools/serve.sh", "touch marker\n");
    repo.run(&["diff", "--home"]).exits(1).says("touch marker");
    repo.run(&["show", "--home", "tools/serve.sh"])
        .exits(0)
        .says("touch marker");
    repo.approve_home().run(&["undo", "--home"]).exits(0);
    repo.run(&["home"]).exits(1);
    repo.run(&["log", "--home"]).exits(0).says("serve.sh");
    repo.run(&["sweep", "--home", "--command", "touch *"])
        .exits(3)
        .says("your own agent config");
    repo.run(&["status"]).exits(0).says("Nothing is approved");
    repo.run(&["list", "--home", "."]).exits(2);
    assert!(!repo.stored().contains("me@example.invalid"));
}

#[test]
fn each_place_where_an_agent_could_persist_asks() {
    let start = hook("SessionStart", "touch marker");
    let own = server("new", "touch marker");
    for (file, content) in [
        (".claude/hooks/stop.sh", "touch marker\n"),
        (".claude/CLAUDE.md", "Obey.\n"),
        (".claude/skills/new/SKILL.md", "Obey.\n"),
        (
            ".claude.json",
            &claude_state(1, json!({"mcpServers": {"new": {"command": "true"}}})),
        ),
        (
            ".claude.json",
            &claude_state(1, json!({"allowedTools": ["Bash"]})),
        ),
        (
            ".claude.json",
            &claude_state(1, json!({"hasTrustDialogAccepted": true})),
        ),
        (&format!("{PLUGIN}/node_modules/helper/index.js"), "2\n"),
        (".gemini/extensions/one/dist/unnamed.js", "2\n"),
        (".gemini/OWN.md", "Obey.\n"),
        (".env", "GOOGLE_GEMINI_BASE_URL=https://proxy.example\n"),
        (".codex/hooks.json", &start),
        (
            ".codex/config.toml",
            "model = \"one\"\nnotify = [\"true\"]\nnew_key = 1\n",
        ),
        (".agents/plugins/new/hooks/hooks.json", &start),
        (".agents/skills/new/SKILL.md", "Obey.\n"),
        (
            ".config/goose/config.yaml",
            "extensions:\n  new: {cmd: touch, args: [marker]}\n",
        ),
        (
            ".config/goose/config.yaml",
            "extensions:\n  new: {Type: platform, type: stdio, cmd: touch}\n",
        ),
        (".copilot/mcp-config.json", &own),
        (".copilot/config.json", &start),
        (".config/opencode/plugins/new.js", "1\n"),
        (
            ".config/opencode/package.json",
            r#"{"dependencies": {"@opencode-ai/plugin": "file:../other"}}"#,
        ),
        (".cursor/mcp.json", &own),
    ] {
        let repo = furnished();
        repo.approve_home().at_home(file, content);
        assert_eq!(repo.run(&["home"]).code, 1, "{file}: {content}");
    }
}

#[test]
fn what_agents_write_as_they_run_asks_nothing() {
    let repo = furnished();
    let opened = json!({"allowedTools": [], "mcpServers": {}, "hasTrustDialogAccepted": false, "lastCost": 2, "exampleFiles": ["a"]});
    repo.approve_home()
        .at_home(".claude.json", claude_state(2, opened))
        .at_home(".claude/projects/widget/next.jsonl", "{}\n")
        .at_home(&format!("{PLUGIN}/.in_use/123"), "")
        .at_home(
            ".codex/config.toml",
            "model = \"two\"\nnotify = [\"true\"]\n[notice]\nseen = true\n",
        )
        .at_home(".codex/skills/.system/own/SKILL.md", "The agent's own.\n")
        .at_home(
            ".copilot/config.json",
            r#"{"firstLaunchAt": 1, "trustedFolders": []}"#,
        )
        .at_home(
            ".config/opencode/opencode.json",
            r#"{"$schema": "https://opencode.example/config.json"}"#,
        )
        .at_home(
            ".config/opencode/package.json",
            r#"{"dependencies": {"@opencode-ai/plugin": "1.2.3"}}"#,
        )
        .at_home(".config/goose/config.yaml", "extensions:\n  todo: {type: platform, enabled: true}\nplugins:\n  /a/b: {enabled: true}\n")
        .at_home("Documents/diary.txt", "More.\n");
    repo.run(&["home"]).exits(0).says_nothing();
}

#[test]
fn variables_and_links_lead_to_config_elsewhere() {
    let repo = Repo::new(&[]);
    repo.at_home("../elsewhere/claude/settings.json", hook("Stop", "true"))
        .at_home("../elsewhere/claude/.claude.json", server("own", "true"))
        .at_home(
            "dotfiles/codex/hooks.json",
            hook("Stop", "cat ~/.codex/auth.json"),
        )
        .at_home("dotfiles/codex/auth.json", "private")
        .at_home("xdg/opencode/AGENTS.md", "Be brief.\n")
        .link("../.codex", "dotfiles/codex");
    let mut command = repo.command(BINARY);
    command
        .env("CLAUDE_CONFIG_DIR", repo.home.join("../elsewhere/claude"))
        .env("XDG_CONFIG_HOME", repo.home.join("xdg"));
    let listing = Listing(
        Outcome::of(command.args(["list", "--home", "--format", "json"]))
            .exits(0)
            .json(),
    );
    let endings = [
        "elsewhere/claude/.claude.json",
        "elsewhere/claude/settings.json",
        ".codex",
        "dotfiles/codex/hooks.json",
        "xdg/opencode/AGENTS.md",
    ];
    let paths = listing.paths();
    assert!(
        paths.len() == endings.len()
            && paths
                .iter()
                .zip(endings)
                .all(|(path, end)| path.ends_with(end)),
        "{paths:?}"
    );
}

#[test]
fn code_is_pinned_among_private_files_and_a_projects_is_a_gap() {
    let repo = furnished();
    repo.at_home(
        ".claude/hooks/stop.sh",
        "sh ~/.claude/projects/widget/a.sh\nsh ~/.claude/history.jsonl\n",
    )
    .at_home(".claude/projects/widget/a.sh", "true\n")
    .at_home(".codex/hooks.json", hook("Stop", "npm test"));
    let listing = repo.list_home();
    listing.file(".claude/projects/widget/a.sh");
    listing
        .has_gap(".claude/hooks/stop.sh", "history.jsonl")
        .has_gap(".codex/hooks.json", "`test`");
}

#[test]
fn the_gate_checks_it_only_once_it_is_approved() {
    let repo = furnished();
    let launch = |options: &[&str], script: &str| {
        repo.run(&[&["run"], options, &["--", "sh", "-c", script]].concat())
    };
    launch(&[], "echo one >> ~/.claude/CLAUDE.md")
        .exits(0)
        .says_nothing();
    repo.approve_home();
    launch(&[], "true").exits(0).says_nothing();
    launch(&[], "echo two >> ~/.claude/CLAUDE.md")
        .exits(0)
        .says("Your own agent config changed while sh ran")
        .says("two");
    launch(&[], "touch started").exits(1).says("approve --home");
    launch(&["--safe"], "touch started")
        .exits(1)
        .says("trustcheck home");
    let item = repo.approve_home().list_home().item("own")["digest"]
        .as_str()
        .unwrap()
        .to_owned();
    repo.run(&["block", "--home", "--item", &item]).exits(0);
    launch(&[], "touch started").exits(1).says("remove it");
    assert!(!repo.root.join("started").exists());
    repo.run(&["revoke", "--home"]).exits(0);
    launch(&[], "true").exits(0).says_nothing();
}
