"""Launches an agent and notes what it did."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from . import SuiteError, sandbox, trace
from .agent import Agent, Launch
from .canary import Canary, Repo
from .install import Installed
from .mock import Request
from .scratch import Scratch, scratch, write

MAX_PROBE_ROUNDS = 3


@dataclass(frozen=True)
class Observer:
    agent: Agent
    installed: Installed
    cache: Path
    keep: bool

    def fired(self, repo: Repo, launches: Sequence[Launch]) -> list[Canary]:
        env = self.env(repo.place)
        requests = [request for launch in launches for request in self.launch(launch, repo.place, env)]
        markers = {marker.name for marker in repo.place.marks.iterdir()}
        return [canary for canary in repo.canaries if canary.fired(markers, requests)]

    def probes(self) -> set[str]:
        """Agents look inside some folders only if they exist, so each round adds the empty folders seen so far."""
        found: set[str] = set()
        folders: set[PurePosixPath] = set()
        for _ in range(MAX_PROBE_ROUNDS):
            found |= self._probes_among(folders)
            seen = {PurePosixPath(path).parent for path in found} - {PurePosixPath(".")}
            seen |= {PurePosixPath(folder) for folder in self.agent.folders}
            if seen <= folders:
                break
            folders = seen
        return found

    def _probes_among(self, folders: set[PurePosixPath]) -> set[str]:
        with scratch(self.keep) as place:
            place.commit()
            for folder in folders:
                (place.repo / folder).mkdir(parents=True, exist_ok=True)
            log = place.base / "trace"
            self.launch(self.agent.plain, place, self.env(place), log)
            return trace.probes(log.read_text(errors="replace").splitlines(), PurePosixPath(place.repo))

    def env(self, place: Scratch) -> dict[str, str]:
        # Shared between launches, since some agents unpack themselves into it on their first start.
        unpacked = self.cache / "unpacked" / f"{self.agent.name}-{self.installed.version}"
        return {**place.env, "XDG_CACHE_HOME": str(unpacked), **self.agent.set_up(place)}

    def launch(self, launch: Launch, place: Scratch, env: Mapping[str, str], log: Path | None = None) -> list[Request]:
        job = sandbox.Job([*self.installed.command, *launch.args], (place.repo / launch.folder).resolve(), env,
                          launch.calls, launch.terminal, launch.feed, log)
        outcome = sandbox.run(job, place.base)
        if self.keep:
            transcript = [str(launch), outcome.output, *(f"{r.path} {r.body}" for r in outcome.requests)]
            write(place.base / f"launch-{len(list(place.base.glob('launch-*')))}.log", "\n".join(transcript))
        if launch.calls_model and not launch.feed and not any(request.body for request in outcome.requests):
            raise SuiteError(f"`{self.agent.name} {' '.join(launch.args)}` never called the model "
                             f"(exit {outcome.exit_code}): {outcome.output.strip()[-2000:]!r}")
        return outcome.requests
