//! Works out what the rest of a config file says, apart from the frame around its servers and grants.
//!
//! Taking out a server can change the rest of its file: a table's heading goes, or an empty map is
//! left behind. That must ask nothing, since losing a server does not.

use std::collections::{HashMap, HashSet};

use super::outcome::Entry;
use crate::formats::{Node, NodeId};
use crate::tree::short_hash;

/// `rest` is the entry of the file itself.
pub fn set_base(
    root: &Node,
    entries: &HashMap<NodeId, usize>,
    vacant: &HashSet<NodeId>,
    rest: &mut Entry,
) {
    let is_left = |node: &Node| !entries.contains_key(&node.id()) && !vacant.contains(&node.id());
    let values = values_left(root, &is_left);
    rest.left_bytes = Some(values.as_ref().map_or(0, String::len));
    rest.narrowing.get_or_insert_default().base = values.map(|it| short_hash(&[&it]));
}

fn values_left(node: &Node, is_left: &impl Fn(&Node) -> bool) -> Option<String> {
    if !is_left(node) {
        return None;
    }
    let mut left = Vec::new();
    if !node.entries().is_empty() {
        for (key, child) in node.entries() {
            left.extend(values_left(child, is_left).map(|it| format!("{key:?}: {it}")));
        }
    } else if node.is_list() && !node.items().is_empty() {
        left.extend(
            node.items()
                .iter()
                .filter_map(|it| values_left(it, is_left)),
        );
    } else {
        return Some(node.exact());
    }
    (!left.is_empty()).then(|| format!("{{{}}}", left.join(", ")))
}
