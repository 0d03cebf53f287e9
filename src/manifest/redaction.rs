//! Repository text as it may be shown and stored.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::env_text;
use super::hidden::HiddenValues;
use crate::detect::{Capability, Detail, Kind};
use crate::formats::dotenv::{self, Assignment};
use crate::formats::secrets;
use crate::graph::{Inventory, PinnedFile};
use crate::rules::Finding;
use crate::script::shell::Sign;
use crate::tree::sha256;

pub struct Redactor<'a> {
    inventory: &'a Inventory,
    /// Each file with each program, script or package that it starts. However much one looks like a credential, it is shown.
    programs: HashSet<(&'a str, &'a str)>,
    /// What any script runs that a variable or another file supplies.
    run_values: HashSet<&'a str>,
    /// The places of the variables whose values steer an agent or are run, and so are shown even in an env file.
    shown: HashSet<(&'a str, u32)>,
    /// The file, name and value of each of those. Loaders may find other, private ones on the same line.
    shown_values: HashSet<(&'a str, &'a str, &'a str)>,
}

/// Our words about a line of a file, which may quote it.
pub struct Message<'a> {
    pub file: &'a str,
    pub line: u32,
    pub text: &'a mut String,
}

impl<'a> Redactor<'a> {
    pub fn new(inventory: &'a Inventory) -> Self {
        let mut programs = HashSet::new();
        for invocation in inventory.executions.iter().flat_map(|it| &it.invocations) {
            let file = &*invocation.file;
            for name in invocation.script.iter().chain([&invocation.program]) {
                // A program may be a variable's default, as in `${TOKEN:-tool}`.
                programs.extend(
                    name.split([':', '}'])
                        .chain([name.as_str()])
                        .map(|name| (file, name)),
                );
            }
            for fetch in &invocation.fetches {
                // What looks like a credential ends before the version.
                let name = fetch
                    .name
                    .trim_start_matches('@')
                    .split(['@', ':', '='])
                    .next();
                programs.extend(name.map(|name| (file, name)));
            }
        }
        let mut redactor = Self {
            inventory,
            programs,
            run_values: run_values(inventory),
            shown: HashSet::new(),
            shown_values: HashSet::new(),
        };
        for found in &inventory.capabilities {
            if let Detail::Variable { value, .. } = &found.detail
                && (found.hidden_value().is_none() || redactor.is_run_value(value))
            {
                redactor.shown.insert((&found.file, found.line));
                redactor
                    .shown_values
                    .insert((&found.file, &found.name, value));
            }
        }
        redactor
    }

    /// Whether some script runs this value, or a command in it.
    fn is_run_value(&self, value: &str) -> bool {
        let value = value.trim().trim_matches(['"', '\'']);
        let mut commands = value.split([';', '&', '|', '(', '`', '\n']);
        let is_run = |command: &str| {
            let mut words = command
                .split_whitespace()
                .skip_while(|word| word.contains('='));
            words
                .next()
                .is_some_and(|program| self.run_values.contains(program))
        };
        self.run_values.contains(Sign::start_of_value(value)) || commands.any(is_run)
    }

    /// A capability's value as it is shown. A variable that is hidden as private is shown after all if it is run.
    pub fn value(&self, found: &Capability) -> String {
        match found
            .hidden_value()
            .filter(|value| self.is_run_value(value))
        {
            Some(value) => self.redact(&found.file, &format!("{} = {value}", found.name)),
            None => self.redact(&found.file, &found.value),
        }
    }

    fn shows_value(&self, file: &str, found: &Assignment) -> bool {
        self.shown_values
            .contains(&(file, &found.name, &found.value))
            || self.is_run_value(&found.value)
    }

    /// The values in an env file that stay hidden, as any loader reads them.
    fn private_values(&self, file: &str, text: &str) -> Vec<String> {
        let mut assignments = dotenv::parse(text);
        assignments.retain(|found| !self.shows_value(file, found));
        assignments.into_iter().map(|found| found.value).collect()
    }

    /// Redacts the credentials in text from `file`.
    pub fn redact(&self, file: &str, text: &str) -> String {
        secrets::redact_unless(text, |secret| self.is_run(file, secret)).into_owned()
    }

    fn is_run(&self, file: &str, secret: &str) -> bool {
        let is_program = |word: &str| {
            self.programs.contains(&(file, word))
                || self.programs.contains(&(file, &word.to_lowercase()))
        };
        self.is_run_value(secret.trim_start_matches('-'))
            || secret
                .split(|c: char| c.is_whitespace() || ";&|<>()".contains(c))
                .any(|word| {
                    !word.is_empty()
                        && (is_program(word) || word.strip_prefix('-').is_some_and(is_program))
                })
    }

    fn capabilities(&self, file: &str) -> &'a [Capability] {
        let all = &self.inventory.capabilities;
        &all[all.partition_point(|found| *found.file < *file)
            ..all.partition_point(|found| *found.file <= *file)]
    }

    pub fn texts(&self) -> BTreeMap<String, String> {
        let redacted = |(path, file): (&String, &PinnedFile)| {
            let (text, capabilities) = (file.text.as_deref()?, self.capabilities(path));
            let text = if file.is_env || secrets::is_env_file(path) {
                let shows_value = |found: &Assignment| self.shows_value(path, found);
                let assignments = dotenv::parse(text);
                let is_shown = |line| {
                    self.shown.contains(&(path.as_str(), line))
                        && env_text::on_line(&assignments, line)
                            .iter()
                            .all(shows_value)
                };
                let redact = |line: &str| self.redact(path, line);
                let is_prompt =
                    |found: &Capability| matches!(found.kind, Kind::Instructions | Kind::Skill);
                match () {
                    () if file.is_script() => {
                        let is_run = |value: &str| {
                            let first = value
                                .trim_start_matches(['"', '\''])
                                .split([' ', '"', '\''])
                                .next();
                            self.is_run_value(value)
                                || first.is_some_and(|word| self.is_run(path, word))
                        };
                        env_text::sourced(text, is_shown, is_run, redact)
                    }
                    () if file.direct && capabilities.iter().any(is_prompt) => {
                        env_text::prompted(text, redact)
                    }
                    () => env_text::loaded(text, shows_value, redact),
                }
            } else if secrets::is_private_file(path)
                && !file.is_script()
                && file.part.is_none()
                && capabilities.is_empty()
            {
                return None;
            } else {
                // A detector knows some credentials that their names and looks do not give away.
                let known = capabilities.iter().filter_map(Capability::hidden_value);
                let known: Vec<&str> = known.filter(|value| !self.is_run(path, value)).collect();
                match known.is_empty() {
                    true => self.redact(path, text),
                    false => self.redact(
                        path,
                        &HiddenValues::new(known.into_iter()).redact_whole(text),
                    ),
                }
            };
            Some((path.clone(), text))
        };
        self.inventory.files.iter().filter_map(redacted).collect()
    }

    /// Redacts the words of a command. One word can mark the next as a credential.
    pub fn words(&self, file: &str, words: &[&String]) -> Vec<String> {
        let line = words
            .iter()
            .map(|word| word.as_str())
            .collect::<Vec<_>>()
            .join(" ");
        let mut hidden = secrets::find(&line)
            .into_iter()
            .map(|secret| secret.range)
            .peekable();
        let (mut redacted, mut start) = (Vec::new(), 0);
        for word in words {
            let (end, mut shown, mut at) = (start + word.len(), String::new(), start);
            while let Some(range) = hidden.peek().filter(|range| range.start < end).cloned() {
                if range.end > at && !self.is_run(file, &line[range.clone()]) {
                    shown = shown + &line[at..range.start.max(at)] + secrets::HIDDEN;
                    at = range.end.min(end);
                }
                if range.end > end {
                    break;
                }
                hidden.next();
            }
            redacted.push(shown + &line[at..end]);
            start = end + 1;
        }
        redacted
    }

    pub fn findings(&self, mut findings: Vec<Finding>) -> Vec<Finding> {
        let messages = findings.iter_mut().map(|it| Message {
            file: &it.file,
            line: it.line,
            text: &mut it.message,
        });
        self.messages(messages.collect());
        findings
    }

    /// A message may quote a command whose variables are filled in, where nothing marks a credential as one.
    pub fn messages(&self, messages: Vec<Message<'_>>) {
        let mut by_file: HashMap<String, Vec<Message<'_>>> = HashMap::new();
        for message in messages {
            by_file
                .entry(message.file.to_owned())
                .or_default()
                .push(message);
        }
        // A script's variables may come from another file.
        let mut in_env_files = Vec::new();
        for (path, file) in self.inventory.files.iter().filter(|(_, file)| file.is_env) {
            in_env_files
                .extend(self.private_values(path, file.text.as_deref().unwrap_or_default()));
        }
        let all_hidden = self
            .inventory
            .capabilities
            .iter()
            .filter_map(Capability::hidden_value)
            .chain(in_env_files.iter().map(String::as_str));
        let from_anywhere =
            HiddenValues::new(all_hidden.filter(|value| !value.contains([' ', '/'])));
        for (path, messages) in by_file {
            let file = self.inventory.files.get(&path);
            let text = file
                .and_then(|file| file.text.as_deref())
                .unwrap_or_default();
            let is_env = file.is_some_and(|file| file.is_env) || secrets::is_env_file(&path);
            let is_shown = |line: u32| is_env && self.shown.contains(&(path.as_str(), line));
            let private = self.private_values(&path, if is_env { text } else { "" });
            let private = private.iter().map(String::as_str);
            let redacted = secrets::find(text)
                .into_iter()
                .map(|secret| &text[secret.range]);
            let redacted: Vec<&str> = redacted
                .filter(|value| !self.is_run(&path, value))
                .collect();
            let known = self
                .capabilities(&path)
                .iter()
                .filter_map(Capability::hidden_value);
            let unmarked = private
                .chain(known)
                .filter(|value| !self.is_run(&path, value));
            let hidden = HiddenValues::new(unmarked.chain(redacted.iter().copied()));
            let credentials = HiddenValues::new(redacted.into_iter());
            for message in messages {
                let scrubbed = match is_shown(message.line) {
                    true => credentials.scrub(message.text),
                    false => hidden.scrub(&from_anywhere.scrub(message.text)),
                };
                *message.text = self.redact(&path, &scrubbed);
            }
        }
    }
}

fn run_values(inventory: &Inventory) -> HashSet<&str> {
    let (mut values, mut names) = (HashSet::new(), HashSet::new());
    for sign in inventory.items.iter().flat_map(|item| &item.signs) {
        match sign {
            Sign::RunsValue(value) => values.insert(value.as_str()),
            Sign::RunsVariable(name) => names.insert(name),
            _ => continue,
        };
    }
    for found in &inventory.capabilities {
        if let Detail::Variable { value, .. } = &found.detail
            && names.contains(&found.name)
        {
            values.insert(Sign::start_of_value(value));
        }
    }
    values.remove("");
    values
}

/// By file and variable, the first 16 bits of the hash of each hidden value.
pub fn hidden_value_hashes(inventory: &Inventory) -> BTreeMap<String, BTreeMap<String, String>> {
    let mut hashes: BTreeMap<String, BTreeMap<String, String>> = BTreeMap::new();
    for found in &inventory.capabilities {
        if let Some(value) = found.hidden_value() {
            let mut hash = sha256(value.as_bytes());
            hash.truncate(4);
            hashes
                .entry(found.file.clone())
                .or_default()
                .insert(found.name.clone(), hash);
        }
    }
    hashes
}
