import json

import pytest
from reports import CRASHING, VALID, body, cli, issue
from upstream import ADDRESS, SOURCE, TEST, Upstream, comment

from mlirbugs import jobs
from mlirbugs.core.errors import MlirbugsError


@pytest.fixture
def upstream(tmp_path, own_cache):
    return Upstream(tmp_path)


def test_a_task_holds_only_what_was_known_before_the_fix(upstream, tmp_path):
    parent = upstream.git("rev-parse", "HEAD")
    fix = upstream.commit("Check (#9)\n\nFixes #1, #2, #3", {SOURCE: "mended\n", TEST: "checked\n"})
    comments = [
        comment(f"Early; write to {ADDRESS}"),
        comment("Automatic", login="triager[bot]"),
        comment("Undated", day=None),
        comment("Late", day="2025-02-01"),
    ]
    given = body("mlir-opt a.mlir --cse", CRASHING)
    upstream.read(
        [
            issue(1, body("mlir-opt a.mlir", f"// by {ADDRESS}\n{VALID}"), "It crashes", comments=comments),
            issue(2, "Prose.", comments=[comment(given, day="2025-02-01")]),
            issue(3, "Prose.", comments=[comment(given), comment("Late", day="2025-02-01")]),
            issue(4, "Not fixed."),
        ]
    )
    done = cli("export", "benchmark", file := tmp_path / "out/tasks.jsonl", "--data", upstream.data)
    assert done.stdout == "Exported 3 fixes.\n"
    first, late, early = map(json.loads, file.read_text().splitlines())
    assert (first["instance_id"], first["base_commit"]) == (f"llvm__llvm-project-1-{fix[:12]}", parent)
    assert first["problem_statement"].startswith("It crashes\n```mlir")
    assert (first["hints_text"], first["verified"]) == ("Early; write to [e-mail]", None)
    assert ("+mended" in first["patch"], "+checked" in first["test_patch"]) == (True, True)
    assert first["reproducer"]["input"].endswith(VALID)
    assert late["reproducer"] is None
    assert early["reproducer"] == {"input": CRASHING, "command": "mlir-opt input.mlir --cse", "origin": "comment"}
    assert ADDRESS not in file.read_text()
    assert jobs.export("benchmark", file, upstream.data, jobs.Selection(issues=3)).written == 1


def test_replaces_no_other_file(upstream, tmp_path):
    upstream.read([issue(1, "Not fixed.")])
    (file := tmp_path / "notes.jsonl").write_text('{"instance_id": "mine"}\n')
    for target in (file, tmp_path):
        with pytest.raises(MlirbugsError, match="is no"):
            jobs.export("benchmark", target, upstream.data)
    assert file.read_text() == '{"instance_id": "mine"}\n'
