//! What a [receipt](crate::store::Receipt) rests on, apart from the repository's files.

use std::fmt::Debug;
use std::path::Path;

use crate::policy::{self, Policy};
use crate::store::{Record, Standing};
use crate::tree::git::History;
use crate::tree::{checkout, sha256};
use crate::trust;

/// A hash of this program, the policies, and the options with which it scans.
pub fn scan_conditions(options: &impl Debug, policies: &[Policy]) -> Option<String> {
    let program = std::env::current_exe().ok()?;
    let metadata = program.metadata().ok()?;
    let build = (
        env!("CARGO_PKG_VERSION"),
        &program,
        metadata.len(),
        metadata.modified().ok()?,
    );
    let mut text = format!("{build:?} {options:?}");
    for policy in policies {
        // An exception in it may expire.
        text += &format!(" {} {}", policy.sha256, policy::today());
    }
    Some(sha256(text.as_bytes()))
}

/// The same with what the verdict rests on. The branch tells which losses count.
pub fn conditions(scan_conditions: &str, record_hash: &str, branch: Option<&str>) -> String {
    sha256(format!("{scan_conditions} {record_hash} {branch:?}").as_bytes())
}

/// A hash of where git stands, which tells whether a change is followed.
pub fn history(root: &Path, record: &Record) -> Option<String> {
    let history = History::open(root)?;
    let standing = Standing::of(record);
    let followed = standing
        .follows
        .iter()
        .map(|(decision, follow)| trust::upstream(decision, follow));
    let tips: Vec<_> = followed.map(|it| history.tip(&it)).collect();
    let index = checkout::git_folder(root)?.join("index").metadata().ok();
    let index = index.map(|it| (it.len(), it.modified().ok()));
    Some(sha256(
        format!("{:?} {tips:?} {index:?}", checkout::head(root)).as_bytes(),
    ))
}
