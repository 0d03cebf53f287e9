//! The words in which config files and scripts say what they use.
//!
//! A [`Ref`] is one use, such as "runs this file". It names its target by a [`Value`], which may be
//! known only in part. A [`Cause`] says why some use could not be followed. Nothing here looks at
//! the tree: `resolve` turns a reference into files.

mod context;
mod gap;
mod kinds;
mod language;
mod template;
mod types;
mod uses;
mod value;

pub use context::{Argument, Context, Count, Project, Variables};
pub use gap::{Cause, Gap};
pub use kinds::{
    is_code_name, is_list_variable, is_package_list, is_prose_name, is_source_name, is_system_path,
    session_file,
};
pub use language::{Language, is_script_name};
pub use types::{Data, Input, Key, Piece, Selection, Template, Value};
pub use uses::{Fallback, Import, Ref, Start, Task, ToolFiles};
