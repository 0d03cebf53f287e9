//! The user's decisions, kept outside every repository.
//!
//! `checkouts/ID.json` is the record that decides trust. `snapshots/ID/DIGEST.json` holds trusted text, which
//! serves diffs, as does `followed.json` beside it. `receipts/ID.json` and `notices/ID.json` only save time.
//! `warnings/ID.json` has the advisories that the user has overruled. `home/` is laid out alike, for their own config.
//! `ID` is the SHA-256 of the checkout's path.

pub mod files;
mod hook_notice;
mod location;
mod receipt;
mod record;
mod standing;
mod version_1;
mod warnings;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use hook_notice::HookNotice;
pub use location::{Folders, HOME_VARIABLE, is_controlled_by};
pub use receipt::Receipt;
pub use record::{
    Answer, Covers, Decision, Follow, Ground, Hold, Record, Vouched, What, is_missing, short_digest,
};
pub use standing::Standing;
pub use warnings::{Warning, Warnings};

use self::files::Stored;
use crate::error::Result;
use crate::manifest::{self, Manifest, Snapshot};
use crate::tree::{path, sha256};

/// Trusted texts kept for each checkout. Older decisions stay valid; they just cannot be compared with.
const KEPT_SNAPSHOTS: usize = 5;

impl Stored for Snapshot {
    const VERSION: u64 = 1;
}

/// The text that last passed by being followed.
#[derive(Serialize, Deserialize)]
struct FollowedText {
    /// The hash of the record under which it passed. Any later decision may have ended the following.
    record: String,
    snapshot: Snapshot,
}

impl Stored for FollowedText {
    const VERSION: u64 = 1;
}

pub struct Store {
    folder: PathBuf,
}

/// Trusted text to compare with.
pub struct Baseline {
    pub approved: Timestamp,
    /// See [`What::Passed`].
    pub is_a_pass: bool,
    pub snapshot: Snapshot,
}

impl Store {
    pub fn new(folders: &Folders) -> Self {
        Self {
            folder: folders.data.clone(),
        }
    }

    /// The decisions on the user's own config. They are kept apart, since the home folder may also be a checkout.
    pub fn of_home(folders: &Folders) -> Self {
        Self {
            folder: folders.data.join("home"),
        }
    }

    pub fn warnings(&self, identity: &Path) -> Result<Warnings> {
        Ok(files::read(&self.file_in("warnings", identity))?.unwrap_or_default())
    }

    pub fn add_warnings(&self, identity: &Path, seen: Vec<Warning>) -> Result<()> {
        let _lock = files::lock(&self.folder)?;
        let mut warnings = self.warnings(identity)?;
        warnings.seen.retain(|it| !seen.contains(it));
        warnings.seen.extend(seen);
        files::write(&self.file_in("warnings", identity), &warnings)
    }

    /// What is known of a checkout; an empty record if nothing is.
    pub fn record(&self, identity: &Path) -> Result<Record> {
        let (name, file) = (path::from_native(identity), self.record_file(identity));
        match read_record(&file)? {
            Some(record) if record.path != name => {
                Err(files::damaged(&file, "it describes another checkout"))
            }
            Some(record) => Ok(record),
            None => Ok(Record {
                path: name,
                ..Record::default()
            }),
        }
    }

    /// The [`Record::hash`] that the record has now, without the time that parsing it takes.
    pub fn record_hash(&self, identity: &Path) -> Option<String> {
        Some(sha256(
            &files::read_bytes(&self.record_file(identity)).ok()??,
        ))
    }

    /// Every record, or the reason why it cannot be read.
    pub fn records(&self) -> Result<Vec<Result<Record>>> {
        let files = files::list(&self.folder.join("checkouts"))?;
        let mut records: Vec<Result<Record>> = files
            .iter()
            .filter_map(|file| read_record(file).transpose())
            .collect();
        records.sort_by_cached_key(|record| record.as_ref().ok().map(|record| record.path.clone()));
        Ok(records)
    }

    /// The kept snapshot that is nearest to `current`, so that returning to a branch shows only what is new there.
    /// `vouched` has the digests of the further items whose text counts as trusted.
    pub fn baseline(
        &self,
        record: &Record,
        current: &Manifest,
        vouched: &HashSet<String>,
    ) -> Option<Baseline> {
        let standing = Standing::of(record);
        let load = |decision: &&Decision| {
            let mut snapshot = self.snapshot(record, decision)?;
            if !decision.is_from_version_1()
                && standing.approved_at(&snapshot.manifest.digest).is_none()
            {
                // Some of it may have been blocked or undone since.
                let is_trusted = |item: &manifest::Item| {
                    standing.trusted.contains_key(item.digest.as_str())
                        || vouched.contains(&item.digest)
                };
                snapshot = snapshot.trusted_part(is_trusted, None);
            }
            Some(Baseline {
                approved: decision.at,
                is_a_pass: decision.is_a_pass(),
                snapshot,
            })
        };
        let kept = with_kept_text(&standing.answers);
        kept.iter()
            .filter_map(load)
            .min_by_key(|baseline| manifest::distance(&baseline.snapshot.manifest, current))
    }

    pub fn followed_text(&self, record: &Record) -> Option<Snapshot> {
        let kept: FollowedText = files::read(&self.followed_file(record)).ok()??;
        (kept.record == record.hash).then_some(kept.snapshot)
    }

    pub fn keep_followed_text(&self, record: &Record, snapshot: Snapshot) -> Result<()> {
        self.keep(
            &self.followed_file(record),
            &FollowedText {
                record: record.hash.clone(),
                snapshot,
            },
        )
    }

    /// What the approvals from a version 1 record pinned, as far as their text is kept. The latest first.
    pub fn version_1_manifests(&self, record: &Record, standing: &Standing<'_>) -> Vec<Manifest> {
        let kept = with_kept_text(&standing.answers);
        let old = kept.iter().filter(|it| it.is_from_version_1());
        old.filter_map(|it| Some(self.snapshot(record, it)?.manifest))
            .collect()
    }

    /// The trusted text of an answer, if it is still kept.
    pub fn snapshot(&self, record: &Record, decision: &Decision) -> Option<Snapshot> {
        let digest = decision.snapshot_digest()?;
        let snapshot: Snapshot =
            files::read(&self.snapshot_file(&record.identity(), digest)).ok()??;
        (snapshot.manifest.digest == digest).then_some(snapshot)
    }

    /// Adds a decision, with the trusted text if it is an answer, and gives its number. One that has
    /// a number already replaces its earlier form.
    pub fn add(
        &self,
        identity: &Path,
        mut decision: Decision,
        text: Option<&Snapshot>,
    ) -> Result<usize> {
        let _lock = files::lock(&self.folder)?;
        let mut record = self.record(identity)?;
        if let Some(snapshot) = text {
            // The text goes first: a run that is killed between the two writes has decided nothing.
            self.write_snapshot(&record, &decision, snapshot)?;
        }
        let is_earlier_form = |it: &&mut Decision| {
            it.number == decision.number && it.snapshot_digest() == decision.snapshot_digest()
        };
        match record.decisions.iter_mut().find(is_earlier_form) {
            Some(earlier) => *earlier = decision.clone(),
            None => {
                decision.number = record.decisions.len() + 1;
                record.decisions.push(decision.clone());
            }
        }
        files::write(&self.record_file(identity), &record)?;

        // The text of a decision that no longer counts may be needed again after an undo.
        let all: Vec<&Decision> = record.decisions.iter().collect();
        let kept = [
            with_kept_text(&Standing::of(&record).answers),
            with_kept_text(&all),
        ]
        .concat();
        let digests = kept.iter().filter_map(|it| it.snapshot_digest());
        self.drop_snapshots(
            identity,
            &digests
                .map(|it| self.snapshot_file(identity, it))
                .collect::<Vec<_>>(),
        );
        Ok(decision.number)
    }

    fn write_snapshot(
        &self,
        record: &Record,
        decision: &Decision,
        snapshot: &Snapshot,
    ) -> Result<()> {
        let digest = &snapshot.manifest.digest;
        let file = self.snapshot_file(&record.identity(), digest);
        files::refuse_newer::<Snapshot>(&file)?;
        // A version 1 approval trusts whatever its snapshot lists, so only the same files may go there.
        let is_whole = matches!(&decision.what, What::Answered(answer) if answer.is_whole);
        let has_its_name =
            |it: &Decision| it.is_from_version_1() && it.snapshot_digest() == Some(digest);
        if is_whole || !record.decisions.iter().any(has_its_name) {
            files::write(&file, snapshot)?;
        }
        Ok(())
    }

    /// Without a usable receipt, a check does the whole analysis.
    pub fn receipt(&self, identity: &Path) -> Option<Receipt> {
        files::read(&self.file_in("receipts", identity)).ok()?
    }

    pub fn keep_receipt(&self, identity: &Path, receipt: &Receipt) -> Result<()> {
        self.keep(&self.file_in("receipts", identity), receipt)
    }

    pub fn hook_notice(&self, identity: &Path) -> HookNotice {
        files::read(&self.file_in("notices", identity))
            .ok()
            .flatten()
            .unwrap_or_default()
    }

    pub fn keep_hook_notice(&self, identity: &Path, notice: &HookNotice) -> Result<()> {
        self.keep(&self.file_in("notices", identity), notice)
    }

    /// Replaces a file, unless a later release wrote it.
    fn keep<T: Stored>(&self, file: &Path, content: &T) -> Result<()> {
        let _lock = files::lock(&self.folder)?;
        files::refuse_newer::<T>(file)?;
        files::write(file, content)
    }

    /// Forgets a checkout, even if its record is damaged, and says whether there was one.
    pub fn revoke(&self, identity: &Path) -> Result<bool> {
        let file = self.record_file(identity);
        if file
            .symlink_metadata()
            .is_err_and(|cause| cause.kind() == std::io::ErrorKind::NotFound)
        {
            return Ok(false);
        }
        let _lock = files::lock(&self.folder)?;
        files::refuse_newer::<Record>(&file)?;
        files::remove(&file)?;
        self.drop_snapshots(identity, &[]);
        for folder in ["receipts", "warnings", "notices"] {
            let _ = files::remove(&self.file_in(folder, identity));
        }
        Ok(true)
    }

    /// Leftovers only take up room, so a failure here is no failure of the command.
    fn drop_snapshots(&self, identity: &Path, kept: &[PathBuf]) {
        let folder = self.snapshot_folder(identity);
        for entry in std::fs::read_dir(&folder).into_iter().flatten().flatten() {
            if !kept.contains(&entry.path()) {
                let _ = std::fs::remove_file(entry.path());
            }
        }
        let _ = std::fs::remove_dir(folder);
    }

    fn file_in(&self, folder: &str, identity: &Path) -> PathBuf {
        self.folder
            .join(folder)
            .join(format!("{}.json", id(identity)))
    }

    fn record_file(&self, identity: &Path) -> PathBuf {
        self.file_in("checkouts", identity)
    }

    fn followed_file(&self, record: &Record) -> PathBuf {
        self.snapshot_folder(&record.identity())
            .join("followed.json")
    }

    fn snapshot_folder(&self, identity: &Path) -> PathBuf {
        self.folder.join("snapshots").join(id(identity))
    }

    fn snapshot_file(&self, identity: &Path, digest: &str) -> PathBuf {
        let name: String = digest
            .trim_start_matches("sha256:")
            .chars()
            .filter(char::is_ascii_hexdigit)
            .collect();
        self.snapshot_folder(identity).join(name + ".json")
    }
}

fn id(identity: &Path) -> String {
    sha256(&path::to_bytes(&path::from_native(identity)))
}

fn read_record(file: &Path) -> Result<Option<Record>> {
    let Some(bytes) = files::read_bytes(file)? else {
        return Ok(None);
    };
    let parsed = match files::version_of::<Record>(file, &bytes)? {
        1 => serde_json::from_slice::<version_1::OldRecord>(&bytes).map(Record::from),
        _ => serde_json::from_slice(&bytes),
    };
    let record: Record = parsed.map_err(|cause| files::damaged(file, cause))?;
    if !record
        .decisions
        .iter()
        .map(|it| it.number)
        .eq(1..=record.decisions.len())
    {
        return Err(files::damaged(file, "a decision is missing"));
    }
    Ok(Some(Record {
        hash: sha256(&bytes),
        ..record
    }))
}

/// The latest decisions on distinct digests, the latest first. Approvals from a version 1 record
/// have a share of their own, since only their text tells which items they cover.
fn with_kept_text<'a>(decisions: &[&'a Decision]) -> Vec<&'a Decision> {
    let mut kept: Vec<&Decision> = Vec::new();
    for decision in decisions
        .iter()
        .rev()
        .filter(|it| it.snapshot_digest().is_some())
    {
        let alike: Vec<_> = kept
            .iter()
            .filter(|it| it.is_from_version_1() == decision.is_from_version_1())
            .collect();
        if alike.len() < KEPT_SNAPSHOTS
            && !alike
                .iter()
                .any(|it| it.snapshot_digest() == decision.snapshot_digest())
        {
            kept.push(decision);
        }
    }
    kept
}
