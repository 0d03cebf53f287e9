//! Control flow: blocks, pipelines, branches, loops and calls of functions.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::session::may_be_session_file;
use super::{Evaluator, FrameKind, Function, Output, Streams, Written};
use crate::error::Result;
use crate::formats::shell::{Block, Command, Pipeline, Problem, Script, Statement};
use crate::limits;
use crate::reference::{Cause, Count, Value};
use crate::script::Invocation;
use crate::script::shell::field::{self, Field, Lists};
use crate::script::shell::state::State;
use crate::script::shell::state::{self, Changes};

/// After this many passes, the variables that a loop still changes lose their order.
pub(super) const ORDERED_PASSES: usize = 3;

/// A variable that a loop keeps adding to is unknown once it has more values than this.
const MOST_GROWN_VALUES: usize = 8;

/// Watches for text that a loop builds piece by piece, whose possible values multiply with each pass.
#[derive(Default)]
struct Growth {
    /// How many values each variable had after the last pass.
    counts: BTreeMap<String, usize>,
    given_up: BTreeSet<String>,
    /// The body has yet to be walked with a variable that has just become unknown.
    needs_pass: bool,
}

impl Growth {
    /// Makes the variable unknown if it has outgrown the limit, and says whether it did.
    fn give_up_on(&mut self, name: &str, state: &mut State) -> bool {
        let binding = state.peek(name).unwrap_or_default();
        let mut any = field::any_of(binding.lists.iter().flatten());
        let count = any.value.alternatives().len();
        let has_grown = self
            .counts
            .insert(name.to_owned(), count)
            .is_some_and(|before| count > before);
        if has_grown && count > MOST_GROWN_VALUES {
            self.needs_pass |= self.given_up.insert(name.to_owned());
        }
        if !self.given_up.contains(name) {
            return false;
        }
        if binding.lists.iter().any(|list| list.len() > 1) {
            any.count = Count::Any;
        }
        state.assign_one(name, any.with_value(Value::unknown()));
        true
    }

    fn take_needs_pass(&mut self) -> bool {
        std::mem::take(&mut self.needs_pass)
    }
}

impl Evaluator<'_> {
    pub(super) fn script(&mut self, script: &Script, input: &Field) -> Result<Output> {
        match script.problem {
            Some(Problem::TooLarge) => {
                let reason = "its shell code is too long or too deeply nested";
                self.gap(Cause::Unparsed(reason.to_owned()));
            }
            Some(Problem::Syntax(line)) => {
                self.place.line = self.place.fixed_line.unwrap_or(line);
                self.gap(Cause::UnknownSyntax);
            }
            None => {}
        }
        self.block(&script.body, input)
    }

    pub(super) fn block(&mut self, block: &Block, input: &Field) -> Result<Output> {
        let mut output = Output::default();
        for pipeline in block {
            if pipeline.is_optional {
                let (printed, changes) = self.branch(|it| it.pipeline(pipeline, input))?;
                self.state.merge(&[changes, Changes::new()]);
                output.follow_with(&printed);
            } else {
                output.follow_with(&self.pipeline(pipeline, input)?);
            }
        }
        Ok(output)
    }

    pub(super) fn pipeline(&mut self, pipeline: &Pipeline, input: &Field) -> Result<Output> {
        if let [statement] = pipeline.statements.as_slice() {
            return self.deeper(|it| it.statement(statement, input));
        }
        let (mut output, mut last_changes) = (Output::of(input.clone()), Changes::new());
        for statement in &pipeline.statements {
            let input = output.text;
            (output, last_changes) =
                self.branch(|it| it.deeper(|it| it.statement(statement, &input)))?;
        }
        // Some shells run the last command of a pipeline themselves.
        self.state.merge(&[last_changes, Changes::new()]);
        Ok(output)
    }

    pub(super) fn statement(&mut self, statement: &Statement, input: &Field) -> Result<Output> {
        self.place.line = self.place.fixed_line.unwrap_or(statement.line);
        let mut streams = Streams::of(input);
        let mut targets: Option<Vec<Field>> = None;
        for redirect in &statement.redirects {
            self.redirect(redirect, &statement.command, &mut streams, &mut targets)?;
        }
        // The commands inside a loop or a group do not see its redirections, so these are recorded here.
        if !streams.reads.is_empty() && !matches!(statement.command, Command::Simple(_)) {
            let reader = self.record("read", &[], &streams, Invocation::default())?;
            streams.input.from.push(reader);
        }
        let output = self.command(&statement.command, &streams)?;
        let mut files = targets.iter().flatten();
        if self.definitions.prints_to_session || files.any(|file| may_be_session_file(&file.value))
        {
            self.write_to_session(&output.text);
        }
        let Some(targets) = targets else {
            return Ok(output);
        };
        for target in targets {
            for index in &output.text.from {
                if let Some(printer) = self.found.invocations.get_mut(*index)
                    && printer.writes.is_empty()
                {
                    printer.writes.push(target.shown());
                }
            }
            for file in self
                .setting(state::FOLDER)
                .join(&target.value)
                .alternatives()
            {
                self.note_written(file.clone(), Written::Text(output.text.clone()));
            }
        }
        Ok(Output::default())
    }

    pub(super) fn command(&mut self, command: &Command, streams: &Streams) -> Result<Output> {
        let input = &streams.input;
        match command {
            Command::Simple(words) => self.simple_command(words, streams),
            Command::Group(body) => self.block(body, input),
            Command::Subshell(body) => Ok(self.branch(|it| it.block(body, input))?.0),
            Command::If(arms) => self.choice(arms, input),
            Command::Loop(body) => self.repeat(|it| it.block(body, input)),
            Command::For {
                variable,
                words,
                body,
            } => {
                let lists = match words {
                    Some(words) => self.words(words)?,
                    None => self.arguments(),
                };
                self.for_loop(variable, &lists, body, input)
            }
            Command::Case { words, arms } => {
                self.words(words)?;
                // An arm may fall through to the next, so each starts from what the others leave.
                let mut output = Output::default();
                for arm in arms {
                    let (printed, changes) = self.branch(|it| it.block(arm, input))?;
                    self.state.merge(&[changes, Changes::new()]);
                    output.add(&printed);
                }
                Ok(output)
            }
            Command::Function { name, body } => {
                self.define(name, body);
                Ok(Output::default())
            }
            Command::Test(words) => {
                self.words(words)?;
                Ok(Output::default())
            }
        }
    }

    pub(super) fn choice(&mut self, arms: &[(Block, Block)], input: &Field) -> Result<Output> {
        let (mut output, mut branches) = (Output::default(), Vec::new());
        for (index, (condition, body)) in arms.iter().enumerate() {
            // Only the first condition is sure to run.
            let (printed, changes) = self.branch(|it| it.block(condition, input))?;
            match index {
                0 => self.state.merge(&[changes]),
                _ => self.state.merge(&[changes, Changes::new()]),
            };
            output.add(&printed);
            let (printed, changes) = self.branch(|it| it.block(body, input))?;
            output.add(&printed);
            branches.push(changes);
        }
        if arms
            .last()
            .is_some_and(|(condition, _)| !condition.is_empty())
        {
            branches.push(Changes::new());
        }
        self.state.merge(&branches);
        Ok(output)
    }

    pub(super) fn for_loop(
        &mut self,
        variable: &str,
        lists: &Lists,
        body: &Block,
        input: &Field,
    ) -> Result<Output> {
        let words: Vec<&Field> = lists.iter().flatten().collect();
        // A long list is taken in portions, so that the variable stays within the limit on values.
        let mut portions: Vec<Field> = words
            .chunks(limits::ALTERNATIVES / 4)
            .map(|portion| field::any_of(portion.iter().copied()).with_count(Count::One))
            .collect();
        if portions.is_empty() {
            portions.push(Field::text(""));
        }
        self.repeat(|evaluator| {
            evaluator.either(&portions, |it, portion| {
                it.state.assign_one(variable, portion.clone());
                it.block(body, input)
            })
        })
    }

    /// Walks a loop's body until it reads no variable that it has just given a new value.
    pub(super) fn repeat(
        &mut self,
        mut body: impl FnMut(&mut Self) -> Result<Output>,
    ) -> Result<Output> {
        let mut output = Output::default();
        let mut growth = Growth::default();
        for pass in 1..=ORDERED_PASSES + 3 {
            self.state.begin_pass();
            let (printed, changes) = self.branch(|it| it.framed(FrameKind::Loop, &mut body))?;
            let read = self.state.end_pass();
            output.follow_with(&printed);
            let mut unsettled = self.state.merge(&[changes, Changes::new()]);
            // What is exported is read by each program that the loop starts.
            let is_exported = |name: &str| self.state.peek(name).is_some_and(|it| it.is_exported);
            unsettled.retain(|name| read.contains(name) || is_exported(name));
            unsettled.retain(|name| !growth.give_up_on(name, &mut self.state));
            let needs_pass = growth.take_needs_pass();
            if unsettled.is_empty() && !needs_pass {
                break;
            }
            for name in unsettled.iter().filter(|_| pass >= ORDERED_PASSES) {
                let mut lists = self.state.peek(name).unwrap_or_default().lists.clone();
                if lists.iter().any(|list| list.len() != 1) {
                    lists = field::unordered(&lists);
                }
                if pass > ORDERED_PASSES + 1 {
                    field::add_lists(&mut lists, &vec![vec![Field::unknown()]]);
                }
                self.state.assign(name, lists);
            }
        }
        Ok(output)
    }

    pub(super) fn define(&mut self, name: &str, body: &Rc<Block>) {
        let is_conditional = self.branches > 0;
        let known = self
            .definitions
            .functions
            .entry(name.to_owned())
            .or_default();
        if known
            .iter()
            .any(|function| Rc::ptr_eq(&function.body, body))
        {
            return;
        }
        known.push(Rc::new(Function {
            body: Rc::clone(body),
            place: self.place.clone(),
            is_conditional,
            is_called: false.into(),
        }));
    }

    pub(super) fn call(
        &mut self,
        name: &str,
        function: &Function,
        arguments: Vec<Field>,
        input: &Field,
    ) -> Result<Output> {
        let kind = FrameKind::Function(name.to_owned());
        let mut arguments = vec![arguments];
        match self
            .frames
            .iter()
            .filter(|frame| frame.kind == kind)
            .count()
        {
            0 => {}
            // A function that calls itself is walked once more, for any arguments.
            1 => field::add_lists(
                &mut arguments,
                &vec![vec![Field::unknown().with_count(Count::Any)]],
            ),
            _ => return Ok(Output::of(Field::unknown())),
        }
        function.is_called.set(true);
        let caller = std::mem::replace(&mut self.place, function.place.clone());
        let outer_arguments = self.state.peek(state::ARGUMENTS);
        self.state.assign(state::ARGUMENTS, arguments);
        let output = self.framed(kind, |it| it.block(&function.body, input))?;
        self.state.replace(state::ARGUMENTS, outer_arguments);
        self.place = caller;
        Ok(output)
    }
}
