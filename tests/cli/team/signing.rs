//! What `sign` puts into a review, and what it keeps out.

use super::{GRANT, LOCAL, project, signed_project};
use crate::support::terminal::Terminal;
use crate::support::{BINARY, Outcome};

#[test]
fn a_review_names_no_path_and_nothing_personal_or_secret() {
    let repo = project();
    let server = serde_json::json!({"mcpServers": {"db": {"command": "sh", "args": ["guard.sh"], "env": {"DB_PASSWORD": "hunter2"}}}});
    repo.write(".mcp.json", server.to_string()).commit();
    repo.write(LOCAL, GRANT).write(".gemini/.env", "PIN=1234\n");
    repo.sign("key", &[])
        .exits(0)
        .says("personal")
        .says("a secret")
        .never_says("hunter2");
    let (review, listing) = (repo.read(&repo.reviews()[0]), repo.list());
    for item in listing.each("items") {
        let is_private =
            item["name"] == "db" || item["file"] == LOCAL || item["file"] == ".gemini/.env";
        assert_eq!(
            review.contains(item["digest"].as_str().unwrap()),
            !is_private,
            "{item}"
        );
        assert!(!review.contains(item["file"].as_str().unwrap()));
    }
    assert!(!review.contains(listing.digest()));

    let personal = listing
        .each("items")
        .find(|it| it["file"] == ".gemini/.env")
        .unwrap();
    repo.sign("key", &["--item", personal["digest"].as_str().unwrap()])
        .exits(2);
    repo.sign("key", &["--item", &repo.digest_of("db")])
        .exits(0);
}

#[test]
fn nothing_is_signed_that_was_not_named_or_trusted() {
    let repo = project();
    let (key, stale) = (repo.key("key"), repo.list());
    repo.run(&["sign", "--key", &key]).exits(2).says("--digest");
    repo.replace("start.sh", "one", "two")
        .run(&["sign", "--key", &key, "--digest", stale.digest()])
        .exits(1);
    assert!(repo.reviews().is_empty());
    repo.approve()
        .run(&["block", "--item", &repo.digest_of("sh guard.sh")])
        .exits(0);
    repo.run(&["sign", "--key", &key])
        .exits(0)
        .says("it is blocked");
    assert!(
        !repo
            .read(&repo.reviews()[0])
            .contains(&repo.digest_of("sh guard.sh"))
    );
}

#[test]
fn on_a_terminal_the_reviewer_sees_the_change_and_signs_only_that() {
    let repo = signed_project();
    repo.check().exits(0);
    repo.replace("start.sh", "one", "two");
    let sign = |answer: &str| {
        let mut command = repo.command(BINARY);
        command.args(["sign", "--key", &repo.key("key")]);
        Terminal::start(command, 100, 40)
            .wait_for("+ echo")
            .answer(answer)
            .finish()
    };
    sign("n\n").exits(1).says("Nothing was signed");
    sign("y\n").exits(0).says("Signed 1 item");
    repo.commit().cloned(&[]).check().exits(0);
}

#[test]
fn a_key_in_an_agent_signs() {
    let repo = project();
    repo.machine_policy(&repo.signer("key"));
    let script = r#"ssh-add -q ../key && rm ../key && "$0" sign --key ../key.pub --digest "$1""#;
    let socket = repo.home.join("socket");
    Outcome::of(repo.command("ssh-agent").arg("-a").arg(socket).args([
        "sh",
        "-c",
        script,
        BINARY,
        repo.list().digest(),
    ]))
    .exits(0);
    repo.check().exits(0);
}

#[test]
fn bad_arguments_write_nothing() {
    let repo = project();
    let listing = repo.list();
    let sign = |key: &str| repo.run(&["sign", "--key", key, "--digest", listing.digest()]);
    sign("../absent").exits(2).says("cannot read the key");
    sign("CLAUDE.md").exits(2).says("ssh-keygen failed");
    repo.sign("key", &["--expires", "2020-01-01"])
        .exits(2)
        .says("past");
    repo.sign("key", &["--note", "one\nitem two"])
        .exits(2)
        .says("one line");
    assert!(!repo.root.join("trustcheck.reviews").exists());
}
