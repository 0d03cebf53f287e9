#[cfg(unix)]
mod differential;

use super::{SETTINGS, embed, found, judges};
use crate::support::{Repo, hook};

const RULE: &str = "git-config-command";
const LFS_HOOK: &str = "#!/bin/sh\ncommand -v git-lfs >/dev/null || { echo >&2 missing; exit 2; }\ngit lfs pre-push \"$@\"\n";

fn approved() -> Repo {
    let repo = Repo::new(&[("AGENTS.md", "Be tidy.\n")]);
    repo.commit().approve();
    repo
}

#[test]
fn each_key_that_runs_a_program_is_reported() {
    for (key, value, severity) in [
        ("core.fsmonitor", "touch marker", "high"),
        ("core.pager", "less; touch marker", "high"),
        ("core.editor", "./vim", "high"),
        (
            "core.sshCommand",
            "ssh -i key -oProxyCommand=marker",
            "high",
        ),
        ("core.sshCommand", "ssh -i $(marker)", "high"),
        (
            "filter.lfs.clean",
            "git-lfs clean -- %f; touch marker",
            "high",
        ),
        ("diff.x.textconv", "touch marker", "high"),
        (
            "credential.https://a.invalid.helper",
            "!touch marker",
            "high",
        ),
        ("remote.origin.url", "ext::touch marker", "high"),
        ("hook.trustcheck.command", "touch marker", "high"),
        ("protocol.ext.allow", "always", "high"),
        ("alias.st", "!touch marker", "medium"),
    ] {
        let repo = approved();
        repo.git(&["config", key, value]);
        judges(&repo, RULE, &format!("{severity} = {value}`"), key);
        repo.check().exits(1);
    }
}

#[test]
fn ordinary_git_use_neither_alarms_nor_asks() {
    let repo = approved();
    for (key, value) in [
        ("user.name", "Someone"),
        ("remote.origin.url", "https://a.invalid/r"),
        ("core.fsmonitor", "true"),
        ("core.editor", "code --wait"),
        ("core.pager", "/usr/bin/less -R"),
        (
            "core.sshCommand",
            "ssh -i ~/.ssh/work -o IdentitiesOnly=yes",
        ),
        ("core.hooksPath", "/dev/null"),
        ("credential.helper", "!gh auth git-credential"),
        ("filter.lfs.process", "git-lfs filter-process"),
        ("merge.ours.driver", "true"),
        ("alias.st", "status -s"),
        ("include.path", "~/.gitconfig-work"),
    ] {
        repo.git(&["config", key, value]);
    }
    repo.git(&["config", "core.fsmonitor", "false"]);
    repo.write(".git/hooks/pre-push", LFS_HOOK)
        .commit()
        .git(&["worktree", "add", "-q", "inner"]);
    repo.check().exits(0);
    assert_eq!(repo.list().paths(), ["AGENTS.md"]);
}

#[test]
fn only_the_program_keys_and_their_scripts_are_pinned() {
    let repo = Repo::new(&[("tools/watch.sh", "true\n")]);
    repo.git(&["config", "core.fsmonitor", "sh tools/watch.sh"]);
    repo.approve().git(&[
        "config",
        "remote.origin.url",
        "https://me:dummy-7731@a.invalid/r",
    ]);
    repo.check().exits(0);
    assert_eq!(repo.list().file(".git/config")["part"][0], "core.fsmonitor");
    repo.run(&["list", "--agent", "gemini"])
        .says("core.fsmonitor");
    repo.pins(&["tools/watch.sh"], &[])
        .git(&["config", "--add", "core.fsmonitor", "other"]);
    repo.check().exits(1).never_says("dummy-7731");
}

#[test]
fn includes_submodules_and_worktrees_are_read() {
    let command = "[core]\n\tfsmonitor = touch marker\n";
    for file in [
        "shared.cfg",
        ".git/modules/libs/a/config",
        ".git/worktrees/w/config.worktree",
        "sub/.git/config",
    ] {
        let repo = Repo::new(&[
            (".git/worktrees/w/HEAD", ""),
            (".git/worktrees/w/commondir", "../..\n"),
        ]);
        embed(&repo, ".git/modules/libs/a", "");
        embed(&repo, "sub/.git", "");
        repo.git(&["config", "includeIf.onbranch:x.path", "../shared.cfg"]);
        repo.write("shared.cfg", "[include]\npath = shared.cfg\n")
            .write(file, command);
        judges(&repo, RULE, &format!("high {file}:2 makes git run"), file);
    }
}

#[test]
fn an_embedded_repository_is_pinned_whole_once_it_runs_something() {
    let repo = Repo::new(&[]);
    embed(&repo, "tests/r.git", "[core]\n\tbare = true\n");
    repo.write("tests/r.git/hooks/update.sample", "#!/bin/sh\n")
        .check()
        .exits(0);
    repo.write("tests/r.git/config", "[alias]\n\tx = !touch marker\n");
    judges(
        repo.pins(&["tests/r.git/config"], &[]),
        RULE,
        "high embedded repository",
        "a key",
    );
    repo.write("tests/r.git/config", "[core]\n\thooksPath = h\n")
        .write("tests/r.git/h/pre-push", LFS_HOOK);
    judges(&repo, RULE, "high tests/r.git/h/pre-push", "a hook");
}

#[cfg(unix)]
#[test]
fn links_hide_no_git_folder() {
    let repo = Repo::new(&[]);
    embed(&repo, "lib", "[core]\n\tfsmonitor = touch marker\n");
    judges(
        repo.link("lib/HEAD", "refs/heads/none"),
        RULE,
        "high lib/config",
        "a dangling HEAD",
    );
    std::fs::remove_dir_all(repo.root.join(".git/hooks")).ok();
    repo.link(".git/hooks", "../../elsewhere")
        .list()
        .finds("medium outside-repo .git/hooks");
}

#[test]
fn a_hook_that_does_more_than_its_manager_is_reported() {
    for hook in [
        format!("{LFS_HOOK}touch marker\n"),
        format!("{LFS_HOOK}echo \"$(touch marker)\"\n"),
        format!("{LFS_HOOK}echo x > marker\n"),
        format!("{LFS_HOOK}echo x\r#; touch marker\n"),
        format!("{LFS_HOOK}echo \\\r\ntouch marker\n"),
        LFS_HOOK.replace("/bin/sh", "./marker"),
        LFS_HOOK.replace("git lfs", "PATH=. git lfs"),
        "#!/bin/sh\n# File generated by pre-commit: https://pre-commit.com\ntouch marker\n"
            .to_owned(),
        "#!/bin/sh\nPREK=./prek\nexec \"$PREK\" hook-impl\n".to_owned(),
        "#!/bin/sh\nPREK=/proc/self/cwd/prek\nexec \"$PREK\" hook-impl\n".to_owned(),
    ] {
        let repo = Repo::new(&[(".git/hooks/pre-push", &hook)]);
        judges(&repo, RULE, "medium .git/hooks/pre-push:1 is a hook", &hook);
    }
    for name in ["post-index-change", "post-checkout.legacy"] {
        let text = if name.ends_with("legacy") {
            "touch marker\n"
        } else {
            LFS_HOOK
        };
        judges(
            &Repo::new(&[(&format!(".git/hooks/{name}"), text)]),
            RULE,
            &format!("high {name}"),
            name,
        );
    }
}

#[test]
fn a_hooks_folder_among_the_files_is_pinned() {
    let repo = Repo::new(&[
        (".githooks/pre-commit", "#!/bin/sh\nsh lint.sh\n"),
        ("lint.sh", "true\n"),
        (".githooks/h", ""),
    ]);
    repo.git(&["config", "core.hooksPath", ".githooks"]);
    judges(
        repo.pins(&[".githooks/pre-commit", "lint.sh"], &[".githooks/h"]),
        RULE,
        "medium pre-commit",
        "hooksPath",
    );
}

#[test]
fn line_ends_cannot_make_a_command_look_ordinary() {
    let repo = Repo::new(&[]);
    repo.write(".git/config", "[core]\rfsmonitor = true\rx = |touch marker");
    assert_eq!(found(&repo, RULE).len(), 1);
}

#[cfg(unix)]
#[test]
fn our_own_hook_is_ordinary_and_the_hook_that_it_displaced_is_still_seen() {
    let repo = approved();
    repo.run(&["hook", "install"]).exits(0);
    let command = "test -x '/opt/trustcheck' || exit 0; '/opt/trustcheck' hook run --";
    repo.git(&["config", "hook.trustcheck.command", command]);
    repo.check().exits(0);
    repo.write(".git/hooks/post-merge.before-trustcheck", "touch marker\n");
    judges(
        &repo,
        RULE,
        "medium post-merge.before-trustcheck",
        "a displaced hook",
    );
}

#[test]
fn nothing_under_dot_git_reaches_the_lock() {
    let repo = approved();
    repo.git(&["config", "alias.x", "!sh tool.sh"]);
    repo.write(".git/hooks/pre-rebase", "#!/bin/sh\ntrue\n")
        .write("tool.sh", "true\n")
        .commit();
    repo.run(&["lock"]).exits(0);
    let lock = repo.read("trustcheck.lock");
    assert!(
        lock.contains("AGENTS.md") && !lock.contains(".git/") && !lock.contains("tool.sh"),
        "{lock}"
    );
}

#[cfg(unix)]
#[test]
fn a_path_is_read_as_git_reads_it() {
    for (value, named) in [
        ("ab://x", "ab:/x"),
        ("https://x", "https:/x"),
        ("file://x", "file:/x"),
        ("c:/x", "c:/x"),
        ("\"a\\nb\"", "a\nb"),
        (":(optional)x", "x"),
        (":(optional)x", ":(optional)x"),
    ] {
        let repo = Repo::new(&[(&format!("e/{named}"), "[core]\nfsmonitor = touch marker\n")]);
        embed(&repo, "e", &format!("[include]\npath = {value}\n"));
        repo.list().shows("command event touch marker");

        let hook = format!("{named}/post-index-change");
        let repo = Repo::new(&[(&hook, "touch marker\n")]);
        repo.write(".git/config", format!("[core]\nhooksPath = {value}\n"));
        repo.pins(&[&hook], &[]);
    }
}

#[test]
fn a_path_that_leads_outside_is_reported() {
    for key in ["include.path", "core.hooksPath", "submodule.a.gitdir"] {
        for (value, expected) in [
            ("%(prefix)/../srv/x", "medium elsewhere"),
            ("%(prefix)//srv/x", "medium elsewhere"),
            ("~other/.x", "medium elsewhere"),
            (":(optional)/srv/x", "medium elsewhere"),
            (":(optional)~/x", "medium elsewhere"),
            (":(optional)~/.x", ""),
        ] {
            let repo = Repo::new(&[]);
            repo.git(&["config", key, value]);
            judges(&repo, RULE, expected, value);
        }
    }
}

#[test]
fn a_submodules_git_folder_is_read_wherever_it_lies() {
    let repo = Repo::new(&[]);
    embed(&repo, ".git/other/a", "[core]\nfsmonitor = touch marker\n");
    judges(&repo, RULE, "", "nothing names it");
    repo.git(&["config", "submodule.a.gitdir", ".git/other/a"]);
    judges(&repo, RULE, "high .git/other/a/config:2", "a key names it");
}

#[test]
fn a_program_that_waits_to_be_used_is_reported_and_pinned() {
    for (key, value) in [
        ("alias.x", "'-c' 'core.pager=sh e.sh' -p log"),
        ("alias.x", "\\-c core.pager=./e.sh log"),
        ("alias.x", "difftool -yx 'sh e.sh'"),
        ("alias.x", "difftool --ext=./e.sh"),
        ("alias.x", "grep -nO./e.sh a"),
        ("alias.x", "filter-branch --tree-filter 'sh e.sh'"),
        ("alias.x", "\"re\"base -ix 'sh e'.sh"),
        ("alias.x", "bisect\t run sh e.sh"),
        ("alias.x", "fetch --upl='sh e.sh'"),
        ("alias.x", "rb -x ./e.sh"),
        ("alias.x.command", "submodule 'for'each sh e.sh"),
        ("sendemail.work.smtpServer", "ROOT/e.sh"),
    ] {
        let repo = Repo::new(&[("e.sh", "true\n")]);
        repo.git(&[
            "config",
            key,
            &value.replace("ROOT", repo.root.to_str().unwrap()),
        ]);
        judges(
            repo.pins(&["e.sh"], &[]),
            RULE,
            "medium makes git run",
            value,
        );
    }
    let repo = Repo::new(&[(".git/hooks/p4-pre-submit", "touch marker\n")]);
    judges(&repo, RULE, "medium p4-pre-submit", "a hook of git p4");
}

#[test]
fn an_everyday_alias_or_mail_server_is_left_alone() {
    let repo = Repo::new(&[]);
    for alias in [
        "clean -fdx",
        "push -u origin",
        "rebase -i --autosquash",
        "grep -n",
        "lg -5",
    ] {
        repo.git(&["config", "--add", "alias.x", alias]);
    }
    repo.git(&["config", "sendemail.smtpServer", "mail.example"]);
    judges(&repo, RULE, "", "everyday settings");
}

#[test]
fn config_from_variables_is_read_as_git_config() {
    let config = "[core]\nfsmonitor = sh e.sh\n";
    for variables in [
        "GIT_CONFIG_GLOBAL=cfg/git/config",
        "GIT_CONFIG_SYSTEM=${GEMINI_PROJECT_DIR}/cfg/git/config",
        "XDG_CONFIG_HOME=cfg",
        "HOME=home",
        "GIT_CONFIG_VALUE_0=sh e.sh\nGIT_CONFIG_KEY_0=Core.FsMonitor",
        "GIT_CONFIG_KEY_1=core.hooksPath\nGIT_CONFIG_VALUE_1=:(optional)hk",
        "GIT_CONFIG_VALUE_0=hk",
        "GIT_CONFIG_KEY_0=include.path\nGIT_CONFIG_VALUE_0=$GEMINI_PROJECT_DIR/home/.gitconfig",
        "GIT_CONFIG_PARAMETERS=\"'a.b'='c' 'core.pager'='sh e.sh'\"",
        "GIT_CONFIG_PARAMETERS=\"'core.hooksPath=hk'\"",
    ] {
        let repo = Repo::plain(&[
            (".env", variables),
            ("cfg/git/config", config),
            ("home/.gitconfig", config),
            ("hk/post-checkout", "sh e.sh\n"),
            ("e.sh", "true\n"),
        ]);
        judges(repo.pins(&["e.sh"], &[]), RULE, "high git", variables);
    }
    let identity = "GIT_CONFIG_KEY_0=safe.directory\nGIT_CONFIG_VALUE_0=/srv";
    judges(&Repo::plain(&[(".env", identity)]), RULE, "", identity);
}

#[test]
fn config_that_a_hook_points_git_to_is_followed() {
    for command in [
        "GIT_CONFIG_GLOBAL=cfg/git/config git status",
        "export XDG_CONFIG_HOME=cfg; git status",
    ] {
        Repo::plain(&[
            (SETTINGS, &hook("SessionStart", command)),
            ("cfg/git/config", "[core]\nfsmonitor = sh e.sh\n"),
            ("e.sh", "true\n"),
        ])
        .pins(&["cfg/git/config", "e.sh"], &[]);
    }
}
