//! Reads a grant's pattern as the command lines that it lets through.

use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind, Look};

use crate::detect::schema::Matching;
use crate::formats::text::prefix;

/// A longer pattern is judged by its start.
const PATTERN_BYTES: usize = 1024;
const SPELLED_BYTES: usize = 16 << 20;
/// What a line costs beside its text.
const LINE_COST: usize = 32;
/// A class with more characters than this stands for any text.
const SMALL_CLASS: usize = 4;

pub struct Allowed {
    /// The part of the command line that the pattern spells out.
    pub start: String,
    pub rest: Rest,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rest {
    Nothing,
    /// The model may go on as it likes, even in the middle of a word.
    Anything,
}

/// What is left of the work for all the patterns of one check, in bytes that are spelled out.
pub struct Budget(usize);

impl Budget {
    pub fn new() -> Self {
        Self(SPELLED_BYTES)
    }
}

pub fn allowed_lines(pattern: &str, matching: Matching, budget: &mut Budget) -> Vec<Allowed> {
    let pattern = prefix(pattern.trim(), PATTERN_BYTES);
    if matching == Matching::Regex {
        return of_regex(pattern, budget);
    }
    // In such a rule, a star is only a star.
    if matching == Matching::PrefixRule {
        return vec![Allowed {
            start: format!("{pattern} "),
            rest: Rest::Anything,
        }];
    }
    if let Some(regex) = between_slashes(pattern) {
        return of_regex(regex, budget);
    }
    let (start, rest) = match pattern.split_once('*') {
        Some((start, _)) => match start.strip_suffix(':') {
            Some(words) => (format!("{words} "), Rest::Anything),
            None => (start.to_owned(), Rest::Anything),
        },
        None if matching == Matching::Glob => (pattern.to_owned(), Rest::Nothing),
        None => (format!("{pattern} "), Rest::Anything),
    };
    vec![Allowed { start, rest }]
}

/// The regex in `/regex/flags`, as JavaScript writes one.
fn between_slashes(pattern: &str) -> Option<&str> {
    let (regex, flags) = pattern.strip_prefix('/')?.rsplit_once('/')?;
    let has_only_flags = flags.chars().all(|flag| "dgimsuvy".contains(flag));
    has_only_flags.then_some(regex)
}

/// A regex is taken to match from the start of the command, which is what its author means.
fn of_regex(regex: &str, budget: &mut Budget) -> Vec<Allowed> {
    let Some(tree) = parse_start(regex) else {
        return Vec::new();
    };
    let mut lines = Vec::new();
    for draft in extend(vec![Draft::default()], &tree, budget) {
        lines.push(Allowed {
            start: draft.start,
            rest: draft.rest.unwrap_or(Rest::Anything),
        });
    }
    lines
}

/// JavaScript has forms that this parser lacks, such as a look-ahead. What comes before one still counts.
fn parse_start(regex: &str) -> Option<Hir> {
    let parse = |text: &str| {
        let mut parser = ParserBuilder::new().unicode(false).utf8(false).build();
        parser.parse(text).ok()
    };
    parse(regex).or_else(|| {
        let (start, _) = regex.split_once("(?")?;
        parse(start).filter(|_| start.contains(char::is_alphanumeric))
    })
}

/// A line that is being spelled out. It is finished once its rest is known.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Draft {
    start: String,
    rest: Option<Rest>,
}

fn extend(drafts: Vec<Draft>, tree: &Hir, budget: &mut Budget) -> Vec<Draft> {
    let cost: usize = drafts
        .iter()
        .map(|draft| draft.start.len() + LINE_COST)
        .sum();
    budget.0 = budget.0.saturating_sub(cost);
    // What there is no time to spell out is taken to allow everything.
    if budget.0 == 0 {
        return vec![Draft {
            start: String::new(),
            rest: Some(Rest::Anything),
        }];
    }
    let (mut open, mut all): (Vec<Draft>, Vec<Draft>) =
        drafts.into_iter().partition(|draft| draft.rest.is_none());
    match tree.kind() {
        HirKind::Literal(literal) => {
            for draft in &mut open {
                draft.start.push_str(&String::from_utf8_lossy(&literal.0));
            }
        }
        HirKind::Class(class) => {
            let characters = characters(class);
            open = open
                .iter()
                .flat_map(|draft| with_one_of(draft, &characters))
                .collect();
        }
        HirKind::Look(Look::End | Look::EndLF | Look::EndCRLF) => {
            for draft in &mut open {
                draft.rest = Some(Rest::Nothing);
            }
        }
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Capture(group) => open = extend(open, &group.sub, budget),
        HirKind::Repetition(repetition) => {
            if repetition.min == 0 {
                all.extend(open.iter().cloned());
            }
            open = extend(open, &repetition.sub, budget);
        }
        HirKind::Concat(parts) => {
            for part in parts {
                open = extend(open, part, budget);
            }
        }
        HirKind::Alternation(choices) => {
            for choice in choices {
                all.extend(extend(open.clone(), choice, budget));
                if budget.0 == 0 {
                    break;
                }
            }
            open.clear();
        }
    }
    all.append(&mut open);
    all.sort();
    all.dedup();
    all
}

/// The printable ASCII characters in a class.
fn characters(class: &Class) -> Vec<char> {
    let bytes = match class {
        Class::Bytes(bytes) => Some(bytes.clone()),
        Class::Unicode(characters) => characters.to_byte_class(),
    };
    let ranges = bytes.iter().flat_map(|bytes| bytes.ranges());
    ranges
        .flat_map(|range| range.start().max(b' ')..=range.end().min(b'~'))
        .map(char::from)
        .collect()
}

fn with_one_of(draft: &Draft, characters: &[char]) -> Vec<Draft> {
    // Any one word is not any command, so `\w+ --version` is spelled with a sample.
    let is_one_word = !draft.start.contains(' ') && !characters.contains(&' ');
    if characters.len() > SMALL_CLASS && !is_one_word {
        return vec![Draft {
            start: draft.start.clone(),
            rest: Some(Rest::Anything),
        }];
    }
    let spell = |character: &char| Draft {
        start: format!("{}{character}", draft.start),
        rest: None,
    };
    characters.iter().take(SMALL_CLASS).map(spell).collect()
}
