//! `trustcheck sweep`.

use std::path::{Path, PathBuf};

use crate::platform;
use crate::tree::path;

use serde::Serialize;

use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::inspect::load_catalog;
use crate::cli::options::Format;
use crate::cli::progress;
use crate::detect::Catalog;
use crate::error::Result;
use crate::policy::{self, Policy};
use crate::report::sweep::{records, text};
use crate::report::{Line, Tone, words};
use crate::store::Folders;
use crate::sweep::{self, Analyser, Kind, Request, Row};
use crate::tree::checkout::Checkout;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folders to search [default: ., or none with --home]
    #[arg(value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    folders: Vec<PathBuf>,
    /// Also inspect local and remote branches and fetched pull requests, without a checkout
    #[arg(long)]
    branches: bool,
    /// Also inspect your own agent config
    #[arg(long)]
    home: bool,
    #[command(flatten)]
    query: Query,
}

#[derive(clap::Args)]
#[command(
    next_help_heading = "What to look for (each can be repeated, and any match gives exit 3)"
)]
struct Query {
    /// Whatever this policy denies
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    policy: Vec<PathBuf>,
    /// A command line, in config or in a script, such as '*setup.mjs*'
    #[arg(long, value_name = "PATTERN")]
    command: Vec<String>,
    /// The name of a server, hook or other item
    #[arg(long, value_name = "PATTERN")]
    name: Vec<String>,
    /// A host that an item or its scripts name
    #[arg(long)]
    host: Vec<String>,
    /// A package that an item starts or installs, as NAME or NAME@VERSION
    #[arg(long)]
    package: Vec<String>,
    /// The hash of any file that an item reaches
    #[arg(long, value_name = "HASH")]
    sha256: Vec<String>,
    /// An item's digest
    #[arg(long, value_name = "DIGEST")]
    item: Vec<String>,
    /// A finding of this rule, such as known-malicious
    #[arg(long)]
    rule: Vec<String>,
}

impl Query {
    /// Each flag is a policy with one deny.
    fn policies(&self, catalog: &Catalog) -> Result<Vec<Policy>> {
        let mut policies = Vec::new();
        for file in &self.policy {
            policies.push(policy::load(file, catalog)?);
        }
        for (selector, values) in [
            ("command", &self.command),
            ("name", &self.name),
            ("host", &self.host),
            ("package", &self.package),
            ("sha256", &self.sha256),
            ("item", &self.item),
            ("rule", &self.rule),
        ] {
            for value in values {
                // A string in JSON is one in TOML too.
                let text = format!(
                    "deny = [{{ {selector} = {} }}]\nversion = 1",
                    serde_json::json!(value)
                );
                policies.push(policy::parse(&format!("--{selector}"), &text, catalog)?);
            }
        }
        Ok(policies)
    }
}

#[derive(Serialize)]
struct Document<'a> {
    status: &'static str,
    repositories: Vec<records::RowJson<'a>>,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<Exit> {
    let own_folders = Folders::find()?;
    let catalog = load_catalog(&own_folders)?;
    let queries = arguments.query.policies(&catalog)?;
    let is_query = !queries.is_empty();
    let mut named = arguments.folders.clone();
    if named.is_empty() && !arguments.home {
        named.push(PathBuf::from("."));
    }
    let mut folders = Vec::new();
    for folder in &named {
        // A folder in a checkout stands for the checkout, as it does in a check.
        let Checkout { root, start, .. } = Checkout::find(folder)?;
        // The checkout's own search may skip that folder, as it does node_modules.
        let real = root.join(path::to_native(&start)).components().collect();
        if !root.join(".git").exists() {
            folders.extend(linked_folders(&root));
        }
        folders.push(root);
        folders.extend((!start.is_empty()).then_some(real));
    }
    let request = Request {
        folders,
        with_branches: arguments.branches,
        with_home: arguments.home,
    };
    let analyser = Analyser::new(own_folders, catalog, queries)?;
    let mut notice = progress::Notice::default();
    let rows = sweep::run(&request, analyser, &mut |done| {
        notice.show(|| {
            format!(
                "{}, {}",
                repositories(done.repositories),
                text::count_branches(done.branches)
            )
        });
    });
    drop(notice);

    let (status, exit) = if rows.iter().any(Row::violates) {
        ("against-policy", Exit::Refused)
    } else if rows.iter().any(|it| !it.problems.is_empty()) {
        (records::ERROR, Exit::Failure)
    } else {
        ("passed", Exit::Success)
    };
    match console.format {
        Format::Json => console.json(&Document {
            status,
            repositories: rows.iter().map(records::row).collect(),
        }),
        Format::Ndjson => {
            for row in &rows {
                console.document(records::problem_lines(row));
                for place in &row.places {
                    console.document(records::lines(row, place));
                }
            }
        }
        _ if rows.is_empty() => {
            let folders = words::few(request.folders.iter().map(|it| words::folder(it)), 3);
            console.say(Tone::Warn, &format!("No git repository lies in {folders}, so nothing was checked. `trustcheck PATH` checks a plain folder."));
        }
        _ => {
            console.print(text::render(&rows, is_query, console.width));
            console.print([Line::default()]);
            console.say(
                if exit == Exit::Success {
                    Tone::Plain
                } else {
                    Tone::Bad
                },
                &summary(&rows, is_query, arguments.branches),
            );
        }
    }
    Ok(exit)
}

/// Where the links directly in a folder lead, as `~/src` may lead to another disk. Deeper ones could lead anywhere.
fn linked_folders(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let links = entries.map(|it| it.path()).filter(|it| it.is_symlink());
    let targets = links.filter_map(|it| platform::real_path(&it).ok());
    targets
        .filter(|it| it.is_dir() && !folder.starts_with(it))
        .collect()
}

fn repositories(number: usize) -> String {
    format!(
        "{number} {}",
        if number == 1 {
            "repository"
        } else {
            "repositories"
        }
    )
}

fn summary(rows: &[Row], is_query: bool, with_branches: bool) -> String {
    let found = rows
        .iter()
        .filter(|it| matches!(it.kind, Kind::Checkout | Kind::Bare));
    let mut text = format!("Swept {}", repositories(found.count()));
    if rows.iter().any(Row::is_home) {
        text += &format!(" and {}", words::OWN_CONFIG);
    }
    let violating = rows.iter().filter(|it| it.violates()).count();
    let warned = rows
        .iter()
        .filter(|it| it.places.iter().any(|place| !place.violations.is_empty()))
        .count();
    let unread = rows.iter().filter(|it| !it.problems.is_empty()).count();
    if violating > 0 {
        text += &format!(": {violating} against policy");
    } else if warned > 0 {
        text += &format!(": {warned} with warnings");
    } else if is_query && unread == 0 {
        text += ": no match";
    }
    text += ".";
    if unread > 0 {
        text += &format!(" {unread} could not be checked in full.");
    }
    if !with_branches && rows.iter().any(|it| !it.is_home()) {
        text += " --branches looks at the other branches too.";
    }
    text
}
