//! Programs that are started by name: whether the repository supplies them, and their own files.

use std::rc::Rc;

use super::folders;
use super::packages::{self, Manifest};
use super::paths::{self, Found, Purpose};
use super::reach::{Loaded, Query, Reach, Target};
use super::resolver::Resolver;
use super::{interpreters, scripts, windows};
use crate::detect::locate;
use crate::error::Result;
use crate::formats::Node;
use crate::formats::text::{self, excerpt};
use crate::programs::{self, program_name, without_version};
use crate::reference::{Cause, Language, Piece, Ref, ToolFiles, Value, is_script_name};
use crate::tree::path;

const ENTRY_POINTS: [&[&str]; 3] = [
    &["project", "scripts"],
    &["project", "gui-scripts"],
    &["tool", "poetry", "scripts"],
];

pub fn program(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    name: &str,
    reach: &mut Reach,
) -> Result<()> {
    let tree = resolver.inputs.tree;
    let (name, is_known) = (
        without_version(name),
        programs::find(&program_name(name)).is_some(),
    );
    let search_path = folders::listed_folders(resolver, query, "PATH");
    let mut found = paths::find_from(
        resolver,
        query,
        &search_path,
        &Value::text(name),
        Purpose::Guess,
    )?
    .resolved;

    let package_folders = paths::find(
        resolver,
        query,
        &query.context.program_folders,
        Purpose::Guess,
    )?
    .folders();
    if !package_folders.is_empty() {
        let bins = paths::glob_in(
            resolver,
            &folders::with_ancestors(&package_folders),
            "node_modules/.bin",
        )?;
        let mut installed = locate(
            tree,
            &bins.folders().map(str::to_owned).collect::<Vec<_>>(),
            name,
        )?;
        // The link to a workspace's program is the package manager's work, and no commit has it.
        if installed.files().all(|file| !tree.is_installed(file)) {
            installed.links.retain(|link| !tree.is_installed(link));
        }
        found.merge(installed);
        packages::add_tracked_modules(resolver, &package_folders, reach)?;
        for manifest in packages::local_packages(
            resolver,
            &package_folders,
            |it| declared_bin(it, name).is_some(),
            reach,
        )? {
            add_bin(resolver, query, &manifest, name, reach)?;
        }
    }
    if found.files().any(|file| tree.is_installed(file)) {
        reach.gaps.push(Cause::PackageProgram(name.to_owned()));
    }
    add_started(resolver, query, found, None, reach)?;
    if !is_known {
        // The project may be installed in place, and then its own commands are on the search path.
        add_entry_points(resolver, query, name, reach)?;
        add_own_bin(resolver, query, name, reach)?;
        if !reach.has_script() && !is_script_name(name) {
            reach.gaps.push(Cause::UnknownProgram(excerpt(name)));
        }
    }
    // These come last, since they say nothing of what other systems run.
    windows::add_with_endings(resolver, query, &search_path, &Value::text(name), reach)?;
    windows::add_stand_ins(resolver, query, name, reach)
}

pub fn add_started(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    files: crate::tree::Resolved,
    language: Option<Language>,
    reach: &mut Reach,
) -> Result<()> {
    if files.targets.is_empty() && files.links.is_empty() {
        return Ok(());
    }
    let context = Rc::new(
        query
            .context
            .for_new_process(query.context.arguments.clone()),
    );
    scripts::add_scripts(
        resolver,
        &Found::of(files),
        language,
        Loaded::Started,
        &context,
        reach,
    )
}

/// Follows the module behind a command that `pyproject.toml` declares.
fn add_entry_points(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    name: &str,
    reach: &mut Reach,
) -> Result<()> {
    let folders = folders::working_folders(resolver, query)?;
    for manifest in
        packages::all_above(resolver, &folders, "pyproject.toml", &mut Reach::default())?
    {
        for route in ENTRY_POINTS {
            let table = route
                .iter()
                .try_fold(&manifest.document.root, |node, key| node.get(key));
            let Some(entry) = table.and_then(|table| table.get(name)) else {
                continue;
            };
            reach.add_part(
                &manifest.file,
                &format!("{}/{name}", route.join("/")),
                entry.exact(),
            );
            let target = entry.to_string();
            let module = target.split(':').next().unwrap_or_default();
            interpreters::run_declared(resolver, query, &manifest.folder, module, reach)?;
        }
    }
    Ok(())
}

/// The file behind a command that `package.json` declares.
pub fn declared_bin<'m>(manifest: &'m Manifest, name: &str) -> Option<&'m str> {
    let bin = manifest.document.root.get("bin")?;
    let is_package = manifest
        .package_name()
        .is_some_and(|own| path::name(own) == path::name(name));
    // A package with one program runs that, whatever it is named.
    let only = match bin.entries() {
        [(_, file)] => file.as_text(),
        _ => bin.as_text(),
    };
    bin.get_text(name).or(only.filter(|_| is_package))
}

pub fn add_bin(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    manifest: &Manifest,
    name: &str,
    reach: &mut Reach,
) -> Result<()> {
    let Some(file) = declared_bin(manifest, name) else {
        return Ok(());
    };
    manifest.pinned("name", reach);
    manifest.pinned("bin", reach);
    let found = locate(
        resolver.inputs.tree,
        std::slice::from_ref(&manifest.folder),
        file,
    )?;
    add_started(resolver, query, found, None, reach)
}

fn add_own_bin(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    name: &str,
    reach: &mut Reach,
) -> Result<()> {
    let folders = folders::working_folders(resolver, query)?;
    for manifest in packages::all_above(resolver, &folders, "package.json", &mut Reach::default())?
    {
        add_bin(resolver, query, &manifest, name, reach)?;
    }
    Ok(())
}

/// A container or a package runner runs the project when it is handed a folder of it.
pub fn mount(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    path: &Value,
    reach: &mut Reach,
) -> Result<()> {
    // A bare word is the name of a package or of a volume.
    if !path.has_piece(|piece| !matches!(piece, Piece::Text(text) if !text.contains(['.', '/']))) {
        return Ok(());
    }
    let found = paths::find(resolver, query, path, Purpose::Guess)?.resolved;
    if found.folders().next().is_some() {
        reach.gaps.push(Cause::RunsProject(query.excerpt()));
    }
    scripts::add_operands(resolver, query, &found, reach)
}

pub fn tool_files(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    files: &ToolFiles,
    reach: &mut Reach,
) -> Result<()> {
    let folders = folders::with_ancestors(&folders::working_folders(resolver, query)?);
    let matching = |glob: &String| paths::glob_in(resolver, &folders, glob);
    for glob in &files.pinned {
        for file in reach.pass_links(&matching(glob)?)? {
            add_commands(resolver, query, &file, &files.command_keys, reach)?;
            if crate::formats::secrets::is_env_file(&file) {
                scripts::add_env_file(resolver, query, &file, reach);
            } else {
                reach.targets.push(Target::File(file));
            }
        }
    }
    for glob in &files.code {
        scripts::add_handed_scripts(resolver, query, matching(glob)?, reach)?;
    }
    for glob in &files.plugin_lists {
        for file in matching(glob)?.files() {
            add_plugins(resolver, query, file, reach)?;
        }
    }
    for glob in &files.generated {
        for file in matching(glob)?.files() {
            reach.add_part(file, "is there", "true".to_owned());
            reach.gaps.push(Cause::Package(file.to_owned()));
        }
    }
    for glob in &files.settings {
        reach.targets.extend(
            matching(glob)?
                .files()
                .map(|file| Target::Settings(file.to_owned())),
        );
    }
    if files.python_build {
        add_python_build(resolver, query, &folders, reach)
    } else {
        Ok(())
    }
}

/// Follows the command lines that a tool's config holds under these keys.
fn add_commands(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    file: &str,
    keys: &[String],
    reach: &mut Reach,
) -> Result<()> {
    if keys.is_empty() {
        return Ok(());
    }
    let Some(document) = resolver.document(file)? else {
        return Ok(());
    };
    let context = Rc::new(query.context.in_folder(Value::in_root(path::parent(file))));
    document.root.each(&mut |node| {
        let values = node.entries().iter().filter(|(key, _)| keys.contains(key));
        let mut lines = Vec::new();
        for (_, value) in values {
            lines.extend(value.items());
            // A map gives each of its commands a name.
            lines.extend(value.entries().iter().flat_map(|(_, named)| named.items()));
        }
        for line in lines {
            if let Some(quote) = line.as_text() {
                let place = Query {
                    file,
                    line: line.line,
                    quote,
                    context: &context,
                };
                reach.add_use(place, Ref::Code(Language::Shell, Value::text(quote)));
            }
        }
    });
    Ok(())
}

/// Follows the plugins that a tool's settings name. The settings stay unpinned: another plugin is another pin.
fn add_plugins(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    file: &str,
    reach: &mut Reach,
) -> Result<()> {
    let Some(bytes) = resolver.inputs.files.text_bytes(file)? else {
        return Ok(());
    };
    resolver.inputs.files.count_parsed(file, bytes.len())?;
    let context = Rc::new(query.context.in_folder(Value::in_root(path::parent(file))));
    let mut lists_plugins = false;
    // What Bun loads only for tests comes under `[test]`.
    for line in text::config(&bytes)
        .text
        .lines()
        .filter(|it| !it.is_empty())
    {
        if line.trim() == "[test]" {
            break;
        }
        lists_plugins = line.starts_with("plugins")
            || line.starts_with("preload")
            || lists_plugins && line.starts_with(' ');
        for word in line.split(|c: char| c.is_whitespace() || "=\"',:[]".contains(c)) {
            if is_script_name(word) && (lists_plugins || word.starts_with("./")) {
                scripts::mention(
                    resolver,
                    query.with_context(&context),
                    &Value::text(word),
                    reach,
                )?;
            }
        }
    }
    Ok(())
}

/// uv builds the project before it runs anything in it.
fn add_python_build(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    folders: &[String],
    reach: &mut Reach,
) -> Result<()> {
    for manifest in packages::all_above(resolver, folders, "pyproject.toml", &mut Reach::default())?
    {
        let folder = std::slice::from_ref(&manifest.folder);
        reach.add_files(&paths::glob_in(
            resolver,
            folder,
            "{setup,hatch_build,pdm_build}.py",
        )?)?;
        let Some(system) = manifest.document.root.get("build-system") else {
            continue;
        };
        let backend = system
            .get_text("build-backend")
            .and_then(|name| name.split(':').next());
        for inside in system
            .get("backend-path")
            .into_iter()
            .flat_map(Node::items)
            .filter_map(Node::as_text)
        {
            manifest.pinned("build-system", reach);
            for root in locate(resolver.inputs.tree, folder, inside)?.folders() {
                interpreters::run_declared(
                    resolver,
                    query,
                    root,
                    backend.unwrap_or_default(),
                    reach,
                )?;
            }
        }
    }
    Ok(())
}
