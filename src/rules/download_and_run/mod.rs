mod clones;

use std::collections::{BTreeMap, BTreeSet};

use crate::script::summary::Behaviour;

use super::support::flow::Trail;
use super::support::hosts::Hosts;
use super::support::wording::{by_moment, list, moment};
use super::support::{has_option, transfer};
use super::{Finding, Rule};
use crate::detect::{Severity, When};
use crate::formats::url;
use crate::graph::{Execution, Inventory};
use crate::reference::Language;
use crate::script::Invocation;

pub const RULE: Rule = Rule {
    id: "download-and-run",
    summary: "A command runs code that it fetches from the network",
    in_a_few_words: "downloaded code",
    explanation: "The server decides what runs, each time, and no hash covers it. The download is followed through \
        pipes, substitutions, variables, functions, loops and saved files in shell and PowerShell, and into `eval` and \
        its kin in other languages. A repository that is cloned and then run or built counts too. Only commands and the scripts that they reach are judged, never a sentence in a prompt.",
    severities: &[
        (Severity::High, "it runs at start-up or on an event"),
        (
            Severity::Medium,
            "it waits until a skill, command or task is used, runs in a dev container, comes in an archive or from a named commit, or is saved and checked against a sum",
        ),
        (Severity::Low, "the server is on this machine"),
    ],
    remedy: "Commit the script, or install the tool from a package at an exact version.",
    check,
};

const VERIFIERS: [&str; 5] = ["sha256sum", "sha512sum", "shasum", "gpgv", "cosign"];

/// One address whose content is run.
struct Download<'a> {
    file: &'a str,
    line: u32,
    when: When,
    address: String,
    /// It is an archive or a named commit, or it is saved and a checksum is verified.
    is_indirect: bool,
}

fn check(inventory: &Inventory) -> Vec<Finding> {
    let hosts = Hosts::new(inventory);
    let mut downloads: Vec<Download<'_>> =
        inventory.executions.iter().flat_map(in_commands).collect();
    for observation in &inventory.observations {
        if let Behaviour::RunsDownload { address } = &observation.behaviour {
            downloads.push(Download {
                file: &observation.file,
                line: observation.line,
                when: observation.when,
                address: address.clone(),
                is_indirect: false,
            });
        }
    }
    // Of a container's commands, only the one at start-up runs on the host.
    let container_files = container_files(inventory);
    let is_contained = |download: &Download<'_>| {
        download.when != When::Startup && container_files.contains(download.file)
    };
    let severity = |download: &Download<'_>| match download {
        _ if hosts.is_local(&download.address) => Severity::Low,
        _ if download.is_indirect || is_contained(download) => Severity::Medium,
        _ => by_moment(download.when),
    };
    downloads.sort_by_cached_key(|download| (severity(download), download.when, download.line));
    let mut by_file: BTreeMap<&str, Vec<&Download<'_>>> = BTreeMap::new();
    for download in &downloads {
        by_file.entry(download.file).or_default().push(download);
    }
    let finding = |same_file: Vec<&Download<'_>>| {
        let worst = same_file.first()?;
        let addresses: Vec<&String> = same_file.iter().map(|download| &download.address).collect();
        let message = format!(
            "runs whatever it gets from {}, {}",
            list(&addresses),
            moment(worst.when)
        );
        Some(Finding::new(
            severity(worst),
            worst.file,
            worst.line,
            message,
        ))
    };
    by_file.into_values().filter_map(finding).collect()
}

/// The files whose commands are run only by a tool that runs them in a container.
fn container_files(inventory: &Inventory) -> BTreeSet<&str> {
    let in_container = &inventory.agent_facts.in_container;
    // An agent may load a file and find no command in it, so in a file that nothing else reaches,
    // only the agents of its commands count.
    let mut command_agents: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for capability in &inventory.capabilities {
        if capability.kind.runs_something() {
            let agents = command_agents.entry(&capability.file).or_default();
            agents.extend_from_slice(&capability.agents);
        }
    }
    let mut files = BTreeSet::new();
    for (path, file) in &inventory.files {
        let agents = match command_agents.get(path.as_str()) {
            Some(agents) if file.via.is_empty() => agents,
            _ => &file.agents,
        };
        if !agents.is_empty() && agents.iter().all(|id| in_container.contains(id)) {
            files.insert(path.as_str());
        }
    }
    files
}

fn in_commands(execution: &Execution) -> Vec<Download<'_>> {
    let all = &execution.invocations;
    let trail = Trail::follow(execution, |invocation| !addresses(invocation).is_empty());
    let checks_sum = all.iter().any(|invocation| {
        VERIFIERS.contains(&invocation.program.as_str())
            && has_option(&invocation.arguments, &["-c", "--check", "verify-blob"])
    });
    let followed = trail
        .runs
        .iter()
        .map(|(runner, source)| (*source, checks_sum && runner.executes.is_empty(), *runner));
    let direct = all
        .iter()
        .filter(|one| runs_remote_code(one))
        .map(|one| (one, false, one));
    // What an archive holds is unknown, so any program that is then started by its path may be from it.
    let last_started = all
        .iter()
        .rposition(|one| one.script.is_some())
        .unwrap_or_default();
    let unpackers = all[..last_started]
        .iter()
        .enumerate()
        .filter(|(_, one)| matches!(one.program.as_str(), "tar" | "unzip"));
    let unpacked = unpackers.filter_map(|(at, one)| Some((trail.first(&[at])?, true, one)));
    let mut sources: Vec<(&Invocation, bool, &Invocation)> =
        followed.chain(direct).chain(unpacked).collect();
    // A source is described once, however many commands run its output.
    sources.sort_by_key(|(source, is_indirect, runner)| {
        (std::ptr::from_ref(*source), *is_indirect, runner.line)
    });
    sources.dedup_by_key(|(source, ..)| std::ptr::from_ref(*source));
    let mut downloads = Vec::new();
    for clone in clones::find(all) {
        downloads.push(Download {
            file: &clone.runner.file,
            line: clone.runner.line,
            when: execution.when,
            address: clone.address.to_owned(),
            is_indirect: clone.is_at_commit,
        });
    }
    for (source, is_indirect, runner) in sources {
        for address in addresses(source) {
            downloads.push(Download {
                file: &runner.file,
                line: runner.line,
                when: execution.when,
                address: address.to_owned(),
                is_indirect,
            });
        }
    }
    downloads
}

/// PowerShell's `DownloadString('...')` reads as a command that is named by the address.
fn addresses(invocation: &Invocation) -> Vec<&str> {
    let mut addresses = transfer::addresses(invocation);
    addresses.extend(
        invocation
            .script
            .as_deref()
            .filter(|script| url::is_web(script)),
    );
    addresses
}

/// A runtime that is given a URL as its script, or a shell that is wired to a socket.
fn runs_remote_code(invocation: &Invocation) -> bool {
    let Invocation {
        program,
        arguments,
        script,
        ..
    } = invocation;
    match crate::programs::interpreter_language(program) {
        Some(Language::Shell) if script.is_none() => !transfer::addresses(invocation).is_empty(),
        Some(_) => script.as_deref().is_some_and(url::is_web),
        None if matches!(program.as_str(), "nc" | "ncat" | "netcat") => {
            has_option(arguments, &["-e", "-c", "--exec", "--sh-exec"])
        }
        // `uv run URL` and its kin hand the address on as the program.
        None => {
            script.as_deref().is_some_and(url::is_web) && crate::reference::is_script_name(program)
        }
    }
}
