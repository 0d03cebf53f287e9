//! Seeded input for the tests that hold our readers against the real ones. `.ci/checks/45-differential.sh` runs those.

use std::io::{Seek, Write};
use std::process::Command;

use serde_json::Value;

pub struct Generator(fastrand::Rng);

impl Generator {
    pub fn seeded() -> Self {
        let seed = std::env::var("DIFFERENTIAL_SEED").map_or(1, |seed| seed.parse().unwrap());
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.0.usize(..choices.len())]
    }

    /// One choice from each list in turn.
    pub fn sequence(&mut self, lists: &[&[&str]]) -> String {
        lists.iter().map(|choices| self.pick(choices)).collect()
    }

    /// Up to `most` pieces, each of which `make` gives.
    pub fn repeat(&mut self, most: usize, make: impl Fn(&mut Self) -> String) -> String {
        (0..self.0.usize(1..=most)).map(|_| make(self)).collect()
    }

    /// Up to `most` of these, in any order.
    pub fn jumble(&mut self, most: usize, choices: &[&str]) -> String {
        self.repeat(most, |generator| generator.pick(choices).to_owned())
    }
}

/// Gives all inputs to a program as a JSON list, and takes its list of one answer for each.
pub fn ask(program: &str, arguments: &[&str], inputs: &[String]) -> Vec<Value> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(&serde_json::to_vec(inputs).unwrap())
        .unwrap();
    file.rewind().unwrap();
    let output = Command::new(program)
        .args(arguments)
        .stdin(file)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let answers: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(answers.len(), inputs.len());
    answers
}

/// Counts the cases of one comparison.
#[derive(Default)]
pub struct Tally {
    cases: usize,
    /// Those in which the real reader found something. The others prove little.
    telling: usize,
    differences: Vec<String>,
}

impl Tally {
    pub fn compare<T: PartialEq + std::fmt::Debug>(
        &mut self,
        input: &str,
        ours: T,
        theirs: T,
        is_telling: bool,
    ) {
        self.cases += 1;
        self.telling += usize::from(is_telling);
        if ours != theirs {
            self.differences
                .push(format!("{input:?}\n  ours   {ours:?}\n  theirs {theirs:?}"));
        }
    }

    pub fn finish(mut self, name: &str) {
        let (cases, telling, differences) = (self.cases, self.telling, self.differences.len());
        println!("{name}: {cases} cases, {telling} with a result, {differences} differences");
        self.differences.sort_by_key(String::len);
        self.differences.truncate(20);
        assert!(differences == 0, "{}", self.differences.join("\n"));
        assert!(telling * 4 > cases, "too few of the inputs are valid");
    }
}
