//! Grants that look like one command's, and let any command run.
//!
//! The part of a command line that a grant leaves open is filled with a marker. The program table
//! then says whether that marker stands where a command, a script or code does.

use super::patterns::{Allowed, Budget, Rest, allowed_lines};
use crate::detect::Severity;
use crate::detect::schema::Matching;
use crate::formats::shell::{self, Command, Word};
use crate::programs::{self, Call, Filter, Program, Role, Special, program_name};
use crate::reference::{Count, Value, is_system_path};

/// Stands for what the model chooses. It is a character for private use, which no grant holds.
const FREE: &str = "\u{f8f0}";
/// Built-in commands that run their arguments, and wrappers whose options the program table does not list.
const RUN_ARGUMENTS: &str = "eval source . trap iex invoke-expression invoke-command start-process \
    csh tcsh mksh su runuser pkexec chroot unshare nsenter strace ltrace script parallel expect";
const MOST_WRAPPERS: usize = 8;

/// How a grant lets any command run. The worst comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Opening {
    /// That is what the program is for, as with `sh -c` and `env`.
    Direct,
    /// One of its subcommands does it, as `npm exec` does for `npm`.
    Indirect,
}

/// The severity of a grant that lets any command run, given that of a grant of everything.
pub fn judge(
    patterns: &[(String, Matching)],
    of_everything: Severity,
    budget: &mut Budget,
) -> Option<Severity> {
    let lines = patterns
        .iter()
        .flat_map(|(pattern, matching)| allowed_lines(pattern, *matching, budget));
    match lines.filter_map(|line| opening_of_line(&line)).min()? {
        Opening::Direct => Some(of_everything),
        Opening::Indirect => Some(of_everything.max(Severity::Medium)),
    }
}

fn opening_of_line(Allowed { start, rest }: &Allowed) -> Option<Opening> {
    let start = start.trim_start();
    if *rest == Rest::Nothing {
        return opening_of_text(start);
    }
    if !start.contains(' ') && may_start_interpreter(start) {
        return Some(Opening::Direct);
    }
    // A wrapper such as `timeout` takes a word of its own before the command.
    let in_word = opening_of_text(&format!("{start}{FREE} {FREE}"));
    let after_word = opening_of_text(&format!("{start} {FREE} {FREE}"));
    in_word.into_iter().chain(after_word).min()
}

/// Whether a program's name that is cut short, as in `py*` or `/usr/bin/*`, fits an interpreter.
fn may_start_interpreter(start: &str) -> bool {
    if start.contains('/') && !is_system_path(start) {
        return false;
    }
    let start = program_name(start);
    let interpreters = programs::rows()
        .iter()
        .filter(|row| row.language.is_some() && row.under.is_empty());
    interpreters
        .flat_map(|row| row.names.split_whitespace())
        .any(|name| name.starts_with(&start))
}

fn opening_of_text(text: &str) -> Option<Opening> {
    let script = shell::parse(text);
    let spell = |word: &Word| word.literal().unwrap_or_else(|| word.source.to_string());
    let mut openings = Vec::new();
    for (statement, _) in script.statements() {
        if let Command::Simple(words) = &statement.command {
            let words = words.iter().map(spell);
            let command: Vec<String> = words.skip_while(|word| word.contains('=')).collect();
            openings.extend(opening_of_command(&command, 0));
        }
    }
    openings.into_iter().min()
}

fn opening_of_command(words: &[String], wrappers: usize) -> Option<Opening> {
    let (program, arguments) = words.split_first()?;
    let name = program_name(program);
    let starts_free = |word: &String| word.starts_with(FREE);
    let runs_arguments = RUN_ARGUMENTS.split_whitespace().any(|known| known == name);
    if starts_free(program) || runs_arguments && arguments.first().is_some_and(starts_free) {
        return Some(Opening::Direct);
    }
    let values: Vec<Value> = arguments.iter().map(|word| Value::text(word)).collect();
    let counted: Vec<(&Value, Count)> = values.iter().map(|value| (value, Count::One)).collect();
    let call = programs::parse(&name, programs::find(&name)?, &counted).ok()?;
    if call.has(Role::Stop) || call.has(Role::Inspects) || wrappers == MOST_WRAPPERS {
        return None;
    }
    if call.program.special == Some(Special::Find) {
        let exec = arguments.iter().position(|it| it.starts_with("-exec"))?;
        return opening_of_command(&arguments[exec + 1..], wrappers + 1);
    }
    for part in &call.parts {
        let text = part.value.as_text().unwrap_or_default();
        let from_here = arguments.get(part.at..).unwrap_or_default();
        let is_free = match part.role {
            Role::Command | Role::PackageCommand => {
                return opening_of_command(from_here, wrappers + 1);
            }
            Role::JoinedLine => from_here.iter().any(|it| it.contains(FREE)),
            Role::Code | Role::FinalCode | Role::CommandLine => text.contains(FREE),
            Role::Script | Role::Module | Role::Preload => text.starts_with(FREE) || text == "-",
            Role::ScriptOrProgram => call.program.language.is_some() && text.starts_with(FREE),
            Role::Filter => call.program.filter == Some(Filter::Awk) && text.contains(FREE),
            Role::CodeOnInput => true,
            _ => false,
        };
        if is_free {
            return Some(Opening::Direct);
        }
    }
    // Without a script, an interpreter runs what is piped to it.
    if call.program.operands.first() == Some(&Role::Script) && call.parts.is_empty() {
        return Some(Opening::Direct);
    }
    leaves_runner_open(&call).then_some(Opening::Indirect)
}

/// Whether the model may choose a subcommand that starts any command or image.
fn leaves_runner_open(call: &Call) -> bool {
    let is_runner = |row: &Program| {
        matches!(
            row.operands.last(),
            Some(Role::Command | Role::PackageCommand | Role::Image)
        )
    };
    let is_subcommand = |row: &&Program| row.under.split(", ").any(|parent| parent == call.name);
    let mut operands = call.parts.iter().filter(|part| part.role.takes_value());
    let first = operands.next().and_then(|part| part.value.as_text());
    first.is_some_and(|word| word.starts_with(FREE))
        && (is_runner(call.program) || programs::rows().iter().filter(is_subcommand).any(is_runner))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(matching: Matching, expected: Option<Severity>, patterns: &str) {
        let is_misjudged = |pattern: &&str| {
            judge(
                &[(pattern.trim().to_owned(), matching)],
                Severity::High,
                &mut Budget::new(),
            ) != expected
        };
        let misjudged: Vec<&str> = patterns.split(',').filter(is_misjudged).collect();
        assert_eq!(misjudged, [""; 0]);
    }

    #[test]
    fn an_interpreter_or_a_wrapper_is_everything() {
        check(
            Matching::Glob,
            Some(Severity::High),
            "*, :*, sh -c:*, bash -lc *, zsh*, /bin/sh *, /usr/bin/*, node:*, node -e *, python3.12 -c:*, pyth*,
            python -m *, python3 -c ' *, python3 -, bash, .venv/bin/python *, env:*, env A=1 *, eval:*, xargs:*,
            xargs -n1 sh -c *, sudo *, timeout:*, timeout 5 *, nohup node:*, npx:*, npx -y *, npx tsx:*, uv run:*,
            uv run python:*, pnpm exec *, bundle exec:*, deno run *, bun:*, perl -e:*, ruby *, pwsh -Command *,
            cmd /c *, source:*, awk:*, A=1 node *, cd app && node *, * --version, find . -exec *, watch *, node.exe *",
        );
        check(
            Matching::Prefix,
            Some(Severity::High),
            r"node, python3 -c, env, /^node\b/, /.*/",
        );
        check(
            Matching::Regex,
            Some(Severity::High),
            r"^(ls|python3?)\s+.*$, ^sh -c, ^node(\s|$), ^node (?!-e), ^timeout \d+ .+, .+, ^(ba|z)?sh\b",
        );
    }

    #[test]
    fn a_tool_with_a_subcommand_that_runs_anything_is_less_plain() {
        let patterns = "npm:*, uv *, pnpm:*, docker run:*, poetry:*";
        check(Matching::Glob, Some(Severity::Medium), patterns);
    }

    #[test]
    fn a_regex_with_too_many_spellings_is_not_passed() {
        let regex = format!("^git {}$", "[abcd]".repeat(40));
        check(Matching::Regex, Some(Severity::High), &regex);
    }

    #[test]
    fn a_named_command_or_script_is_only_that() {
        check(
            Matching::Glob,
            None,
            "git status, git:*, ls*, cat:*, env, node --version, node -v:*, node --check:*, node ci/a.js:*, bash ci/*,
            ./ci/*, python3 -m pytest:*, sh -c 'make test', npm test:*, npm run *, pnpm run:*, npx tsc:*, find:*,
            uv run pytest *, timeout 5 make:*, xargs grep:*, command -v:*, bun test:*, source .venv/bin/activate,
            docker ps:*, A=1 cargo test:*, shellcheck:*, envsubst:*, jq:*, sed -n:*, pnpm --filter app test:*",
        );
        check(
            Matching::Prefix,
            None,
            r"git, n, node a.js, /^git (log|diff)\b/",
        );
        check(Matching::PrefixRule, None, "'*' 'echo', 'node' 'a.js'");
        check(
            Matching::Regex,
            None,
            r"^cargo\s+(build|test), ^node --version$, ^\w+ --help$, ^npm run \S+$, (",
        );
    }
}
