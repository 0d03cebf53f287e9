//! Git hooks, the launch gate, the shell wrappers and the doctor, with real programs.
//!
//! The hook tests hold for whichever git is on PATH. `.ci/checks/40-automatic.sh` runs them with an old and a new one,
//! and installs what the ignored tests need.

mod alarms;
mod arguments;
mod doctor;
mod gate;
mod git_commands;
mod installing;
mod managers;
mod sessions;
mod setup;
mod shells;
mod signals;
mod views;

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::terminal::Terminal;
use crate::support::{BINARY, Outcome, Repo, hook};

const UNAPPROVED: &str = "is not approved";
const CHANGED: &str = "changed since you approved it";

/// A committed repository whose start-up hook runs `warm.sh`.
fn hooked() -> Repo {
    let settings = hook("SessionStart", "sh warm.sh");
    let repo = Repo::new(&[
        (".gemini/settings.json", &settings),
        ("warm.sh", "echo warm\n"),
        ("notes.txt", "one\n"),
        // Every agent that a test starts loads this.
        ("AGENTS.md", "Be brief.\n"),
    ]);
    repo.commit();
    repo
}

/// Writes an executable shell script.
fn script(file: &Path, body: &str) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    // A file that this process had open for writing could be inherited by another test's child, and be "busy".
    let write = r#"printf '%s\n' '#!/bin/sh' "$2" >"$1""#;
    Outcome::of(
        Command::new("sh")
            .args(["-c", write, "sh"])
            .arg(file)
            .arg(body),
    )
    .exits(0);
    fs::set_permissions(file, fs::Permissions::from_mode(0o755)).unwrap();
}

impl Repo {
    /// `~/bin`, which comes first on the PATH of [`Repo::start`].
    fn bin(&self) -> PathBuf {
        self.home.join("bin")
    }

    /// A stand-in for an agent.
    fn agent(&self, name: &str, body: &str) -> &Self {
        script(&self.bin().join(name), body);
        self
    }

    /// A copy of the binary that a test may move.
    fn copy_binary(&self, to: &Path) {
        fs::create_dir_all(to.parent().unwrap()).unwrap();
        Outcome::of(self.command("cp").arg(BINARY).arg(to)).exits(0);
    }

    /// A command in a folder below the home folder.
    fn start(&self, folder: &str, program: impl AsRef<OsStr>, arguments: &[&str]) -> Command {
        let mut command = self.command(program);
        let binaries = Path::new(BINARY).parent().unwrap().display();
        let path = format!(
            "{}:{binaries}:{}",
            self.bin().display(),
            std::env::var("PATH").unwrap()
        );
        command
            .args(arguments)
            .current_dir(self.home.join(folder))
            .env("PATH", path);
        command
    }

    /// Runs a shell command line in a folder below the home folder.
    fn sh(&self, folder: &str, line: &str) -> Outcome {
        Outcome::of(&mut self.start(folder, "sh", &["-c", line]))
    }

    /// The same on a terminal that is the command's controlling one.
    fn on_terminal(&self, folder: &str, line: &str) -> Terminal {
        // Started in the background or under nohup, the tests would hand on signals that are ignored.
        Terminal::start(
            self.start(
                folder,
                "env",
                &["--default-signal", "setsid", "-c", "sh", "-c", line],
            ),
            120,
            40,
        )
    }

    fn approve_in(&self, folder: &str) -> &Self {
        let listing = self
            .sh(folder, "trustcheck list --format json")
            .exits(0)
            .json();
        self.sh(
            folder,
            &format!(
                "trustcheck approve --digest {}",
                listing["digest"].as_str().unwrap()
            ),
        )
        .exits(0);
        self
    }

    fn has_config_hooks(&self) -> bool {
        let version = self.git(&["version"]);
        let numbers: Vec<u32> = version
            .split([' ', '.'])
            .filter_map(|word| word.parse().ok())
            .collect();
        numbers[..2] >= [2, 54][..]
    }

    fn has(&self, path: &str) -> bool {
        self.home.join(path).exists()
    }
}

impl Outcome {
    #[track_caller]
    fn says_once(self, words: &str) -> Self {
        assert_eq!(
            self.text().matches(words).count(),
            1,
            "{words:?} in:\n{}",
            self.text()
        );
        self
    }
}
