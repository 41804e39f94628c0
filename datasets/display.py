"""How a dataset and an issue look in a notebook."""

from dataclasses import dataclass
from html import escape
from typing import Any

import pandas as pd

SHOWN_FRAMES = 20


def _inert(markup: str) -> str:
    """Jupyter would typeset what stands between two dollar signs."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{markup}</div>'


def dataset_html(rows: dict[str, int], verdicts: pd.DataFrame) -> str:
    counts = pd.DataFrame({build: verdicts[build].value_counts() for build in verdicts}).fillna(0).astype(int).T
    tables = pd.DataFrame([rows], index=["rows"]).to_html()
    return _inert(
        f"<h4>MLIR bug reports</h4>{tables}" + (f"<p>Issues by verdict</p>{counts.to_html()}" if len(counts) else "")
    )


@dataclass(frozen=True, repr=False, eq=False)
class IssueView:
    """One issue's row, and its rows of the other tables."""

    row: "pd.Series[Any]"
    comments: pd.DataFrame
    reproducers: pd.DataFrame
    frames: pd.DataFrame
    validations: pd.DataFrame

    def __repr__(self) -> str:
        return f"Issue({self.row['repo']}#{self.row['number']}, {self.row['title']!r})"

    def _repr_html_(self) -> str:
        facts = self.row[
            [
                "url",
                "state",
                "status",
                "guilty_pass",
                "component",
                "commit",
                "version",
                "failure_kind",
                "failure_message",
                "crash_function",
                "no_reproducer_reason",
            ]
        ]
        parts = [
            f"<h4>#{self.row['number']} {escape(self.row['title'])}</h4>",
            _table(facts.dropna().to_frame().reset_index(), header=False),
        ]
        for reproducer in self.reproducers.fillna({"command": "", "input": "", "link": ""}).to_dict("records"):
            runs = self.validations[self.validations["reproducer_id"] == reproducer["reproducer_id"]]
            parts += [f"<h5>Reproducer {reproducer['rank']} ({escape(reproducer['origin'])})</h5>"]
            parts += [
                f"<pre>{escape(reproducer[name])}</pre>" for name in ("command", "input", "link") if reproducer[name]
            ]
            parts += [_table(runs[["build", "verdict", "evidence"]])] if len(runs) else []
        functions = self.frames.loc[self.frames["trace"] == 0, "function"].dropna().head(SHOWN_FRAMES)
        if len(functions):
            parts.append(
                f"<details><summary>Top frames</summary><pre>{escape(chr(10).join(functions))}</pre></details>"
            )
        return _inert("".join(parts))


def _table(frame: pd.DataFrame, header: bool = True) -> str:
    with pd.option_context("display.max_colwidth", None):
        return frame.to_html(index=False, header=header).replace("<td>", '<td style="text-align: left">')
