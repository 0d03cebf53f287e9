//! Parsers. Each takes text and knows nothing of agents. None fails outright: what could be recovered comes back
//! beside the problem, because an agent's parser may accept what ours does not.

pub mod dotenv;
pub mod frontmatter;
#[cfg(test)]
mod generated;
pub mod gitconfig;
pub mod ini;
pub mod json;
mod node;
pub mod npm_spec;
pub mod prose;
pub mod python_requirement;
pub mod secrets;
pub mod shell;
pub mod shim;
pub mod starlark;
pub mod text;
pub mod toml;
pub mod unicode;
pub mod url;
pub mod write;
pub mod yaml;

pub use node::{Document, Node, NodeId, Value, same_key, simplify_key};
