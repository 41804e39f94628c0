"""Any number of invented reports, about as long and as varied as real ones. Every reproducer runs."""

import html
import json
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

from mlirbugs.core.results import Outcome, Toolchain, Validation, Verdict
from mlirbugs.core.store.judged import save_verdicts
from mlirbugs.core.store.observed import save_toolchain
from mlirbugs.core.store.parsed import all_findings
from mlirbugs.jobs.access import reading

EXAMPLES = [json.loads(line) for line in (Path(__file__).parents[1] / "examples/crashes.jsonl").open()]
DIALECTS = ("affine", "arith", "bufferization", "gpu", "linalg", "memref", "scf", "spirv", "tensor", "tosa", "vector")
PASSES = ("canonicalize", "cse", "sccp", "inline", "symbol-dce", "convert-arith-to-llvm", "int-range-optimizations")
VERBS = ("fold", "verify", "lower", "infer", "rewrite", "hoist", "tile", "fuse", "promote", "expand", "collapse")
NOUNS = ("Slice", "Loop", "Cast", "Shape", "Region", "Mask", "Stride", "Bound", "Buffer", "Layout", "Index", "Yield")
DRIVER = (
    "mlir::PatternApplicator::matchAndRewrite(mlir::Operation*, mlir::PatternRewriter&, "
    "llvm::function_ref<bool (mlir::Pattern const&)>, llvm::function_ref<void (mlir::Pattern const&)>)",
    "mlir::detail::OpToOpPassAdaptor::run(mlir::Pass*, mlir::Operation*, mlir::AnalysisManager, bool, unsigned int)",
    "mlir::PassManager::run(mlir::Operation*)",
    "performActions(llvm::raw_ostream&, std::shared_ptr<llvm::SourceMgr> const&, mlir::MLIRContext*)",
    "mlir::MlirOptMain(int, char**, llvm::StringRef, mlir::DialectRegistry&)",
    "main",
)


def program(rng: random.Random, number: int) -> str:
    kind = rng.choice(("i8", "i32", "i64", "index"))
    steps = [
        f"  %v{n + 1} = arith.{rng.choice(('addi', 'muli', 'xori', 'subi'))} %v{n}, %v{rng.randint(0, n)} : {kind}"
        for n in range(rng.randint(2, 30))
    ]
    body = "\n".join(steps)
    return f"func.func @case{number}(%v0: {kind}) -> {kind} {{\n{body}\n  return %v{len(steps)} : {kind}\n}}\n"


def crash_log(rng: random.Random, bug: random.Random, command: str) -> str:
    """`bug` decides what is the same in two reports of one bug."""
    dialect, home = bug.choice(DIALECTS), f"/home/user{rng.randrange(40)}/llvm-project"
    names = [
        f"mlir::{dialect}::{bug.choice(NOUNS)}{bug.choice(NOUNS)}Op::{bug.choice(VERBS)}{bug.choice(NOUNS)}"
        f"(mlir::Operation*, llvm::ArrayRef<mlir::{bug.choice(NOUNS)}Attr>, mlir::PatternRewriter&) const"
        for _ in range(bug.randint(4, 40))
    ]
    place = f"{home}/mlir/lib/Dialect/{bug.choice(NOUNS)}Ops.cpp"
    condition = f'{bug.choice(VERBS)}{bug.choice(NOUNS)}.size() > 0 && "cannot {bug.choice(VERBS)} an empty {dialect}"'
    asserts = bug.random() < 0.7
    top = ["llvm::sys::PrintStackTrace(llvm::raw_ostream&, int)", "SignalHandler(int)"]
    top += ["raise", "abort", "__assert_fail"] if asserts else []
    frames = [
        f"{f'#{index}':>3} 0x{rng.getrandbits(47):016x} {name} "
        + (f"{place}:{rng.randint(20, 4000)}:7" if index % 3 else f"({home}/bin/mlir-opt+0x{rng.getrandbits(26):x})")
        for index, name in enumerate([*top, *names, *DRIVER])
    ]
    headline = [f"mlir-opt: {place}:{rng.randint(20, 4000)}: void {names[0]}: Assertion `{condition}' failed."]
    dump = ["Stack dump:", f"0.\tProgram arguments: {command}", *frames]
    return "\n".join([*headline, *dump] if asserts else [*dump, "Segmentation fault (core dumped)"])


def body(rng: random.Random, number: int) -> str:
    if rng.random() < 0.1:  # these really crash
        return rng.choice(EXAMPLES)["body"].replace("\n}\n```", f"\n}} // case {number}\n```", 1)
    if rng.random() < 0.1:
        return f"It would help to {rng.choice(VERBS)} each {rng.choice(NOUNS).lower()} in MLIR. " * rng.randint(1, 20)
    command = f"mlir-opt case.mlir {' '.join(f'--{name}' for name in rng.sample(PASSES, rng.randint(1, 3)))}"
    bug = random.Random(rng.randint(1, number) if rng.random() < 0.25 else number)
    source, log = f"```mlir\n{program(rng, number)}```", f"```\n{crash_log(rng, bug, command)}\n```"
    version = f"git version: {rng.getrandbits(160):040x}"
    return rng.choice(
        (
            f"{version}\n\n## Steps\n{source}\n\n```bash\n{command}\n```\n\n## Trace\n{log}",
            f"Running `{command}` on this crashes.\n{source}\n<details><summary>Log</summary>\n\n{log}\n</details>",
            f"{source}\n\n{log}\n\n{version}",
        )
    )


def report(number: int) -> dict[str, object]:
    rng = random.Random(f"report {number}")
    text, dialect, author = body(rng, number), rng.choice(DIALECTS), f"user{rng.randrange(200)}"
    opened = datetime(2021, 1, 1, tzinfo=UTC) + timedelta(minutes=rng.randrange(2_500_000))
    updated = f"{opened + timedelta(hours=rng.randrange(5000)):%Y-%m-%dT%H:%M:%SZ}"
    copy = f"@llvm/issue-subscribers-mlir\n\nAuthor: None ({author})\n\n<details>\n{html.escape(text)}\n</details>"
    comments = [("llvmbot", copy), *[(f"user{rng.randrange(200)}", "I can look into this.")] * rng.randrange(3)]
    is_closed = rng.random() < 0.6
    return {
        "number": number,
        "title": f"[mlir][{dialect}] Cannot {rng.choice(VERBS)} a {rng.choice(NOUNS).lower()}",
        "user": {"login": author},
        "labels": [{"name": f"mlir:{dialect}"}, {"name": "crash"}],
        "state": "closed" if is_closed else "open",
        "created_at": f"{opened:%Y-%m-%dT%H:%M:%SZ}",
        "updated_at": updated,
        "closed_at": updated if is_closed else None,
        "body": text,
        "comments": [{"user": {"login": login}, "created_at": updated, "body": said} for login, said in comments],
    }


def write_reports(path: Path, count: int, first: int = 1) -> Path:
    with Path(path).open("w") as file:
        file.writelines(json.dumps(report(number)) + "\n" for number in range(first, first + count))
    return path


def invent_verdicts(data: str | Path, count: int) -> list[str]:
    """For timing what reads verdicts, without the runs. Each bug lives until some build. Returns the builds' ids."""
    builds = [Toolchain(f"{n:012}", f"{15 + n}.1.0", None, True, True, "path") for n in range(count)]
    with reading(data) as store, store.transaction():
        for key, findings in list(all_findings(store)):
            rng = random.Random(key[1])
            lifetime = rng.randint(0, count + 2)
            for age, build in enumerate(builds):
                crashed = (Verdict.REPRODUCED, "It crashes with the reported message and frames.", Outcome.CRASH)
                ending = crashed if age < lifetime else (Verdict.CLEAN, "It runs without the crash.", Outcome.CLEAN)
                log, failure = (crash_log(rng, rng, "mlir-opt"), findings.failure) if age < lifetime else ("", None)
                runs = [
                    Validation(each.reproducer_id, build.toolchain_id, *ending, stderr=log, failure=failure, reason="")
                    for each in findings.reproducers
                ]
                save_verdicts(store, key, build.toolchain_id, "", runs)
        for build in builds:
            save_toolchain(store, build)
    return [each.toolchain_id for each in builds]
