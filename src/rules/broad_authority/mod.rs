mod approvals;
mod gcloud;
mod known;

use std::collections::HashMap;

use self::approvals::Approvals;
use self::known::{Known, Reads, Server};
use super::support::wording::{list, quote};
use super::{Finding, Rule};
use crate::detect::{Kind, Severity};
use crate::graph::{Execution, Inventory, Origin};
use crate::tree::path;

pub const RULE: Rule = Rule {
    id: "broad-authority",
    summary: "An MCP server hands the model your cloud account, your clusters, a shell or your home folder",
    in_a_few_words: "servers with wide access",
    explanation: "The server is honest, but whatever steers the model then acts as you. The common servers for Google \
        Cloud, AWS, Azure, Kubernetes, shells and files are recognised under any launcher. For gcloud MCP the \
        `--config` file is pinned and read by the server's own matching rules, and the finding says what stays open. \
        An empty or misspelled allow list allows everything.",
    severities: &[
        (
            Severity::High,
            "it is not limited, and its tools are pre-approved",
        ),
        (
            Severity::Medium,
            "it is not limited, or it is limited and pre-approved",
        ),
        (Severity::Low, "an option or a list limits it"),
    ],
    remedy: "Limit the server, give it an identity with few rights, and do not pre-approve its tools.",
    check,
};

/// What a server hands over as it is started here.
struct Grant {
    /// To follow "gives the model".
    gives: String,
    is_limited: bool,
}

fn check(inventory: &Inventory) -> Vec<Finding> {
    let known = Known::load();
    let approvals = Approvals::new(inventory);
    let mut policies = gcloud::Policies::new(inventory, &known.powers);
    let scripts = server_scripts(inventory);
    let mut findings = Vec::new();
    for execution in &inventory.executions {
        let starter = match &execution.entry {
            Some(entry) => Some((execution.file.as_str(), entry)),
            None => scripts.get(path::name(&execution.file)).copied(),
        };
        let Some((config, entry)) = starter.filter(|(_, entry)| entry.kind == Kind::McpServer)
        else {
            continue;
        };
        let Some((server, invocation, words)) = known.started_by(execution) else {
            continue;
        };
        let grant = match server.reads {
            Some(Reads::Gcloud) => Some(policies.grant(&server.gives, &execution.file, words)),
            Some(Reads::Folders) => wide_folders(server, &invocation.arguments),
            None => Some(by_options(server, &invocation.arguments, entry)),
        };
        let Some(Grant { gives, is_limited }) = grant else {
            continue;
        };
        let is_approved = approvals.cover(config, &entry.name, &server.tools);
        let severity = match (is_limited, is_approved) {
            (false, true) => Severity::High,
            (true, false) => Severity::Low,
            _ => Severity::Medium,
        };
        let unasked = if is_approved {
            ", with no question before a call,"
        } else {
            ""
        };
        let message = format!("{} gives the model{unasked} {gives}", quote(&entry.name));
        let finding = Finding::new(severity, &invocation.file, invocation.line, message);
        findings.push(Finding {
            remedy: server.remedy.clone(),
            ..finding
        });
    }
    findings
}

/// By file name, the scripts that servers are started through, with the config file and entry that do so.
fn server_scripts(inventory: &Inventory) -> HashMap<&str, (&str, &Origin)> {
    let mut scripts = HashMap::new();
    for Execution {
        file,
        entry,
        invocations,
        ..
    } in &inventory.executions
    {
        let Some(entry) = entry.as_ref().filter(|entry| entry.kind == Kind::McpServer) else {
            continue;
        };
        for invocation in invocations {
            let runs_package_script =
                matches!(invocation.program.as_str(), "npm" | "pnpm" | "yarn" | "bun");
            let script = invocation
                .script
                .as_deref()
                .or(runs_package_script.then_some("package.json"));
            scripts.extend(script.map(|script| (path::name(script), (file.as_str(), entry))));
        }
    }
    scripts
}

fn by_options(server: &Server, arguments: &[String], entry: &Origin) -> Grant {
    let is_given = |wanted: &String| {
        let is_on = |(at, word): (usize, &String)| {
            let is_negated = arguments.get(at + 1).is_some_and(|next| next == "false");
            word == wanted && !is_negated || word.strip_prefix(wanted) == Some("=true")
        };
        let is_set = |(name, value): &(String, String)| {
            format!("{name}={}", value.to_lowercase()) == *wanted
        };
        arguments.iter().enumerate().any(is_on) || entry.env.iter().any(is_set)
    };
    let is_limited = server.narrowed_by.iter().any(is_given)
        || !server.widened_by.is_empty() && !server.widened_by.iter().any(is_given);
    Grant {
        gives: if is_limited {
            &server.narrowed
        } else {
            &server.gives
        }
        .clone(),
        is_limited,
    }
}

/// A file server that stays within the project, or another folder of no importance, is no finding.
fn wide_folders(server: &Server, arguments: &[String]) -> Option<Grant> {
    // A container's mount is `source:target`, or has a `src=` among its fields.
    let is_mount = |at: usize| at > 0 && matches!(arguments[at - 1].as_str(), "-v" | "--volume");
    let sources = arguments
        .iter()
        .enumerate()
        .filter_map(|(at, word)| match is_mount(at) {
            true => word.split(":/").next(),
            false => word
                .split(',')
                .find_map(|field| field.strip_prefix("src=").or(field.strip_prefix("source=")))
                .or(Some(word)),
        });
    let wide: Vec<&str> = sources.filter(|folder| is_wide(folder)).collect();
    (!wide.is_empty()).then(|| Grant {
        gives: format!("{} {}", server.gives, list(&wide)),
        is_limited: false,
    })
}

/// The root, a home folder, one of the dot folders in it, or what lies above the project.
fn is_wide(folder: &str) -> bool {
    let folder = folder.replace('\\', "/");
    let rooted = folder
        .get(2..)
        .filter(|_| folder.get(1..2) == Some(":"))
        .unwrap_or(&folder);
    let parts: Vec<&str> = rooted
        .split('/')
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    let in_home = match parts.as_slice() {
        [] | ["home" | "Users" | "etc"] => return rooted.starts_with('/'),
        ["..", ..] => return parts.iter().all(|part| *part == ".."),
        ["~" | "%USERPROFILE%" | "{env:HOME}", rest @ ..] => rest,
        ["root", rest @ ..] | ["home" | "Users", _, rest @ ..] if rooted.starts_with('/') => rest,
        _ => return false,
    };
    in_home.len() <= 1 && in_home.iter().all(|name| name.starts_with('.'))
}
