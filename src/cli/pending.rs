//! Shows what is not decided yet, beside the nearest text that is trusted.

use super::console::Console;
use super::elsewhere::{self, Elsewhere};
use super::inspect::Inspector;
use super::inspection::Inspection;
use super::options::Target;
use crate::detect::{Mode, Severity};
use crate::manifest::{self, Changes, Item, Profile, Snapshot};
use crate::report::review::{self, Screen};
use crate::report::words::{self, count};
use crate::report::{Line, Tone, vouchers};
use crate::store::{Baseline, Standing};
use crate::sweep;
use crate::tree::path;
use crate::trust::ItemState;

/// Lines below the review: a blank one or a note, and the question.
const FOOTER_LINES: usize = 2;
/// Reviews that are named for granting nothing. JSON has all.
const MOST_REJECTIONS: usize = 2;

pub struct Pending<'a> {
    pub inspector: &'a Inspector,
    pub inspection: &'a Inspection,
    pub baseline: Option<Baseline>,
    /// It takes the place of the heading's first sentence.
    pub title: Option<String>,
    elsewhere: Option<Elsewhere>,
    /// Without a baseline, the nearest text that is trusted in another checkout, or else nothing.
    other_text: Snapshot,
    /// The user has answered on these very files, but not on all of their items.
    is_left_over: bool,
}

impl<'a> Pending<'a> {
    pub fn new(inspector: &'a Inspector, inspection: &'a Inspection) -> Self {
        let Inspection {
            scan,
            record,
            verdict,
            ..
        } = inspection;
        let standing = Standing::of(record);
        Self {
            inspector,
            inspection,
            baseline: inspector.store.baseline(
                record,
                &scan.snapshot().manifest,
                &verdict.judged.vouched_earlier,
            ),
            title: None,
            elsewhere: None,
            other_text: Snapshot::default(),
            is_left_over: standing
                .answers
                .iter()
                .any(|it| it.snapshot_digest() == Some(&scan.digest)),
        }
    }

    /// Leaves out the changes that have passed by being followed, and only counts what is trusted
    /// in another checkout.
    pub fn without_what_is_known(mut self) -> Self {
        let Inspection { scan, record, .. } = self.inspection;
        let distance = |it: &Snapshot| manifest::distance(&it.manifest, &scan.snapshot().manifest);
        if let Some(baseline) = &mut self.baseline
            && let Some(followed) = self.inspector.store.followed_text(record)
            && distance(&followed) <= distance(&baseline.snapshot)
        {
            baseline.snapshot = followed;
        }
        self.elsewhere = elsewhere::find(self.inspector, self.inspection);
        if let Some(other) = self.elsewhere.as_ref().filter(|_| self.baseline.is_none()) {
            let manifest = &scan.snapshot().manifest;
            let is_a_copy = other.is_the_same_project(self.undecided().len());
            let text = self
                .inspector
                .store
                .baseline(&other.record, manifest, &Default::default())
                .filter(|_| is_a_copy);
            self.other_text = text.map(|it| it.snapshot).unwrap_or_default();
        }
        self
    }

    pub fn undecided(&self) -> Vec<usize> {
        self.inspection.verdict.items(ItemState::is_undecided)
    }

    pub fn lost(&self) -> &'a [Profile] {
        &self.inspection.verdict.judged.lost
    }

    pub fn items(&self, places: &[usize]) -> Vec<&'a Item> {
        let all = &self.inspection.scan.snapshot().manifest.items;
        places.iter().map(|it| &all[*it]).collect()
    }

    /// All that differs from the trusted text, decided or not.
    pub fn all_changes(&self) -> Changes<'_> {
        // What was skipped in a first review is still a first review.
        let verdict = &self.inspection.verdict;
        let is_all_new = verdict
            .items(|it| matches!(it, ItemState::Changed | ItemState::Followed))
            .is_empty();
        if self.is_left_over && is_all_new && self.lost().is_empty() {
            return Changes::between(&self.other_text, self.inspection.scan.snapshot());
        }
        let old = self
            .baseline
            .as_ref()
            .map_or(&self.other_text, |it| &it.snapshot);
        Changes::between(old, self.inspection.scan.snapshot())
    }

    pub fn changes(&self) -> Changes<'_> {
        self.all_changes()
            .narrowed_to(self.items(&self.undecided()), self.lost())
    }

    /// The undecided items that are trusted in no other checkout.
    pub fn unseen(&self) -> Vec<usize> {
        let mut unseen = self.undecided();
        if let Some(other) = &self.elsewhere {
            unseen.retain(|index| !other.items.contains(index));
        }
        unseen
    }

    fn unseen_changes(&self) -> Changes<'_> {
        self.all_changes()
            .narrowed_to(self.items(&self.unseen()), self.lost())
    }

    pub fn has_high_finding(&self) -> bool {
        let changes = self.unseen_changes();
        changes
            .findings
            .iter()
            .chain(&changes.earlier_findings)
            .any(|it| it.severity == Severity::High)
    }

    pub fn heading(&self, console: &Console) -> Vec<Line> {
        let title = self.title.clone().unwrap_or_else(|| self.first_sentence());
        let mut lines = console.paragraph(Tone::Strong, &title);
        for (tone, note) in self.notes() {
            lines.extend(console.paragraph(tone, &note));
        }
        lines
    }

    fn first_sentence(&self) -> String {
        let Inspection {
            scan,
            verdict,
            record,
            ..
        } = self.inspection;
        let root = self.inspector.title();
        let items = self.items(&self.undecided());
        let mut files: Vec<&String> = items.iter().flat_map(|it| it.all_files()).collect();
        files.sort_unstable();
        files.dedup();
        let is_unreadable = |file: &&String| {
            scan.inventory
                .files
                .get(*file)
                .is_some_and(|it| it.mode == Mode::Unreadable)
        };
        if !verdict.has_changes {
            format!("{root} is denied, though nothing in it waits for an answer")
        } else if self.is_left_over && !items.is_empty() {
            format!(
                "{root} has {} that you have not decided on",
                count(items.len(), "item")
            )
        } else if let Some(baseline) = &self.baseline {
            let event = if baseline.is_a_pass {
                "it last passed"
            } else {
                "you approved it"
            };
            format!(
                "{root} changed since {event} on {}",
                words::date(baseline.approved)
            )
        } else if !Standing::of(record).answers.is_empty() {
            format!("{root} changed, and the approved text is lost, so what changed is shown whole")
        } else if let Some(agent) = scan.owner.as_ref().filter(|_| files.is_empty()) {
            format!("{root} is not approved: it is a part of {agent}'s own folder")
        } else if files.iter().all(is_unreadable) {
            format!(
                "{root} is not approved: {} could not be checked",
                count(files.len(), "folder")
            )
        } else {
            format!(
                "{root} is not approved: {} can steer {}",
                count(files.len(), "file"),
                self.inspector.agent_name()
            )
        }
    }

    fn notes(&self) -> Vec<(Tone, String)> {
        let (
            inspector,
            Inspection {
                scan,
                record,
                verdict,
                ..
            },
        ) = (self.inspector, self.inspection);
        let mut notes = Vec::new();
        let root = &inspector.checkout.root;
        if let checkouts @ 2.. = sweep::checkouts_if_nothing_else(root) {
            notes.push((Tone::Warn, words::use_sweep(root, checkouts)));
        }
        if self.may_differ_by_upgrade() {
            let note = "Another version of trustcheck took that approval. It pinned other files, so one that is listed as added or removed may be unchanged.";
            notes.push((Tone::Plain, note.to_owned()));
        }
        if !verdict.suspects.is_empty() && !Standing::of(record).answers.is_empty() {
            let note = "An imported advisory names a package here as malware. No earlier approval covers that.";
            notes.push((Tone::Bad, note.to_owned()));
        }
        notes.extend(vouchers::notes(verdict, &scan.snapshot().manifest.items));
        let rejections = vouchers::rejections(&scan.rejected_reviews(), MOST_REJECTIONS);
        notes.extend(rejections.into_iter().map(|it| (Tone::Warn, it)));
        if !inspector.agent_flags.is_empty() {
            let flags = inspector
                .agent_flags
                .iter()
                .map(|flag| format!("{} {}", flag.name, path::from_native(&flag.path)));
            notes.push((
                Tone::Warn,
                format!(
                    "This includes what the agent loads with {}",
                    words::few(flags, 2)
                ),
            ));
        }
        if let Some(main) = inspector
            .checkout
            .main
            .as_ref()
            .filter(|_| !scan.from_main_checkout.is_empty())
        {
            let files = words::few(scan.from_main_checkout.iter(), 2);
            notes.push((
                Tone::Warn,
                format!(
                    "Agents here also load from the main checkout {}: {files}",
                    words::folder(main)
                ),
            ));
        }
        if scan.inventory.files.is_empty() && verdict.has_changes {
            let note = if Standing::of(record).answers.is_empty() {
                "Nothing here is pinned, but the agent keeps its state here and may read any of it. To review its config, check its folder as a whole."
            } else {
                "Nothing is left that can steer a coding agent, but what was removed may have been a guard."
            };
            notes.push((Tone::Warn, note.to_owned()));
        }
        if let Some(other) = &self.elsewhere {
            let (items, folder) = (
                count(other.items.len(), "item"),
                words::folder(&other.record.identity()),
            );
            notes.push((
                Tone::Good,
                format!(
                    "You trusted {items} of these elsewhere, as in {folder}. Yes covers them too."
                ),
            ));
            for (lead, profiles) in [
                ("There you blocked", &other.blocked),
                (
                    "Missing here, which widens if it was a guard:",
                    &other.missing,
                ),
            ] {
                let names = profiles
                    .iter()
                    .map(|it| format!("{} in {}", it.name, it.file));
                if !profiles.is_empty() {
                    notes.push((Tone::Warn, format!("{lead} {}", words::few(names, 2))));
                }
            }
        }
        notes
    }

    fn may_differ_by_upgrade(&self) -> bool {
        let Some(Baseline { snapshot: old, .. }) = &self.baseline else {
            return false;
        };
        let new = self.inspection.scan.snapshot();
        let pins = |it: &'_ Snapshot| {
            it.manifest
                .files
                .iter()
                .map(|file| (file.path.clone(), file.part.clone()))
                .collect::<Vec<_>>()
        };
        old.revision != new.revision && pins(old) != pins(new)
    }

    /// All that there is to say if the user has trusted every item in another checkout.
    fn one_line(&self) -> Option<String> {
        let undecided = self.undecided();
        let other = self
            .elsewhere
            .as_ref()
            .filter(|it| it.items.len() == undecided.len() && self.lost().is_empty())
            .filter(|it| it.blocked.is_empty() && it.missing.is_empty())
            .filter(|_| self.inspection.scan.rejected_reviews().is_empty())?;
        let root = self.inspector.title();
        let folder = words::folder(&other.record.identity());
        let mut line = if other.is_identical {
            format!("{root} is identical to {folder}, which you approved")
        } else {
            format!("{root} has nothing new that you have not trusted elsewhere, as in {folder}")
        };
        // Such an item runs whatever this checkout holds, which may not be what the other does.
        match self
            .items(&undecided)
            .iter()
            .filter(|it| !it.gaps.is_empty())
            .count()
        {
            0 => line += ".",
            open => {
                line += &format!(
                    ", but for the unpinned code behind {}.",
                    count(open, "item")
                )
            }
        }
        Some(line)
    }

    /// Prints as much as fits on one screen, and says whether any was left out.
    pub fn print_brief(&self, console: &Console) -> bool {
        if let Some(line) = self.one_line() {
            console.print([Line::of(Tone::Strong, &line)]);
            return false;
        }
        let heading = self.heading(console);
        let room = console.height.saturating_sub(heading.len() + FOOTER_LINES);
        let screen = Screen {
            width: console.width,
            height: Some(room),
        };
        let mut review = review::render(&self.unseen_changes(), screen);
        if review.lines.len() > room {
            // High findings have pushed the heading out of sight.
            review.lines.extend(heading.first().cloned());
        } else if review.lines.len() < room {
            review.lines.push(Line::default());
        }
        console.print(heading.into_iter().chain(review.lines));
        review.is_folded
    }

    pub fn whole(&self, console: &Console) -> Vec<Line> {
        let screen = Screen {
            width: console.width,
            height: None,
        };
        let mut lines = review::render(&self.changes(), screen).lines;
        lines.push(Line::default());
        lines
    }

    /// The last line of a review that nobody answered. It is never wrapped, so that it can be pasted.
    pub fn print_next_step(&self, target: &Target, console: &Console) {
        if self.inspector.is_in_agents_session() {
            return console.say(
                Tone::Plain,
                &format!("Not approved. {}", words::ASK_THE_USER),
            );
        }
        let mut command = format!("trustcheck approve {}", target.arguments());
        if !console.is_interactive() {
            command += &format!(" --digest {}", self.inspection.scan.digest);
        }
        console.print([
            Line::of(Tone::Plain, "Not approved. If you trust it, run: ")
                .and(Tone::Strong, &command),
        ]);
    }
}
