//! Repositories that a script clones, and whose code it then runs.

use crate::formats::url;
use crate::programs::{self, Openness};
use crate::reference::{Count, Value};
use crate::rules::support::flow::plain_path;
use crate::script::Invocation;
use crate::tree::path;

/// The commands that fetch a repository into a folder. They take its address, and then that folder.
const CLONERS: [(&str, &[&str]); 7] = [
    ("git", &["clone"]),
    ("git", &["submodule", "add"]),
    ("gh", &["repo", "clone"]),
    ("hg", &["clone"]),
    ("svn", &["checkout"]),
    ("svn", &["co"]),
    ("degit", &[]),
];
/// Their options that take the next word.
const VALUE_OPTIONS: &str = "-b --branch --depth -o --origin -c --config -C --filter -j --jobs -r --rev --revision \
    --reference --template --shallow-since --shallow-exclude --separate-git-dir -u --upload-pack --name";
const COMMIT_DIGITS: usize = 40;
/// Each is compared with every later command.
const MOST_CLONES: usize = 64;

pub struct RunClone<'a> {
    pub address: &'a str,
    pub runner: &'a Invocation,
    /// The script names the commit, so the server cannot choose another.
    pub is_at_commit: bool,
}

pub fn find(all: &[Invocation]) -> Vec<RunClone<'_>> {
    let clones = all
        .iter()
        .enumerate()
        .filter_map(|(at, one)| Some((at, address_and_folder(one)?)));
    let mut found = Vec::new();
    for (at, (address, folder)) in clones.take(MOST_CLONES) {
        if let Some(runner) = first_runner(&all[at + 1..], &folder) {
            found.push(RunClone {
                address,
                runner,
                is_at_commit: all[at..].iter().any(names_commit),
            });
        }
    }
    found
}

fn address_and_folder(invocation: &Invocation) -> Option<(&str, String)> {
    let Invocation {
        program, arguments, ..
    } = invocation;
    if !CLONERS.iter().any(|(name, _)| name == program) {
        return None;
    }
    let (mut operands, mut parent) = (Vec::new(), String::new());
    let mut words = arguments.iter().map(String::as_str);
    while let Some(word) = words.next() {
        if word == "-C" {
            parent = format!("{}/", words.next()?);
        } else if VALUE_OPTIONS
            .split_whitespace()
            .any(|option| option == word)
        {
            words.next();
        } else if !word.starts_with('-') {
            operands.push(word);
        }
    }
    let mut cloners = CLONERS.iter().filter(|(name, _)| name == program);
    let operands = cloners.find_map(|(_, subcommand)| operands.strip_prefix(*subcommand))?;
    let address = operands.first()?.trim_matches(['"', '\'']);
    let takes_short_name = matches!(program.as_str(), "gh" | "degit");
    let is_remote =
        url::is_web(address) || address.contains([':', '$']) && !address.starts_with("file:");
    let own_name = path::name(address.trim_end_matches('/')).trim_end_matches(".git");
    let folder = operands.get(1).copied().unwrap_or(own_name);
    (is_remote || takes_short_name).then(|| (address, plain_path(&format!("{parent}{folder}"))))
}

/// The first of these commands that runs a script in the folder, or builds the project there.
fn first_runner<'a>(later: &'a [Invocation], folder: &str) -> Option<&'a Invocation> {
    let is_relative = |path: &str| !path.starts_with(['/', '~', '$']) && !path.starts_with("..");
    let is_below = |path: &str| path == folder || path::below(folder, path).is_some();
    let mut is_inside = folder == ".";
    for invocation in later {
        let is_in_clone = |word: &String| {
            let path = plain_path(word);
            is_below(&path) || is_inside && is_relative(&path)
        };
        if invocation.program == "cd" {
            is_inside = invocation.arguments.last().is_some_and(is_in_clone);
            continue;
        }
        let names_clone = invocation
            .arguments
            .iter()
            .any(|word| is_below(&plain_path(word)));
        if invocation.script.as_ref().is_some_and(is_in_clone)
            || (is_inside || names_clone) && runs_project(invocation)
        {
            return Some(invocation);
        }
    }
    None
}

/// Whether it runs the code of whichever project it is in or is given, as `make` and `npm install` do.
fn runs_project(invocation: &Invocation) -> bool {
    let Some(row) = programs::find(&invocation.program) else {
        return false;
    };
    let values: Vec<Value> = invocation
        .arguments
        .iter()
        .map(|it| Value::text(it))
        .collect();
    let words: Vec<(&Value, Count)> = values.iter().map(|value| (value, Count::One)).collect();
    programs::parse(&invocation.program, row, &words).is_ok_and(|call| {
        let row = call.program;
        !call.does_nothing()
            && (row.gap == Some(Openness::RunsProject)
                || !row.scripts.is_empty()
                || matches!(
                    row.special,
                    Some(programs::Special::Make | programs::Special::Just)
                )
                || call.has(programs::Role::PackageScript)
                || call.has(programs::Role::ScriptOrProgram))
    })
}

fn names_commit(invocation: &Invocation) -> bool {
    let is_commit = |word: &String| {
        let value = word.rsplit('=').next().unwrap_or(word);
        value.len() == COMMIT_DIGITS && value.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    invocation.program == "git" && invocation.arguments.iter().any(is_commit)
}
