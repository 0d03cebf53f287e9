//! Changes to the user's own files, made so that they can be taken back.
//!
//! An edit only ever inserts text. To cut that text out restores the file byte for byte, and no copy
//! of the user's settings need be kept. If the text has been rewritten since, our part is looked for.

pub mod json;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::platform;
use crate::tree::path;

const BLOCK_START: &str = "# trustcheck setup: start. It rewrites these lines if the binary moves.";
const BLOCK_END: &str = "# trustcheck setup: end";

pub struct Edit {
    pub file: PathBuf,
    pub addition: Addition,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Addition {
    /// Lines at the end of a shell's start-up file.
    Block(String),
    Json(Vec<json::Entry>),
    /// A file that is ours alone. With `#!` it is made executable.
    File(String),
}

/// What it takes to undo an edit.
#[derive(Clone, Serialize, Deserialize)]
pub struct Made {
    pub file: String,
    addition: Addition,
    /// In the order in which they were made.
    insertions: Vec<String>,
    is_new_file: bool,
    /// The innermost first.
    new_folders: Vec<String>,
}

impl Edit {
    pub fn is_in_effect(&self) -> bool {
        read(&self.file).is_ok_and(|text| text.is_some_and(|it| self.addition.is_in(&it)))
    }

    /// Gives the file's new text, and writes nothing. `earlier` is an edit of ours that this replaces.
    pub fn prepare(&self, earlier: Option<&Made>) -> Result<(String, Made)> {
        let mut before = read(&self.file)?;
        if let Some((earlier, text)) = earlier.zip(before.as_ref()) {
            before = earlier.removed_from(text)?;
        }
        if self
            .file
            .metadata()
            .is_ok_and(|it| it.permissions().readonly())
        {
            return Err(unchanged(&self.file, "it is read-only"));
        }
        let is_new_file = before.is_none();
        let (text, insertions) = self
            .addition
            .added_to(before.unwrap_or_default())
            .map_err(|cause| unchanged(&self.file, &cause))?;
        let absent = self.file.ancestors().skip(1).take_while(|it| !it.exists());
        let mut new_folders: Vec<String> = absent.map(path::from_native).collect();
        new_folders.extend(earlier.iter().flat_map(|it| it.new_folders.clone()));
        let made = Made {
            file: path::from_native(&self.file),
            addition: self.addition.clone(),
            insertions,
            is_new_file,
            new_folders,
        };
        Ok((text, made))
    }

    pub fn write(&self, text: &str) -> Result<()> {
        let mut result = replace(&self.file, text);
        if matches!(&self.addition, Addition::File(text) if text.starts_with("#!")) {
            result = result.and_then(|()| platform::make_executable(&self.file));
        }
        result.map_err(|cause| unchanged(&self.file, &cause.to_string()))
    }
}

impl Addition {
    fn is_in(&self, text: &str) -> bool {
        match self {
            Self::Block(lines) => {
                // The first line names the binary. The user may have given the others options.
                let first = lines.lines().next().unwrap_or_default();
                text.replace("\r\n", "\n")
                    .contains(&format!("{BLOCK_START}\n{first}\n"))
            }
            Self::Json(entries) => entries.iter().all(|it| it.is_in(text)),
            Self::File(own) => own == text,
        }
    }

    fn added_to(&self, mut text: String) -> std::result::Result<(String, Vec<String>), String> {
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let mut insertions = Vec::new();
        let mut insert = |text: &mut String, (at, addition): (usize, String)| {
            let addition = addition.replace('\n', line_end);
            text.insert_str(at, &addition);
            insertions.push(addition);
        };
        match self {
            Self::Block(lines) => {
                text = without_block(&text);
                let lead = if text.is_empty() || text.ends_with('\n') {
                    ""
                } else {
                    "\n"
                };
                let addition = (text.len(), lead.to_owned() + &block(lines));
                insert(&mut text, addition);
            }
            Self::Json(entries) => {
                for entry in entries {
                    if !entry.is_in(&text) {
                        let addition = entry.insertion(&text)?;
                        insert(&mut text, addition);
                    }
                }
            }
            Self::File(own) if text.is_empty() => insert(&mut text, (0, own.clone())),
            Self::File(_) => {
                return Err("it holds something that trustcheck did not write".to_owned());
            }
        }
        Ok((text, insertions))
    }
}

impl Made {
    pub fn undo(&self) -> Result<()> {
        let file = &*path::to_native(&self.file);
        let result = match read(file)? {
            None => Ok(()),
            Some(text) => match self.removed_from(&text)? {
                None => fs::remove_file(file),
                Some(restored) if restored == text => Ok(()),
                Some(restored) => replace(file, &restored),
            },
        };
        result.map_err(|cause| unchanged(file, &cause.to_string()))?;
        for folder in &self.new_folders {
            // This fails, as it should, if anything has been put there since.
            let _ = fs::remove_dir(path::to_native(folder));
        }
        Ok(())
    }

    /// Whether our part names this other file.
    pub fn refers_to(&self, other: &Self) -> bool {
        matches!(&self.addition, Addition::Json(entries) if entries.iter().any(|it| it.value == other.file))
    }

    /// Nothing if we made the file, and it holds no more than our part.
    fn removed_from(&self, text: &str) -> Result<Option<String>> {
        let file = &*path::to_native(&self.file);
        let rest = match (self.cut_out_of(text), &self.addition) {
            (Some(rest), Addition::Json(_)) if json::is_valid(&rest) => rest,
            (_, Addition::Json(entries)) => {
                let remove = |rest: String, entry: &json::Entry| entry.removed_from(&rest);
                entries
                    .iter()
                    .try_fold(text.to_owned(), remove)
                    .map_err(|cause| unchanged(file, &cause))?
            }
            (Some(rest), Addition::Block(_)) => rest,
            (None, Addition::Block(_)) => without_block(text),
            (Some(rest), Addition::File(_)) if rest.is_empty() => rest,
            (_, Addition::File(_)) => {
                return Err(unchanged(
                    file,
                    "it has been edited since trustcheck wrote it",
                ));
            }
        };
        let is_blank = rest
            .chars()
            .all(|it| it.is_whitespace() || "{}".contains(it));
        Ok(Some(rest).filter(|_| !(self.is_new_file && is_blank)))
    }

    /// Nothing unless each of our insertions is there as we wrote it.
    fn cut_out_of(&self, text: &str) -> Option<String> {
        let mut rest = text.to_owned();
        for insertion in self.insertions.iter().rev() {
            let (before, after) = rest.split_once(insertion.as_str())?;
            // We ended the user's last line, and they have added lines since.
            let needs_line_end = matches!(self.addition, Addition::Block(_))
                && insertion.starts_with(['\r', '\n'])
                && !after.is_empty();
            rest = [before, if needs_line_end { "\n" } else { "" }, after].concat();
        }
        Some(rest)
    }
}

fn block(lines: &str) -> String {
    format!("{BLOCK_START}\n{lines}\n{BLOCK_END}\n")
}

fn without_block(text: &str) -> String {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let end = lines.iter().position(|it| it.trim() == BLOCK_END);
    let start = end.and_then(|end| lines[..end].iter().rposition(|it| it.trim() == BLOCK_START));
    match start.zip(end) {
        Some((start, end)) => lines[..start].concat() + &lines[end + 1..].concat(),
        None => text.to_owned(),
    }
}

/// Nothing if the file is absent. Bytes that are not UTF-8 survive.
fn read(file: &Path) -> Result<Option<String>> {
    match fs::read(file) {
        Ok(bytes) if bytes.contains(&0) => Err(unchanged(file, "it is UTF-16, or no text")),
        Ok(bytes) => Ok(Some(path::from_bytes(&bytes).into_owned())),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound && !file.is_symlink() => Ok(None),
        Err(cause) => Err(unchanged(file, &cause.to_string())),
    }
}

/// Whole or not at all. A link into a repository of dot files stays a link, and the permissions stay.
fn replace(file: &Path, text: &str) -> io::Result<()> {
    let real = platform::real_path(file).unwrap_or_else(|_| file.to_owned());
    let folder = real.parent().unwrap_or(&real);
    fs::create_dir_all(folder)?;
    let mut pending = tempfile::NamedTempFile::new_in(folder)?;
    pending.write_all(&path::to_bytes(text))?;
    if let Ok(permissions) = real.metadata().map(|it| it.permissions()) {
        pending.as_file().set_permissions(permissions)?;
    }
    pending.as_file().sync_all()?;
    pending.persist(&real)?;
    Ok(())
}

fn unchanged(file: &Path, cause: &str) -> Error {
    Error::io(
        "change",
        file,
        cause,
        "It was left as it is. Mend or move it, and run the same command again.",
    )
}
