//! `trustcheck policy init`.

use std::fs::File;
use std::io::{ErrorKind, Write};

use serde_json::json;

use crate::cli::console::Console;
use crate::cli::content::scan_portably;
use crate::cli::exit::Exit;
use crate::cli::options::Folder;
use crate::error::{Error, Result};
use crate::manifest::Manifest;
use crate::policy::{self, FILE, starter};
use crate::report::words;
use crate::tree::checkout::Checkout;
use crate::tree::{Disk, Searched, path};

pub fn run(folder: &Folder, console: &Console) -> Result<Exit> {
    let root = Checkout::find(folder.path())?.root;
    let manifest = Manifest::new(&scan_portably(&Disk::new(&root, Searched::from_root()))?);
    let (file, unparsed) = (root.join(FILE), starter::unparsed(&manifest));
    let text = starter::render(&unparsed, policy::today());
    File::create_new(&file)
        .and_then(|mut out| out.write_all(text.as_bytes()))
        .map_err(|cause| match cause.kind() {
            ErrorKind::AlreadyExists => Error::io(
                "write",
                &file,
                "it exists already",
                "Edit it, or remove it first.",
            ),
            _ => Error::io("write", &file, cause, "Make its folder writable."),
        })?;
    let excused: Vec<&String> = unparsed.iter().map(|file| &file.path).collect();
    let mut sentence = format!(
        "Wrote {}. Edit it, then run `trustcheck policy check`.",
        words::folder(&file)
    );
    if !excused.is_empty() {
        let (days, files) = (starter::GRACE_DAYS, words::few(excused.iter(), 3));
        sentence.push_str(&format!(
            " For {days} days it excuses what cannot be parsed today: {files}."
        ));
    }
    console.outcome(
        &sentence,
        &json!({"status": "written", "path": path::from_native(&file), "excused": excused}),
    );
    Ok(Exit::Success)
}
