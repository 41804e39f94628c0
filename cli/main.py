"""The entry point: exit 0 is success, 1 a failure, 2 a wrong call."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence

from mlirbugs.cli.arguments import make_parser
from mlirbugs.core.errors import MlirbugsError, UsageError


class _WithoutPandas:
    """pyarrow loads pandas and NumPy if it can, which takes longer than building a small dataset."""

    def find_spec(self, name: str, *_: object) -> None:
        if name in ("numpy", "pandas"):
            raise ModuleNotFoundError(name=name)


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:  # the process is ours
        gc.set_threshold(100_000)  # imports and records make few cycles to look for
        atexit.register(gc.freeze)
    words = list(sys.argv[1:] if argv is None else argv)
    parser = make_parser(words)
    # argparse would give a tool's flags to the list of paths before them.
    takes_flags = words[:1] in (["check"], ["reduce"])
    end = words.index("--") if takes_flags and "--" in words else len(words)
    arguments, unknown = parser.parse_known_args(words[:end])
    if unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}" + "; mlir-opt's flags go after `--`" * takes_flags)
    arguments.tool_flags = words[end + 1 :]
    if arguments.version:
        from importlib.metadata import version

        print(f"mlirbugs {version('mlirbugs')}")
        return 0
    if not arguments.command:
        parser.error("give a COMMAND; `mlirbugs --help` lists them")
    if argv is None and arguments.command in ("run", "build", "validate") and "scheduler" not in arguments:
        sys.meta_path.insert(0, _WithoutPandas())

    # Not needed for `--help`.
    from mlirbugs.cli.terminal import print_result, printable, start_logging

    start_logging(arguments.quiet)
    try:
        result = arguments.action.call(arguments)
        print_result(
            arguments.action.as_json(result) if arguments.json else arguments.action.as_lines(result), arguments.json
        )
        return int(arguments.action.fails(arguments, result))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails again
        return 1
    except (MlirbugsError, OSError) as error:
        print(f"mlirbugs: error: {printable(str(error))}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        print("mlirbugs: interrupted; the same command resumes", file=sys.stderr)
        return 130
