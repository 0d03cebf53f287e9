//! What a repository can make an agent do, in the form that is shown, stored and compared.
//!
//! Credentials are redacted as a [`Manifest`] is built, so nothing further on can leak one.

mod changes;
mod digest;
mod env_text;
mod hidden;
mod item;
pub mod lock;
mod profile;
mod redaction;
mod routine;
mod splice;
pub mod text;

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use changes::{Change, Changes, distance};
pub use digest::{digest, parse_digest};
pub use item::{Ability, Item};
pub use profile::{Identity, Loss, Profile, profiles};
pub use routine::{Routine, RoutineKind, content_hash, is_personal_name};

use self::redaction::Redactor;
use crate::detect::{self, Detail, Kind, Mode, Stance, When};
use crate::formats::shim;
use crate::formats::text::prefix;
use crate::graph::{Inventory, PinnedFile};
use crate::rules::{self, Finding};
use crate::tree::Skip;

/// Of the text form and of all JSON output.
pub const VERSION: u32 = 1;
/// Raised by each release that pins other files, or describes them in other words, than the one before.
pub const REVISION: u32 = 2;
/// Any number of hooks can share one matcher, and each has a copy of this much.
const MATCHER_BYTES: usize = 1024;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub digest: String,
    /// Sorted by path.
    pub files: Vec<File>,
    /// Sorted by file and line. The text form has none, and neither have the earliest approvals.
    #[serde(default)]
    pub items: Vec<Item>,
    /// Sorted by file and line.
    pub capabilities: Vec<Capability>,
    /// The most severe first.
    pub findings: Vec<Finding>,
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct File {
    pub path: String,
    pub sha256: String,
    pub mode: Mode,
    pub size: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<Vec<String>>,
    pub agents: Vec<String>,
    pub via: Vec<String>,
    /// An agent loads it by its name, even if nothing reaches it.
    pub direct: bool,
    /// The flags that make an agent read it in a way in which it otherwise would not.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    /// The earliest moment at which a command runs it, or is given it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runs: Option<When>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Capability {
    pub kind: Kind,
    pub when: When,
    pub agents: Vec<String>,
    pub file: String,
    pub line: u32,
    pub name: String,
    pub value: String,
    /// The words of a command, as the file gives them. The first may be a whole command line.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub argv: Vec<String>,
    /// For a hook, the pattern of the tools or calls that it is limited to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub matcher: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stance: Option<Stance>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Skipped {
    pub path: String,
    pub reason: Skip,
}

/// A manifest with what a later diff needs.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Snapshot {
    pub manifest: Manifest,
    /// The redacted text of each file that has any.
    pub texts: BTreeMap<String, String>,
    /// By file and variable, 16 bits of a hidden value's hash: enough to tell which changed, too few to recover it.
    #[serde(rename = "seals")]
    pub hidden_value_hashes: BTreeMap<String, BTreeMap<String, String>>,
    /// The [`REVISION`] that made it. The first kept none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<u32>,
}

impl Manifest {
    pub fn new(inventory: &Inventory) -> Self {
        let redactor = Redactor::new(inventory);
        let files: Vec<File> = inventory.files.iter().map(File::new).collect();
        Self {
            digest: digest(inventory),
            files,
            items: item::items(inventory, &redactor),
            capabilities: inventory
                .capabilities
                .iter()
                .map(|found| Capability::new(found, &redactor))
                .collect(),
            findings: redactor.findings(rules::judge(inventory)),
            skipped: inventory
                .skipped
                .iter()
                .map(|(path, reason)| Skipped {
                    path: path.clone(),
                    reason: *reason,
                })
                .collect(),
        }
    }

    pub fn file(&self, path: &str) -> Option<&File> {
        self.files
            .binary_search_by(|file| file.path.as_str().cmp(path))
            .ok()
            .map(|index| &self.files[index])
    }

    pub fn capabilities_of(&self, path: &str) -> &[Capability] {
        let start = self
            .capabilities
            .partition_point(|capability| capability.file.as_str() < path);
        let count =
            self.capabilities[start..].partition_point(|capability| capability.file == path);
        &self.capabilities[start..start + count]
    }

    pub fn submodules(&self) -> impl Iterator<Item = &String> {
        self.skipped
            .iter()
            .filter(|skipped| skipped.reason.is_submodule())
            .map(|skipped| &skipped.path)
    }

    /// Keeps what these agents load. The digest stays that of the whole.
    pub fn narrow_to(&mut self, ids: &[String]) {
        let applies = |agents: &[String]| is_loaded_by(agents, ids);
        self.files.retain(|file| applies(&file.agents));
        self.items.retain(|item| applies(&item.agents));
        let mut new_places = Vec::new();
        for capability in std::mem::take(&mut self.capabilities) {
            new_places.push(applies(&capability.agents).then_some(self.capabilities.len()));
            if applies(&capability.agents) {
                self.capabilities.push(capability);
            }
        }
        for item in &mut self.items {
            item.capabilities = item
                .capabilities
                .iter()
                .filter_map(|it| new_places[*it])
                .collect();
        }
        let findings = std::mem::take(&mut self.findings);
        self.findings = findings
            .into_iter()
            .filter(|finding| self.file(&finding.file).is_some())
            .collect();
    }
}

/// What is put down to no agent, such as a folder that cannot be read, may matter to any.
pub fn is_loaded_by(agents: &[String], ids: &[String]) -> bool {
    agents.is_empty() || agents.iter().any(|id| ids.contains(id))
}

impl File {
    fn new((path, pinned): (&String, &PinnedFile)) -> Self {
        Self {
            path: path.clone(),
            sha256: pinned.sha256.clone(),
            mode: pinned.mode,
            size: pinned.size,
            link: pinned.link.clone(),
            part: pinned.part.clone(),
            agents: pinned.agents.clone(),
            via: pinned.via.iter().cloned().collect(),
            direct: pinned.direct,
            flags: pinned.flags.iter().cloned().collect(),
            runs: pinned.runs,
        }
    }

    /// Whether the two add the same to a digest.
    pub fn has_same_pin(&self, other: &Self) -> bool {
        (&self.sha256, self.mode, &self.part) == (&other.sha256, other.mode, &other.part)
            && self.flags == other.flags
    }
}

impl Capability {
    fn new(found: &detect::Capability, redactor: &Redactor<'_>) -> Self {
        Self {
            kind: found.kind,
            when: found.when,
            agents: found.agents.clone(),
            file: found.file.clone(),
            line: found.line,
            name: redactor.redact(&found.file, &found.name),
            value: redactor.value(found),
            matcher: found
                .matcher
                .as_deref()
                .map(|it| redactor.redact(&found.file, prefix(it, MATCHER_BYTES))),
            stance: found.stance(),
            argv: match &found.detail {
                Detail::Launch { program, arguments } => redactor.words(
                    &found.file,
                    &[program].into_iter().chain(arguments).collect::<Vec<_>>(),
                ),
                _ => Vec::new(),
            },
        }
    }

    /// The value for a person to read. In a list of words, one that would not read as one word is quoted.
    pub fn with_bounds(&self) -> Cow<'_, str> {
        if self.argv.len() < 2 {
            return Cow::Borrowed(&self.value);
        }
        let bounded = |word: &String| {
            let is_plain =
                !word.is_empty() && !word.contains(|c: char| c.is_whitespace() || c == '\'');
            if is_plain {
                word.clone()
            } else {
                shim::quote(word)
            }
        };
        Cow::Owned(self.argv.iter().map(bounded).collect::<Vec<_>>().join(" "))
    }

    /// Whether it only says that its file is there, as for a skill or a context file.
    pub fn is_whole_file(&self) -> bool {
        self.value == self.file
    }
}

impl Snapshot {
    pub fn new(inventory: &Inventory) -> Self {
        Self {
            manifest: Manifest::new(inventory),
            texts: Redactor::new(inventory).texts(),
            hidden_value_hashes: redaction::hidden_value_hashes(inventory),
            revision: Some(REVISION),
        }
    }
}
