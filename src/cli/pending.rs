//! Shows how a state that is not approved differs from the nearest one that is.

use super::console::Console;
use super::inspect::{Inspection, Inspector};
use super::options::Target;
use crate::detect::Mode;
use crate::manifest::{Changes, Snapshot};
use crate::report::review::{self, Screen};
use crate::report::words::{self, count};
use crate::report::{Line, Tone};
use crate::store::Baseline;
use crate::tree::path;

/// Lines below the review: a blank one, a note, the question, and what follows the answer.
const FOOTER_LINES: usize = 4;

/// A state that is not approved, beside the nearest one that is.
pub struct Pending {
    pub snapshot: Snapshot,
    pub baseline: Option<Baseline>,
    /// What it is compared with when there is no baseline.
    empty: Snapshot,
    was_approved: bool,
    from_main_checkout: Vec<String>,
    owner: Option<String>,
}

impl Pending {
    pub fn new(inspector: &Inspector, inspection: &Inspection) -> Self {
        let snapshot = Snapshot::new(&inspection.inventory);
        let baseline = inspector
            .store
            .baseline(&inspection.record, &snapshot.manifest);
        Self {
            snapshot,
            baseline,
            empty: Snapshot::default(),
            from_main_checkout: inspection.from_main_checkout.clone(),
            owner: inspection.owner.clone(),
            was_approved: !inspection.record.approved.is_empty(),
        }
    }

    pub fn changes(&self) -> Changes<'_> {
        Changes::between(
            self.baseline
                .as_ref()
                .map_or(&self.empty, |baseline| &baseline.snapshot),
            &self.snapshot,
        )
    }

    pub fn heading(&self, inspector: &Inspector, console: &Console) -> Vec<Line> {
        let root = words::folder(&inspector.checkout.root);
        let manifest = &self.snapshot.manifest;
        let title = if let Some(baseline) = &self.baseline {
            let date = words::date(baseline.approved);
            format!("{root} changed since you approved it on {date}")
        } else if self.was_approved {
            format!("{root} changed, and the approved text is lost, so all of it is shown")
        } else if let Some(agent) = self.owner.as_ref().filter(|_| manifest.files.is_empty()) {
            format!("{root} is not approved: it is a part of {agent}'s own folder")
        } else if manifest.files.iter().all(|it| it.mode == Mode::Unreadable) {
            let folders = count(manifest.files.len(), "folder");
            format!("{root} is not approved: {folders} could not be checked")
        } else {
            let files = count(manifest.files.len(), "file");
            format!("{root} is not approved: {files} can steer a coding agent")
        };
        let mut lines = console.paragraph(Tone::Strong, &title);
        if self.may_differ_by_upgrade() {
            let note = "Another version of trustcheck took that approval. It pinned other files, so one that is listed as added or removed may be unchanged.";
            lines.extend(console.paragraph(Tone::Plain, note));
        }
        if !inspector.agent_flags.is_empty() {
            let flags = inspector
                .agent_flags
                .iter()
                .map(|flag| format!("{} {}", flag.name, path::from_native(&flag.path)));
            let note = format!(
                "This includes what the agent loads with {}",
                words::few(flags, 2)
            );
            lines.extend(console.paragraph(Tone::Warn, &note));
        }
        if let Some(main) = &inspector.checkout.main
            && !self.from_main_checkout.is_empty()
        {
            let note = format!(
                "Agents here also load from the main checkout {}: {}",
                words::folder(main),
                words::few(self.from_main_checkout.iter(), 2),
            );
            lines.extend(console.paragraph(Tone::Warn, &note));
        }
        if manifest.files.is_empty() {
            // All checkouts that pin nothing have one digest, so an identical one would prove nothing.
            let note = if self.was_approved {
                "Nothing is left that can steer a coding agent, but what was removed may have been a guard."
            } else {
                "Nothing here is pinned, but the agent keeps its state here and may read any of it. To review its config, check its folder as a whole."
            };
            lines.extend(console.paragraph(Tone::Warn, note));
        } else if let Some(other) = inspector.store.record_that_approves(&manifest.digest)
            && other.identity() != inspector.checkout.identity
        {
            let folder = words::folder(&other.identity());
            let note = format!("It is identical to {folder}, which you approved.");
            lines.extend(console.paragraph(Tone::Good, &note));
        }
        lines
    }

    fn may_differ_by_upgrade(&self) -> bool {
        let Some(Baseline { snapshot: old, .. }) = &self.baseline else {
            return false;
        };
        let (old_files, new_files) = (
            old.manifest.files.iter(),
            self.snapshot.manifest.files.iter(),
        );
        let pins_the_same = old_files
            .map(|it| (&it.path, &it.part))
            .eq(new_files.map(|it| (&it.path, &it.part)));
        old.revision != self.snapshot.revision && !pins_the_same
    }

    /// Prints as much as fits on one screen.
    pub fn print_brief(&self, inspector: &Inspector, console: &Console, details: &str) {
        let heading = self.heading(inspector, console);
        let height = Some(console.height.saturating_sub(heading.len() + FOOTER_LINES));
        let review = review::render(
            &self.changes(),
            Screen {
                width: console.width,
                height,
            },
        );
        console.print(
            heading
                .into_iter()
                .chain(review.lines)
                .chain([Line::default()]),
        );
        if review.is_folded || !console.is_interactive() {
            console.print([Line::of(Tone::Dim, details)]);
        }
    }

    pub fn print_whole(&self, console: &Console) {
        let review = review::render(
            &self.changes(),
            Screen {
                width: console.width,
                height: None,
            },
        );
        console.print(review.lines.into_iter().chain([Line::default()]));
    }

    /// The last line of a review that nobody answered. It is never wrapped, so that it can be pasted.
    pub fn print_next_step(&self, target: &Target, console: &Console) {
        let mut command = format!("trustcheck approve {}", target.arguments());
        if !console.is_interactive() {
            command += &format!(" --digest {}", self.snapshot.manifest.digest);
        }
        console.print([
            Line::of(Tone::Plain, "Not approved. If you trust it, run: ")
                .and(Tone::Strong, &command),
        ]);
    }
}
