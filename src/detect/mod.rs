//! Finds the files that agents load, and reads each into its entries.
//!
//! `search` matches the detectors' paths against the tree. `shapes` reads one file as its detector
//! says, and gives an [`Outcome`]: the hooks, servers and other entries in it, each with the files
//! and commands that it refers to. Following those is left to `graph`.

mod capability;
mod catalog;
#[cfg(test)]
mod coverage;
mod definition;
mod files;
pub mod launching;
mod links;
mod locate;
pub mod main_checkout;
mod matcher;
mod narrowing;
mod notes;
mod outcome;
pub mod own_folder;
mod pattern;
pub mod schema;
mod search;
mod shapes;
mod start;
pub mod user_config;
pub mod variables;
mod vocabulary;

pub use capability::{Capability, Detail};
pub use catalog::{Agents, Catalog};
#[cfg(test)]
pub use catalog::{LayoutId, ReaderId};
pub use files::{Content, Files};
pub use locate::{link_names, locate, locate_below, locate_glob, require_regular, without_dots};
pub use notes::Inputs;
pub use outcome::{
    Action, Entry, Extent, Followed, Launch, Match, Narrowing, Place, Remark, RemarkKind, Request,
    Run, Use,
};
pub use pattern::{Pattern, expand_braces, glob};
pub use search::{REVIEW_ENDING, REVIEWS_FOLDER};
pub use shapes::git::config_files as git_config_files;
pub use shapes::perform;
pub use start::{Flagged, Named, Start, add_named, matches};
pub use vocabulary::{Kind, Mode, Severity, Stance, When, label};
