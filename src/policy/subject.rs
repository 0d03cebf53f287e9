//! The parts of a scan that a policy can object to.

use super::command;
use crate::detect::{Capability, label};
use crate::formats::secrets::redact;
use crate::graph::{FoundGap, Inventory, Item};
use crate::reference::Cause;
use crate::rules::Finding;

/// Something that a deny can select.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub file: &'a str,
    pub line: u32,
    pub what: What<'a>,
}

#[derive(Clone, Copy)]
pub enum What<'a> {
    File,
    /// As it was written, since redaction could make two commands look alike. It has its place in the
    /// inventory, as an item has.
    Capability(&'a Capability, usize),
    Item(&'a Item, usize),
    Finding(&'a Finding),
    /// Config whose content is not known, with the rule that reports that.
    Unread {
        rule: &'static str,
        cause: &'a str,
    },
}

pub fn subjects<'a>(inventory: &'a Inventory, findings: &'a [Finding]) -> Vec<Subject<'a>> {
    let files = inventory.files.keys().map(|file| Subject {
        file,
        line: 1,
        what: What::File,
    });
    let capabilities = inventory.capabilities.iter().enumerate();
    let capabilities = capabilities.map(|(place, found)| Subject {
        file: &found.file,
        line: found.line,
        what: What::Capability(found, place),
    });
    let items = inventory.items.iter().enumerate().map(Subject::of_item);
    let findings = findings.iter().map(|found| Subject {
        file: &found.file,
        line: found.line,
        what: What::Finding(found),
    });
    let mut unread: Vec<Subject<'_>> = Vec::new();
    for FoundGap { gap, .. } in &inventory.gaps {
        let what = match &gap.cause {
            Cause::Unparsed(cause) => What::Unread {
                rule: "unparsed",
                cause,
            },
            Cause::LinksOutside(_) => What::Unread {
                rule: "outside-repo",
                cause: "it links out of the repository",
            },
            _ => continue,
        };
        if unread.last().is_none_or(|last| last.file != gap.file) {
            unread.push(Subject {
                file: &gap.file,
                line: gap.line,
                what,
            });
        }
    }
    files
        .chain(capabilities)
        .chain(items)
        .chain(findings)
        .chain(unread)
        .collect()
}

impl<'a> Subject<'a> {
    pub fn of_item((place, item): (usize, &'a Item)) -> Self {
        Self {
            file: &item.file,
            line: item.line,
            what: What::Item(item, place),
        }
    }

    /// None when it is not known.
    pub fn agents(&self, inventory: &'a Inventory) -> &'a [String] {
        match self.what {
            What::Capability(found, _) => &found.agents,
            What::Item(item, _) => &item.agents,
            _ => inventory
                .files
                .get(self.file)
                .map_or(&[], |file| &file.agents),
        }
    }

    pub fn describe(&self) -> String {
        match self.what {
            What::File => "an agent loads this file".to_owned(),
            What::Capability(found, _) if found.value == found.file => {
                format!("{} {}", label(found.kind), redact(&found.name))
            }
            What::Capability(found, _)
                if found.value.starts_with(&format!("{} = ", found.name)) =>
            {
                format!("{} {}", label(found.kind), redact(&found.value))
            }
            What::Capability(found, _) => {
                format!(
                    "{} {}: {}",
                    label(found.kind),
                    redact(&found.name),
                    redact(&command::spelling(found))
                )
            }
            What::Item(item, _) if item.value == item.file => {
                format!("{} {}", label(item.kind), redact(&item.name))
            }
            What::Item(item, _) => format!(
                "{} {}: {}",
                label(item.kind),
                redact(&item.name),
                redact(&item.value)
            ),
            What::Finding(found) => format!(
                "{} {}: {}",
                label(found.severity),
                found.rule,
                found.message
            ),
            What::Unread { rule, cause } => {
                format!(
                    "{rule}: could not be read ({}), so it may break this rule",
                    redact(cause)
                )
            }
        }
    }
}
