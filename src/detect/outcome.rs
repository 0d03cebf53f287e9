//! What `detect` is asked to do with a path, and what comes of it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::capability::Capability;
use super::catalog::{LayoutId, ReaderId};
use super::vocabulary::{Kind, When};
use crate::reference::{Cause, Language, Project, Ref, Value};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Request {
    /// The real path of the file, link or folder.
    pub path: String,
    pub action: Action,
    pub place: Place,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Action {
    Pin,
    Link,
    Read(ReaderId),
    /// Apply a layout to a folder.
    Open(LayoutId),
    /// Find this name in every folder.
    Everywhere(String, Option<ReaderId>),
}

/// Where a file takes effect. The paths are as an agent would spell them, links included.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Place {
    /// The file's own path.
    pub name: String,
    pub project: Project,
}

impl Request {
    pub fn new(path: &str, action: Action, place: Place) -> Self {
        // A file that nothing reads is the same wherever it is named from.
        let place = match action {
            Action::Pin | Action::Link => Place::default(),
            _ => place,
        };
        Self {
            path: path.to_owned(),
            action,
            place,
        }
    }

    pub fn pin(path: &str) -> Self {
        Self::new(path, Action::Pin, Place::default())
    }

    pub fn link(path: &str) -> Self {
        Self::new(path, Action::Link, Place::default())
    }
}

/// Config that an agent loads by itself, so that its entries are items of their own.
#[derive(Hash)]
pub struct Match {
    /// The links on the way to it.
    pub links: Vec<String>,
    /// Absent if the links lead nowhere, or out of the root.
    pub request: Option<Request>,
    /// The detector that names it. Without one, it is loaded by whoever loads what led here.
    pub agent: Option<usize>,
    /// The agent passes it over unless someone installs it, or works in another folder.
    pub is_shipped: bool,
}

#[derive(Default)]
pub struct Outcome {
    /// How much of the file is pinned, if any.
    pub pinned: Option<Extent>,
    /// It was read as an env file.
    pub is_env: bool,
    /// The first stands for the file itself, and for all in it that no other entry holds.
    pub entries: Vec<Entry>,
    pub matches: Vec<Match>,
    pub remarks: Vec<Remark>,
    /// The variables that it sets for everything that the agent starts.
    pub variables: Vec<(String, Value)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Extent {
    Whole,
    /// Only these keys, each with its value.
    Parts(BTreeMap<String, String>),
}

impl Extent {
    /// The text that is hashed and shown in the place of a file that is pinned in part.
    pub fn parts_text(parts: &BTreeMap<String, String>) -> String {
        // JSON strings keep the entries apart whatever they hold.
        let quote = |text: &str| serde_json::Value::from(text).to_string();
        parts
            .iter()
            .map(|(key, value)| format!("{}: {}\n", quote(key), quote(value)))
            .collect()
    }

    pub fn add(&mut self, other: &Self) {
        match (&mut *self, other) {
            (Self::Parts(parts), Self::Parts(more)) => parts.extend(more.clone()),
            _ => *self = Self::Whole,
        }
    }
}

/// One thing in a file that a person can say yes or no to.
#[derive(Default)]
pub struct Entry {
    /// The hash of what the file says of it. It is absent if nothing is left for this entry.
    pub definition: Option<String>,
    /// The hash of its values alone, however they are spelled. It is absent if the file is not shared out.
    pub values: Option<String>,
    /// The keys and list positions that lead to it.
    pub route: Vec<String>,
    /// Absent for the entry of the file itself.
    pub lines: Option<RangeInclusive<u32>>,
    /// Each of its values allows something.
    pub is_grant_list: bool,
    pub narrowing: Option<Narrowing>,
    /// For the entry of the file itself, the size of the values that no other entry takes.
    pub left_bytes: Option<usize>,
    pub capabilities: Vec<Capability>,
    pub loads: Vec<Load>,
    pub uses: Vec<Use>,
    pub gaps: Vec<(u32, Cause)>,
}

impl Entry {
    /// For the entry of a file whose content is not shared out, or not all of it.
    pub fn define_as_whole(&mut self, hash: Option<String>) {
        (self.definition, self.narrowing, self.left_bytes) = (hash, None, None);
    }
}

/// An entry taken apart, to recognise it after it has lost a grant or the lines around a server.
/// A version with the same base and no other parts allows no more than this one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Narrowing {
    /// A hash of all that must stay. It is absent for the rest of a file that has no value left.
    pub base: Option<String>,
    /// The hash of each grant and line that may go.
    pub parts: BTreeSet<String>,
}

impl Narrowing {
    pub fn is_only_a_frame(&self) -> bool {
        self.base.is_none()
    }
}

/// A file that is part of an entry, such as an import.
pub struct Load {
    pub request: Request,
    /// When it is run, if it is code.
    pub runs: Option<When>,
}

/// Something that an entry runs.
pub struct Use {
    pub line: u32,
    pub when: When,
    pub project: Project,
    pub run: Run,
}

pub enum Run {
    Launch(Launch),
    /// A reference, and how it is written.
    Reference(Ref, String),
    /// The file itself is code.
    OwnFile(Option<Language>),
    /// The file itself is JavaScript that may be minified.
    OwnBundle,
    /// A script that a skill brings along, by its real path and the path as spelled.
    SkillScript {
        file: String,
        name: String,
    },
}

/// A command from a config file.
#[derive(Clone, PartialEq)]
pub struct Launch {
    pub kind: Kind,
    pub name: String,
    /// The first is a command line; the rest are its arguments, one word each.
    pub words: Vec<String>,
    pub folder: Option<String>,
    pub env: Vec<(String, String)>,
    pub followed: Followed,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Followed {
    #[default]
    Fully,
    /// A person starts it, as they would any command. It is judged, but nothing is pinned for it.
    NotAtAll,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remark {
    pub file: String,
    pub line: u32,
    pub kind: RemarkKind,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RemarkKind {
    DuplicateKey(String),
    /// It puts this private file into the prompt.
    ImportsPrivateFile(String),
}
