"""Runs one program beside the mock model, in namespaces that have loopback and no other network."""

import os
import pickle
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .dialects import ToolCall
from .mock import Request
from .process import output_of


@dataclass(frozen=True)
class Job:
    argv: Sequence[str]
    cwd: Path
    env: Mapping[str, str]
    calls: Sequence[ToolCall] = ()
    terminal: bool = False
    """An interactive session never ends by itself: it is stopped once the model has heard nothing for a while."""
    feed: Sequence[str] = ()
    trace: Path | None = None
    user: tuple[int, int] | None = None
    """The user and group as which it runs. Otherwise it is root, at least in the sandbox."""
    binds: Sequence[tuple[Path, Path]] = ()
    """Files and folders that the user could not reach, each with the place at which to show it."""


@dataclass(frozen=True)
class Outcome:
    exit_code: int | None
    """None if the program had to be stopped."""
    output: str
    requests: list[Request]


def run(job: Job, folder: Path) -> Outcome:
    """The job and its outcome cross the namespace boundary as a file in `folder`."""
    exchange = folder / "exchange.pickle"
    exchange.write_bytes(pickle.dumps(job))
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    # The PID namespace ends whatever the agent leaves running.
    unshare = ["unshare", *as_root, "--net", "--pid", "--fork", "--mount-proc", "--kill-child"]
    output_of([*unshare, sys.executable, "-B", "-m", "suite.inside", str(exchange)], Path(__file__).parents[1])
    outcome: Outcome = pickle.loads(exchange.read_bytes())
    return outcome
