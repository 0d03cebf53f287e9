//! Writes a config file anew, with some of its entries left out or taken from an earlier version.

use std::collections::HashMap;

use crate::formats::{Document, Node, Value, gitconfig, json, text, toml, write, yaml};
use crate::tree::path;

/// What to take of one version of a file.
pub struct Selection<'a> {
    pub bytes: Vec<u8>,
    /// The routes of the entries to take, and of those to leave.
    pub taken: Vec<&'a [String]>,
    pub left: Vec<&'a [String]>,
    /// Whether to take what belongs to no entry.
    pub takes_rest: bool,
    /// The keys that are pinned, if the whole file is not.
    pub pinned_keys: Option<&'a [String]>,
}

/// The new file, which is empty if nothing is left. The first selection is of the present version,
/// whose unpinned keys stay. There is no result for a format that we cannot write.
pub fn compose(file: &str, selections: &[Selection<'_>]) -> Option<Vec<u8>> {
    let extension = path::extension(file);
    let (mut pieces, mut unpinned) = (Vec::new(), None);
    for (position, selection) in selections.iter().enumerate() {
        let mut root = parse(&extension, &selection.bytes)?;
        if let Some(keys) = selection.pinned_keys {
            let routes: Vec<Vec<String>> = keys.iter().map(|it| route_of_pointer(it)).collect();
            let routes: Vec<&[String]> = routes.iter().map(Vec::as_slice).collect();
            if position == 0 {
                unpinned = select(&root, &[], &routes, true);
            }
            root = select(&root, &routes, &[], false).unwrap_or_default();
        }
        let piece = select(
            &root,
            &selection.taken,
            &selection.left,
            selection.takes_rest,
        );
        // The order of the rest's keys is a part of its digest, so it goes first.
        let place = if selection.takes_rest {
            0
        } else {
            pieces.len()
        };
        if let Some(piece) = piece.filter(|it| it.value != Value::Null) {
            pieces.insert(place, piece);
        }
    }
    let Some(root) = pieces.into_iter().chain(unpinned).reduce(merge) else {
        return Some(Vec::new());
    };
    let written = match extension.as_str() {
        "toml" => write::toml(&root)?,
        _ => write::json(&root),
    };
    Some(path::to_bytes(&written))
}

/// Git cannot work without its config, so only the keys that run something go.
pub fn git_config_without(bytes: &[u8], keys: &[String]) -> Vec<u8> {
    let mut settings = gitconfig::parse(&text::script(bytes)).settings;
    settings.retain(|it| !keys.contains(&it.key));
    path::to_bytes(&write::git_config(&settings))
}

/// Nothing for a file of which an agent might read other values than we do.
fn parse(extension: &str, bytes: &[u8]) -> Option<Node> {
    let decoded = text::config(bytes);
    let Document { root, problem, .. } = match extension {
        "toml" => toml::parse(&decoded.text),
        "yaml" | "yml" => yaml::parse(&decoded.text),
        _ => json::parse(&decoded.text),
    };
    let mut is_sound = problem.is_none() && decoded.problem.is_none();
    if matches!(extension, "yaml" | "yml") {
        // We take `0.5` for text there, and would write it back in quotes.
        root.each(&mut |node| {
            is_sound &= node.as_text().is_none_or(|it| it.parse::<f64>().is_err())
        });
    }
    (is_sound && (root.is_map() || root.is_list())).then_some(root)
}

fn route_of_pointer(pointer: &str) -> Vec<String> {
    let unescape = |key: &str| key.replace("~1", "/").replace("~0", "~");
    pointer.split('/').map(unescape).collect()
}

/// What stays of a value. A map or list that loses all that it held goes too.
fn select(node: &Node, taken: &[&[String]], left: &[&[String]], takes_rest: bool) -> Option<Node> {
    if left.iter().any(|route| route.is_empty()) {
        return None;
    }
    let takes_rest = takes_rest || taken.iter().any(|route| route.is_empty());
    if left.is_empty() && (takes_rest || taken.is_empty()) {
        return takes_rest.then(|| node.clone());
    }
    let (taken, left) = (Onward::of(taken), Onward::of(left));
    let value = match &node.value {
        Value::Map(entries) => {
            let mut kept = Vec::new();
            for (key, child) in entries {
                let child = select(child, taken.after(key), left.after(key), takes_rest);
                kept.extend(child.map(|it| (key.clone(), it)));
            }
            (!kept.is_empty()).then_some(Value::Map(kept))?
        }
        Value::List(items) => {
            let mut kept = Vec::new();
            for (position, item) in items.iter().enumerate() {
                let step = position.to_string();
                kept.extend(select_item(
                    item,
                    taken.after(&step),
                    left.after(&step),
                    takes_rest,
                ));
            }
            (!kept.is_empty()).then_some(Value::List(kept))?
        }
        _ => return None,
    };
    Some(Node { line: 0, value })
}

/// A record in a list may hold entries, as a group of hooks does. Its other fields, such as the
/// matcher, belong to those entries: they stay if any entry does.
fn select_item(
    item: &Node,
    taken: &[&[String]],
    left: &[&[String]],
    takes_rest: bool,
) -> Option<Node> {
    let mut routes = taken.iter().chain(left).peekable();
    if !item.is_map() || routes.peek().is_none() || routes.any(|route| route.is_empty()) {
        return select(item, taken, left, takes_rest);
    }
    let (taken, left) = (Onward::of(taken), Onward::of(left));
    let (mut kept, mut holds_any) = (Vec::new(), false);
    for (key, field) in item.entries() {
        let (taken, left) = (taken.after(key), left.after(key));
        if taken.is_empty() && left.is_empty() {
            kept.push((key.clone(), field.clone()));
        } else if let Some(holder) = select(field, taken, left, takes_rest) {
            kept.push((key.clone(), holder));
            holds_any = true;
        }
    }
    holds_any.then_some(Node {
        line: 0,
        value: Value::Map(kept),
    })
}

/// Routes by their first step, each without that step.
struct Onward<'a>(HashMap<&'a str, Vec<&'a [String]>>);

impl<'a> Onward<'a> {
    fn of(routes: &[&'a [String]]) -> Self {
        let mut by_step: HashMap<&str, Vec<&[String]>> = HashMap::new();
        for (step, rest) in routes.iter().filter_map(|route| route.split_first()) {
            by_step.entry(step).or_default().push(rest);
        }
        Self(by_step)
    }

    fn after(&self, step: &str) -> &[&'a [String]] {
        self.0.get(step).map_or(&[], Vec::as_slice)
    }
}

/// Maps are joined by key, and lists end to end. Of two other values the first stays.
fn merge(mut first: Node, second: Node) -> Node {
    match (&mut first.value, second.value) {
        (Value::List(items), Value::List(more)) => items.extend(more),
        (Value::Map(entries), Value::Map(more)) => {
            let keys = entries.iter().map(|(key, _)| key.clone());
            let positions: HashMap<String, usize> = keys.zip(0..).collect();
            for (key, node) in more {
                match positions.get(&key) {
                    Some(at) => entries[*at].1 = merge(std::mem::take(&mut entries[*at].1), node),
                    None => entries.push((key, node)),
                }
            }
        }
        _ => {}
    }
    first
}
