//! The journal of one launch with a view. It is written before each step that would need undoing.
//!
//! Each session has a folder, and holds the lock in it for as long as it lives. A folder whose lock
//! is free was left by a session that could not finish.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::platform::namespace::INSIDE_MARK;
use crate::platform::{self, processes};
use crate::store::files::{self, Stored};
use crate::tree::{path, short_hash};

const JOURNAL: &str = "journal.json";
const LOCK: &str = "lock";
const ANCHOR: &str = "anchor";
const COPY: &str = "copy";
/// Beside the sessions' folders. It is never emptied.
const KEPT: &str = "kept";

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Way {
    Mounts,
    Copy,
}

#[derive(Serialize, Deserialize)]
pub struct Journal {
    /// The user's checkout.
    pub root: String,
    pub way: Way,
    /// No other session has the same.
    pub label: String,
    pub started: Timestamp,
    /// By the root of each repository in which the view covers files.
    pub repositories: BTreeMap<String, Covered>,
    /// The commits of a copy that have come back already.
    pub returned: BTreeSet<String>,
}

impl Stored for Journal {
    const VERSION: u64 = 1;
}

#[derive(Default, Serialize, Deserialize)]
pub struct Covered {
    /// The commit at the launch.
    pub start: Option<String>,
    /// The paths whose skip-worktree flag is ours to clear. One that the user had set is not.
    pub flagged: BTreeSet<String>,
    /// The SHA-256 of each stand-in that differs from the real file.
    pub stand_ins: BTreeMap<String, String>,
    /// The paths that git has had without their flag. Only then can it have taken their stand-ins.
    pub unflagged: BTreeSet<String>,
}

pub struct Session {
    pub folder: PathBuf,
    pub journal: Journal,
    lock: File,
}

impl Session {
    /// A checkout gets the same folder each time, so that an agent knows its copy again.
    pub fn begin(views: &Path, root: &Path, way: Way) -> Result<Self> {
        let _all = files::lock(views)?;
        let (root, started) = (path::from_native(root), Timestamp::now());
        let failed = |cause: io::Error| {
            Error::io(
                "make a folder in",
                views,
                cause,
                "Free some space or mend the permissions.",
            )
        };
        let views = platform::real_path(views).map_err(failed)?;
        let numbered =
            |number: usize| views.join(format!("{}-{number}", &short_hash(&[&root])[..8]));
        let folder = (1..)
            .map(numbered)
            .find(|it| !it.exists())
            .unwrap_or_default();
        platform::create_private_folder(&folder.join(ANCHOR)).map_err(failed)?;
        let lock = platform::create_private_file(&folder.join(LOCK)).map_err(failed)?;
        lock.lock().map_err(failed)?;
        let label = format!(
            "trustcheck-{}-{}",
            std::process::id(),
            started.as_microsecond()
        );
        let journal = Journal {
            root,
            way,
            label,
            started,
            repositories: BTreeMap::new(),
            returned: BTreeSet::new(),
        };
        Ok(Self {
            folder,
            journal,
            lock,
        })
    }

    /// Until the first call, the folder holds nothing of worth.
    pub fn save(&self) -> Result<()> {
        files::write(&self.folder.join(JOURNAL), &self.journal)
    }

    pub fn root(&self) -> PathBuf {
        path::to_native(&self.journal.root)
    }

    pub fn anchor(&self) -> PathBuf {
        self.folder.join(ANCHOR)
    }

    /// It has the checkout's name, which agents show.
    pub fn copy_root(&self) -> PathBuf {
        self.folder.join(COPY).join(self.name())
    }

    fn name(&self) -> PathBuf {
        self.root().file_name().unwrap_or("root".as_ref()).into()
    }

    /// The name under which its work comes back.
    pub fn time_stamp(&self) -> String {
        let started = self
            .journal
            .started
            .to_zoned_datetime(jiff::tz::TimeZone::system());
        started.strftime("%Y%m%d-%H%M%S").to_string()
    }

    /// Where work goes that no branch can hold.
    pub fn kept_folder(&self) -> PathBuf {
        let own = self.folder.file_name().unwrap_or_default().display();
        let name = format!("{}-{own}", self.time_stamp());
        self.views().join(KEPT).join(name)
    }

    fn views(&self) -> &Path {
        self.folder.parent().unwrap_or(&self.folder)
    }

    /// Keeps other sessions from changing their flags, until the result is dropped.
    pub fn lock_all(&self) -> Result<File> {
        files::lock(self.views())
    }

    /// The paths in a repository whose flags other sessions need. It takes [`lock_all`](Self::lock_all).
    pub fn flagged_by_others(&self, repository: &str) -> Result<BTreeSet<String>> {
        let mut flagged = BTreeSet::new();
        for folder in folders(self.views()).filter(|it| *it != self.folder) {
            if let Ok(Some(mut other)) = files::read::<Journal>(&folder.join(JOURNAL)) {
                flagged.extend(
                    other
                        .repositories
                        .remove(repository)
                        .unwrap_or_default()
                        .flagged,
                );
            }
        }
        Ok(flagged)
    }

    pub fn share_lock_with_agent(&self) {
        platform::share_lock_with_children(&self.lock);
    }

    pub fn note_alive(&self) {
        let _ = self.lock.set_modified(SystemTime::now());
    }

    /// What still runs in a mounted view can commit, so the audit must reach that far.
    pub fn note_still_in_use(&self) {
        if self.journal.way == Way::Mounts {
            self.note_alive();
        }
    }

    /// From the launch to its last sign of life.
    pub fn lifetime(&self) -> RangeInclusive<Timestamp> {
        let modified = self.lock.metadata().and_then(|it| it.modified()).ok();
        let last_seen = modified.and_then(|it| it.try_into().ok());
        self.journal.started..=last_seen.unwrap_or_else(Timestamp::now)
    }

    /// Those that the agent started, and that are still in the view.
    pub fn processes_inside(&self) -> Vec<u32> {
        match self.journal.way {
            Way::Mounts => processes::seeing_mount(&self.journal.label),
            Way::Copy => processes::working_in(&self.copy_root()),
        }
    }

    /// Removes the journal, after which the folder holds nothing of worth.
    pub fn forget(&self) -> Result<()> {
        files::remove(&self.folder.join(JOURNAL))
    }

    /// The journal goes first: with half of a copy gone, it would tell of deleted files.
    pub fn remove(self) -> Result<()> {
        self.forget()?;
        let _ = fs::remove_dir_all(self.folder.join(COPY));
        let _all = self.lock_all()?;
        drop(self.lock);
        let _ = fs::remove_dir_all(&self.folder);
        Ok(())
    }
}

fn folders(views: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(views).into_iter().flatten().flatten();
    let paths = entries.map(|entry| entry.path());
    paths.filter(|it| it.is_dir() && !it.ends_with(KEPT))
}

/// Takes over the sessions that could not finish. Where nothing can be written, as inside a view, there are none.
pub fn unfinished(views: &Path) -> Vec<Result<Session>> {
    let mut sessions = Vec::new();
    if folders(views).next().is_none() {
        return sessions;
    }
    let (Ok(_all), Ok(views)) = (files::lock(views), platform::real_path(views)) else {
        return sessions;
    };
    for folder in folders(&views) {
        let opened = File::options()
            .create(true)
            .append(true)
            .open(folder.join(LOCK));
        let Some(lock) = opened.ok().filter(|it| it.try_lock().is_ok()) else {
            continue;
        };
        match files::read(&folder.join(JOURNAL)) {
            Ok(Some(journal)) => sessions.push(Ok(Session { folder, journal, lock })),
            Ok(None) => {
                drop(lock);
                let _ = fs::remove_dir_all(folder);
            }
            Err(error) => sessions.push(Err(Error {
                remedy: "Its folder may hold an agent's work. Upgrade trustcheck, or take what you need and remove the folder.".to_owned(),
                ..error
            })),
        }
    }
    sessions
}

/// Whether this process sees the checkout at `root` through a view.
pub fn is_view_of(views: &Path, root: &Path) -> bool {
    for folder in folders(views) {
        let is_ours = || {
            let journal = files::read::<Journal>(&folder.join(JOURNAL)).ok().flatten();
            journal.is_some_and(|it| it.root == path::from_native(root))
        };
        let is_its_copy =
            platform::real_path(&folder.join(COPY)).is_ok_and(|it| root.parent() == Some(&it));
        if is_its_copy || folder.join(ANCHOR).join(INSIDE_MARK).exists() && is_ours() {
            return true;
        }
    }
    false
}
