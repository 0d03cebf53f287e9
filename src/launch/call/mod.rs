//! What an agent's command line says of the folders in which it will work, and of the files that it will load.

mod command;
mod editor_arguments;
mod flags;
pub mod home;
pub mod parents;

pub use command::AgentCommand;
pub use flags::AgentFlag;
