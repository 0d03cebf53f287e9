//! The parts of an OSV record that we use. The schema is that of version 1.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::graph::Ecosystem;

/// The weakness under which GitHub files malware.
const MALWARE_WEAKNESS: &str = "CWE-506";

#[derive(Deserialize)]
pub struct Record {
    /// It is empty in a report that has none yet.
    #[serde(default)]
    pub id: String,
    /// Every record has this. Without it, the file is some other JSON.
    pub modified: Option<Timestamp>,
    pub withdrawn: Option<Timestamp>,
    aliases: Option<Vec<String>>,
    pub affected: Option<Vec<AffectedPackage>>,
    database_specific: Option<Specific>,
}

#[derive(Deserialize)]
struct Specific {
    cwe_ids: Option<Vec<String>>,
}

#[derive(Deserialize)]
pub struct AffectedPackage {
    package: Option<Name>,
    versions: Option<Vec<String>>,
    ranges: Option<Vec<Range>>,
}

#[derive(Deserialize)]
struct Name {
    ecosystem: String,
    name: String,
}

#[derive(Deserialize)]
struct Range {
    r#type: String,
    events: Vec<Event>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Introduced(String),
    Fixed(String),
    LastAffected(String),
    Limit(String),
}

/// The malicious versions of one package. With neither list, that is all of them.
#[derive(Default, Serialize, Deserialize)]
pub struct Affected {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub versions: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ranges: Vec<Vec<Event>>,
}

impl Record {
    /// The same dumps hold ordinary vulnerabilities.
    pub fn is_about_malware(&self) -> bool {
        let mut ids = self.aliases.iter().flatten().chain([&self.id]);
        let weaknesses = self.database_specific.iter().flat_map(|it| &it.cwe_ids);
        ids.any(|id| id.starts_with("MAL-"))
            || weaknesses.flatten().any(|it| it == MALWARE_WEAKNESS)
    }
}

impl AffectedPackage {
    /// Nothing for an ecosystem whose packages we do not recognise in a command.
    pub fn reduce(self) -> Option<(Ecosystem, String, Affected)> {
        let package = self.package?;
        let ecosystem = match package.ecosystem.to_lowercase().as_str() {
            "npm" => Ecosystem::Npm,
            "pypi" => Ecosystem::PyPi,
            _ => return None,
        };
        let ranges = self
            .ranges
            .into_iter()
            .flatten()
            .filter(|it| it.r#type != "GIT");
        let affected = Affected {
            versions: self.versions.unwrap_or_default(),
            ranges: ranges.map(|it| it.events).collect(),
        };
        Some((ecosystem, ecosystem.normal_name(&package.name), affected))
    }
}
