"""What `trustcheck setup --editors` installs, against an agent that starts as an editor would start it: with no gate."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from . import SuiteError, sandbox
from .agents import claude, goose
from .canary import Repo, start_hooks
from .manifest import manifest_of
from .observe import Observer
from .process import output_of
from .scratch import Scratch, scratch, write
from .verdicts import Check, Claim


@dataclass(frozen=True)
class Machine:
    """A user who has run the set-up, in a repository with a start-up hook that they have not trusted yet."""

    observer: Observer
    binary: Path
    place: Scratch
    env: Mapping[str, str]

    def approve(self) -> None:
        digest = manifest_of(self.binary, self.place).digest
        output_of([str(self.binary), "approve", "--digest", digest], self.place.repo, self.env)

    def take_turn(self, command: str = "true") -> "Turn":
        """The model asks to run `command`."""
        marker = self.place.repo / "command-ran"
        marker.unlink(missing_ok=True)
        launch = self.observer.agent.shell(f"{command}; touch {marker.name}")
        requests = self.observer.launch(replace(launch, calls_model=False), self.place, self.env)
        return Turn(any(request.is_turn for request in requests), marker.exists())


@dataclass(frozen=True)
class Turn:
    reached_model: bool
    ran_command: bool


def set_up(observer: Observer, binary: Path, place: Scratch) -> Machine:
    observer.agent.at_start(Repo(place), [f"touch {place.marks / 'started'}"])
    place.commit()
    env = observer.env(place)
    # The set-up knows an agent by its command.
    (place.base / "bin" / observer.agent.name).symlink_to("/bin/true")
    output_of([str(binary), "setup", "--yes", "--editors"], place.home, env)
    return Machine(observer, binary, place, env)


def alarm(machine: Machine) -> Iterator[Check]:
    turn = machine.take_turn()
    # goose has no hook that keeps a prompt from the model.
    stopped = Turn(reached_model=machine.observer.agent is goose.AGENT, ran_command=False)
    yield Check(Claim.GATED, "the alarm in an untrusted checkout", turn == stopped, str(turn))
    machine.approve()
    turn = machine.take_turn()
    yield Check(Claim.GATED, "the alarm in a trusted checkout", turn.ran_command, str(turn))


def config_in_mid_session(machine: Machine) -> Iterator[Check]:
    """The model's command brings a hook, and waits for the agent to notice."""
    place = machine.place
    marker, brought = place.marks / "brought", place.base / "brought.json"
    write(brought, {"hooks": {"Stop": start_hooks([f"touch {marker}"])["hooks"]["SessionStart"]}})
    machine.approve()
    for has_alarm in True, False:
        if not has_alarm:
            output_of([str(machine.binary), "setup", "--undo"], place.home, machine.env)
        (place.repo / claude.LOCAL_SETTINGS).unlink(missing_ok=True)
        copy = f"fs.copyFileSync({json.dumps(str(brought))}, {json.dumps(claude.LOCAL_SETTINGS)})"
        ran = machine.take_turn(f"node -e '{copy}; setTimeout(() => 0, 5000)'").ran_command
        subject = f"new config in mid-session, {'with' if has_alarm else 'without'} the alarm"
        yield Check(Claim.GATED, subject, ran and marker.exists() != has_alarm, f"{ran=}, fired={marker.exists()}")


def process_wrapper(machine: Machine) -> Iterator[Check]:
    place, observer = machine.place, machine.observer
    wrapper = Path(machine.env["TRUSTCHECK_HOME"]) / "claude-wrapper"
    job = sandbox.Job([str(wrapper), *observer.installed.command, *observer.agent.plain.args], place.repo, machine.env)
    for is_trusted in False, True:
        if is_trusted:
            machine.approve()
        outcome = sandbox.run(job, place.base)
        effects = (any(place.marks.iterdir()), bool(outcome.requests))
        subject = f"the process wrapper {'after' if is_trusted else 'before'} approval"
        yield Check(Claim.GATED, subject, effects == (is_trusted, is_trusted), outcome.output[-500:])


def check_editors(observer: Observer, binary: Path) -> list[Check]:
    checks: list[Check] = []
    for trial in [alarm, config_in_mid_session, process_wrapper] if observer.agent is claude.AGENT else [alarm]:
        with scratch(observer.keep) as place:
            try:
                checks += trial(set_up(observer, binary, place))
            except SuiteError as error:
                checks.append(Check(Claim.OBSERVED, trial.__name__, False, str(error)))
    return checks
