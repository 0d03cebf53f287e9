//! The content of files. Each is read once, so what is parsed and shown is what was hashed.
//!
//! Reading a file here does not pin it.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use super::vocabulary::Mode;
use crate::error::{Error, Result};
use crate::formats::text;
use crate::limits;
use crate::reference::Cause;
use crate::tree::{self, Blob, Tree};

pub struct Files<'a> {
    tree: &'a Tree<'a>,
    known: RefCell<HashMap<String, Rc<File>>>,
    kept_bytes: Cell<usize>,
    parsed_bytes: Cell<usize>,
}

pub struct File {
    pub mode: Mode,
    pub sha256: String,
    pub size: u64,
    pub looks_binary: bool,
    pub is_compiled: bool,
    bytes: OnceCell<Rc<[u8]>>,
}

/// A file that something has to parse.
pub enum Content {
    Bytes(Rc<[u8]>),
    /// Why it cannot be parsed.
    Opaque(Cause),
}

impl File {
    /// The bytes, if they were kept.
    pub fn bytes(&self) -> Option<&Rc<[u8]>> {
        self.bytes.get()
    }

    pub fn is_too_large(&self) -> bool {
        self.size > limits::FILE_BYTES as u64
    }
}

impl<'a> Files<'a> {
    pub fn new(tree: &'a Tree<'a>) -> Self {
        Self {
            tree,
            known: RefCell::default(),
            kept_bytes: Cell::new(0),
            parsed_bytes: Cell::new(0),
        }
    }

    /// Hashes a file. Its text is kept while there is room.
    pub fn get(&self, path: &str) -> Result<Rc<File>> {
        if let Some(file) = self.known.borrow().get(path) {
            return Ok(Rc::clone(file));
        }
        self.remember(path, &self.tree.read(path)?)
    }

    fn remember(&self, path: &str, blob: &Blob) -> Result<Rc<File>> {
        let file = Rc::new(File {
            mode: if blob.executable {
                Mode::Executable
            } else {
                Mode::File
            },
            sha256: blob.sha256(),
            size: blob.size(),
            looks_binary: blob.bytes().is_some_and(text::looks_binary),
            is_compiled: is_compiled(blob.start()),
            bytes: OnceCell::new(),
        });
        if let Some(bytes) = blob.bytes().filter(|_| !file.looks_binary)
            && self.kept_bytes.get() + bytes.len() <= limits::SUPPORTING_TEXT_BYTES
        {
            self.keep(&file, bytes)?;
        }
        self.known
            .borrow_mut()
            .insert(path.to_owned(), Rc::clone(&file));
        Ok(file)
    }

    fn keep(&self, file: &File, bytes: &[u8]) -> Result<Rc<[u8]>> {
        self.kept_bytes.set(self.kept_bytes.get() + bytes.len());
        if self.kept_bytes.get() > limits::TOTAL_TEXT_BYTES {
            let what = "the files that agents load hold too many bytes of text";
            return Err(Error::past_limit(what, limits::TOTAL_TEXT_BYTES));
        }
        Ok(Rc::clone(file.bytes.get_or_init(|| bytes.into())))
    }

    /// The bytes of a file that must be parsed even if it looks binary: a stray NUL stops few parsers.
    pub fn content(&self, path: &str) -> Result<Content> {
        let file = self.get(path)?;
        if let Some(bytes) = file.bytes() {
            return Ok(Content::Bytes(Rc::clone(bytes)));
        }
        if file.is_compiled {
            return Ok(Content::Opaque(Cause::Compiled));
        }
        if file.is_too_large() {
            let reason = format!("it is larger than {} MiB", limits::FILE_BYTES >> 20);
            return Ok(Content::Opaque(Cause::Unparsed(reason)));
        }
        let blob = self.tree.read(path)?;
        if blob.sha256() != file.sha256 {
            return Err(Error::new(
                format!("{path} changed while it was being read"),
                "Let whatever is writing it finish, and check again.",
            ));
        }
        let bytes = blob.bytes().unwrap_or_default();
        Ok(Content::Bytes(self.keep(&file, bytes)?))
    }

    /// The bytes of a file that is text, and nothing for any other.
    pub fn text_bytes(&self, path: &str) -> Result<Option<Rc<[u8]>>> {
        if self.get(path)?.looks_binary {
            return Ok(None);
        }
        match self.content(path)? {
            Content::Bytes(bytes) => Ok(Some(bytes)),
            Content::Opaque(_) => Ok(None),
        }
    }

    /// Whether a file's text passes a test; one that is too large to tell does. A lock file or a
    /// data set that fails is neither hashed nor kept.
    pub fn passes(&self, path: &str, test: impl FnOnce(&str) -> bool) -> Result<bool> {
        let passes = |bytes: &[u8]| !text::looks_binary(bytes) && test(&text::config(bytes).text);
        if self.known.borrow().contains_key(path) {
            return Ok(match self.text_bytes(path)? {
                Some(bytes) => passes(&bytes),
                None => self.get(path)?.is_too_large(),
            });
        }
        let blob = self.tree.read(path)?;
        let passes = blob.bytes().is_none_or(passes);
        if passes {
            self.remember(path, &blob)?;
        }
        Ok(passes)
    }

    /// A link's target, which is hashed in place of content.
    pub fn link(&self, path: &str) -> Result<Rc<File>> {
        if let Some(link) = self.known.borrow().get(path) {
            return Ok(Rc::clone(link));
        }
        let bytes = tree::path::to_bytes(&self.tree.read_link(path)?);
        let link = Rc::new(File {
            mode: Mode::Link,
            sha256: tree::sha256(&bytes),
            size: bytes.len() as u64,
            looks_binary: false,
            is_compiled: false,
            bytes: OnceCell::from(Rc::from(bytes)),
        });
        self.known
            .borrow_mut()
            .insert(path.to_owned(), Rc::clone(&link));
        Ok(link)
    }

    /// Hands a file over for good, so that its bytes can be freed.
    pub fn take(&self, path: &str) -> Option<Rc<File>> {
        self.known.borrow_mut().remove(path)
    }

    /// Counts text that is about to be parsed.
    pub fn count_parsed(&self, path: &str, bytes: usize) -> Result<()> {
        self.parsed_bytes.set(self.parsed_bytes.get() + bytes);
        if self.parsed_bytes.get() > limits::PARSED_BYTES {
            let what = format!("too many bytes to parse, up to those in {path}");
            return Err(Error::past_limit(what, limits::PARSED_BYTES));
        }
        Ok(())
    }
}

/// An ELF, Mach-O or Windows program.
fn is_compiled(bytes: &[u8]) -> bool {
    let magic: [&[u8]; 4] = [
        b"\x7fELF",
        b"\xcf\xfa\xed\xfe",
        b"\xca\xfe\xba\xbe",
        b"MZ\x90\x00",
    ];
    magic.iter().any(|magic| bytes.starts_with(magic))
}
