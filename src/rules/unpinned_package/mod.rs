mod versions;

use self::versions::Pinning;
use super::support::invocations;
use super::support::wording::{Frame, Tally, framed};
use super::{Finding, Rule};
use crate::detect::{Detail, Kind, Severity, When};
use crate::formats::url;
use crate::graph::FoundGap;
use crate::graph::Inventory;
use crate::programs::Registry;
use crate::reference::Cause;
use crate::script::Fetch;

pub const RULE: Rule = Rule {
    id: "unpinned-package",
    summary: "Something is fetched by a name whose content can change",
    in_a_few_words: "packages without a fixed version",
    explanation: "The hash covers the name, not what is published under it tomorrow. This is common and rarely \
        malicious, so a file gets one finding for all its packages. It covers npx, bunx, pnpm and yarn dlx, uvx, \
        pipx, deno, `go run`, installs of named packages, container images, git URLs, remote plugins and remote \
        instructions. An exact version, an image digest or a full commit id is no finding.",
    severities: &[
        (Severity::Medium, "it is fetched at start-up or on an event"),
        (
            Severity::Low,
            "it waits to be used, has a version tag, or is probably a tool that the project installs",
        ),
    ],
    remedy: "Name an exact version: `name@1.2.3` for npm, `name==1.2.3` for Python, `image@sha256:...`, or a commit id.",
    check,
};

const CODE: Frame = ("runs whatever is published next as", "");
const TEXT: Frame = ("loads", ", whose content can change without a new question");

fn check(inventory: &Inventory) -> Vec<Finding> {
    let mut tally = Tally::new();
    for (execution, invocation) in invocations(inventory) {
        let is_server = execution
            .entry
            .as_ref()
            .is_some_and(|entry| entry.kind == Kind::McpServer);
        for Fetch {
            registry,
            name,
            prefers_installed,
        } in &invocation.fetches
        {
            let is_minor = *prefers_installed && !is_server;
            if let Some(severity) =
                weigh(versions::pinning(*registry, name), execution.when, is_minor)
            {
                tally.add(&invocation.file, invocation.line, severity, CODE, name);
            }
        }
    }
    for found in &inventory.capabilities {
        let Detail::Fetched(name) = &found.detail else {
            continue;
        };
        let registry = if found.name.to_lowercase().contains("image") {
            Registry::Images
        } else {
            Registry::Any
        };
        if let Some(severity) = weigh(versions::pinning(registry, name), found.when, false) {
            tally.add(
                &found.file,
                found.line,
                severity,
                if found.kind.runs_something() {
                    CODE
                } else {
                    TEXT
                },
                name,
            );
        }
    }
    for FoundGap { gap, .. } in &inventory.gaps {
        if let Cause::Package(module) = &gap.cause
            && is_remote_module(module)
            && versions::pinning(Registry::Any, module) != Pinning::Exact
        {
            tally.add(&gap.file, gap.line, Severity::Medium, CODE, module);
        }
    }
    tally.findings(framed)
}

/// An import that Deno or Bun fetches.
pub fn is_remote_module(module: &str) -> bool {
    url::is_web(module) || module.starts_with("npm:") || module.starts_with("jsr:")
}

fn weigh(pinning: Pinning, when: When, is_minor: bool) -> Option<Severity> {
    match pinning {
        Pinning::Exact => None,
        Pinning::Floating if when != When::OnUse && !is_minor => Some(Severity::Medium),
        Pinning::Floating | Pinning::Tag => Some(Severity::Low),
    }
}
