//! Which folders the walk leaves out.

use crate::support::Repo;

#[test]
fn nothing_in_the_repository_hides_a_file() {
    let tag = "Signature: 8a477f597d28d172789f06886806bc55";
    let repo = Repo::new(&[
        (".gitignore", "*\n"),
        (".ignore", "*\n"),
        ("build/CACHEDIR.TAG", tag),
        ("build/GEMINI.md", ""),
        (".gemini/CACHEDIR.TAG", tag),
        (".gemini/system.md", ""),
    ]);
    repo.write("fake/.git", "gitdir: ../.git\n")
        .write("fake/GEMINI.md", "")
        .write("node_modules/p/GEMINI.md", "");
    repo.git(&["add", "-f", "build", "node_modules"]);
    repo.pins(
        &[
            "build/GEMINI.md",
            ".gemini/system.md",
            "fake/GEMINI.md",
            "node_modules/p/GEMINI.md",
        ],
        &[],
    );
}

#[test]
fn an_untracked_dependency_folder_is_skipped_and_named_only_under_git() {
    let files = [("node_modules/p/GEMINI.md", "")];
    let repo = Repo::new(&files);
    repo.check().exits(0);
    repo.run(&["list"]).says("node_modules");
    repo.run(&["--all"]).exits(1);
    Repo::plain(&files).check().exits(1);
}

#[test]
fn every_form_of_index_tells_tracked_from_installed() {
    let long = format!("{}/node_modules/GEMINI.md", "a".repeat(200));
    let tracked = [
        long.as_str(),
        "b/node_modules/p/GEMINI.md",
        "c/Node_Modules/GEMINI.md",
    ];
    for hash in ["--object-format=sha1", "--object-format=sha256"] {
        for form in [
            "--index-version=2",
            "--index-version=3",
            "--index-version=4",
            "--split-index",
        ] {
            let repo = Repo::plain(&tracked.map(|path| (path, "")));
            repo.git(&["init", "-q", hash]);
            repo.commit()
                .write("planned", "")
                .git(&["add", "--intent-to-add", "planned"]);
            repo.git(&["update-index", form]);
            repo.write("node_modules/GEMINI.md", "")
                .write("b/x/node_modules/GEMINI.md", "");
            assert_eq!(repo.list().paths(), tracked, "{hash} {form}");
        }
    }
}

#[test]
fn what_a_sparse_index_folds_away_counts_as_tracked() {
    let repo = Repo::new(&[("kept/file", ""), ("away/node_modules/GEMINI.md", "")]);
    repo.commit()
        .git(&["sparse-checkout", "set", "--sparse-index", "kept"]);
    repo.write("away/node_modules/GEMINI.md", "")
        .write("kept/node_modules/GEMINI.md", "");
    assert_eq!(repo.list().paths(), ["away/node_modules/GEMINI.md"]);
}

#[test]
fn a_damaged_index_skips_nothing() {
    let repo = Repo::new(&[("file", "")]);
    repo.commit()
        .write("node_modules/GEMINI.md", "")
        .check()
        .exits(0);
    let index = std::fs::read(repo.root.join(".git/index")).unwrap();
    for length in [0, 12, 60, index.len() - 1] {
        repo.write(".git/index", &index[..length]).check().exits(1);
    }
}

#[test]
fn a_worktree_inside_the_root_is_skipped_and_a_nested_repository_is_not() {
    let repo = Repo::new(&[("GEMINI.md", "")]);
    repo.commit().git(&["worktree", "add", "-q", "trees/one"]);
    repo.git(&["clone", "-q", ".", "nested"]);
    repo.write("nested/node_modules/GEMINI.md", "")
        .git(&["-C", "nested", "add", "node_modules"]);
    assert_eq!(
        repo.list().paths(),
        [
            "GEMINI.md",
            "nested/GEMINI.md",
            "nested/node_modules/GEMINI.md"
        ]
    );
    repo.run(&["list"]).says("trees/one  a linked worktree");
}

#[test]
fn the_starting_folder_and_those_above_it_are_never_skipped() {
    let settings = crate::support::hook("SessionStart", "touch marker");
    for (mark, config, start) in [
        ("dl/x/CACHEDIR.TAG", "dl/x", "dl/x"),
        ("dl/pyvenv.cfg", "dl/x", "dl/x"),
        ("dl/CACHEDIR.TAG", "dl", "dl/x/y"),
        (
            "node_modules/x/index.js",
            "node_modules/x",
            "node_modules/x",
        ),
        (".git/x/file", ".git/x", ".git/x"),
    ] {
        let repo = Repo::new(&[("GEMINI.md", "")]);
        repo.commit().approve();
        repo.write(mark, "")
            .write(format!("{start}/file"), "")
            .write(format!("{config}/.claude/settings.json"), &settings);
        repo.check().exits(0);
        repo.run(&[start]).exits(1).says("touch marker");
    }
}
