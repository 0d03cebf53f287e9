//! Walks a document, handing each key that a detector names to its shape.

use super::Reading;
use crate::detect::notes::Heading;
use crate::detect::pattern::{Pattern, expand_braces};
use crate::detect::schema::{Key, Shape};
use crate::detect::{Detail, Kind, Severity, When};
use crate::error::Result;
use crate::formats::text::excerpt;
use crate::formats::{Node, Value, simplify_key, url};
use crate::reference::Language;

/// A key row, the detector that wrote it, and one of its routes.
pub struct Route<'a> {
    agent: usize,
    pub key: &'a Key,
    pattern: Pattern,
}

/// A route's index, and how much of it is matched.
pub type State = (usize, usize);

impl Route<'_> {
    pub fn starts(routes: &[Self]) -> Vec<State> {
        (0..routes.len()).map(|route| (route, 0)).collect()
    }

    /// The states that have arrived, and those that lead on.
    pub fn split(routes: &[Self], states: &[State]) -> (Vec<State>, Vec<State>) {
        states
            .iter()
            .partition(|(route, position)| routes[*route].pattern.is_spent(*position))
    }

    /// Whether a route names a key just below, rather than one at any depth.
    pub fn expects_more(routes: &[Self], states: &[State]) -> bool {
        states
            .iter()
            .any(|(route, position)| routes[*route].pattern.segment(*position) != Some("**"))
    }
}

/// Extends the dotted name under which a value is shown.
pub fn child_name(name: &str, key: &str) -> String {
    if name.is_empty() {
        excerpt(key)
    } else {
        format!("{name}.{}", excerpt(key))
    }
}

impl<'a> Reading<'_, 'a> {
    pub(super) fn walk_keys(&mut self, root: &Node) -> Result<()> {
        if root.value == Value::Null {
            return Ok(());
        }
        let routes = self.routes();
        self.walk(&routes, &Route::starts(&routes), "", root, false)
    }

    pub(super) fn routes(&self) -> Vec<Route<'a>> {
        let mut routes = Vec::new();
        for (agent, key) in self.notes.inputs.catalog.keys(self.id) {
            let spelled = key.at.iter().flat_map(|route| expand_braces(route));
            routes.extend(spelled.map(|route| Route {
                agent,
                key,
                pattern: Pattern::new(route.split('.').map(simplify)),
            }));
        }
        routes
    }

    /// Whether some endpoint key in the document holds a web address.
    pub(super) fn holds_address(&self, root: &Node) -> bool {
        let routes = self.routes();
        holds_address(&routes, &Route::starts(&routes), root)
    }

    /// With `claimed`, a shape further up has already shown this value, and only deeper routes are of interest.
    fn walk(
        &mut self,
        routes: &[Route<'_>],
        states: &[State],
        name: &str,
        node: &Node,
        claimed: bool,
    ) -> Result<()> {
        let outer = self.notes.resume_entry(node);
        self.walk_node(routes, states, name, node, claimed)?;
        self.notes.end_entry(outer);
        Ok(())
    }

    fn walk_node(
        &mut self,
        routes: &[Route<'_>],
        states: &[State],
        name: &str,
        node: &Node,
        mut claimed: bool,
    ) -> Result<()> {
        self.note_vacancies(routes, states, node);
        let (arrived, onward) = Route::split(routes, states);
        let mut applied: Vec<&Key> = Vec::new();
        for route in arrived.iter().map(|(route, _)| &routes[*route]) {
            if !applied.iter().any(|key| std::ptr::eq(*key, route.key)) {
                applied.push(route.key);
                let apply = |reading: &mut Self| reading.apply(route.agent, route.key, name, node);
                // The other shapes find the bounds of their entries themselves.
                match route.key.is {
                    Shape::Approval | Shape::Grant | Shape::Plugin => self.in_entry(node, apply)?,
                    Shape::Command if route.key.runner.is_some() => self.in_entry(node, apply)?,
                    _ => apply(self)?,
                }
            }
        }
        claimed |= !applied.is_empty();
        let leads_on = Route::expects_more(routes, &onward) && node.is_map();
        let is_done = if claimed {
            onward.is_empty()
        } else {
            !leads_on && self.unknown_as_a_whole(name, node)?
        };
        if is_done {
            return Ok(());
        }
        // A shape may have made this node an entry just now.
        self.notes.resume_entry(node);
        for (key, child) in node.entries() {
            let mut below = advance(routes, &onward, key);
            // A server's variables are its own, whatever a key of that name would mean to the agent.
            if claimed && key == "env" {
                below.retain(|(route, position)| {
                    routes[*route].pattern.segment(*position) != Some("**")
                });
            }
            self.walk(routes, &below, &child_name(name, key), child, claimed)?;
        }
        // A route passes through a list as if it were not there.
        node.items()
            .iter()
            .filter(|_| node.is_list())
            .try_for_each(|item| self.walk(routes, &onward, name, item, claimed))
    }

    /// What is left when the last server or grant is taken out, such as `"mcpServers": {}`, says nothing.
    fn note_vacancies(&mut self, routes: &[Route<'_>], states: &[State], node: &Node) {
        let is_vacant = |it: &Node| {
            (it.is_map() && it.entries().is_empty()) || (it.is_list() && it.items().is_empty())
        };
        for (route, position) in states {
            let Route { key, pattern, .. } = &routes[*route];
            let holds_servers = key.is == Shape::Servers;
            if (holds_servers || key.grants)
                && pattern.segment(*position) != Some("**")
                && is_vacant(node)
            {
                self.notes.vacant_nodes.insert(node.id());
            }
            if holds_servers && pattern.is_spent(*position) {
                let tables = node.entries().iter().map(|(_, table)| table);
                self.notes
                    .vacant_nodes
                    .extend(tables.filter(|it| is_vacant(it)).map(Node::id));
            }
        }
    }

    fn apply(&mut self, agent: usize, key: &Key, name: &str, node: &Node) -> Result<()> {
        if key.grants && node.is_list() {
            self.notes.mark_grant_list(node);
        }
        let heading = |kind: Kind, when: When| Heading {
            kind,
            when: key.when.unwrap_or(when),
            line: node.line,
            name,
        };
        match key.is {
            Shape::Hooks => self.hooks(None, node, key.when),
            Shape::Servers => self.servers(name, node, key.when.unwrap_or(self.when())),
            Shape::ServerCode => {
                let language = key.language.unwrap_or(Language::Shell);
                self.code(
                    &heading(Kind::McpServer, self.when()),
                    language,
                    &node.to_string(),
                )
            }
            Shape::Command if key.runner.is_some() => node.items().iter().try_for_each(|task| {
                let line = format!("{} {task}", key.runner.as_deref().unwrap_or_default());
                self.launch_line(&heading(Kind::Command, self.command_moment()), &line)
            }),
            Shape::Command => self.command(&heading(Kind::Command, self.command_moment()), node),
            Shape::Commands => self.commands(&heading(Kind::Command, self.command_moment()), node),
            Shape::SearchPath => self.leaves(name, node, &mut |reading, _, folder| {
                reading.variable(folder.line, "PATH", &folder.to_string(), false)
            }),
            Shape::Env => self.env(node),
            Shape::Endpoint => self.leaves(name, node, &mut |reading, name, leaf| {
                reading.endpoint(name, leaf, key.severity)
            }),
            Shape::Approval if node.is_map() => self.approval_map(name, node, key),
            Shape::Approval => self.leaves(name, node, &mut |reading, name, leaf| {
                reading.approval(name, leaf, key)
            }),
            Shape::Grant => node
                .items()
                .iter()
                .try_for_each(|rule| self.grant(name, rule, key)),
            Shape::Credential => {
                self.credential(&heading(Kind::Command, self.command_moment()), node)
            }
            Shape::Mention => self.mentioned_files(key, node),
            Shape::Setting => self.leaves(name, node, &mut |reading, name, leaf| {
                reading.setting(Kind::Setting, name, leaf, Detail::None)
            }),
            Shape::Prompt => self.leaves(name, node, &mut |reading, name, leaf| {
                reading.prompt(
                    &Heading {
                        line: leaf.line,
                        name,
                        ..heading(Kind::Instructions, reading.when())
                    },
                    leaf,
                )
            }),
            Shape::Path | Shape::Folder | Shape::FileName | Shape::Plugin => {
                self.named_files(agent, key, name, node)
            }
            Shape::PluginList => self.plugin_list(agent, key, node),
            Shape::Tasks => self.tasks(node),
            Shape::Section => self.section(agent, key, node),
            Shape::Switch => self.switch(agent, key, name, node),
            // Pinning in part has dropped the unrelated keys, except at values that matter.
            Shape::Unrelated if !key.unless.is_empty() && self.depth == 0 => {
                self.unknown(name, node)
            }
            Shape::Ignore | Shape::Unrelated => Ok(()),
        }
    }

    /// A command of unknown timing runs on some event, unless its whole file waits to be used.
    pub(super) fn command_moment(&self) -> When {
        self.when().max(When::Event)
    }

    /// Visits each scalar under `node` with its dotted name; the items of a list share theirs.
    pub(super) fn leaves(
        &mut self,
        name: &str,
        node: &Node,
        visit: &mut impl FnMut(&mut Self, &str, &Node) -> Result<()>,
    ) -> Result<()> {
        match &node.value {
            Value::Map(entries) => entries
                .iter()
                .try_for_each(|(key, child)| self.leaves(&child_name(name, key), child, visit)),
            Value::List(items) => items
                .iter()
                .try_for_each(|item| self.leaves(name, item, visit)),
            Value::Null => Ok(()),
            Value::Bare(_) | Value::Text(_) => visit(self, name, node),
        }
    }

    pub(super) fn setting(
        &mut self,
        kind: Kind,
        name: &str,
        node: &Node,
        detail: Detail,
    ) -> Result<()> {
        self.notes.record(
            &Heading {
                kind,
                when: self.when(),
                line: node.line,
                name,
            },
            format!("{name} = {node}"),
            detail,
        )
    }

    /// With a severity, the key redirects the agent's own traffic.
    pub(super) fn endpoint(
        &mut self,
        name: &str,
        leaf: &Node,
        severity: Option<Severity>,
    ) -> Result<()> {
        let value = leaf.to_string();
        // An address may be a table that holds the account too.
        let key = name.rsplit('.').next().unwrap_or(name);
        let is_account = matches!(key, "token" | "username" | "password");
        let detail = match severity {
            Some(severity)
                if matches!(leaf.value, Value::Text(_)) && !value.is_empty() && !is_account =>
            {
                Detail::Redirect(value.clone(), severity)
            }
            _ => Detail::Request { sends: Vec::new() },
        };
        self.setting(Kind::Endpoint, name, leaf, detail)
    }
}

fn holds_address(routes: &[Route<'_>], states: &[State], node: &Node) -> bool {
    let (arrived, onward) = Route::split(routes, states);
    let is_endpoint = |(route, _): &State| routes[*route].key.is == Shape::Endpoint;
    let mut texts = node.items().iter().filter_map(Node::as_text);
    if arrived.iter().any(is_endpoint) && texts.any(|text| url::is_web(text.trim())) {
        return true;
    }
    match &node.value {
        Value::Map(entries) => entries
            .iter()
            .any(|(key, child)| holds_address(routes, &advance(routes, &onward, key), child)),
        Value::List(items) => items
            .iter()
            .any(|item| holds_address(routes, &onward, item)),
        _ => false,
    }
}

/// A key that is nothing but `-` or `_` stays as it is.
fn simplify(key: &str) -> String {
    Some(simplify_key(key))
        .filter(|simple| !simple.is_empty())
        .unwrap_or_else(|| key.to_owned())
}

/// A key with dots in it counts both as one segment and as several, since some agents write nested keys flat.
pub fn advance(routes: &[Route<'_>], states: &[State], key: &str) -> Vec<State> {
    let step = |states: &[State], segment: &str| -> Vec<State> {
        let mut next: Vec<State> = states
            .iter()
            .flat_map(|(route, position)| {
                routes[*route]
                    .pattern
                    .step(*position, segment)
                    .map(|next| (*route, next))
            })
            .collect();
        next.sort_unstable();
        next.dedup();
        next
    };
    let key = simplify(crate::formats::text::prefix(key, 1024));
    let mut next = step(states, &key);
    if key.contains('.') {
        let mut split = states.to_vec();
        for segment in key.split('.') {
            // A route that ends inside a flat key covers the rest of it.
            let ended: Vec<State> = split
                .iter()
                .filter(|(route, position)| routes[*route].pattern.is_spent(*position))
                .copied()
                .collect();
            split = [step(&split, segment), ended].concat();
        }
        next.extend(split);
    }
    next
}
