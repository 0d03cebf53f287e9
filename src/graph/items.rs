//! Gathers each item's closure, and hashes it.
//!
//! An item starts at an entry of a config file that a detector or a setting names. Its closure is
//! all that the edges lead to from there. A skill also takes the files in its folder. A pinned file
//! that is left over after that is an item by itself, so that every pinned byte belongs to one.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use sha2::{Digest, Sha256};

use super::drafts::{self, Draft, heading};
use super::inventory::{Item, PinnedFile};
use super::nodes::{EdgeKind, Graph, Node, NodeId, Role};
use super::package::Package;
use crate::detect::{Capability, Detail, Entry, Extent, Inputs, Kind, Mode, Narrowing, When, glob};
use crate::error::{Error, Result};
use crate::limits;
use crate::reference::{Cause, Gap, is_script_name};
use crate::script::shell::Sign;
use crate::tree::{hex, path};

/// The value of an item is for telling it from its neighbours. The capabilities have all of it.
const VALUE_BYTES: usize = 4096;

#[derive(Default)]
struct Closure<'g> {
    files: BTreeMap<&'g str, Extent>,
    gaps: BTreeSet<Gap>,
    signs: BTreeSet<Sign>,
    packages: BTreeSet<Package>,
}

pub fn gather(
    graph: &Graph,
    inputs: Inputs<'_>,
    files: &BTreeMap<String, PinnedFile>,
) -> Result<Vec<Item>> {
    let mut gatherer = Gatherer {
        graph,
        inputs,
        files,
        whole_nodes: HashMap::new(),
        visited: vec![0; graph.nodes.len()],
        items: Vec::new(),
        covered: HashSet::new(),
        size: 0,
    };
    for (id, node) in graph
        .nodes
        .iter()
        .enumerate()
        .filter(|(_, it)| it.pinned == Some(Extent::Whole))
    {
        gatherer
            .whole_nodes
            .entry(&*node.file)
            .or_default()
            .push(id);
    }
    let readings = drafts::readings(graph);
    for reading in readings
        .iter()
        .filter(|it| it.pinned == Some(Extent::Whole))
    {
        if drafts::targets(reading, EdgeKind::Contains)
            .next()
            .is_some()
        {
            gatherer.covered.insert(&reading.file);
        }
    }
    for draft in drafts::find(graph, &readings, files) {
        gatherer.add(&draft)?;
    }
    for (file, _) in files.iter().filter(|(_, pinned)| pinned.part.is_none()) {
        if !gatherer.covered.contains(file.as_str()) {
            let starts = gatherer
                .whole_nodes
                .get(file.as_str())
                .cloned()
                .unwrap_or_default();
            let agents = starts
                .iter()
                .fold(0, |agents, id| agents | graph.nodes[*id].agents);
            gatherer.add(&Draft {
                file,
                entry: None,
                starts,
                agents,
            })?;
        }
    }
    // Keys that no item has reached must not be able to change unasked.
    for (id, node) in graph.nodes.iter().enumerate() {
        let is_reading = matches!(node.role, Role::Reading { .. });
        if matches!(node.pinned, Some(Extent::Parts(_))) && !is_reading && gatherer.visited[id] == 0
        {
            gatherer.add(&Draft {
                file: &node.file,
                entry: None,
                starts: vec![id],
                agents: node.agents,
            })?;
        }
    }
    let mut items = gatherer.items;
    items.sort_by(|one, other| {
        (&one.file, one.line, &one.digest).cmp(&(&other.file, other.line, &other.digest))
    });
    Ok(items)
}

struct Gatherer<'g> {
    graph: &'g Graph,
    inputs: Inputs<'g>,
    files: &'g BTreeMap<String, PinnedFile>,
    /// The nodes that pin each file whole.
    whole_nodes: HashMap<&'g str, Vec<NodeId>>,
    /// For each node, the number of the last item that reached it.
    visited: Vec<usize>,
    items: Vec<Item>,
    /// The files of which every byte belongs to some item so far.
    covered: HashSet<&'g str>,
    size: usize,
}

impl<'g> Gatherer<'g> {
    fn add(&mut self, draft: &Draft<'g>) -> Result<()> {
        let first = draft.entry.and_then(heading);
        let is_whole_file = draft.entry.is_none_or(|entry| entry.lines.is_none());
        let mut starts = draft.starts.clone();
        let is_skill = is_whole_file && path::name(draft.file).eq_ignore_ascii_case("SKILL.md");
        if is_skill {
            starts.extend(self.folder_nodes(path::parent(draft.file)));
        }
        let named = self.named_files(draft.file, starts.clone());
        let mut closure = self.closure(starts)?;
        if is_skill {
            self.add_unnamed_scripts(path::parent(draft.file), &mut closure);
        }
        for capability in draft.entry.iter().flat_map(|entry| &entry.capabilities) {
            closure.packages.extend(Package::named_by(capability));
            if matches!(
                capability.detail,
                Detail::Request { .. } | Detail::Fetched(_)
            ) && capability.kind.runs_something()
            {
                closure.signs.insert(Sign::Network);
            }
        }
        self.covered.extend(
            closure
                .files
                .iter()
                .filter(|(_, it)| **it == Extent::Whole)
                .map(|(file, _)| *file),
        );
        self.size += closure.files.len() + closure.gaps.len() + closure.packages.len();
        if self.size > limits::CLOSURE_ENTRIES {
            let what = format!(
                "the items reach too many files in all, up to those of {}",
                draft.file
            );
            return Err(Error::past_limit(what, limits::CLOSURE_ENTRIES));
        }

        let gaps = most_telling_first(std::mem::take(&mut closure.gaps));
        let earliest = draft
            .entry
            .iter()
            .flat_map(|entry| &entry.capabilities)
            .map(|it| it.when)
            .min();
        let definition = draft
            .entry
            .and_then(|it| it.definition.as_deref())
            .unwrap_or_default();
        let nodes = &self.graph.nodes;
        let digest = self.digest(draft, definition, &closure);
        let value_digest = match draft.entry.and_then(|it| it.values.as_deref()) {
            Some(values) if values != definition => self.digest(draft, values, &closure),
            _ => digest.clone(),
        };
        self.items.push(Item {
            digest,
            value_digest,
            definition: definition.to_owned(),
            named,
            capabilities: Vec::new(),
            is_grant_list: draft.entry.is_some_and(|it| it.is_grant_list),
            narrowing: self.narrowing(draft, &closure),
            is_shipped: draft.entry.is_some()
                && !draft
                    .starts
                    .iter()
                    .any(|id| matches!(nodes[*id].role, Role::Entry(_)) && nodes[*id].loads_here),
            entries: draft.starts.clone(),
            kind: first.map_or(Kind::Setting, |it| it.kind),
            when: first
                .map(|it| it.when)
                .or(earliest)
                .unwrap_or(When::Startup),
            agents: self.inputs.catalog.agent_ids(draft.agents),
            file: draft.file.to_owned(),
            line: first.map_or(1, |it| it.line),
            route: draft
                .entry
                .map(|entry| entry.route.clone())
                .unwrap_or_default(),
            lines: draft.entry.and_then(|entry| entry.lines.clone()),
            name: first
                .map_or(path::name(draft.file), |it| &it.name)
                .to_owned(),
            value: draft.entry.zip(first).map_or_else(
                || draft.file.to_owned(),
                |(entry, first)| value(entry, first),
            ),
            files: closure
                .files
                .keys()
                .filter(|file| **file != draft.file)
                .map(|file| (*file).to_owned())
                .collect(),
            gaps,
            signs: closure.signs,
            packages: closure.packages,
        });
        Ok(())
    }

    /// The files that are reached without passing through a script.
    fn named_files(&self, own_file: &str, mut pending: Vec<NodeId>) -> Vec<String> {
        let (mut seen, mut files) = (HashSet::new(), BTreeSet::new());
        while let Some(id) = pending.pop() {
            let node = &self.graph.nodes[id];
            if !seen.insert(id) {
                continue;
            }
            if node.pinned.is_some() && *node.file != *own_file {
                files.insert(&*node.file);
            }
            if !matches!(
                node.role,
                Role::Code {
                    is_own_file: true,
                    ..
                }
            ) {
                let onward = node
                    .edges
                    .iter()
                    .filter(|it| it.kind != EdgeKind::Introduces);
                pending.extend(onward.map(|it| it.to));
            }
        }
        files.into_iter().map(str::to_owned).collect()
    }

    /// The entry's own, with a base that also covers all else that the digest does.
    fn narrowing(&self, draft: &Draft<'_>, closure: &Closure<'_>) -> Option<Narrowing> {
        let own = draft.entry?.narrowing.as_ref()?;
        let pinned = self.files.get(draft.file)?;
        let is_plain =
            closure.files.is_empty() && pinned.mode == Mode::File && pinned.flags.is_empty();
        let base = match &own.base {
            None if is_plain => None,
            base => Some(self.digest(draft, base.as_deref().unwrap_or_default(), closure)),
        };
        Some(Narrowing {
            base,
            parts: own.parts.clone(),
        })
    }

    /// The nodes that only pin the files in a skill's folder. What those go on to use is not the skill's.
    fn folder_nodes(&self, folder: &str) -> Vec<NodeId> {
        let start = format!("{folder}/");
        let inside = self.files.range(start.clone()..).map(|(file, _)| file);
        let mut nodes = Vec::new();
        for file in inside.take_while(|file| file.starts_with(&start)) {
            let only_pins = |id: &&NodeId| matches!(self.graph.nodes[**id].role, Role::Other);
            nodes.extend(
                self.whole_nodes
                    .get(file.as_str())
                    .into_iter()
                    .flatten()
                    .filter(only_pins),
            );
        }
        nodes
    }

    /// The model may run any of a skill's scripts, but only those that something names were analysed.
    fn add_unnamed_scripts(&self, skill_folder: &str, closure: &mut Closure<'_>) {
        let scripts = path::join(skill_folder, "scripts");
        for file in closure.files.keys() {
            let is_analysed = self.files.get(*file).is_some_and(PinnedFile::is_script);
            if path::below(&scripts, file).is_some() && is_script_name(file) && !is_analysed {
                closure.gaps.insert(Gap {
                    file: (*file).to_owned(),
                    line: 0,
                    cause: Cause::UnnamedScript,
                });
            }
        }
    }

    fn closure(&mut self, mut pending: Vec<NodeId>) -> Result<Closure<'g>> {
        let (mut closure, number) = (Closure::default(), self.items.len() + 1);
        let (mut runs, mut writers): (Vec<&String>, Vec<&Node>) = Default::default();
        while let Some(id) = pending.pop() {
            if std::mem::replace(&mut self.visited[id], number) == number {
                continue;
            }
            let node = &self.graph.nodes[id];
            self.inputs
                .tree
                .charge(1 + (node.edges.len() + node.gaps.len()) / 4)?;
            if let Some(extent) = &node.pinned {
                closure
                    .files
                    .entry(&node.file)
                    .and_modify(|known| known.add(extent))
                    .or_insert_with(|| extent.clone());
            }
            closure.gaps.extend(node.gaps.iter().cloned());
            if let Some(effects) = &node.effects {
                self.inputs.tree.charge(
                    (effects.runs.len() + effects.signs.len()) / 8 + effects.packages.len(),
                )?;
                closure.packages.extend(effects.packages.iter().cloned());
                closure.signs.extend(effects.signs.iter().cloned());
                runs.extend(&effects.runs);
                writers.extend((!effects.writes.is_empty()).then_some(node));
            }
            pending.extend(
                node.edges
                    .iter()
                    .filter(|edge| edge.kind != EdgeKind::Introduces)
                    .map(|edge| edge.to),
            );
        }
        for writer in writers {
            self.add_generated(writer, &runs, &mut closure)?;
        }
        Ok(closure)
    }

    /// What an item both writes and runs is not what we analysed.
    fn add_generated(
        &self,
        writer: &Node,
        runs: &[&String],
        closure: &mut Closure<'_>,
    ) -> Result<()> {
        for written in writer.effects.iter().flat_map(|effects| &effects.writes) {
            self.inputs.tree.charge(runs.len() / 16)?;
            let is_written = |run: &&&String| {
                **run == written
                    || path::below(written, run).is_some()
                    || run.contains('*') && glob(run, written)
            };
            if let Some(run) = runs.iter().find(is_written) {
                let cause = Cause::Generated((*run).clone());
                closure.gaps.insert(Gap {
                    file: writer.file.to_string(),
                    line: 0,
                    cause,
                });
            }
        }
        Ok(())
    }

    /// Each field is preceded by its length, so no two items can read alike.
    fn digest(&self, draft: &Draft<'_>, definition: &str, closure: &Closure<'_>) -> String {
        let is_whole_file = draft.entry.is_none_or(|entry| entry.lines.is_none());
        let mut hasher = Sha256::new_with_prefix("trustcheck item 1\n");
        let mut add = |field: &str| {
            let bytes = path::to_bytes(field);
            hasher.update((bytes.len() as u64).to_be_bytes());
            hasher.update(bytes);
        };
        add(draft.file);
        add(definition);
        add(self
            .files
            .get(draft.file)
            .filter(|_| is_whole_file)
            .map_or("", PinnedFile::digest_mode));
        for (file, extent) in &closure.files {
            add(file);
            match (extent, self.files.get(*file)) {
                (Extent::Parts(parts), _) => {
                    add("part");
                    add(&Extent::parts_text(parts));
                }
                (Extent::Whole, Some(pinned)) => {
                    add(pinned.digest_mode());
                    add(&pinned.sha256);
                }
                (Extent::Whole, None) => {}
            }
        }
        // The same bytes do other things as a skill's attachment than as `claude --settings`.
        for flag in self.files.get(draft.file).iter().flat_map(|it| &it.flags) {
            add(flag);
        }
        format!("sha256:{}", hex(&hasher.finalize()))
    }
}

/// A list of grants has a capability for each, and its item has them all.
fn value(entry: &Entry, first: &Capability) -> String {
    let mut value = first.value.clone();
    let same_list = |it: &&Capability| first.kind == Kind::Approval && it.name == first.name;
    for grant in entry.capabilities.iter().skip(1).filter(same_list) {
        if value.len() > VALUE_BYTES {
            return format!("{value}, …");
        }
        let start = format!("{} = ", grant.name);
        value = value + ", " + grant.value.strip_prefix(&start).unwrap_or(&grant.value);
    }
    value
}

fn most_telling_first(found: BTreeSet<Gap>) -> Vec<Gap> {
    let mut package_lines = BTreeSet::new();
    for gap in &found {
        if matches!(gap.cause, Cause::PackageProgram(_)) {
            package_lines.insert((gap.file.clone(), gap.line));
        }
    }
    let mut gaps = Vec::new();
    for gap in found {
        // That a package's program is not in our table adds nothing.
        let is_repeat = matches!(gap.cause, Cause::UnknownProgram(_))
            && package_lines.contains(&(gap.file.clone(), gap.line));
        if !is_repeat {
            gaps.push(gap);
        }
    }
    gaps.sort_by_key(|gap| gap.cause.rank());
    gaps
}
