use std::ffi::OsString;
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::OpenOptions;
use walkdir::cursor::Dir;

use super::folder_from_env;

/// Where an administrator puts trustcheck's files. `%ProgramData%` is not asked, since any process can set it.
pub const SYSTEM_FOLDER: &str = r"C:\ProgramData\trustcheck";

pub fn cautious_open() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.read(true);
    options
}

pub fn read_link(_folder: &Dir, _name: &Path, whole_path: &Path) -> io::Result<Vec<u8>> {
    let target = std::fs::read_link(whole_path)?;
    Ok(target.to_string_lossy().replace('\\', "/").into_bytes())
}

/// Windows opens a file by its path even below a folder that is closed to the user.
pub fn is_barred(_parent: &Dir, _name: &Path) -> bool {
    false
}

pub fn is_socket(_kind: walkdir::FileType) -> bool {
    false
}

pub const HAS_EXECUTABLE_BIT: bool = false;

pub fn is_executable(_metadata: &Metadata) -> bool {
    false
}

pub fn os_string(bytes: Vec<u8>) -> OsString {
    String::from_utf8_lossy(&bytes).into_owned().into()
}

/// The real path without the `\\?\` prefix, which git and people do not write.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    let real = path.canonicalize()?;
    let plain = real.to_str().and_then(|text| text.strip_prefix(r"\\?\"));
    Ok(plain
        .filter(|text| !text.starts_with("UNC"))
        .map_or(real.clone(), PathBuf::from))
}

/// The user's profile is private already, and new folders inherit that.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    std::fs::create_dir_all(path)
}

pub fn create_private_file(path: &Path) -> io::Result<std::fs::File> {
    std::fs::File::create(path)
}

pub fn sync_folder(_folder: &Path) -> io::Result<()> {
    Ok(())
}

pub fn discard_typed_input<T>(_terminal: &T) {}

pub fn is_in_background<T>(_terminal: &T) -> bool {
    false
}

pub fn data_folder() -> Option<PathBuf> {
    folder_from_env("LOCALAPPDATA")
}

pub fn work_folder() -> Option<PathBuf> {
    data_folder()
}

pub fn config_folder() -> Option<PathBuf> {
    folder_from_env("APPDATA")
}

pub fn standard_input() -> io::Result<std::fs::File> {
    std::os::windows::io::AsHandle::as_handle(&io::stdin())
        .try_clone_to_owned()
        .map(std::fs::File::from)
}

pub fn open_keyboard() -> io::Result<std::fs::File> {
    std::fs::File::options()
        .read(true)
        .write(true)
        .open("CONIN$")
}

pub fn runnable(path: &Path) -> Option<PathBuf> {
    const EXTENSIONS: [&str; 4] = ["com", "exe", "bat", "cmd"];
    let is_whole = path.extension().is_some_and(|found| {
        EXTENSIONS
            .iter()
            .any(|known| found.eq_ignore_ascii_case(known))
    });
    let completed = EXTENSIONS.map(|extension| path.with_added_extension(extension));
    is_whole
        .then(|| path.to_owned())
        .into_iter()
        .chain(completed)
        .find(|file| file.is_file())
}

pub fn can_run_hook(file: &Path) -> bool {
    file.is_file()
}

pub fn make_executable(_file: &Path) -> io::Result<()> {
    Ok(())
}

/// Without the right to make links, it is a file that holds the target, as git writes it.
pub fn make_link(target: &Path, link: &Path) -> io::Result<()> {
    std::os::windows::fs::symlink_file(target, link)
        .or_else(|_| std::fs::write(link, target.as_os_str().as_encoded_bytes()))
}

pub fn share_lock_with_children(_lock: &std::fs::File) {}

/// The parent process is not known here.
pub fn was_started_by(_process: u32) -> bool {
    true
}

/// Access lists are not read; see [`create_private_folder`].
pub fn exposure(_metadata: &Metadata) -> super::Exposure {
    super::Exposure::Private
}
