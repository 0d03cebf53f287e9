//! `trustcheck sign`.

mod selection;

use std::ffi::OsStr;
use std::path::PathBuf;

use jiff::civil::Date;
use serde_json::json;

use self::selection::{Named, Selection};
use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::gate::{Occasion, Review};
use crate::cli::inspect::Inspector;
use crate::cli::inspection::Inspection;
use crate::cli::options::{Folder, Target};
use crate::cli::prompt::Prompt;
use crate::cli::{named_items, verdict};
use crate::error::{Error, Result};
use crate::policy;
use crate::report::words::{self, count};
use crate::report::{Line, Tone};
use crate::reviews::{self, Statement, Written};
use crate::setup::programs::ExcludedRoots;
use crate::trust::Status;

const DEFAULT_DAYS: i32 = 365;
const NOTE_BYTES: usize = 500;
/// Items shown that the review leaves out. JSON has all.
const MOST_LEFT_OUT: usize = 10;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    folder: Folder,
    /// Your SSH private key, or the .pub file of a key in your SSH agent
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    key: PathBuf,
    #[command(flatten)]
    named: Named,
    /// One line for those who rely on the review
    #[arg(long, value_parser = one_line)]
    note: Option<String>,
    /// The last day on which the review holds, as in 2030-03-31 [default: a year from today]
    #[arg(long, value_name = "DATE", value_parser = day_to_come)]
    expires: Option<Date>,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<Exit> {
    let target = &Target::at(arguments.folder.path().to_owned());
    let inspector = Inspector::open(target)?;
    let root = &inspector.checkout.root;
    console.name_subject(root, None);
    let ssh_keygen = ExcludedRoots(std::slice::from_ref(root)).find(OsStr::new("ssh-keygen"))?;
    let ssh_keygen = ssh_keygen.ok_or_else(|| {
        Error::new(
            "cannot sign: ssh-keygen is not installed",
            "Install OpenSSH 8.2 or later.",
        )
    })?;
    std::fs::metadata(&arguments.key)
        .map_err(|cause| Error::io("read the key", &arguments.key, cause, "Check its path."))?;

    let mut inspection = inspector.inspect()?;
    if let Some(exit) =
        stop_before_signing(arguments, &inspector, &mut inspection, target, console)?
    {
        return Ok(exit);
    }
    let selection = selection::select(&arguments.named, &inspector, &inspection)?;
    if selection.digests.is_empty() && selection.gone.is_empty()
        || !arguments.named.items.is_empty() && !selection.left_out.is_empty()
    {
        print_left_out(&selection, &inspection, console);
        let remedy = "Nothing was written. `trustcheck list` shows the items, and `--digest` signs those that you have not trusted yourself.";
        return Err(Error::new(
            if arguments.named.items.is_empty() {
                "there is nothing to sign"
            } else {
                "not all of those items can be signed"
            },
            remedy,
        ));
    }
    let date = policy::today();
    let statement = Statement {
        date,
        expires: arguments
            .expires
            .unwrap_or(date.saturating_add(jiff::Span::new().days(DEFAULT_DAYS))),
        note: arguments.note.clone(),
        gone: selection.gone.clone(),
        items: selection.digests.clone(),
    };
    let written = reviews::sign(&statement, &ssh_keygen, &arguments.key, root)?;
    print_result(&written, &statement, &selection, &inspection, console);
    print_signer_entry(&written, &inspector, console)?;
    Ok(Exit::Success)
}

/// Without a digest, the reviewer first decides on whatever waits for an answer.
fn stop_before_signing(
    arguments: &Arguments,
    inspector: &Inspector,
    inspection: &mut Inspection,
    target: &Target,
    console: &Console,
) -> Result<Option<Exit>> {
    if inspection.verdict.status == Status::AgainstPolicy {
        verdict::print_against_policy(inspector, inspection, console);
        return Ok(Some(Exit::Refused));
    }
    if inspection.verdict.status == Status::Denied {
        verdict::print_denied(inspector, inspection, target, console);
        return Ok(Some(Exit::Refused));
    }
    let scan = &inspection.scan;
    let mut stale: Vec<&String> = arguments.named.items.iter().collect();
    stale.retain(|digest| scan.inventory.items.iter().all(|it| it.digest != **digest));
    stale.extend(
        arguments
            .named
            .digest
            .iter()
            .filter(|it| **it != scan.digest),
    );
    if !stale.is_empty() {
        return Ok(Some(named_items::refuse_stale(
            &stale,
            &scan.digest,
            console,
        )));
    }
    if arguments.named.digest.is_some()
        || arguments.named.is_partial()
        || !inspection.verdict.has_changes
    {
        return Ok(None);
    }
    let Some(prompt) = Prompt::open(console) else {
        let remedy = format!(
            "Nothing was written. Run `trustcheck {}` to review it.",
            target.arguments()
        );
        return Err(Error::new(
            "without a terminal, signing what you have not approved needs --digest or --item",
            remedy,
        ));
    };
    Review {
        inspector,
        target,
        console,
        prompt: Some(prompt),
        title: None,
        occasion: Occasion::Check,
    }
    .hold(inspection)?;
    let status = inspection.verdict.status;
    if matches!(status, Status::Trusted | Status::Restricted) {
        return Ok(None);
    }
    console.say(Tone::Plain, "Nothing was signed.");
    Ok(Some(status.into()))
}

fn print_result(
    written: &Written,
    statement: &Statement,
    selection: &Selection,
    inspection: &Inspection,
    console: &Console,
) {
    let left_out = selection.left_out.iter().map(|(index, reason)| {
        let profile = &inspection.scan.profiles()[*index];
        json!({"file": profile.file, "name": profile.name, "reason": reason})
    });
    console.outcome(
        &format!("Signed {}, until {}. Now commit {}", count(statement.items.len(), "item"), statement.expires, written.file),
        &json!({"status": "signed", "path": written.file, "items": statement.items, "removed": Vec::from_iter(statement.gone.keys()), "expires": statement.expires, "left_out": Vec::from_iter(left_out)}),
    );
    for lost in selection
        .noticed_losses
        .iter()
        .filter(|_| !console.is_json())
    {
        console.print(words::item_row(
            Line::of(Tone::Warn, "Signed the removal of "),
            lost,
            console.width,
        ));
    }
    print_left_out(selection, inspection, console);
    if selection.open > 0 && !console.is_json() {
        let items = count(selection.open, "item");
        console.say(Tone::Plain, &format!("Of these, {items} may run code that no signature covers. People are asked about that once, unless your [[signer]] entry has `with-gaps = true`."));
    }
}

fn print_left_out(selection: &Selection, inspection: &Inspection, console: &Console) {
    if console.is_json() {
        return;
    }
    let mut left_out = selection.left_out.clone();
    left_out.sort_by_key(|(_, reason)| *reason);
    for same in left_out.chunk_by(|one, other| one.1 == other.1) {
        console.say(
            Tone::Warn,
            &format!(
                "Left out {}, since {}:",
                count(same.len(), "item"),
                same[0].1
            ),
        );
        for (index, _) in same.iter().take(MOST_LEFT_OUT) {
            console.print(words::item_row(
                Line::indented(2),
                &inspection.scan.profiles()[*index],
                console.width,
            ));
        }
    }
}

fn print_signer_entry(written: &Written, inspector: &Inspector, console: &Console) -> Result<()> {
    let policies = inspector.policies()?;
    let mut signers = policies.iter().flat_map(|it| &it.signers);
    if console.is_json() || signers.any(|it| it.key.key_data() == written.key.key_data()) {
        return Ok(());
    }
    console.say(
        Tone::Plain,
        "The review counts where the system's or the user's policy has these lines:",
    );
    let key = format!("key = \"{}\"", written.key.to_openssh().unwrap_or_default());
    console.print(
        ["[[signer]]", "who = \"YOUR NAME\"", &key]
            .map(|it| Line::indented(2).and(Tone::Strong, it)),
    );
    Ok(())
}

fn one_line(note: &str) -> std::result::Result<String, String> {
    let note = note.trim();
    if note.is_empty() || note.len() > NOTE_BYTES || note.contains(char::is_control) {
        return Err(format!("give one line of at most {NOTE_BYTES} bytes"));
    }
    Ok(note.to_owned())
}

fn day_to_come(text: &str) -> std::result::Result<Date, &'static str> {
    match text.parse() {
        Ok(day) if day >= policy::today() => Ok(day),
        Ok(_) => Err("that day is past"),
        Err(_) => Err("write the day as in 2030-03-31"),
    }
}
