//! Package scripts and mise's tasks. Only the entries that are called are pinned, since the rest of
//! their files changes daily.

use std::rc::Rc;

use super::folders;
use super::packages::{self, Manifest};
use super::paths::{self, Found, Purpose};
use super::reach::{Loaded, Query, Reach};
use super::resolver::Resolver;
use super::scripts;
use crate::detect::{expand_braces, glob, variables};
use crate::error::Result;
use crate::formats::{Node, ini, text};
use crate::reference::{
    Cause, Context, Fallback, Language, Piece, Ref, Start, Task, Template, Value,
};

/// The settings of npm and pnpm that make a script run in other packages.
const WORKSPACE_SETTINGS: [&str; 4] = ["workspaces", "workspace", "recursive", "filter"];
const MISE_CONFIGS: [&str; 3] = [
    "{,.,.config/}mise{,.local}.toml",
    "{,.,.config/}mise/config{,.local}.toml",
    "{,.,.config/}mise/conf.d/*.toml",
];
const MISE_TASK_FOLDERS: [&str; 5] = [
    "mise-tasks",
    ".mise-tasks",
    "mise/tasks",
    ".mise/tasks",
    ".config/mise/tasks",
];
const MISE_RUN_KEYS: [&str; 4] = ["run", "run_windows", "file", "shell"];
const MISE_DEPENDENCY_KEYS: [&str; 3] = ["depends", "depends_post", "wait_for"];

/// The globs that a task's name may be. Where it is unknown, that is a gap and every task may match.
fn name_patterns(query: Query<'_>, name: &Value, reach: &mut Reach) -> Vec<String> {
    if name.has_unknown() || folders::is_folder_unknown(query) {
        reach.gaps.push(Cause::ComputedCode(query.excerpt()));
    }
    let as_glob = |template: &Template| {
        let mut pattern = String::new();
        for piece in template.pieces() {
            pattern.push_str(if let Piece::Text(text) = piece {
                text
            } else {
                "*"
            });
        }
        pattern
    };
    name.alternatives().iter().map(as_glob).collect()
}

pub fn package_script(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    name: &Value,
    fallback: Fallback,
    reach: &mut Reach,
) -> Result<()> {
    let patterns = name_patterns(query, name, reach);
    let mut folders = folders::working_folders(resolver, query)?;
    if selects_workspaces(resolver, query, &folders)? {
        let workspaces = packages::selected_folders(resolver, &[])?;
        if workspaces.has_unknown() {
            reach.gaps.push(Cause::ComputedCode(query.excerpt()));
        }
        folders.extend(paths::find(resolver, query, &workspaces, Purpose::Guess)?.folders());
    }
    let mut manifests = Vec::new();
    for folder in &folders {
        manifests.extend(packages::nearest(resolver, folder, "package.json", reach)?);
        manifests.extend(packages::nearest(resolver, folder, "deno.json{,c}", reach)?);
    }
    // The user's own hook runs the script of whatever project is open.
    if manifests.is_empty() && resolver.inputs.tree.is_home() {
        reach.gaps.push(Cause::ComputedCode(query.excerpt()));
    }
    let mut has_script = false;
    for manifest in &manifests {
        for pattern in &patterns {
            has_script |= add_called_scripts(resolver, query, manifest, pattern, reach)?;
        }
    }
    if has_script {
        // The script's shell is looked for in `node_modules/.bin` too.
        packages::add_tracked_modules(resolver, &folders, reach)?;
    } else if fallback == Fallback::Program {
        let arguments = query.context.arguments.iter().map(|it| it.value.clone());
        let words = [name.clone()].into_iter().chain(arguments).collect();
        reach.add_use(
            query,
            Ref::Start(Start {
                words,
                ..Start::default()
            }),
        );
    } else if name.as_text() == Some("start") {
        packages::add_tracked_modules(resolver, &folders, reach)?;
        reach.add_use(
            query,
            Ref::Run(Some(Language::JavaScript), Value::text("server.js")),
        );
    }
    Ok(())
}

/// Whether a setting does what `--workspaces` or `--workspace` does, so that the script may run in any of them.
fn selects_workspaces(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    folders: &[String],
) -> Result<bool> {
    let own_file = Value::in_root(query.file);
    for key in WORKSPACE_SETTINGS {
        let name = format!("npm_config_{key}");
        for name in [name.to_uppercase(), name] {
            if resolver.variable(&name, query.context, &own_file).is_some() {
                return Ok(true);
            }
        }
    }
    let files = resolver.inputs.files;
    for file in paths::glob_in(resolver, &folders::with_ancestors(folders), ".npmrc")?.files() {
        let bytes = files.text_bytes(file)?.unwrap_or_default();
        files.count_parsed(file, bytes.len())?;
        let settings = ini::parse(&text::config(&bytes).text).root;
        let mut values = WORKSPACE_SETTINGS
            .iter()
            .filter_map(|key| settings.get(key));
        if values.any(|value| value.as_scalar() != Some("false")) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Adds the scripts that running `name` starts, its `pre` and `post` entries included. Says whether
/// there are any.
fn add_called_scripts(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    manifest: &Manifest,
    name: &str,
    reach: &mut Reach,
) -> Result<bool> {
    let mut context = query.context.in_folder(Value::in_root(&manifest.folder));
    context
        .program_folders
        .add(Template::in_root(&manifest.folder));
    let with_arguments = Rc::new(context.clone());
    let alone = Rc::new(context.for_new_process(Vec::new()));
    let mut has_script = false;
    for (table, entries) in manifest.document.root.entries() {
        if !["scripts", "tasks", "wireit"].contains(&table.as_str()) {
            continue;
        }
        resolver.inputs.tree.charge(entries.entries().len())?;
        for (entry, node) in entries.entries() {
            let is_around = |stage: &&str| {
                entry
                    .strip_prefix(stage)
                    .is_some_and(|rest| glob(name, rest))
            };
            let takes_arguments = glob(name, entry) && !context.arguments.is_empty();
            if !["", "pre", "post"].iter().any(is_around) {
                continue;
            }
            has_script = true;
            let written = node.to_string();
            reach.add_part(&manifest.file, &format!("{table}.{entry}"), written.clone());
            // A task of Deno or Wireit may be a map.
            let quote = node.get_text("command").unwrap_or(&written);
            let line = if takes_arguments {
                format!("{quote} \"$@\"")
            } else {
                quote.to_owned()
            };
            let context = if takes_arguments {
                &with_arguments
            } else {
                &alone
            };
            let place = Query {
                file: &manifest.file,
                line: node.line,
                quote,
                context,
            };
            reach.add_use(place, Ref::Code(Language::Shell, Value::text(&line)));
            for needed in node
                .get("dependencies")
                .into_iter()
                .flat_map(Node::items)
                .filter_map(Node::as_text)
            {
                let task = Task::PackageScript {
                    name: Value::text(needed),
                    fallback: Fallback::Nothing,
                };
                reach.add_use(place.with_context(&alone), Ref::Task(task));
            }
        }
    }
    Ok(has_script)
}

/// Follows `mise run NAME` into the config files and task folders at and above the working folder.
pub fn mise_task(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    name: &Value,
    reach: &mut Reach,
) -> Result<()> {
    let patterns = name_patterns(query, name, reach);
    for root in folders::with_ancestors(&folders::working_folders(resolver, query)?) {
        let context = Rc::new(
            query
                .context
                .in_folder(Value::in_root(&root))
                .for_new_process(Vec::new()),
        );
        let folder = std::slice::from_ref(&root);
        for config in MISE_CONFIGS.iter().flat_map(|config| expand_braces(config)) {
            // The detector's own reading pins a file that is too large or broken.
            for manifest in packages::manifests_in(resolver, &root, &config, &mut Reach::default())?
            {
                add_mise_tasks(resolver, &context, &manifest, &patterns, reach)?;
            }
        }
        for pattern in &patterns {
            for tasks in MISE_TASK_FOLDERS {
                for ending in ["", ".*", "/_default"] {
                    let files = paths::glob_in(
                        resolver,
                        folder,
                        &format!("{tasks}/{}{ending}", pattern.replace(':', "/")),
                    )?;
                    scripts::add_scripts(
                        resolver,
                        &Found::of(files),
                        None,
                        Loaded::Started,
                        &context,
                        reach,
                    )?;
                }
            }
        }
    }
    Ok(())
}

fn add_mise_tasks(
    resolver: &Resolver<'_>,
    context: &Rc<Context>,
    config: &Manifest,
    names: &[String],
    reach: &mut Reach,
) -> Result<()> {
    let root = &config.document.root;
    if root
        .get("task_config")
        .is_some_and(|it| it.get("includes").is_some())
    {
        config.pinned("task_config", reach);
        reach
            .gaps
            .push(Cause::RunsProject(format!("mise run {}", names.join(" "))));
    }
    for (key, task) in root.get("tasks").into_iter().flat_map(Node::entries) {
        resolver.inputs.tree.charge(names.len())?;
        let aliases = task
            .get("alias")
            .into_iter()
            .flat_map(Node::items)
            .filter_map(Node::as_text);
        if !aliases
            .chain([key.as_str()])
            .any(|known| names.iter().any(|name| glob(name, known)))
        {
            continue;
        }
        reach.add_part(&config.file, &format!("tasks/{key}"), task.exact());
        let mut context = Rc::clone(context);
        if let Some(folder) = task.get_text("dir") {
            let (catalog, own_file) = (resolver.inputs.catalog, Value::in_root(&config.file));
            let target = variables::expand(
                catalog,
                folder,
                &context.project,
                &own_file,
                variables::Others::StayText,
            );
            Rc::make_mut(&mut context).folder =
                folders::entered(resolver.inputs.tree, &context.folder, &target)?;
        }
        let place = Query {
            file: &config.file,
            line: task.line,
            quote: key,
            context: &context,
        };
        let mut steps: Vec<&Node> = MISE_RUN_KEYS
            .iter()
            .filter_map(|key| task.get(key))
            .flat_map(Node::items)
            .collect();
        steps.extend(task.items().iter().filter(|_| !task.is_map()));
        let mut needed: Vec<&Node> = MISE_DEPENDENCY_KEYS
            .iter()
            .filter_map(|key| task.get(key))
            .collect();
        for step in steps {
            match step.as_text() {
                Some(line) => reach.add_use(place, Ref::Code(Language::Shell, Value::text(line))),
                None => needed.push(step),
            }
        }
        for node in needed {
            node.each(&mut |node| {
                if let Some(name) = node
                    .as_text()
                    .and_then(|call| call.split_whitespace().next())
                {
                    reach.add_use(place, Ref::Task(Task::Mise(Value::text(name))));
                }
            });
        }
    }
    Ok(())
}
