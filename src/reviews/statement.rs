//! What a reviewer signs. It has one spelling, and holds no path and no text from the repository.

use std::collections::BTreeSet;
use std::fmt::Write;

use jiff::civil::Date;

use crate::manifest::parse_digest;

const HEADING: &str = "trustcheck review ";
const VERSION: &str = "1";

pub struct Statement {
    pub date: Date,
    /// The last day on which it holds, in UTC.
    pub expires: Date,
    /// One line.
    pub note: Option<String>,
    /// Present if the reviewer saw the whole checkout. See [`layout`](super::layout).
    pub layout: Option<String>,
    pub items: BTreeSet<String>,
}

impl Statement {
    pub fn render(&self) -> String {
        let mut text = format!(
            "{HEADING}{VERSION}\ndate {}\nexpires {}\n",
            self.date, self.expires
        );
        let note = self.note.iter().map(|it| ("note", it));
        let layout = self.layout.iter().map(|it| ("layout", it));
        for (key, value) in note
            .chain(layout)
            .chain(self.items.iter().map(|it| ("item", it)))
        {
            let _ = writeln!(text, "{key} {value}");
        }
        text
    }

    /// The error completes a sentence that starts with the file's name.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let (heading, fields) = text.split_once('\n').unwrap_or_default();
        match heading.strip_prefix(HEADING) {
            Some(VERSION) => {}
            Some(_) => return Err("is in a newer format than this trustcheck knows"),
            None => return Err(super::NO_REVIEW),
        }
        let statement = Self::from_fields(fields).filter(|it| it.render() == text);
        statement.ok_or("is damaged or was altered")
    }

    fn from_fields(fields: &str) -> Option<Self> {
        let mut lines = fields.lines();
        let mut statement = Self {
            date: lines.next()?.strip_prefix("date ")?.parse().ok()?,
            expires: lines.next()?.strip_prefix("expires ")?.parse().ok()?,
            note: None,
            layout: None,
            items: BTreeSet::new(),
        };
        for line in lines {
            match line.split_once(' ')? {
                ("note", note) => statement.note = Some(note.to_owned()),
                ("layout", hash) => statement.layout = Some(parse_digest(hash)?),
                ("item", digest) => _ = statement.items.insert(parse_digest(digest)?),
                _ => return None,
            }
        }
        Some(statement)
    }
}
