//! `trustcheck status`.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;

use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::inspect::Inspector;
use crate::cli::options::Target;
use crate::detect::label;
use crate::error::Result;
use crate::report::tables::table;
use crate::report::{self, Tone, words};
use crate::store::{Folders, Record, Standing, Store, is_missing};
use crate::trust::Status;

/// A checkout's status, or the reason why it has none.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
enum RowStatus {
    /// Its folder is gone.
    Missing,
    /// The scan failed.
    Unchecked,
    #[serde(untagged)]
    Known(Status),
}

impl RowStatus {
    /// The checkout is checked afresh, since an approval says nothing about the files as they are now.
    fn of(record: &Record, standing: &Standing<'_>) -> Self {
        if record.is_missing() {
            return Self::Missing;
        }
        // A denial holds whatever the files are, so a denied checkout is not even read.
        if standing.denied.is_some() {
            return Self::Known(Status::Denied);
        }
        let target = Target::at(record.identity());
        match Inspector::open(&target).and_then(|inspector| inspector.inspect()) {
            Ok(inspection) => Self::Known(inspection.verdict.status),
            Err(_) => Self::Unchecked,
        }
    }

    fn tone(self) -> Tone {
        match self {
            Self::Known(status) if status.passes() => Tone::Good,
            Self::Known(Status::Denied) => Tone::Bad,
            _ => Tone::Warn,
        }
    }
}

#[derive(Serialize)]
struct Row<'a> {
    path: &'a str,
    status: RowStatus,
    /// When the user last decided.
    at: Option<Timestamp>,
    digests: Vec<&'a str>,
}

/// A damaged record does not hide the others, but it does set the exit code.
pub fn run(console: &Console) -> Result<Exit> {
    let records = Store::new(&Folders::find()?).records()?;
    let rows: Vec<Row<'_>> = records.iter().flatten().flat_map(describe).collect();
    if console.is_json() {
        console.json(&json!({"checkouts": rows}));
    } else if records.is_empty() {
        console.say(
            Tone::Plain,
            "Nothing is approved or denied yet. Run `trustcheck .` in a repository.",
        );
    } else {
        let cells = |row: &Row<'_>| {
            let folder = words::folder(&crate::tree::path::to_native(row.path));
            [
                (row.status.tone(), label(row.status)),
                (Tone::Plain, row.at.map(words::date).unwrap_or_default()),
                (Tone::Place, folder),
            ]
        };
        console.print(table(
            ["Status", "Decided", "Checkout"],
            &rows.iter().map(cells).collect::<Vec<_>>(),
        ));
        console.say(
            Tone::Dim,
            "For the clones that you have not decided on too, run: trustcheck sweep DIR",
        );
    }
    let errors = records.iter().filter_map(|record| record.as_ref().err());
    console.warn(errors.flat_map(|error| report::error(error, console.width)));
    Ok(if records.iter().all(Result::is_ok) {
        Exit::Success
    } else {
        Exit::Failure
    })
}

/// The checkout, and each of its linked worktrees that is denied by itself.
fn describe(record: &Record) -> Vec<Row<'_>> {
    let standing = Standing::of(record);
    let mut rows = vec![Row {
        path: &record.path,
        status: RowStatus::of(record, &standing),
        at: standing.denied.or(standing.answers.last().map(|it| it.at)),
        digests: standing
            .approved
            .iter()
            .map(|(digest, _)| *digest)
            .collect(),
    }];
    for (path, at) in standing
        .denied_worktrees
        .into_iter()
        .filter(|(path, _)| !is_missing(path))
    {
        rows.push(Row {
            path,
            status: RowStatus::Known(Status::Denied),
            at: Some(at),
            digests: Vec::new(),
        });
    }
    rows
}
