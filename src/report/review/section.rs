//! Shares the height of the screen among the sections.

use super::{Review, Screen};
use crate::manifest::Change;
use crate::report::{Fit, Line, Tone};

/// On a screen lower than this, blank lines give way to content.
pub const ROOMY: usize = 36;
/// Lines that the sections keep however many rows must be shown in others.
const LEAST_SHARED: usize = 10;

/// The most lines that the count of hidden sections takes.
const COUNT_LINES: usize = 3;

pub struct Section {
    pub title: &'static str,
    /// What its rows are, for the line that counts the sections of which none is shown.
    pub noun: &'static str,
    /// Rows that it gets in each round. With none, every row is shown whatever the height.
    pub share: usize,
    /// The first of its rows, the most important first.
    pub rows: Vec<Vec<Line>>,
    pub total: usize,
}

pub fn lay_out(sections: Vec<Section>, screen: Screen) -> Review {
    let spaced = screen.height.is_none_or(|height| height >= ROOMY);
    let title_lines = 1 + usize::from(spaced);
    let mut shown: Vec<usize> = sections.iter().map(|section| section.rows.len()).collect();
    if let Some(height) = screen.height {
        let fixed = sections.iter().filter(|section| section.share == 0);
        let fixed: usize = fixed
            .map(|it| title_lines + it.rows.iter().map(Vec::len).sum::<usize>())
            .sum();
        let free = height.saturating_sub(fixed).max(LEAST_SHARED.min(height));
        // The count of what is left out takes room itself, which may leave out more.
        for reserved in 0..=COUNT_LINES {
            shown = share_out(&sections, free.saturating_sub(reserved), title_lines);
            if left_out(&sections, &shown, screen.width).len() <= reserved {
                break;
            }
        }
    }
    let mut left_out = left_out(&sections, &shown, screen.width);
    let mut review = Review {
        lines: Vec::new(),
        is_folded: !left_out.is_empty(),
    };
    for (section, shown) in sections
        .into_iter()
        .zip(shown)
        .filter(|(_, shown)| *shown > 0)
    {
        // High findings stay last, next to the question.
        if section.share == 0 {
            review.lines.append(&mut left_out);
        }
        review.lines.extend(spaced.then(Line::default));
        let mut title = Line::of(Tone::Strong, section.title);
        if shown < section.total {
            title = title.and(Tone::Warn, &format!("  {shown} of {} shown", section.total));
            review.is_folded = true;
        }
        review.lines.push(title);
        review
            .lines
            .extend(section.rows.into_iter().take(shown).flatten());
    }
    review.lines.append(&mut left_out);
    review
}

/// Counts the rows of the sections that got no room at all.
fn left_out(sections: &[Section], shown: &[usize], width: usize) -> Vec<Line> {
    let hidden = sections.iter().zip(shown).filter(|(_, shown)| **shown == 0);
    let count = |section: &Section| match section.total {
        1 => section.noun.to_owned(),
        total => format!("{} ({total})", section.noun),
    };
    let counts: Vec<String> = hidden.map(|(section, _)| count(section)).collect();
    if counts.is_empty() {
        return Vec::new();
    }
    let fit = Fit {
        width,
        lines: COUNT_LINES,
        indent: 2,
    };
    Line::of(Tone::Strong, "Also: ").wrap(Tone::Warn, &counts.join(", "), fit)
}

/// The first round gives one row each, so that each section has a chance to be seen.
fn share_out(sections: &[Section], mut free: usize, title_lines: usize) -> Vec<usize> {
    let fixed_rows = |section: &Section| {
        if section.share == 0 {
            section.rows.len()
        } else {
            0
        }
    };
    let mut shown: Vec<usize> = sections.iter().map(fixed_rows).collect();
    let mut by_share: Vec<(&Section, &mut usize)> = sections.iter().zip(&mut shown).collect();
    by_share.sort_by_key(|(section, _)| std::cmp::Reverse(section.share));
    let most_rounds = free;
    for round in 0..=most_rounds {
        for (section, shown) in &mut by_share {
            // The least of them wait until what runs unasked has had a second round.
            let rows = match round {
                0 | 1 if section.share == 1 => 0,
                0 => 1,
                _ => section.share,
            };
            for row in section.rows.iter().skip(**shown).take(rows) {
                let lines = row.len() + if **shown == 0 { title_lines } else { 0 };
                let Some(left) = free.checked_sub(lines) else {
                    break;
                };
                (free, **shown) = (left, **shown + 1);
            }
        }
    }
    shown
}

/// The sign in front of a row that says what happened to it.
pub fn mark<T>(change: Change<T>) -> Line {
    let (tone, sign) = match change {
        Change::Added(_) => (Tone::Good, "+"),
        Change::Removed(_) => (Tone::Bad, "-"),
        Change::Changed { .. } => (Tone::Warn, "~"),
    };
    Line::indented(2).and(tone, sign)
}
