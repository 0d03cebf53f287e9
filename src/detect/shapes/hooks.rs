//! Hooks: events that lead, through any nesting of rules and matchers, to actions.

use super::Reading;
use super::commands::{command_entries, is_launch_key};
use super::keys::child_name;
use super::paths::Loading;
use crate::detect::notes::Heading;
use crate::detect::{Kind, When};
use crate::error::Result;
use crate::formats::text::{excerpt, prefix};
use crate::formats::{Node, Value, simplify_key};

/// Events that fire before anything is typed, simplified.
const STARTUP_EVENTS: [&str; 14] = [
    "sessionstart",
    "session.start",
    "session.create",
    "startup",
    "start",
    "setup",
    "workspaceopen",
    "workspace.open",
    "agentspawn",
    "instructionsloaded",
    "taskstart",
    "enter",
    "cd",
    "folderopen",
];
/// Keys that hold more of the structure rather than name an event.
const CONTAINERS: [&str; 9] = [
    "hooks", "hook", "action", "actions", "then", "handlers", "windows", "linux", "osx",
];
/// The key that names no event, but files of code that load at start-up and register hooks themselves.
const MODULES: &str = "modules";
/// Keys that only describe a hook.
const LABELS: [&str; 18] = [
    "type",
    "name",
    "id",
    "description",
    "version",
    "$schema",
    "matcher",
    "timeout",
    "timeoutsec",
    "timeoutms",
    "statusmessage",
    "trigger",
    "triggers",
    "event",
    "events",
    "comment",
    "sequential",
    "async",
];
/// Keys whose text is a setting even where an event's would be a command.
const SETTINGS: [&str; 8] = [
    "disabled",
    "enabled",
    "if",
    "when",
    "cwd",
    "shell",
    "patterns",
    "onfailure",
];
const MATCHER_BYTES: usize = 1024;
const ACTION_TYPES: [&str; 7] = [
    "command",
    "http",
    "prompt",
    "agent",
    "mcp_tool",
    "shell",
    "runCommand",
];

impl Reading<'_, '_> {
    /// `event` is the one named further up, if any. `when` overrides what the event's name suggests.
    pub(super) fn hooks(
        &mut self,
        event: Option<&str>,
        node: &Node,
        when: Option<When>,
    ) -> Result<()> {
        match &node.value {
            Value::Map(_) if is_action(node) => {
                self.in_entry(node, |reading| reading.hook_map(event, node, when))
            }
            Value::Map(_) => self.hook_map(event, node, when),
            Value::List(items) => {
                // Some agents read a list as a record by position: `[matcher, [actions]]` or `[type, command]`.
                let has_actions = items.iter().any(Node::is_list);
                let is_label = |item: &&Node| {
                    item.as_text()
                        .is_some_and(|text| has_actions || ACTION_TYPES.contains(&text))
                };
                items
                    .iter()
                    .filter(|item| !is_label(item))
                    .try_for_each(|item| self.hooks(event, item, when))
            }
            Value::Text(line) => match event {
                Some(event) => self.in_entry(node, |reading| {
                    reading.launch_line(&hook(event, node.line, when), line)
                }),
                None => Ok(()),
            },
            Value::Bare(_) | Value::Null => Ok(()),
        }
    }

    /// A matcher holds for all that lies below it. An action's own `if` is narrower still.
    fn hook_map(&mut self, inherited: Option<&str>, node: &Node, when: Option<When>) -> Result<()> {
        let outer = self.notes.matcher.clone();
        if let Some(matcher) = node.get_text("if").or(node.get_text("matcher")) {
            self.notes.matcher = Some(prefix(matcher, MATCHER_BYTES).into());
        }
        self.hook_keys(inherited, node, when)?;
        self.notes.matcher = outer;
        Ok(())
    }

    fn hook_keys(
        &mut self,
        inherited: Option<&str>,
        node: &Node,
        when: Option<When>,
    ) -> Result<()> {
        let typed = node.get("type").filter(|kind| {
            inherited.is_none()
                && !kind
                    .as_text()
                    .is_some_and(|kind| ACTION_TYPES.contains(&kind))
        });
        let named = ["trigger", "triggers", "event", "events"]
            .iter()
            .find_map(|key| node.get(key))
            .or_else(|| node.get("when")?.get("type"))
            .or(typed);
        let named = named.map(|events| {
            excerpt(
                &events
                    .items()
                    .iter()
                    .map(Node::to_string)
                    .collect::<Vec<_>>()
                    .join(", "),
            )
        });
        let event = named.as_deref().or(inherited);
        let heading = hook(event.unwrap_or("hook"), node.line, when);
        let ran = self.command_map(&heading, node)?;
        let posted = self.request(&heading, node)?;
        let prompt = node
            .get("prompt")
            .filter(|prompt| prompt.as_text().is_some());
        if let Some(prompt) = prompt {
            self.prompt(
                &Heading {
                    line: prompt.line,
                    ..heading
                },
                prompt,
            )?;
        }
        if calls_tool(node) {
            self.notes
                .record(&heading, node.to_string(), Default::default())?;
        }
        let is_action = is_action(node);
        for (key, value) in node.entries() {
            let simple = simplify_key(key);
            let is_shown = (ran && is_launch_key(key, value))
                || (posted && super::servers::is_url_key(key))
                || (simple == "prompt" && prompt.is_some());
            let is_label = LABELS.contains(&simple.as_str())
                && value.items().iter().all(|item| item.as_scalar().is_some());
            if is_shown || is_label {
                continue;
            }
            if simple == MODULES && event.is_none() {
                self.hook_modules(key, value)?;
            } else if CONTAINERS.contains(&simple.as_str()) {
                self.hooks(event, value, when)?;
            } else if is_action
                || SETTINGS.contains(&simple.as_str())
                || matches!(value.value, Value::Bare(_))
                || (value.as_text().is_some() && event.is_some())
            {
                self.unknown(&child_name(event.unwrap_or("hooks"), key), value)?;
            } else {
                self.hooks(Some(&excerpt(key)), value, when)?;
            }
        }
        Ok(())
    }

    fn hook_modules(&mut self, key: &str, list: &Node) -> Result<()> {
        for module in list.items() {
            let Some(path) = module.as_text() else {
                self.hooks(Some(key), module, Some(When::Startup))?;
                continue;
            };
            let loading = Loading {
                line: module.line,
                bases: self.bases(None),
                ..Loading::default()
            };
            let heading = hook(key, module.line, Some(When::Startup));
            self.in_entry(module, |reading| reading.plugin(&loading, &heading, path))?;
        }
        Ok(())
    }
}

fn calls_tool(node: &Node) -> bool {
    node.get("tool").is_some() && node.get("server").is_some()
}

/// Whether the map says what to do, rather than when.
fn is_action(node: &Node) -> bool {
    let has_address = |(key, value): &(String, Node)| {
        super::servers::is_url_key(key) && value.as_text().is_some()
    };
    command_entries(node).next().is_some()
        || node.entries().iter().any(has_address)
        || node.get_text("prompt").is_some()
        || calls_tool(node)
}

fn hook(event: &str, line: u32, when: Option<When>) -> Heading<'_> {
    let at_startup = event
        .split(", ")
        .any(|event| STARTUP_EVENTS.contains(&simplify_key(event).as_str()));
    Heading {
        kind: Kind::Hook,
        when: when.unwrap_or(if at_startup {
            When::Startup
        } else {
            When::Event
        }),
        line,
        name: event,
    }
}
