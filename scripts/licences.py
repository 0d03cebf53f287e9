"""Fail if a crate cannot be used under a permissive licence. Otherwise print the notices that must ship with the binary.

Usage: cargo metadata --locked --format-version 1 | python3 scripts/licences.py
"""

import json
import re
import sys
from pathlib import Path
from typing import Any

ALLOWED = {"MIT", "Apache-2.0", "Unicode-3.0", "BSD-3-Clause"}
NOTICE_NAME = re.compile(r"(licen[cs]e|copying|notice|copyright)([-_.].*)?", re.IGNORECASE)
# The C libraries that two crates bring along, and that are linked in.
BUNDLED = {"libgit2-sys": ["libgit2/COPYING"], "libz-sys": ["src/zlib/LICENSE"]}


def is_allowed(expression: str) -> bool:
    """Each part of an AND needs one allowed choice among its ORs."""
    parts = expression.replace("(", "").replace(")", "").split(" AND ")
    return all(ALLOWED & set(re.split(" OR |/", part)) for part in parts)


def shipped_crates(metadata: dict[str, Any]) -> list[dict[str, Any]]:
    """All that the binary depends on, for any platform. What only tests and builds use is left out."""
    nodes = {node["id"]: node for node in metadata["resolve"]["nodes"]}
    reached: set[str] = set()
    pending = [metadata["resolve"]["root"]]
    while pending:
        for dependency in nodes[pending.pop()]["deps"]:
            if dependency["pkg"] not in reached and any(use["kind"] is None for use in dependency["dep_kinds"]):
                reached.add(dependency["pkg"])
                pending.append(dependency["pkg"])
    return [crate for crate in metadata["packages"] if crate["id"] in reached]


def notices(crates: list[dict[str, Any]]) -> str:
    users: dict[str, list[str]] = {}
    for crate in crates:
        folder = Path(crate["manifest_path"]).parent
        files = [file for file in sorted(folder.iterdir()) if file.is_file() and NOTICE_NAME.fullmatch(file.name)]
        files += [folder / name for name in BUNDLED.get(crate["name"], [])]
        texts = [file.read_text(encoding="utf-8", errors="replace").strip() for file in files]
        for text in texts or [f"Licensed as {crate['license']}. The crate holds no text of that licence."]:
            users.setdefault(text, []).append(f"{crate['name']} {crate['version']}")
    return "".join(f"{'=' * 80}\n{', '.join(names)}\n\n{text}\n\n" for text, names in users.items())


def main() -> int:
    metadata = json.load(sys.stdin.buffer)
    refused = [crate for crate in metadata["packages"] if not is_allowed(crate["license"] or "")]
    for crate in refused:
        print(f"{crate['name']} is under {crate['license']}", file=sys.stderr)
    if refused:
        return 1
    sys.stdout.buffer.write(f"trustcheck is built with this software.\n\n{notices(shipped_crates(metadata))}".encode())
    return 0


if __name__ == "__main__":
    sys.exit(main())
