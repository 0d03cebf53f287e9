//! Signed reviews, which travel with the repository in `trustcheck.reviews/`.
//!
//! The files are as hostile as the rest of it. One counts only if its signature is good for the key
//! of a signer whom a policy names. A signature is verified when an item first needs it.

mod folder;
mod privacy;
mod signing;
mod statement;
mod stored;

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;
use std::path::Path;

use serde::Serialize;
use ssh_key::HashAlg;

pub use privacy::reason_to_withhold;
pub use signing::{Written, sign};
pub use statement::Statement;
pub use stored::stored_digests;

use self::folder::Signed;
use crate::detect::Catalog;
use crate::graph::Inventory;
use crate::policy::{self, Policy, Signer};
use crate::tree::Source;

pub const FOLDER: &str = crate::detect::REVIEWS_FOLDER;
/// A signature that the same key made for git, or for anything else, is no review.
const NAMESPACE: &str = "trustcheck-review";
const NO_REVIEW: &str = "is no review";
/// Verifying takes time, and forgeries cost their maker nothing.
const MOST_FORGERIES: usize = 100;

#[derive(Default)]
pub struct Reviews {
    signers: Vec<Signer>,
    /// The latest first.
    reviews: Vec<Review>,
    /// For each item's digest, the places of the reviews that name it.
    by_item: HashMap<String, Vec<usize>>,
    unreadable: Vec<Rejection>,
    forgeries: Cell<usize>,
    /// See [`stored_digests`].
    stored: HashMap<String, String>,
}

struct Review {
    signed: Signed,
    /// The place of its signer, or why it grants nothing.
    outcome: OnceCell<Result<usize, String>>,
}

/// A review that counts.
pub struct Valid<'a> {
    pub file: &'a str,
    pub statement: &'a Statement,
    pub signer: &'a Signer,
}

/// A file in the folder that grants nothing.
#[derive(Clone, Serialize)]
pub struct Rejection {
    pub file: String,
    /// Completes a sentence that starts with the file's name.
    pub problem: String,
}

impl Rejection {
    fn new(file: &str, problem: &str) -> Self {
        Self {
            file: file.to_owned(),
            problem: problem.to_owned(),
        }
    }
}

impl Reviews {
    /// The signers of `policies` count, so none of them may be the repository's own.
    pub fn read(source: &dyn Source, policies: &[Policy]) -> Self {
        let (signed, unreadable) = folder::read(source);
        let mut all = Self {
            unreadable,
            ..Self::default()
        };
        all.signers = policies.iter().flat_map(|it| it.signers.clone()).collect();
        // Of two entries for one key, the stricter is found first.
        all.signers.sort_by_key(|it| it.with_gaps);
        for (place, signed) in signed.into_iter().enumerate() {
            for digest in &signed.statement.items {
                all.by_item.entry(digest.clone()).or_default().push(place);
            }
            all.reviews.push(Review {
                signed,
                outcome: OnceCell::new(),
            });
        }
        all
    }

    /// Lets the items on a disk count as git stores them, where a checkout has converted them.
    pub fn for_disk(
        mut self,
        root: &Path,
        inventory: &Inventory,
        policies: &[Policy],
        catalog: &Catalog,
    ) -> Self {
        let needs_names = !self.is_empty() || policies.iter().any(Policy::names_items);
        if needs_names && stored::may_be_converted(inventory) {
            self.stored = stored_digests(root, inventory, catalog);
        }
        self
    }

    pub fn is_empty(&self) -> bool {
        self.reviews.is_empty()
    }

    /// The digests by which a review or a policy may know an item.
    pub fn names_of<'a>(&'a self, digest: &'a str) -> impl Iterator<Item = &'a str> {
        let stored = self.stored.get(digest).map(String::as_str);
        [digest]
            .into_iter()
            .chain(stored.filter(|it| *it != digest))
    }

    pub fn of_item<'a>(&'a self, digest: &'a str) -> impl Iterator<Item = Valid<'a>> {
        self.naming(digest)
            .filter_map(|it| self.valid(&self.reviews[it]))
    }

    /// A review that lets a guard go. `present` has the digests of the items that are here.
    pub fn of_removal<'a>(&'a self, digest: &str, present: &[&str]) -> Option<Valid<'a>> {
        let is_here = |wanted: &String| {
            present
                .iter()
                .any(|it| self.names_of(it).any(|name| name == wanted))
        };
        let lets_go = |it: &&Review| {
            it.signed
                .statement
                .gone
                .get(digest)
                .is_some_and(|successors| successors.iter().all(is_here))
        };
        self.reviews
            .iter()
            .filter(lets_go)
            .find_map(|it| self.valid(it))
    }

    /// Whether any file here, valid or not, has published this digest.
    pub fn mentions(&self, digest: &str) -> bool {
        self.by_item.contains_key(digest)
    }

    /// Tells policies how git stores the items, so that a deny holds wherever a review does.
    pub fn annotate(&self, inventory: &mut Inventory) {
        inventory.stored_digests.clone_from(&self.stored);
    }

    /// The reviews that name these items in vain, and then the files that are no reviews.
    pub fn rejections<'a>(&'a self, digests: impl Iterator<Item = &'a str>) -> Vec<Rejection> {
        let mut places: Vec<usize> = digests.flat_map(|it| self.naming(it)).collect();
        places.sort_unstable();
        places.dedup();
        let mut rejections = Vec::new();
        for review in places.into_iter().map(|it| &self.reviews[it]) {
            if let Err(problem) = self.outcome(review) {
                rejections.push(Rejection::new(&review.signed.file, problem));
            }
        }
        rejections.extend(self.unreadable.iter().cloned());
        rejections
    }

    fn naming<'a>(&'a self, digest: &'a str) -> impl Iterator<Item = usize> {
        self.names_of(digest)
            .filter_map(|it| self.by_item.get(it))
            .flatten()
            .copied()
    }

    fn valid<'a>(&'a self, review: &'a Review) -> Option<Valid<'a>> {
        let signer = &self.signers[*self.outcome(review).as_ref().ok()?];
        Some(Valid {
            file: &review.signed.file,
            statement: &review.signed.statement,
            signer,
        })
    }

    fn outcome<'a>(&self, review: &'a Review) -> &'a Result<usize, String> {
        review.outcome.get_or_init(|| self.verify(&review.signed))
    }

    fn verify(
        &self,
        Signed {
            statement,
            signature,
            ..
        }: &Signed,
    ) -> Result<usize, String> {
        // The key inside the signature only tells which of the signers' keys to try.
        let claimed = signature.public_key();
        let Some(place) = self
            .signers
            .iter()
            .position(|it| it.key.key_data() == claimed)
        else {
            return Err(format!(
                "is signed by a key that is no signer's, {}",
                claimed.fingerprint(HashAlg::Sha256)
            ));
        };
        if statement.expires < policy::today() {
            return Err(format!("expired after {}", statement.expires));
        }
        if self.forgeries.get() >= MOST_FORGERIES {
            return Err("was not verified, since too many beside it are forged".to_owned());
        }
        let signer = &self.signers[place];
        if signer
            .key
            .verify(NAMESPACE, statement.render().as_bytes(), signature)
            .is_err()
        {
            self.forgeries.set(self.forgeries.get() + 1);
            return Err(format!(
                "is forged or was altered: {} did not sign it",
                signer.who
            ));
        }
        Ok(place)
    }
}
