//! Code that a command is handed: a file to run or to source, or code in a string.

use std::rc::Rc;

use super::{Evaluator, FrameKind, Output, Place};
use crate::error::Result;
use crate::formats::secrets::{is_env_file, is_private_file};
use crate::formats::text::excerpt;
use crate::reference::{Cause, Count, Language, Piece, Ref, Selection, Template, Value};
use crate::script::Holes;
use crate::script::other::{looks_like_powershell, powershell_hints};
use crate::script::shell::field::{Field, Origin};
use crate::script::shell::state;

impl Evaluator<'_> {
    pub(super) fn run_file(
        &mut self,
        language: Option<Language>,
        file: &Field,
        arguments: &[Field],
        input: &Field,
    ) -> Result<Output> {
        self.refer(Ref::Run(language, file.value.clone()), file, arguments)?;
        for path in self.setting(state::FOLDER).join(&file.value).alternatives() {
            let by_name = Language::of_name(path.trailing_text());
            let language = language.or(by_name).unwrap_or(Language::Shell);
            let written = self.written_to(path);
            // What it wrote may in turn run the file, and must not lead back here.
            let files = std::mem::take(&mut self.definitions.files);
            for code in written {
                let arguments = [
                    &[file.clone()][..usize::from(language == Language::Shell)],
                    arguments,
                ]
                .concat();
                self.run_code(language, &code, &arguments, input)?;
            }
            self.definitions.files = files;
        }
        Ok(Output::default())
    }

    /// Code that a new interpreter is given. To a shell, the first argument is the script's name.
    pub(super) fn run_code(
        &mut self,
        language: Language,
        code: &Field,
        arguments: &[Field],
        input: &Field,
    ) -> Result<Output> {
        let is_shell = matches!(language, Language::Shell | Language::Windows);
        let script_arguments = arguments.get(usize::from(is_shell)..).unwrap_or_default();
        let (files, text) = whole_files(&code.value);
        if !files.alternatives().is_empty() {
            self.run_file(
                Some(language),
                &code.with_value(files),
                script_arguments,
                input,
            )?;
        }
        let code = self.filled(&code.with_value(text))?;
        self.note_run(&code);
        if !is_shell {
            self.refer(Ref::Code(language, code.value.clone()), &code, arguments)?;
            return Ok(Output::default());
        }
        let (output, _) = self.branch(|it| {
            it.surroundings.charge(it.state.len() / 4)?;
            it.state.start_new_shell();
            it.state.assign_one(
                "0",
                arguments
                    .first()
                    .cloned()
                    .unwrap_or_else(|| Field::text("sh")),
            );
            it.state
                .assign(state::ARGUMENTS, vec![script_arguments.to_vec()]);
            it.code_here(language, &code, input)
        })?;
        Ok(output)
    }

    /// Code that runs in this very shell, as with `eval`.
    pub(super) fn code_here(
        &mut self,
        language: Language,
        code: &Field,
        input: &Field,
    ) -> Result<Output> {
        let (files, text) = whole_files(&code.value);
        let mut output = Output::default();
        if !files.alternatives().is_empty() {
            output = self.source(&code.with_value(files), input)?;
        }
        let code = self.filled(&code.with_value(text))?;
        self.note_run(&code);
        if language == Language::Windows {
            self.gap(Cause::SkimmedLanguage(Language::WINDOWS_NAME));
        }
        // What is pasted into code can be any code.
        if code.value.has_unknown() {
            self.gap(Cause::ComputedCode(excerpt(&code.source)));
        }
        let outer = self.place.clone();
        let printed = self.either(code.value.alternatives(), |evaluator, template| {
            if template.pieces() == [Piece::Unknown] {
                return Ok(Output::of(Field::unknown()));
            }
            let (text, holes) = Holes::cut(template);
            let script = evaluator.surroundings.parse(language, &text)?;
            // A hook's command does not always say which shell it is meant for.
            if language == Language::Windows || looks_like_powershell(&text) {
                evaluator.add_powershell_hints(&text, &holes, &code)?;
                // A string may hold code of its own, as after `-Command` or in `$(...)`.
                if text.contains('"') {
                    evaluator.add_powershell_hints(&text.replace('"', ";"), &holes, &code)?;
                }
            }
            evaluator.place = Place {
                fixed_line: Some(outer.line),
                holes: Rc::new(holes),
                origin: outer.origin.max(code.origin),
                ..outer.clone()
            };
            evaluator.deeper(|it| it.script(&script, input))
        })?;
        self.place = outer;
        output.add(&printed);
        Ok(output)
    }

    pub(super) fn source(&mut self, file: &Field, input: &Field) -> Result<Output> {
        let file = self.filled(file)?;
        self.refer(Ref::Sourced(file.value.clone()), &file, &[])?;
        let (context, outer) = (self.context(&[])?, self.place.clone());
        let mut scripts: Vec<_> = self
            .surroundings
            .sourced(&file.value, &context, &outer.file)?
            .into_iter()
            .map(Some)
            .collect();
        // If one of several names is meant, it may be one that is not there.
        if scripts.len() > 1 || file.value.has_unknown() {
            scripts.push(None);
        }
        let mut output = self.either(&scripts, |evaluator, script| {
            let Some(script) = script else {
                return Ok(Output::default());
            };
            let kind = FrameKind::Sourced(Rc::clone(&script.file));
            if evaluator.frames.iter().any(|frame| frame.kind == kind) {
                return Ok(Output::default());
            }
            let holds_secrets = is_env_file(&script.file) || is_private_file(&script.file);
            evaluator.place = Place {
                file: Rc::clone(&script.file),
                own_file: script.own_file.clone(),
                line: 1,
                fixed_line: None,
                holes: Rc::default(),
                origin: if holds_secrets {
                    Origin::Elsewhere
                } else {
                    Origin::Script
                },
            };
            evaluator.framed(kind, |it| it.script(&script.script, input))
        })?;
        self.place = outer;
        for path in context.folder.join(&file.value).alternatives() {
            let written = self.written_to(path);
            let files = std::mem::take(&mut self.definitions.files);
            for code in written {
                output.add(&self.code_here(Language::Shell, &code, input)?);
            }
            self.definitions.files = files;
        }
        Ok(output)
    }

    /// PowerShell builds paths with commands, which reading it as shell does not work out.
    fn add_powershell_hints(&mut self, text: &str, holes: &Holes, code: &Field) -> Result<()> {
        self.surroundings.charge(text.len() / 8)?;
        let summary = powershell_hints(text, Some(&self.place.own_file));
        for (_, cause) in summary.gaps {
            self.gap(cause);
        }
        for mut used in summary.uses {
            for value in used.reference.values_mut() {
                *value = holes.restore(value);
            }
            self.refer(
                used.reference,
                code,
                &[Field::unknown().with_count(Count::Any)],
            )?;
        }
        Ok(())
    }
}

/// Parts code into the files whose whole text it is, and the rest.
pub(super) fn whole_files(code: &Value) -> (Value, Value) {
    let (mut files, mut rest) = (Value::default(), Value::default());
    for template in code.alternatives() {
        match template.pieces() {
            [Piece::Data(data)] if data.selection == Selection::Whole => files.add_all(&data.file),
            _ => rest.add(Template::clone(template)),
        }
    }
    (files, rest)
}
