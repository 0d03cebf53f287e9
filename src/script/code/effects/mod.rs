//! Finds what a program does, by looking at every place where it touches a library.
//!
//! Those places are found from the names in the file, so the rest of it is never evaluated. One
//! round reports them all. It is repeated until the values that it used are settled.

mod behaviours;
mod calls;
mod mentions;
mod methods;
mod report;
mod sharing;
mod starts;
mod trace;

use super::flow::index::Index;
use super::flow::{self, Evaluator, mutations};
use super::hashing::QuickMap;
use super::library::{Effect, Gives, Meaning, Method};
use super::syntax::{Kind, NodeId, Tree};
use crate::formats::text::Lines;
use crate::reference::{Cause, Import, Ref, Value};
use crate::script::summary::Summary;
use report::Report;

/// The places where a program may touch a library or another module.
#[derive(Default)]
struct Sites {
    /// Imports and names that may give a part of a library.
    library: Vec<NodeId>,
    /// Imports that may give another module.
    foreign: Vec<NodeId>,
    methods: Vec<(NodeId, Method)>,
    /// Ways into the interpreter that are not written as members.
    introspections: Vec<NodeId>,
    /// Literals that look like scripts or commands.
    hints: Vec<NodeId>,
}

pub fn summarise(tree: &Tree, own_file: Option<&Value>) -> Summary {
    let index = Index::new(tree);
    let lines = Lines::new(tree.text);
    let mut evaluator = flow::evaluator(&index, own_file);
    let sites = sites(&evaluator);
    let mut mutation_sites = None;
    loop {
        let mut report = Report::new(tree, &lines);
        round(&mut evaluator, &mut report, &sites);
        let mut found = QuickMap::default();
        if evaluator.needs_mutations() {
            let sites = mutation_sites.get_or_insert_with(|| mutations::sites(&evaluator));
            found = mutations::by_holder(&mut evaluator, sites);
        }
        if evaluator.next_round(found) {
            continue;
        }
        if evaluator.restart_shallow() {
            round(&mut evaluator, &mut report, &sites);
        }
        if let Some(what) = evaluator.passed_limit {
            report.gap_at(0, Cause::Limit(what));
        }
        if report.runs_something_unknown() {
            mentions::mention_literals(&evaluator, &mut report, &sites.hints);
        }
        let mutations = mutation_sites.unwrap_or_else(|| mutations::sites(&evaluator));
        let sharing = sharing::find(&mut evaluator, &report, &sites.foreign, &mutations);
        return Summary {
            sharing,
            ..report.finish()
        };
    }
}

fn round(evaluator: &mut Evaluator, report: &mut Report, sites: &Sites) {
    if let Some((offset, cause)) = &evaluator.tree.problem {
        report.gap_at(*offset, cause.clone());
    }
    for &module in &evaluator.index.modules {
        import_statement(evaluator.tree, report, module);
    }
    for &node in &sites.introspections {
        report.unknown_form(node);
    }
    trace::trace(evaluator, report, &sites.library);
    for &(member, method) in &sites.methods {
        methods::use_method(evaluator, report, member, method);
    }
    if !sites.hints.is_empty() {
        for call in mentions::foreign_calls(evaluator, sites.foreign.clone()) {
            mentions::mention_call(evaluator, report, call);
        }
    }
}

fn import_statement(tree: &Tree, report: &mut Report, node: NodeId) {
    let module = Value::text(tree.name(node));
    let statement = tree.parent(node);
    if !tree.is_python() {
        return calls::import_javascript(report, statement, &module);
    }
    // `import a.b` also gives `a` by a node without text, which needs no import of its own.
    let pattern = tree.child(statement, 0);
    let has_names = tree.kind(pattern) == Kind::Map;
    if has_names || !tree.source(node).is_empty() {
        let pairs = if has_names {
            tree.children(pattern)
        } else {
            &[]
        };
        let names = pairs
            .iter()
            .map(|pair| tree.name(*pair).to_owned())
            .collect();
        report.add(
            if has_names { statement } else { node },
            Ref::Import(Import::Python { module, names }),
        );
    }
}

fn sites(evaluator: &Evaluator) -> Sites {
    let (tree, index, library) = (evaluator.tree, evaluator.index, evaluator.library);
    let mut sites = Sites {
        hints: mentions::hints(evaluator),
        ..Sites::default()
    };
    for &module in &index.modules {
        match library.module(tree.name(module)) {
            Some(_) => sites.library.push(module),
            None => sites.foreign.push(module),
        }
    }
    for symbol in tree.symbols() {
        let name = tree.spelling(symbol);
        if index.names(symbol).next().is_some() && library.global(name).is_some_and(may_matter) {
            for node in index.names(symbol) {
                let scope = index
                    .variable(node)
                    .map_or(NodeId::MISSING, |variable| variable.scope);
                let is_global = scope == NodeId::MISSING
                    || tree.kind(scope) == Kind::Program && library.builtin(name).is_some();
                if is_global && index.writer(node).is_none() {
                    sites.library.push(node);
                }
                if is_global && matches!(name, "require" | "import" | "__import__") {
                    sites.foreign.extend(tree.call_of(node).filter(|call| {
                        tree.literal(tree.child(*call, 1))
                            .is_none_or(|name| library.module(&name).is_none())
                    }));
                }
            }
        }
        if name == "__path__" && tree.is_python() {
            let uses = index.names(symbol).chain(index.members(symbol));
            sites
                .introspections
                .extend(uses.filter(|node| !is_only_read(index, *node)));
        }
        if index.properties(symbol).next().is_none() {
            continue;
        }
        if name == "replace" && tree.is_python() {
            let moves = index
                .members(symbol)
                .filter(|member| methods::moves_file(tree, *member));
            sites
                .methods
                .extend(moves.map(|member| (member, Method::OnPath(Effect::Copy))));
        }
        if library.reexported_module(name).is_some() {
            for node in index.properties(symbol) {
                match tree.kind(node) {
                    Kind::Member(_) => sites.library.push(node),
                    _ if index.writer(node).is_some() => sites.library.push(tree.child(node, 0)),
                    _ => {}
                }
            }
        }
        if let Some(method) = library
            .method(name)
            .filter(|method| methods::has_effect(*method))
        {
            sites
                .methods
                .extend(index.members(symbol).map(|member| (member, method)));
            if method == Method::Introspects && !tree.is_python() {
                sites
                    .introspections
                    .extend(index.properties(symbol).filter(|node| {
                        matches!(tree.kind(*node), Kind::Pair(_)) && index.writer(*node).is_some()
                    }));
            }
        }
    }
    for &node in &index.indexings {
        let key = if tree.is_python() {
            None
        } else {
            tree.literal(tree.child(node, 1))
        };
        let introspects =
            key.is_some_and(|name| library.method(&name) == Some(Method::Introspects));
        if introspects && !methods::is_harmless_look(tree, node) || is_computed_call(tree, node) {
            sites.introspections.push(node);
        }
    }
    sites.library.sort();
    sites
}

/// `table[a][b](text)`. In JavaScript, two members lead from any object to a function that runs text.
fn is_computed_call(tree: &Tree, node: NodeId) -> bool {
    let is_computed = |node: NodeId| {
        let key = tree.child(node, 1);
        tree.kind(node) == Kind::Index
            && tree.kind(key) != Kind::Number
            && tree.literal(key).is_none()
    };
    !tree.is_python()
        && tree.call_of(node).is_some()
        && is_computed(node)
        && is_computed(tree.child(node, 0))
}

/// Whether a list is used in a way that leaves it as it is.
fn is_only_read(index: &Index, list: NodeId) -> bool {
    let parent = index.tree.parent(list);
    index.writer(list).is_none()
        && match index.tree.kind(parent) {
            Kind::Index => index.writer(parent).is_none(),
            Kind::Call
            | Kind::Pair(_)
            | Kind::Element
            | Kind::Spread
            | Kind::Test
            | Kind::Condition => true,
            _ => false,
        }
}

/// Whether a global must be traced, rather than worked out when a use asks for it.
fn may_matter(meaning: Meaning) -> bool {
    match meaning {
        Meaning::Gives(gives) => matches!(gives, Gives::Attribute | Gives::Attributes),
        Meaning::Harmless | Meaning::Inspects | Meaning::Is(_) | Meaning::Exports => false,
        _ => true,
    }
}
