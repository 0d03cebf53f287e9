"""The command line."""

import argparse
import os
import platform
import shutil
import sys
import time
from pathlib import Path

from . import SuiteError, report
from .agent import Agent
from .agents import AGENTS, goose
from .editors import check_editors
from .examine import examine
from .gate import check_gate
from .install import install
from .mutation import REMOVED_PATH, build_without_row, judge_proof
from .observe import Observer
from .own_config import check_own_config
from .verdicts import Check, Claim
from .viewer import Viewer, Way
from .views import check_view

PROJECT = Path(__file__).resolve().parents[2]
TOOLS = ("git", "mount", "node", "npm", "setpriv", "strace", "tar", "unshare")


def parse_arguments() -> argparse.Namespace:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "trustcheck-conformance"
    parser = argparse.ArgumentParser(prog="conformance/run", description="Hold trustcheck against the real agents.")
    parser.add_argument("agents", nargs="*", metavar="AGENT", help=f"any of {', '.join(AGENTS)} (default: all)")
    parser.add_argument("--binary", type=Path, default=PROJECT / "target/release/trustcheck", metavar="PATH",
                        help="the trustcheck to judge (default: target/release/trustcheck)")
    parser.add_argument("--cache", type=Path, default=cache, metavar="DIR",
                        help="where the agents are installed (default: %(default)s)")
    parser.add_argument("--only", choices=["detection", "views", "home", "editors"], help="run one part of the suite")
    parser.add_argument("--latest", action="store_true", help="run the latest releases, not the pinned ones")
    parser.add_argument("--prove-failure", action="store_true",
                        help="build a trustcheck that lacks one detector row, and expect the suite to notice")
    parser.add_argument("--verbose", action="store_true", help="list each canary that fired and each probed path")
    parser.add_argument("--keep", action="store_true", help="keep the scratch folders, with logs and traces")
    options = parser.parse_args()
    if unknown := [name for name in options.agents if name not in AGENTS]:
        parser.error(f"unknown agent {unknown[0]}; choose from {', '.join(AGENTS)}")
    if options.prove_failure and options.agents:
        parser.error("--prove-failure chooses its own agent")
    if options.prove_failure:
        options.only = "detection"
    options.binary, options.cache = options.binary.resolve(), options.cache.resolve()
    return options


def check_machine() -> None:
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise SuiteError("the suite runs only on x86-64 Linux")
    if missing := [tool for tool in TOOLS if not shutil.which(tool)]:
        raise SuiteError(f"not on PATH: {', '.join(missing)}")


def run_detection(observer: Observer, binary: Path, verbose: bool) -> list[Check]:
    findings = examine(observer, binary)
    report.print_findings(findings, observer.agent.noise, verbose)
    if observer.agent is not goose.AGENT:
        return findings.checks
    try:
        gate = check_gate(binary, observer.installed)
    except SuiteError as error:
        gate = [Check(Claim.OBSERVED, "the launch gate", False, str(error))]
    print(f"  {sum(check.passed for check in gate)}/{len(gate)} launch gate checks passed")
    return findings.checks + gate


def run_agent(agent: Agent, binary: Path, options: argparse.Namespace) -> list[Check]:
    installed = install(agent.package, options.cache, options.latest)
    print(f"{agent.name} {installed.version}", flush=True)
    started = time.monotonic()
    checks = []
    observer = Observer(agent, installed, options.cache, options.keep)
    if options.only in (None, "detection"):
        checks += run_detection(observer, binary, options.verbose)
    if options.only in (None, "home"):
        at_home = check_own_config(observer, binary)
        print(f"  {sum(check.passed for check in at_home)}/{len(at_home)} checks of the user's own config passed")
        checks += at_home
    if options.only in (None, "editors"):
        in_editors = check_editors(observer, binary)
        print(f"  {sum(check.passed for check in in_editors)}/{len(in_editors)} checks of the cover for editors passed")
        checks += in_editors
    if options.only in (None, "views"):
        for way in Way:
            in_view = check_view(Viewer(agent, installed, binary, way, options.keep))
            report.print_view(way, in_view)
            checks += in_view
    report.print_failures(checks)
    print(f"  {time.monotonic() - started:.0f} s", flush=True)
    return checks


def run_suite(options: argparse.Namespace) -> list[Check]:
    if not options.binary.is_file():
        raise SuiteError(f"{options.binary} does not exist; run `cargo build --release` or pass --binary")
    return [check for name in options.agents or AGENTS for check in run_agent(AGENTS[name], options.binary, options)]


def prove_failure(options: argparse.Namespace) -> list[Check]:
    print(f"Building trustcheck without the row for {REMOVED_PATH}. Failures are expected below.", flush=True)
    binary = build_without_row(PROJECT, options.cache)
    proof = judge_proof(run_agent(goose.AGENT, binary, options))
    print("proof")
    report.print_failures(proof)
    return proof


def main() -> int:
    options = parse_arguments()
    try:
        check_machine()
        checks = prove_failure(options) if options.prove_failure else run_suite(options)
    except SuiteError as error:
        print(f"conformance: {error}", file=sys.stderr)
        return 2
    report.print_total(checks)
    return 0 if all(check.passed for check in checks) else 1
