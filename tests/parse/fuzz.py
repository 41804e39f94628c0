"""Fuzzes the parser and the importers with atheris (`pip install atheris`).

    python tests/parse/fuzz.py FOLDER -max_total_time=600

FOLDER keeps the corpus, which starts as the parser's cases and the examples. Other options are libFuzzer's.
"""

import logging
import sys
import tempfile
from pathlib import Path

import atheris

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests/support"))

with atheris.instrument_imports(include=["mlirbugs"]):
    from cases import CASES, report_in, written

    from mlirbugs.core.store.connection import Store
    from mlirbugs.core.store.parsed import all_findings
    from mlirbugs.jobs.parse_cache import refresh
    from mlirbugs.parse.issues import parse_report
    from mlirbugs.parse.logs.tool_logs import parse_log
    from mlirbugs.scrape.intake import Intake
    from mlirbugs.scrape.saved_files import import_path

SEED_SIZE = 6000


def read(data, store):
    if data.startswith(b"# "):
        text = data.decode(errors="replace")
        parse_log(text)
        for reproducer in parse_report(report_in(text))[0].reproducers:
            assert reproducer.command or reproducer.link
        return
    (store.data / "saved").write_bytes(data)
    import_path(Intake(store), store.data / "saved", "llvm/llvm-project", lambda mbox, name: None)
    refresh(store)
    list(all_findings(store))
    store.execute("DELETE FROM reports")
    store.execute("DELETE FROM parsed")


def seed(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for case in CASES:
        (folder / case.name).write_text(written(case))
    for example in (ROOT / "examples").iterdir():
        # Cut the long traces, which would slow every round.
        lines = [line for line in example.read_text().splitlines() if len(line) < SEED_SIZE and line[:1] != "#"]
        (folder / example.name).write_text("\n".join(lines))


if __name__ == "__main__":
    seed(Path(sys.argv[1]))
    logging.disable()
    with tempfile.TemporaryDirectory() as scratch, Store(Path(scratch), create=True) as store:
        atheris.Setup([*sys.argv, "-timeout=5", f"-artifact_prefix={sys.argv[1]}/"], lambda data: read(data, store))
        atheris.Fuzz()
