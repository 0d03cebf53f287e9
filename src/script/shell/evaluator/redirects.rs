//! Redirections, and what a script writes to a file and then uses itself.

use super::session::may_be_session_file;
use super::{Evaluator, Streams, Written};
use crate::error::Result;
use crate::formats::shell::{Command, Redirect};
use crate::formats::text::excerpt;
use crate::limits;
use crate::reference::{Cause, Count, Piece, Ref, Selection, Template, Value};
use crate::script::Holes;
use crate::script::shell::evaluation::Sign;
use crate::script::shell::field::Field;
use crate::script::shell::state::{self};

impl Evaluator<'_> {
    /// `targets` are the files that take the command's output, if that is redirected at all.
    pub(super) fn redirect(
        &mut self,
        redirect: &Redirect,
        command: &Command,
        streams: &mut Streams,
        targets: &mut Option<Vec<Field>>,
    ) -> Result<()> {
        let word = match redirect.word() {
            Some(word) => self.one_word(word)?,
            None => Field::unknown(),
        };
        let shown = word.shown();
        if shown.starts_with("/dev/tcp/") || shown.starts_with("/dev/udp/") {
            self.found.signs.insert(Sign::Network);
        }
        match redirect {
            Redirect::Text(_) | Redirect::ReadOpened => streams.input = word,
            Redirect::ToErrors => *targets = Some(Vec::new()),
            Redirect::Read(_) => {
                let file = self.filled(&word)?;
                streams.input = self.content_of(&file);
                streams.reads.push(shown);
                let program = command.words().first().map(|it| it.source.as_ref());
                match program {
                    Some("wc") => self.gap(Cause::ReadsProject("wc".to_owned())),
                    _ => self.refer(Ref::Read(file.value.clone()), &file, &[])?,
                }
                if program == Some("exec") && !word.shown().starts_with("/dev/") {
                    self.gap(Cause::UnknownForm(excerpt(&format!(
                        "exec < {}",
                        word.source
                    ))));
                }
            }
            Redirect::Write(_) | Redirect::WriteErrors(_) => {
                let is_exec = matches!(command.words()[..], [only] if &*only.source == "exec");
                self.definitions.prints_to_session |= is_exec && may_be_session_file(&word.value);
                let is_device = shown.starts_with("/dev/");
                if !is_device {
                    self.refer(Ref::Write(word.value.clone()), &word, &[])?;
                }
                if matches!(redirect, Redirect::Write(_)) && shown != "/dev/stdout" {
                    targets
                        .get_or_insert_default()
                        .extend((!is_device).then_some(word));
                }
                streams.writes.push(shown);
            }
        }
        Ok(())
    }

    /// What reading this file gives. The script may have written it itself.
    pub(super) fn content_of(&mut self, file: &Field) -> Field {
        let path = self.setting(state::FOLDER).join(&file.value);
        let mut content = file.with_value(Value::default());
        let mut others = Value::default();
        for template in path.alternatives() {
            let written = self.written_to(template);
            if written.is_empty() || !matches!(template.pieces().first(), Some(Piece::Temporary)) {
                others.add(template.clone());
            }
            written.iter().for_each(|text| content.add(text));
        }
        if file.value.as_text() == Some("/dev/null") {
            content.value = Value::text("");
        } else if !others.alternatives().is_empty() {
            content
                .value
                .add_all(&Value::data(others, Selection::Whole));
        }
        content.with_count(Count::One)
    }

    pub(super) fn note_written(&mut self, file: Template, written: Written) {
        // Running a file that is forgotten here is still a gap.
        if self.definitions.files.len() < limits::ALTERNATIVES * 4 && !file.has_unknown() {
            self.definitions.files.push((file, written));
        }
    }

    /// The texts that the script has put at this absolute path.
    pub(super) fn written_to(&self, file: &Template) -> Vec<Field> {
        let mut texts = Vec::new();
        for (target, written) in &self.definitions.files {
            match written {
                Written::Text(text) if target == file => texts.push(text.clone()),
                Written::Copy(source) => {
                    if let Some(copied) = copy_source(file, target, source) {
                        texts.push(Field::of(Value::data(copied, Selection::Whole)));
                    }
                }
                Written::Text(_) => {}
            }
        }
        texts
    }
}

/// Where `file` came from, if `source` was copied to `target` and `file` is that or lies below it.
pub(super) fn copy_source(file: &Template, target: &Template, source: &Value) -> Option<Value> {
    let (file_text, holes) = Holes::cut(file);
    let (target_text, target_holes) = Holes::cut(target);
    let rest = file_text.strip_prefix(target_text.trim_end_matches('/'))?;
    if holes != target_holes || !(rest.is_empty() || rest.starts_with('/')) {
        return None;
    }
    // The target is the copy itself, or the folder that it was put into.
    let mut copied = source.concat(&Value::text(rest));
    if !rest.is_empty() {
        copied.add_all(&source.map(|it| it.parent().with_text(rest)));
    }
    Some(copied)
}
