//! Sentences on who vouches for what, and on the reviews that grant nothing.

use std::collections::BTreeMap;

use super::Tone;
use super::words::{count, few};
use crate::formats::text::excerpt;
use crate::manifest::Item;
use crate::reviews::{FOLDER, Rejection};
use crate::trust::{ItemState, Verdict, Voucher};

/// A review has one screen, and JSON has all.
const MOST_VOUCHERS: usize = 3;

pub fn notes(verdict: &Verdict, items: &[Item]) -> Vec<(Tone, String)> {
    let mut notes = Vec::new();
    for (who, names) in by_voucher(verdict, items, |it| it == ItemState::Trusted) {
        let items = count(names.len(), "item");
        notes.push((
            Tone::Good,
            format!(
                "{who} vouches for {items}, which this leaves out: {}",
                few(names.iter(), 2)
            ),
        ));
    }
    for (who, names) in by_voucher(verdict, items, ItemState::is_undecided) {
        let names = few(names.iter(), 2);
        notes.push((
            Tone::Plain,
            format!("Reviewed by {who}, but it also runs code that no review covers: {names}"),
        ));
    }
    notes
}

/// The names of all on whose word something is trusted.
pub fn names(verdict: &Verdict) -> String {
    let places = verdict.items(|_| true).into_iter();
    let mut names: Vec<&String> = places
        .filter_map(|it| Some(&verdict.judged.trusted_through(it)?.who))
        .collect();
    names.sort_unstable();
    names.dedup();
    few(names.iter(), MOST_VOUCHERS)
}

/// Names `most` of them, and counts the rest.
pub fn rejections(all: &[Rejection], most: usize) -> Vec<String> {
    let named = all.iter().take(most);
    let mut notes: Vec<String> = named
        .map(|it| format!("{} {}. It grants nothing.", it.file, it.problem))
        .collect();
    if all.len() > most {
        notes.push(format!(
            "Nor do {} in {FOLDER}.",
            count(all.len() - most, "more file")
        ));
    }
    notes
}

fn by_voucher(
    verdict: &Verdict,
    items: &[Item],
    fits: impl Fn(ItemState) -> bool,
) -> Vec<(String, Vec<String>)> {
    let mut groups: BTreeMap<&str, (Vec<&Voucher>, Vec<String>)> = BTreeMap::new();
    for index in verdict.items(fits) {
        if let Some(voucher) = verdict.judged.vouchers.get(&index) {
            let (vouchers, names) = groups.entry(&voucher.who).or_default();
            vouchers.push(voucher);
            names.push(name(&items[index]));
        }
    }
    let groups = groups.into_iter().take(MOST_VOUCHERS);
    groups
        .map(|(who, (vouchers, names))| (describe(who, &vouchers), names))
        .collect()
}

fn name(item: &Item) -> String {
    match item.place {
        Some(_) => format!("{} in {}", excerpt(&item.name), item.file),
        None => item.file.clone(),
    }
}

/// With the date and the note, if all have the same.
fn describe(who: &str, vouchers: &[&Voucher]) -> String {
    let details = |it: &&Voucher| {
        let parts = [
            it.date.map(|date| date.to_string()),
            it.note
                .as_deref()
                .map(|note| format!("\"{}\"", excerpt(note))),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(", ")
    };
    let first = vouchers.first().map(details).unwrap_or_default();
    if first.is_empty() || vouchers.iter().any(|it| details(it) != first) {
        return who.to_owned();
    }
    format!("{who} ({first})")
}
