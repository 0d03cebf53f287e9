//! What the user has decided about one checkout and its linked worktrees: a log, the oldest first.
//!
//! Nothing is ever taken out of the log. To undo a decision is to add one that says so. Unknown
//! fields are refused, so that a damaged key cannot lift a denial or a block.

use std::collections::BTreeSet;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::files::Stored;
use crate::manifest::Profile;
use crate::tree::checkout::{self, Checkout};
use crate::tree::path;

#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    pub path: String,
    pub decisions: Vec<Decision>,
    /// Of the file that it was read from. It is empty if there was none.
    #[serde(skip)]
    pub hash: String,
}

impl Stored for Record {
    /// Version 2 is this one without [`What::Passed`] and [`Vouched`].
    const VERSION: u64 = 3;
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    /// Counted from 1.
    pub number: usize,
    pub at: Timestamp,
    /// The checkout or linked worktree in which it was taken.
    pub root: String,
    pub branch: Option<String>,
    pub commit: Option<String>,
    pub what: What,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub enum What {
    Answered(Box<Answer>),
    /// Nobody was asked, since others vouched for what the user had not trusted. It is kept so that a
    /// later change can be shown as one, and a lost guard noticed.
    Passed(Box<Answer>),
    /// An approval from a version 1 record. It names a whole checkout, and no item.
    ApprovedDigest(String),
    /// The checkout and all its worktrees are refused, and nothing decided earlier counts.
    Denied,
    /// Only the linked worktree in which this was decided is refused.
    DeniedWorktree,
    LiftedWorktreeDenial,
    /// An agent changed these followed instructions in a gated session, and nobody accepted that.
    Held(Hold),
    Undid(usize),
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hold {
    /// Later edits to these in the same worktree build on the agent's.
    pub files: BTreeSet<String>,
    /// The hash of each text that it wrote, which is held under any name and in any worktree.
    pub contents: BTreeSet<String>,
}

/// The answers to one review, or to one command.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    /// Of the checkout. It also names the snapshot.
    pub digest: String,
    /// Every item was trusted afterwards, so the digest is approved as a whole.
    pub is_whole: bool,
    pub lifts_denial: bool,
    pub trusted: Vec<Profile>,
    /// Items that an earlier decision covered without naming them, as by a whole digest.
    pub carried: Vec<Profile>,
    /// Items that passed on another's word. The user has not trusted them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub vouched: Vec<Vouched>,
    /// Guards whose loss passed on a signer's word. They stay watched, in case that signer is removed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub vouched_losses: Vec<Vouched>,
    pub blocked: Vec<Profile>,
    /// The digests with which the items were blocked that this trusts after all.
    pub unblocked: Vec<String>,
    pub follow: Option<Follow>,
    pub accepted_losses: Vec<Profile>,
    /// The trusted items whose loss would ask from now on, by their [`short_digest`].
    pub watched: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Vouched {
    pub profile: Profile,
    /// The signer's name, or the policy's file.
    pub who: String,
    pub ground: Ground,
}

/// The entry in a policy on which an item passes. It passes only for as long as that is there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ground {
    /// `[[trust]] digest`, with that digest.
    Checkout(String),
    /// `[[trust]] item`, with that digest.
    Item(String),
    /// `[[signer]]`, with the fingerprint of its key.
    Signer(String),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Follow {
    /// The whole name of the remote's default branch, if there was one.
    pub branch: Option<String>,
    pub covers: Covers,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Covers {
    /// Every trusted item that can be followed, and new prose.
    Everything,
    /// The same, as far as these agents load it.
    Agents(Vec<String>),
    /// The items with these digests, and their later versions.
    Items(Vec<String>),
}

/// Each answer lists many items, and half a digest is plenty to find one again.
pub fn short_digest(digest: &str) -> &str {
    let hash = digest.trim_start_matches("sha256:");
    hash.get(..32).unwrap_or(hash)
}

impl Decision {
    /// One that is taken now. The store numbers it.
    pub fn new(checkout: &Checkout, what: What) -> Self {
        let head = checkout::head(&checkout.root);
        Self {
            number: 0,
            at: Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default(),
            root: path::from_native(&checkout.root),
            branch: head.branch,
            commit: head.commit,
            what,
        }
    }

    /// The digest under which its text is kept, if any is.
    pub fn snapshot_digest(&self) -> Option<&str> {
        match &self.what {
            What::ApprovedDigest(digest) => Some(digest),
            _ => Some(&self.answer()?.digest),
        }
    }

    pub fn answer(&self) -> Option<&Answer> {
        match &self.what {
            What::Answered(answer) | What::Passed(answer) => Some(answer),
            _ => None,
        }
    }

    /// Whether it only notes that the checkout passed on others' word.
    pub fn is_a_pass(&self) -> bool {
        matches!(self.what, What::Passed(_))
    }

    pub fn is_from_version_1(&self) -> bool {
        matches!(self.what, What::ApprovedDigest(_))
    }
}

impl Record {
    pub fn identity(&self) -> PathBuf {
        path::to_native(&self.path)
    }

    pub fn is_missing(&self) -> bool {
        is_missing(&self.path)
    }

    /// The number of the decision that took this one back, if any has.
    pub fn undone_by(&self, number: usize) -> Option<usize> {
        let mut later = self.decisions.iter().skip(number);
        later
            .find(|it| matches!(it.what, What::Undid(undone) if undone == number))
            .map(|it| it.number)
    }
}

/// A folder that merely cannot be reached, as on a locked disk, is not missing.
pub fn is_missing(folder: &str) -> bool {
    path::to_native(folder)
        .symlink_metadata()
        .is_err_and(|cause| cause.kind() == std::io::ErrorKind::NotFound)
}
