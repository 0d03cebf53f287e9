//! What an agent may load from around its checkout, which no approval of that checkout covers.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::json;

use super::places::Admitted;
use crate::cli::console::Console;
use crate::cli::inspect::Inspector;
use crate::cli::options::Target;
use crate::error::{Error, Result};
use crate::launch::call::AgentCommand;
use crate::launch::call::parents;
use crate::report::words;
use crate::setup::{doctor, programs};
use crate::tree::{checkout, path};
use crate::trust::ItemState;

fn config_above(admitted: &Admitted, call: &AgentCommand<'_>) -> Vec<PathBuf> {
    let inspector = &admitted.place.inspector;
    let found = inspector
        .catalog()
        .map(|it| parents::config_above(&inspector.checkout.root, call.agent, it));
    found.unwrap_or_default()
}

pub fn mention_config_above(admitted: &Admitted, call: &AgentCommand<'_>, console: &Console) {
    let sentence = format!("{} may also load config from above this folder", call.name);
    mention_unchecked(
        "config-above",
        &sentence,
        &config_above(admitted, call),
        console,
    );
}

/// Says once that our git hook no longer runs in the checkout.
pub fn mention_lapsed_hook(inspector: &Inspector, console: &Console) {
    if !console.quiet
        && let Some(Error { problem, remedy }) =
            doctor::new_lapse(&inspector.checkout, &inspector.store)
    {
        console.outcome(
            &format!("trustcheck's git hook is switched off here, so a pull reports nothing: {problem}. Launches are still checked. `trustcheck doctor` has the remedy."),
            &json!({"status": "hook-off", "problem": problem, "remedy": remedy}),
        );
    }
}

/// Names files that the agent may load although they were not checked. `status` is for JSON.
pub fn mention_unchecked(status: &str, sentence: &str, files: &[PathBuf], console: &Console) {
    if files.is_empty() {
        return;
    }
    let listed = words::few(files.iter().map(|file| words::folder(file)), 6);
    let paths: Vec<String> = files.iter().map(|file| path::from_native(file)).collect();
    console.outcome(
        &format!("{sentence}, which no approval covers: {listed}"),
        &json!({"status": status, "paths": paths}),
    );
}

/// A linked worktree or a submodule has its git config in another checkout, and may lie below that
/// one's instructions. Mounts leave those in sight, so they must be trusted there.
pub fn require_trusted(admitted: &Admitted, call: &AgentCommand<'_>) -> Result<()> {
    let root = &admitted.place.inspector.checkout.root;
    let git_folder = checkout::shared_git_folder(root).filter(|it| !it.starts_with(root));
    let mut by_checkout: BTreeMap<PathBuf, Vec<PathBuf>> = BTreeMap::new();
    for place in config_above(admitted, call).into_iter().chain(git_folder) {
        if let Some(other) = place.parent().and_then(programs::root_around) {
            by_checkout.entry(other).or_default().push(place);
        }
    }
    for (other, places) in by_checkout {
        let inspection = Inspector::open(&Target::at(other.clone()))?.inspect()?;
        let untrusted = inspection
            .verdict
            .items(|it| !matches!(it, ItemState::Trusted | ItemState::Followed));
        for item in untrusted
            .into_iter()
            .map(|index| &inspection.scan.inventory.items[index])
        {
            // A link among its files may be the name by which it is loaded.
            let mut files = item
                .files
                .iter()
                .chain([&item.file])
                .map(|it| other.join(path::to_native(it)));
            if let Some(file) = files.find(|it| places.iter().any(|place| it.starts_with(place))) {
                let problem = format!(
                    "{} would load from outside the checkout",
                    words::folder(&file)
                );
                return Err(Error::new(problem, "Decide on it there."));
            }
        }
    }
    Ok(())
}
