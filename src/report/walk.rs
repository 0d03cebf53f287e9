//! The steps of a walk through a review: each is one item, with its copies under other events and agents.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::review::{self, Screen};
use super::words::{self, count, few};
use super::{Fit, Line, Tone, file, repeats};
use crate::detect::{Kind, Severity, When};
use crate::formats::text::prefix;
use crate::manifest::{Changes, File, Item, Profile, Snapshot};
use crate::reference::is_script_name;
use crate::rules::Finding;
use crate::trust::{Choice, ItemState};

/// Rows for a step's definition, its findings and its numbered files. The details have all.
const MOST_DEFINITIONS: usize = 4;
const MOST_FINDINGS: usize = 2;
const MOST_FILES: usize = 6;

pub struct Step<'a> {
    /// Of its items in the manifest. There are none if it is a loss.
    pub places: Vec<usize>,
    pub lost: &'a [Profile],
    items: Vec<&'a Item>,
    state: ItemState,
    /// The most severe first.
    findings: Vec<&'a Finding>,
}

/// What runs unasked comes first, and what is only shipped last.
pub fn steps<'a>(
    snapshot: &'a Snapshot,
    places: &[usize],
    states: &[ItemState],
    lost: &'a [Profile],
) -> Vec<Step<'a>> {
    let mut findings: HashMap<&String, Vec<&Finding>> = HashMap::new();
    for finding in snapshot
        .manifest
        .findings
        .iter()
        .filter(|it| it.severity <= Severity::Medium)
    {
        findings.entry(&finding.file).or_default().push(finding);
    }
    let mut steps: Vec<Step<'a>> = Vec::new();
    let mut positions = HashMap::new();
    for place in places {
        let (item, state) = (&snapshot.manifest.items[*place], states[*place]);
        let key = (
            item.kind,
            item.shipped,
            state == ItemState::Changed,
            content(item, snapshot),
        );
        let position = *positions.entry(key).or_insert(steps.len());
        if position == steps.len() {
            steps.push(Step {
                places: Vec::new(),
                lost: &[],
                items: Vec::new(),
                state,
                findings: Vec::new(),
            });
        }
        let step = &mut steps[position];
        step.places.push(*place);
        step.items.push(item);
        // A finding on the first line may be about the whole file.
        let is_its_own = |it: &&&Finding| {
            it.line == 1
                || item
                    .place
                    .as_ref()
                    .is_none_or(|own| (own.lines[0]..=own.lines[1]).contains(&it.line))
        };
        step.findings.extend(
            findings
                .get(&item.file)
                .into_iter()
                .flatten()
                .filter(is_its_own),
        );
        step.findings.extend(
            item.files
                .iter()
                .filter_map(|it| findings.get(it))
                .flatten(),
        );
    }
    for step in &mut steps {
        step.items
            .sort_by_key(|it| (it.when, it.file.matches('/').count()));
        step.findings
            .sort_by_key(|it| (it.severity, &it.file, it.line, &it.message));
        step.findings.dedup();
    }
    steps.sort_by_key(|step| {
        let item = step.items[0];
        let waits = item.kind.runs_something() && item.when == When::OnUse;
        (
            item.shipped,
            waits,
            !item.kind.runs_something(),
            item.kind,
            item.when,
            item.file.matches('/').count(),
        )
    });
    let losses = lost.chunks(1).map(|lost| Step {
        places: Vec::new(),
        lost,
        items: Vec::new(),
        state: ItemState::Removed,
        findings: Vec::new(),
    });
    losses.chain(steps).collect()
}

/// What two items must share to be one step: their definition but for event and agent, and their bytes.
fn content(item: &Item, snapshot: &Snapshot) -> Vec<String> {
    let manifest = &snapshot.manifest;
    let hash = |path: &String| {
        manifest
            .file(path)
            .filter(|it| it.link.is_none())
            .map(|it| it.sha256.clone())
    };
    if item.place.is_none() {
        return item.all_files().filter_map(hash).collect();
    }
    let mut content: Vec<String> = repeats::named_hashes(item, manifest)
        .into_iter()
        .map(str::to_owned)
        .collect();
    for found in item
        .capabilities
        .iter()
        .map(|it| &manifest.capabilities[*it])
    {
        content.push(if found.kind == Kind::Hook {
            repeats::general_form(found)
        } else {
            // An entry's further keys are named after its event.
            let key = found
                .name
                .strip_prefix(item.name.as_str())
                .filter(|_| item.kind == Kind::Hook);
            format!("{} {}", key.unwrap_or(&found.name), words::value(found))
        });
    }
    content
}

impl<'a> Step<'a> {
    pub fn has_high_finding(&self) -> bool {
        self.findings
            .first()
            .is_some_and(|it| it.severity == Severity::High)
    }

    pub fn is_of_the_kind_of(&self, other: &Self) -> bool {
        let kind = |step: &Self| step.items.first().map(|it| (it.kind, it.shipped));
        kind(self) == kind(other)
    }

    /// The files that can be read by their number: its own if it is a whole one, then the scripts
    /// and the others that it names, and then all that it goes on to reach. Gives how many it names.
    fn files(&self, snapshot: &'a Snapshot) -> (Vec<&'a File>, usize) {
        let Some(item) = self.items.first() else {
            return (Vec::new(), 0);
        };
        let pinned = |path: &String| snapshot.manifest.file(path);
        let mut files: Vec<&File> = item.named.iter().filter_map(pinned).collect();
        files.sort_by_key(|it| {
            (
                it.link.is_some() || it.part.is_some(),
                it.runs.is_none(),
                !is_script_name(&it.path),
            )
        });
        if item.place.is_none() {
            files.splice(0..0, pinned(&item.file));
        }
        let named = files.len();
        let deeper: BTreeSet<&String> = self.items.iter().flat_map(|it| &it.files).collect();
        let listed: HashSet<&String> = files.iter().map(|it| &it.path).collect();
        files.extend(
            deeper
                .into_iter()
                .filter(|it| !listed.contains(it))
                .filter_map(pinned),
        );
        (files, named)
    }

    pub fn file(&self, snapshot: &'a Snapshot, number: usize, width: usize) -> Option<Vec<Line>> {
        let chosen = *self.files(snapshot).0.get(number.checked_sub(1)?)?;
        Some(file::render(snapshot, chosen, width).collect())
    }

    /// `all` is everything that differs from the trusted text.
    pub fn render(
        &self,
        all: &Changes<'a>,
        (number, total): (usize, usize),
        earlier: Option<Choice>,
        screen: Screen,
    ) -> Vec<Line> {
        let fit = Fit {
            width: screen.width,
            lines: 2,
            indent: 4,
        };
        let mut lines = vec![self.title(number, total, earlier)];
        for lost in self.lost {
            lines.extend(words::item_row(Line::indented(2), lost, screen.width));
        }
        if self.items.is_empty() {
            return lines;
        }
        let height = screen.height.unwrap_or(usize::MAX);
        let (files, named) = self.files(all.new);
        let listed = named.min(MOST_FILES);
        let mut last = Vec::new();
        if files.len() > listed {
            let (more, deeper) = (named - listed, files.len() - named);
            let mut parts: Vec<String> = (more > 0)
                .then(|| format!("names {}", count(more, "more file")))
                .into_iter()
                .collect();
            parts.extend(
                (deeper > 0).then(|| format!("goes on to reach {}", count(deeper, "file"))),
            );
            last.push(Line::indented(2).and(
                Tone::Dim,
                &format!("It {}; d lists them.", parts.join(" and ")),
            ));
        }
        if self.state == ItemState::Changed {
            let room = Screen {
                height: Some(height.saturating_sub(lines.len() + listed + last.len())),
                ..screen
            };
            lines.extend(
                review::render(&all.clone().narrowed_to(self.items.clone(), &[]), room).lines,
            );
            lines.extend(file::numbered(all.new, &files[..listed], 0, fit));
            return [lines, last].concat();
        }
        lines.extend(self.definition(all.new, MOST_DEFINITIONS, Fit { lines: 3, ..fit }));
        lines.extend(self.traits(all.new, fit));
        for finding in self.findings.iter().take(MOST_FINDINGS) {
            let text = format!("{}:{} {}", finding.file, finding.line, finding.message);
            lines.extend(
                words::severity_and_rule(finding.severity, &finding.rule).wrap(
                    Tone::Plain,
                    &text,
                    fit,
                ),
            );
        }
        if self.findings.len() > MOST_FINDINGS {
            lines.push(Line::indented(2).and(
                Tone::Warn,
                &format!(
                    "and {}",
                    count(self.findings.len() - MOST_FINDINGS, "more finding")
                ),
            ));
        }
        let room = height.saturating_sub(lines.len() + listed + last.len());
        lines.extend(file::numbered(all.new, &files[..listed], room, fit));
        [lines, last].concat()
    }

    pub fn details(&self, all: &Changes<'a>, width: usize) -> Vec<Line> {
        let fit = Fit {
            width,
            lines: 400,
            indent: 8,
        };
        let mut lines = self.definition(all.new, usize::MAX, fit);
        // Only the file's own text has the keys that no capability shows.
        for item in &self.items {
            let (Some(place), Some(text)) = (&item.place, all.new.texts.get(&item.file)) else {
                continue;
            };
            lines.push(Line::of(Tone::Place, &item.file));
            let own = (1..)
                .zip(text.lines())
                .skip_while(|(number, _)| *number < place.lines[0]);
            for (number, line) in own.take_while(|(number, _)| *number <= place.lines[1]) {
                lines.extend(file::source_line(number as usize, line, fit));
            }
        }
        let changes = all.clone().narrowed_to(self.items.clone(), self.lost);
        lines.extend(
            review::render(
                &changes,
                Screen {
                    width,
                    height: None,
                },
            )
            .lines,
        );
        let (files, _) = self.files(all.new);
        if !files.is_empty() {
            lines.extend([
                Line::default(),
                Line::of(Tone::Strong, "To read one of its files, type its number"),
            ]);
            lines.extend(file::numbered(all.new, &files, 0, fit));
        }
        lines
    }

    fn title(&self, number: usize, total: usize, earlier: Option<Choice>) -> Line {
        let mut notes = vec![match self.state {
            ItemState::Changed => "changed",
            ItemState::Removed => "gone, which widens if it was a guard",
            ItemState::Blocked => "blocked",
            _ => "new",
        }];
        if let Some(item) = self.items.first() {
            notes.extend(match item.when {
                _ if item.shipped => Some("only shipped"),
                _ if !item.kind.runs_something() => None,
                When::Startup => Some("runs when the agent starts"),
                When::Event => Some("runs on an event"),
                When::OnUse => Some("runs when used"),
            });
        }
        notes.extend(earlier.map(|choice| match choice {
            Choice::Trust => "you said yes",
            Choice::Follow => "you said follow",
            Choice::Block => "you said block",
        }));
        let kind = self
            .items
            .first()
            .map(|it| it.kind)
            .or(self.lost.first().map(|it| it.kind));
        let copies = if self.items.len() > 1 {
            format!(", {} times", self.items.len())
        } else {
            String::new()
        };
        Line::of(Tone::Warn, &format!("[{number}/{total}] "))
            .and(
                Tone::Strong,
                &format!("{}{copies}", kind.map_or("", words::kind)),
            )
            .and(Tone::Plain, &format!("  {}", notes.join(", ")))
    }

    /// Where it stands, and its command or values.
    fn definition(&self, snapshot: &Snapshot, most: usize, fit: Fit) -> Vec<Line> {
        let Some(item) = self.items.first() else {
            return Vec::new();
        };
        let others: BTreeSet<&String> = self
            .items
            .iter()
            .map(|it| &it.file)
            .filter(|it| **it != item.file)
            .collect();
        let agents: BTreeSet<&String> = self.items.iter().flat_map(|it| &it.agents).collect();
        let mut place = format!("{}:{}", item.file, item.line);
        if !others.is_empty() {
            place += &format!(
                " and {}",
                if most > MOST_DEFINITIONS {
                    few(others.iter(), most)
                } else {
                    count(others.len(), "more file")
                }
            );
        }
        let mut lines = Line::indented(2).wrap(
            Tone::Place,
            &format!("{place}  ({})", few(agents.iter(), most)),
            fit,
        );
        let mut own: Vec<_> = item
            .capabilities
            .iter()
            .map(|it| &snapshot.manifest.capabilities[*it])
            .collect();
        own.retain(|it| !it.is_whole_file());
        if item.kind == Kind::Approval && own.iter().all(|it| it.name == item.name) {
            let grants: Vec<_> = own.iter().map(|it| words::value(it)).collect();
            let lead = Line::indented(2)
                .and(Tone::Strong, &item.name)
                .and(Tone::Plain, "  ");
            lines.extend(lead.wrap(
                Tone::Plain,
                &grants.join(", "),
                Fit {
                    lines: fit.lines.max(12),
                    ..fit
                },
            ));
            return lines;
        }
        let names: BTreeSet<&String> = self.items.iter().map(|it| &it.name).collect();
        for found in own.iter().take(most) {
            let mut name = found.name.clone();
            let mut value = words::value(found);
            if found.kind == Kind::Hook && self.items.len() > 1 {
                name += &if names.len() > 1 {
                    format!(" +{}", names.len() - 1)
                } else {
                    String::new()
                };
                value = Some(value)
                    .filter(|_| self.items.iter().all(|it| it.value == item.value))
                    .unwrap_or_else(|| repeats::general_form(found).into());
            }
            lines.extend(
                Line::indented(2)
                    .and(Tone::Strong, prefix(&name, fit.width / 2))
                    .and(Tone::Plain, "  ")
                    .wrap(Tone::Plain, &value, fit),
            );
        }
        if own.len() > most {
            lines.push(Line::indented(2).and(
                Tone::Warn,
                &format!("and {} more; d shows them", own.len() - most),
            ));
        }
        lines
    }

    /// What it is limited to, what it can do, and whether it is fully pinned.
    fn traits(&self, snapshot: &Snapshot, fit: Fit) -> Vec<Line> {
        let own = self
            .items
            .iter()
            .flat_map(|it| &it.capabilities)
            .map(|it| &snapshot.manifest.capabilities[*it]);
        let hooks = own.filter(|it| it.kind == Kind::Hook);
        let matchers: BTreeSet<&str> = hooks
            .map(|it| {
                it.matcher
                    .as_deref()
                    .filter(|text| !text.is_empty())
                    .unwrap_or("*")
            })
            .collect();
        let mut notes = Vec::new();
        if matchers.iter().any(|it| *it != "*") {
            notes.push(format!("for {}", few(matchers.iter(), 3)));
        }
        notes.extend(words::abilities(&self.items));
        match self.items.iter().find_map(|it| words::why_open(it)) {
            Some(reason) => notes.push(format!("not fully pinned: {reason}")),
            None if self.items.iter().any(|it| it.kind.runs_something()) => {
                notes.push("fully pinned".to_owned())
            }
            None => {}
        }
        notes
            .iter()
            .flat_map(|it| Line::indented(2).wrap(Tone::Dim, it, fit))
            .collect()
    }
}
