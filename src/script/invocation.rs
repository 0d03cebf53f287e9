//! The commands that a shell script starts, in the form in which the rules judge them.

use std::rc::Rc;

use crate::programs::Registry;

/// One program started, after wrappers such as `env` and `sudo` are taken off.
#[derive(Default, Clone)]
pub struct Invocation {
    /// The file in which it is written, which may be one that the script sources.
    pub file: Rc<str>,
    pub line: u32,
    /// The bare name, in lower case.
    pub program: String,
    pub arguments: Vec<String>,
    /// Earlier invocations, by index, whose output reaches this one through a pipe, a
    /// substitution or a variable.
    pub inputs: Vec<usize>,
    /// Those whose output this one runs as code.
    pub executes: Vec<usize>,
    /// The file that it runs, as written.
    pub script: Option<String>,
    /// Files that it reads or writes by redirection.
    pub reads: Vec<String>,
    pub writes: Vec<String>,
    /// A substitution takes its output.
    pub is_captured: bool,
    pub fetches: Vec<Fetch>,
}

/// A package or an image that a command fetches by name.
#[derive(Clone)]
pub struct Fetch {
    pub registry: Registry,
    pub name: String,
    /// The launcher takes the project's own copy if there is one, and was not told to fetch.
    pub prefers_installed: bool,
}
