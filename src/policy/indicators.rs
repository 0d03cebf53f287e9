//! The selectors that describe a whole item, as the report of an incident does.

use std::collections::HashSet;

use super::command;
use super::fields::{Checked, Mistake};
use super::host::Host;
use crate::detect::{Capability, glob};
use crate::graph::{Ecosystem, Inventory, Item, Package, PinnedFile};
use crate::tree::{path, sha256};

/// Each list that is not empty must have a match.
#[derive(Default)]
pub struct Indicators {
    pub commands: Vec<String>,
    pub names: Vec<String>,
    pub hosts: Vec<Host>,
    pub packages: Vec<PackagePattern>,
    /// Of files, without the name of the hash.
    pub hashes: Vec<String>,
    pub digests: Vec<String>,
    pub has_gaps: Option<bool>,
}

pub struct PackagePattern {
    ecosystem: Option<Ecosystem>,
    name: String,
    version: Option<String>,
}

/// `name`, `name@version` or `name==version`, perhaps after `npm:` or `pypi:`.
pub fn package_pattern(text: &str) -> Checked<PackagePattern> {
    let (ecosystem, rest) = match text.split_once(':') {
        Some((prefix, rest)) if prefix.eq_ignore_ascii_case("npm") => (Some(Ecosystem::Npm), rest),
        Some((prefix, rest)) if prefix.eq_ignore_ascii_case("pypi") => {
            (Some(Ecosystem::PyPi), rest)
        }
        _ => (None, text),
    };
    let versioned = rest
        .split_once("==")
        .or(rest.rsplit_once('@').filter(|(name, _)| !name.is_empty()));
    let (name, version) = versioned.map_or((rest, None), |(name, version)| (name, Some(version)));
    if name.is_empty() || version == Some("") || rest.contains([' ', '<', '>', '^', '~', '|', ','])
    {
        let remedy = "Write `name` or `name@version`. Either part may have `*` in it, and several go in a list.";
        return Err(Mistake(
            format!("`{text}` is not a package"),
            remedy.to_owned(),
        ));
    }
    Ok(PackagePattern {
        ecosystem,
        name: name.to_owned(),
        version: version.map(str::to_owned),
    })
}

impl PackagePattern {
    /// A package without one version may turn out to be any.
    fn matches(&self, package: &Package) -> bool {
        let versions = self.version.as_ref().zip(package.version.as_ref());
        self.ecosystem.is_none_or(|it| it == package.ecosystem)
            && glob(&package.ecosystem.normal_name(&self.name), &package.name)
            && versions.is_none_or(|(pattern, version)| glob(pattern, version))
    }
}

/// An empty list takes everything.
fn any<T>(patterns: &[T], matches: impl Fn(&T) -> bool) -> bool {
    patterns.is_empty() || patterns.iter().any(matches)
}

/// What the indicators find in each file. Many items share a script, so each is searched once.
pub struct Search<'a> {
    indicators: &'a Indicators,
    inventory: &'a Inventory,
    files_with_command: HashSet<&'a str>,
    files_with_host: HashSet<&'a str>,
}

impl Indicators {
    pub fn is_empty(&self) -> bool {
        !self.needs_content()
            && self.hashes.is_empty()
            && self.digests.is_empty()
            && self.has_gaps.is_none()
    }

    /// Whether config that could not be read might have matched.
    pub fn needs_content(&self) -> bool {
        !(self.commands.is_empty()
            && self.names.is_empty()
            && self.hosts.is_empty()
            && self.packages.is_empty())
    }

    fn is_command(&self, line: &str) -> bool {
        let line = line.split_whitespace().collect::<Vec<_>>().join(" ");
        self.commands.iter().any(|it| glob(it, &line))
    }

    fn names_host(&self, text: &str) -> bool {
        self.hosts
            .iter()
            .any(|it| it.covers(text) || it.is_named_in(text))
    }

    pub fn search<'a>(&'a self, inventory: &'a Inventory) -> Search<'a> {
        let (mut files_with_command, mut files_with_host) = (HashSet::new(), HashSet::new());
        let scripts = inventory
            .executions
            .iter()
            .filter(|it| it.entry.is_none() && !self.commands.is_empty());
        for found in scripts.flat_map(|it| &it.invocations) {
            if self.is_command(&format!("{} {}", found.program, found.arguments.join(" "))) {
                files_with_command.insert(&*found.file);
            }
        }
        for (file, pinned) in &inventory.files {
            if pinned.text.as_ref().is_some_and(|it| self.names_host(it)) {
                files_with_host.insert(file.as_str());
            }
        }
        Search {
            indicators: self,
            inventory,
            files_with_command,
            files_with_host,
        }
    }
}

impl Search<'_> {
    pub fn finds(&self, item: &Item) -> bool {
        let (wanted, inventory) = (self.indicators, self.inventory);
        let own: Vec<&Capability> = item
            .capabilities
            .iter()
            .map(|it| &inventory.capabilities[*it])
            .collect();
        // Of a file with several items, the others' text says nothing of this one.
        let is_whole_file = item.lines.is_none() && own.iter().any(|it| it.value == it.file)
            || own.is_empty() && item.narrowing.is_none();
        let in_its_files = |found: &HashSet<&str>| {
            let mut files = item.files.iter().chain(is_whole_file.then_some(&item.file));
            files.any(|it| found.contains(it.as_str()))
        };
        let has_command = |it: &&Capability| {
            it.kind.runs_something()
                && (wanted.is_command(&it.value) || wanted.is_command(&command::spelling(it)))
        };
        let has_host = |it: &&Capability| {
            wanted.names_host(&it.value)
                || it.hidden_value().is_some_and(|it| wanted.names_host(it))
        };
        let has_hash = |hash: &String| {
            let mut files = item.files.iter().chain([&item.file]);
            files.any(|it| {
                inventory.files.get(it).is_some_and(|pin| {
                    pin.sha256 == *hash || hash_with_lf(pin).as_ref() == Some(hash)
                })
            })
        };
        (wanted.commands.is_empty()
            || own.iter().any(has_command)
            || in_its_files(&self.files_with_command))
            && (wanted.hosts.is_empty()
                || own.iter().any(has_host)
                || in_its_files(&self.files_with_host))
            && any(&wanted.names, |name| {
                glob(name, &item.name) || own.iter().any(|it| glob(name, &it.name))
            })
            && any(&wanted.packages, |pattern| {
                item.packages.iter().any(|it| pattern.matches(it))
            })
            && any(&wanted.hashes, has_hash)
            && any(&wanted.digests, |digest| {
                *digest == item.digest || inventory.stored_digests.get(&item.digest) == Some(digest)
            })
            && wanted
                .has_gaps
                .is_none_or(|has_gaps| has_gaps != item.gaps.is_empty())
    }
}

/// A checkout may have given the file other line ends than those under which its hash was published.
fn hash_with_lf(pin: &PinnedFile) -> Option<String> {
    let text = pin.text.as_deref().filter(|it| it.contains("\r\n"))?;
    Some(sha256(&path::to_bytes(&text.replace("\r\n", "\n"))))
}
