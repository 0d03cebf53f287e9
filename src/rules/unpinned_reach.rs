use std::collections::HashSet;

use super::support::wording::{Frame, Tally, framed};
use super::unpinned_package::is_remote_module;
use super::{Finding, Rule};
use crate::detect::{Severity, When};
use crate::graph::FoundGap;
use crate::graph::Inventory;
use crate::reference::{Cause, Language};

pub const RULE: Rule = Rule {
    id: "unpinned-reach",
    summary: "A command reaches code that no hash covers",
    in_a_few_words: "code that is not pinned",
    explanation: "A build tool runs the whole project, a name may be known only at run time, and installed packages \
        are not the repository's. That code can change without a new question.",
    severities: &[
        (
            Severity::Medium,
            "a build tool runs the project unasked, or a compiled program is run",
        ),
        (
            Severity::Low,
            "a build tool waits to be used, a name is computed, or installed packages are loaded",
        ),
    ],
    remedy: "Approve only if you also trust the project's code, or have the command call a script by its path.",
    check,
};

const PROJECT: Frame = (
    "runs the project's own code, which is not pinned, through",
    "",
);
const UNKNOWN: Frame = (
    "runs or loads what is installed or known only at run time:",
    "",
);

fn check(inventory: &Inventory) -> Vec<Finding> {
    // PowerShell is only read as if it were shell, so much in it merely looks computed.
    let mut windows_code: HashSet<(&str, u32)> = HashSet::new();
    for FoundGap { gap, .. } in &inventory.gaps {
        if gap.cause == Cause::SkimmedLanguage(Language::WINDOWS_NAME) {
            windows_code.insert((&gap.file, gap.line));
        }
    }
    let (mut tally, mut findings) = (Tally::new(), Vec::new());
    for FoundGap { gap, when } in &inventory.gaps {
        let (file, line) = (gap.file.as_str(), gap.line);
        let is_windows = windows_code.contains(&(file, 0)) || windows_code.contains(&(file, line));
        match &gap.cause {
            // A module at a version is fetched, and Go then leaves the project's own code alone.
            Cause::RunsProject(tool) if is_go_module_at_version(tool) => {}
            Cause::RunsProject(tool) => {
                let severity = if *when == When::OnUse {
                    Severity::Low
                } else {
                    Severity::Medium
                };
                tally.add(file, line, severity, PROJECT, tool);
            }
            Cause::Package(name) if is_remote_module(name) => {}
            Cause::ComputedCode(name) if is_windows || name.is_empty() => {}
            Cause::ComputedCode(name) | Cause::Package(name) => {
                tally.add(file, line, Severity::Low, UNKNOWN, name)
            }
            Cause::Limit(_) => findings.push(Finding::new(
                Severity::Low,
                file,
                line,
                gap.cause.to_string(),
            )),
            Cause::Compiled => {
                let message =
                    "is a compiled program, so what it runs cannot be followed".to_owned();
                findings.push(Finding::new(Severity::Medium, file, line, message));
            }
            _ => {}
        }
    }
    findings.extend(tally.findings(framed));
    findings
}

fn is_go_module_at_version(command: &str) -> bool {
    let words: Vec<&str> = command.split(' ').collect();
    matches!(words[..], ["go", "run" | "install", module, ..] if module.contains('@'))
}
