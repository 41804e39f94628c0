"""What a job did, for people and for scripts."""

from collections import Counter, defaultdict

from msgspec import Struct

from mlirbugs.core.reports import Key
from mlirbugs.core.results import Status, Toolchain, Verdict, distinct_labels
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.judged import stored_validations
from mlirbugs.core.store.observed import save_summarized_verdicts, stored_toolchains, summarized_verdicts
from mlirbugs.triage.dossier import all_dossiers
from mlirbugs.validate.verdicts import refresh_verdicts


class IssueName(Struct, frozen=True):
    repo: str
    number: int


class VerdictChange(IssueName, frozen=True):
    toolchain: str
    before: Verdict
    after: Verdict


class ToolchainSummary(Struct):
    toolchain: Toolchain
    label: str
    runs_started: int = 0
    verdicts: dict[Verdict, int] = {}  # counts of issues
    issues: dict[str, Verdict] = {}  # by OWNER/REPO#NUMBER


class Summary(Struct):
    new_issues: list[IssueName] = []
    updated_issues: int = 0
    toolchains: list[ToolchainSummary] = []
    changed_verdicts: list[VerdictChange] = []
    planned: dict[str, int] | None = None  # after a dry run: the number of issues for each toolchain
    dataset: str | None = None
    rows: dict[str, int] = {}
    issues_with_reproducer: int | None = None
    problems: list[str] = []  # any of these makes the command line exit 1
    statuses: dict[Status, int] = {}  # counts of the dataset's issues
    issue_statuses: dict[str, Status] = {}  # after a validation, by OWNER/REPO#NUMBER
    outdated_verdicts: int = 0


def note_verdicts(store: Store, summary: Summary, predecessors: dict[str, str]) -> None:
    """`predecessors` maps a toolchain to the one that its SPEC, such as `nightly`, stood for the last time."""
    refresh_verdicts(store)  # a new witness bears on the other builds
    current: dict[str, dict[Key, Verdict]] = defaultdict(dict)
    faulty: Counter[str] = Counter()
    for dossier in all_dossiers(store):
        # An earlier verdict hides a fault from the tables.
        runs = (
            stored_validations(store, dossier.key)
            if any(run.outdated for run in dossier.validations)
            else dossier.validations
        )
        faulty.update({run.toolchain_id for run in runs if run.verdict is Verdict.ERROR})
        if dossier.standing.status:
            summary.issue_statuses["{}#{}".format(*dossier.key)] = dossier.standing.status
        for toolchain_id, validation in dossier.deciding.items():
            current[toolchain_id][dossier.key] = validation.verdict
    labels = distinct_labels(list(stored_toolchains(store).values()))
    for each in summary.toolchains:
        toolchain_id = each.toolchain.toolchain_id
        each.label = labels[toolchain_id]
        now = current[toolchain_id]
        earlier = summarized_verdicts(store, predecessors[toolchain_id]) | summarized_verdicts(store, toolchain_id)
        save_summarized_verdicts(store, toolchain_id, now)
        counts = Counter(now.values())
        each.verdicts = {verdict: counts[verdict] for verdict in Verdict if counts[verdict]}
        each.issues = {f"{repo}#{number}": verdict for (repo, number), verdict in now.items()}
        summary.changed_verdicts += [
            VerdictChange(*key, each.label, earlier[key], verdict)
            for key, verdict in now.items()
            if earlier.get(key, verdict) is not verdict
        ]
        if faults := faulty[toolchain_id]:
            summary.problems.append(
                f"{each.label}: {faults} issues met a fault of ours; see the log, and validate again"
            )
