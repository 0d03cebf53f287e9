"""Count how often trustcheck would ask someone who pulls every commit of a repository.

usage: replay.py BINARY REPOSITORY... [--commits N] [--causes]

Each commit is checked out in a scratch clone, and checked for two users. Both say yes to every question, and one of
them said "follow" to the first. Nothing from the repository is run.
"""

import argparse
import json
import os
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

RUNNING_KINDS = {"hook", "mcp-server", "command", "code"}
FOLLOWED_BRANCH = "refs/remotes/origin/main"


@dataclass
class Tally:
    commits: int = 0
    # A commit that cannot be checked counts as asking.
    asked: int = 0
    asked_with_follow: int = 0
    # Commits that add or alter something that is configured to run, and those of them that passed unasked.
    running: int = 0
    missed: int = 0
    causes: Counter[str] = field(default_factory=Counter)


@dataclass
class Clone:
    binary: Path
    home: Path

    @property
    def root(self) -> Path:
        return self.home / "clone"

    def start(self, command: list[str], user: str = "") -> subprocess.CompletedProcess[str]:
        env = {"PATH": os.environ["PATH"], "HOME": str(self.home), "TRUSTCHECK_HOME": str(self.home / f"store-{user}"),
               "GIT_CONFIG_NOSYSTEM": "1"}
        return subprocess.run(command, cwd=self.root, env=env, capture_output=True, text=True, errors="replace",
                              check=False)

    def git(self, *arguments: str) -> str:
        return self.start(["git", *arguments]).stdout

    def pull(self, commit: str) -> None:
        # A partial mirror lacks some large files. Unlike `reset`, this goes on without them.
        self.git("checkout", "--quiet", "--force", "--detach", commit)
        self.git("update-ref", FOLLOWED_BRANCH, commit)
        self.git("update-ref", "refs/heads/main", commit)
        self.git("symbolic-ref", "HEAD", "refs/heads/main")

    def check(self, user: str) -> dict[str, Any]:
        verdict: dict[str, Any] = json.loads(self.start([str(self.binary), "--format", "json"], user).stdout)
        return verdict

    def approve(self, user: str, verdict: dict[str, Any], *options: str) -> None:
        self.start([str(self.binary), "approve", "--digest", verdict.get("digest", ""), *options], user)

    def configured_to_run(self, verdict: dict[str, Any]) -> set[tuple[str, ...]]:
        """Each command, and git's id for each script that one names or that runs by being there."""
        found: set[tuple[str, ...]] = set()
        for item in verdict.get("items", []):
            if item["kind"] in RUNNING_KINDS and item["state"] != "removed":
                found.add((item["file"], item["kind"], item["name"], item["value"]))
                scripts = [*item["named"], *([] if "place" in item else [item["file"]])]
                # Of a package's manifest, only the keys that the command uses are pinned.
                scripts = [script for script in scripts if not script.endswith((".json", ".toml"))]
                if scripts:
                    found.update((line,) for line in self.git("ls-files", "--stage", "--", *scripts).splitlines())
        return found


def passes(verdict: dict[str, Any]) -> bool:
    return verdict["status"] in ("trusted", "empty")


def replay(clone: Clone, repository: Path, count: int) -> Tally:
    clone.root.mkdir()
    clone.git("clone", "--quiet", "--shared", "--no-checkout", str(repository.resolve()), ".")
    commits = clone.git("rev-list", "--first-parent", "--reverse", f"--max-count={count + 1}", "HEAD").split()
    for name in clone.git("for-each-ref", "--format=%(refname)").split():
        clone.git("update-ref", "--no-deref", "-d", name)
    clone.pull(commits[0])
    before = clone.check("follows")
    clone.approve("follows", before, "--follow")
    clone.approve("strict", before)
    seen = clone.configured_to_run(before)

    tally = Tally(commits=len(commits) - 1)
    for commit in commits[1:]:
        clone.pull(commit)
        verdict = clone.check("follows")
        if "digest" in verdict and verdict["digest"] == before.get("digest"):
            continue
        before = verdict
        now = clone.configured_to_run(verdict)
        if now - seen:
            tally.running += 1
            if passes(verdict):
                tally.missed += 1
                print(f"passed unasked in {commit}: {sorted(now - seen)}")
        seen |= now
        if not passes(verdict):
            tally.asked_with_follow += 1
            open_items = [item for item in verdict.get("items", []) if item["state"] in ("new", "changed", "removed")]
            tally.causes.update({f"{item['state']} {item['kind']} in {item['file']}" for item in open_items})
            clone.approve("follows", verdict)
        if not passes(clone.check("strict")):
            tally.asked += 1
            clone.approve("strict", verdict)
    return tally


def row(name: str, tally: Tally) -> str:
    shares = [f"{asked} ({asked / max(tally.commits, 1):.1%})" for asked in (tally.asked, tally.asked_with_follow)]
    return f"| {name} | {tally.commits} | {' | '.join(shares)} | {tally.running} | {tally.missed} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("repositories", type=Path, nargs="+")
    parser.add_argument("--commits", type=int, default=200)
    parser.add_argument("--causes", action="store_true", help="list the items that asked despite follow")
    arguments = parser.parse_args()

    total = Tally()
    print("| Repository | Commits | Asks | With follow | Change what runs | Of those, passed |")
    print("|---|--:|--:|--:|--:|--:|")
    for repository in arguments.repositories:
        with tempfile.TemporaryDirectory() as home:
            tally = replay(Clone(arguments.binary.resolve(), Path(home)), repository, arguments.commits)
        print(row(repository.resolve().name, tally), flush=True)
        if arguments.causes:
            for cause, times in tally.causes.most_common(12):
                print(f"    {times:3} {cause}", flush=True)
        total.commits += tally.commits
        total.asked += tally.asked
        total.asked_with_follow += tally.asked_with_follow
        total.running += tally.running
        total.missed += tally.missed
    print(row("All", total))


if __name__ == "__main__":
    main()
