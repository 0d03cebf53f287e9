//! Breaches of policy, in each format.

use super::markdown::{self, code};
use super::sarif::{self, Alert, Rule};
use super::words::count;
use super::{Fit, Line, Tone};
use crate::policy::{LOCK_RULE, REVIEW_RULE, Violation};

const DENY: Rule<'_> = Rule {
    id: "policy-deny",
    summary: "Agent configuration that a policy denies",
    explanation: "A [[deny]] in a policy file selects this, and no exception in that file covers it.",
    remedy: "Remove it, or ask the policy's owner for an exception.",
};
const LOCK: Rule<'_> = Rule {
    id: "policy-require-lock",
    summary: "trustcheck.lock is missing or out of date",
    explanation: "A policy requires a lock, so that each change to agent configuration shows in review.",
    remedy: "Run `trustcheck lock` and commit the result.",
};

const REVIEW: Rule<'_> = Rule {
    id: "policy-require-review",
    summary: "Agent configuration that no signer has reviewed",
    explanation: "A policy requires a signed review of every item, and trustcheck.reviews holds no valid one for this.",
    remedy: "Ask a reviewer to run `trustcheck sign`, and commit the file that it writes.",
};

/// At most `most` of those that no exception covers, the blocking ones first.
pub fn text(violations: &[Violation], most: usize, width: usize) -> Vec<Line> {
    let mut open: Vec<&Violation> = unexcused(violations).collect();
    open.sort_by_key(|violation| !violation.blocks());
    let fit = Fit {
        width,
        lines: 6,
        indent: 2,
    };
    let mut lines = Vec::new();
    for violation in open.iter().take(most) {
        let lead = if violation.refuses() {
            Line::of(Tone::Bad, "denied: ")
        } else if violation.blocks() {
            Line::of(Tone::Bad, "blocked: ")
        } else {
            Line::of(Tone::Warn, "warning: ")
        };
        lines.extend(lead.wrap(Tone::Place, &place(violation), fit));
        lines.extend(Line::indented(2).wrap(Tone::Plain, &violation.message, fit));
        lines.extend(Line::indented(2).wrap(Tone::Dim, &source(violation), fit));
        for remark in remarks(violation) {
            lines.extend(Line::indented(2).wrap(Tone::Strong, &remark, fit));
        }
    }
    if open.len() > most {
        lines.push(Line::of(
            Tone::Dim,
            &format!(
                "{} more; `trustcheck policy check` lists all.",
                open.len() - most
            ),
        ));
    }
    lines
}

/// `2 violations, 1 warning, 1 excused violation`.
pub fn tally(violations: &[Violation]) -> String {
    let blocking = violations
        .iter()
        .filter(|violation| violation.blocks())
        .count();
    let open = unexcused(violations).count();
    let counts = [
        (blocking, "violation"),
        (open - blocking, "warning"),
        (violations.len() - open, "excused violation"),
    ];
    let parts: Vec<String> = counts
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, noun)| count(*number, noun))
        .collect();
    if parts.is_empty() {
        "no violations".to_owned()
    } else {
        parts.join(", ")
    }
}

pub fn markdown(violations: &[Violation]) -> String {
    let item = |violation: &Violation| {
        let details = [violation.message.clone(), source(violation)]
            .into_iter()
            .chain(remarks(violation));
        let details: String = details
            .map(|detail| format!("  - {}\n", code(&detail)))
            .collect();
        format!("- {}\n{details}", code(&place(violation)))
    };
    let (blocking, warnings): (Vec<_>, Vec<_>) =
        unexcused(violations).partition(|violation| violation.blocks());
    format!("### Agent policy: {}\n", tally(violations))
        + &markdown::section("Denied", blocking.into_iter().map(item))
        + &markdown::section("Warnings", warnings.into_iter().map(item))
}

pub fn sarif(violations: &[Violation]) -> String {
    let alerts = unexcused(violations).map(|violation| Alert {
        rule: match violation.rule.as_str() {
            LOCK_RULE => LOCK.id,
            REVIEW_RULE => REVIEW.id,
            _ => DENY.id,
        },
        level: if violation.blocks() {
            "error"
        } else {
            "warning"
        },
        file: &violation.file,
        line: violation.line,
        message: format!(
            "{} ({}) {}",
            violation.message,
            source(violation),
            remarks(violation).join(" ")
        ),
        identity: format!(
            "{}\n{}",
            violation.rule,
            if violation.rule == LOCK_RULE {
                ""
            } else {
                &violation.message
            }
        ),
    });
    sarif::render([DENY, LOCK, REVIEW].into_iter(), alerts)
}

pub fn unexcused(violations: &[Violation]) -> impl Iterator<Item = &Violation> {
    violations
        .iter()
        .filter(|violation| !violation.is_excused())
}

fn place(violation: &Violation) -> String {
    format!("{}:{}", violation.file, violation.line)
}

fn source(violation: &Violation) -> String {
    format!(
        "by `{}` in {}:{}",
        violation.rule, violation.policy, violation.policy_line
    )
}

fn remarks(violation: &Violation) -> Vec<String> {
    let expiry = violation.exception.iter().map(|excuse| {
        format!(
            "The exception at line {}, owned by {}, expired after {}.",
            excuse.line, excuse.owner, excuse.expires
        )
    });
    violation.reason.iter().cloned().chain(expiry).collect()
}
