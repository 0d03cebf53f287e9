//! Analyses each program once, whoever starts or imports it.

use std::collections::HashMap;
use std::rc::Rc;

use crate::detect::{Content, Files};
use crate::error::Result;
use crate::formats::text;
use crate::programs::program_name;
use crate::reference::{Cause, Language, Template, Value};
use crate::script::code::{self, Dialect};
use crate::script::other;
use crate::script::summary::Summary;
use crate::tree::path;

#[derive(Default)]
pub struct Summaries {
    /// By real path, spelled path and language.
    known: HashMap<(String, String, Language), Rc<Summary>>,
}

/// The absolute paths by which a script knows itself.
pub fn own_file(file: &str, name: &str) -> Value {
    [name, file].into_iter().map(Template::in_root).collect()
}

impl Summaries {
    pub fn of_file(
        &mut self,
        files: &Files<'_>,
        file: &str,
        name: &str,
        language: Language,
    ) -> Result<Rc<Summary>> {
        let key = (file.to_owned(), name.to_owned(), language);
        if let Some(summary) = self.known.get(&key) {
            return Ok(Rc::clone(summary));
        }
        let summary = match files.content(file)? {
            Content::Opaque(cause) => opaque(cause),
            // Such as an archive of Python modules, or one that is compiled.
            Content::Bytes(_) if language == Language::Python && files.get(file)?.looks_binary => {
                opaque(Cause::Compiled)
            }
            Content::Bytes(bytes) => {
                // Following code takes several times as long as parsing config.
                files.count_parsed(file, bytes.len() * 5)?;
                let text = match language {
                    Language::Windows => text::config(&bytes).text,
                    _ => text::script(&bytes),
                };
                analyse(language, &text, Some(&own_file(file, name)), name)
            }
        };
        Ok(Rc::clone(self.known.entry(key).or_insert(Rc::new(summary))))
    }
}

fn opaque(cause: Cause) -> Summary {
    Summary {
        gaps: vec![(0, cause)],
        ..Summary::default()
    }
}

/// Shell has no summary, and PowerShell's holds only what reading it as shell does not find.
pub fn analyse(language: Language, text: &str, own_file: Option<&Value>, name: &str) -> Summary {
    match language {
        Language::Python => code::analyse_python(text, own_file),
        Language::JavaScript => code::analyse_javascript(text, own_file, Dialect::of_name(name)),
        Language::Windows => other::powershell_hints(text, own_file),
        Language::Other => {
            let first_line = text.strip_prefix("#!").and_then(|rest| rest.lines().next());
            let interpreter = first_line
                .and_then(|line| line.split_whitespace().rfind(|it| !it.starts_with('-')));
            let sign = interpreter.map_or_else(|| path::extension(name), program_name);
            other::skim(text, own_file, other::language_name(&sign))
        }
        Language::Shell => Summary::default(),
    }
}
