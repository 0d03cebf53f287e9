//! Reads the inventory off a finished graph: who loads each file, when it runs and what reaches it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use super::inventory::{FoundGap, Inventory, PinnedFile};
use super::nodes::{EdgeKind, Graph, NodeId, Role, Scope};
use super::{absent, items};
use crate::detect::schema::AgentFacts;
use crate::detect::{Agents, Capability, Extent, Inputs, Mode, When};
use crate::error::Result;
use crate::formats::text;
use crate::reference::{Cause, Gap, Language};
use crate::tree::{Skip, path, sha256};

pub fn inventory(mut graph: Graph, inputs: Inputs<'_>) -> Result<Inventory> {
    spread_agents_and_moments(&mut graph);
    let absent_submodules = absent::submodules_not_checked_out(inputs)?;
    let mut inventory = Inventory {
        files: pinned_files(&graph, inputs)?,
        skipped: inputs.tree.skipped.clone(),
        agent_facts: AgentFacts::of(&inputs.catalog.detectors),
        ..Inventory::default()
    };
    note_reasons(&graph, &mut inventory.files);
    absent::pin(inputs.tree, &mut graph, &mut inventory.files)?;
    inventory.items = items::gather(&graph, inputs, &inventory.files)?;
    for folder in absent_submodules {
        inventory
            .skipped
            .entry(folder)
            .or_insert(Skip::NotCheckedOut);
    }
    add_texts(inputs, &mut inventory);
    take_records(graph, inputs, &mut inventory);
    Ok(inventory)
}

fn earliest(one: Option<When>, other: Option<When>) -> Option<When> {
    one.into_iter().chain(other).min()
}

/// Hands each node's agents and moment on to all that it leads to.
fn spread_agents_and_moments(graph: &mut Graph) {
    let mut changed: Vec<NodeId> = (0..graph.nodes.len()).rev().collect();
    while let Some(from) = changed.pop() {
        let (agents, when) = (graph.nodes[from].agents, graph.nodes[from].when);
        let loads_here = graph.nodes[from].loads_here;
        for index in 0..graph.nodes[from].edges.len() {
            let edge = &graph.nodes[from].edges[index];
            if edge.kind == EdgeKind::DependsOn {
                continue;
            }
            let (to, when) = (edge.to, edge.when.or(when));
            let node = &mut graph.nodes[to];
            let updated = (
                node.agents | agents,
                earliest(node.when, when),
                node.loads_here || loads_here,
            );
            if updated != (node.agents, node.when, node.loads_here) {
                (node.agents, node.when, node.loads_here) = updated;
                changed.push(to);
            }
        }
    }
}

fn pinned_files(graph: &Graph, inputs: Inputs<'_>) -> Result<BTreeMap<String, PinnedFile>> {
    let mut pins: BTreeMap<&str, (Extent, Agents)> = BTreeMap::new();
    for node in &graph.nodes {
        if let Some(extent) = &node.pinned {
            let (known, agents) = pins
                .entry(&node.file)
                .or_insert((Extent::Parts(BTreeMap::new()), 0));
            known.add(extent);
            *agents |= node.agents;
        }
    }
    let mut files = BTreeMap::new();
    for (path, (extent, agents)) in pins {
        let mut pinned = PinnedFile {
            agents: inputs.catalog.agent_ids(agents),
            installed: inputs.tree.is_installed(path),
            ..PinnedFile::default()
        };
        match extent {
            Extent::Whole => {
                let file = inputs.files.get(path)?;
                (pinned.mode, pinned.sha256, pinned.size) =
                    (file.mode, file.sha256.clone(), file.size);
            }
            Extent::Parts(parts) => {
                let text = Extent::parts_text(&parts);
                (pinned.sha256, pinned.size) = (sha256(text.as_bytes()), text.len() as u64);
                (pinned.text, pinned.part) = (Some(text.into()), Some(parts.into_keys().collect()));
            }
        }
        files.insert(path.to_owned(), pinned);
    }
    Ok(files)
}

/// Records why each file is pinned: a detector names it, or another file reaches it.
fn note_reasons(graph: &Graph, files: &mut BTreeMap<String, PinnedFile>) {
    for (file, flag) in &graph.read_by_flags {
        if let Some(file) = files.get_mut(&**file) {
            file.flags.insert(flag.clone());
        }
    }
    let mut named: Vec<NodeId> = Vec::new();
    for (id, link) in &graph.named {
        match link.filter(|_| !matches!(graph.nodes[*id].role, Role::Search)) {
            Some(link) => add_via(graph, files, *id, &graph.nodes[link].file, None),
            None => named.push(*id),
        }
    }
    for id in named.into_iter().flat_map(|id| behind_searches(graph, id)) {
        if let Some(file) = files.get_mut(&*graph.nodes[id].file) {
            file.direct = true;
        }
    }
    for node in graph
        .nodes
        .iter()
        .filter(|node| !matches!(node.role, Role::Search))
    {
        for edge in node
            .edges
            .iter()
            .filter(|it| matches!(it.kind, EdgeKind::Uses | EdgeKind::Introduces))
        {
            for id in behind_searches(graph, edge.to) {
                add_via(graph, files, id, &edge.from_file, edge.when.or(node.when));
            }
        }
        if let Some(file) = files.get_mut(&*node.file) {
            match node.role {
                Role::Reading { is_env } => file.is_env |= is_env && node.pinned.is_some(),
                Role::Code {
                    is_own_file: true,
                    ref scope,
                } if *scope != Scope::Opaque => {
                    file.runs_as_script =
                        earliest(file.runs_as_script, node.when.or(Some(When::OnUse)));
                }
                _ => {}
            }
        }
    }
}

fn add_via(
    graph: &Graph,
    files: &mut BTreeMap<String, PinnedFile>,
    id: NodeId,
    from: &str,
    when: Option<When>,
) {
    let node = &graph.nodes[id];
    if let Some(file) = files.get_mut(&*node.file).filter(|_| *node.file != *from) {
        if !file.via.contains(from) {
            file.via.insert(from.to_owned());
        }
        file.runs = earliest(file.runs, when);
    }
}

/// The node itself, or if it only searches a folder, what it finds there.
fn behind_searches(graph: &Graph, start: NodeId) -> Vec<NodeId> {
    let (mut found, mut pending, mut seen) = (Vec::new(), vec![start], BTreeSet::new());
    while let Some(id) = pending.pop() {
        let node = &graph.nodes[id];
        if !matches!(node.role, Role::Search) {
            found.push(id);
        } else if seen.insert(id) {
            pending.extend(
                node.edges
                    .iter()
                    .filter(|it| it.kind == EdgeKind::Introduces)
                    .map(|it| it.to),
            );
        }
    }
    found
}

/// A script is shown as its interpreter reads it, and any other file as config is read.
fn add_texts(inputs: Inputs<'_>, inventory: &mut Inventory) {
    let mut unkept = Vec::new();
    for (path, pinned) in inventory
        .files
        .iter_mut()
        .filter(|(_, it)| it.text.is_none())
    {
        let Some(file) = inputs.files.take(path) else {
            continue;
        };
        pinned.is_compiled = file.is_compiled;
        match file.bytes() {
            Some(bytes) if file.mode == Mode::Link => {
                pinned.link = Some(path::from_bytes(bytes).into_owned())
            }
            Some(bytes)
                if pinned.is_script() && Language::of_name(path) != Some(Language::Windows) =>
            {
                pinned.text = Some(text::script(bytes).into());
            }
            Some(bytes) => pinned.text = Some(text::config(bytes).text.into()),
            None if file.looks_binary || file.is_too_large() => {}
            None => unkept.push(path),
        }
    }
    if let Some(first) = unkept.first() {
        let reason = format!(
            "there is too much text, so {} supporting files are only hashed",
            unkept.len()
        );
        let gap = Gap {
            file: (*first).clone(),
            line: 1,
            cause: Cause::Unparsed(reason),
        };
        inventory.gaps.push(FoundGap {
            gap,
            when: When::OnUse,
        });
    }
}

/// Moves what the rules judge out of the graph.
fn take_records(graph: Graph, inputs: Inputs<'_>, inventory: &mut Inventory) {
    let mut item_of_entry: HashMap<NodeId, usize> = HashMap::new();
    for (index, item) in inventory.items.iter().enumerate() {
        item_of_entry.extend(item.entries.iter().map(|entry| (*entry, index)));
    }
    let mut capabilities: BTreeMap<_, (Agents, Vec<usize>, Capability)> = BTreeMap::new();
    let mut gaps: HashMap<Gap, When> = HashMap::new();
    for (id, node) in graph.nodes.into_iter().enumerate() {
        let when = node.when.unwrap_or(When::OnUse);
        let is_judged = !matches!(
            node.role,
            Role::Code {
                scope: Scope::Skill(_) | Scope::Nothing | Scope::Opaque,
                ..
            }
        );
        for gap in node.gaps {
            // That a file cannot be read matters wherever it stands.
            if is_judged || matches!(gap.cause, Cause::Unparsed(_)) {
                let known = gaps.entry(gap).or_insert(when);
                *known = when.min(*known);
            }
        }
        if let Some(effects) = node.effects {
            inventory
                .executions
                .extend(effects.execution.map(|mut execution| {
                    execution.when = when;
                    execution
                }));
            for mut observation in effects.observations {
                observation.when = when;
                inventory.observations.push(observation);
            }
        }
        let Role::Entry(entry) = node.role else {
            continue;
        };
        for found in entry.capabilities {
            let key = (
                Rc::clone(&node.file),
                found.line,
                found.kind,
                found.name.clone(),
                found.value.clone(),
            );
            let (when, detail) = (found.when, found.detail.clone());
            let is_listed_grant = found.is_listed_grant;
            let (agents, items, kept) = capabilities.entry(key).or_insert((0, Vec::new(), found));
            kept.is_listed_grant |= is_listed_grant;
            if let Some(item) = item_of_entry.get(&id).filter(|it| items.last() != Some(it)) {
                items.push(*item);
            }
            if detail.outweighs(&kept.detail) {
                kept.detail = detail;
            }
            (*agents, kept.when) = (*agents | node.agents, kept.when.min(when));
        }
    }
    for (index, (agents, items, mut capability)) in capabilities.into_values().enumerate() {
        for item in items {
            let own = &mut inventory.items[item].capabilities;
            if own.last() != Some(&index) {
                own.push(index);
            }
        }
        capability.agents = inputs.catalog.agent_ids(agents);
        inventory.capabilities.push(capability);
    }
    inventory
        .gaps
        .extend(gaps.into_iter().map(|(gap, when)| FoundGap { gap, when }));
    inventory.gaps.sort();
    inventory.remarks = graph.remarks;
    inventory.remarks.sort();
    inventory.remarks.dedup();
}
