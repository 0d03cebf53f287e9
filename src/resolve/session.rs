//! Writing to the file that an agent sources before each later command.
//!
//! The shell evaluator knows what a shell script writes there, and runs it. The other analysers do
//! not follow written text, so their files are skimmed for strings that read as shell statements.

use super::reach::{Query, Reach};
use super::resolver::Resolver;
use super::scripts;
use crate::error::Result;
use crate::formats::text;
use crate::limits;
use crate::reference::{Cause, Language, Piece, Ref, Template};

const QUOTES: [char; 3] = ['"', '\'', '`'];
/// How the statements start that make a later shell load something.
const STATEMENTS: [&str; 5] = ["export ", "source ", ". ", "eval ", "alias "];

pub fn write(resolver: &Resolver<'_>, query: Query<'_>, reach: &mut Reach) -> Result<()> {
    reach.gaps.push(Cause::Generated(query.excerpt()));
    let language = scripts::language_of(resolver, query.file, query.file)?;
    if matches!(language, None | Some(Language::Shell)) {
        return Ok(());
    }
    let files = resolver.inputs.files;
    let bytes = files.text_bytes(query.file)?.unwrap_or_default();
    files.count_parsed(query.file, bytes.len())?;
    for (line, content) in (1..).zip(text::script(&bytes).lines()) {
        for quote in statements(content).into_iter().take(limits::ALTERNATIVES) {
            let code = Ref::Code(Language::Shell, with_holes(quote).into());
            reach.add_use(
                Query {
                    line,
                    quote,
                    ..query
                },
                code,
            );
        }
    }
    Ok(())
}

/// The shell statements in the strings on one line of a program.
fn statements(line: &str) -> Vec<&str> {
    let mut found = Vec::new();
    let mut rest = line;
    while let Some(start) = rest.find(QUOTES) {
        let (quote, inside) = rest[start..].split_at(1);
        let mut ends = inside.match_indices(quote).map(|(at, _)| at);
        let end = ends.find(|at| !inside[..*at].ends_with('\\'));
        let string = &inside[..end.unwrap_or(inside.len())];
        found.extend(string.split("\\n").map(str::trim_start));
        rest = inside.get(string.len() + 1..).unwrap_or_default();
    }
    // It may be one line of a longer string. JavaScript has an `export` of its own, but none in capitals.
    let bare = line.trim_start();
    let exported = bare.strip_prefix("export ");
    if exported.is_none_or(|name| name.starts_with(char::is_uppercase)) && !bare.contains(" = ") {
        found.push(bare);
    }
    found.retain(|text| STATEMENTS.iter().any(|start| text.starts_with(start)));
    found
}

/// Makes an unknown of each `{...}`, `${...}` or `#{...}` that the program fills in.
fn with_holes(statement: &str) -> Template {
    let statement = statement.replace("\\\"", "\"").replace("%s", "{}");
    let mut template = Template::default();
    let mut rest = statement.as_str();
    while let Some((before, after)) = rest.split_once('{') {
        template.append(&Template::text(before.trim_end_matches(['$', '#'])));
        template.push(Piece::Unknown);
        rest = after.split_once('}').unwrap_or_default().1;
    }
    template.with_text(rest)
}
