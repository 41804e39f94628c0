"""The judge's cases: one file holds a report, what a build does with it, and what that means.

# The title
The body. A line that says INPUT stands for a small program.
==== build TRAITS
Without this, the build has assertions. The traits are `assertions`, `unoptimized` and `test-passes`.
==== witness
The log of a reproduction on another build.
==== run ENDING
What it prints. ENDING is `exit 1`, `SIGABRT`, `over time` or the like, and may be followed by `in stage 1`.
==== reading ENDING, flags ENDING, probe ENDING, twin ENDING
The judge's further runs: without passes, without input, without the verifier, and of the other pipeline.
Those that are left out succeed.
==== expected
The verdict, its reason and its evidence, which `pytest tests/validate/judging --update` rewrites.
"""

import re
import signal
from pathlib import Path

import pytest
from cases import EXPECTED, report_in, written
from reports import ROOT, VALID

from mlirbugs.core.results import Exceeded, Run, Settings, Toolchain, Validation, Verdict
from mlirbugs.parse.issues import parse_report
from mlirbugs.parse.logs.tool_logs import parse_log
from mlirbugs.validate.judging.doubts import DOUBTS
from mlirbugs.validate.judging.judge import NoRun, judge_issue
from mlirbugs.validate.judging.refusals import EMPTY_MODULE
from mlirbugs.validate.judging.rules import RULES
from mlirbugs.validate.judging.witnesses import witnesses_in
from mlirbugs.validate.running.runner import Runner

CASES = sorted((Path(__file__).parent / "cases").glob("*.txt"))
REASONS = {rule.reason for rules in (*RULES.values(), DOUBTS) for rule in rules} | set(NoRun)


class Recording:
    """Plays a case's runs back, in the executor's place."""

    def __init__(self, sections):
        self.sections, self.first = sections, None

    def run(self, case, seconds):
        self.first = self.first or case
        role = next(
            name
            for name, fits in {
                "run": case == self.first,
                "flags": case.input == EMPTY_MODULE,
                "probe": "--verify-each=false" in case.command.line,
                "reading": case.command == case.command.reading_only,
                "twin": True,
            }.items()
            if fits
        )
        ending, printed = self.sections.get(role, ("exit 0", ""))
        ending, _, stage = ending.partition(" in stage ")
        how, _, detail = ending.partition(" ")
        if how == "lost":
            raise OSError("ended from outside")
        exit_code = int(detail) if how == "exit" else None
        is_output = exit_code == 0 and "error:" not in printed
        return Run(
            stage=int(stage or 0),
            exit_code=exit_code,
            signal=signal.Signals[how].value if how.startswith("SIG") else None,
            exceeded=Exceeded(detail) if how == "over" else None,
            seconds=0.1,
            stdout=printed if is_output else "",
            stderr="" if is_output else printed,
        )


def judged(text):
    report, *parts = re.split(r"\n==== (\w+) ?(.*)(?=\n|$)", text.replace("\nINPUT\n", f"\n```mlir\n{VALID}```\n"))
    sections = {name: (words, log[1:] + "\n") for name, words, log in zip(*[iter(parts)] * 3, strict=True)}
    traits = sections.get("build", ("assertions",))[0].split()
    toolchain = Toolchain(
        "id",
        "22.1.8",
        None,
        "assertions" in traits,
        "test-passes" in traits,
        "path",
        tools=("mlir-opt", "mlir-translate", "mlir-runner"),
        optimized="unoptimized" not in traits,
    )
    findings, _ = parse_report(report_in(report))
    witnesses = [parse_log(sections["witness"][1])] if "witness" in sections else []
    runner = Runner(toolchain, Settings(), executor=Recording(sections))
    return judge_issue(findings, runner, {findings.reproducers[0].reproducer_id: witnesses}).validations[0]


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_case(path, request):
    text = written(path)
    validation = judged(text)
    found = f"{validation.verdict}: {validation.reason}\n{validation.evidence}\n"
    if request.config.getoption("--update"):
        path.write_text(text.rstrip("\n") + EXPECTED + found)
    assert found == path.read_text().partition(EXPECTED)[2]


def test_every_reason_has_a_case():
    assert {path.read_text().partition(EXPECTED)[2].split()[1] for path in CASES} == REASONS


def test_every_reason_is_in_the_manual():
    manual = (ROOT / "docs/verdicts.md").read_text()
    assert [reason for reason in sorted(REASONS) if f"`{reason}`" not in manual] == []


def test_a_run_that_is_only_like_a_witness_is_none_itself():
    def reproduction(name, toolchain_id):
        found = judged(written(Path(__file__).parent / "cases" / f"{name}.txt"))
        assert found.verdict is Verdict.REPRODUCED
        return Validation(
            "r", toolchain_id, found.verdict, "", found.outcome, failure=found.failure, reason=found.reason
        )

    direct, indirect = (
        reproduction("same-assertion-and-frames", "a"),
        reproduction("segfault-where-the-witness-asserts", "b"),
    )
    assert witnesses_in([direct, indirect], "c") == {"r": [direct.failure]}
    assert witnesses_in([direct, indirect], "a") == {}
