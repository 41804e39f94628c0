"""The Python calls, as people guess them."""

from datetime import date
from pathlib import Path

import pandas as pd
import pytest

from mlirbugs import jobs
from mlirbugs.core.errors import UsageError
from mlirbugs.jobs import Selection, ValidateOptions


def test_every_name_is_there():
    assert all(callable(getattr(jobs, name)) for name in jobs.__all__)


def test_the_released_spellings_work(validated_examples):
    from mlirbugs.jobs import batch, show

    assert show.show(4, validated_examples) == show(4, validated_examples)
    assert batch.run is jobs.run


@pytest.mark.parametrize(("given", "taken"), [("12", ("12",)), (12, (12,)), (pd.Series([1, 2]), (1, 2)), ({3}, (3,))])
def test_one_value_or_any_collection_is_a_list(given, taken):
    assert ValidateOptions(issues=given).issues == taken


def test_one_dialect_selects(validated_examples, tmp_path):
    one = jobs.export("files", tmp_path / "a", validated_examples, Selection(dialects="arith"))
    assert (
        one.written
        == jobs.export("files", tmp_path / "b", validated_examples, Selection(dialects=["arith"])).written
        > 0
    )


def test_one_build_is_not_its_digits(validated_examples):
    assert [step.spec for step in jobs.bisect(1, llvm="21.1.8", data=validated_examples).steps] == ["21.1.8"]


def test_paths_and_dates(validated_examples, tmp_path):
    assert ValidateOptions(llvm_repo=Path("/x")).llvm_repo == "/x"
    assert Selection(since=date(2025, 1, 31)).since == "2025-01-31"
    log = next(each.stderr for each in jobs.show(4, validated_examples).validations if each.verdict == "reproduced")
    (tmp_path / "log").write_text(log)
    assert jobs.match(tmp_path / "log", validated_examples)[0].number == 4


@pytest.mark.parametrize(
    "call",
    [
        lambda data: ValidateOptions(timeout="long"),
        lambda data: Selection(dialects=3),
        lambda data: jobs.ScrapeOptions(repo=None),
        lambda data: jobs.export("zip", data / "out", data),
        lambda data: jobs.prune("3", data),
        lambda data: jobs.match(None, data),
        lambda data: jobs.validate(21.1, data),
        lambda data: jobs.build(7),
    ],
)
def test_a_wrong_value_is_a_usage_error(examples, call):
    with pytest.raises(UsageError):
        call(examples)
