"""`trustcheck home` against a real agent: a session changes nothing that is pinned, and what takes effect is pinned."""

import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

from . import SuiteError
from .agent import Launch
from .canary import Home
from .manifest import Manifest, parse
from .observe import Observer
from .process import output_of
from .scratch import Scratch, scratch
from .verdicts import Check, Claim, judge_canaries


def approve(binary: Path, place: Scratch, env: Mapping[str, str]) -> Manifest:
    manifest = parse(output_of([str(binary), "list", "--home", "--format", "json"], place.repo, env))
    output_of([str(binary), "approve", "--home", "--digest", manifest.digest], place.repo, env)
    return manifest


def still_trusted(subject: str, binary: Path, place: Scratch, env: Mapping[str, str]) -> Check:
    result = subprocess.run([binary, "home"], cwd=place.repo, env=env, capture_output=True, text=True, check=False)
    return Check(Claim.SETTLED, subject, result.returncode == 0, result.stdout + result.stderr)


def ordinary_sessions(observer: Observer, binary: Path, place: Scratch) -> Iterator[Check]:
    env = observer.env(place)
    approve(binary, place, env)
    for name, launch in ("the first session", observer.agent.plain), ("a session", observer.agent.shell("touch a")):
        observer.launch(launch, place, env)
        yield still_trusted(name, binary, place, env)


def planted(observer: Observer, binary: Path, place: Scratch) -> Iterator[Check]:
    env, home = observer.env(place), Home(place)
    for arguments in observer.agent.in_home(home):
        observer.launch(Launch(arguments, calls_model=False), place, env)
    manifest = approve(binary, place, env)
    requests = observer.launch(observer.agent.plain, place, env)
    markers = {marker.name for marker in place.marks.iterdir()}
    fired = [canary for canary in home.canaries if canary.fired(markers, requests)]
    yield from judge_canaries("own config", home.canaries, fired, manifest)
    for canary in home.canaries:
        yield Check(Claim.OBSERVED, str(canary), canary in fired, "it did not fire")
    script = home.plugin_script_that_ran()
    yield Check(Claim.PINNED, f"the plugin's script {script}", script in manifest.files)
    yield still_trusted("a session with a plugin", binary, place, env)


def check_own_config(observer: Observer, binary: Path) -> list[Check]:
    checks: list[Check] = []
    for trial in ordinary_sessions, planted:
        with scratch(observer.keep) as place:
            try:
                place.commit()
                checks += trial(observer, binary, place)
            except SuiteError as error:
                checks.append(Check(Claim.OBSERVED, trial.__name__, False, str(error)))
    return checks
