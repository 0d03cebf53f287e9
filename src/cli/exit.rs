//! The exit codes, which scripts depend on.

use crate::trust::Status;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    NeedsReview = 1,
    Failure = 2,
    Refused = 3,
    /// Only from `run`, which answers as a shell does when an agent cannot be started.
    CannotStart = 126,
    NotFound = 127,
}

impl From<Status> for Exit {
    fn from(status: Status) -> Self {
        match status {
            Status::Trusted | Status::Empty => Self::Success,
            Status::Unapproved | Status::Changed | Status::Restricted => Self::NeedsReview,
            Status::Denied | Status::AgainstPolicy => Self::Refused,
        }
    }
}
