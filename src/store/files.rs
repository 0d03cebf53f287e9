//! The store's files: versioned JSON, replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::platform;

/// What one kind of file holds.
pub trait Stored: Serialize {
    /// The version that is written, and the latest that can be read.
    const VERSION: u64;
}

#[derive(Deserialize)]
struct Head {
    version: u64,
}

#[derive(Serialize)]
struct Versioned<'a, T> {
    version: u64,
    #[serde(flatten)]
    content: &'a T,
}

/// Gives nothing if the file is absent.
pub fn read<T: Stored + DeserializeOwned>(file: &Path) -> Result<Option<T>> {
    let Some(opened) = open(file)? else {
        return Ok(None);
    };
    let head: Head = parse(&opened).map_err(|cause| damaged(file, cause))?;
    check_version::<T>(file, head.version)?;
    parse(&opened)
        .map(Some)
        .map_err(|cause| damaged(file, cause))
}

/// Gives nothing if the file is absent.
pub fn read_bytes(file: &Path) -> Result<Option<Vec<u8>>> {
    let Some(mut opened) = open(file)? else {
        return Ok(None);
    };
    let mut bytes = Vec::new();
    opened
        .read_to_end(&mut bytes)
        .map_err(|cause| damaged(file, cause))?;
    Ok(Some(bytes))
}

/// The version of a file with these bytes, if it is one that we know.
pub fn version_of<T: Stored>(file: &Path, bytes: &[u8]) -> Result<u64> {
    let head: Head = serde_json::from_slice(bytes).map_err(|cause| damaged(file, cause))?;
    check_version::<T>(file, head.version)?;
    Ok(head.version)
}

/// Fails for a file that a later release wrote, and for no other content.
pub fn refuse_newer<T: Stored>(file: &Path) -> Result<()> {
    let head = open(file)?.and_then(|opened| parse::<Head>(&opened).ok());
    head.map_or(Ok(()), |head| check_version::<T>(file, head.version))
}

/// Gives nothing if the file is absent.
pub fn open(file: &Path) -> Result<Option<File>> {
    let open = |found: fs::Metadata| {
        if found.is_file() {
            File::open(file)
        } else {
            Err(io::Error::other("it is not a file"))
        }
    };
    match fs::metadata(file).and_then(open) {
        Ok(opened) => Ok(Some(opened)),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::io(
            "read",
            file,
            cause,
            "Make it readable, or set TRUSTCHECK_HOME to another folder.",
        )),
    }
}

/// As a stream, since a snapshot can be as large as all the pinned text.
fn parse<T: DeserializeOwned>(mut file: &File) -> io::Result<T> {
    file.rewind()?;
    Ok(serde_json::from_reader(BufReader::new(file))?)
}

pub fn check_version<T: Stored>(file: &Path, version: u64) -> Result<()> {
    if version > T::VERSION {
        let cause = format!(
            "it has format version {version}, newer than the {} that this trustcheck knows",
            T::VERSION
        );
        return Err(Error::io(
            "use",
            file,
            cause,
            "It was left as it is. Upgrade trustcheck.",
        ));
    }
    Ok(())
}

pub fn damaged(file: &Path, cause: impl std::fmt::Display) -> Error {
    let remedy = "It grants nothing, and was left as it is. Restore it, or run `trustcheck revoke` in its checkout and approve again.";
    Error::io("use", file, format!("it is damaged ({cause})"), remedy)
}

/// Needs the [`lock`].
pub fn write<T: Stored>(file: &Path, content: &T) -> Result<()> {
    replace(file, |out| {
        let version = T::VERSION;
        serde_json::to_writer(&mut *out, &Versioned { version, content })?;
        out.write_all(b"\n")
    })
}

/// Needs the [`lock`], since every writer uses the same temporary name. That way a killed run leaves no litter.
pub fn replace(
    file: &Path,
    fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> Result<()> {
    let (folder, temporary) = (
        file.parent().unwrap_or(file),
        file.with_file_name("pending"),
    );
    let attempt = || -> io::Result<()> {
        platform::create_private_folder(folder)?;
        let mut out = BufWriter::new(platform::create_private_file(&temporary)?);
        fill(&mut out)?;
        out.into_inner()?.sync_all()?;
        fs::rename(&temporary, file)?;
        // The new content is in effect now, so failing to hurry it to the disk must not be reported as no change.
        let _ = platform::sync_folder(folder);
        Ok(())
    };
    attempt().map_err(|cause| {
        let _ = fs::remove_file(&temporary);
        unwritable(file, &cause)
    })
}

pub fn remove(file: &Path) -> Result<()> {
    match fs::remove_file(file) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(unwritable(file, &cause)),
        _ => Ok(()),
    }
}

/// Keeps other writers out until the result is dropped. Readers need no lock.
pub fn lock(folder: &Path) -> Result<File> {
    let file = folder.join("lock");
    let attempt = || -> io::Result<File> {
        platform::create_private_folder(folder)?;
        let lock = platform::create_private_file(&file)?;
        lock.lock()?;
        Ok(lock)
    };
    attempt().map_err(|cause| unwritable(&file, &cause))
}

/// The JSON files in a folder, which need not exist.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    crate::platform::files_with_extension(folder, "json")
        .map_err(|cause| Error::io("list", folder, cause, "Make it a readable folder."))
}

fn unwritable(file: &Path, cause: &io::Error) -> Error {
    let remedy = "Your approvals are as they were. Free some space or mend the permissions, \
        or set TRUSTCHECK_HOME to a folder that you can write.";
    Error::io("write", file, cause, remedy)
}
