//! The attributes that tracked `.gitattributes` files give to a path.
//!
//! Only those matter here that make git write other bytes than it stores. The machine's own
//! attribute files are not read, so that the answer is the same in every clone.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use gix_attributes::glob::pattern::Case;
use gix_attributes::search::{MetadataCollection, Outcome};
use gix_attributes::{Search, State};

use crate::error::{Error, Result};
use crate::limits;
use crate::tree::{Blob, path};

const FILE: &str = ".gitattributes";
const BUILT_IN: &[u8] = b"[attr]binary -diff -merge -text";
/// Git passes over a line of this many bytes.
const LINE_BYTES: usize = 2048;
/// A file that holds none of these words cannot ask for a conversion.
const CONVERTING_WORDS: [&str; 4] = ["working-tree-encoding", "filter", "ident", "crlf"];

#[derive(PartialEq)]
pub struct Attributes {
    pub text: State,
    /// The old name of `text`.
    pub crlf: State,
    pub eol: State,
    pub ident: State,
    pub encoding: State,
    pub filter: State,
}

pub enum Found {
    /// Nothing above the path asks for a conversion.
    Nothing,
    Attributes(Box<Attributes>),
    /// Why git's answer cannot be foreseen.
    Unclear(String),
}

/// Reads a tracked file, and gives nothing if there is none at that path.
pub type Read<'a> = &'a dyn Fn(&str) -> Result<Option<Blob>>;

#[derive(Default)]
pub struct AttributeFiles {
    by_folder: RefCell<HashMap<String, Rc<Rules>>>,
    bytes_used: Cell<usize>,
}

/// The attribute files of a folder and of those above it.
#[derive(Clone, Default)]
struct Rules {
    search: Search,
    names: MetadataCollection,
    bytes: usize,
    may_convert: bool,
    /// A file among them that git reads in one way from the index and in another from the disk.
    irregular: Option<String>,
}

impl AttributeFiles {
    pub fn find(&self, file: &str, read: Read<'_>) -> Result<Found> {
        let rules = self.rules_in(path::parent(file), read)?;
        if !rules.may_convert {
            return Ok(Found::Nothing);
        }
        if let Some(irregular) = &rules.irregular {
            return Ok(Found::Unclear(format!(
                "{irregular} has a NUL, a very long line, or a rule right after a byte order mark"
            )));
        }
        self.charge(rules.bytes)?;
        let attributes = rules.apply(file, Case::Sensitive);
        if attributes != rules.apply(file, Case::Fold) {
            let reason = "its attributes depend on whether the file system ignores letter case";
            return Ok(Found::Unclear(reason.to_owned()));
        }
        Ok(Found::Attributes(Box::new(attributes)))
    }

    fn rules_in(&self, folder: &str, read: Read<'_>) -> Result<Rc<Rules>> {
        let mut folders: Vec<&str> = path::ancestors(folder).collect();
        folders.retain(|folder| !folder.is_empty());
        folders.push("");
        let mut rules = Rc::new(Rules::default());
        for folder in folders.into_iter().rev() {
            if let Some(known) = self.by_folder.borrow().get(folder) {
                rules = Rc::clone(known);
                continue;
            }
            let file = path::join(folder, FILE);
            let blob = read(&file)?;
            if folder.is_empty() {
                Rc::make_mut(&mut rules).add(&file, BUILT_IN)?;
            }
            if let Some(blob) = blob {
                // A copy of the rules takes many times the bytes of their text.
                self.charge((rules.bytes + blob.size() as usize) * 256)?;
                Rc::make_mut(&mut rules).add(&file, blob.bytes().unwrap_or_default())?;
            }
            self.by_folder
                .borrow_mut()
                .insert(folder.to_owned(), Rc::clone(&rules));
        }
        Ok(rules)
    }

    fn charge(&self, bytes: usize) -> Result<()> {
        self.bytes_used.set(self.bytes_used.get() + bytes);
        if self.bytes_used.get() > limits::ATTRIBUTE_BYTES {
            let what = "the .gitattributes files take too many steps to apply";
            return Err(Error::past_limit(what, limits::ATTRIBUTE_BYTES));
        }
        Ok(())
    }
}

impl Rules {
    fn add(&mut self, file: &str, bytes: &[u8]) -> Result<()> {
        self.bytes += bytes.len();
        for word in CONVERTING_WORDS {
            self.may_convert |= memchr::memmem::find(bytes, word.as_bytes()).is_some();
        }
        if is_irregular(bytes) {
            self.irregular = Some(file.to_owned());
        }
        let is_top = file == FILE;
        let source = path::to_native(file);
        self.search
            .add_patterns_buffer(bytes, source, Some(Path::new("")), &mut self.names, is_top)
            .map_err(|cause| Error::io("read", Path::new(file), cause, "Mend or remove it."))
    }

    fn apply(&self, file: &str, case: Case) -> Attributes {
        let wanted = [
            "text",
            "crlf",
            "eol",
            "ident",
            "working-tree-encoding",
            "filter",
        ];
        let mut outcome = Outcome::default();
        outcome.initialize_with_selection(&self.names, wanted);
        let file = path::to_bytes(file);
        self.search.pattern_matching_relative_path(
            file[..].into(),
            case,
            Some(false),
            &mut outcome,
        );
        let mut states = outcome.iter_selected();
        let mut next = || match states.next() {
            Some(found) => found.assignment.state.to_owned(),
            None => State::Unspecified,
        };
        Attributes {
            text: next(),
            crlf: next(),
            eol: next(),
            ident: next(),
            encoding: next(),
            filter: next(),
        }
    }
}

fn is_irregular(bytes: &[u8]) -> bool {
    let after_mark = bytes.strip_prefix("\u{feff}".as_bytes());
    let marks_a_rule = after_mark.is_some_and(|rest| !matches!(rest, [b'#' | b'\r' | b'\n', ..]));
    let mut lines = bytes.split(|byte| *byte == b'\n');
    // The crate skips the marks of some rare encodings too, and they start with these bytes.
    let has_rare_mark =
        bytes.starts_with(b"+/v") || matches!(bytes, [0x0e | 0x84 | 0xdd | 0xf7.., ..]);
    marks_a_rule
        || has_rare_mark
        || bytes.contains(&0)
        || lines.any(|line| line.len() >= LINE_BYTES)
}
