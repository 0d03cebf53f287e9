//! What a namespace needs besides the masks on the checkout's own files.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use crate::detect::glob;
use crate::error::{Error, Result};
use crate::platform;
use crate::platform::namespace::{Request, StandIn, loses_its_owner};
use crate::store::Folders;
use crate::tree::path;

/// The first request of a session protects the approvals, and keeps ssh working.
pub fn add(
    request: &mut Request,
    fixed_folders: &mut BTreeSet<PathBuf>,
    folders: &Folders,
) -> Result<()> {
    let mut protected = BTreeSet::new();
    for folder in [&folders.data, &folders.config] {
        // One that is not there could be made, with a policy in it.
        let real =
            platform::create_private_folder(folder).and_then(|()| platform::real_path(folder));
        protected.insert(
            real.map_err(|cause| Error::io("protect", folder, cause, "Mend its permissions."))?,
        );
    }
    protected.extend(std::env::current_exe().and_then(|it| platform::real_path(&it)));
    for path in protected {
        // Whoever can rename a folder above it can put another in its place.
        let above = path.ancestors().skip(1).filter(|it| it.parent().is_some());
        fixed_folders.extend(above.map(Path::to_owned));
        request.read_only.push(path.into());
    }
    request.masks.extend(ssh_files());
    Ok(())
}

/// In a namespace, root's files belong to nobody. ssh refuses to include such a file, which would
/// stop `git push`. So each is covered with a copy that the user owns.
fn ssh_files() -> Vec<(OsString, StandIn)> {
    let mut pending = vec![(
        PathBuf::from("/etc/ssh"),
        PathBuf::from("/etc/ssh/ssh_config"),
    )];
    pending.extend(platform::home().map(|it| (it.join(".ssh"), it.join(".ssh/config"))));
    let (mut seen, mut copies) = (BTreeSet::new(), Vec::new());
    while let Some((base, file)) = pending.pop() {
        let real = platform::real_path(&file).ok();
        let Some(real) = real.filter(|it| it.is_file() && seen.insert(it.clone())) else {
            continue;
        };
        let Ok(bytes) = fs::read(&real) else { continue };
        for line in path::from_bytes(&bytes).lines() {
            let mut words = line
                .split([' ', '\t', '=', '"'])
                .filter(|it| !it.is_empty());
            if words
                .next()
                .is_some_and(|it| it.eq_ignore_ascii_case("include"))
            {
                let included = words.flat_map(|it| files_matching(&base.join(path::to_native(it))));
                pending.extend(included.map(|it| (base.clone(), it)));
            }
        }
        if loses_its_owner(&real) {
            let executable = false;
            copies.push((real.into(), StandIn::File { bytes, executable }));
        }
    }
    copies
}

/// Only the last part may have a wildcard.
fn files_matching(pattern: &Path) -> Vec<PathBuf> {
    let name = path::from_os(pattern.file_name().unwrap_or_default());
    let entries = pattern.parent().and_then(|it| fs::read_dir(it).ok());
    let mut files = Vec::new();
    for entry in entries.into_iter().flatten().flatten() {
        if glob(&name, &path::from_os(&entry.file_name())) {
            files.push(entry.path());
        }
    }
    files
}

/// The mask that adds lines to an exclude file.
pub fn exclude_mask(file: &Path, lines: &str) -> Result<(PathBuf, StandIn)> {
    let attempt = || -> std::io::Result<(PathBuf, StandIn)> {
        if file.symlink_metadata().is_err() {
            fs::create_dir_all(file.parent().unwrap_or(file))?;
            fs::File::create_new(file)?;
        }
        let real = platform::real_path(file)?;
        if !real.is_file() {
            return Err(std::io::Error::other("it is not a file"));
        }
        let bytes = [fs::read(&real)?, b"\n".to_vec(), path::to_bytes(lines)].concat();
        let executable = false;
        Ok((real, StandIn::File { bytes, executable }))
    };
    attempt().map_err(|cause| Error::io("add to", file, cause, "Make it a plain file."))
}
