//! Follows the summary of a program in Python, JavaScript or another language that is not shell.

use std::rc::Rc;

use super::targets::Origin;
use super::{Follower, Program};
use crate::detect::When;
use crate::error::Result;
use crate::graph::inventory::Observation;
use crate::graph::nodes::Scope;
use crate::graph::summaries::{self, own_file};
use crate::limits;
use crate::programs::{self, Role as Operand};
use crate::reference::{
    Argument, Cause, Context, Import, Input, Language, Piece, Ref, Selection, Value,
};
use crate::resolve::{self, Loaded, Query, Reach, Target};
use crate::script::Holes;
use crate::script::shell::Sign;
use crate::script::summary::{Behaviour, Summary, Use};

impl Follower<'_> {
    /// Python, JavaScript or other code that stands in a string.
    pub(super) fn follow_embedded(
        &mut self,
        origin: Origin<'_>,
        language: Language,
        code: &Value,
    ) -> Result<()> {
        let (query, mut reach) = (origin.query, Reach::default());
        let mut text = Value::default();
        for template in code.alternatives() {
            match template.pieces() {
                [Piece::Data(data)] if data.selection == Selection::Whole => {
                    reach.add_use(query, Ref::Run(Some(language), data.file.clone()));
                }
                _ => text.add(template.clone()),
            }
        }
        let text = resolve::fill_data(self.resolver, query, &text, &mut reach)?;
        if text.has_unknown() {
            reach.gaps.push(Cause::ComputedCode(query.excerpt()));
        }
        // Code that a program evaluates has that program's search folders already.
        let context = match query.context.module_folders.is_empty() {
            true => resolve::start_interpreter(self.resolver, query, language, None, &mut reach)?,
            false => Rc::clone(query.context),
        };
        self.add_reach(origin, reach)?;
        for template in text
            .alternatives()
            .iter()
            .filter(|it| it.pieces() != [Piece::Unknown])
        {
            let (text, holes) = Holes::cut(template);
            self.resolver
                .inputs
                .files
                .count_parsed(query.file, text.len())?;
            let program = Program {
                summary: &summaries::analyse(language, &text, None, ""),
                language,
                own_file: &Value::in_root(query.file),
                loaded: Loaded::Started,
                embedded: Some((query.line, &holes)),
            };
            self.follow_summary(origin.with_context(&context), &program)?;
        }
        Ok(())
    }

    /// The context after the program's own changes of folder, variables and search folders.
    pub(super) fn context_inside(
        &mut self,
        origin: Origin<'_>,
        program: &Program<'_>,
    ) -> Result<Rc<Context>> {
        let (summary, query, mut reach) = (program.summary, origin.query, Reach::default());
        let mut context = Rc::clone(query.context);

        for folder in &summary.working_folders {
            let target = resolve::fill_data(
                self.resolver,
                query,
                &self.filled(program, folder, &context),
                &mut reach,
            )?;
            let entered = resolve::entered(self.resolver.inputs.tree, &context.folder, &target)?;
            Rc::make_mut(&mut context).folder.add_all(&entered);
            if program.loaded == Loaded::Imported {
                reach.gaps.push(Cause::NotFollowed(
                    "changes the working folder for its importer",
                ));
            }
        }
        for (name, value) in &summary.variables {
            let mut value = self.filled(program, value, &context);
            if self.resolver.is_steering(name) {
                reach.add_use(
                    Query {
                        quote: name,
                        ..query
                    },
                    Ref::Variable(name.clone(), value.clone()),
                );
            }
            value.add_all(
                &self
                    .resolver
                    .variable(name, &context, program.own_file)
                    .unwrap_or_else(|| Value::text("")),
            );
            Rc::make_mut(&mut Rc::make_mut(&mut context).variables).insert(name.clone(), value);
        }
        context = self.with_module_folders(query.with_context(&context), program, &mut reach)?;
        self.add_reach(origin, reach)?;
        Ok(self.graph.share(&context).0)
    }

    pub(super) fn with_module_folders(
        &self,
        query: Query<'_>,
        program: &Program<'_>,
        reach: &mut Reach,
    ) -> Result<Rc<Context>> {
        let mut folders = Value::default();
        for folder in &program.summary.module_folders {
            folders.add_all(&resolve::fill_data(
                self.resolver,
                query,
                &self.filled(program, folder, query.context),
                reach,
            )?);
        }
        if folders.alternatives().is_empty() {
            return Ok(Rc::clone(query.context));
        }
        resolve::add_module_folders(self.resolver, query, program.language, &folders, reach)
    }

    pub(super) fn filled(&self, program: &Program<'_>, value: &Value, context: &Context) -> Value {
        let restored = program.embedded.map(|(_, holes)| holes.restore(value));
        self.resolver.fill_inputs(
            restored.as_ref().unwrap_or(value),
            context,
            program.own_file,
            program.loaded,
        )
    }

    pub(super) fn follow_summary(
        &mut self,
        origin: Origin<'_>,
        program: &Program<'_>,
    ) -> Result<()> {
        let (summary, file) = (program.summary, origin.query.file);
        let line_of = |line: u32| program.embedded.map_or(line, |(line, _)| line);
        for (line, cause) in &summary.gaps {
            self.gap(origin.node, file, line_of(*line), cause.clone())?;
        }
        self.observe(origin, summary, line_of);
        let mut context = self.context_inside(origin, program)?;
        if program.language == Language::Python {
            context = self.with_folders_from_imports(origin.with_context(&context), program)?;
        }
        self.check_sharing(origin.with_context(&context), program)?;
        let is_bundling = summary
            .uses
            .iter()
            .any(|used| imports_bundler(&used.reference));
        let (writes, others): (Vec<_>, Vec<_>) = summary
            .uses
            .iter()
            .partition(|it| matches!(it.reference, Ref::Write(_)));
        for used in writes.into_iter().chain(others) {
            let mut reference = used.reference.clone();
            for value in reference.values_mut() {
                *value = self.filled(program, value, &context);
            }
            if is_only_for_importers(summary, used, &reference) {
                continue;
            }
            if reference != used.reference {
                self.note_run_values(origin, &reference);
            }
            let quote = program
                .embedded
                .map_or_else(|| used.quote.clone(), |(_, holes)| holes.quote(&used.quote));
            let query = Query {
                file,
                line: line_of(used.line),
                quote: &quote,
                context: &context,
            };
            match &reference {
                // A file that is handed to a bundler or a compiler does not run.
                Ref::Mention(text)
                    if is_bundling
                        && Language::of_name(&text.quote()) == Some(Language::JavaScript) => {}
                Ref::Run(..) | Ref::Start(_) | Ref::Code(Language::Shell, _) => {
                    let context = Rc::new(context.for_new_process(vec![Argument::unknown()]));
                    self.follow_reference(
                        Origin {
                            query: query.with_context(&context),
                            ..origin
                        },
                        &reference,
                    )?;
                }
                _ => self.follow_reference(Origin { query, ..origin }, &reference)?,
            }
        }
        Ok(())
    }

    /// Code or a module's name that a variable has supplied must not be redacted.
    fn note_run_values(&mut self, origin: Origin<'_>, reference: &Ref) {
        let mut values = Vec::new();
        match reference {
            Ref::Start(start) => {
                values.extend(start.words.first());
                let gives_code =
                    |pair: &&[Value]| matches!(pair[0].as_text(), Some("-c" | "-e" | "-m"));
                values.extend(
                    start
                        .words
                        .windows(2)
                        .filter(gives_code)
                        .map(|pair| &pair[1]),
                );
            }
            Ref::Code(_, value)
            | Ref::Run(_, value)
            | Ref::Module(value)
            | Ref::Import(Import::Python { module: value, .. } | Import::JavaScript(value)) => {
                values.push(value)
            }
            _ => {}
        }
        let effects = self.graph.nodes[origin.node]
            .effects
            .get_or_insert_default();
        effects
            .signs
            .extend(values.into_iter().flat_map(Sign::of_run_value));
    }

    pub(super) fn observe(
        &mut self,
        origin: Origin<'_>,
        summary: &Summary,
        line_of: impl Fn(u32) -> u32,
    ) {
        if summary.behaviours.is_empty() || *origin.scope == Scope::Opaque {
            return;
        }
        let effects = self.graph.nodes[origin.node]
            .effects
            .get_or_insert_default();
        for (line, behaviour) in &summary.behaviours {
            match behaviour {
                Behaviour::UsesNetwork => effects.signs.push(Sign::Network),
                Behaviour::ReadsVariable(name) => {
                    effects.signs.push(Sign::ReadsVariable(name.clone()))
                }
                _ => effects.observations.push(Observation {
                    file: origin.query.file.to_owned(),
                    line: line_of(*line),
                    when: When::OnUse,
                    behaviour: behaviour.clone(),
                }),
            }
        }
    }

    /// A script often imports a module whose only job is to add to `sys.path`.
    pub(super) fn with_folders_from_imports(
        &mut self,
        origin: Origin<'_>,
        program: &Program<'_>,
    ) -> Result<Rc<Context>> {
        let mut context = Rc::clone(origin.query.context);
        if program.loaded == Loaded::Imported && !origin.query.file.ends_with("__main__.py") {
            return Ok(context);
        }
        for used in program
            .summary
            .uses
            .iter()
            .filter(|it| matches!(it.reference, Ref::Import(_)))
        {
            for target in resolve::resolve(self.resolver, origin.query, &used.reference)?.targets {
                let Target::Script { file, name, .. } = target else {
                    continue;
                };
                let summary = self.summaries.of_file(
                    self.resolver.inputs.files,
                    &file,
                    &name,
                    Language::Python,
                )?;
                let own_file = own_file(&file, &name);
                let module = Program {
                    summary: &summary,
                    own_file: &own_file,
                    loaded: Loaded::Imported,
                    embedded: None,
                    ..*program
                };
                // The module's own node has what loads from those folders unasked.
                context = self.with_module_folders(
                    origin.query.with_context(&context),
                    &module,
                    &mut Reach::default(),
                )?;
            }
        }
        Ok(self.graph.share(&context).0)
    }
}

/// Whether a start has a word that only an importer supplies, in a file that was not imported.
///
/// The word may also be one that is left out. So the start is dropped only if the same call has
/// another, with the same words before and after.
fn is_only_for_importers(summary: &Summary, used: &Use, filled: &Ref) -> bool {
    let (Ref::Start(start), Ref::Start(filled)) = (&used.reference, filled) else {
        return false;
    };
    let is_missing = |word: &Value| word.alternatives().is_empty();
    let Some(position) = filled.words.iter().position(is_missing) else {
        return false;
    };
    let (before, after) = (&start.words[..position], &start.words[position + 1..]);
    let is_from_importer = |word: &Value| *word == Value::of(Piece::Input(Input::FromImporter));
    let first = summary.uses.partition_point(|other| other.line < used.line);
    let mut neighbours = summary.uses[first..].iter().take(limits::ALTERNATIVES);
    is_from_importer(&start.words[position])
        && neighbours.any(|other| {
            other.line == used.line
                && other.quote == used.quote
                && matches!(&other.reference, Ref::Start(other)
                    if other.words.starts_with(before)
                        && other.words.ends_with(after)
                        && !other.words.iter().any(is_from_importer))
        })
}

/// Whether it imports a package that the program table knows to only inspect what it is given.
pub(super) fn imports_bundler(reference: &Ref) -> bool {
    let Ref::Import(Import::JavaScript(name)) = reference else {
        return false;
    };
    let name = name.quote();
    let package = name
        .trim_start_matches('@')
        .split('/')
        .next()
        .unwrap_or_default();
    package == "vite"
        || programs::find(package).is_some_and(|row| row.operands == [Operand::Inspects])
}
