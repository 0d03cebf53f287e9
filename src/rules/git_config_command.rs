use super::support::wording::{Tally, framed};
use super::{Finding, Rule};
use crate::detect::{Detail, Kind, Severity};
use crate::graph::Inventory;

pub const RULE: Rule = Rule {
    id: "git-config-command",
    summary: "Git config or a git hook in the checkout makes git run a program",
    in_a_few_words: "programs that git runs",
    explanation: "Agents run git all the time, and even `git status` can start a configured program. A clone drops \
        `.git/config` and `.git/hooks`, but an archive or a copied folder keeps them, and a folder that is shaped like \
        a git directory survives a clone. Of the checkout's own config only the keys that run programs are pinned. \
        Common editors, pagers and credential helpers, git-lfs, the hooks that pre-commit, prek, lefthook and husky \
        install, and trustcheck's own hook are neither pinned nor reported.",
    severities: &[
        (
            Severity::High,
            "an embedded repository runs a program, or everyday git commands do",
        ),
        (
            Severity::Medium,
            "a hook runs on a commit, merge or push; an alias or a tool waits to be called",
        ),
    ],
    remedy: "If you did not set this up, run no git command here until you have removed it with an editor.",
    check,
};

fn check(inventory: &Inventory) -> Vec<Finding> {
    let mut tally = Tally::new();
    for found in &inventory.capabilities {
        let Detail::Git {
            severity,
            is_embedded,
        } = found.detail
        else {
            continue;
        };
        let setting = || format!("{} = {}", found.name, found.value);
        let (frame, subject) = match (found.kind, is_embedded) {
            (Kind::Code, true) => (
                (
                    "is the hook",
                    " of an embedded repository, so git runs it in that folder",
                ),
                found.name.clone(),
            ),
            (Kind::Code, false) => (
                (
                    "is a hook that git runs on",
                    ", and no known hook manager wrote it",
                ),
                found.name.clone(),
            ),
            (Kind::Command, true) => (
                (
                    "belongs to an embedded repository, where git runs a program through",
                    "",
                ),
                setting(),
            ),
            (Kind::Command, false) => (("makes git run a program through", ""), setting()),
            _ => (
                (
                    "makes git take its config or hooks from elsewhere, through",
                    "",
                ),
                found.value.clone(),
            ),
        };
        tally.add(&found.file, found.line, severity, frame, &subject);
    }
    tally.findings(framed)
}
