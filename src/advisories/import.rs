//! Reads OSV records from files, folders and zip archives, and adds them to the index.
//!
//! Each ecosystem is a download of its own, so an import keeps what is there. Of two versions of a
//! record the later counts. Nothing is written until all has been read.

use std::collections::HashMap;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use jiff::Timestamp;
use rawzip::{CompressionMethod, ZipArchive};

use super::index::{self, Entry, Header, Index, WITHDRAWN};
use super::osv::{Affected, Record};
use crate::error::{Error, Result};
use crate::limits;
use crate::store::{Folders, files};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
const REMEDY: &str = "Nothing was imported, and the index is as it was. Download it again.";

#[derive(Default, serde::Serialize)]
pub struct Counts {
    pub malware: usize,
    pub withdrawn: usize,
    /// Records of ordinary vulnerabilities or other ecosystems, and JSON that is no record.
    pub passed_over: usize,
}

#[derive(Default)]
struct Importer {
    /// By id, when the record was last changed, and its lines in the index.
    records: HashMap<String, (Timestamp, String)>,
    counts: Counts,
}

fn failed(source: impl Display, cause: impl Display) -> Error {
    Error::new(format!("cannot import {source}: {cause}"), REMEDY)
}

pub fn import(paths: &[impl AsRef<Path>], folders: &Folders) -> Result<(Counts, Header)> {
    let mut importer = Importer::default();
    for path in paths.iter().map(AsRef::as_ref) {
        let before = importer.counts.malware + importer.counts.withdrawn;
        importer.add_path(path)?;
        if importer.counts.malware + importer.counts.withdrawn == before {
            let problem = format!(
                "{} holds no OSV record of malware in npm or PyPI",
                path.display()
            );
            return Err(Error::new(
                problem,
                "Nothing was imported. Give an `all.zip` from OSV, or a folder of its records.",
            ));
        }
    }
    let _lock = files::lock(&folders.data)?;
    let mut earlier: HashMap<String, (Timestamp, String)> = HashMap::new();
    if let Some(index) = Index::open(folders)? {
        index.read_all(|key, entry| {
            if importer.records.get(&entry.id).is_none_or(|(modified, _)| {
                *modified < entry.modified || *modified == entry.modified && key == WITHDRAWN
            }) {
                let known = earlier.entry(entry.id.clone()).or_default();
                *known = (
                    entry.modified,
                    std::mem::take(&mut known.1) + &line(&key, &entry),
                );
            }
        })?;
    }
    importer.records.extend(earlier);
    let records = importer.records.values();
    let latest = records
        .clone()
        .map(|(modified, _)| *modified)
        .max()
        .unwrap_or_default();
    let count = records
        .clone()
        .filter(|(_, lines)| !lines.starts_with(WITHDRAWN))
        .count();
    let lines = records
        .flat_map(|(_, lines)| lines.split_inclusive('\n'))
        .collect();
    let header = index::write(
        folders,
        lines,
        latest.strftime("%Y-%m-%d").to_string(),
        count,
    )?;
    Ok((importer.counts, header))
}

fn line(key: &str, entry: &Entry) -> String {
    format!(
        "{key}\t{}\n",
        serde_json::to_string(entry).unwrap_or_default()
    )
}

impl Importer {
    fn add_path(&mut self, path: &Path) -> Result<()> {
        let unreadable = |cause: io::Error| failed(path.display(), cause);
        if path.is_dir() {
            for entry in fs::read_dir(path).map_err(unreadable)? {
                let entry = entry.map_err(unreadable)?;
                let is_folder =
                    entry.file_type().is_ok_and(|it| it.is_dir()) && entry.file_name() != ".git";
                let is_wanted = |it: &Path| {
                    it.is_file() && it.extension().is_some_and(|it| it == "json" || it == "zip")
                };
                if is_folder || is_wanted(&entry.path()) {
                    self.add_path(&entry.path())?;
                }
            }
            return Ok(());
        }
        let mut reader = BufReader::new(File::open(path).map_err(unreadable)?);
        if reader.fill_buf().map_err(unreadable)?.starts_with(b"PK") {
            return self.add_archive(reader.into_inner(), path);
        }
        self.add_json(reader, path).map_err(unreadable)
    }

    fn add_archive(&mut self, file: File, path: &Path) -> Result<()> {
        let broken = |cause: rawzip::Error| {
            failed(
                path.display(),
                format!("the zip archive is damaged ({cause})"),
            )
        };
        let mut buffer = vec![0; rawzip::MAX_CENTRAL_DIRECTORY_RECORD_SIZE];
        let archive = ZipArchive::from_file(file, &mut buffer).map_err(broken)?;
        let (mut entries, mut bytes) = (archive.entries(&mut buffer), Vec::new());
        while let Some(entry) = entries.next_entry().map_err(broken)? {
            let name = String::from_utf8_lossy(entry.file_path().as_ref()).into_owned();
            // macOS adds a file of metadata for each one that it packs.
            if !name.ends_with(".json") || name.starts_with("__MACOSX/") {
                continue;
            }
            let unreadable =
                |cause: io::Error| failed(format!("{name} in {}", path.display()), cause);
            let stored = archive.get_entry(entry.wayfinder()).map_err(broken)?;
            let content: Box<dyn Read> = match entry.compression_method() {
                CompressionMethod::STORE => Box::new(stored.reader()),
                CompressionMethod::DEFLATE => {
                    Box::new(flate2::read::DeflateDecoder::new(stored.reader()))
                }
                _ => {
                    return Err(unreadable(io::Error::other(
                        "it is compressed in an unusual way; unpack it first",
                    )));
                }
            };
            bytes.clear();
            let mut checked = stored
                .verifying_reader(content)
                .take(limits::FILE_BYTES as u64 + 1);
            if checked.read_to_end(&mut bytes).map_err(unreadable)? > limits::FILE_BYTES {
                return Err(unreadable(io::Error::other(format!(
                    "it is larger than {} MiB",
                    limits::FILE_BYTES >> 20
                ))));
            }
            self.add_json(&bytes[..], Path::new(&name))
                .map_err(unreadable)?;
        }
        Ok(())
    }

    /// One record, several after one another, or a list of them.
    fn add_json(&mut self, mut reader: impl BufRead, file: &Path) -> io::Result<()> {
        if reader.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
            reader.consume(BYTE_ORDER_MARK.len());
        }
        let not_osv = |cause: serde_json::Error| {
            io::Error::other(format!("it is not OSV's JSON in UTF-8 ({cause})"))
        };
        match reader.fill_buf()?.trim_ascii_start().first() {
            None => return Err(io::Error::other("it is empty")),
            Some(b'[') => {
                for record in serde_json::from_reader::<_, Vec<Record>>(reader).map_err(not_osv)? {
                    self.add_record(record, file);
                }
            }
            Some(_) => {
                for record in serde_json::Deserializer::from_reader(reader).into_iter() {
                    self.add_record(record.map_err(not_osv)?, file);
                }
            }
        }
        Ok(())
    }

    fn add_record(&mut self, mut record: Record, file: &Path) {
        if record.id.is_empty() {
            record.id = file
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
        }
        let Some(modified) = record.modified.filter(|_| record.is_about_malware()) else {
            self.counts.passed_over += 1;
            return;
        };
        // A withdrawal does not always change the other date.
        let modified = record.withdrawn.map_or(modified, |it| it.max(modified));
        let entry = |affected: Affected| Entry {
            id: record.id.clone(),
            modified,
            affected,
        };
        let mut lines = String::new();
        if record.withdrawn.is_some() {
            self.counts.withdrawn += 1;
            lines = line(WITHDRAWN, &entry(Affected::default()));
        } else {
            for (ecosystem, name, affected) in record
                .affected
                .take()
                .into_iter()
                .flatten()
                .filter_map(|it| it.reduce())
            {
                lines += &line(&index::key(ecosystem, &name), &entry(affected));
            }
            if lines.is_empty() {
                self.counts.passed_over += 1;
                return;
            }
            self.counts.malware += 1;
        }
        let is_later = |(known, _): &(Timestamp, String)| {
            *known < modified || *known == modified && record.withdrawn.is_some()
        };
        if self.records.get(&record.id).is_none_or(is_later) {
            lines.shrink_to_fit();
            self.records.insert(record.id, (modified, lines));
        }
    }
}
