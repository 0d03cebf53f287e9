//! What the binary asks of the kernel. `.ci/run` installs strace and runs these.

use std::fs;

use crate::screens::widget;
use crate::support::terminal::Terminal;
use crate::support::{BINARY, Outcome, Repo};

/// Runs the binary under strace, and gives the calls that it made.
fn trace(repo: &Repo, options: &[&str], arguments: &[&str]) -> (Outcome, Vec<String>) {
    let log = repo.home.join("trace");
    let outcome = Outcome::of(
        repo.command("strace")
            .args(["-f", "-qq", "-y", "-o"])
            .arg(&log)
            .args(options)
            .arg(BINARY)
            .args(arguments),
    );
    let calls = fs::read_to_string(log).unwrap();
    (
        outcome,
        calls
            .lines()
            .map(|line| {
                line.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ')
                    .to_owned()
            })
            .collect(),
    )
}

fn changes_a_file(call: &str) -> bool {
    let changing = [
        "creat",
        "mkdir",
        "rename",
        "unlink",
        "rmdir",
        "link",
        "symlink",
        "chmod",
        "fchmod",
        "chown",
        "fchown",
        "truncate",
        "ftruncate",
        "utime",
        "mknod",
    ];
    changing.iter().any(|name| call.starts_with(name))
        || ["O_WRONLY", "O_RDWR", "O_CREAT"]
            .iter()
            .any(|flag| call.contains(flag))
}

#[test]
#[ignore = "needs strace"]
fn a_check_starts_no_program_opens_no_socket_and_writes_nothing() {
    let repo = widget();
    repo.commit().write("node_modules/left/index.js", "").git(&[
        "config",
        "core.fsmonitor",
        "touch marker",
    ]);
    for (arguments, code) in [
        (&["."][..], 1),
        (&["list"], 0),
        (&["diff"], 1),
        (&["show", "scripts/lib.sh"], 0),
    ] {
        let (outcome, calls) = trace(&repo, &[], arguments);
        outcome.exits(code);
        assert!(
            calls.iter().any(|call| call.contains("lib.sh")),
            "the trace is incomplete"
        );
        assert_eq!(
            calls
                .iter()
                .filter(|call| call.starts_with("execve"))
                .count(),
            1
        );
        let is_forbidden = |call: &&String| {
            call.starts_with("socket") || call.starts_with("connect") || changes_a_file(call)
        };
        assert_eq!(calls.iter().find(is_forbidden), None);
    }
    let (_, calls) = trace(&repo, &[], &["approve", "--digest", repo.list().digest()]);
    let changes: Vec<&String> = calls.iter().filter(|call| changes_a_file(call)).collect();
    assert!(
        !changes.is_empty() && changes.iter().all(|call| call.contains("/home/store")),
        "{changes:#?}"
    );
}

#[test]
#[ignore = "needs strace"]
fn nothing_outside_the_root_is_opened_on_the_repositorys_say_so() {
    let repo = Repo::new(&[
        ("GEMINI.md", "@../private/a.md\n"),
        ("../private/a.md", "Mine.\n"),
        ("../private/settings.json", "{}"),
    ]);
    let (outcome, calls) = trace(
        repo.link(".gemini", "../private")
            .link("AGENTS.md", "../private/a.md"),
        &[],
        &["."],
    );
    outcome.exits(1);
    assert_eq!(
        calls.iter().find(|call| call.contains("/home/private")),
        None
    );
}

/// Makes each call that a write takes fail in turn, and then kills the process at each in turn.
#[test]
#[ignore = "needs strace"]
fn a_fault_at_any_point_of_a_write_loses_nothing() {
    for fault in ["signal=KILL", "error=ENOSPC", "error=EROFS"] {
        for call in [
            "mkdir,mkdirat",
            "flock",
            "write",
            "fsync",
            "rename,renameat,renameat2",
        ] {
            for nth in 1.. {
                let repo = Repo::plain(&[("GEMINI.md", "First.\n")]);
                let digest = repo
                    .approve()
                    .write("GEMINI.md", "Second.\n")
                    .list()
                    .digest()
                    .to_owned();
                let options = [
                    "-e",
                    &format!("trace={call}"),
                    "-e",
                    &format!("inject={call}:{fault}:when={nth}"),
                ];
                let (outcome, calls) =
                    trace(&repo, &options, &["approve", "-q", "--digest", &digest]);
                let after = repo.check();
                assert!(
                    after.code == 0 || after.code == 1 && outcome.code != 0,
                    "{fault} at {call} {nth}: {}",
                    after.text()
                );
                assert!(
                    outcome.code != 2 || after.code == 1,
                    "{fault} at {call} {nth}: it failed, yet approved"
                );
                repo.write("GEMINI.md", "First.\n").check().exits(0);
                repo.write("GEMINI.md", "Third.\n").check().exits(1);
                repo.approve().check().exits(0);
                if !calls
                    .iter()
                    .any(|call| call.contains("INJECTED") || call.contains("SIGKILL"))
                {
                    assert!(nth > 1, "{call} was never called");
                    break;
                }
            }
        }
    }
}

#[test]
#[ignore = "needs strace"]
fn a_slow_scan_shows_progress_on_a_terminal_and_clears_it() {
    let repo = widget();
    let mut slowed = repo.approve().command("strace");
    slowed.args([
        "-f",
        "-o",
        "../trace",
        "-e",
        "inject=getdents64:delay_enter=1500000:when=1",
        BINARY,
    ]);
    let shown = Terminal::start(slowed, 80, 24)
        .finish()
        .exits(0)
        .says("files seen")
        .stdout;
    assert!(shown.ends_with(" \r"), "{shown:?}");
}

#[test]
#[ignore = "needs strace"]
fn a_check_of_the_home_folder_opens_no_private_file() {
    let repo = crate::home::furnished();
    let (outcome, calls) = trace(&repo, &["-e", "trace=open,openat,openat2"], &["home"]);
    outcome.exits(1);
    let was_opened = |path: &str| {
        let opened = format!("<{}>", repo.home.join(path).display());
        calls.iter().any(|call| call.ends_with(&opened))
    };
    assert!(was_opened(".claude/hooks/stop.sh"));
    for path in crate::home::PRIVATE.into_iter().chain([".ssh", "widget"]) {
        assert!(!was_opened(path), "{path}");
    }
}
