//! Reads an agent's command line for the folders in which it will work, and the files that it will load.

use std::ffi::OsString;
use std::path::{Path, PathBuf, is_separator};

use percent_encoding::percent_decode_str;

use super::agent_flags::AgentFlag;
use super::{parents, programs};
use crate::detect::Catalog;
use crate::detect::schema::Detector;
use crate::platform;
use crate::tree::path;

const CURRENT_FOLDER: &str = ".";

pub struct AgentCommand<'a> {
    pub agent: Option<&'a Detector>,
    /// Relative ones start from the current folder.
    pub folders: Vec<PathBuf>,
    /// Those that name a file or folder that exists.
    pub flags: Vec<AgentFlag>,
}

impl<'a> AgentCommand<'a> {
    /// The agent need not be the first word, as in `env KEY=value codex`.
    pub fn read(words: &[OsString], catalog: &'a Catalog) -> Self {
        let words: Vec<String> = words
            .iter()
            .map(|word| path::from_os(word).into_owned())
            .collect();
        let named = |word: &str| {
            catalog
                .agents()
                .find(|agent| names_one_of(&agent.commands, word))
        };
        let Some((at, agent)) = words
            .iter()
            .enumerate()
            .find_map(|(at, word)| Some((at, named(word)?)))
        else {
            return Self {
                agent: None,
                folders: vec![CURRENT_FOLDER.into()],
                flags: Vec::new(),
            };
        };
        let arguments = &words[at + 1..];
        if at == 0 && is_call_without_project(agent, &words[at], arguments) {
            return Self {
                agent: Some(agent),
                folders: Vec::new(),
                flags: Vec::new(),
            };
        }
        let mut folders = if names_one_of(&agent.editor_commands, &words[at]) {
            opened_by_editor(agent, arguments)
        } else {
            working_folders(agent, arguments)
        };
        let extra = extra_folders(agent, arguments, &folders);
        // That word may just as well be some other program's argument.
        if at > 0 {
            folders.insert(0, CURRENT_FOLDER.into());
        }
        folders.extend(extra);
        Self {
            agent: Some(agent),
            flags: loading_flags(agent, arguments, &folders),
            folders,
        }
    }
}

/// The arguments must be just those of a known call, since any other word might make the agent do more.
fn is_call_without_project(agent: &Detector, command: &str, arguments: &[String]) -> bool {
    let is_this_call = |call: &String| call.split(' ').eq(arguments);
    !names_one_of(&agent.editor_commands, command)
        && agent.calls_without_project.iter().any(is_this_call)
}

fn loading_flags(agent: &Detector, arguments: &[String], folders: &[PathBuf]) -> Vec<AgentFlag> {
    let mut found = Vec::new();
    for flag in &agent.flags {
        for name in &flag.names {
            for (value, following) in values(arguments, std::slice::from_ref(name)) {
                let mut paths = paths_in(value, &flag.extensions, folders);
                // The flag may take a list, which ends at the first word that is no path.
                for word in following {
                    let more = paths_in(word, &flag.extensions, folders);
                    if word.starts_with('-') || more.is_empty() && !word.starts_with('{') {
                        break;
                    }
                    paths.extend(more);
                }
                for path in paths {
                    let (agent, name) = (agent.id.clone(), name.clone());
                    let used = AgentFlag { agent, name, path };
                    if !found.contains(&used) {
                        found.push(used);
                    }
                }
            }
        }
    }
    found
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
    let mut folders: Vec<PathBuf> = values(arguments, &agent.folder_flags)
        .map(|(value, _)| path::to_native(value))
        .collect();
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

/// A lone file outside any checkout, such as `~/.zshrc`, opens no folder.
fn opened_by_editor(agent: &Detector, arguments: &[String]) -> Vec<PathBuf> {
    let opened = |given: PathBuf| {
        let beside = Path::new(CURRENT_FOLDER).join(given.parent().unwrap_or(&given));
        match given.extension() {
            _ if given.is_dir() => Some(given),
            Some(extension) if extension == "code-workspace" => Some(beside),
            _ => programs::root_around(&beside),
        }
    };
    let given = arguments.iter().flat_map(|word| editor_paths(word));
    may_use_current_folder(agent, arguments)
        .then(|| CURRENT_FOLDER.into())
        .into_iter()
        .chain(given.filter_map(opened))
        .collect()
}

/// The paths that one argument of an editor may open: `PATH`, `PATH:LINE:COLUMN` or an address, also after `--flag=`.
fn editor_paths(word: &str) -> Vec<PathBuf> {
    let value = match word.split_once('=') {
        Some((flag, value)) if flag.starts_with('-') => value,
        _ => word,
    };
    let spelled = path_of_address(value).unwrap_or_else(|| value.to_owned());
    let without_position = match spelled
        .rmatch_indices(':')
        .take_while(|(at, _)| is_position(&spelled[*at..]))
        .last()
    {
        Some((colon, _)) => &spelled[..colon],
        None => &spelled,
    };
    let mut paths = Vec::new();
    for spelling in [word, &spelled, without_position] {
        let file = path::to_native(spelling);
        // An editor also opens a file that is yet to be written.
        let is_new = !spelling.starts_with('-') && file.parent().is_some_and(Path::is_dir);
        if file.exists() || is_new {
            paths.push(file);
        }
    }
    paths
}

fn is_position(text: &str) -> bool {
    text.chars()
        .all(|c| c.is_ascii_digit() || c == ':' || c == '-')
}

/// The path in `file:///PATH`, or in an editor's own `NAME://file/PATH`.
fn path_of_address(address: &str) -> Option<String> {
    let (scheme, rest) = address.split_once(':')?;
    let rest = rest.split(['?', '#']).next()?;
    let (host, encoded) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find('/')?),
        None => ("", rest),
    };
    if !scheme.eq_ignore_ascii_case("file") && host != "file" {
        return None;
    }
    let decoded: Vec<u8> = percent_decode_str(encoded).collect();
    let has_drive = cfg!(windows) && decoded.get(2) == Some(&b':');
    Some(path::from_bytes(&decoded[usize::from(has_drive)..]).into_owned())
}

/// Each value of one of the flags, written `--flag V`, `--flag=V` or `-fV`, with the words that follow it.
fn values<'w>(
    words: &'w [String],
    flags: &[String],
) -> impl Iterator<Item = (&'w str, &'w [String])> {
    let words = &words[..words
        .iter()
        .position(|word| word == "--")
        .unwrap_or(words.len())];
    let value =
        |at: usize, flag: &String| match (words[at].strip_prefix(flag.as_str())?, &words[at + 1..])
        {
            ("", rest) => rest
                .split_first()
                .map(|(value, rest)| (value.as_str(), rest)),
            (joined, rest) => Some((
                joined
                    .strip_prefix('=')
                    .or((flag.len() == 2).then_some(joined))?,
                rest,
            )),
        };
    (0..words.len()).filter_map(move |at| flags.iter().find_map(|flag| value(at, flag)))
}
