//! Judges an inventory. Each rule has a file of its own, which also holds its documentation.

mod broad_authority;
mod case_collision;
mod download_and_run;
mod duplicate_key;
mod endpoint_override;
mod env_injection;
mod git_config_command;
mod hidden_text;
mod inline_secret;
mod known_malicious;
mod obfuscated;
mod outside_repo;
mod safeguard_off;
mod secret_exposure;
mod support;
mod unparsed;
mod unpinned_package;
mod unpinned_reach;

use serde::{Deserialize, Serialize};

use crate::detect::Severity;
use crate::graph::Inventory;

pub const RULES: &[Rule] = &[
    known_malicious::RULE,
    endpoint_override::RULE,
    safeguard_off::RULE,
    env_injection::RULE,
    secret_exposure::RULE,
    inline_secret::RULE,
    download_and_run::RULE,
    obfuscated::RULE,
    hidden_text::RULE,
    git_config_command::RULE,
    broad_authority::RULE,
    unpinned_package::RULE,
    unpinned_reach::RULE,
    outside_repo::RULE,
    unparsed::RULE,
    duplicate_key::RULE,
    case_collision::RULE,
];

pub struct Rule {
    pub id: &'static str,
    /// What it reports, in one line.
    pub summary: &'static str,
    /// The same for a count, as in `unpinned code (3)`.
    pub in_a_few_words: &'static str,
    /// Why that matters, and what is left alone.
    pub explanation: &'static str,
    /// When it gives each severity.
    pub severities: &'static [(Severity, &'static str)],
    /// What to do, unless a finding knows better.
    pub remedy: &'static str,
    check: fn(&Inventory) -> Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub rule: String,
    pub severity: Severity,
    pub file: String,
    pub line: u32,
    /// One sentence on why it matters here. It never holds a line number, so that it survives edits above it.
    pub message: String,
    pub remedy: String,
}

impl Finding {
    /// A finding that [`judge`] completes with its rule's id and remedy.
    fn new(severity: Severity, file: &str, line: u32, message: String) -> Self {
        Self {
            rule: String::new(),
            severity,
            file: file.to_owned(),
            line: line.max(1),
            message,
            remedy: String::new(),
        }
    }
}

/// Whether a package manager would ask this address if nothing were set.
pub fn is_default_registry(inventory: &Inventory, address: &str) -> bool {
    support::hosts::Hosts::new(inventory).is_default_registry(address)
}

/// Every rule's findings, the most severe first. One that a file repeats is given once, at its first line.
pub fn judge(inventory: &Inventory) -> Vec<Finding> {
    let mut findings: Vec<Finding> = Vec::new();
    for rule in RULES {
        for mut finding in (rule.check)(inventory) {
            finding.rule = rule.id.to_owned();
            if finding.remedy.is_empty() {
                finding.remedy = rule.remedy.to_owned();
            }
            findings.push(finding);
        }
    }
    findings.sort_by(|one, other| {
        (one.severity, &one.file, one.line).cmp(&(other.severity, &other.file, other.line))
    });
    let mut seen = std::collections::HashSet::new();
    findings.retain(|finding| {
        seen.insert((
            finding.rule.clone(),
            finding.file.clone(),
            finding.message.clone(),
        ))
    });
    findings
}
