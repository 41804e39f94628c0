from functools import partial

import pytest
from crash_logs import FOLD, PASS, PATTERN, failed_cast, failed_check, segfault
from msgspec.structs import replace

from mlirbugs.triage import ties
from mlirbugs.triage.grouping import MAX_RIVALS, Grouping
from mlirbugs.triage.saved_logs import sighting_in
from mlirbugs.triage.ties import Strength, tie

PAD, TILE = "mlir::tosa::PadOp::fold(int)", "mlir::tosa::TileOp::fold(int)"
HELPER, WIDTH = "mlir::tosa::foldShapes(int)", "mlir::Type::getIntOrFloatBitWidth()"
LOWER_PAD, LOWER_TILE = (f"(anonymous namespace)::Lower{name}::matchAndRewrite(int)" for name in ("Pad", "Tile"))
VERIFY = ("mlir::tosa::PadOp::verify()", "mlir::verify(int)", "mlir::detail::OpToOpPassAdaptor::run(int)")
cast = partial(failed_cast, "ShapedType")
own_check = partial(failed_check, "Tiles.cpp", "void mlir::tosa::splitTiles(int)", 'n > 0 && "a tile has no rows"')
no_width = partial(failed_check, "Types.cpp", f"unsigned {WIDTH}", 'isIntOrFloat() && "only numbers have a width"')

SAME_BUG = {
    "one folder, called by two passes": (
        cast(PAD, *FOLD, "mlir::dataflow::Constants::visit(int)", flags="--sccp"),
        cast(PAD, *FOLD, LOWER_TILE, *PATTERN, flags="--tosa-to-linalg"),
    ),
    "one type conversion, called by two patterns": tuple(
        cast(HELPER, "mlir::TypeConverter::convertType(int)", pattern, *PATTERN) for pattern in (LOWER_PAD, LOWER_TILE)
    ),
    "a stack that overflows in either function": (segfault(*[HELPER, PAD] * 40), segfault(*[PAD, HELPER] * 40)),
    "a helper that one build inlines": (cast(HELPER, PAD, *FOLD), cast(PAD, *FOLD)),
    "one helper of one pass's patterns": (
        cast(HELPER, LOWER_PAD, *PATTERN, flags="--tosa-to-linalg"),
        cast(HELPER, LOWER_TILE, *PATTERN, flags="--tosa-to-linalg"),
    ),
    "a fault where the other asserts": (segfault(WIDTH, HELPER, *PASS), no_width(WIDTH, HELPER, *PASS)),
    "a fault in the type of a failed cast": (
        segfault("mlir::ShapedType::hasRank()", HELPER, *PASS),
        cast(HELPER, *PASS),
    ),
    "a fault where a report without frames asserts": (
        segfault("mlir::ShapedType::hasRank()", LOWER_PAD, *PATTERN, flags="--tosa-to-scf"),
        cast(flags="--tosa-to-scf"),
    ),
    "a generic message under one pass": (cast(flags="--tosa-to-scf"), cast(LOWER_PAD, *PATTERN, flags="--tosa-to-scf")),
    "a dialect's own message": (own_check(flags="--cse"), own_check(HELPER, *PASS, flags="--tosa-to-scf")),
    "the verifier after one pass": (segfault(*VERIFY, flags="--cse"), segfault(*VERIFY, flags="--cse --sccp")),
}
TWO_BUGS = {
    "two folders": (cast(PAD, *FOLD, *PASS, flags="--cse"), cast(TILE, *FOLD, *PASS, flags="--cse")),
    "two casts in one folder": (cast(PAD, *FOLD), failed_cast("IntegerType", PAD, *FOLD)),
    "one helper of two folders": (cast(HELPER, PAD, *FOLD, flags="--a-b"), cast(HELPER, TILE, *FOLD, flags="--a-b")),
    "a pass's entry point": (segfault(HELPER, *PASS, flags="--a-b"), segfault(LOWER_PAD, *PASS, flags="--a-b")),
    "two faults of a pass's main function": (segfault(HELPER, *PASS), no_width(WIDTH, HELPER, *PASS)),
    "the standard library": (
        segfault("std::vector<int>::back()", PAD, *FOLD),
        segfault("std::vector<int>::back()", TILE, *FOLD),
    ),
    "a generic message and no pass": (cast(flags=""), cast(flags="")),
    "a generic message and no command": (cast(), cast(PAD, *FOLD)),
    "a generic message under the canonicalizer": (
        cast(flags="--canonicalize"),
        cast(PAD, *FOLD, flags="--canonicalize"),
    ),
    "pipelines that overlap": (cast(flags="--a-b --c-d"), cast(PAD, *FOLD, flags="--a-b --e-f")),
    "the verifier after two passes": (segfault(*VERIFY, flags="--a-b"), segfault(*VERIFY, flags="--c-d")),
    "two bare segfaults": (segfault(flags="--a-b"), segfault(flags="--a-b")),
}


def groups(*logs):
    return Grouping([sighting_in(log) if isinstance(log, str) else log for log in logs]).groups()


@pytest.mark.parametrize("name", SAME_BUG)
def test_the_same_bug(name):
    assert groups(*SAME_BUG[name]) == groups(*reversed(SAME_BUG[name])) == [[0, 1]]


@pytest.mark.parametrize("name", TWO_BUGS)
def test_two_bugs(name):
    assert groups(*TWO_BUGS[name]) == [[0], [1]]
    assert tie(*map(sighting_in, TWO_BUGS[name])).strength <= Strength.SIMILAR


def test_a_message_without_frames_goes_to_the_op_that_its_input_has():
    frameless = replace(sighting_in(cast(flags="--cse")), inputs=("%1 = tosa.tile %0, %n",))
    assert groups(cast(PAD, *FOLD), cast(TILE, *FOLD), frameless) == [[0], [1, 2]]


def test_a_segfault_does_not_bridge_two_assertions():
    fault = sighting_in(segfault(PAD, *FOLD)).failures
    first, second = (sighting_in(failed_cast(to, PAD, *FOLD)) for to in ("ShapedType", "IntegerType"))
    assert groups(*(replace(each, failures=each.failures + fault) for each in (first, second))) == [[0], [1]]


def test_comparisons_are_bounded_where_all_share_a_helper_and_a_message(monkeypatch):
    compared = []
    monkeypatch.setattr(ties, "_pairs", lambda *both, pairs=ties._pairs: compared.append(both) or pairs(*both))
    logs = [cast(HELPER, f"mlir::tosa::Number{n}Op::fold(int)", *FOLD) for n in range(400)]
    assert len(groups(*logs)) == 400
    assert 0 < len(compared) <= 400 * MAX_RIVALS
