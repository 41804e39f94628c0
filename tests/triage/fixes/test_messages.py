import pytest

from mlirbugs.triage.fixes.messages import gist, read_message

LLVM = "llvm/llvm-project"
URL = f"https://github.com/{LLVM}"


@pytest.mark.parametrize(
    ("text", "closed"),
    [
        ("[mlir] Check the rank (#9)\n\nFixes #1", [1]),
        (f"Check\n\nCloses: {URL}/issues/1#issuecomment-55.", [1]),
        (f"Check\r\n\r\nThis patch resolves\r\n{URL}/issues/1\r\n", [1]),
        (f"Check\n\nFixes [the report]({URL}/issues/1) and <{URL}/issues/2>", [1]),
        ("Check\n\nFixed LLVM/llvm-project#1. Fix issue #2", [1, 2]),
        ("Check\n\nFixes #1, #2 and #3.", [1, 2, 3]),
        ("Check\n\nFixes #1, #2 is another matter", [1]),
        ("Check\n\nFixes #1, see also #2", [1]),
        ("Fix #1 (#9)", [1]),
        ("A small fix (#9)", []),
        ("Check\n\nSee also #1. Related to #2. Prefixes #3", []),
        ("Check\n\nThis does not fix #1, and doesn't fully close #2. Partially fixes #3.", []),
        ('Revert "Fix #1 (#8)" (#9)', []),
        ('Revert "Be faster (#8)" (#9)\n\nFixes #1', [1]),
    ],
)
def test_what_a_message_closes(text, closed):
    assert read_message(text, LLVM).closes == tuple((LLVM, number) for number in closed)


def test_another_repositorys_issue_keeps_its_name():
    message = read_message("Check (#9)\n\nFixes iree-org/iree#1\nFixes https://github.com/llvm/circt/issues/2", LLVM)
    assert (message.pr, message.closes) == (9, (("iree-org/iree", 1), ("llvm/circt", 2)))


@pytest.mark.parametrize(
    ("text", "undone"),
    [
        ('Revert "Check"\n\nThis reverts commit abcdef12.', ("abcdef12",)),
        ('Revert "Check" (#9)\n\nReverts llvm/llvm-project#8', (8,)),
        ('Revert "Check (#8)" (#9)\n\nIt broke a bot.', (8,)),
        ("[mlir] Revert #7 and #8 (#9)", (7, 8)),
        ("Back out\n\nThis reverts commits abcdef12 and 12345abc.", ("abcdef12", "12345abc")),
        ("Back out\n\nA bot broke. This reverts commit\nabcdef12.", ("abcdef12",)),
        ("Check\n\nWe may have to revert #8 too. It was reverted in abcdef12.", ()),
        ('Revert "Check (#8)"\n\nThis partially reverts commit abcdef12.', ()),
        ("Bump\n\nReverts iree-org/iree#8", ()),
    ],
)
def test_what_a_message_undoes(text, undone):
    assert read_message(text, LLVM).undoes == undone


@pytest.mark.parametrize(
    "subject",
    [
        'Reland "[mlir] Check the rank (#8)" (#9)',
        'Reapply "[mlir] Check the rank" (#7) (#9)',
        "[Reland][mlir] Check the rank (#9)",
        "[mlir] Re-commit: Check the rank",
        'Revert "Revert "[mlir] Check the rank""',
    ],
)
def test_a_reland_is_known_by_its_title(subject):
    message = read_message(subject, LLVM)
    assert message.is_reland
    assert gist(message.title) == gist("[mlir] Check the rank")
