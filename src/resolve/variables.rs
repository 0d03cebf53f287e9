//! Variables that tell every program started from here where to find code.

use std::rc::Rc;

use super::folders;
use super::paths::{self, Purpose};
use super::reach::{Query, Reach, Target};
use super::resolver::Resolver;
use super::{python, scripts};
use crate::detect::schema::Effect;
use crate::detect::{Action, Mode, Place, Request, git_config_files};
use crate::error::Result;
use crate::reference::{Cause, Language, Project, Ref, Start, Template, Value};
use crate::tree::{Kind, Resolved, path};

/// What a folder of modules runs before anything imports from it.
const LOADED_FIRST: &str = "{sitecustomize.py,usercustomize.py,*customize/__init__.py,*customize.pyc,*customize*.so,*.pth,.zshenv}";
/// The variables that hold an interpreter's options.
const OPTIONS: [(&str, &str); 5] = [
    ("NODE_OPTIONS", "node"),
    ("NPM_CONFIG_NODE_OPTIONS", "node"),
    ("BUN_OPTIONS", "node"),
    ("RUBYOPT", "ruby"),
    ("PERL5OPT", "perl"),
];

pub fn steering(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    name: &str,
    value: &Value,
    reach: &mut Reach,
) -> Result<()> {
    if let Some((_, interpreter)) = OPTIONS
        .iter()
        .find(|(known, _)| known.eq_ignore_ascii_case(name))
    {
        add_options(query, interpreter, value, reach);
        return Ok(());
    }
    let catalog = resolver.inputs.catalog;
    for template in value.alternatives() {
        resolver.inputs.tree.charge(16)?;
        // With an unknown part it may be any value, also one that has the effect.
        let spelled = template.quote().replace('…', "$unknown");
        let value = Value::from(template.clone());
        match catalog.variable(name, &spelled).map(|(_, row)| row.effect) {
            _ if template.is_empty() => {}
            Some(Effect::Command) => reach.add_use(query, Ref::Code(Language::Shell, value)),
            Some(Effect::SearchPath) => {
                add_programs(resolver, query, &folders::list_entries(&value), reach)?
            }
            Some(Effect::Loader) => add_loaded(resolver, query, name, template, reach)?,
            Some(Effect::Config) => {
                reach.gaps.push(Cause::UnknownForm(name.to_owned()));
                scripts::operand(resolver, query, &value, reach)?;
                add_git_config(resolver, query, name, &value, reach)?;
            }
            _ => {}
        }
    }
    Ok(())
}

/// Has the config that a variable points git to read as if it were the project's own.
fn add_git_config(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    name: &str,
    place: &Value,
    reach: &mut Reach,
) -> Result<()> {
    // The name says whose reader it is, so any detector may ask for it.
    let Some(reader) = resolver.inputs.catalog.reader_named(0, Some("git.config")) else {
        return Ok(());
    };
    for inside in git_config_files(name) {
        let named = place.concat(&Value::text(&format!("/{inside}")));
        let found = paths::find(resolver, query, &named, Purpose::Guess)?;
        for file in reach.pass_links(&found.resolved)? {
            let folder = query.context.project.folder.clone();
            let plugin = Some(path::join(&folder, ".git"));
            let place = Place {
                name: file.clone(),
                project: Project { folder, plugin },
            };
            let request = Request::new(&file, Action::Read(reader), place);
            reach
                .targets
                .extend([Target::File(file), Target::Config(request)]);
        }
    }
    Ok(())
}

/// Follows the options as if the interpreter were started with them and with no code.
fn add_options(query: Query<'_>, interpreter: &str, options: &Value, reach: &mut Reach) {
    let context = Rc::new(query.context.for_new_process(Vec::new()));
    for template in options.alternatives() {
        let mut words = vec![Value::text(interpreter)];
        for word in template.split(|c| c.is_whitespace() || c == '"') {
            if !word.is_empty() {
                words.push(word.into());
            }
        }
        if words.len() > 1 {
            let start = Start {
                words,
                input: Some(Value::default()),
                ..Start::default()
            };
            reach.add_use(query.with_context(&context), Ref::Start(start));
        }
    }
}

/// Any file in a folder on the search path can stand in for a program of the user's.
fn add_programs(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    entries: &Value,
    reach: &mut Reach,
) -> Result<()> {
    let tree = resolver.inputs.tree;
    if entries.has_unknown() {
        reach.gaps.push(Cause::ComputedCode(query.excerpt()));
    }
    let found = paths::find(resolver, query, entries, Purpose::Guess)?;
    python::note_environment(
        resolver,
        query,
        found.spelled.iter().map(String::as_str),
        reach,
    )?;
    let folders: Vec<String> = found
        .folders()
        .into_iter()
        .filter(|it| !tree.is_installed(it))
        .collect();
    let mut listed = paths::glob_in(resolver, &folders, "*")?;
    listed.links.extend(
        found
            .resolved
            .links
            .into_iter()
            .filter(|link| !tree.is_installed(link)),
    );
    let mut programs = Resolved {
        targets: Vec::new(),
        ..listed.clone()
    };
    for (file, kind) in listed.targets {
        if kind != Kind::File || tree.is_installed(&file) {
            continue;
        }
        let runs_on_windows = matches!(
            path::extension(&file).as_str(),
            "exe" | "cmd" | "bat" | "ps1"
        );
        if runs_on_windows || resolver.inputs.files.get(&file)?.mode == Mode::Executable {
            programs.targets.push((file, kind));
        } else if !path::name(&file).contains('.') {
            // A checkout on Windows does not say whether it may be run.
            reach.targets.push(Target::File(file.clone()));
            programs.targets.extend(
                resolver
                    .inputs
                    .files
                    .passes(&file, |it| it.starts_with("#!"))?
                    .then_some((file, kind)),
            );
        }
    }
    scripts::add_handed_scripts(resolver, query, programs, reach)
}

/// The value is a file that programs load, a list of folders, or options that name either.
fn add_loaded(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    name: &str,
    value: &Template,
    reach: &mut Reach,
) -> Result<()> {
    if value.has_unknown() {
        reach.gaps.push(Cause::ComputedCode(query.excerpt()));
    }
    let mut entries: Value = value.split(|c| " :;=\"'".contains(c)).into_iter().collect();
    entries.add_all(&value.split(|c| c == ':' || c == ';').into_iter().collect());
    // The name of one file may hold any of those characters.
    entries.add(value.clone());
    let found = paths::find(resolver, query, &entries, Purpose::Guess)?;
    let folders = found.folders();
    let mut loaded = found.resolved;
    loaded.merge(paths::glob_in(resolver, &folders, LOADED_FIRST)?);
    if name.ends_with("LIBRARY_PATH") {
        loaded.merge(paths::glob_in(resolver, &folders, "*.{so,so.*,dylib}")?);
    }
    // These name a whole installation, or a shell's folder of start-up files.
    if !folders.is_empty() && !crate::reference::is_list_variable(name) {
        reach.gaps.push(Cause::UnknownForm(name.to_owned()));
    }
    scripts::add_handed_scripts(resolver, query, loaded, reach)
}
