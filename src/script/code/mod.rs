//! Reads Python, JavaScript and TypeScript, and says what a program uses.
//!
//! - `syntax` turns the text into one small tree, the same for both languages.
//! - `library` holds tables of what the standard modules' members do.
//! - `flow` works out what an expression may be, when it is asked.
//! - `effects` finds the calls into libraries, asks for their arguments, and writes the summary.
//!
//! We use no parser crate, since each one that was tried can be crashed by a small input. Here
//! every recursion has a limit and all work is counted. Whatever passes a limit, fails to parse or
//! is not in the tables is a gap.

mod effects;
mod flow;
mod hashing;
mod library;
mod syntax;
#[cfg(test)]
mod tests;

pub use library::{is_node_builtin, is_python_standard_module};
pub use syntax::javascript::Dialect;

use super::summary::Summary;
use crate::reference::{Language, Value};

/// `own_file` is the absolute path of the file. Code that is given with `-c` has none.
pub fn analyse_python(text: &str, own_file: Option<&Value>) -> Summary {
    effects::summarise(&syntax::python::parse(text), own_file)
}

/// `own_file` is the absolute path of the file. Code that is given with `-e` has none.
pub fn analyse_javascript(text: &str, own_file: Option<&Value>, dialect: Dialect) -> Summary {
    effects::summarise(&syntax::javascript::parse(text, dialect), own_file)
}

/// The text of each string, and of each part of a template that is written out, with its escapes as they stand.
pub fn string_literals(text: &str, language: Language) -> Vec<String> {
    let tree = match language {
        Language::Python => syntax::python::parse(text),
        _ => syntax::javascript::parse(text, Dialect::TypeScript),
    };
    let mut strings = Vec::new();
    for node in tree.nodes() {
        if let syntax::Kind::Text(literal) = tree.kind(node) {
            strings.push(literal.content(tree.source(node)).to_owned());
        }
    }
    strings
}
