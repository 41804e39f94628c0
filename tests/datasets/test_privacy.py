import re

import pyarrow.parquet as pq
import pytest
from reports import CRASHING, EXAMPLES, ROOT, VALID, body, contents, issue

from mlirbugs.core.findings import Findings
from mlirbugs.core.fixes import Fix
from mlirbugs.core.reductions import Reduction
from mlirbugs.core.results import Validation, Verdict
from mlirbugs.datasets import load
from mlirbugs.datasets.masking import Mask
from mlirbugs.datasets.privacy import SECRETS, redact, without_build_folders
from mlirbugs.jobs import batch
from mlirbugs.jobs.validation import ValidateOptions
from mlirbugs.triage.dossier import Dossier
from mlirbugs.triage.status import Standing

TOKEN = "ghp_" + "a1B2" * 9


def everything(folder):
    """The text of every file, with the tables unpacked."""
    return "\n".join(
        str(pq.read_table(path).to_pylist()) if path.suffix == ".parquet" else path.read_text()
        for path in folder.iterdir()
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ask <ada.l+llvm@mail.example.org>.", "Ask <[e-mail]>."),
        ("ada@<!-- -->example.org", "[e-mail]"),
        (f"GITHUB_TOKEN={TOKEN} make", "GITHUB_TOKEN=ghp[secret] make"),
        ("hf_" + "x" * 34, "hf[secret]"),
        ("https://ada:hunter2@example.org/a", "https://example.org/a"),
        ("https://example.org/a.mlir?token=abc&line=3", "https://example.org/a.mlir?&line=3"),
        ("![](https://email.email.llvm.org/o/eJx1)", "![](https://[tracking link])"),
        ("https://github.com/notifications/unsubscribe-auth/AB12", "https://[tracking link]"),
        ("_ada@example.org_ or __ada_l@example.org__", "_[e-mail]_ or __[e-mail]__"),
        ("https://example.org/?api_key=abc&password=def&n=1", "https://example.org/?&&n=1"),
        ("https://example.org/a?private-token=abc#L3", "https://example.org/a?#L3"),
        ("example.org/a?n=1&api_key=abc fails", "example.org/a?n=1& fails"),
        ("ada\\_l@exämple.org", "[e-mail]"),
        ("https://example.org/#access_token=abc", "https://example.org/#"),
        ("`https://example.org/?token=abc` fails", "`https://example.org/?` fails"),
    ],
)
def test_what_is_redacted(text, expected):
    assert redact(text) == expected
    assert redact(expected) == expected


@pytest.mark.parametrize(
    "text",
    [
        "func.call @a.b(%0)",
        "gpu.launch_func @kernels::@main.cold",
        "memcpy@GLIBC_2.14",
        "/opt/llvm@15/lib/a.so",
        "@ada",
    ],
)
def test_what_only_looks_like_an_address_stays(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        ("mlir-opt: /home/ada/my llvm/mlir/lib/IR/Op.cpp:12: f(): A", "mlir-opt: mlir/lib/IR/Op.cpp:12: f(): A"),
        ("UNREACHABLE executed at /b/tools/mlir/include/X.inc:7!", "UNREACHABLE executed at mlir/include/X.inc:7!"),
        ("/home/ada/conda/include/c++/14/optional:477: get", "optional:477: get"),
        ("#3 0x1 main (/toolchain/bin/mlir-opt+0x12)\n/scratch/input.mlir:1:2: error: a / b", None),
    ],
)
def test_the_folder_that_llvm_was_built_in_is_left_out(log, expected):
    assert without_build_folders(log) == (expected or log)


def test_no_address_or_token_is_in_any_file(built, tmp_path):
    private = f"ada@example.org {TOKEN} https://email.example.org/c/eJx1"
    log = f"LLVM ERROR: {private}\nStack dump:\n"
    log += f"#0 0x0000000000401000 {'f' * 128} ada@example.org /ada@example.org/a.cpp:1:2"
    text = f"{private}\n\n| Reporter |\n| --- |\n| {private} |\n\n{body('mlir-opt a.mlir', log=log)}"
    comments = [{"user": {"login": "bob"}, "body": private}]
    link = f"https://raw.githubusercontent.com/ada/x/main/a.mlir?token={TOKEN}"
    linking = issue(2, f"`mlir-opt a.mlir --cse` crashes on {link}")
    batch.publish(tmp_path / "out", built(issue(1, text, private, comments=comments, labels=[private]), linking))
    assert re.findall("ada@|a1B2|eJx1", everything(tmp_path / "out")) == []
    dataset = load(tmp_path / "out")
    assert "[e-mail]" in dataset.issues["failure_message"][0]
    assert "[e-mail]" in dataset.issues["tables"][0][0][1][0]
    assert dataset.reproducers["link"][1].endswith("/a.mlir")


def test_no_tracking_image_or_path_of_this_machine_is_in_any_file(validated_examples, built, mlir_opt):
    assert "/o/" in (EXAMPLES / "nested-memref.html").read_text()
    unboxed = built(
        issue(1, body("mlir-opt a.mlir", CRASHING)),
        issue(2, body("mlir-opt a.mlir --no-such-flag")),
        issue(3, body("mlir-opt a.mlir", "func.func @broken(\n")),
        llvm=["21.1.8", mlir_opt(22)],
        validating=ValidateOptions(sandbox=False),
    )
    for data in (validated_examples, unboxed):
        text = everything(data / "dataset")
        assert "Assertion `" in text
        assert [each for each in ("/o/", str(ROOT), str(data.parent), "/tmp/") if each in text] == []
        assert not load(data).validations["stderr"].str.contains(r" /\S+:\d+: .*Assertion").any()


@pytest.mark.parametrize("secret", SECRETS, ids=lambda secret: secret.example[:10])
def test_each_kind_of_secret_goes(secret):
    cleaned = redact(f"Use {secret.example} here.")
    assert "a1b2" not in cleaned.lower()
    assert cleaned.endswith("[secret] here.")
    assert redact(cleaned) == cleaned


@pytest.mark.parametrize("between", ["\n", "\n> ", "\\n", '\\n"\n    "'])
@pytest.mark.parametrize("headers", [[], ["Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,0A1B", ""]])
@pytest.mark.parametrize("end", [["-----END RSA PRIVATE KEY-----"], []])
def test_a_private_key_goes_however_it_is_written(between, headers, end):
    key = between.join(["-----BEGIN RSA PRIVATE KEY-----", *headers, "a1B2" * 16, "a1B2" * 16, "a1B2" * 5 + "=", *end])
    cleaned = redact(f"{key}\n\nThanks.")
    assert "a1B2" not in cleaned
    assert cleaned.endswith("\n\nThanks.")


def published_reproducer(built, tmp_path, command, program, pseudonymize=True):
    batch.publish(tmp_path / "out", built(issue(1, body(command, program), user={"login": "transpose"})), pseudonymize)
    return next(load(tmp_path / "out").reproducers.itertuples())


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (f"\t// ada@example.org é {TOKEN}  ", "\t// [e-mail] é ghp[secret]  "),
        ('#a = loc("/home/ada/a.py":1:1)', '#a = loc("/home/user/a.py":1:1)'),
        ('#a = loc(fused["a", "ada@example.org":1:1])', '#a = loc(fused["a", "[e-mail]":1:1])'),
        (r'#a = loc("C:\\Users\\Ada King\\a.py":1:1)', r'#a = loc("C:\\Users\\user\\a.py":1:1)'),
        ('%0 = arith.constant 1 : i32 loc("/home/ada/a")', '%0 = arith.constant 1 : i32 loc("/home/user/a")'),
        ('module attributes {a.from = "at /Users/ada/a"} {}', 'module attributes {a.from = "at /Users/user/a"} {}'),
        (
            "%a = arith.constant dense<1> : vector<1xi8>\n%0 = vector.transpose %a, [0] : vector<1xi8> to vector<1xi8>",
            ...,
        ),
        ('module attributes {a.owner = "ada@example.org"} {}', None),
        (r'#a = loc("a\nada@example.org")', None),
        ('llvm.mlir.global constant @path("/home/ada") : !llvm.array<9 x i8>', None),
        (f"func.func private @{TOKEN}()", None),
    ],
)
def test_an_input_is_masked_where_that_cannot_change_the_run_and_else_withheld(built, tmp_path, line, expected):
    reproducer = published_reproducer(built, tmp_path, "mlir-opt a.mlir --cse", f"{line}\n{VALID}")
    if expected is None:
        assert reproducer.origin == "withheld"
        assert load(tmp_path / "out").reproducers["input"].isna().all()
    else:
        assert reproducer.input == f"{line if expected is ... else expected}\n{VALID}"
    assert re.findall(r"(?i:\bn?ada\b)|a1B2", everything(tmp_path / "out")) == []


@pytest.mark.parametrize(
    ("flag", "expected", "origin"),
    [
        ("--irdl-file=/home/ada/a.irdl", "--irdl-file=/home/user/a.irdl", "body"),
        ("--symbol-privatize=exclude=ada@example.org", "--symbol-privatize=exclude=[e-mail]", "withheld"),
    ],
)
def test_a_command_is_masked_only_in_its_paths(built, tmp_path, flag, expected, origin):
    reproducer = published_reproducer(built, tmp_path, f"mlir-opt a.mlir {flag}", VALID)
    assert (list(reproducer.args), reproducer.origin) == ([expected], origin)


def test_a_home_folder_stays_without_pseudonyms(built, tmp_path):
    program = f'#a = loc("/home/ada/a.py":1:1)\n{VALID}'
    assert published_reproducer(built, tmp_path, "mlir-opt a.mlir", program, pseudonymize=False).input == program


def test_masked_and_withheld_reproducers_keep_their_verdicts_through_download_and_validate(built, tmp_path):
    programs = [f"// {TOKEN}\n{CRASHING}", CRASHING.replace("]}", f'], a.token = "{TOKEN}"}}')]
    data = built(*(issue(n, body("mlir-opt a.mlir", each)) for n, each in enumerate(programs, 1)), llvm=["21.1.8"])
    assert "a1B2" not in everything(data / "dataset")
    assert "withheld" in load(data).issues["no_reproducer_reason"][1]
    batch.download(data, second := tmp_path / "second")
    assert contents(second / "dataset") == contents(data / "dataset")
    assert batch.validate(["21.1.8", "20.1.8"], second).changed_verdicts == []
    assert load(second).verdicts.fillna("").values.tolist() == [["reproduced", "reproduced"], ["", "reproduced"]]


def test_what_was_run_and_reduced_is_masked_and_a_patch_is_not():
    comment, attribute = "// ada@example.org\n", '#a = "ada@example.org"\n'
    line = "mlir-opt input.mlir --irdl-file=/ada@example.org/a"
    texts = {"stderr": attribute, "ported_input": comment, "run_input": attribute, "run_command": line}
    run = Validation("id", "build", Verdict.STALE, attribute, **texts)
    words = ("mlir-opt", ("--irdl-file=/ada@example.org/a",), line, None, (), None, (), 2, 1)
    reductions = [Reduction("build", text, *words) for text in (comment, attribute)]
    fix = Fix("a" * 40, None, None, "2025-01-01T00:00:00Z", (), (), comment, comment)
    masked = Mask().dossier(Dossier(("a/b", 1), Findings(), [run], Standing(), reductions, [fix]))
    assert "ada@" not in repr((masked.validations, masked.reductions))
    assert [masked.validations[0].ported_input, *(each.input for each in masked.reductions)] == ["// [e-mail]\n"] * 2
    assert "Withheld" in masked.validations[0].run_input
    assert masked.fixes == [fix]


def test_pseudonyms_replace_logins_and_home_folders(built, tmp_path):
    log = "mlir-opt: /home/adele/llvm/mlir/lib/A.cpp:1: void f(): Assertion `x' failed.\nStack dump:\n"
    log += "#0 0x0000000000401000 f() /Users/adele/A.cpp:1:2\n#1 0x0000000000402000 g() C:\\Users\\adele\\A.cpp:1:2"
    prose = "cc @grace-h, see https://github.com/Lovelace1/fork\n\n| CC |\n| --- |\n| @turing7 |\n\n"
    comments = [
        {"user": {"login": "llvmbot"}, "body": "@llvm/issue-subscribers-mlir\n\nAuthor: Adele King (lovelace1)"},
        {"user": {"login": "lovelace1"}, "body": "Thanks @<!-- -->bob. `@main` is at fault."},
        {"user": {"login": "assertion"}, "body": "lovelace1@laptop:~$ ls, says _@grace-h_"},
        {"user": {"login": "github-actions"}, "body": "Labelled."},
    ]
    people = {"user": {"login": "lovelace1"}, "assignees": [{"login": "bob"}], "comments": comments}
    linking = issue(2, "`mlir-opt a.mlir --cse` crashes on https://raw.githubusercontent.com/lovelace1/x/main/a.mlir")
    data = built(issue(1, prose + body("mlir-opt a.mlir", log=log), "Ask @turing7", **people), linking)
    plain = contents(data / "dataset")
    for name in ("out", "again"):
        batch.publish(tmp_path / name, data, pseudonymize=True)
    assert re.findall(r"(?i)lovelace|adele|grace-h|turing7|\bbob\b", everything(tmp_path / "out")) == []
    dataset = load(tmp_path / "out")
    assert dataset.issues["author"][0] == dataset.comments["author"][1] != dataset.comments["author"][2]
    assert f"@{dataset.issues['assignees'][0][0]}. `@main` is" in dataset.comments["body"][1]
    assert dataset.issues["failure_kind"][0] == "assertion"
    assert list(dataset.comments["is_bot"]) == [True, False, False, True]
    assert dataset.manifest.pseudonymized
    assert contents(tmp_path / "again") == contents(tmp_path / "out")
    assert contents(data / "dataset") == plain
    assert batch.download(tmp_path / "out", tmp_path / "second").rows == dataset.manifest.rows


def test_another_store_gives_other_pseudonyms(built, tmp_path):
    for name in "ab":
        batch.publish(tmp_path / f"{name}-out", built(issue(1, "Text"), name=name), pseudonymize=True)
    assert load(tmp_path / "a-out").issues["author"][0] != load(tmp_path / "b-out").issues["author"][0]


def test_an_excluded_issue_is_gone_from_every_file(built, tmp_path, mlir_opt):
    log = "Stack dump:\n#0 0x0000000000401000 mlir::secretive() a.cpp:1:2\nSegmentation fault"
    comments = [{"user": {"login": "bob"}, "body": "secretive"}]
    hidden = issue(987654, body("mlir-opt a.mlir", f"// secretive\n{CRASHING}", log), "secretive", comments=comments)
    data = built(hidden, issue(987655, body("mlir-opt a.mlir", CRASHING)), llvm=[mlir_opt(22)])
    batch.publish(tmp_path / "out", data)
    assert "secretive" in everything(tmp_path / "out")
    (data / "overrides.toml").write_text("[987654]\nexclude = true\n")
    batch.publish(tmp_path / "out", data)
    assert re.findall(r"secretive|\b987654\b", everything(tmp_path / "out")) == []
    assert list(load(tmp_path / "out").validations["number"]) == [987655]


def test_a_login_goes_from_comments_locations_and_paths_that_hold_nothing_else_private(built, tmp_path):
    program = f'// See github.com/adaking/x\n#a = loc("/data/adaking/a.py":1:1)\n{VALID}'
    text = body("mlir-opt a.mlir --irdl-file=/data/adaking/a.irdl", program) + "\ncc @bobby/@carla"
    batch.publish(tmp_path / "out", built(issue(1, text, user={"login": "adaking"})), pseudonymize=True)
    assert re.findall("adaking|bobby|carla", everything(tmp_path / "out")) == []
    assert load(tmp_path / "out").reproducers.input[0].endswith(VALID)
