"""The verdicts in a store. They are derived from its runs, and derived again when the code or an issue changes."""

from collections.abc import Iterable, Sequence
from functools import partial

from mlirbugs.core.findings import Findings
from mlirbugs.core.fingerprint import code_version
from mlirbugs.core.reports import Key
from mlirbugs.core.results import Settings, Validation, Verdict
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.judged import current_verdicts, save_verdicts, unjudged_requests
from mlirbugs.core.store.observed import stored_run, stored_toolchains
from mlirbugs.core.store.parsed import findings_of

_WEIGHTS = {Verdict.REPRODUCED: 2, Verdict.OTHER_CRASH: 1}


def judge_version() -> str:
    return code_version("syntax", "core", "parse", "validate/running", "validate/porting", "validate/judging")


def refresh_verdicts(store: Store, only: Key | None = None) -> None:
    """Starts no run: a reproducer that now needs one that was never made has no verdict."""
    if not (requests := unjudged_requests(store, judge_version(), only)):
        return
    # Compiling the judge's patterns takes longer than `show` does.
    from mlirbugs.validate.judging.judge import judge_issue
    from mlirbugs.validate.running.runner import Runner

    toolchains = stored_toolchains(store)
    with store.transaction():
        for key, toolchain_id, settings in requests:
            runner = Runner(toolchains[toolchain_id], settings, partial(stored_run, store, toolchain_id))
            judged = judge_issue(findings_of(store, key), runner)
            save_verdicts(store, key, toolchain_id, judge_version(), judged.validations)


def unsettled(store: Store, keys: Sequence[Key], toolchain_id: str, settings: Settings) -> list[Key]:
    """Those of `keys` that lack a current verdict under these settings, or have an `error`."""
    settled = {
        key
        for key, findings, validations in current_verdicts(store, toolchain_id, settings, judge_version())
        if sum(each.verdict is not Verdict.ERROR for each in validations) == len(findings.reproducers)
    }
    return [key for key in keys if key not in settled]


def deciding(findings: Findings, validations: Iterable[Validation]) -> dict[str, Validation]:
    """For each toolchain, the one of an issue's validations (by rank) that speaks for the issue."""
    chosen: dict[str, Validation] = {}
    for validation in validations:
        best = chosen.get(validation.toolchain_id)
        # A later reproducer that passes may be a mere variant, so it speaks only where it fails.
        is_primary = validation.reproducer_id == findings.reproducers[0].reproducer_id
        if is_primary or _WEIGHTS.get(validation.verdict, 0) > (_WEIGHTS.get(best.verdict, 0) if best else 0):
            chosen[validation.toolchain_id] = validation
    return chosen
