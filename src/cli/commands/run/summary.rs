//! Compares a view with what it was made from.

use std::collections::{HashMap, HashSet};

use crate::cli::inspection::Inspection;
use crate::detect::{Kind, Narrowing};
use crate::graph::{Inventory, Item};
use crate::report::view::Named;
use crate::trust::ItemState;

#[derive(Default)]
pub struct Differences {
    pub left_out: Vec<Named>,
    pub as_last_trusted: Vec<Named>,
    pub missing: Vec<Named>,
}

type Identity<'a> = (&'a str, Kind, &'a str);

fn identity(item: &Item) -> Identity<'_> {
    (&item.file, item.kind, &item.name)
}

/// The brackets and commas of a file come and go with what they hold.
fn is_worth_naming(item: &Item) -> bool {
    !item
        .narrowing
        .as_ref()
        .is_some_and(Narrowing::is_only_a_frame)
}

pub fn differences(sources: &[&Inspection], view: &Inventory) -> Differences {
    let mut all = Differences::default();
    for before in sources {
        let found = differences_from(before, view);
        for (known, more) in [
            (&mut all.left_out, found.left_out),
            (&mut all.as_last_trusted, found.as_last_trusted),
            (&mut all.missing, found.missing),
        ] {
            let digests: HashSet<String> = known.iter().map(|it| it.digest.clone()).collect();
            known.extend(more.into_iter().filter(|it| !digests.contains(&it.digest)));
        }
    }
    all
}

fn differences_from(before: &Inspection, view: &Inventory) -> Differences {
    let (items, judged) = (&before.scan.inventory.items, &before.verdict.judged);
    let mut unmatched: HashMap<&String, usize> = HashMap::new();
    for item in &view.items {
        *unmatched.entry(&item.value_digest).or_default() += 1;
    }
    let mut gone = Vec::new();
    for (index, item) in items.iter().enumerate() {
        match unmatched.get_mut(&item.value_digest) {
            Some(count @ 1..) => *count -= 1,
            _ if is_worth_naming(item) => gone.push(index),
            _ => {}
        }
    }
    let named = |item: &Item, name: Option<String>| Named {
        digest: item.digest.clone(),
        kind: item.kind,
        file: item.file.clone(),
        name,
        is_shipped: item.is_shipped,
    };
    // Only a profile has the name with any credential hidden.
    let name_of = |index: usize| {
        let is_cut = items[index].lines.is_some() && view.files.contains_key(&items[index].file);
        is_cut.then(|| before.scan.profiles()[index].name.clone())
    };
    let mut differences = Differences::default();
    let mut restored = HashSet::new();
    for item in view
        .items
        .iter()
        .filter(|it| unmatched[&it.value_digest] > 0 && is_worth_naming(it))
    {
        let is_its_successor = |index: &usize| {
            identity(&items[*index]) == identity(item)
                && judged.states[*index] != ItemState::Blocked
        };
        let successor = gone
            .iter()
            .position(is_its_successor)
            .map(|at| gone.remove(at));
        // A linked worktree's copy has git's config, which the worktree's own scan lacks.
        if successor.is_some() || !item.file.starts_with(".git/") {
            differences
                .as_last_trusted
                .push(named(item, successor.and_then(name_of)));
        }
        restored.insert(item.file.as_str());
    }
    for index in gone {
        differences
            .left_out
            .push(named(&items[index], name_of(index)));
    }
    for lost in &judged.lost {
        let is_back = |it: &Item| {
            it.digest == lost.digest
                || restored.contains(&*it.file)
                    && (&it.file, &it.value) == (&lost.file, &lost.value)
        };
        if !view.items.iter().any(is_back) {
            differences.missing.push(Named {
                digest: lost.digest.clone(),
                kind: lost.kind,
                file: lost.file.clone(),
                name: (lost.value != lost.file).then(|| lost.name.clone()),
                is_shipped: false,
            });
        }
    }
    differences
}
