//! Our reader of git's config and its values against the real git.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use super::{Location, canonical_key, locations, parameters, parse, split_alias};
use crate::formats::generated::{Generator, Tally};

const SPACES: &[&str] = &["", "", "", "", "", " ", " ", "\t", "  "];

fn git(folder: &Path, arguments: &[&str], parameters: &str) -> Output {
    let mut command = Command::new("git");
    command.args(arguments).current_dir(folder).env_clear();
    command.env("PATH", std::env::var_os("PATH").unwrap());
    command
        .env("HOME", folder.join("home"))
        .env("GIT_CONFIG_NOSYSTEM", "1");
    command.env("GIT_CEILING_DIRECTORIES", folder.parent().unwrap());
    command
        .env("GIT_CONFIG_PARAMETERS", parameters)
        .output()
        .unwrap()
}

/// The keys and values that `git config --list -z` prints.
fn listed(output: &Output) -> Vec<(String, String)> {
    let pair = |entry: &str| {
        let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
        (key.to_owned(), value.to_owned())
    };
    String::from_utf8_lossy(&output.stdout)
        .split_terminator('\0')
        .map(pair)
        .collect()
}

fn section(generator: &mut Generator) -> String {
    let name = generator.sequence(&[
        &["[core", "[CORE", "[a.B", "[a-1", "[a", "[a", "["],
        &[
            "",
            "",
            "",
            " \"S\"",
            " \"S\"",
            "\t\"a\\\"b\\c\"",
            " \"a.]\"",
            " \"\"",
            " \"a\0\"",
            "\r\"é\"",
        ],
    ]);
    name + generator.pick(&[
        "]\n", "]\n", "]\n", "]\r\n", "]", "] ", "] ;c\n", "]\r", "]\n", " ]\n",
    ])
}

fn setting(generator: &mut Generator) -> String {
    let start = generator.sequence(&[
        SPACES,
        &["key", "key", "Key-2", "k", "k", "K", "#k", ";k"],
        SPACES,
    ]);
    let pieces = [
        "a", "b c", "é", " ", "\t", "\"x #\"", "\" \"", "\"\"", "#", ";", "\\n", "\\t", "\\b",
        "\\\"", "\\\\", "\\\n", "\\\r\n", "\r", "\u{b}", "\u{c}", "\0", "=", "[a]", "'",
        "\u{2028}", "\u{a0}",
    ];
    let value = format!("={}", generator.jumble(5, &pieces));
    let rest = generator.pick(&[&value, &value, &value, &value, ""]);
    let end = generator.pick(&[
        "\n", "\n", "\n", "\n", "\n", "\n", "\r\n", "\r\n", "", "\"\n", "\\",
    ]);
    format!("{start}{rest}{end}")
}

#[test]
#[ignore = "starts git thousands of times"]
fn git_lists_the_same_settings() {
    let (folder, mut generator, mut tally) = (
        tempfile::tempdir().unwrap(),
        Generator::seeded(),
        Tally::default(),
    );
    for _ in 0..3000 {
        let start = generator
            .pick(&["", "", "", "", "\u{feff}", "k=v\n"])
            .to_owned();
        let text = start + &generator.repeat(2, |it| section(it) + &it.repeat(2, setting));
        fs::write(folder.path().join("config"), &text).unwrap();
        let output = git(
            folder.path(),
            &["config", "--list", "-z", "--file", "config"],
            "",
        );
        let (config, theirs) = (parse(&text), listed(&output));
        let mut ours: Vec<_> = config
            .settings
            .into_iter()
            .map(|it| (it.key, it.value))
            .collect();
        let is_valid = output.status.success();
        if !is_valid {
            // Git stops at a bad line, and we read on.
            ours.truncate(theirs.len());
        }
        tally.compare(
            &text,
            (config.bad_line.is_none(), ours),
            (is_valid, theirs),
            is_valid,
        );
    }
    tally.finish("git config --list");
}

#[test]
#[ignore = "starts git thousands of times"]
fn git_expands_the_same_paths() {
    let (folder, mut generator, mut tally) = (
        tempfile::tempdir().unwrap(),
        Generator::seeded(),
        Tally::default(),
    );
    let pieces = [
        ":(optional)",
        "%(prefix)/",
        "%(prefix)",
        "~",
        "~/",
        "~root/",
        "/",
        "a",
        "ab://",
        "file://",
        "..",
        "\n",
    ];
    for _ in 0..1500 {
        let value = generator.jumble(3, &pieces);
        let first = locations(&value).swap_remove(0);
        // Git passes over an optional path unless there is something there.
        if let Location::Path(path) = first
            && !path.starts_with('/')
            && !path.contains("..")
        {
            fs::create_dir_all(folder.path().join(path)).unwrap();
        }
        let setting = format!("a.b={value}");
        let output = git(
            folder.path(),
            &["-c", &setting, "config", "-z", "--type=path", "a.b"],
            "",
        );
        let printed = String::from_utf8(output.stdout).unwrap();
        let theirs = match printed.strip_suffix('\0') {
            // Only an expansion makes an absolute path that the value does not spell out.
            Some(path) if path.starts_with('/') && !value.ends_with(path) => {
                Some(Location::Elsewhere)
            }
            Some(path) => Some(Location::Path(path)),
            None => None,
        };
        let is_telling = theirs.is_some();
        tally.compare(&value, is_telling.then_some(first), theirs, is_telling);
    }
    tally.finish("git config --type=path");
}

#[test]
#[ignore = "starts git thousands of times"]
fn git_splits_an_alias_into_the_same_words() {
    let (folder, mut generator, mut tally) = (
        tempfile::tempdir().unwrap(),
        Generator::seeded(),
        Tally::default(),
    );
    let pieces = [
        "-c",
        "a",
        " ",
        "\t",
        "\n",
        "\u{b}",
        "'b c'",
        "\"d\\\"\"",
        "'\\'",
        "\\ ",
        "\\-",
        "''",
        "\"",
        "$x",
        "#",
    ];
    for _ in 0..1000 {
        let alias = format!("rev-parse --sq-quote {}", generator.jumble(6, &pieces));
        let output = git(folder.path(), &["-c", &format!("alias.x={alias}"), "x"], "");
        let mut ours = String::new();
        if output.status.success() {
            for word in &split_alias(&alias)[2..] {
                ours += &format!(" {}", crate::formats::shim::quote(word));
            }
            ours.push('\n');
        }
        tally.compare(
            &alias,
            ours,
            String::from_utf8(output.stdout).unwrap(),
            output.status.success(),
        );
    }
    tally.finish("git's aliases");
}

#[test]
#[ignore = "starts git thousands of times"]
fn git_takes_the_same_settings_from_its_variable() {
    let (folder, mut generator, mut tally) = (
        tempfile::tempdir().unwrap(),
        Generator::seeded(),
        Tally::default(),
    );
    let setting = |generator: &mut Generator| {
        generator.sequence(&[
            &["'a.b", "'A.Sub.Key", "'a.x=y.b", "'a.b "],
            &["=", "'='", "'='"],
            &["v", "", "a b", "a'\\''b", "'\\!'", "x=y"],
            &["' ", "' ", "'\t", "'"],
        ])
    };
    for _ in 0..1000 {
        let text = generator.repeat(3, setting);
        let output = git(folder.path(), &["config", "--list", "-z"], &text);
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        if output.status.success() {
            ours.extend(
                parameters(&text)
                    .into_iter()
                    .map(|(key, value)| (canonical_key(&key), value)),
            );
            theirs = listed(&output);
        }
        tally.compare(&text, ours, theirs, output.status.success());
    }
    tally.finish("GIT_CONFIG_PARAMETERS");
}
