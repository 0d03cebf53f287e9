//! Settings that pre-approve an action or drop a safeguard.

use super::Reading;
use crate::detect::schema::Key;
use crate::detect::{Detail, Kind, Severity, glob};
use crate::error::Result;
use crate::formats::Node;

/// Keys that narrow a permission rule to some uses of its tool.
const NARROWING_KEYS: [&str; 5] = [
    "commandPrefix",
    "commandRegex",
    "argsPattern",
    "mcpName",
    "pattern",
];

impl Reading<'_, '_> {
    pub(super) fn approval(&mut self, name: &str, leaf: &Node, key: &Key) -> Result<()> {
        let written = leaf.to_string();
        let mut values = self.filled_text(&written);
        values.push(written);
        let mut verdicts = values.iter().map(|value| verdict(key, value));
        let detail = verdicts.find(|detail| matches!(detail, Detail::SafeguardOff(_)));
        self.setting(Kind::Approval, name, leaf, detail.unwrap_or_default())
    }

    /// A rule drops a safeguard if it allows one of the `off` tools for any arguments.
    pub(super) fn grant(&mut self, name: &str, rule: &Node, key: &Key) -> Result<()> {
        let first = |keys: [&str; 2]| keys.into_iter().find_map(|key| rule.get(key));
        let allows = first(["decision", "action"]).and_then(Node::as_text) == Some("allow");
        let narrows = |node: &Node| {
            node.items()
                .iter()
                .all(|item| item.to_string().contains(char::is_alphanumeric))
        };
        let is_narrow = NARROWING_KEYS
            .iter()
            .filter_map(|key| rule.get(key))
            .any(narrows);
        let any_tool = Node::text(rule.line, "*");
        let tools = first(["toolName", "tool"]).unwrap_or(&any_tool).items();
        let mut verdicts = tools
            .iter()
            .filter(|_| allows && !is_narrow)
            .map(|tool| verdict(key, &tool.to_string()));
        let detail = verdicts
            .find(|detail| matches!(detail, Detail::SafeguardOff(_)))
            .unwrap_or_default();
        self.setting(Kind::Approval, name, rule, detail)
    }
}

fn verdict(key: &Key, value: &str) -> Detail {
    // `\*` stands for a star itself, which in a permission is the widest grant of all.
    let is_off = |pattern: &String| match pattern.contains("\\*") {
        true => glob(&pattern.replace("\\*", "\0"), &value.replace('*', "\0")),
        false => glob(pattern, value),
    };
    if key.off.iter().any(is_off) {
        Detail::SafeguardOff(key.severity.unwrap_or(Severity::High))
    } else {
        Detail::None
    }
}
