"""Asks trustcheck, as a black box, whether it would pin a path that an agent looked for."""

from pathlib import Path, PurePosixPath

from .manifest import manifest_of
from .scratch import scratch, write

# Names that are pinned in any folder, such as SKILL.md, are tried only where they belong. Tried everywhere,
# they would make every path look covered.
_USUAL_CONTENTS = {
    "skills": ["sample/SKILL.md"],
    "plugins": ["sample/hooks/hooks.json"],
    "instructions": ["sample.instructions.md"],
    "extensions": ["sample/extension.mjs"],
}
_ANY_CONTENTS = ["sample.md", "sample.json", "sample.toml", "sample.yaml", "sample.js"]


def is_detected(binary: Path, agent: str, path: str) -> bool:
    """Whether the path is pinned for this agent, as a file or as a folder holding plausible files."""
    contents = [*_USUAL_CONTENTS.get(PurePosixPath(path).name, []), *_ANY_CONTENTS]
    return _pins_any(binary, agent, [path]) or _pins_any(binary, agent, [f"{path}/{name}" for name in contents])


def _pins_any(binary: Path, agent: str, files: list[str]) -> bool:
    with scratch() as place:
        for file in files:
            write(place.repo / file, "{}\n" if file.endswith((".json", ".jsonc")) else "# sample\n")
        return not manifest_of(binary, place, [".", "--agent", agent]).files.isdisjoint(files)
