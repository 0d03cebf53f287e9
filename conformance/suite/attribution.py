"""Whether `trustcheck run`, which asks only about the agent that it starts, would ask about each canary."""

from pathlib import Path

from .canary import Canary, Repo
from .manifest import manifest_of


def attributed_canaries(binary: Path, repo: Repo, agent: str) -> set[Canary]:
    """Those whose text is in one of the agent's items: to edit the text changes that item's digest."""
    arguments = [*repo.list_arguments, "--agent", agent]
    before = manifest_of(binary, repo.place, arguments)
    attributed = set()
    for canary in repo.canaries:
        if canary.control or canary.file not in before.files:
            continue
        # An agent in a linked worktree loads some files from there, and some from the main checkout.
        file = repo.root / repo.list_arguments[0] / canary.file
        if not file.exists():
            file = repo.root / canary.file
        content = file.read_bytes()
        edited = content.replace(canary.token.encode(), canary.token.upper().encode())
        # A rule that approves a command does not hold the command's token, so all its values are edited.
        if edited == content:
            edited = content.replace(b"touch", b"TOUCH") if b"touch" in content else content + b"  "
        file.write_bytes(edited)
        try:
            if not manifest_of(binary, repo.place, arguments).items.keys() <= before.items.keys():
                attributed.add(canary)
        finally:
            file.write_bytes(content)
    return attributed
