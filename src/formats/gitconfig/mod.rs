//! Git's config format, read as git reads it.

#[cfg(test)]
#[cfg(unix)]
mod differential;
mod values;

use std::iter::Peekable;
use std::str::Chars;

pub use self::values::{
    Location, canonical_key, locations, parameters, split_alias, without_optional,
};
use super::text::crlf_as_lf;
use crate::limits;

#[derive(Debug, PartialEq)]
pub struct Setting {
    pub line: u32,
    /// `section.name` or `section.subsection.name`. Only a quoted subsection keeps its letter case.
    pub key: String,
    /// A key without a value is true.
    pub value: String,
}

#[derive(Default)]
pub struct Config {
    pub settings: Vec<Setting>,
    /// The first line that git would refuse. Reading goes on at the next.
    pub bad_line: Option<u32>,
}

/// Each key repeats its section's name, so this bounds the memory.
const SECTION_BYTES: usize = 1024;

struct Reader<'a> {
    rest: Peekable<Chars<'a>>,
    line: u32,
}

pub fn parse(text: &str) -> Config {
    // Git skips a byte order mark and reads CRLF as LF. A lone carriage return is only white space to it.
    let text = crlf_as_lf(text.strip_prefix('\u{feff}').unwrap_or(text));
    let mut reader = Reader {
        rest: text.chars().peekable(),
        line: 1,
    };
    let (mut config, mut section) = (Config::default(), String::new());
    while let Some(character) = reader.rest.peek().copied() {
        let line = reader.line;
        let read = match character {
            _ if config.settings.len() > limits::NODES / 10 => {
                config.bad_line.get_or_insert(line);
                break;
            }
            ' ' | '\t' | '\r' | '\n' => reader.next().map(drop),
            '#' | ';' => {
                reader.take_while(|c| c != '\n');
                continue;
            }
            '[' => reader
                .section()
                .filter(|name| !name.is_empty() && name.len() <= SECTION_BYTES)
                .map(|name| section = name),
            _ => reader.setting().map(|(name, value)| {
                let key = match section.as_str() {
                    "" => name,
                    section => format!("{section}.{name}"),
                };
                config.settings.push(Setting {
                    line,
                    key: before_nul(key),
                    value: before_nul(value),
                });
            }),
        };
        if read.is_none() {
            config.bad_line.get_or_insert(line);
            reader.take_while(|c| c != '\n');
        }
    }
    config
}

/// Git hands keys and values on as C strings, so a subsection with a NUL in it can spell any key.
fn before_nul(mut text: String) -> String {
    text.truncate(text.find('\0').unwrap_or(text.len()));
    text
}

impl Reader<'_> {
    fn next(&mut self) -> Option<char> {
        let character = self.rest.next()?;
        self.line += u32::from(character == '\n');
        Some(character)
    }

    fn next_in_line(&mut self) -> Option<char> {
        self.rest.next_if(|c| *c != '\n')
    }

    /// `keep` must not accept a line end.
    fn take_while(&mut self, keep: impl Fn(char) -> bool) -> String {
        std::iter::from_fn(|| self.rest.next_if(|c| keep(*c))).collect()
    }

    fn section(&mut self) -> Option<String> {
        self.next();
        let mut name = self
            .take_while(|c| c.is_ascii_alphanumeric() || "-.".contains(c))
            .to_ascii_lowercase();
        if !self.take_while(|c| " \t\r".contains(c)).is_empty() {
            self.rest.next_if_eq(&'"')?;
            name.push('.');
            loop {
                match self.next_in_line()? {
                    '"' => break,
                    '\\' => name.push(self.next_in_line()?),
                    character => name.push(character),
                }
            }
        }
        self.rest.next_if_eq(&']').map(|_| name)
    }

    fn setting(&mut self) -> Option<(String, String)> {
        let name = self
            .take_while(|c| c.is_ascii_alphanumeric() || c == '-')
            .to_ascii_lowercase();
        self.take_while(|c| " \t".contains(c));
        let value = match self.next_in_line() {
            None => "true".to_owned(),
            Some('=') => self.value()?,
            Some(_) => return None,
        };
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            .then_some((name, value))
    }

    fn value(&mut self) -> Option<String> {
        let (mut value, mut kept, mut is_quoted) = (String::new(), 0, false);
        while let Some(character) = self.next_in_line() {
            match character {
                ' ' | '\t' | '\r' if !is_quoted => {
                    value.extend(Some(character).filter(|_| kept > 0));
                    continue;
                }
                '#' | ';' if !is_quoted => {
                    self.take_while(|c| c != '\n');
                    continue;
                }
                '"' => is_quoted = !is_quoted,
                '\\' => match self.next().unwrap_or('\n') {
                    '\n' => {}
                    'n' => value.push('\n'),
                    't' => value.push('\t'),
                    'b' => value.push('\u{8}'),
                    escaped @ ('"' | '\\') => value.push(escaped),
                    _ => return None,
                },
                _ => value.push(character),
            }
            kept = value.len();
        }
        value.truncate(kept);
        (!is_quoted).then_some(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<String> {
        parse(text)
            .settings
            .iter()
            .map(|one| format!("{} {}={}", one.line, one.key, one.value))
            .collect()
    }

    #[test]
    fn every_spelling_gives_the_same_key() {
        let text = "[CORE] FsMonitor = a\\\n b ; no\n[filter \"X\\\"y\"]\nclean=\"c ;\" d \n[Diff.Z]textconv\n#[a]\n";
        assert_eq!(
            read(text),
            [
                "1 core.fsmonitor=a b",
                "4 filter.X\"y.clean=c ; d",
                "5 diff.z.textconv=true"
            ]
        );
    }

    #[test]
    fn a_bad_line_is_named_and_hides_nothing() {
        let text = "[core]\nx = \"open\n= 1\npager = p\n";
        assert_eq!(
            (parse(text).bad_line, read(text)),
            (Some(2), vec!["4 core.pager=p".to_owned()])
        );
    }

    #[test]
    fn a_nul_ends_a_key_or_a_value() {
        assert_eq!(read("[core \"pager\0\"]\nx = a\0b"), ["2 core.pager=a"]);
    }

    #[test]
    fn only_a_line_feed_ends_a_line() {
        assert_eq!(
            read("\u{feff}[a]\r\nb\r\nc = x\\\r\ny\r\nd = 1\re = 2\r\n"),
            ["2 a.b=true", "3 a.c=xy", "5 a.d=1\re = 2"]
        );
    }
}
