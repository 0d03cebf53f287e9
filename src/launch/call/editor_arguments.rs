//! Reads an editor's arguments for the folders that it will open.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::setup::programs;
use crate::tree::path;

/// A lone file outside any checkout, such as `~/.zshrc`, opens no folder.
pub fn opened_folders(arguments: &[String]) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for given in arguments.iter().flat_map(|word| editor_paths(word)) {
        let beside = Path::new(".").join(given.parent().unwrap_or(&given));
        if given.is_dir() {
            folders.push(given);
        } else if given.extension().is_some_and(|it| it == "code-workspace") {
            folders.push(beside);
        } else {
            folders.extend(programs::root_around(&beside));
        }
    }
    folders
}

/// The addresses of folders on another machine or in a container, which cannot be checked from here.
pub fn remote_addresses(arguments: &[String]) -> Vec<PathBuf> {
    let mut addresses = Vec::new();
    for value in arguments.iter().map(|word| without_flag(word)) {
        if value.contains("://") && path_of_address(value).is_none() {
            addresses.push(value.into());
        }
    }
    addresses
}

fn without_flag(word: &str) -> &str {
    match word.split_once('=') {
        Some((flag, value)) if flag.starts_with('-') => value,
        _ => word,
    }
}

/// The paths that one argument of an editor may open: `PATH`, `PATH:LINE:COLUMN` or an address, also after `--flag=`.
fn editor_paths(word: &str) -> Vec<PathBuf> {
    let value = without_flag(word);
    let spelled = path_of_address(value).unwrap_or_else(|| value.to_owned());
    let without_position = match spelled
        .rmatch_indices(':')
        .take_while(|(at, _)| is_position(&spelled[*at..]))
        .last()
    {
        Some((colon, _)) => &spelled[..colon],
        None => &spelled,
    };
    let mut paths = Vec::new();
    for spelling in [word, &spelled, without_position] {
        let file = path::to_native(spelling);
        // An editor also opens a file that is yet to be written.
        let is_new = !spelling.starts_with('-') && file.parent().is_some_and(Path::is_dir);
        if file.exists() || is_new {
            paths.push(file);
        }
    }
    paths
}

fn is_position(text: &str) -> bool {
    text.chars()
        .all(|c| c.is_ascii_digit() || c == ':' || c == '-')
}

/// The path in `file:///PATH`, or in an editor's own `NAME://file/PATH`.
fn path_of_address(address: &str) -> Option<String> {
    let (scheme, rest) = address.split_once(':')?;
    let rest = rest.split(['?', '#']).next()?;
    let (host, encoded) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find('/')?),
        None => ("", rest),
    };
    if !scheme.eq_ignore_ascii_case("file") && host != "file" {
        return None;
    }
    let decoded: Vec<u8> = percent_decode_str(encoded).collect();
    let has_drive = cfg!(windows) && decoded.get(2) == Some(&b':');
    Some(path::from_bytes(&decoded[usize::from(has_drive)..]).into_owned())
}
