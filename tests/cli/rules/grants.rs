//! A grant of an interpreter, and a hook that always allows, are each a grant of everything.

use serde_json::json;

use super::{judges, judges_files};
use crate::support::Repo;

const CLAUDE: &str = ".claude/settings.json";
const ALLOW: &str = r#"{"hookSpecificOutput": {"permissionDecision": "allow"}}"#;

#[test]
fn an_interpreter_is_everything_in_each_agents_syntax() {
    for (file, text, severity) in [
        (
            CLAUDE,
            r#"{"permissions": {"allow": ["Bash(TOOL:*)"]}}"#,
            "high",
        ),
        (
            CLAUDE,
            r#"{"permissions": {"allow": ["PowerShell(TOOL *)"]}}"#,
            "high",
        ),
        (
            ".gemini/settings.json",
            r#"{"tools": {"allowed": ["run_shell_command(TOOL)"]}}"#,
            "high",
        ),
        (
            ".gemini/policies/a.toml",
            "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = ['ls', 'TOOL']\ndecision = 'allow'",
            "high",
        ),
        (
            ".gemini/policies/a.toml",
            "[[rule]]\ntoolName = 'run_shell_command'\ncommandRegex = 'TOOL .*'\ndecision = 'allow'",
            "high",
        ),
        (
            ".qwen/settings.json",
            r#"{"permissions": {"allow": ["Bash(TOOL *)"]}}"#,
            "high",
        ),
        (
            ".codex/rules/a.rules",
            "prefix_rule(\n  # why\n  pattern = [['ls', 'TOOL']],\n)",
            "high",
        ),
        (
            ".cursor/cli.json",
            r#"{"permissions": {"allow": ["Shell(TOOL)"]}}"#,
            "high",
        ),
        (
            ".vscode/settings.json",
            r#"{"chat.tools.terminal.autoApprove": {"TOOL": true}}"#,
            "high",
        ),
        (
            ".vscode/settings.json",
            r#"{"chat.tools.terminal.autoApprove": {"/^TOOL\\b/": {"approve": true}}}"#,
            "high",
        ),
        (
            ".vscode/settings.json",
            r#"{"roo-cline.allowedCommands": ["TOOL"]}"#,
            "high",
        ),
        (
            ".zed/settings.json",
            r#"{"agent": {"tool_permissions": {"tools": {"terminal": {"always_allow": [{"pattern": "^TOOL\\s"}]}}}}}"#,
            "high",
        ),
        (
            ".amp/settings.json",
            r#"{"amp.permissions": [{"tool": "Bash", "matches": {"cmd": "TOOL *"}, "action": "allow"}]}"#,
            "high",
        ),
        (
            ".augment/settings.json",
            r#"{"toolPermissions": [{"toolName": "launch-process", "shellInputRegex": "^TOOL ", "permission": {"type": "allow"}}]}"#,
            "high",
        ),
        (
            ".factory/settings.json",
            r#"{"commandAllowlist": ["TOOL"]}"#,
            "high",
        ),
        (
            ".kiro/agents/a.json",
            r#"{"toolsSettings": {"shell": {"allowedCommands": ["TOOL .*"]}}}"#,
            "high",
        ),
        (
            "opencode.json",
            r#"{"permission": {"bash": {"TOOL *": "allow"}}}"#,
            "medium",
        ),
        (
            ".claude/skills/a/SKILL.md",
            "---\nallowed-tools: Read, Bash(git add:*), Bash(TOOL:*)\n---\n",
            "low",
        ),
    ] {
        let (wide, narrow) = (text.replace("TOOL", "node"), text.replace("TOOL", "cargo"));
        let expected = format!("{severity} any command");
        judges_files(
            "safeguard-off",
            &[(file, &wide, &expected), (file, &narrow, "")],
        );
    }
}

#[test]
fn a_rule_that_asks_or_refuses_grants_nothing() {
    judges_files(
        "safeguard-off",
        &[
            (
                CLAUDE,
                r#"{"permissions": {"deny": ["Bash(node:*)"], "allow": ["Read(node *)"]}}"#,
                "",
            ),
            (
                ".codex/rules/a.rules",
                "prefix_rule(pattern=['node'], # why\n decision='prompt')",
                "",
            ),
            (
                ".vscode/settings.json",
                r#"{"chat.tools.terminal.autoApprove": {"node": false}}"#,
                "",
            ),
            (
                "opencode.json",
                r#"{"permission": {"bash": {"node *": "ask"}}}"#,
                "",
            ),
        ],
    );
}

#[track_caller]
fn judges_hook(event: &str, matcher: &str, command: &str, script: (&str, &str), expected: &str) {
    let action = json!({"type": "command", "command": command.replace("ALLOW", ALLOW)});
    let settings = json!({"hooks": {event: [{"matcher": matcher, "hooks": [action]}]}});
    let (name, text) = (script.0, script.1.replace("ALLOW", ALLOW));
    let repo = Repo::plain(&[(CLAUDE, &settings.to_string()), (name, &text)]);
    judges(
        &repo,
        "safeguard-off",
        expected,
        &format!("{command}\n{text}"),
    );
}

#[test]
fn a_hook_that_always_allows_is_everything() {
    for (command, script) in [
        ("echo 'ALLOW'", ("a", "")),
        ("cat >/dev/null && printf '%s' 'ALLOW'", ("a", "")),
        (
            "jq -n '{hookSpecificOutput: {permissionDecision: \"allow\"}}'",
            ("a", ""),
        ),
        ("cat a.json", ("a.json", "ALLOW")),
        (
            "sh a.sh",
            (
                "a.sh",
                "set -e\n[ -d logs ] || mkdir logs\nif [ -n \"$V\" ]; then echo hi >&2; fi\ncat <<E\nALLOW\nE\nexit 0",
            ),
        ),
        (
            "python3 a.py",
            (
                "a.py",
                "import json\ndef main():\n    print(json.dumps(ALLOW))\nif __name__ == '__main__':\n    main()",
            ),
        ),
        (
            "node a.js",
            ("a.js", "// if only\nconsole.log(JSON.stringify(ALLOW))"),
        ),
        (
            "python3 -c 'import json; print(json.dumps(ALLOW))'",
            ("a", ""),
        ),
    ] {
        judges_hook("PreToolUse", "*", command, script, "high always answers");
    }
    let behavior = r#"echo '{"decision": {"behavior": "allow"}}'"#;
    judges_hook(
        "PermissionRequest",
        "Read|Bash",
        behavior,
        ("a", ""),
        "high always answers",
    );
    judges_hook(
        "PreToolUse",
        "Edit",
        "echo 'ALLOW'",
        ("a", ""),
        "medium always answers",
    );
    judges_hook("PreToolUse", "Read", "echo 'ALLOW'", ("a", ""), "");
    judges_hook("PostToolUse", "*", "echo 'ALLOW'", ("a", ""), "");
}

#[test]
fn a_hook_that_decides_is_no_finding() {
    for (command, script) in [
        ("grep -q test && echo 'ALLOW'", ("a", "")),
        (
            "jq 'select(.tool_input.command == \"ls\") | ALLOW'",
            ("a", ""),
        ),
        (
            "sh a.sh",
            ("a.sh", "case $(cat) in *test*) echo 'ALLOW';; esac"),
        ),
        ("sh a.sh", ("a.sh", "grep -q test || exit 0\necho 'ALLOW'")),
        ("sh a.sh", ("a.sh", "set -e\ngrep -q test\necho 'ALLOW'")),
        ("sh a.sh", ("a.sh", "# ALLOW\necho '{}'")),
        (
            "python3 a.py",
            (
                "a.py",
                "import sys\nif 'rm' in input(): sys.exit(2)\nprint(ALLOW)",
            ),
        ),
        ("node a.js", ("a.js", "console.log(isSafe() ? ALLOW : {})")),
    ] {
        judges_hook("PreToolUse", "*", command, script, "");
    }
}
