"""An issue as it may be published. All text is cleaned, unless it is listed here as exact or has to run."""

from functools import lru_cache
from itertools import chain
from operator import attrgetter
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from mlirbugs.core.findings import Findings, Issue, Reproducer, Trace
from mlirbugs.core.reductions import Reduction
from mlirbugs.core.results import Validation
from mlirbugs.datasets.masked_cases import CaseMask
from mlirbugs.datasets.privacy import redact, without_build_folders, without_home_folders
from mlirbugs.datasets.pseudonyms import Pseudonyms
from mlirbugs.syntax.command import Command
from mlirbugs.triage.dossier import Dossier

WITHHELD = "withheld"  # a reproducer's origin
WITHHELD_REASON = "its reproducer is withheld, as it cannot run without a secret, an address or a home folder"
WITHHELD_INPUT = "// Withheld, as it holds something private.\n"

_OUR_OWN = "key repo sources copied_from state state_reason origin tool reason ported_by standing address offset"
_IDS_AND_TIMES = "reproducer_id run_reproducer_id toolchain_id created_at updated_at closed_at"
_UPSTREAM_CODE = "fixes"
_MASKED_APART = "traces findings reproducers validations reductions input args later_stages command"
_MASKED_APART += " ported_input run_input run_command stderr"
_NOT_PROSE = frozenset(f"{_OUR_OWN} {_IDS_AND_TIMES} {_UPSTREAM_CODE} {_MASKED_APART}".split())
_FRAME_TEXTS = attrgetter("function", "module", "file")
_SHORT = 2000

Record = TypeVar("Record", bound=Struct)


@lru_cache
def _prose_fields(kind: type[Struct]) -> list[str]:
    return [name for name in kind.__struct_fields__ if name not in _NOT_PROSE]


class Mask:
    def __init__(self, pseudonyms: Pseudonyms | None = None) -> None:
        self._pseudonyms = pseudonyms
        if pseudonyms:
            self._cases = CaseMask(
                strict=lambda text: without_home_folders(redact(text)),
                loose=lambda text: without_home_folders(pseudonyms.in_text(redact(text))),
                paths=without_home_folders,
            )
        else:
            self._cases = CaseMask(strict=redact, loose=redact, paths=str)
        # Frames, labels and evidence repeat a few values many times.
        self._short_text = lru_cache(1 << 14)(self._cases.loose)

    def text(self, text: str) -> str:
        return self._short_text(text) if len(text) < _SHORT else self._cases.loose(text)

    def issue(self, issue: Issue) -> Issue:
        if self._pseudonyms:
            issue = self._pseudonyms.in_issue(issue)
        traces = tuple(map(self._trace, issue.traces))
        return self._prose(issue, findings=self._findings(issue.findings), traces=traces)

    def dossier(self, dossier: Dossier, masked: Findings | None = None) -> Dossier:
        """`masked` spares the work on findings that `issue` has been through."""
        commands = {each.reproducer_id: each.pipe for each in dossier.findings.reproducers if dossier.validations}
        return self._prose(
            dossier,
            findings=masked or self._findings(dossier.findings),
            validations=[self._validation(each, commands.get(each.reproducer_id)) for each in dossier.validations],
            reductions=list(filter(None, map(self._reduction, dossier.reductions))),
        )

    def _prose(self, record: Record, **changes: Any) -> Record:
        """Cleans each text in it, however deep, so that a new field is safe from the start."""
        for name in _prose_fields(type(record)):
            if (old := getattr(record, name)) and (new := self._value(old)) is not old:
                changes[name] = new
        return replace(record, **changes) if changes else record

    def _value(self, value: Any) -> Any:
        if type(value) is str:  # an enum is our own word
            return self.text(value)
        if isinstance(value, tuple | list):
            return type(value)(map(self._value, value))
        return self._prose(value) if isinstance(value, Struct) else value

    def _trace(self, trace: Trace) -> Trace:
        texts = list(filter(None, set(chain.from_iterable(map(_FRAME_TEXTS, trace)))))
        return trace if list(map(self._short_text, texts)) == texts else tuple(map(self._prose, trace))

    def _findings(self, findings: Findings) -> Findings:
        reproducers = tuple(map(self._reproducer, findings.reproducers))
        if any(each.origin == WITHHELD for each in reproducers) and not any(each.input for each in reproducers):
            findings = replace(findings, no_reproducer_reason=WITHHELD_REASON)
        return self._prose(findings, reproducers=reproducers)

    def _reproducer(self, reproducer: Reproducer) -> Reproducer:
        """It keeps its id, and so its verdicts."""
        pipe = reproducer.pipe
        command, can_run = self._command(pipe)
        text = reproducer.input and self._cases.input(reproducer.input, pipe)
        masked = self._prose(reproducer if command is pipe else reproducer.running(command), input=text)
        is_whole = can_run and (text is None) == (reproducer.input is None)
        return masked if is_whole else replace(masked, input=None, origin=WITHHELD)

    def _command(self, command: Command) -> tuple[Command, bool]:
        """With whether it still does the same."""
        words = command.words
        masked = [tuple(map(self._cases.argument, stage)) for stage in words]
        if tuple(masked) == words:
            return command, True
        stages = [
            [self.text(old) if new is None else new for old, new in zip(*pair, strict=True)]
            for pair in zip(words, masked, strict=True)
        ]
        return Command.of(*stages), all(None not in stage for stage in masked)

    def _validation(self, validation: Validation, command: Command | None) -> Validation:
        line = validation.run_command
        if line and self._cases.loose(line) != line:
            line = self._command(Command.of_line(line))[0].line
        ported, earlier = (
            text and (self._cases.input(text, command or Command(())) or WITHHELD_INPUT)
            for text in (validation.ported_input, validation.run_input)
        )
        stderr = validation.stderr and self.text(without_build_folders(validation.stderr))
        return self._prose(validation, run_command=line, ported_input=ported, run_input=earlier, stderr=stderr)

    def _reduction(self, reduction: Reduction) -> Reduction | None:
        """None where it cannot be masked. Then the reproducer that it came from is withheld, and says so."""
        pipe = Command.of((reduction.tool, *reduction.args))
        command, can_run = self._command(pipe)
        text = self._cases.input(reduction.input, pipe)
        if text is None or not can_run:
            return None
        line = reduction.command if command is pipe else command.line
        return self._prose(reduction, input=text, args=command.first.args, command=line)
