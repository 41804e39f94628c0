"""What callers pass from Python, checked and brought into one form."""

from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path
from typing import Any, TypeVar, get_origin

import msgspec

from mlirbugs.core.errors import UsageError

Value = TypeVar("Value")
Names = str | Path | Sequence[str | Path]


def _plain(value: Any) -> Any:
    if isinstance(value, Path):
        return str(value.absolute())  # so that it is never taken for a release or a source's name
    if isinstance(value, date):
        return value.isoformat()
    if hasattr(value, "tolist"):  # NumPy's and pandas'
        return value.tolist()
    return (
        [_plain(each) for each in value]
        if isinstance(value, Iterable) and not isinstance(value, str | bytes)
        else value
    )


def checked(name: str, value: object, kind: type[Value]) -> Value:
    """One value stands for a list of one."""
    plain = _plain(value)
    try:
        return msgspec.convert([plain] if get_origin(kind) is Sequence and not isinstance(plain, list) else plain, kind)
    except msgspec.ValidationError as error:
        raise UsageError(f"{name} cannot be {value!r:.80}: {error}") from None


def listed(name: str, value: object) -> list[str]:
    return list(checked(name, value, Sequence[str]))  # type: ignore[type-abstract]


def at_least(least: int, name: str, value: object) -> int:
    if (number := checked(name, value, int)) < least:
        raise UsageError(f"--{name} takes {least} or more")
    return number


class Options(msgspec.Struct, frozen=True):
    """Checks each field against its annotation."""

    def __post_init__(self) -> None:
        for field in msgspec.structs.fields(self):
            if (given := getattr(self, field.name)) is not field.default:
                value = checked(field.name, given, field.type)
                msgspec.structs.force_setattr(self, field.name, tuple(value) if isinstance(value, list) else value)
