//! Globs over paths and key routes, matched one segment at a time and without regard to letter case.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use crate::formats::unicode::is_invisible;
use crate::tree::path;

/// More alternatives than this in one pattern are read as `*`, which covers them.
const MOST_EXPANSIONS: usize = 256;

/// Matches one name against a glob with `*` and `?`, ignoring ASCII case. A `?` is one character.
pub fn glob(pattern: &str, name: &str) -> bool {
    let pattern = pattern.as_bytes();
    let after_character = |offset: usize| name.ceil_char_boundary(offset + 1);
    let (mut at, mut in_name) = (0, 0);
    let mut last_star: Option<(usize, usize)> = None;
    while let Some(byte) = name.as_bytes().get(in_name) {
        match (pattern.get(at), last_star) {
            (Some(b'*'), _) if at + 1 == pattern.len() => return true,
            (Some(b'*'), _) => {
                at += 1;
                last_star = Some((at, in_name));
            }
            (Some(b'?'), _) => (at, in_name) = (at + 1, after_character(in_name)),
            (Some(wanted), _) if wanted.eq_ignore_ascii_case(byte) => {
                (at, in_name) = (at + 1, in_name + 1)
            }
            (_, Some((after_star, taken))) => {
                (at, in_name) = (after_star, after_character(taken));
                last_star = Some((at, in_name));
            }
            _ => return false,
        }
    }
    pattern[at..].iter().all(|byte| *byte == b'*')
}

/// The name of a file or folder, folded once for all the patterns that it meets.
pub struct FileName<'a> {
    spelled: &'a str,
    pub folded: Cow<'a, str>,
}

impl<'a> FileName<'a> {
    pub fn new(spelled: &'a str) -> Self {
        Self {
            spelled,
            folded: path::fold_beyond_ascii(spelled),
        }
    }

    /// Whether a program could match this name against a folded `segment`, in any locale and on any file system.
    fn matches(&self, segment: &str) -> bool {
        if glob(segment, &self.folded) {
            return true;
        }
        let is_plain = self.spelled.len() == self.folded.len() && self.spelled.is_ascii();
        if is_plain || !segment.contains('?') {
            return false;
        }
        // A shell's `?` is one character, or in the C locale one byte, and folding changes the number of both: `é`
        // becomes two characters and `ß` becomes `ss`. So here it stands for any text, unless the name is too long.
        let may_fit = segment.contains('*') || self.fewest_characters() <= segment.chars().count();
        may_fit && glob(&segment.replace('?', "*"), &self.folded)
    }

    /// Leaves out what folding may have dropped from the pattern too.
    fn fewest_characters(&self) -> usize {
        let trimmed = self.spelled.trim_end_matches(['.', ' ']);
        let visible = || trimmed.chars().filter(|c| !is_invisible(*c));
        visible().count().min(visible().nfc().count())
    }
}

/// Segments to match in turn; `**` stands for any number of them, or none.
#[derive(Clone, Debug)]
pub struct Pattern(Vec<String>);

/// At most two, since only `**` can both stay and move on.
type Positions = std::iter::Flatten<std::array::IntoIter<Option<usize>, 2>>;

impl Pattern {
    /// The path patterns that `text` stands for once its `{a,b}` groups are multiplied out.
    pub fn expand(text: &str) -> Vec<Self> {
        expand_braces(text)
            .iter()
            .map(|text| {
                Self::new(
                    text.split('/')
                        .map(|segment| path::fold(segment).into_owned()),
                )
            })
            .collect()
    }

    pub fn new(segments: impl Iterator<Item = String>) -> Self {
        let mut segments: Vec<String> = segments.filter(|segment| !segment.is_empty()).collect();
        segments.dedup_by(|next, previous| next == "**" && previous == "**");
        Self(segments)
    }

    pub fn segment(&self, position: usize) -> Option<&str> {
        self.0.get(position).map(String::as_str)
    }

    /// The positions reached by matching a key at `position`.
    pub fn step(&self, position: usize, key: &str) -> Positions {
        self.step_if(position, |segment| glob(segment, key))
    }

    /// The positions reached by matching the name of a file or folder at `position`.
    pub fn step_file(&self, position: usize, name: &FileName<'_>) -> Positions {
        self.step_if(position, |segment| name.matches(segment))
    }

    fn step_if(&self, position: usize, is_match: impl Fn(&str) -> bool) -> Positions {
        let matches = |position: usize| {
            self.segment(position)
                .is_some_and(&is_match)
                .then_some(position + 1)
        };
        let reached = if self.segment(position) == Some("**") {
            [Some(position), matches(position + 1)]
        } else {
            [matches(position), None]
        };
        reached.into_iter().flatten()
    }

    pub fn is_spent(&self, position: usize) -> bool {
        position == self.0.len()
    }

    pub fn accepts(&self, position: usize) -> bool {
        self.is_spent(position)
            || (self.is_spent(position + 1) && self.segment(position) == Some("**"))
    }

    pub fn matches(&self, path: &str) -> bool {
        let names: Vec<FileName<'_>> = path.split('/').map(FileName::new).collect();
        let positions = self.positions_after(&names);
        positions.iter().any(|position| self.accepts(*position))
    }

    /// The positions reached by matching these names in turn, from the start.
    pub fn positions_after(&self, names: &[FileName<'_>]) -> Vec<usize> {
        let mut positions = vec![0];
        for name in names {
            positions = positions
                .iter()
                .flat_map(|position| self.step_file(*position, name))
                .collect();
            positions.sort_unstable();
            positions.dedup();
        }
        positions
    }
}

pub fn expand_braces(text: &str) -> Vec<String> {
    let mut expanded = vec![String::new()];
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('{')
        && let Some((group, after)) = after.split_once('}')
    {
        let choices: Vec<&str> = group.split(',').collect();
        let choices = if expanded.len() * choices.len() > MOST_EXPANSIONS {
            vec!["*"]
        } else {
            choices
        };
        expanded = expanded
            .iter()
            .flat_map(|start| {
                choices
                    .iter()
                    .map(move |choice| [start, before, choice].concat())
            })
            .collect();
        rest = after;
    }
    expanded.into_iter().map(|start| start + rest).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stays_within_one_segment() {
        let matches = |pattern: &str, path: &str| {
            Pattern::expand(pattern)
                .iter()
                .any(|pattern| pattern.matches(path))
        };
        assert!(matches("a/**/*.{md,txt}", "A/b/c/Notes.TXT"));
        assert!(matches("a/**/*.md", "a/x.md"));
        assert!(matches("a/**", "a"));
        assert!(!matches("a/*.md", "a/b/x.md"));
        assert!(!matches("a/*.md", "a/x.mdc"));
    }

    #[test]
    fn a_question_mark_is_one_character() {
        assert!(glob("?.sh", "é.sh") && glob("*?語", "日本語"));
        assert!(!glob("??.sh", "é.sh") && !glob("?.sh", "ab.sh"));
    }

    #[test]
    fn in_a_file_name_it_covers_a_character_and_a_byte_however_they_fold() {
        let matches = |pattern: &str, name: &str| Pattern::expand(pattern)[0].matches(name);
        for letter in [
            "e", "É", "e\u{301}", "ß", "한", "\u{212a}", "\u{200c}", "🙂",
        ] {
            for count in [1, letter.chars().count(), letter.len()] {
                let pattern = format!("ü{}.sh", "?".repeat(count));
                assert!(
                    matches(&pattern, &format!("Ü{letter}.sh")),
                    "{pattern} {letter}"
                );
            }
        }
        assert!(matches("a?", "a."));
        for name in ["ab.sh", "éé.sh", "é.py", ".sh"] {
            assert!(!matches("?.sh", name), "{name}");
        }
    }
}
