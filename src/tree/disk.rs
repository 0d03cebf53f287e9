//! The working tree as it lies on disk. Everything is opened by folder handle and never through a link, so a
//! path of any length works and a name swapped during the check cannot lead outside.

use std::cell::RefCell;
use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::cursor::Dir;

use super::walk::{self, unreadable};
use super::{Blob, Folder, Searched, Source, Survey, Tracking, path, skip};
use crate::error::Result;
use crate::platform;

pub struct Disk {
    root: PathBuf,
    /// The path by which agents know the root.
    location: PathBuf,
    searched: Searched,
    /// The folders last opened, from the root down: neighbours are read together.
    opened: RefCell<Vec<(String, Arc<Dir>)>>,
}

/// Handles kept open, well under the usual limit of 256 per process.
const KEPT_HANDLES: usize = 32;

impl Disk {
    pub fn new(root: &Path, searched: Searched) -> Self {
        Self {
            root: root.to_owned(),
            location: root.to_owned(),
            searched,
            opened: RefCell::default(),
        }
    }

    /// For a folder in another mount namespace, which we reach by another path than those in there do.
    pub fn known_as(self, location: &Path) -> Self {
        Self {
            location: location.to_owned(),
            ..self
        }
    }

    /// Whether nothing is at this path.
    pub fn lacks(&self, folder: &str) -> bool {
        self.open_folder(folder)
            .is_err_and(|cause| cause.kind() == io::ErrorKind::NotFound)
    }

    fn open_folder(&self, folder: &str) -> io::Result<Arc<Dir>> {
        let mut opened = self.opened.borrow_mut();
        opened.retain(|(open, _)| open == folder || path::below(open, folder).is_some());
        let (mut reached, mut handle) = match opened.last() {
            Some(last) => last.clone(),
            None => (String::new(), Arc::new(Dir::open(&self.root)?)),
        };
        let rest = path::below(&reached, folder).unwrap_or_default();
        for name in rest.split('/').filter(|name| !name.is_empty()) {
            handle =
                Arc::new(handle.open_dir_with(path::to_native(name), &platform::cautious_open())?);
            reached = path::join(&reached, name);
            opened.truncate(KEPT_HANDLES);
            opened.push((reached.clone(), Arc::clone(&handle)));
        }
        Ok(handle)
    }

    /// A handle of its own, since listing a folder moves the handle's position. Windows cannot open `.` by a handle.
    fn open_for_listing(&self, folder: &str) -> Result<Dir> {
        let open_in = |parent: Arc<Dir>| {
            parent.open_dir_with(
                path::to_native(path::name(folder)),
                &platform::cautious_open(),
            )
        };
        let opened = if folder.is_empty() {
            Dir::open(&self.root)
        } else {
            self.open_folder(path::parent(folder)).and_then(open_in)
        };
        opened.map_err(|cause| unreadable(folder, &cause))
    }

    fn open_file(&self, file: &str) -> io::Result<(File, Metadata)> {
        let folder = self.open_folder(path::parent(file))?;
        let handle = folder.open_file_with(
            path::to_native(path::name(file)),
            &platform::cautious_open(),
        )?;
        let metadata = handle.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is no longer a regular file"));
        }
        Ok((handle, metadata))
    }
}

fn read_opened((handle, metadata): (File, Metadata)) -> io::Result<Blob> {
    Blob::read(handle, metadata.len(), platform::is_executable(&metadata))
}

impl Source for Disk {
    fn survey(&self) -> Result<Survey> {
        let judge = skip::Judge::new(&self.root, &self.searched);
        walk::walk(self.open_for_listing("")?, judge)
    }

    fn list(&self, folder: &str) -> Result<Folder> {
        let listed = walk::list(
            self.open_for_listing(folder)?,
            &mut walk::Buffers::default(),
        );
        listed
            .map(|(listing, _)| listing)
            .map_err(|cause| unreadable(folder, &cause))
    }

    fn read(&self, file: &str) -> Result<Blob> {
        self.open_file(file)
            .and_then(read_opened)
            .map_err(|cause| unreadable(file, &cause))
    }

    fn read_small(&self, file: &str, most_bytes: u64) -> Result<Option<Blob>> {
        let opened = self
            .open_file(file)
            .map_err(|cause| unreadable(file, &cause))?;
        let blob = (opened.1.len() <= most_bytes).then(|| read_opened(opened));
        blob.transpose().map_err(|cause| unreadable(file, &cause))
    }

    fn read_link(&self, link: &str) -> Result<String> {
        let (name, whole) = (
            path::to_native(path::name(link)),
            self.root.join(path::to_native(link)),
        );
        let target = self
            .open_folder(path::parent(link))
            .and_then(|folder| platform::read_link(&folder, &name, &whole));
        target
            .map(|bytes| path::from_bytes(&bytes).into_owned())
            .map_err(|cause| unreadable(link, &cause))
    }

    fn tracking(&self, folder: &str) -> Tracking {
        skip::tracked_files(&self.root, folder).map_or(Tracking::Unknown, Tracking::Only)
    }

    fn location(&self) -> String {
        path::from_native(&self.location)
    }

    fn for_another_thread(&self) -> Option<Disk> {
        Some(Self::new(&self.root, self.searched.clone()).known_as(&self.location))
    }
}
