//! Env files. Loaders disagree on much, and we cannot tell which will read a file, so every loader's reading counts.

mod bun;
#[cfg(test)]
mod differential;
mod go;
mod lines;
mod node;
mod python;
mod rust;
mod statement;

use std::collections::HashSet;

use self::statement::Statement;
use super::text::{Lines, crlf_as_lf, lone_carriage_return};
use crate::limits;

type Reader = fn(&str) -> Vec<Statement<'_>>;

const LOADERS: [Reader; 5] = [node::read, bun::read, python::read, rust::read, go::read];

#[derive(Debug, PartialEq)]
pub struct Assignment {
    pub line: u32,
    /// Later than `line` when the assignment spans lines.
    pub last_line: u32,
    pub name: String,
    pub value: String,
    /// The name may well be a piece of a key or of a comment. It must not be shown unless it is a known one.
    pub is_name_private: bool,
}

/// Every assignment that any loader sees, in the order of the file. One line may give several.
pub fn parse(text: &str) -> Vec<Assignment> {
    read_with(text, &LOADERS)
}

/// Only the plain reading of each line, for a file that is no loader's, such as a shell script.
pub fn parse_lines(text: &str) -> Vec<Assignment> {
    read_with(text, &[])
}

/// The common loaders end a line at a lone carriage return too, and put LF in a multi-line value.
fn with_line_feeds(text: &str) -> String {
    crlf_as_lf(text).replace('\r', "\n")
}

fn read_with(text: &str, loaders: &[Reader]) -> Vec<Assignment> {
    let text = &with_line_feeds(text);
    let lines = Lines::new(text);
    let line_of = |rest: &str| lines.at(text.len() - rest.len());
    let assignment = |found: Statement<'_>, is_name_private| Assignment {
        line: line_of(found.from_name),
        last_line: line_of(found.after_value),
        name: found.name.to_owned(),
        value: found.value,
        is_name_private,
    };
    let mut assignments = Vec::new();
    let mut value_ends = 0;
    for found in lines::read(text) {
        let is_in_value = line_of(found.from_name) <= value_ends;
        value_ends = value_ends.max(line_of(found.after_value));
        let is_private = may_be_key_material(&found, is_in_value);
        assignments.push(assignment(found, is_private));
    }
    // A name that only some loader finds is text that a person took for something else.
    let plain_names: HashSet<(u32, String)> = assignments
        .iter()
        .filter(|found| !found.is_name_private)
        .map(|found| (found.line, found.name.clone()))
        .collect();
    let identity = |it: &Assignment| (it.line, it.name.clone(), it.value.clone());
    let mut seen: HashSet<_> = assignments.iter().map(identity).collect();
    for read in loaders {
        for found in read(text) {
            let is_plain = plain_names.contains(&(line_of(found.from_name), found.name.to_owned()));
            let found = assignment(found, !is_plain);
            if assignments.len() <= limits::NODES && seen.insert(identity(&found)) {
                assignments.push(found);
            }
        }
    }
    assignments.sort_by_key(|found| found.line);
    assignments
}

fn may_be_key_material(found: &Statement<'_>, is_in_value: bool) -> bool {
    let is_no_name = found.name.contains(char::is_lowercase) && !found.name.contains('_');
    let is_empty = found.value.trim_matches(['=', '"', '\'']).is_empty();
    is_padded_base64(found.name, &found.value) || is_in_value && (is_no_name || is_empty)
}

/// How many assignments all readings together can find at most.
pub fn most_statements(text: &str) -> usize {
    text.matches(['=', ':']).count() * (LOADERS.len() + 1)
}

/// The line and cause of something that loaders read in different ways.
pub fn problem(text: &str) -> Option<(u32, &'static str)> {
    // Below this, no reader can reach its limit, and nor can all together.
    if most_statements(text) > limits::NODES {
        return Some((0, "it has too many assignments"));
    }
    let line = lone_carriage_return(text)?;
    Some((
        line,
        "a lone carriage return ends a line for some loaders only",
    ))
}

/// The last line of a key block reads as an assignment, and must not be printed as a name.
pub fn is_padded_base64(name: &str, rest: &str) -> bool {
    let is_mixed = name.contains(char::is_lowercase)
        && name.contains(char::is_uppercase)
        && !name.contains('_');
    is_mixed && rest.trim_end().trim_matches('=').is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A private name has a question mark before it.
    fn pairs(text: &str) -> Vec<String> {
        let describe = |found: &Assignment| {
            let mark = if found.is_name_private { "?" } else { "" };
            format!("{}:{mark}{}={}", found.line, found.name, found.value)
        };
        parse(text).iter().map(describe).collect()
    }

    #[test]
    fn a_line_on_which_loaders_agree_gives_one_assignment() {
        assert_eq!(
            pairs("# no=1\nexport A=1 # note\nB: 'x y'\n C = \"z\"\n"),
            ["2:A=1", "3:B=x y", "4:C=z"]
        );
    }

    #[test]
    fn each_loaders_reading_counts() {
        for (text, expected) in [
            ("A=\n\n'x'", "1:A=x"),
            ("A\n=x", "1:?A=x"),
            ("A:\nx", "1:A=x"),
            ("A\n: x", "1:?A=x"),
            ("export\nA\u{feff}=\u{feff}x", "2:?A=x"),
            ("# note\u{2029}A=x", "1:?A=x"),
            ("B='b'\u{2028}A=x", "1:?A=x"),
            ("A=x#note", "1:A=x"),
            ("A=x#note", "1:A=x#note"),
            ("A=\"true\" && x", "1:A=\"true\" && x"),
            ("A=\"true\\nx\"", "1:A=true\nx"),
            ("A=\"a\\tx\"", "1:A=a\tx"),
            ("A='x\\\\'", "1:A=x\\"),
            ("\u{1c}A%%=x", "1:?A%%=x"),
            ("A=e\".s\"'h'", "1:A=e.sh"),
            ("A=\"e\\.sh\"", "1:A=e.sh"),
            ("B='b' A=x", "1:?A=x"),
        ] {
            let found = pairs(text);
            assert!(found.iter().any(|it| it == expected), "{text:?}: {found:?}");
        }
    }

    #[test]
    fn a_multi_line_value_hides_no_variable_and_leaks_no_key_material() {
        assert_eq!(
            pairs("A=\"x\nBASH_ENV=y\nc2VjcmV0==\n\"\n"),
            [
                "1:A=x\nBASH_ENV=y\nc2VjcmV0==\n",
                "2:BASH_ENV=y",
                "3:?c2VjcmV0=="
            ]
        );
    }

    #[test]
    fn more_assignments_than_are_kept_are_a_problem() {
        assert!(problem(&"A='' ".repeat(limits::NODES)).is_some());
    }

    #[test]
    fn a_lone_carriage_return_hides_no_variable_and_is_a_problem() {
        let text = "# note\nA=\"x\ny\"\nB=1\n";
        let (windows, lone) = (text.replace('\n', "\r\n"), text.replace('\n', "\r"));
        assert_eq!(parse(&windows), parse(text));
        assert_eq!(parse(&lone), parse(text));
        assert_eq!(problem(&windows), None);
        assert!(problem(&lone).is_some());
    }
}
