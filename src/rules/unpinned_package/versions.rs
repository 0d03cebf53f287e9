//! How firmly a name fixes what is fetched.

use crate::formats::{npm_spec, python_requirement, url};
use crate::programs::Registry;
use crate::tree::path;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pinning {
    /// Also a local path, and a loopback address, which fetch nothing from anyone.
    Exact,
    /// A version that its publisher could move, but by custom does not.
    Tag,
    Floating,
}

pub fn pinning(registry: Registry, name: &str) -> Pinning {
    match registry {
        _ if name.is_empty() => Pinning::Exact,
        Registry::Npm => of_npm_package(name),
        Registry::Python => of_python_package(name),
        Registry::Images => of_image(name),
        Registry::Any => of_anything(name),
    }
}

fn of_npm_package(word: &str) -> Pinning {
    use npm_spec::Source;
    match npm_spec::parse(word).source {
        Source::Version | Source::Local(_) => Pinning::Exact,
        Source::Alias(other) if npm_spec::parse(other).source == Source::Version => Pinning::Exact,
        Source::Latest | Source::Alias(_) => Pinning::Floating,
        Source::Git { address, revision } => of_repository(address, revision),
        Source::Address(address) => match address.strip_prefix("jsr:") {
            Some(other) if npm_spec::parse(other).source == Source::Version => Pinning::Exact,
            _ => of_download(address),
        },
    }
}

fn of_python_package(requirement: &str) -> Pinning {
    use python_requirement::Source;
    let address = match python_requirement::source(requirement) {
        Source::Version | Source::Local(_) => return Pinning::Exact,
        Source::Latest => return Pinning::Floating,
        Source::Address(address) => address,
    };
    let (place, settings) = address.split_once('#').unwrap_or((address, ""));
    if place.starts_with("git+") {
        // The revision follows the last `@` of the path. One before the host is a user's.
        let path = path_parts(place).join("/");
        return of_repository(address, path.rsplit_once('@').map(|(_, revision)| revision));
    }
    let is_digest = |setting: &str| setting.strip_prefix("sha256=").is_some_and(is_hash);
    if url::is_web(place) && settings.split('&').any(is_digest) {
        return Pinning::Exact;
    }
    of_download(address)
}

fn of_image(name: &str) -> Pinning {
    if is_path(name) || has_digest(name) {
        return Pinning::Exact;
    }
    match path::name(name).split_once(':') {
        Some((_, tag))
            if tag
                .trim_start_matches('v')
                .starts_with(|c: char| c.is_ascii_digit()) =>
        {
            Pinning::Tag
        }
        _ => Pinning::Floating,
    }
}

/// A plugin, a document or a module, whose kind only its looks tell.
fn of_anything(name: &str) -> Pinning {
    let spec = npm_spec::parse(name);
    let is_git = matches!(spec.source, npm_spec::Source::Git { .. }) && name.contains(':');
    if is_path(name) || has_digest(name) {
        Pinning::Exact
    } else if name.starts_with("git+") && !name.contains('#') {
        of_python_package(name)
    } else if spec.name.is_some() || is_git || name.starts_with("npm:") {
        of_npm_package(name)
    } else if name.contains("://") {
        of_download(name)
    } else if let Some((_, version)) = name.rsplit_once('@') {
        // As Go names a module.
        match npm_spec::is_version(version) || is_hash(version) {
            true => Pinning::Exact,
            false => Pinning::Floating,
        }
    } else {
        of_image(name)
    }
}

fn of_repository(address: &str, revision: Option<&str>) -> Pinning {
    match revision {
        _ if is_on_this_machine(address) => Pinning::Exact,
        Some(revision) if is_hash(revision) => Pinning::Exact,
        Some(revision) if npm_spec::is_version(revision) => Pinning::Tag,
        _ => Pinning::Floating,
    }
}

/// A query or a fragment can say anything without changing what is served, so only the path counts.
fn of_download(address: &str) -> Pinning {
    if is_on_this_machine(address) {
        return Pinning::Exact;
    }
    let parts = path_parts(address);
    let is_rewritten =
        |part: &&str| *part == ".." || part.contains('\\') || part.to_lowercase().contains("%2e");
    if parts.iter().any(is_rewritten) {
        return Pinning::Floating;
    }
    if served_revision(address, &parts).is_some_and(is_hash) {
        return Pinning::Exact;
    }
    let names_version = |part: &&str| part.split('@').any(npm_spec::is_version);
    if parts.iter().any(names_version) {
        Pinning::Tag
    } else {
        Pinning::Floating
    }
}

/// The part of the path that a well-known git host takes as the revision. Elsewhere a hash is just a name.
fn served_revision<'a>(address: &str, parts: &[&'a str]) -> Option<&'a str> {
    let revision = match (url::host(address)?.as_str(), parts) {
        ("raw.githubusercontent.com", [_, _, revision, ..])
        | ("codeload.github.com", [_, _, _, revision]) => revision,
        ("github.com", [_, _, "archive" | "tarball" | "zipball", revision])
        | ("github.com", [_, _, "blob" | "raw" | "tree" | "commit", revision, ..]) => revision,
        ("gitlab.com", _) => match parts[parts.iter().position(|part| *part == "-")?..] {
            [_, "archive" | "blob" | "raw" | "tree", revision, ..] => return Some(revision),
            _ => return None,
        },
        _ => return None,
    };
    Some(
        revision
            .trim_end_matches(".tar.gz")
            .trim_end_matches(".zip"),
    )
}

fn path_parts(address: &str) -> Vec<&str> {
    let place = address.split(['?', '#']).next().unwrap_or_default();
    let place = place.split_once("://").map_or(place, |(_, rest)| rest);
    place.split('/').skip(1).collect()
}

fn is_on_this_machine(address: &str) -> bool {
    address.contains("://") && url::host(address).is_some_and(|host| url::is_loopback(&host))
}

fn is_path(name: &str) -> bool {
    name.starts_with(['.', '/', '~']) || name.starts_with("file:")
}

/// Only an image has one. At the end of any other address it is just text.
fn has_digest(name: &str) -> bool {
    let schemes = ["docker://", "oci://"];
    let name = schemes
        .iter()
        .find_map(|it| name.strip_prefix(it))
        .unwrap_or(name);
    name.split_once("@sha256:").is_some_and(|(image, digest)| {
        is_hash(digest) && !image.contains(['#', '?', '@']) && !image.contains("://")
    })
}

fn is_hash(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

#[cfg(test)]
mod tests {
    use super::Pinning::*;
    use super::Registry::*;
    use super::*;

    #[test]
    fn only_one_version_is_exact() {
        let commit = "0123456789abcdef0123456789abcdef01234567";
        let (digest, raw) = ("a".repeat(64), "https://raw.githubusercontent.com/a/b");
        for (registry, name, expected) in [
            (Npm, "@a/b@1.2.3-rc.1", Exact),
            (Npm, "b@1.2", Floating),
            (Npm, "b@1.2.x", Floating),
            (Npm, "b@^1.2.3", Floating),
            (Npm, "b@1.2.3 || 2", Floating),
            (Npm, "a/b", Floating),
            (Npm, "github:a/b#v1.2.3", Tag),
            (Npm, &format!("github:a/b#{commit}"), Exact),
            (Npm, "b@1.2.3.next", Floating),
            (Npm, &format!("b@{commit}"), Floating),
            (Npm, "b@npm:c@1.2.3", Exact),
            (Npm, "b@npm:c", Floating),
            (Npm, "~b", Floating),
            (
                Npm,
                &format!("git+https://a.invalid/{commit}/b#main"),
                Floating,
            ),
            (Npm, &format!("git+https://a.invalid/b@{commit}"), Floating),
            (Npm, &format!("https://a.invalid/b.git#{commit}"), Floating),
            (
                Npm,
                &format!("https://github.com/a/b/tree/main#{commit}"),
                Floating,
            ),
            (
                Npm,
                &format!("https://github.com/a/b/archive/{commit}.tar.gz"),
                Exact,
            ),
            (
                Npm,
                &format!("https://a.invalid/b#@sha256:{digest}"),
                Floating,
            ),
            (
                Python,
                &format!("git+https://a.invalid/{commit}/b@main"),
                Floating,
            ),
            (
                Python,
                &format!("git+https://a.invalid/b#{commit}"),
                Floating,
            ),
            (
                Python,
                &format!("git+ssh://git@a.invalid/b@{commit}#egg=b"),
                Exact,
            ),
            (
                Python,
                &format!("b @ https://a.invalid/b.whl#sha256={digest}"),
                Exact,
            ),
            (Any, "b@1.2.3.next", Floating),
            (Any, &format!("b@{commit}"), Floating),
            (Any, &format!("a.invalid/b@{commit}"), Exact),
            (
                Any,
                &format!("https://a.invalid/r.md?@sha256:{digest}"),
                Floating,
            ),
            (Any, &format!("{raw}/{commit}/r.md"), Exact),
            (Any, &format!("{raw}/main/{commit}/r.md"), Floating),
            (Any, &format!("{raw}/{commit}/../main/r.md"), Floating),
            (Python, "b[cli]==2.0", Exact),
            (Python, "b==2.*", Floating),
            (Python, "b>=2", Floating),
            (Python, "git+https://a.invalid/b@main", Floating),
            (Python, &format!("git+https://a.invalid/b@{commit}"), Exact),
            (Images, "a.invalid:5000/b", Floating),
            (Images, "b:1.2", Tag),
            (Images, &format!("b@sha256:{digest}"), Exact),
            (
                Any,
                &format!("https://a.invalid/{commit}/rules.md"),
                Floating,
            ),
        ] {
            assert_eq!(pinning(registry, name), expected, "{name}");
        }
    }
}
