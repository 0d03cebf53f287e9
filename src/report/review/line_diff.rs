//! The lines in which two texts differ. Line ends are compared apart, so that a switch to CRLF buries no real change.

use std::collections::HashSet;
use std::ops::Range;
use std::time::Instant;

use similar::{Algorithm, DiffTag, capture_diff_slices, capture_diff_slices_deadline};

use crate::reference::{Language, is_prose_name};
use crate::report::{Fit, Line, Tone};

/// A longer text is not compared.
const MOST_LINES: usize = 200_000;
/// Bytes of what two lines share that are kept before their first difference.
const CONTEXT: usize = 16;

/// In a longer line, no words are marked.
const MOST_MARKED_BYTES: usize = 2_000;

pub struct LineDiff<'a> {
    pub lines: Vec<ChangedLine<'a>>,
    pub added: usize,
    pub removed: usize,
    /// A line that is otherwise the same went from LF to CRLF, or back. It is not among `lines`.
    pub has_other_line_ends: bool,
}

#[derive(Clone)]
pub struct ChangedLine<'a> {
    pub added: bool,
    /// In the new text for an added line, else in the old.
    pub number: usize,
    pub text: &'a str,
    /// The line that it replaces or is replaced by.
    pub other: &'a str,
    /// The other version has it too, in another place or with another indent.
    is_moved: bool,
}

impl<'a> LineDiff<'a> {
    pub fn new(old: &'a str, new: &'a str, deadline: Instant) -> Option<Self> {
        let [old_ends, new_ends] = [old, new].map(line_ends);
        let [old, new] =
            [old, new].map(|text| text.lines().take(MOST_LINES + 1).collect::<Vec<_>>());
        if old.len().max(new.len()) > MOST_LINES {
            return None;
        }
        let mut lines: Vec<ChangedLine<'a>> = Vec::new();
        let mut has_other_line_ends = false;
        for operation in capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline))
        {
            let (tag, gone, come) = operation.as_tag_tuple();
            if tag == DiffTag::Equal {
                let mut ends = old_ends[gone].iter().zip(&new_ends[come]);
                has_other_line_ends |= ends.any(|(old, new)| old.differs_from(*new));
                continue;
            }
            let sides = [
                (false, gone.start, &old[gone.clone()], &new[come.clone()]),
                (true, come.start, &new[come], &old[gone]),
            ];
            for (added, start, own, others) in sides {
                let line = |(at, text): (usize, &&'a str)| ChangedLine {
                    added,
                    number: start + at + 1,
                    text,
                    other: others.get(at).copied().unwrap_or_default(),
                    is_moved: false,
                };
                lines.extend(own.iter().enumerate().map(line));
            }
        }
        let sides: HashSet<(bool, &str)> =
            lines.iter().map(|it| (it.added, it.text.trim())).collect();
        for line in &mut lines {
            line.is_moved = sides.contains(&(!line.added, line.text.trim()));
        }
        let added = lines.iter().filter(|line| line.added).count();
        Some(Self {
            added,
            removed: lines.len() - added,
            lines,
            has_other_line_ends,
        })
    }
}

/// How much a changed line says about what a file now does. The most comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    Added,
    Removed,
    /// It was only moved or indented.
    Moved,
    Comment,
    Blank,
}

impl<'a> LineDiff<'a> {
    /// At most `most` lines, in their order. Comments and moved lines cannot crowd out a line of code,
    /// and removed lines cannot crowd out an addition.
    pub fn most_telling(&self, file: &str, most: usize) -> Vec<ChangedLine<'a>> {
        let weights = self.weights(file);
        let mut chosen: Vec<usize> = (0..self.lines.len()).collect();
        chosen.sort_by_key(|at| (weights[*at], !self.lines[*at].added));
        // A guard that is taken out matters too, so removals keep a share.
        let count = |weight: Weight| weights.iter().filter(|it| **it == weight).count();
        let (added, share) = (count(Weight::Added), count(Weight::Removed).min(most / 4));
        chosen.drain(added.min(most - share)..added);
        chosen.truncate(most);
        chosen.sort_unstable();
        chosen.iter().map(|at| self.lines[*at].clone()).collect()
    }

    /// Drops some lines, as if they had not changed.
    pub fn retain(&mut self, keeps: impl Fn(&ChangedLine<'a>) -> bool) {
        self.lines.retain(keeps);
        self.added = self.lines.iter().filter(|line| line.added).count();
        self.removed = self.lines.len() - self.added;
    }

    pub fn changes_only_comments(&self, file: &str) -> bool {
        let weights = self.weights(file);
        !weights.is_empty() && weights.iter().all(|weight| *weight >= Weight::Comment)
    }

    fn weights(&self, file: &str) -> Vec<Weight> {
        let marks = comment_marks(file);
        let weigh = |line: &ChangedLine<'_>| {
            let text = line.text.trim();
            let has_code_after = text
                .split_once("*/")
                .is_some_and(|(_, rest)| !rest.is_empty());
            if text.is_empty() {
                Weight::Blank
            } else if marks.iter().any(|mark| text.starts_with(mark))
                && !text.starts_with("#!")
                && !has_code_after
            {
                Weight::Comment
            } else if line.is_moved {
                Weight::Moved
            } else if line.added {
                Weight::Added
            } else {
                Weight::Removed
            }
        };
        self.lines.iter().map(weigh).collect()
    }
}

/// How a line of comment starts in this file. To a model, prose has no comments.
fn comment_marks(file: &str) -> &'static [&'static str] {
    match Language::of_name(file) {
        Some(Language::JavaScript) => &["//", "/*", "* ", "*/"],
        Some(Language::Windows) => &["#", "::", "rem ", "REM "],
        Some(Language::Other) => &["#", "//", "-- "],
        None if is_prose_name(file) => &[],
        None if file.ends_with(".json") || file.ends_with(".jsonc") => &["//"],
        _ => &["#"],
    }
}

#[derive(Clone, Copy)]
enum LineEnd {
    Lf,
    Crlf,
    EndOfText,
}

impl LineEnd {
    fn differs_from(self, other: Self) -> bool {
        matches!(
            (self, other),
            (Self::Lf, Self::Crlf) | (Self::Crlf, Self::Lf)
        )
    }
}

fn line_ends(text: &str) -> Vec<LineEnd> {
    let mut ends = Vec::new();
    for line in text.split_inclusive('\n').take(MOST_LINES) {
        if line.ends_with("\r\n") {
            ends.push(LineEnd::Crlf);
        } else if line.ends_with('\n') {
            ends.push(LineEnd::Lf);
        } else {
            ends.push(LineEnd::EndOfText);
        }
    }
    ends
}

/// Continues `lead` with one of two versions of a text. If it cannot be shown whole, it starts where they differ.
pub fn wrap_at_difference(lead: Line, tone: Tone, text: &str, other: &str, fit: Fit) -> Vec<Line> {
    let room = fit
        .width
        .saturating_sub(lead.width())
        .saturating_mul(fit.lines);
    let shared = text
        .bytes()
        .zip(other.bytes())
        .take_while(|(one, other)| one == other)
        .count();
    let (skipped, shown) = text.split_at(text.floor_char_boundary(shared.saturating_sub(CONTEXT)));
    if text.len().max(other.len()) <= room * 3 / 4 || skipped.len() <= CONTEXT * 2 {
        return lead.wrap_marked(tone, text, &changed_words(text, other, 0), fit);
    }
    lead.and(
        Tone::Dim,
        &format!("[{} unchanged]…", skipped.chars().count()),
    )
    .wrap_marked(tone, shown, &changed_words(text, other, skipped.len()), fit)
}

/// The words of `text` that `other` lacks, counted in bytes from `start`. There are none if the two
/// have little in common, since all would be marked.
fn changed_words(text: &str, other: &str, start: usize) -> Vec<Range<usize>> {
    if other.is_empty() || text.len().max(other.len()) > MOST_MARKED_BYTES {
        return Vec::new();
    }
    let [words, others] = [text, other].map(|it| it.split(' ').collect::<Vec<_>>());
    let mut is_changed = vec![true; words.len()];
    for operation in capture_diff_slices(Algorithm::Myers, &others, &words) {
        if operation.tag() == DiffTag::Equal {
            is_changed[operation.new_range()].fill(false);
        }
    }
    let (mut ranges, mut offset, mut kept) = (Vec::new(), 0, 0);
    for (word, is_changed) in words.iter().zip(is_changed) {
        if !is_changed {
            kept += word.len();
        } else if offset >= start && !word.contains(char::is_whitespace) {
            ranges.push(offset - start..offset - start + word.len());
        }
        offset += word.len() + 1;
    }
    if kept == 0 { Vec::new() } else { ranges }
}
