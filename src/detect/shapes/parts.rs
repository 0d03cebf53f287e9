//! Files that mostly hold other things, of which only the keys that matter are pinned.

use std::collections::BTreeMap;

use super::Reading;
use super::keys::{Route, State, advance};
use crate::detect::glob;
use crate::detect::schema::{OtherKeys, Shape};
use crate::formats::prose::Syntax;
use crate::formats::{Document, Node, Value};

impl Reading<'_, '_> {
    pub(super) fn pins_in_part(&self) -> bool {
        self.reader.other_keys == OtherKeys::Unpinned
            || self
                .reader
                .keys
                .iter()
                .any(|key| key.is == Shape::Unrelated)
    }

    /// Pins the keys that matter and drops the rest. Where an agent might read other keys than we do, all is pinned.
    pub(super) fn pin_parts(&mut self, text: &str, document: &mut Document) {
        let is_template = self.reader.syntax.contains(&Syntax::TemplateImport)
            && (text.contains("{{") || text.contains("{%"));
        let is_map = matches!(document.root.value, Value::Map(_) | Value::Null);
        let is_doubtful = document.problem.is_some() || !document.duplicates.is_empty() || !is_map;
        if is_template
            || is_doubtful
            || self
                .reader
                .whole_with
                .iter()
                .any(|key| document.root.get(key).is_some())
        {
            return self.notes.pin_whole();
        }
        let routes = self.routes();
        self.keep_parts(&routes, &Route::starts(&routes), "", &mut document.root);
    }

    fn keep_parts(&mut self, routes: &[Route<'_>], states: &[State], name: &str, map: &mut Node) {
        let Value::Map(entries) = &mut map.value else {
            return;
        };
        entries.retain_mut(|(key, node)| {
            let is_empty = match &node.value {
                Value::Map(entries) => entries.is_empty(),
                Value::List(items) => items.is_empty(),
                _ => node.as_text().is_none() && node.as_scalar() == Some("false"),
            };
            if is_empty && self.reader.skips_empty {
                return false;
            }
            let (arrived, onward) = Route::split(routes, &advance(routes, states, key));
            let (unrelated, named): (Vec<_>, Vec<_>) = arrived
                .iter()
                .map(|(route, _)| routes[*route].key)
                .filter(|key| has_entries(node, &key.having))
                .partition(|key| key.is == Shape::Unrelated);
            let mut exceptions = unrelated.iter().flat_map(|key| &key.unless);
            // As in a JSON pointer, so that no two keys share a name.
            let name = format!("{name}{}", key.replace('~', "~0").replace('/', "~1"));
            let drops_others = self.reader.other_keys == OtherKeys::Unpinned;
            let leads_on =
                Route::expects_more(routes, &onward) || drops_others && !onward.is_empty();
            let may_hold_unrelated = onward
                .iter()
                .any(|(route, _)| !routes[*route].key.having.is_empty());
            if named.is_empty() && !unrelated.is_empty() {
                if !exceptions.any(|pattern| glob(pattern, &node.to_string())) {
                    return false;
                }
            } else if (named.is_empty() || may_hold_unrelated) && node.is_map() && leads_on {
                self.keep_parts(routes, &onward, &format!("{name}/"), node);
                return !node.entries().is_empty();
            } else if named.is_empty()
                && drops_others
                && !(leads_on && matches!(node.value, Value::List(_)))
            {
                return false;
            }
            self.notes.pin_part(name, node.exact());
            true
        });
    }
}

/// The spelling must be exact, since the agent may pass over a key that only looks alike.
fn has_entries(node: &Node, wanted: &BTreeMap<String, String>) -> bool {
    wanted.iter().all(|(name, value)| {
        let mut entries = node.entries().iter();
        entries.any(|(key, found)| key == name && found.as_scalar() == Some(value))
    })
}
