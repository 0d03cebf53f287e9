//! Reads the files in the reviews' folder. Anyone can fill it, so the work has bounds.

use ssh_key::SshSig;

use super::statement::Statement;
use super::{FOLDER, NO_REVIEW, Rejection};
use crate::formats::text;
use crate::tree::{Kind, Source, path, sha256};

const EXTENSION: &str = crate::detect::REVIEW_ENDING;
const SIGNATURE_START: &str = "-----BEGIN SSH SIGNATURE-----";
/// Enough for 13,000 items.
pub const MOST_BYTES: u64 = 1 << 20;
const MOST_BYTES_IN_ALL: u64 = 16 << 20;
const MOST_FILES: usize = 12_000;
const HASH_DIGITS: usize = 16;

/// A file that has the form of a review. Nothing in it is verified.
pub struct Signed {
    pub file: String,
    pub statement: Statement,
    pub signature: SshSig,
}

/// No two reviews have the same name, so branches merge without a conflict.
pub fn file_name(statement: &Statement, content: &str) -> String {
    let hash = sha256(content.as_bytes());
    format!(
        "{FOLDER}/{}-{}{EXTENSION}",
        statement.date,
        text::prefix(&hash, HASH_DIGITS)
    )
}

fn is_named_by_us(name: &str) -> bool {
    let parts = name
        .strip_suffix(EXTENSION)
        .and_then(|it| it.rsplit_once('-'));
    parts.is_some_and(|(date, hash)| {
        hash.len() == HASH_DIGITS && date.parse::<jiff::civil::Date>().is_ok()
    })
}

/// The latest first. What cannot be read grants nothing, and so is no failure of the check.
pub fn read(source: &dyn Source) -> (Vec<Signed>, Vec<Rejection>) {
    let (mut reviews, mut rejections) = (Vec::new(), Vec::new());
    let listing = match source.list("").ok().and_then(|it| it.kind_of(FOLDER)) {
        None => return (reviews, rejections),
        Some(Kind::Folder) => source.list(FOLDER).ok(),
        Some(_) => None,
    };
    let Some(listing) = listing else {
        return (
            reviews,
            vec![Rejection::new(FOLDER, "is no folder that can be read")],
        );
    };
    let mut entries: Vec<(&str, Kind)> = listing.entries().collect();
    entries.sort_by_cached_key(|(name, _)| (is_named_by_us(name), *name));
    let (mut files, mut bytes) = (0, 0);
    for (name, kind) in entries.into_iter().rev() {
        let file = path::join(FOLDER, name);
        let parsed = if kind != Kind::File || !name.ends_with(EXTENSION) {
            Err(NO_REVIEW)
        } else if files >= MOST_FILES || bytes >= MOST_BYTES_IN_ALL {
            Err("was not read, since the folder holds too much")
        } else {
            files += 1;
            match source.read_small(&file, MOST_BYTES) {
                Ok(Some(blob)) => {
                    bytes += blob.size();
                    parse(blob.bytes().unwrap_or_default())
                }
                Ok(None) => {
                    bytes += MOST_BYTES;
                    Err("is too large for a review")
                }
                Err(_) => Err("cannot be read"),
            }
        };
        match parsed {
            Ok((statement, signature)) => reviews.push(Signed {
                file,
                statement,
                signature,
            }),
            Err(problem) => rejections.push(Rejection::new(&file, problem)),
        }
    }
    (reviews, rejections)
}

/// Git may have changed the line ends, and an editor the encoding or the end of the file.
pub fn parse(bytes: &[u8]) -> Result<(Statement, SshSig), &'static str> {
    let decoded = text::config(bytes).text;
    let content = text::crlf_as_lf(&decoded);
    let (statement, signature) =
        content.split_at(content.rfind(SIGNATURE_START).unwrap_or(content.len()));
    let statement = Statement::parse(statement)?;
    let signature =
        SshSig::from_pem(signature.trim_end()).map_err(|_| "has no signature that can be read")?;
    Ok((statement, signature))
}
