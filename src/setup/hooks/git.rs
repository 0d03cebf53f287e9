//! The user's git, asked only about its configuration and its folders. That runs nothing which a repository names.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::error::{Error, Result};
use crate::platform::launch::GIT_REDIRECTS;
use crate::setup::programs;
use crate::tree::path;

/// The first release that runs hooks named in its configuration.
pub const CONFIG_HOOKS: Version = Version(2, 54);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(u32, u32);

pub struct Git {
    program: PathBuf,
    /// The checkout's root. Without one, git sees what a fresh clone would start from.
    pub root: Option<PathBuf>,
    pub version: Version,
}

impl Git {
    pub fn find(root: Option<&Path>) -> Result<Self> {
        let program = programs::find_here("git")?.ok_or_else(|| {
            Error::new(
                "there is no git on PATH",
                "Install git, or add its folder to PATH.",
            )
        })?;
        let git = Self {
            program,
            root: root.map(Path::to_owned),
            version: Version(0, 0),
        };
        let answer = git.run(&["version"])?;
        let version = Version::read(&answer).ok_or_else(|| {
            Error::io(
                "use",
                &git.program,
                format!("it gives its version as `{answer}`"),
                "Put a real git on PATH.",
            )
        })?;
        Ok(Self { version, ..git })
    }

    pub fn has_config_hooks(&self) -> bool {
        self.version >= CONFIG_HOOKS
    }

    /// The flag for the config file that installing changes.
    pub fn scope(&self) -> &'static str {
        if self.root.is_some() {
            "--local"
        } else {
            "--global"
        }
    }

    pub fn run(&self, arguments: &[&str]) -> Result<String> {
        self.output(arguments, &[0])
    }

    /// A `git config` query, which is empty if nothing is set.
    pub fn query(&self, arguments: &[&str]) -> Result<String> {
        self.output(&[&["config"], arguments].concat(), &[0, 1])
    }

    /// The answer of `git rev-parse` as an absolute path.
    pub fn path(&self, arguments: &[&str]) -> Result<PathBuf> {
        Ok(self.folder().join(path::to_native(
            &self.run(&[&["rev-parse"], arguments].concat())?,
        )))
    }

    fn folder(&self) -> &Path {
        self.root
            .as_deref()
            .or(self.program.ancestors().last())
            .unwrap_or(&self.program)
    }

    fn output(&self, arguments: &[&str], good_codes: &[i32]) -> Result<String> {
        let mut command = Command::new(&self.program);
        command
            .arg("--no-pager")
            .args(arguments.iter().map(|word| path::to_native(word)));
        command.current_dir(self.folder()).stdin(Stdio::null());
        command.envs(
            self.folder()
                .parent()
                .map(|above| ("GIT_CEILING_DIRECTORIES", above)),
        );
        for name in GIT_REDIRECTS {
            command.env_remove(name);
        }
        let output = command
            .output()
            .map_err(|cause| Error::io("start", &self.program, cause, "Reinstall git."))?;
        if !output
            .status
            .code()
            .is_some_and(|code| good_codes.contains(&code))
        {
            let complaint = String::from_utf8_lossy(&output.stderr)
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ");
            let problem = format!(
                "`git {}` failed in {}: {complaint}",
                arguments[0],
                self.folder().display()
            );
            return Err(Error::new(
                problem,
                "Mend what git complains of, and try again.",
            ));
        }
        Ok(path::from_bytes(&output.stdout)
            .trim_end_matches(['\r', '\n'])
            .to_owned())
    }
}

impl Version {
    /// From `git version 2.39.5 (Apple Git-154)` and the like.
    fn read(text: &str) -> Option<Self> {
        let mut numbers = text
            .strip_prefix("git version ")?
            .split(['.', ' ', '-'])
            .map(str::parse);
        Some(Self(numbers.next()?.ok()?, numbers.next()?.ok()?))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}.{}", self.0, self.1)
    }
}
