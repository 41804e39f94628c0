"""Letter case doesn't count in a repository's name."""

import gzip
import sqlite3

from msgspec import msgpack
from msgspec.structs import replace
from reports import ROOT, issue, write_issues

from mlirbugs.core.findings import reproducer_id
from mlirbugs.core.store.parsed import decode_findings
from mlirbugs.core.store.received import decode_report
from mlirbugs.datasets import load
from mlirbugs.jobs import batch
from mlirbugs.jobs.show import show
from mlirbugs.scrape.sources import ScrapeOptions


def test_imports_downloads_and_arguments_agree(tmp_path):
    file = write_issues(tmp_path / "a.jsonl", [issue(1, "Text")])
    for repo in ("LLVM/llvm-project", "llvm/llvm-project", "Example/Mlir", "example/MLIR"):
        batch.scrape(file, tmp_path / "ours", ScrapeOptions(repo=repo))
    batch.run(file, data=tmp_path / "theirs", scraping=ScrapeOptions(repo="EXAMPLE/mlir"))
    batch.download(tmp_path / "theirs", tmp_path / "ours")
    assert list(load(tmp_path / "ours").issues["repo"]) == ["Example/Mlir", "llvm/llvm-project"]
    assert show("example/mlir#1", tmp_path / "ours").issue.report.repo == "Example/Mlir"


def test_a_store_of_format_1_with_both_spellings_loses_no_verdict(tmp_path):
    """Issue 4 is under the other spelling alone, and issue 5 has a newer copy there."""
    path, other = tmp_path / "store.sqlite", "Example/MLIR"
    path.write_bytes(gzip.decompress((ROOT / "tests/formats/store-1.sqlite.gz").read_bytes()))
    connection = sqlite3.connect(path, isolation_level=None)

    def stored(column, table, number=4):
        return connection.execute(f"SELECT {column} FROM {table} WHERE number = ?", (number,)).fetchone()[0]

    for number, changes in ((4, {}), (5, {"title": "Newer", "updated_at": "2030-01-01T00:00:00Z"})):
        report = replace(decode_report(stored("report", "reports", number)), repo=other, **changes)
        connection.execute("INSERT INTO reports VALUES (?,?,?,?)", (*report.key, report.source, msgpack.encode(report)))
    connection.execute("DELETE FROM reports WHERE number = 4 AND repo != ?", (other,))
    first = decode_findings(stored("findings", "parsed")).reproducers[0]
    ids = first.reproducer_id.encode(), reproducer_id(other, 4, first.pipe, first.input).encode()
    for table, column in (("parsed", "findings"), ("verdicts", "validations"), ("requests", "settings")):
        value = stored(column, table).replace(*ids)
        connection.execute(f"UPDATE {table} SET repo = ?, {column} = ? WHERE number = 4", (other, value))
    connection.close()

    batch.build(tmp_path)
    dataset = load(tmp_path)
    assert dataset.issues[["repo", "number"]].values.tolist() == [["example/mlir", n] for n in range(1, 11)]
    assert dataset.issues["title"][4] == "Newer"
    assert list(dataset.validations["verdict"]) == ["reproduced", "stale", *["reproduced"] * 8]
    assert list(dataset.validations["reproducer_id"]) == list(dataset.reproducers["reproducer_id"])
