//! JSON output. Every document is an object with a `version`.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::time::Instant;

use serde::Serialize;
use serde_json::{Value, json};

use super::review::{DIFF_TIME, LineDiff};
use crate::formats::unicode::is_invisible;
use crate::manifest::{Change, Changes, Item, Manifest, VERSION};
use crate::trust::{ItemState, Scope, Verdict, Voucher};

#[derive(Serialize)]
struct Versioned<'a, T> {
    version: u32,
    #[serde(flatten)]
    content: &'a T,
}

pub fn render(content: &impl Serialize) -> String {
    render_bare(&Versioned {
        version: VERSION,
        content,
    })
}

/// For formats that others define. Invisible characters are escaped as well as controls.
pub fn render_bare(content: &impl Serialize) -> String {
    escape(&serde_json::to_string_pretty(content).unwrap_or_default())
}

/// One record of NDJSON.
pub fn line(content: &impl Serialize) -> String {
    escape(
        &serde_json::to_string(&Versioned {
            version: VERSION,
            content,
        })
        .unwrap_or_default(),
    )
}

fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len() + 1);
    for character in text.chars() {
        if character != '\n' && is_invisible(character) {
            escaped.extend(
                character
                    .encode_utf16(&mut [0; 2])
                    .iter()
                    .map(|unit| format!("\\u{unit:04x}")),
            );
        } else {
            escaped.push(character);
        }
    }
    escaped + "\n"
}

#[derive(Default, Serialize)]
pub struct ChangeList<'a> {
    files: Vec<Entry<'a, crate::manifest::File>>,
    capabilities: Vec<Entry<'a, crate::manifest::Capability>>,
    items: Vec<JudgedItem<'a>>,
    findings: &'a [&'a crate::rules::Finding],
}

/// An item as it is now, or as it last was, with what happened to it.
#[derive(Serialize)]
struct Entry<'a, T> {
    change: &'static str,
    #[serde(flatten)]
    item: &'a T,
    #[serde(skip_serializing_if = "Option::is_none")]
    old: Option<&'a T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lines: Option<Vec<Value>>,
}

impl<'a, T> Entry<'a, T> {
    fn new(change: Change<&'a T>) -> Self {
        let old = change.before().filter(|_| change.after().is_some());
        Self {
            change: change.word(),
            item: change.latest(),
            old,
            lines: None,
        }
    }
}

#[derive(Serialize)]
struct JudgedItem<'a> {
    state: ItemState,
    #[serde(flatten)]
    item: Cow<'a, Item>,
    #[serde(skip_serializing_if = "Option::is_none")]
    vouched_by: Option<Voucher>,
}

impl<'a> JudgedItem<'a> {
    fn new(state: ItemState, item: Cow<'a, Item>) -> Self {
        Self {
            state,
            item,
            vouched_by: None,
        }
    }
}

impl<'a> ChangeList<'a> {
    /// Lists the items as the user's decisions leave them, rather than beside one snapshot.
    pub fn set_states(&mut self, manifest: &'a Manifest, verdict: &Verdict, scope: Option<&Scope>) {
        let mut removed = std::mem::take(&mut self.items);
        removed.retain(|it| {
            it.state == ItemState::Removed
                && scope.is_none_or(|scope| scope.includes(&it.item.agents, &it.item.file))
        });
        for lost in &verdict.judged.lost {
            if !removed.iter().any(|it| it.item.digest == lost.digest) {
                removed.push(JudgedItem::new(ItemState::Removed, Cow::Owned(lost.into())));
            }
        }
        for index in verdict.items(|_| true) {
            self.items.push(JudgedItem {
                state: verdict.judged.states[index],
                item: Cow::Borrowed(&manifest.items[index]),
                vouched_by: verdict.judged.vouchers.get(&index).cloned(),
            });
        }
        self.items.extend(removed);
    }
}

/// The items as they are now, and then those that are gone. A new item counts as changed if one of
/// the same kind and name is gone from the same file.
fn compare_items<'a>(changes: &Changes<'a>) -> Vec<JudgedItem<'a>> {
    let (old, new) = (&changes.old.manifest, &changes.new.manifest);
    let identity = |item: &'a Item| (&item.file, item.kind, &item.name);
    let current: HashSet<&String> = new.items.iter().map(|item| &item.digest).collect();
    let mut gone: HashMap<_, Vec<&Item>> = HashMap::new();
    for item in old
        .items
        .iter()
        .rev()
        .filter(|item| !current.contains(&item.digest))
    {
        gone.entry(identity(item)).or_default().push(item);
    }
    let earlier: HashSet<&String> = old.items.iter().map(|item| &item.digest).collect();
    let mut judged = Vec::new();
    for item in &new.items {
        let state = if earlier.contains(&item.digest) {
            ItemState::Trusted
        } else if gone.get_mut(&identity(item)).and_then(Vec::pop).is_some() {
            ItemState::Changed
        } else {
            ItemState::New
        };
        judged.push(JudgedItem::new(state, Cow::Borrowed(item)));
    }
    let mut removed: Vec<&Item> = gone.into_values().flatten().collect();
    removed.sort_by_key(|item| (&item.file, item.line, &item.digest));
    judged.extend(
        removed
            .into_iter()
            .map(|item| JudgedItem::new(ItemState::Removed, Cow::Borrowed(item))),
    );
    judged
}

/// Lines are given for files that exist on both sides; `show` gives a new file's text.
pub fn changes<'a>(changes: &'a Changes<'a>) -> ChangeList<'a> {
    let deadline = Instant::now() + DIFF_TIME;
    let lines = |change| {
        let (old, new) = changes
            .texts(change)
            .filter(|_| matches!(change, Change::Changed { .. }))?;
        let diff = LineDiff::new(old, new, deadline)?;
        let word = |added| if added { "added" } else { "removed" };
        Some(
            diff.lines
                .iter()
                .map(|line| json!({"change": word(line.added), "line": line.number, "text": line.text}))
                .collect(),
        )
    };
    ChangeList {
        files: changes
            .files
            .iter()
            .map(|change| Entry {
                lines: lines(*change),
                ..Entry::new(*change)
            })
            .collect(),
        capabilities: changes
            .capabilities
            .iter()
            .copied()
            .map(Entry::new)
            .collect(),
        items: compare_items(changes),
        findings: &changes.findings,
    }
}
