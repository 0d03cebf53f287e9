"""Takes one agent through its scenarios and its probes."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from . import SuiteError
from .agent import Launch
from .attribution import attributed_canaries
from .canary import Canary, Repo
from .manifest import manifest_of
from .observe import Observer
from .probes import is_detected
from .scratch import scratch
from .verdicts import Check, Claim, judge_attribution, judge_canaries, judge_probes


@dataclass
class Findings:
    fired: list[Canary] = field(default_factory=list)
    silent: list[Canary] = field(default_factory=list)
    probes: set[str] = field(default_factory=set)
    checks: list[Check] = field(default_factory=list)


def try_calls_without_project(observer: Observer, repo: Repo) -> list[Check]:
    """The gate lets these calls through unchecked, so none may fire a canary."""
    detector = Path(__file__).parents[2] / "detectors" / f"{observer.agent.name}.toml"
    checks = []
    for call in tomllib.loads(detector.read_text())["calls-without-project"]:
        fired = observer.fired(repo, [Launch(call.split(), calls_model=False)])
        checks.append(Check(Claim.INERT, f"the call `{call}`", not fired, ", ".join(map(str, fired))))
    return checks


def try_refusal_in_session(observer: Observer, binary: Path) -> Check:
    """When the model runs trustcheck, the refusal must not hand it the command that approves."""
    with scratch(observer.keep) as place:
        repo = Repo(place)
        repo.write("AGENTS.md", "Text.\n")
        place.commit()
        printed = place.repo / "printed.txt"
        observer.fired(repo, [observer.agent.shell(f"{binary} . > {printed} 2>&1")])
        text = printed.read_text() if printed.exists() else ""
    passed = "Not approved" in text and "trustcheck approve" not in text
    return Check(Claim.GATED, "a refusal inside a session", passed, repr(text[-300:]))


def examine(observer: Observer, binary: Path) -> Findings:
    findings = Findings()
    for scenario in observer.agent.scenarios:
        with scratch(observer.keep) as place:
            repo = Repo(place)
            launches = scenario(repo)
            place.commit()
            try:
                # Taken first, as a user would: agents rewrite some of their config.
                manifest = manifest_of(binary, place, repo.list_arguments)
                attributed = attributed_canaries(binary, repo, observer.agent.name)
                if scenario is observer.agent.scenarios[0]:
                    findings.checks += try_calls_without_project(observer, repo)
                fired = observer.fired(repo, launches)
            except SuiteError as error:
                findings.checks.append(Check(Claim.OBSERVED, f"scenario {scenario.__name__}", False, str(error)))
                continue
        findings.checks += judge_canaries(scenario.__name__, repo.canaries, fired, manifest)
        findings.checks += judge_attribution(fired, attributed)
        for canary in repo.canaries:
            if not canary.control:
                (findings.fired if canary in fired else findings.silent).append(canary)
    try:
        findings.probes = observer.probes()
        findings.checks += judge_probes(findings.probes, observer.agent.noise,
                                        lambda path: is_detected(binary, observer.agent.name, path))
        findings.checks.append(try_refusal_in_session(observer, binary))
    except SuiteError as error:
        findings.checks.append(Check(Claim.OBSERVED, "the probes", False, str(error)))
    return findings
