"""The shell variables that a report sets, and then uses in its commands."""

import re

# Together these bound the text that expanding can add.
MAX_VALUE = 4000
MAX_EXPANSIONS = 200

_ASSIGNMENT = re.compile(
    rf"""\n\ *+(?:\$\ )?(?:export\ )?([A-Za-z_]\w*+)=
         (?:"([^"`]{{0,{MAX_VALUE}}}+)"|'([^']{{0,{MAX_VALUE}}}+)'|([^\s"'`();]++))\ *+$""",
    re.X | re.M,
)
_USE = re.compile(r"\$(?:(\w++)|\{(\w++)\})")


class Variables:
    def __init__(self, text: str) -> None:
        self._values: dict[str, str | None] = {}
        self._expansions = 0
        for name, *forms in _ASSIGNMENT.findall("\n" + text) if "$" in text else ():
            value = self.expanded("".join(forms).replace("\\\n", " ").replace("\n", " "))
            # A name that is set to two values could stand for either.
            is_known = len(value) <= MAX_VALUE and "$(" not in value and self._values.get(name, value) == value
            self._values[name] = value if is_known else None

    def expanded(self, text: str) -> str:
        """Unknown variables stay as they are."""
        return _USE.sub(self._value, text) if self._values else text

    def _value(self, use: re.Match[str]) -> str:
        value = self._values.get(use[1] or use[2])
        if value is None or self._expansions == MAX_EXPANSIONS:
            return use[0]
        self._expansions += 1
        return value
