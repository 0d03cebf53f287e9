//! What a reviewer signs. It has one spelling, and holds no path and no text from the repository.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use jiff::civil::Date;

use crate::manifest::parse_digest;

const HEADING: &str = "trustcheck review ";
const VERSION: &str = "1";
const ALTERED: &str = "is damaged or was altered";

pub struct Statement {
    pub date: Date,
    /// The last day on which it holds, in UTC.
    pub expires: Date,
    /// One line.
    pub note: Option<String>,
    pub items: BTreeSet<String>,
    /// The guards that may go, each with the items that must then stand in its place.
    pub gone: BTreeMap<String, Vec<String>>,
}

impl Statement {
    pub fn render(&self) -> String {
        let mut text = format!(
            "{HEADING}{VERSION}\ndate {}\nexpires {}\n",
            self.date, self.expires
        );
        if let Some(note) = &self.note {
            let _ = writeln!(text, "note {note}");
        }
        for digest in &self.items {
            let _ = writeln!(text, "item {digest}");
        }
        for (old, successors) in &self.gone {
            let _ = writeln!(
                text,
                "gone {}",
                [std::slice::from_ref(old), successors].concat().join(" ")
            );
        }
        text
    }

    /// The error completes a sentence that starts with the file's name.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let (heading, fields) = text.split_once('\n').unwrap_or_default();
        match heading.strip_prefix(HEADING) {
            Some(VERSION) => {}
            Some(other) if other.parse::<u32>().is_ok() => {
                return Err("is in a newer format than this trustcheck knows");
            }
            Some(_) => return Err(ALTERED),
            None => return Err(super::NO_REVIEW),
        }
        let statement = Self::from_fields(fields).filter(|it| it.render() == text);
        statement.ok_or(ALTERED)
    }

    fn from_fields(fields: &str) -> Option<Self> {
        let mut lines = fields.lines();
        let mut statement = Self {
            date: lines.next()?.strip_prefix("date ")?.parse().ok()?,
            expires: lines.next()?.strip_prefix("expires ")?.parse().ok()?,
            note: None,
            gone: BTreeMap::new(),
            items: BTreeSet::new(),
        };
        for line in lines {
            match line.split_once(' ')? {
                ("note", note) => statement.note = Some(note.to_owned()),
                ("gone", digests) => {
                    let mut digests = digests.split(' ').map(parse_digest);
                    statement
                        .gone
                        .insert(digests.next()??, digests.collect::<Option<_>>()?);
                }
                ("item", digest) => _ = statement.items.insert(parse_digest(digest)?),
                _ => return None,
            }
        }
        Some(statement)
    }
}
