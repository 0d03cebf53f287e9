//! Finds the changed lines of a config file that say no more than the rows of its capabilities do.

use std::collections::{HashMap, HashSet};

use super::line_diff::ChangedLine;
use crate::manifest::{Capability, Change, Changes};

/// With more changed capabilities than this, all of a file's lines are shown.
const MOST_CAPABILITIES: usize = 200;
/// A longer line is shown, whatever it holds.
const LINE_BYTES: usize = 4096;
/// How far above or below its command an entry's event, matcher or name stands.
const NEARBY_LINES: usize = 6;
/// The words that only give hooks and servers their shape.
const FRAME_WORDS: [&str; 13] = [
    "hooks",
    "type",
    "command",
    "args",
    "matcher",
    "mcpServers",
    "mcp_servers",
    "servers",
    "url",
    "env",
    "stdio",
    "http",
    "sse",
];

pub fn by_file<'a>(changes: &Changes<'a>) -> HashMap<&'a str, Vec<Change<&'a Capability>>> {
    let mut by_file: HashMap<&str, Vec<_>> = HashMap::new();
    for change in changes
        .capabilities
        .iter()
        .filter(|it| !it.latest().is_whole_file())
    {
        by_file
            .entry(&change.latest().file)
            .or_default()
            .push(*change);
    }
    by_file.retain(|_, shown| shown.len() <= MOST_CAPABILITIES);
    by_file
}

/// `shown` are the changed capabilities of its file.
pub fn is_repeated(line: &ChangedLine<'_>, shown: &[Change<&Capability>]) -> bool {
    if line.text.len() > LINE_BYTES {
        return false;
    }
    let mut known: HashSet<&str> = HashSet::from(FRAME_WORDS);
    // A comma that comes or goes changes a line, and nothing else.
    if bare(line.text) == bare(line.other) && !line.other.is_empty() {
        return line.text.trim() != line.other.trim();
    }
    let mut is_near = false;
    for change in shown {
        let side = if line.added {
            change.after()
        } else {
            change.before()
        };
        if let Some(found) = side
            .filter(|it| (it.line as usize).abs_diff(line.number) <= NEARBY_LINES + it.argv.len())
        {
            is_near = true;
            known.extend(
                [&found.name, &found.value]
                    .into_iter()
                    .chain(&found.matcher)
                    .filter(|it| it.len() <= LINE_BYTES)
                    .flat_map(|it| words(it)),
            );
        }
    }
    // On a line that holds more than one entry, the others are on the line that it replaces too.
    let mut unchanged: Vec<&str> = words(line.other).take(LINE_BYTES).collect();
    let mut is_unchanged = |word: &str| {
        unchanged
            .iter()
            .position(|it| *it == word)
            .map(|at| unchanged.swap_remove(at))
            .is_some()
    };
    is_near && words(line.text).all(|word| known.contains(word) || is_unchanged(word))
}

fn bare(line: &str) -> &str {
    line.trim().trim_end_matches(',')
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_ascii_whitespace() || "\"'\\{}[]:,=.".contains(c))
        .filter(|it| !it.is_empty())
}
