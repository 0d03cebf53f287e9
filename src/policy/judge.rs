//! Sets an inventory against policies.

use std::collections::HashMap;

use jiff::civil::Date;

use super::names::Names;
use super::subject::{Subject, What, subjects};
use super::violation::{Excuse, REVIEW_RULE, Violation};
use super::{Action, Deny, Exception, Policy};
use crate::detect::{Capability, Kind, Severity};
use crate::formats::secrets::redact;
use crate::graph::{Inventory, Item, Owners};
use crate::manifest::Manifest;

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
        let objection = |subject: &Subject<'_>| match subject.what {
            What::Capability(found, place) if deny.is_about(found) && deny.allows(found) => {
                let mut items = owners.get(&place)?.iter().map(|it| &inventory.items[*it]);
                items.find_map(|it| deny.objection(it, inventory))
            }
            _ => None,
        };
        let is_selected = |subject: &&Subject<'_>| match subject.what {
            What::Item(item, _) => {
                !deny.indicators.is_empty()
                    && deny.selects_item(item, inventory)
                    && search.finds(item)
            }
            what => deny.selects(what) || objection(subject).is_some(),
        };
        for subject in subjects.iter().filter(is_selected).filter(is_in_scope) {
            let mut message = subject.describe();
            if let Some(objection) = objection(subject) {
                message += &format!(", but {}", redact(&objection));
            }
            violations.push(Violation {
                file: subject.file.to_owned(),
                line: subject.line.max(1),
                message,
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
                action: deny.action,
                exception: policy.excuse(subject, inventory, today),
            });
        }
    }
    violations.sort_by(|one, other| (&one.file, one.line).cmp(&(&other.file, other.line)));
    violations
}

/// Selects among the items of an inventory.
#[derive(Clone, Copy)]
pub enum Unreviewed<'a> {
    Items(&'a dyn Fn(&Item) -> bool),
    /// The inventory is an earlier one, and these have gone since.
    Removals(&'a dyn Fn(&Item) -> bool),
}

/// The items that lack a review, for each policy that requires one.
pub fn judge_unreviewed(
    policies: &[Policy],
    inventory: &Inventory,
    unreviewed: Unreviewed<'_>,
    today: Date,
) -> Vec<Violation> {
    let mut violations = Vec::new();
    for policy in policies {
        let Some(policy_line) = policy.require_review else {
            continue;
        };
        for (place, item) in inventory.items.iter().enumerate() {
            let (Unreviewed::Items(selects) | Unreviewed::Removals(selects)) = unreviewed;
            // No commit holds git's own folder, so no review can travel with it.
            if item.file.starts_with(".git/") || !selects(item) {
                continue;
            }
            let subject = Subject::of_item((place, item));
            let (what, options) = match unreviewed {
                Unreviewed::Items(_) => ("", String::new()),
                Unreviewed::Removals(_) => {
                    ("the removal of ", format!(" --removed {}", item.digest))
                }
            };
            violations.push(Violation {
                file: item.file.clone(),
                line: item.line.max(1),
                message: format!("no signer has reviewed {what}{}", subject.describe()),
                rule: REVIEW_RULE.to_owned(),
                policy: policy.origin.clone(),
                policy_line,
                reason: Some(format!(
                    "Ask a reviewer to run `trustcheck sign --key FILE{options}` on this branch."
                )),
                mode: policy.mode,
                action: Action::Refuse,
                exception: policy.excuse(&subject, inventory, today),
                items: vec![place],
            });
        }
    }
    violations
}

impl Policy {
    /// Of the exceptions that cover the subject, the one that lasts longest.
    fn excuse(&self, subject: &Subject<'_>, inventory: &Inventory, today: Date) -> Option<Excuse> {
        let covering = self
            .exceptions
            .iter()
            .filter(|it| it.covers(subject, inventory));
        let exception = covering.max_by_key(|it| it.expires)?;
        Some(Excuse {
            line: exception.line,
            owner: exception.owner.clone(),
            expires: exception.expires,
            expired: exception.expires < today,
        })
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

    /// Whether it selects the capability, if no allow-list spares it.
    fn is_about(&self, found: &Capability) -> bool {
        self.indicators.is_empty()
            && self.selects_capabilities()
            && among(&self.kinds, &found.kind)
            && among(&self.moments, &found.when)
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
            What::Capability(found, _) => self.is_about(found) && !self.allows(found),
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
        let is_allowed = !own.is_empty()
            && own.iter().all(|it| self.allows(it))
            && self.objection(item, inventory).is_none();
        has_kind && among(&self.moments, &item.when) && !is_allowed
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
