import pytest

from mlirbugs.core.reports import DEFAULT_REPO, Comment, Report, Source
from mlirbugs.parse.issues import parse_report
from mlirbugs.parse.prose.resolution import PHRASES, Said, named_fixes

URL = f"https://github.com/{DEFAULT_REPO}"


def discussed(*comments):
    return Report(
        DEFAULT_REPO, 1, Source.GITHUB, "Crash", "", comments=tuple(Comment("kim", None, c) for c in comments)
    )


@pytest.mark.parametrize("phrase", PHRASES, ids=lambda phrase: phrase.example)
def test_each_phrase_reads_its_example(phrase):
    report = discussed(phrase.example)
    findings = parse_report(report)[0]
    assert named_fixes(report) == ([] if phrase.said is Said.DUPLICATE else [7])
    assert findings.fix_pr == (7 if phrase.said in (Said.FIXED, Said.OFFERED) else None)
    assert findings.duplicate_of == (7 if phrase.said is Said.DUPLICATE else None)


@pytest.mark.parametrize(
    ("comment", "named"),
    [
        (f"fix by {URL}/pull/7 and {URL}/pull/8/files", [7, 8]),
        (f"Fixed in [`abc1234`]({URL}/commit/abc1234def).", ["abc1234def"]),
        (f"Fixed by {DEFAULT_REPO}#7.", [7]),
        ("Fixed by iree-org/iree#7, and fixed in https://github.com/llvm/circt/pull/8", []),
        (f"Fixed by {URL}/issues/7", []),
        ("Seems fixed, maybe by #7?", []),
        ("This should have been fixed by #7.", []),
        ("A similar crash was fixed in #7.", []),
        ("I opened #7 to fix the docs. See also #8.", []),
        ("> Fixed by #7\n\nAre you sure", []),
    ],
)
def test_what_a_comment_names(comment, named):
    assert named_fixes(discussed(comment)) == named


def test_a_fix_goes_before_a_later_offer():
    assert parse_report(discussed("Fixed by #7.", "I opened PR #8 to fix this."))[0].fix_pr == 7
