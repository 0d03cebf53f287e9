//! Decides whether a checkout is trusted.
//!
//! [`decide`] sets what a scan found beside the user's decisions and the machine's policies. It
//! reads no file and knows no terminal. A check, the git hook, a launch, `diff` and `status` all
//! act on its [`Verdict`], so they cannot disagree.

mod items;

pub use items::{JudgedItem, all_trusted, judge_items};

use jiff::Timestamp;
use serde::Serialize;

use crate::policy::{Policy, Violation};
use crate::store::Record;

/// What the decision needs to know of a scan.
pub struct Scanned<'a> {
    pub digest: &'a str,
    pub pinned_files: usize,
    /// It is an agent's own folder, or lies in one. To find nothing there says little.
    pub is_agents_own: bool,
    pub violations: &'a [Violation],
}

#[derive(Debug, PartialEq, Eq)]
pub struct Verdict {
    pub status: Status,
    /// When the user approved this very digest.
    pub approved_at: Option<Timestamp>,
    /// The policy that approves this digest for everyone.
    pub trusted_by: Option<String>,
    /// Something was added, changed or removed that no approval covers. The status alone does not
    /// tell, since a refusal holds with or without changes.
    pub has_changes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// The user or a policy approved this digest.
    Trusted,
    /// Nothing is pinned, and no removal waits for approval.
    Empty,
    /// The user has approved nothing in this checkout.
    Unapproved,
    /// The user approved this checkout, but in another state.
    Changed,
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

/// `policies` must be the system's and the user's only, since a repository cannot approve itself.
pub fn decide(scanned: &Scanned<'_>, record: &Record, policies: &[Policy]) -> Verdict {
    let approved_at = record.approval(scanned.digest).map(|approval| approval.at);
    let trusted_by = policies
        .iter()
        .find(|policy| policy.trusted.iter().any(|digest| digest == scanned.digest))
        .map(|policy| policy.origin.clone());
    let is_approved = approved_at.is_some() || trusted_by.is_some();
    let is_empty = scanned.pinned_files == 0 && !scanned.is_agents_own;
    let has_approvals = !record.approved.is_empty();
    // Losing the last pinned file is a change like any other, because that file may have been a guard.
    let has_changes = !is_approved && (!is_empty || has_approvals);

    let status = if scanned.violations.iter().any(Violation::blocks) {
        Status::AgainstPolicy
    } else if record.denied.is_some() {
        Status::Denied
    } else if has_changes && has_approvals {
        Status::Changed
    } else if has_changes {
        Status::Unapproved
    } else if is_empty {
        Status::Empty
    } else {
        Status::Trusted
    };
    Verdict {
        status,
        approved_at,
        trusted_by,
        has_changes,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detect::Catalog;
    use crate::policy::{self, Mode};
    use crate::store::Approval;

    const WITH_FILES: Scanned<'_> = Scanned {
        digest: "sha256:1111111111111111111111111111111111111111111111111111111111111111",
        pinned_files: 2,
        is_agents_own: false,
        violations: &[],
    };
    const WITHOUT_FILES: Scanned<'_> = Scanned {
        digest: "sha256:0000000000000000000000000000000000000000000000000000000000000000",
        pinned_files: 0,
        is_agents_own: false,
        violations: &[],
    };

    fn approving(digests: &[&str]) -> Record {
        let mut record = Record::default();
        for digest in digests {
            record.approved.push(Approval {
                digest: digest.to_string(),
                at: Timestamp::UNIX_EPOCH,
            });
        }
        record
    }

    fn denying() -> Record {
        Record {
            denied: Some(Timestamp::UNIX_EPOCH),
            ..Record::default()
        }
    }

    fn policy_trusting(digest: &str) -> Policy {
        let text = format!("version = 1\n[[trust]]\ndigest = \"{digest}\"\n");
        policy::parse("policy.toml", &text, &Catalog::load(None).unwrap()).unwrap()
    }

    fn violation(mode: Mode) -> Violation {
        Violation {
            file: "AGENTS.md".to_owned(),
            line: 1,
            message: String::new(),
            rule: "deny kind = instructions".to_owned(),
            policy: "policy.toml".to_owned(),
            policy_line: 2,
            reason: None,
            mode,
            exception: None,
        }
    }

    #[test]
    fn the_status_follows_the_approvals() {
        let (files, no_files) = (WITH_FILES.digest, WITHOUT_FILES.digest);
        let cases: [(Scanned<'_>, &[&str], Status); 7] = [
            (WITH_FILES, &[], Status::Unapproved),
            (WITH_FILES, &[files], Status::Trusted),
            (WITH_FILES, &[files, "a later one"], Status::Trusted),
            (WITH_FILES, &[no_files], Status::Changed),
            (WITHOUT_FILES, &[], Status::Empty),
            (WITHOUT_FILES, &[files], Status::Changed),
            (WITHOUT_FILES, &[files, no_files], Status::Empty),
        ];
        for (scanned, approved, status) in cases {
            let verdict = decide(&scanned, &approving(approved), &[]);
            assert_eq!(verdict.status, status, "{approved:?}");
            assert_eq!(verdict.has_changes, !status.passes(), "{approved:?}");
            assert_eq!(
                verdict.approved_at.is_some(),
                approved.contains(&scanned.digest)
            );
        }
    }

    #[test]
    fn a_policy_approves_only_the_digest_that_it_names() {
        let policies = [policy_trusting(WITH_FILES.digest)];
        let expected = Verdict {
            status: Status::Trusted,
            approved_at: None,
            trusted_by: Some("policy.toml".to_owned()),
            has_changes: false,
        };
        assert_eq!(decide(&WITH_FILES, &Record::default(), &policies), expected);
        let other = Scanned {
            digest: "another",
            ..WITH_FILES
        };
        assert_eq!(
            decide(&other, &Record::default(), &policies).status,
            Status::Unapproved
        );
    }

    #[test]
    fn a_denial_holds_when_a_policy_approves_or_nothing_is_pinned() {
        let policies = [policy_trusting(WITH_FILES.digest)];
        for scanned in [WITH_FILES, WITHOUT_FILES] {
            assert_eq!(
                decide(&scanned, &denying(), &policies).status,
                Status::Denied
            );
        }
    }

    #[test]
    fn an_enforced_violation_overrides_the_user_and_a_warning_does_not() {
        let approved = approving(&[WITH_FILES.digest]);
        let enforced = Scanned {
            violations: &[violation(Mode::Enforce)],
            ..WITH_FILES
        };
        for record in [&approved, &denying(), &Record::default()] {
            assert_eq!(decide(&enforced, record, &[]).status, Status::AgainstPolicy);
        }
        let warned = Scanned {
            violations: &[violation(Mode::Warn)],
            ..WITH_FILES
        };
        assert_eq!(decide(&warned, &approved, &[]).status, Status::Trusted);
    }
}
