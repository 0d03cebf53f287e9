//! Matches a command against an allowed one, word by word.
//!
//! Quotes and operators are not interpreted: they must be in the pattern just as they are in the command. A `*` stands
//! only for characters that mean nothing to any shell, so it cannot add a word, a command or a substitution.

use std::mem::discriminant;

use crate::detect::{Capability, Detail};
use crate::formats::shim::quote;
use crate::formats::{npm_spec, python_requirement};
use crate::programs::{self, Registry, Role, program_name};
use crate::reference::{Count, Value};

/// The command as a pattern must spell it. A listed argument is quoted if it would otherwise not read as one word.
pub fn spelling(found: &Capability) -> String {
    let Detail::Launch { program, arguments } = &found.detail else {
        return found.value.clone();
    };
    let is_one_word =
        |word: &str| !word.is_empty() && !word.contains(|c: char| c.is_whitespace() || c == '\'');
    let arguments = arguments.iter().map(|word| {
        if is_one_word(word) {
            word.clone()
        } else {
            quote(word)
        }
    });
    arguments.fold(program.clone(), |line, word| format!("{line} {word}"))
}

pub fn matches(pattern: &str, command: &str) -> bool {
    let (patterns, words) = (words(pattern), words(command));
    patterns.len() == words.len()
        && patterns
            .iter()
            .zip(&words)
            .all(|(pattern, word)| word_matches(pattern, word))
        && (0..words.len())
            .all(|start| packages_keep_their_kind(&patterns[start..], &words[start..]))
}

/// If these words start a package runner, whether each package comes from the same kind of place as its pattern says.
/// `acme-*` and `@acme/*` stand for the registry, while `acme-x/y` is a repository and `@acme/x/y` a folder.
fn packages_keep_their_kind(patterns: &[&str], words: &[&str]) -> bool {
    let name = program_name(unquoted(words[0]));
    let Some(program) = programs::find(&name) else {
        return true;
    };
    let values: Vec<Value> = words[1..]
        .iter()
        .map(|word| Value::text(unquoted(word)))
        .collect();
    let arguments: Vec<_> = values.iter().map(|value| (value, Count::One)).collect();
    let Ok(call) = programs::parse(&name, program, &arguments) else {
        return false;
    };
    for part in &call.parts {
        if !matches!(
            part.role,
            Role::Package | Role::ExtraPackage | Role::PackageCommand
        ) {
            continue;
        }
        let (pattern, word) = (
            unquoted(patterns[part.at + 1]),
            unquoted(words[part.at + 1]),
        );
        let package = part.value.as_text().unwrap_or(word);
        // A package may be joined to its option.
        let option = word.strip_suffix(package).unwrap_or_default();
        let wanted = pattern.strip_prefix(option).unwrap_or(pattern);
        if wanted != "*" && !is_same_kind(call.program.fetches, &wanted.replace('*', "0"), package)
        {
            return false;
        }
    }
    true
}

fn is_same_kind(registry: Option<Registry>, wanted: &str, package: &str) -> bool {
    match registry {
        Some(Registry::Npm) => {
            let (wanted, found) = (
                npm_spec::parse(wanted).source,
                npm_spec::parse(package).source,
            );
            wanted.is_registry() && found.is_registry()
                || discriminant(&wanted) == discriminant(&found)
        }
        Some(Registry::Python) => {
            let count = |list| python_requirement::split_list(list).len();
            let is_same_count = count(wanted) == count(package);
            let (wanted, found) = (
                python_requirement::source(wanted),
                python_requirement::source(package),
            );
            is_same_count
                && (wanted.is_index() && found.is_index()
                    || discriminant(&wanted) == discriminant(&found))
        }
        _ => true,
    }
}

fn unquoted(word: &str) -> &str {
    word.trim_matches(['"', '\''])
}

/// A line end inside a command is an operator, not a space.
fn words(text: &str) -> Vec<&str> {
    text.trim_matches([' ', '\t', '\n'])
        .split([' ', '\t'])
        .filter(|word| !word.is_empty())
        .collect()
}

fn word_matches(pattern: &str, word: &str) -> bool {
    let climbs = |text: &str| text.split(['/', '=']).filter(|part| *part == "..").count();
    let leads_elsewhere =
        climbs(word) > climbs(pattern) || names_a_source(word) && !names_a_source(pattern);
    if leads_elsewhere && pattern != "*" {
        return false;
    }
    // Whether the pattern so far can match each start of the word.
    let mut reached = vec![false; word.len() + 1];
    reached[0] = true;
    for wanted in pattern.bytes() {
        let mut next = vec![false; word.len() + 1];
        next[0] = wanted == b'*' && reached[0];
        for (at, byte) in word.bytes().enumerate() {
            next[at + 1] = match wanted {
                b'*' => reached[at + 1] || next[at] && is_inert(byte),
                _ => reached[at] && byte == wanted,
            };
        }
        reached = next;
    }
    reached[word.len()] || pattern == word
}

fn is_inert(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"._-+/:@=,".contains(&byte)
}

/// `package@npm:other` and `package@user/repository` install something else under the package's name, also with a
/// runner that the program table lacks.
fn names_a_source(word: &str) -> bool {
    match word.trim_start_matches('@').split_once('@') {
        Some((_, version)) if version.starts_with("sha256:") => false,
        Some((_, version)) => version.contains(':') || !npm_spec::source(version).is_registry(),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_part_of_one_plain_word() {
        for (pattern, command) in [
            ("npx -y @acme/docs@1.*", "npx  -y @acme/docs@1.2.0-rc.1\n"),
            ("npx -y @acme/*", "npx -y @acme/docs@2.0.0"),
            (
                "sh \"$ROOT\"/hooks/*.sh && true",
                "sh \"$ROOT\"/hooks/a/b.sh && true",
            ),
            (
                "docker run images.example/docs@*",
                "docker run images.example/docs@sha256:0f",
            ),
            ("ls *.md", "ls *.md"),
        ] {
            assert!(matches(pattern, command), "{command}");
        }
    }

    #[test]
    fn a_star_in_a_packages_name_stands_for_no_other_kind_of_source() {
        for (pattern, allowed, refused) in [
            (
                "npx -y @acme/*",
                "docs",
                &["docs/x", "docs/", "a+b", ".x", "a@b.tar"][..],
            ),
            ("npx acme-*", "docs@2", &["x/repository", "x/y/z", "x.tgz"]),
            (
                "env A=1 npm exec --package=@acme/* -- docs",
                "docs",
                &["docs/x"],
            ),
            ("sh -c 'pnpm dlx @acme/*'", "docs", &["docs/x"]),
            ("npx acme/*", "repository", &["folder/x"]),
            ("npx ./tools/*", "a/b", &["../../x"]),
            ("uvx acme-*", "docs==1.0", &["x/y", "x.whl"]),
            ("uvx --with acme-* tool", "docs", &["docs,other"]),
        ] {
            assert!(
                matches(pattern, &pattern.replace('*', allowed)),
                "{pattern}"
            );
            for text in refused {
                assert!(
                    !matches(pattern, &pattern.replace('*', text)),
                    "{pattern} {text}"
                );
            }
        }
    }

    #[test]
    fn a_star_cannot_change_what_runs() {
        let endings = [
            "0 --flag",
            "0;touch",
            "0&&touch",
            "0|sh",
            "0\ntouch",
            "0\rtouch",
            "0$(touch)",
            "0`touch`",
            "0${IFS}x",
            "0>marker",
            "{0,x}",
            "0'",
            "0%X%",
            "0\u{a0}x",
            "0/../../x",
            "0@npm:other",
            "x/repository",
            "0.tgz",
        ];
        for ending in endings {
            assert!(
                !matches(
                    "npx -y @acme/docs@1.*",
                    &format!("npx -y @acme/docs@1.{ending}")
                ),
                "{ending}"
            );
        }
        assert!(!matches("sh hooks/*", "sh hooks/../other.sh"));
        assert!(!matches("npx *", "npx"));
        assert!(!matches("npx docs", "NPX docs"));
    }
}
