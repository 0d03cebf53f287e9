//! Safe launches, through a scratch copy and through private mounts. A shell stands in for the agent.
//!
//! Where namespaces are not allowed, only the copy is tested. The conformance suite insists on both.

mod copy;
mod crashes;
mod git;
mod mounts;
mod plans;
mod watching;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::terminal::Terminal;
use crate::support::{BINARY, Outcome, Repo, files_under};

const SETTINGS: &str = ".claude/settings.json";
const SKILL: &str = ".claude/skills/tidy/SKILL.md";
/// Defines `until_true TEST...`, for waiting on the watcher. Only a test that fails waits a minute.
const UNTIL: &str = r#"until_true() { n=0; until "$@"; do n=$((n + 1)); [ $n -lt 1200 ] || exit 99; sleep 0.05; done; }; "#;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Copy,
    Mounts,
}

fn has_mounts() -> bool {
    let probe = Command::new("unshare").args(["-Urm", "true"]).output();
    probe.is_ok_and(|it| it.status.success())
}

fn ways() -> Vec<Way> {
    if has_mounts() {
        vec![Way::Copy, Way::Mounts]
    } else {
        vec![Way::Copy]
    }
}

fn settings(start_commands: &[&str]) -> Value {
    let hook = |command: &&str| json!({"type": "command", "command": command});
    let start: Vec<Value> = start_commands.iter().map(hook).collect();
    let guard = json!({"matcher": "Bash", "hooks": [hook(&"sh guard.sh")]});
    json!({"model": "one", "hooks": {"SessionStart": [{"hooks": start}], "PreToolUse": [guard]}})
}

/// A committed project with three hooks, instructions in two folders, a skill and some source.
fn project() -> Repo {
    let repo = Repo::new(&[
        (
            SETTINGS,
            &format!("{:#}\n", settings(&["sh tools/first.sh", "sh second.sh"])),
        ),
        ("tools/first.sh", "echo first\n"),
        ("second.sh", "echo second\n"),
        ("guard.sh", "echo guard\n"),
        ("CLAUDE.md", "Be brief.\n"),
        ("docs/AGENTS.md", "Write plainly.\n"),
        ("docs/guide.txt", "Read on.\n"),
        (SKILL, "---\nname: tidy\n---\nBe tidy.\n"),
        ("main.txt", "one\n"),
        (".gitignore", "*.log\n.env\n"),
    ]);
    repo.commit();
    repo
}

/// Something is trusted, something changed and something new, so each kind of stand-in is in play.
fn mixed_project() -> Repo {
    let repo = project();
    repo.approve().block("sh second.sh");
    repo.write("tools/first.sh", "echo changed\n")
        .write("GEMINI.md", "New.\n")
        .commit();
    repo.write("CLAUDE.local.md", "Untracked.\n");
    repo
}

impl Repo {
    fn launch(&self, way: Way, options: &[&str], script: &str) -> Command {
        let mut words = vec!["run", "--safe"];
        words.extend((way == Way::Copy).then_some("--copy"));
        let script = format!("{UNTIL}set -e; {script}");
        self.start(
            "widget",
            BINARY,
            &[&words, options, &["--", "sh", "-c", &script]].concat(),
        )
    }

    /// Runs a script in a view, and asserts that it ends well and that the view is of this way.
    #[track_caller]
    fn safely(&self, way: Way, script: &str) -> Outcome {
        let kind = if way == Way::Copy {
            "in a scratch copy"
        } else {
            "by private mounts"
        };
        Outcome::of(&mut self.launch(way, &[], script))
            .exits(0)
            .says(kind)
    }

    /// Starts a script in a view. It prints `ready`, and goes on once it is sent a line.
    fn paused(&self, way: Way, before: &str, after: &str) -> Terminal {
        let script = format!("{before}; echo ready; read -r _; {after}");
        let mut session = Terminal::start(self.launch(way, &[], &script), 200, 40);
        session.wait_for("ready");
        session
    }

    /// The commands of the hooks that a view has, in order of the alphabet.
    fn hooks_in_view(&self, way: Way, file: &str) -> Vec<String> {
        let text = self
            .safely(way, &format!("cat {file} 2>/dev/null || true"))
            .stdout;
        let commands = text.split('"').filter(|it| it.starts_with("sh "));
        let mut commands: Vec<String> = commands.map(str::to_owned).collect();
        commands.sort();
        commands
    }

    fn decide(&self, command: &str, label: &str) -> &Self {
        let listing = self.list();
        self.run(&[
            command,
            "--item",
            listing.item(label)["digest"].as_str().unwrap(),
        ])
        .exits(0);
        self
    }

    fn block(&self, label: &str) -> &Self {
        self.decide("block", label)
    }

    /// The bytes of every file but git's own.
    fn working_files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let mut files = files_under(&self.root);
        files.retain(|it| !it.starts_with(self.root.join(".git")));
        files
            .into_iter()
            .map(|it| (it.clone(), fs::read(it).unwrap_or_default()))
            .collect()
    }

    fn flagged(&self) -> Vec<String> {
        let listing = self.git(&["ls-files", "-t"]);
        listing
            .lines()
            .filter_map(|it| it.strip_prefix("S "))
            .map(str::to_owned)
            .collect()
    }

    fn returned_branches(&self) -> Vec<String> {
        let names = self.git(&[
            "branch",
            "--list",
            "--format=%(refname:short)",
            "trustcheck/*",
        ]);
        names.lines().map(str::to_owned).collect()
    }

    /// The commit that holds what the agent did last.
    fn result(&self, way: Way) -> String {
        match way {
            Way::Copy => self.returned_branches().remove(0),
            Way::Mounts => "HEAD".to_owned(),
        }
    }

    /// Each file that any commit after `start` changes.
    fn changed_since(&self, start: &str, end: &str) -> Vec<String> {
        let log = self.git(&[
            "log",
            "--format=",
            "--name-only",
            "--no-renames",
            &format!("{start}..{end}"),
        ]);
        let mut files: Vec<String> = log.lines().map(str::to_owned).collect();
        files.sort();
        files.dedup();
        files
    }

    /// No session, flag or file of ours is left.
    #[track_caller]
    fn assert_tidy(&self) {
        assert_eq!(self.flagged(), [""; 0]);
        let mut left = files_under(&self.store.join("views"));
        left.retain(|it| {
            !it.ends_with("views/lock") && !it.starts_with(self.store.join("views/kept"))
        });
        let in_git = fs::read_dir(self.root.join(".git"))
            .unwrap()
            .map(|it| it.unwrap().path());
        left.extend(in_git.filter(|it| {
            it.ends_with("index.lock") || it.to_string_lossy().contains("/trustcheck-")
        }));
        assert_eq!(left, [] as [PathBuf; 0]);
    }
}

impl Outcome {
    /// The first command that it offers for pasting.
    fn offered_command(&self) -> &str {
        self.stderr
            .lines()
            .find_map(|it| it.strip_prefix("  "))
            .unwrap()
    }
}
