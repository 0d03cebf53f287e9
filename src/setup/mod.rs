//! What makes the check automatic: git hooks, the shell wrappers that lead to the gate, and the cover
//! for editors. `installer` puts all of these in place, and `doctor` examines them.

pub mod doctor;
pub mod editors;
pub mod edits;
pub mod hooks;
pub mod installer;
pub mod own_binary;
pub mod programs;
pub mod shell;
mod start_up;
