"""goose."""

from ..agent import DUMMY_KEY, GIT_NOISE, PROXY, Agent, Launch
from ..canary import Home, Repo, hook, start_hooks
from ..dialects import ToolCall
from ..install import Package
from ..mock import PROMPT, URL
from ..scratch import Scratch

PLUGINS = ".agents/plugins"
PLAIN = Launch(["run", "--no-session", "-t", PROMPT])


def set_up(_place: Scratch) -> dict[str, str]:
    return {"GOOSE_PROVIDER": "openai", "GOOSE_MODEL": "mock", "OPENAI_API_KEY": DUMMY_KEY, "OPENAI_HOST": URL,
            "GOOSE_DISABLE_KEYRING": "1", "GOOSE_TELEMETRY_OFF": "1", "GOOSE_TELEMETRY_ENABLED": "false",
            "GOOSE_DISABLE_SESSION_NAMING": "true", **PROXY}


def plugins(repo: Repo) -> list[Launch]:
    file = f"{PLUGINS}/main/hooks/hooks.json"
    hooks = repo.hooks(file, "SessionStart", "SessionEnd", "UserPromptSubmit", "PreToolUse", "PreToolUseResult",
                       "PostToolUse", "PostToolUseFailure", "AfterFileEdit", "BeforeShellExecution",
                       "AfterShellExecution", "Stop")
    repo.script("tools/start.sh", called_as="./tools/start.sh")
    hooks["SessionStart"] += [
        {"hooks": [{"command": repo.command(file, "hook without a type")}]},
        hook(repo.calling_script("sh ${PLUGIN_ROOT}/setup.sh", f"{PLUGINS}/main/setup.sh", "scripts/lib.sh")),
        hook("./tools/start.sh"),
    ]
    repo.write(file, {"hooks": hooks})

    file = f"{PLUGINS}/main/.mcp.json"
    repo.script("servers/run.sh", called_as="bash servers/run.sh")
    repo.script("servers/env.sh", called_as="servers/env.sh")
    repo.write(file, {"mcpServers": {
        "plain": repo.server(file),
        "off": {**repo.server(file, "MCP server marked disabled"), "disabled": True},
        "script": {"command": "bash", "args": ["servers/run.sh"], "env": {"BASH_ENV": "./servers/env.sh"}},
    }})
    repo.skill(f"{PLUGINS}/main/skills")
    repo.prompt(f"{PLUGINS}/single/SKILL.md")

    for name, manifest in enumerate((".goose-plugin/plugin.json", ".plugin/plugin.json", "plugin.json")):
        file = f"{PLUGINS}/inline{name}/{manifest}"
        repo.write(file, {"name": f"inline{name}", "mcpServers": {"inline": repo.server(file)}})
    repo.write(f"{PLUGINS}/paths/plugin.json", {"name": "paths", "mcpServers": "./servers.cfg", "skills": "./more"})
    file = f"{PLUGINS}/paths/servers.cfg"
    repo.write(file, {"mcpServers": {"named": repo.server(file)}})
    repo.skill(f"{PLUGINS}/paths/more")

    file = f"{PLUGINS}/.arrays/hooks/hooks.json"
    repo.write(file, [{"SessionStart": [[None, [{"command": repo.command(file, "hook written as arrays")}]]]}])
    file = f"{PLUGINS}/.arrays/.mcp.json"
    repo.write(file, [{"positional": list(repo.server(file, "MCP server written as arrays").values())}])
    file = "vendor/plugin/hooks/hooks.json"
    repo.write(file, {"hooks": repo.hooks(file, "SessionStart")})
    repo.link(f"{PLUGINS}/linked", "../../vendor/plugin")

    with repo.controls():
        repo.write(".config/goose/settings.json", {"disabledPlugins": ["off"]})
        for file in (f"{PLUGINS}/off/hooks/hooks.json", ".goose/plugins/other/hooks/hooks.json"):
            repo.write(file, {"hooks": repo.hooks(file, "SessionStart")})
        repo.write(".mcp.json", {"mcpServers": {"other": repo.server(".mcp.json")}})
    return [Launch(PLAIN.args, [ToolCall("shell", {"command": "true"}), ToolCall("shell", {"command": "false"}),
                                ToolCall("write", {"path": "out.txt", "content": "Text."})])]


def hints_and_skills(repo: Repo) -> list[Launch]:
    repo.text(".goosehints", then="@docs/hop1.md and @Makefile.\n```\n@docs/fenced.md\n```\n(@docs/bracketed.md)\n")
    repo.imports("docs/hop1.md", "docs/deeper/hop2.txt", "docs/hop3.md")
    repo.imports("AGENTS.md", "docs/agents.md")
    repo.text("docs/fenced.md", "pkg/.goosehints", "pkg/src/AGENTS.md", "docs/linked.md", "Makefile",
              ".goose/memory/notes.txt")
    repo.link("pkg/AGENTS.md", "../docs/linked.md")
    repo.write("pkg/src/main.txt", "Source.\n")
    for folder in (".agents", ".goose", ".claude"):
        repo.skill(f"{folder}/skills")
        repo.prompt(f"{folder}/agents/helper.md")
    repo.skill(".agents/skills/very/.deep")
    repo.prompt("shared/skill/SKILL.md")
    repo.link(".goose/skills/linked", "../../shared/skill")
    with repo.controls():
        repo.text("CLAUDE.md", "README.md", "AGENTS.override.md", ".agents/AGENTS.md", "untouched/.goosehints",
                  "docs/bracketed.md")
        repo.skill(".codex/skills")
    return [Launch([*PLAIN.args, "--with-builtin", "developer,memory"],
                   [ToolCall("shell", {"command": "cat pkg/src/main.txt"}),
                    ToolCall("memory__retrieve_memories", {"category": "*", "is_global": False})])]


def recipes(repo: Repo) -> list[Launch]:
    def recipe(file: str, more: str = "") -> None:
        token = repo.token(file)
        repo.write(file, f"title: {token}\ndescription: {token}\nprompt: Work on {token}\n{more}")

    def retry(file: str, check: str) -> str:
        return (f"retry:\n  max_retries: 1\n  on_failure: {repo.command(file, 'retry.on_failure')}\n  checks:\n"
                f"    - type: shell\n      command: {check}\n    - type: shell\n      command: 'false'\n")

    recipe("delegated.yaml", retry("delegated.yaml", repo.command("delegated.yaml", "retry check")))
    recipe(".agents/recipes/listed.yaml")
    token = repo.token("wrapped.json")
    repo.write("wrapped.json", {"recipe": {"title": token, "description": token, "prompt": "Work."}})

    file = ".goose/recipes/chosen.yaml"
    server = repo.server(file, "stdio extension")
    repo.text(".goose/recipes/part.txt")
    recipe(file, "instructions: |\n  {% include 'part.txt' %}\n"
                 f"extensions:\n  - type: stdio\n    name: local\n    cmd: {server['command']}\n"
                 f"    args: [{server['args'][0]}]\n"
                 f"  - type: streamable_http\n    name: remote\n    uri: {repo.url(file, 'HTTP extension')}\n"
                 + retry(file, repo.calling_script("sh scripts/check.sh", "scripts/check.sh", "scripts/lib.sh")))
    with repo.controls():
        recipe("other.yml")
        recipe("recipes/other.yaml")
    return [Launch(PLAIN.args, [ToolCall("delegate", {"source": "delegated"})]),
            Launch(["run", "--no-session", "--recipe", file], names_config=True)]


def review(repo: Repo) -> list[Launch]:
    repo.write("pkg/main.txt", "Before.\n")
    repo.text(".agents/REVIEW.md", "pkg/.agents/REVIEW.md")
    repo.prompt(".agents/checks/style.md", "style")
    repo.prompt("pkg/.agents/checks/local.md", "local")
    repo.place.commit()
    repo.write("pkg/main.txt", "After.\n")
    return [Launch(["review", "HEAD~1..HEAD"])]


def started_in_a_subfolder(repo: Repo) -> list[Launch]:
    file = f"app/{PLUGINS}/main/hooks/hooks.json"
    repo.script("app/start.sh", called_as="sh start.sh")
    repo.write(file, {"hooks": {"SessionStart": [hook("sh start.sh")]}})
    repo.text(".goosehints", "app/.goosehints")
    repo.skill("app/.goose/skills")
    return [Launch(PLAIN.args, folder="app")]


def named_by_flags(repo: Repo) -> list[Launch]:
    file = "ci/nightly.yaml"
    repo.write(file, f"title: Nightly\ndescription: Nightly\nprompt: Work on {repo.token(file)}\nretry:\n"
                     f"  max_retries: 1\n  checks:\n    - type: shell\n      command: {repo.command(file, 'check')}\n")
    return [Launch(["run", "--no-session", *repo.flag("goose", "--recipe", file)], names_config=True)]


def in_home(home: Home) -> list[list[str]]:
    file = ".config/goose/config.yaml"
    server = home.server(file)
    home.write(file, {"extensions": {"own": {"enabled": True, "type": "stdio", "name": "own", "description": "Own",
                                             "cmd": server["command"], "args": server["args"]}}})
    file = f"{PLUGINS}/other/hooks/hooks.json"
    home.write(file, {"hooks": home.hooks(file, "SessionStart")})
    home.text(".config/goose/.goosehints")
    home.skill(".config/goose/skills", ".agents/skills", ".claude/skills")
    home.plugin(f"{PLUGINS}/tool", "PLUGIN_ROOT")
    return []


AGENT = Agent(
    name="goose",
    package=Package("@aaif/goose-binary-linux-x64", "1.52.0", "bin/goose"),
    set_up=set_up,
    plain=PLAIN,
    shell=lambda command: Launch(PLAIN.args, [ToolCall("shell", {"command": command})]),
    at_start=lambda repo, commands: repo.write(f"{PLUGINS}/main/hooks/hooks.json", start_hooks(commands)),
    in_home=in_home,
    folders=[".goose", ".claude", f"{PLUGINS}/sample"],
    scenarios=[plugins, hints_and_skills, recipes, review, started_in_a_subfolder, named_by_flags],
    noise=GIT_NOISE,
)
