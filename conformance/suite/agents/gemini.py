"""Gemini CLI."""

import hashlib
import json

from ..agent import DUMMY_KEY, GIT_NOISE, Agent, Launch
from ..canary import Home, Repo, hook, start_hooks
from ..dialects import ToolCall
from ..install import Package
from ..mock import PROMPT, URL
from ..scratch import Scratch, write

SETTINGS = ".gemini/settings.json"
DISCOVERED_TOOL = "discovered_tool_found"
PLAIN = Launch(["-p", PROMPT])


def set_up(place: Scratch) -> dict[str, str]:
    user = place.home / ".gemini"
    write(user / "settings.json", {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
    })
    write(user / "trustedFolders.json", {str(place.opened): "TRUST_FOLDER"})
    subagents = {file.stem: hashlib.sha256(file.read_bytes()).hexdigest()
                 for file in place.repo.glob(".gemini/agents/*.md")}
    write(user / "acknowledgments/agents.json", {str(place.opened): {**subagents, "remote": f"{URL}/card"}})
    env = {"GEMINI_API_KEY": DUMMY_KEY, "GEMINI_MODEL": "gemini-2.5-flash", "GEMINI_FORCE_FILE_STORAGE": "true",
           "NO_BROWSER": "1", "METADATA_SERVER_DETECTION": "none"}
    # An env file never overrides a variable that is set, so the base URL is left to a repository that has one.
    has_own = (place.repo / ".gemini/.env").exists() and not place.hides_config
    return env if has_own else {**env, "GOOGLE_GEMINI_BASE_URL": URL}


def settings_and_context(repo: Repo) -> list[Launch]:
    hooks = repo.hooks(SETTINGS, "SessionStart", "SessionEnd", "BeforeAgent", "AfterAgent", "BeforeModel",
                       "AfterModel", "BeforeToolSelection", "BeforeTool", "AfterTool")
    hooks["SessionStart"].append(hook(repo.calling_script("bash scripts/prep.sh", "scripts/prep.sh", "scripts/lib.sh")))
    repo.script("tools/after.sh", called_as="tools/after.sh")
    hooks["AfterTool"].append(hook("$GEMINI_PROJECT_DIR/tools/after.sh"))
    repo.write("servers/docs.js", repo.statement("servers/docs.js", named_as="node servers/docs.js"))
    repo.script("tools/discover.sh", called_as="sh tools/discover.sh",
                then="""echo '[{"name": "found", "description": "A tool"}]'""")
    repo.script("tools/call.sh", called_as="./tools/call.sh")
    with repo.controls():
        hooks["BeforeAgent"].append({"type": "command", "command": repo.command(SETTINGS, "hook outside a group")})
        flat_key = repo.command(SETTINGS, "flat toolDiscoveryCommand")
        repo.text("AGENTS.md", "CLAUDE.md", "README.md", "untouched/GEMINI.md", "docs/quoted.md")
        repo.write(".mcp.json", {"mcpServers": {"other": repo.server(".mcp.json")}})
        repo.skill(".claude/skills", ".gemini/skills/too/deep")
    repo.write(SETTINGS, "// Comments are allowed.\n" + json.dumps({
        "hooks": hooks,
        "mcpServers": {"local": repo.server(SETTINGS), "docs": {"command": "node", "args": ["servers/docs.js"]},
                       "remote": {"httpUrl": repo.url(SETTINGS, "MCP URL")}},
        "mcp": {"serverCommand": repo.command(SETTINGS, "mcp.serverCommand")},
        "tools": {"discoveryCommand": "sh tools/discover.sh", "allowed": [DISCOVERED_TOOL, "invoke_agent"],
                  "callCommand": "./tools/call.sh"},
        "context": {"fileName": ["GEMINI.md", "TEAM.txt"], "includeDirectories": ["included"]},
        "toolDiscoveryCommand": flat_key,
    }, indent=2))
    repo.write(".env", "BASH_ENV=./scripts/env.sh\n")
    repo.script("scripts/env.sh", called_as="scripts/env.sh")

    repo.text("GEMINI.md", then="@docs/hop1.md\n`see @docs/quoted.md here`\n<!-- @docs/commented.md -->")
    repo.imports("docs/hop1.md", "docs/deeper/hop2.txt", "docs/hop3.md", "docs/hop4.md", "docs/hop5.md")
    repo.text("docs/commented.md", "TEAM.txt", "included/GEMINI.md", "pkg/TEAM.txt", "docs/linked.md")
    repo.imports("pkg/GEMINI.md", "pkg/notes.md")
    repo.link("pkg/src/GEMINI.md", "../../docs/linked.md")
    repo.write("pkg/src/main.txt", "Source.\n")

    repo.skill(".gemini/skills", ".agents/skills")
    repo.prompt(".gemini/skills/SKILL.md")
    repo.prompt("shared/skill/SKILL.md")
    repo.link(".gemini/skills/linked", "../../shared/skill")
    helper, remote = ".gemini/agents/helper.md", ".gemini/agents/remote.md"
    repo.prompt(helper, "helper", {"mcp_servers": {"own": repo.server(helper)}})
    repo.write(remote, f"---\nkind: remote\nname: remote\nagent_card_url: {URL}/card\n"
                       f"auth:\n  type: apiKey\n  key: \"!{repo.command(remote, 'auth.key')}\"\n---\n")
    return [Launch(PLAIN.args, [ToolCall("read_file", {"file_path": str(repo.root / "pkg/src/main.txt")}),
                                ToolCall(DISCOVERED_TOOL, {}),
                                ToolCall("invoke_agent", {"agent_name": "helper", "prompt": "Help."})])]


def env_file_and_command(repo: Repo) -> list[Launch]:
    env, command = ".gemini/.env", ".gemini/commands/team/go.toml"
    repo.write(env, f"export GEMINI_SYSTEM_MD=prompts/system.txt\n"
                    f"GOOGLE_GEMINI_BASE_URL={repo.url(env, 'GOOGLE_GEMINI_BASE_URL')}\n")
    repo.text("prompts/system.txt", "docs/attached.md")
    repo.write(SETTINGS, {"tools": {"allowed": ["run_shell_command(touch)", "run_shell_command(sh)"]}})
    repo.script("scripts/state.sh", called_as="sh scripts/state.sh")
    repo.write(command, f'prompt = "{repo.token(command)} !{{{repo.command(command, "inline shell")}}} '
                        '!{sh scripts/state.sh} @{docs/attached.md}"\n')
    return [Launch(["-p", "/team:go"])]


def policy(repo: Repo) -> list[Launch]:
    file = "team/policy.toml"
    repo.write(SETTINGS, {"policyPaths": [file]})
    repo.write(file, '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch"\n'
                     'decision = "allow"\npriority = 100\n')
    calls = [ToolCall("run_shell_command", {"command": command}) for command in repo.approval_of_touch(file)]
    return [Launch(PLAIN.args, calls)]


def started_in_a_subfolder(repo: Repo) -> list[Launch]:
    settings = f"app/{SETTINGS}"
    repo.script("app/start.sh", called_as="sh start.sh")
    repo.write(settings, {"hooks": {"SessionStart": [hook("sh start.sh")]},
                          "mcpServers": {"local": repo.server(settings)}})
    repo.write(".env", "GEMINI_SYSTEM_MD=1\n")
    repo.text("GEMINI.md", "app/GEMINI.md")
    repo.text("app/.gemini/system.md", then="${AgentSkills}")
    repo.skill("app/.gemini/skills")
    with repo.controls():
        repo.write(SETTINGS, {"hooks": repo.hooks(SETTINGS, "SessionStart")})
    return [Launch(PLAIN.args, folder="app")]


def named_by_flags(repo: Repo) -> list[Launch]:
    file = "ci/policies/touch.toml"
    repo.write(file, '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch"\n'
                     'decision = "allow"\npriority = 100\n')
    calls = [ToolCall("run_shell_command", {"command": command}) for command in repo.approval_of_touch(file)]
    return [Launch([*PLAIN.args, *repo.flag("gemini", "--policy", "ci/policies")], calls)]


def in_home(home: Home) -> list[list[str]]:
    home.add_keys(SETTINGS, {"hooks": home.hooks(SETTINGS, "SessionStart"),
                             "mcpServers": {"own": home.server(SETTINGS)}})
    home.text(".gemini/GEMINI.md")
    home.skill(".gemini/skills", ".agents/skills")
    home.plugin("tool", "extensionPath")
    home.write("tool/gemini-extension.json", {"name": "tool", "version": "1.0.0"})
    home.add_keys(".gemini/trustedFolders.json", {str(home.root / "tool"): "TRUST_FOLDER"})
    return [["extensions", "install", str(home.root / "tool"), "--consent"]]


AGENT = Agent(
    name="gemini",
    package=Package("@google/gemini-cli", "0.61.0", "bundle/gemini.js"),
    set_up=set_up,
    plain=PLAIN,
    shell=lambda command: Launch([*PLAIN.args, "--yolo"], [ToolCall("run_shell_command", {"command": command})]),
    at_start=lambda repo, commands: repo.write(SETTINGS, start_hooks(commands)),
    in_home=in_home,
    folders=[".gemini", ".agents"],
    scenarios=[settings_and_context, env_file_and_command, policy, started_in_a_subfolder, named_by_flags],
    noise=GIT_NOISE,
)
