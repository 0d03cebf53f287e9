//! Whose host an address names: this machine's, a vendor's, or a stranger's.

use std::collections::HashSet;

use serde::Deserialize;

use crate::detect::{Detail, glob};
use crate::formats::url;
use crate::graph::Inventory;

const VENDORS: &str = include_str!("../../../detectors/data/vendors.toml");

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Data {
    default_registries: Vec<String>,
    vendor: Vec<Vendor>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Vendor {
    credentials: Vec<String>,
    hosts: Vec<String>,
}

pub struct Hosts<'a> {
    vendors: Vec<Vendor>,
    default_registries: Vec<String>,
    /// The variables to which the repository gives a value.
    defined: HashSet<&'a str>,
    /// Those that would change the host if they stood for its port.
    with_at_sign: HashSet<&'a str>,
}

impl<'a> Hosts<'a> {
    pub fn new(inventory: &'a Inventory) -> Self {
        let variables = || {
            inventory
                .capabilities
                .iter()
                .filter_map(|found| match &found.detail {
                    Detail::Variable { value, .. }
                        if only_reference(value) != Some(&found.name) =>
                    {
                        Some((found.name.as_str(), value))
                    }
                    _ => None,
                })
        };
        let data: Data = toml::from_str(VENDORS).unwrap_or_default();
        Self {
            vendors: data.vendor,
            default_registries: data.default_registries,
            defined: variables().map(|(name, _)| name).collect(),
            with_at_sign: variables()
                .filter(|(_, value)| value.contains('@'))
                .map(|(name, _)| name)
                .collect(),
        }
    }

    fn sure_host(&self, address: &str) -> Option<String> {
        let (host, port) = url::host_and_port(address)?;
        (!references(port).any(|name| self.with_at_sign.contains(name))).then_some(host)
    }

    pub fn is_local(&self, address: &str) -> bool {
        self.sure_host(address)
            .is_some_and(|host| url::is_loopback(&host))
    }

    /// Whether the value only names a variable that the user sets, so that the choice is theirs.
    pub fn is_users_choice(&self, value: &str) -> bool {
        only_reference(value).is_some_and(|name| !self.defined.contains(name))
    }

    /// Whether an address starts with such a variable, as `$BASE/path` does.
    pub fn is_users_address(&self, address: &str) -> bool {
        self.is_users_choice(address.split('/').next().unwrap_or(address))
    }

    /// A list of addresses, which some variables take, is none.
    pub fn is_default_registry(&self, address: &str) -> bool {
        address.starts_with("https://")
            && !address.contains([' ', '\t', '\n', ',', '|', '$'])
            && self
                .sure_host(address)
                .is_some_and(|host| self.default_registries.contains(&host))
    }

    pub fn is_vendors(&self, address: &str) -> bool {
        !address.starts_with("http://")
            && !address.trim().contains(char::is_whitespace)
            && self
                .vendors
                .iter()
                .any(|vendor| self.serves(vendor, address))
    }

    /// Whether the address belongs to the issuer of this credential. Nothing if the issuer is unknown.
    pub fn issued(&self, address: &str, credential: &str) -> Option<bool> {
        let issues = |vendor: &&Vendor| {
            vendor
                .credentials
                .iter()
                .any(|pattern| glob(pattern, credential))
        };
        self.vendors
            .iter()
            .find(issues)
            .map(|vendor| self.serves(vendor, address))
    }

    fn serves(&self, vendor: &Vendor, address: &str) -> bool {
        let matches =
            |host: &str, pattern: &str| glob(pattern, host) && dots(pattern) == dots(host);
        self.sure_host(address)
            .is_some_and(|host| vendor.hosts.iter().any(|pattern| matches(&host, pattern)))
    }
}

fn dots(name: &str) -> usize {
    name.matches('.').count()
}

/// The variables that a text names: `$A`, `${A}`, `${env:A}`, `{env:A}`, `$env:A`, `${{ secrets.A }}` and `%A%`.
pub fn references(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices(['$', '{', '%'])
        .filter_map(|(at, sign)| {
            let rest = &text[at + 1..];
            let rest = match sign {
                "$" => crate::formats::text::prefix(rest, 200).trim_start_matches(['{', ' ']),
                "{" if rest.starts_with("env:") && !text[..at].ends_with('$') => rest,
                "%" => rest,
                _ => return None,
            };
            let rest = ["env:", "Env:", "localEnv:", "secrets."]
                .iter()
                .find_map(|start| rest.strip_prefix(start))
                .unwrap_or(rest);
            let (name, after) = rest.split_at(
                rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                    .unwrap_or(rest.len()),
            );
            (!name.is_empty() && (sign != "%" || after.starts_with('%'))).then_some(name)
        })
}

/// The variable that a value names, if it holds nothing else, not even a default.
pub fn only_reference(value: &str) -> Option<&str> {
    let name = references(value).next()?;
    let (before, after) = value.split_once(name)?;
    let is_frame = ["$", "${", "${env:", "{env:", "${localEnv:", "%"]
        .contains(&before.trim_start_matches('"'));
    (is_frame && ["", "}", ":-}", "%"].contains(&after.trim_end_matches('"'))).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_vendor_list_is_valid() {
        assert!(!toml::from_str::<Data>(VENDORS).unwrap().vendor.is_empty());
    }

    #[test]
    fn every_spelling_of_a_variable_is_read() {
        let text = "$A ${B:-x} ${env:C} {env:D} %E% ${{ secrets.F }} {G} 100%";
        assert_eq!(references(text).collect::<String>(), "ABCDEF");
        assert_eq!(only_reference("${env:A}"), Some("A"));
        assert_eq!(only_reference("${A:-https://a.invalid}"), None);
    }
}
