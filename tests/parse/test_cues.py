import pytest
from cases import report_in

from mlirbugs.parse.issues import explain_report
from mlirbugs.parse.languages import SOURCE_FORMS, source_in
from mlirbugs.parse.prose import build_cues, command_cues, complaint_cues, failure_cues, role_cues
from mlirbugs.parse.prose.cues import Cues

TABLES = {
    name: table
    for module in (build_cues, command_cues, complaint_cues, failure_cues, role_cues)
    for name, table in vars(module).items()
    if isinstance(table, Cues)
}
# The parser scans a text for all cues of these. Of the others, it asks for the first row that fits.
SCANNED = ("COMPLAINT_CUES", "FAILURE_CUES", "ROLE_CUES", "PASS_CUES")
ROWS = [pytest.param(name, row, id=f"{name}: {row.name}") for name, table in TABLES.items() for row in table.rows]


def found(name, text):
    hits = TABLES[name].hits(text) if name in SCANNED else filter(None, [TABLES[name].first(text)])
    return [hit.cue for hit in hits]


@pytest.mark.parametrize(("name", "row"), ROWS)
def test_a_cue_fits_its_example_and_not_its_counter_example(name, row):
    assert row in found(name, row.example)
    assert row not in found(name, row.counter_example)


@pytest.mark.parametrize("form", SOURCE_FORMS, ids=lambda form: form.source)
def test_a_source_language_is_known_by_its_example(form):
    assert source_in(form.example) is form.source


def explained(text):
    return {field: rest for field, *rest in explain_report(report_in(text))}


def test_each_value_is_explained_by_its_cue_and_the_words_as_written():
    program = "func.func private @f()"
    prose = "# Sum\nCommit: 3fa91c07d2be\nI use LLVM 21.1.8\nIt Freezes.\nInput:"
    assert explained(f"{prose}\n```\n{program}\n```\n`mlir-opt --cse a.mlir`") == {
        "failure_kind": ["hang", "it hangs", "It Freezes."],
        "commit": ["3fa91c07d2be", "a line that holds only its label", "Commit: 3fa91c07d2be"],
        "version": ["21.1.8", "beside the name of the project", "I use LLVM 21.1.8"],
        "input": [program, "the only program, and a command follows it", ""],
        "command": ["mlir-opt input.mlir --cse", "a command line", "mlir-opt --cse a.mlir"],
    }


def test_a_refusal_is_explained_too():
    assert explained("# Sum\nIntroduced by 3fa91c07d2be.")["commit"] == [
        None,
        "a cause or a cure",
        "Introduced by 3fa91c07d2be.",
    ]
