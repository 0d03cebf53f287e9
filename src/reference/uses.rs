//! The ways in which one piece of code uses a file or starts another.

use std::rc::Rc;

use serde::Deserialize;

use super::language::Language;
use super::{Data, Piece, Value};

/// One use. A relative path starts from the working folder, and may be a listing such as
/// `rules/*.md`. A value with an unknown piece needs no gap of its own: resolving it gives one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ref {
    /// Starts a program without a shell.
    Start(Start),
    /// Runs this text as code, as `os.system`, `eval` and `exec` do.
    Code(Language, Value),
    /// Runs this file. Without a language, the file's own first line or name tells.
    Run(Option<Language>, Value),
    /// Runs this file in the current shell, which has evaluated it already.
    Sourced(Value),
    Import(Import),
    /// Reads this file, whose content may then reach the model.
    Read(Value),
    /// Reads this file, or everything below this folder, as a copy does.
    ReadAll(Value),
    /// Loads the variables in this file.
    EnvFile(Value),
    /// Creates, changes or removes this file.
    Write(Value),
    /// Hands this to code that we cannot see. If it names a script, that script is followed.
    Mention(Value),
    /// Hands this to a program that may read it or run it. A file of this name is pinned, and
    /// followed if it is a script.
    Operand(Value),
    /// Hands this folder or file to a container or a package runner, which runs what is in it.
    Mount(Value),
    /// Takes a command or a file name from a file.
    Data(Rc<Data>),
    /// Starts a program by its bare name, which the repository may supply.
    Program(String),
    /// Loads a module or a file before the script, as `node --require` does.
    Preload(Language, Value),
    /// Loads a plugin by a path that may be a JavaScript module's, without its extension.
    PluginModule(Value),
    /// Runs a Python module, as `python -m` does.
    Module(Value),
    /// Hands this name to a program that may run the Python module of that name.
    GuessedModule(Value),
    /// Runs an npm package's program, for which the repository's own copy is preferred.
    Package(Value),
    /// Installs the packages that this Python script declares in a comment.
    InlineDependencies(Value),
    /// Sets a variable that tells programs where to find code.
    Variable(String, Value),
    Task(Task),
    /// Loads the files that a tool takes from the folder in which it runs.
    ToolFiles(&'static ToolFiles),
}

/// Something that a task runner is asked to run. The context holds its arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Task {
    /// An entry of `package.json` or `deno.json`, with its `pre` and `post` entries.
    PackageScript {
        name: Value,
        fallback: Fallback,
    },
    Mise(Value),
    /// The targets of a Makefile. Without a file, those of the usual names count.
    Make {
        file: Option<Value>,
    },
    Just {
        file: Option<Value>,
    },
}

/// What a package manager does when no script has the name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fallback {
    Nothing,
    /// It starts an installed program of that name.
    Program,
}

/// A tool's own files, each given as a glob from the working folder or a folder above it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ToolFiles {
    pub pinned: Vec<String>,
    /// The keys in the pinned files whose values are command lines.
    pub command_keys: Vec<String>,
    /// Files that it runs.
    pub code: Vec<String>,
    /// Settings that stay unpinned, while each script that they name by path is followed.
    pub plugin_lists: Vec<String>,
    /// Generated code that it runs. Only whether it is there is pinned.
    pub generated: Vec<String>,
    /// Settings that a detector reads. They count as far as that pins them.
    pub settings: Vec<String>,
    /// It builds the Python project first, with whatever code that declares.
    pub python_build: bool,
}

impl Ref {
    /// Whether any of its text is taken from a file.
    pub fn has_data(&self) -> bool {
        let is_data = |piece: &Piece| matches!(piece, Piece::Data(_));
        self.clone()
            .values_mut()
            .iter()
            .any(|value| value.has_piece(is_data))
    }

    /// Every value in it.
    pub fn values_mut(&mut self) -> Vec<&mut Value> {
        match self {
            Self::Start(start) => {
                let variables = start.variables.iter_mut().map(|(_, value)| value);
                let others = start
                    .folder
                    .iter_mut()
                    .chain(&mut start.input)
                    .chain(variables);
                start.words.iter_mut().chain(others).collect()
            }
            Self::Code(_, value)
            | Self::Run(_, value)
            | Self::Sourced(value)
            | Self::Import(
                Import::Python { module: value, .. }
                | Import::JavaScript(value)
                | Import::Other(value),
            )
            | Self::Read(value)
            | Self::ReadAll(value)
            | Self::EnvFile(value)
            | Self::Write(value)
            | Self::Mention(value)
            | Self::Operand(value)
            | Self::Mount(value)
            | Self::Preload(_, value)
            | Self::PluginModule(value)
            | Self::Module(value)
            | Self::GuessedModule(value)
            | Self::Package(value)
            | Self::InlineDependencies(value)
            | Self::Variable(_, value)
            | Self::Task(Task::PackageScript { name: value, .. } | Task::Mise(value)) => {
                vec![value]
            }
            Self::Task(Task::Make { file } | Task::Just { file }) => file.iter_mut().collect(),
            Self::Data(_) | Self::Program(_) | Self::ToolFiles(_) => Vec::new(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Start {
    /// The program and its arguments. A command line is `sh`, `-c` and that line.
    pub words: Vec<Value>,
    /// The working folder, if it is not the caller's.
    pub folder: Option<Value>,
    /// Variables that are set for this program alone.
    pub variables: Vec<(String, Value)>,
    /// What it is given as standard input, if anything.
    pub input: Option<Value>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Import {
    /// `from MODULE import NAMES`, or `import MODULE` with no names. The module is dotted, and a
    /// relative one starts with dots. It may be a listing, as in `checks.*`. A name may be `*`.
    Python { module: Value, names: Vec<String> },
    /// A specifier as `require` and `import` take it: a relative one starts from the file itself.
    JavaScript(Value),
    /// A module of Ruby, Perl or their like: a path with its extension, from a search folder.
    Other(Value),
}
