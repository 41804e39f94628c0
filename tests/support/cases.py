"""The parser's cases: one file holds a report, and under it what the parser finds there.

# The title
The body.
==== comment by LOGIN
A comment. The body's author is `reporter`.
==== expected
The fields, which `pytest tests/parse --update` rewrites.
"""

import re
import shlex
import textwrap
from pathlib import Path

from mlirbugs.core.reports import DEFAULT_REPO, Comment, Report, Source

CASES = sorted((Path(__file__).parents[1] / "parse" / "reports").glob("*.txt"))
EXPECTED = "\n==== expected\n"


def written(path):
    return path.read_text().partition(EXPECTED)[0]


def report_in(text):
    title, _, rest = text.partition("\n")
    body, *later = re.split(r"\n==== comment by (\S+)\n", rest)
    comments = tuple(Comment(author, None, comment) for author, comment in zip(later[::2], later[1::2], strict=True))
    return Report(DEFAULT_REPO, 1, Source.GITHUB, title.removeprefix("# "), body, author="reporter", comments=comments)


def described(findings, traces):
    lines = []
    for each in findings.reproducers:
        lines.append(f"reproducer from {each.origin}: " + " | ".join(map(shlex.join, each.pipe.words)))
        for name in ("input", "actual_output", "expected_output", "link"):
            if text := getattr(each, name):
                lines += [f"  {name}:", textwrap.indent(text.rstrip("\n"), "    ")]
        if each.failure:
            lines.append(f"  own failure: {each.failure.signature}")
    fields = {}
    if failure := findings.failure:
        fields = {name: getattr(failure, name) for name in ("kind", "message", "crash_function", "signature")}
    fields["frames"] = tuple(map(len, traces))
    fields |= {name: getattr(findings, name) for name in findings.__struct_fields__}
    for name, value in fields.items():
        if value and name not in ("reproducers", "failure", "remarks"):
            lines.append(f"{name}: {', '.join(map(str, value)) if isinstance(value, tuple) else value}")
    return "".join(line.rstrip() + "\n" for line in lines)
