//! `trustcheck hook run`, which the installed hook calls. It exits as a check does; the hook decides what git hears.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::inspect::Inspector;
use crate::cli::inspection::Inspection;
use crate::cli::options::{Output, Target};
use crate::cli::pending::Pending;
use crate::cli::{gate, verdict};
use crate::error::Result;
use crate::report::{Tone, words};
use crate::setup::hooks::context;
use crate::tree::checkout::Checkout;
use crate::tree::path;
use crate::{launch, platform};

/// A terminal does not prove that anyone is at it, and git must not wait for ever.
const ANSWER_TIMEOUT_SECONDS: u64 = 60;

#[derive(clap::Args)]
pub struct Arguments {
    /// The caller is the hook file, not the config hook
    #[arg(long)]
    shim: bool,
    /// What git gave the hook
    from_git: Vec<OsString>,
}

pub fn console(output: &Output) -> Console {
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    let is_false =
        |value: String| ["0", "false", "no", "off"].contains(&value.to_ascii_lowercase().as_str());
    let is_unattended = variable("CI").is_some_and(|value| !is_false(value))
        || variable("GIT_TERMINAL_PROMPT").is_some_and(is_false);
    let chosen = variable("TRUSTCHECK_HOOK_TIMEOUT").and_then(|seconds| seconds.parse().ok());
    let mut console = Console::on_stderr(output);
    console.answer_timeout = Some(Duration::from_secs(if is_unattended {
        0
    } else {
        chosen.unwrap_or(ANSWER_TIMEOUT_SECONDS)
    }));
    console
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<Exit> {
    let root = Checkout::find(Path::new("."))?.root;
    // A home folder under version control holds the user's own settings, and cannot be approved.
    if platform::real_home().as_ref() == Some(&root) {
        return Ok(Exit::Success);
    }
    // After a clone the user is not in this folder, so the commands that are suggested must name it in full.
    let top = context::superproject(&root);
    let target = Target::at(top.clone());
    let inspector = Inspector::open(&target)?;
    // In a view, the launch has the last word, and this check would only find the stand-ins.
    if launch::is_view_of(&inspector.folders.views, &top) {
        return Ok(Exit::Success);
    }
    let Some(mut inspection) = inspector.inspect_unless_trusted()? else {
        return Ok(Exit::Success);
    };
    let status = inspection.verdict.status;
    if status.passes() {
        verdict::print_followed(&inspection, &target, console);
    }
    if status.passes() || (arguments.shim && context::has_config_hook(&root)) {
        return Ok(status.into());
    }
    if top != root && !has_changes_in(&root, &inspector, &inspection) {
        // The superproject's own hook has said all that there is to say.
        return Ok(Exit::Success);
    }
    if context::is_mid_rebase(&root, &arguments.from_git) {
        // Not silence: a rebase that stops at a conflict, or has nothing to rewrite, runs no later hook.
        let command = format!("trustcheck {}", target.arguments());
        let notice = format!(
            "{} is not trusted at this point of the rebase. Afterwards, run: {command}",
            words::folder(&top)
        );
        console.say(Tone::Warn, &notice);
        return Ok(Exit::Success);
    }
    Ok(gate::enforce(
        &inspector,
        &mut inspection,
        &target,
        gate::Occasion::Check,
        console,
    )?
    .into())
}

fn has_changes_in(submodule: &Path, inspector: &Inspector, inspection: &Inspection) -> bool {
    let folder = submodule
        .strip_prefix(&inspector.checkout.root)
        .map(path::from_native)
        .unwrap_or_default();
    let pending = Pending::new(inspector, inspection);
    pending
        .changes()
        .files
        .iter()
        .any(|change| path::below(&folder, &change.latest().path).is_some())
}
