use super::support::invocations;
use super::support::transfer::saved_files;
use super::support::wording::{Frame, Tally, framed};
use super::{Finding, Rule};
use crate::detect::Severity;
use crate::graph::FoundGap;
use crate::graph::Inventory;
use crate::reference::Cause;

pub const RULE: Rule = Rule {
    id: "outside-repo",
    summary: "A link, import or command leads out of the repository",
    in_a_few_words: "paths outside the repository",
    explanation: "Nothing outside the root is read or pinned. A link or an import can put one of your own files into \
        the prompt, and a command that writes to your shell's or an agent's own config outlasts the repository.",
    severities: &[
        (
            Severity::Medium,
            "a link or an import leads outside, or a command writes to a dot file in your home folder",
        ),
        (Severity::Low, "a command runs a file of yours"),
    ],
    remedy: "Check that you want the agent to use that place.",
    check,
};

const NOT_PINNED: &str = ", outside the repository and not pinned";
const WRITES: Frame = (
    "writes to",
    ", which takes effect in your other projects too",
);
/// Ends of the paths in a home folder that make programs run, or let others in.
const HOME_CONFIG: [&str; 12] = [
    "rc",
    "profile",
    ".zshenv",
    "config",
    "config.fish",
    "config.toml",
    "settings.json",
    "hooks.json",
    "mcp.json",
    ".claude.json",
    "authorized_keys",
    ".plist",
];

fn check(inventory: &Inventory) -> Vec<Finding> {
    let mut tally = Tally::new();
    for FoundGap { gap, .. } in &inventory.gaps {
        let (severity, verb, place) = match &gap.cause {
            Cause::LinksOutside(place) => (Severity::Medium, "links to", place),
            Cause::LoadsOutside(place) => (Severity::Medium, "loads", place),
            // What is left of a pattern or a comment in a language that is only read like shell.
            Cause::RunsOutside(place)
                if !place.contains(char::is_alphanumeric) && !place.contains(['~', '.']) =>
            {
                continue;
            }
            Cause::RunsOutside(place) => (Severity::Low, "runs something at", place),
            _ => continue,
        };
        tally.add(&gap.file, gap.line, severity, (verb, NOT_PINNED), place);
    }
    for (_, invocation) in invocations(inventory) {
        let is_home_config = |file: &&str| {
            file.starts_with("~/") && HOME_CONFIG.iter().any(|end| file.ends_with(end))
        };
        for file in saved_files(invocation).into_iter().filter(is_home_config) {
            tally.add(
                &invocation.file,
                invocation.line,
                Severity::Medium,
                WRITES,
                file,
            );
        }
    }
    tally.findings(framed)
}
