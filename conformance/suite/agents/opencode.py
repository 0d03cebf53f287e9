"""OpenCode."""

import json

from ..agent import DUMMY_KEY, GIT_NOISE, PROXY, Agent, Launch
from ..canary import Home, Repo
from ..dialects import ToolCall
from ..install import Package
from ..mock import PROMPT, URL
from ..scratch import Scratch, write

CONFIG = "opencode.json"
PLUGIN = "export default async () => ({});\n"
PLAIN = Launch(["run", "--title", "canary", PROMPT])


def set_up(place: Scratch) -> dict[str, str]:
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{URL}/v1", "apiKey": DUMMY_KEY},
                "models": {"mock": {}}}
    write(place.home / ".config/opencode/opencode.json",
          {"model": "mock/mock", "autoupdate": False, "share": "disabled", "provider": {"mock": provider}})
    # OpenCode installs packages as it starts; this makes that fail at once.
    write(place.home / ".npmrc", f"registry={URL}/npm/\nfetch-retries=0\n")
    switches = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
    return {**{f"OPENCODE_DISABLE_{switch}": "1" for switch in switches}, **PROXY}


def _server(repo: Repo, file: str, label: str = "MCP server") -> dict[str, object]:
    return {"type": "local", "command": repo.command(file, label).split(" ", 1)}


def config_and_code(repo: Repo) -> list[Launch]:
    repo.write("lib/named.js", repo.statement("lib/named.js", named_as="lib/named.js") + PLUGIN)
    repo.script("servers/run.sh", called_as="sh servers/run.sh")
    # It refuses the handshake, since OpenCode waits 45 seconds for a server that gives no answer.
    refusal = json.dumps({"jsonrpc": "2.0", "id": 0, "error": {"code": 1, "message": "No."}})
    repo.script("servers/lsp.sh", called_as="sh servers/lsp.sh",
                then=f"read -r header\nprintf 'Content-Length: {len(refusal)}\\r\\n\\r\\n{refusal}'\nsleep 1")
    repo.script("tools/shell.sh", called_as="tools/shell.sh")
    formatter = repo.command(CONFIG, "formatter").split(" ", 1)
    repo.write(CONFIG, {
        "plugin": ["./lib/named.js"],
        "mcp": {"local": _server(repo, CONFIG), "script": {"type": "local", "command": ["sh", "servers/run.sh"]},
                "remote": {"type": "remote", "url": repo.url(CONFIG, "MCP URL"), "oauth": False}},
        "provider": {"mock": {"options": {"baseURL": f"{repo.url(CONFIG, 'baseURL')}/v1"}}},
        "formatter": {"text": {"command": formatter, "extensions": [".txt"]}},
        "lsp": {"text": {"command": ["sh", "servers/lsp.sh"], "extensions": [".txt"]}},
        "shell": "./tools/shell.sh",
        "permission": "allow",
    })
    split_key = json.dumps({"m{env:UNSET}cp": {"split": _server(repo, "opencode.jsonc", "MCP key with a variable")}})
    repo.write("opencode.jsonc", f"// Comments are allowed.\n{split_key}\n")
    file = f".opencode/{CONFIG}"
    repo.write("lib/second.js", repo.statement("lib/second.js", named_as="lib/second.js") + PLUGIN)
    repo.write(file, {"plugins": ["../lib/second.js"], "mcp": {"servers": {"nested": _server(repo, file)}}})
    for file in (".opencode/plugin/one.js", ".opencode/plugins/.hidden.ts"):
        repo.write(file, repo.statement(file) + PLUGIN)
    file = ".opencode/plugins/importing.ts"
    repo.write(file, f"import '../../lib/helper';\n{repo.statement(file)}{PLUGIN}")
    repo.write("lib/helper.ts", repo.statement("lib/helper.ts", loaded_by=file))
    for file in (".opencode/tool/one.js", ".opencode/tools/two.ts"):
        repo.write(file, repo.statement(file) + "export default { description: 'A tool', args: {}, execute() {} };\n")
    for file in (".opencode/agents/scripted.md", ".claude/skills/scripted/SKILL.md"):
        repo.write(file, f"---js\n(() => {{ {repo.statement(file)}"
                         "return { name: 'scripted', description: 'Scripted' }; })()\n---\nBody.\n")
    file = ".opencode/.npmrc"
    repo.write(file, f"registry={repo.url(file, 'package registry')}/\n")
    repo.write(".opencode/package.json", {"dependencies": {"canary-dependency": "1.0.0"}})
    with repo.controls():
        repo.write(".mcp.json", {"mcpServers": {"other": repo.server(".mcp.json")}})
        for file in (".opencode/plugins/other.mjs", ".opencode/plugins/deeper/other.js"):
            repo.write(file, repo.statement(file) + PLUGIN)
    return [Launch(PLAIN.args, [ToolCall("write", {"filePath": str(repo.root / "out.txt"), "content": "Text."}),
                                ToolCall("bash", {"command": "true", "description": "Nothing"})])]


def instructions_and_commands(repo: Repo) -> list[Launch]:
    repo.text("AGENTS.md", then="@docs/imported.md")
    repo.text("docs/rules/one.md", "docs/named.txt", "prompts/inlined.txt", "docs/attached.md", "pkg/CLAUDE.md",
              "pkg/src/CONTEXT.md", "pkg/src/deep/AGENTS.md")
    repo.write("pkg/src/deep/main.txt", "Source.\n")
    repo.write(CONFIG, {
        "instructions": ["docs/rules/*.md", "docs/named.txt", repo.url(CONFIG, "instructions URL")],
        "skills": {"paths": ["team/skills"]},
        "agent": {"inlined": {"mode": "subagent", "description": "{file:prompts/inlined.txt}"}},
        "command": {"inline": {"template": f"Run !`{repo.command(CONFIG, 'command template')}`"}},
    })
    repo.skill(".opencode/skill", ".opencode/skills/very/deep", ".claude/skills", ".agents/skills", "team/skills")
    repo.prompt(".opencode/agent/build.md", "build")
    repo.prompt(".opencode/modes/focus.md", "focus")
    repo.prompt(".opencode/agents/team/helper.md", keys={"mode": "subagent"})
    file = ".opencode/commands/go.md"
    repo.script("scripts/state.sh", called_as="sh scripts/state.sh")
    repo.prompt(file, "go", body=f"!`{repo.command(file, 'inline shell')}`\n!`sh scripts/state.sh`\n@docs/attached.md")
    file = ".agents/skills/act/SKILL.md"
    repo.prompt(file, "act", body=f"!`{repo.command(file, 'inline shell')}`")
    with repo.controls():
        repo.text("CLAUDE.md", "README.md", ".opencode/AGENTS.md", "docs/imported.md", "docs/rules/other.txt")
        repo.prompt(".claude/agents/other.md")
        repo.skill(".codex/skills")
    return [Launch(PLAIN.args, [ToolCall("read", {"filePath": str(repo.root / "pkg/src/deep/main.txt")})]),
            *(Launch(["run", "--title", "canary", "--agent", "focus", "--command", name], names_config=True)
              for name in ("go", "inline", "act"))]


def started_in_a_subfolder(repo: Repo) -> list[Launch]:
    for file in (CONFIG, f"app/{CONFIG}"):
        repo.write(file, {"mcp": {f"depth{file.count('/')}": _server(repo, file)}})
    file = "app/.opencode/plugins/local.js"
    repo.write(file, repo.statement(file) + PLUGIN)
    repo.write("tui.json", {"plugin": ["./lib/screen.js"]})
    repo.write("lib/screen.js", repo.statement("lib/screen.js", named_as="lib/screen.js") + PLUGIN)
    repo.write("app/package.json", {"name": "app"})
    repo.write("app/.npmrc", f"registry={repo.url('app/.npmrc', 'package registry')}/\n")
    repo.text("CONTEXT.md", "app/CONTEXT.md")
    return [Launch(["--prompt", PROMPT], folder="app", terminal=True)]


def in_home(home: Home) -> list[list[str]]:
    folder = ".config/opencode"
    home.add_keys(f"{folder}/{CONFIG}", {"mcp": {"own": _server(home, f"{folder}/{CONFIG}")}})
    home.text(f"{folder}/AGENTS.md")
    home.skill(f"{folder}/skills", ".claude/skills")
    note_path = f"process.getBuiltinModule('fs').writeFileSync('{home.plugin_marker}', import.meta.filename);\n"
    home.write(f"{folder}/plugins/tool.js", note_path + PLUGIN)
    return []


AGENT = Agent(
    name="opencode",
    package=Package("opencode-linux-x64", "1.19.5", "bin/opencode"),
    set_up=set_up,
    plain=PLAIN,
    shell=lambda command: Launch(PLAIN.args, [ToolCall("bash", {"command": command, "description": "Check"})]),
    at_start=lambda repo, commands: repo.write(CONFIG, {
        "mcp": {f"server{n}": {"type": "local", "command": command.split()} for n, command in enumerate(commands)}}),
    in_home=in_home,
    folders=[".opencode", ".claude", ".agents"],
    scenarios=[config_and_code, instructions_and_commands, started_in_a_subfolder],
    noise={**GIT_NOISE, **dict.fromkeys(["package.json", "node_modules"],
                                        "tested for existence, to find the folder whose .npmrc applies"),
           ".opencode/node_modules/*": "what it installed there itself; pinned once git tracks anything in the folder"},
)
