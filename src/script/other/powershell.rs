//! Finds the files that a PowerShell or batch script names.
//!
//! The text is cut into commands and their words. Variables, `Join-Path` and `Split-Path` are worked
//! out, and every word that then names a script is a hint.

use std::collections::HashMap;

use super::hints::Hints;
use crate::formats::text::prefix;
use crate::limits;
use crate::reference::{Piece, Ref, Template, Value, is_script_name};
use crate::script::summary::Summary;

/// Roughly the bytes that may be handled for one file.
const MOST_WORK: usize = 64 << 20;
/// Options whose value is no part of a path.
const OTHER_OPTIONS: [&str; 6] = [
    "-encoding",
    "-erroraction",
    "-totalcount",
    "-tail",
    "-exclude",
    "-depth",
];

/// Whether code builds a path in one of PowerShell's ways, starts PowerShell, or starts as no POSIX shell's can.
pub fn looks_like_powershell(text: &str) -> bool {
    let lower = text.trim_start().to_ascii_lowercase();
    let after_name = lower
        .strip_prefix('$')
        .map(|rest| rest.trim_start_matches(char::is_alphanumeric));
    lower.contains("join-path")
        || lower.contains("path]::combine")
        || ["& ", "pwsh", "powershell"]
            .iter()
            .any(|start| lower.starts_with(start))
        || after_name.is_some_and(|rest| rest.trim_start().starts_with('='))
}

pub fn powershell_hints(text: &str, own_file: Option<&Value>) -> Summary {
    let mut reader = Reader {
        text,
        rest: text,
        own_file: own_file.cloned().unwrap_or_else(Value::unknown),
        variables: HashMap::new(),
        hints: Hints::new(text, own_file),
        work: 0,
    };
    while !reader.rest.is_empty() {
        reader.command(Vec::new(), 0);
        reader.rest = reader.rest.strip_prefix(')').unwrap_or(reader.rest);
    }
    reader.hints.summary
}

struct Reader<'a> {
    text: &'a str,
    rest: &'a str,
    own_file: Value,
    /// By name in small letters, without the `$`.
    variables: HashMap<String, Value>,
    hints: Hints<'a>,
    work: usize,
}

struct Word {
    /// Its start as written, in small letters.
    name: String,
    value: Value,
}

impl<'a> Reader<'a> {
    /// Reads up to the end of a command or a closing bracket, and gives the path that it makes.
    fn command(&mut self, mut words: Vec<Word>, depth: usize) -> Value {
        let start = self.text.len() - self.rest.trim_start_matches([' ', '\t']).len();
        while let Some(first) = self.rest.chars().next() {
            self.work += 16;
            if self.work > MOST_WORK {
                self.hints.limit("words");
                self.rest = "";
                break;
            }
            let is_remark = words.is_empty()
                && (self.rest.starts_with("::")
                    || prefix(self.rest, 4).eq_ignore_ascii_case("rem "));
            match first {
                ')' => break,
                // `Join-Path` takes its first part from a pipe.
                '|' if words.len() == 1
                    && prefix(self.rest[1..].trim_start(), 9).eq_ignore_ascii_case("join-path") =>
                {
                    self.rest = self.rest[1..].trim_start();
                    words.insert(0, self.word());
                }
                '\n' | ';' | '|' | '{' | '}' => {
                    self.rest = &self.rest[1..];
                    break;
                }
                _ if first == '#' || is_remark => {
                    self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..]
                }
                '<' if self.rest.starts_with("<#") => {
                    self.rest = self.rest.split_once("#>").unwrap_or_default().1
                }
                '`' => self.rest = self.rest[1..].trim_start(),
                ' ' | '\t' | '\r' | ',' | '@' => self.rest = &self.rest[1..],
                '(' if depth == limits::NESTING => {
                    self.hints.limit("nested brackets");
                    self.rest = &self.rest[1..];
                }
                '(' => {
                    self.rest = &self.rest[1..];
                    let is_combine = |word: &Word| word.name.ends_with("path]::combine");
                    let mut first = Vec::new();
                    // The arguments of `[IO.Path]::Combine` are those of `Join-Path`.
                    if words.last().is_some_and(is_combine) {
                        words.pop();
                        first.push(Word {
                            name: "join-path".to_owned(),
                            value: Value::unknown(),
                        });
                    } else if words.last().is_some_and(|word| word.name == "$") {
                        // `$(...)` gives what `(...)` does.
                        words.pop();
                    }
                    let value = self.command(first, depth + 1);
                    self.rest = self.rest.strip_prefix(')').unwrap_or(self.rest);
                    words.push(Word {
                        name: String::new(),
                        value,
                    });
                }
                _ => words.push(self.word()),
            }
        }
        self.hints.at = start;
        let value = match words.as_slice() {
            [variable, sign, rest @ ..]
                if matches!(sign.name.as_str(), "=" | "in") && variable.name.starts_with('$') =>
            {
                let value = self.judge(rest);
                self.variables
                    .insert(variable.name[1..].to_owned(), value.clone());
                value
            }
            [set, variable, sign, value] if set.name == "set" && sign.name == "=" => {
                self.variables
                    .insert(variable.name.clone(), value.value.clone());
                self.judge(&words[3..])
            }
            _ => self.judge(&words),
        };
        self.work += value.size();
        value
    }

    /// Notes what a command uses, and gives the path that it makes.
    fn judge(&mut self, words: &[Word]) -> Value {
        let Some((command, arguments)) = words.split_first() else {
            return Value::unknown();
        };
        let mut operands = Vec::new();
        let mut previous = "";
        // A property such as `.Path` after a bracket leaves the path as it is.
        let parts = arguments.iter().filter(|word| word.name != ".path");
        for word in parts.take(limits::NESTING) {
            if !word.name.starts_with('-') && !OTHER_OPTIONS.contains(&previous) {
                // By its name, the first part of a path may be given last.
                let place = if previous == "-path" {
                    0
                } else {
                    operands.len()
                };
                operands.insert(place, &word.value);
            }
            previous = &word.name;
        }
        let has_option = |option: &str| arguments.iter().any(|word| word.name == option);
        let mut made = Value::unknown();
        match (command.name.as_str(), operands.as_slice()) {
            ("join-path", [first, parts @ ..]) => {
                made = (*first).clone();
                for part in parts {
                    self.work += made.size() * part.alternatives().len();
                    made = made.map(|folder| folder.with_text("/")).concat(part);
                }
            }
            (_, [_, _, ..]) if arguments.first().is_some_and(|word| word.name == "+") => {
                made = command.value.clone();
                for word in arguments.iter().skip(1).step_by(2).take(limits::NESTING) {
                    self.work += made.size() * word.value.alternatives().len();
                    made = made.concat(&word.value);
                    self.hints.mention(&word.value);
                }
            }
            // What it prints is not known, though most often it is the root.
            ("git", [subcommand, ..]) if subcommand.as_text() == Some("rev-parse") => {}
            ("split-path", [path]) if !has_option("-leaf") => made = path.map(Template::parent),
            ("get-location" | "gl" | "pwd", []) => made = Value::text("."),
            ("resolve-path" | "convert-path", [path]) => made = (*path).clone(),
            ("get-childitem" | "gci" | "dir" | "ls", [folder, filter @ ..]) => {
                made = (*folder).clone();
                if has_option("-recurse") && !filter.is_empty() {
                    made = made.join(&Value::text("**"));
                }
                if let Some(filter) = filter.first() {
                    made = made.join(filter);
                }
                made = made.map(Template::globbed);
                self.variables.insert("_".to_owned(), made.clone());
            }
            ("get-content" | "gc" | "cat" | "type" | "import-csv", [file, ..]) => {
                self.hints.add_path(Ref::Read, &file.map(Template::globbed));
            }
            ("push-location" | "set-location" | "pushd" | "cd", [.., folder]) => {
                self.hints.add_working_folder(folder)
            }
            (name @ ("." | "&" | "call" | "import-module"), [file, ..]) => {
                let extensions: &[&str] = match name {
                    "call" => &[".cmd", ".bat"],
                    "import-module" => &[".psm1", ".psd1"],
                    _ => &[".ps1"],
                };
                self.run(file, extensions);
                for word in &arguments[1..] {
                    self.hints.mention(&word.value);
                }
                return made;
            }
            _ => {
                for word in arguments {
                    self.hints.mention(&word.value);
                }
                // A name such as `Find-Plan` is a function, whose result is not known.
                if !command.name.contains('-') || command.name.contains(['.', '/', '\\']) {
                    made = command.value.clone();
                }
            }
        }
        self.hints.mention(&made);
        made
    }

    /// Runs a script, whose extension may be left out. A bare name is an installed program.
    fn run(&mut self, file: &Value, extensions: &[&str]) {
        let mut files = Value::default();
        for file in file.alternatives() {
            if is_script_name(&format!("x{}", file.trailing_text())) {
                files.add(file.clone());
            } else if file.as_text().is_none_or(|name| name.contains('/')) {
                for extension in extensions {
                    files.add(file.with_text(extension));
                }
            }
        }
        self.hints.add_path(|file| Ref::Run(None, file), &files);
    }

    fn word(&mut self) -> Word {
        let rest = self.rest;
        let (written, after) = match rest.chars().next() {
            Some(quote @ ('"' | '\'')) => {
                // A stray quote, as in a batch file's `echo`, ends with its line.
                let end = rest[1..]
                    .find([quote, '\n'])
                    .map_or(rest.len(), |end| end + 1);
                (
                    &rest[1..end],
                    rest[end..].strip_prefix(quote).unwrap_or(&rest[end..]),
                )
            }
            Some('=' | '&') => rest.split_at(1),
            _ => rest.split_at(
                rest.find([
                    ' ', '\t', '\r', '\n', ';', '|', '(', ')', '{', '}', ',', '=', '"',
                ])
                .unwrap_or(rest.len()),
            ),
        };
        self.rest = after;
        let plain = prefix(written, limits::PATH_BYTES).replace('\\', "/");
        let value = if rest.starts_with('\'') {
            Value::text(&plain)
        } else {
            self.filled(&plain)
        };
        self.work += 64 + value.size();
        Word {
            name: prefix(written, 100).to_lowercase(),
            value,
        }
    }

    /// Fills in `$name`, `${name}`, `$($name)`, `%name%` and `%~dp0`.
    fn filled(&mut self, text: &str) -> Value {
        let is_in_name = |c: char| c.is_alphanumeric() || c == '_' || c == ':';
        let mut value = Value::text("");
        let mut rest = text;
        while let Some(at) = rest.find(['$', '%'])
            && self.work <= MOST_WORK
        {
            value = value.concat(&Value::text(&rest[..at]));
            rest = &rest[at..];
            let filling;
            if let Some(after) = rest.strip_prefix("%~dp0") {
                filling = self
                    .variable("psscriptroot")
                    .map(|folder| folder.with_text("/"));
                rest = after.trim_start_matches('/');
            } else {
                let named = rest[1..].trim_start_matches(['{', '(', '$']);
                let after = named.trim_start_matches(is_in_name);
                filling = self.variable(&named[..named.len() - after.len()].to_lowercase());
                rest = after;
                for property in [
                    ".FullName",
                    ".MyCommand.Path",
                    ".MyCommand.Definition",
                    ".Path",
                ] {
                    rest = rest.strip_prefix(property).unwrap_or(rest);
                }
                rest = rest.strip_prefix(['}', ')', '%']).unwrap_or(rest);
            }
            self.work += 64 + value.size() + filling.size();
            value = value.concat(&filling);
        }
        value.concat(&Value::text(rest))
    }

    fn variable(&self, name: &str) -> Value {
        match name {
            "psscriptroot" => self.own_file.map(Template::parent),
            "pscommandpath" | "myinvocation" => self.own_file.clone(),
            "pwd" | "cd" => Value::text("."),
            _ => self
                .variables
                .get(name)
                .cloned()
                .unwrap_or(Value::of(Piece::Unknown)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::hints::brief;
    use super::*;

    #[test]
    fn named_files_are_found() {
        for (text, expected) in [
            (". \"$PSScriptRoot\\b.ps1\"", "run ^/ci/b.ps1"),
            (
                "& \"$PSScriptRoot\\lib\\b\"; & git status",
                "run ^/ci/lib/b.ps1",
            ),
            (
                ". (Join-Path $PSScriptRoot lib b.ps1)",
                "mention ^/ci/lib/b.ps1; run ^/ci/lib/b.ps1",
            ),
            (
                "$Up = Split-Path -Parent $PSScriptRoot\nGet-Content -Raw \"$up/a.md\"",
                "read ^/a.md",
            ),
            (
                "gci $PSScriptRoot/lib -Filter *.ps1 | % { . $_.FullName }",
                "mention ^/ci/lib/<*>.ps1; run ^/ci/lib/<*>.ps1",
            ),
            ("Import-Module ./kit -Force", "run ./kit.psm1|./kit.psd1"),
            (
                "Push-Location ci/lib; $out = pwsh b.ps1",
                "mention b.ps1|^/ci/b.ps1; cd ci/lib",
            ),
            (
                "@echo it's\r\nrem a.cmd\r\ncall \"%~dp0b.cmd\"\r\n",
                "run ^/ci/b.cmd",
            ),
            ("# a.ps1\n<# b.ps1\n#> Write-Host 'see c.ps1'", ""),
        ] {
            let own_file = Value::in_root("ci/a.ps1");
            assert_eq!(
                brief(&powershell_hints(text, Some(&own_file))),
                expected,
                "{text}"
            );
        }
    }
}
