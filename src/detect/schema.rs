//! The detector file format, which `detectors/README.md` describes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::launching::{Alarm, Flag, FromMainCheckout, Home, UserPath};
use super::vocabulary::{Kind, Severity, When};
use crate::formats::prose::Syntax;
use crate::reference::Language;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Detector {
    pub id: String,
    pub name: String,
    pub version: String,
    pub evidence: Evidence,
    /// The names under which the agent is started.
    #[serde(default)]
    pub commands: Vec<String>,
    /// The packages that hold the command, as `npx` or `uvx` would be given them.
    #[serde(default)]
    pub packages: Vec<String>,
    /// Those of the commands that start an editor, which opens the files and folders that it is given.
    #[serde(default)]
    pub editor_commands: Vec<String>,
    /// Whole lists of arguments, such as `--version`, with which nothing of a project takes effect.
    #[serde(default)]
    pub calls_without_project: Vec<String>,
    /// Flags whose value is the folder in which the agent works, in place of the current one.
    #[serde(default)]
    pub folder_flags: Vec<String>,
    /// Flags that name folders from which it may load config, besides the one in which it works.
    #[serde(default)]
    pub extra_folder_flags: Vec<String>,
    /// It takes the folder as a plain argument.
    #[serde(default)]
    pub folder_operand: bool,
    /// The paths that it also looks for above a repository's root. Where that is not known, any of its paths may be.
    pub reads_above: Option<Vec<String>>,
    /// Files that it makes as it starts, if their folder is there. It fails if that folder is read-only.
    #[serde(default)]
    pub makes_at_start: Vec<String>,
    /// It is a tool that every agent runs, so its files matter whichever agent is asked about.
    #[serde(default)]
    pub used_by_every_agent: bool,
    /// The conformance suite checks that all which it loads is put down to it. A launch of it then
    /// asks only about that.
    #[serde(default)]
    pub attribution_checked: bool,
    /// Variables that it sets for the commands that its model runs.
    #[serde(default)]
    pub session_variables: Vec<String>,
    /// Any link into a home folder's dot files counts as its file, whatever the link's name.
    #[serde(default)]
    pub follows_links_home: bool,
    /// Only its start-up commands run on the host.
    #[serde(default)]
    pub runs_in_container: bool,
    #[serde(default)]
    pub project_variables: Vec<String>,
    #[serde(default)]
    pub plugin_variables: Vec<String>,
    #[serde(default)]
    pub folder_variables: Vec<String>,
    /// Variables that name a file which hooks may write, and which the agent sources before later commands.
    #[serde(default)]
    pub session_file_variables: Vec<String>,
    #[serde(default, rename = "file")]
    pub rows: Vec<Row>,
    #[serde(default, rename = "reader")]
    pub readers: BTreeMap<String, Reader>,
    #[serde(default, rename = "variable")]
    pub variables: Vec<Variable>,
    #[serde(default, rename = "bypass")]
    pub bypasses: Vec<Bypass>,
    #[serde(default, rename = "flag")]
    pub flags: Vec<Flag>,
    #[serde(default)]
    pub from_main_checkout: Vec<FromMainCheckout>,
    #[serde(default)]
    pub home: Home,
    #[serde(default, rename = "user")]
    pub user_paths: Vec<UserPath>,
    pub alarm: Option<Alarm>,
}

impl Detector {
    /// Its id, if it is certain what it loads. A question can then be about that alone.
    pub fn id_if_attributed(&self) -> Option<String> {
        self.attribution_checked.then(|| self.id.clone())
    }

    /// Each use of a reader's or a layout's name.
    pub fn references(&self) -> impl Iterator<Item = (Option<&str>, Option<&str>)> {
        let keys = self
            .readers
            .values()
            .flat_map(|reader| &reader.keys)
            .map(|key| (&key.read, &key.opens));
        let rows = self.rows.iter().map(|row| (&row.read, &row.opens));
        let uses = rows
            .chain(keys)
            .chain(self.variables.iter().map(|row| (&row.read, &row.opens)))
            .chain(self.user_paths.iter().map(|row| (&row.read, &row.opens)))
            .chain(self.flags.iter().map(|row| (&row.read, &row.opens)));
        let included = self.readers.values().flat_map(|reader| &reader.include);
        let prefixed = self
            .readers
            .values()
            .flat_map(|reader| &reader.keys)
            .flat_map(|key| key.prefixes.values());
        uses.map(|(read, opens)| (read.as_deref(), opens.as_deref()))
            .chain(
                included
                    .chain(prefixed)
                    .map(|name| (Some(name.as_str()), None)),
            )
            .chain([(None, self.home.opens.as_deref())])
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    Observed,
    Source,
    Docs,
    Unverified,
    /// No agent in particular: its rows apply where no other detector reads the file.
    Shape,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Row {
    pub paths: Vec<String>,
    #[serde(default)]
    pub except: Vec<String>,
    pub read: Option<String>,
    /// The layout that applies to a matched folder, or to the folder in which a matched file's pattern starts.
    pub opens: Option<String>,
    /// The layout that this row belongs to.
    pub within: Option<String>,
    /// The agent loads it only once someone installs it, or a setting names it.
    #[serde(default)]
    pub shipped: bool,
    pub source: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Reader {
    pub format: Format,
    /// The capability that the file is by being there.
    pub kind: Option<Kind>,
    pub when: Option<When>,
    #[serde(default)]
    pub syntax: Vec<Syntax>,
    /// Keys without which the file is not this kind of file, and is left unpinned.
    #[serde(default)]
    pub requires: Vec<String>,
    /// A web address under one of its endpoint keys does in place of the required keys.
    #[serde(default)]
    pub or_address: bool,
    /// For a name that pages of documentation have too: what tells the agent's file from a page.
    pub in_docs_needs: Option<Signs>,
    /// The agent replaces variables as text in every value. These are the env files that it takes them from.
    #[serde(default)]
    pub fills_from: Vec<String>,
    /// Keys with which a file that is otherwise pinned in part is pinned whole.
    #[serde(default)]
    pub whole_with: Vec<String>,
    /// In a file that is pinned in part, a key that is empty or false is as good as absent.
    #[serde(default)]
    pub skips_empty: bool,
    /// Readers whose keys apply too.
    #[serde(default)]
    pub include: Vec<String>,
    #[serde(default)]
    pub keys: Vec<Key>,
    #[serde(default)]
    pub other_keys: OtherKeys,
}

/// Any one of these is enough.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Signs {
    /// A path in the root that shows that the project uses the agent.
    pub path: String,
    /// Keys in the file's front matter.
    pub front_matter: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    Json,
    Yaml,
    Toml,
    /// JSON, YAML or TOML, by the file's extension.
    Data,
    /// Text with optional front matter.
    Markdown,
    Text,
    Dotenv,
    /// `key = value` lines.
    Ini,
    /// Calls such as `rule(...)`: each function is a key, and its arguments are the value.
    Starlark,
    /// A program that is shipped minified, as a package manager is.
    Bundle,
    /// A shell script whose exported variables reach the agent.
    Profile,
    /// A program; its first line or extension tells the language.
    Script,
    /// A file that marks a git folder, and is not pinned itself.
    GitFolder,
    GitConfig,
    GitHook,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OtherKeys {
    /// List them all, as commands or endpoints where they look like one.
    #[default]
    List,
    /// List only those that look like a command.
    Commands,
    Ignore,
    /// Neither list nor pin them.
    Unpinned,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Key {
    pub at: Vec<String>,
    pub is: Shape,
    pub when: Option<When>,
    /// Values at which an approval drops a safeguard.
    #[serde(default)]
    pub off: Vec<String>,
    /// Each of an approval's values allows something, so to lose one or all of them is harmless.
    #[serde(default)]
    pub grants: bool,
    /// An approval's values, or the keys of its map, are patterns of the commands that it allows.
    pub commands: Option<Matching>,
    /// The shell tools, if those patterns are written as `Tool(pattern)`.
    #[serde(default)]
    pub tools: Vec<String>,
    pub severity: Option<Severity>,
    /// Values at which an unrelated key is pinned after all.
    #[serde(default)]
    pub unless: Vec<String>,
    /// An unrelated key is that only if it is a map with these entries. It may then lie below a key that is pinned.
    #[serde(default)]
    pub having: BTreeMap<String, String>,
    /// The words that come before a command's value, when that is only a task's name.
    pub runner: Option<String>,
    pub read: Option<String>,
    pub opens: Option<String>,
    pub from: Option<Base>,
    /// The starts that mark a value as a local path, such as `skill://`, each with the reader for its files.
    #[serde(default)]
    pub prefixes: BTreeMap<String, String>,
    /// The language of a server's code.
    pub language: Option<Language>,
}

/// How an agent holds a command line against a pattern that allows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Matching {
    /// The whole line must fit, and `*` stands for any text.
    Glob,
    /// The line must start with these words.
    Prefix,
    Regex,
    /// The same as a prefix, written as the arguments of a call in Starlark.
    PrefixRule,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    Hooks,
    Servers,
    /// The source text of a server.
    ServerCode,
    /// A command line, a list of words, or a map with `command` and `args`.
    Command,
    /// A list or map of commands.
    Commands,
    Env,
    Endpoint,
    Approval,
    /// A permission rule written as a record: what is decided, and for which tool and arguments.
    Grant,
    /// A credential, or with a leading `!` the command that prints one.
    Credential,
    Setting,
    Prompt,
    /// Files, folders or globs to load.
    Path,
    /// A value that may or may not name a file. If it does, the file is pinned.
    Mention,
    /// A folder that the agent is given; nothing in it is pinned for that.
    Folder,
    /// Folders that go on `PATH`.
    SearchPath,
    /// A name that is looked for in every folder.
    FileName,
    /// Code to load: a path, or else a package to fetch.
    Plugin,
    /// The entries of a marketplace.
    PluginList,
    /// Editor tasks, some of which start by themselves.
    Tasks,
    /// A value that another reader reads.
    Section,
    /// A flag that makes the agent load more files.
    Switch,
    /// Pinned, but not shown.
    Ignore,
    /// Neither pinned nor shown.
    Unrelated,
}

/// What a relative path starts from. Without one, each is tried.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Base {
    Project,
    File,
    Plugin,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Variable {
    pub names: Vec<String>,
    /// The values at which it has the effect; without any, every value does.
    #[serde(default)]
    pub values: Vec<String>,
    pub effect: Effect,
    pub severity: Severity,
    /// How to read the file that the value names, or the files in the folder that it names.
    pub read: Option<String>,
    pub opens: Option<String>,
    pub source: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    /// Sends traffic elsewhere.
    Endpoint,
    /// Is a command line.
    Command,
    /// Makes a program load code.
    Loader,
    /// Lists folders in which programs are looked for.
    SearchPath,
    /// Moves or replaces config or the prompt.
    Config,
    /// Like `Config`, but what the value names is not loaded whole.
    Folder,
    /// Drops a safeguard.
    Safeguard,
    /// Changes whose account is used. The value is a credential and stays hidden.
    Credential,
    /// Changes whose account is used, by naming it.
    Identity,
}

/// A flag that turns off an agent's approvals or its sandbox.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Bypass {
    pub flags: Vec<String>,
    /// The values at which it has that effect; without any, the flag alone has it.
    #[serde(default)]
    pub values: Vec<String>,
    /// The programs that take it, if not the detector's own commands.
    #[serde(default)]
    pub commands: Vec<String>,
    pub example: String,
    pub source: String,
}

/// What the rules need to know of the detectors, so that no rule names an agent.
#[derive(Clone, Default)]
pub struct AgentFacts {
    /// Each with its `commands` filled in.
    pub bypasses: Vec<Bypass>,
    /// The ids of the detectors that have `runs-in-container`.
    pub in_container: Vec<String>,
}

impl AgentFacts {
    pub fn of(detectors: &[Detector]) -> Self {
        let mut facts = Self::default();
        for detector in detectors {
            if detector.runs_in_container {
                facts.in_container.push(detector.id.clone());
            }
            for mut bypass in detector.bypasses.iter().cloned() {
                if bypass.commands.is_empty() {
                    bypass.commands = detector.commands.clone();
                }
                facts.bypasses.push(bypass);
            }
        }
        facts
    }
}
