//! The advisories that were in view when the user trusted an item.
//!
//! An approval that was given without one does not hold against it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::files::Stored;
use super::standing::Standing;

#[derive(Default, Serialize, Deserialize)]
pub struct Warnings {
    pub seen: Vec<Warning>,
}

impl Stored for Warnings {
    const VERSION: u64 = 1;
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Warning {
    /// The number and the time of the decision.
    pub decision: (usize, Timestamp),
    /// Its digest.
    pub item: String,
    pub advisory: String,
}

impl Warnings {
    /// Whether a decision that still counts has trusted the item in spite of the advisory.
    pub fn has_overruled(&self, item: &str, advisory: &str, standing: &Standing<'_>) -> bool {
        let still_counts = |it: &Warning| {
            standing
                .answers
                .iter()
                .any(|answer| (answer.number, answer.at) == it.decision)
        };
        self.seen
            .iter()
            .any(|it| it.item == item && it.advisory == advisory && still_counts(it))
    }
}
