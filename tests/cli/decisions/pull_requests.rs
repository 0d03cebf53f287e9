//! Reviewing a branch without checking it out.

use super::{LOCAL, grants, project};

#[test]
fn three_dots_show_only_what_the_branch_changed() {
    let repo = project().with_origin();
    repo.publish_file("theirs", "guard.sh", "echo theirs\n")
        .publish_file("harmless", "notes.txt", "Notes.\n");
    repo.write("CLAUDE.md", "Newer.\n").commit();
    repo.run(&["diff", "--base", "main", "--rev", "origin/theirs"])
        .says("CLAUDE.md");
    repo.run(&["diff", "--base", "main...origin/theirs"])
        .exits(1)
        .says("+ echo theirs")
        .never_says("CLAUDE.md");
    repo.run(&["diff", "--base", "...origin/harmless"]).exits(0);
    repo.run(&["diff", "--base", "main...origin/theirs", "--agent", "goose"])
        .exits(0);
    repo.run(&["diff", "--base", "main...absent"])
        .exits(2)
        .says("absent");
}

#[test]
fn a_commit_is_compared_with_what_is_approved() {
    let repo = project().with_origin();
    repo.write(LOCAL, r#"{"permissions": {"deny": ["Read"]}}"#)
        .approve();
    repo.publish_file("theirs", "guard.sh", "echo theirs\n")
        .publish_file("harmless", "notes.txt", "Notes.\n");
    repo.write(".claude/settings.local.json", grants(&["Read"]))
        .write("CLAUDE.md", "Newer.\n")
        .commit()
        .approve();
    repo.run(&["diff", "--rev", "origin/harmless"]).exits(0);
    let theirs = repo.run(&["diff", "--rev", "origin/theirs"]).exits(1);
    theirs
        .says("+ echo theirs")
        .never_says("CLAUDE.md")
        .never_says("settings.local")
        .never_says("trustcheck approve");
}
