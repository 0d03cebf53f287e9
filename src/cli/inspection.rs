//! What an [`Inspector`](super::inspect::Inspector) finds out about a checkout.

use super::scan::Scan;
use crate::store::Record;
use crate::tree::Answer;
use crate::trust::Verdict;

/// One scan, and the verdict on it.
pub struct Inspection {
    pub scan: Scan,
    pub record: Record,
    pub verdict: Verdict,
    /// The last check was of these very files, and has said what there was to say of them.
    pub is_repeat: bool,
    /// This state has passed on others' word for the first time.
    pub is_new_pass: bool,
    pub basis: Option<Basis>,
    pub branch: Option<String>,
}

/// What a receipt needs of a scan.
pub struct Basis {
    /// See [`scan_conditions`](super::receipts::scan_conditions).
    pub conditions: String,
    pub answers: Vec<Answer>,
}
