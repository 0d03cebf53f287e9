//! What a good signature grants, and what beats it.

use std::fs;

use super::{SETTINGS, WHO, project, settings, signed_project};
use crate::support::{Listing, Repo, server};

#[test]
fn each_kind_of_key_works() {
    for key in ["ed25519", "rsa", "ecdsa"] {
        let repo = project();
        repo.machine_policy(&repo.signer(key)).check().exits(1);
        repo.sign(key, &["--note", "Read twice"]).exits(0);
        repo.check().exits(0).says_nothing();
        let verdict = Listing(repo.verdict());
        let voucher = &verdict.item("sh start.sh")["vouched_by"];
        assert_eq!([&voucher["who"], &voucher["note"]], [WHO, "Read twice"]);
    }
}

#[test]
fn a_removed_signer_or_review_takes_the_trust_with_it() {
    let repo = signed_project();
    repo.check().exits(0);
    repo.check().exits(0);
    repo.machine_policy("").check().exits(1).says("no signer's");
    repo.machine_policy(&repo.signer("key")).check().exits(0);
    fs::write(&repo.reviews()[0], "").unwrap();
    repo.check().exits(1).says("sh start.sh");
}

#[test]
fn text_that_passed_on_a_removed_signers_word_is_shown_again() {
    let repo = signed_project();
    repo.check().exits(0);
    repo.replace("CLAUDE.md", "kind", "fair").machine_policy("");
    repo.run(&["diff"])
        .exits(1)
        .says("Be brief.")
        .never_says("- Be kind.");
}

#[test]
fn a_block_a_denial_and_a_deny_beat_a_signature() {
    let repo = signed_project();
    let hook = repo.digest_of("sh start.sh");
    repo.run(&["block", "--item", &hook]).exits(0);
    assert_eq!(repo.asked(), ["blocked SessionStart"]);
    let signer = repo.cloned(&[]);
    repo.write(
        "start.sh",
        signer.replace("start.sh", "one", "two").read("start.sh"),
    );
    signer
        .machine_policy("")
        .run(&[
            "sign",
            "--key",
            &repo.key("key"),
            "--digest",
            signer.list().digest(),
        ])
        .exits(0);
    for review in signer.reviews() {
        fs::copy(
            &review,
            repo.root
                .join("trustcheck.reviews")
                .join(review.file_name().unwrap()),
        )
        .unwrap();
    }
    assert_eq!(repo.asked(), ["blocked SessionStart"]);
    repo.run(&["undo"]).exits(0);
    repo.check().exits(0);

    repo.run(&["deny"]);
    repo.check().exits(3);
    repo.run(&["revoke"]).exits(0);
    let deny = format!("[[deny]]\nitem = '{}'\n", repo.digest_of("sh start.sh"));
    repo.machine_policy(&(repo.signer("key") + &deny))
        .check()
        .exits(3);
}

#[test]
fn known_malware_beats_a_signature() {
    let repo = Repo::new(&[(".mcp.json", &server("mail", "npx -y made-up-mail@1.0.1"))]);
    repo.machine_policy(&(repo.signer("key") + "with-gaps = true\n"))
        .sign("key", &[])
        .exits(0);
    repo.check().exits(0);
    let affected = serde_json::json!([{"package": {"ecosystem": "npm", "name": "made-up-mail"}, "versions": ["1.0.1"]}]);
    let record = serde_json::json!({"id": "MAL-0000-1", "modified": "2026-01-01T00:00:00Z", "affected": affected});
    repo.write("../record.json", record.to_string())
        .run(&["advisories", "import", "../record.json"])
        .exits(0);
    repo.check().exits(1).says("MAL-0000-1");
    repo.sign("key", &["--item", &repo.digest_of("mail")])
        .exits(2)
        .says("malware");
}

#[test]
fn an_item_with_gaps_shows_its_review_and_asks_once() {
    let repo = Repo::new(&[(SETTINGS, &settings(&[("SessionStart", "eval \"$CHOSEN\"")]))]);
    repo.machine_policy(&repo.signer("key"))
        .sign("key", &[])
        .exits(0)
        .says("with-gaps");
    repo.commit()
        .check()
        .exits(1)
        .says(&format!("Reviewed by {WHO}"));
    repo.approve().check().exits(0);
    let other = repo.cloned(&[]);
    other.check().exits(1);
    other
        .machine_policy(&(repo.signer("key") + "with-gaps = true\n"))
        .check()
        .exits(0);
}

#[test]
fn a_review_survives_autocrlf_on_either_side() {
    let upstream = signed_project();
    let converted = upstream.cloned(&["-c", "core.autocrlf=true"]);
    assert!(
        converted.read("CLAUDE.md").contains("\r\n")
            && converted.read(&converted.reviews()[0]).contains("\r\n")
    );
    converted.check().exits(0).says_nothing();

    converted.git(&["config", "core.autocrlf", "true"]);
    converted
        .write("CLAUDE.md", "Be brief.\r\nBe fair.\r\n")
        .commit();
    converted
        .run(&[
            "sign",
            "--key",
            &upstream.key("key"),
            "--digest",
            converted.list().digest(),
        ])
        .exits(0);
    let plain = converted.commit().cloned(&[]);
    assert_eq!(plain.read("CLAUDE.md"), "Be brief.\nBe fair.\n");
    plain.check().exits(0);
}

#[test]
fn line_ends_that_the_repository_asks_for_are_a_change() {
    let by_content = signed_project();
    by_content
        .write("start.sh", "echo one\r\necho unchanged\r\n")
        .commit();
    assert_eq!(by_content.cloned(&[]).asked(), ["new SessionStart"]);
    let by_attribute = signed_project();
    by_attribute
        .write(".gitattributes", "start.sh text eol=crlf\n")
        .commit();
    assert_eq!(by_attribute.cloned(&[]).asked(), ["new SessionStart"]);
}

#[test]
fn reviews_from_two_branches_merge() {
    let repo = signed_project();
    for (branch, file) in [("one", "AGENTS.md"), ("two", "GEMINI.md")] {
        repo.git(&["switch", "-qc", branch, "main"]);
        repo.write(file, "More.\n").sign("key", &[]).exits(0);
        repo.commit();
    }
    repo.git(&["merge", "-q", "--no-edit", "one"]);
    repo.cloned(&[]).check().exits(0);
}

#[test]
fn a_sweep_a_commit_and_a_worktree_count_reviews_too() {
    let repo = signed_project();
    let records = repo
        .run(&["sweep", ".", "--branches", "--format", "ndjson"])
        .exits(0);
    records
        .says(r#""state":"trusted""#)
        .never_says(r#""state":"new""#);
    repo.run(&["diff", "--rev", "HEAD"]).exits(0).says(WHO);
    repo.git(&["worktree", "add", "-q", "../second"]);
    repo.run(&["../second"]).exits(0);
}

#[test]
fn require_review_takes_signers_from_a_named_policy_and_never_from_the_repository() {
    let repo = signed_project();
    repo.machine_policy("").write(
        "../signers.toml",
        format!("version = 1\n{}", repo.signer("key")),
    );
    repo.write(
        "trustcheck.toml",
        format!("version = 1\nrequire-review = true\n{}", repo.signer("key")),
    )
    .commit();
    repo.check().exits(1);
    repo.run(&["policy", "check"])
        .exits(3)
        .says("cannot name its own signers");
    let check = |options: &[&str]| {
        repo.run(&[&["policy", "check", "--policy", "../signers.toml"], options].concat())
    };
    check(&[]).exits(0);
    repo.replace("start.sh", "one", "two");
    check(&["--rev", "HEAD"]).exits(0);
    check(&[])
        .exits(3)
        .says("no signer has reviewed hook SessionStart")
        .says("1 violation");
    let sarif = check(&["--format", "sarif"]).json();
    assert_eq!(
        sarif["runs"][0]["results"][0]["ruleId"],
        "policy-require-review"
    );
}

#[test]
fn a_mistaken_signer_is_an_error_that_quotes_no_key() {
    let repo = project();
    let private = repo.read(repo.key("key"));
    repo.machine_policy(&format!("[[signer]]\nwho = 'me'\nkey = '''{private}'''\n"));
    repo.check()
        .exits(2)
        .says("not an SSH public key")
        .never_says(private.lines().nth(2).unwrap());
    repo.machine_policy("[[signer]]\nwho = 'me'\n")
        .check()
        .exits(2)
        .says("no `key`");
}

#[test]
fn a_deny_holds_in_a_checkout_with_converted_line_ends() {
    let upstream = signed_project();
    let converted = upstream.cloned(&["-c", "core.autocrlf=true"]);
    for selector in [
        format!("item = '{}'", upstream.digest_of("sh start.sh")),
        format!("sha256 = {}", upstream.list().file("start.sh")["sha256"]),
    ] {
        converted
            .machine_policy(&format!("{}[[deny]]\n{selector}\n", upstream.signer("key")))
            .check()
            .exits(3);
        converted.run(&["policy", "check"]).exits(3);
    }
}

#[test]
fn a_skill_that_is_the_whole_repository_can_be_signed() {
    let repo = Repo::new(&[
        ("SKILL.md", "Be tidy.\n"),
        (
            ".claude-plugin/plugin.json",
            r#"{"name": "tidy", "skills": "./"}"#,
        ),
    ]);
    repo.commit()
        .machine_policy(&repo.signer("key"))
        .sign("key", &[])
        .exits(0);
    repo.commit().check().exits(0);
}
