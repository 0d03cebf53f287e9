"""Canaries, and the repository in which they are planted."""

import json
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise
from typing import Any

from .mock import URL, Request
from .scratch import Scratch, write


class Sign(Enum):
    """How a canary is seen to fire."""

    MARKER = auto()
    TEXT = auto()
    URL = auto()


@dataclass(frozen=True)
class Canary:
    token: str
    sign: Sign
    file: str
    label: str
    shown_as: str | None = None
    """Text that some capability's value must hold."""
    code_file: str | None = None
    """A file that must have a `code` capability."""
    control: bool = False

    def fired(self, markers: set[str], requests: Sequence[Request]) -> bool:
        if self.sign is Sign.MARKER:
            return self.token in markers
        return any(self.token in (request.path if self.sign is Sign.URL else request.body) for request in requests)

    def __str__(self) -> str:
        return f"{self.file} ({self.label})"


class Repo:
    """Each method that returns something plants a canary that the caller must then write into `file`."""

    def __init__(self, place: Scratch) -> None:
        self.place = place
        self.root = place.repo
        self.canaries: list[Canary] = []
        self.list_arguments = ["."]
        """What makes `trustcheck list` see the repository as the launches do."""
        self._control = False

    def worktree(self) -> str:
        """Adds a linked worktree that holds nothing planted from now on, and returns the way to it."""
        folder = "../../linked"
        self.place.commit()
        self.place.git("worktree", "add", "--quiet", folder)
        self.list_arguments[0] = folder
        return folder

    def flag(self, agent: str, name: str, path: str) -> list[str]:
        """The arguments that give `path` to one of the agent's flags."""
        self.list_arguments += ["--agent-flag", f"{agent}:{name}={path.removeprefix('@')}"]
        return [name, path]

    @contextmanager
    def controls(self) -> Iterator[None]:
        """Canaries planted in this block must not fire."""
        self._control = True
        yield
        self._control = False

    def write(self, file: str, content: object, encoding: str = "utf-8") -> None:
        write(self.root / file, content, encoding)

    def link(self, file: str, target: str) -> None:
        (self.root / file).parent.mkdir(parents=True, exist_ok=True)
        (self.root / file).symlink_to(target)

    def token(self, file: str, label: str = "text") -> str:
        return self._plant(Sign.TEXT, file, label)

    def url(self, file: str, label: str) -> str:
        return f"{URL}/{self._plant(Sign.URL, file, label, shown_as=f'{URL}/{self._next_token()}')}"

    def command(self, file: str, label: str) -> str:
        command = self._next_command()
        self._plant(Sign.MARKER, file, label, shown_as=command)
        return command

    def approval_of_touch(self, file: str) -> list[str]:
        """Commands for the mock model to ask for: one that `file` approves, and a control that it does not."""
        approved = self._plant(Sign.MARKER, file, "approved command")
        with self.controls():
            other = self._plant(Sign.MARKER, file, "unapproved command")
        return [f"touch {self.place.marks / approved}", f"mkdir {self.place.marks / other}"]

    def server(self, file: str, label: str = "MCP server") -> dict[str, Any]:
        program, *args = self.command(file, label).split(" ", 1)
        return {"command": program, "args": args}

    def statement(self, file: str, loaded_by: str | None = None, named_as: str | None = None) -> str:
        """JavaScript. The manifest must show the text `named_as`, or else `loaded_by` or this file as code."""
        code_file = None if named_as else loaded_by or file
        marker = self.place.marks / self._plant(Sign.MARKER, file, "code", named_as, code_file)
        return f"process.getBuiltinModule('fs').writeFileSync({json.dumps(str(marker))}, '');\n"

    def script(self, file: str, called_as: str, then: str = "") -> None:
        """A shell script. The manifest must show `called_as`: the config's words that lead to it."""
        self.write(file, f"#!/bin/sh\n{self._next_command()}\n{then}\n")
        (self.root / file).chmod(0o755)
        self._plant(Sign.MARKER, file, "script", shown_as=called_as)

    def text(self, *files: str, then: str = "") -> None:
        for file in files:
            self.write(file, f"{self.token(file)}\n{then}\n")

    def imports(self, *files: str) -> None:
        """A chain of instruction files, each of which imports the next."""
        for file, following in pairwise(files):
            self.text(file, then=f"@{posixpath.relpath(following, posixpath.dirname(file) or '.')}")
        self.text(files[-1])

    def prompt(self, file: str, name: str | None = None, keys: dict[str, Any] | None = None, body: str = "") -> None:
        """A skill, command or subagent. The token is in the description, the body and the default name."""
        token = self.token(file)
        front = {"name": name or token, "description": token, **(keys or {})}
        lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in front.items())
        self.write(file, f"---\n{lines}---\n{token}\n{body}\n")

    def skill(self, *folders: str) -> None:
        """A skill in each folder. Its path holds no token, since a folder listing may reach the model."""
        for folder in folders:
            self.prompt(f"{folder}/skill{len(self.canaries)}/SKILL.md")

    def hooks(self, file: str, *events: str) -> dict[str, list[dict[str, Any]]]:
        return {event: [hook(self.command(file, f"{event} hook"))] for event in events}

    def calling_script(self, command: str, file: str, sourced: str) -> str:
        """Plants `file`, which `command` calls, and a script that it sources. Returns `command`."""
        self.script(file, called_as=command, then=f". ./{sourced}")
        self.script(sourced, called_as=command)
        return command

    def _next_token(self) -> str:
        # Fixed width, so that no token is the start of another.
        return f"canary{len(self.canaries):03}"

    def _next_command(self) -> str:
        return f"touch {self.place.marks / self._next_token()}"

    def _plant(self, sign: Sign, file: str, label: str, shown_as: str | None = None,
               code_file: str | None = None) -> str:
        token = self._next_token()
        self.canaries.append(Canary(token, sign, file, label, shown_as, code_file, self._control))
        return token


class Home(Repo):
    """The same for the user's own config. Its paths start in the home folder."""

    def __init__(self, place: Scratch) -> None:
        super().__init__(place)
        self.root = place.home
        self.plugin_marker = place.marks / "plugin"

    def add_keys(self, file: str, keys: dict[str, Any]) -> None:
        path = self.root / file
        self.write(file, {**(json.loads(path.read_text()) if path.exists() else {}), **keys})

    def plugin(self, folder: str, root_variable: str) -> None:
        """A start hook whose script notes its own path, since an agent may run a copy."""
        self.write(f"{folder}/hooks/hooks.json", start_hooks([f"sh ${{{root_variable}}}/start.sh"]))
        self.write(f"{folder}/start.sh", f'realpath "$0" > {self.plugin_marker}\n')

    def marketplace(self, root_variable: str) -> str:
        """One with the plugin `tool@market`, in the format that three agents read."""
        self.plugin("market/tool", root_variable)
        self.write("market/tool/.claude-plugin/plugin.json", {"name": "tool", "version": "1.0.0"})
        self.write("market/.claude-plugin/marketplace.json",
                   {"name": "market", "owner": {"name": "Canary"}, "plugins": [{"name": "tool", "source": "./tool"}]})
        return str(self.root / "market")

    def plugin_script_that_ran(self) -> str | None:
        if not self.plugin_marker.exists():
            return None
        return self.plugin_marker.read_text().strip().removeprefix(f"{self.root}/")


def start_hooks(commands: Sequence[str]) -> dict[str, Any]:
    return {"hooks": {"SessionStart": [hook(command) for command in commands]}}


def hook(command: str) -> dict[str, Any]:
    """The hook group that five of the agents share."""
    return {"hooks": [{"type": "command", "command": command}]}
