//! Shares the content of a config file out among its entries, so that each can be hashed alone.
//!
//! An entry's definition is its value, the keys that lead to it, and the other fields of each
//! record on the way, such as a hook's matcher. What no entry takes is left for the entry of the
//! file itself. In strict JSON that accounts for everything but white space. Other formats have
//! comments and many spellings of one value, so there the lines of the text are shared out too.

use std::collections::HashMap;

use sha2::{Digest, Sha256};

use super::outcome::{Entry, Narrowing};
use crate::formats::{Node, NodeId, Value};
use crate::tree::{hex, short_hash};

/// What there is to a file beyond its values.
pub enum Spelling<'a> {
    /// Nothing: only the values are pinned.
    Ignored,
    StrictJson(&'a str),
    Lines(&'a str),
}

/// Sets the definition, the route and the lines of each entry that a node stands for. The file's
/// own entry gets a definition only if anything is left for it.
pub fn share_out(
    root: &Node,
    nodes: &HashMap<NodeId, usize>,
    spelling: &Spelling<'_>,
    entries: &mut [Entry],
) {
    let mut walk = Walk {
        nodes,
        hashers: entries.iter().map(|_| Sha256::new()).collect(),
        entries,
        route: Vec::new(),
        order: Order::Free,
        line_owners: HashMap::new(),
    };
    let mut rest = walk.rest_of(root, &Sha256::new()).unwrap_or_default();
    for (index, (entry, hasher)) in walk.entries.iter_mut().zip(&walk.hashers).enumerate() {
        let mut hasher = hasher.clone();
        if index == 0 {
            add_field(&mut hasher, &rest);
        }
        entry.values = Some(hex(&hasher.finalize()));
    }
    match spelling {
        Spelling::Ignored => {}
        Spelling::StrictJson(text) => {
            for escaped in optional_escapes(text) {
                rest.push_str(escaped);
                walk.add_part(0, escaped);
            }
        }
        Spelling::Lines(text) => walk.share_lines(text, &mut rest),
    }
    add_field(&mut walk.hashers[0], &rest);
    let mut copies: HashMap<String, usize> = HashMap::new();
    for (index, (entry, hasher)) in walk.entries.iter_mut().zip(walk.hashers).enumerate() {
        if entry.lines.is_some() || index == 0 && !rest.is_empty() {
            // A hook that stands twice runs twice, so the second is an item of its own.
            let mut definition = hex(&hasher.finalize());
            let earlier = copies.entry(definition.clone()).or_default();
            if *earlier > 0 {
                definition += &format!(" copy {earlier}");
            }
            *earlier += 1;
            entry.definition = Some(definition);
        }
    }
}

struct Walk<'a> {
    nodes: &'a HashMap<NodeId, usize>,
    entries: &'a mut [Entry],
    hashers: Vec<Sha256>,
    route: Vec<String>,
    order: Order,
    /// For each line on which a value starts, its entry. A line that several share is the file's.
    line_owners: HashMap<u32, usize>,
}

/// Whether an entry's position in its list is part of its definition.
#[derive(Clone, Copy, PartialEq)]
enum Order {
    Free,
    /// Inside a group of hooks that is marked `sequential`, each runs after the one before.
    Fixed,
}

fn add_field(hasher: &mut Sha256, field: &str) {
    hasher.update((field.len() as u64).to_be_bytes());
    hasher.update(field);
}

impl Walk<'_> {
    fn holds_entry(&self, node: &Node) -> bool {
        let mut holds = false;
        node.each(&mut |inner| holds |= self.nodes.contains_key(&inner.id()));
        holds
    }

    fn add_part(&mut self, entry: usize, text: &str) {
        if entry == 0 {
            self.entries[0].narrowing.get_or_insert_default();
        }
        if let Some(narrowing) = &mut self.entries[entry].narrowing {
            narrowing.parts.insert(short_hash(&[text]));
        }
    }

    fn own_lines(&mut self, node: &Node, entry: usize) -> u32 {
        let mut last = node.line;
        node.each(&mut |inner| {
            last = last.max(inner.line);
            let owner = self.line_owners.entry(inner.line).or_insert(entry);
            if *owner != entry {
                *owner = 0;
            }
        });
        last
    }

    /// The value without the entries in it, or nothing if they are all that it holds. `above` has
    /// hashed the way to it.
    fn rest_of(&mut self, node: &Node, above: &Sha256) -> Option<String> {
        if let Some(&index) = self.nodes.get(&node.id()) {
            self.take_entry(node, index, above);
            return None;
        }
        if !self.holds_entry(node) {
            self.own_lines(node, 0);
            return Some(node.exact());
        }
        let mut left = Vec::new();
        for (key, child) in node.entries() {
            let rest = self.below(key.clone(), key, child, above);
            left.extend(rest.map(|rest| format!("{key:?}: {rest}")));
        }
        if let Value::List(items) = &node.value {
            for (position, item) in items.iter().enumerate() {
                left.extend(self.list_item(position, item, above));
            }
        }
        (!left.is_empty()).then(|| format!("{{{}}}", left.join(", ")))
    }

    /// `step` is how the route names the child, and `key` how the definition does.
    fn below(&mut self, step: String, key: &str, child: &Node, above: &Sha256) -> Option<String> {
        let mut hasher = above.clone();
        add_field(&mut hasher, if child.is_list() { "list" } else { "value" });
        add_field(&mut hasher, key);
        self.route.push(step);
        let rest = self.rest_of(child, &hasher);
        self.route.pop();
        rest
    }

    /// The fields of a record that holds entries belong to each of them, and not to the file.
    fn list_item(&mut self, position: usize, item: &Node, above: &Sha256) -> Option<String> {
        let is_record =
            item.is_map() && !self.nodes.contains_key(&item.id()) && self.holds_entry(item);
        if !is_record {
            let key = match self.order {
                Order::Free => String::new(),
                Order::Fixed => position.to_string(),
            };
            return self.below(position.to_string(), &key, item, above);
        }
        let (holders, fields): (Vec<_>, Vec<_>) = item
            .entries()
            .iter()
            .partition(|(_, it)| self.holds_entry(it));
        let mut hasher = above.clone();
        let outer_order = self.order;
        for (key, field) in fields {
            if key == "sequential" && field.exact() != "false" {
                self.order = Order::Fixed;
            }
            add_field(&mut hasher, key);
            add_field(&mut hasher, &field.exact());
            self.own_lines(field, 0);
        }
        self.route.push(position.to_string());
        let mut left = Vec::new();
        for (key, holder) in holders {
            let rest = self.below(key.clone(), key, holder, &hasher);
            left.extend(rest.map(|rest| format!("{key:?}: {rest}")));
        }
        self.order = outer_order;
        self.route.pop();
        (!left.is_empty()).then(|| format!("{{{}}}", left.join(", ")))
    }

    fn take_entry(&mut self, node: &Node, index: usize, above: &Sha256) {
        let mut hasher = above.clone();
        add_field(&mut hasher, &node.exact());
        let last_line = self.own_lines(node, index);
        if self.entries[index].is_grant_list {
            self.entries[index].narrowing = Some(Narrowing {
                base: Some(hex(&above.clone().finalize())),
                ..Narrowing::default()
            });
            for grant in node.items() {
                self.add_part(index, &grant.exact());
            }
        }
        // Two keys of a detector can make one entry inside another. The inner one shares its place.
        node.each(&mut |inner| {
            if let Some(&index) = self.nodes.get(&inner.id()) {
                self.hashers[index] = hasher.clone();
                add_field(&mut self.hashers[index], &inner.exact());
                self.entries[index].route = self.route.clone();
                self.entries[index].lines = Some(node.line..=last_line);
            }
        });
    }

    /// Indentation, commas, brackets, comments and blank lines stay with the file, so that an
    /// entry's lines are the same whatever stands beside it.
    fn share_lines(&mut self, text: &str, rest: &mut String) {
        let mut owner = 0;
        for (number, line) in (1..).zip(text.split_inclusive('\n')) {
            let content = line.trim().trim_end_matches(',');
            let starts_value = self.line_owners.get(&number);
            owner = *starts_value.unwrap_or(&owner);
            let is_filler = starts_value.is_none()
                && (content.starts_with(['#', '/', '['])
                    || !content.contains(char::is_alphanumeric));
            if owner == 0 || is_filler {
                rest.push_str(line);
                // Brackets go with what they held, and the values tell whether any has moved.
                if content.contains(|c: char| !"[]{}, ".contains(c)) {
                    self.add_part(0, content);
                }
            } else {
                self.add_part(owner, content);
                add_field(&mut self.hashers[owner], content);
                rest.push_str(&line.replacen(content, "\0", 1));
            }
        }
    }
}

/// The strings that are written with an escape that JSON does not need.
fn optional_escapes(text: &str) -> impl Iterator<Item = &str> {
    text.split('"')
        .filter(|it| it.contains("\\u") || it.contains("\\/"))
}
