//! What `unless-command` and `unless-host` allow. That is a whole item, and not only the line that they spell.

use super::{Deny, command};
use crate::detect::schema::Effect;
use crate::detect::{Capability, Detail, Kind};
use crate::formats::text::excerpt;
use crate::graph::{Inventory, Item};
use crate::programs::program_name;
use crate::rules;

/// The starts of the variables that bear on what a package runner starts.
const RUNNER_VARIABLES: [&str; 9] = [
    "NPM_CONFIG_",
    "YARN_",
    "BUN_",
    "UV_",
    "PIP_",
    "NODE_",
    "LD_",
    "DYLD_",
    "PATH",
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
        let setting = settings_of_its_manager(item, inventory)
            .filter(|_| names_a_package)
            .find(|it| self.redirects(it, inventory))?;
        Some(format!(
            "{} in {} changes where its package comes from",
            excerpt(&setting.name),
            excerpt(&setting.file)
        ))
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

/// Those in the files that the item reaches, and the variables that its agents hand to every command.
fn settings_of_its_manager<'a>(
    item: &'a Item,
    inventory: &'a Inventory,
) -> impl Iterator<Item = &'a Capability> {
    let others = inventory
        .items
        .iter()
        .filter(|it| it.kind != Kind::McpServer);
    let settings = others
        .flat_map(|it| &it.capabilities)
        .map(|it| &inventory.capabilities[*it]);
    settings.filter(|found| {
        let is_managers = RUNNER_VARIABLES
            .iter()
            .any(|it| found.name.to_uppercase().starts_with(it));
        item.files.contains(&found.file)
            || is_managers && found.agents.iter().any(|it| item.agents.contains(it))
    })
}
