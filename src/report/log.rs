//! The user's decisions about one checkout, for `log` and `undo`.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;

use super::{Fit, Line, Tone, words};
use crate::detect::Kind;
use crate::formats::text::prefix;
use crate::manifest::Profile;
use crate::store::{Answer, Covers, Decision, Record, Standing, What};
use crate::tree::path;

/// Room for the longest word that says what was done to an item.
const ANSWER_COLUMN: usize = 15;

#[derive(Serialize)]
pub struct Entry<'a> {
    pub number: usize,
    at: Timestamp,
    root: &'a str,
    branch: Option<&'a str>,
    commit: Option<&'a str>,
    action: &'static str,
    digest: Option<&'a str>,
    items: Vec<DecidedItem<'a>>,
    /// The branch that is followed.
    follows: Option<&'a str>,
    undone_by: Option<usize>,
    /// What it did, beyond its items.
    summary: Option<String>,
}

#[derive(Serialize)]
struct DecidedItem<'a> {
    answer: &'static str,
    digest: &'a str,
    kind: Kind,
    file: &'a str,
    name: &'a str,
    value: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    vouched_by: Option<&'a str>,
    #[serde(skip)]
    profile: &'a Profile,
}

/// The latest first.
pub fn entries(record: &Record) -> Vec<Entry<'_>> {
    let standing = Standing::of(record);
    record
        .decisions
        .iter()
        .rev()
        .map(|it| Entry::new(it, record, &standing))
        .collect()
}

impl<'a> Entry<'a> {
    fn new(decision: &'a Decision, record: &Record, standing: &Standing<'a>) -> Self {
        let (action, summary) = match &decision.what {
            What::Answered(answer) => ("answer", follow_summary(answer)),
            What::Passed(_) => (
                "pass",
                Some(
                    "passed without a question, since others vouch for what you have not trusted"
                        .to_owned(),
                ),
            ),
            What::ApprovedDigest(digest) => ("approve", Some(format!("approved all of {digest}"))),
            What::Denied => ("deny", Some("denied the checkout".to_owned())),
            What::DeniedWorktree => ("deny-worktree", Some("denied this worktree".to_owned())),
            What::LiftedWorktreeDenial => (
                "revoke-worktree",
                Some("lifted the denial of this worktree".to_owned()),
            ),
            What::Held(hold) => (
                "hold",
                Some(format!(
                    "not followed until you trust it, since an agent changed it: {}",
                    Vec::from_iter(hold.files.iter().cloned()).join(", ")
                )),
            ),
            What::Undid(number) => ("undo", Some(format!("took back decision {number}"))),
        };
        let answer = decision.answer();
        Self {
            number: decision.number,
            at: decision.at,
            root: &decision.root,
            branch: decision.branch.as_deref(),
            commit: decision.commit.as_deref(),
            action,
            digest: decision.snapshot_digest(),
            items: answer.map(|it| items(it, standing)).unwrap_or_default(),
            follows: answer.and_then(|it| it.follow.as_ref()?.branch.as_deref()),
            undone_by: record.undone_by(decision.number),
            summary,
        }
    }

    /// `checkout` is the main checkout's path. A decision in any other worktree names its own.
    pub fn render(&self, checkout: &str, most_items: usize, width: usize) -> Vec<Line> {
        let time = self
            .at
            .to_zoned_datetime(TimeZone::system())
            .strftime("%H:%M")
            .to_string();
        let mut parts = vec![format!("{} {time}", words::date(self.at))];
        parts.extend(self.branch.map(str::to_owned));
        parts.extend(
            self.commit
                .map(|it| prefix(it, words::COMMIT_DIGITS).to_owned()),
        );
        parts.extend(
            (self.root != checkout)
                .then(|| format!("in {}", words::folder(&path::to_native(self.root)))),
        );
        parts.extend(self.undone_by.map(|it| format!("taken back by {it}")));
        let fit = Fit {
            width,
            lines: 4,
            indent: 5,
        };
        let mut lines = Line::of(Tone::Warn, &format!("{:>3}  ", self.number)).wrap(
            Tone::Strong,
            &parts.join("  "),
            fit,
        );
        lines.extend(
            self.summary
                .iter()
                .flat_map(|it| Line::indented(5).wrap(Tone::Plain, it, fit)),
        );
        let mut voucher = None;
        for item in self.items.iter().take(most_items) {
            if let Some(who) = item
                .vouched_by
                .filter(|it| voucher.replace(*it) != Some(*it))
            {
                lines.extend(Line::indented(5).wrap(
                    Tone::Plain,
                    &format!("on the word of {who}:"),
                    fit,
                ));
            }
            let lead = Line::indented(5)
                .and(Tone::Dim, item.answer)
                .padded_to(ANSWER_COLUMN);
            lines.extend(words::item_row(lead, item.profile, width));
        }
        if self.items.len() > most_items {
            lines.push(Line::indented(5).and(
                Tone::Dim,
                &format!(
                    "and {}",
                    words::count(self.items.len() - most_items, "more item")
                ),
            ));
        }
        lines
    }
}

fn follow_summary(answer: &Answer) -> Option<String> {
    let Some(follow) = &answer.follow else {
        let names_nothing = answer.trusted.is_empty()
            && answer.blocked.is_empty()
            && answer.accepted_losses.is_empty();
        return names_nothing.then(|| "decided on no further item".to_owned());
    };
    let what = match &follow.covers {
        Covers::Everything => "everything".to_owned(),
        Covers::Agents(ids) => format!("all that is loaded by {}", ids.join(", ")),
        Covers::Items(digests) => words::count(digests.len(), "item"),
    };
    Some(format!(
        "follows routine changes to {what}, {}",
        words::followed_source(follow.branch.as_deref())
    ))
}

fn items<'a>(answer: &'a Answer, standing: &Standing<'a>) -> Vec<DecidedItem<'a>> {
    let followed: &[String] = match answer.follow.as_ref().map(|it| &it.covers) {
        Some(Covers::Items(digests)) => digests,
        _ => &[],
    };
    let lists: [(&str, Vec<&Profile>); 4] = [
        ("blocked", answer.blocked.iter().collect()),
        (
            "followed",
            followed
                .iter()
                .filter_map(|it| standing.known(it))
                .collect(),
        ),
        ("let-go", answer.accepted_losses.iter().collect()),
        (
            "trusted",
            answer
                .trusted
                .iter()
                .filter(|it| !followed.contains(&it.digest))
                .collect(),
        ),
    ];
    let mut items = Vec::new();
    for (answer, profiles) in lists {
        items.extend(profiles.into_iter().map(|it| DecidedItem::new(answer, it)));
    }
    let lost = answer.vouched_losses.iter().map(|it| ("let-go", it));
    for (word, vouched) in answer.vouched.iter().map(|it| ("vouched", it)).chain(lost) {
        items.push(DecidedItem {
            vouched_by: Some(&vouched.who),
            ..DecidedItem::new(word, &vouched.profile)
        });
    }
    items
}

impl<'a> DecidedItem<'a> {
    fn new(answer: &'static str, profile: &'a Profile) -> Self {
        Self {
            answer,
            digest: &profile.digest,
            kind: profile.kind,
            file: &profile.file,
            name: &profile.name,
            value: &profile.value,
            vouched_by: None,
            profile,
        }
    }
}
