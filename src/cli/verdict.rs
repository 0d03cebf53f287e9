//! Prints a verdict: as JSON, or as the reason why a checkout is refused.

use jiff::Timestamp;
use serde::Serialize;

use super::console::Console;
use super::inspect::Inspector;
use super::inspection::Inspection;
use super::options::Target;
use super::pending::Pending;
use crate::policy::Violation;
use crate::report::json::{self, ChangeList};
use crate::report::{Line, Tone, violations, vouchers, words};
use crate::reviews::Rejection;
use crate::tree::path;
use crate::trust::{ItemState, Status, Verdict};

/// Violations shown by a check; `policy check` lists all.
const MAX_VIOLATIONS: usize = 5;
/// Blocked items shown by a check; `log` lists all.
const MAX_BLOCKED: usize = 5;

#[derive(Serialize)]
struct VerdictJson<'a> {
    status: Status,
    root: String,
    digest: &'a str,
    /// What the changes are counted from, if from anything.
    approved: Option<Approved<'a>>,
    #[serde(flatten)]
    changes: ChangeList<'a>,
    violations: &'a [Violation],
    trusted_by: Option<&'a str>,
    rejected_reviews: Vec<Rejection>,
}

#[derive(Serialize)]
struct Approved<'a> {
    digest: &'a str,
    at: Timestamp,
}

pub fn print_json(inspector: &Inspector, inspection: &Inspection, console: &Console) {
    let Inspection { scan, verdict, .. } = inspection;
    let digest = &scan.digest;
    let mut output = VerdictJson {
        status: verdict.status,
        root: path::from_native(&inspector.checkout.root),
        digest,
        approved: verdict.approved_at.map(|at| Approved { digest, at }),
        changes: ChangeList::default(),
        violations: &scan.violations,
        trusted_by: verdict.trusted_by.as_deref(),
        rejected_reviews: scan.rejected_reviews(),
    };
    let (manifest, scope) = (&scan.snapshot().manifest, inspector.scope().ok().flatten());
    if !verdict.has_changes {
        output.changes.set_states(manifest, verdict, scope.as_ref());
        return console.json(&output);
    }
    let pending = Pending::new(inspector, inspection);
    // Programs are also told of changes that ask nothing, such as a server that is gone.
    let changes = if scope.is_some() {
        pending.changes()
    } else {
        pending.all_changes()
    };
    output.approved = pending.baseline.as_ref().map(|baseline| Approved {
        digest: &baseline.snapshot.manifest.digest,
        at: baseline.approved,
    });
    output.changes = json::changes(&changes);
    output.changes.set_states(manifest, verdict, scope.as_ref());
    console.json(&output);
}

/// The one line that a followed change gets.
pub fn print_followed(inspection: &Inspection, target: &Target, console: &Console) {
    let Inspection { scan, verdict, .. } = inspection;
    if !verdict.has_followed() || inspection.is_repeat || console.is_json() {
        return;
    }
    let changed = verdict.items(|it| it == ItemState::Followed).into_iter();
    let changed = changed.map(|index| &scan.inventory.items[index].file);
    let mut files: Vec<&String> = changed
        .chain(verdict.judged.followed_losses.iter().map(|it| &it.file))
        .collect();
    files.dedup();
    let notice = format!(
        "Followed routine changes for {}; see trustcheck diff {}",
        words::few(files.iter(), 1),
        target.arguments()
    );
    console.print([Line::of(Tone::Dim, &notice)]);
}

/// Tells a person, once, on whose word a new state has passed.
pub fn print_vouched(inspection: &Inspection, console: &Console) {
    let names = vouchers::names(&inspection.verdict);
    if inspection.is_new_pass && console.is_interactive() && !names.is_empty() {
        console.say(
            Tone::Dim,
            &format!("Trusted on the word of {names}; see trustcheck log"),
        );
    }
}

pub fn who_blocked(verdict: &Verdict) -> &'static str {
    let blocked = verdict.items(|it| it == ItemState::Blocked);
    match blocked
        .iter()
        .filter(|it| verdict.blocked_by_policy.contains(it))
        .count()
    {
        0 => "you",
        by_policy if by_policy == blocked.len() => "a policy",
        _ => "you or a policy",
    }
}

/// Reports the items that are blocked, and that an agent would load all the same.
pub fn print_blocked(
    inspector: &Inspector,
    inspection: &Inspection,
    target: &Target,
    console: &Console,
) {
    let blocked = inspection.verdict.items(|it| it == ItemState::Blocked);
    let root = inspector.title();
    let (items, who) = (
        words::count(blocked.len(), "item"),
        who_blocked(&inspection.verdict),
    );
    console.say(
        Tone::Warn,
        &format!("{root} holds {items} that {who} blocked, which an agent there would load:"),
    );
    for index in blocked.iter().take(MAX_BLOCKED) {
        console.print(words::item_row(
            Line::indented(2),
            &inspection.scan.profiles()[*index],
            console.width,
        ));
    }
    if inspector.is_in_agents_session() {
        return console.say(Tone::Plain, words::ASK_THE_USER);
    }
    if !inspector.is_home()
        && blocked
            .iter()
            .all(|it| inspection.verdict.blocked_by_policy.contains(it))
    {
        return console.say(Tone::Plain, "`trustcheck run -- AGENT` leaves that out.");
    }
    let command = format!("trustcheck approve {}", target.arguments());
    let advice = if inspector.is_home() {
        "No view can leave that out, so remove it. Or decide anew: "
    } else {
        "`trustcheck run` leaves that out. To decide anew: "
    };
    console.print([Line::of(Tone::Plain, advice).and(Tone::Strong, &command)]);
}

/// Reports a state that is against policy, which no answer can approve.
pub fn print_against_policy(inspector: &Inspector, inspection: &Inspection, console: &Console) {
    if console.is_json() {
        print_json(inspector, inspection, console);
    } else {
        print_violations(inspection, console);
        let root = inspector.title();
        console.say(
            Tone::Bad,
            &format!("{root} is against policy, so it cannot be approved."),
        );
        console.say(
            Tone::Plain,
            "Remove what is denied, or ask the policy's owner for an exception.",
        );
    }
}

pub fn print_violations(inspection: &Inspection, console: &Console) {
    if !console.is_json() {
        console.print(violations::text(
            &inspection.scan.violations,
            MAX_VIOLATIONS,
            console.width,
        ));
    }
}

/// Reports an earlier denial, and how to lift it.
pub fn print_denied(
    inspector: &Inspector,
    inspection: &Inspection,
    target: &Target,
    console: &Console,
) {
    let root = inspector.name();
    let date = inspection
        .verdict
        .denied_at
        .map(words::date)
        .unwrap_or_default();
    console.say(Tone::Bad, &format!("You denied {root} on {date}."));
    if inspector.is_in_agents_session() {
        return console.say(Tone::Plain, words::ASK_THE_USER);
    }
    let command = format!("trustcheck revoke {}", target.place());
    console.print([Line::of(Tone::Plain, "To be asked again, run: ").and(Tone::Strong, &command)]);
}
