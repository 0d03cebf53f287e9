//! Shell functions that send the agents' commands through `trustcheck run`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::programs;
use crate::detect::Catalog;
use crate::error::{Error, Result};
use crate::formats::shim;
use crate::platform;

/// The script exports this: the shell's process id, each name that it wrapped, and `-NAME` for each exception.
const VARIABLE: &str = "TRUSTCHECK_WRAPPERS";

#[derive(Clone, Copy, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
    #[value(alias = "pwsh")]
    Powershell,
}

/// What the shell that started this process has loaded.
pub enum Loaded {
    Nothing,
    /// The variable is inherited, but functions are not.
    InOuterShell,
    Wrappers(Vec<String>),
}

impl Shell {
    /// The shell itself decides which of `names` are installed, so a saved copy of the script stays right.
    pub fn script(self, names: &BTreeSet<String>, excepted: &[String]) -> Result<String> {
        let binary = self.quote(&programs::own_path()?);
        let source = match self {
            Self::Bash => include_str!("../../hooks/init.bash"),
            Self::Zsh => include_str!("../../hooks/init.zsh"),
            Self::Fish => include_str!("../../hooks/init.fish"),
            Self::Powershell => include_str!("../../hooks/init.ps1"),
        };
        let names: Vec<&str> = names
            .iter()
            .filter(|name| !excepted.contains(name))
            .map(String::as_str)
            .collect();
        let marked: Vec<String> = excepted.iter().map(|name| format!("-{name}")).collect();
        let source = source
            .replace("\r\n", "\n")
            .replace("@NAMES@", &names.join(" "));
        Ok(source
            .replace("@EXCEPTED@", &marked.join(" "))
            .replace("'@BINARY@'", &binary))
    }

    /// The line that loads the wrappers, and the file where it belongs.
    pub fn set_up(self) -> (&'static str, &'static str) {
        match self {
            Self::Bash => (r#"eval "$(trustcheck shell-init bash)""#, "~/.bashrc"),
            Self::Zsh => (r#"eval "$(trustcheck shell-init zsh)""#, "~/.zshrc"),
            Self::Fish => (
                "trustcheck shell-init fish | source",
                "~/.config/fish/config.fish",
            ),
            Self::Powershell => (
                "trustcheck shell-init powershell | Out-String | Invoke-Expression",
                "$PROFILE",
            ),
        }
    }

    /// What `setup` adds to the start-up file. If the binary has moved, the one on PATH takes over.
    pub fn start_up_lines(self, binary: &Path) -> String {
        let lines = match self {
            Self::Bash => {
                r#"trustcheck_binary=@BINARY@
[ -x "$trustcheck_binary" ] || trustcheck_binary=trustcheck
eval "$("$trustcheck_binary" shell-init bash)"
eval "$("$trustcheck_binary" completions bash)"
unset trustcheck_binary"#
            }
            Self::Zsh => {
                r#"trustcheck_binary=@BINARY@
[ -x "$trustcheck_binary" ] || trustcheck_binary=trustcheck
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -D -i; }
eval "$("$trustcheck_binary" shell-init zsh)"
eval "$("$trustcheck_binary" completions zsh)"
unset trustcheck_binary"#
            }
            Self::Fish => {
                r#"set -l trustcheck_binary @BINARY@
test -x $trustcheck_binary; or set trustcheck_binary trustcheck
$trustcheck_binary shell-init fish | source
$trustcheck_binary completions fish | source"#
            }
            Self::Powershell => {
                r#"$trustcheckBinary = @BINARY@
if (-not (Test-Path -LiteralPath $trustcheckBinary)) { $trustcheckBinary = 'trustcheck' }
& $trustcheckBinary shell-init powershell | Out-String | Invoke-Expression
& $trustcheckBinary completions powershell | Out-String | Invoke-Expression"#
            }
        };
        lines.replace("@BINARY@", &self.quote(binary))
    }

    pub fn start_up_file(self) -> Result<PathBuf> {
        let home =
            platform::home().ok_or_else(|| Error::new("there is no home folder", "Set HOME."))?;
        Ok(match self {
            // A terminal on macOS starts a login shell, which reads no .bashrc.
            Self::Bash if cfg!(target_os = "macos") && home.join(".bash_profile").exists() => {
                home.join(".bash_profile")
            }
            Self::Bash => home.join(".bashrc"),
            Self::Zsh => platform::folder_from_env("ZDOTDIR")
                .unwrap_or(home)
                .join(".zshrc"),
            Self::Fish => platform::folder_from_env("XDG_CONFIG_HOME")
                .unwrap_or(home.join(".config"))
                .join("fish/config.fish"),
            Self::Powershell => powershell_profile()?,
        })
    }

    /// Nothing if it is one for which there are no wrappers.
    pub fn of_user() -> Option<Self> {
        match std::env::var("SHELL") {
            Ok(login) => {
                clap::ValueEnum::from_str(Path::new(&login).file_stem()?.to_str()?, false).ok()
            }
            Err(_) if cfg!(windows) => Some(Self::Powershell),
            Err(_) => Some(Self::Bash),
        }
    }

    fn quote(self, file: &Path) -> String {
        let text = file.display().to_string();
        match self {
            Self::Bash | Self::Zsh => shim::quote(&text),
            Self::Fish => format!("'{}'", escape(&text, "\\'", |_| '\\')),
            Self::Powershell => format!("'{}'", escape(&text, "'‘’‚‛", |quote| quote)),
        }
    }
}

/// Only PowerShell knows, since Windows may keep its folder anywhere.
fn powershell_profile() -> Result<PathBuf> {
    let program = programs::find_here("pwsh")?.or(programs::find_here("powershell")?);
    let question = "[Console]::OutputEncoding = [Text.UTF8Encoding]::new(); $PROFILE";
    let answer = program.and_then(|it| {
        Command::new(it)
            .args(["-NoProfile", "-Command", question])
            .stdin(Stdio::null())
            .output()
            .ok()
    });
    let profile = answer.map(|it| PathBuf::from(String::from_utf8_lossy(&it.stdout).trim()));
    profile.filter(|it| it.is_absolute()).ok_or_else(|| {
        Error::new(
            "PowerShell did not say where its profile is",
            "Check that `pwsh` is on PATH, or name another shell with --shell.",
        )
    })
}

fn escape(text: &str, special: &str, mark: impl Fn(char) -> char) -> String {
    text.chars()
        .flat_map(|c| special.contains(c).then(|| mark(c)).into_iter().chain([c]))
        .collect()
}

/// Whether a name means the same to every shell without quotes.
pub fn is_plain_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

pub fn agent_commands(catalog: &Catalog) -> BTreeSet<String> {
    catalog
        .agents()
        .flat_map(|agent| &agent.commands)
        .filter(|name| is_plain_name(name))
        .cloned()
        .collect()
}

pub fn loaded() -> Loaded {
    let value = std::env::var(VARIABLE).unwrap_or_default();
    let mut words = value.split_whitespace();
    match words.next().and_then(|id| id.parse().ok()) {
        None => Loaded::Nothing,
        Some(shell) if platform::was_started_by(shell) => {
            Loaded::Wrappers(words.map(str::to_owned).collect())
        }
        Some(_) => Loaded::InOuterShell,
    }
}
