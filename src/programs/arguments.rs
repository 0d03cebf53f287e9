//! Gives each word of a command its role, as the program's row says.
//!
//! Options may be grouped (`-eu`), joined to their value (`-Ilib`, `--file=x`) and mixed with the
//! operands, until `--` or a word that starts another command. An operand that names a subcommand
//! moves the parser on to that row.

use std::collections::BTreeMap;

use super::schema::{Program, Role};
use super::table;
use crate::reference::{Count, Piece, Template, Value};

/// A command that is taken apart.
#[derive(Debug)]
pub struct Call {
    /// The row of the program, or of its subcommand.
    pub program: &'static Program,
    /// The program's row and those of its subcommands, which end with that one.
    pub rows: Vec<&'static Program>,
    /// Its name with its subcommands, such as `uv tool run`.
    pub name: String,
    pub parts: Vec<Part>,
    /// The places in `parts` of each role. A call may have very many words, and each asks about the others.
    by_role: BTreeMap<Role, Vec<usize>>,
}

#[derive(Debug)]
pub struct Part {
    pub role: Role,
    /// The index of the word that holds it.
    pub at: usize,
    /// The operand, the option's value, or an option without a value as it is written.
    pub value: Value,
}

/// The word at this index may or may not be an option or a subcommand. The caller must parse the
/// command once for each of its alternatives.
#[derive(Debug)]
pub struct Ambiguous(pub usize);

impl Call {
    fn push(&mut self, part: Part) {
        self.by_role
            .entry(part.role)
            .or_default()
            .push(self.parts.len());
        self.parts.push(part);
    }

    pub fn has(&self, role: Role) -> bool {
        self.by_role.contains_key(&role)
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Part> {
        let places = self.by_role.get(&role).into_iter().flatten();
        places.map(|place| &self.parts[*place])
    }

    /// Whether the program only prints something about itself.
    pub fn does_nothing(&self) -> bool {
        let is_idle = |part: &Part| !part.role.takes_value() || part.role == Role::Text;
        self.has(Role::Stop) && self.parts.iter().all(is_idle)
    }
}

/// `words` are the arguments, without the program.
pub fn parse(
    name: &str,
    program: &'static Program,
    words: &[(&Value, Count)],
) -> Result<Call, Ambiguous> {
    let mut parser = Parser {
        words,
        at: 0,
        operands: 0,
        reads_options: true,
        call: Call {
            program,
            rows: vec![program],
            name: name.to_owned(),
            parts: Vec::new(),
            by_role: BTreeMap::new(),
        },
    };
    while parser.at < words.len() {
        parser.read_word()?;
    }
    Ok(parser.finish())
}

struct Parser<'a> {
    words: &'a [(&'a Value, Count)],
    at: usize,
    /// How many of the row's operand roles are used up.
    operands: usize,
    reads_options: bool,
    call: Call,
}

impl Parser<'_> {
    fn read_word(&mut self) -> Result<(), Ambiguous> {
        let (value, _) = self.words[self.at];
        let expects_subcommand = self.operands == 0 && table::has_subcommands(&self.call.name);
        let may_be_option = |it: &Template| self.reads_options && self.is_option(it);
        let may_be_option = value.alternatives().iter().any(may_be_option);
        match value.alternatives() {
            [only] if may_be_option => self.read_option(only),
            [only] if expects_subcommand && self.enter(only.leading_text(), only) => {}
            [_, _, ..] if expects_subcommand || may_be_option => {
                return Err(Ambiguous(self.at));
            }
            _ => self.read_operand(),
        }
        self.at += 1;
        Ok(())
    }

    fn is_option(&self, word: &Template) -> bool {
        let text = word.leading_text();
        if text.starts_with('-') {
            return word.as_text() != Some("-");
        }
        text.starts_with(['+', '/']) && self.listed_role(text).is_some()
    }

    fn enter(&mut self, subcommand: &str, word: &Template) -> bool {
        let name = table::whole_name(&self.call.name, subcommand);
        let Some(row) = table::find_subcommand(&name).filter(|_| word.as_text().is_some()) else {
            return false;
        };
        self.call.rows.push(row);
        self.call.program = row;
        self.call.name = name;
        true
    }

    fn listed_role(&self, option: &str) -> Option<Role> {
        let mut rows = self.call.rows.iter().rev();
        rows.find_map(|row| table::option_role(row, option))
    }

    fn role(&self, option: &str) -> Role {
        match self.listed_role(option) {
            Some(role) => role,
            None if matches!(option, "--version" | "--help") => Role::Stop,
            None => self.call.program.other_options.unwrap_or(Role::Unknown),
        }
    }

    fn read_option(&mut self, word: &Template) {
        let text = word.leading_text();
        if word.as_text() == Some("--") {
            self.reads_options = false;
            return;
        }
        let (name, joined) = match text.split_once('=') {
            Some((name, _)) => (name, Some(word.without_start(name.len() + 1))),
            None => (text, None),
        };
        let is_whole_word = name.starts_with("--")
            || self.call.program.ignores_case
            || name.len() > 2 && self.listed_role(name).is_some();
        if is_whole_word || !text.starts_with('-') {
            let is_spelled_out = joined.is_some() || word.as_text().is_some();
            let role = if is_spelled_out {
                self.role(name)
            } else {
                Role::Unknown
            };
            return self.add_option(role, name, joined);
        }
        for (offset, letter) in text.char_indices().skip(1) {
            let option = format!("-{letter}");
            // `head -5` and `nice -10`.
            let role = match self.listed_role(&option) {
                None if letter.is_ascii_digit() => Role::Flag,
                _ => self.role(&option),
            };
            if role.takes_value() || matches!(role, Role::Attached | Role::InPlace | Role::Unknown)
            {
                let rest = word.without_start(offset + letter.len_utf8());
                return self.add_option(role, &option, Some(rest).filter(|it| !it.is_empty()));
            }
            self.add_option(role, &option, None);
        }
        let is_number = word.pieces().last() == Some(&Piece::Number);
        if word.as_text().is_none() && !is_number {
            self.add_option(self.role("-?"), text, None);
        }
    }

    fn add_option(&mut self, role: Role, name: &str, joined: Option<Template>) {
        if !role.takes_value() {
            // A flag is of no further interest, and a hostile command can have millions.
            if role != Role::Flag && role != Role::Attached && !self.call.has(role) {
                self.add(role, Value::text(name));
            }
            return;
        }
        if matches!(role, Role::TextPair | Role::NamedFile) {
            self.at += 1;
        }
        let value = match joined {
            Some(joined) => Value::from(joined),
            None => {
                self.at += 1;
                match self.words.get(self.at) {
                    Some((value, _)) => (*value).clone(),
                    None => return,
                }
            }
        };
        self.add(role, value);
    }

    fn add(&mut self, role: Role, value: Value) {
        self.call.push(Part {
            role,
            at: self.at,
            value,
        });
        if role.ends_options() {
            for (at, (value, _)) in self.words.iter().enumerate().skip(self.at + 1) {
                self.call.push(Part {
                    role: Role::Argument,
                    at,
                    value: (*value).clone(),
                });
            }
            self.at = self.words.len();
        }
    }

    fn read_operand(&mut self) {
        let (value, count) = self.words[self.at];
        if self.call.program.assignments && value.alternatives().iter().all(is_assignment) {
            return self.add(Role::Assignment, value.clone());
        }
        let mut role = self.next_operand_role();
        // Words that we cannot count may fill every role that is left.
        let is_uncounted =
            count == Count::Any && !value.has_piece(|it| matches!(it, Piece::Listed(_)));
        while is_uncounted
            && !role.ends_options()
            && self.operands < self.call.program.operands.len()
        {
            self.add(role, value.clone());
            role = self.next_operand_role();
        }
        self.add(role, value.clone());
    }

    fn next_operand_role(&mut self) -> Role {
        let roles = &self.call.program.operands;
        let Some(last) = roles.last() else {
            self.operands += 1;
            return Role::Text;
        };
        let is_first = self.operands == 0;
        if is_first && self.call.parts.iter().any(|it| it.role.replaces(roles[0])) {
            self.operands += 1;
        }
        let role = *roles.get(self.operands).unwrap_or(last);
        self.operands += 1;
        match role {
            Role::Script if self.operands > 1 => Role::Argument,
            Role::Script if self.call.has(Role::CodeFollows) => Role::FinalCode,
            Role::Command if self.call.has(Role::ModuleFollows) => Role::Module,
            role => role,
        }
    }

    fn finish(mut self) -> Call {
        let row = self.call.program;
        if let Some(subcommand) = row
            .default_subcommand
            .as_deref()
            .filter(|_| self.operands == 0)
        {
            self.enter(subcommand, &Template::text(subcommand));
        }
        if let Some(role) = row.last_operand.filter(|_| self.operands > 1) {
            let is_operand = |part: &&mut Part| row.operands.contains(&part.role);
            let mut parts = std::mem::take(&mut self.call.parts);
            if let Some(last) = parts.iter_mut().rfind(is_operand) {
                last.role = role;
            }
            self.call.by_role.clear();
            for part in parts {
                self.call.push(part);
            }
        }
        self.call
    }
}

fn is_assignment(word: &Template) -> bool {
    match word.leading_text().split_once('=') {
        Some((name, _)) => {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        }
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The command's name, and then each part that leads somewhere as `Role=value`.
    fn described(line: &str) -> String {
        let (name, rest) = line.split_once(' ').unwrap_or((line, ""));
        let values: Vec<Value> = rest.split_whitespace().map(Value::text).collect();
        let words: Vec<_> = values.iter().map(|value| (value, Count::One)).collect();
        let call = parse(name, table::find(name).unwrap(), &words).unwrap();
        let mut described = Vec::new();
        for part in &call.parts {
            if !matches!(part.role, Role::Text | Role::TextPair | Role::Argument) {
                described.push(format!("{:?}={}", part.role, part.value.spelled().unwrap()));
            }
        }
        described.join(" ")
    }

    #[test]
    fn every_example_in_the_table_holds() {
        let examples: Vec<_> = table::rows().iter().flat_map(|row| &row.examples).collect();
        assert!(examples.len() > 50);
        for [line, expected] in examples {
            assert_eq!(&described(line), expected, "{line}");
        }
    }

    #[test]
    fn words_that_cannot_be_counted_may_be_the_command() {
        let unknown = Value::unknown();
        let row = table::find("timeout").unwrap();
        let call = parse("timeout", row, &[(&unknown, Count::Any)]).unwrap();
        assert!(call.has(Role::Command));
    }

    #[test]
    fn a_word_that_may_be_an_option_is_handed_back() {
        let either: Value = ["-c", "a.sh"].into_iter().map(Template::text).collect();
        let result = parse("sh", table::find("sh").unwrap(), &[(&either, Count::One)]);
        assert!(matches!(result, Err(Ambiguous(0))));
    }
}
