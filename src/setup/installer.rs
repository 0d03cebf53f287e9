//! What `trustcheck setup` changes, and the journal by which it is all taken back.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::edits::{Addition, Edit, Made};
use super::hooks::git::Git;
use super::shell::Shell;
use super::{doctor, editors, hooks, own_binary, programs, start_up};
use crate::detect::Catalog;
use crate::error::{Error, Result};
use crate::platform;
use crate::store::Folders;
use crate::store::files::{self, Stored};
use crate::tree::path;

const JOURNAL: &str = "setup.json";

/// One change, with what it is for.
pub struct Step {
    pub purpose: String,
    pub action: Action,
}

pub enum Action {
    /// For one checkout, or else for every clone.
    GitHook(Option<PathBuf>),
    Edit(Edit),
}

/// The changes that are still to be made, and why any other cannot be.
#[derive(Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    pub obstacles: Vec<Error>,
    /// What the user must know or do besides.
    pub remarks: Vec<String>,
}

/// Each change is noted before it is made, so that a run which is killed can be undone too.
#[derive(Default, Serialize, Deserialize)]
struct Journal {
    /// The checkouts, and nothing for the global hook.
    git_hooks: Vec<Option<String>>,
    is_git_config_new: bool,
    edits: Vec<Made>,
}

impl Stored for Journal {
    const VERSION: u64 = 1;
}

pub struct Installer<'a> {
    folders: &'a Folders,
    journal: Journal,
}

impl<'a> Installer<'a> {
    pub fn open(folders: &'a Folders) -> Result<Self> {
        Ok(Self {
            folders,
            journal: files::read(&folders.data.join(JOURNAL))?.unwrap_or_default(),
        })
    }

    /// The git hook, the wrappers and the completions.
    pub fn plan_for_terminal(&self, shell: Option<Shell>) -> Result<Plan> {
        let (binary, mut plan) = (own_binary::lasting_path()?, Plan::default());
        if let Err(error) = plan_git_hooks(&mut plan) {
            plan.obstacles.push(error);
        }
        let unknown = || {
            Error::new(
                "trustcheck has no wrappers for your shell",
                "Name bash, zsh, fish or powershell with --shell, or start agents with `trustcheck run`.",
            )
        };
        match shell
            .ok_or_else(unknown)
            .and_then(|it| Ok((it, start_up::file(it)?)))
        {
            Ok((shell, file)) => {
                let edit = Edit {
                    file,
                    addition: Addition::Block(start_up::lines(shell, &binary)),
                };
                self.add(&mut plan, "Check before an agent starts in your shell, and complete trustcheck's commands", edit);
            }
            Err(error) => plan.obstacles.push(error),
        }
        Ok(plan)
    }

    /// The gate for Claude Code's extension, and the alarms.
    pub fn plan_for_editors(&self, catalog: &Catalog) -> Result<Plan> {
        let (binary, mut plan) = (own_binary::lasting_path()?, Plan::default());
        if !editors::IS_AVAILABLE {
            return Ok(plan);
        }
        let (wrapper, agents) = (
            editors::wrapper(self.folders, &binary),
            editors::agents(catalog),
        );
        let settings = editors::wrapper_settings(&wrapper.file);
        if !settings.is_empty() || !agents.is_empty() {
            self.add(
                &mut plan,
                "Write the gate for Claude Code's editor extension",
                wrapper,
            );
        }
        for (editor, edit) in settings {
            self.add(
                &mut plan,
                &format!("Have that extension in {editor} start through the gate"),
                edit,
            );
        }
        for (agent, alarm) in agents {
            for edit in editors::alarm(agent, alarm, &binary) {
                plan.remarks
                    .extend(alarm.caveat.clone().filter(|_| !edit.is_in_effect()));
                self.add(&mut plan, &format!("Add an alarm to {}", agent.name), edit);
            }
        }
        plan.remarks.dedup();
        Ok(plan)
    }

    fn add(&self, plan: &mut Plan, purpose: &str, edit: Edit) {
        if edit.is_in_effect() {
            return;
        }
        match edit.prepare(self.earlier(&edit.file)) {
            Ok(_) => plan.steps.push(Step {
                purpose: purpose.to_owned(),
                action: Action::Edit(edit),
            }),
            Err(error) => plan.obstacles.push(error),
        }
    }

    fn earlier(&self, file: &Path) -> Option<&Made> {
        self.journal
            .edits
            .iter()
            .find(|it| it.file == path::from_native(file))
    }

    pub fn carry_out(&mut self, action: &Action) -> Result<()> {
        match action {
            Action::GitHook(root) => {
                let (git, name) = (
                    Git::find(root.as_deref())?,
                    root.as_deref().map(path::from_native),
                );
                // One that the user installed themselves is only mended, and stays after an undo.
                if !hooks::is_installed(&git)? {
                    self.journal.git_hooks.push(name);
                    self.journal.is_git_config_new |= git_config().is_some_and(|it| !it.exists());
                    self.save()?;
                }
                hooks::install(&git, false)?;
                doctor::confirm_hook(&git)
            }
            Action::Edit(edit) => {
                // The file may have changed while the question waited.
                let (text, made) = edit.prepare(self.earlier(&edit.file))?;
                self.journal.edits.retain(|it| it.file != made.file);
                self.journal.edits.push(made);
                self.save()?;
                edit.write(&text)
            }
        }
    }

    /// Gives each place that was restored, or why it was not. What fails stays in the journal.
    pub fn undo(&mut self) -> Result<Vec<Result<Restored>>> {
        let (done, mut results) = (std::mem::take(&mut self.journal), Vec::new());
        for made in done.edits.into_iter().rev() {
            // A setting that could not be taken out must not be left pointing at nothing.
            if self.journal.edits.iter().any(|it| it.refers_to(&made)) {
                self.journal.edits.insert(0, made);
                continue;
            }
            let result = made
                .undo()
                .map(|()| Restored::File(path::to_native(&made.file)));
            if result.is_err() {
                self.journal.edits.insert(0, made);
            }
            results.push(result);
        }
        for name in done.git_hooks {
            let root = name.as_deref().map(path::to_native);
            if root.as_ref().is_some_and(|it| !it.join(".git").exists()) {
                continue;
            }
            let result = Git::find(root.as_deref()).and_then(|it| hooks::uninstall(&it));
            if result.is_err() {
                self.journal.git_hooks.push(name);
            }
            results.push(result.map(|_| Restored::GitHook(root)));
        }
        if let Some(file) = git_config()
            .filter(|it| done.is_git_config_new && it.metadata().is_ok_and(|it| it.len() == 0))
        {
            files::remove(&file)?;
        }
        if results.iter().all(Result::is_ok) {
            files::remove(&self.folders.data.join(JOURNAL))?;
        } else {
            self.save()?;
        }
        Ok(results)
    }

    fn save(&self) -> Result<()> {
        let _lock = files::lock(&self.folders.data)?;
        files::write(&self.folders.data.join(JOURNAL), &self.journal)
    }
}

pub enum Restored {
    File(PathBuf),
    GitHook(Option<PathBuf>),
}

fn git_config() -> Option<PathBuf> {
    platform::home().map(|it| it.join(".gitconfig"))
}

fn plan_git_hooks(plan: &mut Plan) -> Result<()> {
    let global = Git::find(None)?;
    let mut add = |git: &Git, purpose: &str| {
        if doctor::confirm_hook(git).is_ok() {
            return Ok(());
        }
        if !git.has_config_hooks() {
            hooks::refuse_if_hooks_redirected(git)?;
        }
        plan.steps.push(Step {
            purpose: purpose.to_owned(),
            action: Action::GitHook(git.root.clone()),
        });
        Ok(())
    };
    add(
        &global,
        "Report agent config after each clone, pull and switch",
    )?;
    // An older git gives the hook only to the clones that are made from now on.
    if let Some(root) = programs::enclosing_root().filter(|_| !global.has_config_hooks())
        && let Err(Error { problem, .. }) =
            add(&Git::find(Some(&root))?, "Do the same in this checkout")
    {
        plan.remarks
            .push(format!("This checkout gets no git hook: {problem}."));
    }
    if !global.has_config_hooks() && !plan.steps.is_empty() {
        plan.remarks.push(format!("With git {}, only new clones get the hook. In each other clone that you have, run `trustcheck hook install`.", global.version));
    }
    Ok(())
}
