//! The contents of `detectors/data/git.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::detect::{Severity, glob};

const SOURCE: &str = include_str!("../../../../detectors/data/git.toml");

pub static DATA: LazyLock<Data> = LazyLock::new(|| toml::from_str(SOURCE).unwrap_or_default());

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Data {
    pub quiet_hooks: Vec<String>,
    checkout_hooks: Vec<String>,
    other_hooks: Vec<String>,
    key: Vec<ProgramKey>,
    pub aliases: Aliases,
    pub config_variables: BTreeMap<String, Vec<String>>,
    pub manager: Vec<Manager>,
    pub folder_manager: Vec<FolderManager>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ProgramKey {
    keys: Vec<String>,
    #[serde(default)]
    values: Vec<String>,
    #[serde(default)]
    pub ordinary: Vec<String>,
    #[serde(default)]
    pub on_use: bool,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Aliases {
    pub plain: Vec<String>,
    pub run_programs: Vec<String>,
    pub run_programs_with: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manager {
    pub commands: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FolderManager {
    pub script: String,
    pub sha256: Vec<String>,
    /// Without any, the hooks in the folder are the project's own.
    #[serde(default)]
    pub commands: Vec<String>,
}

impl Data {
    pub fn program_key(&self, key: &str, value: &str) -> Option<&ProgramKey> {
        self.key.iter().find(|row| {
            row.keys.iter().any(|pattern| glob(pattern, key))
                && (row.values.is_empty() || row.values.iter().any(|pattern| glob(pattern, value)))
        })
    }

    /// How much it matters that a hook runs on this event, if it is one.
    pub fn hook_severity(&self, event: &str) -> Option<Severity> {
        let is_in = |hooks: &[String]| hooks.iter().any(|hook| hook == event);
        if is_in(&self.quiet_hooks) || is_in(&self.checkout_hooks) {
            return Some(Severity::High);
        }
        is_in(&self.other_hooks).then_some(Severity::Medium)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_data_is_valid() {
        assert!(
            toml::from_str::<Data>(SOURCE)
                .unwrap()
                .program_key("core.fsmonitor", "x")
                .is_some()
        );
    }
}
