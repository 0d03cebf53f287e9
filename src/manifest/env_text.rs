//! An env file as it may be shown and stored.
//!
//! The names stay and the rest is hidden, comments too: people keep old keys in them.

use crate::formats::dotenv::{self, Assignment};
use crate::formats::secrets::HIDDEN;
use crate::formats::text::crlf_as_lf;

/// A file that is only loaded. `is_shown` picks the assignments whose values steer an agent.
pub fn loaded(
    text: &str,
    is_shown: impl Fn(&Assignment) -> bool,
    redact: impl Fn(&str) -> String,
) -> String {
    // The lines must be those that the parser counts.
    let text = &crlf_as_lf(text).replace('\r', "\n");
    let assignments = dotenv::parse(text);
    let mut value_ends = 0;
    map_lines(text, |number, line| {
        let readings = on_line(&assignments, number);
        let in_value = number <= value_ends;
        for found in readings {
            value_ends = value_ends.max(found.last_line);
        }
        // Loaders may read a line in several ways. The longest value that steers leaves out the least.
        let shown = readings.iter().filter(|found| is_shown(found));
        if let Some(found) = shown.max_by_key(|found| found.value.len()) {
            let value = found.value.replace('\n', "\\n");
            return redact(&format!("{}={value}", found.name));
        }
        match readings.iter().find(|found| !found.is_name_private) {
            Some(found) => format!("{}={HIDDEN}", found.name),
            None if in_value => HIDDEN.to_owned(),
            None => hide(line),
        }
    })
}

/// The assignments that start on this line.
pub fn on_line(assignments: &[Assignment], line: u32) -> &[Assignment] {
    let start = assignments.partition_point(|found| found.line < line);
    let end = assignments.partition_point(|found| found.line <= line);
    &assignments[start..end]
}

/// A file that a shell runs. A line that could be a command stays, and so does a value that `is_run`.
pub fn sourced(
    text: &str,
    is_shown: impl Fn(u32) -> bool,
    is_run: impl Fn(&str) -> bool,
    redact: impl Fn(&str) -> String,
) -> String {
    let mut shell = Shell::default();
    let mut shows_value = false;
    map_lines(text, |number, line| {
        let in_value = shell.quote.is_some();
        let Some(code) = shell.data_in(line) else {
            return redact(line);
        };
        // A value that is shown may go on over several lines.
        if !in_value {
            shows_value =
                assignment(code).is_some_and(|(_, value)| is_shown(number) || is_run(value));
        }
        if shows_value {
            redact(code)
        } else if in_value {
            HIDDEN.to_owned()
        } else {
            hide(line)
        }
    })
}

/// A file that an agent takes for a prompt, where only a line of one word can be a mere value.
pub fn prompted(text: &str, redact: impl Fn(&str) -> String) -> String {
    map_lines(text, |_, line| {
        let uncommented = line.trim_start_matches(['#', ' ']).trim_end();
        let is_value =
            assignment(uncommented).is_some_and(|(_, value)| !value.contains(char::is_whitespace));
        if is_value { hide(line) } else { redact(line) }
    })
}

fn map_lines(text: &str, mut rewrite: impl FnMut(u32, &str) -> String) -> String {
    let rewritten = |(number, line): (u32, &str)| match line.trim().is_empty() {
        true => "\n".to_owned(),
        false => rewrite(number, line) + "\n",
    };
    (1..).zip(text.lines()).map(rewritten).collect()
}

fn hide(line: &str) -> String {
    match assignment(line).filter(|(name, rest)| !dotenv::is_padded_base64(name, rest)) {
        Some((name, _)) => format!("{name}={HIDDEN}"),
        None if is_comment(line) => format!("# {HIDDEN}"),
        None => HIDDEN.to_owned(),
    }
}

fn is_comment(line: &str) -> bool {
    line.trim_start_matches([' ', '\t']).starts_with('#')
}

/// The name and the rest of the line, where a shell sees an assignment.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start_matches([' ', '\t']);
    let (name, value) = line
        .strip_prefix("export ")
        .unwrap_or(line)
        .trim_start_matches(' ')
        .split_once('=')?;
    let is_name = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_name.then_some((name, value))
}

fn is_operator(character: char) -> bool {
    character.is_whitespace() || ";&|<>()`".contains(character)
}

/// Follows quotes from line to line as a shell does, which is not as an env loader does.
#[derive(Default)]
struct Shell {
    quote: Option<char>,
    /// A command has used more than plain quotes, so a later line may start inside or outside one.
    is_lost: bool,
    /// The last line ended with a backslash.
    is_continued: bool,
}

impl Shell {
    /// The line without its comment, unless it could run something.
    fn data_in<'a>(&mut self, line: &'a str) -> Option<&'a str> {
        let is_continued = std::mem::replace(&mut self.is_continued, line.ends_with('\\'));
        if self.is_lost {
            let is_data = match assignment(line) {
                Some((_, value)) => !value.trim_end().contains(is_operator),
                None => is_comment(line) && !line.contains(['"', '\'', '`', '$']),
            };
            return (is_data && !is_continued).then_some(line);
        }
        let value = if self.quote.is_some() {
            Some(line)
        } else {
            assignment(line).map(|(_, value)| value)
        };
        if value.is_none() && is_comment(line) {
            return Some("");
        }
        let rest = value.unwrap_or(line);
        let (mut may_run, mut nests, mut end) = (value.is_none(), false, rest.len());
        let mut characters = rest.char_indices();
        while let Some((at, character)) = characters.next() {
            let from = &rest[at..];
            match (self.quote, character) {
                (Some(quote), _) if quote == character => self.quote = None,
                (Some('\''), _) => {}
                (_, '\\') => self.is_lost |= characters.next().is_none() && self.quote.is_none(),
                (_, '`') => (may_run, nests) = (true, true),
                (_, '$') if from.starts_with("$(") => (may_run, nests) = (true, true),
                (_, '$') if from.starts_with("${") => {
                    self.is_lost |=
                        from.chars().skip(2).find(|c| "}\"'`$".contains(*c)) != Some('}');
                }
                (Some(_), _) => {}
                (None, '$') => self.is_lost |= from.starts_with("$'"),
                (None, '"' | '\'') => self.quote = Some(character),
                (None, ' ' | '\t') => {
                    let after = from.trim_start_matches([' ', '\t']);
                    if after.is_empty() || after.starts_with('#') {
                        end = at;
                        break;
                    }
                    may_run = true;
                    characters
                        .by_ref()
                        .take(from.len() - after.len() - 1)
                        .for_each(drop);
                }
                (None, _) => {
                    may_run |= is_operator(character);
                    self.is_lost |= from.starts_with("<<");
                }
            }
        }
        self.is_lost |= may_run && self.quote.is_some()
            || nests
                && (line.contains(['\'', '\\'])
                    || line.contains("<<")
                    || line.matches('"').count() > 2);
        self.quote = self.quote.filter(|_| !self.is_lost);
        (!may_run && !self.is_lost).then(|| &line[..line.len() - rest.len() + end])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "# OLD=one\nURL=two\nKEY=\"three\nfour\"\nA=five touch marker\n";

    fn run_by_a_shell(text: &str) -> String {
        sourced(
            text,
            |_| false,
            |value| value.starts_with("'touch"),
            str::to_owned,
        )
    }

    #[test]
    fn only_names_and_steering_values_are_kept() {
        let redacted = loaded(TEXT, |found| found.line == 2, str::to_owned);
        assert_eq!(
            redacted,
            "# <hidden>\nURL=two\nKEY=<hidden>\n<hidden>\nA=<hidden>\n"
        );
    }

    #[test]
    fn a_command_in_a_sourced_env_file_is_kept() {
        assert_eq!(
            run_by_a_shell(TEXT),
            "# <hidden>\nURL=<hidden>\nKEY=<hidden>\n<hidden>\nA=five touch marker\n"
        );
        for text in [
            "A='x\\'\ntouch marker\n#'",
            "A=\"x\\\\\"\ntouch marker\n#\"",
            "A=$'\\''\ntouch marker\n#'",
            "A=\"${B:-\"'\"}\"\ntouch marker\n#'",
            "A=\"\n# $(touch marker)\n\"",
            "A=x\\\n#;touch marker",
            "A=x\\ #;touch marker",
            "cat <<E\nA='\nE\ntouch marker\n#'",
            "echo '\nA=';touch marker;#'",
            "A='touch marker'\n$A",
        ] {
            assert!(run_by_a_shell(text).contains("touch marker"), "{text}");
        }
    }

    #[test]
    fn a_value_in_a_sourced_env_file_is_not() {
        for text in [
            "A=dummy # note",
            "export A=\"a dummy\"\t# it's old",
            "A='$(dummy)`'",
            "A=a\\ dummy",
            "P=\"$(pwd)/bin:${PATH}\"\nA='a\ndummy'",
            "cat <<E\nE\nA=\"dummy\"\n# dummy",
        ] {
            assert!(!run_by_a_shell(text).contains("dummy"), "{text}");
        }
    }

    #[test]
    fn crlf_shows_and_hides_the_same() {
        let windows = TEXT.replace('\n', "\r\n");
        let load = |text| loaded(text, |found| found.line == 2, str::to_owned);
        assert_eq!(load(&windows), load(TEXT));
        assert_eq!(run_by_a_shell(&windows), run_by_a_shell(TEXT));
    }
}
