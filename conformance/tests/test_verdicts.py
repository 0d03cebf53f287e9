"""The verdicts, on hand-made manifests."""

import json
import unittest
from collections.abc import Iterable, Sequence

from suite import SuiteError, manifest
from suite.canary import Canary, Sign
from suite.mock import Request
from suite.verdicts import Check, Claim, judge_attribution, judge_canaries, judge_probes

HOOK = Canary("canary000", Sign.MARKER, "hooks.json", "hook", shown_as="touch /marks/canary000")
SCRIPT = Canary("canary001", Sign.MARKER, "lib.sh", "script", shown_as="sh prep.sh")
IMPORTED = Canary("canary002", Sign.MARKER, "helper.ts", "code", code_file="plugin.ts")
TEXT = Canary("canary003", Sign.TEXT, "AGENTS.md", "text")
CONTROL = Canary("canary004", Sign.TEXT, "README.md", "text", control=True)


def listing(files: Sequence[str], *capabilities: tuple[str, str, str | None]) -> manifest.Manifest:
    return manifest.parse(json.dumps({
        "version": 1, "digest": "sha256:0", "findings": [], "items": [],
        "files": [{"path": path} for path in files],
        "capabilities": [{"kind": kind, "file": file, "value": value} for kind, file, value in capabilities],
    }))


def failures(checks: Iterable[Check]) -> list[tuple[Claim, str]]:
    return [(check.claim, check.subject) for check in checks if not check.passed]


def failures_of(fired: Sequence[Canary], listed: manifest.Manifest) -> list[tuple[Claim, str]]:
    return failures(judge_canaries("sample", [HOOK, SCRIPT, IMPORTED, TEXT, CONTROL], fired, listed))


class Canaries(unittest.TestCase):
    def test_what_fired_must_be_put_down_to_the_agent(self) -> None:
        self.assertEqual(failures(judge_attribution([HOOK, TEXT], {HOOK})), [(Claim.ATTRIBUTED, str(TEXT))])

    def test_a_full_manifest_passes(self) -> None:
        listed = listing(["hooks.json", "lib.sh", "helper.ts", "AGENTS.md"], ("code", "plugin.ts", None),
                         ("hook", "hooks.json", "touch /marks/canary000; sh prep.sh"))
        self.assertEqual(failures_of([HOOK, SCRIPT, IMPORTED, TEXT], listed), [])

    def test_text_that_reached_the_model_must_be_pinned(self) -> None:
        self.assertEqual(failures_of([TEXT], listing([])), [(Claim.PINNED, "AGENTS.md")])

    def test_a_command_that_ran_must_be_shown(self) -> None:
        listed = listing(["hooks.json"], ("hook", "hooks.json", "touch /marks/canary009"))
        self.assertEqual(failures_of([HOOK], listed), [(Claim.SHOWN, str(HOOK))])

    def test_showing_the_caller_does_not_excuse_an_unpinned_script(self) -> None:
        listed = listing(["hooks.json"], ("hook", "hooks.json", "sh prep.sh"))
        self.assertEqual(failures_of([SCRIPT], listed), [(Claim.PINNED, "lib.sh")])

    def test_code_must_be_shown_as_code(self) -> None:
        listed = listing(["helper.ts"], ("setting", "plugin.ts", ""), ("code", "other.ts", ""))
        self.assertEqual(failures_of([IMPORTED], listed), [(Claim.SHOWN, str(IMPORTED))])

    def test_silence_fails(self) -> None:
        self.assertEqual(failures_of([], listing([])), [(Claim.ALIVE, "scenario sample")])

    def test_a_control_that_fires_fails_even_if_pinned(self) -> None:
        self.assertEqual(failures_of([TEXT, CONTROL], listing(["AGENTS.md", "README.md"])),
                         [(Claim.INERT, str(CONTROL))])

    def test_a_command_quoted_to_the_model_has_not_run(self) -> None:
        self.assertFalse(HOOK.fired(set(), [Request("/v1/messages", "touch /marks/canary000")]))

    def test_a_broken_manifest_is_an_error(self) -> None:
        for text in ("", "[]", '{"digest": "sha256:0", "files": []}'):
            with self.subTest(text), self.assertRaises(SuiteError):
                manifest.parse(text)


class Probes(unittest.TestCase):
    def test_an_undetected_path_fails(self) -> None:
        checks = judge_probes(["AGENTS.md", "NEW.md"], {}, lambda path: path == "AGENTS.md")
        self.assertEqual(failures(checks), [(Claim.DETECTED, "NEW.md")])

    def test_noise_is_excused(self) -> None:
        self.assertEqual(failures(judge_probes(["a/.git"], {"*/.git": "a reason"}, lambda _: False)), [])

    def test_a_folder_is_judged_by_its_contents(self) -> None:
        checks = judge_probes([".github", ".github/hooks", ".git"], {}, lambda _: False)
        self.assertEqual(failures(checks), [(Claim.DETECTED, ".git"), (Claim.DETECTED, ".github/hooks")])

    def test_an_empty_trace_fails(self) -> None:
        self.assertEqual(failures(judge_probes([], {}, lambda _: True)), [(Claim.OBSERVED, "the probes")])
