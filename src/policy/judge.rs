//! Sets an inventory against policies.

use std::collections::HashMap;

use jiff::civil::Date;
use serde::Serialize;

use super::names::Names;
use super::{Deny, Exception, Mode, Policy, command};
use crate::detect::{Capability, Detail, Kind, Severity, label};
use crate::formats::secrets::redact;
use crate::graph::{FoundGap, Inventory, Item, Owners};
use crate::manifest::{Manifest, lock};
use crate::reference::Cause;
use crate::rules::Finding;

pub const LOCK_RULE: &str = "require-lock";

#[derive(Clone, Serialize)]
pub struct Violation {
    pub file: String,
    pub line: u32,
    /// What was found there, with credentials redacted.
    pub message: String,
    /// The policy's rule, as in `deny kind = hook`.
    pub rule: String,
    pub policy: String,
    pub policy_line: u32,
    pub reason: Option<String>,
    pub mode: Mode,
    /// The exception that covers it, or did until it expired.
    pub exception: Option<Excuse>,
    /// The places of the items that it is about. It is empty if no item has the file.
    #[serde(skip)]
    pub items: Vec<usize>,
}

#[derive(Clone, Serialize)]
pub struct Excuse {
    pub line: u32,
    pub owner: String,
    pub expires: Date,
    pub expired: bool,
}

/// Something that a deny can select.
#[derive(Clone, Copy)]
struct Subject<'a> {
    file: &'a str,
    line: u32,
    what: What<'a>,
}

#[derive(Clone, Copy)]
enum What<'a> {
    File,
    /// As it was written, since redaction could make two commands look alike. It has its place in the
    /// inventory, as an item has.
    Capability(&'a Capability, usize),
    Item(&'a Item, usize),
    Finding(&'a Finding),
    /// Config whose content is not known, with the rule that reports that.
    Unread {
        rule: &'static str,
        cause: &'a str,
    },
}

impl Violation {
    pub fn is_excused(&self) -> bool {
        self.exception
            .as_ref()
            .is_some_and(|excuse| !excuse.expired)
    }

    pub fn blocks(&self) -> bool {
        self.mode == Mode::Enforce && !self.is_excused()
    }

    /// A lock that `policy` requires and that has this problem.
    pub fn of_lock(policy: &Policy, problem: &str) -> Option<Self> {
        Some(Self {
            file: lock::FILE.to_owned(),
            line: 1,
            message: problem.to_owned(),
            rule: LOCK_RULE.to_owned(),
            policy: policy.origin.clone(),
            policy_line: policy.require_lock?,
            reason: Some(
                "Stage your changes, run `trustcheck lock --staged`, and commit the lock with them.".to_owned(),
            ),
            mode: policy.mode,
            exception: None,
            items: Vec::new(),
        })
    }
}

/// Everything that a deny selects, in the order of the files; what an exception covers is included.
pub fn judge(policies: &[Policy], inventory: &Inventory, today: Date) -> Vec<Violation> {
    let denies = || {
        policies
            .iter()
            .flat_map(|policy| policy.denies.iter().map(move |deny| (policy, deny)))
    };
    if denies().next().is_none() {
        return Vec::new();
    }
    let needs_findings = denies().any(|(_, deny)| deny.selects_findings());
    let findings = if needs_findings {
        Manifest::new(inventory).findings
    } else {
        Vec::new()
    };
    let (subjects, names) = (subjects(inventory, &findings), Names::new(inventory));
    let mut owners: HashMap<usize, Vec<usize>> = HashMap::new();
    for (place, item) in inventory.items.iter().enumerate() {
        for capability in &item.capabilities {
            owners.entry(*capability).or_default().push(place);
        }
    }
    let by_file = Owners::new(&inventory.items);
    let mut violations = Vec::new();
    for (policy, deny) in denies() {
        let is_in_scope = |subject: &&Subject<'_>| {
            let agents = subject.agents(inventory);
            let is_for_agent =
                agents.is_empty() || agents.iter().any(|agent| among(&deny.agents, agent));
            // A submodule or a link out may hold files of any name.
            let may_hold_any = matches!(subject.what, What::Unread { .. })
                && inventory
                    .files
                    .get(subject.file)
                    .is_some_and(|file| file.link.is_some() || file.agents.is_empty());
            is_for_agent
                && (deny.files.is_empty()
                    || may_hold_any
                    || names.any_matches(subject.file, &deny.files))
        };
        let search = deny.indicators.search(inventory);
        let is_selected = |subject: &&Subject<'_>| match subject.what {
            What::Item(item, _) => {
                !deny.indicators.is_empty()
                    && deny.selects_item(item, inventory)
                    && search.finds(item)
            }
            what => deny.selects(what),
        };
        for subject in subjects.iter().filter(is_selected).filter(is_in_scope) {
            let covering = policy
                .exceptions
                .iter()
                .filter(|exception| exception.covers(subject, inventory));
            violations.push(Violation {
                file: subject.file.to_owned(),
                line: subject.line.max(1),
                message: subject.describe(),
                items: match subject.what {
                    What::Item(_, place) => vec![place],
                    What::Capability(_, place) => owners.get(&place).cloned().unwrap_or_default(),
                    What::Finding(it) => by_file.of_message(&it.file, it.line, &it.message),
                    What::File | What::Unread { .. } => by_file.of_file(subject.file).to_vec(),
                },
                rule: format!("deny {}", deny.wording),
                policy: policy.origin.clone(),
                policy_line: deny.line,
                reason: deny.reason.clone(),
                mode: policy.mode,
                exception: covering
                    .max_by_key(|exception| exception.expires)
                    .map(|exception| Excuse {
                        line: exception.line,
                        owner: exception.owner.clone(),
                        expires: exception.expires,
                        expired: exception.expires < today,
                    }),
            });
        }
    }
    violations.sort_by(|one, other| (&one.file, one.line).cmp(&(&other.file, other.line)));
    violations
}

fn subjects<'a>(inventory: &'a Inventory, findings: &'a [Finding]) -> Vec<Subject<'a>> {
    let files = inventory.files.keys().map(|file| Subject {
        file,
        line: 1,
        what: What::File,
    });
    let capabilities = inventory.capabilities.iter().enumerate();
    let capabilities = capabilities.map(|(place, found)| Subject {
        file: &found.file,
        line: found.line,
        what: What::Capability(found, place),
    });
    let items = inventory
        .items
        .iter()
        .enumerate()
        .map(|(place, item)| Subject {
            file: &item.file,
            line: item.line,
            what: What::Item(item, place),
        });
    let findings = findings.iter().map(|found| Subject {
        file: &found.file,
        line: found.line,
        what: What::Finding(found),
    });
    let mut unread: Vec<Subject<'_>> = Vec::new();
    for FoundGap { gap, .. } in &inventory.gaps {
        let what = match &gap.cause {
            Cause::Unparsed(cause) => What::Unread {
                rule: "unparsed",
                cause,
            },
            Cause::LinksOutside(_) => What::Unread {
                rule: "outside-repo",
                cause: "it links out of the repository",
            },
            _ => continue,
        };
        if unread.last().is_none_or(|last| last.file != gap.file) {
            unread.push(Subject {
                file: &gap.file,
                line: gap.line,
                what,
            });
        }
    }
    files
        .chain(capabilities)
        .chain(items)
        .chain(findings)
        .chain(unread)
        .collect()
}

impl<'a> Subject<'a> {
    /// None when it is not known.
    fn agents(&self, inventory: &'a Inventory) -> &'a [String] {
        match self.what {
            What::Capability(found, _) => &found.agents,
            What::Item(item, _) => &item.agents,
            _ => inventory
                .files
                .get(self.file)
                .map_or(&[], |file| &file.agents),
        }
    }

    fn describe(&self) -> String {
        match self.what {
            What::File => "an agent loads this file".to_owned(),
            What::Capability(found, _) if found.value == found.file => {
                format!("{} {}", label(found.kind), redact(&found.name))
            }
            What::Capability(found, _)
                if found.value.starts_with(&format!("{} = ", found.name)) =>
            {
                format!("{} {}", label(found.kind), redact(&found.value))
            }
            What::Capability(found, _) => {
                format!(
                    "{} {}: {}",
                    label(found.kind),
                    redact(&found.name),
                    redact(&command::spelling(found))
                )
            }
            What::Item(item, _) if item.value == item.file => {
                format!("{} {}", label(item.kind), redact(&item.name))
            }
            What::Item(item, _) => format!(
                "{} {}: {}",
                label(item.kind),
                redact(&item.name),
                redact(&item.value)
            ),
            What::Finding(found) => format!(
                "{} {}: {}",
                label(found.severity),
                found.rule,
                found.message
            ),
            What::Unread { rule, cause } => {
                format!(
                    "{rule}: could not be read ({}), so it may break this rule",
                    redact(cause)
                )
            }
        }
    }
}

impl Deny {
    fn selects_findings(&self) -> bool {
        !self.rules.is_empty() || self.severity.is_some()
    }

    fn selects_capabilities(&self) -> bool {
        !(self.kinds.is_empty()
            && self.moments.is_empty()
            && self.unless_commands.is_empty()
            && self.unless_hosts.is_empty())
    }

    /// Leaves the agent and the file aside.
    fn selects(&self, what: What<'_>) -> bool {
        let selects_finding = |rule: &str, severity: Severity| {
            self.selects_findings()
                && among(&self.rules, rule)
                && self.severity.is_none_or(|least| severity <= least)
        };
        match what {
            What::Unread { .. } if !self.indicators.is_empty() => self.indicators.needs_content(),
            _ if !self.indicators.is_empty() => false,
            What::Item(..) => false,
            What::File => !self.selects_findings() && !self.selects_capabilities(),
            What::Finding(found) => selects_finding(&found.rule, found.severity),
            What::Capability(found, _) => {
                self.selects_capabilities()
                    && among(&self.kinds, &found.kind)
                    && among(&self.moments, &found.when)
                    && !self.allows(found)
            }
            // Where the finding about it is itself denied, once is enough.
            What::Unread { rule, .. } => {
                self.selects_capabilities()
                    || self.selects_findings() && !selects_finding(rule, Severity::Medium)
            }
        }
    }

    /// Leaves the agent, the file and the indicators aside.
    fn selects_item(&self, item: &Item, inventory: &Inventory) -> bool {
        let mut own: Vec<&Capability> = item
            .capabilities
            .iter()
            .map(|it| &inventory.capabilities[*it])
            .collect();
        let has_kind =
            among(&self.kinds, &item.kind) || own.iter().any(|it| self.kinds.contains(&it.kind));
        own.retain(|it| it.kind.runs_something() || it.kind == Kind::Endpoint);
        let is_allowed = !own.is_empty() && own.iter().all(|it| self.allows(it));
        has_kind && among(&self.moments, &item.when) && !is_allowed
    }

    fn allows(&self, found: &Capability) -> bool {
        let address = match &found.detail {
            Detail::Redirect(address, _) => address,
            Detail::Variable { value, .. } if found.kind == Kind::Endpoint => value,
            Detail::Request { .. } if found.kind.runs_something() => &found.value,
            Detail::Request { .. } => found
                .value
                .strip_prefix(&format!("{} = ", found.name))
                .unwrap_or(&found.value),
            _ => {
                let is_allowed =
                    |pattern: &String| command::matches(pattern, &command::spelling(found));
                return found.kind.runs_something() && self.unless_commands.iter().any(is_allowed);
            }
        };
        self.unless_hosts.iter().any(|host| host.covers(address))
    }
}

impl Exception {
    pub(super) fn is_for_capabilities(&self) -> bool {
        !(self.kinds.is_empty() && self.names.is_empty())
    }

    fn covers(&self, subject: &Subject<'_>, inventory: &Inventory) -> bool {
        let covers_rule = |rule: &str| !self.is_for_capabilities() && among(&self.rules, rule);
        let covers_it = match subject.what {
            What::File => !self.is_for_capabilities() && self.rules.is_empty(),
            What::Capability(found, _) => {
                self.rules.is_empty()
                    && among(&self.kinds, &found.kind)
                    && among(&self.names, &found.name)
            }
            What::Item(item, _) => {
                self.rules.is_empty()
                    && among(&self.kinds, &item.kind)
                    && among(&self.names, &item.name)
            }
            What::Finding(found) => covers_rule(&found.rule),
            What::Unread { rule, .. } => covers_rule(rule),
        };
        let hash = inventory
            .files
            .get(subject.file)
            .map_or("", |file| &file.sha256);
        covers_it
            && among(&self.hashes, hash)
            && (self.files.is_empty()
                || self
                    .files
                    .iter()
                    .any(|pattern| pattern.matches(subject.file)))
    }
}

/// An empty selector takes everything.
fn among<T: PartialEq<U>, U: ?Sized>(selector: &[T], value: &U) -> bool {
    selector.is_empty() || selector.iter().any(|item| item == value)
}
