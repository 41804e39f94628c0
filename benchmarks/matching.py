"""How right `match` and `check` are on labelled reports, and how `check` grows."""

import argparse
import json
import random
import shlex
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from synthetic import crash_log

from mlirbugs import jobs
from mlirbugs.core.results import Outcome, Verdict
from mlirbugs.jobs.access import reading
from mlirbugs.jobs.checking import check
from mlirbugs.triage.dossier import Dossier, all_dossiers
from mlirbugs.triage.evidence import Evidence, all_evidence
from mlirbugs.triage.match import trace
from mlirbugs.triage.saved_logs import sighting_in

PREFIXES = {
    "Docker": "#12 3.456 ",
    "gh run view": "test\tRun the tests\t2026-03-01T10:20:30.1234567Z ",
    "ctest": "12: ",
}
Logs = list[tuple[int, str]]  # each with its issue


def share(name: str, results: Iterable[bool]) -> None:
    found = list(results)
    print(f"  {name:58}{sum(found):5} / {len(found):<5}{sum(found) / max(len(found), 1):7.1%}")


def logs_of(dossiers: list[Dossier], verdict: Verdict) -> Logs:
    """Without those that `match` refuses, for having no message and no named frame."""
    runs = [(each.key[1], run) for each in dossiers for run in each.deciding.values() if run.verdict is verdict]
    crashes = [(number, run.failure, run.stderr or "") for number, run in runs if run.outcome is Outcome.CRASH]
    return [(number, log) for number, failure, log in crashes if failure and (failure.message or failure.stack)]


def listed(log: str, evidence: list[Evidence]) -> list[int]:
    sighting = sighting_in(log)
    return [lead.key[1] for lead in trace([sighting], evidence)[0].leads if lead.same_bug] if sighting else []


def measure_match(logs: Logs, evidence: list[Evidence], bugs: dict[int, int]) -> None:
    answers = [(number, listed(log, evidence)) for number, log in logs]
    share("finds the log's own issue", (number in found for number, found in answers))
    for name, prefix in PREFIXES.items():
        prefixed = [(number, prefix + log.replace("\n", f"\n{prefix}")) for number, log in logs]
        share(f"the same, with {name}'s prefix", (number in listed(log, evidence) for number, log in prefixed))
    share("what it lists is the same bug", (bugs[n] == bugs[number] for number, found in answers for n in found))
    answers = [(number, listed(log, [each for each in evidence if each.key[1] != number])) for number, log in logs]
    share("the same, with the own issue left out", (bugs[n] == bugs[own] for own, found in answers for n in found))
    reported_twice = [(own, found) for own, found in answers if list(bugs.values()).count(bugs[own]) > 1]
    share("it then finds a duplicate, where there is one", (bugs[o] in map(bugs.get, f) for o, f in reported_twice))


def measure_check(dossiers: list[Dossier], llvm: str, stores: dict[str, Path], folder: Path) -> None:
    """A changed input has an alias more, so that only its crash can lead to its issue."""
    for name, addition in {"as reported": "", "changed": "\n!unused = i7\n"}.items():
        (folder / name).mkdir()
        for each in dossiers:
            for first in [one for one in each.findings.reproducers if one.input and one.tool][:1]:
                (tool, *args), *later = first.pipe.words
                command = " | ".join([f"{tool} %s {shlex.join(args)}", *map(shlex.join, later)])
                (folder / name / f"{each.key[1]}.mlir").write_text(f"// RUN: {command}\n{first.input}{addition}")
        for store, data in stores.items():
            groups = check(folder / name, llvm, data=data, options=jobs.ValidateOptions(timeout=5)).groups
            traced = (int(Path(file).stem) in group.issues for group in groups for file in group.files)
            share(f"traces a reproducer, {name}, {store}", traced)


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def measure_growth(count: int, data: Path, folder: Path) -> None:
    rng, times = random.Random(1), []
    for size in (count // 10, count):
        (logs := folder / str(size)).mkdir()
        for number in range(size):
            bug = random.Random(rng.randrange(size // 10))
            (logs / f"{number}.log").write_text(crash_log(rng, bug, "mlir-opt a.mlir --canonicalize"))
        times.append(seconds(lambda logs=logs: check(logs, data=data)))
    print(f"  groups {count} logs in {times[1]:.1f} CPU seconds, {times[1] / times[0]:.1f} times a tenth of them")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", type=Path)
    parser.add_argument("labels", type=Path, help="JSON Lines with each report's `number` and `same_bug_as`")
    parser.add_argument("validated", type=Path, help="a data folder in which these reports were validated")
    parser.add_argument("--llvm", help="the toolchain on which `check` runs the reproducers")
    parser.add_argument("--logs", type=int, default=10_000, help="how many invented logs `check` groups")
    options = parser.parse_args()
    bugs = {row["number"]: row["same_bug_as"] for row in map(json.loads, options.labels.read_text().splitlines())}
    with reading(options.validated) as store:
        dossiers = list(all_dossiers(store))
    with tempfile.TemporaryDirectory() as scratch:
        stores = {"with the re-runs": options.validated, "from the reports alone": Path(scratch, "data")}
        jobs.scrape(options.reports, Path(scratch, "data"), jobs.ScrapeOptions(links=False))
        for name, data in stores.items():
            with reading(data) as store:
                evidence = all_evidence(store)
            print(f"match, {name}")
            measure_match(logs_of(dossiers, Verdict.REPRODUCED), evidence, bugs)
            if data is options.validated:
                others = logs_of(dossiers, Verdict.OTHER_CRASH)
                share("finds the issue of an `other_crash`", (n in listed(log, evidence) for n, log in others))
        print("check")
        if options.llvm:
            measure_check(dossiers, options.llvm, stores, Path(scratch))
        if options.logs:
            measure_growth(options.logs, options.validated, Path(scratch))


if __name__ == "__main__":
    main()
