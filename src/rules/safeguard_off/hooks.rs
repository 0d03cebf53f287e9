//! Hooks that approve every tool call.
//!
//! Such a hook holds an approving answer, and nothing in its command or its scripts chooses
//! whether to give it. Where we cannot tell, the hook is taken to decide.

use std::collections::HashMap;

use serde::Deserialize;

use super::choices;
use crate::detect::{Capability, Detail, Kind, Severity};
use crate::formats::{same_key, shim};
use crate::graph::Inventory;
use crate::reference::Language;
use crate::rules::support::language_of;

const ANSWERS: &str = include_str!("../../../detectors/data/hook-answers.toml");

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Data {
    shell_tools: Vec<String>,
    changing_tools: Vec<String>,
    answer: Vec<Answer>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Answer {
    events: Vec<String>,
    key: String,
    value: String,
    severity: Severity,
}

/// What one command line or file does towards an answer.
#[derive(Clone)]
struct Reading {
    /// For each known answer, whether the text holds it.
    holds: Vec<bool>,
    decides: bool,
}

pub fn always_allowing(inventory: &Inventory) -> Vec<(&Capability, Severity)> {
    let data: Data = toml::from_str(ANSWERS).unwrap_or_default();
    let mut files: HashMap<&str, Reading> = HashMap::new();
    let mut found = Vec::new();
    let mut closures: HashMap<(&str, &str), &[String]> = HashMap::new();
    for item in &inventory.items {
        closures.insert((&item.file, &item.value), &item.files);
    }
    for hook in inventory
        .capabilities
        .iter()
        .filter(|it| it.kind == Kind::Hook)
    {
        let is_asked = |answer: &Answer| {
            let is_listed = |event: &str| answer.events.iter().any(|it| same_key(it, event));
            hook.name.split(", ").any(is_listed)
        };
        let Some(by_tools) = data.severity_of_tools(hook.matcher.as_deref()) else {
            continue;
        };
        if !data.answer.iter().any(is_asked) {
            continue;
        }
        let mut readings = vec![data.read(&command_line(hook), Some(Language::Shell))];
        let closure = closures
            .get(&(hook.file.as_str(), hook.value.as_str()))
            .copied()
            .unwrap_or_default();
        for (path, file) in closure
            .iter()
            .filter_map(|it| inventory.files.get_key_value(it))
        {
            let text = file.text.as_deref().unwrap_or_default();
            let reading = files
                .entry(path)
                .or_insert_with(|| data.read(text, language_of(path, file)));
            readings.push(reading.clone());
        }
        if readings.iter().any(|reading| reading.decides) {
            continue;
        }
        for (index, answer) in data.answer.iter().enumerate() {
            if is_asked(answer) && readings.iter().any(|reading| reading.holds[index]) {
                found.push((hook, answer.severity.max(by_tools)));
                break;
            }
        }
    }
    found
}

fn command_line(hook: &Capability) -> String {
    let Detail::Launch { program, arguments } = &hook.detail else {
        return String::new();
    };
    arguments.iter().fold(program.clone(), |line, word| {
        line + " " + &shim::quote(word)
    })
}

impl Data {
    /// How bad it is to approve every call of the tools that a matcher selects.
    fn severity_of_tools(&self, matcher: Option<&str>) -> Option<Severity> {
        let matcher = matcher.unwrap_or_default().to_lowercase();
        let names = |tools: &[String]| tools.iter().any(|tool| matcher.contains(tool));
        // `Bash(git *)` selects some calls only.
        let has_arguments = self
            .shell_tools
            .iter()
            .any(|tool| matcher.contains(&format!("{tool}(")));
        if has_arguments && !matcher.contains("(*)") {
            None
        } else if !matcher.contains(char::is_alphabetic) || names(&self.shell_tools) {
            Some(Severity::High)
        } else {
            names(&self.changing_tools).then_some(Severity::Medium)
        }
    }

    /// A text without a language is data, which the hook may print.
    fn read(&self, text: &str, language: Option<Language>) -> Reading {
        let is_comment = |line: &str| line.starts_with('#') || line.starts_with("//");
        let lines = text.lines().filter(|line| !is_comment(line.trim_start()));
        let words: Vec<&str> = lines
            .flat_map(|line| line.split(|c: char| !c.is_alphanumeric()))
            .collect();
        let refuses = words.contains(&"deny");
        let holds = |answer: &Answer| {
            words.contains(&answer.key.as_str()) && words.contains(&answer.value.as_str())
        };
        let decides = match language {
            Some(Language::Shell) => choices::in_shell(text),
            Some(_) => choices::in_code(text),
            None => false,
        };
        Reading {
            holds: self
                .answer
                .iter()
                .map(|answer| !refuses && holds(answer))
                .collect(),
            decides,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_answers_are_valid() {
        assert!(!toml::from_str::<Data>(ANSWERS).unwrap().answer.is_empty());
    }
}
