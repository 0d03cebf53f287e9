//! Gives an agent a view of a checkout in which all config is trusted.
//!
//! `call` reads the agent's command line. `plan` works out, as data, which files to leave out or replace. A [`View`] presents that plan in
//! one of two ways: `copy` makes a scratch clone, and `mounts` covers files of the real checkout in
//! a private namespace. The view is then scanned as any checkout is, and `watch` scans it again
//! whenever it changes. `session` keeps the journal by which a later command finishes the work of
//! one that was killed, and `git` keeps stand-ins out of the index and the history.

pub mod call;
mod copy;
mod flags;
mod git;
mod mounts;
mod opened;
mod own_edits;
mod plan;
mod session;
mod view;
mod watch;

pub use copy::Branch;
pub use mounts::{Protection, probe as probe_mounts};
pub use opened::{Assessment, Inspect, Opened};
pub use plan::Losses;
pub use session::{Way, is_view_of, unfinished};
pub use view::{Closed, View, close};
pub use watch::{Notice, run_watched};
