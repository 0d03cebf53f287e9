//! `trustcheck doctor`.

use serde::Serialize;
use serde_json::json;

use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::inspect::{self, Inspector};
use crate::cli::options::Target;
use crate::cli::recovery::{self, Recovery};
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

pub fn run(console: &Console) -> Result<Exit> {
    let (folders, root) = (Folders::find()?, programs::enclosing_root());
    let mut layers = doctor::examine(root.as_deref(), &folders, &inspect::load_catalog(&folders)?);
    let recovery = recovery::finish(&[Way::Mounts, Way::Copy], console.width);
    layers.push(("views", views()));
    layers.extend(
        unfinished_launches(&recovery)
            .into_iter()
            .map(|it| ("sessions", it)),
    );
    if root.is_some() {
        layers.push(("checkout", Diagnosis::of(checkout())));
    }
    let is_healthy = layers
        .iter()
        .all(|(_, diagnosis)| diagnosis.status != Health::Problem);
    if console.is_json() {
        let checks: Vec<Layer<'_>> = layers
            .iter()
            .map(|(id, diagnosis)| Layer { id, diagnosis })
            .collect();
        console.json(&json!({"status": if is_healthy { Health::Ok } else { Health::Problem }, "checks": checks, "recovered": recovery.documents}));
    } else {
        console.print(recovery.lines.iter().cloned());
        console.print(
            layers
                .iter()
                .flat_map(|(id, diagnosis)| lines(id, diagnosis, console.width)),
        );
    }
    Ok(if is_healthy {
        Exit::Success
    } else {
        Exit::NeedsReview
    })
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
            "it holds items that you blocked, so the gate starts an agent in a view"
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
