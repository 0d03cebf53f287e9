//! The keys of one TOML table. Every mistake is an error with a line and a suggestion.

use std::fmt::Display;

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeOwned};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::error::{Error, Result};
use crate::formats::text::{Lines, excerpt};

pub struct Document<'a> {
    pub origin: &'a str,
    pub lines: Lines,
}

pub struct Fields<'a> {
    pub document: &'a Document<'a>,
    pub table: &'a DeTable<'a>,
    /// Of the table's header.
    pub line: u32,
}

/// What is wrong with a value, and what to write instead.
#[derive(Debug)]
pub struct Mistake(pub String, pub String);

pub type Checked<T> = std::result::Result<T, Mistake>;

impl Document<'_> {
    pub fn error(&self, line: u32, Mistake(problem, remedy): Mistake) -> Error {
        Error::new(format!("{}:{line}: {problem}", self.origin), remedy)
    }
}

impl<'a> Fields<'a> {
    pub fn get(&self, key: &str) -> Option<&'a DeValue<'a>> {
        self.table.get(key).map(Spanned::get_ref)
    }

    pub fn line_of(&self, key: &str) -> u32 {
        self.table.get(key).map_or(self.line, |value| {
            self.document.lines.at(value.span().start)
        })
    }

    pub fn error(&self, key: &str, problem: impl Into<String>, remedy: impl Into<String>) -> Error {
        self.document
            .error(self.line_of(key), Mistake(problem.into(), remedy.into()))
    }

    /// `outer` are the keys that belong above the first table, and end up in the last one when written below it.
    pub fn allow_only(&self, known: &[&str], outer: &[&str]) -> Result<()> {
        for key in self.table.keys().map(|key| key.get_ref().as_ref()) {
            if outer.contains(&key) {
                return Err(self.error(
                    key,
                    format!("`{key}` is inside a table"),
                    "Move it above the first table.",
                ));
            }
            one_of("key", key, known)
                .map_err(|mistake| self.document.error(self.line_of(key), mistake))?;
        }
        Ok(())
    }

    pub fn one<T>(&self, key: &str, read: impl Fn(&str) -> Checked<T>) -> Result<Option<T>> {
        self.table
            .get(key)
            .map(|value| self.item(key, value, &read))
            .transpose()
    }

    pub fn switch(&self, key: &str) -> Result<Option<bool>> {
        match self.get(key) {
            None => Ok(None),
            Some(DeValue::Boolean(is_on)) => Ok(Some(*is_on)),
            Some(_) => Err(self.error(
                key,
                format!("`{key}` is a switch"),
                "Write true or false, without quotes.",
            )),
        }
    }

    /// One string or a list of them.
    pub fn many<T>(&self, key: &str, read: impl Fn(&str) -> Checked<T>) -> Result<Vec<T>> {
        match self.get(key) {
            Some(DeValue::Array(items)) if items.is_empty() && !key.starts_with("unless") => {
                Err(self.error(
                    key,
                    format!("`{key}` is empty, so it selects nothing"),
                    "Fill it in, or remove it.",
                ))
            }
            Some(DeValue::Array(items)) => items
                .iter()
                .map(|item| self.item(key, item, &read))
                .collect(),
            _ => Ok(self.one(key, read)?.into_iter().collect()),
        }
    }

    fn item<T>(
        &self,
        key: &str,
        value: &Spanned<DeValue<'_>>,
        read: &impl Fn(&str) -> Checked<T>,
    ) -> Result<T> {
        let read = match value.get_ref() {
            DeValue::String(text) if !text.trim().is_empty() => read(text),
            DeValue::Datetime(date) => read(&date.to_string()),
            _ => Err(Mistake(
                format!("`{key}` needs text"),
                format!("Write it as `{key} = \"...\"`."),
            )),
        };
        read.map_err(|mistake| {
            self.document
                .error(self.document.lines.at(value.span().start), mistake)
        })
    }

    pub fn tables<T>(&self, key: &str, read: impl Fn(&Self) -> Result<T>) -> Result<Vec<T>> {
        let misshapen = || {
            self.error(
                key,
                format!("`{key}` is not a list of tables"),
                format!("Start each with `[[{key}]]`."),
            )
        };
        let each = |item: &'a Spanned<DeValue<'a>>| match item.get_ref() {
            DeValue::Table(table) => read(&Self {
                table,
                line: self.document.lines.at(item.span().start),
                ..*self
            }),
            _ => Err(misshapen()),
        };
        match self.get(key) {
            None => Ok(Vec::new()),
            Some(DeValue::Array(items)) => items.iter().map(each).collect(),
            Some(_) => Err(misshapen()),
        }
    }
}

pub fn text(text: &str) -> Checked<String> {
    Ok(text.to_owned())
}

pub fn one_of(what: &str, word: &str, known: &[&str]) -> Checked<String> {
    if known.contains(&word) {
        text(word)
    } else {
        Err(unknown(what, word, known))
    }
}

/// A value of a plain enum, by the name that it has in JSON.
pub fn variant<T: DeserializeOwned>(what: &str, word: &str) -> Checked<T> {
    T::deserialize(StrDeserializer::new(word)).map_err(|Variants(known)| unknown(what, word, known))
}

fn unknown(what: &str, word: &str, known: &[&str]) -> Mistake {
    let (word, all) = (excerpt(word), format!("It can be: {}.", known.join(", ")));
    let lower = word.to_lowercase();
    let close = similar::get_close_matches(lower.as_str(), known, 1, 0.6)
        .first()
        .copied();
    let close = close.or_else(|| {
        known
            .iter()
            .copied()
            .find(|name| name.starts_with(&lower) || lower.starts_with(name))
    });
    let remedy = close
        .map(|meant| format!("Did you mean `{meant}`? "))
        .unwrap_or_default()
        + &all;
    Mistake(format!("unknown {what} `{word}`"), remedy)
}

/// Serde tells an enum's names only to an error.
#[derive(Debug)]
struct Variants(&'static [&'static str]);

impl de::Error for Variants {
    fn custom<T: Display>(_: T) -> Self {
        Self(&[])
    }

    fn unknown_variant(_: &str, expected: &'static [&'static str]) -> Self {
        Self(expected)
    }
}

impl std::error::Error for Variants {}

impl Display for Variants {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "expected one of {}", self.0.join(", "))
    }
}

pub fn digest(text: &str) -> Checked<String> {
    let remedy = "Give all of it, as `trustcheck list` prints it.";
    crate::manifest::parse_digest(text)
        .ok_or_else(|| Mistake(format!("`{text}` is not a SHA-256 hash"), remedy.to_owned()))
}
