//! Points a launch at the scratch copy: its working folder, and the paths among its arguments.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::launch::call::AgentCommand;
use crate::platform;
use crate::tree::path;

pub struct Redirection<'a> {
    pub real: &'a Path,
    pub copy: &'a Path,
    pub call: &'a AgentCommand<'a>,
}

impl Redirection<'_> {
    /// Changes our own working folder, which the agent inherits.
    pub fn enter(&self) -> Result<()> {
        let Some(folder) = self.in_copy(&self.call.started_in) else {
            return Ok(());
        };
        std::env::set_current_dir(&folder).map_err(|cause| {
            Error::io(
                "enter",
                &folder,
                cause,
                "Start the agent at the top of the checkout.",
            )
        })
    }

    /// To be called before [`enter`](Self::enter). A path may be a word, or follow `=` or `@` in one.
    pub fn words(&self, words: &[OsString]) -> Vec<OsString> {
        let redirect = |word: &OsString| {
            let text = path::from_os(word);
            let after_sign = text.find(['=', '@']).map(|at| text.split_at(at + 1));
            let found = [("", &*text)]
                .into_iter()
                .chain(after_sign)
                .find_map(|(lead, value)| {
                    let moved = self.moved(&path::to_native(value))?;
                    Some(
                        path::to_native(&format!("{lead}{}", path::from_os(moved.as_os_str())))
                            .into(),
                    )
                });
            found.unwrap_or_else(|| word.clone())
        };
        words
            .iter()
            .take(1)
            .cloned()
            .chain(words.iter().skip(1).map(redirect))
            .collect()
    }

    /// Nothing if the path means the right thing as it is.
    fn moved(&self, written: &Path) -> Option<PathBuf> {
        let is_known = self
            .call
            .folders
            .iter()
            .chain(self.call.flags.iter().map(|it| &it.path))
            .any(|it| it == written);
        let starts_in_copy = self.call.started_in.starts_with(self.real)
            && written.is_relative()
            && !written.starts_with("..");
        if starts_in_copy || !(is_known || written.is_absolute() || written.starts_with("..")) {
            return None;
        }
        let real = platform::real_path(written).ok()?;
        self.in_copy(&real)
            .or(written.is_relative().then_some(real))
    }

    fn in_copy(&self, real: &Path) -> Option<PathBuf> {
        let below = real.strip_prefix(self.real).ok()?;
        Some(self.copy.join(below).components().collect())
    }
}
