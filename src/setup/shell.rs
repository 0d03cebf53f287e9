//! Shell functions that send the agents' commands through `trustcheck run`.

use std::collections::BTreeSet;
use std::path::Path;

use super::own_binary;
use crate::detect::Catalog;
use crate::error::Result;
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
        let binary = self.quote(&own_binary::path()?);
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

    pub(super) fn quote(self, file: &Path) -> String {
        let text = file.display().to_string();
        match self {
            Self::Bash | Self::Zsh => shim::quote(&text),
            Self::Fish => format!("'{}'", escape(&text, "\\'", |_| '\\')),
            Self::Powershell => format!("'{}'", escape(&text, "'‘’‚‛", |quote| quote)),
        }
    }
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
