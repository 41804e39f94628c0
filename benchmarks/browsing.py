"""How promptly the page answers with 5,000 issues on 8 builds. The verdicts are invented."""

import random
import shutil
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright
from synthetic import crash_log, invent_verdicts, write_reports

from mlirbugs import jobs

ISSUES, BUILDS = 5000, 8
# Until the browser has drawn what the address asks for.
GO = """changes => new Promise(done => {
  const start = performance.now();
  const drawn = () => setTimeout(() => done(performance.now() - start));
  addEventListener("hashchange", () => requestAnimationFrame(drawn), {once: true});
  location.hash = new URLSearchParams(changes);
})"""


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        jobs.scrape(write_reports(Path(folder, "reports.jsonl"), ISSUES), folder)
        builds = invent_verdicts(folder, BUILDS)
        jobs.build(folder)
        file = Path(folder, "dataset/index.html")
        quiet = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet).new_page(offline=True)
        start = time.perf_counter()
        page.goto(file.as_uri())
        page.wait_for_selector("#rows tr")
        print(f"{f'load {file.stat().st_size >> 20} MB':20}{1000 * (time.perf_counter() - start):6.0f} ms")
        steps = {
            "first search": {"q": "hoist"},
            "next search": {"q": "hoist mask"},
            "paste a crash": {"q": crash_log(random.Random(1), random.Random(100), "mlir-opt a.mlir")},
            "filter": {"status": "live", "dialect": "arith"},
            "compare builds": {"from": builds[0], "to": builds[-1]},
            "open an issue": {"from": builds[0], "to": builds[-1], "issue": "llvm/llvm-project#17"},
        }
        for name, changes in steps.items():
            print(f"{name:20}{page.evaluate(GO, changes):6.0f} ms")


if __name__ == "__main__":
    main()
