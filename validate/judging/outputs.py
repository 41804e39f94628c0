"""Compares what a tool printed with what a report shows."""

import re

from mlirbugs.core.findings import Findings, Reproducer
from mlirbugs.syntax.tools import RUNNERS

_COMMENT = re.compile(r"//.*")
_ADDRESS = re.compile(r"base@ = 0x[0-9a-fA-F]+")
_LOCAL_NAME = re.compile(r"[%^][\w.$-]+")
_MODULE = re.compile(r"\s*module\s*\{(.*)\}\s*$", re.S)


def comparable(output: str) -> str:
    """Without comments, spacing, addresses, the names of values, or the module that the tool wraps around IR."""
    text = _ADDRESS.sub("", _COMMENT.sub("", output)).replace("func.return", "return")
    if inner := _MODULE.match(text):
        text = inner[1]
    numbers: dict[str, int] = {}
    return " ".join(
        re.findall(r"[\w.+-]+|\S", _LOCAL_NAME.sub(lambda name: f"%{numbers.setdefault(name[0], len(numbers))}", text))
    )


def shows(output: str, reported: str | None) -> bool:
    return bool(reported and comparable(reported)) and comparable(output) == comparable(reported or "")


def other_pipeline(findings: Findings, reproducer: Reproducer) -> Reproducer | None:
    """A second way to lower the same input and execute the same function of it."""
    entry = _entry_point(reproducer)
    others = (each for each in findings.reproducers if each is not reproducer and each.input == reproducer.input)
    return next((each for each in others if entry and _entry_point(each) == entry), None)


def are_said_to_differ(first: Reproducer, second: Reproducer) -> bool:
    """Someone who adds a command in a comment, or gives both one output, may mean that both are wrong."""
    outputs = [comparable(each.actual_output) for each in (first, second) if each.actual_output]
    return len(set(outputs)) == 2 if outputs else first.origin == second.origin == "body"


def _entry_point(reproducer: Reproducer) -> str | None:
    stages = reproducer.pipe.stages
    if not stages or stages[-1].tool not in RUNNERS:
        return None
    return next((flag.value for flag in stages[-1].flags if flag.name == "e"), "main")
