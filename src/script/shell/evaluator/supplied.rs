//! Notes the values that are run, so that none of them is redacted as a credential.

use super::Evaluator;
use crate::formats::text::prefix;
use crate::reference::{Ref, Value};
use crate::script::shell::evaluation::Sign;
use crate::script::shell::field::{self, Field, Origin};

const VALUE_BYTES: usize = 256;

impl Evaluator<'_> {
    /// `word` is a program's name, or code.
    pub(super) fn note_run(&mut self, word: &Field) {
        if word.origin == Origin::Elsewhere {
            self.note_value(&word.value);
        }
        // `${NAME/_/ }` runs something made from the variable, whether or not we can tell what.
        let Some(rest) = word.source.trim_start_matches('"').strip_prefix('$') else {
            return;
        };
        let (name, _) = super::assignments::leading_name(rest.trim_start_matches('{'));
        self.found.signs.insert(Sign::RunsVariable(name.to_owned()));
        if let Some(binding) = self.state.peek(name) {
            self.note_value(&field::any_of(binding.lists.iter().flatten()).value);
        }
    }

    pub(super) fn note_run_by(&mut self, reference: &Ref, word: &Field) {
        match reference {
            Ref::Module(name) | Ref::Preload(_, name) | Ref::Package(name) => self.note_value(name),
            Ref::Run(..) | Ref::Sourced(_) | Ref::Task(_) => self.note_run(word),
            _ => {}
        }
    }

    fn note_value(&mut self, value: &Value) {
        self.found.signs.extend(Sign::of_run_value(value));
    }
}

impl Sign {
    /// One for each text that `value` may be. A long one is known by its start.
    pub fn of_run_value(value: &Value) -> impl Iterator<Item = Self> {
        let texts = value.alternatives().iter().filter_map(|it| it.as_text());
        texts.map(|text| Self::RunsValue(Self::start_of_value(text).to_owned()))
    }

    pub fn start_of_value(text: &str) -> &str {
        prefix(text.trim().trim_matches(['"', '\'']), VALUE_BYTES)
    }
}
