"""The dataset's card for Hugging Face."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from mlirbugs.core.results import Status, Verdict, distinct_labels
from mlirbugs.datasets import TEMPLATES
from mlirbugs.datasets.manifest import Manifest
from mlirbugs.datasets.schema import TABLES
from mlirbugs.datasets.totals import Totals

DESCRIPTION = "MLIR bug reports with their reproducers, stack frames and verdicts on builds of LLVM."
TERMS = "The reports and comments remain their authors' text."
_STATUS_MEANINGS = {
    Status.LIVE: "It reproduces on the newest build that it was validated on.",
    Status.FIXED: "It reproduced on `last_reproduced_on`, and the failure is gone on a later build, `fixed_on`.",
    Status.UNKNOWN: "It reproduced once, and no later build can tell.",
    Status.UNCONFIRMED: "It never reproduced, so a `clean` says nothing.",
}


def _markdown_table(header: Sequence[object], rows: Sequence[Sequence[object]]) -> str:
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in [header, ["---"] * len(header), *rows])


def type_name(kind: pa.DataType) -> str:
    return f"list of {type_name(kind.value_type)}" if pa.types.is_list(kind) else str(kind).partition("[")[0]


def describe_tables(heading: str) -> str:
    return "\n\n".join(
        f"{heading} `{name}`\n\n{table.description}\n\n"
        + _markdown_table(
            ["Column", "Type", "Meaning"], [[f"`{c.name}`", type_name(c.type), c.description] for c in table.columns]
        )
        for name, table in TABLES.items()
    )


def write_card(path: Path, manifest: Manifest, totals: Totals) -> None:
    verdicts = [verdict for verdict in Verdict if any(verdict is given for _, given in totals.verdicts)]
    labels = distinct_labels(manifest.toolchains)
    toolchains = [
        [
            labels[each.toolchain_id],
            each.origin,
            "yes" if each.test_passes else "no",
            *(totals.verdicts.get((each.toolchain_id, v), 0) for v in verdicts),
        ]
        for each in manifest.toolchains
    ]
    card = (
        (TEMPLATES / "card.md")
        .read_text(encoding="utf-8")
        .format(
            configs="\n".join(
                f"- config_name: {name}\n  data_files: {name}.parquet\n  default: {str(name == 'issues').lower()}"
                for name in TABLES
                if manifest.rows[name] or name == "issues"  # Hugging Face fails on a config without rows
            ),
            description=DESCRIPTION,
            terms=TERMS,
            schema_version=manifest.schema_version,
            counts=_markdown_table(["Table", "Rows"], [[f"`{name}`", count] for name, count in manifest.rows.items()]),
            with_reproducer=totals.with_reproducer,
            sources=_markdown_table(["Source", "Issues"], [list(each) for each in sorted(totals.sources.items())]),
            toolchains=_markdown_table(["Build", "Origin", "Test passes", *verdicts], toolchains)
            if toolchains
            else "None yet.",
            statuses=_markdown_table(
                ["`status`", "Issues", "Meaning"],
                [[f"`{each}`", totals.statuses.get(each, 0), _STATUS_MEANINGS[each]] for each in Status],
            ),
            outdated=totals.outdated,
            pseudonyms="People's logins and the names of home folders are replaced."
            if manifest.pseudonymized
            else "Logins and home folders are as the sources gave them.",
            tables=describe_tables("###"),
        )
    )
    path.write_text(card, encoding="utf-8")
