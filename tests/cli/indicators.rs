//! The selectors of a deny that describe a whole item.

use serde_json::json;

use crate::support::Repo;

fn project() -> Repo {
    let servers = json!({"mcpServers": {
        "mail": {"command": "npx", "args": ["-y", "@acme/mail@1.0.16"]},
        "latest": {"command": "uvx", "args": ["Some_Tool"]},
        "local": {"command": "sh", "args": ["run.sh"]},
        "remote": {"url": "https://api.remote.example/mcp"},
    }});
    Repo::new(&[
        (".mcp.json", &format!("{servers:#}")),
        ("run.sh", ". ./lib.sh\n"),
        (
            "lib.sh",
            "echo https://drop.worm.example/x\nmkdir  -p   out\n",
        ),
    ])
}

/// The names of the items that the deny selects.
fn selected(repo: &Repo, selectors: &str) -> Vec<String> {
    repo.write(
        "../query.toml",
        format!("version = 1\n[[deny]]\n{selectors}\n"),
    );
    let result = repo
        .run(&[
            "policy",
            "check",
            "--policy",
            "../query.toml",
            "--format",
            "json",
        ])
        .json();
    let violations = result["violations"]
        .as_array()
        .unwrap_or_else(|| panic!("{result}"))
        .iter();
    let mut names: Vec<String> = violations
        .map(|it| {
            it["message"]
                .as_str()
                .unwrap()
                .split([' ', ':'])
                .nth(1)
                .unwrap()
                .to_owned()
        })
        .collect();
    names.sort();
    names
}

#[test]
fn each_selector_finds_its_item_alone() {
    let repo = project();
    let listing = repo.list();
    let hash = format!("sha256 = {}", listing.file("lib.sh")["sha256"]);
    let digest = format!("item = {}", listing.item("remote")["digest"]);
    for (selectors, expected) in [
        ("command = '*run.sh'", &["local"][..]),
        ("command = 'mkdir -p *'", &["local"]),
        ("command = 'run.sh'", &[]),
        ("name = ['ma*', 'remote']", &["mail", "remote"]),
        ("host = '*.worm.example'", &["local"]),
        ("host = 'api.remote.example'", &["remote"]),
        ("host = 'mote.example'", &[]),
        ("package = '@acme/mail@1.0.16'", &["mail"]),
        ("package = '@acme/mail@1.0.15'", &[]),
        ("package = 'pypi:some-tool==2.0'", &["latest"]),
        ("package = 'npm:some-tool'", &[]),
        (&hash, &["local"]),
        (&digest, &["remote"]),
        ("gaps = true\nname = ['mail', 'local']", &["mail"]),
        ("name = 'mail'\nkind = 'hook'", &[]),
    ] {
        assert_eq!(selected(&repo, selectors), expected, "{selectors}");
    }
}

#[test]
fn config_that_cannot_be_read_may_hold_the_indicator() {
    let repo = Repo::new(&[
        (".mcp.json", "{\"mcpServers\": {"),
        ("trustcheck.toml", "version = 1\n[[deny]]\nname = 'mail'\n"),
    ]);
    repo.run(&["policy", "check"]).exits(3);
}

#[test]
fn a_selector_that_could_never_match_is_an_error() {
    let repo = project();
    for (selectors, words) in [
        ("package = 'a >= 1'", "not a package"),
        ("gaps = 'yes'", "true"),
        ("name = 'a'\nrule = 'unparsed'", "findings"),
    ] {
        repo.write(
            "trustcheck.toml",
            format!("version = 1\n[[deny]]\n{selectors}\n"),
        );
        repo.run(&["policy", "check"]).exits(2).says(words);
    }
}
