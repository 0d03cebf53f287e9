//! The program table, compiled in and loaded on first use.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::schema::{Program, Role};
use crate::reference::Language;

const ROWS: &str = include_str!(concat!(env!("OUT_DIR"), "/programs.json"));

/// A table that does not load knows no program, so every command is a gap. A test loads it.
static TABLE: LazyLock<Table> =
    LazyLock::new(|| Table::new(serde_json::from_str(ROWS).unwrap_or_default()));

struct Table {
    rows: Vec<Program>,
    /// By its whole name, such as `uv tool run`.
    by_name: HashMap<String, usize>,
    /// The whole names that have subcommands.
    parents: Vec<String>,
}

impl Table {
    fn new(rows: Vec<Program>) -> Self {
        let (mut by_name, mut parents) = (HashMap::new(), Vec::new());
        for (index, row) in rows.iter().enumerate() {
            for parent in row.under.split(", ") {
                for name in row.names.split_whitespace() {
                    by_name.insert(whole_name(parent, name), index);
                }
                parents.push(parent.to_owned());
            }
        }
        parents.sort();
        parents.dedup();
        Self {
            rows,
            by_name,
            parents,
        }
    }

    fn get(&self, name: &str) -> Option<&Program> {
        self.rows.get(*self.by_name.get(name)?)
    }
}

pub fn whole_name(parent: &str, name: &str) -> String {
    if parent.is_empty() {
        name.to_owned()
    } else {
        format!("{parent} {name}")
    }
}

/// The row of a program. An interpreter may have its version in its name, as `python3.12` does.
pub fn find(name: &str) -> Option<&'static Program> {
    if name.contains(' ') {
        return None;
    }
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let interpreter = || TABLE.get(unversioned).filter(|row| row.language.is_some());
    TABLE.get(name).or_else(interpreter)
}

pub fn find_subcommand(whole_name: &str) -> Option<&'static Program> {
    TABLE.get(whole_name)
}

pub fn has_subcommands(whole_name: &str) -> bool {
    let position = TABLE
        .parents
        .binary_search_by(|it| it.as_str().cmp(whole_name));
    position.is_ok()
}

pub fn interpreter_language(name: &str) -> Option<Language> {
    find(name)?.language
}

/// The role that a row, or the row that it is like, gives an option.
pub fn option_role(row: &Program, option: &str) -> Option<Role> {
    let like = row.like.as_deref().and_then(|name| TABLE.get(name));
    for listed in [Some(row), like].into_iter().flatten() {
        for (role, options) in &listed.options {
            let is_it = |known: &str| {
                known == option || row.ignores_case && known.eq_ignore_ascii_case(option)
            };
            if options.split_ascii_whitespace().any(is_it) {
                return Some(*role);
            }
        }
    }
    None
}

pub fn rows() -> &'static [Program] {
    &TABLE.rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_loads_and_names_each_command_once() {
        let rows: Vec<Program> = serde_json::from_str(ROWS).unwrap();
        for (index, row) in rows.iter().enumerate() {
            for parent in row.under.split(", ") {
                assert!(parent.is_empty() || TABLE.get(parent).is_some(), "{parent}");
                for name in row.names.split_whitespace() {
                    let name = whole_name(parent, name);
                    assert_eq!(TABLE.by_name[&name], index, "{name} is listed twice");
                }
            }
            if let Some(like) = &row.like {
                assert!(TABLE.get(like).is_some(), "{like}");
            }
        }
    }
}
