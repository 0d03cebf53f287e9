//! Git config that comes from variables: the files that they name, and the settings that they hold.

use std::collections::BTreeMap;

use super::Repository;
use super::config::{read_setting, take_up_config};
use super::data::DATA;
use crate::detect::locate::locate;
use crate::detect::shapes::Reading;
use crate::detect::{Capability, Detail};
use crate::error::Result;
use crate::formats::gitconfig::{self, Setting};
use crate::tree::path;

/// What a value is tried as when its key is set somewhere else. The scripts that it names are followed anyway.
const KEYS_OF_PATHS: [&str; 2] = ["core.hookspath", "include.path"];

struct Variable {
    line: u32,
    /// In upper case, since Windows takes any.
    name: String,
    value: String,
}

/// The config files that git takes from the place that a variable names, each as a path from there.
pub fn config_files(variable: &str) -> &'static [String] {
    let files = DATA.config_variables.get(&variable.to_ascii_uppercase());
    files.map(Vec::as_slice).unwrap_or_default()
}

impl Reading<'_, '_> {
    /// Runs once the file is read, since a setting takes two variables.
    pub(in crate::detect::shapes) fn git_variables(&mut self) -> Result<()> {
        let work_tree = self.notes.place.project.folder.clone();
        let repository = Repository {
            folder: path::join(&work_tree, ".git"),
            work_tree,
        };
        for entry in 0..self.notes.outcome.entries.len() {
            let capabilities = &self.notes.outcome.entries[entry].capabilities;
            let variables: Vec<Variable> = capabilities.iter().filter_map(for_git).collect();
            self.notes.end_entry(entry);
            for variable in &variables {
                self.named_config(&repository, variable)?;
            }
            for setting in self.settings_in(&variables)? {
                self.mention(setting.line, self.command_moment(), &setting.value);
                read_setting(self.notes, &repository, &setting, &self.bases(None), true)?;
            }
        }
        self.notes.end_entry(0);
        Ok(())
    }

    fn named_config(&mut self, repository: &Repository, variable: &Variable) -> Result<()> {
        for named in self.paths_in(&variable.value).into_iter().flatten() {
            for inside in config_files(&variable.name) {
                let whole = format!("{named}/{inside}");
                let found = locate(self.notes.inputs.tree, &self.bases(None), &whole)?;
                take_up_config(self.notes, repository, &found)?;
            }
        }
        Ok(())
    }

    fn settings_in(&self, variables: &[Variable]) -> Result<Vec<Setting>> {
        let mut keys: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for Variable { name, value, .. } in variables {
            if let Some(number) = name.strip_prefix("GIT_CONFIG_KEY_")
                && !value.contains('$')
            {
                keys.entry(number).or_default().push(value);
            }
        }
        let mut settings = Vec::new();
        for Variable { line, name, value } in variables {
            let mut pairs = Vec::new();
            if name == "GIT_CONFIG_PARAMETERS" {
                pairs = gitconfig::parameters(value);
            } else if let Some(number) = name.strip_prefix("GIT_CONFIG_VALUE_") {
                let keys = keys.get(number).map_or(&KEYS_OF_PATHS[..], Vec::as_slice);
                self.notes
                    .inputs
                    .tree
                    .charge(keys.len() * (8 + value.len() / 8))?;
                pairs.extend(keys.iter().map(|key| (key.to_string(), value.clone())));
            }
            for (key, value) in pairs {
                let key = gitconfig::canonical_key(&key);
                let mut values = vec![value.clone()];
                if KEYS_OF_PATHS.contains(&key.as_str()) || key.starts_with("includeif.") {
                    values = self.paths_in(&value).into_iter().flatten().collect();
                }
                for value in values {
                    let (line, key) = (*line, key.clone());
                    settings.push(Setting { line, key, value });
                }
            }
        }
        Ok(settings)
    }
}

fn for_git(found: &Capability) -> Option<Variable> {
    let Detail::Variable { value, .. } = &found.detail else {
        return None;
    };
    let name = found.name.to_ascii_uppercase();
    let is_for_git = name.starts_with("GIT_CONFIG_") || !config_files(&name).is_empty();
    (is_for_git && !value.is_empty()).then(|| Variable {
        line: found.line,
        name,
        value: value.clone(),
    })
}
