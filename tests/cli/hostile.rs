//! Input that means to crash us, flood us or pass unseen. `scripts/stress.py` measures the same kinds at full size.

use std::fs;

use crate::support::{Repo, hook};

#[test]
fn deep_nesting_is_reported_and_pinned() {
    for (path, unit) in [
        (".mcp.json", "{\"a\":["),
        (".goose/recipes/r.yaml", "- "),
        (".goose/recipes/r.yaml", "[{"),
        (".gemini/commands/c.toml", "a."),
    ] {
        let repo = Repo::plain(&[(path, &(unit.repeat(100_000) + "a = 1"))]);
        repo.pins(&[path], &[])
            .list()
            .finds(&format!("medium unparsed {path}"));
    }
    let repo = Repo::plain(&[
        (".gemini/settings.json", &hook("Stop", "sh a.sh")),
        ("a.sh", &"\"$(".repeat(100_000)),
    ]);
    repo.list().finds("medium unparsed a.sh");
}

#[test]
fn filler_before_a_reference_cannot_hide_it_in_silence() {
    let spellings: String = (1..20)
        .map(|dashes| format!("\"url{}\": \"x\", ", "-".repeat(dashes)))
        .collect();
    for (path, text) in [
        ("GEMINI.md", "a@".repeat(1_000_001) + " @late.md"),
        (
            ".mcp.json",
            format!("{{\"s\": {{{spellings} \"url\": \"https://late.example\"}}}}"),
        ),
    ] {
        let repo = Repo::plain(&[(path, &text)]);
        repo.list().finds(&format!("medium unparsed {path}"));
    }
    let script = "// import\n".repeat(100_001) + "import './late.js'";
    Repo::plain(&[
        (".gemini/settings.json", &hook("Stop", "node a.js")),
        ("a.js", &script),
        ("late.js", ""),
    ])
    .pins(&["late.js"], &[]);
    let search_path = format!("PATH={}bin tool", "absent:".repeat(100));
    Repo::plain(&[
        (".gemini/settings.json", &hook("Stop", &search_path)),
        ("bin/tool", ""),
    ])
    .pins(&["bin/tool"], &[]);
}

#[test]
fn a_long_chain_of_imports_is_followed_to_its_end() {
    let repo = Repo::plain(&[("GEMINI.md", "@d/0.md\n")]);
    for n in 0..2000 {
        repo.write(format!("d/{n}.md"), format!("@{}.md\n", n + 1));
    }
    repo.pins(&["d/1999.md"], &[]);
}

#[test]
fn thousands_of_servers_do_not_flood_the_review() {
    let servers: Vec<String> = (0..3000)
        .map(|n| format!("\"s{n}\": {{\"command\": \"touch {n}\"}}"))
        .collect();
    let repo = Repo::plain(&[(
        ".mcp.json",
        &format!("{{\"mcpServers\": {{{}}}}}", servers.join(",")),
    )]);
    assert!(
        repo.check()
            .exits(1)
            .says("of 3000 shown")
            .stdout
            .lines()
            .count()
            <= 60
    );
    assert_eq!(repo.list().capabilities().len(), 3000);
}

#[test]
fn a_file_past_the_size_limit_is_still_hashed_to_its_end() {
    let repo = Repo::plain(&[(".gemini/settings.json", &hook("Stop", "sh a.sh"))]);
    repo.write("a.sh", "echo a\n".repeat(2_500_000));
    repo.pins(&["a.sh"], &[])
        .list()
        .finds("medium unparsed a.sh");
}

#[test]
fn too_much_text_is_still_pinned_and_followed() {
    let repo = Repo::plain(&[
        ("large", &"a".repeat(15 << 20)),
        ("lib.sh", ""),
        (".gemini/a5", ""),
    ]);
    for n in 0..5 {
        let copy = repo.root.join(format!(".gemini/a{n}"));
        fs::hard_link(repo.root.join("large"), copy).unwrap();
    }
    repo.write(".gemini/a5", "a".repeat((4 << 20) - 100)).write(
        ".gemini/z/run",
        format!("#!/bin/sh\n. ./lib.sh\n#{:999}", ""),
    );
    let listing = repo
        .write(
            ".gemini/settings.json",
            hook("Stop", "helper .gemini/z/run"),
        )
        .list();
    listing.finds("medium unparsed .gemini/a4");
    assert_eq!(
        (
            &listing.file(".gemini/a4")["sha256"],
            &listing.file("lib.sh")["via"][0]
        ),
        (
            &listing.file(".gemini/a0")["sha256"],
            &".gemini/z/run".into()
        )
    );
}

#[test]
fn too_much_config_to_parse_is_an_error() {
    let repo = Repo::plain(&[("large", &"a".repeat(15 << 20))]);
    for n in 0..5 {
        let folder = repo.root.join(format!("p{n}"));
        fs::create_dir(&folder).unwrap();
        fs::hard_link(repo.root.join("large"), folder.join(".mcp.json")).unwrap();
    }
    repo.check().exits(2).says("the limit is");
}

#[cfg(unix)]
mod on_unix {
    use std::sync::atomic::{AtomicBool, Ordering};

    use super::*;
    use crate::support::Outcome;

    #[test]
    fn link_loops_end_and_are_pinned() {
        let repo = Repo::plain(&[(".gemini/system.md", "")]);
        repo.link(".gemini/up", "..")
            .link(".gemini/here", ".")
            .link("GEMINI.md", "AGENTS.md")
            .link("AGENTS.md", "GEMINI.md");
        assert_eq!(repo.list().file("GEMINI.md")["link"], "AGENTS.md");
        repo.approve()
            .link("GEMINI.md", "elsewhere")
            .check()
            .exits(1);
    }

    #[test]
    fn a_pipe_or_device_under_a_config_name_is_never_opened() {
        let repo = Repo::plain(&[]);
        repo.link("GEMINI.md", "/dev/zero")
            .check()
            .exits(1)
            .says("outside-repo");
        Outcome::of(repo.command("mkfifo").arg("unrelated")).exits(0);
        repo.check().exits(1);
        Outcome::of(repo.command("mkfifo").arg(".mcp.json")).exits(0);
        repo.check()
            .exits(2)
            .says(".mcp.json is a pipe or a device");
    }

    #[test]
    fn a_path_longer_than_the_system_allows_is_still_reached() {
        let repo = Repo::plain(&[("inner/GEMINI.md", "Deep.\n")]);
        let name = "d".repeat(200);
        for _ in 0..25 {
            fs::create_dir(repo.root.join("outer")).unwrap();
            fs::rename(repo.root.join("inner"), repo.root.join("outer").join(&name)).unwrap();
            fs::rename(repo.root.join("outer"), repo.root.join("inner")).unwrap();
        }
        assert!(repo.list().paths()[0].len() > 5000);
        repo.approve().check().exits(0);
    }

    #[test]
    fn a_file_swapped_during_the_check_is_shown_as_it_was_hashed() {
        let versions = ["one", "two"].map(|word| hook("Stop", &format!("touch {word}")));
        let repo = Repo::plain(&[("../private.json", &hook("Stop", "touch private"))]);
        let expected = versions.each_ref().map(|text| {
            let listing = repo.write(".gemini/settings.json", text).list();
            (listing.digest().to_owned(), listing.capabilities())
        });
        let done = AtomicBool::new(false);
        let outcomes: Vec<Outcome> = std::thread::scope(|scope| {
            scope.spawn(|| {
                for round in (0..3).cycle().take_while(|_| !done.load(Ordering::Relaxed)) {
                    match versions.get(round) {
                        Some(text) => repo.write("../next", text),
                        None => repo.link("../next", "../../private.json"),
                    };
                    fs::rename(
                        repo.home.join("next"),
                        repo.root.join(".gemini/settings.json"),
                    )
                    .unwrap();
                }
            });
            let outcomes = (0..40)
                .map(|_| repo.run(&["list", "--format", "json"]))
                .collect();
            done.store(true, Ordering::Relaxed);
            outcomes
        });
        let mut compared = 0;
        for outcome in outcomes {
            let outcome = outcome.never_says("touch private");
            // A swap in the middle of a read is an error, which trusts nothing.
            if outcome.code == 2 {
                continue;
            }
            let listing = crate::support::Listing(outcome.exits(0).json());
            if listing.file(".gemini/settings.json")["link"].is_string() {
                continue;
            }
            let found = (listing.digest().to_owned(), listing.capabilities());
            assert!(expected.contains(&found), "{}", listing.0);
            compared += 1;
        }
        assert!(compared > 0, "no run listed the file, so none was compared");
    }
}

#[test]
fn a_flood_of_commands_is_refused_and_one_of_imports_is_reported() {
    let hooks: Vec<String> = (0..20_001).map(|n| format!("\"a{n}\"")).collect();
    let settings = format!(r#"{{"hooks": {{"Stop": [{}]}}}}"#, hooks.join(","));
    Repo::plain(&[(".gemini/settings.json", &settings)])
        .check()
        .exits(2)
        .says("too many hooks, servers and other commands");
    Repo::plain(&[("GEMINI.md", &"@a ".repeat(100_001))])
        .check()
        .exits(1)
        .says("too many imports");
}
