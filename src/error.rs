//! The one error type: what failed and why, and the way out.

use std::fmt::Display;
use std::path::Path;

pub type Result<T> = std::result::Result<T, Error>;

/// Anything that stops a command. Both texts may quote the repository, so only `report` prints them.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Error {
    pub problem: String,
    pub remedy: String,
}

impl Error {
    pub fn new(problem: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self {
            problem: problem.into(),
            remedy: remedy.into(),
        }
    }

    /// A failed operation on a file, worded as "cannot ACTION PATH: CAUSE".
    pub fn io(action: &str, path: &Path, cause: impl Display, remedy: &str) -> Self {
        Self::new(
            format!("cannot {action} {}: {cause}", path.display()),
            remedy,
        )
    }

    pub fn too_many_records(file: &str) -> Self {
        let what = format!("too many settings and commands, up to those in {file}");
        Self::past_limit(what, crate::limits::RECORDS)
    }

    /// The repository holds more of something than any real one does.
    pub fn past_limit(what: impl Display, limit: usize) -> Self {
        Self::new(
            format!("{what} (the limit is {limit})"),
            "Nothing was approved. Remove the excess, or treat the repository as hostile.",
        )
    }
}
