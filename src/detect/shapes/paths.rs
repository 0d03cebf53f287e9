//! Settings that name more files.

use super::Reading;
use crate::detect::catalog::{LayoutId, ReaderId};
use crate::detect::locate::{locate, locate_below, locate_glob};
use crate::detect::notes::Heading;
use crate::detect::outcome::{Action, Place, Request, Run};
use crate::detect::schema::{Base, Key, Shape};
use crate::detect::variables::{self, Others};
use crate::detect::{Detail, Kind, When};
use crate::error::Result;
use crate::formats::npm_spec::{self, Source};
use crate::formats::text::excerpt;
use crate::formats::{Node, Value};
use crate::reference::{self, Cause, Input, Piece, Ref, is_system_path};
use crate::tree::{ROOT, Resolved};

/// How to take up the files that a value names.
#[derive(Clone, Default)]
pub struct Loading {
    pub line: u32,
    pub bases: Vec<String>,
    pub reader: Option<ReaderId>,
    /// The layout for a folder. Without one, every file in a folder is taken.
    pub opens: Option<LayoutId>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Wildcards {
    Expand,
    AreLiteral,
}

impl Reading<'_, '_> {
    pub(super) fn bases(&self, from: Option<Base>) -> Vec<String> {
        let project = &self.notes.place.project;
        let (folder, plugin) = (project.folder.clone(), project.plugin.clone());
        match from {
            Some(Base::Project) => vec![folder],
            Some(Base::File) => self.notes.own_folders(),
            Some(Base::Plugin) => vec![plugin.unwrap_or(folder)],
            None => [
                Vec::from_iter(plugin),
                vec![folder],
                self.notes.own_folders(),
                vec![String::new()],
            ]
            .concat(),
        }
    }

    pub(super) fn expand(&self, text: &str, others: Others) -> reference::Value {
        let notes = &self.notes;
        variables::expand(
            notes.inputs.catalog,
            text,
            &notes.place.project,
            &notes.own_file(),
            others,
        )
    }

    /// The paths that a setting may stand for. One that depends on the environment is absent.
    pub(super) fn paths_in(&self, text: &str) -> Vec<Option<String>> {
        if !text.contains(['$', '{', '%']) {
            return vec![Some(text.to_owned())];
        }
        let mut paths: Vec<_> = self
            .filled_text(text)
            .into_iter()
            .filter(|path| !path.contains('$'))
            .map(Some)
            .collect();
        'alternatives: for template in self.expand(text, Others::AreInputs).alternatives() {
            let mut path = Some(String::new());
            for piece in template.pieces() {
                let known = match piece {
                    Piece::Text(text) => Some(text.as_str()),
                    Piece::Root => Some(ROOT),
                    Piece::Home => Some("~"),
                    Piece::Input(Input::VariableIfSet(_)) => continue 'alternatives,
                    _ => None,
                };
                path = path.zip(known).map(|(start, known)| start + known);
            }
            paths.push(path);
        }
        paths
    }

    pub(super) fn named_files(
        &mut self,
        agent: usize,
        key: &Key,
        name: &str,
        node: &Node,
    ) -> Result<()> {
        let catalog = self.notes.inputs.catalog;
        for (line, text) in named_paths(node) {
            let mut prefixes = key.prefixes.iter();
            let prefixed =
                prefixes.find_map(|(prefix, reader)| Some((text.strip_prefix(prefix)?, reader)));
            let read = prefixed.map(|(_, reader)| reader).or(key.read.as_ref());
            let loading = Loading {
                line,
                bases: self.bases(key.from),
                reader: catalog.reader_named(agent, read.map(String::as_str)),
                opens: catalog.layout_named(agent, key.opens.as_deref()),
            };
            let shown = Node::text(line, text);
            if let Some((path, _)) = prefixed {
                self.setting(Kind::Setting, name, &shown, Detail::None)?;
                self.load(&loading, path)?;
            } else if key.is == Shape::Plugin {
                let when = key.when.unwrap_or(self.when());
                self.plugin(
                    &loading,
                    &Heading {
                        kind: Kind::Code,
                        when,
                        line,
                        name,
                    },
                    text,
                )?;
            } else if text.contains("://") && !text.starts_with("file:") {
                self.setting(
                    Kind::Endpoint,
                    name,
                    &shown,
                    Detail::Fetched(text.to_owned()),
                )?;
            } else {
                self.setting(Kind::Setting, name, &shown, Detail::None)?;
                match key.is {
                    Shape::Folder => self.find(&loading, text, Wildcards::AreLiteral)?,
                    Shape::FileName => self.load_everywhere(&loading, text)?,
                    _ => self.load(&loading, text)?,
                };
            }
        }
        Ok(())
    }

    pub(super) fn mentioned_files(&mut self, key: &Key, node: &Node) -> Result<()> {
        for text in node.items().iter().filter_map(Node::as_text) {
            let found = locate(self.notes.inputs.tree, &self.bases(key.from), text)?;
            self.notes
                .load(&found, &Action::Pin, &Place::default(), None)?;
        }
        Ok(())
    }

    /// Resolves a configured path. It is a gap if it leads outside or depends on a variable.
    pub(super) fn find(
        &mut self,
        loading: &Loading,
        text: &str,
        wildcards: Wildcards,
    ) -> Result<Resolved> {
        let locate = if wildcards == Wildcards::Expand {
            locate_glob
        } else {
            locate
        };
        let mut all = Resolved::default();
        for path in self.paths_in(text) {
            let Some(path) = path else {
                // A search path that is only passed on, as in `lib:$PYTHONPATH`, names nothing new.
                if !text.starts_with('$') || text.contains('/') {
                    self.notes
                        .gap(loading.line, Cause::ComputedCode(excerpt(text)));
                }
                continue;
            };
            all.merge(locate(self.notes.inputs.tree, &loading.bases, &path)?);
            // To Yarn, a closing `?` says that the file is optional.
            if let Some(optional) = path.strip_suffix('?') {
                all.merge(locate(self.notes.inputs.tree, &loading.bases, optional)?);
            }
        }
        if all.leaves_root
            && all.links.is_empty()
            && all.targets.is_empty()
            && !is_system_path(text)
        {
            self.notes
                .gap(loading.line, Cause::LoadsOutside(text.to_owned()));
        }
        Ok(all)
    }

    /// Takes up a file, a folder or a glob. Gives the files found.
    pub(super) fn load(&mut self, loading: &Loading, text: &str) -> Result<Resolved> {
        let found = self.find_with_folders(loading, text)?;
        self.take_up(loading, &found)?;
        Ok(found)
    }

    /// Opens the folders that a path names, or without a layout adds all their files.
    pub(super) fn find_with_folders(&mut self, loading: &Loading, text: &str) -> Result<Resolved> {
        let mut found = self.find(loading, text, Wildcards::Expand)?;
        let Some(layout) = loading.opens else {
            found.merge(locate_below(self.notes.inputs.tree, found.clone(), "**")?);
            return Ok(found);
        };
        for folder in found.folders() {
            let place = Place {
                name: folder.to_owned(),
                project: self.notes.place.project.clone(),
            };
            self.notes
                .add_match(Request::new(folder, Action::Open(layout), place));
        }
        if found.folders().next().is_some() {
            self.notes.load_links(&found);
        }
        Ok(found)
    }

    /// What has a reader is config of its own. Any other file is part of the setting that names it.
    fn take_up(&mut self, loading: &Loading, found: &Resolved) -> Result<()> {
        let place = self.notes.place.clone();
        match loading.reader {
            Some(reader) => self.notes.introduce(found, &Action::Read(reader), &place)?,
            None => {
                self.notes.load(found, &Action::Pin, &place, None)?;
            }
        }
        Ok(())
    }

    /// Code to load: a path, or else a package to fetch.
    pub(super) fn plugin(
        &mut self,
        loading: &Loading,
        heading: &Heading<'_>,
        text: &str,
    ) -> Result<()> {
        let found = self.find(loading, text, Wildcards::Expand)?;
        let is_opened = loading.opens.is_some() && found.folders().next().is_some();
        let is_path = text.starts_with(['.', '/', '~', '$']) || text.starts_with("file:");
        let spec = npm_spec::parse(text);
        if !is_path && matches!(spec.source, Source::Local(_)) && text.contains('@') {
            // A package manager installs `name@./folder` and its like from the repository.
            let package = Ref::Package(self.expand(text, Others::AreInputs));
            self.notes.run(
                heading.line,
                heading.when,
                Run::Reference(package, text.to_owned()),
            );
        }
        let is_local = is_path || is_opened || found.files().next().is_some();
        let detail = if is_local {
            Detail::None
        } else {
            Detail::Fetched(text.to_owned())
        };
        self.notes.record(heading, text.to_owned(), detail)?;
        if !is_local {
            self.notes
                .gap(heading.line, Cause::PackageProgram(excerpt(text)));
        } else if is_opened {
            self.load(loading, text)?;
        } else {
            self.plugin_code(loading, heading.when, text, &found)?;
        }
        Ok(())
    }

    fn plugin_code(
        &mut self,
        loading: &Loading,
        when: When,
        text: &str,
        found: &Resolved,
    ) -> Result<()> {
        let mut references = Vec::new();
        match loading.reader {
            Some(reader) => {
                let place = self.notes.place.clone();
                self.notes
                    .load(found, &Action::Read(reader), &place, Some(when))?;
            }
            None => {
                self.notes
                    .load(found, &Action::Pin, &Place::default(), Some(when))?;
                references.extend(
                    found
                        .files()
                        .map(|file| Ref::Run(None, reference::Value::in_root(file))),
                );
            }
        }
        // As a module, it may be named without its extension or by its folder.
        let bases = loading
            .bases
            .iter()
            .map(|base| reference::Template::in_root(base))
            .collect();
        let module = self.expand(
            text.strip_prefix("file://").unwrap_or(text),
            Others::AreInputs,
        );
        if text.starts_with(['.', '$']) && text.contains(char::is_alphanumeric)
            || text.starts_with("file:")
        {
            references.push(Ref::PluginModule(reference::Value::join(&bases, &module)));
        }
        for reference in references {
            self.notes.run(
                loading.line,
                when,
                Run::Reference(reference, text.to_owned()),
            );
        }
        Ok(())
    }

    fn load_everywhere(&mut self, loading: &Loading, name: &str) -> Result<Resolved> {
        let found = self.find(loading, name, Wildcards::AreLiteral)?;
        self.take_up(loading, &found)?;
        for template in self.expand(name, Others::AreInputs).alternatives() {
            let mut pattern = String::new();
            for piece in template.pieces() {
                pattern.push_str(if let Piece::Text(text) = piece {
                    text
                } else {
                    "*"
                });
            }
            // Joined to a deep enough folder, a name that climbs can end up anywhere.
            let pattern = pattern
                .rsplit("../")
                .next()
                .unwrap_or(&pattern)
                .trim_start_matches("./");
            let action = Action::Everywhere(pattern.to_owned(), loading.reader);
            self.notes
                .add_match(Request::new("", action, Place::default()));
        }
        Ok(found)
    }
}

/// The paths in a string, a list, a map with a path-like key, or a map from paths to `true`.
fn named_paths(node: &Node) -> Vec<(u32, &str)> {
    match &node.value {
        Value::Text(text) if !text.trim().is_empty() => vec![(node.line, text)],
        Value::List(items) => items.iter().flat_map(named_paths).collect(),
        Value::Map(entries) => entries
            .iter()
            .flat_map(|(key, value)| match key.as_str() {
                "paths" | "path" | "file" | "package" => named_paths(value),
                _ if key.starts_with("./")
                    || key.contains(['/', '.']) && value.as_scalar().is_some()
                    || value.as_scalar() == Some("true") && key != "exclusive" =>
                {
                    vec![(value.line, key.as_str())]
                }
                _ => Vec::new(),
            })
            .collect(),
        _ => Vec::new(),
    }
}
