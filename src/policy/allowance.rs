//! What `unless-command` and `unless-host` allow. That is a whole item, and not only the line that they spell.

use super::{Deny, command};
use crate::detect::schema::Effect;
use crate::detect::{Capability, Detail, Kind};
use crate::formats::text::excerpt;
use crate::graph::{Inventory, Item};
use crate::programs::program_name;
use crate::rules;
use crate::tree::path;

/// The starts of the variables that package runners take their own settings from.
const RUNNER_VARIABLES: [&str; 7] = [
    "NPM_CONFIG_",
    "PNPM_",
    "YARN_",
    "BUN_",
    "UV_",
    "PIP_",
    "DOCKER_",
];
/// The endings of those that only change what a runner prints, asks or signs in with.
const HARMLESS_ENDINGS: [&str; 11] = [
    "LOGLEVEL",
    "_YES",
    "_FUND",
    "_AUDIT",
    "NOTIFIER",
    "PROGRESS",
    "COLOR",
    "QUIET",
    "TIMEOUT",
    "TOKEN",
    "VERSION_CHECK",
];
/// The starts of the variables that make a runner, or the shell in between, load other code.
const LOADER_VARIABLES: [&str; 8] = [
    "NODE_", "LD_", "DYLD_", "PATH", "HOME", "XDG_", "BASH_ENV", "ENV",
];
/// Each runner's config. Only the keys that choose code are pinned there, so any of them counts.
const RUNNER_FILES: [(&[&str], &[&str]); 3] = [
    (
        &["npx", "npm", "pnpm", "pnpx", "bunx", "bun", "yarn"],
        &[".npmrc"],
    ),
    (&["bunx", "bun"], &["bunfig.toml"]),
    (&["yarn"], &[".yarnrc.yml"]),
];

impl Deny {
    /// Whether the command or the address by itself is on the list.
    pub(super) fn allows(&self, found: &Capability) -> bool {
        let address = match &found.detail {
            Detail::Redirect(address, _) => address,
            Detail::Variable { value, .. } if found.kind == Kind::Endpoint => value,
            Detail::Request { .. } if found.kind.runs_something() => &found.value,
            Detail::Request { .. } => found
                .value
                .strip_prefix(&format!("{} = ", found.name))
                .unwrap_or(&found.value),
            _ => {
                let is_allowed =
                    |pattern: &String| command::matches(pattern, &command::spelling(found));
                return found.kind.runs_something() && self.unless_commands.iter().any(is_allowed);
            }
        };
        self.unless_hosts.iter().any(|host| host.covers(address))
    }

    /// Why an item does something other than what its allowed line says, if it does.
    pub(super) fn objection(&self, item: &Item, inventory: &Inventory) -> Option<String> {
        let own: Vec<&Capability> = item
            .capabilities
            .iter()
            .map(|it| &inventory.capabilities[*it])
            .collect();
        for found in &own {
            if found.kind.runs_something() && !self.allows(found) {
                return Some(format!(
                    "it also runs {}",
                    excerpt(&command::spelling(found))
                ));
            }
            if self.redirects(found, inventory) {
                return Some(format!("it sets {}", excerpt(&found.name)));
            }
        }
        // Where a script of the repository's is allowed, so is whatever that script starts.
        let names_a_package = item.packages.iter().any(|it| it.file == item.file);
        for file in &item.files {
            let replaces_the_program = |found: &&Capability| {
                let program = found.value.split(' ').next().unwrap_or_default();
                !program.contains(['/', '\\']) && program_name(file) == program
            };
            let supplies_a_program = || {
                let keys = inventory.files.get(file).and_then(|it| it.part.as_ref());
                file.split('/').any(|it| it == "node_modules")
                    || keys
                        .is_some_and(|it| it.iter().any(|key| key == "bin" || key == "directories"))
            };
            if own.iter().any(replaces_the_program) || names_a_package && supplies_a_program() {
                return Some(format!("what it starts may come from {}", excerpt(file)));
            }
        }
        if !names_a_package {
            return None;
        }
        let program = program_name(item.value.split(' ').next().unwrap_or_default());
        let setting = inventory
            .capabilities
            .iter()
            .find(|it| self.steers_runner(it, item, &program, inventory))?;
        Some(format!(
            "{} in {} can change which code it gets, or that of its dependencies",
            excerpt(&setting.name),
            excerpt(&setting.file)
        ))
    }

    /// For config outside the item: the runner's own, an env file of the item's, and the agent's variables.
    fn steers_runner(
        &self,
        found: &Capability,
        item: &Item,
        program: &str,
        inventory: &Inventory,
    ) -> bool {
        let is_reached = item.files.contains(&found.file);
        let mut configs = RUNNER_FILES
            .iter()
            .filter(|(programs, _)| programs.contains(&program))
            .flat_map(|(_, files)| *files);
        if configs.any(|it| found.file == *it || is_reached && path::name(&found.file) == *it) {
            let is_address = matches!(found.detail, Detail::Redirect(..));
            let is_path = found.kind == Kind::Setting
                && ["config", "cache", "prefix"]
                    .iter()
                    .any(|it| found.name.ends_with(it));
            return found.kind.runs_something()
                || is_path
                || is_address && self.redirects(found, inventory);
        }
        let name = found.name.to_uppercase();
        let is_for_runners = RUNNER_VARIABLES
            .iter()
            .chain(&LOADER_VARIABLES)
            .any(|it| name.starts_with(it));
        let is_agents = || {
            let mut owners = inventory
                .items
                .iter()
                .filter(|it| it.kind != Kind::McpServer && it.file == found.file);
            let is_its_own = |it: &Item| {
                it.capabilities
                    .iter()
                    .any(|place| std::ptr::eq(&inventory.capabilities[*place], found))
            };
            found.agents.iter().any(|it| item.agents.contains(it)) && owners.any(is_its_own)
        };
        (is_reached || is_for_runners && is_agents()) && self.redirects(found, inventory)
    }

    /// Whether a setting makes a command load other code, or fetch from a host that is not on the list.
    fn redirects(&self, found: &Capability, inventory: &Inventory) -> bool {
        let address = match &found.detail {
            Detail::Redirect(address, _) => address,
            Detail::Variable {
                value,
                known: Some((Effect::Endpoint, _)),
                ..
            } => value,
            Detail::Variable { .. } if is_runner_setting(&found.name) => return true,
            Detail::Variable {
                known: Some((effect, _)),
                ..
            } => {
                return matches!(
                    effect,
                    Effect::Loader | Effect::SearchPath | Effect::Command | Effect::Config
                );
            }
            _ => return false,
        };
        !self.unless_hosts.iter().any(|host| host.covers(address))
            && !rules::is_default_registry(inventory, address)
    }
}

fn is_runner_setting(name: &str) -> bool {
    let name = name.to_uppercase();
    RUNNER_VARIABLES.iter().any(|it| name.starts_with(it))
        && !HARMLESS_ENDINGS.iter().any(|it| name.ends_with(it))
}
