//! One scan of a checkout or a commit, before it is set beside the user's decisions.

use std::cell::OnceCell;
use std::rc::Rc;

use crate::graph::Inventory;
use crate::manifest::{self, Profile, Snapshot};
use crate::policy::{self, Policy, Violation};
use crate::reviews::{Rejection, Reviews};
use crate::trust::Subject;

pub struct Scan {
    pub inventory: Inventory,
    pub digest: String,
    /// Of the system's and the user's policy. The repository's own has no say in whether it is trusted.
    pub violations: Vec<Violation>,
    /// The pinned files that lie in the main checkout of this linked worktree.
    pub from_main_checkout: Vec<String>,
    /// The name of the agent whose own folder this is, or lies in.
    pub owner: Option<String>,
    pub subject: Subject,
    pub reviews: Rc<Reviews>,
    // These take time, and a digest that is approved as a whole needs neither.
    snapshot: OnceCell<Snapshot>,
    profiles: OnceCell<Vec<Profile>>,
}

impl Scan {
    pub fn new(mut inventory: Inventory, policies: &[Policy], reviews: Rc<Reviews>) -> Self {
        reviews.annotate(&mut inventory);
        let mut violations = policy::judge(policies, &inventory, policy::today());
        violations.retain(|violation| !violation.is_excused());
        Self {
            digest: manifest::digest(&inventory),
            inventory,
            violations,
            from_main_checkout: Vec::new(),
            owner: None,
            subject: Subject::Disk,
            reviews,
            snapshot: OnceCell::new(),
            profiles: OnceCell::new(),
        }
    }

    pub fn snapshot(&self) -> &Snapshot {
        self.snapshot.get_or_init(|| Snapshot::new(&self.inventory))
    }

    /// The files among the reviews that grant nothing, but for those whose items another review covers.
    pub fn rejected_reviews(&self) -> Vec<Rejection> {
        let digests = self.inventory.items.iter().map(|it| it.digest.as_str());
        self.reviews
            .rejections(digests.filter(|it| self.reviews.of_item(it).next().is_none()))
    }

    /// One for each item.
    pub fn profiles(&self) -> &[Profile] {
        self.profiles
            .get_or_init(|| manifest::profiles(&self.inventory, &self.snapshot().manifest))
    }
}
