use std::ffi::OsString;
use std::fs::{DirBuilder, File, Metadata};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;
use walkdir::OpenOptions;
use walkdir::cursor::Dir;
use walkdir::os::unix::{FileTypeExt, OpenOptionsExt};

use super::{Exposure, folder_from_env, home};

/// Where an administrator puts trustcheck's files.
pub const SYSTEM_FOLDER: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/trustcheck"
} else {
    "/etc/trustcheck"
};

/// Opens for reading without following a link, and without waiting on a pipe.
pub fn cautious_open() -> OpenOptions {
    let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY;
    let mut options = OpenOptions::new();
    options.read(true).custom_flags(flags.bits().cast_signed());
    options
}

pub fn read_link(folder: &Dir, name: &Path, _whole_path: &Path) -> io::Result<Vec<u8>> {
    Ok(rustix::fs::readlinkat(folder, name, Vec::new())?.into_bytes())
}

/// Whether the user is refused entry to the folder `name`, so that nothing below it can be opened.
pub fn is_barred(parent: &Dir, name: &Path) -> bool {
    let access = rustix::fs::accessat(
        parent,
        name,
        rustix::fs::Access::EXEC_OK,
        rustix::fs::AtFlags::empty(),
    );
    access == Err(rustix::io::Errno::ACCESS)
}

pub fn is_socket(kind: walkdir::FileType) -> bool {
    kind.is_socket()
}

pub const HAS_EXECUTABLE_BIT: bool = true;

/// The owner's bit, which is the one git records.
pub fn is_executable(metadata: &Metadata) -> bool {
    metadata.permissions().mode() & 0o100 != 0
}

pub fn os_string(bytes: Vec<u8>) -> OsString {
    OsString::from_vec(bytes)
}

pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize()
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn create_private_file(path: &Path) -> io::Result<File> {
    use std::os::unix::fs::OpenOptionsExt;
    File::options()
        .write(true)
        .create(true)
        .truncate(true)
        .mode(0o600)
        .open(path)
}

/// Makes a rename in `folder` survive a power cut.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}

/// Drops what was typed before a question appeared, so that it cannot answer it.
pub fn discard_typed_input(terminal: &impl std::os::fd::AsFd) {
    let _ = rustix::termios::tcflush(terminal, rustix::termios::QueueSelector::IFlush);
}

/// A background job that read from its terminal would be stopped.
pub fn is_in_background(terminal: &impl std::os::fd::AsFd) -> bool {
    rustix::termios::tcgetpgrp(terminal)
        .is_ok_and(|foreground| foreground != rustix::process::getpgrp())
}

pub fn data_folder() -> Option<PathBuf> {
    user_folder("XDG_DATA_HOME", ".local/share")
}

/// Like [`data_folder`], but without the space that macOS puts in it, which breaks hooks that do not quote paths.
pub fn work_folder() -> Option<PathBuf> {
    folder_from_env("XDG_DATA_HOME").or_else(|| Some(home()?.join(".local/share")))
}

pub fn config_folder() -> Option<PathBuf> {
    user_folder("XDG_CONFIG_HOME", ".config")
}

fn user_folder(variable: &str, below_home: &str) -> Option<PathBuf> {
    let below_home = if cfg!(target_os = "macos") {
        "Library/Application Support"
    } else {
        below_home
    };
    folder_from_env(variable).or_else(|| Some(home()?.join(below_home)))
}

pub fn standard_input() -> io::Result<File> {
    std::os::fd::AsFd::as_fd(&io::stdin())
        .try_clone_to_owned()
        .map(File::from)
}

/// The keyboard of the controlling terminal, for when standard input is something else.
pub fn open_keyboard() -> io::Result<File> {
    File::open("/dev/tty")
}

/// The file that a shell would run for `path`, if any.
pub fn runnable(path: &Path) -> Option<PathBuf> {
    (path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok())
        .then(|| path.to_owned())
}

/// Git passes over a hook that is not executable.
pub fn can_run_hook(file: &Path) -> bool {
    runnable(file).is_some()
}

pub fn make_executable(file: &Path) -> io::Result<()> {
    std::fs::set_permissions(file, std::fs::Permissions::from_mode(0o755))
}

pub fn make_link(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// Where `/proc` cannot tell who still works in a folder, the programs that we start share our lock on it.
pub fn share_lock_with_children(lock: &File) {
    if !cfg!(target_os = "linux") {
        let _ = rustix::io::fcntl_setfd(lock, rustix::io::FdFlags::empty());
    }
}

/// A shell that has nothing left to do becomes its last command.
pub fn was_started_by(process: u32) -> bool {
    [std::os::unix::process::parent_id(), std::process::id()].contains(&process)
}

pub fn exposure(metadata: &Metadata) -> Exposure {
    use std::os::unix::fs::MetadataExt;
    // Many systems give each user a group of their own, and let that group write.
    let has_own_group = metadata.gid() == metadata.uid();
    match metadata.mode() & if has_own_group { 0o007 } else { 0o077 } {
        _ if ![rustix::process::geteuid().as_raw(), 0].contains(&metadata.uid()) => {
            Exposure::Foreign
        }
        0 => Exposure::Private,
        bits if bits & 0o022 == 0 => Exposure::Readable,
        _ => Exposure::Writable,
    }
}
