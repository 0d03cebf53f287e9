use super::{Finding, Rule};
use crate::detect::Severity;
use crate::graph::FoundGap;
use crate::graph::Inventory;
use crate::reference::Cause;

pub const RULE: Rule = Rule {
    id: "unparsed",
    summary: "A file that an agent loads could not be read in full",
    in_a_few_words: "files not read in full",
    explanation: "An agent's parser may accept what ours does not, so the file may do more than is listed. \
        It is still pinned by its hash, and whatever could be recovered from it is shown.",
    severities: &[(Severity::Medium, "always")],
    remedy: "Read the file yourself, and mend it if it is yours.",
    check,
};

fn check(inventory: &Inventory) -> Vec<Finding> {
    let mut findings = Vec::new();
    for FoundGap { gap, .. } in &inventory.gaps {
        if let Cause::Unparsed(reason) = &gap.cause {
            let message =
                format!("could not be read in full ({reason}), so it may do more than is listed");
            findings.push(Finding::new(Severity::Medium, &gap.file, gap.line, message));
        }
    }
    findings
}
