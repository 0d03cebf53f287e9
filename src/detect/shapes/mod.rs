//! Reads a file as a detector says, through the shapes that agents' config files share.

mod approvals;
mod commands;
mod env;
mod filling;
pub mod git;
mod hooks;
mod keys;
mod pages;
mod parts;
mod paths;
mod prompts;
mod sections;
mod servers;
mod tasks;
mod unknown;

use std::collections::HashMap;

use super::catalog::ReaderId;
use super::definition::{self, Spelling};
use super::files::Content;
use super::narrowing;
use super::notes::{Heading, Inputs, Notes};
use super::outcome::{Action, Extent, Outcome, Request, Run};
use super::pattern::expand_braces;
use super::schema::{Format, Reader};
use super::{Detail, Kind, When, search};
use crate::error::Result;
use crate::formats::{Document, Node, Value, frontmatter, ini, json, starlark, text, toml, yaml};
use crate::limits;
use crate::reference::{Cause, Language};
use crate::tree::path;

/// A file being read by one reader.
pub struct Reading<'r, 'a> {
    notes: &'r mut Notes<'a>,
    id: ReaderId,
    reader: &'a Reader,
    /// How many sections deep it is.
    depth: usize,
}

pub fn perform(inputs: Inputs<'_>, request: &Request) -> Result<Outcome> {
    let mut notes = Notes::new(inputs, request);
    match &request.action {
        Action::Pin => notes.pin_whole(),
        Action::Link => read_link(&mut notes)?,
        Action::Read(reader) => read(&mut notes, *reader)?,
        Action::Open(layout) => notes.outcome.matches = search::open(inputs, request, *layout)?,
        Action::Everywhere(name, reader) => {
            notes.outcome.matches = search::everywhere(inputs, name, *reader)?
        }
    }
    Ok(notes.outcome)
}

fn read_link(notes: &mut Notes<'_>) -> Result<()> {
    let Inputs { tree, files, .. } = notes.inputs;
    notes.pin_whole();
    let link = files.link(notes.file)?;
    let target = link
        .bytes()
        .map(|bytes| path::from_bytes(bytes).into_owned())
        .unwrap_or_default();
    let resolved = tree.resolve(path::parent(notes.file), &target)?;
    // In a chain, only the link that itself points outside is named.
    if resolved.leaves_root && resolved.links.is_empty() && !tree.is_installed(notes.file) {
        notes.gap(0, Cause::LinksOutside(target));
    }
    git::read_beside_link(notes)
}

fn read(notes: &mut Notes<'_>, id: ReaderId) -> Result<()> {
    let reader = notes.inputs.catalog.reader(id);
    match reader.format {
        Format::GitFolder => return git::read_folder(notes),
        Format::GitConfig => git::read_config(notes)?,
        Format::GitHook => git::read_hook(notes)?,
        _ => Reading {
            notes,
            id,
            reader,
            depth: 0,
        }
        .read_file()?,
    }
    // Where the content was not shared out among entries, the file's own entry has all of it.
    let is_shared_out = notes
        .outcome
        .entries
        .iter()
        .any(|entry| entry.definition.is_some());
    if !is_shared_out || reader.format == Format::Markdown {
        let hash = match &notes.outcome.pinned {
            Some(Extent::Whole) => Some(notes.inputs.files.get(notes.file)?.sha256.clone()),
            Some(Extent::Parts(parts)) => {
                Some(crate::tree::sha256(Extent::parts_text(parts).as_bytes()))
            }
            None => None,
        };
        notes.outcome.entries[0].define_as_whole(hash);
    }
    Ok(())
}

impl Reading<'_, '_> {
    fn when(&self) -> When {
        self.reader.when.unwrap_or(When::Startup)
    }

    /// Reads `node` as an entry of its own, unless it lies in one already.
    fn in_entry(&mut self, node: &Node, read: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let outer = self.notes.begin_entry(node);
        read(self)?;
        self.notes.end_entry(outer);
        Ok(())
    }

    fn read_file(&mut self) -> Result<()> {
        let (files, file) = (self.notes.inputs.files, self.notes.file);
        if !self.reader.requires.is_empty() && !self.has_required_keys()? {
            return Ok(());
        }
        if let Some(signs) = &self.reader.in_docs_needs
            && self.is_page(signs)?
        {
            return Ok(());
        }
        self.load_fillings()?;
        let own_code = match self.reader.format {
            Format::Script => Some(Run::OwnFile(None)),
            Format::Profile => Some(Run::OwnFile(Some(Language::Shell))),
            Format::Bundle => Some(Run::OwnBundle),
            _ => None,
        };
        let is_code = own_code.is_some();
        if let Some(run) = own_code {
            self.notes.run(1, self.when(), run);
        }
        self.notes.outcome.is_env = self.reader.format == Format::Dotenv;
        let bytes = match files.content(file)? {
            Content::Bytes(bytes) => bytes,
            Content::Opaque(cause) => {
                self.notes.pin_whole();
                self.notes.gap(0, cause);
                return self.record_file(&Node::default());
            }
        };
        files.count_parsed(file, bytes.len())?;
        let decoded = text::config(&bytes);
        // Code is decoded again by its own rules when it is followed.
        if let Some(problem) = decoded.problem.filter(|_| !is_code) {
            self.notes.gap(0, Cause::Unparsed(problem.to_owned()));
        }
        // Where an agent may read other keys than we do, the parts that we see are not enough.
        if !self.pins_in_part()
            || decoded.problem.is_some()
            || text::lone_carriage_return(&decoded.text).is_some()
        {
            self.notes.pin_whole();
        }
        self.read_text(&decoded.text, &bytes)?;
        self.git_variables()
    }

    fn read_text(&mut self, text: &str, bytes: &[u8]) -> Result<()> {
        match self.reader.format {
            Format::Dotenv => self.env_text(text),
            Format::GitFolder | Format::GitConfig | Format::GitHook => Ok(()),
            Format::Profile => {
                self.record_file(&Node::default())?;
                self.exported_variables(text)
            }
            Format::Text | Format::Script | Format::Bundle => {
                self.record_file(&Node::default())?;
                self.scan_prose(text, None)
            }
            Format::Markdown => {
                let front = frontmatter::parse(text);
                if let Some((language, source)) = front
                    .as_ref()
                    .and_then(|front| Some((front.language?, front.source)))
                {
                    let found = Heading {
                        kind: Kind::Code,
                        when: When::Startup,
                        line: 1,
                        name: &format!("front matter in {language}"),
                    };
                    self.code(&found, Language::JavaScript, source)?;
                }
                if path::name(&self.notes.place.name).eq_ignore_ascii_case("SKILL.md") {
                    self.bundled_scripts(text)?;
                }
                let document = front.map(|front| front.document).unwrap_or_default();
                self.read_document(&document)?;
                self.share_out(&document.root, &Spelling::Ignored);
                self.scan_prose(text, None)
            }
            Format::Json
            | Format::Yaml
            | Format::Toml
            | Format::Data
            | Format::Ini
            | Format::Starlark => {
                self.notes
                    .inputs
                    .files
                    .count_parsed(self.notes.file, text.len())?;
                let mut document = self.parse(text);
                if self.pins_in_part() {
                    self.pin_parts(text, &mut document);
                }
                self.read_document(&document)?;
                self.scan_values(text, &document.root)?;
                self.share_out_file(&document, text, bytes)
            }
        }
    }

    fn read_document(&mut self, document: &Document) -> Result<()> {
        // The time that config takes goes more by its values than by its bytes.
        let mut values = 0;
        document.root.each(&mut |_| values += 1);
        let files = self.notes.inputs.files;
        files.count_parsed(self.notes.file, values * limits::BYTES_PER_VALUE)?;
        self.notes.note_problems(document);
        self.record_file(&document.root)?;
        self.walk_keys(&document.root)
    }

    fn share_out_file(&mut self, document: &Document, text: &str, bytes: &[u8]) -> Result<()> {
        let is_whole = self.notes.outcome.pinned == Some(Extent::Whole);
        let is_strict_json = document.duplicates.is_empty()
            && document.problem.is_none()
            && self.without_tokens(text) == text
            && text.as_bytes() == bytes
            && serde_json::from_slice::<serde::de::IgnoredAny>(bytes).is_ok();
        if !is_whole {
            self.share_out(&document.root, &Spelling::Ignored);
        } else if is_strict_json {
            self.share_out(&document.root, &Spelling::StrictJson(text));
        } else {
            self.share_out(&document.root, &Spelling::Lines(text));
            // Decoding has dropped or changed some bytes, which only the hash of the file covers.
            if text.as_bytes() != bytes {
                let sha256 = self.notes.inputs.files.get(self.notes.file)?.sha256.clone();
                self.notes.outcome.entries[0].define_as_whole(Some(sha256));
            }
        }
        if self.notes.outcome.pinned.is_none() {
            self.notes.outcome.entries[0].define_as_whole(None);
        }
        // Where agents may read other values than we do, any line that goes could have been a guard.
        if document.problem.is_some() || !document.duplicates.is_empty() {
            for entry in &mut self.notes.outcome.entries {
                entry.narrowing = None;
            }
        }
        Ok(())
    }

    fn share_out(&mut self, root: &Node, spelling: &Spelling<'_>) {
        // A list with nothing in it is no entry, and stays with the file.
        let entries = &mut self.notes.outcome.entries;
        let mut nodes: HashMap<_, _> = std::mem::take(&mut self.notes.entry_nodes);
        nodes.retain(|_, entry| !entries[*entry].capabilities.is_empty());
        definition::share_out(root, &nodes, spelling, entries);
        narrowing::set_base(root, &nodes, &self.notes.vacant_nodes, &mut entries[0]);
    }

    fn parse(&self, text: &str) -> Document {
        let text = &self.without_tokens(text);
        match (
            self.reader.format,
            path::extension(&self.notes.place.name).as_str(),
        ) {
            (Format::Ini, _) => ini::parse(text),
            (Format::Starlark, _) => self.calls(text),
            (Format::Toml, _) | (Format::Data, "toml") => toml::parse(text),
            (Format::Yaml, _) | (Format::Data, "yaml" | "yml") => yaml::parse(text),
            // Nearly any text is valid YAML, so under an unknown extension only JSON reports a wrong choice.
            _ => json::parse(text),
        }
    }

    /// The calls of the functions that the reader names as keys.
    fn calls(&self, text: &str) -> Document {
        let mut entries = Vec::new();
        for function in self.reader.keys.iter().flat_map(|key| &key.at) {
            for (line, arguments) in starlark::calls(text, function) {
                let arguments = arguments.split_whitespace().collect::<Vec<_>>().join(" ");
                entries.push((function.clone(), Node::text(line, arguments)));
            }
        }
        Document {
            root: Node {
                line: 1,
                value: Value::Map(entries),
            },
            ..Document::default()
        }
    }

    /// Records the capability that the file is by being there.
    fn record_file(&mut self, root: &Node) -> Result<()> {
        let Some(kind) = self.reader.kind else {
            return Ok(());
        };
        let file = self.notes.place.name.clone();
        let own_name = ["name", "title"]
            .iter()
            .find_map(|key| root.get_text(key))
            .filter(|_| kind == Kind::Skill);
        let found = Heading {
            kind,
            when: self.when(),
            line: 1,
            name: own_name.unwrap_or(path::name(&file)),
        };
        self.notes
            .record(&found, self.notes.file.to_owned(), Detail::None)
    }

    /// A file that cannot be parsed might hold the keys, so it counts if it so much as mentions them.
    fn has_required_keys(&mut self) -> Result<bool> {
        let required = &self.reader.requires;
        let mentions = |text: &str| {
            let is_mentioned =
                |route: &String| text::contains(text, route.rsplit('.').next().unwrap_or(route));
            required
                .iter()
                .all(|route| expand_braces(route).iter().any(is_mentioned))
        };
        let may_spell_them = |text: &str| {
            ["\\u00", "\\x", "\\U", "\\\n", "\\\r"]
                .iter()
                .any(|escape| text::contains(text, escape))
        };
        let (files, file) = (self.notes.inputs.files, self.notes.file);
        let or_address = self.reader.or_address;
        if !files.passes(file, |text| {
            or_address || mentions(text) || may_spell_them(text)
        })? {
            return Ok(false);
        }
        let Some(bytes) = files.text_bytes(file)? else {
            return Ok(true);
        };
        files.count_parsed(file, bytes.len())?;
        let text = text::config(&bytes).text;
        let document = self.parse(&text);
        // A prompt file is told by its text keys, and a settings file by its collections.
        let wants_scalar = self.reader.kind.is_some();
        let holds = |route: &String| {
            let found = route
                .split('.')
                .try_fold(&document.root, |node, key| node.get(key));
            found.is_some_and(|node| node.as_scalar().is_some() == wants_scalar)
        };
        let has_all = required
            .iter()
            .all(|route| expand_braces(route).iter().any(holds));
        let has_address = or_address && self.holds_address(&document.root);
        Ok(has_all || has_address || (mentions(&text) && document.problem.is_some()))
    }
}
