//! The walk through a script. This file has the state of the walk. `control` has the control flow,
//! `words` expands words, `commands` starts programs, `nested` follows code that other code holds
//! or sources, and `assignments` and `builtins` have the commands that change the shell itself.
//! `supplied` notes the values that are run.

mod assignments;
mod builtins;
mod commands;
mod control;
mod nested;
mod redirects;
mod session;
mod supplied;
mod words;

use std::collections::BTreeMap;
use std::rc::Rc;

use super::evaluation::{Evaluation, Reference};
use super::field::{self, Field, Origin};
use super::state::{self, Changes, State};
use super::surroundings::Surroundings;
use crate::error::Result;
use crate::formats::shell::{Block, Script};
use crate::limits;
use crate::reference::{
    Argument, Cause, Context, Gap, Language, Piece, Project, Ref, Template, Value,
};
use crate::script::Holes;

/// What one command costs against the limit on look-ups.
const STEP_COST: usize = 6;

pub struct Job<'a> {
    pub work: Work<'a>,
    pub context: &'a Context,
    /// The real path of the file that holds the code.
    pub file: Rc<str>,
    /// The absolute paths by which that file knows itself.
    pub own_file: Value,
}

pub enum Work<'a> {
    Script(&'a Script),
    /// Code that stands on this line of the file, and how it is written there.
    Code(u32, Language, &'a Value, &'a str),
    /// A program and its arguments, each with how it is written, and the program's input.
    Command(u32, &'a [(Argument, String)], Option<&'a Value>),
}

pub fn evaluate(job: Job<'_>, surroundings: &dyn Surroundings) -> Result<Evaluation> {
    let mut evaluator = Evaluator::new(&job, surroundings);
    let start = evaluator.state.mark();
    match job.work {
        Work::Script(script) => {
            evaluator.script(script, &Field::unknown())?;
        }
        Work::Code(line, language, code, quote) => {
            evaluator.place.fixed_line = Some(line);
            evaluator.place.line = line;
            let mut code = Field::of(code.clone());
            code.source = quote.into();
            evaluator.code_here(language, &code, &Field::unknown())?;
        }
        Work::Command(line, words, input) => {
            evaluator.place.fixed_line = Some(line);
            evaluator.place.line = line;
            let input = input.map_or_else(Field::unknown, |it| Field::inherited(it.clone()));
            evaluator.given_command(words, &input)?;
        }
    }
    evaluator.finish(start)
}

struct Evaluator<'a> {
    surroundings: &'a dyn Surroundings,
    project: Rc<Project>,
    place: Place,
    state: State,
    definitions: Definitions,
    /// The functions, loops and sourced files that are in progress.
    frames: Vec<Frame>,
    depth: usize,
    /// How many branches and subshells the code in hand lies in.
    branches: usize,
    steps: usize,
    found: Evaluation,
}

/// Where the code in hand is written.
#[derive(Clone)]
struct Place {
    file: Rc<str>,
    own_file: Value,
    line: u32,
    /// For code inside a string or a setting, the line of that.
    fixed_line: Option<u32>,
    holes: Rc<Holes>,
    origin: Origin,
}

/// What the script has set up for later.
#[derive(Default)]
struct Definitions {
    functions: BTreeMap<String, Vec<Rc<Function>>>,
    traps: Vec<(Place, Field)>,
    /// The files that it has written or copied, by absolute path.
    files: Vec<(Template, Written)>,
    exports_all: bool,
    /// What it has written to the session file.
    session_code: Vec<(Place, Field)>,
    /// It has opened that file with `exec`, so whatever it prints may go there.
    prints_to_session: bool,
}

/// Whether a command's name may be that of a function. After a wrapper it cannot.
#[derive(Clone, Copy, PartialEq)]
enum Lookup {
    FunctionsFirst,
    NoFunctions,
}

struct Function {
    body: Rc<Block>,
    place: Place,
    /// It is defined in a branch, so its name may still mean a program.
    is_conditional: bool,
    is_called: std::cell::Cell<bool>,
}

enum Written {
    Text(Field),
    /// A copy of this file or folder.
    Copy(Value),
}

struct Frame {
    kind: FrameKind,
    /// A `return`, `break` or `continue` may have left it early.
    has_jump: bool,
    /// The variables that it made local, with what they held before.
    locals: Changes,
}

#[derive(PartialEq)]
enum FrameKind {
    Function(String),
    Sourced(Rc<str>),
    Loop,
}

/// What some commands print. Each line is one of the field's alternatives, or a line of one.
#[derive(Default)]
struct Output {
    text: Field,
    /// The last line has no end yet, so whatever is printed next is joined to it.
    is_mid_line: bool,
}

impl Output {
    fn of(text: Field) -> Self {
        Self {
            text,
            is_mid_line: false,
        }
    }

    fn add(&mut self, other: &Self) {
        self.text.add(&other.text);
        self.is_mid_line |= other.is_mid_line;
    }

    fn follow_with(&mut self, next: &Self) {
        if self.is_mid_line && !next.text.value.alternatives().is_empty() {
            self.text.value.add(Template::of(Piece::Unknown));
        }
        self.add(next);
    }
}

/// The redirections that apply to a command.
#[derive(Clone, Default)]
struct Streams {
    input: Field,
    reads: Vec<String>,
    writes: Vec<String>,
}

impl Streams {
    fn of(input: &Field) -> Self {
        Self {
            input: input.clone(),
            ..Self::default()
        }
    }
}

impl<'a> Evaluator<'a> {
    fn new(job: &Job<'_>, surroundings: &'a dyn Surroundings) -> Self {
        let (context, mut state) = (job.context, State::default());
        for (name, value) in context.variables.iter() {
            state.assign_one(name, Field::inherited(value.clone()));
            state.export(name);
        }
        let arguments = context.arguments.iter();
        let arguments = arguments.map(|it| Field::inherited(it.value.clone()).with_count(it.count));
        state.assign(state::ARGUMENTS, vec![arguments.collect()]);
        state.assign_one(state::FOLDER, Field::of(context.folder.clone()));
        state.assign_one(
            state::PROGRAM_FOLDERS,
            Field::of(context.program_folders.clone()),
        );
        state.assign_one("0", Field::of(job.own_file.clone()));
        Self {
            surroundings,
            project: Rc::clone(&context.project),
            place: Place {
                file: Rc::clone(&job.file),
                own_file: job.own_file.clone(),
                line: 1,
                fixed_line: None,
                holes: Rc::default(),
                origin: Origin::Script,
            },
            state,
            definitions: Definitions::default(),
            frames: Vec::new(),
            depth: 0,
            branches: 0,
            steps: 0,
            found: Evaluation::default(),
        }
    }

    /// Runs the traps, and the functions that something other than this script may call.
    fn finish(mut self, start: state::Mark) -> Result<Evaluation> {
        let traps = std::mem::take(&mut self.definitions.traps);
        if !traps.is_empty() {
            self.state.keep_every_value_since(start);
        }
        let own_file = Rc::clone(&self.place.file);
        for (place, code) in traps {
            self.place = place;
            self.code_here(Language::Shell, &code, &Field::unknown())?;
        }
        self.source_session_file()?;
        // A library's unused functions matter only if the script may call one by a computed name.
        let is_computed = |gap: &Gap| matches!(gap.cause, Cause::ComputedCode(_) | Cause::Limit(_));
        let may_call_any = self.found.gaps.iter().any(is_computed);
        for (name, functions) in self.definitions.functions.clone() {
            for function in functions {
                if !function.is_called.get() && (may_call_any || function.place.file == own_file) {
                    self.branch(|it| it.call(&name, &function, Vec::new(), &Field::unknown()))?;
                }
            }
        }
        // Those functions may have written to it too.
        self.source_session_file()?;
        Ok(self.found)
    }

    fn gap(&mut self, cause: Cause) {
        self.found.gaps.insert(Gap {
            file: self.place.file.to_string(),
            line: self.place.line,
            cause,
        });
    }

    /// One of the values that are kept beside the variables.
    fn setting(&mut self, name: &str) -> Value {
        let binding = self.state.read(name).unwrap_or_default();
        field::any_of(binding.lists.iter().flatten()).value
    }

    fn context(&mut self, arguments: &[Field]) -> Result<Context> {
        let variables = match self.state.known_exports() {
            Some(variables) => variables,
            None => {
                self.surroundings.charge(self.state.len() / 4)?;
                self.state.exports()
            }
        };
        Ok(Context {
            project: Rc::clone(&self.project),
            folder: self.setting(state::FOLDER),
            variables,
            arguments: arguments.iter().map(Field::argument).collect(),
            program_folders: self.setting(state::PROGRAM_FOLDERS),
            module_folders: Vec::new(),
        })
    }

    fn refer(&mut self, reference: Ref, word: &Field, arguments: &[Field]) -> Result<()> {
        self.surroundings.charge(STEP_COST)?;
        self.note_run_by(&reference, word);
        let context = Rc::new(self.context(arguments)?);
        self.found.references.push(Reference {
            file: Rc::clone(&self.place.file),
            line: self.place.line,
            quote: Rc::clone(&word.source),
            reference,
            context,
        });
        Ok(())
    }

    /// Goes one level deeper, unless the script is past a limit.
    fn deeper(&mut self, walk: impl FnOnce(&mut Self) -> Result<Output>) -> Result<Output> {
        self.steps += 1;
        if self.depth == limits::SHELL_DEPTH || self.steps > limits::SHELL_STEPS {
            if self.steps <= limits::SHELL_STEPS + 1 {
                self.gap(Cause::Limit("nested or repeated commands"));
            }
            return Ok(Output::of(Field::unknown()));
        }
        self.surroundings.charge(STEP_COST)?;
        self.depth += 1;
        let output = walk(self);
        self.depth -= 1;
        output
    }

    /// Walks code and then undoes what it changed, which is given back.
    fn branch(
        &mut self,
        walk: impl FnOnce(&mut Self) -> Result<Output>,
    ) -> Result<(Output, Changes)> {
        let mark = self.state.mark();
        self.branches += 1;
        let output = walk(self)?;
        self.branches -= 1;
        self.surroundings.charge(self.state.changes_since(mark))?;
        Ok((output, self.state.undo(mark)))
    }

    /// Walks each of the alternatives, any one of which may be the one that runs.
    fn either<T>(
        &mut self,
        alternatives: &[T],
        mut walk: impl FnMut(&mut Self, &T) -> Result<Output>,
    ) -> Result<Output> {
        if let [only] = alternatives {
            return walk(self, only);
        }
        let (mut output, mut branches) = (Output::default(), Vec::new());
        for alternative in alternatives {
            let (printed, changes) = self.branch(|it| walk(it, alternative))?;
            output.add(&printed);
            branches.push(changes);
        }
        self.state.merge(&branches);
        Ok(output)
    }

    /// Walks a function, a sourced file or one pass of a loop, any of which may be left early.
    fn framed(
        &mut self,
        kind: FrameKind,
        walk: impl FnOnce(&mut Self) -> Result<Output>,
    ) -> Result<Output> {
        let mark = self.state.mark();
        self.frames.push(Frame {
            kind,
            has_jump: false,
            locals: Changes::new(),
        });
        let output = walk(self)?;
        if let Some(frame) = self.frames.pop() {
            if frame.has_jump {
                self.surroundings.charge(self.state.changes_since(mark))?;
                self.state.keep_every_value_since(mark);
            }
            for (name, before) in frame.locals {
                self.state.replace(&name, before);
            }
        }
        Ok(output)
    }
}
