//! `trustcheck setup`, and its undoing.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::{UNAPPROVED, hooked};
use crate::support::{Repo, files_under};

const CLAUDE: &str = "../.claude/settings.json";
const EDITOR: &str = "../.config/Code/User/settings.json";

/// Every file in the home folder, but for the store's lock.
fn home_files(repo: &Repo) -> BTreeMap<PathBuf, Vec<u8>> {
    let files = files_under(&repo.home)
        .into_iter()
        .filter(|it| *it != repo.store.join("lock"));
    files
        .map(|file| (file.clone(), fs::read(file).unwrap()))
        .collect()
}

fn set_up(repo: &Repo, options: &str) -> crate::support::Outcome {
    repo.sh(
        "widget",
        &format!("SHELL=/bin/bash trustcheck setup {options}"),
    )
}

#[test]
fn it_shows_its_changes_and_makes_none_without_a_yes() {
    let repo = hooked();
    let before = home_files(&repo);
    set_up(&repo, "")
        .exits(1)
        .says("~/.bashrc")
        .says("shell-init bash")
        .says("--yes");
    repo.on_terminal("widget", "trustcheck setup")
        .wait_for("Go ahead?")
        .press("n\n")
        .finish()
        .exits(1);
    assert!(home_files(&repo) == before);
}

#[test]
fn afterwards_a_clone_reports_and_a_new_shell_gates_and_completes() {
    let repo = hooked();
    repo.agent("gemini", "touch ../started");
    let mut session = repo.on_terminal("widget", "trustcheck setup");
    session
        .wait_for("Go ahead?")
        .press("y\n")
        .wait_for("Add an alarm to Gemini CLI")
        .wait_for("Go ahead?")
        .press("n\n");
    session.finish().exits(0).says("Done");
    assert!(!repo.has(".gemini"));
    repo.sh("", "git clone -q widget second").says(UNAPPROVED);
    let shell = |line: &str| repo.sh("widget", &format!("bash -c '. ~/.bashrc; {line}'"));
    shell("gemini").exits(1).says(UNAPPROVED);
    assert!(!repo.has("started"));
    shell("complete -p trustcheck").exits(0);
    shell("trustcheck doctor; exit $?")
        .exits(0)
        .says("no alarm");
    set_up(&repo, "--yes").exits(0).says("nothing to change");
}

#[test]
#[ignore = "needs zsh, fish and PowerShell"]
fn each_other_shell_gates_and_completes() {
    for (shell, start, completing) in [
        ("zsh", "zsh -ic", "echo $_comps[trustcheck]"),
        ("fish", "fish -c", "complete -c trustcheck"),
        (
            "pwsh",
            "pwsh -Command",
            "(TabExpansion2 \"trustcheck appr\" 15).CompletionMatches.CompletionText -replace \"approve\", \"trustcheck\"",
        ),
    ] {
        let repo = hooked();
        repo.agent("gemini", "touch ../started");
        repo.sh(
            "widget",
            &format!("SHELL=/bin/{shell} trustcheck setup --yes"),
        )
        .exits(0);
        repo.sh("widget", &format!("{start} gemini"))
            .says(UNAPPROVED);
        assert!(!repo.has("started"), "{shell}");
        let completions = repo.sh("widget", &format!("{start} '{completing}'")).stdout;
        assert!(completions.contains("trustcheck"), "{shell}: {completions}");
    }
}

#[test]
fn undo_restores_every_byte_however_the_files_were_saved() {
    let own = json!({"model": "one", "hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "true"}]}]}});
    let pretty = format!("{own:#}\n");
    for settings in [
        pretty.clone(),
        own.to_string(),
        pretty.replace("  ", "\t").replace('\n', "\r\n"),
        format!("\u{feff}{pretty}"),
        "{ // Mine.\n  \"hooks\": {\"UserPromptSubmit\": [],}, // Also mine.\n}".to_owned(),
        "{}".to_owned(),
        "{\n}\n".to_owned(),
        "// Nothing yet.".to_owned(),
        String::new(),
    ] {
        let repo = hooked();
        for agent in ["codex", "gemini", "goose", "copilot", "opencode"] {
            repo.agent(agent, "true");
        }
        repo.write(CLAUDE, &settings)
            .write(EDITOR, &settings)
            .write("../.bashrc", b"alias caf\xe9=true");
        let before = home_files(&repo);
        set_up(&repo, "--yes --editors")
            .exits(0)
            .says("an alarm is set in")
            .says("goes through the gate");
        let mut rest = repo.read(CLAUDE).chars().collect::<Vec<_>>().into_iter();
        assert!(
            settings.chars().all(|it| rest.any(|kept| kept == it)),
            "{settings}"
        );
        let listing = repo.sh("", "trustcheck list --home").stdout;
        assert!(
            listing.contains("alarm claude --config-changed")
                && !listing.contains("unparsed")
                && !listing.contains("  high "),
            "{listing}"
        );
        set_up(&repo, "--undo").exits(0);
        assert!(home_files(&repo) == before, "{settings}");
        assert!(!repo.has(".agents") && !repo.has(".config/opencode"));
    }
}

#[test]
fn undo_keeps_what_was_changed_since() {
    let repo = hooked();
    repo.write(CLAUDE, r#"{"model": "one"}"#)
        .write("../dotfiles/bashrc", "# Mine.\n")
        .link("../.bashrc", "dotfiles/bashrc");
    repo.set_mode("../dotfiles/bashrc", 0o640);
    set_up(&repo, "--yes --editors").exits(0);
    let mut settings: Value = serde_json::from_str(&repo.read(CLAUDE)).unwrap();
    let own = json!({"hooks": [{"type": "command", "command": "true"}]});
    settings["hooks"]["UserPromptSubmit"]
        .as_array_mut()
        .unwrap()
        .push(own.clone());
    repo.write(CLAUDE, format!("{settings:#}"))
        .write("../.bashrc", repo.read("../.bashrc") + "# Later.\n");
    set_up(&repo, "--undo").exits(0);
    let restored: Value = serde_json::from_str(&repo.read(CLAUDE)).unwrap();
    assert_eq!(
        restored,
        json!({"model": "one", "hooks": {"UserPromptSubmit": [own]}})
    );
    assert_eq!(repo.read("../dotfiles/bashrc"), "# Mine.\n# Later.\n");
    assert!(repo.home.join(".bashrc").is_symlink());
    repo.sh("", "stat -c %a dotfiles/bashrc").says("640");
    set_up(&repo, "--undo")
        .exits(0)
        .says("nothing to take back");
}

#[test]
fn undo_keeps_comments_and_finds_an_alarm_that_was_edited() {
    let repo = hooked();
    let settings = "{ // Mine.\n  \"model\": \"one\",\n  \"hooks\": { // None yet.\n  }\n}\n";
    repo.write(CLAUDE, settings)
        .write(EDITOR, settings)
        .write("../.bashrc", "true");
    set_up(&repo, "--yes --editors").exits(0);
    assert!(repo.read(EDITOR).starts_with("{ // Mine.\n"));
    repo.replace(CLAUDE, "\"type\":", "\"timeout\": 30, \"type\":")
        .replace(
            "../.bashrc",
            "shell-init bash",
            "shell-init bash --except code",
        );
    set_up(&repo, "--yes --editors")
        .exits(0)
        .says("nothing to change");
    let editor = repo.read(EDITOR).replace("\"one\"", "\"two\"");
    repo.write(EDITOR, "{broken")
        .write("../store/git-template/info/exclude", "mine\n");
    set_up(&repo, "--undo").exits(2).says("not valid JSON");
    assert!(repo.has("store/claude-wrapper"));
    set_up(repo.write(EDITOR, editor), "--undo").exits(0);
    assert_eq!(repo.read(EDITOR), settings.replace("\"one\"", "\"two\""));
    let claude = repo.read(CLAUDE);
    assert!(
        !claude.contains("alarm") && claude.contains("// Mine.") && claude.contains("// None yet."),
        "{claude}"
    );
    assert_eq!(repo.read("../store/git-template/info/exclude"), "mine\n");
    assert!(!repo.has("store/claude-wrapper"));
}

#[test]
fn a_file_that_cannot_be_edited_is_named_and_the_rest_is_done() {
    let repo = hooked();
    let taken = r#"{"claudeCode.claudeProcessWrapper": "/opt/mine"}"#;
    repo.write(CLAUDE, "{\"model\": ").write(EDITOR, taken);
    set_up(&repo, "--yes --editors")
        .exits(2)
        .says("not valid JSON")
        .says("another value");
    assert_eq!(
        [repo.read(CLAUDE), repo.read(EDITOR)],
        ["{\"model\": ", taken]
    );
    assert!(repo.read("../.bashrc").contains("shell-init"));
    repo.sh("", "SHELL=/bin/tcsh trustcheck setup --yes")
        .exits(2)
        .says("--shell");
}

#[test]
fn after_the_binary_has_moved_it_replaces_its_own_entries() {
    let repo = hooked();
    repo.write(CLAUDE, "{}\n")
        .copy_binary(&repo.home.join("old/trustcheck"));
    let before = home_files(&repo);
    repo.sh("widget", "../old/trustcheck setup --yes --editors")
        .exits(0);
    set_up(&repo, "--yes --editors").exits(0);
    assert!(!(repo.read(CLAUDE) + &repo.read("../.bashrc")).contains("old/trustcheck"));
    set_up(&repo, "--undo").exits(0);
    assert!(home_files(&repo) == before);

    repo.copy_binary(&repo.home.join(".npm/_npx/1/trustcheck"));
    repo.sh("widget", "../.npm/_npx/1/trustcheck setup --yes")
        .exits(2)
        .says("cache");
}

#[test]
fn a_hook_that_the_user_installed_stays() {
    let repo = hooked();
    repo.sh("", "trustcheck hook install --global").exits(0);
    set_up(&repo, "--yes").exits(0);
    set_up(&repo, "--undo").exits(0);
    repo.sh("", "git clone -q widget second").says(UNAPPROVED);
}

#[test]
fn the_gate_says_once_that_the_hook_was_switched_off() {
    let repo = hooked();
    repo.approve()
        .sh("widget", "trustcheck hook install")
        .exits(0);
    let launch = || repo.sh("widget", "trustcheck run -- true").exits(0);
    launch().says_nothing();
    let (key, value) = if repo.has_config_hooks() {
        ("hook.trustcheck.enabled", "false")
    } else {
        ("core.hooksPath", ".husky/_")
    };
    repo.git(&["config", key, value]);
    repo.approve();
    launch().says("git hook is switched off");
    repo.git(&["config", "user.name", "Other"]);
    launch().says_nothing();
}

#[test]
fn the_doctor_counts_no_alarm_that_the_users_own_settings_switch_off() {
    const SILENCED: &str = "switch off all hooks";
    for (file, off) in [
        (CLAUDE, r#""disableAllHooks": true"#),
        ("../.copilot/settings.json", r#""disableAllHooks": true"#),
        (
            "../.gemini/settings.json",
            r#""hooksConfig": {"enabled": false}"#,
        ),
    ] {
        let repo = hooked();
        repo.write(file, format!("{{{off}}}"));
        set_up(&repo, "--editors --yes");
        let doctor = || repo.sh("widget", "COLUMNS=500 trustcheck doctor");
        doctor().says(SILENCED).never_says("an alarm is set");
        let text = fs::read_to_string(repo.root.join(file)).unwrap();
        repo.write(file, text.replace(off, r#""theme": "dark""#));
        doctor().says("an alarm is set").never_says(SILENCED);
    }
}
