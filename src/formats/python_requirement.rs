//! What pip and uv fetch for a requirement such as `name[extra]==1.0`, and the requirements that a script declares.

use super::{Document, toml};

#[derive(Debug, PartialEq)]
pub enum Source<'a> {
    /// One version from the index.
    Version,
    /// Whatever the index offers within a range.
    Latest,
    /// A folder or an archive on this machine.
    Local(&'a str),
    Address(&'a str),
}

impl Source<'_> {
    pub fn is_index(&self) -> bool {
        matches!(self, Self::Version | Self::Latest)
    }
}

const ARCHIVES: [&str; 7] = [
    ".whl", ".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz",
];

pub fn name(requirement: &str) -> &str {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    let text = requirement.trim_start();
    &text[..text.find(|c| !is_in_name(c)).unwrap_or(text.len())]
}

pub fn source(requirement: &str) -> Source<'_> {
    // A condition follows the semicolon.
    let text = requirement.split(';').next().unwrap_or_default().trim();
    let mut rest = text[name(text).len()..].trim_start();
    if let Some((_, after_extras)) = rest.strip_prefix('[').and_then(|it| it.split_once(']')) {
        rest = after_extras.trim_start();
    }
    if let Some(place) = rest.strip_prefix('@').map(str::trim_start) {
        // uv takes `name@1.0` for a version.
        return match place_of(place) {
            Some(source) => source,
            None if is_version(place) => Source::Version,
            None => Source::Latest,
        };
    }
    if let Some(source) = place_of(text) {
        return source;
    }
    let is_exact = |clause: &str| {
        let version = clause.trim().strip_prefix("==");
        version.is_some_and(|it| is_version(it.trim_start_matches('=').trim_start()))
    };
    if rest.trim_matches(['(', ')']).split(',').any(is_exact) {
        Source::Version
    } else {
        Source::Latest
    }
}

fn place_of(text: &str) -> Option<Source<'_>> {
    let path = text.split('[').next().unwrap_or(text);
    if let Some(path) = path.strip_prefix("file:") {
        return Some(Source::Local(path.strip_prefix("//").unwrap_or(path)));
    }
    if text.contains("://") {
        return Some(Source::Address(text));
    }
    let is_archive = ARCHIVES.iter().any(|ending| path.ends_with(ending));
    let is_path = path.starts_with('.') || path.contains(['/', '\\']) || is_archive;
    is_path.then_some(Source::Local(path))
}

fn is_version(text: &str) -> bool {
    let text = text.strip_prefix('v').unwrap_or(text);
    text.starts_with(|c: char| c.is_ascii_digit())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || ".-+_!".contains(c))
}

/// The requirements in the value of uv's `--with`. A comma among extras or between two bounds separates nothing.
pub fn split_list(list: &str) -> Vec<&str> {
    let (mut requirements, mut start, mut is_in_extras) = (Vec::new(), 0, false);
    for (at, mark) in list.match_indices(['[', ']', ',']) {
        if mark != "," {
            is_in_extras = mark == "[";
        } else if !is_in_extras
            && !list[at + 1..]
                .trim_start()
                .starts_with(['!', '=', '<', '>', '~'])
        {
            requirements.push(list[start..at].trim());
            start = at + 1;
        }
    }
    requirements.push(list[start..].trim());
    requirements
}

/// The TOML between `# /// script` and `# ///` (PEP 723), with the script's own line numbers.
pub fn inline_metadata(script: &str) -> Option<Document> {
    let script = super::text::crlf_as_lf(script).replace('\r', "\n");
    let lines: Vec<&str> = script.split('\n').collect();
    let start = 1 + lines.iter().position(|line| *line == "# /// script")?;
    let mut comments = Vec::new();
    for line in &lines[start..] {
        match line.strip_prefix("# ") {
            Some(comment) => comments.push(comment),
            None if *line == "#" => comments.push(""),
            None => break,
        }
    }
    let end = comments.iter().rposition(|comment| *comment == "///")?;
    Some(toml::parse(
        &("\n".repeat(start) + &comments[..end].join("\n")),
    ))
}

#[cfg(test)]
mod tests {
    use super::Source::*;
    use super::*;

    #[test]
    fn each_kind_is_told_from_its_lookalikes() {
        for (requirement, expected) in [
            ("a[b,c] == 1.0 ; os_name != 'nt'", Version),
            ("a>=1,==1.2", Version),
            ("a@1.0", Version),
            ("a>=1; python_version==3", Latest),
            ("a==1.*", Latest),
            ("a@latest", Latest),
            ("a@1.0.whl", Local("1.0.whl")),
            ("libs/a[b]", Local("libs/a")),
            (
                "a @ git+https://a.invalid/a@1",
                Address("git+https://a.invalid/a@1"),
            ),
        ] {
            assert_eq!(source(requirement), expected, "{requirement}");
        }
    }

    #[test]
    fn a_list_is_split_between_requirements_only() {
        assert_eq!(
            split_list("a[b,c]>=1, <2,d, e==1"),
            ["a[b,c]>=1, <2", "d", "e==1"]
        );
    }
}
