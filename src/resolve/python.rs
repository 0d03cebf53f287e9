//! Resolves Python modules. The order of the search folders is ignored, so each match counts.

use super::folders;
use super::paths::{self, Found};
use super::reach::{Loaded, Query, Reach};
use super::resolver::Resolver;
use super::scripts;
use crate::detect::locate;
use crate::error::Result;
use crate::formats::text::excerpt;
use crate::limits;
use crate::reference::{Cause, Language, Piece, Template, Value};
use crate::script::code::is_python_standard_module;
use crate::tree::{Kind, Resolved, path};

/// The forms that Python loads in the place of a source file.
const COMPILED: &str = "*.{pyc,so,pyd}";

pub fn import(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    module: &Value,
    names: &[String],
    reach: &mut Reach,
) -> Result<()> {
    for template in module.alternatives() {
        let dots = template
            .leading_text()
            .bytes()
            .take_while(|byte| *byte == b'.')
            .count();
        let parts = template.without_start(dots).split(|c| c == '.');
        if template.has_unknown() || parts.len() > limits::NESTING {
            reach.gaps.push(Cause::ComputedCode(query.excerpt()));
        }
        let top = parts.first().and_then(Template::as_text);
        let is_standard = dots == 0 && top.is_some_and(is_python_standard_module);
        let roots = match dots {
            0 if is_standard || top.is_none() => query.context.module_folders.clone(),
            0 => all_roots(resolver, query)?,
            _ => Vec::from_iter(path::ancestors(query.file).nth(dots).map(str::to_owned)),
        };
        // An unknown name with no package before it could be any module at all.
        if dots == 0 && parts.first().is_some_and(Template::has_unknown) {
            continue;
        }
        let files = module_files(resolver, roots, &parts, names)?;
        if files.files().next().is_none() && dots == 0 && !is_standard && top != Some("") {
            reach.gaps.push(Cause::Package(excerpt(&parts[0].quote())));
        }
        add_modules(resolver, query, files, reach)?;
    }
    Ok(())
}

/// The search folders, and those where the project would be found if it is installed in place.
fn all_roots(resolver: &Resolver<'_>, query: Query<'_>) -> Result<Vec<String>> {
    let mut roots = folders::working_folders(resolver, query)?;
    roots.extend(
        paths::glob_in(resolver, &roots, "src")?
            .folders()
            .map(str::to_owned)
            .collect::<Vec<_>>(),
    );
    roots.extend(query.context.module_folders.iter().cloned());
    roots.sort();
    roots.dedup();
    Ok(roots)
}

pub fn add_modules(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    files: Resolved,
    reach: &mut Reach,
) -> Result<()> {
    if files.targets.is_empty() && files.links.is_empty() {
        return Ok(());
    }
    scripts::add_scripts(
        resolver,
        &Found::of(files),
        Some(Language::Python),
        Loaded::Imported,
        query.context,
        reach,
    )
}

/// The files of a dotted module, of every package on the way to it, and of those of `names` that
/// are modules in it.
pub fn module_files(
    resolver: &Resolver<'_>,
    roots: Vec<String>,
    parts: &[Template],
    names: &[String],
) -> Result<Resolved> {
    let (mut files, mut folders) = (Resolved::default(), roots);
    for part in parts.iter().take(limits::NESTING) {
        let name = if part.is_empty() {
            "__init__".to_owned()
        } else {
            as_glob(part)
        };
        let packages = add_module(resolver, &folders, &name, &mut files)?;
        if !part.is_empty() {
            folders = packages;
        }
    }
    // A package's `__all__` can name any of its modules, so a star stands for all of them.
    for name in names.iter().filter(|_| !folders.is_empty()) {
        add_module(resolver, &folders, name, &mut files)?;
    }
    Ok(files)
}

/// A file that is loaded by its path is taken from `__pycache__` too, if git supplies that folder.
pub fn add_cached_forms(resolver: &Resolver<'_>, files: &mut Resolved) -> Result<()> {
    let mut forms = Resolved::default();
    for file in files.files() {
        add_forms(
            resolver,
            &[path::parent(file).to_owned()],
            module_name(file),
            &mut forms,
        )?;
    }
    forms
        .targets
        .retain(|(file, _)| path::name(path::parent(file)) == "__pycache__");
    if !forms.targets.is_empty() {
        files.merge(forms);
    }
    Ok(())
}

fn as_glob(part: &Template) -> String {
    let mut glob = String::new();
    for piece in part.pieces() {
        match piece {
            Piece::Text(text) => glob.push_str(&text.replace(['/', '\\', '{', '['], "?")),
            _ if glob.ends_with('*') => {}
            _ => glob.push('*'),
        }
    }
    glob
}

/// Adds the files of one module in these folders. Gives its folders, if it is a package.
fn add_module(
    resolver: &Resolver<'_>,
    folders: &[String],
    name: &str,
    files: &mut Resolved,
) -> Result<Vec<String>> {
    add_forms(resolver, folders, name, files)?;
    let found = paths::glob_in(resolver, folders, name)?;
    let is_package = |folder: &&str| path::name(folder) != "__pycache__";
    let packages: Vec<String> = found
        .folders()
        .filter(is_package)
        .map(str::to_owned)
        .collect();
    if !packages.is_empty() {
        files.links.extend(found.links.iter().cloned());
        add_forms(resolver, &packages, "__init__", files)?;
    }
    Ok(packages)
}

/// Adds a module's source and its compiled forms. A cache that Python made here is not the repository's.
fn add_forms(
    resolver: &Resolver<'_>,
    folders: &[String],
    name: &str,
    files: &mut Resolved,
) -> Result<()> {
    let tree = resolver.inputs.tree;
    files.merge(paths::glob_in(resolver, folders, &format!("{name}.py"))?);
    let mut folders = folders.to_vec();
    let caches = paths::glob_in(resolver, &folders, "__pycache__")?;
    folders.extend(
        caches
            .folders()
            .filter(|cache| !tree.is_installed(cache))
            .map(str::to_owned),
    );
    let mut compiled = paths::glob_in(resolver, &folders, COMPILED)?;
    let is_of_module = |file: &str| crate::detect::glob(name, module_name(file));
    compiled
        .targets
        .retain(|(file, _)| is_of_module(file) || compiled.links.iter().any(|it| is_of_module(it)));
    if !compiled.targets.is_empty() {
        files.merge(compiled);
    }
    Ok(())
}

fn module_name(file: &str) -> &str {
    path::name(file).split('.').next().unwrap_or_default()
}

/// Adds the modules in a search folder that take the place of one of the standard library's. The
/// library imports its own modules by name, so any of them may be loaded.
pub fn add_shadows(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    folder: &str,
    reach: &mut Reach,
) -> Result<()> {
    let tree = resolver.inputs.tree;
    let entries = tree.folder(folder)?;
    tree.charge(entries.len() / 4)?;
    let mut files = Resolved::default();
    for (entry, kind) in entries.entries() {
        let name = module_name(entry);
        // Python tells names apart by letter case, on any file system.
        if is_python_standard_module(name) && (kind != Kind::Folder || name == entry) {
            add_module(resolver, &[folder.to_owned()], name, &mut files)?;
        }
    }
    add_modules(resolver, query, files, reach)
}

/// The folders of the virtual environments at and above these folders.
pub fn environments(resolver: &Resolver<'_>, folders: &[String]) -> Result<Vec<String>> {
    let tree = resolver.inputs.tree;
    let mut environments = Vec::new();
    for folder in folders::with_ancestors(folders) {
        environments.extend(
            locate(tree, std::slice::from_ref(&folder), ".venv")?
                .folders()
                .map(str::to_owned),
        );
        for sign in [
            "{venv,env,.env,.virtualenv}/{lib/*,lib}/site-packages",
            "{venv,env,.env,.virtualenv}/pyvenv.cfg",
        ] {
            for (found, _) in paths::glob_in(resolver, std::slice::from_ref(&folder), sign)?.targets
            {
                let name = path::below(&folder, &found).and_then(|it| it.split('/').next());
                environments.extend(name.map(|name| path::join(&folder, name)));
            }
        }
    }
    environments.sort();
    environments.dedup();
    Ok(environments)
}

/// A program in a virtual environment loads whatever is installed there, its `.pth` files first.
/// A commit lacks the environment, so its usual names count too.
pub fn note_environment<'p>(
    resolver: &Resolver<'_>,
    query: Query<'_>,
    program_folders: impl Iterator<Item = &'p str>,
    reach: &mut Reach,
) -> Result<()> {
    for programs in program_folders {
        let programs = &programs.replace('\\', "/");
        if !matches!(path::fold(path::name(programs)).as_ref(), "bin" | "scripts") {
            continue;
        }
        let environment = path::parent(programs);
        let marker = resolver
            .inputs
            .tree
            .resolve("", &path::join(environment, "pyvenv.cfg"))?;
        if path::name(environment).contains("venv") || marker.files().next().is_some() {
            reach.gaps.push(Cause::Package(query.excerpt()));
            break;
        }
    }
    Ok(())
}
