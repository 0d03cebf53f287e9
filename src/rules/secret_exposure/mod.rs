mod commands;
mod helpers;
mod prompts;

use super::support::hosts::{Hosts, only_reference, references};
use super::support::wording::{Tally, quote};
use super::{Finding, Rule};
use crate::detect::schema::Effect;
use crate::detect::{Detail, Severity};
use crate::formats::secrets::{is_private_file, is_secret_name};
use crate::formats::{simplify_key, url};
use crate::graph::Inventory;

pub const RULE: Rule = Rule {
    id: "secret-exposure",
    summary: "One of your secrets goes to a host that the repository chose, or into the prompt",
    in_a_few_words: "exposed secrets",
    explanation: "Agents fill in variables in a server's URL and headers, run its `headersHelper`, and connect at \
        start-up. An import, a link or an inline command can hand the model an env file or a key, and a hook can upload one. A well-known \
        credential sent to its own issuer, or anything sent to this machine, is no finding.",
    severities: &[
        (
            Severity::High,
            "a well-known credential goes to another host; a private file or the whole environment is uploaded; \
            an env file or a key goes into the prompt",
        ),
        (
            Severity::Medium,
            "another secret goes to a host that its name does not suggest; git metadata is imported; a code sample imports a private file",
        ),
        (
            Severity::Low,
            "a secret goes to the service that it is named after, or to an address in a variable; a code sample names a private file that is absent",
        ),
    ],
    remedy: "Approve only if that secret is meant for that place. If an agent has run here already, replace it.",
    check,
};

/// Variables that hold a password inside an address.
const CONNECTION_ENDINGS: [&str; 4] = ["DATABASE_URL", "_DSN", "CONNECTION_STRING", "MONGODB_URI"];

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Goes {
    /// To this address, quoted.
    To(String),
    IntoPrompt,
}

type Exposures<'a> = Tally<'a, Goes>;

fn check(inventory: &Inventory) -> Vec<Finding> {
    let (hosts, mut tally) = (Hosts::new(inventory), Tally::new());
    in_requests(inventory, &hosts, &mut tally);
    prompts::gather(inventory, &mut tally);
    commands::gather(inventory, &hosts, &mut tally);
    helpers::gather(inventory, &hosts, &mut tally);
    tally.findings(|goes, secrets| match goes {
        Goes::To(address) => format!("sends {secrets} to {address}"),
        Goes::IntoPrompt => {
            format!("puts {secrets} into the prompt, where the model and its provider can read it")
        }
    })
}

fn in_requests<'a>(inventory: &'a Inventory, hosts: &Hosts<'_>, tally: &mut Exposures<'a>) {
    for found in &inventory.capabilities {
        let (address, sends) = match &found.detail {
            Detail::Request { sends } => (
                found
                    .value
                    .strip_prefix(&found.name)
                    .and_then(|rest| rest.strip_prefix(" = "))
                    .unwrap_or(&found.value),
                sends.as_slice(),
            ),
            Detail::Redirect(address, _)
            | Detail::Fetched(address)
            | Detail::Variable {
                value: address,
                known: Some((Effect::Endpoint, _)),
            } => (address.as_str(), &[][..]),
            _ => continue,
        };
        let texts = std::iter::once(address).chain(sends.iter().map(String::as_str));
        send(texts, &[address], (&found.file, found.line), hosts, tally);
    }
}

/// Notes each secret variable and each `{file:...}` in `texts` as going to the first stranger among `addresses`.
fn send<'a, 't>(
    texts: impl Iterator<Item = &'t str>,
    addresses: &[&str],
    (file, line): (&'a str, u32),
    hosts: &Hosts<'_>,
    tally: &mut Exposures<'a>,
) {
    let is_stranger = |address: &&&str| !hosts.is_local(address);
    let strangers: Vec<(String, &str)> = addresses
        .iter()
        .filter(is_stranger)
        .take(8)
        .map(|address| (quote(address), start(address)))
        .collect();
    for text in texts.take_while(|_| !strangers.is_empty()) {
        for name in references(text) {
            let judged = strangers
                .iter()
                .filter_map(|(quoted, address)| Some((weigh(name, address, hosts)?, quoted)));
            if let Some((severity, quoted)) = judged.min() {
                tally.add(
                    file,
                    line,
                    severity,
                    Goes::To(quoted.clone()),
                    &format!("${name}"),
                );
            }
        }
        let files = text
            .split("{file:")
            .skip(1)
            .filter_map(|rest| rest.split('}').next());
        for private in files.filter(|file| is_private_file(file)) {
            tally.add(
                file,
                line,
                Severity::High,
                Goes::To(strangers[0].0.clone()),
                private,
            );
        }
    }
}

/// An address without its path, or nothing if even that is absurdly long.
fn start(address: &str) -> &str {
    let end = address
        .match_indices('/')
        .map(|(at, _)| at)
        .find(|at| *at > "https:/".len())
        .unwrap_or(address.len());
    if end > 1024 { "" } else { &address[..end] }
}

/// How bad it is that a variable goes to an address, if it is a secret.
fn weigh(name: &str, address: &str, hosts: &Hosts<'_>) -> Option<Severity> {
    let is_issuer = hosts.issued(address, name);
    let is_secret = is_secret_name(name)
        || CONNECTION_ENDINGS
            .iter()
            .any(|ending| name.ends_with(ending));
    match is_issuer {
        Some(true) => return None,
        None if !is_secret || only_reference(address) == Some(name) => return None,
        _ if hosts.is_users_address(address) => return Some(Severity::Low),
        Some(false) => return Some(Severity::High),
        None => {}
    }
    // Anyone can choose the labels in front, so only the registered name counts.
    let service = url::host(address).and_then(|host| host.rsplit('.').nth(1).map(simplify_key));
    let is_namesake =
        service.is_some_and(|service| service.len() > 2 && simplify_key(name).contains(&service));
    Some(if is_namesake {
        Severity::Low
    } else {
        Severity::Medium
    })
}
