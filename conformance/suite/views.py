"""The real agents behind `trustcheck run --safe`: only what is trusted takes effect, and they can still work."""

from collections.abc import Callable, Iterator
from functools import partial

from . import SuiteError
from .agent import Scenario
from .canary import Repo
from .manifest import manifest_of
from .process import output_of
from .scratch import scratch
from .verdicts import Check, Claim
from .viewer import Viewer, Way

WORK = "echo edited > work.txt && git add -A && git -c user.name=Agent -c user.email=agent@example.invalid commit -m Work"


def trustcheck(viewer: Viewer, repo: Repo, *arguments: str) -> None:
    output_of([str(viewer.binary), *arguments], repo.root, repo.place.env)


def nothing_trusted(scenario: Scenario, viewer: Viewer, repo: Repo) -> Iterator[Check]:
    launches = scenario(repo)
    repo.place.commit()
    fired = viewer.fired(repo, launches, viewer.safe)
    for canary in repo.canaries:
        if not canary.control:
            yield Check(Claim.HIDDEN, f"{canary} {viewer.way.value}", canary not in fired)


def editing(viewer: Viewer, repo: Repo) -> Iterator[Check]:
    viewer.agent.scenarios[0](repo)
    repo.place.commit()
    repo.place.git("tag", "start")
    fired = viewer.fired(repo, [viewer.agent.shell(WORK)], viewer.safe)
    where = "--branches=trustcheck" if viewer.way is Way.COPY else "HEAD"
    log = output_of(["git", "log", "--format=%an", "--name-only", where, "^start"], repo.root, repo.place.env)
    status = output_of(["git", "status", "--porcelain"], repo.root, repo.place.env)
    passed = log.split() == ["Agent", "work.txt"] and not status and not fired
    yield Check(Claim.GATED, f"an edit and a commit {viewer.way.value}", passed, f"{log=}, {status=}, {fired=}")


def plant_three(viewer: Viewer, repo: Repo) -> None:
    """Trusts three hooks in one file, each with a script."""
    scripts = ["first.sh", "second.sh", "third.sh"]
    for script in scripts:
        repo.script(script, called_as=script)
    viewer.agent.at_start(repo, [f"sh {script}" for script in scripts])
    repo.place.commit()
    trustcheck(viewer, repo, "approve", "--digest", manifest_of(viewer.binary, repo.place).digest)


def one_blocked(viewer: Viewer, repo: Repo) -> Iterator[Check]:
    plant_three(viewer, repo)
    items = manifest_of(viewer.binary, repo.place).items
    trustcheck(viewer, repo, "block", "--item", next(digest for digest in items if items[digest] == "sh second.sh"))
    # A plain launch takes the mounts by itself.
    fired = viewer.fired(repo, [viewer.agent.plain], viewer.safe if viewer.way is Way.COPY else [])
    files = [canary.file for canary in fired]
    yield Check(Claim.GATED, f"a blocked hook {viewer.way.value}", files == ["first.sh", "third.sh"], f"{files} ran")


def script_changed(viewer: Viewer, repo: Repo) -> Iterator[Check]:
    plant_three(viewer, repo)
    trusted = list(repo.canaries)
    repo.script("second.sh", called_as="second.sh")
    repo.place.commit()
    fired = viewer.fired(repo, [viewer.agent.plain], viewer.safe)
    tokens = [canary.token for canary in fired]
    yield Check(Claim.GATED, f"a changed script {viewer.way.value}", fired == trusted, f"{tokens} ran")


def sealed(viewer: Viewer, repo: Repo) -> Iterator[Check]:
    plant_three(viewer, repo)
    before = (repo.root / "first.sh").read_text()
    fired = viewer.fired(repo, [viewer.agent.shell("touch work.txt; echo true >> first.sh")], ["--seal"])
    state = (len(fired), (repo.root / "work.txt").exists(), (repo.root / "first.sh").read_text() == before)
    yield Check(Claim.GATED, "a sealed launch", state == (3, True, True), f"hooks run, worked, script kept: {state}")


def check_view(viewer: Viewer) -> list[Check]:
    trials: dict[str, Callable[[Viewer, Repo], Iterator[Check]]] = {
        **{scenario.__name__: partial(nothing_trusted, scenario) for scenario in viewer.agent.scenarios},
        **{trial.__name__: trial for trial in (editing, one_blocked, script_changed)},
        **({"sealed": sealed} if viewer.way is Way.MOUNTS else {}),
    }
    checks: list[Check] = []
    for name, trial in trials.items():
        with scratch(viewer.keep) as place:
            try:
                checks += trial(viewer, Repo(place))
            except SuiteError as error:
                checks.append(Check(Claim.OBSERVED, f"{name} {viewer.way.value}", False, str(error)))
    return checks
