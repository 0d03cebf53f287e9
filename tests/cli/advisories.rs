//! `advisories import`, and the rule that rests on it. Every record here is made up.

use std::io::Write;

use serde_json::{Value, json};

use crate::support::{Outcome, Repo, server};

fn record(id: &str, ecosystem: &str, name: &str, affected: Value) -> Value {
    let mut package = json!({"package": {"ecosystem": ecosystem, "name": name}});
    package
        .as_object_mut()
        .unwrap()
        .extend(affected.as_object().unwrap().clone());
    json!({"id": id, "modified": "2030-01-02T03:04:05Z", "affected": [package]})
}

fn mailer() -> Value {
    record(
        "MAL-0000-1",
        "npm",
        "made-up-mailer",
        json!({"versions": ["1.0.16"]}),
    )
}

fn running(command: &str) -> Repo {
    Repo::new(&[(".mcp.json", &server("mail", command))])
}

impl Repo {
    fn import(&self, content: impl AsRef<[u8]>) -> Outcome {
        self.write("../download", content)
            .run(&["advisories", "import", "../download"])
    }

    fn malware(&self) -> Vec<String> {
        let findings = self.list().findings().into_iter();
        findings
            .filter_map(|it| Some(it.split_once(" known-malicious")?.0.to_owned()))
            .collect()
    }
}

fn archive(records: &[Value]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut archive = rawzip::ZipArchiveWriter::new(&mut bytes);
    for (number, record) in records.iter().enumerate() {
        let name = format!("{number}.json");
        let (mut entry, config) = archive
            .new_file(name.as_str())
            .compression_method(rawzip::CompressionMethod::DEFLATE)
            .start()
            .unwrap();
        let mut writer = config.wrap(flate2::write::DeflateEncoder::new(
            &mut entry,
            flate2::Compression::default(),
        ));
        writer.write_all(record.to_string().as_bytes()).unwrap();
        let (encoder, descriptor) = writer.finish().unwrap();
        encoder.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap();
    bytes
}

#[test]
fn the_rule_knows_ecosystems_versions_and_ranges() {
    let repo = running("true");
    let range = |kind: &str, events: Value| json!({"ranges": [{"type": kind, "events": events}]});
    let records = [
        mailer(),
        record(
            "MAL-0000-2",
            "npm",
            "made-up-all",
            range("SEMVER", json!([{"introduced": "0"}])),
        ),
        record(
            "MAL-0000-3",
            "npm",
            "made-up-range",
            range(
                "SEMVER",
                json!([{"introduced": "1.9.0"}, {"fixed": "1.11.0"}]),
            ),
        ),
        record(
            "MAL-0000-4",
            "PyPI",
            "Made_Up.Tool",
            json!({"versions": ["2.0"]}),
        ),
        record(
            "GHSA-only-a-bug",
            "npm",
            "made-up-bug",
            json!({"versions": ["1.0.0"]}),
        ),
    ];
    repo.import(archive(&records)).exits(0).says("4 records");
    for (command, expected) in [
        ("npx -y made-up-mailer@1.0.16", &["high"][..]),
        ("npx -y made-up-mailer@1.0.15", &[]),
        ("npx -y made-up-mailer", &["medium"]),
        ("npx -y made-up-mailer@^1.0.0", &["medium"]),
        ("pnpm dlx made-up-mailer@1.0.16", &["high"]),
        ("npx -y -p made-up-mailer@1.0.16 mail", &["high"]),
        ("npx -y other@npm:made-up-mailer@1.0.16", &["high"]),
        ("uvx made-up-mailer==1.0.16", &[]),
        ("npx made-up-all", &["high"]),
        ("npx made-up-range@1.10.0", &["high"]),
        ("npx made-up-range@1.11.0", &[]),
        ("uvx made-up-tool==2.0.0", &["high"]),
        ("uvx --from made_up_tool==2.1 tool", &[]),
        ("npx made-up-bug@1.0.0", &[]),
    ] {
        repo.write(".mcp.json", server("mail", command));
        assert_eq!(repo.malware(), expected, "{command}");
    }
}

#[test]
fn an_import_ends_an_earlier_approval_and_changes_no_digest() {
    let repo = running("sh start.sh");
    repo.write("start.sh", "npx -y made-up-mailer@1.0.16\n")
        .write("AGENTS.md", "Be brief.\n")
        .commit();
    repo.run(&["lock"]).exits(0);
    repo.approve().check().exits(0);
    let digest = repo.list().digest().to_owned();
    repo.import(mailer().to_string()).exits(0);
    assert_eq!(repo.list().digest(), digest);
    repo.run(&["lock", "--check"]).exits(0);
    repo.check()
        .exits(1)
        .says("MAL-0000-1")
        .says("2030-01-02")
        .never_says("AGENTS.md");
    repo.run(&["sweep", "--rule", "known-malicious"])
        .exits(3)
        .says("made-up-mailer");
    repo.run(&["list", "--rev", "HEAD"])
        .exits(0)
        .says("known-malicious");

    repo.approve().check().exits(0);
    repo.import(mailer().to_string()).exits(0);
    repo.check().exits(0);
    repo.run(&["undo"]).exits(0);
    repo.check().exits(1);
}

#[test]
fn a_sweep_blames_one_of_the_servers_that_share_a_line() {
    let start = |package: &str| json!({"command": "npx", "args": [package]});
    let servers = json!({"mcpServers": {"bad": start("made-up-mailer@1.0.16"), "good": start("made-up-docs@1.0.0")}});
    let repo = Repo::new(&[(".mcp.json", &servers.to_string())]);
    repo.import(mailer().to_string()).exits(0);
    repo.run(&["sweep", "--rule", "known-malicious"])
        .exits(3)
        .says("made-up-mailer")
        .never_says("made-up-docs");
}

#[test]
fn a_policys_trust_does_not_cover_known_malware() {
    let repo = running("npx -y made-up-mailer@1.0.16");
    repo.write(
        "../store/policy.toml",
        format!(
            "version = 1\n[[trust]]\ndigest = \"{}\"\n",
            repo.list().digest()
        ),
    );
    repo.check().exits(0);
    repo.import(mailer().to_string()).exits(0);
    repo.check().exits(1).says("MAL-0000-1");
}

#[cfg(unix)]
#[test]
fn a_safe_launch_leaves_known_malware_out() {
    let repo = running("npx -y made-up-mailer@1.0.16");
    repo.commit()
        .approve()
        .import(mailer().to_string())
        .exits(0);
    let outcome = repo
        .run(&[
            "run",
            "--safe",
            "--copy",
            "--",
            "sh",
            "-c",
            "cat .mcp.json; echo started",
        ])
        .exits(0);
    assert!(
        outcome.stdout.contains("started") && !outcome.stdout.contains("mailer"),
        "{}",
        outcome.stdout
    );
}

#[test]
fn a_withdrawal_holds_even_against_an_older_download() {
    let repo = running("npx -y made-up-mailer@1.0.16");
    let mut withdrawn = mailer();
    withdrawn["withdrawn"] = json!("2030-02-01T00:00:00Z");
    repo.import(mailer().to_string()).exits(0);
    assert_eq!(repo.malware(), ["high"]);
    for later in [withdrawn, mailer()] {
        repo.import(later.to_string()).exits(0);
        assert!(repo.malware().is_empty());
    }
}

#[test]
fn a_damaged_download_is_named_and_leaves_the_index() {
    let repo = running("npx -y made-up-mailer@1.0.16");
    repo.write(
        "../osv/deep/one.json",
        format!("\u{feff}{:#}", mailer()).replace('\n', "\r\n"),
    );
    repo.run(&["advisories", "import", "../osv"]).exits(0);
    let (before, whole) = (
        repo.stored(),
        archive(&[record("MAL-0000-9", "npm", "made-up-other", json!({}))]),
    );
    let mut flipped = whole.clone();
    flipped[50] ^= 0x55;
    for (content, words) in [
        (&whole[..whole.len() / 2], "damaged"),
        (&flipped[..], "0.json"),
        (b"<html>Not found</html>", "not OSV"),
        (b"{\"id\": \"MAL-0000-9\", ", "not OSV"),
        (b"{\"name\": \"something else\"}", "no OSV record"),
        (b"", "empty"),
    ] {
        repo.import(content).exits(2).says(words);
        assert_eq!(repo.stored(), before);
    }
    assert_eq!(repo.malware(), ["high"]);
}

#[test]
fn a_damaged_or_newer_index_passes_nothing_and_is_not_overwritten() {
    let repo = running("npx -y made-up-mailer@1.0.16");
    repo.approve().import(mailer().to_string()).exits(0);
    let files = crate::support::files_under(&repo.store);
    let index = files
        .iter()
        .find(|it| it.to_string_lossy().contains("advisories"))
        .unwrap();
    let whole = repo.read(index);
    repo.write(index, &whole[..whole.len() - 20])
        .check()
        .exits(2)
        .says("advisories");
    let newer = whole.replacen("\"version\":1", "\"version\":2", 1);
    repo.write(index, &newer)
        .import(mailer().to_string())
        .exits(2)
        .says("newer");
    assert_eq!(repo.read(index), newer);
}
