//! Tells an item's routine changes from the others.
//!
//! Three things change all the time: prose, the source behind a command, and personal files. For
//! each, a [`Routine`] holds hashes of what is not routine. A later version changed only in a routine
//! way if it has the same fixed part and no risk that is new.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::{Item, Manifest};
use crate::detect::schema::Effect;
use crate::detect::{Capability, Detail, Kind, Mode, Severity, label};
use crate::formats::secrets::is_env_file;
use crate::formats::{frontmatter, same_key, url};
use crate::graph::{self, Inventory, PinnedFile};
use crate::manifest::Ability;
use crate::reference::{is_prose_name, is_script_name};
use crate::tree::{path, short_hash};

/// Risks and files in all routines together. The items that come after that cannot be followed.
const MOST_ENTRIES: usize = 500_000;
/// Keys of front matter that describe a prompt, or say to which files it applies. Any other may
/// give it tools or a model, or take a limit away.
const DESCRIBING_KEYS: [&str; 14] = [
    "name",
    "description",
    "title",
    "metadata",
    "license",
    "compatibility",
    "argument-hint",
    "version",
    "author",
    "tags",
    "globs",
    "paths",
    "applyTo",
    "alwaysApply",
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Routine {
    pub kind: RoutineKind,
    /// A hash of what may not change at all. It is absent if there is no such thing.
    pub fixed: Option<String>,
    /// The hash of each program, address, gap, ability and finding. They may go, but none may come.
    pub risks: BTreeSet<String>,
    /// What it reaches, to tell who deleted a file that it no longer does.
    pub files: Vec<String>,
    /// For instructions and skills, the [`content_hash`] of each file, to know it under another name.
    pub contents: BTreeSet<String>,
}

pub fn content_hash(sha256: &str) -> String {
    short_hash(&[sha256])
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RoutineKind {
    /// Instructions and skills.
    Prose,
    /// What a command's script imports, sources and reads.
    Source,
    /// A file such as `.env` or `settings.local.json`, for as long as git does not track it.
    Personal,
}

pub struct Routines<'a> {
    inventory: &'a Inventory,
    /// What each file brings to any item that reaches it.
    risks_of_files: HashMap<&'a str, BTreeSet<String>>,
    /// The findings of medium or worse, by file, each with its line.
    findings: HashMap<&'a str, Vec<(u32, String)>>,
    /// The hosts that each script names.
    hosts: HashMap<&'a str, BTreeSet<String>>,
    entries: usize,
}

impl<'a> Routines<'a> {
    pub fn new(inventory: &'a Inventory, manifest: &'a Manifest) -> Self {
        let mut risks_of_files: HashMap<&str, BTreeSet<String>> = HashMap::new();
        for found in &inventory.capabilities {
            risks_of_files
                .entry(&found.file)
                .or_default()
                .extend(risk(found));
        }
        // The programs of a command line count with the line itself, which is fixed or a risk.
        for script in inventory.executions.iter().filter(|it| it.entry.is_none()) {
            let programs: BTreeSet<(&str, &str)> = script
                .invocations
                .iter()
                .map(|it| (&*it.file, it.program.as_str()))
                .collect();
            for (file, program) in programs {
                risks_of_files
                    .entry(file)
                    .or_default()
                    .insert(short_hash(&["starts", program]));
            }
        }
        let mut findings: HashMap<&str, Vec<(u32, String)>> = HashMap::new();
        for found in manifest
            .findings
            .iter()
            .filter(|it| it.severity <= Severity::Medium)
        {
            let hash = short_hash(&[
                &found.rule,
                &label(found.severity),
                &found.file,
                &found.message,
            ]);
            risks_of_files
                .entry(&found.file)
                .or_default()
                .insert(hash.clone());
            findings
                .entry(&found.file)
                .or_default()
                .push((found.line, hash));
        }
        Self {
            inventory,
            risks_of_files,
            findings,
            hosts: HashMap::new(),
            entries: 0,
        }
    }

    pub fn of(&mut self, item: &'a graph::Item, shown: &Item) -> Option<Routine> {
        let own_file = self.inventory.files.get(&item.file)?;
        let kind = routine_kind(item, own_file)?;
        let mut fixed = Vec::new();
        let mut has_source = false;
        for name in &item.files {
            let file = self.inventory.files.get(name)?;
            if is_fixed(kind, item, name, file) {
                fixed.push(short_hash(&[name, file.digest_mode(), &file.sha256]));
            } else {
                has_source = true;
            }
        }
        if item.kind.runs_something() {
            // With nothing behind it, a command has no routine change.
            if !has_source && kind == RoutineKind::Source {
                return None;
            }
            fixed.push(item.definition.clone());
        }
        if item.lines.is_none() {
            fixed.extend(fixed_in_own_file(&item.file, own_file));
        }
        let mut contents = BTreeSet::new();
        if kind == RoutineKind::Prose || matches!(item.kind, Kind::Instructions | Kind::Skill) {
            for name in item.files.iter().chain([&item.file]) {
                contents.insert(content_hash(&self.inventory.files.get(name)?.sha256));
            }
        }
        let fixed: Vec<&str> = fixed.iter().map(String::as_str).collect();
        Some(Routine {
            kind,
            fixed: (!fixed.is_empty()).then(|| short_hash(&fixed)),
            risks: self.risks(item, shown)?,
            files: item.files.clone(),
            contents,
        })
    }

    fn risks(&mut self, item: &'a graph::Item, shown: &Item) -> Option<BTreeSet<String>> {
        let mut risks = BTreeSet::new();
        for index in &item.capabilities {
            risks.extend(risk(&self.inventory.capabilities[*index]));
        }
        let own_findings = self
            .findings
            .get(item.file.as_str())
            .map_or(&[][..], Vec::as_slice);
        self.entries += own_findings.len() + item.files.len();
        for (line, hash) in own_findings
            .iter()
            .take_while(|_| self.entries <= MOST_ENTRIES)
        {
            if item.lines.as_ref().is_none_or(|lines| lines.contains(line)) {
                risks.insert(hash.clone());
            }
        }
        for file in &item.files {
            let mut brought: Vec<&String> = self
                .risks_of_files
                .get(file.as_str())
                .into_iter()
                .flatten()
                .collect();
            if shown.can.contains(&Ability::Network) {
                let pinned = self.inventory.files.get(file)?;
                brought.extend(&*self.hosts.entry(file).or_insert_with(|| hosts(pinned)));
            }
            self.entries += brought.len();
            if self.entries > MOST_ENTRIES {
                return None;
            }
            risks.extend(brought.into_iter().cloned());
        }
        risks.extend(
            shown
                .gaps
                .iter()
                .map(|gap| short_hash(&["gap", &gap.message])),
        );
        risks.extend(
            shown
                .can
                .iter()
                .map(|can| short_hash(&["can", &label(can)])),
        );
        (self.entries <= MOST_ENTRIES).then_some(risks)
    }
}

/// Whether files by this name are usually one person's, and untracked.
pub fn is_personal_name(file: &str) -> bool {
    let name = path::name(file).to_ascii_lowercase();
    is_env_file(file) || name.contains(".local.") || name.contains(".override.")
}

fn routine_kind(item: &graph::Item, own_file: &PinnedFile) -> Option<RoutineKind> {
    let name = path::name(&item.file).to_ascii_lowercase();
    let is_personal = own_file.is_env || is_personal_name(&item.file);
    let is_prose = matches!(item.kind, Kind::Instructions | Kind::Skill)
        || item.kind == Kind::Setting && is_prose_name(&name) && item.capabilities.is_empty();
    if !matches!(own_file.mode, Mode::File | Mode::Executable) {
        None
    } else if is_personal {
        Some(RoutineKind::Personal)
    } else if item.kind.runs_something() {
        Some(RoutineKind::Source)
    } else {
        (is_prose && item.lines.is_none()).then_some(RoutineKind::Prose)
    }
}

/// Whether a change to this file of the closure is never routine.
fn is_fixed(kind: RoutineKind, item: &graph::Item, name: &String, file: &PinnedFile) -> bool {
    if file.part.is_some() || file.installed {
        return true;
    }
    // What a link to prose leads to is in the closure too, and is judged there.
    if file.mode == Mode::Link {
        return kind != RoutineKind::Prose || file.runs.is_some();
    }
    if item.kind.runs_something() {
        return item.named.binary_search(name).is_ok() && !file.is_env;
    }
    file.is_script() || file.runs.is_some() || file.mode != Mode::File || is_script_name(name)
}

fn fixed_in_own_file(name: &str, file: &PinnedFile) -> Vec<String> {
    let mut fixed: Vec<String> = file.flags.iter().cloned().collect();
    if file.mode == Mode::Executable {
        fixed.push(file.digest_mode().to_owned());
    }
    let text = file.text.as_deref().filter(|_| is_prose_name(name));
    if let Some(front) = text.and_then(frontmatter::parse) {
        for (key, value) in front.document.root.entries() {
            if !DESCRIBING_KEYS.iter().any(|known| same_key(known, key)) {
                fixed.push(short_hash(&[key, &value.exact()]));
            }
        }
    }
    // Nothing can be said of what we cannot read.
    if file.text.is_none() {
        fixed.push(file.sha256.clone());
    }
    fixed
}

/// Nothing for what may come and go in a followed file: prose, grants and ordinary variables.
fn risk(found: &Capability) -> Option<String> {
    let is_routine = match (&found.detail, found.kind) {
        (Detail::Variable { known, .. }, Kind::Env) => {
            known.is_none_or(|(effect, _)| effect == Effect::Credential)
        }
        (_, Kind::Instructions | Kind::Skill) => true,
        _ => found.is_listed_grant,
    };
    let hidden = found.hidden_value().unwrap_or_default();
    (!is_routine).then(|| short_hash(&[&label(found.kind), &found.name, &found.value, hidden]))
}

fn hosts(file: &PinnedFile) -> BTreeSet<String> {
    let text = file
        .text
        .as_deref()
        .filter(|_| file.is_script())
        .unwrap_or_default();
    let mut hosts = BTreeSet::new();
    for word in text.split(|c: char| c.is_whitespace() || "\"'`()<>=".contains(c)) {
        if url::is_web(word) {
            hosts.extend(url::host(word).map(|host| short_hash(&["host", &host])));
        }
    }
    hosts
}
