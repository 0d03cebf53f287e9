//! Each module is analysed alone, which is wrong where one changes a value that another relies on.
//! This file finds such pairs, and gives a gap for them.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use super::targets::Origin;
use super::{Follower, Module, Program};
use crate::error::Result;
use crate::graph::summaries::own_file;
use crate::reference::{Cause, Language, Ref};
use crate::resolve::{self, Loaded, Query, Reach, Target};
use crate::script::summary::{State, Summary};

impl Follower<'_> {
    /// Adds a gap where this program and a module that it loads change each other's values.
    pub(super) fn check_sharing(
        &mut self,
        origin: Origin<'_>,
        program: &Program<'_>,
    ) -> Result<()> {
        let own = &program.summary.sharing;
        if own.lent.is_empty() && own.changed_in_imports.is_empty() && own.handover.is_none() {
            return Ok(());
        }
        let modules = self.loaded_modules(origin, program)?;
        let (mut relied_on, mut changed_in_arguments) = (BTreeSet::new(), BTreeSet::new());
        for other in modules.iter().map(|module| &module.sharing) {
            self.resolver
                .inputs
                .tree
                .charge((other.relied_on.len() + other.changed_in_arguments.len()) / 16)?;
            relied_on.extend(other.relied_on.iter().cloned());
            changed_in_arguments.extend(other.changed_in_arguments.iter().cloned());
        }
        let first_among = |states: &[(u32, State)], others| {
            states
                .iter()
                .find(|(_, state)| state.is_among(others))
                .map(|(line, _)| *line)
        };
        let mut line = first_among(&own.changed_in_imports, &relied_on)
            .or_else(|| first_among(&own.lent, &changed_in_arguments))
            .or_else(|| {
                modules.iter().find_map(|module| {
                    first_among(&own.lent, &module.sharing.changed_in_own_objects)
                })
            });
        if changed_in_arguments
            .iter()
            .any(|state| state.is_among(&relied_on))
        {
            line = line.or(own.handover);
        }
        let Some(line) = line else {
            return Ok(());
        };
        let line = program.embedded.map_or(line, |(line, _)| line);
        let cause = Cause::NotFollowed("changes another module's value");
        self.gap(origin.node, origin.query.file, line, cause)
    }

    /// The summaries of the project's modules that a program imports, directly or not.
    pub(super) fn loaded_modules(
        &mut self,
        origin: Origin<'_>,
        program: &Program<'_>,
    ) -> Result<Vec<Rc<Summary>>> {
        let mut seen = HashSet::from([origin.query.file.to_owned()]);
        let mut modules = Vec::new();
        let context = self.graph.share(origin.query.context);
        let mut waiting = self.imported_files(origin.query, program)?;
        while let Some((file, name)) = waiting.pop() {
            if self.resolver.inputs.tree.is_installed(&file) || !seen.insert(file.clone()) {
                continue;
            }
            let key = (
                file.clone(),
                name.clone(),
                program.language,
                context.clone(),
            );
            let module = match self.modules.get(&key) {
                Some(module) => Rc::clone(module),
                None => {
                    let module =
                        Rc::new(self.module(origin.query, program.language, &file, &name)?);
                    self.modules.insert(key, Rc::clone(&module));
                    module
                }
            };
            self.resolver
                .inputs
                .tree
                .charge(1 + module.imports.len() / 8)?;
            for import in &module.imports {
                if !seen.contains(&import.0) {
                    waiting.push(import.clone());
                }
            }
            modules.push(Rc::clone(&module.summary));
        }
        Ok(modules)
    }

    pub(super) fn module(
        &mut self,
        importer: Query<'_>,
        language: Language,
        file: &str,
        name: &str,
    ) -> Result<Module> {
        let summary = self
            .summaries
            .of_file(self.resolver.inputs.files, file, name, language)?;
        let program = Program {
            summary: &summary,
            language,
            own_file: &own_file(file, name),
            loaded: Loaded::Imported,
            embedded: None,
        };
        let query = Query { file, ..importer };
        let context = self.with_module_folders(query, &program, &mut Reach::default())?;
        let mut imports = self.imported_files(query.with_context(&context), &program)?;
        imports.sort();
        imports.dedup();
        Ok(Module { summary, imports })
    }

    /// The real and the spelled path of each module that a program loads itself.
    pub(super) fn imported_files(
        &self,
        query: Query<'_>,
        program: &Program<'_>,
    ) -> Result<Vec<(String, String)>> {
        let mut files = Vec::new();
        for used in &program.summary.uses {
            // Python can load a module from a path, which counts as running it.
            if !matches!(
                used.reference,
                Ref::Import(_) | Ref::Run(Some(Language::Python), _)
            ) {
                continue;
            }
            let mut reference = used.reference.clone();
            for value in reference.values_mut() {
                *value = self.filled(program, value, query.context);
            }
            for target in resolve::resolve(self.resolver, query, &reference)?.targets {
                if let Target::Script { file, name, .. } = target {
                    files.push((file, name));
                }
            }
        }
        Ok(files)
    }
}
