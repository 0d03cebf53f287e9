//! What evaluating a script or a command gives.

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::reference::{Context, Gap, Ref};
use crate::script::Invocation;

#[derive(Default)]
pub struct Evaluation {
    pub references: Vec<Reference>,
    pub gaps: BTreeSet<Gap>,
    pub invocations: Vec<Invocation>,
    pub signs: BTreeSet<Sign>,
}

/// A use, with where it is written and what it runs in.
pub struct Reference {
    pub file: Rc<str>,
    pub line: u32,
    /// The words as written, for messages.
    pub quote: Rc<str>,
    pub reference: Ref,
    pub context: Rc<Context>,
}

/// Something that points to what an item can do. It proves nothing.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sign {
    Network,
    Installs,
    /// It reads this variable from its environment.
    ReadsVariable(String),
    /// It runs this text, which a variable or a file supplies, so redaction must not hide it.
    RunsValue(String),
    /// It runs what this variable holds, whoever sets it.
    RunsVariable(String),
    ReadsPrivateFile,
    WritesOutside,
    WritesAgentConfig,
}
