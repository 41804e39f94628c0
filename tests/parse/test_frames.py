import pytest

from mlirbugs.core.findings import Frame
from mlirbugs.parse.logs.frames import FORMATS, TRACE_MARK, split_traces
from mlirbugs.parse.logs.symbols import short_name


@pytest.mark.parametrize("form", FORMATS, ids=lambda form: form.name)
def test_each_format_is_the_first_to_match_its_example(form):
    assert next(each for each in FORMATS if each.pattern.match(form.example)) is form
    ((frame,),), rest = split_traces(f"#1 is the issue\n{form.example}")
    assert short_name(frame.function) == "mlir::f"
    assert rest == f"#1 is the issue\n{TRACE_MARK}"


@pytest.mark.parametrize(
    ("line", "frame"),
    [
        (" #4 0x1f f(int) const /s/F.cpp:12:3", Frame(4, "0x1f", "f(int) const", None, None, "/s/F.cpp", 12, 3)),
        ("#14 0x1f f(int) F.cpp:0:0", Frame(14, "0x1f", "f(int)", None, None, "F.cpp")),
        (" #4 0x1f (/lib/libc.so.6+0x42)", Frame(4, "0x1f", None, "/lib/libc.so.6", "0x42")),
        ("  #4 0x1f in f() (opt+0x42) (BuildId: 8d3f)", Frame(4, "0x1f", "f()", "opt", "0x42")),
        (r" #4 0x1f f C:\s\F.cpp:12:0", Frame(4, "0x1f", "f", None, None, r"C:\s\F.cpp", 12)),
        ("#4  0x1f in f (x=1) at F.cpp:12", Frame(4, "0x1f", "f", None, None, "F.cpp", 12)),
        ("#4  0x1f in ?? () from /lib/libc.so.6", Frame(4, "0x1f", None, "/lib/libc.so.6")),
        ("4  libc.so.6 0x00007f4d218ba729", Frame(4, "0x00007f4d218ba729", None, "libc.so.6")),
        ("/lib/libc.so.6(+0x42)[0x1f]", Frame(0, "0x1f", None, "/lib/libc.so.6", "0x42")),
        ("frame #4: 0x1f opt`f(x=1) at F.cpp:12:3 [opt]", Frame(4, "0x1f", "f(x=1)", "opt", None, "F.cpp", 12, 3)),
        ("==7==    at 0x1f: main (in /b/opt)", Frame(0, "0x1f", "main", "/b/opt")),
        ("    #4 f() /s/F.cpp:12:3 (opt+0x42)", Frame(4, None, "f()", "opt", "0x42", "/s/F.cpp", 12, 3)),
    ],
)
def test_the_fields_of_a_frame(line, frame):
    assert split_traces(line)[0] == ((frame,),)


@pytest.mark.parametrize(
    "line",
    [
        "#1 = affine_map<(d0) -> (d0)>",
        "%0 = arith.constant 0x7fc00000 : f32",
        "#1 and #2 (see above) are related",
        "1 = 0x00000000ffffffff",
        "I ran mlir-opt.exe! It crashed.",
    ],
)
def test_other_lines_are_no_frames(line):
    assert split_traces(line) == ((), line)


def test_a_trace_ends_where_the_numbers_start_again():
    traces, _ = split_traces("#0 0x1 a\n#1 0x2 b\nfreed here:\n#0 0x3 c")
    assert [[frame.function for frame in trace] for trace in traces] == [["a", "b"], ["c"]]
