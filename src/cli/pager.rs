//! Shows long text through the user's pager.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::console::Console;
use crate::report::Line;
use crate::setup::programs::ExcludedRoots;

/// `less` then leaves the text on the screen, shows colour, and ends on Ctrl-C.
const LESS_OPTIONS: &str = "FRXK";

/// `root` is the checkout, which must supply no program. Without a pager, the text is printed.
pub fn show(lines: Vec<Line>, root: &Path, console: &Console) {
    let has_reader = console.is_interactive() && (io::stdin().is_terminal() || console.uses_stderr);
    if !has_reader || lines.len() < console.height || page(&lines, root, console).is_none() {
        console.print(lines);
    }
}

fn page(lines: &[Line], root: &Path, console: &Console) -> Option<()> {
    let variable = |name: &str| std::env::var_os(name).filter(|it| !it.is_empty());
    let roots = [root.to_owned()];
    let excluded = ExcludedRoots(&roots);
    let has_screen = variable("TERM").is_some_and(|it| it != "dumb");
    let pager = match variable("PAGER") {
        Some(chosen) => chosen,
        None if has_screen && excluded.find("less".as_ref()).is_ok_and(|it| it.is_some()) => {
            OsString::from("less")
        }
        None => return None,
    };
    let search_path = std::env::var_os("PATH")?;
    let folders: Vec<PathBuf> = std::env::split_paths(&search_path)
        .filter(|it| excluded.allows(it))
        .collect();
    let mut command = Command::new(excluded.find("sh".as_ref()).ok()??);
    command.arg("-c").arg(&pager).stdin(Stdio::piped());
    command.env("PATH", std::env::join_paths(folders).ok()?);
    command.current_dir(root.ancestors().last()?);
    if variable("LESS").is_none() {
        command.env("LESS", LESS_OPTIONS);
    }
    if console.uses_stderr {
        command.stdout(io::stderr());
    }
    // Any other pager may print the codes for colours as text.
    let shows_color =
        pager == "less" && variable("LESS").is_none_or(|it| it.to_string_lossy().contains('R'));
    let color = shows_color && console.has_color(true);
    let text: String = lines.iter().map(|line| line.render(color) + "\n").collect();
    let mut child = command.spawn().ok()?;
    // A reader who has seen enough closes the pipe.
    let _ = child.stdin.take()?.write_all(text.as_bytes());
    // These are the shell's codes for a program that it could not start.
    (!matches!(child.wait().ok()?.code(), Some(126 | 127))).then_some(())
}
