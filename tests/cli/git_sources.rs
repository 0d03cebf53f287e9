//! The index and commits as sources, in every format that git stores them in.

use std::fs;

use serde_json::Value;

use crate::support::{BINARY, Listing, Outcome, Repo, hook};

const SETTINGS: &str = ".gemini/settings.json";
const STAGED: &[&str] = &["--staged"];
const HEAD: &[&str] = &["--rev", "HEAD"];

/// Without the two fields that say where it was made.
fn list(repo: &Repo, content: &[&str]) -> Listing {
    let mut result = repo
        .run(&[&["list", "--format", "json"], content].concat())
        .exits(0)
        .json();
    result
        .as_object_mut()
        .unwrap()
        .retain(|name, _| name != "repository" && name != "commit");
    Listing(result)
}

fn fill(repo: &Repo) {
    repo.write(SETTINGS, hook("SessionStart", "sh scripts/prep.sh"))
        .write("scripts/prep.sh", "touch marker\n");
    repo.write("docs/AGENTS.md", "Be brief.\n")
        .write("src/main.c", "");
}

fn sample() -> Repo {
    let repo = Repo::new(&[]);
    fill(&repo);
    repo.commit();
    repo
}

/// The sample in each format that only git itself can read, as far as this git can make them.
fn unusual_formats() -> Vec<Repo> {
    let formats: [(&str, &[&str]); 4] = [
        ("--object-format=sha256", &["status"]),
        ("--ref-format=reftable", &["status"]),
        ("--quiet", &["update-index", "--split-index"]),
        (
            "--quiet",
            &[
                "sparse-checkout",
                "set",
                "--sparse-index",
                ".gemini",
                "scripts",
            ],
        ),
    ];
    let make = |(option, then): (&str, &[&str])| {
        let repo = Repo::plain(&[]);
        (Outcome::of(repo.command("git").args(["init", option])).code == 0).then(|| {
            fill(&repo);
            repo.commit().git(then);
            repo
        })
    };
    let repos: Vec<Repo> = formats.into_iter().filter_map(make).collect();
    assert!(repos.len() >= 3);
    repos
}

#[cfg(unix)]
#[test]
fn the_disk_the_index_and_the_commit_agree_on_any_content() {
    const PLACES: [&str; 16] = [
        SETTINGS,
        "AGENTS.md",
        "GEMINI.md",
        ".mcp.json",
        ".env",
        "a/AGENTS.md",
        "a/.gemini/settings.json",
        "a.b/notes.md",
        "a/b/run.sh",
        "run.sh",
        "node_modules/x/AGENTS.md",
        ".agents/skills",
        "shared/one/SKILL.md",
        "pr\u{fc}f en.md",
        ".goosehints",
        "a-b",
    ];
    for seed in 0..24 {
        let (repo, mut random) = (Repo::new(&[]), fastrand::Rng::with_seed(seed));
        for place in PLACES {
            let other = random.choice(PLACES).unwrap();
            let to_root = "../".repeat(place.matches('/').count());
            match random.u8(..9) {
                0 => repo.link(place, &format!("{to_root}{other}")),
                1 => repo.link(
                    place,
                    &format!(
                        "{to_root}{}",
                        random.choice(["shared", "a", ".", "../away"]).unwrap()
                    ),
                ),
                2 => repo.write(place, format!("@{to_root}{other}\r\n")),
                3 => repo
                    .write(place, format!("#!/bin/sh\nsh '{other}' a/*\n"))
                    .set_mode(place, 0o755),
                4 | 5 => repo.write(place, hook("SessionStart", &format!("sh '{other}'"))),
                6 => repo.write(place, b"{\"hooks\": \xff\0"),
                _ => &repo,
            };
        }
        repo.commit();
        let on_disk = list(&repo, &[]).0;
        assert_eq!(list(&repo, STAGED).0, on_disk, "seed {seed}");
        assert_eq!(list(&repo, HEAD).0, on_disk, "seed {seed}");
        assert_eq!(
            repo.run(&["lock", "--format", "json"]).json()["digest"],
            on_disk["digest"],
            "seed {seed}"
        );
    }
}

#[test]
fn each_source_has_its_own_content() {
    let repo = sample();
    repo.write(SETTINGS, hook("SessionStart", "touch staged"))
        .git(&["add", "-A"]);
    repo.write(SETTINGS, hook("SessionStart", "touch unstaged"))
        .write("GEMINI.md", "")
        .git(&["add", "-N", "GEMINI.md"]);
    list(&repo, HEAD).shows("hook startup sh scripts/prep.sh");
    assert_eq!(
        list(&repo, STAGED)
            .shows("hook startup touch staged")
            .paths(),
        [SETTINGS, "docs/AGENTS.md"]
    );
    repo.list().shows("hook startup touch unstaged");
}

#[test]
fn a_usual_repository_is_read_without_git() {
    let repo = sample();
    for content in [STAGED, HEAD] {
        Outcome::of(
            repo.command(BINARY)
                .env("PATH", "")
                .arg("list")
                .args(content),
        )
        .exits(0)
        .says("scripts/prep.sh");
    }
}

#[test]
fn every_format_gives_the_same_manifest_and_the_same_lock() {
    let usual = sample();
    let expected = list(&usual, &[]).0;
    usual.run(&["lock"]).exits(0);
    for repo in unusual_formats() {
        assert_eq!(list(&repo, STAGED).0, expected);
        assert_eq!(list(&repo, HEAD).0, expected);
        repo.run(&["lock"]).exits(0);
        assert_eq!(repo.read("trustcheck.lock"), usual.read("trustcheck.lock"));
        repo.run(&["list", "--rev", "absent"])
            .exits(2)
            .says("`absent`");
        repo.run(&["list", "--rev=--all"]).exits(2);
        Outcome::of(
            repo.command(BINARY)
                .env("PATH", "")
                .args(["list", "--staged"]),
        )
        .exits(2)
        .says("Install git");
    }
}

#[cfg(unix)]
#[test]
fn git_runs_nothing_that_the_repository_supplies() {
    for repo in unusual_formats() {
        let marker = repo.home.join("marker");
        for script in ["git", ".git/hooks/post-index-change"] {
            repo.write(script, format!("#!/bin/sh\n: > '{}'\n", marker.display()))
                .set_mode(script, 0o755);
        }
        repo.write(".gitattributes", "* filter=x diff=x\n")
            .write("scripts/prep.sh", "touch edited\n");
        for key in [
            "core.fsmonitor",
            "core.pager",
            "filter.x.clean",
            "filter.x.smudge",
            "diff.x.textconv",
        ] {
            repo.git(&["config", key, &repo.root.join("git").display().to_string()]);
        }
        let path = format!(
            ":.:{}:{}",
            repo.root.display(),
            std::env::var("PATH").unwrap()
        );
        for arguments in [
            &["list", "--staged"][..],
            &["list", "--rev", "HEAD"],
            &["lock"],
        ] {
            Outcome::of(repo.command(BINARY).env("PATH", &path).args(arguments)).exits(0);
        }
        assert!(!marker.exists());
        repo.git(&["status"]);
        assert!(
            marker.exists(),
            "the settings do make an ordinary git command run the script"
        );
    }
}

#[test]
fn a_clone_is_inspected_before_a_file_lands() {
    let repo = sample();
    let digest = repo.list().digest().to_owned();
    for (option, name) in [("--no-checkout", "../empty"), ("--bare", "../bare")] {
        repo.git(&["clone", "-q", option, ".", name]);
        repo.git(&["-C", name, "fetch", "-q", "origin", "main"]);
        for revision in ["HEAD", "FETCH_HEAD"] {
            assert_eq!(list(&repo, &[name, "--rev", revision]).digest(), digest);
        }
        repo.run(&["list", name, "--staged"])
            .exits(2)
            .says("--rev HEAD");
    }
}

#[test]
fn a_missing_blob_is_neither_fetched_nor_clean() {
    for repo in [sample(), unusual_formats().remove(0)] {
        repo.git(&["config", "uploadpack.allowFilter", "true"]);
        repo.git(&[
            "clone",
            "-q",
            "--no-local",
            "--no-checkout",
            "--filter=blob:none",
            ".",
            "../partial",
        ]);
        let missing = || {
            repo.git(&[
                "-C",
                "../partial",
                "rev-list",
                "--objects",
                "--missing=print",
                "HEAD",
            ])
        };
        let before = missing();
        repo.run(&["list", "../partial", "--rev", "HEAD"])
            .exits(2)
            .says(SETTINGS)
            .says("never fetches");
        assert_eq!(missing(), before);
    }
}

#[test]
fn the_index_that_git_names_is_read_unless_it_is_another_repositorys() {
    let other = Repo::new(&[("GEMINI.md", "")]);
    other.commit();
    for repo in unusual_formats().into_iter().chain([sample()]) {
        let staged_in = |index: &std::path::Path| {
            Outcome::of(
                repo.command(BINARY)
                    .env("GIT_INDEX_FILE", index)
                    .args(["list", "--staged"]),
            )
        };
        fs::copy(repo.root.join(".git/index"), repo.root.join(".git/next")).unwrap();
        repo.write("AGENTS.md", "Only in the next index.\n");
        Outcome::of(
            repo.command("git")
                .env("GIT_INDEX_FILE", ".git/next")
                .args(["add", "AGENTS.md"]),
        )
        .exits(0);
        staged_in(".git/next".as_ref()).exits(0).says("\nAGENTS.md");
        staged_in(&other.root.join(".git/index"))
            .exits(0)
            .says(SETTINGS)
            .never_says("GEMINI.md");
        staged_in(".git/absent".as_ref()).exits(2);
    }
}

#[test]
fn tracked_content_does_not_depend_on_the_machine() {
    let repo = sample();
    let absolute = format!(
        "sh {}/scripts/prep.sh ../widget/scripts/prep.sh",
        repo.root.display()
    );
    repo.write(SETTINGS, hook("SessionStart", &absolute))
        .write("NOTES.txt", "")
        .commit();
    let before = list(&repo, HEAD).0;
    let detector = "id = 'mine'\nname = 'Mine'\nversion = '1'\nevidence = 'shape'\n[[file]]\npaths = ['NOTES.txt']\nsource = 'x'\n";
    repo.write(repo.store.join("detectors/mine.toml"), detector)
        .list()
        .file("NOTES.txt");
    repo.git(&[
        "clone",
        "-q",
        "-c",
        "core.autocrlf=true",
        "-c",
        "core.fileMode=false",
        ".",
        "../elsewhere",
    ]);
    for content in [STAGED, HEAD] {
        assert_eq!(
            list(&repo, &[&["../elsewhere/docs"], content].concat()).0,
            before
        );
    }
}

#[test]
fn a_submodule_is_named_and_is_pinned_if_an_agent_loads_from_it() {
    let repo = sample();
    repo.write(SETTINGS, hook("SessionStart", "sh tools/run.sh"))
        .commit();
    let point = |path: &str, digit: &str| {
        repo.git(&[
            "update-index",
            "--add",
            "--cacheinfo",
            &format!("160000,{},{path}", digit.repeat(40)),
        ]);
        list(&repo, STAGED)
    };
    let listing = point("vendor/zlib", "1");
    assert_eq!(
        listing.0["skipped"],
        serde_json::json!([{"path": "vendor/zlib", "reason": "submodule"}])
    );
    assert_eq!(point("vendor/zlib", "2").digest(), listing.digest());
    for path in [
        "tools",
        ".claude",
        ".gemini/extras",
        ".agents/skills/shared",
    ] {
        let listing = point(path, "1");
        assert_eq!(
            listing.finds(&format!("medium unparsed {path}")).file(path)["mode"],
            "submodule"
        );
        assert_ne!(point(path, "2").digest(), listing.digest());
    }
    repo.run(&["diff", "--base", "HEAD", "--staged"])
        .exits(1)
        .says("were not read")
        .says("vendor/zlib");
}

#[test]
fn a_tree_that_cannot_be_checked_out_is_refused() {
    let repo = sample();
    let object = |kind: &str, content: &[u8]| {
        repo.write("../object", content).git(&[
            "hash-object",
            "-w",
            "--literally",
            "-t",
            kind,
            "../object",
        ])
    };
    let entry = |mode_and_name: &str, id: &str| {
        let raw = (0..40)
            .step_by(2)
            .map(|at| u8::from_str_radix(&id[at..at + 2], 16).unwrap());
        mode_and_name
            .bytes()
            .chain([0])
            .chain(raw)
            .collect::<Vec<u8>>()
    };
    let blob = object("blob", b"text");
    let inner = object("tree", &entry("100644 AGENTS.md", &blob));
    for entries in [
        [entry("100644 a/AGENTS.md", &blob), entry("40000 a", &inner)],
        [entry("120000 a", &blob), entry("100644 a/AGENTS.md", &blob)],
        [entry("40000 ..", &inner), entry("100644 a", &blob)],
    ] {
        repo.run(&["list", "--rev", &object("tree", &entries.concat())])
            .exits(2)
            .never_says("pinned");
    }
    let name = "n".repeat(1000);
    let tenfold = |tree: String, _| {
        object(
            "tree",
            &(0..10)
                .flat_map(|n| entry(&format!("40000 {name}{n}"), &tree))
                .collect::<Vec<_>>(),
        )
    };
    repo.run(&["list", "--rev", &(0..12).fold(object("tree", b""), tenfold)])
        .exits(2)
        .says("too many paths");
}

#[test]
fn diff_compares_two_revisions_or_one_with_the_disk() {
    let repo = sample();
    repo.write("src/main.c", "int main;").commit();
    repo.run(&["diff", "--base", "HEAD~", "--rev", "HEAD"])
        .exits(0)
        .says("Nothing that an agent loads differs");
    repo.write("scripts/prep.sh", "touch other\n");
    repo.run(&["diff", "--base", "HEAD", "--staged"]).exits(0);
    repo.run(&["diff", "--base", "HEAD"])
        .exits(1)
        .says("scripts/prep.sh")
        .says("touch other");
    let changes = repo
        .commit()
        .run(&[
            "diff", "--base", "HEAD~", "--rev", "HEAD", "--format", "json",
        ])
        .exits(1)
        .json();
    assert_eq!(
        [&changes["status"], &changes["files"][0]["path"]],
        [&Value::from("changed"), &"scripts/prep.sh".into()]
    );
}

#[test]
fn what_cannot_be_meant_is_refused() {
    let repo = sample();
    repo.run(&["diff", "--base", "HEAD...HEAD", "--rev", "HEAD"])
        .exits(2)
        .says("both sides");
    repo.run(&["list", "--staged", "--rev", "HEAD"]).exits(2);
    repo.run(&["diff", "--base", "absent"])
        .exits(2)
        .says("`absent`");
    Repo::plain(&[])
        .run(&["list", "--staged"])
        .exits(2)
        .says("not a git repository");
    assert!(
        list(&Repo::new(&[("AGENTS.md", "")]), STAGED)
            .paths()
            .is_empty()
    );
}

#[test]
fn a_linked_worktree_has_its_own_index_and_head() {
    for repo in [sample(), unusual_formats().remove(0)] {
        repo.git(&["worktree", "add", "-q", "../linked"]);
        repo.write("../linked/GEMINI.md", "Only here.\n")
            .git(&["-C", "../linked", "add", "-A"]);
        list(&repo, &["../linked", "--staged"]).file("GEMINI.md");
        repo.git(&["-C", "../linked", "commit", "-qm", "Change"]);
        list(&repo, &["../linked", "--rev", "HEAD"]).file("GEMINI.md");
        assert!(!list(&repo, STAGED).paths().contains(&"GEMINI.md"));
    }
}

#[test]
fn a_conflict_matters_only_in_a_file_that_is_read() {
    for repo in [sample(), unusual_formats().remove(0)] {
        repo.git(&["checkout", "-q", "-b", "other"]);
        repo.write("src/main.c", "theirs")
            .write("docs/AGENTS.md", "theirs")
            .commit()
            .git(&["checkout", "-q", "-"]);
        repo.write("src/main.c", "ours")
            .write("docs/AGENTS.md", "ours")
            .commit();
        Outcome::of(repo.command("git").args(["merge", "other"])).exits(1);
        repo.run(&["list", "--staged"])
            .exits(2)
            .says("docs/AGENTS.md has a merge conflict");
        repo.git(&["add", "docs"]);
        repo.run(&["list", "--staged"]).exits(0);
    }
}
