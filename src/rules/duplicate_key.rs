use super::support::wording::{Tally, framed};
use super::{Finding, Rule};
use crate::detect::RemarkKind;
use crate::detect::Severity;
use crate::graph::Inventory;

pub const RULE: Rule = Rule {
    id: "duplicate-key",
    summary: "A config file gives one key twice",
    in_a_few_words: "keys given twice",
    explanation: "A reader stops at the first value, and nearly every agent takes the last. The last is what is listed.",
    severities: &[(Severity::Medium, "always")],
    remedy: "Remove the value that is not meant.",
    check,
};

fn check(inventory: &Inventory) -> Vec<Finding> {
    let mut tally = Tally::new();
    for remark in &inventory.remarks {
        if let RemarkKind::DuplicateKey(key) = &remark.kind {
            let frame = (
                "gives",
                " twice, and the later value overrides the one you see first",
            );
            tally.add(&remark.file, remark.line, Severity::Medium, frame, key);
        }
    }
    tally.findings(framed)
}
