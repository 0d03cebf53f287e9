use std::collections::HashMap;

use super::{Finding, Rule};
use crate::detect::Severity;
use crate::graph::Inventory;
use crate::tree::path;

pub const RULE: Rule = Rule {
    id: "case-collision",
    summary: "Two pinned files have names that some file systems take for one",
    in_a_few_words: "names that differ only in case",
    explanation: "On macOS and Windows one of them overwrites the other, so what is reviewed on one machine need not \
        be what is loaded on another. Both are pinned.",
    severities: &[(Severity::Medium, "always")],
    remedy: "Remove or rename one of them.",
    check,
};

fn check(inventory: &Inventory) -> Vec<Finding> {
    let mut first_by_folded: HashMap<String, &String> = HashMap::new();
    let mut findings = Vec::new();
    for file in inventory.files.keys() {
        let folded = file
            .split('/')
            .map(path::fold)
            .collect::<Vec<_>>()
            .join("/");
        let first = *first_by_folded.entry(folded).or_insert(file);
        if first != file {
            let message = format!(
                "is the same name as {first} on macOS and Windows, where only one of them survives"
            );
            findings.push(Finding::new(Severity::Medium, file, 1, message));
        }
    }
    findings
}
