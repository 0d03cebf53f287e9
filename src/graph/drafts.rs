//! Finds the entries at which items start.
//!
//! Several agents can read one file, each in its own way. Where their readings find the same entry,
//! that is one item.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::inventory::PinnedFile;
use super::nodes::{EdgeKind, Graph, Node, NodeId, Role};
use crate::detect::{Agents, Capability, Entry, Extent, Kind, Mode, When};

/// An item while its closure is gathered.
#[derive(Default)]
pub struct Draft<'g> {
    pub file: &'g str,
    /// Of the entries in `starts`, the one that makes the most of it.
    pub entry: Option<&'g Entry>,
    /// The nodes that its closure starts from.
    pub starts: Vec<NodeId>,
    pub agents: Agents,
}

/// The pinned readings that a detector or a setting names.
pub fn readings(graph: &Graph) -> Vec<&Node> {
    let mut ids: BTreeSet<NodeId> = graph.named.iter().map(|(id, _)| *id).collect();
    for node in &graph.nodes {
        ids.extend(targets(node, EdgeKind::Introduces));
    }
    let nodes = ids.into_iter().map(|id| &graph.nodes[id]);
    nodes.filter(|it| it.pinned.is_some()).collect()
}

pub fn targets(node: &Node, kind: EdgeKind) -> impl Iterator<Item = NodeId> {
    node.edges
        .iter()
        .filter(move |it| it.kind == kind)
        .map(|it| it.to)
}

pub fn find<'g>(
    graph: &'g Graph,
    readings: &[&'g Node],
    files: &BTreeMap<String, PinnedFile>,
) -> Vec<Draft<'g>> {
    let smallest_rests = smallest_rests(graph, readings);
    let mut drafts: BTreeMap<(&str, &[String], &str), Draft<'g>> = BTreeMap::new();
    for reading in readings {
        let file = &*reading.file;
        let is_executable = files
            .get(file)
            .is_some_and(|it| it.mode == Mode::Executable);
        for id in targets(reading, EdgeKind::Contains) {
            let node = &graph.nodes[id];
            let Role::Entry(own_entry) = &node.role else {
                continue;
            };
            let mut entry: &Entry = own_entry;
            let has_content =
                !node.edges.is_empty() || !node.gaps.is_empty() || !entry.capabilities.is_empty();
            // An agent that only borrows a file's hooks has no say in how the rest of it is shared out.
            if !has_content && entry.left_bytes.is_some() {
                entry = smallest_rests.get(file).copied().unwrap_or(entry);
            }
            let holds_mode = is_executable && entry.lines.is_none();
            if entry.definition.is_none() && !has_content && !holds_mode {
                continue;
            }
            let definition = entry.definition.as_deref().unwrap_or_default();
            let draft = drafts.entry((file, &entry.route, definition)).or_default();
            draft.file = file;
            if draft.entry.is_none_or(|known| rank(entry) < rank(known)) {
                draft.entry = Some(entry);
            }
            draft.starts.push(id);
            draft.starts.extend(targets(reading, EdgeKind::DependsOn));
            draft.agents |= node.agents;
        }
    }
    drafts.into_values().collect()
}

/// For each file that is pinned whole, the entry for its rest in the reading that leaves the least.
fn smallest_rests<'g>(graph: &'g Graph, readings: &[&'g Node]) -> HashMap<&'g str, &'g Entry> {
    let mut rests: HashMap<&str, &Entry> = HashMap::new();
    for reading in readings
        .iter()
        .filter(|it| it.pinned == Some(Extent::Whole))
    {
        let first = targets(reading, EdgeKind::Contains).next();
        if let Some(Role::Entry(rest)) = first.map(|id| &graph.nodes[id].role)
            && rest.left_bytes.is_some()
        {
            let known = rests.entry(&reading.file).or_insert(rest);
            if (rest.left_bytes, &rest.definition) < (known.left_bytes, &known.definition) {
                *known = rest;
            }
        }
    }
    rests
}

/// The capability that names an entry. The rest of a settings file has none.
pub fn heading(entry: &Entry) -> Option<&Capability> {
    let mut capabilities = entry.capabilities.iter();
    match entry.lines {
        Some(_) => capabilities
            .find(|it| it.kind.runs_something())
            .or(entry.capabilities.first()),
        None => capabilities.find(|it| it.value == it.file),
    }
}

fn rank(entry: &Entry) -> (bool, Option<(Kind, When)>, Option<usize>) {
    let heading = heading(entry);
    (
        heading.is_none(),
        heading.map(|it| (it.kind, it.when)),
        entry.left_bytes,
    )
}
