//! The parts of a detector file about how its agent is started, which `detectors/README.md` describes.

use serde::Deserialize;

/// A flag whose value is a file or a folder that the agent loads.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Flag {
    pub names: Vec<String>,
    /// How to read the file. Of a folder, each file is read so, unless the flag has `opens`.
    pub read: Option<String>,
    pub opens: Option<String>,
    /// The value is `KEY=PATH`, and only a key that ends in one of these names a file.
    #[serde(default)]
    pub keys: Vec<String>,
    /// The agent also tries the value with each of these endings.
    #[serde(default)]
    pub extensions: Vec<String>,
    pub source: String,
}

/// Paths that the agent loads from the main checkout when it starts in a linked worktree.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct FromMainCheckout {
    pub paths: Vec<String>,
    pub when: Condition,
    pub source: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Condition {
    Always,
    /// The path is a folder, and the worktree has none like it.
    WorktreeLacksIt,
    /// The worktree has the folder that holds the path, in its root or on the way to where the agent starts.
    WorktreeHasItsFolder,
}

/// Where the agent keeps the user's own config.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Home {
    /// Below the user's home folder.
    pub folders: Vec<String>,
    /// Each may name another place for the first folder.
    #[serde(default)]
    pub variables: Vec<String>,
    /// The layout of its config there.
    pub opens: Option<String>,
    /// What it writes there as it runs, and its sign-in files. These are not pinned.
    #[serde(default)]
    pub state: Vec<String>,
}

/// A file or folder of the user's own that the agent loads, wherever it is started.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct UserPath {
    /// Below the home folder.
    pub path: Option<String>,
    /// Other places for it, each as `VARIABLE` or `VARIABLE/below/that`.
    #[serde(default)]
    pub moved_by: Vec<String>,
    /// What stands between the paths, if the variable holds several.
    pub separator: Option<char>,
    pub read: Option<String>,
    pub opens: Option<String>,
    /// Sign-in files, transcripts and other state in it, which are not opened even if something names them.
    #[serde(default)]
    pub private: Vec<String>,
    pub source: String,
}

/// The hook in the user's own config that stops a turn in an untrusted checkout.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Alarm {
    /// These two are as for a [`UserPath`].
    pub path: String,
    #[serde(default)]
    pub moved_by: Vec<String>,
    pub form: AlarmForm,
    /// The agent's name for the earliest event at which a hook can stop a turn.
    pub turn_event: String,
    /// Its event for config that changes during a session, if a hook can refuse that.
    pub config_event: Option<String>,
    pub silenced_by: Option<Silencer>,
    /// What the user must know or do besides.
    pub caveat: Option<String>,
    pub source: String,
}

/// The user's own setting that switches all hooks off, and so the alarm too.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Silencer {
    /// A JSON file, by its path from the folder of the alarm's file.
    pub file: String,
    /// Keys, with dots between them.
    pub at: String,
    pub value: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AlarmForm {
    /// A group of hooks in a JSON file. Exit code 2 stops the turn.
    HookGroup,
    /// A JSON file of its own with a flat list of hooks. Only an answer in JSON stops the turn.
    HookList,
    /// A JavaScript plugin.
    Plugin,
}
