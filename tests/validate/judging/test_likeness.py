"""Crashes of different inputs. The judge's cases cover those of one input."""

import pytest

from mlirbugs.core.findings import Failure, FailureKind
from mlirbugs.validate.judging.likeness import compare_crashes, culprits
from mlirbugs.validate.judging.messages import CHECKS, same_message

FOLD, PASS = "mlir::lane::SplatOp::fold", "(anonymous namespace)::Widen::runOnOperation"
DISPATCH = ("mlir::Operation::fold", PASS)


def failing(*stack, function="llvm::cast"):
    return Failure(FailureKind.ASSERTION, "isa<To>(Val)", "Casting.h", function, stack=stack)


def test_culprits_end_at_the_framework_and_hold_an_entry_point_only_alone():
    assert culprits(failing("mlir::Value::getType", "widthOf", FOLD, *DISPATCH)) == ["widthOf", "lane::SplatOp::fold"]
    assert culprits(failing("widthOf", PASS)) == ["widthOf"]
    assert culprits(failing("mlir::Value::getType", PASS)) == ["Widen::runOnOperation"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (failing("widthOf", FOLD, *DISPATCH), failing("packLanes", FOLD, *DISPATCH)),
        (failing("widthOf"), failing(FOLD, *DISPATCH)),
        (failing(FOLD, *DISPATCH, function="mlir::lane::count"), failing("narrow", PASS, function="mlir::lane::count")),
    ],
)
def test_another_call_site_is_another_bug_unless_the_case_is_the_same(first, second):
    assert not compare_crashes(first, second).same
    assert compare_crashes(first, second, same_case=True).same


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.name)
def test_the_wordings_of_a_check_are_one_message(check):
    for other in CHECKS:
        assert {same_message(check.wordings[0], wording) for wording in other.wordings} == {other is check}


def test_a_short_message_counts_where_it_ends_in_a_name():
    longer = "failed to legalize operation 'arith.ori' that was explicitly marked illegal"
    assert same_message("failed to legalize operation 'arith.ori'", longer, exact_numbers=True)
    assert not same_message("failed to legalize operation", longer, exact_numbers=True)
