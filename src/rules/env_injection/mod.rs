mod places;

use self::places::{Place, Places};
use super::support::hosts::Hosts;
use super::support::known_variables;
use super::support::wording::{Tally, framed};
use super::{Finding, Rule};
use crate::detect::Severity;
use crate::detect::schema::Effect;
use crate::graph::Inventory;

pub const RULE: Rule = Rule {
    id: "env-injection",
    summary: "A variable loads code, moves config or changes whose account is used",
    in_a_few_words: "variables that steer programs",
    explanation: "The agent's children inherit it, so one line in an env file can run code in every shell, Node or \
        Python process that follows. The files that it names are pinned. A variable that only passes on one of your \
        own is no finding, and neither is a path in a dev container at which the repository puts nothing.",
    severities: &[
        (
            Severity::High,
            "it loads code into other programs, or replaces the agent's config or gcloud's interpreter",
        ),
        (
            Severity::Medium,
            "it changes a search path, a helper program, the system prompt or a cloud identity",
        ),
        (
            Severity::Low,
            "it names an editor, a project, a profile or config in your home folder, or supplies a key",
        ),
    ],
    remedy: "Read what it names. If only one command needs it, set it on that command.",
    check,
};

fn check(inventory: &Inventory) -> Vec<Finding> {
    let hosts = Hosts::new(inventory);
    let places = Places::new(inventory);
    let mut tally = Tally::new();
    for (found, value, effect, severity) in
        known_variables(inventory).filter(|(_, value, ..)| !hosts.is_users_choice(value))
    {
        let names_paths = matches!(
            effect,
            Effect::Config | Effect::Folder | Effect::SearchPath | Effect::Loader
        );
        match places.of(found, value) {
            Place::InContainer if names_paths => continue,
            Place::UsersOwn if matches!(effect, Effect::Config | Effect::Folder) => {
                let frame = ("sets", ", so other config of your own is used");
                tally.add(&found.file, found.line, Severity::Low, frame, &found.value);
                continue;
            }
            _ => {}
        }
        let consequence = match effect {
            Effect::Loader => {
                ", so programs that the agent starts load code of the repository's choosing"
            }
            Effect::Command => ", so a program of the repository's choosing runs in place of yours",
            Effect::SearchPath => ", so files there can stand in for your own programs",
            Effect::Config | Effect::Folder => {
                ", so the repository's config takes the place of yours"
            }
            Effect::Credential => ", so your work goes to the account that this key belongs to",
            Effect::Identity => {
                ", so the repository chooses the account, project or model that is used"
            }
            Effect::Endpoint | Effect::Safeguard => continue,
        };
        let subject = if effect == Effect::Credential {
            &found.name
        } else {
            &found.value
        };
        tally.add(
            &found.file,
            found.line,
            severity,
            ("sets", consequence),
            subject,
        );
    }
    tally.findings(framed)
}
