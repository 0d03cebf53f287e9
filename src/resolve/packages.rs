//! The `package.json` files of a repository, its workspaces, and what it supplies in `node_modules`.

use std::rc::Rc;

use super::folders;
use super::paths;
use super::reach::{Reach, Target};
use super::resolver::Resolver;
use crate::detect::{glob, locate};
use crate::error::Result;
use crate::formats::npm_spec::{self, Source};
use crate::formats::{Document, Node};
use crate::reference::{Cause, Template, Value};
use crate::tree::{Kind, Tracking, path};

/// A manifest that was read in order to resolve something.
pub struct Manifest {
    /// The real path.
    pub file: String,
    /// The folder in which it was looked for.
    pub folder: String,
    pub document: Rc<Document>,
}

impl Manifest {
    /// Gives a key's value, and pins it.
    pub fn pinned(&self, key: &str, reach: &mut Reach) -> Option<&Node> {
        let node = self
            .document
            .root
            .entries()
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, node)| node)?;
        reach.add_part(&self.file, key, node.exact());
        Some(node)
    }

    pub fn package_name(&self) -> Option<&str> {
        self.document.root.get_text("name")
    }
}

/// The manifests of this name in one folder. One that cannot be read is pinned whole, as a gap.
pub fn manifests_in(
    resolver: &Resolver<'_>,
    folder: &str,
    name: &str,
    reach: &mut Reach,
) -> Result<Vec<Manifest>> {
    let found = paths::glob_in(resolver, &[folder.to_owned()], name)?;
    let mut manifests = Vec::new();
    for file in reach.pass_links(&found)? {
        let document = resolver.document(&file)?;
        let problem = match &document {
            Some(document) => document.problem.clone(),
            None => Some((0, "it is too large, or is not text".to_owned())),
        };
        if let Some((line, reason)) = problem {
            reach.targets.push(Target::Unparsed {
                file: file.clone(),
                line,
                reason,
            });
        }
        let folder = folder.to_owned();
        manifests.extend(document.map(|document| Manifest {
            file,
            folder,
            document,
        }));
    }
    Ok(manifests)
}

/// The manifests in the nearest folder that has any, at or above this one.
pub fn nearest(
    resolver: &Resolver<'_>,
    folder: &str,
    name: &str,
    reach: &mut Reach,
) -> Result<Vec<Manifest>> {
    for above in path::ancestors(folder) {
        let manifests = manifests_in(resolver, above, name, reach)?;
        if !manifests.is_empty() {
            return Ok(manifests);
        }
    }
    Ok(Vec::new())
}

/// The manifests in these folders and above them.
pub fn all_above(
    resolver: &Resolver<'_>,
    folders: &[String],
    name: &str,
    reach: &mut Reach,
) -> Result<Vec<Manifest>> {
    let mut manifests = Vec::new();
    for folder in folders::with_ancestors(folders) {
        manifests.extend(manifests_in(resolver, &folder, name, reach)?);
    }
    Ok(manifests)
}

/// The packages of the repository's own that are linked into `node_modules` for code in these
/// folders: workspaces, and dependencies that are given by path. They are found from what is
/// declared, so a commit gives the same answer as a checkout that has them installed.
pub fn local_packages(
    resolver: &Resolver<'_>,
    folders: &[String],
    is_wanted: impl Fn(&Manifest) -> bool,
    reach: &mut Reach,
) -> Result<Vec<Manifest>> {
    let mut unused = Reach::default();
    let mut declarations = all_above(resolver, folders, "package.json", &mut unused)?;
    declarations.extend(all_above(
        resolver,
        folders,
        "pnpm-workspace.yaml",
        &mut unused,
    )?);
    let mut packages = Vec::new();
    for declaration in &declarations {
        for (key, node, pattern) in declared_folders(&declaration.document.root) {
            let glob = format!("{}/package.json", pattern.trim_end_matches('/'));
            for file in
                paths::glob_in(resolver, std::slice::from_ref(&declaration.folder), &glob)?.files()
            {
                let members =
                    manifests_in(resolver, path::parent(file), "package.json", &mut unused)?;
                for member in members.into_iter().filter(|it| is_wanted(it)) {
                    reach.add_part(&declaration.file, &key, node.exact());
                    packages.push(member);
                }
            }
        }
    }
    Ok(packages)
}

/// Each glob for the folders of local packages, with the key that holds it and that key's value.
fn declared_folders(root: &Node) -> Vec<(String, &Node, &str)> {
    let mut declared = Vec::new();
    for key in ["workspaces", "packages"] {
        let Some(node) = root.get(key) else { continue };
        let patterns = node
            .get("packages")
            .unwrap_or(node)
            .items()
            .iter()
            .filter_map(Node::as_text);
        declared.extend(
            patterns
                .filter(|it| !it.starts_with('!'))
                .map(|it| (key.to_owned(), node, it)),
        );
    }
    for table in ["dependencies", "devDependencies", "optionalDependencies"] {
        for (name, node) in root.get(table).into_iter().flat_map(Node::entries) {
            if let Some(Source::Local(folder)) = node.as_text().map(npm_spec::source) {
                declared.push((format!("{table}/{name}"), node, folder));
            }
        }
    }
    declared
}

/// The folders of the packages that any of a package manager's filters selects. Which packages
/// count as workspaces is not worked out, and a filter that we do not understand selects all.
pub fn selected_folders(resolver: &Resolver<'_>, filters: &[Value]) -> Result<Value> {
    let mut patterns = Vec::new();
    for template in filters.iter().flat_map(Value::alternatives) {
        let is_plain = |it: &String| !it.contains(['!', '[', '{', '^']) && !it.contains("...");
        patterns.push(
            template
                .spelled()
                .filter(is_plain)
                .unwrap_or_else(|| "*".to_owned()),
        );
    }
    let mut folders = Value::default();
    for file in paths::glob_in(resolver, &[String::new()], "**/package.json")?.files() {
        let document = resolver.document(file)?;
        let package = document
            .as_ref()
            .and_then(|it| it.root.get_text("name"))
            .unwrap_or_default();
        let folder = path::parent(file);
        let selects = |pattern: &String| {
            let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
            let is_below = path::below(pattern, folder).is_some();
            is_below
                || [package, path::name(package), folder]
                    .iter()
                    .any(|name| glob(pattern, name))
        };
        resolver.inputs.tree.charge(patterns.len())?;
        if patterns.is_empty() || patterns.iter().any(selects) {
            folders.add(Template::in_root(folder));
        }
    }
    Ok(if folders.alternatives().is_empty() {
        Value::unknown()
    } else {
        folders
    })
}

/// Pins what git tracks in the `node_modules` that code in these folders would use. A commit can
/// put a file there in the place of any installed one.
pub fn add_tracked_modules(
    resolver: &Resolver<'_>,
    folders: &[String],
    reach: &mut Reach,
) -> Result<()> {
    for store in
        paths::glob_in(resolver, &folders::with_ancestors(folders), "node_modules")?.folders()
    {
        add_tracked_files(resolver, store, reach)?;
    }
    Ok(())
}

/// Pins what git tracks in a folder of installed packages.
pub fn add_tracked_files(resolver: &Resolver<'_>, folder: &str, reach: &mut Reach) -> Result<()> {
    let tree = resolver.inputs.tree;
    if tree.is_installed(folder) {
        return Ok(());
    }
    let tracked = resolver.tracked_files.get(folder.to_owned(), || {
        let tracking = tree.tracking(folder);
        let (mut files, mut pending) = (Vec::new(), vec![folder.to_owned()]);
        while let Some(inner) = pending.pop().filter(|_| !matches!(tracking, Tracking::Unknown)) {
            for (name, kind) in tree.folder(&inner)?.entries() {
                let entry = path::join(&inner, name);
                let is_tracked = !matches!(&tracking, Tracking::Only(it) if !it.contains(&path::fold_parts(&entry)));
                match kind {
                    Kind::Folder => pending.push(entry),
                    Kind::File | Kind::Link if is_tracked => files.push(entry),
                    _ => {}
                }
                tree.charge(1)?;
            }
        }
        files.sort();
        Ok(Rc::new(files))
    })?;
    for file in tracked.iter() {
        reach.add_files(&locate(tree, &[String::new()], file)?)?;
    }
    if !tracked.is_empty() {
        reach.gaps.push(Cause::Package(folder.to_owned()));
    }
    Ok(())
}

/// `name` or `@scope/name`, and the path inside the package.
pub fn split_specifier(specifier: &str) -> (&str, &str) {
    let mut slashes = specifier.match_indices('/').map(|(at, _)| at);
    let end = slashes.nth(usize::from(specifier.starts_with('@')));
    specifier.split_at(end.unwrap_or(specifier.len()))
}
