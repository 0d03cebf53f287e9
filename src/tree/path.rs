//! Repository paths: `/`-separated strings relative to the root, which is `""`.
//!
//! A byte that is not UTF-8 is held as a private-use character, and a real character of that range is held as its
//! bytes. So every name has exactly one string, and the string gives the name back.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::PathBuf;

use unicode_normalization::UnicodeNormalization;

use crate::platform;

const BYTE_BASE: u32 = 0x10_FE00;
/// The first byte of every stand-in, and of no character in ordinary use.
const STAND_IN_LEAD: u8 = 0xf4;

/// The raw byte that `character` stands for, if it stands for one.
pub fn raw_byte(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(BYTE_BASE)?).ok()
}

/// The character that stands for a raw byte.
pub fn stand_in(byte: u8) -> Option<char> {
    char::from_u32(BYTE_BASE + u32::from(byte))
}

pub fn from_bytes(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes)
        && (bytes.is_ascii()
            || memchr::memchr(STAND_IN_LEAD, bytes).is_none()
            || !text.chars().any(|c| raw_byte(c).is_some()))
    {
        return Cow::Borrowed(text);
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match raw_byte(character) {
                Some(_) => text.extend(
                    character
                        .encode_utf8(&mut [0; 4])
                        .bytes()
                        .filter_map(stand_in),
                ),
                None => text.push(character),
            }
        }
        text.extend(chunk.invalid().iter().copied().filter_map(stand_in));
    }
    Cow::Owned(text)
}

pub fn to_bytes(path: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(path.len());
    for character in path.chars() {
        match raw_byte(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes
}

pub fn from_os(name: &OsStr) -> Cow<'_, str> {
    from_bytes(name.as_encoded_bytes())
}

/// A whole native path, with `/` between its parts on every platform.
pub fn from_native(path: &std::path::Path) -> String {
    from_os(path.as_os_str()).replace(std::path::MAIN_SEPARATOR, "/")
}

pub fn to_native(path: &str) -> PathBuf {
    platform::os_string(to_bytes(path)).into()
}

pub fn join(folder: &str, name: &str) -> String {
    let mut joined = String::with_capacity(folder.len() + 1 + name.len());
    if !folder.is_empty() {
        joined.push_str(folder);
        joined.push('/');
    }
    joined + name
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The extension in lower case, or nothing.
pub fn extension(path: &str) -> String {
    name(path)
        .rsplit_once('.')
        .map(|(_, extension)| fold(extension).into_owned())
        .unwrap_or_default()
}

/// Whether the name is that of a picture, a font, a recording or a document that is not text.
/// Archives are left out, since interpreters run them.
pub fn is_binary_media(path: &str) -> bool {
    const EXTENSIONS: &str = "png jpg jpeg gif ico webp bmp woff woff2 ttf otf eot mp3 mp4 mov wav webm ogg tif tiff psd \
         pdf docx xlsx pptx odt ods odp";
    let extension = extension(path);
    EXTENSIONS.split(' ').any(|known| known == extension)
}

/// `path`, each folder above it, and last the root.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (!path.is_empty()).then(|| parent(path)))
}

/// What remains of `path` below `folder`.
pub fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    if folder.is_empty() {
        Some(path)
    } else {
        path.strip_prefix(folder)?.strip_prefix('/')
    }
}

/// The form shared by all the names that some file system takes for the same: it drops letter case and
/// composition, the characters that HFS+ ignores, and the trailing dots and spaces that Windows does.
pub fn fold(name: &str) -> Cow<'_, str> {
    let trimmed = trim_ignored_end(name);
    if !trimmed.is_ascii() {
        let ignored = |c: &char| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
        let kept = trimmed
            .nfd()
            .filter(|c| !ignored(c))
            .flat_map(char::to_lowercase);
        return Cow::Owned(
            kept.flat_map(char::to_uppercase)
                .flat_map(char::to_lowercase)
                .collect(),
        );
    }
    if trimmed.bytes().any(|byte| byte.is_ascii_uppercase()) {
        Cow::Owned(trimmed.to_ascii_lowercase())
    } else {
        Cow::Borrowed(trimmed)
    }
}

/// [`fold`] for each name in a path.
pub fn fold_parts(path: &str) -> String {
    if path.is_ascii() && !path.split('/').any(|name| name.ends_with(['.', ' '])) {
        return path.to_ascii_lowercase();
    }
    path.split('/').map(fold).collect::<Vec<_>>().join("/")
}

/// Like [`fold`], but ASCII letters keep their case, so that nearly every name needs no allocation.
pub fn fold_beyond_ascii(name: &str) -> Cow<'_, str> {
    if name.is_ascii() {
        Cow::Borrowed(trim_ignored_end(name))
    } else {
        fold(name)
    }
}

fn trim_ignored_end(name: &str) -> &str {
    let trimmed = &name[..name.len()
        - name
            .bytes()
            .rev()
            .take_while(|byte| matches!(byte, b'.' | b' '))
            .count()];
    if trimmed.is_empty() { name } else { trimmed }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_has_its_own_string() {
        let stand_in = from_bytes(b"a\xff").into_owned();
        assert_eq!(to_bytes(&stand_in), b"a\xff");
        let lookalike = from_bytes(stand_in.as_bytes());
        assert_ne!(lookalike, stand_in);
        assert_eq!(to_bytes(&lookalike), stand_in.as_bytes());
    }

    #[test]
    fn names_that_a_file_system_confuses_fold_alike() {
        for name in [
            "AGENTS.md",
            "agent\u{17f}.md",
            "agents.md. ",
            "AGE\u{200c}NTS.MD",
        ] {
            assert_eq!(fold(name), "agents.md");
        }
        assert_eq!(fold("pr\u{fc}fen"), fold("PRU\u{308}FEN"));
        assert_ne!(fold("pr\u{fc}fen"), fold("prufen"));
    }
}
