import hashlib
import io
import tarfile
import zipfile
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

import pytest
from loopback import serve
from reports import contents

from mlirbugs.core import http
from mlirbugs.core.errors import MlirbugsError, UsageError
from mlirbugs.datasets import fetch, load
from mlirbugs.jobs import batch

pytestmark = pytest.mark.usefixtures("own_cache")


def handler_for(site):
    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_GET(self):
            name = self.path.rpartition("/")[2]
            if name not in site.files:
                return self.send_error(404)
            content, status, start = site.files[name], 200, 0
            tag = f'"{hashlib.sha1(content).hexdigest()}"'
            if self.headers["If-None-Match"] == tag:
                content, status = b"", 304
            elif self.headers["If-Range"] == tag:
                start, status = int(self.headers["Range"].removeprefix("bytes=").rstrip("-")), 206
            site.requests.append((name, status, start))
            self.send_response(status)
            self.send_header("ETag", tag)
            self.send_header("Content-Length", str(len(content) - start))
            self.end_headers()
            self.wfile.write(content[start : site.breaks_at.get(name)])

    return Handler


@pytest.fixture
def site(validated_examples, monkeypatch):
    """A web server with ETags and ranges, which can break a connection off."""
    monkeypatch.setattr(http, "FIRST_PAUSE_SECONDS", 0.001)
    site = SimpleNamespace(files=contents(validated_examples / "dataset"), requests=[], breaks_at={})
    with serve(handler_for(site)) as site.url:
        yield site


@pytest.fixture
def newer(examples):
    """The files of the dataset without one issue."""
    (examples / "overrides.toml").write_text("[3]\nexclude = true\n")
    batch.build(examples)
    return contents(examples / "dataset")


def archive_of(files, mode="w:gz"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


@pytest.mark.parametrize("path", ["", "/bugs/", "/bugs/index.html", "/bugs/manifest.json", "/bugs.tar.gz"])
def test_download_from_a_url(site, validated_examples, tmp_path, path):
    site.files["bugs.tar.gz"] = archive_of(site.files)
    batch.download(site.url + path, tmp_path / "second")
    assert contents(tmp_path / "second/dataset") == contents(validated_examples / "dataset")


def test_only_the_files_that_changed_are_fetched_again(site, newer):
    load(site.url)
    site.requests.clear()
    assert len(load(site.url).issues) == 10
    assert [name for name, *_ in site.requests] == ["manifest.json"]
    changed = {name for name in newer if newer[name] != site.files[name]}
    site.files = newer
    assert len(load(site.url).issues) == 9
    assert {name for name, *_ in site.requests} == changed - {"SHA256SUMS"}
    assert "toolchains.parquet" not in changed


def test_an_unchanged_archive_is_not_fetched_again(site):
    site.files["bugs.tar.gz"] = archive_of(site.files)
    assert [len(load(f"{site.url}/bugs.tar.gz").issues) for _ in range(2)] == [10, 10]
    assert [status for _, status, _ in site.requests] == [200, 304]


def test_a_damaged_cache_is_fetched_again(site):
    (fetch.locate(site.url) / "issues.parquet").write_bytes(b"")
    assert len(load(site.url).issues) == 10


def test_a_broken_download_resumes_where_it_stopped(site):
    site.files["bugs.tar"], site.breaks_at["bugs.tar"] = archive_of(site.files, "w"), 1 << 17
    with pytest.raises(MlirbugsError, match="no answer"):
        load(f"{site.url}/bugs.tar")
    site.breaks_at.clear()
    assert len(load(f"{site.url}/bugs.tar").issues) == 10
    assert site.requests[-1] == ("bugs.tar", 206, 1 << 17)


def test_a_broken_download_keeps_the_files_that_were_whole(site):
    site.breaks_at["index.html"] = 100
    with pytest.raises(MlirbugsError, match="no answer"):
        load(site.url)
    site.breaks_at.clear()
    site.requests.clear()
    assert len(load(site.url).issues) == 10
    assert [name for name, *_ in site.requests] == ["manifest.json", "index.html"]


@pytest.mark.parametrize("path", ["", "/bugs.tar.gz"])
@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("validations.parquet", lambda content: content[:-9], "validations.parquet of .* is cut short"),
        ("index.html", lambda content: content.replace(b"reproduced", b"REPRODUCED"), "index.html of .* is altered"),
        ("manifest.json", lambda content: content.replace(b'ion": 2', b'ion": 3'), "schema version 3.*upgrade"),
    ],
)
def test_a_bad_download_is_refused_and_the_earlier_copy_stays_whole(site, newer, tmp_path, path, name, change, message):
    def offer(files):
        site.files = files | {"bugs.tar.gz": archive_of(files)}

    data, url = tmp_path / "second", site.url + path
    offer(site.files)
    batch.download(url, data)
    cached = fetch.locate(url)
    before = contents(cached), contents(data / "dataset")
    offer(newer | {name: change(newer[name])})
    with pytest.raises(MlirbugsError, match=message):
        batch.download(url, data)
    batch.build(data)
    assert (contents(cached), contents(data / "dataset")) == before
    offer(newer)
    assert batch.download(url, data).rows["issues"] == 9


def test_the_cached_copy_serves_while_the_host_is_out_of_reach(site):
    with serve(handler_for(site)) as url:
        load(url)
    assert len(load(url).issues) == 10
    with pytest.raises(MlirbugsError, match="no answer"):
        load(f"{url}/never-fetched")


def test_a_url_without_a_dataset_creates_no_data_folder(site, tmp_path):
    site.files = {}
    with pytest.raises(MlirbugsError, match=r"manifest\.json answered HTTP 404"):
        batch.download(site.url, tmp_path / "second")
    site.files = {"manifest.json": b"<html>Please log in</html>"}
    with pytest.raises(MlirbugsError, match="is no mlirbugs dataset"):
        batch.download(site.url, tmp_path / "second")
    assert not (tmp_path / "second").exists()
    with pytest.raises(UsageError, match="cannot read s3://"):
        load("s3://bucket/bugs")


def zip_of(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, content in files.items():
            zipped.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize("pack", [archive_of, zip_of, lambda files: archive_of(files, "w")])
@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content[: len(content) // 2],
        lambda content: content[:30_000] + bytes(100) + content[30_100:],
        lambda _: b"",
        lambda _: b"<html>Not found</html>",
    ],
)
def test_a_bad_archive_is_refused(validated_examples, tmp_path, pack, damage):
    (tmp_path / "bugs").write_bytes(damage(pack(contents(validated_examples / "dataset"))))
    with pytest.raises(MlirbugsError, match=r"cut short|altered|lacks"):
        load(tmp_path / "bugs")


def test_an_archive_cannot_choose_where_its_files_go(validated_examples, tmp_path):
    files = contents(validated_examples / "dataset")
    (tmp_path / "bugs.tgz").write_bytes(archive_of(files | {"../../../outside": b"x", f"{tmp_path}/outside": b"x"}))
    assert contents(fetch.locate(tmp_path / "bugs.tgz")) == files
    assert not list(tmp_path.rglob("outside"))


def test_an_archive_past_the_limit_is_refused(validated_examples, tmp_path, monkeypatch):
    monkeypatch.setattr(fetch, "MAX_UNPACKED_BYTES", 50_000)
    (tmp_path / "bugs.zip").write_bytes(zip_of(contents(validated_examples / "dataset")))
    with pytest.raises(MlirbugsError, match="more than the limit"):
        load(tmp_path / "bugs.zip")
