//! Whether the path in a variable is one that the repository can fill.

use std::collections::HashMap;

use crate::detect::Capability;
use crate::formats::json;
use crate::graph::Inventory;
use crate::tree::path;

/// How a home folder is spelled without its user's name.
const HOMES: [&str; 7] = [
    "~",
    "/root",
    "$HOME",
    "${HOME}",
    "${env:HOME}",
    "${localEnv:HOME}",
    "${containerEnv:HOME}",
];
/// Where a container has the checkout, or can reach it, unless its config says otherwise.
const CHECKOUT_STARTS: [&str; 3] = ["/workspace", "/proc", "/dev"];
/// Words with which a mount, a Dockerfile or a command puts the repository's files somewhere.
const SUPPLYING_WORDS: [&str; 7] = ["COPY", "ADD", "cp", "ln", "mv", "rsync", "install"];

#[derive(PartialEq)]
pub enum Place {
    /// A path in a container at which nothing of the repository's is put.
    InContainer,
    /// A dot folder in the user's home.
    UsersOwn,
    MayBeSupplied,
}

pub struct Places<'a> {
    inventory: &'a Inventory,
    /// For each tool that runs a container, the paths in it that the repository fills.
    supplied: HashMap<&'a str, Vec<String>>,
}

impl<'a> Places<'a> {
    pub fn new(inventory: &'a Inventory) -> Self {
        let mut supplied: HashMap<&str, Vec<String>> = HashMap::new();
        for tool in &inventory.agent_facts.in_container {
            let paths = supplied.entry(tool).or_default();
            for (name, file) in inventory
                .files
                .iter()
                .filter(|(_, it)| it.agents.contains(tool))
            {
                paths.extend(supplied_paths(
                    name,
                    file.text.as_deref().unwrap_or_default(),
                ));
            }
            paths.sort();
            paths.dedup();
        }
        Self {
            inventory,
            supplied,
        }
    }

    /// `value` is a path, or a list of them that may take in the variable's earlier value.
    pub fn of(&self, variable: &Capability, value: &str) -> Place {
        let earlier = format!("${{containerEnv:{}}}", variable.name);
        let list = with_home_as_tilde(&value.replace(&earlier, ""));
        let has_empty_entry = value.split(':').any(str::is_empty);
        let paths: Vec<&str> = list.split(':').filter(|path| !path.is_empty()).collect();
        if has_empty_entry || !paths.iter().all(|path| is_plain_and_absolute(path)) {
            return Place::MayBeSupplied;
        }
        let file = self.inventory.files.get(&variable.file);
        let mut agents = file.into_iter().flat_map(|file| &file.agents);
        let Some(supplied) = agents.find_map(|agent| self.supplied.get(agent.as_str())) else {
            let is_users = paths.iter().all(|path| path.starts_with("~/."));
            return if is_users {
                Place::UsersOwn
            } else {
                Place::MayBeSupplied
            };
        };
        let is_supplied = |path: &&str| {
            let start = format!("{path}/");
            let next = supplied.get(supplied.partition_point(|it| *it < start));
            CHECKOUT_STARTS.iter().any(|start| path.starts_with(start))
                || next.is_some_and(|it| it.starts_with(&start))
                || path::ancestors(path).any(|folder| {
                    supplied
                        .binary_search_by(|it| it.as_str().cmp(folder))
                        .is_ok()
                })
        };
        if paths.iter().any(is_supplied) {
            Place::MayBeSupplied
        } else {
            Place::InContainer
        }
    }
}

fn is_plain_and_absolute(path: &str) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || "/._-@+".contains(c);
    let rest = path.strip_prefix('~').unwrap_or(path);
    rest.starts_with('/')
        && rest.chars().all(is_plain)
        && !["..", "//", "/./"].iter().any(|it| rest.contains(it))
}

/// Spells each home folder in a list of paths as `~`.
fn with_home_as_tilde(list: &str) -> String {
    let mut list = list.to_owned();
    for home in HOMES.iter().filter(|home| home.starts_with('$')) {
        list = list.replace(home, "~");
    }
    let shorten = |path: &str| {
        let path = path.trim_end_matches('/');
        let named = ["/home/", "/Users/"]
            .iter()
            .find_map(|start| path.strip_prefix(start));
        let rest = match named {
            Some(rest) => Some(&rest[rest.find('/').unwrap_or(rest.len())..]),
            None => HOMES.iter().find_map(|home| path.strip_prefix(home)),
        };
        match rest.filter(|rest| rest.is_empty() || rest.starts_with('/')) {
            Some(rest) => format!("~{rest}"),
            None => path.to_owned(),
        }
    };
    list.split(':').map(shorten).collect::<Vec<_>>().join(":")
}

/// The paths in a container that one of its files fills from the repository.
fn supplied_paths(name: &str, text: &str) -> Vec<String> {
    let mut statements: Vec<String> = Vec::new();
    let mut paths = Vec::new();
    if path::extension(name) == "json" {
        let config = json::parse(text).root;
        paths.extend(config.get_text("workspaceFolder").map(with_home_as_tilde));
        config.each(&mut |node| {
            if node.get("target").is_some()
                || node.as_text().is_some()
                || node.is_list()
                    && node.items().iter().any(|it| {
                        it.as_text()
                            .is_some_and(|word| SUPPLYING_WORDS.contains(&word))
                    })
            {
                statements.push(node.to_string());
            }
        });
    } else {
        // Compose's long form has a mount's source on the line before its target.
        let joined = text.replace("\\\n", " ");
        for line in joined.lines() {
            match statements
                .last_mut()
                .filter(|_| line.trim_start().starts_with("target:"))
            {
                Some(source) => source.push_str(line),
                None => statements.push(line.to_owned()),
            }
        }
    }
    for statement in &statements {
        let statement = with_home_as_tilde(statement);
        let words: Vec<&str> = statement
            .split(|c: char| c.is_whitespace() || ",=:;&\"'[]{}".contains(c))
            .collect();
        let supplies = |word: &&str| {
            SUPPLYING_WORDS.contains(word)
                || word.ends_with("WorkspaceFolder")
                || matches!(*word, "." | "..")
                || word.starts_with("./")
                || word.starts_with("../")
        };
        if words.iter().any(supplies) {
            let absolute = words
                .iter()
                .filter(|word| word.len() > 1 && word.starts_with(['/', '~']));
            paths.extend(absolute.map(|word| with_home_as_tilde(word)));
        }
    }
    paths
}
