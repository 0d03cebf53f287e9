//! Simple commands: finds out what a name stands for, and carries out the plan for a program.

use std::rc::Rc;

use super::session::may_be_session_file;
use super::{Evaluator, Lookup, Output, Streams, Written};
use crate::error::Result;
use crate::formats::shell::Word;
use crate::formats::text::excerpt;
use crate::programs::{self, Ambiguous, Openness, Program, program_name};
use crate::reference::{
    Argument, Cause, Count, Language, Piece, Ref, Value, is_script_name, is_system_path,
};
use crate::script::Invocation;
use crate::script::shell::field::{self, Field, Origin};
use crate::script::shell::plan::{self, Effect, Plan};
use crate::script::shell::state;

impl Evaluator<'_> {
    pub(super) fn simple_command(&mut self, words: &[Word], streams: &Streams) -> Result<Output> {
        let count = words
            .iter()
            .take_while(|word| super::assignments::is_assignment(word))
            .count();
        let (assignments, words) = words.split_at(count);
        if let Some(output) = self.declaration(words)? {
            return Ok(output);
        }
        let lists = self.words(words)?;
        // Before a command, an assignment holds for that command alone.
        let mut before = Vec::new();
        for assignment in assignments {
            let (name, old) = self.assignment(assignment)?;
            if !words.is_empty() {
                self.state.export(&name);
                before.push((name, old));
            }
        }
        let output = self.either(&lists, |it, fields| {
            it.run(fields, streams, Lookup::FunctionsFirst)
        })?;
        for (name, old) in before.into_iter().rev() {
            self.state.replace(&name, old);
        }
        Ok(output)
    }

    /// A command that comes as a list of words, from a setting or another language.
    pub(super) fn given_command(
        &mut self,
        words: &[(Argument, String)],
        input: &Field,
    ) -> Result<Output> {
        let mut fields = Vec::new();
        for (argument, quote) in words {
            let mut field = Field::of(argument.value.clone()).with_count(argument.count);
            if argument.value.spelled().as_ref() != Some(quote) {
                field.origin = Origin::Elsewhere;
            }
            field.source = quote.as_str().into();
            fields.push(field);
        }
        self.run(&fields, &Streams::of(input), Lookup::NoFunctions)
    }

    pub(super) fn run(
        &mut self,
        fields: &[Field],
        streams: &Streams,
        lookup: Lookup,
    ) -> Result<Output> {
        let Some((first, rest)) = fields.split_first() else {
            return Ok(Output::default());
        };
        let program = self.filled(first)?;
        self.note_run(&program);
        // If the first field is any number of words, the others may be its arguments.
        let is_spread = program.count == Count::Any
            && !program.value.has_piece(|it| matches!(it, Piece::Listed(_)));
        let arguments = if is_spread { fields } else { rest };
        self.either(program.value.alternatives(), |evaluator, name| {
            let program = program.with_value(name.clone().into());
            evaluator.deeper(|it| it.run_program(&program, arguments, streams, lookup))
        })
    }

    fn run_program(
        &mut self,
        program: &Field,
        arguments: &[Field],
        streams: &Streams,
        lookup: Lookup,
    ) -> Result<Output> {
        let name = program.value.as_text().map(|it| it.trim_end_matches('\r'));
        // A command that comes from a data file may be a whole line.
        let is_line =
            name.is_some_and(|it| it.contains(' ')) && program.origin == Origin::Elsewhere;
        if is_line && lookup == Lookup::NoFunctions {
            let line = field::joined_list(&[std::slice::from_ref(program), arguments].concat());
            return self.run_code(Language::Shell, &line, &[], &streams.input);
        }
        let Some(name) = name.filter(|name| !name.contains(['/', '\\'])) else {
            return self.run_path(program, arguments, streams);
        };
        let mut output = Output::default();
        let functions = self
            .definitions
            .functions
            .get(name)
            .cloned()
            .unwrap_or_default();
        if lookup == Lookup::FunctionsFirst && !functions.is_empty() {
            output = self.either(&functions, |it, function| {
                it.call(name, function, arguments.to_vec(), &streams.input)
            })?;
            let is_hidden = functions.iter().any(|function| !function.is_conditional);
            if is_hidden || programs::find(name).is_none() {
                return Ok(output);
            }
        }
        if name.is_empty() {
            return Ok(output);
        }
        if let Some(printed) = self.builtin(name, arguments, streams)? {
            output.add(&printed);
            return Ok(output);
        }
        if is_script_name(name) && programs::find(&program_name(name)).is_none() {
            self.refer(Ref::Program(name.to_owned()), program, arguments)?;
            return self.run_path(program, arguments, streams);
        }
        self.refer(Ref::Program(name.to_owned()), program, arguments)?;
        output.add(&self.run_by_name(
            &program_name(name),
            arguments,
            streams,
            Invocation::default(),
        )?);
        Ok(output)
    }

    /// A program that is named by a path, or by something that we cannot tell.
    fn run_path(
        &mut self,
        program: &Field,
        arguments: &[Field],
        streams: &Streams,
    ) -> Result<Output> {
        let path = program.value.quote();
        let name = program_name(&path);
        let mut invocation = Invocation {
            script: Some(program.shown()),
            ..Invocation::default()
        };
        if program.value.has_unknown() && !path.contains('/') {
            invocation.executes = program.from.clone();
            self.gap(Cause::ComputedCode(excerpt(&program.source)));
        }
        let mut output = self.run_file(None, program, arguments, &streams.input)?;
        if is_system_path(&path) {
            self.refer(Ref::Program(name.clone()), program, arguments)?;
        }
        // A script of the repository's may well be named `test` or `install`.
        let is_elsewhere = !path.starts_with('.')
            && program
                .value
                .alternatives()
                .iter()
                .all(|it| it.is_absolute() || it.leading_text().is_empty());
        let is_that_program = |row: &&Program| {
            is_elsewhere
                || row.language.is_some()
                || row.gap == Some(Openness::RunsProject)
                || path.contains("node_modules/")
                || path.contains("venv/")
        };
        let printed = match programs::find(&name).filter(is_that_program) {
            Some(row) => self.run_known(&name, row, arguments, streams, invocation)?,
            None => self.run_unknown(&name, arguments, streams, invocation)?,
        };
        output.add(&printed);
        Ok(output)
    }

    fn run_by_name(
        &mut self,
        name: &str,
        arguments: &[Field],
        streams: &Streams,
        invocation: Invocation,
    ) -> Result<Output> {
        match programs::find(name) {
            Some(row) => self.run_known(name, row, arguments, streams, invocation),
            None => self.run_unknown(name, arguments, streams, invocation),
        }
    }

    fn all_filled(&mut self, fields: &[Field]) -> Result<Vec<Field>> {
        self.surroundings.charge(fields.len())?;
        fields.iter().map(|field| self.filled(field)).collect()
    }

    fn run_unknown(
        &mut self,
        name: &str,
        arguments: &[Field],
        streams: &Streams,
        invocation: Invocation,
    ) -> Result<Output> {
        let mut plan = Plan {
            output: Field::unknown(),
            ..Plan::default()
        };
        plan::guess(&self.all_filled(arguments)?, &mut plan);
        self.carry_out(name, plan, arguments, streams, invocation)
    }

    fn run_known(
        &mut self,
        name: &str,
        row: &'static Program,
        arguments: &[Field],
        streams: &Streams,
        invocation: Invocation,
    ) -> Result<Output> {
        let filled = self.all_filled(arguments)?;
        let words: Vec<(&Value, Count)> = filled.iter().map(|it| (&it.value, it.count)).collect();
        let call = match programs::parse(name, row, &words) {
            Ok(call) => call,
            Err(Ambiguous(at)) => {
                return self.either(filled[at].value.alternatives(), |evaluator, alternative| {
                    let mut words = filled.clone();
                    words[at].value = alternative.clone().into();
                    // Other words of the same field may come after this one.
                    if words[at].count == Count::Any && alternative.leading_text().starts_with('-')
                    {
                        let form = excerpt(&format!("{name} {}", words[at].source));
                        evaluator.gap(Cause::UnknownForm(form));
                    }
                    let invocation = Invocation {
                        script: invocation.script.clone(),
                        ..Invocation::default()
                    };
                    evaluator.deeper(|it| it.run_known(name, row, &words, streams, invocation))
                });
            }
        };
        let mut input = streams.input.clone();
        if row.special == Some(programs::Special::Xargs) {
            input = self.filled(&input)?;
        }
        let plan = plan::known_program(&call, &filled, &input, &self.setting(state::FOLDER));
        self.carry_out(name, plan, arguments, streams, invocation)
    }

    fn carry_out(
        &mut self,
        name: &str,
        mut plan: Plan,
        arguments: &[Field],
        streams: &Streams,
        mut invocation: Invocation,
    ) -> Result<Output> {
        let wraps = plan
            .effects
            .iter()
            .any(|effect| matches!(effect, Effect::Wrap(_)));
        invocation.script = plan.script.take().or(invocation.script);
        invocation.executes.append(&mut plan.executes);
        invocation.fetches = std::mem::take(&mut plan.fetches);
        let mut output = Output::of(plan.output);
        if !wraps {
            output.text.from = vec![self.record(name, arguments, streams, invocation)?];
        } else if !invocation.fetches.is_empty() {
            self.record(name, arguments, &Streams::default(), invocation)?;
        }
        // A program is a process of its own, so the shell's folder and variables stay as they are.
        let mark = self.state.mark();
        for effect in plan.effects {
            output.add(&self.apply(effect, streams)?);
        }
        self.state.undo(mark);
        Ok(output)
    }

    /// Gives the invocation's index.
    pub(super) fn record(
        &mut self,
        name: &str,
        arguments: &[Field],
        streams: &Streams,
        mut invocation: Invocation,
    ) -> Result<usize> {
        invocation.file = Rc::clone(&self.place.file);
        invocation.line = self.place.line;
        invocation.program = name.to_owned();
        invocation.arguments = arguments.iter().map(Field::shown).collect();
        invocation.reads = streams.reads.clone();
        invocation.writes = streams.writes.clone();
        invocation.inputs = streams.input.from.clone();
        invocation
            .inputs
            .extend(arguments.iter().flat_map(|it| &it.from));
        let size: usize = invocation
            .arguments
            .iter()
            .map(|it| 2 + it.len() / 16)
            .sum();
        self.surroundings.charge(12 + size)?;
        self.found.invocations.push(invocation);
        Ok(self.found.invocations.len() - 1)
    }

    fn apply(&mut self, effect: Effect, streams: &Streams) -> Result<Output> {
        match effect {
            Effect::Use(reference, word, arguments) => {
                // A program such as `tee` writes its input there.
                if matches!(&reference, Ref::Write(file) if may_be_session_file(file)) {
                    self.write_to_session(&streams.input);
                }
                self.refer(reference, &word, &arguments)?;
            }
            Effect::Gap(cause) => self.gap(cause),
            Effect::Sign(sign) => {
                self.found.signs.insert(sign);
            }
            Effect::Enter(target) => self.enter(&target)?,
            Effect::EnterWorkspaces(filters) => {
                let folders = self.surroundings.workspaces(&filters)?;
                self.state.assign_one(state::FOLDER, Field::of(folders));
            }
            Effect::Export(assignment) => self.export_computed(&assignment)?,
            Effect::LoadEnvFile(file) => self.load_env_file(&file)?,
            Effect::AddLocalPrograms => {
                let mut folders = self.setting(state::PROGRAM_FOLDERS);
                folders.add_all(&self.setting(state::FOLDER));
                self.state
                    .assign_one(state::PROGRAM_FOLDERS, Field::of(folders));
            }
            Effect::AddModuleFolders(mut folders) => {
                // To Perl, `-I` is the same as this variable. Ruby's is looked at alike.
                folders.add_all(&field::joined(&self.look_up("PERL5LIB").lists).value);
                self.state.assign_one("PERL5LIB", Field::of(folders));
                self.state.export("PERL5LIB");
            }
            Effect::Copy { from, to } => {
                if may_be_session_file(&to) {
                    let content = self.content_of(&Field::of(from.clone()));
                    self.write_to_session(&content);
                }
                let folder = self.setting(state::FOLDER);
                for target in folder.join(&to).alternatives() {
                    self.note_written(target.clone(), Written::Copy(folder.join(&from)));
                }
            }
            Effect::Wrap(command) => return self.run(&command, streams, Lookup::NoFunctions),
            Effect::Start(command) => {
                return self.run(
                    &command,
                    &Streams::of(&Field::unknown()),
                    Lookup::NoFunctions,
                );
            }
            Effect::RunFile(language, file, arguments) => {
                return self.run_file(language, &file, &arguments, &streams.input);
            }
            Effect::RunFilterFile(filter, file) => {
                let content = self.content_of(&file);
                for effect in plan::filter_effects(filter, &self.filled(&content)?) {
                    self.apply(effect, streams)?;
                }
            }
            Effect::RunCode(language, code, arguments) => {
                return self.run_code(language, &code, &arguments, &streams.input);
            }
        }
        Ok(Output::default())
    }

    pub(super) fn enter(&mut self, target: &Value) -> Result<()> {
        let from = self.setting(state::FOLDER);
        let entered = self.surroundings.entered(&from, target)?;
        self.state.assign_one("OLDPWD", Field::of(from));
        self.state.assign_one(state::FOLDER, Field::of(entered));
        Ok(())
    }

    pub(super) fn load_env_file(&mut self, file: &Field) -> Result<()> {
        self.refer(Ref::EnvFile(file.value.clone()), file, &[])?;
        let path = self.setting(state::FOLDER).join(&file.value);
        for (name, mut value) in self.surroundings.env_file(&path)? {
            // Most loaders leave a variable alone that is set already.
            value.add_all(&field::joined(&self.look_up(&name).lists).value);
            self.state.assign_one(&name, Field::inherited(value));
            self.state.export(&name);
        }
        Ok(())
    }
}
