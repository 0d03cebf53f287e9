//! Finds programs as a shell does, except that no inspected folder can supply one.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::platform::{
    self, candidates,
    launch::{Launch, Setting, is_batch_file},
};
use crate::store::is_controlled_by;
use crate::tree::checkout::Checkout;

/// The kernel reads no more of a script's first line than this.
const FIRST_LINE_BYTES: u64 = 256;

/// The folders that must not supply a program.
pub struct ExcludedRoots<'a>(pub &'a [PathBuf]);

impl ExcludedRoots<'_> {
    /// `None` if there is no such program at all; an error if there is one only where it must not come from.
    pub fn find(&self, name: &OsStr) -> Result<Option<PathBuf>> {
        let mut candidates = candidates(name).peekable();
        let Some(first) = candidates.peek().cloned() else {
            return Ok(None);
        };
        match candidates.find(|file| self.allows(file)) {
            Some(file) => Ok(Some(file)),
            None => Err(could_be_supplied(name, &first)),
        }
    }

    pub fn allows(&self, file: &Path) -> bool {
        file.is_absolute() && !self.0.iter().any(|root| is_controlled_by(root, file))
    }

    /// How to start a command. `#!/usr/bin/env node` searches PATH again, so that search is checked too.
    pub fn launch(&self, words: &[OsString]) -> Result<Option<Launch>> {
        let Some((name, arguments)) = words.split_first() else {
            return Ok(None);
        };
        let Some(program) = self.find(name)? else {
            return Ok(None);
        };
        // npm's shim searches PATH for `node`, and cannot be told which one to take.
        if is_batch_file(&program)
            && let Some(node) = candidates(OsStr::new("node")).next()
            && !self.allows(&node)
        {
            return Err(could_be_supplied(OsStr::new("node"), &node));
        }
        let mut interpreter = env_interpreter(&program);
        if let Some(name) = interpreter.first()
            && candidates(name)
                .next()
                .is_some_and(|first| !self.allows(&first))
            && let Some(outside) = self.find(name)?
        {
            interpreter[0] = outside.clone().into();
            let words = [interpreter.as_slice(), &[program.into()], arguments].concat();
            return Ok(Some(Launch {
                program: outside,
                words,
                setting: Setting::default(),
            }));
        }
        Ok(Some(Launch {
            program,
            words: words.to_vec(),
            setting: Setting::default(),
        }))
    }
}

fn could_be_supplied(name: &OsStr, file: &Path) -> Error {
    Error::new(
        format!(
            "`{}` would be {}, which the repository could supply",
            name.display(),
            file.display()
        ),
        "It was not started. Install it outside the repository, in a folder that PATH names in full.",
    )
}

/// The words that a script's first line asks `env` to run.
fn env_interpreter(script: &Path) -> Vec<OsString> {
    let mut start = Vec::new();
    let _ = File::open(script).and_then(|file| file.take(FIRST_LINE_BYTES).read_to_end(&mut start));
    let start = String::from_utf8_lossy(&start);
    let mut words = start
        .strip_prefix("#!")
        .and_then(|rest| rest.lines().next())
        .unwrap_or_default()
        .split_whitespace();
    match words.next() {
        Some(first) if first.ends_with("/env") => words
            .skip_while(|word| *word == "-S")
            .map(OsString::from)
            .collect(),
        _ => Vec::new(),
    }
}

/// Finds a program for use in the current folder, whose repository must not supply it.
pub fn find_here(name: &str) -> Result<Option<PathBuf>> {
    ExcludedRoots(enclosing_root().as_slice()).find(OsStr::new(name))
}

pub fn enclosing_root() -> Option<PathBuf> {
    root_around(Path::new("."))
}

/// The git checkout that holds a folder. A home folder under version control is the user's own.
pub fn root_around(folder: &Path) -> Option<PathBuf> {
    let root = Checkout::find(folder).ok()?.root;
    (root.join(".git").symlink_metadata().is_ok() && platform::real_home().as_ref() != Some(&root))
        .then_some(root)
}

pub fn is_same_file(one: &Path, other: &Path) -> bool {
    platform::real_path(one)
        .is_ok_and(|one| platform::real_path(other).is_ok_and(|other| one == other))
}
