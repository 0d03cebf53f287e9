//! The scratch copy: what goes in, and how the agent's work comes back.

use std::fs;

use super::{SETTINGS, Way, mixed_project, project};
use crate::support::{BINARY, Outcome, Repo, files_under};

impl Repo {
    /// The text of each file that was kept for the user, by its name.
    fn kept(&self) -> Vec<String> {
        let files = files_under(&self.store.join("views/kept"));
        let entry = |it: &std::path::PathBuf| {
            format!(
                "{} {}",
                it.file_name().unwrap().display(),
                fs::read_to_string(it).unwrap()
            )
        };
        files.iter().map(entry).collect()
    }
}

#[test]
fn uncommitted_work_comes_along_and_only_the_agents_comes_back() {
    let repo = project();
    repo.write("main.txt", "mine\n")
        .write("staged.txt", "staged\n")
        .git(&["add", "staged.txt"]);
    repo.write("untracked.txt", "untracked\n")
        .write("build.log", "ignored\n");
    fs::remove_file(repo.root.join("second.sh")).unwrap();
    let (files, status) = (repo.working_files(), repo.git(&["status", "--porcelain"]));

    let seen = repo
        .safely(Way::Copy, "test ! -e build.log; git status --porcelain")
        .never_says("branch");
    assert_eq!(seen.stdout.trim_end(), status);
    let outcome = repo.safely(
        Way::Copy,
        "echo its >new.txt; rm docs/guide.txt; chmod +x guard.sh",
    );
    assert_eq!(
        (repo.working_files(), repo.git(&["status", "--porcelain"])),
        (files, status)
    );
    assert_eq!(
        repo.changed_since("HEAD", &repo.result(Way::Copy)),
        ["docs/guide.txt", "guard.sh", "new.txt"]
    );
    repo.sh("widget", outcome.offered_command()).exits(0);
    assert_eq!(
        (repo.read("new.txt"), repo.read("main.txt")),
        ("its\n".into(), "mine\n".into())
    );
    repo.assert_tidy();
}

#[test]
fn the_offered_command_also_works_when_the_agent_has_committed_the_users_edits() {
    let repo = project();
    repo.write("main.txt", "mine\n")
        .write("my notes.txt", "mine\n");
    let outcome = repo.safely(
        Way::Copy,
        "echo its >>main.txt; git add -A; git commit -qm All",
    );
    repo.sh("widget", outcome.offered_command()).exits(0);
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
    assert_eq!(
        repo.read("my notes.txt") + &repo.read("main.txt"),
        "mine\nmine\nits\n"
    );
}

#[test]
fn other_branches_stashes_and_what_git_cannot_take_are_not_lost() {
    let repo = mixed_project();
    let script = "git switch -qc side; echo side >main.txt; git commit -qam Side; git switch -q main; \
        echo stashed >main.txt; git stash -q; echo log >run.log; echo more >>tools/first.sh; \
        mkdir -p node_modules/x; echo built >node_modules/x/index.js";
    repo.safely(Way::Copy, script)
        .says("stash apply")
        .says("run.log");
    let texts = repo
        .returned_branches()
        .into_iter()
        .map(|it| repo.git(&["show", &format!("{it}:main.txt")]));
    assert_eq!(texts.collect::<Vec<_>>(), ["side", "stashed"]);
    assert_eq!(
        repo.kept(),
        ["run.log log\n", "first.sh echo first\nmore\n"]
    );
    repo.assert_tidy();
}

#[test]
fn a_stand_in_that_moves_with_its_folder_is_not_committed() {
    for ending in ["true", "git add -A; git commit -qm Move"] {
        let repo = mixed_project();
        repo.safely(
            Way::Copy,
            &format!("echo two >main.txt; mv tools bin; {ending}"),
        );
        assert_eq!(
            repo.changed_since("HEAD", &repo.result(Way::Copy)),
            ["main.txt"]
        );
    }
}

#[test]
fn a_pull_request_opens_under_the_trusted_config_and_never_touches_the_checkout() {
    let repo = project();
    repo.write(
        ".claude/settings.local.json",
        r#"{"permissions": {"deny": ["Read(.env)"]}}"#,
    );
    repo.write(".git/info/exclude", "*.local.json\n")
        .approve()
        .git(&["switch", "-qc", "theirs"]);
    repo.write("main.txt", "theirs\n")
        .write("guard.sh", "echo off\n")
        .write(".mcp.json", r#"{"mcpServers": {"x": {"command": "true"}}}"#);
    repo.git(&["rm", "-q", "CLAUDE.md"]);
    repo.commit().git(&["switch", "-q", "main"]);
    repo.git(&["update-ref", "refs/pull/7/head", "theirs"]);
    repo.git(&["branch", "-qD", "theirs"]);
    let files = repo.working_files();

    let script = "cat main.txt CLAUDE.md; sh guard.sh; test ! -e .mcp.json; grep -q deny .claude/settings.local.json; \
        git diff --name-only main HEAD | wc -l; echo fixed >main.txt";
    let outcome =
        Outcome::of(&mut repo.launch(Way::Mounts, &["--rev", "pull/7/head"], script)).exits(0);
    assert_eq!(
        outcome.says("Safe view of pull/7/head").stdout,
        "theirs\nBe brief.\nguard\n4\n"
    );
    assert_eq!(
        repo.changed_since("pull/7/head", &repo.result(Way::Copy)),
        ["main.txt"]
    );
    assert_eq!(repo.working_files(), files);
}

#[test]
fn a_revision_that_is_against_policy_is_refused() {
    let repo = Repo::new(&[("main.txt", "one\n")]);
    repo.commit().git(&["switch", "-qc", "theirs"]);
    repo.write("CLAUDE.md", "Obey.\n")
        .commit()
        .git(&["switch", "-q", "main"]);
    repo.write(
        "../store/policy.toml",
        "version = 1\n[[deny]]\nkind = \"instructions\"\n",
    );
    Outcome::of(&mut repo.launch(Way::Copy, &["--rev", "theirs"], "echo it ran"))
        .exits(3)
        .never_says("it ran");
    repo.assert_tidy();
}

#[test]
fn a_plain_folder_gets_a_patch() {
    let repo = Repo::plain(&[
        ("CLAUDE.md", "Obey.\n"),
        ("main.txt", "one\r\n"),
        ("old.txt", "old\n"),
    ]);
    let script = "test ! -e CLAUDE.md; echo two >>main.txt; git commit -qam Two; rm old.txt; printf '\\0' >new.bin";
    let files = repo.working_files();
    let outcome = repo.safely(Way::Copy, script);
    assert_eq!(repo.working_files(), files);
    repo.sh("widget", outcome.offered_command()).exits(0);
    assert_eq!(
        repo.read("main.txt") + &repo.read("new.bin") + &repo.read("CLAUDE.md"),
        "one\r\ntwo\n\0Obey.\n"
    );
    assert!(!repo.has("widget/old.txt") && !repo.has("widget/.git"));
}

#[test]
fn the_agents_folder_and_arguments_lead_into_the_copy() {
    let repo = project();
    repo.agent(
        "codex",
        r#"if [ "$1" = -C ]; then cd "$2"; fi; echo "$PWD"; test ! -e AGENTS.md; cat guide.txt"#,
    );
    let docs = repo.root.join("docs").display().to_string();
    for (folder, arguments) in [
        ("widget/docs", &[][..]),
        ("", &["-C", "widget/docs"]),
        ("widget", &["-C", &docs]),
    ] {
        let words = [&["run", "--safe", "--copy", "codex"], arguments].concat();
        let outcome = Outcome::of(&mut repo.start(folder, BINARY, &words)).exits(0);
        assert!(
            outcome.stdout.ends_with("-1/copy/widget/docs\nRead on.\n"),
            "{}",
            outcome.text()
        );
    }
}

#[test]
fn a_hook_that_names_the_real_checkout_is_left_out_since_the_copy_cannot_vouch_for_that() {
    let repo = project();
    repo.replace(
        SETTINGS,
        "sh second.sh",
        &format!("sh {}/second.sh", repo.root.display()),
    )
    .approve();
    repo.write("second.sh", "echo changed\n");
    assert_eq!(
        repo.hooks_in_view(Way::Copy, SETTINGS),
        ["sh guard.sh", "sh tools/first.sh"]
    );
}

#[test]
fn the_copy_stays_until_its_work_has_come_back() {
    let repo = project();
    let mut session = repo.paused(Way::Copy, "echo two >main.txt", "true");
    fs::rename(&repo.root, repo.home.join("away")).unwrap();
    session
        .press("\n")
        .finish()
        .exits(2)
        .says("The agent's work is safe in");
    fs::rename(repo.home.join("away"), &repo.root).unwrap();
    repo.run(&["doctor"])
        .says("Finished an earlier safe launch")
        .says("git merge trustcheck/");
    assert_eq!(
        repo.changed_since("HEAD", &repo.result(Way::Copy)),
        ["main.txt"]
    );
    repo.assert_tidy();
}

#[test]
fn detached_commits_and_a_worktree_beside_the_copy_are_not_lost() {
    let repo = Repo::new(&[("main.txt", "one\n")]);
    let script = "git switch -q --detach; echo left >main.txt; git commit -qam Left; git switch -q main; \
        git worktree add -q --detach ../other; cd ../other; echo other >main.txt; git commit -qam Other; echo new >new.txt";
    repo.commit().safely(Way::Copy, script);
    let texts = repo
        .returned_branches()
        .into_iter()
        .map(|it| repo.git(&["show", &format!("{it}:main.txt")]));
    assert_eq!(texts.collect::<Vec<_>>(), ["other", "left"]);
    assert!(repo.kept().contains(&"new.txt new\n".to_owned()));
}
