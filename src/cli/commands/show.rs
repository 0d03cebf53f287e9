//! `trustcheck show`.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::inspect::Inspector;
use crate::cli::options::Target;
use crate::error::{Error, Result};
use crate::launch::call::AgentFlag;
use crate::manifest::Snapshot;
use crate::platform;
use crate::report::{self, Line};
use crate::tree::checkout::Checkout;
use crate::tree::path;

#[derive(clap::Args)]
pub struct Arguments {
    /// A pinned file, named from here or from the repository's root
    file: PathBuf,
    /// Also search installed dependencies, build output and linked worktrees
    #[arg(long)]
    all: bool,
    /// A file of your own agent config, named from your home folder
    #[arg(long, conflicts_with_all = ["all", "agent_flags"])]
    home: bool,
    /// Also read a file as an agent's flag makes the agent read it
    #[arg(long = "agent-flag", value_name = "AGENT:FLAG=PATH", value_parser = AgentFlag::parse)]
    agent_flags: Vec<AgentFlag>,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<Exit> {
    let (folder, located) = if arguments.home {
        let home = Checkout::home()?.root;
        let located = home.join(&arguments.file);
        (home, located)
    } else {
        locate(&arguments.file)?
    };
    let inspector = Inspector::open(&Target {
        all: arguments.all,
        home: arguments.home,
        agent_flags: arguments.agent_flags.clone(),
        ..Target::at(folder)
    })?;
    console.name_subject(&inspector.checkout.root, None);
    let snapshot = Snapshot::new(&inspector.scan_disk()?);
    let pinned = |file: &Path| {
        snapshot.manifest.file(&path::from_native(
            file.strip_prefix(&inspector.checkout.root).ok()?,
        ))
    };
    let Some(file) = pinned(&located) else {
        let problem = format!(
            "{} is not pinned in {}",
            arguments.file.display(),
            inspector.name()
        );
        return Err(Error::new(
            problem,
            "No agent loads it, or it is a folder. `trustcheck list` names the files that are pinned.",
        ));
    };
    let target = file
        .link
        .as_ref()
        .and_then(|_| pinned(&platform::real_path(&located).ok()?));
    if console.is_json() {
        let findings: Vec<_> = snapshot
            .manifest
            .findings
            .iter()
            .filter(|finding| finding.file == file.path)
            .collect();
        console.json(&json!({
            "file": file,
            "chain": report::file::chain(&snapshot.manifest, file),
            "capabilities": snapshot.manifest.capabilities_of(&file.path),
            "findings": findings,
            "text": snapshot.texts.get(&target.unwrap_or(file).path),
        }));
        return Ok(Exit::Success);
    }
    console.print(report::file::render(&snapshot, file, console.width));
    if let Some(target) = target {
        console.print([Line::default()].into_iter().chain(report::file::render(
            &snapshot,
            target,
            console.width,
        )));
    }
    Ok(Exit::Success)
}

/// The folder to inspect, and the file's real path with its last part left as it is, since that may be a link.
fn locate(file: &Path) -> Result<(PathBuf, PathBuf)> {
    let here = Checkout::find(Path::new("."))?;
    let found = |file: &Path| {
        file.symlink_metadata()?;
        let folder = file
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        Ok(platform::real_path(folder)?.join(file.file_name().unwrap_or_default()))
    };
    let located: std::io::Result<PathBuf> = found(file).or_else(|_| found(&here.root.join(file)));
    // A linked worktree's list may hold files that only the main checkout has.
    if located.is_err() && here.main.is_some() && file.is_relative() {
        return Ok((PathBuf::from("."), here.root.join(file)));
    }
    let located = located.map_err(|cause| {
        Error::io(
            "open",
            file,
            cause,
            "`trustcheck list` names the files that are pinned.",
        )
    })?;
    let own = Checkout::find(located.parent().unwrap_or(&located))?.root;
    let is_repository = |root: &Path| root.join(".git").exists();
    if located.starts_with(&here.root) && (is_repository(&here.root) || !is_repository(&own)) {
        return Ok((PathBuf::from("."), located));
    }
    // Outside git, a file in an agent's folder belongs to the project that holds that folder.
    let is_hidden = |folder: &&Path| {
        folder
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    if !is_repository(&own)
        && let Some(project) = own.ancestors().find(is_hidden).and_then(Path::parent)
    {
        return Ok((project.to_owned(), located));
    }
    Ok((own, located))
}
