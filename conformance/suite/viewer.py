"""Launches an agent through a view of trustcheck's, as an ordinary user."""

import json
import os
import pwd
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path

from . import SuiteError, sandbox
from .agent import Agent, Launch
from .canary import Canary, Repo
from .dialects import ToolCall
from .install import Installed
from .mock import Request
from .process import output_of
from .scratch import Scratch, write


class Way(Enum):
    """Each with the words by which the launch names it."""

    MOUNTS = "by private mounts"
    COPY = "in a scratch copy"


def ordinary_user() -> tuple[int, int]:
    """Root borrows an account that every system has, since agents look their user up."""
    account = pwd.getpwuid(os.geteuid()) if os.geteuid() else pwd.getpwnam("daemon")
    return account.pw_uid, account.pw_gid


def give(place: Scratch, user: int, group: int) -> None:
    output_of(["chown", "-R", "--no-dereference", f"{user}:{group}", str(place.base)], place.base)


@dataclass(frozen=True)
class Viewer:
    agent: Agent
    installed: Installed
    binary: Path
    way: Way
    keep: bool

    @property
    def safe(self) -> list[str]:
        return ["--safe", "--copy"] if self.way is Way.COPY else ["--safe"]

    def fired(self, repo: Repo, launches: Sequence[Launch], options: Sequence[str]) -> list[Canary]:
        requests = [request for launch in launches for request in self._launch(launch, repo.place, options)]
        markers = {marker.name for marker in repo.place.marks.iterdir()}
        return [canary for canary in repo.canaries if canary.fired(markers, requests)]

    def _copy_of(self, place: Scratch, folder: Path) -> Path | None:
        """A checkout's copy always has the same path, so the agent can be made to trust it."""
        if self.way is Way.MOUNTS:
            return None
        command = [str(self.binary), "run", *self.safe, "--", "git", "rev-parse", "--show-toplevel"]
        return Path(output_of(command, folder, place.env).strip())

    def _binds(self, place: Scratch) -> tuple[list[tuple[Path, Path]], list[str]]:
        """Shows the programs in the scratch folder, and gives the command that starts the agent from there."""
        binds = [(self.binary, place.base / "bin/trustcheck"), (self.installed.folder, place.base / "agent")]
        binds += [(Path(found), place.base / "bin/node") for found in filter(None, [shutil.which("node")])]
        for source, shown in binds:
            if source.is_dir():
                shown.mkdir(exist_ok=True)
            else:
                shown.unlink(missing_ok=True)
                shown.touch()
        entry = place.base / "agent" / self.installed.entry.relative_to(self.installed.folder)
        return binds, replace(self.installed, entry=entry).command

    def _launch(self, launch: Launch, place: Scratch, options: Sequence[str]) -> list[Request]:
        folder = (place.repo / launch.folder).resolve()
        place = replace(place, copy=self._copy_of(place, folder), hides_config=True)

        def redirect(text: str) -> str:
            return text.replace(str(place.repo), str(place.opened))

        calls = [ToolCall(call.name, json.loads(redirect(json.dumps(call.arguments)))) for call in launch.calls]
        env = {**place.env, **self.agent.set_up(place)}
        binds, command = self._binds(place)
        job = sandbox.Job(["trustcheck", "run", *options, "--", *command, *launch.args], folder, env, calls,
                          launch.terminal, [redirect(line) for line in launch.feed], None, ordinary_user(), binds)
        give(place, *ordinary_user())
        try:
            outcome = sandbox.run(job, place.base)
        finally:
            give(place, os.geteuid(), os.getegid())
        if self.keep:
            transcript = [str(launch), outcome.output, *(f"{r.path} {r.body}" for r in outcome.requests)]
            write(place.base / f"launch-{len(list(place.base.glob('launch-*')))}.log", "\n".join(transcript))
        is_silent = not launch.feed and not launch.names_config and not any(it.body for it in outcome.requests)
        if self.way.value not in outcome.output or "was stopped" in outcome.output or is_silent:
            raise SuiteError(f"`{self.agent.name} {' '.join(launch.args)}` did not work {self.way.value} "
                             f"(exit {outcome.exit_code}): {outcome.output.strip()[-2000:]!r}")
        return outcome.requests
