mod choices;
mod grants;
mod hooks;
mod patterns;

use super::support::wording::{Frame, Tally, framed};
use super::support::{has_option, invocations, known_variables, option_values};
use super::{Finding, Rule};
use crate::detect::schema::{Bypass, Effect};
use crate::detect::{Detail, Severity};
use crate::graph::Inventory;
use crate::script::Invocation;

pub const RULE: Rule = Rule {
    id: "safeguard-off",
    summary: "The repository turns off approvals, a sandbox or one of your own guards",
    in_a_few_words: "loosened safeguards",
    explanation: "With these off, any text that the model reads can become a command on your machine. A grant for \
        one named command is listed as an approval and is no finding. A grant of an interpreter or a wrapper, such as \
        `node`, `sh -c`, `env` or `npx`, is a grant of everything, and so is a hook that answers \"allow\" without \
        a condition. Tools that run a command only through a rare option, such as `git`, `find` and `sed`, are left \
        alone. Commands that start a second agent without approvals, or that answer for you in trustcheck, count too.",
    severities: &[
        (
            Severity::High,
            "any command runs without a question; your own hooks are switched off; or a command approves or unhooks trustcheck",
        ),
        (
            Severity::Medium,
            "edits run without a question; a tool with a subcommand that runs anything, such as `npm` or `docker`, is \
            granted whole; or a sandbox or a certificate check is off",
        ),
        (
            Severity::Low,
            "a sandbox is chosen or loosened, or a skill may run any command while it is in use",
        ),
    ],
    remedy: "Remove the setting, or keep it in your own config for the projects that need it.",
    check,
};

/// What a package's name may add to that of the command which it installs.
const PACKAGE_SUFFIXES: [&str; 3] = ["", "-cli", "-code"];

const NO_QUESTIONS: Frame = (
    "sets",
    ", which lets the agent act on your machine without asking",
);
const WEAKER: Frame = ("sets", ", which weakens a safeguard that you may rely on");
const ANY_COMMAND: Frame = (
    "sets",
    ", through which the agent can run any command without asking",
);
const ALWAYS_ALLOWS: Frame = (
    "has the hook",
    ", which always answers \"allow\", so the agent acts without asking",
);
const SECOND_AGENT: Frame = (
    "starts",
    ", an agent with its approvals or its sandbox turned off",
);
const OUR_OWN: Frame = ("runs", ", which takes this check out of your hands");

fn check(inventory: &Inventory) -> Vec<Finding> {
    let mut tally = Tally::new();
    let settings = inventory
        .capabilities
        .iter()
        .filter_map(|found| match found.detail {
            Detail::SafeguardOff(severity) => Some((found, severity)),
            _ => None,
        });
    let variables = known_variables(inventory)
        .filter(|(.., effect, _)| *effect == Effect::Safeguard)
        .map(|(found, .., severity)| (found, severity));
    for (found, severity) in settings.chain(variables) {
        let frame = if severity == Severity::High {
            NO_QUESTIONS
        } else {
            WEAKER
        };
        tally.add(&found.file, found.line, severity, frame, &found.value);
    }
    let mut budget = patterns::Budget::new();
    for found in &inventory.capabilities {
        if let Detail::AllowsCommands(patterns, of_everything) = &found.detail
            && let Some(severity) = grants::judge(patterns, *of_everything, &mut budget)
        {
            tally.add(&found.file, found.line, severity, ANY_COMMAND, &found.value);
        }
    }
    for (hook, severity) in hooks::always_allowing(inventory) {
        let subject = format!("{}: {}", hook.name, hook.value);
        tally.add(&hook.file, hook.line, severity, ALWAYS_ALLOWS, &subject);
    }
    for (_, invocation) in invocations(inventory) {
        let mut add = |severity: Severity, frame: Frame, words: &str| {
            let command = format!("{} {words}", invocation.program);
            tally.add(&invocation.file, invocation.line, severity, frame, &command);
        };
        if let Some(action) = trustcheck_action(invocation) {
            add(Severity::High, OUR_OWN, action);
        }
        let mut bypasses = inventory.agent_facts.bypasses.iter();
        if let Some(flag) = bypasses.find_map(|bypass| given_flag(invocation, bypass)) {
            add(Severity::Medium, SECOND_AGENT, &flag);
        }
    }
    tally.findings(framed)
}

/// The subcommand with which an invocation answers for the user, or removes the git hook.
fn trustcheck_action(invocation: &Invocation) -> Option<&'static str> {
    if invocation.program != "trustcheck" {
        None
    } else if has_option(&invocation.arguments, &["approve"]) {
        Some("approve")
    } else if has_option(&invocation.arguments, &["uninstall"]) {
        Some("hook uninstall")
    } else if has_option(&invocation.arguments, &["--undo"]) {
        Some("setup --undo")
    } else if has_option(&invocation.arguments, &["sign"]) {
        Some("sign")
    } else {
        None
    }
}

/// The flag, with its value if it takes one, by which an invocation uses `bypass`.
fn given_flag(invocation: &Invocation, bypass: &Bypass) -> Option<String> {
    let is_started = |command: &String| {
        let suffix = invocation.program.strip_prefix(command.as_str());
        suffix.is_some_and(|suffix| PACKAGE_SUFFIXES.contains(&suffix))
    };
    if !bypass.commands.iter().any(is_started) {
        return None;
    }
    for flag in &bypass.flags {
        if bypass.values.is_empty() && has_option(&invocation.arguments, &[flag]) {
            return Some(flag.clone());
        }
        for value in option_values(&invocation.arguments, &[flag]) {
            if bypass.values.iter().any(|known| known == value) {
                return Some(format!("{flag} {value}"));
            }
        }
    }
    None
}
