import pytest
from msgspec.structs import replace
from reports import VALID, body

from mlirbugs.core.reports import DEFAULT_REPO, Link, LinkedFile, Report, Source
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.parsed import digests, findings_of
from mlirbugs.core.store.received import save_link, save_reports
from mlirbugs.jobs.parse_cache import refresh

URL = "https://godbolt.org/z/aaaaaaaaa"
FIRST, SECOND = (
    Report(DEFAULT_REPO, number, Source.GITHUB, "Crash", text)
    for number, text in ((1, body("mlir-opt a.mlir --cse")), (2, URL))
)


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path, create=True) as opened:
        save_reports(opened, [FIRST, SECOND])
        assert refresh(opened) == 2
        yield opened


def test_only_a_changed_report_is_parsed_again(store):
    before = digests(store)
    save_reports(store, [replace(FIRST, body=body("mlir-opt a.mlir --inline")), SECOND])
    assert (refresh(store), refresh(store)) == (1, 0)
    assert findings_of(store, FIRST.key).passes == ("inline",)
    assert [key for key, digest in digests(store).items() if digest != before[key]] == [FIRST.key]


def test_a_new_parser_reads_everything_again_and_keeps_equal_digests(store):
    before = digests(store)
    store.execute("UPDATE parsed SET basis = 'an older parser'")
    assert (refresh(store, FIRST.key), refresh(store)) == (1, 1)
    assert digests(store) == before


def test_an_override_touches_only_its_issue(store):
    (store.data / "overrides.toml").write_text("[2]\nversion = '18'")
    assert (refresh(store), refresh(store)) == (1, 0)


def test_a_fetched_link_completes_the_report(store):
    assert findings_of(store, SECOND.key).reproducers[0].input is None
    save_link(store, Link(URL, (LinkedFile("a.mlir", VALID, "mlir-opt --cse"),)), [SECOND.key])
    assert refresh(store) == 1
    assert findings_of(store, SECOND.key).reproducers[0].input == VALID


def test_a_withdrawn_report_is_left_out(store):
    save_reports(store, [replace(FIRST, withdrawn="deleted")])
    refresh(store)
    assert list(digests(store)) == [SECOND.key]
