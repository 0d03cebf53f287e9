//! Following references through package managers, task runners and tools that run files.

use crate::references::{reaches, with_hook};

#[test]
fn package_scripts_are_followed_with_their_pre_and_post_entries() {
    let package = r#"{"scripts": {"prefmt": "sh a.sh", "fmt": "npm run inner", "inner": "sh b.sh", "postfmt": "sh c.sh",
        "build": "sh other.sh"}}"#;
    let files = [
        ("package.json", package),
        ("a.sh", ""),
        ("b.sh", ""),
        ("c.sh", ""),
        ("other.sh", ""),
    ];
    for command in [
        "npm run fmt",
        "npm run -s fmt",
        "pnpm fmt",
        "yarn fmt",
        "bun run fmt",
        "node --run fmt",
    ] {
        reaches(command, &files);
    }
    let pinned = with_hook("npm run fmt", &files).list().file("package.json")["part"].clone();
    assert_eq!(
        pinned,
        serde_json::json!([
            "scripts.fmt",
            "scripts.inner",
            "scripts.postfmt",
            "scripts.prefmt"
        ])
    );
    let nested = [
        (
            "web/package.json",
            r#"{"scripts": {"x": "sh a.sh", "postinstall": "sh a.sh"}}"#,
        ),
        ("web/a.sh", ""),
    ];
    for command in [
        "npm --prefix web run x",
        "cd web && npm run x",
        "pnpm --filter web run x",
        "cd web && npm ci",
    ] {
        reaches(command, &nested);
    }
}

#[test]
fn a_local_program_is_followed_in_place_of_a_package() {
    let files = [
        ("node_modules/.bin/tidy", "#!/bin/sh\n"),
        ("node_modules/.bin/other", "#!/bin/sh\n"),
    ];
    for command in ["npx tidy", "pnpm exec tidy", "node_modules/.bin/tidy"] {
        reaches(command, &files);
    }
    reaches(
        "npm test",
        &[
            files[0],
            files[1],
            ("package.json", r#"{"scripts": {"test": "tidy ."}}"#),
        ],
    );
}

#[test]
fn a_line_that_npx_runs_may_use_any_installed_program() {
    for command in ["npx -c 'sh a.sh'", "npm exec --call 'sh a.sh'"] {
        let project = with_hook(command, &[("a.sh", "true\n")]);
        project.pins(&["a.sh"], &[]);
        project
            .list()
            .has_gap(".gemini/settings.json", "installed or fetched");
    }
}

#[test]
fn mise_tasks_are_followed_in_config_and_as_files() {
    let config = "[tasks.lint]\nalias = 'l'\nrun = ['sh a.sh']\ndepends = ['gen:docs']\n[tasks.ship]\nrun = 'sh other.sh'\n";
    let files = [
        ("mise.toml", config),
        ("a.sh", ""),
        ("other.sh", ""),
        ("mise-tasks/gen/docs", ""),
        ("mise-tasks/other", ""),
    ];
    for command in ["mise run lint", "mise run -q l", "mise lint"] {
        reaches(command, &files);
    }
}

#[test]
fn the_called_recipes_of_make_and_just_are_followed() {
    let make = "DIR := ci\ninclude more.mk\n.PHONY: lint\nlint: prepare\n\t@sh $(DIR)/a.sh\nprepare:\n\t$(MAKE) more\nship:\n\tsh other.sh\n";
    let files = [
        ("Makefile", make),
        ("more.mk", "more:\n\tsh b.sh\n"),
        ("ci/a.sh", ""),
        ("b.sh", ""),
        ("other.sh", ""),
    ];
    reaches("make -s lint", &files);
    reaches("make", &files);
    let just = "dir := \"ci\"\nship:\n    sh other.sh\nlint mode='fast': prepare\n    sh {{ dir }}/a.sh\n@prepare:\n    sh b.sh\n";
    reaches(
        "just lint",
        &[
            ("justfile", just),
            ("ci/a.sh", ""),
            ("b.sh", ""),
            ("other.sh", ""),
        ],
    );
}

#[test]
fn tools_that_run_files_in_their_own_way_are_followed() {
    let deno = r#"{"tasks": {"fmt": {"command": "deno run a.ts", "dependencies": ["gen"]}, "gen": "sh b.sh"}}"#;
    reaches(
        "deno task fmt",
        &[
            ("deno.json", deno),
            ("a.ts", "import '@/c.ts';"),
            ("src/c.ts", ""),
            ("b.sh", ""),
        ],
    );
    reaches(
        "find ci -name '*.sh' -exec sh {} \\;",
        &[("ci/deep/a.sh", ""), ("ci/other.txt", "")],
    );
    reaches(
        "find ci -name '*.sh' -exec wc -l {} +",
        &[("ci/other.sh", "")],
    );
    reaches(
        "git config core.hooksPath .githooks",
        &[(".githooks/pre-commit", "")],
    );
    reaches("docker compose run --rm lint", &[("compose.yaml", "")]);
    let repo = with_hook(
        "node --env-file=.env.local x.js",
        &[
            (".env.local", "NODE_OPTIONS=--require ./pre.js"),
            ("pre.js", ""),
        ],
    );
    repo.pins(&[".env.local", "pre.js"], &[]);
}
