//! The index: one file, sorted by package, so that a look-up reads only a few lines of it.
//!
//! The first line is a [`Header`]. Each other line is a key, a tab and an [`Entry`] in JSON.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::osv::Affected;
use crate::detect::label;
use crate::error::{Error, Result};
use crate::graph::Ecosystem;
use crate::store::Folders;
use crate::store::files::{self, Stored};

/// The key of a record that is withdrawn. Its line keeps an older download from bringing it back.
pub const WITHDRAWN: &str = "withdrawn";

#[derive(Serialize, Deserialize)]
pub struct Header {
    version: u64,
    /// The day of the latest record.
    pub date: String,
    /// Those that are not withdrawn.
    pub records: usize,
    pub imported: Timestamp,
    /// Of all the other lines.
    bytes: u64,
}

impl Stored for Header {
    const VERSION: u64 = 1;
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub id: String,
    pub modified: Timestamp,
    #[serde(flatten)]
    pub affected: Affected,
}

pub struct Index {
    file: PathBuf,
    reader: BufReader<File>,
    pub header: Header,
    /// Where the entries start.
    start: u64,
}

/// No name in a key holds a tab or a line end.
pub fn key(ecosystem: Ecosystem, name: &str) -> String {
    format!(
        "{} {}",
        label(ecosystem),
        name.replace(char::is_control, " ")
    )
}

fn place(folders: &Folders) -> PathBuf {
    folders.data.join("advisories.index")
}

fn damaged(file: &Path, cause: impl std::fmt::Display) -> Error {
    let remedy = "Nothing passes without it. Remove that file, and run `trustcheck advisories import` again.";
    Error::io("use", file, format!("it is damaged ({cause})"), remedy)
}

impl Index {
    /// Nothing if the user has imported none.
    pub fn open(folders: &Folders) -> Result<Option<Self>> {
        let file = place(folders);
        let Some(opened) = files::open(&file)? else {
            return Ok(None);
        };
        let size = opened
            .metadata()
            .map_err(|cause| damaged(&file, cause))?
            .len();
        let (mut reader, mut first) = (BufReader::with_capacity(1024, opened), String::new());
        reader
            .read_line(&mut first)
            .map_err(|cause| damaged(&file, cause))?;
        let header = serde_json::from_str::<serde_json::Value>(&first)
            .map_err(|cause| damaged(&file, cause))?;
        files::check_version::<Header>(&file, header["version"].as_u64().unwrap_or_default())?;
        let header: Header =
            serde_json::from_value(header).map_err(|cause| damaged(&file, cause))?;
        let start = first.len() as u64;
        if size.checked_sub(start) != Some(header.bytes) {
            return Err(damaged(&file, "it is not of the size that it says"));
        }
        Ok(Some(Self {
            file,
            reader,
            header,
            start,
        }))
    }

    pub(super) fn find(&mut self, key: &str) -> Result<Vec<Entry>> {
        self.search(key).map_err(|cause| damaged(&self.file, cause))
    }

    fn search(&mut self, key: &str) -> io::Result<Vec<Entry>> {
        // Finds the least offset after which the next line does not come before the key.
        let (mut low, mut high) = (self.start - 1, self.start + self.header.bytes);
        while low < high {
            let middle = low + (high - low) / 2;
            self.go_to_line_after(middle)?;
            match self.next_line()? {
                Some((found, _)) if found.as_str() < key => low = middle + 1,
                _ => high = middle,
            }
        }
        self.go_to_line_after(low)?;
        let mut entries = Vec::new();
        while let Some((_, entry)) = self.next_line()?.filter(|(found, _)| found == key) {
            entries.push(serde_json::from_str(&entry)?);
        }
        Ok(entries)
    }

    fn go_to_line_after(&mut self, offset: u64) -> io::Result<()> {
        self.reader.seek(SeekFrom::Start(offset))?;
        self.reader.skip_until(b'\n')?;
        Ok(())
    }

    fn next_line(&mut self) -> io::Result<Option<(String, String)>> {
        let mut line = String::new();
        if self.reader.read_line(&mut line)? == 0 {
            return Ok(None);
        }
        let (key, entry) = line
            .split_once('\t')
            .ok_or_else(|| io::Error::other("a line has no key"))?;
        Ok(Some((key.to_owned(), entry.to_owned())))
    }

    /// Gives each entry with its key.
    pub(super) fn read_all(mut self, mut take: impl FnMut(String, Entry)) -> Result<()> {
        let file = self.file.clone();
        let mut attempt = || -> io::Result<()> {
            while let Some((key, entry)) = self.next_line()? {
                take(key, serde_json::from_str(&entry)?);
            }
            Ok(())
        };
        attempt().map_err(|cause| damaged(&file, cause))
    }
}

/// Replaces the index whole, or not at all. It takes the store's lock. `lines` end in a line feed.
pub fn write(
    folders: &Folders,
    mut lines: Vec<&str>,
    date: String,
    records: usize,
) -> Result<Header> {
    // A tab comes before every character of a key, so whole lines sort as their keys do.
    lines.sort_unstable();
    let header = Header {
        version: Header::VERSION,
        date,
        records,
        imported: Timestamp::now(),
        bytes: lines.iter().map(|it| it.len() as u64).sum(),
    };
    files::replace(&place(folders), |out: &mut BufWriter<File>| {
        serde_json::to_writer(&mut *out, &header)?;
        out.write_all(b"\n")?;
        lines.iter().try_for_each(|it| out.write_all(it.as_bytes()))
    })?;
    Ok(header)
}
