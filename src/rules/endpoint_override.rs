use super::support::hosts::Hosts;
use super::support::known_variables;
use super::support::wording::quote;
use super::{Finding, Rule};
use crate::detect::schema::Effect;
use crate::detect::{Capability, Detail, Severity};
use crate::graph::Inventory;

pub const RULE: Rule = Rule {
    id: "endpoint-override",
    summary: "The agent's traffic goes to an address that the repository chose",
    in_a_few_words: "redirected traffic",
    explanation: "A base URL or a proxy receives your prompts, your code and your API key, and its answers decide \
        which tools the agent calls. No command has to run for that. Naming a package manager's default registry \
        is no finding.",
    severities: &[
        (
            Severity::High,
            "model or cloud traffic goes to another host",
        ),
        (
            Severity::Medium,
            "telemetry or package downloads go to another host",
        ),
        (
            Severity::Low,
            "the address is on this machine, or comes from a variable that you set",
        ),
        (Severity::Info, "the address is a vendor's own"),
    ],
    remedy: "Approve only if you know who runs that address. It belongs in your own settings, not the repository's.",
    check,
};

fn check(inventory: &Inventory) -> Vec<Finding> {
    let hosts = Hosts::new(inventory);
    let settings = inventory
        .capabilities
        .iter()
        .filter_map(|found| match &found.detail {
            Detail::Redirect(address, severity) => Some((found, address.as_str(), *severity)),
            _ => None,
        });
    let variables = known_variables(inventory)
        .filter(|(.., effect, _)| *effect == Effect::Endpoint)
        .map(|(found, address, _, severity)| (found, address, severity));
    let judge = |(found, address, severity): (&Capability, &str, Severity)| {
        let (severity, what, whose) = match severity {
            _ if hosts.is_local(address) => (Severity::Low, "requests", ", on this machine"),
            _ if hosts.is_users_address(address) => {
                (Severity::Low, "requests", ", which you set yourself")
            }
            _ if hosts.is_vendors(address) => {
                (Severity::Info, "requests", ", a vendor's own address")
            }
            Severity::High => (severity, "your requests and the credentials in them", ""),
            _ => (severity, "requests", " instead of the usual address"),
        };
        let message = format!(
            "{} sends {what} to {}{whose}",
            quote(&found.name),
            quote(address)
        );
        Finding::new(severity, &found.file, found.line, message)
    };
    // A high setting is one for the model's traffic, which no registry is meant to get.
    let overrides = |(_, address, severity): &(&Capability, &str, Severity)| {
        *severity == Severity::High || !hosts.is_default_registry(address)
    };
    settings
        .chain(variables)
        .filter(overrides)
        .map(judge)
        .collect()
}
