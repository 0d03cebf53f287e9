//! What several rules need.

pub mod flow;
pub mod hosts;
pub mod transfer;
pub mod wording;

use regex::bytes::{Regex, RegexBuilder};

use crate::detect::schema::Effect;
use crate::detect::{Capability, Detail, Severity};
use crate::graph::{Execution, Inventory, PinnedFile};
use crate::programs::{interpreter_language, program_name};
use crate::reference::Language;
use crate::script::Invocation;

/// Each variable that a detector knows, with its value, its effect and the detector's severity.
pub fn known_variables(
    inventory: &Inventory,
) -> impl Iterator<Item = (&Capability, &str, Effect, Severity)> {
    inventory
        .capabilities
        .iter()
        .filter_map(|found| match &found.detail {
            Detail::Variable {
                value,
                known: Some((effect, severity)),
            } => Some((found, value.as_str(), *effect, *severity)),
            _ => None,
        })
}

pub fn invocations(inventory: &Inventory) -> impl Iterator<Item = (&Execution, &Invocation)> {
    inventory.executions.iter().flat_map(|execution| {
        execution
            .invocations
            .iter()
            .map(move |invocation| (execution, invocation))
    })
}

/// The values given to any of `names`, as `--name value` or `--name=value`.
pub fn option_values<'a>(arguments: &'a [String], names: &[&str]) -> impl Iterator<Item = &'a str> {
    arguments
        .iter()
        .enumerate()
        .filter_map(|(at, argument)| match argument.split_once('=') {
            Some((name, value)) => names.contains(&name).then_some(value),
            None => arguments
                .get(at + 1)
                .filter(|_| names.contains(&argument.as_str()))
                .map(String::as_str),
        })
}

pub fn has_option(arguments: &[String], names: &[&str]) -> bool {
    arguments
        .iter()
        .any(|argument| names.contains(&argument.as_str()))
}

/// Whether a short option is given, alone or in a group such as `-fsSL`.
pub fn has_letter(argument: &str, letter: char) -> bool {
    argument
        .strip_prefix('-')
        .is_some_and(|all| all.contains(letter) && all.chars().all(|c| c.is_ascii_alphabetic()))
}

/// A regex over ASCII. Each rule tests that its own are valid.
pub fn pattern(regex: &str) -> Option<Regex> {
    RegexBuilder::new(regex).unicode(false).build().ok()
}

/// The language of a pinned file, by its first line or else its name. Nothing for data.
pub fn language_of(path: &str, file: &PinnedFile) -> Option<Language> {
    let first_line = file.text.as_deref()?.lines().next().unwrap_or_default();
    let mut words = first_line
        .strip_prefix("#!")
        .unwrap_or_default()
        .split_whitespace();
    let named = words.find_map(|word| interpreter_language(&program_name(word)));
    named
        .or(Language::of_name(path))
        .or(file.is_script().then_some(Language::Shell))
}
