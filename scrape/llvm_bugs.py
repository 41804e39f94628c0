"""The llvm-bugs archive (Mailman's pipermail), month by month, and mboxes."""

import email
import email.policy
import gzip
import io
import logging
import re
import time
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage

from bs4 import BeautifulSoup

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.http import Client, Reply, UnavailableError, origin
from mlirbugs.core.progress import progress_bar
from mlirbugs.core.reports import Report
from mlirbugs.core.store.received import stored_state
from mlirbugs.scrape.github_json import NotAReportError
from mlirbugs.scrape.intake import Intake
from mlirbugs.scrape.mail_page import MAX_PAGE, read_page
from mlirbugs.scrape.relevance import is_about_mlir, names_other_project
from mlirbugs.scrape.saved_files import MAX_DOCUMENT

log = logging.getLogger(__name__)

# Before LLVM moved to GitHub, the list carried Bugzilla's mail, with other numbers.
FIRST_MONTH = datetime(2021, 11, 1, tzinfo=UTC)
# A month's gzip is rebuilt nightly, so it is complete only some time after the month ends.
SETTLING = timedelta(days=2)
MAX_FAILURES_IN_A_ROW = 3
LONGEST_REST_SECONDS = 2.0
MONTH_NAMES = "January February March April May June July August September October November December".split()  # noqa: SIM905

_MONTH_FILE = re.compile(rf"(\d{{4}})-({'|'.join(MONTH_NAMES)})\.txt(?:\.gz)?$")
_MESSAGE_START = re.compile(rb"^From \S[^\n]* \d\d:\d\d[^\n]*\n", re.M)
_ISSUE_SUBJECT = re.compile(r"\s*(?:\[[\w-]+\]\s*)?\[(?:Bug|Issue)\s+\d+\]")  # not a reply's
_BUGZILLA = re.compile(rb"^From: [^\n]*bugzilla-daemon", re.M)
_ATTACHMENT = re.compile(r"attachments/\d{8}/[0-9a-f]+/attachment(?:-\d+)?\.html?")


class Archive:
    def __init__(self, intake: Intake, url: str) -> None:
        self._intake, self._url = intake, url.rstrip("/") + "/"
        self._client = Client(allows=lambda target: origin(target)[1] == origin(url)[1])
        self._rest_until, self._failures_in_a_row = 0.0, 0

    def scrape(self, since: datetime | None) -> None:
        index = BeautifulSoup(self._get("", MAX_PAGE).checked().content, "html.parser")
        files = [match for link in index.find_all("a", href=True) if (match := _MONTH_FILE.search(str(link["href"])))]
        if not files:
            raise MlirbugsError(f"{self._url} lists no monthly archives; check --archive-url")
        months = {datetime(int(file[1]), MONTH_NAMES.index(file[2]) + 1, 1, tzinfo=UTC): file[0] for file in files}
        with progress_bar("llvm-bugs", len(months), "month") as bar:
            for start, file in sorted(months.items()):
                end = (start + timedelta(days=32)).replace(day=1)
                if start >= FIRST_MONTH and (since is None or end > since):
                    self._scrape_month(file, is_over=end + SETTLING < datetime.now(UTC))
                bar.update()

    def import_mbox(self, mbox: bytes, name: str) -> None:
        try:
            if not (mails := list(_issue_mails(mbox))):
                raise MlirbugsError("the mbox holds no mail about an issue, with a subject such as [Bug 123]")
            self._take(mails)
        except MlirbugsError as error:
            self._intake.refuse(name, error)

    def _scrape_month(self, file: str, is_over: bool) -> None:
        month = self._mark(file.partition(".")[0])
        if self._is_marked(month):
            return
        problems = len(self._intake.problems)
        mbox = b""
        with self._going_on_without(file):
            mbox = _unpacked(self._get(file, MAX_DOCUMENT).checked().content)
        self._take(_issue_mails(mbox))
        if is_over and len(self._intake.problems) == problems:
            self._intake.save([], (month, True))

    def _take(self, mails: Iterable[EmailMessage]) -> None:
        for mail in mails:
            text, subject = _text_of(mail), str(mail["Subject"])
            try:
                self._intake.save(_mlir_reports(text))
            except NotAReportError as error:
                # The archive puts its notice after the text, which may cite other attachments.
                if not (paths := _ATTACHMENT.findall(text)):
                    log.warning("left out %r: %s", subject, error)
                # Each page costs a request, so a subject that names another project ends it here.
                elif "mlir" in text.lower() or not names_other_project(subject):
                    self._take_page(paths[-1])

    def _take_page(self, path: str) -> None:
        if self._is_marked(self._mark(path)):
            return
        with self._going_on_without(path):
            reply, reports = self._get(path, MAX_PAGE), []
            if reply.status in (404, 410):
                log.warning("left out %s: it is gone (HTTP %d)", reply.url, reply.status)
            else:
                page = reply.checked().content.decode(errors="replace")
                try:
                    reports = _mlir_reports(page)
                except NotAReportError as error:
                    if "<tt>" not in page:  # a proxy or a guard against robots has answered in the archive's place
                        raise
                    log.warning("left out %s: %s", reply.url, error)
            self._intake.save(reports, (self._mark(path), True))

    @contextmanager
    def _going_on_without(self, path: str) -> Iterator[None]:
        """One bad file must not hide all later ones, and an archive that is down must be left alone."""
        try:
            yield
            self._failures_in_a_row = 0
        except MlirbugsError as error:
            self._failures_in_a_row += 1
            if isinstance(error, UnavailableError) or self._failures_in_a_row >= MAX_FAILURES_IN_A_ROW:
                raise
            self._intake.refuse(path, error)

    def _mark(self, path: str) -> str:
        """The store's name for a month or a page that is never fetched again."""
        return f"llvm-bugs {self._url}{path}"

    def _is_marked(self, mark: str) -> bool:
        return bool(stored_state(self._intake.store, mark, bool))

    def _get(self, path: str, limit: int) -> Reply:
        """One request at a time, each followed by a rest as long as it took."""
        time.sleep(max(0.0, self._rest_until - time.monotonic()))
        start = time.monotonic()
        reply = self._client.get(self._url + path, limit)
        self._rest_until = time.monotonic() + min(time.monotonic() - start, LONGEST_REST_SECONDS)
        return reply


def _mlir_reports(page: str) -> list[Report]:
    return [report] if is_about_mlir(report := read_page(page)) else []


def _unpacked(mbox: bytes) -> bytes:
    if mbox.startswith(b"\x1f\x8b"):  # some servers unpack it on the way
        try:
            mbox = gzip.GzipFile(fileobj=io.BytesIO(mbox)).read(MAX_DOCUMENT + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise MlirbugsError(f"it cannot be unpacked: {error}") from error
    if len(mbox) > MAX_DOCUMENT:
        raise MlirbugsError(f"it unpacks to more than the limit of {MAX_DOCUMENT >> 20} MB")
    if mbox and not _MESSAGE_START.search(mbox):
        raise MlirbugsError("it is no mbox")
    return mbox


def _issue_mails(mbox: bytes) -> Iterator[EmailMessage]:
    for raw in _MESSAGE_START.split(mbox.removeprefix(BOM_UTF8)):
        mail = email.message_from_bytes(raw, policy=email.policy.default)
        if _ISSUE_SUBJECT.match(str(mail["Subject"])) and not _BUGZILLA.search(raw):
            yield mail


def _text_of(message: EmailMessage) -> str:
    payload = (message.get_body(("html", "plain")) or message).get_payload(decode=True)
    return payload.decode(errors="replace") if isinstance(payload, bytes) else ""
