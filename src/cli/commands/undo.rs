//! `trustcheck undo`.

use std::path::Path;

use serde_json::json;

use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::options::{Decided, Folder};
use crate::error::{Error, Result};
use crate::report::{Tone, log, words};
use crate::store::{Decision, Record, What};

/// Items shown of the decision that is taken back; `log` lists all.
const MOST_ITEMS: usize = 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// The decision's number in `trustcheck log` [default: the last that still counts], and a folder in the repository [default: .]
    #[arg(value_name = "NUMBER|PATH", num_args = 0..=2)]
    words: Vec<std::path::PathBuf>,
    /// A decision about your own agent config
    #[arg(long)]
    home: bool,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<Exit> {
    let (mut named, mut folder) = (None, Path::new("."));
    for word in &arguments.words {
        match word.to_str().and_then(|it| it.parse::<usize>().ok()) {
            Some(number) if named.is_none() => named = Some(number),
            _ => folder = word,
        }
    }
    let folder = Folder {
        path: Some(folder.to_owned()),
    };
    let (checkout, store) = Decided {
        folder,
        home: arguments.home,
    }
    .open()?;
    console.name_subject(&checkout.root, None);
    let record = store.record(&checkout.identity)?;
    let number = choose(&record, named)?;
    store.add(
        &checkout.identity,
        Decision::new(&checkout, What::Undid(number)),
        None,
    )?;

    let entries = log::entries(&record);
    let entry = entries.iter().find(|it| it.number == number);
    if console.is_json() {
        console.json(&json!({"root": record.path, "undone": entry}));
    } else {
        console.say(Tone::Plain, "Took back this decision:");
        console.print(
            entry
                .into_iter()
                .flat_map(|it| it.render(&record.path, MOST_ITEMS, console.width)),
        );
    }
    Ok(Exit::Success)
}

fn choose(record: &Record, named: Option<usize>) -> Result<usize> {
    // The user did not decide to hold a change or to note a pass, and an undo is taken back by deciding again.
    let can_undo = |it: &&Decision| {
        !matches!(it.what, What::Undid(_) | What::Held(_) | What::Passed(_))
            && record.undone_by(it.number).is_none()
    };
    let mut candidates = record
        .decisions
        .iter()
        .rev()
        .filter(can_undo)
        .map(|it| it.number);
    candidates
        .find(|it| named.is_none_or(|number| number == *it))
        .ok_or_else(|| {
            let folder = words::folder(&record.identity());
            let problem = match named {
                Some(number) => format!("{folder} has no decision {number} that can be taken back"),
                None => format!("there is nothing to take back in {folder}"),
            };
            Error::new(problem, "`trustcheck log` lists the decisions.")
        })
}
