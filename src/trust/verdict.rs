//! Sets what a scan found beside the user's decisions and the machine's policies.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Serialize;

use super::items::ItemState;
use super::judged::Judged;
use crate::policy::Violation;
use crate::store::Standing;

/// What the decision needs to know of a scan.
pub struct Scanned<'a> {
    /// The checkout or linked worktree.
    pub root: &'a str,
    pub digest: &'a str,
    /// For each item, whether the agent at hand loads it.
    pub in_scope: Vec<bool>,
    /// It is an agent's own folder, or lies in one. To find nothing there says little.
    pub is_agents_own: bool,
    pub violations: &'a [Violation],
    /// The policy that approves this digest for everyone.
    pub trusted_by: Option<String>,
    /// The places of the items that an advisory names, and that the user has not trusted since.
    pub suspects: Vec<usize>,
}

#[derive(Debug, PartialEq)]
pub struct Verdict {
    pub status: Status,
    /// When the user approved this very digest.
    pub approved_at: Option<Timestamp>,
    pub denied_at: Option<Timestamp>,
    /// The policy that approves this digest for everyone.
    pub trusted_by: Option<String>,
    /// Something was added, changed or removed that no decision covers. The status alone does not
    /// tell, since a refusal holds with or without changes.
    pub has_changes: bool,
    pub in_scope: Vec<bool>,
    pub judged: Judged,
    /// See [`Scanned::suspects`].
    pub suspects: Vec<usize>,
    /// The places of the items that a policy keeps out of every launch.
    pub blocked_by_policy: BTreeSet<usize>,
}

impl Verdict {
    /// The places in the manifest of the items in scope whose state fits.
    pub fn items(&self, fits: impl Fn(ItemState) -> bool) -> Vec<usize> {
        let is_wanted = |index: &usize| self.in_scope[*index] && fits(self.judged.states[*index]);
        (0..self.in_scope.len()).filter(is_wanted).collect()
    }

    /// Whether anything is trusted only on another's word.
    pub fn has_vouched(&self) -> bool {
        !self.judged.vouched_losses.is_empty()
            || self
                .judged
                .vouchers
                .keys()
                .any(|it| self.judged.trusted_through(*it).is_some())
    }

    /// Whether anything passes only because it is followed.
    pub fn has_followed(&self) -> bool {
        !self.items(|it| it == ItemState::Followed).is_empty()
            || !self.judged.followed_losses.is_empty()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// A policy approved this digest, or each item is trusted or followed.
    Trusted,
    /// Nothing is pinned, and no removal waits for approval.
    Empty,
    /// The user has approved nothing in this checkout.
    Unapproved,
    /// The user approved this checkout, but in another state.
    Changed,
    /// Nothing waits for an answer, but an item that the user or a policy blocked is still on the disk.
    Restricted,
    /// The user refused this checkout, whatever is in it.
    Denied,
    /// A policy forbids something in it, and no approval can override that.
    AgainstPolicy,
}

impl Status {
    /// Whether an agent may start without a question.
    pub fn passes(self) -> bool {
        matches!(self, Self::Trusted | Self::Empty)
    }
}

/// `judge` is told whether the user has approved the digest. It takes time, so it is called only if needed.
pub fn decide(
    scanned: Scanned<'_>,
    standing: &Standing<'_>,
    judge: impl FnOnce(bool) -> Judged,
) -> Verdict {
    let approved_at = standing.approved_at(scanned.digest);
    let is_approved = approved_at.is_some() || scanned.trusted_by.is_some();
    let mut judged = if approved_at.is_some() && standing.blocked.is_empty() {
        Judged::all(ItemState::Trusted, scanned.in_scope.len())
    } else {
        judge(approved_at.is_some())
    };
    for index in &scanned.suspects {
        if matches!(
            judged.states[*index],
            ItemState::Trusted | ItemState::Followed
        ) {
            judged.states[*index] = ItemState::New;
        }
        judged.vouchers.remove(index);
    }
    let enforced = scanned
        .violations
        .iter()
        .filter(|it| it.blocks() && !it.refuses());
    let blocked_by_policy: BTreeSet<usize> = enforced.flat_map(|it| it.items.clone()).collect();
    for index in &blocked_by_policy {
        judged.states[*index] = ItemState::Blocked;
    }
    let mut verdict = Verdict {
        blocked_by_policy,
        suspects: scanned.suspects,
        status: Status::Trusted,
        approved_at,
        denied_at: standing.denied_at(scanned.root),
        trusted_by: scanned.trusted_by,
        has_changes: false,
        in_scope: scanned.in_scope,
        judged,
    };
    let has_answers = !standing.answers.is_empty();
    verdict.has_changes = !verdict.items(ItemState::is_undecided).is_empty()
        || !verdict.judged.lost.is_empty()
        || verdict.judged.is_blind
        || scanned.is_agents_own && !is_approved && !has_answers;

    verdict.status = if scanned.violations.iter().any(Violation::refuses) {
        Status::AgainstPolicy
    } else if verdict.denied_at.is_some() {
        Status::Denied
    } else if verdict.has_changes && has_answers {
        Status::Changed
    } else if verdict.has_changes {
        Status::Unapproved
    } else if !verdict.items(|it| it == ItemState::Blocked).is_empty() {
        Status::Restricted
    } else if !verdict.in_scope.contains(&true) && !scanned.is_agents_own {
        Status::Empty
    } else {
        Status::Trusted
    };
    verdict
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::{Action, Mode};

    const DIGEST: &str = "sha256:1111111111111111111111111111111111111111111111111111111111111111";

    /// The status of a checkout with one item, which is in `state` unless the digest is approved.
    fn status(standing: &Standing<'_>, violations: &[Violation], state: ItemState) -> Status {
        let scanned = Scanned {
            root: "/widget",
            digest: DIGEST,
            in_scope: vec![true],
            is_agents_own: false,
            violations,
            trusted_by: None,
            suspects: Vec::new(),
        };
        let judge = |_| Judged {
            states: vec![state],
            ..Judged::default()
        };
        decide(scanned, standing, judge).status
    }

    fn approving() -> Standing<'static> {
        let mut standing = Standing::default();
        standing.approved.push((DIGEST, Timestamp::UNIX_EPOCH));
        standing
    }

    fn denying() -> Standing<'static> {
        let mut standing = Standing::default();
        standing.denied = Some(Timestamp::UNIX_EPOCH);
        standing
    }

    fn violation(mode: Mode) -> [Violation; 1] {
        [Violation {
            file: "AGENTS.md".to_owned(),
            line: 1,
            message: String::new(),
            rule: "deny kind = instructions".to_owned(),
            policy: "policy.toml".to_owned(),
            policy_line: 2,
            reason: None,
            mode,
            action: Action::Refuse,
            exception: None,
            items: Vec::new(),
        }]
    }

    #[test]
    fn the_status_follows_the_items() {
        for (state, expected) in [
            (ItemState::New, Status::Unapproved),
            (ItemState::Trusted, Status::Trusted),
            (ItemState::Followed, Status::Trusted),
            (ItemState::Blocked, Status::Restricted),
        ] {
            assert_eq!(status(&Standing::default(), &[], state), expected);
        }
        assert_eq!(status(&approving(), &[], ItemState::New), Status::Trusted);
    }

    #[test]
    fn an_enforced_violation_overrides_the_user_and_a_warning_does_not() {
        for standing in [approving(), denying(), Standing::default()] {
            assert_eq!(
                status(&standing, &violation(Mode::Enforce), ItemState::New),
                Status::AgainstPolicy
            );
        }
        assert_eq!(
            status(&approving(), &violation(Mode::Warn), ItemState::New),
            Status::Trusted
        );
    }
}
