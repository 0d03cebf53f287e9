//! What covers the agents that an editor or a desktop app starts.

use super::{Diagnosis, Health};
use crate::detect::Catalog;
use crate::error::{Error, Result};
use crate::setup::{editors, own_binary};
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
    let wrapper = editors::wrapper(folders, &own_binary::path()?);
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
    let binary = own_binary::path()?;
    let (mut covered, mut silenced, mut open) = (Vec::new(), Vec::new(), Vec::new());
    for (agent, alarm) in editors::agents(catalog)
        .into_iter()
        .filter(|_| editors::IS_AVAILABLE)
    {
        let edits = editors::alarm(agent, alarm, &binary);
        let list = if !edits.iter().all(|it| it.is_in_effect()) {
            &mut open
        } else if edits.iter().any(|it| editors::is_silenced(alarm, it)) {
            &mut silenced
        } else {
            &mut covered
        };
        list.push(agent.name.as_str());
    }
    let mut parts = Vec::new();
    for (agents, words) in [
        (
            &open,
            "these have no alarm for when an editor or app starts them",
        ),
        (
            &silenced,
            "your own settings switch off all hooks, and so the alarm, in",
        ),
        (&covered, "an alarm is set in"),
    ] {
        if !agents.is_empty() {
            parts.push(format!("{words}: {}", agents.join(", ")));
        }
    }
    let mut text = parts.join("; ");
    if !covered.is_empty() {
        text += &format!(". {LIMIT}");
    }
    Ok(if !open.is_empty() {
        Some(note(&text, SET_UP))
    } else if !silenced.is_empty() {
        Some(note(
            &text,
            "Switch hooks on again in that agent's settings.",
        ))
    } else {
        (!covered.is_empty()).then(|| Diagnosis::ok(text))
    })
}

fn note(problem: &str, remedy: &str) -> Diagnosis {
    Diagnosis::flagged(Health::Note, Error::new(problem, remedy))
}
