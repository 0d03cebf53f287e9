//! Keeps a view trusted while the agent runs.
//!
//! A mount cannot cover a path that does not exist yet, and a switch of branches brings new files
//! into a copy. So the view is scanned again after each change. What is new is then left out too,
//! and if that cannot be done, the agent is stopped. This is a race, which the agent can win.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::opened::{Inspect, Opened};
use super::own_edits::{Launched, OwnEdits};
use super::view::View;
use crate::error::{Error, Result};
use crate::graph::Inventory;
use crate::platform::changes::Notifier;
use crate::platform::launch::{Ending, Launch};
use crate::platform::namespace::through;
use crate::tree::{checkout, path};

/// How often the view is scanned where the system does not tell of changes.
const INTERVAL: Duration = Duration::from_millis(250);
/// How often the journal is told that the session lives.
const HEARTBEAT: Duration = Duration::from_secs(1);
/// Git writes many files at once, and they are best judged together.
const SHORTEST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_WAIT_FOR_GIT: Duration = Duration::from_millis(300);
/// After a scan comes a pause this many times as long, so that a busy build keeps its processor.
const PAUSE_FACTOR: u32 = 3;
/// A scan can fail because a file is being written. It may go on failing for this long.
const PATIENCE: Duration = Duration::from_secs(2);

pub enum Notice<'a> {
    /// These files appeared or changed, and are now left out, or as they were last trusted.
    Mended(&'a BTreeSet<String>),
    Stopped(&'a Error),
}

enum Event {
    Changed,
    Ended,
}

struct Watcher<'a> {
    view: &'a mut View,
    /// Each way in which the agent opens the checkout, with the scan at the launch.
    scans: &'a [(&'a dyn Inspect, &'a Inventory)],
    start: Launched,
    notifier: Option<Notifier>,
    watched: HashSet<PathBuf>,
    failing_since: Option<Instant>,
}

/// Runs the agent to its end. Gives nothing if it had to be stopped.
pub fn run_watched(
    launch: &Launch,
    view: &mut View,
    scans: &[(&dyn Inspect, &Inventory)],
    notify: &dyn Fn(Notice<'_>),
) -> io::Result<Option<Ending>> {
    let start = Launched::note(&view.root());
    let running = launch.start()?;
    let (sender, events) = mpsc::channel();
    let (changes, mounts) = (sender.clone(), view.mounts());
    let table = mounts.map(|it| it.keeper.process_folder().join("mountinfo"));
    let mut watcher = Watcher {
        notifier: Notifier::start(table.as_deref(), move || {
            changes.send(Event::Changed).is_ok()
        })
        .ok(),
        view,
        scans,
        start,
        watched: HashSet::new(),
        failing_since: None,
    };
    let result = std::thread::scope(|scope| {
        let waiter = std::thread::Builder::new().spawn_scoped(scope, || {
            let ending = running.wait();
            let _ = sender.send(Event::Ended);
            ending
        });
        let waiter = waiter.inspect_err(|_| running.kill())?;
        let watched = watcher
            .watch(&events, notify)
            .inspect_err(|_| running.kill());
        let ending = waiter
            .join()
            .map_err(|_| io::Error::other("the wait for it failed"))??;
        Ok(watched
            .inspect_err(|error| notify(Notice::Stopped(error)))
            .ok()
            .map(|()| ending))
    });
    running.finish()?;
    result
}

impl Watcher<'_> {
    /// Returns when the agent has ended, or fails when it must be stopped.
    fn watch(&mut self, events: &Receiver<Event>, notify: &dyn Fn(Notice<'_>)) -> Result<()> {
        // No folder is watched yet, so the first scan is due whatever happens.
        let mut due = Some(Instant::now() + SHORTEST_PAUSE);
        let mut pause_ends = Instant::now();
        loop {
            let wait = due.map_or(HEARTBEAT, |it| it.saturating_duration_since(Instant::now()));
            match events.recv_timeout(wait.min(HEARTBEAT)) {
                Ok(Event::Ended) | Err(RecvTimeoutError::Disconnected) => return Ok(()),
                Ok(Event::Changed) => {
                    self.view.restore_masks()?;
                    due.get_or_insert(pause_ends.max(Instant::now() + SHORTEST_PAUSE));
                }
                Err(RecvTimeoutError::Timeout) => self.view.restore_masks()?,
            }
            self.view.session.note_alive();
            let began = Instant::now();
            if due.is_some_and(|it| it <= began) {
                let is_complete = self.scan_again(notify)?;
                pause_ends = Instant::now() + began.elapsed() * PAUSE_FACTOR;
                due = match self.notifier {
                    None => Some(pause_ends.max(began + INTERVAL)),
                    Some(_) if is_complete => None,
                    Some(_) => Some(pause_ends),
                };
            }
        }
    }

    /// Says whether any later change is sure to be told.
    fn scan_again(&mut self, notify: &dyn Fn(Notice<'_>)) -> Result<bool> {
        let mut is_complete = true;
        self.let_git_finish();
        for (inspect, before) in self.scans {
            let scanned = self.view.open(*inspect).and_then(|opened| {
                let inventory = inspect.scan(&*opened.source, &opened.main_files)?;
                is_complete &= !self.watch_folders(&opened, &inventory)?;
                Ok((opened, inventory))
            });
            let (opened, inventory) = match scanned {
                Ok(scanned) => scanned,
                Err(error)
                    if self
                        .failing_since
                        .get_or_insert_with(Instant::now)
                        .elapsed()
                        > PATIENCE =>
                {
                    return Err(error);
                }
                Err(_) => return Ok(false),
            };
            let own = OwnEdits::new(self.view, before, &self.start, &inventory);
            let settled = self
                .view
                .settle_from(opened, inventory, *inspect, &|item, now| {
                    own.cover(item, now)
                })?;
            if !settled.mended.is_empty() {
                notify(Notice::Mended(&settled.mended));
            }
        }
        self.failing_since = None;
        Ok(is_complete)
    }

    /// Git writes the files before the index, and only both together tell where a change came from.
    fn let_git_finish(&self) {
        let lock = checkout::git_folder(&self.view.root()).map(|it| it.join("index.lock"));
        let deadline = Instant::now() + LONGEST_WAIT_FOR_GIT;
        while lock.as_ref().is_some_and(|it| it.exists()) && Instant::now() < deadline {
            std::thread::sleep(SHORTEST_PAUSE / 4);
        }
    }

    /// Says whether any was not watched before, and so may have changed unseen since the scan.
    fn watch_folders(&mut self, opened: &Opened, inventory: &Inventory) -> Result<bool> {
        let Some(notifier) = &self.notifier else {
            return Ok(false);
        };
        let (root, survey) = (self.view.root(), opened.source.survey()?);
        let mut folders: HashSet<PathBuf> = HashSet::new();
        folders.extend(
            survey
                .folders
                .iter()
                .map(|(folder, _)| root.join(path::to_native(folder))),
        );
        for (top, file) in inventory.files.keys().map(|it| opened.locate(it)) {
            folders.insert(top.join(path::to_native(path::parent(file))));
        }
        if let Some(git_folder) = checkout::git_folder(&root) {
            folders.extend([git_folder.join("hooks"), git_folder]);
        }
        let mounts = self.view.mounts();
        folders.extend(
            mounts
                .iter()
                .flat_map(|it| it.git_folders())
                .map(PathBuf::from),
        );
        folders.extend(opened.main_folders());
        // A folder that was removed and made again needs a new watch, so each is asked for every time.
        let inside = mounts.map(|it| it.namespace_root());
        if folders
            .iter()
            .any(|it| notifier.watch(&through(inside.as_deref(), it)).is_err())
        {
            self.notifier = None;
        }
        let has_new = !folders.is_subset(&self.watched);
        self.watched = folders;
        Ok(has_new)
    }
}
