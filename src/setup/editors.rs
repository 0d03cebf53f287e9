//! Protection for agents that an editor or a desktop app starts, where no shell wrapper sees them.
//!
//! Claude Code's extension can be told to start its agent through a program, which makes a true gate.
//! Elsewhere the best that can be had is an alarm: a hook in the user's own config that stops the turn.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::edits::json::{Entry, Role};
use super::edits::{Addition, Edit};
use super::programs;
use crate::detect::Catalog;
use crate::detect::launching::{Alarm, AlarmForm};
use crate::detect::schema::Detector;
use crate::formats::shim;
use crate::platform;
use crate::store::{self, Folders};
use crate::tree::path;

/// The hooks and the wrapper are written for a POSIX shell.
pub const IS_AVAILABLE: bool = cfg!(unix);
pub const WRAPPER_SETTING: &str = "claudeCode.claudeProcessWrapper";
/// The editors that run the extension, by the names of their folders of settings.
const EDITORS: [&str; 5] = ["Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf"];
/// Where VS Code keeps the settings of a machine that it reaches by SSH, WSL or a container.
const REMOTE_DATA: &str = ".vscode-server/data";

/// The agents that are installed and can have an alarm.
pub fn agents(catalog: &Catalog) -> Vec<(&Detector, &Alarm)> {
    let home = platform::home().unwrap_or_default();
    let mut found = Vec::new();
    for agent in catalog.agents() {
        let has_folder = agent.home.folders.iter().any(|it| home.join(it).is_dir());
        let has_command = || {
            agent
                .commands
                .iter()
                .any(|it| programs::find_here(it).is_ok_and(|file| file.is_some()))
        };
        found.extend(
            agent
                .alarm
                .as_ref()
                .filter(|_| has_folder || has_command())
                .map(|it| (agent, it)),
        );
    }
    found
}

/// One edit for the usual place, and one for any that a variable names, since an editor may lack that variable.
pub fn alarm(agent: &Detector, alarm: &Alarm, binary: &Path) -> Vec<Edit> {
    let mut files = Vec::from_iter(platform::home().map(|it| it.join(&alarm.path)));
    for (variable, below) in alarm.moved_by.iter().filter_map(|it| it.split_once('/')) {
        files.extend(platform::folder_from_env(variable).map(|it| it.join(below)));
    }
    files.dedup();
    let turn = format!("{} alarm {}", call(binary), agent.id);
    let in_list = |event: &str, value: Value| Entry {
        route: vec!["hooks".to_owned(), event.to_owned()],
        role: Role::InList,
        value,
    };
    let group = |command: &str| json!({"hooks": [{"type": "command", "command": command}]});
    let addition = match alarm.form {
        AlarmForm::HookGroup => {
            let mut entries = vec![in_list(&alarm.turn_event, group(&turn))];
            entries.extend(
                alarm
                    .config_event
                    .iter()
                    .map(|it| in_list(it, group(&format!("{turn} --config-changed")))),
            );
            Addition::Json(entries)
        }
        AlarmForm::HookList => {
            let hooks = json!({"version": 1, "hooks": {&alarm.turn_event: [{"type": "command", "bash": turn}]}});
            Addition::File(format!("{hooks:#}\n"))
        }
        AlarmForm::Plugin => {
            let source =
                include_str!("../../hooks/alarm-plugin.js").replace("@EVENT@", &alarm.turn_event);
            Addition::File(source.replace("\"@COMMAND@\"", &json!(turn).to_string()))
        }
    };
    files
        .into_iter()
        .map(|file| Edit {
            file,
            addition: addition.clone(),
        })
        .collect()
}

/// Whether the user's own settings keep the hook that `edit` adds from running.
pub fn is_silenced(alarm: &Alarm, edit: &Edit) -> bool {
    let Some(silencer) = &alarm.silenced_by else {
        return false;
    };
    let setting = Edit {
        file: edit.file.with_file_name(&silencer.file),
        addition: Addition::Json(vec![Entry {
            route: silencer.at.split('.').map(str::to_owned).collect(),
            role: Role::Setting,
            value: json!(silencer.value),
        }]),
    };
    setting.is_in_effect()
}

pub fn wrapper(folders: &Folders, binary: &Path) -> Edit {
    let source =
        include_str!("../../hooks/claude-wrapper.sh").replace("@TRUSTCHECK@", &call(binary));
    Edit {
        file: folders.config.join("claude-wrapper"),
        addition: Addition::File(source),
    }
}

/// For each editor that is installed, its name and the setting that points it at the wrapper.
pub fn wrapper_settings(wrapper: &Path) -> Vec<(&'static str, Edit)> {
    let mut files: Vec<(&str, PathBuf)> = Vec::new();
    for editor in EDITORS {
        let folder = platform::config_folder().map(|it| it.join(editor).join("User"));
        files.extend(
            folder
                .filter(|it| it.is_dir())
                .map(|it| (editor, it.join("settings.json"))),
        );
    }
    let remote = platform::home()
        .map(|it| it.join(REMOTE_DATA))
        .filter(|it| it.is_dir());
    files.extend(remote.map(|it| ("Code (remote)", it.join("Machine/settings.json"))));
    let entry = Entry {
        route: vec![WRAPPER_SETTING.to_owned()],
        role: Role::Setting,
        value: json!(path::from_native(wrapper)),
    };
    let edit = |file| Edit {
        file,
        addition: Addition::Json(vec![entry.clone()]),
    };
    files
        .into_iter()
        .map(|(editor, file)| (editor, edit(file)))
        .collect()
}

/// The words that start trustcheck with the user's approvals. An editor may lack the variables that
/// say where those are, and a repository's settings may give them other values.
fn call(binary: &Path) -> String {
    let mut words = vec!["/usr/bin/env".to_owned()];
    for name in [
        "HOME",
        "XDG_CONFIG_HOME",
        "XDG_DATA_HOME",
        store::HOME_VARIABLE,
    ] {
        let value = platform::folder_from_env(name).map(|it| shim::quote(&path::from_native(&it)));
        words.extend(value.map(|it| format!("{name}={it}")));
    }
    words.push(shim::quote(&path::from_native(binary)));
    words.join(" ")
}
