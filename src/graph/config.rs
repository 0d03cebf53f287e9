//! Reads config into the graph: each file that a detector names, and each that those name in turn.

use std::mem::take;
use std::rc::Rc;

use super::nodes::{EdgeKind, Graph, Job, NodeId, Pending, Role};
use crate::detect::{self, Action, Flagged, Inputs, Match, Request, Run, Start, Use};
use crate::error::{Error, Result};
use crate::limits;
use crate::reference::{Gap, Value};

/// Each variable that settings give, with the project folder and the name.
pub type Variables = Vec<(String, String, Value)>;

pub fn read_all(
    graph: &mut Graph,
    inputs: Inputs<'_>,
    start: &Start,
    matches: Vec<Match>,
) -> Result<Variables> {
    for found in matches {
        add_match(graph, None, found)?;
    }
    let mut variables = read_pending(graph, inputs)?;
    for flagged in &start.flagged {
        variables.extend(read_flagged(graph, inputs, flagged)?);
    }
    // Following a command takes far longer than reading it, so this is the moment to give up.
    let is_command = |job: &&Pending| {
        matches!(
            job,
            Pending::Use(
                _,
                Use {
                    run: Run::Launch(_),
                    ..
                },
                _
            )
        )
    };
    if graph.pending_code.iter().filter(is_command).count() > limits::COMMANDS_IN_CONFIG {
        let what = "the config holds too many hooks, servers and other commands";
        return Err(Error::past_limit(what, limits::COMMANDS_IN_CONFIG));
    }
    Ok(variables)
}

/// It comes after all other config, so each reading that it adds is one that only the flag causes.
fn read_flagged(graph: &mut Graph, inputs: Inputs<'_>, flagged: &Flagged) -> Result<Variables> {
    let first_new = graph.nodes.len();
    let mut matches = Vec::new();
    detect::add_named(inputs, &flagged.named, &mut matches)?;
    for found in matches {
        add_match(graph, None, found)?;
    }
    let variables = read_pending(graph, inputs)?;
    for node in &graph.nodes[first_new..] {
        if matches!(node.role, Role::Reading { .. }) {
            let file = Rc::clone(&node.file);
            graph.read_by_flags.push((file, flagged.flag.clone()));
        }
    }
    Ok(variables)
}

pub fn read_pending(graph: &mut Graph, inputs: Inputs<'_>) -> Result<Variables> {
    let mut variables = Variables::new();
    while let Some((id, job)) = graph.pending_config.pop_front() {
        if let Job::Config(request) = job.as_ref() {
            read(graph, inputs, id, request, &mut variables)?;
        }
    }
    Ok(variables)
}

fn read(
    graph: &mut Graph,
    inputs: Inputs<'_>,
    id: NodeId,
    request: &Request,
    variables: &mut Variables,
) -> Result<()> {
    let outcome = detect::perform(inputs, request)?;
    let file = Rc::clone(&graph.nodes[id].file);
    graph.nodes[id].pinned = outcome.pinned;
    match request.action {
        Action::Open(_) | Action::Everywhere(..) => graph.nodes[id].role = Role::Search,
        Action::Read(_) => {
            graph.nodes[id].role = Role::Reading {
                is_env: outcome.is_env,
            };
            graph.readings.entry(Rc::clone(&file)).or_default().push(id);
        }
        Action::Pin | Action::Link => {}
    }
    graph.count_records(&file, outcome.remarks.len())?;
    graph.remarks.extend(outcome.remarks);
    for (name, value) in outcome.variables {
        variables.push((request.place.project.folder.clone(), name, value));
    }
    inputs.tree.charge(outcome.matches.len())?;
    for found in outcome.matches {
        add_match(graph, Some(id), found)?;
    }

    let name: Rc<str> = request.place.name.as_str().into();
    for mut entry in outcome.entries {
        let (gaps, loads, uses) = (
            take(&mut entry.gaps),
            take(&mut entry.loads),
            take(&mut entry.uses),
        );
        let weight: usize = entry.capabilities.iter().map(|it| it.weight()).sum();
        graph.count_records(&file, weight + gaps.len())?;
        let mut owner = id;
        if matches!(request.action, Action::Read(_)) {
            owner = graph.add_node(Rc::clone(&file), Role::Entry(Box::new(entry)))?;
            graph.connect(id, owner, EdgeKind::Contains, None);
        }
        for (line, cause) in gaps {
            graph.nodes[owner].gaps.push(Gap {
                file: file.to_string(),
                line,
                cause,
            });
        }
        for load in loads {
            let target = graph.add_job(Job::Config(load.request))?;
            graph.connect(owner, target, EdgeKind::Uses, load.runs);
        }
        for used in uses {
            graph
                .pending_code
                .push_back(Pending::Use(owner, used, Rc::clone(&name)));
        }
    }
    Ok(())
}

/// Without an agent of its own, a match is loaded by whoever loads `from`.
fn add_match(graph: &mut Graph, from: Option<NodeId>, found: Match) -> Result<()> {
    let mut links = Vec::new();
    for link in &found.links {
        links.push(graph.add_job(Job::Config(Request::link(link)))?);
    }
    let mut reached: Vec<(NodeId, Option<NodeId>)> =
        links.iter().map(|link| (*link, None)).collect();
    if let Some(request) = found.request {
        let target = graph.add_job(Job::Config(request))?;
        for link in &links {
            graph.connect(target, *link, EdgeKind::DependsOn, None);
        }
        reached.push((target, links.first().copied()));
    }
    for (node, link) in reached {
        match (found.agent, from) {
            (Some(agent), _) => {
                graph.nodes[node].agents |= 1 << agent;
                graph.nodes[node].loads_here |= !found.is_shipped;
                graph.named.push((node, link));
            }
            (None, Some(from)) => graph.connect(from, node, EdgeKind::Introduces, None),
            (None, None) => {}
        }
    }
    Ok(())
}
