//! Trust item by item: what stays silent, what asks, and how a decision is taken back.

mod agent_at_hand;
mod following;
mod items;
mod log;
mod migration;
mod pull_requests;
mod random;
mod review;
#[cfg(target_os = "linux")]
mod walk;

use serde_json::{Value, json};

use crate::support::{Listing, Repo};

const SETTINGS: &str = ".claude/settings.json";
const LOCAL: &str = ".claude/settings.local.json";
const SKILL: &str = ".claude/skills/tidy/SKILL.md";

/// Claude Code's settings with a hook for each event and command.
fn hooks(hooks: &[(&str, &str)]) -> Value {
    let mut events = serde_json::Map::new();
    for (event, command) in hooks {
        let list = events.entry(*event).or_insert(json!([]));
        let hook = json!({"hooks": [{"type": "command", "command": command}]});
        list.as_array_mut().unwrap().push(hook);
    }
    json!({ "hooks": events })
}

fn grants(allowed: &[&str]) -> String {
    format!("{:#}", json!({"permissions": {"allow": allowed}}))
}

/// A committed project with a start-up hook that has source behind it, a guard, instructions and a skill.
fn project() -> Repo {
    let settings = hooks(&[
        ("SessionStart", "sh start.sh"),
        ("PreToolUse", "sh guard.sh"),
    ]);
    let repo = Repo::new(&[
        (SETTINGS, &format!("{settings:#}")),
        ("start.sh", ". ./lib.sh\n"),
        ("lib.sh", "echo one\n"),
        ("guard.sh", "echo guard\n"),
        ("CLAUDE.md", "Be brief.\n"),
        (SKILL, "---\nname: tidy\n---\nBe tidy.\n"),
        (".gitignore", "*.local.json\n.env\n"),
    ]);
    repo.commit();
    repo
}

impl Repo {
    /// The digest of the one item with this name or value.
    fn item(&self, label: &str) -> String {
        self.list().item(label)["digest"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    /// Each item that is not trusted, as `state name`.
    fn open_items(&self) -> Vec<String> {
        let mut states = Listing(self.run(&["--format", "json"]).json()).states();
        states.retain(|it| !it.starts_with("trusted"));
        states
    }

    fn status(&self) -> Value {
        self.run(&["--format", "json"]).json()["status"].clone()
    }

    fn switch(&self, arguments: &[&str]) -> &Self {
        self.git(&[&["switch", "-q"], arguments].concat());
        self
    }

    fn remove(&self, path: &str) -> &Self {
        std::fs::remove_file(self.root.join(path)).unwrap();
        self
    }

    fn follow(&self) -> &Self {
        self.run(&["approve", "--follow", "--digest", self.list().digest()])
            .exits(0);
        self
    }

    /// Makes this the clone of a remote whose default branch is where it stands now.
    fn with_origin(self) -> Self {
        self.git(&["clone", "-q", ".", "../origin"]);
        self.git(&["remote", "add", "origin", "../origin"]);
        self.git(&["fetch", "-q", "origin"]);
        self.git(&["remote", "set-head", "origin", "main"]);
        self
    }

    /// Someone else commits to a branch of the remote, which starts at its `main`, and it is fetched.
    fn publish(&self, branch: &str, edit: impl FnOnce(&Self)) -> &Self {
        let git = |arguments: &[&str]| self.git(&[&["-C", "../origin"], arguments].concat());
        git(&["checkout", "-q", "-B", branch, "main"]);
        edit(self);
        git(&["add", "-A", "--force"]);
        git(&["commit", "-q", "--allow-empty", "-m", "Theirs"]);
        git(&["checkout", "-q", "main"]);
        self.git(&["fetch", "-q", "origin"]);
        self
    }

    fn publish_file(&self, branch: &str, path: &str, text: &str) -> &Self {
        self.publish(branch, |it| {
            it.write(format!("../origin/{path}"), text);
        })
    }

    fn pull(&self) -> &Self {
        self.git(&["merge", "-q", "--no-edit", "origin/main"]);
        self
    }
}
