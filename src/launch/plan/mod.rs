//! Works out which files a view leaves out or replaces. It changes nothing.
//!
//! To take an item out can change others: a skill's files are left behind, or a neighbour's place
//! in a list moves. So each attempt is scanned in memory, and mended until it holds only wanted
//! items. Each round wants or shows less than the one before, so this ends.

mod compose;
mod cut;
mod earlier;

use std::collections::{BTreeMap, BTreeSet, HashSet};

pub use self::earlier::Losses;

use self::compose::{Composed, Version};
use super::opened::{Inspect, Opened};
use crate::detect::{Mode, Narrowing};
use crate::error::{Error, Result};
use crate::graph::{Inventory, Item};
use crate::tree::{Content, Overlay};
use crate::trust::{ItemState, Judged};

/// Real repositories take up to four.
const MOST_ROUNDS: usize = 16;

#[derive(Default)]
pub struct Plan {
    /// What the view has in the place of each file that differs.
    pub changes: BTreeMap<String, Content>,
    /// The digests of the view's items that were not accepted before. Each is trusted, or has the values of one that may load.
    pub vouched_digests: Vec<String>,
    /// Every pinned file of the view, but for the links.
    pub pinned: BTreeSet<String>,
    /// The files in which items stand, in the checkout or in the view. The others are only reached.
    pub config: BTreeSet<String>,
}

/// The files as they are, and where their items stand.
pub struct Present<'a> {
    pub opened: &'a Opened,
    pub inventory: &'a Inventory,
    pub judged: &'a Judged,
    /// The digests of the items that may load besides those judged trusted.
    pub accepted: &'a HashSet<String>,
}

impl Present<'_> {
    fn wanted(&self) -> BTreeSet<usize> {
        let mut wanted = BTreeSet::new();
        for (index, item) in self.inventory.items.iter().enumerate() {
            if self.judged.states[index] == ItemState::Trusted
                || self.accepted.contains(&item.digest)
            {
                wanted.insert(index);
            }
        }
        wanted
    }
}

pub fn make(present: &Present<'_>, losses: Losses, inspect: &dyn Inspect) -> Result<Plan> {
    let base = Overlay::on(present.opened.source.clone());
    let wanted = present.wanted();
    let earlier = earlier::find(present, &base, &wanted, losses, inspect)?;
    let mut planner = Planner {
        versions: vec![Version::new(&base, present.inventory, wanted)],
        to_clean: BTreeSet::new(),
        hidden: BTreeSet::new(),
    };
    for found in &earlier {
        let version = Version::new(&found.source, &found.inventory, found.wanted.clone());
        planner.versions.push(version);
    }
    planner.begin();
    for _ in 0..MOST_ROUNDS {
        let composed = planner.compose()?;
        let scanned;
        let mut view = present.inventory;
        if !composed.changes.is_empty() {
            scanned = inspect.scan(&base.with(&composed.changes), &present.opened.main_files)?;
            view = &scanned;
        }
        if !planner.mend(view, &composed)? {
            return Ok(Plan::new(composed.changes, present, view));
        }
    }
    Err(Error::new(
        "no view can be made: each file that is left out brings more config to light",
        "Treat the repository as hostile.",
    ))
}

impl Plan {
    fn new(changes: BTreeMap<String, Content>, present: &Present<'_>, view: &Inventory) -> Self {
        let mut plan = Self::default();
        for item in view
            .items
            .iter()
            .filter(|it| !present.accepted.contains(&it.digest))
        {
            plan.vouched_digests.push(item.digest.clone());
        }
        for (file, pin) in &view.files {
            if matches!(pin.mode, Mode::File | Mode::Executable) {
                plan.pinned.insert(file.clone());
            }
        }
        let items = present.inventory.items.iter().chain(&view.items);
        plan.config = items.map(|it| it.file.clone()).collect();
        Self { changes, ..plan }
    }
}

struct Planner<'a> {
    /// The present one first.
    versions: Vec<Version<'a>>,
    /// The files out of which the unwanted items are cut.
    to_clean: BTreeSet<String>,
    /// The files that are left out whole.
    hidden: BTreeSet<String>,
}

impl<'a> Planner<'a> {
    /// Starts with the files that agents load by their names.
    fn begin(&mut self) {
        let present = &self.versions[0];
        let needed = self.needed_files();
        for (index, item) in present.inventory.items.iter().enumerate() {
            let is_direct = |file: &String| {
                let pin = present.inventory.files.get(file);
                pin.is_some_and(|it| it.direct && it.mode != Mode::Unreadable)
            };
            if present.wanted.contains(&index) || !is_direct(&item.file) {
                continue;
            }
            self.to_clean.insert(item.file.clone());
            // Such as a skill's other files. The next round would find them, at the cost of a scan.
            let along = item
                .files
                .iter()
                .filter(|it| is_direct(it) && !needed.contains(it));
            self.to_clean.extend(along.cloned());
        }
    }

    fn needed_files(&self) -> HashSet<&'a String> {
        let items = self.versions.iter().flat_map(Version::wanted_items);
        items
            .flat_map(|it| it.files.iter().chain([&it.file]))
            .collect()
    }

    fn compose(&self) -> Result<Composed> {
        let mut composed = compose::compose(&self.versions, &self.to_clean)?;
        for file in &self.hidden {
            composed.changes.insert(file.clone(), Content::Absent);
        }
        Ok(composed)
    }

    /// Changes what is wanted or shown, and says whether that was needed.
    fn mend(&mut self, view: &Inventory, composed: &Composed) -> Result<bool> {
        // In a file that we wrote, the same values count as the same item.
        let mark = |item: &Item| {
            if composed.rewritten.contains(&item.file) {
                item.value_digest.clone()
            } else {
                item.digest.clone()
            }
        };
        let wanted = self.versions.iter().flat_map(Version::wanted_items);
        let wanted: HashSet<String> = wanted.map(mark).collect();
        let found: HashSet<String> = view.items.iter().map(mark).collect();
        let is_our_frame = |item: &Item| {
            composed.rewritten.contains(&item.file)
                && item
                    .narrowing
                    .as_ref()
                    .is_some_and(Narrowing::is_only_a_frame)
        };
        let mut strays: Vec<&Item> = view.items.iter().collect();
        strays.retain(|it| !wanted.contains(&mark(it)) && !is_our_frame(it));
        let is_missing = |item: &Item| !found.contains(&mark(item)) && !is_our_frame(item);

        let additions = self.additions(&strays, view, &is_missing);
        if !additions.is_empty() {
            self.hidden.extend(additions);
            return Ok(true);
        }
        // An earlier item goes first, since its files may be what changed a present one.
        if give_up(&mut self.versions[1..], &is_missing) {
            // What was hidden for its sake is found again if it is still needed.
            self.hidden.clear();
            return Ok(true);
        }
        if give_up(&mut self.versions[..1], &is_missing) {
            return Ok(true);
        }
        let files: BTreeSet<&String> = strays.iter().map(|it| &it.file).collect();
        for file in &files {
            if view
                .files
                .get(*file)
                .is_some_and(|it| it.mode == Mode::Unreadable)
            {
                return Err(Error::new(
                    format!(
                        "no view can be made: you may not enter {file}, so it cannot be checked"
                    ),
                    "Make it readable, move it away, or trust it with `trustcheck approve`.",
                ));
            }
            if !self.to_clean.insert((*file).clone()) {
                self.hidden.insert((*file).clone());
            }
        }
        Ok(!files.is_empty())
    }

    /// The files that an earlier item did not reach but now would, as a new script in a folder that it runs.
    fn additions(
        &self,
        strays: &[&Item],
        view: &Inventory,
        is_missing: &dyn Fn(&Item) -> bool,
    ) -> Vec<String> {
        let needed = self.needed_files();
        let mut additions = Vec::new();
        for old in self.versions[1..].iter().flat_map(Version::wanted_items) {
            let is_its_place =
                |it: &&&Item| (&it.file, &it.name, &it.value) == (&old.file, &old.name, &old.value);
            let Some(now) = strays.iter().find(is_its_place).filter(|_| is_missing(old)) else {
                continue;
            };
            for file in now.files.iter().filter(|it| !needed.contains(it)) {
                // What only the new files reach falls away with them.
                let is_first_step = view.files.get(file).is_some_and(|pin| {
                    let is_from_old = |from: &String| *from == old.file || old.files.contains(from);
                    pin.part.is_none() && (pin.via.is_empty() || pin.via.iter().any(is_from_old))
                });
                if is_first_step && !self.hidden.contains(file) {
                    additions.push(file.clone());
                }
            }
        }
        additions
    }
}

/// Stops wanting the items that the view could not be given, and says whether there were any.
fn give_up(versions: &mut [Version<'_>], is_missing: &dyn Fn(&Item) -> bool) -> bool {
    let mut has_changed = false;
    for Version {
        inventory, wanted, ..
    } in versions
    {
        let before = wanted.len();
        wanted.retain(|index| !is_missing(&inventory.items[*index]));
        has_changed |= wanted.len() < before;
    }
    has_changed
}
