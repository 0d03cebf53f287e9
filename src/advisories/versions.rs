//! Whether an advisory covers a package, by the order of versions in its ecosystem.

use std::str::FromStr;

use super::osv::{Affected, Event};
use crate::graph::{Certainty, Ecosystem, Package};

/// OSV's name for the very first version.
const FIRST: &str = "0";

pub fn certainty(package: &Package, affected: &Affected) -> Option<Certainty> {
    let is_all = |range: &Vec<Event>| matches!(&range[..], [Event::Introduced(it)] if it == FIRST);
    let has_all = affected.ranges.iter().any(is_all)
        || affected.ranges.is_empty() && affected.versions.is_empty();
    let Some(version) = &package.version else {
        let has_no_end =
            |range: &Vec<Event>| range.iter().all(|it| matches!(it, Event::Introduced(_)));
        let has_latest = has_all || package.is_latest && affected.ranges.iter().any(has_no_end);
        return Some(if has_latest {
            Certainty::Latest
        } else {
            Certainty::Possible
        });
    };
    let is_covered = match package.ecosystem {
        // npm passes over what follows a plus sign.
        Ecosystem::Npm => {
            covers::<semver::Version>(affected, version, |it| it.split('+').next().unwrap_or(it))
        }
        _ => covers::<pep440_rs::Version>(affected, version, |it| it),
    };
    match is_covered {
        _ if has_all || affected.versions.contains(version) => Some(Certainty::Exact),
        Some(true) => Some(Certainty::Exact),
        Some(false) => None,
        None => Some(Certainty::Possible),
    }
}

/// Nothing if a version that matters cannot be put in order.
fn covers<V: FromStr + Ord>(
    affected: &Affected,
    version: &str,
    tidy: fn(&str) -> &str,
) -> Option<bool> {
    let parse = |text: &str| tidy(text).parse::<V>().ok();
    let version = parse(version)?;
    if affected
        .versions
        .iter()
        .any(|it| parse(it).as_ref() == Some(&version))
    {
        return Some(true);
    }
    for range in &affected.ranges {
        // The events need not be in order. No version comes before the first.
        let mut events: Vec<(Option<V>, &Event)> = Vec::new();
        for event in range {
            let (Event::Introduced(text)
            | Event::Fixed(text)
            | Event::LastAffected(text)
            | Event::Limit(text)) = event;
            match (event, text.as_str()) {
                (Event::Introduced(_), FIRST) => events.push((None, event)),
                (Event::Limit(_), "*") => {}
                _ => events.push((Some(parse(text)?), event)),
            }
        }
        events.sort_by(|one, other| one.0.cmp(&other.0));
        let mut is_inside = false;
        for (at, event) in events {
            match event {
                Event::Introduced(_) if at.as_ref() <= Some(&version) => is_inside = true,
                Event::Fixed(_) | Event::Limit(_) if at.as_ref() <= Some(&version) => {
                    is_inside = false
                }
                Event::LastAffected(_) if at.as_ref() < Some(&version) => is_inside = false,
                _ => {}
            }
        }
        if is_inside {
            return Some(true);
        }
    }
    Some(false)
}
