//! Reads an agent's command line for the folders in which it will work, and the files that it will load.

use std::ffi::OsString;
use std::path::{Path, PathBuf, is_separator};

use super::flags::AgentFlag;
use super::{editor_arguments, parents};
use crate::detect::Catalog;
use crate::detect::launching::Flag;
use crate::detect::schema::Detector;
use crate::platform;
use crate::setup::programs;
use crate::tree::path;

const CURRENT_FOLDER: &str = ".";

/// With these, `env`, `sudo` and package managers start the rest of the command in another folder.
const WRAPPER_FOLDER_FLAGS: [&str; 6] = ["-C", "-D", "--chdir", "--cwd", "--dir", "--directory"];

#[derive(Default)]
pub struct AgentCommand<'a> {
    /// The program, as the user named it.
    pub name: String,
    pub agent: Option<&'a Detector>,
    /// The agent is the program itself, and not a word among another program's arguments.
    pub is_direct: bool,
    /// It opens a window, which outlives the command.
    pub is_editor: bool,
    /// The current folder when the command was read.
    pub started_in: PathBuf,
    /// Relative ones start from the current folder.
    pub folders: Vec<PathBuf>,
    /// Those that name a file or folder that exists.
    pub flags: Vec<AgentFlag>,
    /// What an editor is told to open on another machine.
    pub remote: Vec<PathBuf>,
}

impl<'a> AgentCommand<'a> {
    pub fn read(words: &[OsString], catalog: &'a Catalog) -> Self {
        let words: Vec<String> = words
            .iter()
            .map(|word| path::from_os(word).into_owned())
            .collect();
        let named = |word: &str| catalog.agents().find(|agent| is_named_by(agent, word));
        let mut call = Self {
            name: words.first().cloned().unwrap_or_default(),
            started_in: platform::real_path(Path::new(CURRENT_FOLDER)).unwrap_or_default(),
            ..Self::default()
        };
        if let Some((command, arguments)) = words.split_first()
            && let Some(agent) = named(command)
        {
            (call.agent, call.is_direct) = (Some(agent), true);
            if !is_call_without_project(agent, command, arguments) {
                call.add_agent(agent, command, arguments);
            }
            return call;
        }
        // In `env KEY=value codex` the agent is a later word. Any such word may just as well be an
        // argument of the first program, so each counts, and so does the current folder.
        call.folders.push(CURRENT_FOLDER.into());
        for (at, word) in words.iter().enumerate() {
            let Some(agent) = named(word) else {
                continue;
            };
            for (value, _) in values(&words[..at], &WRAPPER_FOLDER_FLAGS) {
                let folder = path::to_native(value);
                if folder.is_dir() {
                    call.folders.push(folder);
                }
            }
            call.agent.get_or_insert(agent);
            call.add_agent(agent, word, &words[at + 1..]);
        }
        call
    }

    fn add_agent(&mut self, agent: &Detector, command: &str, arguments: &[String]) {
        if names_one_of(&agent.editor_commands, command) {
            self.is_editor = true;
            if may_use_current_folder(agent, arguments) {
                self.folders.push(CURRENT_FOLDER.into());
            }
            self.folders
                .extend(editor_arguments::opened_folders(arguments));
            self.remote
                .extend(editor_arguments::remote_addresses(arguments));
        } else {
            self.folders.extend(working_folders(agent, arguments));
        }
        self.folders
            .extend(extra_folders(agent, arguments, &self.folders));
        for flag in &agent.flags {
            for name in &flag.names {
                for path in loaded_paths(flag, name, arguments, &self.folders) {
                    let (agent, name) = (agent.id.clone(), name.clone());
                    let used = AgentFlag { agent, name, path };
                    if !self.flags.contains(&used) {
                        self.flags.push(used);
                    }
                }
            }
        }
    }
}

/// By its command, or by its package as `npx` and `uvx` take it, or by a file in that package.
fn is_named_by(agent: &Detector, word: &str) -> bool {
    let without_version = match word.rfind('@').or(word.find("==")) {
        Some(at) if at > 0 && !word[at..].contains('/') => &word[..at],
        _ => word,
    };
    let parts = format!("/{}/", without_version.replace(['\\', ':'], "/"));
    let is_package = |package: &String| parts.contains(&format!("/{package}/"));
    names_one_of(&agent.commands, without_version) || agent.packages.iter().any(is_package)
}

/// The arguments must be just those of a known call, since any other word might make the agent do more.
fn is_call_without_project(agent: &Detector, command: &str, arguments: &[String]) -> bool {
    let is_this_call = |call: &String| call.split(' ').eq(arguments);
    !names_one_of(&agent.editor_commands, command)
        && agent.calls_without_project.iter().any(is_this_call)
}

/// The paths that the arguments give to one name of a flag.
fn loaded_paths(
    flag: &Flag,
    name: &str,
    arguments: &[String],
    folders: &[PathBuf],
) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for (value, following) in values(arguments, &[name]) {
        if !flag.keys.is_empty() {
            if let Some((key, path)) = value.split_once('=')
                && flag.keys.iter().any(|known| key.trim().ends_with(known))
            {
                let unquoted = path.trim().trim_matches(['"', '\'']);
                paths.extend(paths_in(unquoted, &flag.extensions, folders));
            }
            continue;
        }
        paths.extend(paths_in(value, &flag.extensions, folders));
        // The flag may take a list, which ends at the first word that is no path.
        for word in following {
            let more = paths_in(word, &flag.extensions, folders);
            if word.starts_with('-') || more.is_empty() && !word.starts_with('{') {
                break;
            }
            paths.extend(more);
        }
    }
    paths
}

/// The existing paths that a flag's value may mean. Agents take lists with commas, `@FILE` and `~/FILE`.
fn paths_in(value: &str, extensions: &[String], folders: &[PathBuf]) -> Vec<PathBuf> {
    let mut spellings = vec![value];
    spellings.extend(value.split(',').map(str::trim));
    spellings.extend(value.strip_prefix('@'));
    let mut paths = Vec::new();
    for spelling in spellings.into_iter().filter(|it| !it.is_empty()) {
        let written = path::to_native(spelling);
        if let (Some(rest), Some(home)) = (spelling.strip_prefix("~/"), std::env::home_dir()) {
            paths.push(home.join(path::to_native(rest)));
        }
        // Another flag may have moved the agent before it looks.
        for folder in folders.iter().filter(|it| *it != Path::new(CURRENT_FOLDER)) {
            paths.push(folder.join(&written));
        }
        paths.extend(extensions.iter().map(|it| written.with_added_extension(it)));
        paths.push(written);
    }
    paths.retain(|path| path.symlink_metadata().is_ok());
    paths
}

fn names_one_of(commands: &[String], word: &str) -> bool {
    let name = Path::new(word).file_stem().unwrap_or_default();
    commands
        .iter()
        .any(|command| name.eq_ignore_ascii_case(command))
}

fn working_folders(agent: &Detector, arguments: &[String]) -> Vec<PathBuf> {
    // After `--` a flag is only text, unless that `--` was itself some flag's value.
    let dashes = arguments.iter().position(|word| word == "--");
    let (options, after_dashes) = arguments.split_at(dashes.unwrap_or(arguments.len()));
    let named_in = |words: &[String]| -> Vec<PathBuf> {
        let found = values(words, &agent.folder_flags).into_iter();
        found.map(|(value, _)| path::to_native(value)).collect()
    };
    let mut folders = named_in(options);
    let mut operands: Vec<PathBuf> = Vec::new();
    if agent.folder_operand {
        operands.extend(arguments.iter().map(|word| path::to_native(word)));
    }
    // Any but the first may as well be some flag's value, and then the agent stays where it is.
    let is_moved = operands.first().is_some_and(|first| first.is_dir())
        && !may_use_current_folder(agent, arguments);
    if folders.is_empty() && !is_moved {
        folders.push(CURRENT_FOLDER.into());
    }
    if options.last().is_some_and(|word| word.starts_with('-')) {
        operands.extend(named_in(after_dashes));
    }
    folders.extend(operands.into_iter().filter(|operand| operand.is_dir()));
    folders
}

/// Whether the current folder needs a check although the arguments seem to name another. A bare word may be a
/// subcommand, and a repository could hold a folder of that name to draw the check away.
fn may_use_current_folder(agent: &Detector, arguments: &[String]) -> bool {
    let is_path = |word: &String| {
        !word.starts_with('-')
            && (word.starts_with('.') || word.contains(is_separator))
            && path::to_native(word).exists()
    };
    let is_home = platform::real_home()
        .is_some_and(|home| programs::is_same_file(&home, Path::new(CURRENT_FOLDER)));
    let has_config =
        || !is_home && parents::fixed_paths(agent).any(|name| Path::new(&name).exists());
    !arguments.first().is_some_and(is_path)
        && (programs::enclosing_root().is_some() || has_config())
}

/// Such a flag may take a list, and a relative path may start from where another flag has moved the agent.
fn extra_folders(
    agent: &Detector,
    arguments: &[String],
    working_folders: &[PathBuf],
) -> Vec<PathBuf> {
    let possible_folders = |word: &str| -> Vec<PathBuf> {
        let (written, starts) = (
            path::to_native(word),
            working_folders
                .iter()
                .filter(|start| *start != Path::new(CURRENT_FOLDER)),
        );
        starts
            .map(|start| start.join(&written))
            .chain([written.clone()])
            .filter(|folder| folder.is_dir())
            .collect()
    };
    let mut folders = Vec::new();
    for (value, following) in values(arguments, &agent.extra_folder_flags) {
        folders.extend(
            std::iter::once(value)
                .chain(value.split(',').map(str::trim))
                .flat_map(possible_folders),
        );
        folders.extend(
            following
                .iter()
                .map(|word| possible_folders(word))
                .take_while(|found| !found.is_empty())
                .flatten(),
        );
    }
    folders
}

/// Each value of one of the flags, written `--flag V`, `--flag=V` or `-fV`, with the words that follow it.
fn values<'w>(words: &'w [String], flags: &[impl AsRef<str>]) -> Vec<(&'w str, &'w [String])> {
    let mut found = Vec::new();
    for (at, word) in words.iter().enumerate() {
        let following = &words[at + 1..];
        for flag in flags.iter().map(AsRef::as_ref) {
            let Some(rest) = word.strip_prefix(flag) else {
                continue;
            };
            if rest.is_empty() {
                if let Some((value, following)) = following.split_first() {
                    found.push((value.as_str(), following));
                }
            } else if let Some(value) = rest.strip_prefix('=') {
                found.push((value, following));
            } else if flag.len() == 2 {
                found.push((rest, following));
            }
        }
    }
    found
}
