//! What a path's spelling says of the file.

use super::{Piece, Template};
use crate::tree::path;

/// The temporary file that hooks may write, and that their agent sources before each later command.
pub fn session_file() -> Template {
    Template::of(Piece::Temporary).with_text("/session-env.sh")
}

/// A manifest or lock file, which changes with every dependency.
pub fn is_package_list(file: &str) -> bool {
    const MANIFESTS: [&str; 7] = [
        "package.json",
        "Cargo.toml",
        "pyproject.toml",
        "go.mod",
        "go.sum",
        "Gemfile",
        "composer.json",
    ];
    const LOCK_ENDINGS: [&str; 3] = [".lock", "-lock.json", "-lock.yaml"];
    MANIFESTS.contains(&path::name(file)) || LOCK_ENDINGS.iter().any(|end| file.ends_with(end))
}

/// A program's source, other than a shell script.
pub fn is_source_name(file: &str) -> bool {
    let extensions = "c cc cpp cs css go h hpp java js jsx kt mjs php py rb rs swift ts tsx vue";
    let extension = path::extension(file);
    extensions.split(' ').any(|known| known == extension)
}

/// Source, or a script of any kind.
pub fn is_code_name(file: &str) -> bool {
    let scripts = "sh bash zsh fish ps1 cmd bat cjs mts cts pl lua";
    is_source_name(file)
        || scripts
            .split(' ')
            .any(|known| known == path::extension(file))
}

pub fn is_prose_name(file: &str) -> bool {
    matches!(path::extension(file).as_str(), "md" | "mdc" | "txt")
}

/// Whether a variable is a list that scripts add to. What the user's own lists is of no concern,
/// so it counts as empty.
pub fn is_list_variable(name: &str) -> bool {
    [
        "PYTHONPATH",
        "NODE_PATH",
        "NODE_OPTIONS",
        "RUBYLIB",
        "PERL5LIB",
        "LD_LIBRARY_PATH",
        "DYLD_LIBRARY_PATH",
    ]
    .contains(&name)
}

/// Whether an absolute path is one of the system's own programs or devices.
pub fn is_system_path(reference: &str) -> bool {
    const FOLDERS: [&str; 11] = [
        "/bin/",
        "/sbin/",
        "/usr/",
        "/dev/",
        "/opt/homebrew/",
        "/nix/",
        "/snap/",
        "/System/",
        "/Applications/",
        "C:\\Windows\\",
        "C:\\Program Files",
    ];
    FOLDERS.iter().any(|folder| reference.starts_with(folder)) && !reference.contains("..")
}
