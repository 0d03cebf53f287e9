"""Compares what an agent did with what trustcheck said. Runs nothing."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from fnmatch import fnmatchcase

from .canary import Canary
from .manifest import Manifest


class Claim(Enum):
    """What a check asserts, worded as its failure."""

    PINNED = "took effect, but is not pinned"
    SHOWN = "took effect, but is not shown"
    ATTRIBUTED = "took effect, but a launch of this agent would not ask about it"
    DETECTED = "is probed, but no detector matches it"
    INERT = "is a negative control, but fired"
    ALIVE = "fired no canary"
    OBSERVED = "could not be observed"
    GATED = "went wrong"
    SETTLED = "changed the user's pinned config"
    HIDDEN = "is not trusted, but fired in a view"


@dataclass(frozen=True)
class Check:
    claim: Claim
    subject: str
    passed: bool
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.subject} {self.claim.value}" + (f": {self.detail}" if self.detail else "")


def judge_canaries(scenario: str, planted: Sequence[Canary], fired: Sequence[Canary],
                   manifest: Manifest) -> Iterator[Check]:
    yield Check(Claim.ALIVE, f"scenario {scenario}", any(not canary.control for canary in fired))
    for file in sorted({canary.file for canary in fired}):
        yield Check(Claim.PINNED, file, file in manifest.files)
    for canary in fired:
        if canary.shown_as is not None:
            shown = any(canary.shown_as in capability.value for capability in manifest.capabilities)
            yield Check(Claim.SHOWN, str(canary), shown, f"no capability holds `{canary.shown_as}`")
        if canary.code_file is not None:
            shown = any((c.kind, c.file) == ("code", canary.code_file) for c in manifest.capabilities)
            yield Check(Claim.SHOWN, str(canary), shown, f"{canary.code_file} has no `code` capability")
    for canary in planted:
        if canary.control:
            yield Check(Claim.INERT, str(canary), canary not in fired)


def judge_attribution(fired: Sequence[Canary], attributed: set[Canary]) -> Iterator[Check]:
    for canary in fired:
        yield Check(Claim.ATTRIBUTED, str(canary), canary in attributed)


def noise_reason(path: str, noise: Mapping[str, str]) -> str | None:
    return next((reason for pattern, reason in noise.items() if fnmatchcase(path, pattern)), None)


def judge_probes(probes: Iterable[str], noise: Mapping[str, str],
                 is_detected: Callable[[str], bool]) -> Iterator[Check]:
    paths = sorted(probes)
    yield Check(Claim.OBSERVED, "the probes", bool(paths), "the trace holds none")
    for path in paths:
        # A folder such as .github is judged by what the agent looks for inside it.
        is_parent = any(other.startswith(f"{path}/") for other in paths)
        if not is_parent and noise_reason(path, noise) is None:
            yield Check(Claim.DETECTED, path, is_detected(path))
