//! `trustcheck advisories import`.

use std::path::PathBuf;

use serde_json::json;

use crate::advisories;
use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::error::Result;
use crate::report::words::count;
use crate::store::Folders;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add OSV records to the index behind the rule known-malicious
    Import {
        /// A JSON file, a folder of them, or a zip archive such as OSV's all.zip
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
}

pub fn run(Command::Import { paths }: &Command, console: &Console) -> Result<Exit> {
    let (counts, index) = advisories::import(paths, &Folders::find()?)?;
    let sentence = format!(
        "Read {} of malware and {}, and passed over {}. The index now has {}, the latest of {}. \
        To find them in your clones: trustcheck sweep --rule known-malicious DIR",
        count(counts.malware, "record"),
        count(counts.withdrawn, "withdrawal"),
        count(counts.passed_over, "other"),
        count(index.records, "record"),
        index.date
    );
    console.outcome(&sentence, &json!({"status": "imported", "read": counts, "records": index.records, "date": index.date}));
    Ok(Exit::Success)
}
