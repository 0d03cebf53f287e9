//! Matches many patterns against a tree in one descent, following links as an agent would.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use super::{Depth, Entry, Hit, PatternSet, Scope, State};
use crate::detect::pattern::FileName;
use crate::error::{Error, Result};
use crate::tree::{Kind, NameFilter, Skip, Tree, path};

/// Each state held in a folder costs a comparison per entry. Up to this many are the detectors' own doing.
const FREE_STATES: usize = 256;

/// A folder or link to look into.
pub struct Stop {
    pub real: String,
    pub name: String,
    pub states: Vec<State>,
    pub links: Rc<[String]>,
    /// New patterns may start here. Behind a link they need not, since the real folder is searched too.
    pub floats: bool,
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

pub fn run<'a, T>(
    set: &'a PatternSet<T>,
    tree: &'a Tree<'_>,
    start: Stop,
    scope: Scope,
) -> Result<Vec<Hit<'a, T>>> {
    let charged = scope != Scope::Survey;
    let mut search = Search {
        set,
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
        // The home folder has no survey to leave these out. What a plugin imports from them is followed all the same.
        if self.tree.is_home()
            && matches!(
                path::name(&stop.real),
                "node_modules" | "__pycache__" | ".venv"
            )
        {
            stop.states
                .retain(|state| self.set.entries[state.entry].depth == Depth::Named);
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
        let set = self.set;
        for (name, kind) in folder.entries_for(|| file_filter(set, &stop)) {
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

/// Passes each file in the folder that a pattern could take.
fn file_filter<T>(set: &PatternSet<T>, stop: &Stop) -> NameFilter {
    let with_pattern = |it: &State| (set.entries[it.entry].pattern.clone(), it.position);
    let (states, floats): (Vec<_>, _) =
        (stop.states.iter().map(with_pattern).collect(), stop.floats);
    Arc::new(move |name| {
        let name = FileName::new(name);
        floats
            || states.iter().any(|(pattern, at)| {
                pattern
                    .step_file(*at, &name)
                    .any(|next| pattern.accepts(next))
            })
    })
}
