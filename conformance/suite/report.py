"""Prints the results."""

from collections.abc import Mapping, Sequence

from .examine import Findings
from .verdicts import Check, Claim, noise_reason
from .viewer import Way


def print_findings(findings: Findings, noise: Mapping[str, str], verbose: bool) -> None:
    def share(claim: Claim) -> str:
        results = [check.passed for check in findings.checks if check.claim is claim]
        return f"{sum(results)}/{len(results)}"

    print(f"  {len(findings.fired) + len(findings.silent)} canaries planted, {len(findings.fired)} fired; "
          f"{share(Claim.INERT)} controls quiet; {share(Claim.PINNED)} files pinned; "
          f"{share(Claim.SHOWN)} commands shown; {share(Claim.ATTRIBUTED)} put down to it; "
          f"{len(findings.probes)} paths probed")
    if verbose:
        for canary in findings.fired:
            print(f"  fired   {canary}")
        for path in sorted(findings.probes):
            reason = noise_reason(path, noise)
            print(f"  probed  {path}" + (f" (noise: {reason})" if reason else ""))
    for canary in findings.silent:
        print(f"  silent  {canary}")


def print_view(way: Way, checks: Sequence[Check]) -> None:
    canaries = [check.passed for check in checks if check.claim is Claim.HIDDEN]
    others = [check.passed for check in checks if check.claim is not Claim.HIDDEN]
    print(f"  {way.value}: {canaries.count(False)} of {len(canaries)} canaries fired; "
          f"{sum(others)}/{len(others)} other checks passed", flush=True)


def print_failures(checks: Sequence[Check]) -> None:
    for check in checks:
        if not check.passed:
            print(f"  FAILED  {check}")


def print_total(checks: Sequence[Check]) -> None:
    passed = sum(check.passed for check in checks)
    print(f"{passed} passed, {len(checks) - passed} failed")
