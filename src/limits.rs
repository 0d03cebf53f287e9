//! Bounds on what a repository can make us do, each far above real use.

/// A larger file is hashed as a stream but not parsed.
pub const FILE_BYTES: usize = 16 << 20;
/// Text of all pinned files together, which is kept for the review.
pub const TOTAL_TEXT_BYTES: usize = 128 << 20;
/// Once this much is kept, a file that nothing parses is only hashed.
pub const SUPPORTING_TEXT_BYTES: usize = 64 << 20;
/// Text parsed in one check. A file counts once for each way in which it is read, and a slower kind several times.
pub const PARSED_BYTES: usize = 128 << 20;
/// What each value in a config file adds to that count.
pub const BYTES_PER_VALUE: usize = 40;
pub const PATH_BYTES: usize = 16 << 10;
/// Nesting in a config file or a shell command.
pub const NESTING: usize = 64;
/// Values in one config file once aliases are expanded.
pub const NODES: usize = 1_000_000;
/// Imports and inline commands of one form that are followed in one prompt.
pub const MARKS: usize = 100_000;
/// Hooks, servers and other commands in all config together.
pub const COMMANDS_IN_CONFIG: usize = 20_000;
/// Commands, words and the pieces of words in one shell script.
pub const SHELL_WORDS: usize = 500_000;
/// Blocks, functions, wrappers and code in strings inside one another, in one shell script.
pub const SHELL_DEPTH: usize = 128;
/// Commands evaluated for one shell script, counting each call of a function and pass of a loop.
pub const SHELL_STEPS: usize = 300_000;
/// Different sets of arguments, variables and folders with which one script is followed.
pub const CONTEXTS: usize = 256;
/// Files pinned because a script lists their folder.
pub const LISTED_FILES: usize = 500;
/// The same for files that are only read. So many change with everyday work, so none is pinned.
pub const LISTED_FILES_READ: usize = 200;
/// Files and gaps in the closures of all items together.
pub const CLOSURE_ENTRIES: usize = 1_000_000;
/// Links followed for one path; Linux gives up at the same count.
pub const LINK_HOPS: usize = 40;
/// Readings of files, their entries, commands, and scripts in each context, in one check.
pub const NODES_IN_GRAPH: usize = 400_000;
/// Capabilities, commands and remarks in one check.
pub const RECORDS: usize = 400_000;
/// Path look-ups and folder entries visited on behalf of references and links.
pub const LOOKUPS: usize = 10_000_000;
/// Values tracked for one word or variable of a script.
pub const ALTERNATIVES: usize = 128;
/// The bytes of those values together. Text that is joined on past this counts as unknown.
pub const VALUE_BYTES: usize = 64 << 10;
/// Files and folders in one commit or index.
pub const TRACKED_PATHS: usize = 4_000_000;
/// Bytes of `.gitattributes`, counted again for each file that they are matched against.
pub const ATTRIBUTE_BYTES: usize = 512 << 20;
/// One object read from git, which libgit2 holds in memory whole.
pub const OBJECT_BYTES: usize = 1 << 30;
