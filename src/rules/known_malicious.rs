use super::support::wording::quote;
use super::{Finding, Rule};
use crate::detect::Severity;
use crate::formats::text::excerpt;
use crate::graph::{Certainty, Inventory};

pub const RULE: Rule = Rule {
    id: "known-malicious",
    summary: "A package that an imported advisory names as malware",
    in_a_few_words: "known malware",
    explanation: "An exact version is no help if that version is the backdoor. The rule knows what \
        `trustcheck advisories import` has read from OSV's records, and is silent without them. It covers the npm and \
        PyPI packages that a command, a script or a setting names. It does not cover their dependencies, or those \
        in a lock file. An item with this finding is not trusted until you have approved it with the finding in view.",
    severities: &[
        (
            Severity::High,
            "the named version is malicious, or none is named and the latest is",
        ),
        (
            Severity::Medium,
            "no one version is named, and only some are malicious",
        ),
    ],
    remedy: "Remove it or block it. If it has run, replace the credentials that it could reach.",
    check,
};

fn check(inventory: &Inventory) -> Vec<Finding> {
    let mut findings = Vec::new();
    for found in &inventory.malware {
        let (severity, claim) = match found.certainty {
            Certainty::Exact => (Severity::High, "which is known malware"),
            Certainty::Latest => (Severity::High, "whose latest version is known malware"),
            Certainty::Possible => (Severity::Medium, "of which some versions are known malware"),
        };
        let (package, advisory) = (&found.package, excerpt(&found.advisory));
        let message = format!(
            "fetches {}, {claim} ({advisory}, in data of {})",
            quote(&package.spelled()),
            found.data_date
        );
        findings.push(Finding::new(severity, &package.file, package.line, message));
    }
    findings
}
