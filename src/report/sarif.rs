//! SARIF 2.1.0, for code scanning.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{Line, Tone};
use crate::detect::Severity;
use crate::formats::text::prefix;
use crate::rules::{Finding, RULES};
use crate::tree::{path, sha256};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

pub struct Rule<'a> {
    pub id: &'a str,
    pub summary: &'a str,
    pub explanation: &'a str,
    pub remedy: &'a str,
}

pub struct Alert<'a> {
    pub rule: &'a str,
    pub level: &'static str,
    pub file: &'a str,
    pub line: u32,
    pub message: String,
    /// What tells it from others of its rule in its file. It holds no line number, so edits above it keep the alert.
    pub identity: String,
}

pub fn findings(findings: &[Finding]) -> String {
    let rules = RULES.iter().map(|rule| Rule {
        id: rule.id,
        summary: rule.summary,
        explanation: rule.explanation,
        remedy: rule.remedy,
    });
    let alerts = findings.iter().map(|finding| Alert {
        rule: &finding.rule,
        level: match finding.severity {
            Severity::High => "error",
            Severity::Medium => "warning",
            Severity::Low | Severity::Info => "note",
        },
        file: &finding.file,
        line: finding.line,
        message: finding.message.clone(),
        identity: finding.message.clone(),
    });
    render(rules, alerts)
}

pub fn render<'a>(
    rules: impl Iterator<Item = Rule<'a>>,
    alerts: impl Iterator<Item = Alert<'a>>,
) -> String {
    let alerts: Vec<Alert<'_>> = alerts.collect();
    let describe = |rule: Rule<'_>| {
        json!({
            "id": rule.id,
            "shortDescription": message(rule.summary),
            "fullDescription": message(rule.explanation),
            "help": message(rule.remedy),
            "properties": {"tags": ["security"], "security-severity": security_severity(rule.id, &alerts)},
        })
    };
    let mut occurrences: HashMap<String, usize> = HashMap::new();
    let result = |alert: &Alert<'_>| {
        let hash = sha256(
            json!([alert.rule, alert.file, alert.identity])
                .to_string()
                .as_bytes(),
        );
        let occurrence = occurrences
            .entry(hash.clone())
            .and_modify(|count| *count += 1)
            .or_insert(1);
        json!({
            "ruleId": alert.rule,
            "level": alert.level,
            "message": message(&alert.message),
            "locations": [{"physicalLocation": {
                "artifactLocation": {"uri": uri(alert.file), "uriBaseId": "%SRCROOT%"},
                "region": {"startLine": alert.line.max(1)},
            }}],
            "partialFingerprints": {
                "trustcheck/v1": format!("{hash}:{occurrence}"),
                // GitHub tracks an alert by this one alone.
                "primaryLocationLineHash": format!("{}:{occurrence}", prefix(&hash, 16)),
            },
        })
    };
    let (rules, results): (Vec<Value>, Vec<Value>) = (
        rules.map(describe).collect(),
        alerts.iter().map(result).collect(),
    );
    let driver =
        json!({"name": "trustcheck", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    let run = json!({"tool": {"driver": driver}, "results": results});
    super::json::render_bare(&json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}))
}

/// GitHub takes a score for a whole rule, and calls 7 or more high and 4 or more medium. The worst alert sets it.
fn security_severity(rule: &str, alerts: &[Alert<'_>]) -> &'static str {
    let has = |level: &str| alerts.iter().any(|it| it.rule == rule && it.level == level);
    if has("error") {
        "8.0"
    } else if has("warning") {
        "5.0"
    } else {
        "2.0"
    }
}

/// Even in plain text, SARIF reads brackets as a link and braces as a placeholder.
fn message(text: &str) -> Value {
    let visible = Line::of(Tone::Plain, text).render(false);
    let escapes = [
        ("\\", "\\\\"),
        ("[", "\\["),
        ("]", "\\]"),
        ("{", "{{"),
        ("}", "}}"),
    ];
    json!({"text": escapes.iter().fold(visible, |text, (plain, escaped)| text.replace(plain, escaped))})
}

fn uri(file: &str) -> String {
    let encode = |byte: u8| match byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    path::to_bytes(file).into_iter().map(encode).collect()
}
