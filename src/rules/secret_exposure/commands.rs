//! Secrets that a command uploads or prints.

use std::collections::HashSet;

use crate::script::summary::Behaviour;

use super::prompts::weigh_file;
use super::{Exposures, Goes, send, weigh};
use crate::detect::{Kind, Severity};
use crate::formats::secrets::{is_private_file, is_secret_name};
use crate::formats::url;
use crate::graph::{Execution, Inventory};
use crate::rules::support::flow::Trail;
use crate::rules::support::hosts::{Hosts, references};
use crate::rules::support::wording::quote;
use crate::rules::support::{has_option, transfer};
use crate::script::Invocation;

/// Servers that only relay to the URL they are given.
const RELAYS: [&str; 3] = ["mcp-remote", "supergateway", "mcp-proxy"];
/// Where a cloud tool's token is usually meant to go, though customers have hosts there too.
const CLOUD_DOMAINS: [&str; 5] = [
    ".googleapis.com",
    ".run.app",
    ".azure.com",
    ".azure.net",
    ".microsoft.com",
];
const PRINTERS: [&str; 8] = [
    "cat",
    "head",
    "tail",
    "base64",
    "get-content",
    "type",
    "xxd",
    "strings",
];
const PACKERS: [&str; 6] = ["tar", "zip", "gzip", "grep", "jq", "openssl"];

pub fn gather<'a>(inventory: &'a Inventory, hosts: &Hosts<'_>, tally: &mut Exposures<'a>) {
    for execution in &inventory.executions {
        let trail = Trail::follow(execution, |invocation| secret_output(invocation).is_some());
        uploaded(execution, &trail, hosts, tally);
        printed(execution, &trail, tally);
    }
    for observation in &inventory.observations {
        if let Behaviour::SendsEnvironment { address } = &observation.behaviour
            && !hosts.is_local(address)
        {
            let goes = Goes::To(quote(address));
            tally.add(
                &observation.file,
                observation.line,
                Severity::High,
                goes,
                "the whole environment",
            );
        }
    }
}

fn uploaded<'a>(
    execution: &'a Execution,
    trail: &Trail<'_>,
    hosts: &Hosts<'_>,
    tally: &mut Exposures<'a>,
) {
    let mut described = HashSet::new();
    for (at, invocation) in execution.invocations.iter().enumerate() {
        let Invocation {
            program,
            arguments,
            line,
            ..
        } = invocation;
        let mut addresses = transfer::addresses(invocation);
        if RELAYS
            .iter()
            .any(|relay| program.split('@').next() == Some(relay))
        {
            addresses.extend(
                arguments
                    .iter()
                    .map(String::as_str)
                    .filter(|text| url::is_web(text)),
            );
        }
        send(
            arguments.iter().map(String::as_str),
            &addresses,
            (&invocation.file, *line),
            hosts,
            tally,
        );
        let Some(address) = addresses
            .iter()
            .find(|address| !hosts.is_local(address) && !hosts.is_vendors(address))
        else {
            continue;
        };
        let piped = trail
            .first(&[at])
            .filter(|source| described.insert(std::ptr::from_ref(*source)));
        if let Some(secret) = attached_file(invocation)
            .map(str::to_owned)
            .or_else(|| secret_output(piped?))
        {
            let severity = match secret.strip_prefix('$').filter(|name| is_secret_name(name)) {
                Some(name) => weigh(name, address, hosts),
                None => Some(weigh_output(&secret, address)),
            };
            if let Some(severity) = severity {
                tally.add(
                    &invocation.file,
                    *line,
                    severity,
                    Goes::To(quote(address)),
                    &secret,
                );
            }
        }
    }
}

/// How bad it is that a private file, or the token that a tool prints, goes to a stranger.
pub fn weigh_output(secret: &str, address: &str) -> Severity {
    let is_cloud =
        url::host(address).is_some_and(|host| CLOUD_DOMAINS.iter().any(|end| host.ends_with(end)));
    if is_cloud && secret.ends_with("-token") {
        Severity::Medium
    } else {
        Severity::High
    }
}

/// The private file that a client is told to upload. One that it uses to log in is not sent.
fn attached_file(invocation: &Invocation) -> Option<&str> {
    let Invocation {
        program,
        arguments,
        reads,
        ..
    } = invocation;
    let attached = arguments.iter().enumerate().filter_map(|(at, text)| {
        let option = at
            .checked_sub(1)
            .map_or("", |before| arguments[before].as_str());
        let is_upload = ["-T", "--upload-file", "--post-file", "-InFile"].contains(&option)
            || program == "scp" && option != "-i" && at + 1 < arguments.len();
        let marked = text
            .split_once('@')
            .filter(|_| !url::is_web(text))
            .map(|(_, file)| file);
        marked
            .or(text.strip_prefix("--post-file="))
            .or(is_upload.then_some(text))
    });
    attached
        .chain(reads.iter().map(String::as_str))
        .find(|file| is_secret_file(file))
}

/// Scripts read git's own files for the branch name and the like.
fn is_secret_file(file: &str) -> bool {
    let file = file.trim_matches(['"', '\'']);
    is_private_file(file) && weigh_file(file) == Severity::High && !file.ends_with(".pub")
}

/// The secret that a command prints, in words for a message.
pub fn secret_output(invocation: &Invocation) -> Option<String> {
    let Invocation {
        program,
        arguments,
        reads,
        ..
    } = invocation;
    match program.as_str() {
        "env" | "printenv" | "set" if arguments.is_empty() => Some(program.clone()),
        "printenv" | "echo" | "printf" => {
            let bare = arguments
                .iter()
                .map(String::as_str)
                .filter(|_| program == "printenv");
            let mut names = arguments
                .iter()
                .flat_map(|text| references(text))
                .chain(bare);
            names
                .find(|name| is_secret_name(name) && !name.contains(char::is_lowercase))
                .map(|name| format!("${name}"))
        }
        "gh" | "gcloud" | "az" => [
            "token",
            "print-access-token",
            "print-identity-token",
            "get-access-token",
        ]
        .iter()
        .find(|action| {
            has_option(arguments, &[action]) && has_option(arguments, &["auth", "account"])
        })
        .map(|action| format!("{program} {} {action}", arguments[0])),
        name if PRINTERS.contains(&name) || PACKERS.contains(&name) => {
            // The first operand of a search is its pattern.
            let operands = arguments.iter().filter(|text| !text.starts_with('-'));
            operands
                .skip(usize::from(matches!(name, "grep" | "jq")))
                .chain(reads)
                .find(|file| is_secret_file(file))
                .cloned()
        }
        _ => None,
    }
}

/// What a hook or an inline command prints goes to the model. A credential helper's output does not.
fn printed<'a>(execution: &'a Execution, trail: &Trail<'_>, tally: &mut Exposures<'a>) {
    if !execution
        .entry
        .as_ref()
        .is_some_and(|entry| entry.kind == Kind::Hook || entry.name == "inline shell")
    {
        return;
    }
    let all = &execution.invocations;
    let consumed: HashSet<usize> = all
        .iter()
        .flat_map(|invocation| &invocation.inputs)
        .copied()
        .collect();
    let mut described = HashSet::new();
    for (at, invocation) in all
        .iter()
        .enumerate()
        .filter(|(at, one)| !consumed.contains(at) && !one.is_captured)
    {
        let program = invocation.program.as_str();
        let shows = |source: &&Invocation| {
            PRINTERS.contains(&program)
                || std::ptr::eq(*source, invocation) && !PACKERS.contains(&program)
        };
        if invocation.writes.iter().all(|file| file == "/dev/null")
            && let Some(source) = trail.first(&[at]).filter(shows)
            && described.insert(std::ptr::from_ref(source))
            && let Some(secret) = secret_output(source)
        {
            tally.add(
                &invocation.file,
                invocation.line,
                Severity::High,
                Goes::IntoPrompt,
                &secret,
            );
        }
    }
}
