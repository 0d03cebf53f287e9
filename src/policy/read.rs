//! Reads a policy file. A rule that could never apply is as much a mistake as one that is misspelt.

use jiff::civil::Date;
use toml::de::{DeTable, DeValue};

use super::fields::{Checked, Document, Fields, Mistake, digest, one_of, text, variant};
use super::indicators::{Indicators, package_pattern};
use super::{Deny, Exception, Policy, host, vouchers};
use crate::detect::{Catalog, Kind, Pattern};
use crate::error::Result;
use crate::formats::text::Lines;
use crate::rules::RULES;

const VERSION: i64 = 1;
/// The parser takes several hundred bytes of memory for each byte of the densest TOML.
const MOST_BYTES: usize = 2 << 20;
const SETTINGS: [&str; 5] = [
    "version",
    "mode",
    "require-lock",
    "require-review",
    "allow-follow",
];
const TABLES: [&str; 4] = ["deny", "exception", "trust", "signer"];
const SELECTORS: [&str; 13] = [
    "kind", "when", "agent", "file", "rule", "severity", "command", "name", "host", "package",
    "sha256", "item", "gaps",
];
/// The keys that cannot stand beside those about findings.
const ABOUT_CONFIG: [&str; 11] = [
    "kind",
    "when",
    "unless-command",
    "unless-host",
    "command",
    "name",
    "host",
    "package",
    "sha256",
    "item",
    "gaps",
];
const ALLOWANCES: [&str; 2] = ["unless-command", "unless-host"];

pub fn parse(origin: &str, source: &str, catalog: &Catalog) -> Result<Policy> {
    let document = Document {
        origin,
        lines: Lines::new(source),
    };
    if source.len() > MOST_BYTES {
        let problem = format!("the policy is larger than {} MiB", MOST_BYTES >> 20);
        return Err(document.error(
            1,
            Mistake(
                problem,
                "Remove the entries that are no longer needed.".to_owned(),
            ),
        ));
    }
    let table = DeTable::parse(source).map_err(|error| {
        let line = error.span().map_or(1, |span| document.lines.at(span.start));
        document.error(
            line,
            Mistake(
                error.message().to_owned(),
                "Mend the TOML; text goes in quotes.".to_owned(),
            ),
        )
    })?;
    let top = Fields {
        document: &document,
        table: table.get_ref(),
        line: 1,
    };
    check_version(&top)?;
    top.allow_only(&[&SETTINGS[..], &TABLES].concat(), &[])?;
    let require_lock =
        (top.switch("require-lock")? == Some(true)).then(|| top.line_of("require-lock"));
    let require_review =
        (top.switch("require-review")? == Some(true)).then(|| top.line_of("require-review"));
    let (mut trusted, mut trusted_items) = (Vec::new(), Vec::new());
    for (checkouts, items) in top.tables("trust", |it| vouchers::trust(it, &SETTINGS))? {
        trusted.extend(checkouts);
        trusted_items.extend(items);
    }
    Ok(Policy {
        sha256: crate::tree::sha256(source.as_bytes()),
        origin: origin.to_owned(),
        mode: top
            .one("mode", |word| variant("mode", word))?
            .unwrap_or_default(),
        require_lock,
        denies: top.tables("deny", |fields| deny(fields, catalog))?,
        exceptions: top.tables("exception", exception)?,
        trusted,
        trusted_items,
        signers: top.tables("signer", |it| vouchers::signer(it, &SETTINGS))?,
        require_review,
        allows_follow: top.switch("allow-follow")? != Some(false),
    })
}

fn check_version(top: &Fields<'_>) -> Result<()> {
    let version = match top.get("version") {
        Some(DeValue::Integer(number)) => i64::from_str_radix(number.as_str(), number.radix()).ok(),
        _ => None,
    };
    match version {
        Some(VERSION) => Ok(()),
        Some(newer) if newer > VERSION => {
            let problem = format!(
                "the policy has version {newer}, newer than the {VERSION} that this trustcheck knows"
            );
            Err(top.error("version", problem, "Upgrade trustcheck."))
        }
        _ => {
            let near = top.allow_only(&[&SETTINGS[..], &TABLES].concat(), &[]);
            near.and(Err(top.error(
                "version",
                "the policy has no usable version",
                "Start it with `version = 1`.",
            )))
        }
    }
}

fn deny(fields: &Fields<'_>, catalog: &Catalog) -> Result<Deny> {
    fields.allow_only(
        &[&SELECTORS[..], &ALLOWANCES, &["reason", "action"]].concat(),
        &SETTINGS,
    )?;
    let agents: Vec<&str> = catalog.agents().map(|agent| agent.id.as_str()).collect();
    // Agents load config from any folder, so a deny that spared the deeper ones would be no deny.
    let anywhere = |glob: &str| {
        files(glob).map(|_| {
            Pattern::expand(&if glob.starts_with('/') {
                glob.to_owned()
            } else {
                format!("**/{glob}")
            })
        })
    };
    let mut deny = Deny {
        line: fields.line,
        wording: String::new(),
        reason: fields.one("reason", text)?,
        action: fields
            .one("action", |word| variant("action", word))?
            .unwrap_or_default(),
        kinds: fields.many("kind", |word| variant("kind", word))?,
        moments: fields.many("when", |word| variant("moment", word))?,
        agents: fields.many("agent", |word| one_of("agent", word, &agents))?,
        files: fields.many("file", anywhere)?.concat(),
        rules: fields.many("rule", rule)?,
        severity: fields.one("severity", |word| variant("severity", word))?,
        indicators: Indicators {
            commands: fields.many("command", |it| {
                Ok(it.split_whitespace().collect::<Vec<_>>().join(" "))
            })?,
            names: fields.many("name", text)?,
            hosts: fields.many("host", host::pattern)?,
            packages: fields.many("package", package_pattern)?,
            hashes: fields.many("sha256", file_hash)?,
            digests: fields.many("item", digest)?,
            has_gaps: fields.switch("gaps")?,
        },
        unless_commands: fields.many("unless-command", text)?,
        unless_hosts: fields.many("unless-host", host::pattern)?,
    };
    let present =
        |keys: &[&'static str]| keys.iter().copied().find(|key| fields.get(key).is_some());
    if present(&SELECTORS).is_none() {
        return Err(fields.error(
            "",
            "this deny selects nothing",
            format!("Add one of: {}.", SELECTORS.join(", ")),
        ));
    }
    if let Some((key, other)) = present(&ABOUT_CONFIG).zip(present(&["rule", "severity"])) {
        let problem = format!("`{key}` is about what config does, and `{other}` about findings");
        return Err(fields.error(
            key,
            problem,
            "Make two denies of it, or excuse the finding with an [[exception]].",
        ));
    }
    if !deny.unless_commands.is_empty()
        && !deny.kinds.is_empty()
        && !deny.kinds.iter().copied().any(Kind::runs_something)
    {
        let remedy = "Use it with the kind hook, mcp-server, command or code.";
        return Err(fields.error(
            "unless-command",
            "nothing of this kind has a command",
            remedy,
        ));
    }
    let written = |key: &str| match fields.get(key) {
        Some(DeValue::Boolean(is_on)) => Ok(format!("{key} = {is_on}")),
        _ => Ok(format!("{key} = {}", fields.many(key, text)?.join("|"))),
    };
    let selectors = SELECTORS
        .into_iter()
        .filter(|key| fields.get(key).is_some());
    deny.wording = selectors
        .map(written)
        .collect::<Result<Vec<_>>>()?
        .join(", ");
    Ok(deny)
}

fn exception(fields: &Fields<'_>) -> Result<Exception> {
    const SCOPE: [&str; 5] = ["file", "kind", "name", "rule", "sha256"];
    fields.allow_only(
        &[&SCOPE[..], &["owner", "expires", "reason"]].concat(),
        &SETTINGS,
    )?;
    let missing = |key: &str, example: &str| {
        fields.error(
            key,
            format!("this exception has no `{key}`"),
            format!("Add a line such as `{key} = {example}`."),
        )
    };
    fields.one("reason", text)?;
    let exception = Exception {
        line: fields.line,
        owner: fields
            .one("owner", text)?
            .ok_or_else(|| missing("owner", "\"platform-team\""))?,
        expires: fields
            .one("expires", date)?
            .ok_or_else(|| missing("expires", "2030-03-31"))?,
        files: fields.many("file", files)?.concat(),
        kinds: fields.many("kind", |word| variant("kind", word))?,
        names: fields.many("name", text)?,
        rules: fields.many("rule", rule)?,
        hashes: fields.many("sha256", file_hash)?,
    };
    if SCOPE.iter().all(|key| fields.get(key).is_none()) {
        return Err(missing("file", "\".mcp.json\""));
    }
    if !exception.rules.is_empty() && exception.is_for_capabilities() {
        return Err(fields.error(
            "rule",
            "a finding has no `kind` or `name`",
            "Make two exceptions of it.",
        ));
    }
    Ok(exception)
}

fn rule(word: &str) -> Checked<String> {
    one_of(
        "rule",
        word,
        &RULES.iter().map(|rule| rule.id).collect::<Vec<_>>(),
    )
}

fn files(glob: &str) -> Checked<Vec<Pattern>> {
    let is_unusable = glob.ends_with('/')
        || glob.starts_with(['!', '~'])
        || glob.contains(['\\', '['])
        || glob.split('/').any(|part| matches!(part, "." | ".."));
    if is_unusable {
        let remedy =
            "Write it as `folder/name` or `folder/**`. The wildcards are *, **, ? and {a,b}.";
        return Err(Mistake(
            format!("the path `{glob}` would not match what it seems to"),
            remedy.to_owned(),
        ));
    }
    Ok(Pattern::expand(glob))
}

fn date(text: &str) -> Checked<Date> {
    let mistake = || {
        Mistake(
            format!("`{text}` is not a date"),
            "Write the day alone, as in 2030-03-31.".to_owned(),
        )
    };
    text.parse()
        .ok()
        .filter(|_| text.len() == 10)
        .ok_or_else(mistake)
}

fn file_hash(text: &str) -> Checked<String> {
    Ok(digest(text)?.replace("sha256:", ""))
}
