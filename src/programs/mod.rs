//! What each known program does with its arguments.
//!
//! The knowledge is data, in `detectors/data/programs/`. `table` loads it, and `arguments` is the
//! one parser that gives each word of a command its [`Role`].

mod arguments;
mod schema;
mod table;

pub use arguments::{Ambiguous, Call, Part, parse};
pub use schema::{Filter, Openness, Prints, Program, Registry, Role, Special};
pub use table::{find, interpreter_language, rows};

/// The bare name of a program: no folder, no Windows extension, no version, lower case.
pub fn program_name(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    let mut name = without_version(name).to_ascii_lowercase();
    if name.ends_with(".exe") || name.ends_with(".cmd") {
        name.truncate(name.len() - ".exe".len());
    }
    name
}

pub fn without_version(package: &str) -> &str {
    match package.rsplit_once('@') {
        Some((name, _)) if !name.is_empty() => name,
        _ => package,
    }
}
