//! What a script writes to the file that its agent sources before each later command.

use super::{Evaluator, Streams};
use crate::error::Result;
use crate::reference::{Language, Value, session_file};
use crate::script::Invocation;
use crate::script::shell::field::Field;
use crate::script::shell::state;

pub(super) fn may_be_session_file(file: &Value) -> bool {
    file.alternatives().contains(&session_file())
}

impl Evaluator<'_> {
    /// Keeps text that goes to the session file, with the place that writes it.
    pub(super) fn write_to_session(&mut self, text: &Field) {
        let mut code = text.clone();
        if code.source.is_empty() {
            code.source = "the session's env file".into();
        }
        self.definitions
            .session_code
            .push((self.place.clone(), code));
    }

    /// Runs that text as the agent would, in the project's folder.
    pub(super) fn source_session_file(&mut self) -> Result<()> {
        let written = std::mem::take(&mut self.definitions.session_code);
        self.definitions.prints_to_session = false;
        if !written.is_empty() {
            let project = Value::in_root(&self.project.folder);
            self.state.assign_one(state::FOLDER, Field::of(project));
        }
        for (place, code) in written {
            self.place = place;
            // The rules ask where code comes from that we cannot read, as from a download.
            if code.value.has_unknown() && !code.from.is_empty() {
                let invocation = Invocation {
                    executes: code.from.clone(),
                    ..Invocation::default()
                };
                self.record("source", &[], &Streams::default(), invocation)?;
            }
            self.code_here(Language::Shell, &code, &Field::unknown())?;
        }
        Ok(())
    }
}
