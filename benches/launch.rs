//! Times a launch with each kind of view beside a plain one.
//!
//! `cargo bench --bench launch -- CHECKOUT`. The checkout's files are left as they are.

#![allow(clippy::print_stdout)]

use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const BINARY: &str = env!("CARGO_BIN_EXE_trustcheck");
const ROUNDS: usize = 21;
/// Each launch's name, the store that it uses, its options, and the words that show its kind of view.
const LAUNCHES: [(&str, &str, &[&str], &str); 6] = [
    ("plain", "trusted", &[], ""),
    ("mounts, nothing trusted", "empty", &["--safe"], "mounts"),
    ("mounts, one item blocked", "blocked", &[], "mounts"),
    ("mounts, sealed", "trusted", &["--seal"], "mounts"),
    (
        "copy, nothing trusted",
        "empty",
        &["--safe", "--copy"],
        "copy",
    ),
    (
        "copy, one item blocked",
        "blocked",
        &["--safe", "--copy"],
        "copy",
    ),
];

struct Bench<'a> {
    checkout: &'a Path,
    home: &'a Path,
}

fn main() -> io::Result<()> {
    let Some(checkout) = std::env::args().skip(1).find(|it| it != "--bench") else {
        println!("usage: cargo bench --bench launch -- CHECKOUT");
        return Ok(());
    };
    let home = tempfile::tempdir()?;
    let bench = Bench {
        checkout: Path::new(&checkout),
        home: home.path(),
    };
    bench.decide()?;
    // The launches take turns, so that a busy moment slows them all.
    let mut times = LAUNCHES.map(|_| (Vec::new(), Vec::new()));
    for _ in 0..ROUNDS {
        for ((_, store, options, kind), (starts, ends)) in LAUNCHES.iter().zip(&mut times) {
            let (start, end) = bench.launch(store, options, kind)?;
            starts.push(start);
            ends.push(end);
        }
    }
    let medians = times.map(|(starts, ends)| (median(starts), median(ends)));
    println!(
        "{:26} {:>12} {:>9} {:>12}",
        "ms", "to the agent", "added", "after it"
    );
    for ((name, ..), (start, end)) in LAUNCHES.iter().zip(medians) {
        println!(
            "{name:26} {start:12.0} {:9.0} {end:12.0}",
            start - medians[0].0
        );
    }
    Ok(())
}

fn median(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1000.0
}

impl Bench<'_> {
    fn trustcheck(&self, store: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command
            .args(arguments)
            .current_dir(self.checkout)
            .env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command
            .env("HOME", self.home)
            .env("TRUSTCHECK_HOME", self.home.join(store));
        command
    }

    /// Fills one store in which all is trusted, and one in which the first item is blocked.
    fn decide(&self) -> io::Result<()> {
        let listing = self
            .trustcheck("empty", &["list", "--format", "json"])
            .output()?;
        let manifest: serde_json::Value = serde_json::from_slice(&listing.stdout)?;
        let whole = manifest["digest"].as_str().unwrap_or_default();
        let first = manifest["items"][0]["digest"].as_str().unwrap_or_default();
        for (store, arguments) in [
            ("trusted", ["approve", "--digest", whole]),
            ("blocked", ["approve", "--digest", whole]),
            ("blocked", ["block", "--item", first]),
        ] {
            if !self
                .trustcheck(store, &arguments)
                .output()?
                .status
                .success()
            {
                return Err(io::Error::other(
                    "the checkout needs some config to decide on",
                ));
            }
        }
        Ok(())
    }

    /// The time until the agent has spoken, and the time from then until trustcheck has ended.
    fn launch(
        &self,
        store: &str,
        options: &[&str],
        kind: &str,
    ) -> io::Result<(Duration, Duration)> {
        let mut command = self.trustcheck(store, &[&["run"], options, &["--", "echo"]].concat());
        let began = Instant::now();
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        if let Some(output) = child.stdout.take() {
            BufReader::new(output).read_line(&mut String::new())?;
        }
        let start = began.elapsed();
        let output = child.wait_with_output()?;
        let said = String::from_utf8_lossy(&output.stderr);
        if !output.status.success() || !said.contains(kind) {
            return Err(io::Error::other(format!("no launch with {kind}: {said}")));
        }
        Ok((start, began.elapsed() - start))
    }
}
