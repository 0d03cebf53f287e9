//! The tracked files with their unstaged edits, in the form in which git would store them.
//!
//! No filter is run. A file that git saw as it is now is taken from the index, and an edited
//! one keeps the line ends that it has there.

use std::collections::HashSet;
use std::fs::Metadata;
use std::path::Path;
use std::rc::Rc;
use std::time::UNIX_EPOCH;

use super::tracked::{EXECUTABLE, Entries, FILE, Form, LINK, Stamp};
use super::{Repository, Tracked};
use crate::error::Result;
use crate::platform;
use crate::tree::{Blob, Disk, Folder, Searched, Source, Survey, path};

pub struct Working {
    index: Tracked,
    disk: Disk,
    /// The files that may differ from the index.
    touched: HashSet<String>,
}

impl Working {
    pub(super) fn new(
        repository: &Repository,
        entries: Entries,
        index_file: &Path,
    ) -> Result<Self> {
        let written = index_file.metadata().ok().as_ref().and_then(stamp);
        let [has_modes, has_links] =
            ["core.fileMode", "core.symlinks"].map(|key| is_on(&repository.git_folder, key));
        let (mut entries, mut touched) = (entries.by_path, HashSet::new());
        entries.retain(|name, entry| {
            if entry.is_submodule() || entry.ignores_disk() {
                return true;
            }
            let found = match repository
                .root
                .join(path::to_native(name))
                .symlink_metadata()
            {
                Ok(found) if found.is_file() || found.is_symlink() => found,
                Ok(_) => return false,
                Err(cause) => {
                    return !matches!(
                        cause.kind(),
                        std::io::ErrorKind::NotFound | std::io::ErrorKind::NotADirectory
                    );
                }
            };
            match () {
                () if found.is_symlink() => entry.mode = LINK,
                () if entry.is_link() && !has_links => return true,
                () if has_modes && platform::HAS_EXECUTABLE_BIT => {
                    entry.mode = if platform::is_executable(&found) {
                        EXECUTABLE
                    } else {
                        FILE
                    };
                }
                () if entry.is_link() => entry.mode = FILE,
                () => {}
            }
            // An edit in the instant in which the index was written leaves the stamp as it was.
            let is_settled = entry.seen.zip(written).is_some_and(|(seen, written)| {
                (seen.seconds, seen.nanoseconds) < (written.seconds, written.nanoseconds)
            });
            if !is_settled || entry.seen != stamp(&found) {
                touched.insert(name.clone());
            }
            true
        });
        let index = Tracked::of(
            Rc::new(entries),
            Rc::clone(&repository.objects),
            Form::Locked,
        );
        Ok(Self {
            index,
            disk: Disk::new(&repository.root, Searched::All),
            touched,
        })
    }
}

impl Source for Working {
    fn survey(&self) -> Result<Survey> {
        self.index.survey()
    }

    fn list(&self, folder: &str) -> Result<Folder> {
        self.index.list(folder)
    }

    fn read(&self, file: &str) -> Result<Blob> {
        if !self.touched.contains(file) {
            return self.index.read(file);
        }
        let stored = self.index.stored(file)?;
        let mut edited = self.index.decoded(file, self.disk.read(file)?)?;
        edited.executable = stored.executable;
        let keeps_its_bytes = |bytes: &[u8]| bytes.contains(&b'\r') || bytes.contains(&0);
        if let Some(bytes) = edited.bytes()
            && !stored.bytes().is_none_or(keeps_its_bytes)
            && !bytes.contains(&0)
        {
            edited = Blob::of(without_crlf(bytes), stored.executable);
        }
        self.index.in_form(file, edited)
    }

    fn read_link(&self, link: &str) -> Result<String> {
        if self.touched.contains(link) {
            self.disk.read_link(link)
        } else {
            self.index.read_link(link)
        }
    }

    fn location(&self) -> String {
        self.index.location()
    }

    fn submodule_commit(&self, folder: &str) -> Option<&str> {
        self.index.submodule_commit(folder)
    }
}

fn stamp(file: &Metadata) -> Option<Stamp> {
    let modified = file.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
    Some(Stamp {
        seconds: modified.as_secs() as u32,
        nanoseconds: modified.subsec_nanos(),
        size: file.len() as u32,
    })
}

/// What git found the file system capable of when it made the repository. A linked worktree shares the answer.
fn is_on(git_folder: &Path, key: &str) -> bool {
    let shared = git_folder
        .parent()
        .filter(|above| above.ends_with("worktrees"))
        .and_then(Path::parent);
    let config = git2::Config::open(&shared.unwrap_or(git_folder).join("config"));
    config
        .and_then(|config| config.get_bool(key))
        .unwrap_or(true)
}

pub(super) fn without_crlf(bytes: &[u8]) -> Vec<u8> {
    let is_kept = |(at, byte): &(usize, &u8)| **byte != b'\r' || bytes.get(at + 1) != Some(&b'\n');
    bytes
        .iter()
        .enumerate()
        .filter(is_kept)
        .map(|(_, byte)| *byte)
        .collect()
}
