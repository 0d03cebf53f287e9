//! Prompt text, and the imports and inline commands in it.

use std::borrow::Cow;

use super::Reading;
use super::paths::Loading;
use crate::detect::locate::{link_names, locate, locate_glob};
use crate::detect::notes::Heading;
use crate::detect::outcome::{Action, Place, RemarkKind, Run};
use crate::detect::schema::Format;
use crate::detect::{Detail, Kind, When};
use crate::error::Result;
use crate::formats::prose::{self, Mark, Syntax};
use crate::formats::text::{self, contains};
use crate::formats::{Node, secrets};
use crate::limits;
use crate::reference::{Cause, Project, is_script_name};
use crate::tree::{Resolved, path};

/// The starts of absolute paths that are worth a remark. `@/components/x` is only an alias in a code sample.
const SYSTEM_FOLDERS: [&str; 9] = [
    "/etc/",
    "/home/",
    "/Users/",
    "/root/",
    "/proc/",
    "/var/",
    "/tmp/",
    "/run/",
    "/private/",
];

impl Reading<'_, '_> {
    pub(super) fn prompt(&mut self, heading: &Heading<'_>, node: &Node) -> Result<()> {
        self.notes.record(heading, node.to_string(), Detail::None)
    }

    /// Looks for the reader's syntax in each string of a document. Templates apply before parsing, to the raw text.
    pub(super) fn scan_values(&mut self, text: &str, root: &Node) -> Result<()> {
        for syntax in self.reader.syntax.iter().copied() {
            if matches!(syntax, Syntax::TemplateImport | Syntax::FileToken) {
                self.scan(text, syntax, None)?;
                continue;
            }
            let mut strings: Vec<&Node> = Vec::new();
            root.each(&mut |node| strings.extend(node.as_text().map(|_| node)));
            strings.iter().try_for_each(|node| {
                self.scan(node.as_text().unwrap_or_default(), syntax, Some(node.line))
            })?;
        }
        Ok(())
    }

    pub(super) fn scan_prose(&mut self, text: &str, line: Option<u32>) -> Result<()> {
        self.reader
            .syntax
            .iter()
            .try_for_each(|syntax| self.scan(text, *syntax, line))
    }

    /// Reads the scripts that a skill brings along and names. The model runs them as it would any of the project's,
    /// so what they start is the project's code, and is not pinned. What they source or import by path is.
    pub(super) fn bundled_scripts(&mut self, text: &str) -> Result<()> {
        let tree = self.notes.inputs.tree;
        let mut found = locate_glob(
            tree,
            &self.notes.own_folders(),
            "{,scripts/,scripts/*/,bin/}*",
        )?;
        found
            .targets
            .retain(|(file, _)| is_script_name(file) && contains(text, path::name(file)));
        self.notes
            .load(&found, &Action::Pin, &Place::default(), Some(When::OnUse))?;
        let mut names = link_names(tree, &found)?;
        names.retain(|(_, file)| found.files().any(|it| it == file));
        names.extend(found.files().map(|file| (file.to_owned(), file.to_owned())));
        for (name, file) in names {
            self.notes
                .run(1, When::OnUse, Run::SkillScript { file, name });
        }
        Ok(())
    }

    /// `{env:NAME}` is replaced before parsing and may be empty, so in a key it can split a word that matters.
    pub(super) fn without_tokens<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if !self.reader.syntax.contains(&Syntax::FileToken) || !text.contains("{env:") {
            return Cow::Borrowed(text);
        }
        let pieces: Vec<&str> = text.split('"').collect();
        let strip = |piece: &str| -> String {
            let mut parts = piece.split("{env:");
            let start = parts.next().unwrap_or_default().to_owned();
            parts.fold(start, |kept, part| {
                kept + part.split_once('}').map_or(part, |(_, after)| after)
            })
        };
        let is_key = |at: usize| {
            pieces
                .get(at + 1)
                .is_some_and(|next| next.trim_start().starts_with(':'))
        };
        Cow::Owned(
            pieces
                .iter()
                .enumerate()
                .map(|(at, piece)| {
                    if is_key(at) {
                        strip(piece)
                    } else {
                        (*piece).to_owned()
                    }
                })
                .collect::<Vec<_>>()
                .join("\""),
        )
    }

    fn scan(&mut self, text: &str, syntax: Syntax, fixed_line: Option<u32>) -> Result<()> {
        let mut marks = prose::marks(text, syntax);
        if marks.len() > limits::MARKS || prose::has_too_many_marks(text) {
            marks.truncate(limits::MARKS);
            self.notes.gap(
                1,
                Cause::Unparsed("it has too many imports or inline commands".to_owned()),
            );
        }
        for (line, mark) in marks {
            let line = fixed_line.unwrap_or(line);
            match mark {
                Mark::Command(command) => self.launch_line(
                    &Heading {
                        kind: Kind::Command,
                        when: self.when(),
                        line,
                        name: "inline shell",
                    },
                    command,
                )?,
                Mark::Import(reference) => self.import(line, reference, syntax)?,
            }
        }
        Ok(())
    }

    /// Tokens are filled in twice, so those in the text that the first pass brought in count as the file's own.
    fn import_again(&mut self, line: u32, imported: &Resolved) -> Result<()> {
        if self.depth > 0 {
            return Ok(());
        }
        let files = self.notes.inputs.files;
        self.depth += 1;
        for file in imported
            .files()
            .filter(|file| !secrets::is_private_file(file))
        {
            let bytes = files.text_bytes(file)?.unwrap_or_default();
            files.count_parsed(file, bytes.len())?;
            self.scan(&text::config(&bytes).text, Syntax::FileToken, Some(line))?;
        }
        self.depth -= 1;
        Ok(())
    }

    fn import(&mut self, line: u32, reference: &str, syntax: Syntax) -> Result<()> {
        let catalog = self.notes.inputs.catalog;
        let reader = match syntax {
            Syntax::TemplateImport => catalog.common_reader("template"),
            _ if secrets::is_private_file(reference) => None,
            _ => catalog.common_reader("imported"),
        };
        let mut bases = self.notes.own_folders();
        // A prompt that is run on request names files from the project; a context file names them from itself.
        if self.reader.kind != Some(Kind::Instructions)
            || self.reader.format != Format::Text
            || syntax != Syntax::AtImport
        {
            bases.insert(0, self.notes.place.project.folder.clone());
        }
        let (tree, action) = (
            self.notes.inputs.tree,
            reader.map_or(Action::Pin, Action::Read),
        );
        let mut found = Resolved::default();
        if syntax == Syntax::BraceImport && !reference.contains("{{") {
            found = self.find_with_folders(
                &Loading {
                    line,
                    bases,
                    ..Loading::default()
                },
                reference,
            )?;
            let place = self.notes.place.clone();
            self.notes.load(&found, &action, &place, None)?;
        } else {
            for path in self
                .paths_in(&reference.replace("\\ ", " "))
                .into_iter()
                .flatten()
            {
                found.merge(locate(tree, &bases, &path)?);
            }
            let project = Project {
                folder: self.notes.place.project.folder.clone(),
                plugin: None,
            };
            let has_files = self.notes.load(
                &found,
                &action,
                &Place {
                    name: String::new(),
                    project,
                },
                None,
            )?;
            let is_alias = reference.starts_with('/')
                && !SYSTEM_FOLDERS
                    .iter()
                    .any(|folder| reference.starts_with(folder));
            if found.leaves_root
                && found.links.is_empty()
                && !has_files
                && !is_alias
                && syntax != Syntax::LinkImport
            {
                let place = reference.trim_end_matches(['.', ',', ')']).to_owned();
                self.notes.gap(line, Cause::LoadsOutside(place));
            }
        }
        if syntax == Syntax::FileToken && self.reader.format == Format::Markdown {
            self.import_again(line, &found)?;
        }
        // A private file matters even while it is absent: the user will create it.
        if let Some(file) = found
            .files()
            .chain([reference])
            .find(|file| secrets::is_private_file(file))
        {
            self.notes
                .remark(line, RemarkKind::ImportsPrivateFile(file.to_owned()));
        }
        Ok(())
    }
}
