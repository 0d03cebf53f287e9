//! Times a sweep, a check of the home folder, an import of advisories, and signed reviews.
//!
//! `cargo bench --bench sweep -- CHECKOUT [SCALE]`. The branches are made in a clone of the checkout.
//! It needs git, ssh-keygen, and GNU time for the memory.

#![allow(clippy::print_stdout)]

use std::fmt::Write as _;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::json;

const BINARY: &str = env!("CARGO_BIN_EXE_trustcheck");
const CHECKOUTS: usize = 200;
const BRANCHES: usize = 1000;
const RECORDS: usize = 250_000;
const REVIEWED_ITEMS: usize = 200;
const JUNK_FILES: usize = 10_000;

struct Bench {
    home: PathBuf,
}

fn main() -> io::Result<()> {
    let mut arguments = std::env::args().skip(1).filter(|it| it != "--bench");
    let Some(checkout) = arguments.next() else {
        println!("usage: cargo bench --bench sweep -- CHECKOUT [SCALE]");
        return Ok(());
    };
    let scale: usize = arguments.next().and_then(|it| it.parse().ok()).unwrap_or(1);
    let scratch = tempfile::tempdir()?;
    let bench = Bench {
        home: scratch.path().canonicalize()?,
    };
    bench.make_checkouts(CHECKOUTS * scale)?;
    bench.time(
        &format!("{} checkouts", CHECKOUTS * scale),
        3,
        &["sweep", "src"],
    )?;
    bench.make_branches(&Path::new(&checkout).canonicalize()?, BRANCHES * scale)?;
    bench.time(
        &format!("{} branches", BRANCHES * scale),
        1,
        &["sweep", "branched.git", "--branches"],
    )?;
    if scale > 1 {
        return Ok(());
    }
    bench.make_own_config()?;
    bench.time("home, trusted", 21, &["home"])?;
    bench.time("home, whole analysis", 21, &["list", "--home"])?;
    bench.make_records()?;
    bench.time(
        &format!("import of {RECORDS} records"),
        1,
        &["advisories", "import", "all.zip"],
    )?;
    bench.compare("a look-up adds", ["no-store", "store"], &["list", "src/0"])?;
    bench.time_reviews()
}

fn hook(command: &str) -> String {
    json!({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]}})
        .to_string()
}

impl Bench {
    fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.home).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command
            .env("HOME", &self.home)
            .env("TRUSTCHECK_HOME", self.home.join("store"));
        command.env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    fn output(&self, program: &str, arguments: &[&str], input: &str) -> io::Result<String> {
        let mut child = self
            .command(program, arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        if let Some(mut stdin) = child.stdin.take() {
            stdin.write_all(input.as_bytes())?;
        }
        let output = child.wait_with_output()?;
        if !output.status.success() {
            return Err(io::Error::other(format!("{program} {arguments:?} failed")));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    fn write(&self, path: &str, text: &str) -> io::Result<()> {
        let file = self.home.join(path);
        fs::create_dir_all(file.parent().unwrap_or(&self.home))?;
        fs::write(file, text)
    }

    /// Prints the median time, and the memory of the last run.
    fn time(&self, name: &str, rounds: usize, arguments: &[&str]) -> io::Result<()> {
        let mut times = Vec::new();
        for _ in 0..rounds {
            let began = Instant::now();
            self.output(
                "time",
                &[&["-f", "%M", "-o", "memory", BINARY], arguments].concat(),
                "",
            )?;
            times.push(began.elapsed());
        }
        times.sort();
        let kilobytes: usize = fs::read_to_string(self.home.join("memory"))?
            .trim()
            .parse()
            .map_err(io::Error::other)?;
        println!(
            "{name:28} {:10.1} ms {:5} MB",
            times[rounds / 2].as_secs_f64() * 1000.0,
            kilobytes / 1000
        );
        Ok(())
    }

    /// Prints how much longer the command takes with the second store. The two take turns.
    fn compare(&self, name: &str, stores: [&str; 2], arguments: &[&str]) -> io::Result<()> {
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..101 {
            for (store, times) in stores.iter().zip(&mut times) {
                let began = Instant::now();
                let output = self
                    .command(BINARY, arguments)
                    .env("TRUSTCHECK_HOME", self.home.join(store))
                    .output()?;
                times.push(began.elapsed().as_secs_f64() * 1000.0);
                if !output.status.success() {
                    return Err(io::Error::other(format!(
                        "{arguments:?} failed with {store}"
                    )));
                }
            }
        }
        let [without, with] = times.map(|mut it| {
            it.sort_by(f64::total_cmp);
            it[it.len() / 2]
        });
        println!("{name:28} {:10.1} ms to {without:.1} ms", with - without);
        Ok(())
    }

    /// Each has 200 files of source. All have config of their own, so none shares an analysis.
    fn make_checkouts(&self, count: usize) -> io::Result<()> {
        for number in 0..count {
            let root = format!("src/{number}");
            let server =
                json!({"command": "npx", "args": ["-y", format!("server-{number}@1.0.0")]});
            self.write(
                &format!("{root}/.mcp.json"),
                &json!({"mcpServers": {"own": server}}).to_string(),
            )?;
            self.write(
                &format!("{root}/AGENTS.md"),
                &format!("Run the tests of project {number}.\n").repeat(80),
            )?;
            self.write(
                &format!("{root}/.claude/settings.json"),
                &hook("sh scripts/start.sh"),
            )?;
            self.write(
                &format!("{root}/scripts/start.sh"),
                &format!("set -e\necho {number}\ngit status\n"),
            )?;
            for file in 0..200 {
                self.write(&format!("{root}/source/{}/{file}.rs", file % 20), "")?;
            }
            self.output("git", &["init", "-q", &root], "")?;
            self.output("git", &["-C", &root, "add", "-A"], "")?;
            let author = [
                "-c",
                "user.name=A",
                "-c",
                "user.email=a@example.invalid",
                "-c",
                "maintenance.auto=false",
            ];
            self.output(
                "git",
                &[&author[..], &["-C", &root, "commit", "-qm", "Start"]].concat(),
                "",
            )?;
        }
        Ok(())
    }

    /// Each branch has a commit of its own. One in twenty changes the instructions, and three in ten bring the same hook.
    fn make_branches(&self, checkout: &Path, count: usize) -> io::Result<()> {
        self.output(
            "git",
            &[
                "clone",
                "-q",
                "--bare",
                "--single-branch",
                &checkout.to_string_lossy(),
                "branched.git",
            ],
            "",
        )?;
        let head = self.output("git", &["-C", "branched.git", "rev-parse", "HEAD"], "")?;
        let mut stream = String::new();
        for number in 0..count {
            let mut files = vec![(format!("docs/work-{number}.txt"), number.to_string())];
            if number % 20 == 0 {
                files.push(("GEMINI.md".to_owned(), format!("Work on {number}.\n")));
            } else if number % 10 < 4 {
                files.push((".claude/settings.json".to_owned(), hook("node setup.mjs")));
                files.push(("setup.mjs".to_owned(), "console.log(1)\n".to_owned()));
            }
            let _ = write!(
                stream,
                "commit refs/heads/work-{number}\ncommitter A <a@example.invalid> 1900000000 +0000\ndata 4\nWork\nfrom {head}"
            );
            for (file, text) in files {
                let _ = writeln!(
                    stream,
                    "M 100644 inline {file}\ndata {}\n{text}",
                    text.len()
                );
            }
        }
        self.output(
            "git",
            &["-C", "branched.git", "fast-import", "--quiet"],
            &stream,
        )
        .map(drop)
    }

    /// Ten plugins of 40 files, 30 skills, and the state of 200 projects.
    fn make_own_config(&self) -> io::Result<()> {
        let prose = "Read the change, and say what it does.\n".repeat(100);
        for number in 0..10 {
            let plugin = format!(".claude/plugins/cache/market/plugin-{number}/1.0.0");
            self.write(
                &format!("{plugin}/hooks/hooks.json"),
                &hook("sh ${CLAUDE_PLUGIN_ROOT}/start.sh"),
            )?;
            self.write(&format!("{plugin}/start.sh"), "git status\n")?;
            for file in 0..38 {
                self.write(
                    &format!("{plugin}/{}/{file}.md", ["commands", "docs"][file % 2]),
                    &prose,
                )?;
            }
        }
        for number in 0..30 {
            self.write(&format!(".agents/skills/skill-{number}/SKILL.md"), &prose)?;
        }
        let project = |number| {
            (
                format!("/work/{number}"),
                json!({"hasTrustDialogAccepted": true, "lastPrompt": &prose[..500]}),
            )
        };
        let projects: serde_json::Map<_, _> = (0..200).map(project).collect();
        self.write(
            ".claude.json",
            &format!("{:#}", json!({"projects": projects})),
        )?;
        let manifest: serde_json::Value = serde_json::from_str(&self.output(
            BINARY,
            &["list", "--home", "--format", "json"],
            "",
        )?)?;
        self.output(
            BINARY,
            &[
                "approve",
                "--home",
                "--digest",
                manifest["digest"].as_str().unwrap_or_default(),
            ],
            "",
        )
        .map(drop)
    }

    /// One store has approved the items itself, and the other knows their signer.
    fn time_reviews(&self) -> io::Result<()> {
        for number in 0..REVIEWED_ITEMS {
            self.write(
                &format!("team/.agents/skills/skill-{number}/SKILL.md"),
                "Read the change.\n",
            )?;
        }
        self.output("git", &["init", "-q", "team"], "")?;
        self.output(
            "ssh-keygen",
            &["-q", "-t", "ed25519", "-N", "", "-f", "key"],
            "",
        )?;
        let manifest: serde_json::Value = serde_json::from_str(&self.output(
            BINARY,
            &["list", "team", "--format", "json"],
            "",
        )?)?;
        let digest = manifest["digest"].as_str().unwrap_or_default();
        self.output(
            BINARY,
            &["sign", "team", "--key", "key", "--digest", digest],
            "",
        )?;
        let key = fs::read_to_string(self.home.join("key.pub"))?;
        self.write(
            "signed/policy.toml",
            &format!(
                "version = 1\n[[signer]]\nwho = 'A'\nkey = '{}'\n",
                key.trim()
            ),
        )?;
        self.command(BINARY, &["approve", "-q", "team", "--digest", digest])
            .env("TRUSTCHECK_HOME", self.home.join("own"))
            .status()?;
        self.compare("200 reviewed items add", ["own", "signed"], &["team"])?;
        self.compare(
            "the same, verified anew",
            ["own", "signed"],
            &["team", "--format", "json"],
        )?;

        let review = fs::read_dir(self.home.join("team/trustcheck.reviews"))?
            .flatten()
            .next();
        let review = fs::read_to_string(review.map(|it| it.path()).unwrap_or_default())?;
        let forged: String = review
            .split_inclusive('\n')
            .enumerate()
            .filter(|(at, line)| *at < 5 || !line.starts_with("item"))
            .map(|(_, line)| line)
            .collect();
        for number in 0..JUNK_FILES {
            self.write(
                &format!("team/trustcheck.reviews/2999-01-01-{number:016}.review"),
                &forged,
            )?;
        }
        let began = Instant::now();
        self.command(BINARY, &["team"])
            .env("TRUSTCHECK_HOME", self.home.join("signed"))
            .output()?;
        println!(
            "{:28} {:10.1} ms",
            "10,000 forged reviews",
            began.elapsed().as_secs_f64() * 1000.0
        );
        Ok(())
    }

    /// An archive as OSV publishes it, with a file of about 1 KB for each record.
    fn make_records(&self) -> io::Result<()> {
        let mut archive = rawzip::ZipArchiveWriter::new(io::BufWriter::new(fs::File::create(
            self.home.join("all.zip"),
        )?));
        for number in 0..RECORDS {
            let id = format!("MAL-0000-{number}");
            let affected = json!({"package": {"ecosystem": "npm", "name": format!("made-up-{number}")}, "versions": ["1.0.0", "1.0.1"]});
            let record = json!({"id": id, "modified": "2030-01-01T00:00:00Z", "details": "Made up. ".repeat(100), "affected": [affected]});
            let name = format!("{id}.json");
            let file = archive
                .new_file(name.as_str())
                .compression_method(rawzip::CompressionMethod::DEFLATE);
            let (mut entry, config) = file.start().map_err(io::Error::other)?;
            let mut writer = config.wrap(flate2::write::DeflateEncoder::new(
                &mut entry,
                flate2::Compression::fast(),
            ));
            writer.write_all(record.to_string().as_bytes())?;
            let (encoder, descriptor) = writer.finish().map_err(io::Error::other)?;
            encoder.finish()?;
            entry.finish(descriptor).map_err(io::Error::other)?;
        }
        archive.finish().map_err(io::Error::other)?.flush()
    }
}
