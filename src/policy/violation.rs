//! One breach of a policy.

use jiff::civil::Date;
use serde::Serialize;

use super::{Action, Mode, Policy};
use crate::manifest::lock;

pub const LOCK_RULE: &str = "require-lock";
pub const REVIEW_RULE: &str = "require-review";

#[derive(Clone, Serialize)]
pub struct Violation {
    pub file: String,
    pub line: u32,
    /// What was found there, with credentials redacted.
    pub message: String,
    /// The policy's rule, as in `deny kind = hook`.
    pub rule: String,
    pub policy: String,
    pub policy_line: u32,
    pub reason: Option<String>,
    pub mode: Mode,
    pub action: Action,
    /// The exception that covers it, or did until it expired.
    pub exception: Option<Excuse>,
    /// The places of the items that it is about. It is empty if no item has the file.
    #[serde(skip)]
    pub items: Vec<usize>,
}

#[derive(Clone, Serialize)]
pub struct Excuse {
    pub line: u32,
    pub owner: String,
    pub expires: Date,
    pub expired: bool,
}

impl Violation {
    pub fn is_excused(&self) -> bool {
        self.exception
            .as_ref()
            .is_some_and(|excuse| !excuse.expired)
    }

    pub fn blocks(&self) -> bool {
        self.mode == Mode::Enforce && !self.is_excused()
    }

    /// Whether it keeps the user from the whole checkout, rather than from some items.
    pub fn refuses(&self) -> bool {
        self.blocks() && (self.action == Action::Refuse || self.items.is_empty())
    }

    /// A lock that `policy` requires and that has this problem.
    pub fn of_lock(policy: &Policy, problem: &str) -> Option<Self> {
        Some(Self {
            file: lock::FILE.to_owned(),
            line: 1,
            message: problem.to_owned(),
            rule: LOCK_RULE.to_owned(),
            policy: policy.origin.clone(),
            policy_line: policy.require_lock?,
            reason: Some(
                "Stage your changes, run `trustcheck lock --staged`, and commit the lock with them.".to_owned(),
            ),
            mode: policy.mode,
            action: Action::Refuse,
            exception: None,
            items: Vec::new(),
        })
    }
}
