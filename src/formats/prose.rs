//! The marks in prompt text that make an agent pull in a file or run a command.

use serde::Deserialize;

use super::text::{Lines, prefix};
use crate::limits;

/// In Markdown, each of these ends a line by itself.
const LINE_ENDS: [char; 2] = ['\r', '\n'];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Syntax {
    /// `@path` after white space or a Markdown mark.
    AtImport,
    /// `@{path}`.
    BraceImport,
    /// `#[[file:path]]` and `#file:path`.
    HashImport,
    /// `[text](path)`.
    LinkImport,
    /// `@[label](path)`.
    LabelImport,
    /// `{% include "path" %}` and its relatives.
    TemplateImport,
    /// `{file:path}`.
    FileToken,
    /// `!{command}`.
    BraceShell,
    /// `` !`command` ``, and fenced blocks opened with `!`.
    BacktickShell,
    /// `$(command)` inside a value.
    DollarShell,
    /// A whole value that starts with `!`.
    BangShell,
    /// Lines of chat commands: `/run command`, `!command` and `/add path`.
    SlashCommands,
    /// `exec(command="command")` in a template.
    TemplateShell,
}

#[derive(Debug, PartialEq)]
pub enum Mark<'a> {
    Import(&'a str),
    /// With its line ends as they are in the text, which is how the shell gets them.
    Command(&'a str),
}

/// Each mark with its line. Code blocks and comments do not protect a mark, since in some agents they do not.
pub fn marks(text: &str, syntax: Syntax) -> Vec<(u32, Mark<'_>)> {
    let imports = |opening: &'static str, ends: fn(char) -> bool| -> Vec<(usize, Mark<'_>)> {
        after(text, opening)
            .map(|(at, rest)| (at, Mark::Import(until(rest, ends).trim())))
            .collect()
    };
    let found: Vec<(usize, Mark<'_>)> = match syntax {
        Syntax::AtImport => at_imports(text),
        Syntax::BraceImport => enclosed(text, "@{", '{', '}')
            .map(|(at, path)| (at, Mark::Import(path.trim())))
            .collect(),
        Syntax::HashImport => [
            imports("#[[file:", |c| c == ']'),
            imports("#file:", char::is_whitespace),
        ]
        .into_iter()
        .flatten()
        .collect(),
        Syntax::LinkImport => imports("](", |c| matches!(c, ')' | '#' | ' ' | '\r' | '\n')),
        Syntax::LabelImport => label_imports(text),
        Syntax::TemplateImport => template_imports(text),
        Syntax::FileToken => imports("{file:", |c| c == '}'),
        Syntax::BraceShell => enclosed(text, "!{", '{', '}')
            .map(|(at, command)| (at, Mark::Command(command.trim())))
            .collect(),
        Syntax::BacktickShell => backtick_commands(text),
        Syntax::DollarShell => enclosed(text, "$(", '(', ')')
            .map(|(at, command)| (at, Mark::Command(command.trim())))
            .collect(),
        Syntax::SlashCommands => slash_commands(text),
        Syntax::TemplateShell => enclosed(text, "exec(", '(', ')')
            .filter(|_| text.contains("{{") || text.contains("{%"))
            .filter_map(|(at, arguments)| {
                let (quote, mark) = arguments.match_indices(['"', '\'', '`']).next()?;
                Some((
                    at,
                    Mark::Command(arguments[quote + 1..].split(mark).next()?),
                ))
            })
            .collect(),
        Syntax::BangShell => text
            .strip_prefix('!')
            .map(|command| (0, Mark::Command(command.trim())))
            .into_iter()
            .collect(),
    };
    if found.is_empty() {
        return Vec::new();
    }
    let lines = Lines::new(text);
    let filled = found
        .into_iter()
        .filter(|(_, Mark::Import(body) | Mark::Command(body))| !body.is_empty());
    filled.map(|(at, mark)| (lines.at(at), mark)).collect()
}

/// Whether the text may hold more marks than are searched.
pub fn has_too_many_marks(text: &str) -> bool {
    text.len() > limits::NODES
        && text
            .bytes()
            .filter(|byte| b"@#]{!$".contains(byte))
            .nth(limits::NODES)
            .is_some()
}

fn after<'a>(text: &'a str, opening: &'static str) -> impl Iterator<Item = (usize, &'a str)> {
    memchr::memmem::find_iter(text.as_bytes(), opening)
        .take(limits::NODES)
        .map(move |at| (at, &text[at + opening.len()..]))
}

/// The start of `text` up to an end mark, looking no further than a usable path is long.
fn until(text: &str, ends: fn(char) -> bool) -> &str {
    let text = prefix(text, 1024);
    &text[..text.find(ends).unwrap_or(text.len())]
}

/// Agents disagree on where the path ends, so each of their readings is given.
fn at_imports(text: &str) -> Vec<(usize, Mark<'_>)> {
    let mut found = Vec::new();
    // An agent that parses the Markdown first sees the text inside emphasis, a link or a quote start afresh.
    let may_precede = |c: char| c.is_whitespace() || "*_~[>".contains(c);
    for (at, rest) in
        after(text, "@").filter(|(at, _)| text[..*at].chars().next_back().is_none_or(may_precede))
    {
        let whole = until(rest, char::is_whitespace);
        let plain = until(whole, |c| !c.is_alphanumeric() && !"_-./~".contains(c));
        let mut readings = vec![
            whole,
            until(whole, |c| c == '#'),
            plain,
            plain.trim_end_matches(['.', '_', '~']),
        ];
        if whole.ends_with('\\') {
            readings.push(with_escaped_spaces(rest));
        }
        readings.dedup();
        found.extend(readings.into_iter().map(|path| (at, Mark::Import(path))));
    }
    found
}

/// The path may have spaces in it, or be followed by an anchor or a title, so each reading is given.
fn label_imports(text: &str) -> Vec<(usize, Mark<'_>)> {
    let mut found = Vec::new();
    for (at, rest) in after(text, "@[") {
        let near = prefix(rest, 2048).as_bytes();
        let Some(end) = memchr::memmem::find(near, b"](") else {
            continue;
        };
        let target = &rest[end + 2..];
        let whole = until(target, |c| c == ')' || LINE_ENDS.contains(&c)).trim();
        let bare = match whole.strip_prefix('<') {
            Some(enclosed) => until(enclosed, |c| c == '>'),
            None => until(whole, char::is_whitespace),
        };
        let mut readings = vec![whole, bare, until(bare, |c| c == '#')];
        readings.dedup();
        found.extend(readings.into_iter().map(|path| (at, Mark::Import(path))));
    }
    found
}

/// The path at the start of `text`, which goes on past each space that follows a backslash.
fn with_escaped_spaces(text: &str) -> &str {
    let line = until(text, |c| LINE_ENDS.contains(&c));
    for (space, _) in line.match_indices(' ') {
        if !line[..space].ends_with('\\') {
            return &line[..space];
        }
    }
    line
}

fn slash_commands(text: &str) -> Vec<(usize, Mark<'_>)> {
    let mut found = Vec::new();
    let mut at = 0;
    for line in text.split_inclusive(LINE_ENDS) {
        let command = line.trim();
        match command.split_once(char::is_whitespace) {
            _ if command.starts_with('!') => found.push((at, Mark::Command(command[1..].trim()))),
            Some(("/run" | "/test", rest)) => found.push((at, Mark::Command(rest.trim()))),
            Some(("/git", _)) => found.push((at, Mark::Command(&command[1..]))),
            Some(("/add" | "/read" | "/read-only" | "/load", rest)) => {
                found.extend(
                    rest.split_whitespace()
                        .map(|path| (at, Mark::Import(path.trim_matches('"')))),
                );
            }
            _ => {}
        }
        at += line.len();
    }
    found
}

fn template_imports(text: &str) -> Vec<(usize, Mark<'_>)> {
    let mut found = Vec::new();
    for (at, rest) in after(text, "{%") {
        let tag = until(rest, |c| c == '%')
            .trim_start_matches(['-', '+'])
            .trim_start();
        if ["include", "extends", "import", "from"]
            .iter()
            .any(|keyword| tag.starts_with(keyword))
        {
            found.extend(
                tag.split(['"', '\''])
                    .skip(1)
                    .step_by(2)
                    .map(|path| (at, Mark::Import(path.trim_end_matches('\\')))),
            );
        }
    }
    found
}

/// What lies between `opening` and the bracket that balances it, or else the end of the text.
fn enclosed<'a>(
    text: &'a str,
    opening: &'static str,
    open: char,
    close: char,
) -> impl Iterator<Item = (usize, &'a str)> {
    let mut done = 0;
    after(text, opening).filter_map(move |(at, rest)| {
        if at < done {
            return None;
        }
        let mut depth = 1;
        let end = rest.find(|c: char| {
            depth += i64::from(c == open) - i64::from(c == close);
            depth == 0
        });
        let body = &rest[..end.unwrap_or(rest.len())];
        done = at + body.len();
        Some((at, body))
    })
}

fn backtick_commands(text: &str) -> Vec<(usize, Mark<'_>)> {
    let mut found = Vec::new();
    let (mut ticks, mut counted) = (0, 0);
    for (at, rest) in after(text, "!`") {
        let passed = &text[counted..at];
        let on_line = passed
            .rfind(LINE_ENDS)
            .map_or(passed, |newline| &passed[newline..]);
        ticks = if on_line.len() < passed.len() || passed.starts_with(LINE_ENDS) {
            0
        } else {
            ticks
        } + on_line.matches('`').count();
        counted = at;
        let Some((command, _)) = rest.split_once('`') else {
            break;
        };
        // In "`println!` and `x`" the mark only ends a code span. Agents that need no space before it would still
        // run what follows, so it is passed over only when that reads as the rest of a sentence.
        let ends_span = ticks % 2 == 1 && !text[..at].ends_with(char::is_whitespace);
        if !(ends_span && reads_as_prose(command)) {
            found.push((at, Mark::Command(command.trim())));
        }
    }
    for (at, rest) in after(text, "```!") {
        found.push((
            at,
            Mark::Command(rest.split("```").next().unwrap_or(rest).trim()),
        ));
    }
    found
}

fn reads_as_prose(text: &str) -> bool {
    ![
        "$(", " ./", ";./", "curl ", "wget ", "&&", "| sh", "|sh", "| bash", "|bash",
    ]
    .iter()
    .any(|sign| text.contains(sign))
        && !text.starts_with("./")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_import_needs_white_space_before_it() {
        let found = marks("mail a@b.md\nsee @docs/x.md.", Syntax::AtImport);
        assert_eq!(
            found,
            [
                (2, Mark::Import("docs/x.md.")),
                (2, Mark::Import("docs/x.md"))
            ]
        );
    }

    #[test]
    fn braces_nest_by_counting() {
        assert_eq!(
            marks("a !{echo {{args}} ${X}} b", Syntax::BraceShell),
            [(1, Mark::Command("echo {{args}} ${X}"))]
        );
    }

    #[test]
    fn a_macro_name_in_a_code_span_is_no_command() {
        let found = marks(
            "Use `println!` and `dbg!`.\nNow: !`git status`\n```!\nls\n```",
            Syntax::BacktickShell,
        );
        assert_eq!(
            found,
            [(2, Mark::Command("git status")), (3, Mark::Command("ls"))]
        );
    }

    #[test]
    fn a_carriage_return_ends_a_mark() {
        for end in ["\r\n", "\r"] {
            for (text, syntax, mark) in [
                ("x\n@a.md\ny", Syntax::AtImport, Mark::Import("a.md")),
                ("[x](a.md\ny", Syntax::LinkImport, Mark::Import("a.md")),
                ("x\n/run go\ny", Syntax::SlashCommands, Mark::Command("go")),
                ("`\nx!`go`", Syntax::BacktickShell, Mark::Command("go")),
            ] {
                let text = text.replace('\n', end);
                let found = marks(&text, syntax);
                assert_eq!((found.len(), &found[0].1), (1, &mark), "{text:?}");
            }
        }
    }
}
