//! A set of patterns, filed so that a name finds the few that may start with it.
//!
//! `descent` takes the whole set down a tree at once.

mod descent;

use std::rc::Rc;

use self::descent::Stop;
use super::pattern::{FileName, Pattern};
use crate::error::Result;
use crate::tree::{Kind, Tree};

/// How far a pattern is carried into folders that the walk skipped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// It names files that are loaded, so it is carried anywhere.
    Named,
    /// It takes an agent's folder whole, but not the packages installed there.
    Whole,
    /// It goes by shape alone, and stops at every skipped folder.
    Guess,
}

struct Entry {
    pattern: Pattern,
    depth: Depth,
    target: usize,
}

pub struct PatternSet<T> {
    targets: Vec<T>,
    entries: Vec<Entry>,
    /// Entries that start only in the folder where the search does.
    rooted: Vec<usize>,
    /// Entries that start in any folder, grouped by their first segment and filed under one byte that a matching
    /// name must have: its first, or 256 plus its last.
    floating: Vec<Slot>,
}

#[derive(Default)]
struct Slot {
    /// A bit for each length that a matching name can have, which turns nearly every name away.
    lengths: u64,
    groups: Vec<Vec<usize>>,
}

fn length_bit(length: usize) -> u64 {
    1 << length.min(63)
}

const ANY_NAME: usize = 512;

impl<T> Default for PatternSet<T> {
    fn default() -> Self {
        Self {
            targets: Vec::new(),
            entries: Vec::new(),
            rooted: Vec::new(),
            floating: Vec::new(),
        }
    }
}

pub struct Hit<'a, T> {
    /// Absent for a link that a pattern enters but that leads out of the root.
    pub found: Option<(String, Kind)>,
    pub target: &'a T,
    /// The path by which an agent would open it.
    pub name: String,
    /// The folder in which the pattern started.
    pub anchor: Rc<str>,
    pub links: Rc<[String]>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct State {
    entry: usize,
    position: usize,
    anchor: Rc<str>,
}

impl<T> PatternSet<T> {
    /// Adds a target's patterns, each with whether it may start at any depth.
    pub fn add<'p>(
        &mut self,
        target: T,
        depth: Depth,
        patterns: impl Iterator<Item = (&'p str, bool)>,
    ) {
        for (text, floats) in patterns {
            let text = if floats {
                text.trim_start_matches("**/")
            } else {
                text
            };
            for pattern in Pattern::expand(text) {
                let index = self.entries.len();
                match pattern.segment(0).filter(|_| floats) {
                    Some(first) => self.file_floating(first, index),
                    None => self.rooted.push(index),
                }
                self.entries.push(Entry {
                    pattern,
                    depth,
                    target: self.targets.len(),
                });
            }
        }
        self.targets.push(target);
    }

    fn file_floating(&mut self, first: &str, index: usize) {
        let literal = |byte: &u8| !b"*?".contains(byte);
        let by_end = || {
            first
                .bytes()
                .next_back()
                .filter(literal)
                .map(|byte| 256 + usize::from(byte))
        };
        let slot = first
            .bytes()
            .next()
            .filter(literal)
            .map(usize::from)
            .or_else(by_end)
            .unwrap_or(ANY_NAME);
        self.floating.resize_with(ANY_NAME + 1, Slot::default);
        let Slot { lengths, groups } = &mut self.floating[slot];
        *lengths |= if first.contains(['*', '?']) {
            u64::MAX
        } else {
            length_bit(first.len())
        };
        match groups
            .iter_mut()
            .find(|group| self.entries[group[0]].pattern.segment(0) == Some(first))
        {
            Some(group) => group.push(index),
            None => groups.push(vec![index]),
        }
    }

    /// Adds the floating entries whose first segment matches `name`.
    fn find_starts(&self, name: &FileName<'_>, starts: &mut Vec<usize>) {
        let slot =
            |byte: Option<&u8>| byte.map_or(0, |byte| usize::from(byte.to_ascii_lowercase()));
        for slot in [
            slot(name.folded.as_bytes().first()),
            256 + slot(name.folded.as_bytes().last()),
            ANY_NAME,
        ] {
            let Some(slot) = self
                .floating
                .get(slot)
                .filter(|slot| slot.lengths & length_bit(name.folded.len()) != 0)
            else {
                continue;
            };
            let matches = |group: &&Vec<usize>| {
                self.entries[group[0]]
                    .pattern
                    .step_file(0, name)
                    .next()
                    .is_some()
            };
            starts.extend(slot.groups.iter().filter(matches).flatten());
        }
    }

    /// The targets of the patterns that match a path, whether or not it is there.
    pub fn targets_of<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a T> {
        let names: Vec<FileName<'_>> = path.split_terminator('/').map(FileName::new).collect();
        let (mut matching, mut starts) = (Vec::new(), self.rooted.clone());
        for (depth, name) in names.iter().enumerate() {
            self.find_starts(name, &mut starts);
            for entry in starts.drain(..) {
                let Entry {
                    pattern, target, ..
                } = &self.entries[entry];
                // Nearly all fail at the first name, which is quick to tell.
                if pattern.step_file(0, name).next().is_some()
                    && pattern
                        .positions_after(&names[depth..])
                        .into_iter()
                        .any(|it| pattern.accepts(it))
                {
                    matching.push(&self.targets[*target]);
                }
            }
        }
        matching.into_iter()
    }

    /// The targets of the patterns that match the whole of a path, and not only its end.
    pub fn targets_from_start(&self, path: &str) -> Vec<&T> {
        let mut states = self.states_after(path, &Rc::default());
        states.retain(|state| self.entries[state.entry].pattern.accepts(state.position));
        self.targets_of_states(&states)
    }

    /// The targets of the patterns that start where `folder` does, and may match something below it.
    pub fn targets_below(&self, folder: &str) -> Vec<&T> {
        let mut states = self.states_after(folder, &Rc::default());
        states.retain(|state| !self.entries[state.entry].pattern.is_spent(state.position));
        self.targets_of_states(&states)
    }

    fn targets_of_states(&self, states: &[State]) -> Vec<&T> {
        let entries = states.iter().map(|state| &self.entries[state.entry]);
        entries.map(|entry| &self.targets[entry.target]).collect()
    }

    /// How far each pattern has come once it has taken `path` from its start.
    fn states_after(&self, path: &str, anchor: &Rc<str>) -> Vec<State> {
        let names: Vec<FileName<'_>> = path.split_terminator('/').map(FileName::new).collect();
        let mut entries = self.rooted.clone();
        if let Some(first) = names.first() {
            self.find_starts(first, &mut entries);
        }
        let mut states = Vec::new();
        for entry in entries {
            for position in self.entries[entry].pattern.positions_after(&names) {
                let anchor = Rc::clone(anchor);
                states.push(State {
                    entry,
                    position,
                    anchor,
                });
            }
        }
        states
    }

    /// Searches the folder `real` with the patterns that start at the top of `known_as`, as if it had that path.
    pub fn search_as<'a>(
        &'a self,
        tree: &'a Tree<'_>,
        real: &str,
        known_as: &str,
    ) -> Result<Vec<Hit<'a, T>>> {
        let start = Stop {
            real: real.to_owned(),
            name: real.to_owned(),
            states: self.states_after(known_as, &real.into()),
            links: Rc::default(),
            floats: false,
        };
        descent::run(self, tree, start, Scope::Rooted)
    }

    /// Searches below the real folder `real`, which an agent knows as `name`.
    pub fn search<'a>(
        &'a self,
        tree: &'a Tree<'_>,
        real: &str,
        name: &str,
        scope: Scope,
    ) -> Result<Vec<Hit<'a, T>>> {
        let states = self.states_after("", &name.into());
        let floats = scope != Scope::Rooted;
        let start = Stop {
            real: real.to_owned(),
            name: name.to_owned(),
            states,
            links: Rc::default(),
            floats,
        };
        descent::run(self, tree, start, scope)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// The one search of the whole tree for the detectors' own paths.
    Survey,
    /// Every pattern, on a reference's behalf.
    Anywhere,
    /// Only the patterns that start where the search does.
    Rooted,
}
