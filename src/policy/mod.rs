//! An organisation's rules. Each policy is judged on its own and all must pass, so none can loosen another.

mod allowance;
mod command;
mod fields;
mod host;
mod indicators;
mod judge;
mod names;
mod read;
pub mod starter;
mod subject;
mod violation;
mod vouchers;

use std::io;
use std::path::Path;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

pub use judge::{Unreviewed, judge, judge_unreviewed};
pub use read::parse;
pub use violation::{LOCK_RULE, REVIEW_RULE, Violation};
pub use vouchers::Signer;

use self::host::Host;
use self::indicators::Indicators;
use self::vouchers::TrustedItem;
use crate::detect::{Catalog, Kind, Pattern, Severity, When};
use crate::error::{Error, Result};
use crate::formats::text;
use crate::platform;
use crate::store::Folders;

/// The repository's own policy, in its root.
pub const FILE: &str = "trustcheck.toml";
const MACHINE_FILE: &str = "policy.toml";

pub struct Policy {
    /// The file, as it is named in messages.
    pub origin: String,
    /// The hash of its text.
    pub sha256: String,
    pub mode: Mode,
    /// The line that requires a lock, if one does.
    require_lock: Option<u32>,
    denies: Vec<Deny>,
    pub exceptions: Vec<Exception>,
    /// Digests that need no approval. Only the system's and the user's count.
    pub trusted: Vec<String>,
    pub trusted_items: Vec<TrustedItem>,
    pub signers: Vec<Signer>,
    /// The line that requires a signer's review of every item, if one does.
    require_review: Option<u32>,
    pub allows_follow: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    #[default]
    Enforce,
    Warn,
}

/// What a check or a launch does about an item that a deny selects.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    /// The whole checkout is refused.
    #[default]
    Refuse,
    /// The item is left out of every launch.
    Block,
}

/// An empty list selects everything.
struct Deny {
    line: u32,
    /// Its selectors as they were written.
    wording: String,
    reason: Option<String>,
    action: Action,
    kinds: Vec<Kind>,
    moments: Vec<When>,
    agents: Vec<String>,
    files: Vec<Pattern>,
    rules: Vec<String>,
    /// This and anything more severe.
    severity: Option<Severity>,
    indicators: Indicators,
    unless_commands: Vec<String>,
    unless_hosts: Vec<Host>,
}

pub struct Exception {
    pub line: u32,
    pub owner: String,
    /// The last day on which it holds.
    pub expires: Date,
    files: Vec<Pattern>,
    kinds: Vec<Kind>,
    names: Vec<String>,
    rules: Vec<String>,
    hashes: Vec<String>,
}

impl Policy {
    /// Whether it trusts or denies any item by its digest.
    pub fn names_items(&self) -> bool {
        !self.trusted_items.is_empty()
            || self
                .denies
                .iter()
                .any(|it| !it.indicators.digests.is_empty())
    }

    pub fn requires_review(&self) -> bool {
        self.require_review.is_some()
    }

    pub fn requires_lock(&self) -> bool {
        self.require_lock.is_some()
    }
}

/// The system's policy and the user's, where they exist. No variable moves the first, since a repository can set those.
pub fn of_machine(folders: &Folders, catalog: &Catalog) -> Result<Vec<Policy>> {
    let files = [Path::new(platform::SYSTEM_FOLDER), &folders.config]
        .map(|folder| folder.join(MACHINE_FILE));
    // A link whose target is gone is a policy that cannot be read, not one that is absent.
    let is_absent = |file: &Path| {
        file.symlink_metadata()
            .is_err_and(|cause| cause.kind() == io::ErrorKind::NotFound)
    };
    files
        .iter()
        .filter(|file| !is_absent(file))
        .map(|file| load(file, catalog))
        .collect()
}

pub fn load(file: &Path, catalog: &Catalog) -> Result<Policy> {
    let remedy = "A policy that cannot be read passes nothing. Check its path and its permissions.";
    let bytes =
        std::fs::read(file).map_err(|cause| Error::io("read the policy", file, cause, remedy))?;
    let name = file.display().to_string();
    let decoded = text::config(&bytes);
    if let Some(problem) = decoded.problem {
        let message = format!("cannot read the policy {name}: {problem}");
        return Err(Error::new(message, "Save it as UTF-8."));
    }
    parse(&name, &text::crlf_as_lf(&decoded.text), catalog)
}

/// In UTC, so that an exception expires everywhere at once.
pub fn today() -> Date {
    jiff::Timestamp::now()
        .to_zoned_datetime(jiff::tz::TimeZone::UTC)
        .date()
}
