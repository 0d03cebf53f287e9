//! One read of one file: the hash and the bytes come from the same pass.

use std::cell::OnceCell;
use std::io::{self, Read};

use sha2::{Digest, Sha256};

use crate::limits;

/// Enough to tell a compiled program.
const START_BYTES: usize = 8;

pub struct Blob {
    pub executable: bool,
    content: Content,
}

enum Content {
    /// Hashed when that is first asked for.
    Bytes {
        bytes: Vec<u8>,
        sha256: OnceCell<String>,
    },
    /// Too large to keep, so it was hashed as it went by.
    Streamed {
        sha256: String,
        size: u64,
        start: Vec<u8>,
    },
}

impl Blob {
    pub fn of(bytes: Vec<u8>, executable: bool) -> Self {
        let sha256 = OnceCell::new();
        Self {
            executable,
            content: Content::Bytes { bytes, sha256 },
        }
    }

    pub fn read(mut reader: impl Read, expected_size: u64, executable: bool) -> io::Result<Self> {
        let most = limits::FILE_BYTES as u64;
        let mut bytes = Vec::with_capacity(if expected_size > most {
            0
        } else {
            expected_size as usize + 1
        });
        let mut size = reader.by_ref().take(most + 1).read_to_end(&mut bytes)? as u64;
        if size <= most {
            return Ok(Self::of(bytes, executable));
        }
        let mut hasher = Sha256::new_with_prefix(&bytes);
        let start = bytes[..START_BYTES].to_vec();
        bytes.truncate(1 << 18);
        loop {
            match reader.read(&mut bytes) {
                Ok(0) => break,
                Ok(count) => {
                    hasher.update(&bytes[..count]);
                    size += count as u64;
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(Self {
            executable,
            content: Content::Streamed {
                sha256: hex(&hasher.finalize()),
                size,
                start,
            },
        })
    }

    /// The same content under the hash of another form of it, such as the one that git stores.
    pub fn with_hash_of(self, other: &Self) -> Self {
        let sha256 = other.sha256();
        let content = match self.content {
            Content::Bytes { bytes, .. } => Content::Bytes {
                bytes,
                sha256: sha256.into(),
            },
            Content::Streamed { size, start, .. } => Content::Streamed {
                sha256,
                size,
                start,
            },
        };
        Self { content, ..self }
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        if let Content::Bytes { bytes, .. } = &self.content {
            Some(bytes)
        } else {
            None
        }
    }

    /// At least the first few bytes, however large it is.
    pub fn start(&self) -> &[u8] {
        match &self.content {
            Content::Bytes { bytes, .. } => bytes,
            Content::Streamed { start, .. } => start,
        }
    }

    pub fn sha256(&self) -> String {
        match &self.content {
            Content::Bytes {
                bytes,
                sha256: known,
            } => known.get_or_init(|| sha256(bytes)).clone(),
            Content::Streamed { sha256, .. } => sha256.clone(),
        }
    }

    /// The hash, with the mode.
    pub fn fingerprint(&self) -> String {
        self.sha256() + if self.executable { "+x" } else { "" }
    }

    pub fn size(&self) -> u64 {
        match &self.content {
            Content::Bytes { bytes, .. } => bytes.len() as u64,
            Content::Streamed { size, .. } => *size,
        }
    }
}

pub fn sha256(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}

pub fn hex(bytes: &[u8]) -> String {
    let nibbles = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    nibbles
        .filter_map(|nibble| char::from_digit(nibble.into(), 16))
        .collect()
}

/// Half a SHA-256, for the sets of hashes in the store. Each field is preceded by its length.
pub fn short_hash(fields: &[&str]) -> String {
    let mut hasher = Sha256::new();
    for field in fields {
        hasher.update((field.len() as u64).to_be_bytes());
        hasher.update(field);
    }
    hex(&hasher.finalize()[..16])
}
