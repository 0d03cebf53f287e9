//! What npm fetches for a word such as `name@1.2.3`, as its package npm-package-arg reads it.
//!
//! Much that looks like a name or a version is a path or a repository: `@a/b/c`, `name@1.2.3.tgz`, `a/b`.

#[cfg(test)]
mod differential;

use std::sync::LazyLock;

use regex::Regex;

use super::url;

#[derive(Debug, PartialEq)]
pub struct Spec<'a> {
    /// The name under which it is installed, if the word gives one.
    pub name: Option<&'a str>,
    pub source: Source<'a>,
}

#[derive(Debug, PartialEq)]
pub enum Source<'a> {
    /// One version from the registry.
    Version,
    /// A range or a tag, so whatever the registry offers for it.
    Latest,
    /// Another package, which this text names.
    Alias(&'a str),
    /// A folder or an archive on this machine. It is the end of the word, which [`local_path`] makes a path of.
    Local(&'a str),
    Git {
        address: &'a str,
        revision: Option<&'a str>,
    },
    /// An archive at this address, or a kind of source that npm does not have.
    Address(&'a str),
}

impl Source<'_> {
    /// Whether the registry supplies the package that the word names.
    pub fn is_registry(&self) -> bool {
        matches!(self, Self::Version | Self::Latest)
    }
}

const SHORTCUTS: [&str; 5] = ["github", "gitlab", "bitbucket", "gist", "sourcehut"];
/// npm refuses a longer version, and a number that JavaScript cannot hold exactly.
const VERSION_BYTES: usize = 256;
const LARGEST_NUMBER: u64 = (1 << 53) - 1;

/// In npm's loose reading a pre-release needs no hyphen, so `1.2.34.next` is a version and `1.2.3.next` is a tag.
static VERSION: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let labels = r"[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*";
    Regex::new(&format!(
        r"^[v= \t]*([0-9]+)\.([0-9]+)\.([0-9]+)(?:{labels})?(?:\+{labels})?$"
    ))
    .ok()
});

pub fn parse(word: &str) -> Spec<'_> {
    let unnamed = |source| Spec { name: None, source };
    if scheme(word).is_some() {
        return unnamed(source(word));
    }
    if is_ssh_address(word) {
        return unnamed(git(word));
    }
    let name_end = word.match_indices('@').find(|(at, _)| *at > 0);
    let (name, rest) = word.split_at(name_end.map_or(word.len(), |(at, _)| at));
    let is_path = !name.starts_with('@') && (name.contains('/') || is_archive(name));
    if is_path || rest.is_empty() && !is_name(name) {
        return unnamed(source(word));
    }
    Spec {
        name: Some(name),
        source: source(rest.get(1..).unwrap_or_default()),
    }
}

/// Reads what follows `name@`, which is also how `package.json` gives a dependency.
pub fn source(text: &str) -> Source<'_> {
    let Some(scheme) = scheme(text) else {
        return source_without_scheme(text);
    };
    let rest = &text[scheme.len() + 1..];
    match scheme.to_ascii_lowercase().as_str() {
        "file" if scheme == "file" => Source::Local(rest),
        "file" => Source::Local(text),
        // A drive of Windows.
        letter if letter.len() == 1 => Source::Local(text),
        // Only pnpm, Yarn and Bun have these.
        "link" | "portal" => Source::Local(rest),
        "npm" => Source::Alias(rest),
        other if other == "git" || other.starts_with("git+") => git(text),
        other if SHORTCUTS.contains(&other) || is_hosted_repository(text) => git(text),
        _ => Source::Address(text),
    }
}

fn source_without_scheme(text: &str) -> Source<'_> {
    if text.starts_with(['.', '/']) || text.starts_with("~/") {
        Source::Local(text)
    } else if is_github_shorthand(text) || text.contains('@') && is_hosted_repository(text) {
        git(text)
    } else if text.contains(['/', '\\']) || is_archive(text) {
        Source::Local(text)
    } else if is_version(text.trim()) {
        Source::Version
    } else {
        Source::Latest
    }
}

pub fn is_version(text: &str) -> bool {
    let Some(found) = VERSION.as_ref().and_then(|version| version.captures(text)) else {
        return false;
    };
    let fits = |number: &str| number.parse().is_ok_and(|it: u64| it <= LARGEST_NUMBER);
    text.len() <= VERSION_BYTES && (1..=3).all(|group| fits(&found[group]))
}

fn scheme(text: &str) -> Option<&str> {
    let (scheme, _) = text.split_once(':')?;
    let folded = scheme.to_ascii_lowercase();
    let letters = folded.strip_prefix("git+").unwrap_or(&folded);
    let is_scheme = !letters.is_empty() && letters.chars().all(|c| c.is_ascii_alphabetic());
    is_scheme.then_some(scheme)
}

pub fn is_archive(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    [".tgz", ".tar", ".tar.gz"]
        .iter()
        .any(|ending| text.ends_with(ending))
}

fn is_name(text: &str) -> bool {
    let is_plain = |part: &str| {
        !part.is_empty()
            && part
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_.!~*'()".contains(c))
    };
    match text.strip_prefix('@').and_then(|rest| rest.split_once('/')) {
        Some((scope, name)) => is_plain(scope) && is_plain(name) && !name.starts_with('.'),
        None => is_plain(text) && !text.starts_with(['.', '-', '_']),
    }
}

/// npm reads a local path as a `file:` address and tidies it by name, so `/./a` and `~/../a` are both `./a`.
pub fn local_path(written: &str) -> String {
    let inner = written.trim_start_matches('/');
    let slashes = written.len() - inner.len();
    let is_relative =
        slashes == 0 || slashes <= 3 && matches!(inner.split('/').next(), Some("." | ".."));
    let (mut parts, mut climbs) = (vec![""; slashes.saturating_sub(3)], 0);
    for part in inner.split('/').filter(|part| *part != ".") {
        if part != ".." {
            parts.push(part);
        } else if parts.pop().is_none() {
            climbs += 1;
        }
    }
    match parts[..] {
        ["~", "", _, ..] => parts[1..].join("/"),
        ["~", ..] => parts.join("/"),
        _ if is_relative => format!("./{}{}", "../".repeat(climbs), parts.join("/")),
        _ => format!("/{}", parts.join("/")),
    }
}

/// `user@host.example:path`.
fn is_ssh_address(word: &str) -> bool {
    let Some((user, rest)) = word.split_once('@') else {
        return false;
    };
    let Some((host, path)) = rest.split_once(':') else {
        return false;
    };
    let has_dot = host
        .split_once('.')
        .is_some_and(|(first, more)| !first.is_empty() && !more.is_empty());
    !user.is_empty() && has_dot && !path.is_empty()
}

/// `user/repository`.
fn is_github_shorthand(text: &str) -> bool {
    let (address, _) = text.split_once('#').unwrap_or((text, ""));
    text.contains('/')
        && address.matches('/').count() <= 1
        && !address.ends_with('/')
        && !address.contains(|c: char| c.is_whitespace() || c == '@' || c == ':')
}

/// The host of an address in any of git's forms, and the parts of its path.
fn host_and_path(address: &str) -> Option<(String, Vec<&str>)> {
    let place = address.split(['#', '?']).next()?;
    let place = place.split_once("://").map_or(place, |(_, rest)| rest);
    let (authority, _) = place.split_once('/').unwrap_or((place, ""));
    let place = &place[authority.rfind('@').map_or(0, |at| at + 1)..];
    let (host, path) = place.split_once([':', '/'])?;
    // Only a web address has its host put in lower case.
    let host = match url::is_web(address) {
        true => host.to_ascii_lowercase(),
        false => host.to_owned(),
    };
    let host = host.strip_prefix("www.").unwrap_or(&host);
    Some((host.to_owned(), path.split('/').collect()))
}

/// Whether it is the page of a repository on a host that npm knows. Any other page is taken for an archive.
fn is_hosted_repository(address: &str) -> bool {
    let Some((host, path)) = host_and_path(address).filter(|(_, path)| is_plain_path(path)) else {
        return false;
    };
    let protocol = scheme(address).unwrap_or("ssh").to_ascii_lowercase();
    if !matches!(protocol.as_str(), "https" | "ssh") && (protocol != "http" || host != "github.com")
    {
        return false;
    }
    let part = |at: usize| path.get(at).copied().unwrap_or_default();
    let has_project = !part(0).is_empty() && !part(1).is_empty();
    match host.as_str() {
        "github.com" => has_project && matches!(part(2), "" | "tree"),
        "bitbucket.org" => has_project && part(2) != "get",
        "git.sr.ht" => has_project && part(2) != "archive",
        "gist.github.com" => !part(0).is_empty() && part(2) != "raw",
        "gitlab.com" => {
            let is_download = |it: &&str| *it == "-" || it.starts_with("archive.tar.gz");
            has_project && path.last() != Some(&"") && !path.iter().skip(1).any(is_download)
        }
        _ => false,
    }
}

/// Whether the parts stay as they are when the address is tidied up.
fn is_plain_path(path: &[&str]) -> bool {
    let changes =
        |part: &&str| matches!(*part, "." | "..") || part.contains(['%', '\\', '\t', '\n', '\r']);
    !path.iter().any(changes)
}

fn git(address: &str) -> Source<'_> {
    let mut written = address.split_once('#').map_or("", |(_, after)| after);
    // On GitHub, a branch's page overrules what follows the `#`.
    if let Some((host, path)) = host_and_path(address)
        && host == "github.com"
    {
        if !is_plain_path(&path) {
            written = "";
        } else if path.get(2) == Some(&"tree") {
            written = path.get(3).unwrap_or(&"");
        }
    }
    // Settings such as `semver:^1` and `path:lib` may stand beside it.
    let revision = written
        .split("::")
        .find(|it| !it.is_empty() && !it.contains(':'));
    Source::Git { address, revision }
}

#[cfg(test)]
mod tests {
    use super::Source::*;
    use super::*;

    #[test]
    fn each_kind_is_told_from_its_lookalikes() {
        let git = |address, revision| Git { address, revision };
        for (word, expected) in [
            ("@a/b@=v1.2.3-rc.1", Version),
            ("b@1.2.3.next", Latest),
            ("@a/b.tgz", Latest),
            ("~b", Latest),
            ("b@npm:c@1", Alias("c@1")),
            ("b@1.2.3.TGZ", Local("1.2.3.TGZ")),
            ("@a/b/c", Local("@a/b/c")),
            ("@a/b+c", Local("@a/b+c")),
            ("a/b/", Local("a/b/")),
            ("b@file:../c", Local("../c")),
            ("b@a/c#main", git("a/c#main", Some("main"))),
            (
                "git@a.invalid:b#semver:1",
                git("git@a.invalid:b#semver:1", None),
            ),
            (
                "b@https://a.invalid/c.git#d",
                Address("https://a.invalid/c.git#d"),
            ),
        ] {
            assert_eq!(parse(word).source, expected, "{word}");
        }
    }
}
