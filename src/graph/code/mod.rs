//! Follows commands and scripts until nothing new is reached.
//!
//! This file takes each job to its analyser. `launch` prepares a command from a setting,
//! `programs` follows the summary of a program that is not in shell, and `targets` turns what the resolver finds into further nodes.

mod launch;
mod programs;
mod sharing;
mod targets;

use std::collections::HashMap;
use std::rc::Rc;

use self::targets::Origin;
use super::config;
use super::inventory::{self, Execution};
use super::nodes::{Graph, Job, NodeId, Pending, Role, Scope, ScriptJob, SharedContext, UseJob};
use super::summaries::{Summaries, own_file};
use crate::detect::{Content, Extent, Mode, When};
use crate::error::Result;
use crate::graph::package::Package;

use crate::reference::{Argument, Cause, Context, Count, Gap, Language, Piece, Ref, Start, Value};
use crate::resolve::{self, Access, Loaded, Query, Reach, Resolver, ShellSurroundings};
use crate::script::Holes;
use crate::script::shell::{self, Work};
use crate::script::summary::Summary;

/// An installed file larger than this is a bundle, which includes little and is slow to read.
const LARGEST_OPAQUE_BYTES: u64 = 256 << 10;

pub fn follow_all(graph: &mut Graph, resolver: &Resolver<'_>) -> Result<()> {
    let mut follower = Follower {
        graph,
        resolver,
        summaries: Summaries::default(),
        modules: HashMap::new(),
        contexts_by_place: HashMap::new(),
        shared_variables: Vec::new(),
    };
    launch::follow_settings(&mut follower)?;
    loop {
        // An env file that a command loads sets variables for that command alone.
        config::read_pending(follower.graph, resolver.inputs)?;
        match follower.graph.pending_code.pop_front() {
            Some(Pending::Job(id, job)) => follower.perform(id, &job)?,
            Some(Pending::Use(entry, used, name)) => {
                launch::follow_use(&mut follower, entry, &used, &name)?;
            }
            None => return Ok(()),
        }
    }
}

struct Follower<'a> {
    graph: &'a mut Graph,
    resolver: &'a Resolver<'a>,
    summaries: Summaries,
    /// By real path, spelled path, language and the context of the importer.
    modules: HashMap<(String, String, Language, SharedContext), Rc<Module>>,
    /// For each script or line, in how many contexts it is followed.
    contexts_by_place: HashMap<(String, u32), usize>,
    /// The nodes for the variables that settings give to all commands, each with its project folder.
    shared_variables: Vec<(String, NodeId)>,
}

/// An imported file, with the real and the spelled path of each file that it imports in turn.
struct Module {
    summary: Rc<Summary>,
    imports: Vec<(String, String)>,
}

/// A program whose summary is being followed.
struct Program<'a> {
    summary: &'a Summary,
    language: Language,
    own_file: &'a Value,
    loaded: Loaded,
    /// For code in a string: the line of that string, and the holes in it.
    embedded: Option<(u32, &'a Holes)>,
}

impl Follower<'_> {
    fn perform(&mut self, id: NodeId, job: &Job) -> Result<()> {
        match job {
            Job::Config(_) => {}
            Job::Part { key, value, .. } => {
                self.graph.nodes[id].pinned =
                    Some(Extent::Parts([(key.clone(), value.clone())].into()));
            }
            Job::Sourced(file) => {
                self.pin_as_script(id, Scope::Everything);
                if let Content::Opaque(cause) = self.resolver.inputs.files.content(file)? {
                    self.gap(id, file, 0, cause)?;
                } else if Language::of_name(file) == Some(Language::Windows) {
                    self.gap(id, file, 0, Cause::SkimmedLanguage(Language::WINDOWS_NAME))?;
                }
            }
            Job::Script(script) => self.follow_script(id, script)?,
            Job::Use(used) => self.follow_use(id, used)?,
        }
        Ok(())
    }

    fn pin_as_script(&mut self, id: NodeId, scope: Scope) {
        self.graph.nodes[id].pinned = Some(Extent::Whole);
        self.graph.nodes[id].role = Role::Code {
            is_own_file: true,
            scope,
        };
    }

    fn gap(&mut self, id: NodeId, file: &str, line: u32, cause: Cause) -> Result<()> {
        let gap = Gap {
            file: file.to_owned(),
            line,
            cause,
        };
        let gaps = &mut self.graph.nodes[id].gaps;
        if gaps.last() != Some(&gap) {
            gaps.push(gap);
            self.graph.count_records(file, 1)?;
        }
        Ok(())
    }

    fn follow_script(&mut self, id: NodeId, job: &ScriptJob) -> Result<()> {
        let (files, file) = (self.resolver.inputs.files, job.file.as_str());
        self.pin_as_script(id, job.scope.clone());
        let bytes = match files.content(file)? {
            Content::Bytes(bytes) => bytes,
            Content::Opaque(cause) => return self.gap(id, file, 0, cause),
        };
        if self.resolver.inputs.tree.is_installed(file)
            && files.get(file)?.size > LARGEST_OPAQUE_BYTES
        {
            return Ok(());
        }
        let own_file = own_file(file, &job.name);
        let query = Query {
            file,
            line: 1,
            quote: &job.name,
            context: &job.context.0,
        };
        let origin = Origin::new(id, &job.scope, query);
        let mut context = Rc::clone(&job.context.0);
        if job.loaded == Loaded::Started && job.scope != Scope::Opaque {
            let mut reach = Reach::default();
            if let Some(words) = resolve::first_line_command(&bytes) {
                let mut words: Vec<Value> = words.iter().map(|word| Value::text(word)).collect();
                words.push(own_file.clone());
                words.extend(context.arguments.iter().map(|it| it.value.clone()));
                reach.add_use(
                    query,
                    Ref::Start(Start {
                        words,
                        ..Start::default()
                    }),
                );
            } else if job.language != Language::Shell
                && !bytes.starts_with(b"#!")
                && files.get(file)?.mode == Mode::Executable
            {
                // If it is started by its path, the shell runs it, whatever its name says.
                let as_shell = self
                    .surroundings(origin)
                    .script_file(file, Language::Shell)?;
                if as_shell
                    .is_some_and(|script| script.problem.is_none() && !script.body.is_empty())
                {
                    reach.gaps.push(Cause::NotFollowed(
                        "may run as shell code for lack of a #! line",
                    ));
                }
            }
            context = resolve::start_interpreter(
                self.resolver,
                query,
                job.language,
                Some(&own_file),
                &mut reach,
            )?;
            self.add_reach(origin, reach)?;
        }
        let origin = Origin::new(id, &job.scope, query.with_context(&context));
        if matches!(job.language, Language::Shell | Language::Windows) {
            if job.language == Language::Windows {
                self.gap(id, file, 0, Cause::SkimmedLanguage(Language::WINDOWS_NAME))?;
            }
            if let Some(script) = self.surroundings(origin).script_file(file, job.language)? {
                self.evaluate(origin, Work::Script(&script), &own_file, None)?;
            }
        }
        if job.language == Language::Shell {
            return Ok(());
        }
        let summary = self
            .summaries
            .of_file(files, file, &job.name, job.language)?;
        let program = Program {
            summary: &summary,
            language: job.language,
            own_file: &own_file,
            loaded: job.loaded,
            embedded: None,
        };
        self.follow_summary(origin, &program)
    }

    fn follow_use(&mut self, id: NodeId, job: &UseJob) -> Result<()> {
        self.graph.nodes[id].role = Role::Code {
            is_own_file: false,
            scope: job.scope.clone(),
        };
        let query = Query {
            file: &job.file,
            line: job.line,
            quote: &job.quote,
            context: &job.context.0,
        };
        let (origin, own_file) = (
            Origin::new(id, &job.scope, query),
            Value::in_root(&job.file),
        );
        if let Ref::Start(start) = &job.reference {
            return self.follow_start(origin, start, &own_file, None);
        }
        let mut reference = job.reference.clone();
        for value in reference.values_mut() {
            *value = self
                .resolver
                .fill_inputs(value, query.context, &own_file, Loaded::Started);
        }
        match &reference {
            Ref::Code(language @ (Language::Shell | Language::Windows), code) => self.evaluate(
                origin,
                Work::Code(job.line, *language, code, &job.quote),
                &own_file,
                None,
            ),
            Ref::Code(language, code) => self.follow_embedded(origin, *language, code),
            reference => self.follow_reference(origin, reference),
        }
    }

    /// The context in which a program starts, with its own folder and variables.
    fn context_of(
        &mut self,
        origin: Origin<'_>,
        start: &Start,
        own_file: &Value,
    ) -> Result<Rc<Context>> {
        let outer = origin.query.context;
        let fill = |value: &Value| {
            self.resolver
                .fill_inputs(value, outer, own_file, Loaded::Started)
        };
        let mut context = outer.for_new_process(Vec::new());
        let mut reach = Reach::default();
        if let Some(folder) = &start.folder {
            let folder =
                resolve::fill_data(self.resolver, origin.query, &fill(folder), &mut reach)?;
            context.folder = resolve::entered(self.resolver.inputs.tree, &context.folder, &folder)?;
        }
        for (name, value) in &start.variables {
            Rc::make_mut(&mut context.variables).insert(name.clone(), fill(value));
        }
        let context = Rc::new(context);
        for (name, _) in start
            .variables
            .iter()
            .filter(|(name, _)| self.resolver.is_steering(name))
        {
            let value = context.variables.get(name).cloned().unwrap_or_default();
            reach.add_use(
                Query {
                    quote: name,
                    ..origin.query.with_context(&context)
                },
                Ref::Variable(name.clone(), value),
            );
        }
        self.add_reach(origin, reach)?;
        Ok(context)
    }

    fn follow_start(
        &mut self,
        origin: Origin<'_>,
        start: &Start,
        own_file: &Value,
        entry: Option<inventory::Origin>,
    ) -> Result<()> {
        let context = self.context_of(origin, start, own_file)?;
        let fill = |value: &Value| {
            self.resolver
                .fill_inputs(value, &context, own_file, Loaded::Started)
        };
        let mut words = Vec::new();
        for word in &start.words {
            let value = fill(word);
            let count = if value.has_unknown() && value.alternatives().len() > 1 {
                Count::Any
            } else {
                Count::One
            };
            let quote = if word.has_piece(|it| matches!(it, Piece::Unknown | Piece::Data(_)))
                && entry.is_none()
            {
                origin.query.excerpt()
            } else {
                word.quote()
            };
            words.push((Argument { value, count }, quote));
        }
        let input = start.input.as_ref().map(fill);
        let work = Work::Command(origin.query.line, &words, input.as_ref());
        self.evaluate(origin.with_context(&context), work, own_file, entry)
    }

    fn surroundings<'s>(&'s self, origin: Origin<'s>) -> ShellSurroundings<'s> {
        let access = match origin.scope {
            Scope::Everything | Scope::AllButPrintedSource => Access::All,
            Scope::Skill(_) => Access::SourcedScripts,
            Scope::Opaque | Scope::Nothing => Access::None,
        };
        ShellSurroundings {
            resolver: self.resolver,
            query: origin.query,
            access,
        }
    }

    fn evaluate(
        &mut self,
        origin: Origin<'_>,
        work: Work<'_>,
        own_file: &Value,
        entry: Option<inventory::Origin>,
    ) -> Result<()> {
        let query = origin.query;
        let job = shell::Job {
            work,
            context: query.context,
            file: query.file.into(),
            own_file: own_file.clone(),
        };
        let mut evaluation = shell::evaluate(job, &self.surroundings(origin))?;
        for gap in evaluation.gaps {
            self.gap(origin.node, &gap.file, gap.line, gap.cause)?;
        }
        // What it writes comes first, since that tells state from input among what it reads.
        evaluation
            .references
            .sort_by_key(|it| !matches!(it.reference, Ref::Write(_)));
        for found in &evaluation.references {
            let query = Query {
                file: &found.file,
                line: found.line,
                quote: &found.quote,
                context: &found.context,
            };
            self.follow_reference(Origin { query, ..origin }, &found.reference)?;
        }
        self.graph
            .count_records(query.file, evaluation.invocations.len())?;
        let effects = self.graph.nodes[origin.node]
            .effects
            .get_or_insert_default();
        effects.signs.extend(evaluation.signs);
        for invocation in &evaluation.invocations {
            let packages = invocation.fetches.iter();
            effects.packages.extend(packages.filter_map(|it| {
                Package::new(it.registry, &it.name, &invocation.file, invocation.line)
            }));
        }
        if !evaluation.invocations.is_empty() && *origin.scope != Scope::Opaque {
            effects.execution = Some(Execution {
                file: query.file.to_owned(),
                when: When::OnUse,
                invocations: evaluation.invocations,
                entry,
            });
        }
        Ok(())
    }

    fn follow_reference(&mut self, origin: Origin<'_>, reference: &Ref) -> Result<()> {
        let reach = resolve::resolve(self.resolver, origin.query, reference)?;
        self.add_reach_of(origin, Some(reference), reach)
    }

    fn add_reach(&mut self, origin: Origin<'_>, reach: Reach) -> Result<()> {
        self.add_reach_of(origin, None, reach)
    }
}
