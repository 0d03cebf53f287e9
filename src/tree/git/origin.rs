//! Follows something back through history, to the commit that brought it.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::Instant;

use git2::{Commit, Oid, Repository};
use jiff::Timestamp;
use serde::Serialize;

use super::library::Library;
use crate::tree::path;

const MOST_CHARACTERS: usize = 200;

/// Whoever makes a commit can write any name and date into it.
#[derive(Clone, Serialize)]
pub struct Introduction {
    pub commit: String,
    pub author: String,
    pub email: String,
    pub date: Option<Timestamp>,
    pub subject: String,
    /// The clone is shallow and its history ends here, so the true commit may be an earlier one.
    pub or_earlier: bool,
    /// Those of the tips that have it from here.
    #[serde(skip)]
    pub tips: HashSet<String>,
}

pub struct Ancestry {
    repository: Repository,
}

impl Ancestry {
    pub fn open(root: &Path) -> Option<Self> {
        let repository = Library::open(root).ok()?.repository;
        Some(Self { repository })
    }

    /// The commits that have something while none of their parents has, the earliest first. Each of
    /// `tips` has it, and it lies in `files`. `has_it` is asked only of a parent in which those differ.
    /// Nothing is given if some commit cannot be read, or time runs out.
    pub fn introductions(
        &self,
        tips: &[&str],
        files: &[&String],
        deadline: Instant,
        has_it: &mut dyn FnMut(&str) -> Option<bool>,
    ) -> Option<Vec<Introduction>> {
        let mut found: Vec<Introduction> = Vec::new();
        // For each commit that was passed, the place in `found` to which it led.
        let mut passed: HashMap<Oid, usize> = HashMap::new();
        for tip in tips {
            let mut commit = self.repository.find_commit(Oid::from_str(tip).ok()?).ok()?;
            let mut way = Vec::new();
            let place = loop {
                if let Some(place) = passed.get(&commit.id()) {
                    break *place;
                }
                if Instant::now() > deadline {
                    return None;
                }
                way.push(commit.id());
                match self.parent_with_it(&commit, files, has_it)? {
                    Some(parent) => commit = parent,
                    None => {
                        found.push(self.describe(&commit));
                        break found.len() - 1;
                    }
                }
            };
            passed.extend(way.into_iter().map(|it| (it, place)));
            found[place].tips.insert((*tip).to_owned());
        }
        found.sort_by(|one, other| (one.date, &one.commit).cmp(&(other.date, &other.commit)));
        Some(found)
    }

    fn parent_with_it(
        &self,
        commit: &Commit<'_>,
        files: &[&String],
        has_it: &mut dyn FnMut(&str) -> Option<bool>,
    ) -> Option<Option<Commit<'_>>> {
        let own = entries(commit, files)?;
        let mut differing = Vec::new();
        for id in commit.parent_ids() {
            let parent = self.repository.find_commit(id).ok()?;
            let theirs = entries(&parent, files)?;
            if theirs == own {
                return Some(Some(parent));
            }
            // Without its first file, a parent cannot have it.
            if theirs.first() != Some(&None) || own.first() == Some(&None) {
                differing.push(parent);
            }
        }
        for parent in differing {
            if has_it(&parent.id().to_string())? {
                return Some(Some(parent));
            }
        }
        Some(None)
    }

    fn describe(&self, commit: &Commit<'_>) -> Introduction {
        let author = commit.author();
        let text = |bytes: &[u8]| {
            String::from_utf8_lossy(bytes)
                .chars()
                .take(MOST_CHARACTERS)
                .collect()
        };
        Introduction {
            commit: commit.id().to_string(),
            author: text(author.name_bytes()),
            email: text(author.email_bytes()),
            date: Timestamp::from_second(author.when().seconds()).ok(),
            subject: text(commit.summary_bytes().unwrap_or_default()),
            or_earlier: commit.parent_count() == 0 && self.repository.is_shallow(),
            tips: HashSet::new(),
        }
    }
}

/// The id and the mode of each file, where the commit has it.
fn entries(commit: &Commit<'_>, files: &[&String]) -> Option<Vec<Option<(Oid, i32)>>> {
    let tree = commit.tree().ok()?;
    let entry = |file: &&String| tree.get_path(&path::to_native(file)).ok();
    Some(
        files
            .iter()
            .map(|file| entry(file).map(|it| (it.id(), it.filemode())))
            .collect(),
    )
}
