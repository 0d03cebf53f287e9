//! A package or an image that an item fetches by name.

use serde::{Deserialize, Serialize};

use crate::detect::{Capability, Detail};
use crate::formats::{npm_spec, python_requirement};
use crate::programs::Registry;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ecosystem {
    Npm,
    PyPi,
    /// Images, Go modules, addresses and the rest.
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Package {
    pub ecosystem: Ecosystem,
    /// As its registry compares it.
    pub name: String,
    /// Absent unless one version is named.
    pub version: Option<String>,
    /// It names neither a version nor a range, so the latest is taken.
    #[serde(skip)]
    pub is_latest: bool,
    #[serde(skip)]
    pub file: String,
    #[serde(skip)]
    pub line: u32,
}

/// An advisory that may apply to one of an item's packages.
#[derive(Clone)]
pub struct Malware {
    /// By its place in the inventory.
    pub item: usize,
    pub package: Package,
    pub advisory: String,
    /// The day of the latest record among the imported ones.
    pub data_date: String,
    pub certainty: Certainty,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Certainty {
    Exact,
    /// No version is named, and the latest is malicious.
    Latest,
    /// No version is named, and only some are malicious.
    Possible,
}

impl Ecosystem {
    /// PyPI takes any run of `-`, `_` and `.` for one hyphen.
    pub fn normal_name(self, name: &str) -> String {
        let name = name.to_lowercase();
        match self {
            Self::PyPi => {
                let parts = name.split(['-', '_', '.']).filter(|it| !it.is_empty());
                parts.collect::<Vec<_>>().join("-")
            }
            Self::Npm | Self::Other => name,
        }
    }
}

impl Package {
    /// The name of any other may be an address with a credential in it.
    pub fn is_from_a_registry(&self) -> bool {
        self.ecosystem != Ecosystem::Other
    }

    /// Nothing for a local path.
    pub fn new(registry: Registry, spelled: &str, file: &str, line: u32) -> Option<Self> {
        let (ecosystem, name, wanted, is_exact) = match (registry, spelled.strip_prefix("npm:")) {
            // Deno lets a path in the package follow its name.
            (_, Some(rest)) => npm_package(without_inner_path(rest))?,
            (Registry::Npm, None) => npm_package(spelled)?,
            (Registry::Python, None) => python_package(spelled)?,
            (Registry::Images | Registry::Any, None) => other_package(spelled),
        };
        Some(Self {
            ecosystem,
            name: ecosystem.normal_name(name),
            version: is_exact.then(|| wanted.to_owned()),
            is_latest: matches!(wanted, "" | "latest" | "*"),
            file: file.to_owned(),
            line,
        })
    }

    /// A plugin that a setting names is one of npm's, unless it looks otherwise.
    pub fn named_by(found: &Capability) -> Option<Self> {
        let Detail::Fetched(name) = &found.detail else {
            return None;
        };
        let is_image = found.name.to_lowercase().contains("image");
        let registry = if is_image {
            Registry::Images
        } else {
            Registry::Npm
        };
        let package = Self::new(registry, name, &found.file, found.line);
        package.filter(|_| found.kind.runs_something())
    }

    /// As in `name@1.2.3`.
    pub fn spelled(&self) -> String {
        match &self.version {
            Some(version) => format!("{}@{version}", self.name),
            None => self.name.clone(),
        }
    }
}

/// The ecosystem, the name, what is said of the version, and whether that is one version.
type Parts<'a> = (Ecosystem, &'a str, &'a str, bool);

fn npm_package(word: &str) -> Option<Parts<'_>> {
    let spec = npm_spec::parse(word);
    match (spec.name, &spec.source) {
        (_, npm_spec::Source::Local(_)) => None,
        (_, npm_spec::Source::Alias(other)) if !other.contains("npm:") => npm_package(other),
        (Some(name), source) if source.is_registry() => {
            let wanted = word[name.len()..].trim_start_matches('@').trim();
            let is_exact = *source == npm_spec::Source::Version;
            Some((
                Ecosystem::Npm,
                name,
                if is_exact {
                    wanted.trim_start_matches(['v', '=', ' '])
                } else {
                    wanted
                },
                is_exact,
            ))
        }
        _ => Some((Ecosystem::Other, word, "", false)),
    }
}

fn without_inner_path(word: &str) -> &str {
    let slashes = usize::from(word.starts_with('@'));
    word.match_indices('/')
        .nth(slashes)
        .map_or(word, |(at, _)| &word[..at])
}

fn python_package(requirement: &str) -> Option<Parts<'_>> {
    use python_requirement::Source;
    let text = requirement.split(';').next().unwrap_or_default().trim();
    let name = python_requirement::name(text);
    let after_extras = text
        .rsplit_once(']')
        .map_or(&text[name.len()..], |(_, rest)| rest);
    let wanted = after_extras.trim_matches(['@', ' ', '(', ')']);
    match python_requirement::source(text) {
        Source::Local(_) => None,
        Source::Address(address) => Some((Ecosystem::Other, address, "", false)),
        Source::Latest => Some((Ecosystem::PyPi, name, wanted, false)),
        Source::Version => {
            let exact = wanted
                .split(',')
                .find(|it| it.contains("=="))
                .unwrap_or(wanted);
            Some((Ecosystem::PyPi, name, exact.trim_matches(['=', ' ']), true))
        }
    }
}

fn other_package(spelled: &str) -> Parts<'_> {
    let last_part = spelled.rfind('/').map_or(0, |at| at + 1);
    match spelled[last_part..]
        .find(['@', ':'])
        .map(|at| spelled.split_at(last_part + at))
    {
        Some((name, version)) => (
            Ecosystem::Other,
            name,
            &version[1..],
            &version[1..] != "latest",
        ),
        None => (Ecosystem::Other, spelled, "", false),
    }
}
