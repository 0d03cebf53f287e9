//! What a check that passed rested on, so that a later one can skip the analysis.

use serde::{Deserialize, Serialize};

use super::files::Stored;
use crate::tree::Answer;

/// It holds only for the record that it was made from, so it cannot outlast a decision.
#[derive(Serialize, Deserialize)]
pub struct Receipt {
    /// A hash of all but the repository's files that went into the check: the program, its
    /// detectors, the policies, the options, the record and the branch.
    pub conditions: String,
    /// If something passed by being followed, a hash of where git stood.
    pub history: Option<String>,
    pub answers: Vec<Answer>,
    pub digest: String,
}

impl Stored for Receipt {
    const VERSION: u64 = 1;
}
