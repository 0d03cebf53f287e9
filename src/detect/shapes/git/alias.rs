//! Tells an alias that only shortens a git command from one that makes git run a program.

use super::data::DATA;
use crate::formats::gitconfig;
use crate::formats::shim::quote;

/// The command line that an alias stands for, if that may run a program.
pub fn command_line(alias: &str) -> Option<String> {
    if let Some(line) = alias.strip_prefix('!') {
        return Some(line.to_owned());
    }
    let words = gitconfig::split_alias(alias);
    let (command, arguments) = words.split_first()?;
    if !runs_program(command, arguments) {
        return None;
    }
    let quoted: Vec<String> = words.iter().map(|word| quote(word)).collect();
    Some(format!("git {}", quoted.join(" ")))
}

fn runs_program(command: &str, arguments: &[String]) -> bool {
    let aliases = &DATA.aliases;
    // Git's own options can set any key. With a slash, `git-COMMAND` is a path from the working folder.
    if command.starts_with('-') || command.contains(['/', '\\']) {
        return true;
    }
    if aliases.run_programs.iter().any(|it| it == command) {
        return true;
    }
    let is_given = |mark: &String| arguments.iter().any(|word| is_spelling_of(mark, word));
    match aliases.run_programs_with.get(command) {
        Some(marks) => marks.iter().any(is_given),
        None if aliases.plain.iter().any(|it| it == command) => false,
        // It may be another alias, for any of those commands.
        None => aliases.run_programs_with.values().flatten().any(is_given),
    }
}

/// Git takes any start of a long option, and short options in groups. A mark without a dash is a word's start.
fn is_spelling_of(mark: &str, word: &str) -> bool {
    if mark.starts_with("--") {
        let name = word.split('=').next().unwrap_or(word);
        return name.len() > 2 && mark.starts_with(name);
    }
    match mark.strip_prefix('-') {
        Some(letter) => word.starts_with('-') && !word.starts_with("--") && word.contains(letter),
        None => word.starts_with(mark),
    }
}
