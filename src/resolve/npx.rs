//! What a package runner takes from the repository, and what installing that runs.

use std::rc::Rc;

use super::folders;
use super::node;
use super::packages::{self, Manifest};
use super::paths::{self, Purpose};
use super::programs::{add_bin, add_started, declared_bin};
use super::reach::{Query, Reach};
use super::resolver::Resolver;
use crate::detect::locate;
use crate::error::Result;
use crate::formats::Node;
use crate::formats::npm_spec::{self, Source};
use crate::reference::{Cause, Fallback, Ref, Task, Template, Value};

/// The scripts that npm runs when it installs a folder. Their `pre` and `post` entries count too.
const INSTALL_SCRIPTS: [&str; 2] = ["install", "prepare"];

/// `npx NAME` prefers the repository's own package of that name to the registry's.
pub fn package(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    word: &Value,
    reach: &mut Reach,
) -> Result<()> {
    for template in word.alternatives() {
        let text = template.leading_text();
        let spec = npm_spec::parse(text);
        if let Source::Local(written) = spec.source {
            // Other package managers take the path as it is written.
            let mut path = Value::from(template.without_start(text.len() - written.len()));
            if template.as_text().is_some() {
                path.add(Template::text(&npm_spec::local_path(written)));
            }
            add_local(resolver, query, &path, reach)?;
        } else if template.is_absolute() {
            add_local(resolver, query, &template.clone().into(), reach)?;
        } else if template.as_text().is_some() {
            add_named(resolver, query, spec.name.unwrap_or(text), reach)?;
        }
    }
    if !reach.has_script() {
        reach.gaps.push(Cause::PackageProgram(query.excerpt()));
    }
    Ok(())
}

/// A folder or an archive that is given by its path.
fn add_local(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    path: &Value,
    reach: &mut Reach,
) -> Result<()> {
    // Some releases start from the folder of the nearest manifest.
    let mut bases = query.context.folder.clone();
    for folder in folders::working_folders(resolver, query)? {
        for manifest in packages::nearest(resolver, &folder, "package.json", &mut Reach::default())?
        {
            bases.add(Template::in_root(&manifest.folder));
        }
    }
    let found = paths::find_from(resolver, query, &bases, path, Purpose::Guess)?;
    for folder in found.folders() {
        for manifest in packages::manifests_in(resolver, &folder, "package.json", reach)? {
            add_every_bin(resolver, query, &manifest, reach)?;
            add_install(resolver, query, &manifest, reach)?;
        }
    }
    if path
        .alternatives()
        .iter()
        .any(|it| npm_spec::is_archive(it.trailing_text()))
    {
        reach.gaps.push(Cause::PackageProgram(query.excerpt()));
        return reach.add_files(&found.resolved);
    }
    let files = node::module_files(resolver, query, &query.context.folder, path, reach)?;
    add_started(resolver, query, files, None, reach)
}

/// All of a package's programs go on the search path, and `--package` lets the command be any of them.
fn add_every_bin(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    manifest: &Manifest,
    reach: &mut Reach,
) -> Result<()> {
    let folder = std::slice::from_ref(&manifest.folder);
    if let Some(bin) = manifest.pinned("bin", reach) {
        manifest.pinned("name", reach);
        let named = bin.entries().iter().map(|(_, file)| file);
        for file in named.chain(bin.items()).filter_map(Node::as_text) {
            add_started(
                resolver,
                query,
                locate(resolver.inputs.tree, folder, file)?,
                None,
                reach,
            )?;
        }
    } else if let Some(bins) = manifest
        .document
        .root
        .get("directories")
        .and_then(|it| it.get_text("bin"))
    {
        manifest.pinned("directories", reach);
        let files = paths::glob_in(resolver, folder, &format!("{bins}/**/*"))?;
        add_started(resolver, query, files, None, reach)?;
    }
    Ok(())
}

fn add_install(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    manifest: &Manifest,
    reach: &mut Reach,
) -> Result<()> {
    let context = query.context.for_new_process(Vec::new());
    let context = Rc::new(context.in_folder(Value::in_root(&manifest.folder)));
    for script in INSTALL_SCRIPTS {
        let task = Task::PackageScript {
            name: Value::text(script),
            fallback: Fallback::Nothing,
        };
        reach.add_use(query.with_context(&context), Ref::Task(task));
    }
    // With this file and no install script, npm builds the package.
    let build = paths::glob_in(
        resolver,
        std::slice::from_ref(&manifest.folder),
        "binding.gyp",
    )?;
    if build.files().next().is_some() {
        reach.gaps.push(Cause::RunsProject("node-gyp".to_owned()));
    }
    reach.add_files(&build)
}

fn add_named(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    name: &str,
    reach: &mut Reach,
) -> Result<()> {
    let folders = folders::working_folders(resolver, query)?;
    for manifest in packages::all_above(resolver, &folders, "package.json", &mut Reach::default())?
    {
        // To run the project's own program, npx first installs the project.
        if declared_bin(&manifest, name).is_some() {
            add_bin(resolver, query, &manifest, name, reach)?;
            add_install(resolver, query, &manifest, reach)?;
        }
    }
    packages::add_tracked_modules(resolver, &folders, reach)?;
    let has_name = |it: &Manifest| it.package_name() == Some(name);
    for manifest in packages::local_packages(resolver, &folders, has_name, reach)? {
        add_bin(resolver, query, &manifest, name, reach)?;
    }
    let stores = paths::glob_in(resolver, &folders::with_ancestors(&folders), "node_modules")?;
    let stores: Vec<String> = stores.folders().map(str::to_owned).collect();
    for folder in locate(resolver.inputs.tree, &stores, name)?.folders() {
        if !resolver.inputs.tree.is_installed(folder) {
            for manifest in packages::manifests_in(resolver, folder, "package.json", reach)? {
                add_bin(resolver, query, &manifest, name, reach)?;
            }
        }
    }
    Ok(())
}
