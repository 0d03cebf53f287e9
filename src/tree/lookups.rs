//! What an analysis has asked of a tree, so that it need not be done again for a tree that answers alike.
//!
//! A [`Recording`](super::Recording) tells whether one checkout is wholly as it was. This is finer:
//! of a folder in which one name was looked up, only that name counts. So two branches that differ
//! in other files share an analysis.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use sha2::{Digest, Sha256};

use super::folder::Asked;
use super::{Skip, Tracking, Tree, hex};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Question {
    File(String),
    Link(String),
    Tracking(String),
    Submodule(String),
    /// Whether a path leads back into the root: an absolute one, or one that climbs out of the root.
    Absolute(String),
    Climbing(String),
}

/// Each question, with a hash of its answer.
#[derive(Default)]
pub struct Lookups {
    /// A folder comes before those in it.
    folders: BTreeMap<String, (Asked, String)>,
    others: BTreeMap<Question, Option<String>>,
}

/// A SHA-256 of any value, which holds within one run of this program.
pub fn hash_of(value: &impl Hash) -> String {
    struct Adapter(Sha256);
    impl Hasher for Adapter {
        fn write(&mut self, bytes: &[u8]) {
            self.0.update(bytes);
        }
        fn finish(&self) -> u64 {
            0
        }
    }
    let mut adapter = Adapter(Sha256::new());
    value.hash(&mut adapter);
    hex(&adapter.0.finalize())
}

impl Tree<'_> {
    /// Each folder that the survey left out, with the reason, and whether it has been looked into.
    pub fn left_out(&self) -> Vec<(&String, Skip, bool)> {
        let skipped = self.skipped.iter();
        skipped
            .map(|(folder, reason)| (folder, *reason, self.was_entered(folder)))
            .collect()
    }

    /// From now on.
    pub fn note_lookups(&self) {
        self.lookups_noted.replace(Some(Lookups::default()));
    }

    /// `answer` is worked out only while lookups are noted.
    pub(super) fn note(
        &self,
        question: impl FnOnce() -> Question,
        answer: impl FnOnce() -> Option<String>,
    ) {
        if self.is_noting() {
            let (question, answer) = (question(), answer());
            if let Some(noted) = &mut *self.lookups_noted.borrow_mut() {
                noted.others.entry(question).or_insert(answer);
            }
        }
    }

    pub(super) fn note_by_asking(&self, question: impl Fn() -> Question) {
        self.note(&question, || self.answer(&question()));
    }

    pub(super) fn is_noting(&self) -> bool {
        self.lookups_noted.borrow().is_some()
    }

    pub fn take_lookups(&self) -> Lookups {
        let mut lookups = self.lookups_noted.take().unwrap_or_default();
        for (path, folder) in self.folders.borrow().iter() {
            if let Some(asked) = folder.take_asked() {
                let answer = hash_of(&folder.part(&asked));
                lookups.folders.insert(path.clone(), (asked, answer));
            }
        }
        lookups
    }

    /// The folders go first, so that a file is read only if it is there, and is one.
    pub fn answers_alike(&self, lookups: &Lookups) -> bool {
        let lists_alike = |(path, (asked, answer)): (&String, &(Asked, String))| {
            let known = self.folders.borrow().get(path).cloned();
            let folder = known.or_else(|| self.source.list(path).ok().map(Rc::new));
            folder.is_some_and(|it| hash_of(&it.part(asked)) == *answer)
        };
        let is_alike = |(question, answer): (&Question, &Option<String>)| {
            answer.is_some() && self.answer(question) == *answer
        };
        // What a worktree borrows from its main checkout goes by that one's place on the disk.
        self.main_location.is_none()
            && lookups.folders.iter().all(lists_alike)
            && lookups.others.iter().all(is_alike)
    }

    /// Nothing on an error. It leaves no trace in the tree.
    fn answer(&self, question: &Question) -> Option<String> {
        Some(match question {
            Question::File(file) => match self.source.content_id(file) {
                Some(id) => id,
                None => self.source.read(file).ok()?.fingerprint(),
            },
            Question::Link(link) => self.source.read_link(link).ok()?,
            Question::Tracking(folder) => match self.source.tracking(folder) {
                Tracking::All => "all".to_owned(),
                Tracking::Unknown => "unknown".to_owned(),
                Tracking::Only(files) => hash_of(&BTreeSet::from_iter(files)),
            },
            Question::Submodule(folder) => hash_of(&self.source.submodule_commit(folder)),
            Question::Absolute(reference) => hash_of(&self.reenter("", reference)),
            Question::Climbing(reference) => hash_of(&self.reenter(&self.location, reference)),
        })
    }
}
