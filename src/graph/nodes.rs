//! The graph itself: its nodes, its edges and the list of jobs that are still to do.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use super::inventory::{Execution, Observation};
use super::package::Package;
use crate::detect::{Agents, Entry, Extent, Remark, Request, Use, When};
use crate::error::{Error, Result};
use crate::limits;
use crate::reference::{Context, Gap, Language, Ref};
use crate::resolve::Loaded;
use crate::script::shell::Sign;

pub type NodeId = usize;

/// What a node stands for. Two references that lead to the same job share one node.
#[derive(PartialEq, Eq, Hash)]
pub enum Job {
    Config(Request),
    /// One key of a file.
    Part {
        file: String,
        key: String,
        value: String,
    },
    /// A shell script that is evaluated wherever it is sourced.
    Sourced(String),
    Script(ScriptJob),
    Use(UseJob),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ScriptJob {
    /// The real path.
    pub file: String,
    /// The path as spelled.
    pub name: String,
    pub language: Language,
    pub loaded: Loaded,
    pub context: SharedContext,
    pub scope: Scope,
}

/// A reference that is a job of its own, such as code in a string or a package script's line.
#[derive(PartialEq, Eq, Hash)]
pub struct UseJob {
    pub file: String,
    pub line: u32,
    pub quote: String,
    pub reference: Ref,
    pub context: SharedContext,
    pub scope: Scope,
}

/// How much of what some code reaches is pinned. What is left out is a gap.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Scope {
    Everything,
    /// A command in a prompt that is run on request. Source that it only prints is what the model
    /// could have asked to read anyway.
    AllButPrintedSource,
    /// A skill's script, which the model runs as it would any of the project's. What it includes
    /// is pinned, and so is what it uses in this folder, the skill's own.
    Skill(Rc<str>),
    /// An installed or minified program, of which only the files that it includes are followed.
    Opaque,
    /// A task that a person starts.
    Nothing,
}

/// A context of which the graph holds only one copy, so that its address tells it from the others.
#[derive(Clone)]
pub struct SharedContext(pub Rc<Context>);

impl PartialEq for SharedContext {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for SharedContext {}

impl Hash for SharedContext {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        Rc::as_ptr(&self.0).hash(hasher);
    }
}

#[derive(Default)]
pub struct Node {
    /// The real path of the file or folder that it is about.
    pub file: Rc<str>,
    /// How much of that file it pins.
    pub pinned: Option<Extent>,
    pub role: Role,
    pub edges: Vec<Edge>,
    pub gaps: Vec<Gap>,
    /// The detectors that name it; in the end also those of the nodes that lead to it.
    pub agents: Agents,
    /// An agent that starts here loads it, or in the end a node that leads to it.
    pub loads_here: bool,
    /// The earliest moment at which a command leads to it.
    pub when: Option<When>,
    pub effects: Option<Box<Effects>>,
}

#[derive(Default)]
pub enum Role {
    #[default]
    Other,
    /// It searches a folder for config.
    Search,
    /// It reads a config file. Its entries stand by themselves if a detector or a setting names it.
    Reading {
        is_env: bool,
    },
    Entry(Box<Entry>),
    /// It follows code, in this scope.
    Code {
        is_own_file: bool,
        scope: Scope,
    },
}

#[derive(Default)]
pub struct Effects {
    /// The paths that it would run, and those that it writes.
    pub runs: Vec<String>,
    pub writes: Vec<String>,
    pub signs: Vec<Sign>,
    pub packages: Vec<Package>,
    pub execution: Option<Execution>,
    pub observations: Vec<Observation>,
}

pub struct Edge {
    pub to: NodeId,
    pub kind: EdgeKind,
    /// The file in which the reference is written.
    pub from_file: Rc<str>,
    /// The moment, if a setting's own command is what leads there.
    pub when: Option<When>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum EdgeKind {
    /// The target is part of whatever leads to it.
    Uses,
    /// From a reading to one of its entries.
    Contains,
    /// The target is config whose entries are items of their own.
    Introduces,
    /// The target is part of the closure, though it is pinned for a reason of its own.
    DependsOn,
}

/// Work that waits until all config is read.
pub enum Pending {
    Job(NodeId, Rc<Job>),
    /// What an entry runs, with the path by which its file was reached.
    Use(NodeId, Use, Rc<str>),
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub remarks: Vec<Remark>,
    /// The nodes that a detector names, each with the last link on the way to it, if any.
    pub named: Vec<(NodeId, Option<NodeId>)>,
    /// The nodes that read each file.
    pub readings: HashMap<Rc<str>, Vec<NodeId>>,
    /// The files that are read in some way only because of an agent's flag, each with the flag.
    pub read_by_flags: Vec<(Rc<str>, String)>,
    pub pending_config: VecDeque<(NodeId, Rc<Job>)>,
    pub pending_code: VecDeque<Pending>,
    ids: HashMap<Rc<Job>, NodeId>,
    contexts: HashSet<Rc<Context>>,
    context_addresses: HashSet<*const Context>,
    records: usize,
}

impl Job {
    fn file(&self) -> &str {
        match self {
            Self::Config(request) => &request.path,
            Self::Part { file, .. } | Self::Sourced(file) => file,
            Self::Script(job) => &job.file,
            Self::Use(job) => &job.file,
        }
    }
}

impl Graph {
    pub fn add_node(&mut self, file: Rc<str>, role: Role) -> Result<NodeId> {
        if self.nodes.len() >= limits::NODES_IN_GRAPH {
            let what = format!("too many files and commands are loaded or reached, up to {file}");
            return Err(Error::past_limit(what, limits::NODES_IN_GRAPH));
        }
        self.nodes.push(Node {
            file,
            role,
            ..Node::default()
        });
        Ok(self.nodes.len() - 1)
    }

    pub fn has_job(&self, job: &Job) -> bool {
        self.ids.contains_key(job)
    }

    /// The node of a job, which is put on the list if it is new.
    pub fn add_job(&mut self, job: Job) -> Result<NodeId> {
        if let Some(id) = self.ids.get(&job) {
            return Ok(*id);
        }
        let id = self.add_node(job.file().into(), Role::Other)?;
        let job = Rc::new(job);
        self.ids.insert(Rc::clone(&job), id);
        match *job {
            Job::Config(_) => self.pending_config.push_back((id, job)),
            _ => self.pending_code.push_back(Pending::Job(id, job)),
        }
        Ok(id)
    }

    pub fn connect(&mut self, from: NodeId, to: NodeId, kind: EdgeKind, when: Option<When>) {
        let from_file = Rc::clone(&self.nodes[from].file);
        self.nodes[from].edges.push(Edge {
            to,
            kind,
            from_file,
            when,
        });
    }

    pub fn share(&mut self, context: &Rc<Context>) -> SharedContext {
        if self.context_addresses.contains(&Rc::as_ptr(context)) {
            return SharedContext(Rc::clone(context));
        }
        if let Some(known) = self.contexts.get(context) {
            return SharedContext(Rc::clone(known));
        }
        self.contexts.insert(Rc::clone(context));
        self.context_addresses.insert(Rc::as_ptr(context));
        SharedContext(Rc::clone(context))
    }

    /// Counts capabilities, commands and gaps, which are kept until the end.
    pub fn count_records(&mut self, file: &str, count: usize) -> Result<()> {
        self.records += count;
        if self.records > limits::RECORDS {
            return Err(Error::too_many_records(file));
        }
        Ok(())
    }
}
