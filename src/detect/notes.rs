//! Collects the outcome while one file is read.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use super::capability::{Capability, Detail};
use super::catalog::Catalog;
use super::files::Files;
use super::locate::{link_names, require_regular};
use super::outcome::{
    Action, Entry, Extent, Load, Match, Outcome, Place, Remark, RemarkKind, Request, Run, Use,
};
use super::vocabulary::{Kind, When};
use crate::error::{Error, Result};
use crate::formats::{Document, Node, NodeId};
use crate::limits;
use crate::reference::{Cause, Template, Value};
use crate::tree::{self, Resolved, Tree, path};

/// More duplicate keys than this in one file tell nothing new.
const MOST_DUPLICATES: usize = 100;

/// What may be looked at, but not changed, while files are read and references are resolved.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub tree: &'a Tree<'a>,
    pub catalog: &'a Catalog,
    pub files: &'a Files<'a>,
}

pub struct Notes<'a> {
    pub inputs: Inputs<'a>,
    /// The real path of the file.
    pub file: &'a str,
    pub place: Place,
    pub outcome: Outcome,
    /// The entry that each node of the document stands for, if any does.
    pub entry_nodes: HashMap<NodeId, usize>,
    /// The empty lists and maps that stand where servers or grants would.
    pub vacant_nodes: HashSet<NodeId>,
    /// The values that the agent may put in the place of a variable in this file, by its name.
    pub fillings: HashMap<String, Vec<String>>,
    /// The matcher of the hooks that are being read.
    pub matcher: Option<Rc<str>>,
    /// The entry to which what is found now belongs.
    current: usize,
    records: usize,
}

/// A capability before it has a value, a file and agents.
#[derive(Clone, Copy)]
pub struct Heading<'a> {
    pub kind: Kind,
    pub when: When,
    pub line: u32,
    pub name: &'a str,
}

impl<'a> Notes<'a> {
    pub fn new(inputs: Inputs<'a>, request: &'a Request) -> Self {
        Self {
            inputs,
            file: &request.path,
            place: request.place.clone(),
            outcome: Outcome {
                entries: vec![Entry::default()],
                ..Outcome::default()
            },
            entry_nodes: HashMap::new(),
            vacant_nodes: HashSet::new(),
            fillings: HashMap::new(),
            matcher: None,
            current: 0,
            records: 0,
        }
    }

    /// Makes `node` an entry of its own, unless it lies in one. Gives the entry to go back to.
    pub fn begin_entry(&mut self, node: &Node) -> usize {
        if self.current == 0 && !self.entry_nodes.contains_key(&node.id()) {
            self.entry_nodes
                .insert(node.id(), self.outcome.entries.len());
            self.outcome.entries.push(Entry::default());
        }
        self.resume_entry(node)
    }

    /// Goes on with the entry that `node` stands for, if it stands for one.
    pub fn resume_entry(&mut self, node: &Node) -> usize {
        let outer = self.current;
        if let Some(entry) = self.entry_nodes.get(&node.id()).filter(|_| outer == 0) {
            self.current = *entry;
        }
        outer
    }

    pub fn end_entry(&mut self, outer: usize) {
        self.current = outer;
    }

    pub fn is_in_entry(&self) -> bool {
        self.current != 0
    }

    /// Says so of the entry that `node` stands for, if it stands for one.
    pub fn mark_grant_list(&mut self, node: &Node) {
        if let Some(entry) = self.entry_nodes.get(&node.id()) {
            self.outcome.entries[*entry].is_grant_list = true;
        }
    }

    fn entry(&mut self) -> &mut Entry {
        &mut self.outcome.entries[self.current]
    }

    pub fn pin_whole(&mut self) {
        self.outcome.pinned = Some(Extent::Whole);
    }

    /// Pins one key of a file whose other content changes all the time and reaches no agent.
    pub fn pin_part(&mut self, key: String, value: String) {
        if let Extent::Parts(parts) = self
            .outcome
            .pinned
            .get_or_insert(Extent::Parts(BTreeMap::new()))
        {
            parts.insert(key, value);
        }
    }

    pub fn gap(&mut self, line: u32, cause: Cause) {
        self.entry().gaps.push((line, cause));
    }

    pub fn remark(&mut self, line: u32, kind: RemarkKind) {
        self.outcome.remarks.push(Remark {
            file: self.file.to_owned(),
            line,
            kind,
        });
    }

    pub fn note_problems(&mut self, document: &Document) {
        if let Some((line, reason)) = &document.problem {
            self.gap(*line, Cause::Unparsed(reason.clone()));
        }
        for (line, key) in document.duplicates.iter().take(MOST_DUPLICATES) {
            self.remark(*line, RemarkKind::DuplicateKey(key.clone()));
        }
    }

    pub fn record(&mut self, heading: &Heading<'_>, value: String, detail: Detail) -> Result<()> {
        let capability = Capability {
            kind: heading.kind,
            when: heading.when,
            agents: Vec::new(),
            file: self.file.to_owned(),
            line: heading.line,
            name: heading.name.to_owned(),
            value,
            detail,
            matcher: self.matcher.clone(),
            is_listed_grant: self.entry().is_grant_list,
        };
        // The graph counts all files together. This stops one file from taking the memory first.
        self.records += capability.weight();
        if self.records > limits::RECORDS {
            return Err(Error::too_many_records(self.file));
        }
        self.entry().capabilities.push(capability);
        Ok(())
    }

    pub fn run(&mut self, line: u32, when: When, run: Run) {
        let project = self.place.project.clone();
        self.entry().uses.push(Use {
            line,
            when,
            project,
            run,
        });
    }

    /// Takes the files that a reference led to as part of the entry. Says whether there were any.
    pub fn load(
        &mut self,
        found: &Resolved,
        action: &Action,
        place: &Place,
        runs: Option<When>,
    ) -> Result<bool> {
        let requests = self.requests(found, action, place)?;
        let has_files = !requests.is_empty();
        let links = found
            .links
            .iter()
            .filter(|_| has_files || found.leaves_root);
        for request in links.map(|link| Request::link(link)).chain(requests) {
            self.entry().loads.push(Load { request, runs });
        }
        Ok(has_files)
    }

    /// Takes the files that a reference led to as config whose entries stand by themselves.
    pub fn introduce(&mut self, found: &Resolved, action: &Action, place: &Place) -> Result<()> {
        let requests = self.requests(found, action, place)?;
        if !requests.is_empty() || found.leaves_root {
            self.load_links(found);
        }
        for request in requests {
            self.add_match(request);
        }
        Ok(())
    }

    pub fn load_links(&mut self, found: &Resolved) {
        for link in &found.links {
            let request = Request::link(link);
            self.entry().loads.push(Load {
                request,
                runs: None,
            });
        }
    }

    pub fn add_match(&mut self, request: Request) {
        self.outcome.matches.push(Match {
            links: Vec::new(),
            request: Some(request),
            agent: None,
            is_shipped: false,
        });
    }

    fn requests(&self, found: &Resolved, action: &Action, place: &Place) -> Result<Vec<Request>> {
        let mut names = link_names(self.inputs.tree, found)?;
        names.retain(|(_, file)| {
            found
                .targets
                .binary_search(&(file.clone(), tree::Kind::File))
                .is_ok()
        });
        for (file, kind) in found
            .targets
            .iter()
            .filter(|(_, kind)| *kind != tree::Kind::Folder)
        {
            require_regular(file, *kind)?;
            names.push((file.clone(), file.clone()));
        }
        self.inputs.tree.charge(names.len())?;
        let mut requests = Vec::new();
        for (name, file) in names {
            let project = place.project.clone();
            requests.push(Request::new(&file, action.clone(), Place { name, project }));
        }
        Ok(requests)
    }

    /// The absolute paths of the file, as it is named and as it really is.
    pub fn own_file(&self) -> Value {
        [&self.place.name, self.file]
            .into_iter()
            .map(Template::in_root)
            .collect()
    }

    /// The folder that holds the file, as it is named and as it really is.
    pub fn own_folders(&self) -> Vec<String> {
        let mut folders = vec![
            path::parent(&self.place.name).to_owned(),
            path::parent(self.file).to_owned(),
        ];
        folders.dedup();
        folders
    }
}
