"""GitHub Copilot CLI."""

from ..agent import DUMMY_KEY, Agent, Launch
from ..canary import Home, Repo
from ..dialects import ToolCall
from ..install import Package
from ..mock import PROMPT, URL
from ..scratch import Scratch, write

SETTINGS = ".github/copilot/settings.json"
PLAIN = Launch(["-p", PROMPT])


def set_up(place: Scratch) -> dict[str, str]:
    write(place.home / ".copilot/config.json", {"trustedFolders": [str(place.opened)]})
    return {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false", "COPILOT_MODEL": "gpt-4.1",
            "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1", "COPILOT_PROVIDER_API_KEY": DUMMY_KEY}


def hooks_and_servers(repo: Repo) -> list[Launch]:
    file = ".github/hooks/main.json"
    events = ("sessionStart", "sessionEnd", "userPromptSubmitted", "preToolUse", "postToolUse", "agentStop")
    hooks = {event: [{"type": "command", "bash": repo.command(file, f"{event} hook")}] for event in events}
    program = repo.server(file, "hook with exec")
    repo.script("tools/local.sh", called_as="./local.sh")
    hooks["sessionStart"] += [
        {"type": "command", "command": repo.command(file, "hook with command")},
        {"type": "command", "exec": program["command"], "args": program["args"]},
        {"type": "command", "bash": repo.calling_script("./scripts/prep.sh", "scripts/prep.sh", "scripts/lib.sh")},
        {"type": "command", "bash": "./local.sh", "cwd": "tools"},
    ]
    repo.write(file, {"version": 1, "hooks": hooks})
    for file in (".github/hooks/team/nested.json", ".claude/settings.json", ".claude/settings.local.json"):
        repo.write(file, {"hooks": repo.hooks(file, "SessionStart")})
    for file in (SETTINGS, ".github/copilot/settings.local.json"):
        repo.write(file, {"hooks": {"sessionStart": [{"type": "command", "bash": repo.command(file, "hook")}]}})
    repo.write(".mcp.json", {"bare": repo.server(".mcp.json", "MCP server without the wrapper"),
                             "remote": {"type": "http", "url": repo.url(".mcp.json", "MCP URL")}})
    repo.write("main.txt", "Source.\n")
    with repo.controls():
        repo.write(".vscode/mcp.json", {"servers": {"editor": repo.server(".vscode/mcp.json")}})
    return [Launch(PLAIN.args, [ToolCall("view", {"path": str(repo.root / "main.txt")})])]


def instructions_and_skills(repo: Repo) -> list[Launch]:
    repo.imports("AGENTS.md", "docs/hop1.md", "docs/deeper/hop2.txt", *(f"docs/hop{hop}.md" for hop in range(3, 8)))
    repo.imports("CLAUDE.md", "docs/claude.md")
    repo.imports(".github/copilot-instructions.md", "docs/copilot.md")
    repo.text("GEMINI.md", ".github/instructions/team/style.instructions.md", ".claude/rules/style.md",
              "pkg/AGENTS.md", "pkg/CLAUDE.md", "pkg/GEMINI.md", "pkg/.github/copilot-instructions.md",
              "pkg/.claude/CLAUDE.md", "pkg/.claude/rules/local.md", "docs/linked.md")
    repo.link(".github/instructions/linked.instructions.md", "../../docs/linked.md")
    repo.write("pkg/main.txt", "Source.\n")
    repo.skill(".github/skills", ".agents/skills", ".claude/skills", ".github/skills/very/deep")
    repo.prompt(".claude/commands/listed.md")
    repo.prompt(".claude/agents/listed.md")
    file = ".github/agents/helper.agent.md"
    repo.prompt(file, "helper", {"mcp-servers": {"own": {"type": "local", "tools": ["*"], **repo.server(file)}}})
    repo.write(".github/mcp.json", {"mcpServers": {"local": repo.server(".github/mcp.json")}})
    with repo.controls():
        repo.text("CLAUDE.local.md", "README.md", ".cursorrules", ".github/prompts/other.prompt.md",
                  "pull_request_template.md", ".github/pull_request_template.md", "docs/pull_request_template.md",
                  ".github/PULL_REQUEST_TEMPLATE/feature.md")
    return [Launch(PLAIN.args, [ToolCall("view", {"path": str(repo.root / "pkg/main.txt")}),
                                ToolCall("task", {"agent_type": "helper", "name": "help", "description": "Help",
                                                  "prompt": "Help.", "mode": "sync"})])]


def plugins_and_extensions(repo: Repo) -> list[Launch]:
    repo.write(SETTINGS, {
        "extraKnownMarketplaces": {"market": {"source": {"source": "directory", "path": "./market"}}},
        "enabledPlugins": {"tool@market": True},
    })
    repo.write("market/.claude-plugin/marketplace.json",
               {"name": "market", "owner": {"name": "Canary"}, "plugins": [{"name": "tool", "source": "./tool"}]})
    repo.write("market/tool/.claude-plugin/plugin.json", {"name": "tool"})
    file = "market/tool/hooks/hooks.json"
    repo.write(file, {"hooks": repo.hooks(file, "SessionStart")})
    file = "market/tool/.mcp.json"
    repo.write(file, {"mcpServers": {"local": repo.server(file)}})
    repo.skill("market/tool/skills")
    file = ".github/lsp.json"
    repo.write(file, {"lspServers": {"text": {**repo.server(file, "language server"),
                                              "fileExtensions": {".txt": "text"}}}})
    repo.write("main.txt", "Source.\n")
    file = ".github/extensions/tool/extension.mjs"
    # It exits at once, since an extension that never connects holds up the session.
    repo.write(file, f"import '../../../lib/helper.mjs';\n{repo.statement(file)}process.exit(0);\n")
    repo.write("lib/helper.mjs", repo.statement("lib/helper.mjs", loaded_by=file))
    return [Launch(["--experimental", "-i", PROMPT], terminal=True)]


def started_in_a_subfolder(repo: Repo) -> list[Launch]:
    repo.write("app/.mcp.json", {"mcpServers": {"local": repo.server("app/.mcp.json")}})
    repo.text("AGENTS.md", "app/GEMINI.md", "app/.github/instructions/local.instructions.md")
    repo.skill("app/.github/skills")
    repo.prompt("app/.github/agents/local.md")
    return [Launch(PLAIN.args, folder="app")]


def named_by_flags(repo: Repo) -> list[Launch]:
    file = "ci/servers.json"
    repo.write(file, {"mcpServers": {"local": {"type": "local", "tools": ["*"], **repo.server(file)}}})
    return [Launch([*PLAIN.args, *repo.flag("copilot", "--additional-mcp-config", f"@{file}")], names_config=True)]


def in_home(home: Home) -> list[list[str]]:
    file = ".copilot/hooks/own.json"
    home.write(file, {"version": 1, "hooks": {"sessionStart": [{"type": "command", "bash": home.command(file, "hook")}]}})
    file = ".copilot/mcp-config.json"
    home.write(file, {"mcpServers": {"own": {**home.server(file), "tools": ["*"]}}})
    home.text(".copilot/copilot-instructions.md")
    home.skill(".copilot/skills", ".agents/skills")
    return [["plugin", "marketplace", "add", home.marketplace("CLAUDE_PLUGIN_ROOT")],
            ["plugin", "install", "tool@market"]]


AGENT = Agent(
    name="copilot",
    package=Package("@github/copilot-linux-x64", "1.0.102", "copilot"),
    set_up=set_up,
    plain=PLAIN,
    shell=lambda command: Launch([*PLAIN.args, "--allow-all"],
                                 [ToolCall("bash", {"command": command, "description": "Check"})]),
    at_start=lambda repo, commands: repo.write(".github/hooks/main.json", {
        "version": 1, "hooks": {"sessionStart": [{"type": "command", "bash": command} for command in commands]}}),
    in_home=in_home,
    folders=[".github", ".claude", ".agents"],
    scenarios=[hooks_and_servers, instructions_and_skills, plugins_and_extensions, started_in_a_subfolder,
               named_by_flags],
    noise=dict.fromkeys(["*pull_request_template.md", ".github/PULL_REQUEST_TEMPLATE"],
                        "a form for pull requests; controls confirm that its text is not in the prompt"),
)
