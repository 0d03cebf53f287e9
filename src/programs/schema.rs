//! The format of the program table, which `detectors/data/programs/README.md` describes.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::reference::{Language, ToolFiles};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Program {
    /// The names that it goes by, separated by spaces.
    pub names: String,
    /// The commands that it is a subcommand of, separated by commas. Their options apply too.
    pub under: String,
    /// A further row whose options apply.
    pub like: Option<String>,
    /// For each role, the options that have it, separated by spaces.
    pub options: BTreeMap<Role, String>,
    /// The role of an option that is not listed. Without one, such an option is a gap.
    pub other_options: Option<Role>,
    /// The role of each operand in turn. The last is that of all the rest.
    pub operands: Vec<Role>,
    /// The role of the last operand, if there are several.
    pub last_operand: Option<Role>,
    /// The subcommand that it runs when it is given no operand.
    pub default_subcommand: Option<String>,
    /// Words such as `NAME=value` before its operands set variables.
    pub assignments: bool,
    /// Its options are whole words in any letter case, as on Windows.
    pub ignores_case: bool,
    /// The language of the code and the scripts that it is given.
    pub language: Option<Language>,
    pub filter: Option<Filter>,
    pub special: Option<Special>,
    pub prints: Prints,
    /// Why it may use more than its arguments say.
    pub gap: Option<Openness>,
    pub files: Option<ToolFiles>,
    /// Like `files`, unless an option in the role `no-project` is given.
    pub project_files: Option<ToolFiles>,
    /// The package scripts that it runs by itself.
    pub scripts: Vec<String>,
    /// It puts `node_modules/.bin` on the search path.
    pub local_programs: bool,
    /// Where its packages come from.
    pub fetches: Option<Registry>,
    /// It takes the project's own copy of a package if there is one.
    pub prefers_installed: bool,
    /// It installs the packages that a Python script declares, if its command is one.
    pub inline_dependencies: bool,
    pub network: bool,
    pub installs: bool,
    /// Command lines, each with the roles that the parser must find in it.
    pub examples: Vec<[String; 2]>,
}

/// What an option or an operand is to its program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    // Options without a value.
    Flag,
    /// Any value is joined to it, as in `-i.bak`.
    Attached,
    /// The same, and the program changes the files that it reads.
    InPlace,
    /// The program only prints something about itself.
    Stop,
    /// The program reads whole folders, and the working folder if it is given none.
    Recursive,
    /// What the program prints is not what its row says.
    ChangesOutput,
    /// The program prints only names or counts, so its row's gap does not apply.
    NamesOnly,
    RunsProject,
    ReadsProject,
    /// The first operand is code rather than a script, as after `sh -c`.
    CodeFollows,
    /// The first operand is a Python module rather than a command.
    ModuleFollows,
    /// The command is a Python script whatever its name, and the project is left alone.
    ScriptFollows,
    /// The code comes from standard input, and every operand is an argument.
    CodeOnInput,
    AllWorkspaces,
    /// The program leaves the project's own files alone.
    NoProject,
    /// Nothing is fetched.
    Offline,
    /// A package is fetched without a question.
    Confirms,
    PrintsRoot,
    /// An option that the row does not list, or lists as one that we do not follow.
    Unknown,

    // Values that lead to no file.
    Text,
    /// The option takes a name and then some text.
    TextPair,
    Pattern,
    Assignment,
    /// The text that `xargs` replaces.
    Placeholder,
    /// An exact version, so that no name is fetched blindly.
    Version,

    // Files and folders.
    Reads,
    /// The option takes a name and then a file that is read.
    NamedFile,
    PatternFile,
    /// A file that `xargs` takes its words from.
    WordFile,
    /// A file or a folder that is read whole.
    Copies,
    Writes,
    /// Only its name, or the names in it, are looked at.
    Lists,
    /// Source that is formatted, checked or compiled. It does not run, and stays unpinned.
    Inspects,
    /// A file that may be read or run.
    Operand,
    /// `REVISION:PATH`.
    Revision,
    /// Data to send, which is a file after `@`.
    Upload,
    /// A list of paths, as a class path is.
    PathList,
    /// A folder or file of ours that a container sees.
    Mount,
    Folder,
    EnvFile,
    Workspace,
    RecipeFile,
    /// One of git's settings, as `key=value` or followed by its value.
    GitSetting,

    // Things that run.
    /// This word and all that follow are a command.
    Command,
    /// The same, and its program is a package unless an option names one.
    PackageCommand,
    /// This word and all that follow are joined into a command line.
    JoinedLine,
    CommandLine,
    Script,
    Code,
    /// The same, and every later word is an argument.
    FinalCode,
    Module,
    Preload,
    ModuleFolder,
    /// A program in the row's filter language, or a file that holds one.
    Filter,
    FilterFile,
    /// Every file in this folder is run.
    RunsFolder,
    PackageScript,
    /// A package script, or failing that an installed program. Later words are its arguments.
    ScriptOrProgram,
    MiseTask,
    Package,
    /// A package that is fetched beside the main one.
    ExtraPackage,
    /// A container image. Later words are its arguments.
    Image,
    /// It is handed to the script or the task.
    Argument,
}

impl Role {
    pub fn takes_value(self) -> bool {
        self > Self::Unknown
    }

    /// Whether the words that follow are no longer the program's own.
    pub fn ends_options(self) -> bool {
        use Role::*;
        matches!(
            self,
            Command
                | PackageCommand
                | JoinedLine
                | Script
                | FinalCode
                | Module
                | ScriptOrProgram
                | Image
        )
    }

    /// Whether an option of this role makes the first operand unnecessary, as in `grep -e`.
    pub fn replaces(self, operand: Self) -> bool {
        match operand {
            Self::Pattern => matches!(self, Self::Pattern | Self::PatternFile),
            Self::Filter => matches!(self, Self::Filter | Self::FilterFile),
            Self::Script => matches!(self, Self::Code | Self::CodeOnInput | Self::PackageScript),
            _ => false,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Prints {
    #[default]
    Unknown,
    Nothing,
    Number,
    /// Its operands, on one line.
    Operands,
    /// Its files, or else its input, unchanged.
    Content,
    /// Some of the lines of those.
    Lines,
    /// Something that it makes from those.
    Part,
    /// The folder of its operand.
    Parent,
    /// The last name in its operand.
    Name,
    /// The absolute path of its operand.
    Path,
    /// The names in the folders that it is given.
    Listing,
    /// The paths at and below its operands.
    Paths,
    Temporary,
}

/// Why a program may use files that its arguments do not name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Openness {
    RunsProject,
    ReadsProject,
    /// It installs or runs packages.
    Package,
    Unknown,
}

/// The small languages in which a program is given what to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Filter {
    Awk,
    Sed,
    Jq,
}

/// Programs whose arguments need code of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Special {
    Find,
    Xargs,
    Make,
    Just,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Registry {
    Npm,
    Python,
    Images,
    /// Go modules, crates, plugins and documents.
    Any,
}
