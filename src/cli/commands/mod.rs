//! One file or folder for each command. None imports another: what two of them need lies one
//! folder up.

pub mod advisories;
pub mod approve;
pub mod block;
pub mod check;
pub mod completions;
pub mod deny;
pub mod detectors;
pub mod diff;
pub mod doctor;
pub mod explain;
pub mod hook;
pub mod list;
pub mod lock;
pub mod log;
pub mod man;
pub mod policy;
pub mod prune;
pub mod revoke;
pub mod run;
pub mod shell_init;
pub mod show;
pub mod sign;
pub mod status;
pub mod sweep;
pub mod undo;
