"""Counts what a scrape takes, and what it cannot."""

import logging
import os
from collections import Counter
from collections.abc import Iterable

from mlirbugs.core.reports import Report
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.received import Saved, save_reports, save_state

log = logging.getLogger(__name__)


class Intake:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.counts: Counter[Saved] = Counter()
        self.problems: list[str] = []

    def save(
        self, reports: Iterable[Report], position: tuple[str, object] | None = None, is_live: bool = False
    ) -> None:
        """The position is saved with the reports or not at all, so a killed scrape resumes in the right place."""
        with self.store.transaction():
            self.counts += save_reports(self.store, reports, is_live)
            if position:
                save_state(self.store, *position)

    def refuse(self, where: object, why: object) -> None:
        # A file's name may hold bytes that are no text.
        self.problems.append(os.fsencode(f"{where}: {why}").decode(errors="backslashreplace"))
        log.error("%s", self.problems[-1])
