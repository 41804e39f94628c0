"""Whether an issue is live or fixed. Nothing is fixed without a witness: a build on which it reproduced."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from mlirbugs.core.results import Status, Toolchain, Validation, Verdict, version_numbers
from mlirbugs.validate.verdicts import case_of, deciding


class Standing(Struct, frozen=True):
    status: Status | None = None
    last_reproduced_on: str | None = None  # toolchain ids
    fixed_on: str | None = None

    def explained(self, labels: Mapping[str, str]) -> str:
        witness, fixed = (labels.get(name or "") for name in (self.last_reproduced_on, self.fixed_on))
        return {
            Status.LIVE: f"It reproduces on {witness}, and was validated on no newer build.",
            Status.FIXED: f"It reproduces on {witness}, and is gone on {fixed}.",
            Status.UNKNOWN: f"It reproduces on {witness}, and no later build can tell.",
            Status.UNCONFIRMED: "It has not reproduced on any build, so a run without the failure shows no fix.",
            None: "It has not been run on any build.",
        }[self.status]


def standing_of(
    validations: Sequence[Validation], toolchains: Mapping[str, Toolchain], version: str | None
) -> Standing:
    """`toolchains` go from old to new, and `version` is the reporter's."""
    verdicts = deciding(validations)
    builds = [each for name, each in toolchains.items() if name in verdicts]
    witnesses = [each for each in builds if verdicts[each.toolchain_id].verdict is Verdict.REPRODUCED]
    if not witnesses:
        return Standing(Status.UNCONFIRMED if builds else None)
    last = witnesses[-1]
    later = [each for each in builds if all(witness.is_older_than(each) for witness in witnesses)]
    if not later:
        return Standing(Status.LIVE, last.toolchain_id)
    for build in later:
        # A case that only an earlier witness showed says nothing of the one that outlived it.
        if is_fixed_between(validations, last.toolchain_id, build, version):
            return Standing(Status.FIXED, last.toolchain_id, build.toolchain_id)
    return Standing(Status.UNKNOWN, last.toolchain_id)


def is_fixed_between(validations: Sequence[Validation], before: str, after: Toolchain, version: str | None) -> bool:
    """Given that the build with the id `before` is the older."""
    old, new = ([each for each in validations if each.toolchain_id == name] for name in (before, after.toolchain_id))
    return (
        any(shows_a_fix(each, old) for each in new)
        and shows_a_fix(deciding(validations)[after.toolchain_id], validations)
        and not predates(after, version)
    )


def shows_a_fix(run: Validation, validations: Sequence[Validation]) -> bool:
    """The failure is gone from the very case that showed it in one of `validations`."""
    return is_gone(run) and any(
        each.verdict is Verdict.REPRODUCED and case_of(each) == case_of(run) for each in validations
    )


def is_gone(run: Validation) -> bool:
    # An error is no fix where a pass broke the IR or never started. Format 1, which gave no reason, didn't ask that.
    lacks_a_run = run.reason is None or (run.outdated and not (run.run_input or run.run_reproducer_id))
    return run.verdict is Verdict.CLEAN or (run.verdict is Verdict.REJECTED and not lacks_a_run)


def predates(build: Toolchain, version: str | None) -> bool:
    """Whether it is older than the reporter's, so that the bug may have come back since."""
    return build.age[0] < version_numbers(version or "")
