//! Examines each layer of protection, for `doctor` and `setup`.

use serde::Serialize;
use serde_json::json;

use super::console::Console;
use super::inspect::{self, Inspector};
use super::options::Target;
use super::recovery::{self, Recovery};
use crate::detect::label;
use crate::error::{Error, Result};
use crate::launch::{self, Way};
use crate::report::{Fit, Line, Tone, words};
use crate::setup::doctor::{self, Diagnosis, Health};
use crate::setup::programs;
use crate::store::Folders;
use crate::trust::Status;

const NAME_COLUMN: usize = 9;
const TEXT_COLUMN: usize = 19;

#[derive(Serialize)]
struct Layer<'a> {
    id: &'a str,
    #[serde(flatten)]
    diagnosis: &'a Diagnosis,
}

pub struct Checkup {
    /// Each with its id.
    pub layers: Vec<(&'static str, Diagnosis)>,
    recovery: Recovery,
}

impl Checkup {
    /// It also finishes the safe launches that were cut short.
    pub fn run(width: usize) -> Result<Self> {
        let (folders, root) = (Folders::find()?, programs::enclosing_root());
        let mut layers =
            doctor::examine(root.as_deref(), &folders, &inspect::load_catalog(&folders)?);
        let recovery = recovery::finish(&[Way::Mounts, Way::Copy], width);
        layers.push(("views", views()));
        layers.extend(
            unfinished_launches(&recovery)
                .into_iter()
                .map(|it| ("sessions", it)),
        );
        if root.is_some() {
            layers.push(("checkout", Diagnosis::of(checkout())));
        }
        Ok(Self { layers, recovery })
    }

    pub fn is_healthy(&self) -> bool {
        self.layers
            .iter()
            .all(|(_, diagnosis)| diagnosis.status != Health::Problem)
    }

    pub fn json(&self) -> serde_json::Value {
        let checks: Vec<Layer<'_>> = self
            .layers
            .iter()
            .map(|(id, diagnosis)| Layer { id, diagnosis })
            .collect();
        let status = if self.is_healthy() {
            Health::Ok
        } else {
            Health::Problem
        };
        json!({"status": status, "checks": checks, "recovered": self.recovery.documents})
    }

    pub fn print(&self, console: &Console) {
        console.print(self.recovery.lines.iter().cloned());
        console.print(
            self.layers
                .iter()
                .flat_map(|(id, diagnosis)| lines(id, diagnosis, console.width)),
        );
    }
}

/// Which way a safe launch takes on this machine, and why.
fn views() -> Diagnosis {
    let Err(cause) = launch::probe_mounts() else {
        return Diagnosis::ok("a safe launch uses private mounts, which this machine allows");
    };
    let is_on = |file: &str| std::fs::read_to_string(file).is_ok_and(|it| it.trim() == "1");
    let remedy = if !cfg!(target_os = "linux") {
        "Nothing needs doing. Only `run --seal` is not available."
    } else if is_on("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") {
        "AppArmor restricts them, as on Ubuntu. To allow them, install the profile that comes with trustcheck, as docs/safe-launch.md describes."
    } else {
        "Containers and hardened kernels forbid them. The copy needs nothing more, but `run --seal` is not available."
    };
    let problem = format!(
        "a safe launch uses a scratch copy, since private mounts are not available ({cause})"
    );
    Diagnosis::flagged(Health::Note, Error::new(problem, remedy))
}

fn unfinished_launches(recovery: &Recovery) -> Vec<Diagnosis> {
    let mut found = Vec::new();
    for error in &recovery.failures {
        found.push(Diagnosis::flagged(Health::Problem, error.clone()));
    }
    for (root, processes) in &recovery.in_use {
        let ids = words::few(processes.iter().map(u32::to_string), 4);
        let problem = format!(
            "a safe launch in {} has ended, but process {ids} still runs in its view",
            words::folder(root)
        );
        found.push(Diagnosis::flagged(
            Health::Note,
            Error::new(problem, "End it, and run the doctor again."),
        ));
    }
    found
}

/// An untrusted checkout is no fault in the protection, but one that cannot be checked is.
fn checkout() -> Result<Diagnosis> {
    let inspection = Inspector::open(&Target::default())?.inspect()?;
    if inspection.verdict.status.passes() {
        return Ok(Diagnosis::ok("trusted, or nothing to trust"));
    }
    let untrusted = Error::new(
        if inspection.verdict.status == Status::Restricted {
            "it holds blocked items, so the gate starts an agent in a view"
        } else {
            "not trusted, so the gate starts no agent here"
        },
        "Run `trustcheck` to see why.",
    );
    Ok(Diagnosis::flagged(Health::Note, untrusted))
}

fn lines(id: &str, diagnosis: &Diagnosis, width: usize) -> Vec<Line> {
    let tone = match diagnosis.status {
        Health::Ok => Tone::Good,
        Health::Note => Tone::Warn,
        Health::Problem => Tone::Bad,
    };
    let fit = Fit {
        width,
        lines: 12,
        indent: TEXT_COLUMN,
    };
    let start = Line::of(tone, &label(diagnosis.status))
        .padded_to(NAME_COLUMN)
        .and(Tone::Strong, id);
    let remedy = diagnosis.remedy.iter().flat_map(|remedy| remedy.lines());
    let remedy = remedy.flat_map(|remedy| Line::indented(TEXT_COLUMN).wrap(Tone::Dim, remedy, fit));
    start
        .padded_to(TEXT_COLUMN)
        .wrap(Tone::Plain, &diagnosis.message, fit)
        .into_iter()
        .chain(remedy)
        .collect()
}
