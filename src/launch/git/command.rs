//! Runs git so that it starts no program which a repository names.
//!
//! libgit2 cannot write every kind of index, so views use git itself. Even its plumbing runs hooks,
//! filters and a file monitor, and these are switched off here. Use no command that shows a diff,
//! verifies a signature or talks to a remote.

use std::collections::BTreeSet;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use jiff::Timestamp;

use crate::error::{Error, Result};
use crate::setup::programs::{self, ExcludedRoots};
use crate::tree::git::plain_command;
use crate::tree::{checkout, path};

const SETTINGS: [(&str, &str); 7] = [
    ("core.hooksPath", "/dev/null"),
    ("core.fsmonitor", ""),
    ("submodule.recurse", "false"),
    ("gc.auto", "0"),
    // A copy is removed once its work has come back, so that must be on the disk.
    ("core.fsync", "objects,reference"),
    ("init.defaultRefFormat", "files"),
    // An older git ignores settings from the environment. This one shows whether it did.
    (PROOF, "true"),
];
const PROOF: &str = "trustcheck.quiet";

#[derive(Clone)]
pub struct Git {
    program: PathBuf,
    pub root: PathBuf,
    pub git_folder: PathBuf,
    /// The keys and values of the repository's config and the user's. Of two alike, the later counts.
    config: Vec<(String, String)>,
    overrides: Vec<(String, String)>,
    variables: Vec<(&'static str, PathBuf)>,
}

impl Git {
    /// Its own git folder need not exist yet.
    pub fn open(root: &Path) -> Result<Self> {
        let mut excluded = vec![root.to_owned()];
        excluded.extend(programs::enclosing_root());
        let program = ExcludedRoots(&excluded)
            .find("git".as_ref())?
            .ok_or_else(|| {
                Error::new(
                    "no view can be made: there is no git on PATH",
                    "Install git.",
                )
            })?;
        let mut git = Self {
            program,
            root: root.to_owned(),
            git_folder: checkout::git_folder(root).unwrap_or_else(|| root.join(".git")),
            config: Vec::new(),
            overrides: SETTINGS
                .map(|(key, value)| (key.to_owned(), value.to_owned()))
                .into(),
            variables: Vec::new(),
        };
        for entry in git.fields(&["config", "--list", "-z"], b"")? {
            let (key, value) = entry.split_once('\n').unwrap_or((&entry, "true"));
            git.switch_off(key);
            git.config.push((key.to_owned(), value.to_owned()));
        }
        if git.setting(PROOF).is_none() {
            let problem = "no view can be made: it needs git 2.31 or later";
            return Err(Error::new(problem, "Upgrade git."));
        }
        Ok(git)
    }

    fn switch_off(&mut self, key: &str) {
        let section = key.rsplit_once('.').map_or("", |(section, _)| section);
        let settings: &[(&str, &str)] = match section.split_once('.') {
            Some(("filter", _)) => &[
                ("clean", ""),
                ("smudge", ""),
                ("process", ""),
                ("required", "false"),
            ],
            // An empty event clears the list, which a hook's own `enabled` could not override.
            Some(("hook", _)) => &[("event", "")],
            _ => &[],
        };
        for (name, value) in settings {
            let setting = (format!("{section}.{name}"), (*value).to_owned());
            if !self.overrides.contains(&setting) {
                self.overrides.push(setting);
            }
        }
    }

    /// By its key, in lower case but for a subsection.
    pub fn setting(&self, key: &str) -> Option<&str> {
        let found = self.config.iter().rfind(|(name, _)| name == key);
        found.map(|(_, value)| value.as_str())
    }

    pub fn is_on(&self, key: &str) -> bool {
        let is_off =
            |value: &str| ["", "0", "no", "off", "false"].contains(&value.to_lowercase().as_str());
        self.setting(key).is_some_and(|value| !is_off(value))
    }

    pub fn with_variable(&self, name: &'static str, value: impl Into<PathBuf>) -> Self {
        let mut git = self.clone();
        git.variables.push((name, value.into()));
        git
    }

    /// What it prints. It fails unless git succeeds.
    pub fn bytes(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        Ok(self.output(arguments, input, &[0])?.stdout)
    }

    /// The line that it prints, for a command that exits 1 to say that there is no answer.
    pub fn answer(&self, arguments: &[&str]) -> Result<Option<String>> {
        let output = self.output(arguments, b"", &[0, 1])?;
        Ok(output
            .status
            .success()
            .then(|| path::from_bytes(&output.stdout).trim_end().to_owned()))
    }

    fn output(&self, arguments: &[&str], input: &[u8], good_codes: &[i32]) -> Result<Output> {
        let failed = |cause: String| {
            let action = format!("run `git {}` in", arguments[0]);
            Error::io(
                &action,
                &self.root,
                cause,
                "Mend what git complains of, and try again.",
            )
        };
        let mut command = self.command(arguments);
        if !input.is_empty() {
            // A file cannot fill up as a pipe does while git's output waits to be read.
            let file = tempfile::tempfile().and_then(|mut file| {
                file.write_all(input)?;
                file.rewind()?;
                Ok(file)
            });
            command.stdin(file.map_err(|cause| failed(cause.to_string()))?);
        }
        let output = command
            .output()
            .map_err(|cause| failed(cause.to_string()))?;
        if !output
            .status
            .code()
            .is_some_and(|code| good_codes.contains(&code))
        {
            let complaint = String::from_utf8_lossy(&output.stderr);
            return Err(failed(match complaint.lines().next_back() {
                Some(last) => last.to_owned(),
                None => output.status.to_string(),
            }));
        }
        Ok(output)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = plain_command(&self.program);
        command.current_dir(&self.root).stdin(Stdio::null());
        command
            .env("GIT_DIR", &self.git_folder)
            .env("GIT_WORK_TREE", &self.root);
        command
            .env("GIT_LITERAL_PATHSPECS", "1")
            .envs(self.variables.clone());
        // `-c` would split a key at the first `=`, and a filter's name may hold one.
        command.env("GIT_CONFIG_COUNT", self.overrides.len().to_string());
        for (number, (key, value)) in self.overrides.iter().enumerate() {
            command.env(format!("GIT_CONFIG_KEY_{number}"), path::to_native(key));
            command.env(format!("GIT_CONFIG_VALUE_{number}"), value);
        }
        command.args(arguments.iter().map(|word| path::to_native(word)));
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Result<()> {
        self.bytes(arguments, b"")?;
        Ok(())
    }

    /// The one line that it prints.
    pub fn line(&self, arguments: &[&str], input: &[u8]) -> Result<String> {
        Ok(path::from_bytes(&self.bytes(arguments, input)?)
            .trim_end()
            .to_owned())
    }

    pub fn lines(&self, arguments: &[&str]) -> Result<Vec<String>> {
        Ok(self
            .line(arguments, b"")?
            .lines()
            .map(str::to_owned)
            .collect())
    }

    /// For output in which each field ends with a NUL.
    pub fn fields(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<String>> {
        let output = self.bytes(arguments, input)?;
        Ok(path::from_bytes(&output)
            .split_terminator('\0')
            .map(str::to_owned)
            .collect())
    }

    /// Gives it paths on standard input, each ended with a NUL.
    pub fn with_paths<'a>(
        &self,
        arguments: &[&str],
        paths: impl IntoIterator<Item = &'a String>,
    ) -> Result<Vec<String>> {
        let mut input = Vec::new();
        for file in paths {
            input.extend(path::to_bytes(file));
            input.push(0);
        }
        self.fields(arguments, &input)
    }

    /// The id of the commit that a revision names, if it names one.
    pub fn commit(&self, revision: &str) -> Result<Option<String>> {
        let revision = format!("{revision}^{{commit}}");
        self.answer(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &revision,
        ])
    }

    /// What to compare with: HEAD, or the empty tree before the first commit.
    pub fn head_or_nothing(&self) -> Result<String> {
        match self.commit("HEAD")? {
            Some(id) => Ok(id),
            None => self.empty_tree(),
        }
    }

    /// The tracked files that differ from HEAD, and the untracked ones that are not ignored.
    pub fn uncommitted(&self) -> Result<(BTreeSet<String>, BTreeSet<String>)> {
        let mut tracked = self.fields(&["ls-files", "-z", "--modified"], b"")?;
        tracked.extend(self.fields(
            &[
                "diff-index",
                "-z",
                "--cached",
                "--name-only",
                &self.head_or_nothing()?,
            ],
            b"",
        )?);
        let untracked = self.fields(&["ls-files", "-z", "--others", "--exclude-standard"], b"")?;
        Ok((
            tracked.into_iter().collect(),
            untracked.into_iter().collect(),
        ))
    }

    pub fn empty_tree(&self) -> Result<String> {
        self.line(&["hash-object", "-t", "tree", "--stdin"], b"")
    }

    /// Makes a commit in the user's name, if git knows one, and moves no branch.
    pub fn commit_tree(
        &self,
        tree: &str,
        parent: Option<&str>,
        message: &str,
        time: Timestamp,
    ) -> Result<String> {
        let date = format!("{} +0000", time.as_second());
        let mut git = self
            .with_variable("GIT_AUTHOR_DATE", &date)
            .with_variable("GIT_COMMITTER_DATE", &date);
        for (key, fallback) in [
            ("user.name", "trustcheck"),
            ("user.email", "trustcheck@localhost"),
        ] {
            if self.setting(key).is_none() {
                git.overrides.push((key.to_owned(), fallback.to_owned()));
            }
        }
        let mut arguments = vec!["commit-tree", "--no-gpg-sign", "-m", message, tree];
        arguments.extend(parent.into_iter().flat_map(|it| ["-p", it]));
        git.line(&arguments, b"")
    }
}
