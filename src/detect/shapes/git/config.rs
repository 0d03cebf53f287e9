//! One git config file, and the keys in it that run programs or name more files.

use std::collections::BTreeMap;

use super::data::DATA;
use super::ordinary::is_ordinary_value;
use super::paths::{is_users_own, locate_value};
use super::{
    Repository, alias, exact_text, first_line, read_folders, read_hooks, read_own_files, take_up,
};
use crate::detect::files::Content;
use crate::detect::locate::link_names;
use crate::detect::notes::{Heading, Notes};
use crate::detect::outcome::{Followed, Launch, Run};
use crate::detect::{Kind, Severity, When, glob};
use crate::error::Result;
use crate::formats::gitconfig::{self, Config, Setting};
use crate::formats::text;
use crate::reference::{Cause, Ref, Value};
use crate::tree::{Resolved, path};

pub fn read_config(notes: &mut Notes<'_>) -> Result<()> {
    let repository = Repository::of(&notes.place);
    if notes.place.name == path::join(&repository.folder, "commondir") {
        let setting = Setting {
            line: 1,
            key: "commondir".to_owned(),
            value: first_line(notes, notes.file)?,
        };
        notes.pin_whole();
        return record_elsewhere(notes, &repository, &setting);
    }
    let bytes = match notes.inputs.files.content(notes.file)? {
        Content::Bytes(bytes) => bytes,
        Content::Opaque(cause) => {
            notes.pin_whole();
            notes.gap(0, cause);
            return Ok(());
        }
    };
    notes.inputs.files.count_parsed(notes.file, bytes.len())?;
    let text = text::script(&bytes);
    let Config { settings, bad_line } = gitconfig::parse(&text);
    // Git may split the lines of such a file otherwise, so no value in it is sure to be what it seems.
    let is_exact = exact_text(notes, notes.file)?.is_some();
    let bases = hook_bases(notes, &repository, &settings)?;
    let mut pinned: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for setting in &settings {
        if read_setting(notes, &repository, setting, &bases, is_exact)? {
            pinned.entry(&setting.key).or_default().push(&setting.value);
        }
    }
    if let Some(line) = bad_line {
        notes.gap(
            line,
            Cause::Unparsed("a line is not valid git config".to_owned()),
        );
    }
    if bad_line.is_some() || !pinned.is_empty() && (repository.is_embedded() || !is_exact) {
        notes.pin_whole();
    }
    for (key, values) in pinned {
        notes.pin_part(key.to_owned(), values.join("\n"));
    }
    Ok(())
}

/// Records and follows one setting, and says whether it has to be pinned. `bases` are the folders in which git may run.
pub(super) fn read_setting(
    notes: &mut Notes<'_>,
    repository: &Repository,
    setting: &Setting,
    bases: &[String],
    is_exact: bool,
) -> Result<bool> {
    match setting.key.as_str() {
        "core.hookspath" => hooks_folder(notes, repository, setting, bases),
        key if key == "include.path" || glob("includeif.*.path", key) => {
            include(notes, repository, setting)
        }
        key if key == "init.templatedir" || glob("submodule.*.gitdir", key) => {
            further_git_folder(notes, repository, setting, bases)
        }
        _ => program(notes, repository, setting, is_exact),
    }
}

/// Records and follows a setting that runs a program, and says whether this is one.
fn program(
    notes: &mut Notes<'_>,
    repository: &Repository,
    setting: &Setting,
    is_exact: bool,
) -> Result<bool> {
    let Setting { line, key, value } = setting;
    let Some(row) = DATA.program_key(key, value) else {
        return Ok(false);
    };
    if is_exact && is_ordinary_value(notes.inputs.tree, row, value) {
        return Ok(false);
    }
    let is_alias = key.starts_with("alias.");
    let command = if is_alias {
        alias::command_line(value)
    } else {
        let command = value.strip_prefix('!').or(value.strip_prefix("ext::"));
        Some(
            command
                .unwrap_or(gitconfig::without_optional(value))
                .to_owned(),
        )
    };
    let Some(command) = command else {
        return Ok(false);
    };
    let (when, severity) = if row.on_use {
        (When::OnUse, Severity::Medium)
    } else {
        (When::Event, Severity::High)
    };
    let found = Heading {
        kind: Kind::Command,
        when,
        line: *line,
        name: key,
    };
    notes.record(&found, value.clone(), repository.detail(severity))?;
    if is_alias && !value.starts_with('!') {
        // The program table does not know every option whose value git runs.
        let words = Value::text(&gitconfig::split_alias(value).join(" "));
        notes.run(
            *line,
            when,
            Run::Reference(Ref::Mention(words), String::new()),
        );
    }
    let launch = Launch {
        kind: Kind::Command,
        name: key.clone(),
        words: vec![command],
        folder: None,
        env: Vec::new(),
        followed: Followed::Fully,
    };
    notes.run(*line, when, Run::Launch(launch));
    Ok(true)
}

/// Every condition counts as met. A file inside the root is judged on its own.
fn include(notes: &mut Notes<'_>, repository: &Repository, setting: &Setting) -> Result<bool> {
    let folders = notes.own_folders();
    let found = locate_value(notes.inputs.tree, &folders, &setting.value)?;
    take_up_config(notes, repository, &found)?;
    leads_outside(notes, repository, setting, found.leaves_root)
}

/// Reads each file as config. Git looks for what a linked file includes beside the link, so it is read by both names.
pub(super) fn take_up_config(
    notes: &mut Notes<'_>,
    repository: &Repository,
    found: &Resolved,
) -> Result<()> {
    let links = link_names(notes.inputs.tree, found)?;
    for file in found
        .files()
        .chain(links.iter().map(|(link, _)| link.as_str()))
    {
        take_up(
            notes,
            repository,
            "git.config",
            path::parent(file),
            path::name(file),
        )?;
    }
    Ok(())
}

fn hooks_folder(
    notes: &mut Notes<'_>,
    repository: &Repository,
    setting: &Setting,
    bases: &[String],
) -> Result<bool> {
    let found = locate_value(notes.inputs.tree, bases, &setting.value)?;
    if read_hooks(notes, repository, &found)? {
        let found = Heading {
            kind: Kind::Setting,
            when: When::Event,
            line: setting.line,
            name: &setting.key,
        };
        notes.record(
            &found,
            format!("{} = {}", setting.key, setting.value),
            Default::default(),
        )?;
        return Ok(true);
    }
    leads_outside(
        notes,
        repository,
        setting,
        found.leaves_root && setting.value != "/dev/null",
    )
}

/// A submodule's git folder, or the template of new ones. Its config and hooks are judged on their own.
fn further_git_folder(
    notes: &mut Notes<'_>,
    repository: &Repository,
    setting: &Setting,
    bases: &[String],
) -> Result<bool> {
    let found = locate_value(notes.inputs.tree, bases, &setting.value)?;
    read_folders(notes, &found, &repository.work_tree)?;
    // A template is no git folder yet, and git fills in what a submodule's lacks.
    for folder in found.folders() {
        let further = Repository {
            folder: folder.to_owned(),
            ..repository.clone()
        };
        read_own_files(notes, &further)?;
    }
    leads_outside(notes, repository, setting, found.leaves_root)
}

/// The folders that a relative hooks path may start from: a work tree, or the git folder of a bare repository.
fn hook_bases(
    notes: &Notes<'_>,
    repository: &Repository,
    settings: &[Setting],
) -> Result<Vec<String>> {
    let mut bases = vec![repository.work_tree.clone()];
    if let Some(setting) = settings
        .iter()
        .rfind(|setting| setting.key == "core.worktree")
    {
        let found = locate_value(
            notes.inputs.tree,
            std::slice::from_ref(&repository.folder),
            &setting.value,
        )?;
        bases.extend(found.folders().map(str::to_owned));
    }
    bases.push(repository.folder.clone());
    Ok(bases)
}

/// The user's own config may well name a file in their home folder. Anything else outside is worth a look.
fn leads_outside(
    notes: &mut Notes<'_>,
    repository: &Repository,
    setting: &Setting,
    leaves: bool,
) -> Result<bool> {
    let is_users = !repository.is_embedded() && is_users_own(&setting.value);
    if leaves && !is_users {
        record_elsewhere(notes, repository, setting)?;
    }
    Ok(leaves && !is_users)
}

fn record_elsewhere(
    notes: &mut Notes<'_>,
    repository: &Repository,
    setting: &Setting,
) -> Result<()> {
    let Setting { line, key, value } = setting;
    let found = Heading {
        kind: Kind::Setting,
        when: When::Event,
        line: *line,
        name: key,
    };
    notes.record(
        &found,
        format!("{key} = {value}"),
        repository.detail(Severity::Medium),
    )
}
