import gzip
import io
import random
import zipfile

import pytest
from fake_service import DEAD_URL, WIRE_FAULTS, Response, Service, cut_json, shorten_time_outs, status
from reports import VALID, issue, write_issues
from scraped import scrape

from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.received import stored_link
from mlirbugs.datasets import load
from mlirbugs.jobs import batch
from mlirbugs.scrape.linked import MAX_FILES, MAX_LINK_BYTES, is_allowed

FILES = "github.com/user-attachments/files/1"
GIST, GIST_API = "https://gist.github.com/someone/0123456789abcdef", "/api.github.com/gists/0123456789abcdef"
SHORT, SHORT_API = "https://gcc.godbolt.org/z/abc123", "/godbolt.org/api/shortlinkinfo/abc123"
SESSIONS = {
    "sessions": [{"language": "mlir", "source": VALID, "compilers": [{"id": "mliropttrunk", "options": "--cse"}]}]
}


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


@pytest.fixture
def fetch(links, data, tmp_path):
    """Scrapes an issue for each URL, and returns what the store then has of each."""

    def scrape_links(*urls, **options):
        issues = [issue(n, f"`mlir-opt --cse a.mlir` crashes on [this]({url}).") for n, url in enumerate(urls, 1)]
        scrape(data, write_issues(tmp_path / "issues.jsonl", issues), **options)
        with Store(data) as store:
            return [stored_link(store, url) for url in urls]

    return scrape_links


@pytest.fixture
def attach(links, fetch):
    def fetch_attachment(response):
        links.pages[f"/{FILES}/a.txt"] = response if isinstance(response, Response) else Response(body=response)
        return fetch(f"https://{FILES}/a.txt")[0]

    return fetch_attachment


def test_each_kind_of_link_becomes_a_reproducer_and_is_fetched_once(links, fetch, data):
    attachments = {
        f"{FILES}/a%20b.mlir.txt": Response(302, headers={"Location": "/objects.githubusercontent.com/1?signed"}),
        "github.com/llvm/llvm-project/files/2/a.zip": Response(body=zipped({"in/a.mlir": VALID, "a.o": b"\0ELF"})),
        "user-images.githubusercontent.com/3/a.gz": Response(body=gzip.compress(VALID.encode())),
    }
    links.pages = {f"/{address}": response for address, response in attachments.items()} | {
        "/objects.githubusercontent.com/1": Response(body=VALID),
        GIST_API: Response(body={"files": {"a.mlir": {"content": VALID, "truncated": False}}}),
        SHORT_API: Response(body=SESSIONS),
    }
    urls = [SHORT, GIST, *(f"https://{address}" for address in attachments), SHORT]
    assert fetch(*urls, links=False) == [None] * 6
    batch.build(data)
    fetch(*urls)
    fetch(*urls)
    assert sorted(links.take_paths()) == sorted(links.pages)
    batch.build(data)
    rows = load(data).reproducers.query("rank == 0").itertuples()
    assert [(row.link, row.input, list(row.args)) for row in rows] == [(url, VALID, ["--cse"]) for url in urls]


def test_other_hosts_are_not_asked(links, fetch):
    with Service().running() as other:
        fetch(f"{other.url}/a.mlir", "https://godbolt.org.example/z/abc", "https://github.com/llvm/llvm-project/a.zip")
    assert links.requests == other.requests == []


def test_a_redirect_to_another_host_is_refused(attach):
    with Service().running() as other:
        assert "not an allowed host" in attach(Response(302, headers={"Location": f"{other.url}/a"})).refusal
    assert other.requests == []


def test_a_refused_redirect_is_tried_again_when_the_hosts_change(fetch, links, monkeypatch):
    path, url = f"/{FILES}/a.mlir", f"https://{FILES}/a.mlir"
    with Service({path: Response(200, VALID)}).running() as other:
        links.pages[path] = Response(302, headers={"Location": other.url + path})
        assert fetch(url) == fetch(url)
        assert (len(links.requests), other.requests) == (1, [])
        monkeypatch.setenv("MLIRBUGS_LINKS_URL", other.url)
        assert fetch(url)[0].files[0].text == VALID


def test_the_hosts_that_a_redirect_may_name():
    assert is_allowed("https://objects.githubusercontent.com/file?signed")
    refused = (
        "http://github.com/",
        "https://github.com.example/",
        "https://github.com@example/",
        "https://github.com:8/",
    )
    assert not any(map(is_allowed, refused))


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: Response(404), "gone (HTTP 404)"),
        (lambda: b"\x89PNG\0", "holds no text"),
        (lambda: b"a" * (MAX_LINK_BYTES + 1), "larger than the limit of 8 MB"),
        (lambda: Response(body=b"a" * (MAX_LINK_BYTES + 1), wire="unsized"), "larger than the limit of 8 MB"),
        (lambda: gzip.compress(b"a" * (1 << 20)) * 1000, "unpacks to more than the limit of 8 MB"),
        (lambda: zipped(dict.fromkeys("abc", b"a" * (MAX_LINK_BYTES // 2))), "unpacks to more than the limit"),
        (lambda: gzip.compress(VALID.encode())[:-12], "cannot be unpacked"),
        (lambda: b"PK\3\4 and no more", "cannot be unpacked"),
    ],
)
def test_what_can_never_serve_is_refused_once(links, attach, make, reason):
    response = make()
    link = attach(response)
    assert link.files == ()
    assert reason in link.refusal
    attach(response)
    assert len(links.requests) == 1


def test_a_zip_is_read_in_memory_and_only_so_far(attach, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path / "bin")
    link = attach(zipped({f"../escaped-{n}.mlir": VALID for n in range(100)}))
    assert [file.text for file in link.files] == [VALID] * MAX_FILES
    assert not list(tmp_path.rglob("escaped*"))


def test_a_damaged_zip_never_ends_a_scrape(links, fetch):
    rng, whole = random.Random(0), zipped({"a.mlir": VALID, "é.mlir": VALID})
    for number in range(200):
        damaged = bytearray(whole)
        for _ in range(3):
            damaged[rng.randrange(4, len(whole))] = rng.randrange(256)
        links.pages[f"/{FILES}/{number}.zip"] = Response(body=bytes(damaged))
    assert all(link.files or link.refusal for link in fetch(*(f"https:/{path}" for path in links.pages)))


@pytest.mark.parametrize(
    ("url", "reply", "reason"),
    [
        (SHORT, {"sessions": [{"source": None}]}, "unknown form"),
        (GIST, [], "unknown form"),
        (GIST, {"files": {"a.mlir": {"content": "func", "truncated": True}}}, "larger than the 1 MB"),
    ],
)
def test_a_reply_that_holds_no_whole_file(links, fetch, url, reply, reason):
    links.pages = dict.fromkeys((SHORT_API, GIST_API), Response(body=reply))
    assert reason in fetch(url)[0].refusal


@pytest.mark.parametrize("fault", [*WIRE_FAULTS.values(), cut_json, status(429, Retry_After=3)])
def test_a_passing_fault_loses_nothing(links, fetch, monkeypatch, fault):
    shorten_time_outs(monkeypatch)
    links.pages[SHORT_API] = Response(body=SESSIONS)
    links.spoil_at({0: fault})
    assert fetch(SHORT)[0].files[0].command == "mlir-opt example.mlir --cse"


@pytest.mark.parametrize("code", [400, 403, 500])
def test_a_failing_link_waits_and_holds_up_no_other(links, fetch, caplog, code):
    links.pages = {f"/{FILES}/{n}.txt": Response(code if n < 5 else 200, VALID) for n in range(6)}
    urls = [f"https:/{path}" for path in links.pages]
    assert [bool(link) for link in fetch(*urls)] == [False] * 5 + [True]
    assert "5 of the linked files wait for the next scrape" in caplog.text
    assert len(links.requests) <= 11
    links.pages = dict.fromkeys(links.pages, Response(body=VALID))
    assert all(link.files for link in fetch(*urls))


@pytest.mark.parametrize("limit", [Response(403, "API rate limit exceeded"), Response(429, b"", {"Retry-After": 3000})])
def test_a_host_at_its_limit_is_left_for_the_next_scrape(links, fetch, limit):
    links.pages = {GIST_API: limit, SHORT_API: Response(body=SESSIONS)}
    assert [bool(link) for link in fetch(GIST, f"{GIST}0", SHORT)] == [False, False, True]
    assert (links.take_paths(), links.clock.pauses) == ([GIST_API, SHORT_API], [])


def test_no_network_is_noticed_once(fetch, clock, monkeypatch, caplog):
    monkeypatch.setenv("MLIRBUGS_LINKS_URL", DEAD_URL)
    assert fetch(*(f"{SHORT}{n}" for n in range(50))) == [None] * 50
    assert sum(clock.pauses) < 2
    assert len(caplog.records) == 1
