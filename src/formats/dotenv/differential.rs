//! Our readers of env files against the real dotenv and python-dotenv.

use serde_json::{Map, Value};

use super::{Reader, node, parse, python, with_line_feeds};
use crate::formats::generated::{Generator, Tally, ask};

const CASES: usize = 20_000;
const SPACES: &[&str] = &[
    "", "", "", "", "", "", "", "", " ", "\t", "\n", "\r\n", "\u{a0}", "\u{feff}", "\u{2028}",
    "\u{85}", "\u{1c}",
];
const PIECES: &[&str] = &[
    "a", "b.sh", "é", " ", " ", "\"", "\"", "'", "'", "`", "#", " #", "\\", "\\n", "\\r", "\\t",
    "\\\"", "\\'", "\n", "\r", "\u{2028}", "\u{2029}", "=", ":", "C=", "$A",
];

fn line(generator: &mut Generator) -> String {
    let start = generator.sequence(&[
        SPACES,
        &[
            "",
            "",
            "",
            "",
            "export ",
            "export\n",
            "export",
            "# ",
            "#x\u{2028}",
        ],
        &["A", "A", "B_1", "c.d-e", "export", "'A'", "A%", ""],
        SPACES,
        &["=", "=", "=", "=", ":", ": ", ""],
        SPACES,
    ]);
    let quote = generator.pick(&["", "", "\"", "\"", "'", "`"]);
    let value = generator.jumble(4, PIECES);
    let end = generator.sequence(&[
        SPACES,
        &["", "", "", "#n", " # n", "x"],
        &["\n", "\n", "\r\n", "\r", ""],
    ]);
    format!("{start}{quote}{value}{quote}{end}")
}

fn compare(name: &str, read: Reader, program: &str, arguments: &[&str]) {
    let mut generator = Generator::seeded();
    let inputs: Vec<String> = (0..CASES).map(|_| generator.repeat(4, line)).collect();
    let mut tally = Tally::default();
    for (input, theirs) in inputs.iter().zip(ask(program, arguments, &inputs)) {
        let all = parse(input);
        let mut ours = Map::new();
        for found in read(&with_line_feeds(input)) {
            let is_kept = all
                .iter()
                .any(|it| it.name == found.name && it.value == found.value);
            assert!(is_kept, "{input:?} loses {}", found.name);
            ours.insert(found.name.to_owned(), found.value.into());
        }
        let is_telling = theirs != Value::Object(Map::new());
        tally.compare(input, Value::Object(ours), theirs, is_telling);
    }
    tally.finish(name);
}

#[test]
#[ignore = "needs the npm package dotenv"]
fn dotenv_reads_the_same() {
    let script = "const inputs = JSON.parse(require('fs').readFileSync(0));
        console.log(JSON.stringify(inputs.map(text => require('dotenv').parse(text))))";
    compare("dotenv", node::read, "node", &["-e", script]);
}

#[test]
#[ignore = "needs python-dotenv"]
fn python_dotenv_reads_the_same() {
    let script = "
import io, json, sys
from dotenv.parser import parse_stream
def read(text):
    found = parse_stream(io.StringIO(text, newline=None))
    return {it.key: it.value for it in found if it.key and it.value is not None}
print(json.dumps([read(text) for text in json.load(sys.stdin.buffer)]))";
    compare("python-dotenv", python::read, "python3", &["-c", script]);
}
