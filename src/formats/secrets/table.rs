//! The contents of `detectors/data/credentials.toml`, which explains each field.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

const SOURCE: &str = include_str!("../../../detectors/data/credentials.toml");

/// Compiled on first use. A trusted check shows nothing, so it never pays for that.
#[expect(
    clippy::expect_used,
    reason = "the table is built in and tested, and going on without it would print credentials"
)]
pub static TABLE: LazyLock<Table> =
    LazyLock::new(|| toml::from_str(SOURCE).expect("the built-in credential table is valid"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Table {
    pub secret_name: AnyRow,
    pub token: AnyRow,
    pub named_value: Vec<NamedValue>,
    pub login: Login,
    pub pin: Pin,
    pub password_option: Vec<PasswordOption>,
    pub placeholder: Row,
    pub code: Row,
}

#[derive(Deserialize)]
pub struct Row {
    pub pattern: Pattern,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct NamedValue {
    pub name: Name,
    pub separator: Pattern,
    pub except_separator: Option<Pattern>,
    pub value: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Name {
    Secret,
    SecretOption,
    SecretWithSuffix,
    OneOf(Vec<String>),
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Value {
    Chosen(Lengths),
    Generated,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Lengths {
    pub least: usize,
    pub least_if_word: usize,
}

#[derive(Deserialize)]
pub struct Login {
    pub follows: Vec<String>,
}

#[derive(Deserialize)]
pub struct Pin {
    pub name: Pattern,
    pub separator: Pattern,
}

#[derive(Deserialize)]
pub struct PasswordOption {
    pub programs: Vec<String>,
    pub option: String,
    /// The password is part of the option's word, and the next word is something else.
    #[serde(default)]
    pub joined: bool,
}

/// A regular expression that must match a whole text.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(Regex);

impl Pattern {
    pub fn matches(&self, text: &str) -> bool {
        self.0.is_match(text.as_bytes())
    }
}

impl TryFrom<String> for Pattern {
    type Error = regex::Error;

    fn try_from(source: String) -> Result<Self, Self::Error> {
        let whole = format!("^(?:{source})$");
        RegexBuilder::new(&whole).unicode(false).build().map(Self)
    }
}

/// The patterns of several rows as one, so that more rows cost no more time for each word of a file.
#[derive(Deserialize)]
#[serde(try_from = "Vec<RowSource>")]
pub struct AnyRow(Pattern);

#[derive(Deserialize)]
struct RowSource {
    pattern: String,
}

impl AnyRow {
    pub fn matches(&self, text: &str) -> bool {
        self.0.matches(text)
    }
}

impl TryFrom<Vec<RowSource>> for AnyRow {
    type Error = regex::Error;

    fn try_from(rows: Vec<RowSource>) -> Result<Self, Self::Error> {
        let groups: Vec<String> = rows
            .iter()
            .map(|row| format!("(?:{})", row.pattern))
            .collect();
        Pattern::try_from(groups.join("|")).map(Self)
    }
}

/// The examples and counter-examples of each row in a section.
#[cfg(test)]
pub fn examples(section: &str) -> Vec<[Vec<String>; 2]> {
    let table: toml::Table = SOURCE.parse().unwrap();
    let rows = match &table[section] {
        toml::Value::Array(rows) => rows.as_slice(),
        row => std::slice::from_ref(row),
    };
    let list = |row: &toml::Value, key: &str| {
        let texts: Vec<String> = row[key].clone().try_into().unwrap();
        assert!(!texts.is_empty(), "a row of {section} has no {key}");
        texts
    };
    rows.iter()
        .map(|row| [list(row, "examples"), list(row, "counter-examples")])
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(section: &str, matches: impl Fn(&str) -> bool) {
        for [examples, counter_examples] in examples(section) {
            for text in examples {
                assert!(matches(&text), "{section} misses {text}");
            }
            for text in counter_examples {
                assert!(!matches(&text), "{section} matches {text}");
            }
        }
    }

    #[test]
    fn names_and_values_match_as_their_examples_say() {
        check("secret-name", |text| TABLE.secret_name.matches(text));
        check("placeholder", |text| {
            TABLE.placeholder.pattern.matches(text)
        });
        check("code", |text| TABLE.code.pattern.matches(text));
    }
}
