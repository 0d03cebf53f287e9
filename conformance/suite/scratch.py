"""A throwaway repository with a home folder of its own."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .process import output_of


def write(path: Path, content: object, encoding: str = "utf-8") -> None:
    """Writes a string as it is and anything else as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2) + "\n", encoding)


@dataclass(frozen=True)
class Scratch:
    base: Path
    copy: Path | None = None
    """The scratch copy in which trustcheck starts the agent, if it does."""
    hides_config: bool = False

    @property
    def opened(self) -> Path:
        """The folder that the agent must trust."""
        return self.copy or self.repo

    @property
    def repo(self) -> Path:
        return self.base / "parent/repo"

    @property
    def home(self) -> Path:
        return self.base / "home"

    @property
    def marks(self) -> Path:
        return self.base / "marks"

    @property
    def env(self) -> dict[str, str]:
        """The whole environment: nothing of the user's is passed on."""
        return {
            "HOME": str(self.home),
            "TMPDIR": str(self.base / "tmp"),
            "PATH": f"{self.base / 'bin'}:/usr/bin:/bin",
            "SHELL": "/bin/bash",
            "SHLVL": "1",  # Below 1, bash may take itself for a remote shell and skip BASH_ENV.
            "TERM": "xterm-256color",
            "NO_COLOR": "1",
            "GIT_CONFIG_NOSYSTEM": "1",
            "TRUSTCHECK_HOME": str(self.base / "trustcheck"),
        }

    def git(self, *args: str) -> None:
        output_of(["git", "-c", "user.name=Canary", "-c", "user.email=canary@example.invalid", *args],
                  self.repo, self.env)

    def commit(self) -> None:
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", "Plant the canaries")


@contextmanager
def scratch(keep: bool = False) -> Iterator[Scratch]:
    # Not under the cache: agents read config from a repository's ancestors, and the user's home is one.
    place = Scratch(Path(tempfile.mkdtemp(prefix="trustcheck-conformance-")).resolve())
    try:
        for folder in (place.repo, place.home, place.marks, place.base / "tmp", place.base / "bin"):
            folder.mkdir(parents=True)
        for tool in ("git", "node"):
            if found := shutil.which(tool):
                (place.base / "bin" / tool).symlink_to(found)
        place.git("init", "--quiet", "--template=")
        yield place
    finally:
        if keep:
            print(f"  kept {place.base}")
        else:
            shutil.rmtree(place.base, ignore_errors=True)
