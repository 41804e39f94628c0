"""A quick guess at what each C++ file includes. It follows every `#include`, whatever the conditions around it."""

import os
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

_DIRECTIVE = re.compile(rb'\n *# *(?:include *["<]([^">\n]+)|define +(\w+)|((?:el)?if.*))')
_FOLLOWED = (".h", ".cpp")  # the rest are tables, often of megabytes, and include nothing


class Scanned(NamedTuple):
    direct: tuple[str, ...] = ()
    reached: frozenset[str] = frozenset()
    tested: frozenset[str] = frozenset()  # the macros that its own conditions name
    defined_early: frozenset[str] = frozenset()  # the macros that it defines before including a header


class IncludeScanner:
    def __init__(self, generated: Collection[str]) -> None:
        self.generated = generated  # these count as present before they are made
        self._scanned: dict[str, Scanned] = {}

    def __getitem__(self, path: str) -> Scanned:
        return self._scanned[path]

    def scan(self, path: str, folders: Sequence[str]) -> Scanned:
        if path not in self._scanned:
            self._scanned[path] = Scanned()  # ends a cycle
            if path.endswith(_FOLLOWED) and path not in self.generated:
                self._scanned[path] = self._read(path, folders)
        return self._scanned[path]

    def tested_macros(self) -> set[str]:
        return {name for path, scanned in self._scanned.items() if path.endswith(".h") for name in scanned.tested}

    def _read(self, path: str, folders: Sequence[str]) -> Scanned:
        with open(path, "rb") as file:
            directives = _DIRECTIVE.findall(b"\n" + file.read())
        direct, tested, defined, early = [], set[str](), [], 0
        for included, macro, condition in directives:
            if macro:
                defined.append(macro.decode())
            elif condition:
                tested.update(map(bytes.decode, re.findall(rb"\w+", condition)))
            elif found := self._find(os.fsdecode(included), [os.path.dirname(path), *folders]):
                direct.append(found)
                early = len(defined) if found.endswith(".h") else early
        reached = frozenset(direct).union(*(self.scan(each, folders).reached for each in direct))
        return Scanned(tuple(direct), reached, frozenset(tested), frozenset(defined[:early]))

    def _find(self, name: str, folders: Sequence[str]) -> str | None:
        for folder in folders:
            path = os.path.normpath(f"{folder}/{name}")
            if path in self._scanned or path in self.generated or os.path.isfile(path):
                return path
        return None
