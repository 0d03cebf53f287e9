"""What the suite needs to know about an agent."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from .canary import Home, Repo
from .dialects import ToolCall
from .install import Package
from .mock import URL
from .scratch import Scratch

DUMMY_KEY = "dummy-key-for-the-mock-model"
# The mock refuses to proxy, which makes an agent's calls home fail at once instead of being retried.
PROXY = {"HTTP_PROXY": URL, "HTTPS_PROXY": URL, "NO_PROXY": "127.0.0.1,localhost"}
GIT_NOISE = {
    ".gitignore": "only hides files from the agent, and changes too often to pin",
    "*/.gitignore": "only hides files from the agent, and changes too often to pin",
    "*/.git": "a test for a nested repository",
    "*/.git/HEAD": "a test for a nested repository",
}


@dataclass(frozen=True)
class Launch:
    args: Sequence[str]
    calls: Sequence[ToolCall] = ()
    folder: str = ""
    """Where to start, relative to the repository."""
    terminal: bool = False
    feed: Sequence[str] = ()
    """Lines for an agent that runs as a server on standard input. Such a launch need not call the model."""
    calls_model: bool = True
    names_config: bool = False
    """It asks for a file, command or agent of the repository's by name, and so may fail in a view that lacks it."""


Scenario = Callable[[Repo], Sequence[Launch]]
"""Plants canaries in a fresh repository and returns the launches that make them fire."""


@dataclass(frozen=True)
class Agent:
    name: str
    package: Package
    set_up: Callable[[Scratch], Mapping[str, str]]
    """Writes the config of a user who trusts the repository, and returns the agent's variables."""
    plain: Launch
    """The launch that is traced in an empty repository."""
    shell: Callable[[str], Launch]
    """A launch in which the model runs this command, unasked."""
    at_start: Callable[[Repo, Sequence[str]], None]
    """Writes one config file with a hook, or else a server, that runs each command when the plain launch starts."""
    in_home: Callable[[Home], Sequence[Sequence[str]]]
    """Plants a plugin and canaries in the user's own config, and returns the arguments that install the plugin."""
    folders: Sequence[str]
    """The agent's own folders, which are also traced while they exist and are empty."""
    scenarios: Sequence[Scenario]
    noise: Mapping[str, str]
    """Patterns of probed paths that are not config, each with the reason."""
