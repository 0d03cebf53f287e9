//! Follows git's own steps from its configuration to the binary that a hook would call.

use std::path::Path;

use super::{Diagnosis, Health};
use crate::error::{Error, Result};
use crate::formats::shim::{SECTION, Shim};
use crate::platform;
use crate::setup::hooks::config::{self, State};
use crate::setup::hooks::git::{CONFIG_HOOKS, Git};
use crate::setup::hooks::{self, folder, template};
use crate::setup::{own_binary, programs};

/// Fails, with the reason, unless git would run the hook.
pub fn confirm_hook(git: &Git) -> Result<()> {
    if examine(git, "")?.is_none() {
        return Err(Error::new("git does not see the hook", install(git)));
    }
    Ok(())
}

pub fn here(root: &Path) -> Result<Diagnosis> {
    let git = Git::find(Some(root))?;
    examine(
        &git,
        "this checkout reports after a checkout, pull or rebase",
    )?
    .ok_or_else(|| {
        Error::new(
            "no hook is installed in this checkout, so a pull reports nothing",
            install(&git),
        )
    })
}

pub fn for_clones(is_covered_here: bool) -> Result<Diagnosis> {
    let git = Git::find(None)?;
    let absent = || {
        let error = Error::new(
            "no global hook is installed, so a fresh clone reports nothing",
            install(&git),
        );
        Diagnosis::flagged(
            if is_covered_here {
                Health::Note
            } else {
                Health::Problem
            },
            error,
        )
    };
    Ok(examine(&git, "a fresh clone reports")?.unwrap_or_else(absent))
}

/// `None` if nothing is installed. One route that works is enough.
fn examine(git: &Git, effect: &str) -> Result<Option<Diagnosis>> {
    let mut first_error = None;
    for (route, found) in [
        ("a config hook", by_config(git)),
        ("hook files", by_files(git)),
    ] {
        match found {
            Ok(Some(shim)) => {
                let strictness = if shim.strict { ", strict" } else { "" };
                return Ok(Some(Diagnosis::ok(format!(
                    "{effect} (git {}, {route}{strictness})",
                    git.version
                ))));
            }
            Ok(None) => {}
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    first_error.map_or(Ok(None), Err)
}

fn by_config(git: &Git) -> Result<Option<Shim>> {
    let where_set = |key: &str| {
        format!("`git config --show-origin --get-all {key}` shows where. Remove that setting.")
    };
    match config::state(git)? {
        State::Absent => Ok(None),
        _ if !git.has_config_hooks() => Err(Error::new(
            format!(
                "git {} is too old for the installed config hook, and ignores it",
                git.version
            ),
            format!(
                "Upgrade git to {CONFIG_HOOKS} or later, or run `{}` with this git.",
                hooks::install_command(git)
            ),
        )),
        State::SwitchedOff(key) => Err(Error::new(
            format!("{key} switches the hook off"),
            where_set(&key),
        )),
        State::Replaced(command) => Err(Error::new(
            format!("the hook's command is not trustcheck's, but: {command}"),
            where_set(&format!("{SECTION}.command")),
        )),
        State::On(shim) => {
            // A checkout without a section of its own has this one from the user's config.
            let is_own = git.root.is_some() && config::is_written(git)?;
            confirm_binary(
                shim,
                if is_own {
                    install(git)
                } else {
                    install(&Git::find(None)?)
                },
            )
            .map(Some)
        }
    }
}

fn by_files(git: &Git) -> Result<Option<Shim>> {
    let has_shim = hooks::has_shim(git)?;
    if has_shim || !git.has_config_hooks() {
        hooks::refuse_if_hooks_redirected(git)?;
    }
    let place =
        hooks::own_folder(git)?.or(template::find(git)?.map(|template| template.join("hooks")));
    if !has_shim {
        return Ok(None);
    }
    let Some(place) = place else {
        return Ok(None);
    };
    let mut found = None;
    for files in folder::event_files(&place) {
        let shim = files.running().ok_or_else(|| {
            let problem = format!(
                "{} has been replaced or removed, or is not executable",
                files.place().display()
            );
            Error::new(problem, install(git))
        })?;
        found = Some(confirm_binary(shim, install(git))?);
    }
    Ok(found)
}

fn confirm_binary(shim: Shim, remedy: String) -> Result<Shim> {
    let (called, own) = (Path::new(&shim.binary), own_binary::path()?);
    let problem = match platform::runnable(called) {
        None => "which is gone".to_owned(),
        Some(_) if programs::is_same_file(called, &own) => return Ok(shim),
        Some(_) => format!("not this trustcheck, {}", own.display()),
    };
    Err(Error::new(
        format!("the hook calls {}, {problem}", shim.binary),
        remedy,
    ))
}

fn install(git: &Git) -> String {
    format!("Run `{}`.", hooks::install_command(git))
}
