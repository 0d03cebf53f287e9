//! The roles with which a known program runs something: a command, a package, a script or code.

use super::Planner;
use super::packages::python_path;
use crate::formats::text::excerpt;
use crate::programs::{self, Openness, Part, Registry, Role, Special, program_name};
use crate::reference::{
    Cause, Fallback, Language, Ref, Selection, Task, Template, Value, is_script_name,
};
use crate::script::shell::field::Field;
use crate::script::shell::plan::effect::Effect;
use crate::script::shell::plan::{feeders, guess};

impl Planner<'_> {
    pub(super) fn wrap(&mut self, at: usize) {
        let mut command = self.words[at..].to_vec();
        if self.call.program.special == Some(Special::Xargs) {
            let mut input = self.input.clone();
            if let Some(file) = self.call.with_role(Role::WordFile).next() {
                input = Field::of(Value::data(self.folder.join(&file.value), Selection::Whole));
            }
            command = feeders::xargs(self.call, &command, &input);
        }
        self.install_declared(&command[0]);
        if self.call.has(Role::ScriptFollows) {
            let (script, arguments) = (command[0].clone(), command[1..].to_vec());
            self.plan
                .add(Effect::RunFile(Some(Language::Python), script, arguments));
        }
        let first = command[0].shown();
        let is_unknown = programs::find(&program_name(&first)).is_none() && !is_script_name(&first);
        if self.call.program.gap == Some(Openness::Unknown) && is_unknown {
            let tool = excerpt(&format!("{} {first}", self.call.name));
            self.plan.add(Effect::Gap(Cause::RunsProject(tool)));
        }
        // After an option that we do not know, the first word may be that option's value.
        let marked = command
            .iter()
            .position(|word| word.value.as_text() == Some("--"));
        if let Some(marked) = marked.filter(|_| is_unknown) {
            self.plan.add(Effect::Start(command[marked + 1..].to_vec()));
        }
        self.plan.add(Effect::Wrap(command));
    }

    fn install_declared(&mut self, script: &Field) {
        if self.call.program.inline_dependencies {
            self.plan
                .add_use(Ref::InlineDependencies(script.value.clone()), script);
        }
    }

    pub(super) fn run_package(&mut self, part: &Part) {
        let word = self.field(part);
        let mut command = self.words[part.at..].to_vec();
        if self.call.program.fetches == Some(Registry::Npm) {
            let arguments = command[1..].to_vec();
            self.plan.add(Effect::Use(
                Ref::Package(word.value.clone()),
                word.clone(),
                arguments,
            ));
        } else {
            self.install_declared(&word);
            self.plan
                .add(Effect::Gap(Cause::PackageProgram(excerpt(&word.shown()))));
            self.plan
                .add_use(Ref::Mount(word.value.map(python_path)), &word);
            // The folder of a package that is given by path declares the command.
            for package in self.call.with_role(Role::Package) {
                self.plan.add(Effect::Enter(package.value.map(python_path)));
            }
        }
        // The program has the package's name, without its scope and version.
        if let Some(name) = word.value.as_text() {
            let name = program_name(name.split(['=', '[']).next().unwrap_or(name));
            command[0] = word.with_value(Value::text(&name));
        }
        self.plan.add(Effect::Wrap(command));
    }

    /// To `concurrently`, `npm:name` is short for a package script.
    pub(super) fn run_line(&mut self, word: Field) {
        // `npx -c` looks for the line's programs among the installed packages first.
        if self.call.program.fetches == Some(Registry::Npm) && self.call.program.local_programs {
            let cause = Cause::PackageProgram(excerpt(&word.shown()));
            self.plan.add(Effect::Gap(cause));
        }
        match word.value.as_text().and_then(|line| line.split_once(':')) {
            Some(("npm" | "pnpm" | "yarn" | "bun", name)) => {
                self.run_package_script(&Field::text(name), Fallback::Nothing);
            }
            _ => self.run_code(Language::Shell, word, Vec::new()),
        }
    }

    pub(super) fn run_code(&mut self, language: Language, code: Field, arguments: Vec<Field>) {
        let starts_unknown = |it: &Template| it.leading_text().trim().is_empty();
        if code.value.alternatives().iter().any(starts_unknown) {
            self.plan.executes.extend(&code.from);
        }
        self.plan.add(Effect::RunCode(language, code, arguments));
    }

    pub(super) fn run_script(&mut self, word: Field) {
        if matches!(word.value.as_text(), Some("-" | "/dev/stdin")) {
            return self.run_input();
        }
        let arguments = self.fields(Role::Argument);
        self.plan.script = Some(word.shown());
        if word.source.starts_with("<(") {
            self.plan.executes.extend(&word.from);
        }
        self.plan.add(Effect::RunFile(
            Some(self.language()),
            word,
            arguments.clone(),
        ));
        guess::guess(&arguments, &mut self.plan);
    }

    pub(super) fn run_module(&mut self, word: Field, at: usize) {
        let arguments = self.fields(Role::Argument);
        self.plan.add(Effect::Use(
            Ref::Module(word.value.clone()),
            word.clone(),
            arguments.clone(),
        ));
        // Tools such as pip and pytest do the same whether they are started as a module or by name.
        match word.value.as_text().and_then(programs::find) {
            Some(_) => self.plan.add(Effect::Start(
                [vec![word], self.words[at + 1..].to_vec()].concat(),
            )),
            None => guess::guess(&arguments, &mut self.plan),
        }
    }

    pub(super) fn run_input(&mut self) {
        let mut code = self.input.clone();
        code.source = format!("… | {}", self.call.name).into();
        self.plan.executes.extend(&self.input.from);
        // To a shell, the first argument after code is the script's name.
        let name = (self.language() == Language::Shell).then(|| Field::text("-"));
        let arguments = name
            .into_iter()
            .chain(self.fields(Role::Argument))
            .collect();
        self.plan
            .add(Effect::RunCode(self.language(), code, arguments));
    }

    pub(super) fn read_code_from_input(&mut self) {
        let is_given_work = |part: &Part| {
            use Role::*;
            matches!(
                part.role,
                Script
                    | Code
                    | FinalCode
                    | Module
                    | JoinedLine
                    | PackageScript
                    | RunsProject
                    | Inspects
            )
        };
        let takes_script = self.call.program.operands.first() == Some(&Role::Script);
        if takes_script && !self.call.parts.iter().any(is_given_work) {
            self.run_input();
        }
    }

    pub(super) fn run_package_script(&mut self, word: &Field, fallback: Fallback) {
        let task = Task::PackageScript {
            name: word.value.clone(),
            fallback,
        };
        let arguments = self.fields(Role::Argument);
        for argument in &arguments {
            self.plan
                .add_use(Ref::Operand(argument.value.clone()), argument);
        }
        self.plan
            .add(Effect::Use(Ref::Task(task), word.clone(), arguments));
    }

    /// Bun also takes a file here.
    pub(super) fn run_script_or_program(&mut self, word: Field) {
        let name = word.shown();
        // An unknown word is a gap either way, and would pin every package script with all that it runs.
        let is_file = is_script_name(&name) || name.contains('/') || word.value.has_unknown();
        if self.call.program.language.is_some() {
            self.run_script(word.clone());
        }
        if !is_file || self.call.program.language.is_none() {
            self.run_package_script(&word, Fallback::Program);
        }
    }
}
