//! `trustcheck.lock`: the manifest's text form, committed beside what it describes.

mod other_revision;

use super::text::{self, Unreadable};
use super::{Change, File, Manifest, REVISION, changes};
use crate::error::{Error, Result};
use crate::tree::{Blob, Folder, Source, Survey};

pub const FILE: &str = "trustcheck.lock";
const FOOTER_START: &str = "# Written by `trustcheck lock`";
const UPGRADE: &str = "It was left as it is. Upgrade trustcheck.";

pub enum State {
    Current,
    /// Every pin is right, and an earlier release described the files in its own words. It passes.
    OtherWording,
    Missing,
    /// Another tool wrote a file of this name.
    Foreign,
    Damaged {
        line: usize,
        problem: &'static str,
    },
    /// The files whose pins differ, each after the word for what happened to it.
    Stale(Vec<(&'static str, String)>),
    /// Every pin is right, but the lock describes the files in other words.
    Misdescribed,
}

impl State {
    pub fn passes(&self) -> bool {
        matches!(self, Self::Current | Self::OtherWording)
    }
}

/// It comes last so that a file added at the end is, like any other, parted from its neighbour by an unchanged line.
fn footer(revision: u32) -> String {
    let mark = match revision {
        1 => String::new(),
        _ => format!(", revision {revision}"),
    };
    format!("\n{FOOTER_START}{mark}. After a merge conflict, run that again.\n")
}

pub fn is_footer(line: &str) -> bool {
    line.starts_with(FOOTER_START)
}

/// The revision that a lock's last line names.
fn revision_of(written: &str) -> Option<u32> {
    let rest = written.lines().last()?.strip_prefix(FOOTER_START)?;
    match rest.strip_prefix(", revision ") {
        Some(rest) => rest.split('.').next()?.parse().ok(),
        None => Some(1),
    }
}

pub fn render(manifest: &Manifest) -> String {
    describe(manifest) + &footer(REVISION)
}

/// It leaves out which agents load each file, or every release that learns of a new agent would outdate every lock.
fn describe(manifest: &Manifest) -> String {
    let mut manifest = manifest.clone();
    manifest
        .files
        .iter_mut()
        .for_each(|file| file.agents.clear());
    text::render(&manifest)
}

/// Compares the whole text, since a reviewer believes the descriptions and not the hashes.
pub fn compare(written: Option<&str>, manifest: &Manifest) -> Result<State> {
    let Some(written) = written else {
        return Ok(State::Missing);
    };
    let revision = revision_of(written).unwrap_or(REVISION);
    if written == describe(manifest) + &footer(revision) {
        return Ok(State::Current);
    }
    if revision > REVISION {
        let problem =
            format!("{FILE} has revision {revision}, and this trustcheck knows {REVISION}");
        return Err(Error::new(problem, UPGRADE));
    }
    // After a merge conflict, the header may stand anywhere.
    let is_ours = |line: &str| line.starts_with(text::HEADER) || is_footer(line);
    if !written.trim().is_empty() && !written.lines().any(is_ours) {
        return Ok(State::Foreign);
    }
    let locked = match text::parse(written) {
        Ok(locked) => locked,
        Err(Unreadable::Line(line, problem)) => return Ok(State::Damaged { line, problem }),
        Err(Unreadable::Newer(version)) => {
            return Err(Error::new(
                format!(
                    "{FILE} has format version {version}, newer than the {} that this trustcheck knows",
                    super::VERSION
                ),
                UPGRADE,
            ));
        }
    };
    let name = |change: Change<&File>| (change.word(), change.latest().path.clone());
    let stale: Vec<_> = changes::changed_files(&locked, manifest)
        .into_iter()
        .map(name)
        .collect();
    if !stale.is_empty() {
        return Ok(State::Stale(stale));
    }
    let is_as_written_by_a_release = written == describe(&locked) + &footer(revision);
    if revision < REVISION
        && is_as_written_by_a_release
        && other_revision::is_truthful(&locked, manifest)
    {
        return Ok(State::OtherWording);
    }
    Ok(State::Misdescribed)
}

/// A source without its lock, which could never hold its own hash, even if a command names it.
pub struct WithoutLock<'a>(pub &'a dyn Source);

impl Source for WithoutLock<'_> {
    fn survey(&self) -> Result<Survey> {
        let mut survey = self.0.survey()?;
        if let Some((_, root)) = survey.folders.iter_mut().find(|(path, _)| path.is_empty()) {
            let whole = std::mem::take(root);
            whole
                .entries()
                .filter(|(name, _)| *name != FILE)
                .for_each(|(name, kind)| root.push(name, kind));
        }
        Ok(survey)
    }

    fn list(&self, folder: &str) -> Result<Folder> {
        self.0.list(folder)
    }

    fn read(&self, file: &str) -> Result<Blob> {
        self.0.read(file)
    }

    fn read_link(&self, link: &str) -> Result<String> {
        self.0.read_link(link)
    }

    fn tracking(&self, folder: &str) -> crate::tree::Tracking {
        self.0.tracking(folder)
    }

    fn location(&self) -> String {
        self.0.location()
    }

    fn submodule_commit(&self, folder: &str) -> Option<&str> {
        self.0.submodule_commit(folder)
    }
}
