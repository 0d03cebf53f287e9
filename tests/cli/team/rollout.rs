//! The roll-out guide, played with real git, `ssh-keygen` and pre-commit.

use std::path::Path;

use super::{GRANT, LOCAL, WHO, project};
use crate::support::terminal::Terminal;
use crate::support::{BINARY, Outcome, Repo};

fn with_trustcheck(repo: &Repo, program: &str, arguments: &[&str]) -> Outcome {
    let path = format!(
        "{}:{}",
        Path::new(BINARY).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    Outcome::of(repo.command(program).args(arguments).env("PATH", path))
}

fn commit_all(repo: &Repo) -> Outcome {
    repo.git(&["add", "-A"]);
    with_trustcheck(repo, "git", &["commit", "-m", "Change"])
}

fn say_yes(repo: &Repo, arguments: &[&str]) -> Outcome {
    let mut command = repo.command(BINARY);
    command.args(arguments);
    Terminal::start(command, 100, 40)
        .answer("y\n")
        .finish()
        .exits(0)
}

#[test]
#[ignore = "needs pre-commit"]
fn one_review_serves_the_team() {
    let upstream = project();
    let hook = serde_json::json!({"id": "trustcheck", "name": "trustcheck", "entry": "trustcheck policy check --staged", "language": "system", "always_run": true, "pass_filenames": false});
    upstream.write(
        ".pre-commit-config.yaml",
        serde_json::json!({"repos": [{"repo": "local", "hooks": [hook]}]}).to_string(),
    );
    upstream
        .write("trustcheck.toml", "version = 1\nrequire-review = true\n")
        .machine_policy(&upstream.signer("key"));
    with_trustcheck(&upstream, "pre-commit", &["install"]).exits(0);
    commit_all(&upstream)
        .exits(1)
        .says("no signer has reviewed");
    say_yes(&upstream, &["sign", "--key", &upstream.key("key")]).says("Signed");
    commit_all(&upstream).exits(0);

    let developer = upstream.cloned(&[]);
    developer.check().exits(0).says_nothing();
    developer.write(LOCAL, GRANT);
    say_yes(&developer, &["."])
        .says("git status")
        .says(WHO)
        .never_says("sh start.sh");
    developer.check().exits(0).says_nothing();

    upstream.replace("start.sh", "one", "two");
    commit_all(&upstream)
        .exits(1)
        .says("hook SessionStart")
        .says("1 violation");
    upstream.git(&["commit", "-q", "--no-verify", "-m", "Unreviewed"]);
    developer.git(&["pull", "-q"]);
    assert_eq!(developer.asked(), ["changed SessionStart"]);
    developer
        .check()
        .exits(1)
        .says("+ echo two")
        .never_says("sh guard.sh")
        .never_says("git status");

    say_yes(&upstream, &["sign", "--key", &upstream.key("key")]).says("+ echo");
    commit_all(&upstream).exits(0);
    upstream.cloned(&[]).check().exits(0).says_nothing();
    developer.git(&["pull", "-q"]);
    developer.check().exits(0).says_nothing();
}
