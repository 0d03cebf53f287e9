//! The review screen: what a repository can do, or what changed, with what runs unasked first.

mod capabilities;
mod files;
mod findings;
mod line_diff;
mod merged;
mod open_items;
mod repeated_lines;
mod section;

use std::time::{Duration, Instant};

pub use line_diff::LineDiff;

use self::section::Section;
use super::{Line, Tone, words};
use crate::manifest::{Change, Changes, Profile};

/// After this long, lines are compared coarsely. That shows more of them as changed, never fewer.
pub const DIFF_TIME: Duration = Duration::from_secs(1);

/// The size of the screen. Without a height, nothing is folded.
#[derive(Clone, Copy)]
pub struct Screen {
    pub width: usize,
    pub height: Option<usize>,
}

/// How much room each item gets.
#[derive(Clone, Copy)]
struct Room {
    width: usize,
    /// Lines for one command or message.
    lines: usize,
    /// Changed lines shown for one file.
    changed_lines: usize,
    /// No section can show more rows than this, so the rest need not be laid out.
    rows: usize,
    is_brief: bool,
    /// Names give way to counts.
    is_tight: bool,
    /// Places and advice give way too, so that more commands fit.
    is_dense: bool,
}

pub struct Review {
    pub lines: Vec<Line>,
    /// Some rows were left out, as their sections' titles say.
    pub is_folded: bool,
}

/// Comparing with an empty snapshot gives the first review, which has no marks and no lines of files.
pub fn render(changes: &Changes<'_>, screen: Screen) -> Review {
    let (width, is_low) = (
        screen.width,
        screen.height.is_some_and(|height| height < section::ROOMY),
    );
    let brief = |rows: usize, (lines, changed_lines): (usize, usize)| Room {
        width,
        lines,
        changed_lines,
        rows,
        is_brief: true,
        is_tight: is_low && lines == 2,
        is_dense: false,
    };
    // Each is tried in turn, until nothing has to be folded.
    let mut rooms = match screen.height {
        Some(rows) => [(8, 40), (4, 16), (3, 8), (2, 4)]
            .map(|sizes| brief(rows, sizes))
            .to_vec(),
        None => vec![Room {
            width,
            lines: 400,
            changed_lines: 5_000,
            rows: 20_000,
            is_brief: false,
            is_tight: false,
            is_dense: false,
        }],
    };
    if let Some(last) = rooms.last().filter(|it| it.is_tight) {
        rooms.push(Room {
            is_dense: true,
            ..*last
        });
    }
    let compared = files::compare(changes, rooms[0], Instant::now() + DIFF_TIME);
    let mut review = Review {
        lines: Vec::new(),
        is_folded: false,
    };
    let merged = merged::merge(changes, screen.height.is_some());
    for room in rooms {
        let mut sections: Vec<Section> = capabilities::sections(changes, &merged, room);
        // What loads from here comes first.
        let shipped = sections.pop();
        sections.push(losses(changes, room));
        sections.extend(files::sections(changes, &compared, room));
        sections.push(open_items::section(changes, &merged, room));
        sections.extend(shipped);
        sections.extend(findings::sections(changes, room));
        sections.retain(|section| section.total > 0);
        review = section::lay_out(sections, screen);
        if !review.is_folded {
            break;
        }
    }
    review
}

/// The trusted items that are gone, and that no other row tells of.
fn losses(changes: &Changes<'_>, room: Room) -> Section {
    let row = |lost: &&Profile| {
        words::item_row(
            section::mark(Change::Removed(())).and(Tone::Plain, " "),
            lost,
            room.width,
        )
    };
    Section {
        title: "Gone, which widens if it was a guard",
        noun: "losses",
        share: 5,
        rows: changes.lost.iter().take(room.rows).map(row).collect(),
        total: changes.lost.len(),
    }
}

fn is_first(changes: &Changes<'_>) -> bool {
    changes.old.manifest.files.is_empty()
}
