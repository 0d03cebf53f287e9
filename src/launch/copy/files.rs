//! Lists, copies and writes the files of a scratch copy. No link is ever followed.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::launch::git::copy_with_time;
use crate::platform;
use crate::tree::{Content, Disk, Folder, Kind, Searched, Skip, Source, path};

/// Enough to tell whether a file was touched.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    size: u64,
    modified: Duration,
    executable: bool,
}

pub fn failed(action: &str, file: &Path, cause: &io::Error) -> Error {
    Error::io(
        action,
        file,
        cause,
        "Free some space or mend the permissions.",
    )
}

/// The files and links below `root`, in the folders that `enters` allows. One that cannot be listed is an error.
pub fn list(
    root: &Path,
    enters: &dyn Fn(&str, &Folder) -> bool,
    may_enter: &dyn Fn(&str) -> bool,
) -> Result<Vec<String>> {
    let disk = Disk::new(root, Searched::All);
    let (mut files, mut folders) = (Vec::new(), vec![String::new()]);
    while let Some(folder) = folders.pop() {
        let listing = disk.list(&folder)?;
        if !folder.is_empty() && !enters(&folder, &listing) {
            continue;
        }
        for (name, kind) in listing.entries() {
            let found = path::join(&folder, name);
            match kind {
                Kind::Folder if may_enter(&found) => folders.push(found),
                Kind::File | Kind::Link => files.push(found),
                Kind::Folder | Kind::Special => {}
            }
        }
    }
    Ok(files)
}

/// Whether a tool has filled the folder, and can do so again.
pub fn is_generated(folder: &str, listing: &Folder) -> bool {
    let looks = Skip::suggested_by(path::name(folder), listing);
    matches!(looks, Some(Skip::Dependencies | Skip::BuildOutput))
}

/// Of every file in a copy but git's own and the generated ones.
pub fn stamps(root: &Path) -> Result<BTreeMap<String, Stamp>> {
    let mut stamps = BTreeMap::new();
    for file in list(
        root,
        &|folder, listing| !is_generated(folder, listing),
        &|it| it != ".git",
    )? {
        if let Ok(found) = root.join(path::to_native(&file)).symlink_metadata() {
            let modified = found
                .modified()
                .ok()
                .and_then(|it| it.duration_since(UNIX_EPOCH).ok());
            let stamp = Stamp {
                size: found.len(),
                modified: modified.unwrap_or_default(),
                executable: platform::is_executable(&found),
            };
            stamps.insert(file, stamp);
        }
    }
    Ok(stamps)
}

/// Makes the folders on the way to a file, and gives its whole path.
pub fn make_way(root: &Path, file: &str) -> Result<PathBuf> {
    let mut folder = root.to_owned();
    for name in path::parent(file).split('/').filter(|it| !it.is_empty()) {
        folder.push(path::to_native(name));
        if !folder.symlink_metadata().is_ok_and(|it| it.is_dir()) {
            fs::create_dir(&folder).map_err(|cause| failed("make", &folder, &cause))?;
        }
    }
    Ok(folder.join(path::to_native(path::name(file))))
}

/// A file that has gone since it was listed is passed over.
pub fn copy(from_root: &Path, to_root: &Path, file: &str) -> Result<()> {
    let (from, to) = (
        from_root.join(path::to_native(file)),
        make_way(to_root, file)?,
    );
    let result = match from.symlink_metadata() {
        Ok(found) if found.is_symlink() => {
            fs::read_link(&from).and_then(|it| platform::make_link(&it, &to))
        }
        Ok(found) if found.is_file() => copy_with_time(&from, &to),
        _ => Ok(()),
    };
    result.map_err(|cause| failed("copy", &from, &cause))
}

/// Takes the place of whatever file is there. A folder that is left empty goes.
pub fn write(root: &Path, file: &str, content: &Content) -> Result<()> {
    let place = make_way(root, file)?;
    let attempt = || -> io::Result<()> {
        if place.symlink_metadata().is_ok() {
            fs::remove_file(&place)?;
        }
        match content {
            Content::File { bytes, executable } => {
                io::Write::write_all(&mut fs::File::create_new(&place)?, bytes)?;
                if *executable {
                    platform::make_executable(&place)?;
                }
            }
            Content::Link(target) => platform::make_link(&path::to_native(target), &place)?,
            Content::Absent => {
                for folder in place.ancestors().skip(1).take_while(|it| *it != root) {
                    let is_in_use = std::env::current_dir().is_ok_and(|it| it == folder);
                    if is_in_use || fs::remove_dir(folder).is_err() {
                        break;
                    }
                }
            }
        }
        Ok(())
    };
    attempt().map_err(|cause| failed("write", &place, &cause))
}

pub fn write_text(root: &Path, file: &str, text: &str) -> Result<()> {
    let (bytes, executable) = (path::to_bytes(text), false);
    write(root, file, &Content::File { bytes, executable })
}

pub fn append_text(root: &Path, file: &str, text: &str) -> Result<()> {
    let before = fs::read(root.join(file)).unwrap_or_default();
    write_text(
        root,
        file,
        &format!("{}\n{text}", path::from_bytes(&before)),
    )
}

/// Moves a file to the same path below another folder, and over nothing that is there.
pub fn move_to(from_root: &Path, to_root: &Path, file: &str) -> Result<()> {
    platform::create_private_folder(to_root).map_err(|cause| failed("make", to_root, &cause))?;
    let (from, mut to) = (
        from_root.join(path::to_native(file)),
        make_way(to_root, file)?,
    );
    while to.symlink_metadata().is_ok() {
        to.add_extension("later");
    }
    fs::rename(&from, to).map_err(|cause| failed("keep", &from, &cause))
}
