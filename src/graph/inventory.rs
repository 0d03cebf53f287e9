//! What a scan found. It holds raw repository text, credentials included, until the manifest redacts it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::rc::Rc;

use super::package::{Malware, Package};
use crate::detect::schema::AgentFacts;
use crate::detect::{Capability, Kind, Mode, Narrowing, Remark, When};
use crate::reference::Gap;
use crate::script::Invocation;
use crate::script::shell::Sign;
use crate::script::summary::Behaviour;
use crate::tree::Skip;

#[derive(Clone, Default)]
pub struct Inventory {
    pub files: BTreeMap<String, PinnedFile>,
    /// Sorted by file and line.
    pub items: Vec<Item>,
    /// Sorted by file and line.
    pub capabilities: Vec<Capability>,
    pub executions: Vec<Execution>,
    pub observations: Vec<Observation>,
    /// The gaps of everything but the scripts that wait for a person to ask for them. Sorted.
    pub gaps: Vec<FoundGap>,
    pub remarks: Vec<Remark>,
    pub skipped: BTreeMap<String, Skip>,
    pub agent_facts: AgentFacts,
    /// It is empty until the advisories have been asked.
    pub malware: Vec<Malware>,
    /// For an item that a checkout has converted, its digest as git stores it. Reviews fill this in.
    pub stored_digests: HashMap<String, String>,
}

#[derive(Clone, Default)]
pub struct PinnedFile {
    pub mode: Mode,
    /// Of the bytes; of the target's text for a link; of the pinned entries for a part.
    pub sha256: String,
    pub size: u64,
    pub link: Option<String>,
    /// The entries that are pinned, when the whole file is not.
    pub part: Option<Vec<String>>,
    /// Absent for a binary or oversized file.
    pub text: Option<Rc<str>>,
    pub agents: Vec<String>,
    /// The files that reach this one.
    pub via: BTreeSet<String>,
    /// A detector names it, so an agent loads it even if nothing reaches it.
    pub direct: bool,
    /// The flags that make an agent read it in a way in which it otherwise would not.
    pub flags: BTreeSet<String>,
    /// The earliest moment at which a command runs it, or is given it.
    pub runs: Option<When>,
    /// When it first runs, if it was read as a program.
    pub runs_as_script: Option<When>,
    pub is_compiled: bool,
    /// It was read as an env file.
    pub is_env: bool,
    /// It lies in a dependency folder that the repository does not supply.
    pub installed: bool,
}

impl PinnedFile {
    pub fn is_script(&self) -> bool {
        self.runs_as_script.is_some()
    }

    /// The name of its mode in a digest.
    pub fn digest_mode(&self) -> &'static str {
        match self.mode {
            _ if self.part.is_some() => "part",
            Mode::File => "file",
            Mode::Executable => "executable",
            Mode::Link => "link",
            Mode::Submodule => "submodule",
            Mode::Unreadable => "unreadable",
        }
    }
}

/// One thing that a person can say yes or no to.
#[derive(Clone)]
pub struct Item {
    /// Covers its file's path, its own definition, and the paths, modes and bytes of its closure.
    pub digest: String,
    /// The same, but for how its values are spelled. It tells the item again in a file that we wrote anew.
    pub value_digest: String,
    pub kind: Kind,
    pub when: When,
    pub agents: Vec<String>,
    pub file: String,
    pub line: u32,
    /// The keys and list positions that lead to it. It is empty for a file, or the rest of one.
    pub route: Vec<String>,
    /// The lines on which its first and its last value start, unless it is a file or the rest of one.
    pub lines: Option<RangeInclusive<u32>>,
    pub name: String,
    pub value: String,
    /// Its closure: every other file that it reaches.
    pub files: Vec<String>,
    /// What it may use that cannot be pinned, the most telling first.
    pub gaps: Vec<Gap>,
    pub signs: BTreeSet<Sign>,
    pub packages: BTreeSet<Package>,
    /// The hash of what its own file says of it.
    pub definition: String,
    /// The part of its closure that it names itself, rather than through a script.
    pub named: Vec<String>,
    /// Its own, by their places in the inventory.
    pub capabilities: Vec<usize>,
    pub is_grant_list: bool,
    pub narrowing: Option<Narrowing>,
    /// No agent that starts here loads it, until someone installs it or works in another folder.
    pub is_shipped: bool,
    /// The nodes that it was made from.
    pub(super) entries: Vec<usize>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct FoundGap {
    pub gap: Gap,
    /// The earliest moment at which the code that has it runs.
    pub when: When,
}

/// The commands of one script, with those that it sources, or of one command line.
#[derive(Clone)]
pub struct Execution {
    pub file: String,
    pub when: When,
    pub invocations: Vec<Invocation>,
    /// Absent for a script.
    pub entry: Option<Origin>,
}

/// The hook, server or setting that a command line belongs to.
#[derive(Clone)]
pub struct Origin {
    pub kind: Kind,
    pub name: String,
    pub env: Vec<(String, String)>,
}

/// Something that a Python, JavaScript or other program is seen to do.
#[derive(Clone)]
pub struct Observation {
    pub file: String,
    pub line: u32,
    pub when: When,
    pub behaviour: Behaviour,
}
