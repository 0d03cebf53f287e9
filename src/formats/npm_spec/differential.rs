//! Our reader of npm's specs against the real npm-package-arg.

use serde_json::{Value, json};

use super::{Source, local_path, parse};
use crate::formats::generated::{Generator, Tally, ask};

const CASES: usize = 40_000;
const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
/// It describes each spec as [`describe`] does. What npm refuses is `null`, since then nothing runs.
const SCRIPT: &str = "
    const describe = word => {
        let spec;
        try { spec = require('npm-package-arg')(word, '/w/x/y'); } catch { return null; }
        const kind = {range: 'latest', tag: 'latest', file: 'local', directory: 'local'}[spec.type] ?? spec.type;
        const commit = /^[0-9a-f]{40}$/.test(spec.gitCommittish) ? spec.gitCommittish : null;
        const detail = {local: spec.fetchSpec, git: commit, alias: spec.subSpec?.raw}[kind];
        return [spec.name ?? null, kind, detail ?? null];
    };
    process.env.HOME = '/h';
    console.log(JSON.stringify(JSON.parse(require('fs').readFileSync(0)).map(describe)))";

fn version(generator: &mut Generator) -> String {
    let start = generator.sequence(&[
        &["", "", "", "v", "=", "=v", "^", "~", ">=", " "],
        &[
            "1.2.3",
            "1.2.3",
            "1.2.34",
            "01.2.3",
            "1.2",
            "1.2.x",
            "9007199254740992.0.0",
            "next",
            COMMIT,
        ],
    ]);
    start
        + &generator.jumble(
            3,
            &[
                "", "", "", "", "-", "rc", ".1", "+b", ".", ".next", "_", ".tgz", ".TAR", " || 2",
            ],
        )
}

fn path(generator: &mut Generator) -> String {
    let start = generator.pick(&[
        "", "", "", "./", "../", "/", "~/", ".", "@", "file:", "file:/", "file://", "file:///",
        "FILE:",
    ]);
    let pieces = [
        "a", "b", "a/", "b/", "/", "../", "./", ".tgz", ".tar.gz", "#", "%2e", " ", "+", "?", "@",
    ];
    start.to_owned() + &generator.jumble(4, &pieces)
}

fn address(generator: &mut Generator) -> String {
    let host = generator.sequence(&[
        &[
            "https://",
            "https://",
            "http://",
            "git://",
            "git+https://",
            "git+ssh://git@",
            "ssh://git@",
            "git@",
            "",
        ],
        &[
            "github.com",
            "www.GitHub.com",
            "gitlab.com",
            "bitbucket.org",
            "gist.github.com",
            "a.invalid",
        ],
        &["/", "/", "/", ":"],
    ]);
    let start = generator.pick(&[&host, &host, &host, "", "github:", "gitlab:", "gist:"]);
    let revision = generator.sequence(&[
        &["", "", "semver:^1::", "path:lib::"],
        &[COMMIT, COMMIT, "main", "v1.2.3", ""],
        &["", "", "", "::path:lib", "/x", "@sha256:0"],
    ]);
    let rest = generator.sequence(&[
        &["a/b", "a/b", "a/b.git", "a", &format!("{COMMIT}/b")],
        &[
            "",
            "",
            "",
            "",
            "/",
            "/tree/main",
            &format!("/tree/{COMMIT}"),
            "/archive/x.tgz",
            "/-/x",
            "/get",
            "/raw",
        ],
        &["", "", "", "?x"],
        &["", &format!("#{revision}"), &format!("#{revision}")],
    ]);
    format!("{start}{rest}")
}

fn word(generator: &mut Generator) -> String {
    let name = generator.pick(&[
        "a", "a.b", "A_b", "~a", "@s/a", "@s/a", "@s/a.tgz", "@s/.a", "@s/a+b", "@s/a/b",
    ]);
    let (version, path, address) = (version(generator), path(generator), address(generator));
    let alias = format!("npm:{name}@{version}");
    let source = generator.pick(&[&version, &version, &path, &path, &address, &address, &alias]);
    let named = format!("{name}@{source}");
    generator
        .pick(&[
            &named, &named, &named, &named, &named, source, source, source, name,
        ])
        .to_owned()
}

fn absolute(path: &str) -> String {
    let whole = match path.strip_prefix('~') {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => format!("/h{rest}"),
        _ if path.starts_with('/') => path.to_owned(),
        _ => format!("/w/x/y/{path}"),
    };
    let mut parts = Vec::new();
    for part in whole.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    format!("/{}", parts.join("/"))
}

fn describe(word: &str) -> Value {
    let spec = parse(word);
    let (kind, detail) = match spec.source {
        Source::Version => ("version", None),
        Source::Latest => ("latest", None),
        Source::Alias(other) => ("alias", Some(other.to_owned())),
        Source::Local(path) => ("local", Some(absolute(&local_path(path)))),
        Source::Git { revision, .. } => (
            "git",
            revision.filter(|it| *it == COMMIT).map(str::to_owned),
        ),
        Source::Address(_) => ("remote", None),
    };
    json!([spec.name, kind, detail])
}

#[test]
#[ignore = "needs the npm package npm-package-arg"]
fn npm_reads_the_same() {
    let mut generator = Generator::seeded();
    let mut inputs: Vec<String> = (0..CASES).map(|_| word(&mut generator)).collect();
    inputs.sort();
    inputs.dedup();
    let mut tally = Tally::default();
    for (input, theirs) in inputs.iter().zip(ask("node", &["-e", SCRIPT], &inputs)) {
        let is_accepted = !theirs.is_null();
        let ours = describe(input);
        tally.compare(
            input,
            if is_accepted { ours } else { Value::Null },
            theirs,
            is_accepted,
        );
    }
    tally.finish("npm-package-arg");
}
