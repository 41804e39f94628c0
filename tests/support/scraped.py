"""Scraping from Python, and seeing what it left."""

from reports import contents

from mlirbugs.core.reports import merge_reports
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.received import report_keys, reports_of
from mlirbugs.jobs import batch
from mlirbugs.scrape.sources import ScrapeOptions


def scrape(data, source="github", **options):
    """Returns the reports that a dataset would hold, after a scrape with no problem."""
    assert problems(data, source, **options) == []
    return stored(data)


def problems(data, source="github", **options):
    return batch.scrape(source, data, ScrapeOptions(**options)).problems


def stored(data):
    with Store(data) as store:
        reports = [merge_reports(reports_of(store, key)) for key in report_keys(store)]
    return {report.number: report for report in reports if not report.withdrawn}


def tables(data):
    batch.build(data)
    return {name: content for name, content in contents(data / "dataset").items() if name.endswith(".parquet")}
