//! The hook in git's template folder, which is how it reaches a fresh clone before git has config hooks.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::folder::{self, unwritable};
use super::git::Git;
use crate::error::{Error, Result};
use crate::formats::shim::Shim;
use crate::platform;
use crate::store::Folders;
use crate::tree::path;

const KEY: &str = "init.templateDir";
/// Marks a template that trustcheck made, and lists what it held then. Git copies no name that starts with a dot.
const CONTENTS: &str = ".trustcheck-contents-1";
/// What `git init` makes besides its copy of the template.
const REPOSITORY_PARTS: [&str; 5] = ["HEAD", "config", "objects", "refs", "reftable"];

/// The template that the user's clones get, unless that is git's stock one.
pub fn find(git: &Git) -> Result<Option<PathBuf>> {
    let configured = || {
        let named = git.query(&["--global", "--includes", "--path", "--get", KEY]);
        named.map(|named| (!named.is_empty()).then(|| path::to_native(&named)))
    };
    std::env::var_os("GIT_TEMPLATE_DIR").map_or_else(configured, |named| Ok(Some(named.into())))
}

pub fn has_shim(git: &Git) -> Result<bool> {
    Ok(find(git)?.is_some_and(|template| {
        template.is_absolute() && folder::has_shim(&template.join("hooks"))
    }))
}

/// Gives the hooks folder, and whether anything changed.
pub fn install(git: &Git, shim: &Shim) -> Result<(PathBuf, bool)> {
    let (named, own) = (find(git)?, Folders::find()?.config.join("git-template"));
    let is_named = named.is_some();
    let template = named.unwrap_or_else(|| own.clone());
    if !template.is_absolute() {
        return Err(Error::new(
            format!(
                "git's template folder is the relative path `{}`",
                template.display()
            ),
            format!("Give GIT_TEMPLATE_DIR or {KEY} an absolute path, or unset it."),
        ));
    }
    if template == own && !template.exists() {
        copy_default_template(git, &template)?;
    }
    let hooks = template.join("hooks");
    let has_changed = folder::install(&hooks, shim)?;
    if !is_named {
        git.run(&["config", "--global", KEY, &path::from_native(&template)])?;
    }
    Ok((hooks, has_changed || !is_named))
}

/// A template that trustcheck made goes too, unless something in it has been added or edited.
pub fn uninstall(git: &Git) -> Result<bool> {
    let Some(template) = find(git)?.filter(|template| template.is_absolute()) else {
        return Ok(false);
    };
    let hooks = template.join("hooks");
    let has_changed = folder::uninstall(&hooks)?;
    let recorded = fs::read_to_string(template.join(CONTENTS));
    let modified = |name: &str| {
        template
            .join(name)
            .metadata()
            .ok()
            .filter(|it| it.is_file())?
            .modified()
            .ok()
    };
    if recorded.is_ok_and(|recorded| {
        contents(&template).iter().all(|name| {
            recorded.lines().any(|line| line == name) && modified(name) <= modified(CONTENTS)
        })
    }) {
        git.run(&["config", "--global", "--unset-all", KEY])?;
        fs::remove_dir_all(&template).map_err(|cause| unwritable(&template, &cause))?;
        return Ok(true);
    }
    if has_changed {
        // This fails, as it should, unless the shims were all that the folder held.
        let _ = fs::remove_dir(hooks);
    }
    Ok(has_changed)
}

/// A template replaces the stock one, so it has to start as a copy. Only git knows where that lies.
fn copy_default_template(git: &Git, template: &Path) -> Result<()> {
    platform::create_private_folder(template).map_err(|cause| unwritable(template, &cause))?;
    git.run(&["init", "--quiet", "--bare", &path::from_native(template)])?;
    let strip = || {
        for part in REPOSITORY_PARTS
            .map(|name| template.join(name))
            .iter()
            .filter(|part| part.exists())
        {
            if part.is_dir() {
                fs::remove_dir_all(part)?
            } else {
                fs::remove_file(part)?
            }
        }
        fs::create_dir_all(template.join("hooks"))?;
        fs::write(
            template.join(CONTENTS),
            contents(template)
                .into_iter()
                .map(|name| name + "\n")
                .collect::<String>(),
        )
    };
    strip().map_err(|cause| unwritable(template, &cause))
}

fn contents(template: &Path) -> BTreeSet<String> {
    let (mut names, mut folders) = (BTreeSet::new(), vec![template.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| entry.file_name() != CONTENTS)
        {
            names.extend(entry.path().strip_prefix(template).map(path::from_native));
            folders.extend(
                entry
                    .file_type()
                    .is_ok_and(|kind| kind.is_dir())
                    .then(|| entry.path()),
            );
        }
    }
    names
}
