//! One view, from the plan to the end of its session.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::copy::{self, Returned, ScratchCopy};
use super::flags;
use super::git::Audit;
use super::mounts::{Mounts, Protection};
use super::opened::{Inspect, Opened};
use super::plan::{self, Losses, Present};
use super::session::{Session, Way};
use crate::error::{Error, Result};
use crate::graph::{Inventory, Item};
use crate::platform::launch::Setting;
use crate::store::Folders;
use crate::tree::path;
use crate::trust::Judged;

/// One round is the rule. A second finds what only the real view shows, such as a main checkout's twin of a hidden file.
const MOST_ROUNDS: usize = 4;
/// An agent's servers need a moment to notice that it has ended.
const TIME_TO_LEAVE: Duration = Duration::from_secs(1);

enum Presentation {
    Mounts(Box<Mounts>),
    Copy(Box<ScratchCopy>),
}

pub struct View {
    pub(super) session: Session,
    presentation: Presentation,
    /// The digests of the items that may load in it.
    accepted: HashSet<String>,
}

/// A scan of the view, in which every item is accepted or excused.
pub struct Settled {
    pub inventory: Inventory,
    /// The files that had to be left out or replaced first.
    pub mended: BTreeSet<String>,
}

/// What it took to end a session.
pub struct Closed {
    pub way: Way,
    pub root: PathBuf,
    pub audit: Audit,
    pub cleared_flags: usize,
    pub returned: Returned,
    /// While these are in the view, its flags or its copy must stay.
    pub still_inside: Vec<u32>,
}

impl View {
    /// Nothing is covered yet.
    pub fn by_mounts(
        root: &Path,
        folders: &Folders,
        protection: Protection,
        accepted: HashSet<String>,
    ) -> Result<Self> {
        let mounts = Mounts::start(root, folders, protection)?;
        Ok(Self {
            session: Session::begin(&folders.views, root, Way::Mounts)?,
            presentation: Presentation::Mounts(Box::new(mounts)),
            accepted,
        })
    }

    /// Nothing is left out yet. `inventory` is of the user's checkout.
    pub fn by_copy(
        real: &dyn Inspect,
        inventory: &Inventory,
        revision: Option<&str>,
        folders: &Folders,
        accepted: HashSet<String>,
    ) -> Result<Self> {
        let checkout = real.checkout();
        let opened = Opened::new(checkout, real.searched(), || real.catalog(), None)?;
        let mut session = Session::begin(&folders.views, &checkout.root, Way::Copy)?;
        match ScratchCopy::make(
            &mut session,
            (&opened, inventory),
            &checkout.start,
            revision,
        ) {
            Ok(copy) => Ok(Self {
                session,
                presentation: Presentation::Copy(Box::new(copy)),
                accepted,
            }),
            Err(error) => session.remove().and(Err(error)),
        }
    }

    pub fn way(&self) -> Way {
        self.session.journal.way
    }

    /// Where the agent works.
    pub fn root(&self) -> PathBuf {
        match &self.presentation {
            Presentation::Mounts(_) => self.session.root(),
            Presentation::Copy(copy) => copy.root.clone(),
        }
    }

    pub(super) fn mounts(&self) -> Option<&Mounts> {
        match &self.presentation {
            Presentation::Mounts(mounts) => Some(mounts),
            Presentation::Copy(_) => None,
        }
    }

    /// Whether the view has something else at this path than the checkout has.
    pub(super) fn stands_in_for(&self, file: &str) -> bool {
        let root = self.root();
        let record = self
            .session
            .journal
            .repositories
            .get(&path::from_native(&root));
        let is_covered = |it: &str| {
            self.mounts()
                .is_some_and(|mounts| mounts.covers(&root.join(path::to_native(it))))
        };
        is_covered(file) || record.is_some_and(|it| it.flagged.contains(file))
    }

    /// The files as the agent finds them, but for the placeholders.
    pub fn open(&self, inspect: &dyn Inspect) -> Result<Opened> {
        let root = self
            .mounts()
            .filter(|it| it.has_begun())
            .map(Mounts::namespace_root);
        let opened = Opened::new(
            inspect.checkout(),
            inspect.searched(),
            || inspect.catalog(),
            root.as_deref(),
        )?;
        Ok(opened.without(&self.mounts().map(Mounts::placeholders).unwrap_or_default()))
    }

    /// Plans the view from a scan of its files as they are, and presents that plan.
    pub fn present(
        &mut self,
        inventory: &Inventory,
        judged: &Judged,
        losses: Losses,
        inspect: &dyn Inspect,
    ) -> Result<()> {
        let present = Present {
            opened: &self.open(inspect)?,
            inventory,
            judged,
            accepted: &self.accepted.clone(),
        };
        self.carry_out(&present, losses, inspect)?;
        Ok(())
    }

    fn carry_out(
        &mut self,
        present: &Present<'_>,
        losses: Losses,
        inspect: &dyn Inspect,
    ) -> Result<BTreeSet<String>> {
        let plan = plan::make(present, losses, inspect)?;
        match &mut self.presentation {
            Presentation::Mounts(mounts) if plan.changes.is_empty() && mounts.has_begun() => {}
            Presentation::Mounts(mounts) => {
                mounts.apply(&plan, present.opened, inspect.catalog()?, &mut self.session)?
            }
            Presentation::Copy(_) if plan.changes.is_empty() => {}
            Presentation::Copy(copy) => copy.apply(&plan, &mut self.session)?,
        }
        self.accepted.extend(plan.vouched_digests);
        Ok(plan.changes.into_keys().collect())
    }

    /// Scans what the agent would really find. It succeeds only once all of that is accepted.
    pub fn settle(&mut self, inspect: &dyn Inspect) -> Result<Settled> {
        let opened = self.open(inspect)?;
        let inventory = inspect.scan(&*opened.source, &opened.main_files)?;
        self.settle_from(opened, inventory, inspect, &|_, _| false)
    }

    pub(super) fn settle_from(
        &mut self,
        mut opened: Opened,
        mut inventory: Inventory,
        inspect: &dyn Inspect,
        is_excused: &dyn Fn(&Item, &Inventory) -> bool,
    ) -> Result<Settled> {
        let mut mended = BTreeSet::new();
        for _ in 0..MOST_ROUNDS {
            let mut others: Vec<&Item> = inventory.items.iter().collect();
            others.retain(|it| !self.accepted.contains(&it.digest));
            let excused = others.iter().filter(|it| is_excused(it, &inventory));
            let excused: Vec<String> = excused.map(|it| it.digest.clone()).collect();
            if excused.len() == others.len() {
                return Ok(Settled { inventory, mended });
            }
            let mut accepted = self.accepted.clone();
            accepted.extend(excused);
            let assessed = inspect.assess(inventory)?;
            let present = Present {
                opened: &opened,
                inventory: &assessed.inventory,
                judged: &assessed.judged,
                accepted: &accepted,
            };
            mended.extend(self.carry_out(&present, Losses::Accept, inspect)?);
            opened = self.open(inspect)?;
            inventory = inspect.scan(&*opened.source, &opened.main_files)?;
        }
        let stray = inventory
            .items
            .iter()
            .find(|it| !self.accepted.contains(&it.digest));
        Err(Error::new(
            format!(
                "{} keeps changing, or cannot be left out",
                stray.map_or("the config", |it| &it.file)
            ),
            "Let whatever is writing it finish, or decide on it with `trustcheck approve`.",
        ))
    }

    pub(super) fn restore_masks(&mut self) -> Result<()> {
        match &mut self.presentation {
            Presentation::Mounts(mounts) => mounts.restore(&mut self.session),
            Presentation::Copy(copy) => copy.repository.keep_flags(&mut self.session),
        }
    }

    /// Says how to start the agent.
    pub fn hand_over(&mut self) -> Result<Setting> {
        match &mut self.presentation {
            Presentation::Mounts(mounts) => Ok(Setting::Namespace(mounts.keeper.id())),
            Presentation::Copy(copy) => copy.hand_over(&self.session).map(|()| Setting::Moved),
        }
    }

    /// For a view in which no agent was started.
    pub fn discard(self) -> Result<()> {
        let Self {
            mut session,
            presentation,
            ..
        } = self;
        drop(presentation);
        if session.journal.way == Way::Mounts {
            flags::release(&mut session, &mut Audit::default())?;
        }
        session.remove()
    }

    /// Ends the session after the agent has ended.
    pub fn close(self, report: impl FnOnce(&Closed)) -> Result<()> {
        let Self {
            session,
            presentation,
            ..
        } = self;
        drop(presentation);
        session.note_alive();
        let deadline = Instant::now() + TIME_TO_LEAVE;
        while !session.processes_inside().is_empty() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(20));
        }
        close(session, report)
    }
}

/// Undoes what a session has changed, and brings its work back. Only after `report` has told of
/// that is the session forgotten, so a crash in between loses no word.
pub fn close(mut session: Session, report: impl FnOnce(&Closed)) -> Result<()> {
    let mut closed = Closed {
        way: session.journal.way,
        root: session.root(),
        audit: Audit::default(),
        cleared_flags: 0,
        returned: Returned::default(),
        still_inside: session.processes_inside(),
    };
    if closed.way == Way::Copy {
        closed.returned = copy::bring_back(&mut session, &mut closed.audit).map_err(|error| {
            let place = session.copy_root();
            let remedy = format!(
                "The agent's work is safe in {}. The next `trustcheck run` or `trustcheck doctor` tries again. To give it up, remove {}.",
                place.display(),
                session.folder.display()
            );
            Error { remedy, ..error }
        })?;
    } else if closed.still_inside.is_empty() {
        closed.cleared_flags = flags::release(&mut session, &mut closed.audit)?;
    }
    report(&closed);
    if closed.still_inside.is_empty() {
        session.remove()
    } else {
        session.save()
    }
}
