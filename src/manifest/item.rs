//! An item as it is shown and stored: one thing that a person can say yes or no to.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::redaction::{Message, Redactor};
use crate::detect::{Kind, When};
use crate::formats::secrets::is_secret_name;
use crate::graph::{self, Inventory};
use crate::reference;
use crate::script::shell::Sign;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub digest: String,
    pub kind: Kind,
    pub when: When,
    pub agents: Vec<String>,
    pub file: String,
    pub line: u32,
    /// Where in the file it stands. Absent for a whole file, or the rest of one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    pub name: String,
    pub value: String,
    /// Every other file that it reaches.
    pub files: Vec<String>,
    /// What it may use that cannot be pinned, the most telling first.
    pub gaps: Vec<Gap>,
    pub can: BTreeSet<Ability>,
    /// Those of its files that it names itself, rather than through a script.
    #[serde(default)]
    pub named: Vec<String>,
    /// No agent that starts here loads it, until someone installs it or works in another folder.
    #[serde(default)]
    pub shipped: bool,
    /// Its own, by their places in the manifest of a fresh scan.
    #[serde(skip)]
    pub capabilities: Vec<usize>,
}

impl Item {
    /// Its own file, and all that it reaches.
    pub fn all_files(&self) -> impl Iterator<Item = &String> {
        [&self.file].into_iter().chain(&self.files)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    /// The keys and list positions that lead to it.
    pub route: Vec<String>,
    /// The lines on which its first and its last value start.
    pub lines: [u32; 2],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gap {
    pub file: String,
    pub line: u32,
    /// Completes a sentence that starts with the file's name.
    pub message: String,
}

/// What an item's closure is seen to do. It is a pointer for the reader, and proves nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ability {
    Network,
    Credentials,
    WritesOutside,
    WritesAgentConfig,
    Installs,
}

pub fn items(inventory: &Inventory, redactor: &Redactor<'_>) -> Vec<Item> {
    let messages = gap_messages(inventory, redactor);
    let mut items = Vec::new();
    for item in &inventory.items {
        let mut gaps = Vec::new();
        for gap in &item.gaps {
            gaps.push(Gap {
                file: gap.file.clone(),
                line: gap.line.max(1),
                message: messages.get(gap).cloned().unwrap_or_default(),
            });
        }
        items.push(Item {
            digest: item.digest.clone(),
            kind: item.kind,
            when: item.when,
            agents: item.agents.clone(),
            file: item.file.clone(),
            line: item.line,
            place: place(item, redactor),
            name: redactor.redact(&item.file, &item.name),
            value: redactor.redact(&item.file, &item.value),
            files: item.files.clone(),
            gaps,
            can: item.signs.iter().filter_map(ability).collect(),
            named: item.named.clone(),
            shipped: item.is_shipped,
            capabilities: item.capabilities.clone(),
        });
    }
    items
}

/// Many items share a gap, so each is worded and redacted once.
fn gap_messages<'a>(
    inventory: &'a Inventory,
    redactor: &Redactor<'_>,
) -> HashMap<&'a reference::Gap, String> {
    let mut messages = HashMap::new();
    for gap in inventory.items.iter().flat_map(|item| &item.gaps) {
        messages.entry(gap).or_insert_with(|| gap.cause.to_string());
    }
    let all = messages.iter_mut().map(|(gap, text)| Message {
        file: &gap.file,
        line: gap.line,
        text,
    });
    redactor.messages(all.collect());
    messages
}

fn place(item: &graph::Item, redactor: &Redactor<'_>) -> Option<Place> {
    let lines = item.lines.as_ref()?;
    Some(Place {
        route: item
            .route
            .iter()
            .map(|key| redactor.redact(&item.file, key))
            .collect(),
        lines: [*lines.start(), *lines.end()],
    })
}

fn ability(sign: &Sign) -> Option<Ability> {
    match sign {
        Sign::Network => Some(Ability::Network),
        Sign::Installs => Some(Ability::Installs),
        Sign::ReadsVariable(name) => is_secret_name(name).then_some(Ability::Credentials),
        Sign::RunsValue(_) | Sign::RunsVariable(_) => None,
        Sign::ReadsPrivateFile => Some(Ability::Credentials),
        Sign::WritesOutside => Some(Ability::WritesOutside),
        Sign::WritesAgentConfig => Some(Ability::WritesAgentConfig),
    }
}
