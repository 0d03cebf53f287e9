//! What makes the check automatic: git hooks, the launch gate, the shell wrappers that lead to it, and
//! the protection inside editors. `installer` puts all of these in place, and `doctor` examines them.

pub mod agent;
pub mod agent_flags;
pub mod doctor;
mod editor_arguments;
pub mod editors;
pub mod edits;
pub mod hooks;
pub mod installer;
pub mod parents;
pub mod programs;
pub mod shell;
