//! Lists every folder under the root, on several threads.

use std::io;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use walkdir::cursor::{Dir, ReadDirBuffer};

use super::skip::Judge;
use super::{Folder, Kind, Skip, Survey, path};
use crate::error::{Error, Result};
use crate::{limits, platform};

/// More threads than this only contend for the kernel's directory cache.
const MOST_THREADS: usize = 8;

/// Room that one thread reuses from folder to folder.
#[derive(Default)]
pub struct Buffers {
    kernel: ReadDirBuffer,
    names: Folder,
}

/// A folder yet to be opened.
struct Pending {
    parent: Arc<Dir>,
    path: String,
}

#[derive(Default)]
struct Shared {
    pending: Vec<Pending>,
    idle: usize,
    workers: usize,
    finished: bool,
}

struct Walk<'a> {
    judge: Judge<'a>,
    shared: Mutex<Shared>,
    wake: Condvar,
}

pub fn walk(handle: Dir, judge: Judge<'_>) -> Result<Survey> {
    let walk = Walk {
        judge,
        shared: Mutex::default(),
        wake: Condvar::new(),
    };
    let (mut survey, mut pending) = (Survey::default(), Vec::new());
    walk.visit(
        handle,
        String::new(),
        &mut Buffers::default(),
        &mut survey,
        &mut pending,
    )?;
    if pending.is_empty() {
        return Ok(survey);
    }
    walk.lock().pending = pending;
    let threads = std::thread::available_parallelism()
        .map_or(1, usize::from)
        .min(MOST_THREADS);
    std::thread::scope(|scope| {
        // A thread that cannot start only makes the walk slower.
        let helpers: Vec<_> = (1..threads)
            .filter_map(|_| {
                std::thread::Builder::new()
                    .spawn_scoped(scope, || walk.work())
                    .ok()
            })
            .collect();
        let own = walk.work();
        let lost = || {
            Err(Error::new(
                "a thread failed while listing folders",
                "Check again.",
            ))
        };
        for part in helpers
            .into_iter()
            .map(|helper| helper.join().unwrap_or_else(|_| lost()))
            .chain([own])
        {
            let part = part?;
            survey.folders.extend(part.folders);
            survey.skipped.extend(part.skipped);
        }
        Ok(survey)
    })
}

impl Walk<'_> {
    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn work(&self) -> Result<Survey> {
        self.lock().workers += 1;
        let (mut survey, mut buffer, mut found) =
            (Survey::default(), Buffers::default(), Vec::new());
        let options = platform::cautious_open();
        while let Some(Pending { parent, path }) = self.exchange(&mut found) {
            let name = path::to_native(path::name(&path));
            if platform::is_barred(&parent, &name) && self.judge.may_leave_unread(&path) {
                survey.skipped.insert(path, Skip::Unreadable);
                continue;
            }
            let opened = parent.open_dir_with(name, &options);
            drop(parent);
            let visited = match opened {
                Ok(handle) => self.visit(handle, path, &mut buffer, &mut survey, &mut found),
                // Removed since its parent was listed, as build tools do all the time.
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                    survey.folders.push((path, Folder::default()));
                    Ok(())
                }
                Err(cause) => Err(unreadable(&path, &cause)),
            };
            if let Err(error) = visited {
                self.lock().finished = true;
                self.wake.notify_all();
                return Err(error);
            }
        }
        Ok(survey)
    }

    /// Hands in newly found folders and takes the next, waiting while others may still find some.
    fn exchange(&self, found: &mut Vec<Pending>) -> Option<Pending> {
        let mut shared = self.lock();
        shared.pending.append(found);
        while !shared.finished {
            if let Some(next) = shared.pending.pop() {
                if shared.idle > 0 && !shared.pending.is_empty() {
                    self.wake.notify_one();
                }
                return Some(next);
            }
            shared.idle += 1;
            if shared.idle == shared.workers {
                shared.finished = true;
                self.wake.notify_all();
            } else {
                shared = self
                    .wake
                    .wait(shared)
                    .unwrap_or_else(PoisonError::into_inner);
                shared.idle -= 1;
            }
        }
        None
    }

    fn visit(
        &self,
        handle: Dir,
        path: String,
        buffer: &mut Buffers,
        survey: &mut Survey,
        found: &mut Vec<Pending>,
    ) -> Result<()> {
        if path.len() > limits::PATH_BYTES {
            let start: String = path.chars().take(60).collect();
            return Err(Error::past_limit(
                format!("the path {start}... has too many bytes"),
                limits::PATH_BYTES,
            ));
        }
        let (folder, handle) = list(handle, buffer).map_err(|cause| unreadable(&path, &cause))?;
        if let Some(reason) = self.judge.reason_to_skip(&path, &folder) {
            survey.skipped.insert(path, reason);
            return Ok(());
        }
        if let Some(handle) = handle.map(Arc::new) {
            let children = folder
                .entries()
                .filter(|(name, kind)| *kind == Kind::Folder && *name != ".git");
            found.extend(children.map(|(name, _)| Pending {
                parent: Arc::clone(&handle),
                path: path::join(&path, name),
            }));
        }
        survey.folders.push((path, folder));
        Ok(())
    }
}

/// Reads one folder. Its handle comes back if there are folders to open inside it.
pub fn list(handle: Dir, buffer: &mut Buffers) -> io::Result<(Folder, Option<Dir>)> {
    let (folder, mut has_folders) = (&mut buffer.names, false);
    let mut entries = handle.read_dir(&mut buffer.kernel)?;
    while let Some(entry) = entries.next() {
        let entry = entry?;
        let kind = match entry.file_type() {
            kind if kind.is_file() => Kind::File,
            kind if kind.is_symlink() => Kind::Link,
            kind if kind.is_dir() => Kind::Folder,
            // Nothing can open a socket as a file.
            kind if platform::is_socket(kind) => continue,
            _ => Kind::Special,
        };
        has_folders |= kind == Kind::Folder;
        folder.push(&path::from_os(entry.file_name()), kind);
    }
    super::count_seen(folder.len());
    Ok((
        folder.take(),
        has_folders.then(|| entries.dir().try_clone()).transpose()?,
    ))
}

pub fn unreadable(path: &str, cause: &io::Error) -> Error {
    let remedy = match cause.kind() {
        io::ErrorKind::PermissionDenied => {
            "What cannot be read cannot be trusted. Make it readable, or move it out of the repository."
        }
        _ => "If something is changing the repository, let it finish and check again.",
    };
    Error::new(
        format!(
            "cannot read {}: {cause}",
            if path.is_empty() { "." } else { path }
        ),
        remedy,
    )
}
