//! Whether a program makes a choice that may change what it prints.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::formats::shell::{self, Block, Command, Part, Pipeline, Redirect, Statement, Word};
use crate::programs::{self, program_name};
use crate::rules::support::pattern;

/// Commands that succeed whatever their input is, so `&&` after one is no choice.
const NO_TEST: [&str; 9] = [
    "cat", "true", ":", "read", "echo", "printf", "cd", "mkdir", "tee",
];
/// Commands that neither print nor end the script.
const SILENT: [&str; 6] = ["true", ":", "mkdir", "touch", "logger", "sleep"];

/// Strings and comments, and the test that a file is run rather than imported.
static NO_LOGIC: LazyLock<Option<Regex>> = LazyLock::new(|| {
    pattern(
        r#"(?s:""".*?"""|/\*.*?\*/)|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'|#.*|//.*|if __name__.*|if \((require\.main|import\.meta\.main)"#,
    )
});
static CHOICE: LazyLock<Option<Regex>> =
    LazyLock::new(|| pattern(r"\b(if|unless|switch|case|match|assert|select|and)\b|\?[^?.:]|&&"));

/// In any language but shell, each condition counts.
pub fn in_code(code: &str) -> bool {
    let (Some(no_logic), Some(choice)) = (&*NO_LOGIC, &*CHOICE) else {
        return true;
    };
    let logic = no_logic.replace_all(code.as_bytes(), b" ");
    choice.is_match(String::from_utf8_lossy(&logic).replace("??", "").as_bytes())
}

pub fn in_shell(text: &str) -> bool {
    let script = shell::parse(text);
    // Under `set -e`, a test by itself ends the script.
    let stops_on_failure = text.contains("set -e");
    let is_test = |statement: &Statement| {
        matches!(statement.command, Command::Test(_))
            || matches!(program(statement).as_str(), "[" | "test" | "grep")
    };
    let has_bare_test =
        |pair: &[Pipeline]| !pair[1].is_optional && pair[0].statements.iter().any(is_test);
    script.problem.is_some()
        || in_block(&script.body)
        || stops_on_failure && script.body.windows(2).any(has_bare_test)
}

fn in_block(block: &Block) -> bool {
    let mut follows_test = false;
    for pipeline in block {
        follows_test &= pipeline.is_optional;
        if follows_test && !is_silent(pipeline) || pipeline.statements.iter().any(in_statement) {
            return true;
        }
        let last = pipeline.statements.last().map(program).unwrap_or_default();
        follows_test |= !NO_TEST.contains(&last.as_str());
    }
    false
}

fn in_statement(statement: &Statement) -> bool {
    let matters = |block: &Block| !block.iter().all(is_silent);
    match &statement.command {
        Command::If(arms) => arms.iter().any(|(_, body)| matters(body)),
        Command::Case { arms, .. } => arms.iter().any(matters),
        Command::Group(body)
        | Command::Subshell(body)
        | Command::Loop(body)
        | Command::For { body, .. } => in_block(body),
        Command::Function { body, .. } => in_block(body),
        Command::Test(_) => false,
        Command::Simple(words) => {
            let is_interpreter = |word: &Word| {
                let row = programs::find(&program_name(&text_of(word)));
                row.is_some_and(|row| row.language.is_some() || row.filter.is_some())
            };
            let input = statement.redirects.iter().filter_map(Redirect::word);
            let mut code = words.iter().chain(input).map(text_of);
            // A path such as `hooks/if-safe.sh` is no code.
            let chooses = |text: String| text.contains([' ', '(']) && in_code(&text);
            words.iter().any(is_interpreter) && code.any(chooses)
                || words
                    .iter()
                    .flat_map(|word| &word.parts)
                    .any(in_substitution)
        }
    }
}

fn in_substitution(part: &Part) -> bool {
    matches!(part, Part::Output(block, _) if in_block(block))
}

/// Whether it leaves the script's output alone, as writing to a log does.
fn is_silent(pipeline: &Pipeline) -> bool {
    pipeline.statements.last().is_some_and(|statement| {
        let program = program(statement);
        let is_diverted = |it: &Redirect| matches!(it, Redirect::Write(_) | Redirect::ToErrors);
        SILENT.contains(&program.as_str())
            || NO_TEST.contains(&program.as_str()) && statement.redirects.iter().any(is_diverted)
    })
}

fn program(statement: &Statement) -> String {
    match &statement.command {
        Command::Simple(words) => words.first().map(text_of).unwrap_or_default(),
        _ => String::new(),
    }
}

/// The parts of a word that are written out.
fn text_of(word: &Word) -> String {
    let mut text = String::new();
    for part in &word.parts {
        if let Part::Text(more, _) = part {
            text.push_str(more);
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_condition_in_a_string_or_a_comment_is_none() {
        assert!(!in_code(
            "# if\nprint('a if b?')\nif __name__ == '__main__':\n  main()"
        ));
        assert!(!in_code("const a = b?.c ?? 1 /* if */"));
        assert!(in_code("print(a if b else c)"));
        assert!(in_code("log(a?'b':c)"));
    }
}
