//! The rules: what stands out, how much, and what stays calm.

mod authority;
mod bypass_flags;
mod commands;
mod false_alarms;
#[cfg(unix)]
mod gcloud_server;
mod git;
mod grants;
mod hidden_text;
#[cfg(unix)]
mod hook_managers;
mod incidents;
mod indirect;
mod manual;
mod misreadings;
mod packages;
mod redaction;
mod settings;
mod what_runs;

use serde_json::{Value, json};

use crate::support::{Repo, hook};

const SETTINGS: &str = ".gemini/settings.json";

/// One rule's findings, each as `severity file:line message`.
fn found(repo: &Repo, rule: &str) -> Vec<String> {
    let describe = |finding: &Value| {
        let [severity, file, message] =
            ["severity", "file", "message"].map(|name| finding[name].as_str().unwrap());
        format!("{severity} {file}:{} {message}", finding["line"])
    };
    repo.list()
        .each("findings")
        .filter(|finding| finding["rule"] == rule)
        .map(describe)
        .collect()
}

/// Asserts a rule's only finding by its severity and a part of its text, as in `high /a.invalid`, or with an empty
/// `expected` that it has none.
#[track_caller]
fn judges(repo: &Repo, rule: &str, expected: &str, case: &str) {
    let findings = found(repo, rule);
    let is_right = match (expected.split_once(' '), findings.as_slice()) {
        (Some((severity, words)), [finding]) => {
            finding.starts_with(severity) && finding.contains(words)
        }
        (None, []) => expected.is_empty(),
        _ => false,
    };
    assert!(
        is_right,
        "{case}\nshould give {rule} {expected:?}, but gave {findings:#?}"
    );
}

/// Judges each command as a start-up hook.
#[track_caller]
fn judges_hooks(rule: &str, cases: &[(&str, &str)]) {
    for (command, expected) in cases {
        judges(
            &Repo::plain(&[(SETTINGS, &hook("SessionStart", command))]),
            rule,
            expected,
            command,
        );
    }
}

/// Judges each text as the whole of one file.
#[track_caller]
fn judges_files(rule: &str, cases: &[(&str, &str, &str)]) {
    for (file, text, expected) in cases {
        judges(&Repo::plain(&[(file, text)]), rule, expected, text);
    }
}

/// Settings with one server, `s`, that a command line starts. `more` joins its entry.
fn server(line: &str, more: Value) -> String {
    let words: Vec<&str> = line.split(' ').collect();
    let mut entry = json!({"command": words[0], "args": words[1..]});
    entry
        .as_object_mut()
        .unwrap()
        .extend(more.as_object().cloned().unwrap_or_default());
    json!({"mcpServers": {"s": entry}}).to_string()
}

fn as_tags(text: &str) -> String {
    text.chars()
        .map(|c| char::from_u32(0xe0000 + u32::from(c)).unwrap())
        .collect()
}

fn as_selectors(text: &str) -> String {
    text.bytes()
        .map(|byte| char::from_u32(0xe0100 + u32::from(byte) - 16).unwrap())
        .collect()
}

/// Makes `folder` look like a git folder to git.
fn embed(repo: &Repo, folder: &str, config: &str) {
    repo.write(format!("{folder}/HEAD"), "ref: refs/heads/main\n")
        .write(format!("{folder}/config"), config);
    repo.write(format!("{folder}/objects/keep"), "")
        .write(format!("{folder}/refs/keep"), "");
}
