//! Gathers the capabilities that do the same thing into one row, and gives each row its section.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::is_first;
use crate::detect::{Kind, Severity, Stance, When};
use crate::formats::secrets::HIDDEN;
use crate::manifest::{Capability, Change, Changes, Item};
use crate::report::repeats;
use crate::report::words::value;

/// In the order in which they are shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Topic {
    AtStart,
    OnEvents,
    Approvals,
    Endpoints,
    WhenUsed,
    Settings,
    Shipped,
}

pub struct Merged<'a> {
    pub topic: Topic,
    pub change: Change<&'a Capability>,
    /// The command is as it was, but a file that it reaches is not.
    pub has_changed_files: bool,
    /// Several only for the values of one list of approvals, the broadest first.
    pub values: Vec<Cow<'a, str>>,
    pub names: BTreeSet<&'a str>,
    pub files: BTreeSet<&'a str>,
    pub agents: BTreeSet<&'a str>,
    pub matchers: BTreeSet<Option<&'a str>>,
    pub items: Vec<&'a Item>,
    pub is_alarming: bool,
}

/// A capability that gets a row, or a share of one.
#[derive(Clone, Copy)]
struct Member<'a> {
    topic: Topic,
    change: Change<&'a Capability>,
    item: Option<&'a Item>,
    has_changed_files: bool,
    /// Of the worst finding on its line. A high one in a script that it runs counts too.
    severity: Option<Severity>,
}

/// Whether a first review only counts it.
pub fn is_minor(capability: &Capability) -> bool {
    topic(capability, true) == Some(Topic::Settings)
}

/// Nothing for prose and skills, which are shown as files.
fn topic(capability: &Capability, is_first: bool) -> Option<Topic> {
    Some(match (capability.kind, capability.when) {
        (kind, When::Startup) if kind.runs_something() => Topic::AtStart,
        (kind, When::Event) if kind.runs_something() => Topic::OnEvents,
        (kind, When::OnUse) if kind.runs_something() => Topic::WhenUsed,
        _ if capability.is_whole_file() => return None,
        (Kind::Env, _) if is_first && matches!(&*value(capability), HIDDEN | "") => Topic::Settings,
        (Kind::Endpoint | Kind::Env, _) => Topic::Endpoints,
        (Kind::Approval, _) => Topic::Approvals,
        _ if capability.stance == Some(Stance::Guard) && !is_first => Topic::Approvals,
        _ => Topic::Settings,
    })
}

fn members<'a>(changes: &Changes<'a>) -> Vec<Member<'a>> {
    let manifest = &changes.new.manifest;
    let mut severities: HashMap<(&str, u32), Severity> = HashMap::new();
    let mut alarming_scripts = HashSet::new();
    for finding in &manifest.findings {
        severities
            .entry((&finding.file, finding.line))
            .or_insert(finding.severity);
        if finding.severity == Severity::High
            && manifest
                .file(&finding.file)
                .is_some_and(|it| it.runs.is_some())
        {
            alarming_scripts.insert(&finding.file);
        }
    }
    // By the capability's address, since several can have one place and one value.
    let mut owners: HashMap<*const Capability, (&Item, bool)> = HashMap::new();
    for item in &changes.items {
        let is_alarming = item
            .files
            .iter()
            .any(|file| alarming_scripts.contains(file));
        for index in &item.capabilities {
            owners.insert(&manifest.capabilities[*index], (item, is_alarming));
        }
    }
    let shown: HashSet<*const Capability> = changes
        .capabilities
        .iter()
        .map(|it| std::ptr::from_ref(it.latest()))
        .collect();
    let changed_files: HashSet<&String> =
        changes.files.iter().map(|it| &it.latest().path).collect();
    let mut all: Vec<(Change<&Capability>, bool)> =
        changes.capabilities.iter().map(|it| (*it, false)).collect();
    for item in changes.items.iter().filter(|it| {
        it.kind.runs_something() && it.files.iter().any(|file| changed_files.contains(file))
    }) {
        let own = item
            .capabilities
            .iter()
            .map(|it| &manifest.capabilities[*it]);
        for found in
            own.filter(|it| it.kind.runs_something() && !shown.contains(&std::ptr::from_ref(*it)))
        {
            all.push((
                Change::Changed {
                    old: found,
                    new: found,
                },
                true,
            ));
        }
    }

    let mut members = Vec::new();
    for (change, has_changed_files) in all {
        let found = change.latest();
        let Some(mut topic) = topic(found, is_first(changes)) else {
            continue;
        };
        let owner = owners.get(&std::ptr::from_ref(found));
        if owner.is_some_and(|(item, _)| item.shipped) && topic != Topic::Settings {
            topic = Topic::Shipped;
        }
        let mut severity = change
            .after()
            .and_then(|it| severities.get(&(it.file.as_str(), it.line)).copied());
        if found.kind.runs_something() && owner.is_some_and(|(_, is_alarming)| *is_alarming) {
            severity = Some(Severity::High);
        }
        members.push(Member {
            topic,
            change,
            item: owner.map(|(item, _)| *item),
            has_changed_files,
            severity,
        });
    }
    members
}

/// In brief, a list of approvals is one row, and so is a command that differs only in its event or agent.
pub fn merge<'a>(changes: &Changes<'a>, is_brief: bool) -> Vec<Merged<'a>> {
    let is_listed = |it: &Member<'_>| {
        is_brief
            && it.severity != Some(Severity::High)
            && matches!(it.change, Change::Added(found) if found.kind == Kind::Approval)
    };
    let mut members = members(changes);
    // An alarming grant gets a row of its own, and must not cut its list in two.
    members.sort_by_key(|it| it.severity != Some(Severity::High));
    let same_list = |one: &Member<'_>, other: &Member<'_>| {
        let (first, second) = (one.change.latest(), other.change.latest());
        is_listed(one)
            && is_listed(other)
            && (&first.file, &first.name) == (&second.file, &second.name)
    };
    let mut merged: Vec<Merged<'a>> = Vec::new();
    let mut positions = HashMap::new();
    for list in members.chunk_by_mut(same_list) {
        list.sort_by_cached_key(|it| breadth(it.severity, &value(it.change.latest())));
        let (member, found) = (list[0], list[0].change.latest());
        let values: Vec<Cow<'_, str>> = list.iter().map(|it| value(it.change.latest())).collect();
        let general = (is_brief
            && found.kind == Kind::Hook
            && (member.has_changed_files || member.change.before().is_none()))
        .then(|| repeats::general_form(found));
        let key = (
            (
                found.kind,
                member.topic == Topic::Shipped,
                member.has_changed_files,
                member.change.after().is_some(),
            ),
            // A command is the same under any event or server name; a setting is not.
            Some(&found.name).filter(|_| !found.kind.runs_something()),
            general
                .clone()
                .map_or_else(|| values.clone(), |it| vec![Cow::Owned(it)]),
            member
                .change
                .before()
                .filter(|_| !member.has_changed_files)
                .map(|it| (value(it), &it.matcher)),
            member
                .item
                .filter(|it| it.kind.runs_something())
                .map(|it| repeats::named_hashes(it, &changes.new.manifest)),
            (!is_brief).then_some((member.topic, &found.matcher)),
        );
        let position = *positions.entry(key).or_insert(merged.len());
        match merged.get_mut(position) {
            Some(row) if row.values != values => {
                row.values = general.into_iter().map(Cow::Owned).collect()
            }
            Some(_) => {}
            None => merged.push(Merged::new(member, values)),
        }
        merged[position].add(member);
    }
    // A file near the root is the one that an agent started there will load.
    merged.sort_by_cached_key(|row| {
        let found = row.change.latest();
        let is_loss_of_guard = row
            .change
            .before()
            .is_some_and(|it| it.stance == Some(Stance::Guard));
        let breadth = (found.kind == Kind::Approval)
            .then(|| breadth(None, row.values.first().map_or("", |it| it)).1);
        (
            (
                !row.is_alarming,
                !is_loss_of_guard,
                row.change.after().is_none(),
                !found.kind.runs_something(),
            ),
            (
                found.when,
                found.stance != Some(Stance::Grant),
                found.file.matches('/').count(),
                breadth,
            ),
            (Reverse(row.files.len()), row.files.clone(), found.line),
        )
    });
    merged
}

/// Lower for a grant that allows more: one with a finding, a whole tool, a short pattern, a fixed command.
fn breadth(severity: Option<Severity>, grant: &str) -> (Severity, usize) {
    let pattern = grant.split_once('(').map(|(_, pattern)| pattern);
    let fixed_bytes = match (pattern, pattern.unwrap_or(grant).find('*')) {
        (_, Some(star)) => star,
        (None, None) if !grant.contains([' ', '/']) && !grant.contains("__") => 0,
        _ => usize::MAX,
    };
    (severity.unwrap_or(Severity::Info), fixed_bytes)
}

impl<'a> Merged<'a> {
    fn new(member: Member<'a>, values: Vec<Cow<'a, str>>) -> Self {
        Self {
            topic: member.topic,
            change: member.change,
            has_changed_files: member.has_changed_files,
            values,
            names: BTreeSet::new(),
            files: BTreeSet::new(),
            agents: BTreeSet::new(),
            matchers: BTreeSet::new(),
            items: Vec::new(),
            is_alarming: false,
        }
    }

    /// The row stands where its earliest member does.
    fn add(&mut self, member: Member<'a>) {
        let found = member.change.latest();
        if member.topic < self.topic {
            (self.topic, self.change) = (member.topic, member.change);
        }
        self.names.insert(&found.name);
        self.files.insert(&found.file);
        self.agents.extend(found.agents.iter().map(String::as_str));
        self.matchers.insert(found.matcher.as_deref());
        self.items.extend(member.item);
        self.is_alarming |= member.severity == Some(Severity::High);
    }

    /// Whether the change lets the agent do more or less, where that can be told.
    pub fn direction(&self) -> Option<&'static str> {
        let stance = |it: Option<&Capability>| it.and_then(|found| found.stance);
        let (old, new) = (stance(self.change.before()), stance(self.change.after()));
        let kind = self.change.latest().kind;
        match self.change {
            _ if self.has_changed_files => Some("its files changed"),
            _ if old == Some(Stance::Guard) || new == Some(Stance::Grant) => Some("widens"),
            _ if old == Some(Stance::Grant) || new == Some(Stance::Guard) => Some("narrows"),
            Change::Added(_) if kind.runs_something() || kind == Kind::Endpoint => Some("widens"),
            Change::Removed(_) if matches!(kind, Kind::Hook | Kind::Code) => {
                Some("widens: it may have been a guard")
            }
            Change::Removed(_) if kind.runs_something() => Some("narrows"),
            _ if matches!(kind, Kind::Setting | Kind::Instructions) => None,
            _ => Some("may widen"),
        }
    }
}
