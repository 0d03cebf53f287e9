//! Variables that an agent replaces as text in its settings, before a shell or anything else sees them.
//!
//! To a shell, `echo ${A:-; b}` is one command. After such an agent it is two. So a value counts both
//! as it is written and as it may be filled in, though only the first is shown.

use super::Reading;
use crate::detect::locate::locate;
use crate::detect::outcome::Launch;
use crate::error::Result;
use crate::formats::secrets::is_secret_name;
use crate::formats::{dotenv, text};
use crate::reference::Cause;
use crate::tree::path;

/// Each variable that may or may not be set doubles the ways to fill in a command.
const MOST_CHOICES: usize = 5;

/// One `$NAME`, `${NAME}` or `${NAME:-fallback}`.
struct Token<'t> {
    written: &'t str,
    name: &'t str,
    fallback: Option<&'t str>,
}

/// Gives the text with each token replaced by what `fill` says. What is put in is not searched again.
fn replace<'t>(text: &'t str, mut fill: impl FnMut(&Token<'t>) -> &'t str) -> String {
    let (mut filled, mut rest) = (String::new(), text);
    // Without this bound, each `${` that is never closed would be searched to the end.
    let unclosed = text.len() - text.rfind('}').map_or(0, |at| at + 1);
    while let Some(at) = rest.find('$') {
        filled.push_str(&rest[..at]);
        rest = &rest[at..];
        match token_at(rest, rest.len() > unclosed) {
            Some(token) => {
                filled.push_str(fill(&token));
                rest = &rest[token.written.len()..];
            }
            None => {
                filled.push('$');
                rest = &rest[1..];
            }
        }
    }
    filled + rest
}

/// In braces, a name is any text up to the first `:-` or `}`, and has at least one character.
fn token_at(text: &str, may_close: bool) -> Option<Token<'_>> {
    let (length, name, fallback) = match text.strip_prefix("${").filter(|_| may_close) {
        Some(rest) => {
            let inside = rest.split_once('}')?.0;
            let mut signs = inside.match_indices(":-").map(|(at, _)| at);
            match signs.find(|at| *at > 0) {
                Some(at) => (inside.len() + 3, &inside[..at], Some(&inside[at + 2..])),
                None => (inside.len() + 3, inside, None),
            }
        }
        None => {
            let after =
                text[1..].trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
            let length = text.len() - after.len();
            (length, &text[1..length], None)
        }
    };
    let written = &text[..length];
    (!name.is_empty()).then_some(Token {
        written,
        name,
        fallback,
    })
}

/// Whether text can change what the words around it mean to a shell.
fn has_syntax(text: &str) -> bool {
    text.contains(|c: char| c.is_whitespace() || ";&|<>()$`\\\"'#".contains(c))
}

impl Reading<'_, '_> {
    /// Takes the variables of the env files in the project's folder and above it.
    pub(super) fn load_fillings(&mut self) -> Result<()> {
        let inputs = self.notes.inputs;
        let project = &self.notes.place.project.folder;
        let folders: Vec<String> = path::ancestors(project).map(str::to_owned).collect();
        for name in &self.reader.fills_from {
            for file in locate(inputs.tree, &folders, name)?.files() {
                let bytes = inputs.files.text_bytes(file)?.unwrap_or_default();
                inputs.files.count_parsed(file, bytes.len())?;
                for found in dotenv::parse(&text::config(&bytes).text) {
                    // A password may well hold a `;`, and must not be quoted as a command.
                    let may_be_code = has_syntax(&found.value) && found.value.contains([' ', '/']);
                    if may_be_code || !is_secret_name(&found.name) {
                        self.notes
                            .fillings
                            .entry(found.name)
                            .or_default()
                            .push(found.value);
                    }
                }
            }
        }
        Ok(())
    }

    /// What a token may become, other than a value of the user's own.
    fn fillings_of<'t>(&'t self, token: &Token<'t>) -> impl Iterator<Item = &'t str> {
        let given = self.notes.fillings.get(token.name).into_iter().flatten();
        // A file may name a long value many times. An error here comes up again with the next look-up.
        let tree = self.notes.inputs.tree;
        let afforded = given.take_while(move |value| tree.charge(1 + value.len()).is_ok());
        afforded.map(String::as_str).chain(token.fallback)
    }

    /// The other texts that a value may become: with the env files' values, and with its fallbacks.
    pub(super) fn filled_text(&self, text: &str) -> Vec<String> {
        if self.reader.fills_from.is_empty() || !text.contains('$') {
            return Vec::new();
        }
        let mut texts = vec![
            replace(text, |token| {
                self.fillings_of(token).next().unwrap_or(token.written)
            }),
            replace(text, |token| {
                self.fillings_of(token).last().unwrap_or(token.written)
            }),
        ];
        texts.dedup();
        texts.retain(|filled| filled != text);
        texts
    }

    /// The command as it is written, and each other one that it may become.
    pub(super) fn filled_launches(&mut self, line: u32, launch: Launch) -> Result<Vec<Launch>> {
        if self.reader.fills_from.is_empty() {
            return Ok(vec![launch]);
        }
        // One filling can hide another, as a `#` does, so each is tried with and without the rest.
        let mut choices: Vec<(String, String)> = Vec::new();
        let mut is_cut_off = false;
        let values = launch.env.iter().map(|(_, value)| value);
        for text in launch.words.iter().chain(&launch.folder).chain(values) {
            replace(text, |token| {
                for filling in self.fillings_of(token).filter(|it| has_syntax(it)) {
                    let choice = (token.written.to_owned(), filling.to_owned());
                    if !choices.contains(&choice) {
                        is_cut_off |= choices.len() == MOST_CHOICES;
                        choices.truncate(MOST_CHOICES - 1);
                        choices.push(choice);
                    }
                }
                ""
            });
        }
        let mut launches = vec![launch.clone()];
        let mut add = |fill: &dyn Fn(&str) -> String| {
            let mut filled = launch.clone();
            let values = filled.env.iter_mut().map(|(_, value)| value);
            for text in filled
                .words
                .iter_mut()
                .chain(&mut filled.folder)
                .chain(values)
            {
                *text = fill(text);
            }
            if !launches.contains(&filled) {
                launches.push(filled);
            }
        };
        for chosen in 0..1_usize << choices.len() {
            add(&|text| replace(text, |token| self.choose(token, &choices, chosen)));
        }
        if is_cut_off {
            add(&|text| {
                self.filled_text(text)
                    .pop()
                    .unwrap_or_else(|| text.to_owned())
            });
            self.notes
                .gap(line, Cause::Limit("variables in one command"));
        }
        let words = launches.iter().flat_map(|launch| &launch.words);
        self.notes
            .inputs
            .tree
            .charge(words.map(String::len).sum::<usize>() / 64)?;
        Ok(launches)
    }

    /// Fills a token in by one of the `choices` whose bit is set in `chosen`, or else by a plain fallback.
    fn choose<'t>(
        &self,
        token: &Token<'t>,
        choices: &'t [(String, String)],
        chosen: usize,
    ) -> &'t str {
        for (bit, (written, filling)) in choices.iter().enumerate() {
            let is_chosen = written == token.written && chosen & (1 << bit) != 0;
            // Asking again counts the text against the limit.
            if is_chosen && self.fillings_of(token).any(|it| it == filling) {
                return filling;
            }
        }
        token
            .fallback
            .filter(|it| !has_syntax(it))
            .unwrap_or(token.written)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected texts are those of Gemini CLI's `resolveEnvVarsInString`, with only `A` set.
    #[test]
    fn tokens_end_where_the_agent_ends_them() {
        for (text, expected) in [
            ("$A/${A}/${A:-b}/$AB/${B}", "a/a/a/$AB/${B}"),
            ("'${B:-; x}' \\${B:-y}", "'; x' \\y"),
            ("${no name:-x}${B:-}${B:-c:-d}", "xc:-d"),
            ("${B:-${C:-x}} ${B:-$A}", "${C:-x} $A"),
            ("${:-x} ${:-x:-y} ${} ${B-x} $$A", "${:-x} y ${} ${B-x} $a"),
            ("${B:-x\ny} ${B:-$A", "x\ny ${B:-a"),
        ] {
            let filled = replace(text, |token| match token.name {
                "A" => "a",
                _ => token.fallback.unwrap_or(token.written),
            });
            assert_eq!(filled, expected);
        }
    }
}
