//! The top page of `--help`, with the commands in groups.

use std::fmt::Write;

use clap::Command;

/// A test holds every command to be in one.
const GROUPS: [(&str, &[&str]); 6] = [
    ("Commands", &["setup", "run", "diff", "approve"]),
    ("To look closer", &["list", "show", "explain", "detectors"]),
    (
        "To manage your decisions",
        &["block", "deny", "log", "undo", "revoke", "status", "prune"],
    ),
    (
        "For the whole machine",
        &["home", "sweep", "advisories", "doctor"],
    ),
    ("For a team", &["sign", "policy", "lock"]),
    (
        "To set up by hand",
        &["hook", "shell-init", "completions", "man"],
    ),
];

pub fn grouped(command: Command) -> Command {
    let (heading, name_style) = (
        *command.get_styles().get_header(),
        *command.get_styles().get_literal(),
    );
    let mut listing = String::new();
    for (title, names) in GROUPS {
        let _ = writeln!(listing, "{heading}{title}:{heading:#}");
        for name in names {
            let about = command.find_subcommand(name).and_then(Command::get_about);
            let _ = writeln!(
                listing,
                "  {name_style}{name:12}{name_style:#} {}",
                about.cloned().unwrap_or_default()
            );
        }
        listing.push('\n');
    }
    let options = format!(
        "{heading}Arguments:{heading:#}\n{{positionals}}\n\n{heading}Options:{heading:#}\n{{options}}"
    );
    command.help_template(format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{listing}{options}{{after-help}}"
    ))
}
