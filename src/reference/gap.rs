//! What a script or a command may use that no hash covers.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Gap {
    pub file: String,
    pub line: u32,
    pub cause: Cause,
}

/// Why something could not be followed. The text in each is a short quote from the repository,
/// unless its comment says otherwise.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cause {
    /// A tool builds, tests or runs the project's own code.
    RunsProject(String),
    /// The file is a compiled program.
    Compiled,
    /// The file could not be read in full, for this reason of ours.
    Unparsed(String),
    /// It runs or loads code whose name or text is known only at run time.
    ComputedCode(String),
    /// It runs something that lies outside the root.
    RunsOutside(String),
    /// A setting or an import names this place outside the root.
    LoadsOutside(String),
    /// The file is a link to this place outside the root.
    LinksOutside(String),
    /// It runs this file, which it also writes.
    Generated(String),
    /// It installs or imports packages.
    Package(String),
    /// It starts a package's program.
    PackageProgram(String),
    /// It passes a limit of ours. The text says what there is too much of, as in "nested shells".
    Limit(&'static str),
    /// It starts a program that is not in our table.
    UnknownProgram(String),
    /// It uses an option, a function or a construct that we do not understand.
    UnknownForm(String),
    /// It does something whose effect we do not work out. The text is ours, and starts with a verb.
    NotFollowed(&'static str),
    /// Its shell code has a syntax error, or syntax of a shell that we do not know.
    UnknownSyntax,
    /// It is written in a language that is only skimmed. The text is that language's name.
    SkimmedLanguage(&'static str),
    /// A script that waits to be asked for starts this file, which is left unpinned on purpose.
    OnRequest(String),
    /// The file is a script in a skill's folder, and nothing says when or how it is run.
    UnnamedScript,
    /// It reads a file whose name is known only at run time.
    ComputedRead(String),
    /// It reads source, or other files that change with everyday work and are left unpinned.
    ReadsProject(String),
}

impl Cause {
    /// Lower for a cause that tells the reader more.
    pub fn rank(&self) -> u8 {
        match self {
            Self::RunsProject(_) | Self::Compiled | Self::Unparsed(_) => 0,
            Self::ComputedCode(_) | Self::Generated(_) | Self::Limit(_) => 2,
            Self::SkimmedLanguage(_) => 1,
            Self::RunsOutside(_) | Self::LoadsOutside(_) | Self::LinksOutside(_) => 3,
            Self::Package(_) | Self::PackageProgram(_) => 4,
            Self::UnknownProgram(_)
            | Self::UnknownForm(_)
            | Self::NotFollowed(_)
            | Self::UnknownSyntax => 5,
            Self::OnRequest(_) | Self::UnnamedScript => 6,
            Self::ComputedRead(_) | Self::ReadsProject(_) => 7,
        }
    }
}

/// Completes a sentence that starts with the file's name.
impl fmt::Display for Cause {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RunsProject(tool) => write!(out, "runs the project's own code through `{tool}`"),
            Self::Compiled => write!(out, "is a compiled program"),
            Self::Unparsed(reason) => write!(out, "could not be read in full ({reason})"),
            Self::ComputedCode(name) => {
                write!(out, "runs `{name}`, which is known only at run time")
            }
            Self::RunsOutside(place) => write!(out, "runs `{place}`, outside the repository"),
            Self::LoadsOutside(place) => write!(out, "loads `{place}`, outside the repository"),
            Self::LinksOutside(place) => write!(out, "links to `{place}`, outside the repository"),
            Self::Generated(file) => write!(out, "writes `{file}`, which may then be run"),
            Self::Package(name) => write!(out, "uses `{name}`, which is installed or fetched"),
            Self::PackageProgram(name) => {
                write!(out, "starts `{name}`, which is installed or fetched")
            }
            Self::Limit(what) => write!(out, "has more {what} than are followed"),
            Self::UnknownProgram(name) => {
                write!(out, "starts `{name}`, which may load any file")
            }
            Self::UnknownForm(form) => write!(out, "uses `{form}`, which is not followed"),
            Self::NotFollowed(what) => write!(out, "{what}, which is not followed"),
            Self::UnknownSyntax => write!(out, "has shell syntax that is not understood"),
            Self::SkimmedLanguage(name) => {
                write!(out, "is written in {name}, which is only skimmed")
            }
            Self::OnRequest(file) => {
                write!(out, "goes on to use `{file}`, which is left unpinned")
            }
            Self::UnnamedScript => write!(
                out,
                "is not named by its skill, so what it uses is not followed"
            ),
            Self::ComputedRead(name) => {
                write!(out, "reads `{name}`, which is known only at run time")
            }
            Self::ReadsProject(what) => {
                write!(out, "reads project files that are not pinned (`{what}`)")
            }
        }
    }
}
