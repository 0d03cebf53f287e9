"""Unpacks an agent's npm package into the cache, running none of its scripts."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from .process import output_of


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    entry: str
    """The program, relative to the package's folder."""
    suffix: str = ""
    """Appended to the version by makers who publish each platform as a version of one package."""


@dataclass(frozen=True)
class Installed:
    version: str
    folder: Path
    entry: Path

    @property
    def command(self) -> list[str]:
        return ["node", str(self.entry)] if self.entry.suffix == ".js" else [str(self.entry)]


def install(package: Package, cache: Path, latest: bool) -> Installed:
    packages = cache / "packages"
    packages.mkdir(parents=True, exist_ok=True)
    version = package.version
    if latest:
        version = output_of(["npm", "view", package.name, "dist-tags.latest"], packages).strip()
    folder = packages / f"{package.name.lstrip('@').replace('/', '-')}-{version}"
    if not folder.exists():
        # Renamed into place last, so that an interrupted download is never taken for an install.
        with tempfile.TemporaryDirectory(dir=packages) as name:
            staging = Path(name)
            spec = f"{package.name}@{version}{package.suffix}"
            output_of(["npm", "pack", "--ignore-scripts", "--loglevel=error", spec], staging)
            output_of(["tar", "--no-same-owner", "-xzf", str(next(staging.glob("*.tgz")))], staging)
            (staging / "package").rename(folder)
    return Installed(version, folder, folder / package.entry)
