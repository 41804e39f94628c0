"""`overrides.toml` in the data folder: a user's corrections and exclusions."""

import logging
from typing import Annotated, Any

import msgspec
from msgspec.structs import asdict, replace

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.findings import Failure, FailureKind, Findings, Reproducer, reproducer_id
from mlirbugs.core.reports import Key
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.parsed import matching_keys
from mlirbugs.syntax.command import Command

log = logging.getLogger(__name__)

PLAIN_FIELDS = ("commit", "version", "fix_commit", "fix_pr", "duplicate_of")

# An empty text, or 0, takes away what the parser found.
Commit = Annotated[str, msgspec.Meta(pattern=r"^([0-9a-f]{7,40})?\Z")]
Number = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]


class Override(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    exclude: bool = False
    command: str | None = None
    input: str | None = None
    log: str | None = None
    failure_kind: FailureKind | None = None
    failure_message: str | None = None
    commit: Commit | None = None
    version: str | None = None
    fix_commit: Commit | None = None
    fix_pr: Number | None = None
    duplicate_of: Number | None = None


def read_overrides(store: Store) -> dict[Key, Override]:
    path = store.data / "overrides.toml"
    if not path.exists():
        return {}
    overrides: dict[Key, Override] = {}
    section = ""
    try:
        # Text that is copied from the llvm-bugs archive has no-break spaces.
        for name, values in msgspec.toml.decode(path.read_text(encoding="utf-8-sig").replace("\xa0", " ")).items():
            section = f", [{name}]"
            override = msgspec.convert(values, Override)
            keys = matching_keys(store, name)
            if not keys:
                log.warning("%s names issue %s, which the store doesn't have", path, name)
            overrides |= {key: _joined(overrides.get(key, Override()), override) for key in keys}
    except (msgspec.DecodeError, UnicodeDecodeError, OSError, MlirbugsError) as error:
        kinds = f"; it is one of {', '.join(FailureKind)}" if "$.failure_kind" in str(error) else ""
        raise MlirbugsError(f"{path}{section}: {error}{kinds}") from error
    return overrides


def _joined(first: Override, second: Override) -> Override:
    """Two sections may name one issue in two ways."""
    given = {name: value for name, value in asdict(second).items() if value is not None and name != "exclude"}
    for name, value in given.items():
        if getattr(first, name) not in (None, value):
            raise MlirbugsError(f"an earlier section gives the same issue another `{name}`; keep one of them")
    return replace(first, exclude=first.exclude or second.exclude, **given)


def apply_override(override: Override, key: Key, findings: Findings) -> Findings:
    from mlirbugs.parse.topics import with_reproducers

    changes: dict[str, Any] = {
        name: value or None for name in PLAIN_FIELDS if (value := getattr(override, name)) is not None
    }
    if override.log or override.failure_kind or override.failure_message:
        changes["failure"] = _failure(override, key, findings.failure)
    if override.command or override.input:
        primary = _primary(override, key, findings)
        others = [other for other in findings.reproducers[1:] if other.reproducer_id != primary.reproducer_id]
        findings = with_reproducers(findings, [primary, *others])
    return replace(findings, **changes)


def _failure(override: Override, key: Key, parsed: Failure | None) -> Failure:
    from mlirbugs.parse.logs.failures import describe
    from mlirbugs.parse.logs.headlines import Headline
    from mlirbugs.parse.logs.tool_logs import parse_log

    failure = parse_log(override.log) if override.log else parsed
    kind = override.failure_kind or (failure and failure.kind)
    if not kind:
        raise MlirbugsError(f"overrides.toml, [{key[1]}]: give a `log` that shows a failure, or a `failure_kind`")
    if failure and failure.kind is kind and not override.failure_message:
        return failure
    corrected = describe(Headline(kind, override.failure_message))
    return replace(corrected, stack=failure.stack, phase=failure.phase) if failure else corrected


def _primary(override: Override, key: Key, findings: Findings) -> Reproducer:
    from mlirbugs.parse.shell.pipes import read_commands

    old = findings.reproducers[0] if findings.reproducers else Reproducer("", 0, "", None, (), None)
    command = next(iter(read_commands(override.command)), Command(())) if override.command else old.pipe
    text = override.input or old.input
    if not (command.stages and text):
        missing = "an `input`" if command.stages else "a `command` that runs an MLIR tool"
        raise MlirbugsError(f"overrides.toml, [{key[1]}]: the reproducer needs {missing}")
    return replace(
        old.running(command), reproducer_id=reproducer_id(*key, command, text), origin="override", input=text
    )
