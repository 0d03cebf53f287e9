//! The includes that we follow against those that the real git follows. `.ci/checks/45-differential.sh` runs this.

use std::collections::BTreeSet;

use crate::rules::embed;
use crate::support::Repo;

const CASES: usize = 1000;
const FILES: [&str; 8] = [
    "x",
    "next",
    "sub/x",
    "sub/next",
    "ab:/x",
    "c:/x",
    "a\nb/x",
    ":(optional)x",
];
const STARTS: [&str; 12] = [
    "",
    "",
    "./",
    "sub/",
    "sub//",
    "sub/../",
    "ab://",
    "c:/",
    "a\\nb/",
    "none/",
    "link/",
    ":(optional)",
];
const SECTIONS: [&str; 3] = [
    "[include]\npath",
    "[Include] PATH",
    "[includeIf \"gitdir:**\"]\n\tpath",
];

/// Writes a git folder whose config includes one of many files, each of which names itself in a command.
fn generate(repo: &Repo, folder: &str, random: &mut fastrand::Rng) -> String {
    let (section, start) = (
        random.choice(SECTIONS).unwrap(),
        random.choice(STARTS).unwrap(),
    );
    let name = random.choice(["x", "x", "x", "x\\\n", "linked"]).unwrap();
    let end = random.choice(["", " ; note", "\"\"", "\r"]).unwrap();
    let config = format!("{section} = \"{start}{name}\"{end}\n");
    embed(repo, folder, &config);
    for (number, file) in FILES.iter().enumerate() {
        let mut text = format!("[core]\nfsmonitor = touch {folder}-{number}\n");
        if file.ends_with('x') && random.bool() {
            text.push_str("[include]\npath = next\n");
        }
        repo.write(format!("{folder}/{file}"), text);
    }
    repo.link(&format!("{folder}/link"), "sub")
        .link(&format!("{folder}/linked"), "sub/x");
    config
}

#[test]
#[ignore = "starts git a thousand times"]
fn every_include_that_git_follows_is_read() {
    let seed = std::env::var("DIFFERENTIAL_SEED").map_or(1, |seed| seed.parse().unwrap());
    let (repo, mut random) = (Repo::plain(&[]), fastrand::Rng::with_seed(seed));
    let configs: Vec<String> = (0..CASES)
        .map(|case| generate(&repo, &format!("e{case}"), &mut random))
        .collect();
    let shown = repo.list().capabilities();
    let mut telling = 0;
    for (case, config) in configs.iter().enumerate() {
        let mut git = repo.command("git");
        git.arg(format!("--git-dir=e{case}"))
            .args(["config", "--get-all", "core.fsmonitor"]);
        let printed = String::from_utf8(git.output().unwrap().stdout).unwrap();
        let theirs: BTreeSet<&str> = printed.lines().collect();
        let commands = shown
            .iter()
            .filter_map(|it| it.strip_prefix("command event "));
        let own_start = format!("touch e{case}-");
        let ours: BTreeSet<&str> = commands.filter(|it| it.starts_with(&own_start)).collect();
        // Of a linked file and of an optional one, we follow more than one reading on purpose.
        if config.contains("linked") || config.contains(":(optional)") {
            assert!(ours.is_superset(&theirs), "{config}{ours:?} {theirs:?}");
        } else {
            assert_eq!(ours, theirs, "{config}");
        }
        telling += usize::from(!theirs.is_empty());
    }
    println!("git's includes: {CASES} cases, {telling} with a result, 0 differences");
    assert!(telling * 2 > CASES);
}
