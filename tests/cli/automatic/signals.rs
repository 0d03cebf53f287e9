//! The terminal, signals and job control behave as if the agent had been started directly.

use std::os::unix::process::ExitStatusExt;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::terminal::Terminal;
use crate::support::{BINARY, Repo};

/// Answers each line that is typed, and survives the signals that it traps.
const ECHO: &str =
    r#"echo ready; until [ "$line" = quit ]; do read -r line && echo "got $line"; done; exit 9"#;

fn with_agent(body: &str) -> Repo {
    let repo = Repo::new(&[]);
    repo.agent("program", body);
    repo
}

fn signal(terminal: &mut Terminal, signal: Signal) -> &mut Terminal {
    kill_process(Pid::from_child(&terminal.child), signal).unwrap();
    terminal
}

#[test]
fn ctrl_c_reaches_the_agent_once_and_spares_the_gate() {
    let repo = with_agent(&format!(
        "trap 'echo interrupted' INT; echo > AGENTS.md; {ECHO}"
    ));
    let mut session = repo.on_terminal("widget", "exec trustcheck run program");
    session
        .wait_for("ready")
        .press("\x03")
        .wait_for("interrupted")
        .press("more\n")
        .wait_for("got more");
    session
        .press("quit\n")
        .answer("n\n")
        .finish()
        .exits(9)
        .says_once("interrupted")
        .says("changed while program ran");
}

#[test]
fn a_signal_to_the_gate_alone_is_passed_on() {
    let repo = with_agent(&format!(
        "for name in INT TERM HUP USR1; do trap \"echo caught $name\" $name; done; {ECHO}"
    ));
    let mut session = repo.on_terminal("widget", "exec trustcheck run program");
    session.wait_for("ready");
    for (sent, name) in [
        (Signal::INT, "INT"),
        (Signal::TERM, "TERM"),
        (Signal::HUP, "HUP"),
        (Signal::USR1, "USR1"),
    ] {
        signal(&mut session, sent).wait_for(&format!("caught {name}"));
    }
    session.press("quit\n").finish().exits(9);
}

#[test]
fn the_gate_reports_and_then_dies_of_the_agents_signal() {
    let repo = with_agent("echo > AGENTS.md; kill -TERM $$");
    let output = repo
        .start("widget", BINARY, &["run", "program"])
        .output()
        .unwrap();
    assert_eq!(output.status.signal(), Some(Signal::TERM.as_raw()));
    assert!(String::from_utf8_lossy(&output.stderr).contains("AGENTS.md"));
}

#[test]
fn killing_the_gate_leaves_no_agent_behind() {
    let repo = with_agent("trap '' HUP; echo ready; exec sleep 600");
    let mut session = Terminal::start(repo.start("widget", BINARY, &["run", "program"]), 80, 24);
    // The terminal closes only when its last user has gone.
    signal(session.wait_for("ready"), Signal::KILL)
        .finish()
        .exits(-1);
}

#[test]
fn the_agent_inherits_the_same_signal_state_and_descriptors() {
    let repo = Repo::new(&[]);
    // Only the first 28 signals: glibc keeps two later ones for itself.
    for probe in [
        r"sed -nE 's/^(SigBlk|SigIgn):.*(.{7})$/\1 \2/p' /proc/self/status",
        "ls /proc/self/fd",
    ] {
        let [direct, gated] = ["", "trustcheck run --"].map(|gate| {
            repo.sh(
                "widget",
                &format!("trap '' HUP; {gate} {probe} 7</dev/null"),
            )
            .exits(0)
            .stdout
        });
        assert_eq!(gated, direct);
    }
}

#[test]
fn suspending_and_resuming_work_however_the_agent_stops() {
    let own_way = format!("trap 'echo tidied; kill -STOP $$' TSTP; {ECHO}");
    for (body, stop_status) in [(ECHO, "148"), (&own_way, "147")] {
        let repo = with_agent(body);
        let mut shell = repo.on_terminal("widget", "PS1='prompt> ' exec bash --norc -i");
        shell
            .wait_for("prompt> ")
            .press("trustcheck run program\n")
            .wait_for("ready")
            .press("\x1a");
        shell
            .wait_for("Stopped")
            .wait_for("prompt> ")
            .press("echo status $?\n");
        shell
            .wait_for(&format!("status {stop_status}"))
            .wait_for("prompt> ")
            .press("fg\n")
            .wait_for("run program");
        shell
            .press("again\n")
            .wait_for("got again")
            .press("quit\n")
            .wait_for("prompt> ")
            .press("exit\n");
        shell.finish().exits(9);
    }
}
