//! Reads a version 1 record as the log that it amounts to. The file stays as it is until the next decision.

use jiff::Timestamp;
use serde::Deserialize;

use super::record::{Decision, Record, What};

#[derive(Deserialize)]
pub struct OldRecord {
    path: String,
    /// Required though it may be null, so that a damaged key cannot lift a denial.
    #[serde(deserialize_with = "Option::deserialize")]
    denied: Option<Timestamp>,
    /// The oldest first.
    approved: Vec<Approval>,
}

#[derive(Deserialize)]
struct Approval {
    digest: String,
    at: Timestamp,
}

impl From<OldRecord> for Record {
    fn from(old: OldRecord) -> Self {
        let approvals = old
            .approved
            .into_iter()
            .map(|it| (it.at, What::ApprovedDigest(it.digest)));
        let denial = old.denied.map(|at| (at, What::Denied));
        let mut decisions = Vec::new();
        for (number, (at, what)) in (1..).zip(approvals.chain(denial)) {
            decisions.push(Decision {
                number,
                at,
                root: old.path.clone(),
                branch: None,
                commit: None,
                what,
            });
        }
        Self {
            path: old.path,
            decisions,
            hash: String::new(),
        }
    }
}
