//! `trustcheck lock`.

use std::path::Path;

use serde_json::json;

use crate::cli::console::Console;
use crate::cli::content::scan_portably;
use crate::cli::exit::Exit;
use crate::cli::lock_comparison::LockComparison;
use crate::cli::options::Folder;
use crate::error::{Error, Result};
use crate::manifest::lock::{self, FILE, State, WithoutLock};
use crate::platform;
use crate::report::words::{self, count, few};
use crate::report::{self, Line, Tone};
use crate::tree::Disk;
use crate::tree::Searched;
use crate::tree::checkout::Checkout;
use crate::tree::git::Repository;

const FOREIGN_REMEDY: &str =
    "It was left as it is. To keep a lock of ours there, move it away first.";

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    folder: Folder,
    /// Write nothing; exit 1 if the lock is missing or out of date
    #[arg(long)]
    check: bool,
    /// Leave out unstaged edits. With --check, it is the staged lock that is checked
    #[arg(long)]
    staged: bool,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<Exit> {
    let root = Checkout::find(arguments.folder.path())?.root;
    console.name_subject(&root, None);
    let (repository, disk) = (
        Repository::open(&root)?,
        Disk::new(&root, Searched::from_root()),
    );
    let comparison = if arguments.staged {
        let index = repository.staged()?.for_lock();
        LockComparison::new(&index, if arguments.check { &index } else { &disk })?
    } else {
        LockComparison::new(&repository.working()?, &disk)?
    };
    if arguments.check {
        Ok(check(&comparison, arguments, console))
    } else {
        write(&comparison, &root, console)
    }
}

fn check(
    LockComparison {
        state,
        written,
        manifest,
    }: &LockComparison,
    arguments: &Arguments,
    console: &Console,
) -> Exit {
    if console.is_json() {
        console.json(&report::lock::json(state, manifest));
    } else if matches!(state, State::Current) {
        console.say(Tone::Plain, &report::lock::summary(state));
    } else if matches!(state, State::Foreign) {
        console.say(Tone::Bad, &report::lock::summary(state));
        console.say(Tone::Plain, FOREIGN_REMEDY);
    } else {
        let tone = if state.passes() {
            Tone::Warn
        } else {
            Tone::Bad
        };
        console.say(tone, &report::lock::summary(state));
        console.print(report::lock::details(
            state,
            written.as_deref(),
            manifest,
            console.width,
        ));
        let path = arguments
            .folder
            .path
            .as_deref()
            .map(|path| format!(" {}", words::argument(path)));
        let command = format!(
            "trustcheck lock{}{}",
            path.unwrap_or_default(),
            if arguments.staged { " --staged" } else { "" }
        );
        let then = format!(", read the diff of {FILE}, and `git add` it.");
        console.print([Line::of(Tone::Plain, "Run `")
            .and(Tone::Strong, &command)
            .and(Tone::Plain, "`")
            .and(Tone::Plain, &then)]);
    }
    if state.passes() {
        Exit::Success
    } else {
        Exit::NeedsReview
    }
}

fn write(
    LockComparison {
        state, manifest, ..
    }: &LockComparison,
    root: &Path,
    console: &Console,
) -> Result<Exit> {
    // Where letter case is ignored, a file that we did not list may still be in the way.
    let is_hidden = matches!(state, State::Missing) && root.join(FILE).symlink_metadata().is_ok();
    if matches!(state, State::Foreign) || is_hidden {
        return Err(Error::new(
            report::lock::summary(&State::Foreign),
            FOREIGN_REMEDY,
        ));
    }
    let files = count(manifest.files.len(), "pinned file");
    let (status, sentence) = if matches!(state, State::Current) {
        ("current", format!("{FILE} is up to date, with {files}."))
    } else {
        let failed = |cause| {
            Error::io(
                "write",
                &root.join(FILE),
                cause,
                "Make its folder writable.",
            )
        };
        platform::replace_file(&root.join(FILE), &lock::render(manifest)).map_err(failed)?;
        ("written", format!("Wrote {FILE}, with {files}."))
    };
    // Only advice, so a disk that cannot be scanned does not undo the success.
    let on_disk = scan_portably(&WithoutLock(&Disk::new(root, Searched::from_root())))
        .map(|found| found.files)
        .unwrap_or_default();
    let left_out: Vec<&String> = on_disk
        .keys()
        .filter(|path| manifest.file(path).is_none())
        .collect();
    console.outcome(
        &sentence,
        &json!({"status": status, "digest": manifest.digest, "untracked": left_out, "skipped": manifest.skipped}),
    );
    if console.is_json() {
        return Ok(Exit::Success);
    }
    if let Some(note) = words::unread_submodules(manifest.submodules()) {
        console.say(Tone::Dim, &note);
    }
    if !left_out.is_empty() {
        let names = few(left_out.iter(), 5);
        console.say(
            Tone::Dim,
            &format!("Left out, since git does not track them: {names}. To lock a file, `git add` it first."),
        );
    }
    Ok(Exit::Success)
}
