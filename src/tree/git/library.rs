//! Reads a repository through libgit2, which starts no program.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use git2::{ErrorCode, ObjectType, Oid, RepositoryOpenFlags};

use super::program::Program;
use super::tracked::{Entries, Entry, Stamp};
use super::{Objects, unknown_revision};
use crate::error::{Error, Result};
use crate::limits;
use crate::tree::{Blob, path};
use crate::tree::{Disk, Kind, Searched, Source};

pub struct Library {
    root: PathBuf,
    pub(super) repository: git2::Repository,
}

impl Library {
    pub fn open(root: &Path) -> std::result::Result<Self, git2::Error> {
        let repository =
            git2::Repository::open_ext(root, RepositoryOpenFlags::NO_SEARCH, [] as [&OsStr; 0])?;
        Ok(Self {
            root: root.to_owned(),
            repository,
        })
    }

    fn resolve(&self, revision: &str) -> Result<Oid> {
        let found = self
            .repository
            .revparse_single(revision)
            .and_then(|it| it.peel_to_commit());
        found
            .map(|it| it.id())
            .map_err(|cause| unknown_revision(revision, cause.message()))
    }
}

impl Objects for Library {
    fn has_head(&self) -> Result<bool> {
        match self.repository.head() {
            Ok(_) => Ok(true),
            Err(cause) if cause.code() == ErrorCode::UnbornBranch => Ok(false),
            Err(cause) => Err(unknown_revision("HEAD", cause.message())),
        }
    }

    fn commit(&self, revision: &str) -> Result<Entries> {
        let failed = |cause: git2::Error| unknown_revision(revision, cause.message());
        let top = self
            .repository
            .revparse_single(revision)
            .and_then(|found| found.peel_to_tree())
            .map_err(failed)?;
        let mut entries = Entries::default();
        let mut pending = vec![(Vec::new(), top.id())];
        while let Some((prefix, tree)) = pending.pop() {
            for child in &self.repository.find_tree(tree).map_err(failed)? {
                let name = [&prefix, child.name_bytes()].concat();
                if child.kind() == Some(ObjectType::Tree) {
                    entries.charge(&name)?;
                    pending.push(([&name, b"/".as_slice()].concat(), child.id()));
                } else {
                    let mode = child.filemode().cast_unsigned();
                    entries.add(
                        &name,
                        Entry {
                            mode,
                            id: child.id().to_string(),
                            ..Entry::default()
                        },
                    )?;
                }
            }
        }
        Ok(entries)
    }

    fn fork_point(&self, one: &str, other: &str) -> Result<String> {
        let shared = self
            .repository
            .merge_base(self.resolve(one)?, self.resolve(other)?);
        let shared = shared
            .map_err(|cause| unknown_revision(&format!("{one}...{other}"), cause.message()))?;
        Ok(shared.to_string())
    }

    fn commit_id(&self, revision: &str) -> Result<String> {
        Ok(self.resolve(revision)?.to_string())
    }

    fn references(&self) -> Result<Vec<(String, String)>> {
        let failed = |cause: git2::Error| {
            Error::io(
                "list the branches of",
                &self.root,
                cause.message(),
                "See whether `git fsck` can read it.",
            )
        };
        let (mut all, mut names) = (Vec::new(), HashSet::new());
        for reference in self.repository.references().map_err(failed)? {
            let reference = reference.map_err(failed)?;
            let name = path::from_bytes(reference.name_bytes()).into_owned();
            all.extend(reference.target().map(|id| (name.clone(), id.to_string())));
            names.insert(name);
        }
        // libgit2 passes over a damaged one. With its name for an id, it fails when it is read.
        let refs = self.repository.commondir().join("refs");
        for (folder, listing) in Disk::new(&refs, Searched::All).survey()?.folders {
            for (file, _) in listing.entries().filter(|(it, kind)| {
                *kind == Kind::File && !it.ends_with(".lock") && !it.starts_with('.')
            }) {
                let name = path::join("refs", &path::join(&folder, file));
                if !names.contains(&name)
                    && self
                        .repository
                        .find_reference(&name)
                        .is_err_and(|it| it.code() != ErrorCode::InvalidSpec)
                {
                    all.push((name.clone(), name));
                }
            }
        }
        Ok(all)
    }

    fn index(&self, file: &Path) -> Result<Entries> {
        let index = match git2::Index::open(file) {
            Ok(index) => index,
            // A sparse or split index. The objects can still be read here.
            Err(cause) => return Program::find(&self.root, cause.message())?.index(file),
        };
        let mut entries = Entries::default();
        for found in index.iter() {
            let (seconds, nanoseconds) = (
                found.mtime.seconds().cast_unsigned(),
                found.mtime.nanoseconds(),
            );
            let entry = Entry {
                mode: found.mode,
                id: found.id.to_string(),
                flags: u32::from(found.flags) | u32::from(found.flags_extended) << 16,
                seen: Some(Stamp {
                    seconds,
                    nanoseconds,
                    size: found.file_size,
                }),
            };
            entries.add(&found.path, entry)?;
        }
        Ok(entries)
    }

    fn blob(&self, id: &str, executable: bool) -> std::result::Result<Blob, String> {
        let cause = |error: git2::Error| match error.code() {
            ErrorCode::NotFound => "this clone does not have it".to_owned(),
            _ => error.message().to_owned(),
        };
        let (id, objects) = (
            Oid::from_str(id).map_err(cause)?,
            self.repository.odb().map_err(cause)?,
        );
        let (size, kind) = objects.read_header(id).map_err(cause)?;
        if kind != ObjectType::Blob || size > limits::OBJECT_BYTES {
            return Err(format!(
                "it is not a file of at most {} MiB",
                limits::OBJECT_BYTES >> 20
            ));
        }
        let object = objects.read(id).map_err(cause)?;
        Blob::read(object.data(), size as u64, executable).map_err(|error| error.to_string())
    }
}
