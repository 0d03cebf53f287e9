//! Everything that differs between operating systems.

pub mod changes;
pub mod launch;
pub mod namespace;
pub mod processes;

#[cfg(unix)]
mod unix;
#[cfg(unix)]
pub use unix::*;

#[cfg(windows)]
mod windows;
#[cfg(windows)]
pub use windows::*;

use std::io;
use std::path::{Path, PathBuf};

/// What other users may do with a file.
#[cfg_attr(windows, allow(dead_code))]
pub enum Exposure {
    Private,
    Readable,
    Writable,
    /// One of them owns it.
    Foreign,
}

/// A folder named by an environment variable. A relative one is ignored: it would lie in the repository.
pub fn folder_from_env(name: &str) -> Option<PathBuf> {
    std::env::var_os(name)
        .map(PathBuf::from)
        .filter(|path| path.is_absolute())
}

pub fn home() -> Option<PathBuf> {
    std::env::home_dir().filter(|path| path.is_absolute())
}

pub fn real_home() -> Option<PathBuf> {
    real_path(&home()?).ok()
}

/// The files of one kind in a folder, sorted. A folder that is absent has none, but a link to nothing is an error.
pub fn files_with_extension(folder: &Path, extension: &str) -> io::Result<Vec<PathBuf>> {
    let mut files = match std::fs::read_dir(folder) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound && !folder.is_symlink() => Vec::new(),
        entries => entries?
            .map(|entry| Ok(entry?.path()))
            .collect::<io::Result<Vec<_>>>()?,
    };
    files.retain(|file| {
        file.extension()
            .is_some_and(|found| found.eq_ignore_ascii_case(extension))
    });
    files.sort();
    Ok(files)
}

/// Every file that a program's name could mean, in the shell's order. Those from relative entries of PATH stay relative.
pub fn candidates(name: &std::ffi::OsStr) -> impl Iterator<Item = PathBuf> {
    let files: Vec<PathBuf> = match Path::new(name).components().count() {
        1 => std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
            .map(|at| at.join(name))
            .collect(),
        _ => std::path::absolute(name).into_iter().collect(),
    };
    files.into_iter().filter_map(|file| runnable(&file))
}

/// Writes a file whole or not at all. It is renamed into place, so a link there is never written through.
pub fn replace_file(file: &Path, text: &str) -> io::Result<()> {
    let create = |path: &Path| std::fs::File::create_new(path);
    let mut pending = tempfile::Builder::new().make_in(file.parent().unwrap_or(file), create)?;
    io::Write::write_all(&mut pending, text.as_bytes())?;
    pending.persist(file)?;
    Ok(())
}
