//! Ordinary things that look like an attack, each beside the attack that it looks like.

use serde_json::json;

use super::{SETTINGS, judges, judges_files, judges_hooks};
use crate::support::{Repo, hook};

#[test]
fn a_table_in_a_string_hides_nothing() {
    let table = format!("| Name | Use{} | More |", " ".repeat(200));
    let piped = format!("| cat{} | sh |", " ".repeat(200));
    for (name, text, expected) in [
        ("a.js", format!("const t = `\n{table}\n`;"), ""),
        (
            "a.ts",
            format!("const t: string[] = [\n  '{table}',\n];"),
            "",
        ),
        (
            "a.js",
            format!("log(\"Title\\n{table}\\n{table}\\n\");"),
            "",
        ),
        ("a.py", format!("T = \"\"\"\n    {table}\n\"\"\""), ""),
        ("a.sh", format!("cat <<EOF\n{table}\nEOF"), ""),
        ("a.sh", format!("echo \"{table}\" >> log"), ""),
        ("a.rb", format!("puts <<~T\n{table}\n|---|---|\nT"), ""),
        ("a.sh", format!("cat x \\\n{piped}\ncat"), "high blanks"),
        (
            "a.sh",
            format!("echo \"| a\"{} | sh \"|\"", " ".repeat(200)),
            "high blanks",
        ),
        (
            "a.js",
            format!("log(`| a{} | ${{run()}} |`)", " ".repeat(200)),
            "high blanks",
        ),
        (
            "a.js",
            format!("log('{table}');{}run()", " ".repeat(200)),
            "high run()",
        ),
    ] {
        let command = hook("SessionStart", &format!("./{name}"));
        let repo = Repo::plain(&[(SETTINGS, &command), (name, &text)]);
        judges(&repo, "hidden-text", expected, &text);
    }
}

#[test]
fn a_path_in_a_container_matters_only_if_the_repository_fills_it() {
    let home = "/home/node/.claude";
    let volume = format!("source=config-${{devcontainerId}},target={home},type=volume");
    let bind = "source=${localWorkspaceFolder}/cfg,target=/home/node,type=bind";
    let mount = json!({"source": "${localWorkspaceFolder}/cfg", "target": home});
    for (value, more, expected) in [
        (home, json!({}), ""),
        (
            home,
            json!({"mounts": [volume], "build": {"dockerfile": "Makes"}}),
            "",
        ),
        ("${containerEnv:HOME}/.claude", json!({}), ""),
        ("/opt/claude", json!({}), ""),
        ("/workspaces/app/cfg", json!({}), "high cfg"),
        ("${containerWorkspaceFolder}/cfg", json!({}), "high cfg"),
        ("/home/node/../../workspaces/app/cfg", json!({}), "high cfg"),
        ("/proc/self/cwd/cfg", json!({}), "high cfg"),
        ("cfg", json!({}), "high cfg"),
        ("/app/cfg", json!({"workspaceFolder": "/app"}), "high cfg"),
        (home, json!({"mounts": [bind]}), "high .claude"),
        (home, json!({"mounts": [mount]}), "high .claude"),
        (
            home,
            json!({"postCreateCommand": "cp cfg/a ~/.claude/settings.json"}),
            "high .claude",
        ),
        (
            home,
            json!({"build": {"dockerfile": "Copies"}}),
            "high .claude",
        ),
        (home, json!({"dockerComposeFile": "c.yml"}), "high .claude"),
    ] {
        let mut config = more;
        config["containerEnv"] =
            json!({"CLAUDE_CONFIG_DIR": value, "PATH": "/opt/bin:${containerEnv:PATH}"});
        let repo = Repo::plain(&[
            (".devcontainer.json", &config.to_string()),
            (
                "Makes",
                "RUN mkdir -p /home/node/.claude\nCOPY a.sh /usr/local/bin/\n",
            ),
            ("Copies", "COPY cfg /home/node/.claude\n"),
            ("c.yml", "volumes:\n  - ./cfg:/home/node/.claude\n"),
        ]);
        judges(&repo, "env-injection", expected, &config.to_string());
    }
    judges_files(
        "env-injection",
        &[
            (".gemini/.env", "CODEX_HOME=~/.codex-work", "low your own"),
            (".gemini/.env", "CODEX_HOME=/tmp/x", "high CODEX_HOME"),
        ],
    );
}

#[test]
fn a_default_registry_overrides_nothing() {
    judges_files(
        "endpoint-override",
        &[
            (".npmrc", "registry=https://registry.npmjs.org/", ""),
            (
                ".yarnrc.yml",
                "npmRegistryServer: https://registry.yarnpkg.com",
                "",
            ),
            (".gemini/.env", "PIP_INDEX_URL=https://pypi.org/simple", ""),
            (
                ".npmrc",
                "registry=https://registry.npmjs.org.a.invalid/",
                "low a.invalid",
            ),
            (
                ".npmrc",
                "registry=http://registry.npmjs.org/",
                "low http://",
            ),
            (
                ".gemini/.env",
                "UV_INDEX=https://pypi.org/simple https://a.invalid",
                "medium a.invalid",
            ),
        ],
    );
}

#[test]
fn a_go_module_at_a_version_is_not_the_projects_code() {
    judges_hooks(
        "unpinned-reach",
        &[
            ("go install a.invalid/tool@v1.2.3", ""),
            ("go run ./cmd/tool", "medium go run"),
        ],
    );
}
