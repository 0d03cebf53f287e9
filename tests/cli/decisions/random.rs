//! Random edits, branches and answers, held against a model of what the user has agreed to.
//!
//! The model knows nothing of digests or of git's history. It knows who wrote each version of a
//! file. `DECISIONS_SEEDS` sets how many sequences are tried.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use fastrand::Rng;

use super::{LOCAL, SETTINGS, grants, hooks};
use crate::support::Repo;

const STEPS: usize = 30;
const FILES: [&str; 5] = ["CLAUDE.md", "lib.sh", "start.sh", SETTINGS, LOCAL];
/// Each with the files whose content it stands for, and the one of those that can be followed.
const ITEMS: [(&str, &[&str], Option<&str>); 4] = [
    ("CLAUDE.md", &["CLAUDE.md"], Some("CLAUDE.md")),
    ("SessionStart", &["start.sh", "lib.sh"], Some("lib.sh")),
    ("Stop", &[SETTINGS], None),
    ("permissions.allow", &[LOCAL], Some(LOCAL)),
];

/// An item's name, and the text of each of its files.
type Version = (&'static str, BTreeMap<&'static str, String>);

#[derive(Default)]
struct Decision {
    trusted: Vec<Version>,
    blocked: Vec<Version>,
    unblocked: Vec<&'static str>,
    followed: Vec<&'static str>,
}

struct Game {
    repo: Repo,
    rng: Rng,
    /// Those that are not undone, each with its number in the log.
    decisions: Vec<(u64, Decision)>,
    by_strangers: BTreeSet<String>,
    history: Vec<String>,
}

/// No two steps write the same text.
fn text(file: &str, step: usize) -> String {
    match file {
        "CLAUDE.md" => format!("Rule {step}.\n"),
        "lib.sh" => format!("echo {step}\n"),
        "start.sh" => format!(". ./lib.sh # {step}\n"),
        SETTINGS => hooks(&[
            ("SessionStart", "sh start.sh"),
            ("Stop", &format!("echo {step}")),
        ])
        .to_string(),
        _ => grants(&[&format!("Read({step})")]),
    }
}

impl Game {
    fn new(seed: u64) -> Self {
        let repo = Repo::new(&[(".gitignore", "*.local.json\n")]);
        for file in FILES {
            repo.write(file, text(file, 0));
        }
        repo.commit();
        let repo = repo.with_origin();
        Self {
            repo,
            rng: Rng::with_seed(seed),
            decisions: Vec::new(),
            by_strangers: BTreeSet::new(),
            history: Vec::new(),
        }
    }

    fn present(&self) -> Vec<Version> {
        let read = |file: &&'static str| {
            Some((*file, fs::read_to_string(self.repo.root.join(file)).ok()?))
        };
        let version = |(name, files, _): &(&'static str, &[&'static str], _)| {
            Some((*name, files.iter().map(read).collect::<Option<_>>()?))
        };
        ITEMS.iter().filter_map(version).collect()
    }

    fn is_blocked(&self, version: &Version) -> bool {
        let name = version.0;
        let decisions = || self.decisions.iter().map(|(_, it)| it);
        let mut blocked = Vec::new();
        for decision in decisions() {
            if decision.unblocked.contains(&name) {
                blocked.clear();
            }
            blocked.extend(decision.blocked.iter().filter(|it| it.0 == name));
        }
        // A trusted hook with another command cannot be told from a neighbour on the same event.
        let is_neighbour = name == "Stop"
            && !blocked.contains(&version)
            && decisions().any(|it| it.trusted.contains(version));
        !blocked.is_empty() && !is_neighbour
    }

    fn may_load(&self, (name, files): &Version) -> bool {
        let decisions = || self.decisions.iter().map(|(_, it)| it);
        let mut trusted = decisions()
            .flat_map(|it| &it.trusted)
            .filter(|it| it.0 == *name);
        let routine = ITEMS.iter().find(|it| it.0 == *name).unwrap().2;
        let is_followed = decisions().any(|it| it.followed.contains(name));
        let passes = |file: &&str, text: &String| {
            is_followed && Some(*file) == routine && !self.by_strangers.contains(text)
        };
        // A whole follow also takes prose that has no trusted version.
        let is_new_prose = *name == "CLAUDE.md" && passes(name, &files[name]);
        is_new_prose
            || trusted.any(|(_, then)| {
                files
                    .iter()
                    .all(|(file, text)| then[file] == *text || passes(file, text))
            })
    }

    /// Git may refuse, as for a conflict. It is then put back in order.
    fn git(&self, command: &str) {
        let run = |words: &str| {
            self.repo
                .command("git")
                .args(words.split(' '))
                .output()
                .unwrap()
                .status
                .success()
        };
        if !run(command) {
            run("rebase --abort");
            run("reset -q --hard");
        }
    }

    fn act(&mut self, step: usize) {
        let (file, tracked) = (
            self.rng.choice(FILES).unwrap(),
            self.rng.choice(&FILES[..4]).copied().unwrap(),
        );
        let branch = format!("theirs{}", self.rng.u8(..2));
        let action = self.rng.u8(..16);
        self.history.push(format!(
            "{step}: action {action} on {file}, {tracked} or {branch}"
        ));
        match action {
            0 | 1 => drop(self.repo.write(file, text(file, step))),
            2 => self.git("commit -qam Mine"),
            3 => self.git("reset -q --hard"),
            4 | 5 => {
                self.repo
                    .publish_file("main", tracked, &text(tracked, step));
                self.git("merge -q --no-edit origin/main");
            }
            6 | 7 => {
                // A branch for each step, since a stranger's content stays known by a name that leads to it.
                let branch = format!("theirs{step}");
                self.by_strangers.insert(text(tracked, step));
                self.repo
                    .publish_file(&branch, tracked, &text(tracked, step));
                let restore = format!("restore {tracked} --source");
                let way = self
                    .rng
                    .choice([
                        "switch -q --detach",
                        "merge -q --no-edit",
                        "merge -q --squash",
                        "cherry-pick",
                        "cherry-pick -n",
                        "rebase -q",
                        &restore,
                    ])
                    .unwrap();
                self.git(&format!("{way} origin/{branch}"));
            }
            8 => self.git("switch -q main"),
            9 => self.git(&format!("switch -q -C {branch}")),
            10 | 11 => self.approve_all(action == 11),
            12 | 13 => self.decide_one(),
            14 => self.undo(),
            _ => drop(fs::remove_file(
                self.repo
                    .root
                    .join(self.rng.choice(["CLAUDE.md", LOCAL]).unwrap()),
            )),
        }
    }

    fn approve_all(&mut self, follows: bool) {
        let mut trusted = self.present();
        trusted.retain(|it| !self.is_blocked(it));
        let followed = if follows {
            ITEMS.map(|it| it.0).to_vec()
        } else {
            Vec::new()
        };
        if follows {
            self.repo.follow()
        } else {
            self.repo.approve()
        };
        self.note(Decision {
            trusted,
            followed,
            ..Decision::default()
        });
    }

    fn decide_one(&mut self) {
        let version = self.rng.choice(self.present()).unwrap();
        let (name, digest) = (version.0, self.repo.item(version.0));
        let mut decision = Decision::default();
        let command: &[&str] = match self.rng.u8(..4) {
            0 => &["block"],
            1 => &["approve", "--follow"],
            _ => &["approve"],
        };
        self.history.push(format!("{command:?} {name}"));
        self.repo
            .run(&[command, &["--item", &digest]].concat())
            .exits(0);
        if command == ["block"] {
            decision.blocked.push(version);
        } else {
            decision.unblocked.push(name);
            decision.trusted.push(version);
            decision.followed.extend(command.get(1).map(|_| name));
        }
        self.note(decision);
    }

    /// A decision that changed nothing is not logged, and so cannot be undone.
    fn note(&mut self, decision: Decision) {
        let log = self.repo.run(&["log", "--format", "json"]).json();
        let last = &log["decisions"][0];
        let number = last["number"]
            .as_u64()
            .filter(|_| last["action"] == "answer");
        if let Some(number) =
            number.filter(|it| self.decisions.last().is_none_or(|(known, _)| known != it))
        {
            self.decisions.push((number, decision));
        }
    }

    fn undo(&mut self) {
        if !self.decisions.is_empty() {
            let (number, _) = self
                .decisions
                .remove(self.rng.usize(..self.decisions.len()));
            self.history.push(format!("undo {number}"));
            self.repo.run(&["undo", &number.to_string()]).exits(0);
        }
    }
}

#[test]
fn exit_0_means_that_every_item_is_trusted_or_properly_followed() {
    let seeds = std::env::var("DECISIONS_SEEDS").map_or(6, |it| it.parse().unwrap());
    let (mut passes, mut followed_passes) = (0, 0);
    for seed in 0..seeds {
        let mut game = Game::new(seed);
        game.approve_all(seed % 2 == 0);
        for step in 1..=STEPS {
            game.act(step);
            let outcome = game.repo.check();
            assert!(outcome.code <= 1, "seed {seed}: {}", outcome.text());
            if outcome.code == 1 {
                continue;
            }
            passes += 1;
            followed_passes += usize::from(outcome.stdout.contains("Followed"));
            for version in game.present() {
                let is_right = game.may_load(&version) && !game.is_blocked(&version);
                assert!(
                    is_right,
                    "seed {seed}: {version:?} passed after {:#?}",
                    game.history
                );
            }
        }
    }
    assert!(
        passes > 20 && followed_passes > 2,
        "too few checks passed to show anything: {passes}, {followed_passes}"
    );
}
