//! Running, reading and writing a file that is named by its path.

use std::rc::Rc;

use super::folders;
use super::paths::{self, Found, Purpose};
use super::reach::{Loaded, Query, Reach, Target};
use super::resolver::Resolver;
use super::{node, python, scripts, session, windows};
use crate::error::Result;
use crate::formats::secrets::is_private_file;
use crate::formats::text::excerpt;
use crate::formats::url;
use crate::reference::{
    Cause, Language, Piece, Template, Value, is_package_list, is_script_name, session_file,
};
use crate::script::shell::Sign;
use crate::tree::path;

/// What Windows adds to a name that it does not find as it is.
const WINDOWS_ENDINGS: [&str; 4] = [".ps1", ".cmd", ".bat", ".psm1"];

pub fn run(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    language: Option<Language>,
    file: &Value,
    reach: &mut Reach,
) -> Result<()> {
    let spelled = file.quote();
    if url::is_web(&spelled) || spelled.starts_with("npm:") || spelled.starts_with("jsr:") {
        reach.gaps.push(Cause::PackageProgram(query.excerpt()));
        // To a shell it is a path like any other.
        if !paths::find(resolver, query, file, Purpose::Guess)?.has_files() {
            return Ok(());
        }
    }
    let mut found = paths::find(resolver, query, file, Purpose::Run)?;
    if !found.has_files() {
        add_implied(resolver, query, language, file, &mut found, reach)?;
    }
    if language == Some(Language::Python) {
        python::add_cached_forms(resolver, &mut found.resolved)?;
    }
    found.add_run_gaps(query, reach);
    python::note_environment(resolver, query, found.spelled_folders(), reach)?;
    if language.is_none() {
        windows::add_with_endings(resolver, query, &query.context.folder, file, reach)?;
    }
    let context = Rc::new(
        query
            .context
            .for_new_process(query.context.arguments.clone()),
    );
    scripts::add_scripts(resolver, &found, language, Loaded::Started, &context, reach)?;
    scripts::named_siblings(resolver, query, &found.resolved, reach)
}

/// The files that an interpreter runs when there is none of exactly that name.
fn add_implied(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    language: Option<Language>,
    file: &Value,
    found: &mut Found,
    reach: &mut Reach,
) -> Result<()> {
    let endings: &[&str] = match language {
        Some(Language::JavaScript) => {
            found.resolved.merge(node::module_files(
                resolver,
                query,
                &query.context.folder,
                file,
                reach,
            )?);
            return Ok(());
        }
        Some(Language::Python) => {
            // A folder's `__main__` is imported as a module, so a compiled form may stand in for it.
            let main = [Template::text("__main__")];
            found
                .resolved
                .merge(python::module_files(resolver, found.folders(), &main, &[])?);
            &["/__main__.py"]
        }
        _ if path::extension(&file.quote()).is_empty() && !file.has_unknown() => &WINDOWS_ENDINGS,
        _ => &[],
    };
    for ending in endings {
        let implied = paths::find(
            resolver,
            query,
            &file.concat(&Value::text(ending)),
            Purpose::Guess,
        )?;
        found.resolved.merge(implied.resolved);
    }
    Ok(())
}

/// Without a slash in the name, a shell looks along the search path first.
pub fn find_sourced(resolver: &Resolver<'_>, query: Query<'_>, file: &Value) -> Result<Found> {
    let mut found = paths::find(resolver, query, file, Purpose::Run)?;
    if file.as_text().is_some_and(|name| !name.contains('/')) {
        let folders = folders::listed_folders(resolver, query, "PATH");
        found
            .resolved
            .merge(paths::find_from(resolver, query, &folders, file, Purpose::Guess)?.resolved);
    }
    Ok(found)
}

pub fn source(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    file: &Value,
    reach: &mut Reach,
) -> Result<()> {
    let found = find_sourced(resolver, query, file)?;
    found.add_run_gaps(query, reach);
    python::note_environment(resolver, query, found.spelled_folders(), reach)?;
    for file in reach.pass_links(&found.resolved)? {
        if resolver.inputs.tree.is_installed(&file) {
            reach.gaps.push(Cause::PackageProgram(query.excerpt()));
        }
        reach.targets.push(Target::Sourced(file));
    }
    Ok(())
}

pub fn read(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    file: &Value,
    reach: &mut Reach,
) -> Result<()> {
    // A manifest changes with every dependency. What is taken from one is pinned where it is used.
    let (lists, others): (Vec<&Template>, Vec<&Template>) = file
        .alternatives()
        .iter()
        .partition(|it| is_package_list(it.trailing_text()));
    if let Some(list) = lists.first() {
        reach.gaps.push(Cause::ReadsProject(excerpt(path::name(
            list.trailing_text(),
        ))));
    }
    read_files(
        resolver,
        query,
        &others.into_iter().cloned().collect(),
        reach,
    )
}

fn read_files(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    file: &Value,
    reach: &mut Reach,
) -> Result<()> {
    let is_git = |name: &str| name.split('/').any(|part| part == ".git");
    let mut wanted = Value::default();
    for template in file.alternatives() {
        let spelled = template.quote();
        if is_git(&spelled) {
            // Git rewrites its own files all the time.
            reach.gaps.push(Cause::ReadsProject(".git".to_owned()));
        } else {
            reach
                .signs
                .extend(is_private_file(&spelled).then_some(Sign::ReadsPrivateFile));
            wanted.add(template.clone());
        }
    }
    let found = paths::find(resolver, query, &wanted, Purpose::Read)?;
    found.add_read_gaps(query, reach);
    reach.add_files(&found.resolved)
}

pub fn read_all(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    path: &Value,
    reach: &mut Reach,
) -> Result<()> {
    read(resolver, query, path, reach)?;
    let below = Value::from(Template::text("/**/*").globbed());
    let named: Value = path
        .alternatives()
        .iter()
        .filter(|it| !it.is_empty())
        .cloned()
        .collect();
    read_files(resolver, query, &named.concat(&below), reach)
}

pub fn env_file(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    file: &Value,
    reach: &mut Reach,
) -> Result<()> {
    let found = paths::find(resolver, query, file, Purpose::Read)?;
    found.add_read_gaps(query, reach);
    for file in reach.pass_links(&found.resolved)? {
        scripts::add_env_file(resolver, query, &file, reach);
    }
    Ok(())
}

pub fn write(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    file: &Value,
    reach: &mut Reach,
) -> Result<()> {
    let catalog = resolver.inputs.catalog;
    let is_known = |piece: &Piece| matches!(piece, Piece::Text(_) | Piece::Root | Piece::Home);
    for template in file.alternatives() {
        if *template == session_file() {
            session::write(resolver, query, reach)?;
        }
        if !template.pieces().iter().all(is_known) {
            reach.signs.extend(
                (template.pieces().first() == Some(&Piece::Home)).then_some(Sign::WritesOutside),
            );
            continue;
        }
        let found = paths::find(resolver, query, &template.clone().into(), Purpose::Guess)?;
        if let Some(place) = found.outside().filter(|place| !place.starts_with("/tmp/")) {
            reach.signs.push(Sign::WritesOutside);
            if place.starts_with("~/") && catalog.reads_path(&place[2..]) {
                reach.signs.push(Sign::WritesAgentConfig);
            }
        }
        // Only the likeliest folder counts, or any log would seem to lie in an agent's folder.
        if let Some(written) = found.spelled.first() {
            resolver.inputs.tree.charge(8 + written.len() / 8)?;
            reach.signs.extend(
                catalog
                    .reads_path(written)
                    .then_some(Sign::WritesAgentConfig),
            );
            // An interpreter may pick such a file up though nothing names it.
            if is_script_name(written) {
                reach.gaps.push(Cause::Generated(written.clone()));
            }
        }
        reach.writes.extend(found.spelled);
    }
    Ok(())
}
