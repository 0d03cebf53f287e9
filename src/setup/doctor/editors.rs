//! What covers the agents that an editor or a desktop app starts.

use super::{Diagnosis, Health};
use crate::detect::Catalog;
use crate::error::{Error, Result};
use crate::setup::{editors, programs};
use crate::store::Folders;

const SET_UP: &str = "Run `trustcheck setup --editors`.";

pub fn gate(folders: &Folders) -> Result<Diagnosis> {
    const OTHERS: &str = "No other extension or desktop app can be gated";
    if !editors::IS_AVAILABLE {
        return Ok(note(
            "agents that an editor or a desktop app starts are not checked on this system",
            "Run `trustcheck .` before you open a folder there.",
        ));
    }
    let wrapper = editors::wrapper(folders, &programs::own_path()?);
    let (mut gated, mut open) = (Vec::new(), Vec::new());
    for (editor, setting) in editors::wrapper_settings(&wrapper.file) {
        let list = if wrapper.is_in_effect() && setting.is_in_effect() {
            &mut gated
        } else {
            &mut open
        };
        list.push(editor);
    }
    Ok(if !open.is_empty() {
        note(
            &format!(
                "Claude Code's extension starts unchecked in: {}. {OTHERS}",
                open.join(", ")
            ),
            SET_UP,
        )
    } else if gated.is_empty() {
        Diagnosis::ok(format!(
            "no editor was found in which to gate Claude Code's extension. {OTHERS}"
        ))
    } else {
        Diagnosis::ok(format!(
            "Claude Code's extension goes through the gate in: {}. {OTHERS}",
            gated.join(", ")
        ))
    })
}

/// Nothing if no agent is installed that could have one.
pub fn alarms(catalog: &Catalog) -> Result<Option<Diagnosis>> {
    const LIMIT: &str = "An alarm stops a turn only after start-up commands have run. Editors' own agents have none";
    let binary = programs::own_path()?;
    let (mut covered, mut open) = (Vec::new(), Vec::new());
    for (agent, alarm) in editors::agents(catalog)
        .into_iter()
        .filter(|_| editors::IS_AVAILABLE)
    {
        let is_set = editors::alarm(agent, alarm, &binary)
            .iter()
            .all(|it| it.is_in_effect());
        let list = if is_set { &mut covered } else { &mut open };
        list.push(agent.name.as_str());
    }
    let set = format!("an alarm is set in: {}", covered.join(", "));
    let unset = format!(
        "these have no alarm for when an editor or app starts them: {}",
        open.join(", ")
    );
    Ok(match (covered.is_empty(), open.is_empty()) {
        (true, true) => None,
        (false, true) => Some(Diagnosis::ok(format!("{set}. {LIMIT}"))),
        (true, false) => Some(note(&unset, SET_UP)),
        (false, false) => Some(note(&format!("{unset}; {set}. {LIMIT}"), SET_UP)),
    })
}

fn note(problem: &str, remedy: &str) -> Diagnosis {
    Diagnosis::flagged(Health::Note, Error::new(problem, remedy))
}
