//! The commands that a shell carries out itself.

use super::assignments::leading_name;
use super::{Evaluator, FrameKind, Lookup, Output, Streams};
use crate::error::Result;
use crate::formats::text::excerpt;
use crate::reference::{Cause, Count, Language, Piece, Ref, Template, Value};
use crate::script::Invocation;
use crate::script::shell::field::{self, Field, Lists};
use crate::script::shell::state::{self};
use crate::script::shell::{operators, plan};

/// They neither run nor read anything, and print nothing that could name a file.
const INERT: [&str; 14] = [
    ":", "true", "false", "test", "[", "exit", "wait", "shopt", "setopt", "emulate", "disown",
    "jobs", "type", "rem",
];

fn operands(arguments: &[Field]) -> Vec<Field> {
    let is_option = |it: &&Field| {
        it.value
            .as_text()
            .is_some_and(|text| text.len() > 1 && text.starts_with('-'))
    };
    arguments.iter().skip_while(is_option).cloned().collect()
}

fn has_letter(arguments: &[Field], letter: char) -> bool {
    let texts = arguments.iter().filter_map(|it| it.value.as_text());
    texts
        .take_while(|it| it.starts_with('-'))
        .any(|it| it.contains(letter))
}

impl Evaluator<'_> {
    /// Gives nothing if the name is not that of a built-in command.
    pub(super) fn builtin(
        &mut self,
        name: &str,
        arguments: &[Field],
        streams: &Streams,
    ) -> Result<Option<Output>> {
        let mut output = Output::default();
        match name.to_ascii_lowercase().as_str() {
            name if INERT.contains(&name) => {}
            "echo" | "printf" => output = self.print(name, arguments, streams)?,
            "pwd" => output.text = Field::of(self.setting(state::FOLDER)),
            "cd" | "pushd" | "set-location" | "push-location" => self.change_folder(arguments)?,
            "popd" | "pop-location" => {
                let earlier = self.setting(state::PUSHED_FOLDERS);
                let mut folders = self.setting(state::FOLDER);
                folders.add_all(&earlier);
                self.state.assign_one(state::FOLDER, Field::of(folders));
            }
            "." | "source" | "source_env" | "source_env_if_exists" => {
                output = self.source_command(arguments, streams)?;
            }
            "eval" | "iex" | "invoke-expression" => output = self.eval(name, arguments, streams)?,
            "trap" => {
                if let [code, _, ..] = operands(arguments).as_slice()
                    && code.value.as_text() != Some("-")
                {
                    self.definitions
                        .traps
                        .push((self.place.clone(), code.clone()));
                }
            }
            "command" | "builtin" if has_letter(arguments, 'v') || has_letter(arguments, 'V') => {
                output.text = field::any_of(&operands(arguments));
            }
            "command" | "builtin" => {
                output = self.run(&operands(arguments), streams, Lookup::NoFunctions)?
            }
            "return" | "break" | "continue" => {
                for frame in self.frames.iter_mut().rev() {
                    frame.has_jump = true;
                    if frame.kind != FrameKind::Loop {
                        break;
                    }
                }
            }
            "set" => output = self.set_command(arguments, streams)?,
            "shift" => {
                let lists = self.arguments();
                let lists = match arguments
                    .first()
                    .map(|it| it.value.as_text().map(str::parse))
                {
                    None => field::shifted(&lists, 1),
                    Some(Some(Ok(count))) => field::shifted(&lists, count),
                    Some(_) => field::unordered(&lists),
                };
                self.state.assign(state::ARGUMENTS, lists);
            }
            "unset" => {
                for name in operands(arguments)
                    .iter()
                    .filter_map(|it| it.value.as_text())
                {
                    self.definitions.functions.remove(name);
                    self.state.assign(name, vec![Vec::new()]);
                }
            }
            "read" => self.read(arguments, &streams.input)?,
            "mapfile" | "readarray" => {
                let lines = streams
                    .input
                    .with_value(plan::lines_of(&streams.input.value));
                let name = arguments
                    .last()
                    .and_then(|it| it.value.as_text())
                    .filter(|it| !it.starts_with('-'));
                if has_letter(arguments, 'C') {
                    self.gap(Cause::UnknownForm("mapfile -C".to_owned()));
                }
                self.set(
                    name.unwrap_or("MAPFILE"),
                    vec![vec![lines.with_count(Count::Any)]],
                )?;
            }
            "getopts" | "let" => {
                let mut values =
                    field::any_of(self.arguments().iter().flatten()).with_count(Count::One);
                values.add(&Field::unknown());
                self.state.assign_one("OPTARG", values);
                for argument in arguments {
                    self.state
                        .assign_one(leading_name(&argument.value.quote()).0, Field::unknown());
                }
            }
            // To direnv, this is a function whose one argument is the file.
            "dotenv" | "dotenv_if_exists" if arguments.len() <= 1 => {
                self.load_env_file(arguments.first().unwrap_or(&Field::text(".env")))?;
            }
            "hash" if !has_letter(arguments, 'p') => {}
            "alias" | "hash" | "enable" | "bind" | "complete" | "fc" | "autoload" => {
                self.gap(Cause::UnknownForm(name.to_owned()));
                for argument in arguments {
                    self.refer(Ref::Mention(argument.value.clone()), argument, &[])?;
                }
            }
            _ => return Ok(None),
        }
        Ok(Some(output))
    }

    fn print(&mut self, name: &str, arguments: &[Field], streams: &Streams) -> Result<Output> {
        let mut output = Output::default();
        if name.eq_ignore_ascii_case("echo") {
            let is_option = |it: &&Field| {
                matches!(it.value.as_text(), Some("-n" | "-e" | "-E" | "-ne" | "-en"))
            };
            let (options, words) =
                arguments.split_at(arguments.iter().take_while(is_option).count());
            output.text = field::joined_list(words);
            output.is_mid_line = has_letter(options, 'n');
            // Shells differ on whether `echo` turns `\n` into a line end.
            if output
                .text
                .value
                .has_piece(|it| matches!(it, Piece::Text(text) if text.contains('\\')))
            {
                output.text.value.add(Template::of(Piece::Unknown));
            }
        } else if let [option, variable, format, rest @ ..] = arguments
            && option.value.as_text() == Some("-v")
        {
            match variable.value.as_text() {
                Some(variable) => {
                    self.set(variable, vec![vec![operators::printf(format, rest)]])?
                }
                None => self.gap(Cause::UnknownForm(excerpt(&format!(
                    "printf -v {}",
                    variable.source
                )))),
            }
        } else if let Some((format, rest)) = operands(arguments).split_first() {
            output.text = operators::printf(format, rest);
            let ends_line = |it: &Template| it.trailing_text().ends_with('\n');
            output.is_mid_line = !output.text.value.alternatives().iter().all(ends_line);
        }
        output.text.from = vec![self.record(name, arguments, streams, Invocation::default())?];
        Ok(output)
    }

    fn change_folder(&mut self, arguments: &[Field]) -> Result<()> {
        let operands = operands(arguments);
        let target = match operands.iter().find(|it| it.value.as_text() != Some("/d")) {
            Some(target) if target.value.as_text() == Some("-") => {
                let mut earlier = field::joined(&self.look_up("OLDPWD").lists).value;
                if earlier.alternatives().is_empty() {
                    earlier = Value::unknown();
                }
                earlier
            }
            Some(target) => self.filled(target)?.value,
            None => Value::of(Piece::Home),
        };
        self.record("cd", &operands, &Streams::default(), Invocation::default())?;
        let mut pushed = self.setting(state::PUSHED_FOLDERS);
        pushed.add_all(&self.setting(state::FOLDER));
        self.state
            .assign_one(state::PUSHED_FOLDERS, Field::of(pushed));
        self.enter(&target)
    }

    fn source_command(&mut self, arguments: &[Field], streams: &Streams) -> Result<Output> {
        let operands = operands(arguments);
        let Some((file, own_arguments)) = operands.split_first() else {
            return Ok(Output::default());
        };
        let reads_input = file.value.as_text() == Some("/dev/stdin");
        let mut invocation = Invocation {
            script: Some(file.shown()),
            ..Invocation::default()
        };
        if reads_input {
            invocation.executes = streams.input.from.clone();
        } else if file.source.starts_with("<(") {
            invocation.executes = file.from.clone();
        }
        self.record("source", arguments, streams, invocation)?;
        if reads_input {
            return self.code_here(Language::Shell, &streams.input, &Field::unknown());
        }
        if own_arguments.is_empty() {
            return self.source(file, &streams.input);
        }
        let outer_arguments = self.state.peek(state::ARGUMENTS);
        self.state
            .assign(state::ARGUMENTS, vec![own_arguments.to_vec()]);
        let output = self.source(file, &streams.input)?;
        self.state.replace(state::ARGUMENTS, outer_arguments);
        Ok(output)
    }

    fn eval(&mut self, name: &str, arguments: &[Field], streams: &Streams) -> Result<Output> {
        // PowerShell's takes its code from a pipe too.
        let takes_input = arguments.is_empty() && name != "eval";
        let code = if takes_input {
            streams.input.clone()
        } else {
            field::joined_list(arguments)
        };
        let mut invocation = Invocation::default();
        if code
            .value
            .alternatives()
            .iter()
            .any(|it| it.leading_text().trim().is_empty())
        {
            invocation.executes = code.from.clone();
        }
        self.record(&name.to_ascii_lowercase(), arguments, streams, invocation)?;
        self.code_here(Language::Shell, &code, &streams.input)
    }

    fn set_command(&mut self, arguments: &[Field], streams: &Streams) -> Result<Output> {
        if arguments.is_empty() {
            let mut variables = Field::unknown();
            variables.from = vec![self.record("set", arguments, streams, Invocation::default())?];
            return Ok(Output::of(variables));
        }
        let mut at = 0;
        while let Some(option) = arguments.get(at).and_then(|it| it.value.as_text()) {
            if !option.starts_with(['-', '+']) {
                break;
            }
            at += 1;
            if option == "--" {
                self.state
                    .assign(state::ARGUMENTS, vec![arguments[at..].to_vec()]);
                return Ok(Output::default());
            }
            let long_name = arguments.get(at).filter(|_| option.ends_with('o'));
            at += usize::from(long_name.is_some());
            let is_allexport = long_name.is_some_and(|it| it.value.as_text() == Some("allexport"));
            self.definitions.exports_all |=
                option.starts_with('-') && (option.contains('a') || is_allexport);
        }
        if at < arguments.len() {
            self.state
                .assign(state::ARGUMENTS, vec![arguments[at..].to_vec()]);
        }
        Ok(Output::default())
    }

    fn read(&mut self, arguments: &[Field], input: &Field) -> Result<()> {
        let mut line = input
            .with_value(plan::lines_of(&input.value))
            .with_count(Count::One);
        let (mut names, mut is_array) = (Vec::new(), false);
        let mut words = arguments.iter();
        while let Some(word) = words.next() {
            match word.value.as_text() {
                Some(option) if option.starts_with('-') => {
                    is_array |= option.contains('a');
                    if option.ends_with(['d', 'n', 'N', 'p', 't', 'u', 'i']) {
                        words.next();
                    }
                    if option.contains(['n', 'N', 'u']) {
                        line.value.add(Template::of(Piece::Unknown));
                    }
                    // With another end mark, it may read all of the input at once.
                    if option.contains('d') {
                        line.add(input);
                    }
                }
                Some(name) => names.push(name.trim_end_matches('\r')),
                None if word
                    .value
                    .alternatives()
                    .iter()
                    .all(|it| it.as_text().is_some()) =>
                {
                    names.push(
                        word.value
                            .alternatives()
                            .first()
                            .map_or("", Template::leading_text),
                    );
                }
                None => self.gap(Cause::UnknownForm(excerpt(&format!(
                    "read {}",
                    word.source
                )))),
            }
        }
        if names.len() <= 1 && !is_array {
            return self.set(names.first().unwrap_or(&"REPLY"), vec![vec![line]]);
        }
        // Each line is split by itself, and the last name takes all that is left of it.
        let (line, separators) = (self.filled(&line)?, self.separators());
        let mut values = vec![line.with_value(Value::default()); names.len()];
        let mut arrays = Lists::new();
        for template in line.value.alternatives() {
            let lists = field::split_words(&line.with_value(template.clone().into()), &separators);
            field::add_lists(&mut arrays, &lists);
            for (position, value) in values.iter_mut().enumerate() {
                if position + 1 < names.len() {
                    value.add(&field::word_at(&lists, position));
                    continue;
                }
                let rest = field::shifted(&lists, position);
                value.add(&field::joined(&rest));
                // Joining puts spaces where the separators were.
                if !separators.trim().is_empty() && rest.iter().any(|list| list.len() > 1) {
                    value.add(&Field::unknown());
                }
            }
        }
        for (name, value) in names.into_iter().zip(values) {
            self.set(
                name,
                if is_array {
                    arrays.clone()
                } else {
                    vec![vec![value]]
                },
            )?;
        }
        Ok(())
    }
}
