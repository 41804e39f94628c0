"""The validation step: which issues, on which toolchains, here or on a cluster."""

import logging
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from mlirbugs.core.errors import MlirbugsError, UsageError
from mlirbugs.core.reports import Key
from mlirbugs.core.results import Limits, Settings, Toolchain
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.parsed import all_findings, find_key, findings_of
from mlirbugs.core.store.received import save_state, stored_state
from mlirbugs.core.values import Options
from mlirbugs.jobs.building import refresh_all
from mlirbugs.jobs.planning import plan_for
from mlirbugs.jobs.summary import Summary, ToolchainSummary, note_verdicts
from mlirbugs.validate.toolchains.bubblewrap import find_bubblewrap
from mlirbugs.validate.toolchains.specs import BuildOptions, resolve
from mlirbugs.validate.verdicts import refresh_verdicts, unsettled

if TYPE_CHECKING:
    from mlirbugs.validate.locally import Done

log = logging.getLogger(__name__)


class ValidateOptions(Options, frozen=True):
    issues: Sequence[int | str] = ()
    jobs: int | None = None
    timeout: float = Limits().seconds
    memory: int = Limits().memory_bytes >> 20  # in MB
    repeat: int = 1
    port: bool = True
    sandbox: bool = True
    scheduler: str | None = None
    llvm_repo: str | None = None
    cmake_options: Sequence[str] = ()
    dry_run: bool = False
    reduce: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("jobs", "timeout", "memory", "repeat"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise UsageError(f"--{name} must be more than 0, not {value}")

    @property
    def cores(self) -> int:
        return self.jobs or len(os.sched_getaffinity(0))

    @property
    def settings(self) -> Settings:
        return Settings(Limits(float(self.timeout), self.memory << 20), self.repeat, self.port, self.sandbox)

    @property
    def build_options(self) -> BuildOptions:
        return BuildOptions(self.llvm_repo, tuple(self.cmake_options), self.sandbox)

    def check_sandbox(self) -> None:
        """Before hours of building, not after."""
        if self.sandbox and not self.scheduler and not self.dry_run:
            find_bubblewrap()


def validate_step(store: Store, specs: Sequence[str], options: ValidateOptions, summary: Summary) -> None:
    """A toolchain that cannot be had is noted in the summary, and the others still run."""
    options.check_sandbox()
    refresh_all(store)
    keys = chosen_keys(store, options)
    plan: dict[str, list[Key]] = {}
    for named in specs:
        try:
            # A commit that is named outright takes all issues, whichever report it too.
            plan |= {
                spec: max(group, plan.get(spec, []), key=len)
                for spec, group in plan_for(store, named, keys, options.build_options).items()
            }
        except MlirbugsError as error:
            _note_problem(summary, named, error)
    if options.dry_run:
        summary.planned = {spec: len(group) for spec, group in plan.items()}
        return
    summaries: dict[str, ToolchainSummary] = {}
    predecessors: dict[str, str] = {}
    builds: dict[str, Toolchain] = {}
    for spec, result in _settle(store, plan, options):
        if isinstance(result, MlirbugsError):
            _note_problem(summary, spec, result)
            continue
        builds[spec], toolchain_id = result.toolchain, result.toolchain.toolchain_id
        summaries.setdefault(
            toolchain_id, ToolchainSummary(result.toolchain, result.toolchain.label)
        ).runs_started += result.runs_started
        predecessors.setdefault(toolchain_id, stored_state(store, f"toolchain of {spec}", str) or "")
        save_state(store, f"toolchain of {spec}", toolchain_id)
    for spec, toolchain in builds.items() if options.reduce else ():
        try:
            summaries[toolchain.toolchain_id].runs_started += _reduce(store, plan[spec], spec, toolchain, options)
        except MlirbugsError as error:
            _note_problem(summary, spec, error)
    summary.toolchains = list(summaries.values())
    note_verdicts(store, summary, predecessors)


def _settle(
    store: Store, plan: Mapping[str, Sequence[Key]], options: ValidateOptions
) -> Iterator[tuple[str, "Done | MlirbugsError"]]:
    """A witness on one build may call for another run on an earlier one, and their order must not matter."""
    builds: dict[str, str] = {}
    for spec, result in carry_out(store, plan, options):
        if not isinstance(result, MlirbugsError):
            builds[spec] = result.toolchain.toolchain_id
        yield spec, result
    if len(builds) > 1:
        refresh_verdicts(store)
        left = {spec: unsettled(store, plan[spec], build, options.settings) for spec, build in builds.items()}
        if again := {spec: keys for spec, keys in left.items() if keys}:
            yield from carry_out(store, again, options)


def _reduce(store: Store, keys: Sequence[Key], spec: str, toolchain: Toolchain, options: ValidateOptions) -> int:
    from mlirbugs.jobs.reducing_issues import reduce_step

    jobs = options.jobs or 1 if options.scheduler else options.cores
    return reduce_step(store, keys, spec, toolchain, options.build_options, options.settings, jobs, options.scheduler)


def _note_problem(summary: Summary, spec: str, error: MlirbugsError) -> None:
    if (problem := f"--llvm {spec}: {error}") not in summary.problems:
        summary.problems.append(problem)
        log.error("%s", problem)


def chosen_keys(store: Store, options: ValidateOptions) -> list[Key]:
    keys = list(dict.fromkeys(find_key(store, issue) for issue in options.issues))
    for key in keys:
        if reason := findings_of(store, key).no_reproducer_reason:
            raise MlirbugsError(f"issue {key[1]} has no reproducer: {reason}; overrides.toml can give it one")
    return keys or [key for key, findings in all_findings(store) if findings.reproducers]


def carry_out(
    store: Store, plan: Mapping[str, Sequence[Key]], options: ValidateOptions
) -> Iterator[tuple[str, "Done | MlirbugsError"]]:
    # `reduce` and `check` take their options from here, and need neither the judge nor the porting rules.
    from mlirbugs.validate.locally import validate_locally

    build_options = options.build_options
    if options.scheduler:
        from mlirbugs.validate.on_dask import validate_on_dask

        yield from validate_on_dask(store, plan, build_options, options.settings, options.jobs or 1, options.scheduler)
        return
    for spec, keys in plan.items():
        try:
            installation = resolve(spec, build_options)
            log.info("validating %d issues on %s", len(keys), installation.toolchain.label)
            yield spec, validate_locally(store, keys, installation, options.settings, options.cores)
        except UsageError:
            raise
        except MlirbugsError as error:
            yield spec, error
