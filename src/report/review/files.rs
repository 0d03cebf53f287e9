//! Pinned files: named and counted in a first review, and with their changed lines later.

use std::collections::HashSet;
use std::time::Instant;

use super::line_diff::{LineDiff, wrap_at_difference};
use super::merged::is_minor;
use super::repeated_lines;
use super::section::{Section, mark};
use super::{Room, is_first};
use crate::detect::{Kind, Mode};
use crate::manifest::{Change, Changes, File};
use crate::report::words::{count, few};
use crate::report::{Fit, Line, Tone};

/// Changed lines kept for all files together.
const MOST_LINES: usize = 50_000;
/// More files of a role are compared than fit on a screen, to find those in which code changed.
const MOST_COMPARED: usize = 500;

/// Up to this size in all, the details of a first review show the files that scripts go on to use.
const DEEPER_BYTES: u64 = 32 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Script,
    Instructions,
    Skill,
    Unreadable,
    Other,
}

/// Each with its title, a noun for its rows, and its share of the screen.
const ROLES: [(Role, &str, &str, usize); 5] = [
    (
        Role::Script,
        "Files that those run or read",
        "files that those run or read",
        4,
    ),
    (Role::Instructions, "Instructions", "instructions", 2),
    (Role::Skill, "Skills, commands and subagents", "skills", 2),
    (
        Role::Unreadable,
        "Folders that you may not enter",
        "unreadable folders",
        2,
    ),
    (
        Role::Other,
        "Config and supporting files",
        "config files",
        2,
    ),
];

pub struct Compared<'a> {
    change: Change<&'a File>,
    role: Role,
    diff: Option<LineDiff<'a>>,
    /// Such a file comes last, so that many of them cannot crowd out a change to code.
    is_only_comments: bool,
    /// The rows of its capabilities say all that changed in it.
    is_explained: bool,
    /// It lists what the agent must not see, so a line that goes is a guard that goes.
    is_list_of_guards: bool,
}

/// Sorts the files, and compares the lines of as many as can be shown.
pub fn compare<'a>(changes: &Changes<'a>, room: Room, deadline: Instant) -> Vec<Compared<'a>> {
    let mut compared: Vec<Compared<'a>> = changes
        .files
        .iter()
        .map(|change| Compared {
            change: *change,
            role: role(changes, *change),
            diff: None,
            is_only_comments: false,
            is_explained: false,
            is_list_of_guards: is_whole(changes, *change, Kind::Setting),
        })
        .collect();
    compared.sort_by_key(|file| {
        (
            file.change.after().is_none(),
            file.change.latest().runs,
            file.change.latest().path.matches('/').count(),
        )
    });
    let mut lines_left = MOST_LINES;
    // A first review has no changes to show. Its details have the instructions, and the scripts that
    // commands name. What those go on to use can be tens of thousands of lines, and is then only listed.
    let named: HashSet<&String> = changes
        .items
        .iter()
        .flat_map(|it| it.named.iter().chain([&it.file]))
        .collect();
    let deeper = compared
        .iter()
        .filter(|it| it.role == Role::Script && !named.contains(&it.change.latest().path));
    let is_small = deeper.map(|it| it.change.latest().size).sum::<u64>() <= DEEPER_BYTES;
    let has_lines = |file: &Compared<'_>| {
        let is_worth_reading = matches!(file.role, Role::Script | Role::Instructions)
            && (is_small || named.contains(&file.change.latest().path));
        !is_first(changes) || !room.is_brief && is_worth_reading
    };
    let explanations = repeated_lines::by_file(changes);
    for (role, ..) in ROLES {
        let members = compared
            .iter_mut()
            .filter(|file| file.role == role && has_lines(file));
        for file in members.take(room.rows.max(MOST_COMPARED)) {
            file.diff = changes
                .texts(file.change)
                .and_then(|(old, new)| LineDiff::new(old, new, deadline));
            if let Some(diff) = &mut file.diff {
                if let (Change::Added(added), Role::Other) = (file.change, role)
                    && explanations.contains_key(added.path.as_str())
                {
                    keep_asked_lines(diff, added, changes);
                }
                if let Some(shown) = explanations
                    .get(file.change.latest().path.as_str())
                    .filter(|_| role == Role::Other)
                {
                    let has_lines = !diff.lines.is_empty();
                    diff.retain(|line| !repeated_lines::is_repeated(line, shown));
                    file.is_explained = has_lines
                        && diff.lines.is_empty()
                        && !diff.has_other_line_ends
                        && has_only_new_text(file.change);
                }
                file.is_only_comments = diff.changes_only_comments(&file.change.latest().path);
                // What a file says now matters more than what it said.
                let kept = if file.change.after().is_none() && room.is_brief {
                    0
                } else {
                    room.changed_lines.min(lines_left)
                };
                diff.lines = diff.most_telling(&file.change.latest().path, kept);
                lines_left -= diff.lines.len();
            }
        }
    }
    compared.retain(|file| !file.is_explained);
    compared.sort_by_key(|file| file.is_only_comments && !is_first(changes));
    compared
}

/// A file with no trusted text is new as a whole, though some of its entries may be decided.
fn keep_asked_lines(diff: &mut LineDiff<'_>, file: &File, changes: &Changes<'_>) {
    let all = &changes.new.manifest.items;
    let own = all[all.partition_point(|it| it.file < file.path)..]
        .iter()
        .take_while(|it| it.file == file.path);
    let asked: Vec<_> = changes
        .items
        .iter()
        .filter(|it| it.file == file.path)
        .collect();
    let places: Option<Vec<[u32; 2]>> = asked
        .iter()
        .map(|it| Some(it.place.as_ref()?.lines))
        .collect();
    if let Some(places) =
        places.filter(|it| !it.is_empty() && it.len() < own.count() && it.len() <= MOST_COMPARED)
    {
        diff.retain(|line| {
            places
                .iter()
                .any(|[first, last]| (*first as usize..=*last as usize).contains(&line.number))
        });
    }
}

fn has_only_new_text(change: Change<&File>) -> bool {
    let is_plain = |file: &File| file.mode == Mode::File && file.flags.is_empty();
    change.before().is_none_or(is_plain) && change.after().is_none_or(is_plain)
}

/// Whether the file is a capability of this kind by being there.
fn is_whole(changes: &Changes<'_>, change: Change<&File>, kind: Kind) -> bool {
    let side = if change.after().is_some() {
        changes.new
    } else {
        changes.old
    };
    let mut capabilities = side.manifest.capabilities_of(&change.latest().path).iter();
    capabilities.any(|found| found.kind == kind && found.is_whole_file())
}

fn role(changes: &Changes<'_>, change: Change<&File>) -> Role {
    let file = change.latest();
    let is = |kind: Kind| is_whole(changes, change, kind);
    if file.mode == Mode::Unreadable {
        Role::Unreadable
    } else if is(Kind::Code) {
        Role::Script
    } else if is(Kind::Instructions) {
        Role::Instructions
    } else if is(Kind::Skill) {
        Role::Skill
    } else if file.runs.is_some() {
        Role::Script
    } else {
        Role::Other
    }
}

pub fn sections(changes: &Changes<'_>, compared: &[Compared<'_>], room: Room) -> Vec<Section> {
    let members = |role: Role| compared.iter().filter(move |file| file.role == role);
    if is_first(changes) && room.is_brief {
        let paths = |role: Role| {
            members(role)
                .map(|file| file.change.latest().path.as_str())
                .collect::<Vec<_>>()
        };
        return vec![summary(changes, ROLES.map(|(role, ..)| paths(role)), room)];
    }
    let section = |(role, title, noun, share): (Role, &'static str, &'static str, usize)| {
        let rows = members(role)
            .take(room.rows)
            .map(|file| row(file, !is_first(changes), room))
            .collect();
        Section {
            title,
            noun,
            share,
            rows,
            total: members(role).count(),
        }
    };
    ROLES.into_iter().map(section).collect()
}

/// Prose is counted rather than listed.
fn summary(
    changes: &Changes<'_>,
    [scripts, instructions, skills, unreadable, others]: [Vec<&str>; 5],
    room: Room,
) -> Section {
    let capabilities: Vec<_> = changes.capabilities.iter().map(|it| it.latest()).collect();
    let mut skill_names: Vec<&str> = capabilities
        .iter()
        .filter(|found| found.kind == Kind::Skill)
        .map(|found| found.name.as_str())
        .collect();
    skill_names.sort_unstable();
    skill_names.dedup();
    let settings = capabilities.iter().filter(|found| is_minor(found)).count();
    let groups = [
        (
            scripts.len(),
            "run or read by those",
            &scripts,
            room.lines.min(3),
        ),
        (instructions.len(), "instructions", &instructions, 1),
        (skills.len(), "skills and commands", &skill_names, 1),
        (unreadable.len(), "you may not enter", &unreadable, 1),
        (others.len(), "config and other", &others, 1),
    ];
    let groups = groups.into_iter().filter(|(total, ..)| *total > 0);
    let further = (settings > 0).then(|| {
        format!(
            "with {} not shown above",
            count(settings, "further setting")
        )
    });
    let row = if room.is_tight {
        let counts: Vec<String> = groups
            .map(|(total, what, ..)| format!("{total} {what}"))
            .collect();
        Line::indented(2).wrap(
            Tone::Plain,
            &counts.join(", "),
            Fit {
                width: room.width,
                lines: 3,
                indent: 2,
            },
        )
    } else {
        let named = groups
            .flat_map(|(total, what, members, lines)| names(total, what, members, lines, room));
        named
            .chain(further.map(|note| Line::indented(8).and(Tone::Dim, &note)))
            .collect()
    };
    Section {
        title: "Files",
        noun: "files",
        share: 2,
        total: usize::from(!row.is_empty()),
        rows: vec![row],
    }
}

/// A count, and as many names as fit.
fn names(total: usize, what: &str, names: &[&str], lines: usize, room: Room) -> Vec<Line> {
    let mut row = Vec::new();
    let mut line = Line::of(Tone::Plain, &format!("{total:>6}  {what}")).padded_to(30);
    for (at, name) in names.iter().enumerate() {
        let separator = if at + 1 == names.len() { "" } else { ", " };
        let fits = |line: &Line| {
            line.width() + Line::of(Tone::Plain, name).width() + separator.len() * 5 <= room.width
        };
        if !fits(&line) && row.len() + 1 < lines && fits(&Line::indented(30)) {
            row.push(std::mem::replace(&mut line, Line::indented(30)));
        } else if !fits(&line) {
            line = line.and(
                Tone::Dim,
                &if at == 0 {
                    String::new()
                } else {
                    format!("+{}", names.len() - at)
                },
            );
            break;
        }
        line = line.and(Tone::Place, name).and(Tone::Dim, separator);
    }
    row.push(line);
    row
}

fn row(file: &Compared<'_>, marked: bool, room: Room) -> Vec<Line> {
    let fit = Fit {
        width: room.width,
        lines: room.lines,
        indent: 4,
    };
    let start = if marked {
        mark(file.change).and(Tone::Plain, " ")
    } else {
        Line::indented(2)
    };
    let mut lines = start.wrap(Tone::Place, &file.change.latest().path, fit);
    let notes = notes(file, marked).join(", ");
    let last = lines.pop().unwrap_or_default();
    if last.width() + 12 > room.width && !notes.is_empty() {
        lines.push(last);
        lines.extend(Line::indented(4).wrap(Tone::Dim, &notes, fit));
    } else {
        lines.extend(last.and(Tone::Plain, "  ").wrap(Tone::Dim, &notes, fit));
    }
    let Some(diff) = &file.diff else { return lines };
    let mut left_out = diff.added + diff.removed;
    for line in diff.most_telling(&file.change.latest().path, room.changed_lines) {
        let (tone, sign) = match (marked, line.added) {
            (false, _) => (Tone::Plain, ""),
            (true, true) => (Tone::Good, "+ "),
            (true, false) => (Tone::Removed, "- "),
        };
        let lead = Line::of(Tone::Dim, &format!("{:>7}  ", line.number)).and(tone, sign);
        let [text, other] = [line.text, line.other].map(|text| text.replace('\t', "    "));
        lines.extend(wrap_at_difference(
            lead,
            tone,
            &text,
            &other,
            Fit { indent: 11, ..fit },
        ));
        left_out -= 1;
    }
    if left_out > 0 && file.change.after().is_some() {
        let more = count(
            left_out,
            if marked {
                "more changed line"
            } else {
                "more line"
            },
        );
        let way = if room.is_brief {
            ""
        } else {
            "; `trustcheck show` prints the whole file"
        };
        lines.push(Line::indented(9).and(Tone::Warn, &format!("… {more}{way}")));
    }
    lines
}

fn notes(compared: &Compared<'_>, marked: bool) -> Vec<String> {
    let (file, before) = (
        compared.change.latest(),
        compared
            .change
            .before()
            .filter(|_| compared.change.after().is_some()),
    );
    let mut notes: Vec<String> = Vec::new();
    notes.extend(file.link.iter().map(|target| format!("a link to {target}")));
    match before {
        Some(File {
            link: Some(target), ..
        }) => notes.push(format!("was a link to {target}")),
        Some(old) if old.mode != file.mode && file.mode == Mode::Executable => {
            notes.push("now executable".to_owned())
        }
        Some(old) if old.mode != file.mode && file.mode == Mode::File => {
            notes.push("no longer executable".to_owned())
        }
        _ => {}
    }
    let loses_lines = compared.diff.as_ref().is_some_and(|it| it.removed > 0);
    if marked
        && (compared.is_list_of_guards && loses_lines
            || compared.role == Role::Instructions && compared.change.after().is_none())
    {
        notes.push("widens: it may have been a guard".to_owned());
    }
    if !file.flags.is_empty() {
        notes.push(format!("read for {}", file.flags.join(" and ")));
    }
    let is_same = before.is_some_and(|old| old.sha256 == file.sha256);
    match &compared.diff {
        _ if file.mode == Mode::Unreadable => {
            notes.push("a folder that you may not enter".to_owned())
        }
        _ if !marked || is_same => {}
        Some(diff) if diff.added + diff.removed > 0 => {
            notes.push(format!("+{} -{}", diff.added, diff.removed));
            // An older snapshot holds every text with LF, so the approved file may have had these line ends already.
            if diff.has_other_line_ends {
                notes.push("line ends differ from the stored text".to_owned());
            }
        }
        _ if file.link.is_some() => {}
        Some(_) if before.is_some() => {
            notes.push("only hidden values, line ends or the encoding changed".to_owned())
        }
        Some(_) => notes.push("empty".to_owned()),
        None => notes.push(format!(
            "{} that cannot be shown as lines",
            count(file.size as usize, "byte")
        )),
    }
    if !file.via.is_empty() && (!file.direct || file.runs.is_some()) {
        notes.push(format!("via {}", few(file.via.iter(), 1)));
    }
    notes
}
