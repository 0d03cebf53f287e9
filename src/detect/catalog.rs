//! Loads the detector files and resolves the names by which they refer to one another.

use std::collections::HashMap;
use std::path::Path;
use std::sync::OnceLock;

use super::matcher::{Depth, PatternSet};
use super::pattern::{Pattern, glob};
use super::schema::{Detector, Evidence, Key, Reader, Row, Variable};
use crate::error::{Error, Result};
use crate::formats::text::Lines;

const BUILT_IN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/detectors.rs"));
/// The detector that holds the readers which every other may use.
const COMMON: &str = "common";
const REMEDY: &str = "Mend or remove that detector file. `detectors/README.md` in trustcheck's source has the format.";

/// A set of detectors, one bit each.
pub type Agents = u128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ReaderId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LayoutId(usize);

/// A row with its names resolved.
pub struct Target {
    pub agent: usize,
    pub reader: Option<ReaderId>,
    pub opens: Option<LayoutId>,
    pub except: Vec<Pattern>,
    pub is_shipped: bool,
}

impl Target {
    /// `path` starts where the row's pattern does.
    pub fn excepts(&self, path: &str) -> bool {
        self.except.iter().any(|pattern| pattern.matches(path))
    }
}

pub struct Catalog {
    /// The hash of each of the user's own detector files.
    pub extra_hashes: Vec<String>,
    pub detectors: Vec<Detector>,
    /// The detector and the name of each reader.
    readers: Vec<(usize, String)>,
    reader_ids: HashMap<String, ReaderId>,
    layout_ids: HashMap<String, LayoutId>,
    /// A check that its receipt answers never needs these, and they take longer to build than it does.
    patterns: OnceLock<Patterns>,
}

struct Patterns {
    layouts: Vec<PatternSet<Target>>,
    everywhere: PatternSet<Target>,
}

impl Catalog {
    /// The built-in detectors, and those in `extra_folder`, which must never be one that a repository supplies.
    pub fn load(extra_folder: Option<&Path>) -> Result<Self> {
        let mut files: Vec<(String, Detector)> = Vec::new();
        for (name, json) in BUILT_IN {
            let detector = serde_json::from_str(json)
                .map_err(|error| Error::new(format!("{name}: {error}"), REMEDY))?;
            files.push(((*name).to_owned(), detector));
        }
        let mut extra_hashes = Vec::new();
        for path in extra_folder
            .map(toml_files)
            .transpose()?
            .unwrap_or_default()
        {
            let text = std::fs::read_to_string(&path)
                .map_err(|cause| Error::io("read", &path, cause, REMEDY))?;
            let name = path.display().to_string();
            let detector = parse(&name, &text)?;
            files.push((name, detector));
            extra_hashes.push(crate::tree::sha256(text.as_bytes()));
        }
        let (names, detectors): (Vec<String>, Vec<Detector>) = files.into_iter().unzip();
        let catalog = Self::link(detectors).map_err(|(index, problem)| {
            Error::new(format!("{}: {problem}", names[index]), REMEDY)
        })?;
        Ok(Self {
            extra_hashes,
            ..catalog
        })
    }

    fn link(detectors: Vec<Detector>) -> std::result::Result<Self, (usize, String)> {
        let mut catalog = Self {
            extra_hashes: Vec::new(),
            detectors,
            readers: Vec::new(),
            reader_ids: HashMap::new(),
            layout_ids: HashMap::new(),
            patterns: OnceLock::new(),
        };
        for (agent, detector) in catalog.detectors.iter().enumerate() {
            if agent >= Agents::BITS as usize {
                return Err((
                    agent,
                    format!("there is room for {} detectors only", Agents::BITS),
                ));
            }
            if catalog.detectors[..agent]
                .iter()
                .any(|other| other.id == detector.id)
            {
                return Err((agent, format!("the id `{}` is taken", detector.id)));
            }
            for name in detector.readers.keys() {
                catalog.reader_ids.insert(
                    format!("{}.{name}", detector.id),
                    ReaderId(catalog.readers.len()),
                );
                catalog.readers.push((agent, name.clone()));
            }
            for layout in detector.rows.iter().filter_map(|row| row.within.as_ref()) {
                let next = LayoutId(catalog.layout_ids.len());
                catalog
                    .layout_ids
                    .entry(format!("{}.{layout}", detector.id))
                    .or_insert(next);
            }
        }
        for agent in 0..catalog.detectors.len() {
            catalog
                .check_names(agent)
                .map_err(|problem| (agent, problem))?;
        }
        Ok(catalog)
    }

    fn patterns(&self) -> &Patterns {
        self.patterns.get_or_init(|| {
            let mut layouts: Vec<PatternSet<Target>> = (0..self.layout_ids.len())
                .map(|_| PatternSet::default())
                .collect();
            let mut everywhere = PatternSet::default();
            for (agent, detector) in self.detectors.iter().enumerate() {
                for row in &detector.rows {
                    let layout = self.layout_named(agent, row.within.as_deref());
                    self.add_row(
                        agent,
                        row,
                        layout.map_or(&mut everywhere, |layout| &mut layouts[layout.0]),
                    );
                }
            }
            Patterns {
                layouts,
                everywhere,
            }
        })
    }

    /// The rows that apply anywhere in a tree.
    pub(super) fn everywhere(&self) -> &PatternSet<Target> {
        &self.patterns().everywhere
    }

    fn add_row(&self, agent: usize, row: &Row, set: &mut PatternSet<Target>) {
        let depth = match (self.is_fallback(agent), &row.read, &row.opens) {
            (true, ..) => Depth::Guess,
            (false, None, None) => Depth::Whole,
            _ => Depth::Named,
        };
        let target = Target {
            agent,
            reader: self.reader_named(agent, row.read.as_deref()),
            opens: self.layout_named(agent, row.opens.as_deref()),
            except: row
                .except
                .iter()
                .flat_map(|text| Pattern::expand(text))
                .collect(),
            is_shipped: row.shipped,
        };
        let floats = |text: &str| row.within.is_none() && !text.starts_with('/');
        set.add(
            target,
            depth,
            row.paths.iter().map(|text| (text.as_str(), floats(text))),
        );
    }

    fn check_names(&self, agent: usize) -> std::result::Result<(), String> {
        let detector = &self.detectors[agent];
        for (reader, layout) in detector.references() {
            if let Some(name) = reader.filter(|_| self.reader_named(agent, reader).is_none()) {
                return Err(format!("no reader is named `{name}`"));
            }
            if let Some(name) = layout.filter(|_| self.layout_named(agent, layout).is_none()) {
                return Err(format!("no row is `within = \"{name}\"`"));
            }
        }
        let is_name = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        if detector.id.is_empty() || !detector.id.chars().all(is_name) {
            return Err("`id` must be made of lower-case letters, digits and `-`".to_owned());
        }
        let unusable = |text: &&String| {
            text.is_empty()
                || text.ends_with('/')
                || text.contains('\\')
                || text.split('/').any(|part| matches!(part, "." | ".."))
        };
        if let Some(text) = detector
            .rows
            .iter()
            .flat_map(|row| &row.paths)
            .find(unusable)
        {
            return Err(format!(
                "the path `{text}` can never match; write it as `folder/name` or `folder/**`"
            ));
        }
        let mut sources = detector
            .rows
            .iter()
            .map(|row| &row.source)
            .chain(detector.variables.iter().map(|row| &row.source))
            .chain(detector.flags.iter().map(|row| &row.source))
            .chain(detector.user_paths.iter().map(|row| &row.source))
            .chain(detector.alarm.iter().map(|row| &row.source))
            .chain(detector.from_main_checkout.iter().map(|row| &row.source));
        if sources.any(|source| source.trim().is_empty()) {
            return Err("a row has an empty `source`".to_owned());
        }
        for bypass in &detector.bypasses {
            if bypass.flags.is_empty()
                || bypass.example.trim().is_empty()
                || bypass.source.trim().is_empty()
            {
                return Err("a bypass has an empty `flags`, `example` or `source`".to_owned());
            }
            if bypass.commands.is_empty() && detector.commands.is_empty() {
                return Err("a bypass needs `commands`, its own or the detector's".to_owned());
            }
        }
        Ok(())
    }

    /// A name is looked for in the detector that uses it, then among the common ones; `agent.name` is explicit.
    fn lookup<T: Copy>(
        &self,
        ids: &HashMap<String, T>,
        agent: usize,
        name: Option<&str>,
    ) -> Option<T> {
        let name = name?;
        let within = |owner: &str| ids.get(&[owner, ".", name].concat());
        if name.contains('.') {
            ids.get(name)
        } else {
            within(&self.detectors[agent].id).or_else(|| within(COMMON))
        }
        .copied()
    }

    pub fn reader_named(&self, agent: usize, name: Option<&str>) -> Option<ReaderId> {
        self.lookup(&self.reader_ids, agent, name)
    }

    pub fn layout_named(&self, agent: usize, name: Option<&str>) -> Option<LayoutId> {
        self.lookup(&self.layout_ids, agent, name)
    }

    pub fn common_reader(&self, name: &str) -> Option<ReaderId> {
        self.reader_ids.get(&format!("{COMMON}.{name}")).copied()
    }

    pub fn reader(&self, id: ReaderId) -> &Reader {
        let (agent, name) = &self.readers[id.0];
        &self.detectors[*agent].readers[name]
    }

    /// A reader's keys and those of the readers it includes, each with the detector that wrote it.
    pub fn keys(&self, id: ReaderId) -> Vec<(usize, &Key)> {
        let mut readers = vec![id];
        let mut keys = Vec::new();
        let mut next = 0;
        while let Some(&id) = readers.get(next) {
            let (agent, reader) = (self.readers[id.0].0, self.reader(id));
            keys.extend(reader.keys.iter().map(|key| (agent, key)));
            for included in reader
                .include
                .iter()
                .filter_map(|name| self.reader_named(agent, Some(name)))
            {
                if !readers.contains(&included) {
                    readers.push(included);
                }
            }
            next += 1;
        }
        keys
    }

    pub(super) fn layout(&self, id: LayoutId) -> &PatternSet<Target> {
        &self.patterns().layouts[id.0]
    }

    /// The row for a variable and its detector. The longest pattern wins, so a name can refine a family.
    pub fn variable(&self, name: &str, value: &str) -> Option<(usize, &Variable)> {
        let rows = self
            .detectors
            .iter()
            .enumerate()
            .flat_map(|(agent, detector)| detector.variables.iter().map(move |row| (agent, row)));
        let has_effect = |row: &Variable| {
            row.values.is_empty() || row.values.iter().any(|pattern| glob(pattern, value))
        };
        let matches = rows.flat_map(|(agent, row)| {
            row.names
                .iter()
                .filter(|pattern| glob(pattern, name))
                .map(move |pattern| (pattern.len(), agent, row))
        });
        let best = matches
            .filter(|(.., row)| has_effect(row))
            .max_by_key(|(length, ..)| *length);
        best.map(|(_, agent, row)| (agent, row))
    }

    /// Whether some row is about variables of this name, at any value.
    pub fn knows_variable(&self, name: &str, is_wanted: impl Fn(&Variable) -> bool) -> bool {
        let mut rows = self
            .detectors
            .iter()
            .flat_map(|detector| &detector.variables);
        rows.any(|row| is_wanted(row) && row.names.iter().any(|pattern| glob(pattern, name)))
    }

    /// Whether a detector would read a file at this path, if there were one.
    pub fn reads_path(&self, path: &str) -> bool {
        let is_read = |target: &Target| {
            target
                .reader
                .is_some_and(|id| self.reader(id).requires.is_empty())
        };
        self.everywhere().targets_of(path).any(is_read)
    }

    /// Whether the detector of some agent has a row for this path.
    pub fn names_path(&self, path: &str) -> bool {
        // The rows for unknown agents and recipes also match data files all over a project.
        let is_in_dot_folder = path.starts_with('.') || path.contains("/.");
        let mut targets = self.everywhere().targets_of(path);
        targets.any(|target| is_in_dot_folder || !self.is_fallback(target.agent))
    }

    pub fn is_fallback(&self, agent: usize) -> bool {
        self.detectors[agent].evidence == Evidence::Shape
    }

    /// The ids in a set, leaving out the fallback where a real agent is known.
    pub fn agent_ids(&self, agents: Agents) -> Vec<String> {
        let members = || (0..self.detectors.len()).filter(move |agent| agents & (1 << agent) != 0);
        let has_real = members().any(|agent| !self.is_fallback(agent));
        let mut ids: Vec<String> = members()
            .filter(|agent| !(has_real && self.is_fallback(*agent)))
            .map(|agent| self.detectors[agent].id.clone())
            .collect();
        ids.sort();
        ids
    }

    /// An agent goes by its id, its full name or its command.
    pub fn agent_named(&self, name: &str) -> Result<&Detector> {
        let is_it = |known: &String| {
            known.eq_ignore_ascii_case(name) || known.replace(' ', "-").eq_ignore_ascii_case(name)
        };
        let has_name = |agent: &&Detector| is_it(&agent.name) || agent.commands.iter().any(is_it);
        let by_id = self.agents().find(|agent| is_it(&agent.id));
        by_id
            .or_else(|| self.agents().find(has_name))
            .ok_or_else(|| {
                Error::new(
                    format!("no agent is named `{name}`"),
                    "`trustcheck detectors` lists the names.",
                )
            })
    }

    /// The ids of an agent and of the tools that every agent uses.
    pub fn loaded_with(&self, agent: &Detector) -> Vec<String> {
        let is_loaded = |it: &&Detector| it.used_by_every_agent || it.id == agent.id;
        self.agents()
            .filter(is_loaded)
            .map(|it| it.id.clone())
            .collect()
    }

    /// The detectors that stand for something a user can name.
    pub fn agents(&self) -> impl Iterator<Item = &Detector> {
        self.detectors
            .iter()
            .filter(|detector| detector.id != COMMON && !detector.rows.is_empty())
    }
}

fn parse(name: &str, text: &str) -> Result<Detector> {
    let text = text.trim_start_matches('\u{feff}');
    toml::from_str(text).map_err(|error| {
        let line = error
            .span()
            .map_or(1, |span| Lines::new(text).at(span.start));
        Error::new(format!("{name}:{line}: {}", error.message()), REMEDY)
    })
}

fn toml_files(folder: &Path) -> Result<Vec<std::path::PathBuf>> {
    crate::platform::files_with_extension(folder, "toml").map_err(|cause| {
        Error::io(
            "list",
            folder,
            cause,
            "Make it a readable folder, or remove it.",
        )
    })
}
