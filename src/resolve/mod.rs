//! Turns a reference and its context into files, or says why it cannot.
//!
//! It over-approximates. Where a name could mean several files, each that exists is a target, and
//! one that appears later is a target of the check that finds it. Whatever is read in order to
//! resolve a reference is a target too, whole or in part. Nothing here changes the graph.

mod data;
mod folders;
mod inline_dependencies;
mod interpreters;
mod node;
mod npx;
mod packages;
mod paths;
mod programs;
mod python;
mod reach;
mod recipes;
mod required;
mod resolver;
mod scripts;
mod session;
mod surroundings;
mod tasks;
mod tsconfig;
mod uses;
mod variables;
mod windows;

pub use data::fill as fill_data;
pub use folders::entered;
pub use interpreters::{add_module_folders, start_interpreter};
pub use reach::{Loaded, Query, Reach, Target};
pub use resolver::{Resolver, are_nested};
pub use scripts::{first_line_command, language_of};
pub use surroundings::{Access, ShellSurroundings};

use crate::error::Result;
use crate::reference::{Import, Language, Ref, Task};

/// The reference's values must have had their inputs filled in.
pub fn resolve(resolver: &Resolver<'_>, query: Query<'_>, reference: &Ref) -> Result<Reach> {
    let mut found = Reach::default();
    let reach = &mut found;
    let filled = data::fill_reference(resolver, query, reference, reach)?;
    match filled.as_ref().unwrap_or(reference) {
        Ref::Start(_) | Ref::Code(..) => reach.add_use(query, reference.clone()),
        Ref::Run(language, file) => uses::run(resolver, query, *language, file, reach)?,
        Ref::Sourced(file) => uses::source(resolver, query, file, reach)?,
        Ref::Read(file) => uses::read(resolver, query, file, reach)?,
        Ref::ReadAll(path) => uses::read_all(resolver, query, path, reach)?,
        Ref::EnvFile(file) => uses::env_file(resolver, query, file, reach)?,
        Ref::Write(file) => uses::write(resolver, query, file, reach)?,
        Ref::Mention(text) => scripts::mention(resolver, query, text, reach)?,
        Ref::Operand(word) => scripts::operand(resolver, query, word, reach)?,
        Ref::Mount(path) => programs::mount(resolver, query, path, reach)?,
        Ref::Data(data) => {
            data::read(resolver, query, data, reach)?;
        }
        Ref::Import(Import::Python { module, names }) => {
            python::import(resolver, query, module, names, reach)?
        }
        Ref::Import(Import::JavaScript(name)) => node::import(resolver, query, name, reach)?,
        Ref::Import(Import::Other(name)) => required::import(resolver, query, name, reach)?,
        Ref::Preload(Language::JavaScript, name) => node::preload(resolver, query, name, reach)?,
        Ref::Preload(Language::Other, name) => required::preload(resolver, query, name, reach)?,
        Ref::Preload(language, file) => uses::run(resolver, query, Some(*language), file, reach)?,
        Ref::PluginModule(path) => node::plugin(resolver, query, path, reach)?,
        Ref::Module(name) => interpreters::run_module(resolver, query, name, reach)?,
        Ref::GuessedModule(name) => interpreters::guess_module(resolver, query, name, reach)?,
        Ref::Program(name) => programs::program(resolver, query, name, reach)?,
        Ref::Package(name) => npx::package(resolver, query, name, reach)?,
        Ref::InlineDependencies(script) => {
            inline_dependencies::add(resolver, query, script, reach)?
        }
        Ref::ToolFiles(files) => programs::tool_files(resolver, query, files, reach)?,
        Ref::Variable(name, value) => variables::steering(resolver, query, name, value, reach)?,
        Ref::Task(Task::PackageScript { name, fallback }) => {
            tasks::package_script(resolver, query, name, *fallback, reach)?;
        }
        Ref::Task(Task::Mise(name)) => tasks::mise_task(resolver, query, name, reach)?,
        Ref::Task(Task::Make { file }) => recipes::make(resolver, query, file.as_ref(), reach)?,
        Ref::Task(Task::Just { file }) => recipes::just(resolver, query, file.as_ref(), reach)?,
    }
    Ok(found)
}
