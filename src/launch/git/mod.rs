//! What a view needs of git: the flags that keep stand-ins out of commits, and the audit afterwards.

mod audit;
mod command;
mod index;

pub use audit::{Audit, audit};
pub use command::Git;
pub use index::{Flag, Index, copy_with_time, ignore_pattern};
