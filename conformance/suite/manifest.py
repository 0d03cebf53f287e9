"""The parts of `trustcheck list --format json` that the verdicts use."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import SuiteError
from .process import output_of
from .scratch import Scratch


@dataclass(frozen=True)
class Capability:
    kind: str
    file: str
    value: str


@dataclass(frozen=True)
class Manifest:
    digest: str
    files: frozenset[str]
    capabilities: tuple[Capability, ...]
    items: Mapping[str, str]
    """Each one's value, by its digest."""


def parse(text: str) -> Manifest:
    try:
        data = json.loads(text)
        return Manifest(data["digest"], frozenset(file["path"] for file in data["files"]),
                        tuple(Capability(c["kind"], c["file"], c.get("value") or "") for c in data["capabilities"]),
                        {item["digest"]: item["value"] for item in data["items"]})
    except (ValueError, KeyError, TypeError) as error:
        raise SuiteError(f"trustcheck printed no valid manifest: {error!r}") from error


def manifest_of(binary: Path, place: Scratch, arguments: Sequence[str] = (".",)) -> Manifest:
    return parse(output_of([str(binary), "list", *arguments, "--format", "json"], place.repo, place.env))
