//! The words in which the tables say what a member of a library is or does.

/// A module's name, a meaning, and the members that have it with spaces between them. The member
/// `()` is the module itself when it is called, `*` is any member that is not listed, and `=`
/// says that the module is another one under a second name.
pub type Row = (&'static str, Meaning, &'static str);

/// The namespace of the names that need no import. No import can name one in angle brackets.
pub const GLOBALS: &str = "<globals>";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// A module, class or object whose members are listed under this name.
    Namespace(&'static str),
    /// It touches no file and runs no code. What it gives is unknown.
    Harmless,
    /// Harmless, and it only looks at its arguments, so that any of them may be powerful.
    Inspects,
    /// It is not in our tables, so any use is a gap.
    Unlisted,
    /// The modules that are loaded. Adding one is harmless, and taking one out is a gap.
    Registry,
    /// What is stored here is exported.
    Exports,
    Environment,
    /// The list of folders in which modules are looked for.
    ModuleFolders,
    Is(Fact),
    Gives(Gives),
    Does(Effect),
}

/// A value that is known without a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fact {
    Text(&'static str),
    Number,
    OwnFile,
    OwnFolder,
    /// A list that holds the file's own folder.
    OwnFolders,
    OwnPackage,
    OwnModule,
    /// The script that was started.
    EntryFile,
    EntryFolder,
    /// The command line, with this many words before the script's arguments.
    CommandLine(u8),
    /// A part of a package that we do not know.
    Foreign,
}

/// What a function without an effect gives. Most take their first argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gives {
    Same,
    /// Same, also where that is a powerful function.
    Alias,
    AsText,
    /// Something unknown that is made from the arguments.
    Derived,
    Number,
    /// An object whose members are listed under this name.
    Object(&'static str),
    /// The parts of a path joined, where an absolute one starts afresh.
    Joined,
    /// The parts of a path joined, whether or not they are absolute.
    Appended,
    Absolute,
    Relative,
    Parent,
    FileName,
    StemAndExtension,
    ParentAndName,
    Expanded,
    /// Text with the environment variables in it replaced.
    Substituted,
    /// The first argument, with some of its own arguments given.
    Partial,
    Url,
    WorkingFolder,
    Home,
    Temporary,
    /// A file descriptor and a temporary path.
    TemporaryPair,
    Variable,
    Parsed,
    /// An empty set of settings, which its `read` method fills.
    Settings,
    /// The options on the command line.
    Options,
    Words,
    /// A command line that is made of a list of words.
    Line,
    Decoded,
    /// Decoded if the second argument names an encoding such as Base64.
    Bytes,
    Attribute,
    /// The attributes of the argument. Without one, it is a gap.
    Attributes,
    Require,
    ResolvedModule,
    /// A list with the same items in the same order.
    List,
    /// A list with the same items in any order.
    Reordered,
    /// The items of the second argument that pass the first.
    Filtered,
    /// The items of the second argument, each put through the first.
    Mapped,
    /// The items of all arguments.
    Chained,
    AnyItem,
    Enumerated,
    Zipped,
    /// A map with the entries of all arguments.
    Map,
    /// A copy of a list or map.
    Copy,
    /// The lines of the stream that the option `input` holds.
    Lines,
    Keys,
    Values,
    Entries,
    Listing(Listing),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listing {
    /// The names in a folder. In JavaScript, options may ask for more.
    Names,
    /// The paths in a folder.
    Paths,
    /// Objects that have the names in a folder.
    Entries,
    /// The paths that match a pattern.
    Matches,
    /// A folder, its folders and its files, for each folder below.
    Walk,
    Modules,
    /// The modules in a package, and those in its subpackages.
    ModulesBelow,
}

/// A number is the position of the argument that names the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Start(Launch),
    /// Runs text as code in the same language.
    Evaluate,
    RunFile(usize),
    /// Loads a compiled library.
    LoadLibrary(usize),
    Import,
    /// Imports the modules along a dotted name, and gives any object in them.
    ImportObject,
    /// Opens the files that an option of the command line names.
    OpenOption,
    /// Reads or writes, as its mode says.
    Open,
    Read,
    ReadParsed,
    /// Reads each file in a list.
    ReadEach,
    /// Makes a link, through which another name may then reach the file.
    Link,
    /// Unpacks objects, which can run any code.
    Deserialise,
    Copy,
    Write,
    EnvFile,
    ChangeFolder,
    AddModuleFolder,
    SetVariable,
    /// Sends a request and gives the answer.
    Fetch,
    /// Fetches into the file that the second argument names.
    Download,
    Network,
}

/// How a function that starts a program is told which.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Launch {
    /// `f(line, options)`
    Line,
    /// `f([program, arguments], options)`
    List,
    /// `f(program, [arguments], options)`
    ProgramAndList,
    /// `f(program, [name, arguments], environment)`
    ProgramAndNamedList,
    /// `f(program, argument, argument)`
    Words,
    /// `f(program, name, argument)`
    NamedWords,
    /// `f(module, [arguments], options)`
    Module,
}

/// What a method does, on whatever it is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// It gives what this function would if the receiver were its first argument.
    Like(Gives),
    /// It does this to the path that is its receiver.
    OnPath(Effect),
    /// It is taken for this function of a standard module, on a receiver that we cannot identify.
    Suggests(Effect),
    /// It reaches into the interpreter, so any use is a gap.
    Introspects,
    Changes(Change),
    Calls(Callback),
    Trim,
    Split,
    Lines,
    Line,
    /// Python's `separator.join(list)` or JavaScript's `list.join(separator)`.
    Join,
    Format,
    Concat,
    Replace,
    Remove,
    Slice,
    Get,
    Glob,
    RecursiveGlob,
    WithName,
    WithSuffix,
}

/// How a method changes a list or map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Append,
    Extend,
    /// Adds its arguments at some other place than the end.
    Insert,
    Reorder,
    /// Takes an item out and gives it.
    Take,
    /// Sets a key to a value.
    Set,
    Merge,
    /// Reads settings from a file.
    Load,
}

/// What a method passes to the function that it is given, and what it then gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callback {
    /// Passes each item, and gives the results.
    Map,
    FlatMap,
    /// Passes each item, and gives some of them.
    Filter,
    /// Passes each item, and gives one of them.
    Find,
    /// Passes each item, and gives nothing that we follow.
    Visit,
    /// Passes the receiver, and gives the result.
    Then,
    /// Gives the receiver or the result.
    Catch,
    /// Passes parts of the receiver, which is a stream.
    Listen,
}
