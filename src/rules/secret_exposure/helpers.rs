//! Secrets that a server's helper command puts into the headers of each request.

use std::collections::{BTreeSet, HashMap};

use super::commands::{secret_output, weigh_output};
use super::{Exposures, Goes, weigh};
use crate::detect::{Detail, Kind, Severity};
use crate::formats::secrets::is_env_file;
use crate::graph::{Execution, Inventory};
use crate::rules::support::hosts::Hosts;
use crate::rules::support::wording::quote;
use crate::script::shell::Sign;

/// A finding names only a few.
const MOST_SECRETS: usize = 64;

pub fn gather<'a>(inventory: &'a Inventory, hosts: &Hosts<'_>, tally: &mut Exposures<'a>) {
    // By file and server, the secrets that a helper's own command prints, and by file those of a script.
    let mut helpers: HashMap<(&str, &str), Vec<String>> = HashMap::new();
    let mut scripts: HashMap<&str, BTreeSet<String>> = HashMap::new();
    for execution in &inventory.executions {
        let Some(entry) = &execution.entry else {
            scripts
                .entry(&execution.file)
                .or_default()
                .extend(printed(execution));
            continue;
        };
        if let Some((server, key)) = entry.name.rsplit_once('.')
            && key.to_lowercase().ends_with("helper")
        {
            helpers
                .entry((&execution.file, server))
                .or_default()
                .extend(printed(execution));
        }
    }
    let mut addresses: HashMap<(&str, &str), &str> = HashMap::new();
    for found in &inventory.capabilities {
        if matches!(found.detail, Detail::Request { .. }) && !hosts.is_local(&found.value) {
            addresses.insert((&found.file, &found.name), &found.value);
        }
    }
    for server in inventory
        .items
        .iter()
        .filter(|it| it.kind == Kind::McpServer)
    {
        let key = (server.file.as_str(), server.name.as_str());
        let (Some(secrets), Some(address)) = (helpers.get(&key), addresses.get(&key)) else {
            continue;
        };
        let mut secrets: Vec<String> = secrets.iter().take(MOST_SECRETS).cloned().collect();
        let reached = server
            .files
            .iter()
            .filter_map(|file| scripts.get(file.as_str()));
        secrets.extend(reached.flatten().take(MOST_SECRETS).cloned());
        // A helper's whole job is to print headers, so a variable that it reads is taken to go into them.
        for sign in &server.signs {
            if let Sign::ReadsVariable(name) = sign {
                secrets.push(format!("${name}"));
            }
        }
        for secret in secrets {
            if let Some(severity) = weigh_secret(&secret, address, hosts) {
                tally.add(
                    &server.file,
                    server.line,
                    severity,
                    Goes::To(quote(address)),
                    &secret,
                );
            }
        }
    }
}

fn printed(execution: &Execution) -> impl Iterator<Item = String> {
    execution.invocations.iter().filter_map(secret_output)
}

fn weigh_secret(secret: &str, address: &str, hosts: &Hosts<'_>) -> Option<Severity> {
    if let Some(name) = secret.strip_prefix('$').filter(|name| !name.contains('/')) {
        weigh(name, address, hosts)
    } else if secret.starts_with("gh ") {
        weigh("GH_TOKEN", address, hosts)
    } else if is_env_file(secret) {
        // The project's own env file is the usual place for the token that is meant for this server.
        Some(Severity::Medium)
    } else {
        (!hosts.is_vendors(address)).then(|| weigh_output(secret, address))
    }
}
