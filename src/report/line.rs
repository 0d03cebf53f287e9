//! A line of output that cannot move the cursor, hide text or start another line, whatever is put into it.

use std::ops::Range;

use owo_colors::Style;
use unicode_width::UnicodeWidthChar;

use crate::formats::unicode::{is_invisible, push_escape};

/// A run of white space this long is counted instead of printed, so that it cannot push text out of sight.
const PADDING: usize = 48;
/// More marks than this on one letter would paint over the lines around it.
const MOST_MARKS: usize = 3;
/// Room for the note that says how much was left out.
const NOTE_WIDTH: usize = 22;
const LEAST_COLUMNS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Dim,
    Strong,
    Place,
    Good,
    Warn,
    Bad,
    Removed,
    /// Stands in for something that could not be seen.
    Revealed,
    /// A word in which two versions of a line differ.
    Marked,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Line {
    spans: Vec<(Tone, String)>,
    width: usize,
}

/// The room that a text may take.
#[derive(Clone, Copy)]
pub struct Fit {
    pub width: usize,
    pub lines: usize,
    /// Of every line but the first.
    pub indent: usize,
}

/// What is printed for the next stretch of a text.
enum Cell {
    Plain(char),
    StandIn(Tone, String),
}

impl Line {
    pub fn of(tone: Tone, text: &str) -> Self {
        Self::default().and(tone, text)
    }

    pub fn indented(columns: usize) -> Self {
        Self::default().padded_to(columns)
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn and(mut self, tone: Tone, text: &str) -> Self {
        for (_, cell) in cells(text) {
            self.width += cell.width();
            match cell {
                Cell::Plain(character) => self.span(tone).push(character),
                Cell::StandIn(tone, text) => self.span(tone).push_str(&text),
            }
        }
        self
    }

    pub fn padded_to(mut self, column: usize) -> Self {
        let missing = column.saturating_sub(self.width);
        self.span(Tone::Plain)
            .extend(std::iter::repeat_n(' ', missing));
        self.width += missing;
        self
    }

    fn span(&mut self, tone: Tone) -> &mut String {
        if self.spans.last().is_none_or(|(last, _)| *last != tone) {
            self.spans.push((tone, String::new()));
        }
        let last = self.spans.len() - 1;
        &mut self.spans[last].1
    }

    /// Continues this line with `text`, on as many lines as `fit` allows. What is left out is counted.
    pub fn wrap(self, tone: Tone, text: &str, fit: Fit) -> Vec<Self> {
        self.wrap_marked(tone, text, &[], fit)
    }

    /// The same, with these ranges of `text` marked. They must be in order.
    pub fn wrap_marked(
        self,
        tone: Tone,
        text: &str,
        marks: &[Range<usize>],
        fit: Fit,
    ) -> Vec<Self> {
        // Adds the start of what is left of the text.
        let add = |mut line: Self, rest: &str, bytes: usize| {
            let mut at = text.len() - rest.len();
            let end = at + bytes;
            for mark in marks {
                let (from, to) = (mark.start.clamp(at, end), mark.end.clamp(at, end));
                if from < to {
                    line = line
                        .and(tone, &text[at..from])
                        .and(Tone::Marked, &text[from..to]);
                    at = to;
                }
            }
            line.and(tone, &text[at..end])
        };
        let (mut lines, mut line, mut rest) = (Vec::new(), self, text);
        loop {
            let room = fit.width.saturating_sub(line.width).max(LEAST_COLUMNS);
            let end = fitting(rest, room);
            if end == rest.len() {
                lines.push(add(line, rest, rest.len()));
                return lines;
            }
            if lines.len() + 1 >= fit.lines {
                let (shown, left_out) = rest.split_at(fitting(
                    rest,
                    room.saturating_sub(NOTE_WIDTH).max(LEAST_COLUMNS),
                ));
                let note = format!("… +{} characters", left_out.chars().count());
                lines.push(add(line, rest, shown.len()).and(Tone::Warn, &note));
                return lines;
            }
            let space = rest[..end].rfind(' ').filter(|space| *space >= end / 2);
            let (shown, later) = rest.split_at(space.map_or(end, |space| space + 1));
            lines.push(add(line, rest, shown.len()));
            (line, rest) = (Self::indented(fit.indent), later);
        }
    }

    pub fn render(&self, color: bool) -> String {
        let paint = |(tone, text): &(Tone, String)| match color && *tone != Tone::Plain {
            true => tone.style().style(text).to_string(),
            false => text.clone(),
        };
        self.spans
            .iter()
            .map(paint)
            .collect::<String>()
            .trim_end_matches(' ')
            .to_owned()
    }
}

impl Tone {
    fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Dim => Style::new().dimmed(),
            Self::Strong => Style::new().bold(),
            Self::Place => Style::new().cyan(),
            Self::Good => Style::new().green(),
            Self::Warn => Style::new().yellow(),
            Self::Bad => Style::new().red().bold(),
            Self::Removed => Style::new().red(),
            Self::Revealed => Style::new().magenta().reversed(),
            Self::Marked => Style::new().bold().reversed(),
        }
    }
}

impl Cell {
    fn width(&self) -> usize {
        match self {
            // The selector makes the symbol before it wide.
            Self::Plain('\u{fe0f}') => 1,
            Self::Plain(character) => character.width().unwrap_or(0),
            Self::StandIn(_, text) => text.len(),
        }
    }
}

/// How many bytes of `text` fit in `columns`; at least one cell's, so that wrapping always ends.
fn fitting(text: &str, columns: usize) -> usize {
    let mut used = 0;
    let overflows = |(offset, cell): &(usize, Cell)| {
        used += cell.width();
        used > columns && *offset > 0
    };
    cells(text)
        .find(overflows)
        .map_or(text.len(), |(offset, _)| offset)
}

/// Each cell with the offset of its source.
fn cells(text: &str) -> impl Iterator<Item = (usize, Cell)> {
    let (mut offset, mut marks, mut previous) = (0, 0, ' ');
    std::iter::from_fn(move || {
        let (start, rest) = (offset, &text[offset..]);
        let character = rest.chars().next()?;
        let starts_run = character.is_whitespace() && (start == 0 || !previous.is_whitespace());
        let blank = if starts_run {
            &rest[..rest.len() - rest.trim_start().len()]
        } else {
            ""
        };
        if blank.len() >= PADDING {
            offset += blank.len();
            return Some((
                start,
                Cell::StandIn(
                    Tone::Revealed,
                    format!("[{} blanks]", blank.chars().count()),
                ),
            ));
        }
        offset += character.len_utf8();
        marks = if character.width() == Some(0) {
            marks + 1
        } else {
            0
        };
        let is_emoji_form = character == '\u{fe0f}'
            && marks == 1
            && previous > '\u{a8}'
            && !previous.is_alphabetic();
        previous = character;
        if is_invisible(character) && !is_emoji_form || marks > MOST_MARKS {
            let mut escape = String::new();
            push_escape(&mut escape, character);
            return Some((
                start,
                Cell::StandIn(
                    if matches!(character, '\n' | '\t') {
                        Tone::Dim
                    } else {
                        Tone::Revealed
                    },
                    escape,
                ),
            ));
        }
        Some((start, Cell::Plain(character)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wrapped(text: &str, lines: usize) -> Vec<String> {
        Line::default()
            .wrap(
                Tone::Plain,
                text,
                Fit {
                    width: 30,
                    lines,
                    indent: 2,
                },
            )
            .iter()
            .map(|line| line.render(false))
            .collect()
    }

    #[test]
    fn controls_and_invisible_characters_are_shown() {
        let line = Line::of(
            Tone::Plain,
            "a\x1b[2J\r\n\u{202e}\u{e0041} ⚠\u{fe0f}\u{fe0f}",
        );
        assert_eq!(
            line.render(false),
            "a\\u{1b}[2J\\r\\n\\u{202e}\\u{e0041} ⚠\u{fe0f}\\u{fe0f}"
        );
    }

    #[test]
    fn padding_cannot_push_a_command_away() {
        assert_eq!(
            wrapped(&format!("true;{}touch x", " ".repeat(500)), 1),
            ["true;[500 blanks]touch x"]
        );
    }

    #[test]
    fn what_does_not_fit_is_counted() {
        let text = "word ".repeat(20);
        assert_eq!(
            wrapped(&text, 2),
            [
                "word word word word word word",
                "  word wor… +62 characters"
            ]
        );
    }
}
