//! Follows data from where it comes in to where it is used in a shell script.

use std::collections::HashMap;

use super::transfer;
use crate::graph::Execution;
use crate::reference::Language;
use crate::script::Invocation;
use crate::tree::path;

/// For each invocation, the source whose output reaches it or which it is.
pub struct Trail<'a> {
    origins: Vec<Option<&'a Invocation>>,
    /// Each invocation that runs such output as code, with its source.
    pub runs: Vec<(&'a Invocation, &'a Invocation)>,
}

impl<'a> Trail<'a> {
    /// Output is followed through pipes, substitutions and variables, and through files by their name.
    pub fn follow(execution: &'a Execution, is_source: impl Fn(&Invocation) -> bool) -> Self {
        let mut trail = Self {
            origins: Vec::new(),
            runs: Vec::new(),
        };
        let mut saved = Saved::default();
        let all = &execution.invocations;
        for invocation in all {
            let opened = invocation
                .arguments
                .iter()
                .filter(|_| passes_content(invocation))
                .chain(&invocation.reads);
            let origin = is_source(invocation)
                .then_some(invocation)
                .or_else(|| trail.first(&invocation.inputs))
                .or_else(|| opened.filter_map(|file| saved.by_name(file)).next());
            if let Some(origin) = origin {
                saved.add(invocation, origin, all);
            }
            trail.origins.push(origin);
        }
        // A file that is run before it is saved is run again in a loop's next pass, or the next time.
        for invocation in all {
            let mut run_files = invocation
                .script
                .iter()
                .chain(invocation.reads.iter().filter(|_| reads_code(invocation)));
            let executed = trail
                .first(&invocation.executes)
                .or_else(|| run_files.find_map(|file| saved.run_as(file, invocation)));
            trail
                .runs
                .extend(executed.map(|source| (invocation, source)));
        }
        trail.add_bracketed(execution);
        trail
    }

    /// The source behind any of these invocations.
    pub fn first(&self, indices: &[usize]) -> Option<&'a Invocation> {
        indices.iter().find_map(|index| *self.origins.get(*index)?)
    }

    /// In PowerShell's `iex (...)`, the brackets read as commands that follow on the same line.
    fn add_bracketed(&mut self, execution: &'a Execution) {
        let mut waiting: Option<&Invocation> = None;
        for (invocation, origin) in execution.invocations.iter().zip(&self.origins) {
            waiting = waiting.filter(|runner| runner.line == invocation.line);
            if matches!(invocation.program.as_str(), "iex" | "invoke-expression")
                && invocation.inputs.is_empty()
            {
                waiting = Some(invocation).filter(|runner| runner.arguments.is_empty());
            } else if let Some(source) = origin {
                self.runs
                    .extend(waiting.take().map(|runner| (runner, *source)));
            }
        }
    }
}

/// The files that hold a source's output, each with that source.
#[derive(Default)]
struct Saved<'a> {
    names: HashMap<String, &'a Invocation>,
    /// By folder and extension, for a script that is named by a pattern such as `steps/*.sh`.
    patterns: HashMap<String, &'a Invocation>,
    /// By the index of the `mktemp` that made the name, which a script may pass on in several variables.
    temporary: HashMap<usize, &'a Invocation>,
}

impl<'a> Saved<'a> {
    fn add(&mut self, saver: &Invocation, source: &'a Invocation, all: &[Invocation]) {
        for file in transfer::saved_files(saver) {
            let name = file_name(file);
            if matches!(name.as_str(), "" | "-" | "null" | "stdout" | "stderr") {
                continue;
            }
            if name.starts_with('$') {
                let is_mktemp =
                    |index: &&usize| all.get(**index).is_some_and(|it| it.program == "mktemp");
                self.temporary.extend(
                    saver
                        .inputs
                        .iter()
                        .filter(is_mktemp)
                        .map(|index| (*index, source)),
                );
            }
            let folder = path::parent(&plain_path(file)).to_owned();
            for pattern in ["*".to_owned(), format!("*.{}", path::extension(&name))] {
                self.patterns.insert(path::join(&folder, &pattern), source);
            }
            self.names.insert(name, source);
        }
    }

    fn by_name(&self, file: &str) -> Option<&'a Invocation> {
        self.names.get(&file_name(file)).copied()
    }

    fn run_as(&self, file: &str, runner: &Invocation) -> Option<&'a Invocation> {
        let mut source = self.by_name(file);
        source = source.or_else(|| self.patterns.get(&plain_path(file)).copied());
        if source.is_none() && file_name(file).starts_with('$') {
            source = runner
                .inputs
                .iter()
                .find_map(|index| self.temporary.get(index).copied());
        }
        source
    }
}

/// A path as written, without the quotes, braces and `./` that change nothing.
pub fn plain_path(written: &str) -> String {
    let path = written.replace(['"', '\'', '{', '}'], "");
    path.trim_start_matches("./")
        .trim_end_matches('/')
        .to_owned()
}

fn file_name(file: &str) -> String {
    let path = plain_path(file);
    let name = path::name(&path);
    let name = name.split_once("=@").map_or(name, |(_, attached)| attached);
    name.trim_start_matches('@').to_owned()
}

fn reads_code(invocation: &Invocation) -> bool {
    invocation.script.is_none()
        && crate::programs::interpreter_language(&invocation.program) == Some(Language::Shell)
}

fn passes_content(invocation: &Invocation) -> bool {
    [
        "cat",
        "head",
        "tail",
        "cp",
        "mv",
        "install",
        "base64",
        "gunzip",
        "zcat",
        "tar",
        "unzip",
        "curl",
        "scp",
        "get-content",
    ]
    .contains(&invocation.program.as_str())
}
