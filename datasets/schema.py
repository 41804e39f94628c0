"""The tables: each column's name, type, origin and meaning."""

from typing import NamedTuple

import pyarrow as pa

from mlirbugs.datasets.manifest import SCHEMA_VERSION

TEXT, INTEGER, BOOLEAN, TIME = pa.string(), pa.int64(), pa.bool_(), pa.timestamp("ms", tz="UTC")
TEXTS = pa.list_(TEXT)


class Column(NamedTuple):
    name: str
    type: pa.DataType
    path: str  # the attribute of a `rows.Row` that holds the value
    description: str


class Table(NamedTuple):
    description: str
    columns: tuple[Column, ...]

    @property
    def schema(self) -> pa.Schema:
        fields = [pa.field(each.name, each.type, metadata={"description": each.description}) for each in self.columns]
        return pa.schema(fields, metadata={"schema_version": str(SCHEMA_VERSION), "description": self.description})


_KEY = (
    Column("repo", TEXT, "report.repo", "The repository, as OWNER/NAME."),
    Column("number", INTEGER, "report.number", "The issue's number."),
)
_DETAIL = "As JSON: kind, message, file, function, template types, top functions, tool and phase."

ISSUES = (
    *_KEY,
    Column("url", TEXT, "report.url", "The issue's page."),
    Column("title", TEXT, "report.title", "The issue's title."),
    Column("author", TEXT, "report.author", "The reporter's login."),
    Column("labels", TEXTS, "report.labels", "Its labels, sorted."),
    Column("assignees", TEXTS, "report.assignees", "The logins assigned to it, sorted."),
    Column("state", TEXT, "report.state", "open or closed; null where only the mail is known."),
    Column("state_reason", TEXT, "report.state_reason", "completed, not_planned, duplicate or reopened."),
    Column("created_at", TIME, "report.created_at", "When it was opened; for a mail, when that was sent."),
    Column("updated_at", TIME, "report.updated_at", "When it last changed."),
    Column("closed_at", TIME, "report.closed_at", "When it was closed."),
    Column("body", TEXT, "report.body", "The report, in Markdown."),
    Column("tables", pa.list_(pa.list_(TEXTS)), "findings.tables", "The body's tables, as rows of cells."),
    Column("sources", TEXTS, "sources", "Where it was found: github, llvm-bugs."),
    Column("commit", TEXT, "findings.commit", "The commit that the reporter ran; it may be abbreviated."),
    Column("version", TEXT, "findings.version", "The release that the reporter ran."),
    Column(
        "failure_kind",
        TEXT,
        "kind",
        "assertion, unreachable, fatal_error, segfault, sanitizer, diagnostic, hang, miscompile or other; "
        "null where no failure of a tool is reported.",
    ),
    Column("failure_message", TEXT, "failure.message", "The assertion's condition, or the error's text."),
    Column("crash_function", TEXT, "failure.crash_function", "The first frame that is no machinery or wrapper."),
    Column("signature", TEXT, "failure.signature", "The failure without paths, addresses and line numbers."),
    Column("failure_detail", TEXT, "detail", f"The reported failure. {_DETAIL}"),
    Column("cluster", INTEGER, "cluster", "The lowest number among the reports of the same bug."),
    Column("passes", TEXTS, "findings.passes", "The passes that its reproducers run."),
    Column("dialects", TEXTS, "findings.dialects", "The dialects that its inputs use, sorted."),
    Column("fix_commit", TEXT, "findings.fix_commit", "The fix, by the tracker or by a comment."),
    Column("fix_pr", INTEGER, "findings.fix_pr", "The pull request with the fix, by the tracker or by a comment."),
    Column("duplicate_of", INTEGER, "findings.duplicate_of", "The issue that it is said to repeat."),
    Column("no_reproducer_reason", TEXT, "findings.no_reproducer_reason", "Why it has no reproducer."),
    Column(
        "status", TEXT, "dossier.standing.status", "live, fixed, unknown or unconfirmed; null if it was not validated."
    ),
    Column("last_reproduced_on", TEXT, "dossier.standing.last_reproduced_on", "The newest build that reproduces it."),
    Column("fixed_on", TEXT, "dossier.standing.fixed_on", "The oldest build after that one which shows the fix."),
    Column("guilty_pass", TEXT, "guilty_pass", "The pass that fails, by its reduction on the newest build."),
    Column("component", TEXT, "component", "The dialect or library whose code failed, by that reduction."),
)
COMMENTS = (
    *_KEY,
    Column("author", TEXT, "item.author", "The commenter's login."),
    Column("created_at", TIME, "item.created_at", "When it was written."),
    Column("body", TEXT, "item.body", "The comment, in Markdown."),
    Column("is_bot", BOOLEAN, "item.is_bot", "Whether a bot wrote it."),
)
REPRODUCERS = (
    *_KEY,
    Column("reproducer_id", TEXT, "item.reproducer_id", "A hash of repo, number, commands and input."),
    Column("rank", INTEGER, "item.rank", "0 is the primary one: the body's first, with the command as stated."),
    Column(
        "origin",
        TEXT,
        "item.origin",
        "body, comment, link, override, fix (the fix's own test), dump (the crash dump's own flags), "
        "or withheld (it holds something private, and has no input here).",
    ),
    Column("tool", TEXT, "item.tool", "The first program's base name."),
    Column("args", TEXTS, "item.args", "Its arguments, without the input's path and -o."),
    Column("input", TEXT, "item.input", "The input, with private things masked; null if withheld or only linked."),
    Column("link", TEXT, "item.link", "Where the input is, if not in the issue."),
    Column("later_stages", pa.list_(TEXTS), "item.later_stages", "The rest of a pipe: tool, then arguments."),
    Column("command", TEXT, "item.command", "The whole command, quoted for a shell."),
    Column("actual_output", TEXT, "item.actual_output", "The output that the reporter got."),
    Column("expected_output", TEXT, "item.expected_output", "The output that the reporter expected."),
    Column("failure_detail", TEXT, "detail", f"Its own failure, where that differs from the issue's. {_DETAIL}"),
)
FRAMES = (
    *_KEY,
    Column("trace", INTEGER, "trace", "Which of the issue's traces; 0 is the first."),
    Column("index", INTEGER, "item.index", "The frame's number, as printed."),
    Column("address", TEXT, "item.address", "Its address, in hexadecimal."),
    Column("function", TEXT, "item.function", "Its function as printed; of a mangled one, the qualified name."),
    Column("module", TEXT, "item.module", "The executable or library."),
    Column("offset", TEXT, "item.offset", "The offset in that module, in hexadecimal."),
    Column("file", TEXT, "item.file", "The source file."),
    Column("line", INTEGER, "item.line", "The line in that file."),
    Column("column", INTEGER, "item.column", "The column in that line."),
)
TOOLCHAINS = (
    Column("toolchain_id", TEXT, "toolchain_id", "A hash of the build's programs and libraries."),
    Column("label", TEXT, "label", "A name for people, such as 21.1.2+assertions."),
    Column("version", TEXT, "version", "LLVM's version, such as 21.1.8."),
    Column("commit", TEXT, "commit", "The commit that was built, where known."),
    Column("committed_at", TIME, "committed_at", "That commit's time; for a nightly build, its day."),
    Column("assertions", BOOLEAN, "assertions", "Whether it has assertions."),
    Column("test_passes", BOOLEAN, "test_passes", "Whether it has the test passes and the test dialect."),
    Column("sanitizers", TEXTS, "sanitizers", "The sanitizers built into it."),
    Column("tools", TEXTS, "tools", "The programs of it that may run."),
    Column("libraries", TEXTS, "libraries", "Its runtime libraries for mlir-runner."),
    Column(
        "origin",
        TEXT,
        "origin",
        "path, system, conda-forge, archive, nightly, or source, with a hash of any CMake options.",
    ),
)
VALIDATIONS = (
    *_KEY,
    Column("reproducer_id", TEXT, "item.reproducer_id", "The reproducer."),
    Column("toolchain_id", TEXT, "item.toolchain_id", "The build."),
    Column(
        "verdict",
        TEXT,
        "item.verdict",
        "reproduced, other_crash, rejected, clean, inconclusive, stale, unsupported, timeout or error.",
    ),
    Column("evidence", TEXT, "item.evidence", "Why, in a sentence."),
    Column("outcome", TEXT, "item.outcome", "What happened: crash, diagnostic, clean, timeout or not_run."),
    Column("exit_code", INTEGER, "item.exit_code", "The exit status; null after a signal."),
    Column("signal", INTEGER, "item.signal", "The signal that ended it, by its number on Linux."),
    Column("seconds", pa.float64(), "item.seconds", "How long it ran."),
    Column("stderr", TEXT, "item.stderr", "Its standard error, with named frames, and without the build's folders."),
    Column("signature", TEXT, "failure.signature", "The signature of this run's failure."),
    Column("failure_detail", TEXT, "detail", f"This run's failure. {_DETAIL}"),
    Column("flaky", BOOLEAN, "item.flaky", "Whether repetitions disagreed; null if it ran once."),
    Column("ported_by", TEXTS, "item.ported_by", "The porting rules applied; empty if it ran as reported."),
    Column("ported_input", TEXT, "item.ported_input", "The input as ported, where that changed it."),
    Column("run_command", TEXT, "item.run_command", "The command that ran, where it is not the reproducer's."),
    Column("decides", BOOLEAN, "decides", "Whether this row speaks for its issue on this build."),
    Column("reason", TEXT, "item.reason", "A stable code for the evidence; null for a verdict of format 1."),
    Column(
        "outdated",
        BOOLEAN,
        "item.outdated",
        "Whether the issue or mlirbugs changed since, with no new run on this build.",
    ),
    Column(
        "run_input", TEXT, "item.run_input", "Of an outdated row: the input that ran, where it is not the reproducer's."
    ),
    Column(
        "run_reproducer_id",
        TEXT,
        "item.run_reproducer_id",
        "Of an outdated row: the id that ran, where it differs in more than white space.",
    ),
)
REDUCTIONS = (
    *_KEY,
    Column("toolchain_id", TEXT, "item.toolchain_id", "The build that it was reduced on."),
    Column("reproducer_id", TEXT, "item.reproducer_id", "The reproducer that it started from."),
    Column("input", TEXT, "item.input", "The smallest input found with the same failure."),
    Column("tool", TEXT, "item.tool", "The program that fails."),
    Column("args", TEXTS, "item.args", "Its arguments, with the fewest passes."),
    Column("command", TEXT, "item.command", "The whole command, quoted for a shell."),
    Column("guilty_pass", TEXT, "item.guilty_pass", "The pass that fails; null for the parser or the verifier."),
    Column(
        "passes_needed", TEXTS, "item.passes_needed", "The passes that it takes, in order, with the guilty one last."
    ),
    Column("component", TEXT, "item.component", "The dialect or library whose code failed."),
    Column("ops", TEXTS, "item.ops", "The names of the operations left in the input, sorted."),
    Column("tokens_before", INTEGER, "item.tokens_before", "The size of the reproducer's input."),
    Column("tokens_after", INTEGER, "item.tokens_after", "The size of the reduced input."),
)
FIXES = (
    *_KEY,
    Column("commit", TEXT, "item.commit", "The fix."),
    Column("parent", TEXT, "item.parent", "Its first parent."),
    Column("pr", INTEGER, "item.pr", "The pull request that it came from."),
    Column("committed_at", TIME, "item.committed_at", "When it landed."),
    Column("found_by", TEXTS, "item.found_by", "What ties it to the issue."),
    Column("files", TEXTS, "item.files", "The paths that it changes, sorted."),
    Column("patch", TEXT, "item.patch", "Its diff without the tests; null past the size limit."),
    Column("tests", TEXT, "item.tests", "Its diff of the tests; null past the size limit."),
    Column("reverted_by", TEXT, "item.reverted_by", "The commit that reverted it."),
    Column(
        "verified",
        BOOLEAN,
        "item.verified",
        "Whether it reproduces on the parent and is gone on the fix; null until both were run.",
    ),
)

TABLES = {
    "issues": Table("One row for each issue, by repo and number.", ISSUES),
    "comments": Table("One row for each comment, by issue and then as written.", COMMENTS),
    "reproducers": Table("One row for each input with a command, by issue and rank.", REPRODUCERS),
    "frames": Table("One row for each stack frame in an issue, by issue, trace and index.", FRAMES),
    "toolchains": Table("One row for each build that was validated on, oldest first.", TOOLCHAINS),
    "validations": Table("One row for each reproducer and build, by issue, rank and toolchain_id.", VALIDATIONS),
    "reductions": Table("One row for each issue and build that it was reduced on, oldest build first.", REDUCTIONS),
    "fixes": Table("One row for each commit that mends an issue, oldest first.", FIXES),
}
