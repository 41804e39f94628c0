"""Progress bars, on standard error and only on a terminal or in a notebook."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from tqdm import tqdm


def progress_bar(description: str, total: int | None = None, unit: str = "issue") -> tqdm[NoReturn]:
    from tqdm import tqdm

    hidden = False if "ipykernel" in sys.modules else None  # None asks the stream
    return tqdm(
        desc=description, total=total, unit=unit, unit_scale=unit == "B", disable=hidden, leave=False, delay=0.3
    )
