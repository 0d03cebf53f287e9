//! Each shell's start-up file, and the lines that `setup` adds to it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::programs;
use super::shell::Shell;
use crate::error::{Error, Result};
use crate::platform;

/// They load the wrappers and the completions. If the binary has moved, the one on PATH takes over.
pub fn lines(shell: Shell, binary: &Path) -> String {
    let lines = match shell {
        Shell::Bash => {
            r#"trustcheck_binary=@BINARY@
[ -x "$trustcheck_binary" ] || trustcheck_binary=trustcheck
eval "$("$trustcheck_binary" shell-init bash)"
eval "$("$trustcheck_binary" completions bash)"
unset trustcheck_binary"#
        }
        Shell::Zsh => {
            r#"trustcheck_binary=@BINARY@
[ -x "$trustcheck_binary" ] || trustcheck_binary=trustcheck
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -D -i; }
eval "$("$trustcheck_binary" shell-init zsh)"
eval "$("$trustcheck_binary" completions zsh)"
unset trustcheck_binary"#
        }
        Shell::Fish => {
            r#"set -l trustcheck_binary @BINARY@
test -x $trustcheck_binary; or set trustcheck_binary trustcheck
$trustcheck_binary shell-init fish | source
$trustcheck_binary completions fish | source"#
        }
        Shell::Powershell => {
            r#"$trustcheckBinary = @BINARY@
if (-not (Test-Path -LiteralPath $trustcheckBinary)) { $trustcheckBinary = 'trustcheck' }
& $trustcheckBinary shell-init powershell | Out-String | Invoke-Expression
& $trustcheckBinary completions powershell | Out-String | Invoke-Expression"#
        }
    };
    lines.replace("@BINARY@", &shell.quote(binary))
}

pub fn file(shell: Shell) -> Result<PathBuf> {
    let home =
        platform::home().ok_or_else(|| Error::new("there is no home folder", "Set HOME."))?;
    Ok(match shell {
        // A terminal on macOS starts a login shell, which reads no .bashrc.
        Shell::Bash if cfg!(target_os = "macos") && home.join(".bash_profile").exists() => {
            home.join(".bash_profile")
        }
        Shell::Bash => home.join(".bashrc"),
        Shell::Zsh => platform::folder_from_env("ZDOTDIR")
            .unwrap_or(home)
            .join(".zshrc"),
        Shell::Fish => platform::folder_from_env("XDG_CONFIG_HOME")
            .unwrap_or(home.join(".config"))
            .join("fish/config.fish"),
        Shell::Powershell => powershell_profile()?,
    })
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
