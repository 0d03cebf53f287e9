//! A command, in the forms that config files give one.

use super::Reading;
use super::keys::child_name;
use crate::detect::notes::Heading;
use crate::detect::outcome::{Followed, Launch, Run};
use crate::detect::{Detail, Kind};
use crate::error::Result;
use crate::formats::secrets::HIDDEN;
use crate::formats::{Node, Value, simplify_key, text};
use crate::reference::{self, Language, Ref};

/// Keys that hold a command, simplified. Several can stand side by side, one for each system or shell.
const COMMAND_KEYS: [&str; 19] = [
    "command",
    "cmd",
    "commandwindows",
    "commandlinux",
    "commandmacos",
    "bash",
    "powershell",
    "exec",
    "run",
    "script",
    "scripts",
    "windows",
    "linux",
    "osx",
    "runwindows",
    "runtimeexecutable",
    "program",
    "executable",
    "path",
];
const ARGUMENT_KEYS: [&str; 3] = ["args", "arguments", "runtimeArgs"];
const ENV_KEYS: [&str; 3] = ["env", "envs", "environment"];
const FOLDER_KEYS: [&str; 4] = ["cwd", "workingDirectory", "working_dir", "dir"];

/// A command as a config file gives it.
#[derive(Default)]
pub struct Words<'a> {
    /// The first is a command line; the rest are its arguments, one word each.
    pub words: Vec<&'a str>,
    pub folder: Option<&'a str>,
    pub env: Vec<(&'a str, &'a str)>,
    pub followed: Followed,
}

/// The entries of a map that hold a command.
pub fn command_entries(node: &Node) -> impl Iterator<Item = &(String, Node)> {
    node.entries().iter().filter(move |(key, value)| {
        let key = simplify_key(key);
        // Alone, a path is only a path.
        let counts = key != "path" || ARGUMENT_KEYS.iter().any(|key| node.get(key).is_some());
        counts && COMMAND_KEYS.contains(&key.as_str()) && !words(value).is_empty()
    })
}

/// Whether [`Reading::command_map`] has dealt with this key.
pub fn is_launch_key(key: &str, value: &Node) -> bool {
    let among = |keys: &[&str]| {
        keys.iter()
            .any(|known| crate::formats::same_key(known, key))
    };
    among(&ARGUMENT_KEYS)
        || among(&ENV_KEYS)
        || (among(&COMMAND_KEYS) && key != "path" && !words(value).is_empty())
}

/// A string, or the scalars in a list. Editors write an argument that needs quoting as a map with a `value`.
fn words(node: &Node) -> Vec<&str> {
    match &node.value {
        Value::Text(text) if !text.trim().is_empty() => vec![text],
        Value::List(items) if items.iter().any(|item| item.as_scalar().is_some()) => {
            argument_words(node)
        }
        _ => Vec::new(),
    }
}

/// Node turns any value into a word, so none is passed over.
fn argument_words(node: &Node) -> Vec<&str> {
    match &node.get("value").unwrap_or(node).value {
        Value::Text(text) | Value::Bare(text) => vec![text],
        Value::List(items) => items.iter().flat_map(argument_words).collect(),
        Value::Map(_) => vec!["{…}"],
        Value::Null => vec!["null"],
    }
}

impl Reading<'_, '_> {
    /// A command line, a list of words, or a map that holds one.
    pub(super) fn command(&mut self, heading: &Heading<'_>, node: &Node) -> Result<()> {
        match &node.value {
            Value::Map(_) if command_entries(node).next().is_some() => {
                self.in_entry(node, |reading| {
                    reading.command_map(heading, node)?;
                    for (key, value) in node
                        .entries()
                        .iter()
                        .filter(|(key, value)| !is_launch_key(key, value))
                    {
                        reading.unknown(&child_name(heading.name, key), value)?;
                    }
                    Ok(())
                })
            }
            Value::Map(entries) => {
                for (key, value) in entries {
                    let (line, name) = (value.line, &child_name(heading.name, key));
                    match command_entries(value).next() {
                        Some(_) => self.command(
                            &Heading {
                                line,
                                name,
                                ..*heading
                            },
                            value,
                        )?,
                        None => self.unknown(name, value)?,
                    }
                }
                Ok(())
            }
            Value::List(items) if items.iter().any(|item| item.as_scalar().is_none()) => {
                self.commands(heading, node)
            }
            Value::Bare(_) => self.unknown(heading.name, node),
            _ => {
                let command = Words {
                    words: words(node),
                    ..Words::default()
                };
                self.in_entry(node, |reading| reading.launch(heading, &command))
            }
        }
    }

    /// Each item of a list, or each value of a map that is not itself a command, is a command of its own.
    pub(super) fn commands(&mut self, heading: &Heading<'_>, node: &Node) -> Result<()> {
        match &node.value {
            Value::List(items) => items.iter().try_for_each(|item| {
                self.command(
                    &Heading {
                        line: item.line,
                        ..*heading
                    },
                    item,
                )
            }),
            Value::Map(entries) if command_entries(node).next().is_none() => {
                entries.iter().try_for_each(|(key, value)| {
                    self.command(
                        &Heading {
                            line: value.line,
                            name: &child_name(heading.name, key),
                            ..*heading
                        },
                        value,
                    )
                })
            }
            _ => self.command(heading, node),
        }
    }

    /// Records the commands of a map, with its arguments, folder and variables. Says whether it had any.
    pub(super) fn command_map(&mut self, heading: &Heading<'_>, node: &Node) -> Result<bool> {
        let given = ARGUMENT_KEYS.iter().filter_map(|key| node.get(key));
        let arguments: Vec<&str> = given
            .flat_map(|list| {
                if list.is_list() {
                    argument_words(list)
                } else {
                    words(list)
                }
            })
            .collect();
        let holders = || [Some(node), node.get("options")].into_iter().flatten();
        let envs = || ENV_KEYS.iter().filter_map(|key| node.get(key));
        let variables = holders()
            .flat_map(|holder| ENV_KEYS.iter().filter_map(|key| holder.get(key)))
            .flat_map(Node::entries);
        let mut launch = Words {
            words: Vec::new(),
            followed: Followed::Fully,
            folder: holders()
                .find_map(|holder| FOLDER_KEYS.iter().find_map(|key| holder.get_text(key))),
            env: variables
                .filter_map(|(name, value)| Some((name.as_str(), value.as_scalar()?)))
                .collect(),
        };
        for (key, value) in command_entries(node) {
            let is_list_of_lines = matches!(key.as_str(), "run" | "scripts");
            for line in if is_list_of_lines {
                value.items()
            } else {
                std::slice::from_ref(value)
            } {
                launch.words = [words(line), arguments.clone()].concat();
                self.launch(
                    &Heading {
                        line: line.line,
                        ..*heading
                    },
                    &launch,
                )?;
            }
        }
        let ran = command_entries(node).next().is_some();
        if ran {
            envs().try_for_each(|env| self.env(env))?;
        }
        Ok(ran)
    }

    /// A credential is never shown, but the command that prints one is.
    pub(super) fn credential(&mut self, heading: &Heading<'_>, node: &Node) -> Result<()> {
        node.items()
            .iter()
            .try_for_each(|item| match item.as_text().unwrap_or_default() {
                text if text.starts_with('!') => {
                    self.in_entry(item, |reading| reading.launch_line(heading, &text[1..]))
                }
                text if text.starts_with('$') => {
                    self.setting(Kind::Setting, heading.name, item, Detail::None)
                }
                text => {
                    // In a list, each is written as `provider=key`.
                    let (name, key) = match text.split_once('=').filter(|_| node.is_list()) {
                        Some((provider, key)) => (child_name(heading.name, provider), key),
                        None => (heading.name.to_owned(), text),
                    };
                    self.setting(
                        Kind::Setting,
                        &name,
                        &Node::text(item.line, HIDDEN),
                        Detail::Credential(key.to_owned()),
                    )
                }
            })
    }

    pub(super) fn launch(&mut self, heading: &Heading<'_>, command: &Words<'_>) -> Result<()> {
        let words: Vec<String> = command
            .words
            .iter()
            .map(|word| (*word).to_owned())
            .collect();
        let Some((program, arguments)) = words.split_first() else {
            return Ok(());
        };
        let detail = Detail::Launch {
            program: program.clone(),
            arguments: arguments.to_vec(),
        };
        self.notes.record(heading, words.join(" "), detail)?;
        let owned = |(name, value): &(&str, &str)| ((*name).to_owned(), (*value).to_owned());
        // Each command of an entry gets a copy of the variables.
        self.notes.inputs.tree.charge(command.env.len() * 4)?;
        let launch = Launch {
            kind: heading.kind,
            name: heading.name.to_owned(),
            words,
            folder: command.folder.map(str::to_owned),
            env: command.env.iter().map(owned).collect(),
            followed: command.followed,
        };
        for launch in self.filled_launches(heading.line, launch)? {
            self.notes
                .run(heading.line, heading.when, Run::Launch(launch));
        }
        Ok(())
    }

    /// Source text that stands in the config itself.
    pub(super) fn code(
        &mut self,
        heading: &Heading<'_>,
        language: Language,
        source: &str,
    ) -> Result<()> {
        let shown = text::crlf_as_lf(source.trim()).into_owned();
        self.notes.record(heading, shown, Detail::None)?;
        let code = Ref::Code(language, reference::Value::text(source));
        let run = Run::Reference(code, heading.name.to_owned());
        self.notes.run(heading.line, heading.when, run);
        Ok(())
    }

    pub(super) fn launch_line(&mut self, heading: &Heading<'_>, line: &str) -> Result<()> {
        self.launch(
            heading,
            &Words {
                words: vec![line],
                ..Words::default()
            },
        )
    }
}
