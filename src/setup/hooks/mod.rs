//! Installs the git hook by the best route that the user's git has.

pub mod config;
pub mod context;
pub mod folder;
pub mod git;
pub mod template;

use std::path::{Path, PathBuf};

use self::git::{CONFIG_HOOKS, Git};
use super::own_binary;
use super::programs::{self, ExcludedRoots};
use crate::error::{Error, Result};
use crate::formats::shim::Shim;
use crate::platform;
use crate::tree::path;

pub struct Installed {
    /// Where the shims lie; none for a config hook.
    pub folder: Option<PathBuf>,
    pub has_changed: bool,
}

/// Installs for the checkout that `git` is in, or else for every clone. A route that an older or newer git of the
/// user's took before is brought up to date too, since that git may still be in use.
pub fn install(git: &Git, strict: bool) -> Result<Installed> {
    let binary = own_binary::lasting_path()?;
    if !ExcludedRoots(git.root.as_slice()).allows(&binary) {
        let remedy = "Install trustcheck outside the repository, and run that copy.";
        return Err(Error::io(
            "call",
            &binary,
            "the repository that it would check could replace it",
            remedy,
        ));
    }
    let shim = Shim {
        binary: path::from_native(&binary),
        strict,
    };
    let (mut folder, mut has_changed) = (None, false);
    if !git.has_config_hooks() {
        refuse_if_hooks_redirected(git)?;
    }
    if !git.has_config_hooks() || has_shim(git)? {
        let (hooks, is_new) = match own_folder(git)? {
            Some(hooks) => folder::install(&hooks, &shim).map(|is_new| (hooks, is_new))?,
            None => template::install(git, &shim)?,
        };
        (folder, has_changed) = ((!git.has_config_hooks()).then_some(hooks), is_new);
    }
    if git.has_config_hooks() || config::is_written(git)? {
        has_changed |= config::install(git, &shim)?;
    }
    Ok(Installed {
        folder,
        has_changed,
    })
}

/// Says whether there was anything to remove.
pub fn uninstall(git: &Git) -> Result<bool> {
    let had_files = match own_folder(git)? {
        Some(hooks) if is_gits_own(git, &hooks)? => folder::uninstall(&hooks)?,
        Some(_) => false,
        None => template::uninstall(git)?,
    };
    Ok(config::uninstall(git)? || had_files)
}

/// Whether the hook was put in place by either route, whether or not it runs.
pub fn is_installed(git: &Git) -> Result<bool> {
    Ok(has_shim(git)? || !matches!(config::state(git)?, config::State::Absent))
}

/// Whether shim files lie where installing would put them, running or not.
pub fn has_shim(git: &Git) -> Result<bool> {
    match own_folder(git)? {
        Some(hooks) => Ok(is_gits_own(git, &hooks)? && folder::has_shim(&hooks)),
        None => template::has_shim(git),
    }
}

/// The checkout's `.git/hooks`, which its linked worktrees share.
pub fn own_folder(git: &Git) -> Result<Option<PathBuf>> {
    git.root
        .as_ref()
        .map(|_| Ok(git.path(&["--git-common-dir"])?.join("hooks")))
        .transpose()
}

/// Fails if git takes its hooks from a folder that a repository may track, or that other repositories share.
pub fn refuse_if_hooks_redirected(git: &Git) -> Result<()> {
    let named = git.query(&["--get", "core.hooksPath"])?;
    let set_elsewhere = || {
        let owner = if named.contains(".husky") {
            ", which husky set,"
        } else {
            ""
        };
        format!("core.hooksPath{owner} makes git take its hooks from {named}")
    };
    let cause = match own_folder(git)? {
        None if named.is_empty() => return Ok(()),
        None => set_elsewhere(),
        Some(hooks)
            if !named.is_empty()
                && !programs::is_same_file(&git.path(&["--git-path", "hooks"])?, &hooks) =>
        {
            set_elsewhere()
        }
        Some(hooks) if is_gits_own(git, &hooks)? => return Ok(()),
        Some(hooks) => format!(
            "{} leads to a folder that is not git's own",
            hooks.display()
        ),
    };
    let otherwise = if named.is_empty() {
        "make it a plain folder"
    } else {
        "unset core.hooksPath"
    };
    Err(Error::new(
        format!(
            "{cause}, and trustcheck never writes into a hooks folder that may be tracked or shared"
        ),
        format!(
            "Upgrade git from {} to {CONFIG_HOOKS} or later, or {otherwise}; then run `{}`. \
            `trustcheck run` and the shell wrappers need no hook.",
            git.version,
            install_command(git)
        ),
    ))
}

pub fn install_command(git: &Git) -> &'static str {
    if git.root.is_some() {
        "trustcheck hook install"
    } else {
        "trustcheck hook install --global"
    }
}

/// Whether `hooks` really lies in the git folder, and that folder not among the checkout's files.
fn is_gits_own(git: &Git, hooks: &Path) -> Result<bool> {
    let git_folder = hooks.parent().unwrap_or(hooks);
    let real = platform::real_path(git_folder).map_err(|cause| {
        Error::io(
            "open",
            git_folder,
            cause,
            "Check that this is a working git repository.",
        )
    })?;
    let names_one_of_files =
        |root: &PathBuf| real.starts_with(root) && !real.starts_with(root.join(".git"));
    let leads_away = hooks.is_symlink()
        && !platform::real_path(hooks).is_ok_and(|target| target.starts_with(&real));
    Ok(!leads_away && !git.root.as_ref().is_some_and(names_one_of_files))
}
