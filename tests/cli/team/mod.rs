//! One review for a whole team: trusted items, signed reviews, and what a policy blocks. It needs `ssh-keygen`.

mod action;
mod denies;
mod forgeries;
mod removals;
mod reviews;
mod rollout;
mod signing;
mod trusted_items;

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Listing, Outcome, Repo, files_under};

const SETTINGS: &str = ".claude/settings.json";
const LOCAL: &str = ".claude/settings.local.json";
const GRANT: &str = r#"{"permissions": {"allow": ["Bash(git status)"]}}"#;
const WHO: &str = "security@acme.example";

fn settings(hooks: &[(&str, &str)]) -> String {
    let hook = |(event, command): &(&str, &str)| {
        (
            (*event).to_owned(),
            json!([{"hooks": [{"type": "command", "command": command}]}]),
        )
    };
    format!(
        "{:#}\n",
        json!({"hooks": Value::Object(hooks.iter().map(hook).collect())})
    )
}

/// A committed project with a start-up hook, a guard and instructions.
fn project() -> Repo {
    let repo = Repo::new(&[
        (
            SETTINGS,
            &settings(&[
                ("SessionStart", "sh start.sh"),
                ("PreToolUse", "sh guard.sh"),
            ]),
        ),
        ("start.sh", "echo one\necho unchanged\n"),
        ("guard.sh", "echo guard\n"),
        ("CLAUDE.md", "Be brief.\nBe kind.\n"),
        (".gitignore", "*.local.json\n.env\n"),
    ]);
    repo.commit();
    repo
}

/// The same, signed by someone whom this machine's policy names.
fn signed_project() -> Repo {
    let repo = project();
    repo.machine_policy(&repo.signer("key"))
        .sign("key", &[])
        .exits(0);
    repo.commit();
    repo
}

impl Repo {
    fn machine_policy(&self, text: &str) -> &Self {
        self.write(
            self.store.join("policy.toml"),
            format!("version = 1\n{text}"),
        )
    }

    /// A private key in the home folder, made when it is first asked for. One named `rsa` or `ecdsa` is of that type.
    fn key(&self, name: &str) -> String {
        let file = self.home.join(name).display().to_string();
        let kind = if ["rsa", "ecdsa"].contains(&name) {
            name
        } else {
            "ed25519"
        };
        if !self.home.join(name).exists() {
            Outcome::of(
                self.command("ssh-keygen")
                    .args(["-q", "-t", kind, "-N", "", "-C", "", "-f", &file]),
            )
            .exits(0);
        }
        file
    }

    fn signer(&self, key: &str) -> String {
        let public = fs::read_to_string(self.key(key) + ".pub").unwrap();
        format!("[[signer]]\nwho = '{WHO}'\nkey = '{}'\n", public.trim())
    }

    /// Signs all, unless the options name items.
    fn sign(&self, key: &str, options: &[&str]) -> Outcome {
        let (key, listing) = (self.key(key), self.list());
        let mut arguments = vec!["sign", "--key", &key];
        if !options.contains(&"--item") {
            arguments.extend(["--digest", listing.digest()]);
        }
        self.run(&[&arguments, options].concat())
    }

    fn reviews(&self) -> Vec<PathBuf> {
        files_under(&self.root.join("trustcheck.reviews"))
    }

    fn digest_of(&self, label: &str) -> String {
        self.list().item(label)["digest"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    fn verdict(&self) -> Value {
        self.run(&["--format", "json"]).json()
    }

    /// Each item that is not trusted, as `state name`.
    fn asked(&self) -> Vec<String> {
        let mut states = Listing(self.verdict()).states();
        states.retain(|it| !it.starts_with("trusted"));
        states
    }

    /// Someone on another machine, with the same policy, clones this.
    fn cloned(&self, options: &[&str]) -> Self {
        let other = Self::plain(&[]);
        other.git(&[options, &["clone", "-q", self.root.to_str().unwrap(), "."]].concat());
        other.write(
            other.store.join("policy.toml"),
            self.read(self.store.join("policy.toml")),
        );
        other
    }
}
