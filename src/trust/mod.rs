//! Decides whether a checkout is trusted.
//!
//! [`Decisions::verdict`] sets what a scan found beside the user's decisions and the machine's policies. It
//! knows no terminal. A check, the git hook, a launch, `diff` and `status` all act on its
//! [`Verdict`], so they cannot disagree.
//!
//! A checkout whose digest is approved as a whole needs no more than that. Otherwise `judged` goes
//! through the items, with `items`, `vouching`, `follow` and `losses`. `answer` works the other way, and
//! turns the user's choices into what the store keeps. `passes` keeps what passed without a question.

mod answer;
mod decisions;
mod follow;
mod items;
mod judged;
mod losses;
mod passes;
mod verdict;
mod vouching;

pub use answer::{Choice, Choices, Question};
pub use decisions::{Decisions, Found, Subject};
pub use follow::upstream;
pub use items::{ItemState, blocks, is_covered_by};
pub use judged::{Judged, Scope};
pub use verdict::{Status, Verdict};
pub use vouching::Voucher;
