//! Matches many patterns against a tree in one descent, following links as an agent would.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use super::pattern::{FileName, Pattern};
use crate::error::{Error, Result};
use crate::tree::{Kind, Skip, Tree, path};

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
/// Each state held in a folder costs a comparison per entry. Up to this many are the detectors' own doing.
const FREE_STATES: usize = 256;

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

/// A folder or link to look into.
struct Stop {
    real: String,
    name: String,
    states: Vec<State>,
    links: Rc<[String]>,
    /// New patterns may start here. Behind a link they need not, since the real folder is searched too.
    floats: bool,
}

struct Search<'a, 't, T> {
    set: &'a PatternSet<T>,
    tree: &'a Tree<'t>,
    /// The search is the repository's doing, and counts against its limit.
    charged: bool,
    folders: Vec<Stop>,
    /// Taken in order of name once the folders are done, so that the result never depends on the listing order.
    links: BTreeMap<String, Stop>,
    entered: HashSet<(String, State)>,
    hits: Vec<Hit<'a, T>>,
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
        let mut matching = Vec::new();
        let mut rest = path;
        loop {
            let mut starts = if rest.len() == path.len() {
                self.rooted.clone()
            } else {
                Vec::new()
            };
            let (first, after) = rest.split_once('/').unwrap_or((rest, ""));
            self.find_starts(&FileName::new(first), &mut starts);
            matching.extend(
                starts
                    .into_iter()
                    .filter(|entry| self.entries[*entry].pattern.matches(rest)),
            );
            if after.is_empty() {
                return matching
                    .into_iter()
                    .map(|entry| &self.targets[self.entries[entry].target]);
            }
            rest = after;
        }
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
        self.search_from(tree, start, Scope::Rooted)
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
        self.search_from(tree, start, scope)
    }

    fn search_from<'a>(
        &'a self,
        tree: &'a Tree<'_>,
        start: Stop,
        scope: Scope,
    ) -> Result<Vec<Hit<'a, T>>> {
        let charged = scope != Scope::Survey;
        let mut search = Search {
            set: self,
            tree,
            charged,
            folders: vec![start],
            links: BTreeMap::new(),
            entered: HashSet::new(),
            hits: Vec::new(),
        };
        loop {
            if let Some(folder) = search.folders.pop() {
                search.look_into(folder)?;
            } else if let Some((_, link)) = search.links.pop_first() {
                search.follow(link)?;
            } else {
                search.hits.sort_by(|one, other| one.name.cmp(&other.name));
                return Ok(search.hits);
            }
        }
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

impl<T> Search<'_, '_, T> {
    fn look_into(&mut self, mut stop: Stop) -> Result<()> {
        if let Some(reason) = self.tree.skipped.get(&stop.real) {
            stop.floats = false;
            if *reason == Skip::Unreadable && !self.charged {
                return self.require_no_agent_folder(&stop);
            }
            stop.states
                .retain(|state| match self.set.entries[state.entry].depth {
                    Depth::Named => *reason != Skip::Worktree,
                    Depth::Whole => {
                        matches!(reason, Skip::BuildOutput | Skip::Submodule)
                            || is_own_folder(state, &stop.name)
                    }
                    Depth::Guess => false,
                });
        }
        if !stop.links.is_empty() {
            stop.states
                .retain(|state| self.entered.insert((stop.real.clone(), state.clone())));
        }
        if stop.states.is_empty() && !stop.floats {
            return Ok(());
        }
        let folder = self.tree.folder(&stop.real)?;
        if self.charged || !stop.links.is_empty() || stop.states.len() > FREE_STATES {
            self.tree
                .charge((1 + folder.len()) * (1 + stop.states.len() / 8))?;
        }
        let (mut here, mut starts): (Option<Rc<str>>, Vec<usize>) = (None, Vec::new());
        for (name, kind) in folder.entries() {
            let file_name = FileName::new(name);
            if stop.floats {
                self.set.find_starts(&file_name, &mut starts);
            }
            let floats = stop.floats && kind == Kind::Folder && name != ".git";
            if !floats && stop.states.is_empty() && starts.is_empty() {
                continue;
            }
            let mut states: Vec<State> = Vec::new();
            let mut advance = |state: &State| {
                let pattern = &self.set.entries[state.entry].pattern;
                // Git rewrites its own folder all the time, so only a pattern that names it may enter.
                if name != ".git" || pattern.segment(state.position) == Some(".git") {
                    let leads_on =
                        |position: &usize| kind != Kind::File || pattern.accepts(*position);
                    let positions = pattern
                        .step_file(state.position, &file_name)
                        .filter(leads_on);
                    states.extend(positions.map(|position| State {
                        position,
                        ..state.clone()
                    }));
                }
            };
            stop.states.iter().for_each(&mut advance);
            for entry in starts.drain(..) {
                let anchor = Rc::clone(here.get_or_insert_with(|| stop.name.as_str().into()));
                advance(&State {
                    entry,
                    position: 0,
                    anchor,
                });
            }
            if floats || !states.is_empty() {
                states.sort_unstable();
                states.dedup();
                let (real, name) = (path::join(&stop.real, name), path::join(&stop.name, name));
                self.arrive(
                    Stop {
                        real,
                        name,
                        states,
                        links: Rc::clone(&stop.links),
                        floats,
                    },
                    kind,
                );
            }
        }
        Ok(())
    }

    /// An agent's own folder that cannot be entered is more likely a mistake or a trick than a database's volume.
    fn require_no_agent_folder(&self, stop: &Stop) -> Result<()> {
        for state in &stop.states {
            let Entry { pattern, depth, .. } = &self.set.entries[state.entry];
            let starts_with_a_name = pattern.segment(0).is_some_and(|first| !first.contains('*'));
            if *depth != Depth::Guess && starts_with_a_name {
                return Err(Error::new(
                    format!(
                        "cannot read {}: you may not enter it, and agents load files from there",
                        stop.real
                    ),
                    "What cannot be read cannot be trusted. Make it readable, or move it out of the repository.",
                ));
            }
        }
        Ok(())
    }

    fn arrive(&mut self, mut stop: Stop, kind: Kind) {
        if kind == Kind::Link {
            self.links
                .insert(format!("{}\0{}", stop.name, stop.real), stop);
            return;
        }
        for state in &stop.states {
            let pattern = &self.set.entries[state.entry].pattern;
            if if kind == Kind::Folder {
                pattern.is_spent(state.position)
            } else {
                pattern.accepts(state.position)
            } {
                self.hit(&stop, state, Some((stop.real.clone(), kind)));
            }
        }
        if kind == Kind::Folder {
            stop.states.retain(|state| {
                !self.set.entries[state.entry]
                    .pattern
                    .is_spent(state.position)
            });
            self.folders.push(stop);
        }
    }

    fn follow(&mut self, link: Stop) -> Result<()> {
        let resolved = self
            .tree
            .resolve(path::parent(&link.real), path::name(&link.real))?;
        let link = Stop {
            links: link.links.iter().cloned().chain(resolved.links).collect(),
            ..link
        };
        for state in &link.states {
            let Entry { pattern, depth, .. } = &self.set.entries[state.entry];
            if pattern.accepts(state.position) || (resolved.leaves_root && *depth != Depth::Guess) {
                self.hit(&link, state, None);
            }
        }
        for (real, kind) in resolved.targets {
            self.arrive(
                Stop {
                    real,
                    name: link.name.clone(),
                    states: link.states.clone(),
                    links: Rc::clone(&link.links),
                    floats: false,
                },
                kind,
            );
        }
        Ok(())
    }

    fn hit(&mut self, stop: &Stop, state: &State, found: Option<(String, Kind)>) {
        let target = &self.set.targets[self.set.entries[state.entry].target];
        self.hits.push(Hit {
            found,
            target,
            name: stop.name.clone(),
            anchor: Rc::clone(&state.anchor),
            links: Rc::clone(&stop.links),
        });
    }
}

/// Whether `folder` is the one that the pattern began with: a marker file in it must not unpin an agent's folder.
fn is_own_folder(state: &State, folder: &str) -> bool {
    path::parent(folder) == &*state.anchor && state.position > 0
}
