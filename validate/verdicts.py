"""The verdicts in a store. They are derived from its runs, and derived again when the code or an issue changes."""

from collections.abc import Callable, Container, Sequence
from functools import partial

from msgspec.structs import replace

from mlirbugs.core.findings import Failure, Findings, Reproducer
from mlirbugs.core.fingerprint import code_version
from mlirbugs.core.reports import Key
from mlirbugs.core.results import Outcome, Run, Settings, Toolchain, Validation, Verdict
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.downloaded import downloaded_failure
from mlirbugs.core.store.judged import (
    current_verdicts,
    judged_reproducers,
    own_validations,
    remember_judged,
    requests_on,
    save_verdicts,
    stored_validations,
    unjudge_elsewhere,
    unjudged_requests,
    validations_by_origin,
)
from mlirbugs.core.store.observed import stored_run, stored_toolchains
from mlirbugs.core.store.parsed import findings_of
from mlirbugs.validate.judging.witnesses import Witnesses, witnesses_in


def judge_version() -> str:
    return code_version("syntax", "core", "parse", "validate/running", "validate/porting", "validate/judging")


def to_judge(store: Store, key: Key, toolchain_id: str) -> tuple[Findings, Witnesses]:
    return findings_of(store, key), witnesses_in(stored_validations(store, key), toolchain_id)


def record_verdicts(store: Store, key: Key, toolchain_id: str, new: Sequence[Validation], is_replay: bool) -> None:
    """An earlier verdict goes only when a run on the same build takes its place, which may never be again."""
    remember_judged(store, key, findings_of(store, key))
    earlier = [each for each in own_validations(store, key, toolchain_id) if each.verdict is not Verdict.ERROR]
    if witnesses_in(new, "") != witnesses_in(earlier, ""):
        unjudge_elsewhere(store, key, toolchain_id)
    if not is_replay and all(each.verdict is not Verdict.ERROR for each in new):
        earlier = []
    has_run = {each.reproducer_id for each in earlier if each.outcome is not Outcome.NOT_RUN}
    new = [
        each
        for each in new
        if each.verdict is not Verdict.UNSUPPORTED or each.seconds or each.reproducer_id not in has_run
    ]
    replaced = {each.reproducer_id for each in new if each.verdict is not Verdict.ERROR}
    kept = [replace(each, outdated=True) for each in earlier if each.reproducer_id not in replaced]
    save_verdicts(store, key, toolchain_id, judge_version(), [*new, *kept])


def refresh_verdicts(store: Store, only: Key | None = None) -> None:
    """Starts no run: a reproducer that now needs one that was never made keeps its verdict, as outdated."""
    # A second round follows where a witness changed. Witnesses don't depend on witnesses, so there is no third.
    for _ in range(2):
        if not (requests := unjudged_requests(store, judge_version(), only)):
            return
        toolchains = stored_toolchains(store)
        with store.transaction():
            for key, toolchain_id, settings in requests:
                cache = partial(stored_run, store, toolchain_id)
                validations = _replayed(store, key, toolchains[toolchain_id], settings, cache)
                record_verdicts(store, key, toolchain_id, validations, is_replay=True)


def runs_behind(store: Store, toolchain: Toolchain) -> set[str]:
    """The keys of the runs that its verdicts are derived from."""
    asked: set[str] = set()

    def cache(run_key: str) -> Run | None:
        asked.add(run_key)
        return stored_run(store, toolchain.toolchain_id, run_key)

    for key, settings in requests_on(store, toolchain.toolchain_id):
        _replayed(store, key, toolchain, settings, cache)
    return asked


def _replayed(
    store: Store, key: Key, toolchain: Toolchain, settings: Settings, cache: Callable[[str], Run | None]
) -> list[Validation]:
    # Compiling the judge's patterns takes longer than `show` does.
    from mlirbugs.validate.judging.judge import judge_issue
    from mlirbugs.validate.running.runner import Runner

    findings, witnesses = to_judge(store, key, toolchain.toolchain_id)
    return judge_issue(findings, Runner(toolchain, settings, cache), witnesses).validations


def unsettled(store: Store, keys: Sequence[Key], toolchain_id: str, settings: Settings) -> list[Key]:
    """Those of `keys` that lack a current verdict under these settings, or have an `error`."""
    settled = {
        key
        for key, findings, validations in current_verdicts(store, toolchain_id, settings, judge_version())
        if len(validations) == len(findings.reproducers)
        and not any(each.outdated or each.verdict is Verdict.ERROR for each in validations)
    }
    return [key for key in keys if key not in settled]


def validations_of(store: Store, key: Key, findings: Findings) -> list[Validation]:
    """By rank, then toolchain. A downloaded verdict stands until we reach one of our own."""
    ranks = {reproducer.reproducer_id: reproducer.rank for reproducer in findings.reproducers}
    chosen: dict[tuple[str, str], Validation] = {}
    downloaded, own = validations_by_origin(store, key)
    if downloaded and _gist(downloaded_failure(store, key)) != _gist(findings.failure):
        downloaded = [replace(each, outdated=True) for each in downloaded]
    run_here = {each.toolchain_id for each in own if each.outcome is not Outcome.NOT_RUN}
    run_here -= {each.toolchain_id for each in own if not all(_standing(each))}
    for each in [each for each in downloaded if each.reproducer_id in ranks or each.toolchain_id not in run_here] + own:
        slot = each.reproducer_id, each.toolchain_id
        if slot not in chosen or _standing(each) >= _standing(chosen[slot]):
            chosen[slot] = each
    if orphans := [slot for slot in reversed(chosen) if slot[0] not in ranks]:
        former = judged_reproducers(store, key)
        for slot in orphans:
            moved = _moved(chosen.pop(slot), former.get(slot[0]), findings.reproducers, chosen)
            chosen[moved.reproducer_id, moved.toolchain_id] = moved
    return [chosen[slot] for slot in sorted(chosen, key=lambda slot: (ranks.get(slot[0], len(ranks)), slot))]


def _gist(failure: Failure | None) -> object:
    return failure and (failure.kind, failure.signature)


def _standing(validation: Validation) -> tuple[bool, bool]:
    return validation.verdict is not Verdict.ERROR, not validation.outdated


def _moved(
    old: Validation, ran: Reproducer | None, current: Sequence[Reproducer], taken: Container[tuple[str, str]]
) -> Validation:
    """A verdict whose reproducer is gone goes to the successor, if any, with what was really run."""
    free = [each for each in current if (each.reproducer_id, old.toolchain_id) not in taken]
    twin = next((each for each in free if ran and _essence(each) == _essence(ran)), None)
    successor = twin or next((each for each in free if not ran or each.rank == ran.rank), None)
    text, command = (
        (old.run_input or ran.input, old.run_command or ran.command) if ran else (old.run_input, old.run_command)
    )
    return replace(
        old,
        reproducer_id=successor.reproducer_id if successor else old.reproducer_id,
        outdated=True,
        run_input=None if successor and successor.input == text else text,
        run_command=None if (successor and successor.command == command) or not old.seconds else command,
        run_reproducer_id=old.run_reproducer_id or (None if twin else old.reproducer_id),
    )


def _essence(reproducer: Reproducer) -> object:
    return (reproducer.input or "").split(), [word.lstrip("-") for stage in reproducer.pipe.words for word in stage]


def case_of(validation: Validation) -> str:
    """Equal for runs of one case."""
    return validation.run_reproducer_id or validation.reproducer_id


def deciding(validations: Sequence[Validation]) -> dict[str, Validation]:
    """For each toolchain, the one of an issue's validations (by rank) that speaks for the issue."""
    witnessed = {case_of(each) for each in validations if each.verdict is Verdict.REPRODUCED}

    def weight(each: Validation) -> tuple[bool, ...]:
        # A reproducer that passes may be a mere variant, so it goes before an earlier one only if it once failed.
        fails = each.verdict is Verdict.REPRODUCED, each.verdict is Verdict.OTHER_CRASH
        return *fails, case_of(each) in witnessed, each.verdict is not Verdict.UNSUPPORTED

    chosen: dict[str, Validation] = {}
    for each in validations:
        if each.toolchain_id not in chosen or weight(each) > weight(chosen[each.toolchain_id]):
            chosen[each.toolchain_id] = each
    return chosen
