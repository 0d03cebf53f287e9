//! Whether typing an installed agent's name goes through the gate.

use super::{Diagnosis, Health};
use crate::detect::Catalog;
use crate::error::{Error, Result};
use crate::setup::programs;
use crate::setup::shell::{self, Loaded, Shell};

pub fn examine(catalog: &Catalog) -> Result<Diagnosis> {
    let mut installed = shell::agent_commands(catalog);
    installed.retain(|name| programs::find_here(name).is_ok_and(|found| found.is_some()));
    let list = |names: Vec<&String>| names.into_iter().cloned().collect::<Vec<_>>().join(", ");
    let (line, file) = Shell::of_user().unwrap_or(Shell::Bash).set_up();
    let not_loaded = |why: &str| {
        let remedy = format!(
            "Run `trustcheck setup`, and open a new shell. Or put this at the end of {file}:\n{line}"
        );
        if installed.is_empty() {
            let note = Error::new(format!("{why}; no agent is on PATH"), remedy);
            return Ok(Diagnosis::flagged(Health::Note, note));
        }
        let names = list(installed.iter().collect());
        Err(Error::new(
            format!("{why}, so these start unchecked: {names}"),
            remedy,
        ))
    };
    let wrapped = match shell::loaded() {
        Loaded::Nothing => return not_loaded("the wrappers are not loaded"),
        Loaded::InOuterShell => {
            return not_loaded("the wrappers are loaded in an outer shell, but not in this one");
        }
        Loaded::Wrappers(names) => names,
    };
    let is_excepted = |name: &String| wrapped.contains(&format!("-{name}"));
    let (gated, open): (Vec<_>, Vec<_>) = installed
        .iter()
        .filter(|name| !is_excepted(name))
        .partition(|name| wrapped.contains(name));
    match (gated.is_empty(), open.is_empty()) {
        (_, false) => Err(Error::new(
            format!(
                "the wrappers are loaded, but these start unchecked: {}",
                list(open)
            ),
            format!(
                "Open a new shell if they were installed since this one started. Otherwise move the `shell-init` line \
                to the end of {file}, after PATH is set, and heed what it prints."
            ),
        )),
        (true, true) => Ok(Diagnosis::ok(
            "the wrappers are loaded, with nothing to wrap",
        )),
        (false, true) => Ok(Diagnosis::ok(format!(
            "these go through the gate: {}",
            list(gated)
        ))),
    }
}
