//! Environment variables, from env files and from config.

use super::Reading;
use super::paths::{Loading, Wildcards};
use crate::detect::notes::Heading;
use crate::detect::outcome::{Action, Run};
use crate::detect::schema::Effect;
use crate::detect::variables::Others;
use crate::detect::{Detail, Kind, When};
use crate::error::Result;
use crate::formats::secrets::HIDDEN;
use crate::formats::{Node, Value, dotenv};
use crate::limits;
use crate::reference::{self, Cause, Ref};

impl Reading<'_, '_> {
    /// A map of variables, or a list of `NAME=value`.
    pub(super) fn env(&mut self, node: &Node) -> Result<()> {
        for item in node.items() {
            if let Some(text) = item.as_text() {
                let (name, value) = text.split_once('=').unwrap_or((text, ""));
                self.variable(item.line, name, value, false)?;
            }
            for (name, value) in item.entries() {
                match value.value {
                    Value::Map(_) | Value::List(_) => self.unknown(name, value)?,
                    _ => self.variable(value.line, name, &value.to_string(), false)?,
                }
            }
        }
        Ok(())
    }

    pub(super) fn env_text(&mut self, text: &str) -> Result<()> {
        // Each loader's reading holds every assignment, so they are counted before any is made.
        let values = dotenv::most_statements(text);
        let files = self.notes.inputs.files;
        files.count_parsed(self.notes.file, values * limits::BYTES_PER_VALUE)?;
        if let Some((line, cause)) = dotenv::problem(text) {
            self.notes.gap(line, Cause::Unparsed(cause.to_owned()));
        }
        for found in dotenv::parse(text) {
            let (name, value) = (&found.name, &found.value);
            let effect = self
                .notes
                .inputs
                .catalog
                .variable(name, value)
                .map(|(_, row)| row.effect);
            // Some loaders take the comment in `URL= # note` for the value, but it is no address.
            let is_comment = effect == Some(Effect::Endpoint) && value.starts_with('#');
            if is_comment || found.is_name_private && effect.is_none() {
                // It gets no row, but a script may use it all the same.
                self.set_variable(name, value);
                self.mention(found.line, self.command_moment(), value);
            } else {
                self.variable(found.line, name, value, true)?;
            }
        }
        Ok(())
    }

    /// Gives the value, and hands it to all that the agent starts unless it belongs to one entry.
    fn set_variable(&mut self, name: &str, value: &str) -> reference::Value {
        let expanded = self.expand(value, Others::AreInputs);
        if !self.notes.is_in_entry() {
            let variables = &mut self.notes.outcome.variables;
            variables.push((name.to_owned(), expanded.clone()));
        }
        expanded
    }

    /// In an env file every value is `private`, unless it is one that steers the agent.
    pub(super) fn variable(
        &mut self,
        line: u32,
        name: &str,
        value: &str,
        private: bool,
    ) -> Result<()> {
        let catalog = self.notes.inputs.catalog;
        let filled = self.filled_text(value);
        let mut values = std::iter::once(value).chain(filled.iter().map(String::as_str));
        let row = values
            .find_map(|value| catalog.variable(name, value))
            .filter(|_| !value.is_empty());
        let effect = row.map(|(_, row)| row.effect);
        let is_hidden = !value.is_empty()
            && (effect == Some(Effect::Credential) && !value.starts_with(['$', '{'])
                || private && effect.is_none());
        let kind = if effect == Some(Effect::Endpoint) {
            Kind::Endpoint
        } else {
            Kind::Env
        };
        let found = Heading {
            kind,
            when: self.when(),
            line,
            name,
        };
        let detail = Detail::Variable {
            value: value.to_owned(),
            known: row.map(|(_, row)| (row.effect, row.severity)),
        };
        self.notes.record(
            &found,
            format!("{name} = {}", if is_hidden { HIDDEN } else { value }),
            detail,
        )?;
        let expanded = self.set_variable(name, value);
        let Some((agent, row)) = row else {
            // A hook may run what a variable names, so a script is pinned under any name.
            self.mention(line, self.command_moment(), value);
            return Ok(());
        };
        let loading = Loading {
            line,
            bases: self.bases(None),
            reader: catalog.reader_named(agent, row.read.as_deref()),
            opens: catalog.layout_named(agent, row.opens.as_deref()),
        };
        match row.effect {
            Effect::Command => {
                let heading = Heading {
                    kind: Kind::Command,
                    when: self.command_moment(),
                    ..found
                };
                self.launch_line(&heading, value)?;
                // Some take their words as a JSON list.
                if value.starts_with('[') {
                    self.mention(line, heading.when, value);
                }
            }
            Effect::Loader | Effect::SearchPath => {
                // A folder of the user's own on the search path is no news, but a loader there is.
                for piece in pieces(value).filter(|_| row.effect == Effect::Loader) {
                    self.find(&loading, piece, Wildcards::Expand)?;
                }
                let reference = Ref::Variable(name.to_owned(), expanded);
                self.notes.run(
                    line,
                    self.command_moment(),
                    Run::Reference(reference, name.to_owned()),
                );
            }
            Effect::Config => {
                // Where a variable names folders, it may list several.
                if loading.opens.is_some() && value.contains([':', ';']) {
                    for folder in value.split([':', ';']).filter(|it| !it.is_empty()) {
                        self.load(&loading, folder)?;
                    }
                }
                self.load(&loading, value)?;
            }
            Effect::Endpoint
            | Effect::Folder
            | Effect::Safeguard
            | Effect::Credential
            | Effect::Identity => {}
        }
        Ok(())
    }

    /// Follows the script that a value names, if it names one.
    pub(super) fn mention(&mut self, line: u32, when: When, text: &str) {
        if text.contains(['.', '/']) {
            let reference = Ref::Mention(self.expand(text, Others::AreInputs));
            self.notes
                .run(line, when, Run::Reference(reference, String::new()));
        }
    }

    /// The variables of a shell script that steer an agent. The rest are the script's own business.
    pub(super) fn exported_variables(&mut self, text: &str) -> Result<()> {
        for found in dotenv::parse_lines(text) {
            if self
                .notes
                .inputs
                .catalog
                .variable(&found.name, &found.value)
                .is_some()
            {
                self.variable(found.line, &found.name, &found.value, false)?;
            }
        }
        for (line, content) in (1..).zip(text.lines()) {
            if let Some(folders) = content.trim_start().strip_prefix("PATH_add ") {
                self.variable(line, "PATH", folders.trim(), false)?;
            }
        }
        Ok(())
    }

    /// A server's env file is part of that server.
    pub(super) fn env_file(&mut self, node: &Node) -> Result<()> {
        let loading = Loading {
            line: node.line,
            bases: self.bases(None),
            ..Loading::default()
        };
        let reader = self.notes.inputs.catalog.common_reader("env");
        for file in node.items().iter().filter_map(Node::as_text) {
            let found = self.find(&loading, file, Wildcards::Expand)?;
            let place = self.notes.place.clone();
            self.notes.load(
                &found,
                &reader.map_or(Action::Pin, Action::Read),
                &place,
                None,
            )?;
        }
        Ok(())
    }
}

/// The whole value, and each path that it may hold among options and separators.
fn pieces(value: &str) -> impl Iterator<Item = &str> {
    let parts = value
        .split([' ', ':', ';', '=', '"', '\''])
        .filter(|part| !part.is_empty() && !part.starts_with('-') && part.len() < value.len());
    std::iter::once(value)
        .filter(|whole| !whole.contains(':'))
        .chain(parts)
}
