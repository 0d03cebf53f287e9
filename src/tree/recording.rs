//! Notes everything that a scan asks of its source, with a hash of each answer.
//!
//! A scan knows a repository only through its [`Source`]. So if a source later gives the same
//! answers to the same questions, the same scan would give the same result. Asking again reads and
//! hashes every file anew: no size and no time of change is relied on.

use std::cell::RefCell;
use std::slice::Chunks;
use std::sync::{Mutex, PoisonError};
use std::thread;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Blob, Folder, Source, Survey, Tracking, hex};
use crate::error::Result;

/// How many questions a thread takes at a time.
const BATCH: usize = 16;

pub struct Recording<'a> {
    source: &'a dyn Source,
    answers: RefCell<Vec<Answer>>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Answer {
    question: Question,
    /// Absent where the source gave an error.
    sha256: Option<String>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Question {
    Survey,
    List(String),
    Read(String),
    ReadLink(String),
    Tracking(String),
}

impl<'a> Recording<'a> {
    /// `source` must have no submodule commits to tell, as is so for the disk.
    pub fn new(source: &'a dyn Source) -> Self {
        Self {
            source,
            answers: RefCell::default(),
        }
    }

    /// Whether the source still gives these answers. It must have been surveyed through `self`.
    pub fn gives_again(&self, earlier: &[Answer]) -> bool {
        let Some((survey, others)) = earlier.split_first() else {
            return false;
        };
        if self.answers.borrow().first() != Some(survey) {
            return false;
        }
        let batches = Mutex::new(others.chunks(BATCH));
        thread::scope(|scope| {
            // A thread that cannot start only makes this slower.
            let helper = self.source.for_another_thread().and_then(|disk| {
                let batches = &batches;
                let work = move || all_hold(&disk, batches);
                thread::Builder::new().spawn_scoped(scope, work).ok()
            });
            let own_hold = all_hold(self.source, &batches);
            let others_hold = helper.is_none_or(|it| it.join().unwrap_or(false));
            own_hold && others_hold
        })
    }

    /// The survey comes first. Neighbours follow each other, so that a folder is opened once.
    pub fn take_answers(&self) -> Vec<Answer> {
        let mut answers = self.answers.take();
        answers.sort_unstable();
        answers.dedup();
        answers
    }

    fn note(&self, question: Question, sha256: Option<String>) {
        self.answers.borrow_mut().push(Answer { question, sha256 });
    }
}

/// Takes batches until none is left, or an answer differs.
fn all_hold(source: &dyn Source, batches: &Mutex<Chunks<'_, Answer>>) -> bool {
    let next = || {
        batches
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .next()
    };
    while let Some(batch) = next() {
        if !batch.iter().all(|answer| answer.holds(source)) {
            return false;
        }
    }
    true
}

impl Answer {
    fn holds(&self, source: &dyn Source) -> bool {
        let now = match &self.question {
            Question::Survey => source.survey().map(|it| hash_survey(&it)),
            Question::List(path) => source.list(path).map(|it| hash_folder(&it)),
            Question::Read(path) => source.read(path).map(|it| it.fingerprint()),
            Question::ReadLink(path) => source.read_link(path).map(|it| hash_link(&it)),
            Question::Tracking(path) => Ok(hash_tracking(&source.tracking(path))),
        };
        now.is_ok() && now.ok() == self.sha256
    }
}

impl Source for Recording<'_> {
    fn survey(&self) -> Result<Survey> {
        let survey = self.source.survey();
        self.note(Question::Survey, survey.as_ref().ok().map(hash_survey));
        survey
    }

    fn list(&self, folder: &str) -> Result<Folder> {
        let listed = self.source.list(folder);
        let hash = listed.as_ref().ok().map(hash_folder);
        self.note(Question::List(folder.to_owned()), hash);
        listed
    }

    fn read(&self, file: &str) -> Result<Blob> {
        let blob = self.source.read(file);
        let hash = blob.as_ref().ok().map(Blob::fingerprint);
        self.note(Question::Read(file.to_owned()), hash);
        blob
    }

    fn read_small(&self, file: &str, most_bytes: u64) -> Result<Option<Blob>> {
        // A file that is not read can have granted nothing.
        let blob = self.source.read_small(file, most_bytes)?;
        if let Some(blob) = &blob {
            self.note(Question::Read(file.to_owned()), Some(blob.fingerprint()));
        }
        Ok(blob)
    }

    fn read_link(&self, link: &str) -> Result<String> {
        let target = self.source.read_link(link);
        let hash = target.as_deref().ok().map(hash_link);
        self.note(Question::ReadLink(link.to_owned()), hash);
        target
    }

    fn tracking(&self, folder: &str) -> Tracking {
        let tracking = self.source.tracking(folder);
        let hash = hash_tracking(&tracking);
        self.note(Question::Tracking(folder.to_owned()), Some(hash));
        tracking
    }

    fn location(&self) -> String {
        self.source.location()
    }

    fn main_location(&self) -> Option<String> {
        self.source.main_location()
    }

    fn config_folders(&self) -> Option<&[String]> {
        self.source.config_folders()
    }
}

/// No name holds a NUL, so one ends each part.
fn add(hasher: &mut Sha256, part: &str) {
    hasher.update(part);
    hasher.update([0]);
}

fn add_folder(hasher: &mut Sha256, folder: &Folder) {
    hasher.update(folder.len().to_le_bytes());
    for (name, kind) in folder.entries() {
        hasher.update([kind as u8]);
        add(hasher, name);
    }
}

fn hash_survey(survey: &Survey) -> String {
    // The walk has several threads, so its folders come in any order.
    let mut folders: Vec<&(String, Folder)> = survey.folders.iter().collect();
    folders.sort_unstable_by_key(|(path, _)| path);
    let mut hasher = Sha256::new();
    hasher.update(folders.len().to_le_bytes());
    for (path, folder) in folders {
        add(&mut hasher, path);
        add_folder(&mut hasher, folder);
    }
    for (path, reason) in &survey.skipped {
        hasher.update([*reason as u8]);
        add(&mut hasher, path);
    }
    hex(&hasher.finalize())
}

fn hash_folder(folder: &Folder) -> String {
    let mut hasher = Sha256::new();
    add_folder(&mut hasher, folder);
    hex(&hasher.finalize())
}

fn hash_link(target: &str) -> String {
    super::sha256(target.as_bytes())
}

fn hash_tracking(tracking: &Tracking) -> String {
    let paths = match tracking {
        Tracking::All => return "all".to_owned(),
        Tracking::Unknown => return "unknown".to_owned(),
        Tracking::Only(paths) => paths,
    };
    let mut sorted: Vec<&String> = paths.iter().collect();
    sorted.sort_unstable();
    let mut hasher = Sha256::new();
    for path in sorted {
        add(&mut hasher, path);
    }
    hex(&hasher.finalize())
}
