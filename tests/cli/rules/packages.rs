use serde_json::json;

use super::{judges, judges_files, judges_hooks, server};
use crate::support::Repo;

#[test]
fn every_launcher_is_known() {
    let digest = format!("docker run -i tool@sha256:{}", "a".repeat(64));
    let commit = format!(
        "uvx --from git+https://a.invalid/tool@{} tool",
        "a".repeat(40)
    );
    for (line, expected) in [
        ("npx -y @a/tool --port 1.2.3", "medium `@a/tool`"),
        ("npx tool@^1.2.3", "medium `tool@^1.2.3`"),
        ("cmd /c npx -y tool@latest", "medium `tool@latest`"),
        ("npx -y -p tool bin@1.2.3", "medium `tool`"),
        ("npm exec --yes -- tool", "medium `tool`"),
        ("npm i -g tool --unsafe-perm true", "medium `tool`"),
        ("bunx tool", "medium `tool`"),
        ("pnpm dlx tool", "medium `tool`"),
        ("yarn dlx tool", "medium `tool`"),
        ("npx github:a/tool", "medium `github:a/tool`"),
        ("uvx --python 3.12 tool", "medium `tool`"),
        ("uvx --with extra tool==1.0", "medium `extra`"),
        ("uv tool run tool", "medium `tool`"),
        ("uv run --with tool main.py", "medium `tool`"),
        (
            "uvx --from git+https://a.invalid/tool tool",
            "medium git+https",
        ),
        ("pipx run --spec tool>=1 bin", "medium `tool>=1`"),
        ("deno run -A npm:tool", "medium `npm:tool`"),
        ("go run a.invalid/tool@latest", "medium @latest"),
        (
            "docker run -i --rm -e TOKEN -v a:/b a.invalid/tool serve",
            "medium `a.invalid/tool`",
        ),
        ("podman run -it tool:1.4", "low `tool:1.4`"),
        (&digest, ""),
        (&commit, ""),
        ("npx -y @a/tool@1.2.3 other", ""),
        ("npx --no-install tool", ""),
        ("npx ./tools/local", ""),
        ("npx -y tool@1.2.3.next", "medium `tool@1.2.3.next`"),
        ("npx -y --before 2025-01-01 tool@1.2.3", ""),
        ("uvx --with a,b==1.0 tool==1.0", "medium as `a`"),
        (
            "uvx --with=a[x,y]==1,b>=1,<2 tool==1.0",
            "medium as `b>=1,<2`",
        ),
        ("uvx -b build.txt tool", "medium as `tool`"),
        ("uvx --python-preference system --color never tool==1.0", ""),
        ("docker run -iw/app tool /serve", "medium as `tool`"),
        ("pnpm exec tool", ""),
        ("uvx --from tool==1.0 bin", ""),
        ("uvx tool@1.0.0", ""),
        ("uv run main.py", ""),
        ("docker compose run tool", ""),
    ] {
        judges_files(
            "unpinned-package",
            &[(".mcp.json", &server(line, json!({})), expected)],
        );
    }
}

#[test]
fn a_tool_that_the_project_installs_matters_less() {
    judges_hooks(
        "unpinned-package",
        &[
            ("npx prettier --write .", "low `prettier`"),
            ("npm install -g tool", "medium `tool`"),
            ("npm ci; pip install -r requirements.txt -e .", ""),
        ],
    );
}

#[test]
fn remote_plugins_and_instructions_count() {
    judges_files(
        "unpinned-package",
        &[
            (
                "opencode.json",
                r#"{"plugin": ["tool", "other@1.2.3"]}"#,
                "medium as `tool`",
            ),
            (
                "opencode.json",
                r#"{"instructions": ["https://a.invalid/r.md"]}"#,
                "medium loads `https://a.invalid/r.md`",
            ),
            ("AGENTS.md", "Run `npx -y tool` or `uvx tool`.\n", ""),
        ],
    );
}

#[test]
fn a_file_says_it_once() {
    let servers = json!({"mcpServers": {"a": {"command": "npx -y a"}, "b": {"command": "uvx b"}, "c": {"command": "npx -y a"}}});
    judges_files(
        "unpinned-package",
        &[(".mcp.json", &servers.to_string(), "medium as `a` and `b`")],
    );
}

/// A repository whose one server is started by this line.
fn started_by(line: &str, files: &[(&str, &str)]) -> Repo {
    let repo = Repo::plain(files);
    repo.write(".mcp.json", server(line, json!({})));
    repo
}

#[test]
fn a_package_that_the_repository_supplies_is_pinned_however_it_is_named() {
    let manifest = r#"{"bin": {"a": "a.js", "b": "b.js"}, "scripts": {"postinstall": "sh up.sh", "test": "sh t.sh"}}"#;
    for (line, folder) in [
        ("npx -y @acme/docs/x", "@acme/docs/x"),
        ("npx -y tools/x/", "tools/x"),
        ("npx -y tool@file:x", "x"),
        ("npx -y @acme/docs@./x", "x"),
        ("npx -y /./x", "x"),
        ("npx -y tool@~/../x", "x"),
        ("npx -y -p ./x b", "x"),
        ("npm exec --package=file://./x -c b", "x"),
        ("pnpm dlx link:x", "x"),
        ("npm install ./x", "x"),
    ] {
        let [script, bin, test] = ["up.sh", "b.js", "t.sh"].map(|name| format!("{folder}/{name}"));
        let files = [(&*script, "true\n"), (&bin, "1\n"), (&test, "true\n")];
        started_by(line, &files)
            .write(format!("{folder}/package.json"), manifest)
            .pins(&[&script, &bin], &[&test]);
    }
    for (line, archive) in [
        ("npx -y tool@1.2.3.tgz", "1.2.3.tgz"),
        ("npx -y tool.TAR", "tool.TAR"),
        ("npx -y -p ./a.tar.gz b", "a.tar.gz"),
        ("uvx --with a==1,b@./b.whl tool==1", "b.whl"),
        ("uvx -f wheels tool==1", "wheels/tool.whl"),
    ] {
        started_by(line, &[(archive, "x")]).pins(&[archive], &[]);
    }
    Repo::plain(&[
        ("opencode.json", r#"{"plugin": ["a@1.2.3.tgz"]}"#),
        ("1.2.3.tgz", "x"),
    ])
    .pins(&["1.2.3.tgz"], &[]);
}

#[test]
fn a_new_install_script_asks_again() {
    for line in ["npx -y .", "npx own"] {
        for script in ["preinstall", "install", "postinstall", "prepare"] {
            let manifest =
                r#"{"name": "own", "bin": "b.js", "scripts": {"other": "touch marker"}}"#;
            let repo = started_by(line, &[("package.json", manifest), ("b.js", "1\n")]);
            repo.approve().replace("package.json", "other", script);
            repo.check().exits(1).says("touch marker");
        }
    }
}

#[test]
fn a_scripts_inline_dependencies_count_where_they_are_installed() {
    let floating = "dependencies = [\n#   'a==1.0',\n#   'b>=1',\n# ]";
    let from_git = "dependencies = ['a==1.0']\n# tool.uv.sources.a.git = 'https://a.invalid/a'";
    for (line, metadata, expected) in [
        (
            "uv run s.py",
            floating,
            "medium s.py:5 runs whatever is published next as `b>=1`",
        ),
        ("uv run --script s.py", floating, "medium `b>=1`"),
        ("./s.py", floating, "medium `b>=1`"),
        ("pdm run s.py", floating, "medium `b>=1`"),
        ("uv run s.py", from_git, "medium `git+https://a.invalid/a`"),
        ("uv run s.py", "dependencies = ['a==1.0']", ""),
        ("uv run python s.py", floating, ""),
    ] {
        let first_line = if line == "./s.py" {
            "#!/usr/bin/env -S uv run --script"
        } else {
            ""
        };
        let script = format!("{first_line}\n# /// script\n# {metadata}\n# ///\n");
        judges(
            &started_by(line, &[("s.py", &script)]),
            "unpinned-package",
            expected,
            line,
        );
    }
}

#[test]
fn a_script_that_uv_is_told_to_run_needs_no_ending() {
    started_by(
        "uv run --script tool",
        &[("tool", "import helper\n"), ("helper.py", "")],
    )
    .pins(&["tool", "helper.py"], &[]);
}
