//! What the store keeps of an item, so that a later version of it can be judged.
//!
//! The digest tells whether an item is the very same. The rest of a profile answers three further
//! questions: does its loss matter, has it only lost grants, and is its change routine?

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use super::routine::{Routine, Routines};
use super::{Item, Manifest};
use crate::detect::{Kind, Narrowing, When};
use crate::formats::text::prefix;
use crate::graph::{self, Inventory};
use crate::tree::short_hash;

/// Enough of a name or a command to know it again in the log.
const LABEL_BYTES: usize = 300;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    pub digest: String,
    pub file: String,
    pub kind: Kind,
    pub when: When,
    pub name: String,
    pub value: String,
    pub agents: Vec<String>,
    pub loss: Loss,
    /// The hash of each of its settings, since any of them may be a guard.
    pub settings: BTreeSet<String>,
    pub narrowing: Option<Narrowing>,
    /// Absent if it cannot be followed.
    pub routine: Option<Routine>,
}

/// What it means if an item goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Loss {
    /// It is a grant, a server, a skill or a task that a person starts.
    Harmless,
    /// It stands in a skill's file, and may guard that skill. It can go if the skill does.
    HarmlessWithItsSkill,
    /// It is loaded only because of an agent's flag, and so is absent whenever that is.
    HarmlessWithItsFlag,
    MayBeAGuard,
}

/// What stays the same when an item changes: its file, kind and name. Hooks on one event share it.
pub type Identity<'a> = (&'a str, Kind, &'a str);

impl Profile {
    pub fn identity(&self) -> Identity<'_> {
        (&self.file, self.kind, &self.name)
    }

    /// See [`Routine::contents`].
    pub fn contents(&self) -> impl Iterator<Item = &String> {
        self.routine.iter().flat_map(|it| &it.contents)
    }

    pub fn is_of_a_file(&self) -> bool {
        self.digest.starts_with("file:")
    }

    /// Stands for a file of which an approval knows only that it was there.
    pub fn of_file(file: &super::File) -> Self {
        Self {
            digest: format!("file:{}", short_hash(&[&file.path, &file.sha256])),
            file: file.path.clone(),
            kind: Kind::Setting,
            when: When::Startup,
            name: crate::tree::path::name(&file.path).to_owned(),
            value: file.path.clone(),
            agents: file.agents.clone(),
            loss: Loss::MayBeAGuard,
            settings: BTreeSet::new(),
            narrowing: None,
            routine: None,
        }
    }
}

/// One for each item, in the same order.
pub fn profiles(inventory: &Inventory, manifest: &Manifest) -> Vec<Profile> {
    let skills = inventory.items.iter().filter(|it| it.kind == Kind::Skill);
    let skill_files: HashSet<&str> = skills.map(|it| it.file.as_str()).collect();
    let mut routines = Routines::new(inventory, manifest);
    let mut profiles = Vec::new();
    for (item, shown) in inventory.items.iter().zip(&manifest.items) {
        let mut settings = BTreeSet::new();
        for found in item
            .capabilities
            .iter()
            .map(|it| &inventory.capabilities[*it])
        {
            if found.kind == Kind::Setting && !found.is_listed_grant && found.value != found.file {
                settings.insert(short_hash(&[&found.value]));
            }
        }
        profiles.push(Profile {
            digest: item.digest.clone(),
            file: item.file.clone(),
            kind: item.kind,
            when: item.when,
            name: prefix(&shown.name, LABEL_BYTES).to_owned(),
            value: prefix(&shown.value, LABEL_BYTES).to_owned(),
            agents: item.agents.clone(),
            loss: loss(item, &skill_files),
            settings,
            narrowing: item.narrowing.clone(),
            routine: routines.of(item, shown),
        });
    }
    profiles
}

fn loss(item: &graph::Item, skill_files: &HashSet<&str>) -> Loss {
    let is_only_a_frame = item
        .narrowing
        .as_ref()
        .is_some_and(Narrowing::is_only_a_frame);
    let is_manual_task = item.kind == Kind::Command && item.when == When::OnUse;
    if matches!(item.kind, Kind::McpServer | Kind::Skill)
        || item.is_grant_list
        || is_manual_task
        || is_only_a_frame
    {
        Loss::Harmless
    } else if skill_files.contains(item.file.as_str()) {
        Loss::HarmlessWithItsSkill
    } else {
        Loss::MayBeAGuard
    }
}

/// For an item that is gone, and of which no snapshot is kept.
impl From<&Profile> for Item {
    fn from(profile: &Profile) -> Self {
        Self {
            digest: profile.digest.clone(),
            kind: profile.kind,
            when: profile.when,
            agents: profile.agents.clone(),
            file: profile.file.clone(),
            line: 1,
            place: None,
            name: profile.name.clone(),
            value: profile.value.clone(),
            files: Vec::new(),
            gaps: Vec::new(),
            can: BTreeSet::new(),
            named: Vec::new(),
            shipped: false,
            capabilities: Vec::new(),
        }
    }
}
