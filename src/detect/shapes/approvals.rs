//! Settings that pre-approve an action or drop a safeguard.

use super::Reading;
use super::keys::child_name;
use crate::detect::schema::{Key, Matching};
use crate::detect::{Detail, Kind, Severity, glob};
use crate::error::Result;
use crate::formats::text::prefix;
use crate::formats::{Node, shim, starlark, yaml};

/// Keys that narrow a permission rule to some uses of its tool.
const NARROWING_KEYS: [&str; 7] = [
    "commandPrefix",
    "commandRegex",
    "shellInputRegex",
    "argsPattern",
    "matches",
    "mcpName",
    "pattern",
];
/// In a pattern over a call's arguments as JSON, the command comes after this.
const COMMAND_IN_JSON: &str = "\"command\":\"";

/// Patterns of command lines, each with how it is matched.
type Patterns = Vec<(String, Matching)>;

impl Reading<'_, '_> {
    pub(super) fn approval(&mut self, name: &str, leaf: &Node, key: &Key) -> Result<()> {
        let written = leaf.to_string();
        let mut values = self.filled_text(&written);
        values.push(written);
        let detail = if values.iter().any(|value| is_off(key, value)) {
            Detail::SafeguardOff(severity(key))
        } else {
            let patterns = values
                .iter()
                .flat_map(|value| patterns_in_value(key, value));
            allows(key, patterns.collect())
        };
        self.setting(Kind::Approval, name, leaf, detail)
    }

    /// `off` is about the key's own value. What a map below it holds needs a route of its own, unless the
    /// map's keys are commands.
    pub(super) fn approval_map(&mut self, name: &str, map: &Node, key: &Key) -> Result<()> {
        for (command, answer) in map.entries() {
            let approval = answer.get("approve").unwrap_or(answer);
            let is_allowed = matches!(approval.as_scalar(), Some("true" | "allow"));
            self.leaves(
                &child_name(name, command),
                answer,
                &mut |reading, name, leaf| {
                    let detail = if is_allowed && leaf.id() == approval.id() {
                        allows(key, patterns_in_value(key, command))
                    } else {
                        Detail::None
                    };
                    reading.setting(Kind::Approval, name, leaf, detail)
                },
            )?;
        }
        Ok(())
    }

    /// A rule drops a safeguard if it allows one of the `off` tools for any arguments.
    pub(super) fn grant(&mut self, name: &str, rule: &Node, key: &Key) -> Result<()> {
        let first = |keys: &[&str]| keys.iter().find_map(|key| rule.get(key));
        let decision = first(&["decision", "action", "permission"]);
        let is_allowed =
            decision.and_then(|it| it.get("type").unwrap_or(it).as_text()) == Some("allow");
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
        let tools = first(&["toolName", "tool"]).unwrap_or(&any_tool).items();
        let detail = if !is_allowed || !tools.iter().any(|tool| is_off(key, &tool.to_string())) {
            Detail::None
        } else if is_narrow {
            allows(key, patterns_in_rule(rule))
        } else {
            Detail::SafeguardOff(severity(key))
        };
        self.setting(Kind::Approval, name, rule, detail)
    }
}

fn severity(key: &Key) -> Severity {
    key.severity.unwrap_or(Severity::High)
}

fn is_off(key: &Key, value: &str) -> bool {
    // `\*` stands for a star itself, which in a permission is the widest grant of all.
    key.off.iter().any(|pattern| match pattern.contains("\\*") {
        true => glob(&pattern.replace("\\*", "\0"), &value.replace('*', "\0")),
        false => glob(pattern, value),
    })
}

fn allows(key: &Key, patterns: Patterns) -> Detail {
    if patterns.is_empty() {
        Detail::None
    } else {
        Detail::AllowsCommands(patterns, severity(key))
    }
}

fn patterns_in_value(key: &Key, value: &str) -> Patterns {
    let Some(matching) = key.commands else {
        return Vec::new();
    };
    let texts = if matching == Matching::PrefixRule {
        prefixes_of_rule(value)
    } else if key.tools.is_empty() {
        vec![value.to_owned()]
    } else {
        patterns_of_tools(value, &key.tools)
    };
    texts.into_iter().map(|text| (text, matching)).collect()
}

/// What `Tool(pattern), Other Tool` grants to any of `tools`. A tool without brackets is granted everything.
fn patterns_of_tools(grants: &str, tools: &[String]) -> Vec<String> {
    let mut depth = 0_usize;
    let is_between_grants = |character: char| {
        match character {
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && (character == ',' || character.is_whitespace())
    };
    let mut patterns = Vec::new();
    for grant in grants.split(is_between_grants) {
        let (tool, pattern) = grant.split_once('(').unwrap_or((grant, "*"));
        if tools.iter().any(|known| known.eq_ignore_ascii_case(tool)) {
            patterns.push(pattern.strip_suffix(')').unwrap_or(pattern).to_owned());
        }
    }
    patterns
}

/// The starts that `pattern = ["git", ["log", "diff"]], decision = "allow"` allows. Allowing is the default.
fn prefixes_of_rule(arguments: &str) -> Vec<String> {
    const MOST_PREFIXES: usize = 256;
    const MOST_WORDS: usize = 16;
    const WORD_BYTES: usize = 256;
    // The lines are joined by now, so a comment has no end and may hold a decoy. Any allowing decision counts.
    let decisions = starlark::keyword_values(arguments, "decision");
    let is_allowing = |rest: &&str| rest.trim_start_matches(['"', '\'']).starts_with("allow");
    if !decisions.is_empty() && !decisions.iter().any(is_allowing) {
        return Vec::new();
    }
    let named = starlark::keyword_values(arguments, "pattern");
    // A Starlark list of strings is also a list in YAML.
    let pattern = yaml::parse(starlark::leading_list(named.last().unwrap_or(&arguments))).root;
    if !pattern.is_list() {
        return Vec::new();
    }
    let mut prefixes = vec![String::new()];
    for choices in pattern.items().iter().take(MOST_WORDS) {
        let words = choices.items().iter().filter_map(Node::as_scalar);
        prefixes = words
            .map(|word| shim::quote(prefix(word, WORD_BYTES)))
            .flat_map(|word| prefixes.iter().map(move |start| format!("{start} {word}")))
            .take(MOST_PREFIXES)
            .collect();
    }
    prefixes
}

fn patterns_in_rule(rule: &Node) -> Patterns {
    let mut patterns = Patterns::new();
    let command = rule.get("matches").and_then(|matches| matches.get("cmd"));
    for (node, matching) in [
        (rule.get("commandPrefix"), Matching::Prefix),
        (rule.get("commandRegex"), Matching::Regex),
        (rule.get("shellInputRegex"), Matching::Regex),
        (command, Matching::Glob),
    ] {
        for item in node.iter().flat_map(|node| node.items()) {
            patterns.push((item.to_string(), matching));
        }
    }
    let in_json = rule.get_text("argsPattern");
    if let Some((_, regex)) = in_json.and_then(|text| text.split_once(COMMAND_IN_JSON)) {
        patterns.push((regex.to_owned(), Matching::Regex));
    }
    patterns
}
