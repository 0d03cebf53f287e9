//! What makes the check automatic: git hooks, the launch gate and the shell wrappers that lead to it.

pub mod agent;
pub mod agent_flags;
pub mod doctor;
mod editor;
pub mod hooks;
pub mod parents;
pub mod programs;
pub mod shell;
