"""Lay out two npm packages: one with this platform's binary, and the one that people install, which picks among those.

Usage: python3 scripts/npm_packages.py BINARY TARGET FOLDER
"""

import json
import shutil
import sys
import tomllib
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
NAME = "agent-trustcheck"
# Node's names for each of the release workflow's targets.
PLATFORMS = {
    "x86_64-unknown-linux-gnu": ("linux", "x64"),
    "aarch64-unknown-linux-gnu": ("linux", "arm64"),
    "x86_64-apple-darwin": ("darwin", "x64"),
    "aarch64-apple-darwin": ("darwin", "arm64"),
    "x86_64-pc-windows-msvc": ("win32", "x64"),
}


def write_package(folder: Path, program: Path, fields: dict[str, object]) -> None:
    (folder / "bin").mkdir(parents=True)
    shutil.copy(program, folder / "bin")
    for file in [PROJECT / "README.md", *PROJECT.glob("LICENSE-*")]:
        shutil.copy(file, folder)
    (folder / "package.json").write_text(json.dumps({"name": folder.name, **fields}, indent=2) + "\n")


def main(binary: str, target: str, folder: str) -> None:
    crate = tomllib.loads((PROJECT / "Cargo.toml").read_text(encoding="utf-8"))["package"]
    shared = {key: crate[key] for key in ("version", "description", "license", "repository") if key in crate}
    system, processor = PLATFORMS[target]
    libc = {"libc": ["glibc"]} if system == "linux" else {}
    write_package(Path(folder, f"{NAME}-{system}-{processor}"), Path(binary),
                  {**shared, "os": [system], "cpu": [processor], **libc, "preferUnplugged": True})
    binaries = {f"{NAME}-{'-'.join(platform)}": crate["version"] for platform in PLATFORMS.values()}
    write_package(Path(folder, NAME), PROJECT / "packaging/npm/trustcheck.js",
                  {**shared, "bin": {"trustcheck": "bin/trustcheck.js"}, "optionalDependencies": binaries})


if __name__ == "__main__":
    main(*sys.argv[1:])
