"""The lines of a pasted terminal session: prompts, commands that span lines, and what a tool logs."""

import re

from mlirbugs.parse.languages import NEUTRAL, language_of
from mlirbugs.parse.logs.frames import TRACE_MARK
from mlirbugs.syntax.tools import TOOL, may_name_tool

MAX_COMMAND_LINES = 400
MAX_WRAPPED_LINES = 10

PROMPT = re.compile(
    r"""\s*+(?:\(\S{1,40}\)\ )?                                         # a virtual environment
        (?:[$%>❯λ\#+]
          |\[[^\]]{1,100}\]\ ?[$\#%]                                    # [kim@box build]$
          |[\w.-]++@[\w.-]++[^$\#%]{0,200}[$\#%]                        # kim@box:~$
          |PS\ [^>]{1,200}> | [A-Z]:\\[^>]{0,200}>                      # Windows
          |➜\ ++\S++(?:\ git:\(\S+\))?(?:\ ✗)?                          # oh-my-zsh
          |[~/][^\s$\#]{0,200}\ ?[$\#] | \w++-[\d.]++[$\#]              # ~/llvm$, bash-5.1$
        )\ *+(?=[\w./~$"'])(?<![%\#])""",
    re.X,
)
_COMMAND = re.compile(
    rf"""\s*+(?>(?:(?:\w++=\S*+|env|time|sudo|not|--crash|timeout\ \S++|valgrind|gdb|lldb
                   |bazel\ run|--args|--|-q|&)\ ++)*)
         (?:["']?(?:\S*[/\\:])?%?{TOOL}(?:-\d++)?(?:\.exe)?["']?(?:\s++[-—–<|\\/.~$%"']|\s++\S+\.\w|\s*+\\?$)
           |(?:echo|printf)\ ++(?:-\w++\ ++)?["']|cat\ ++[<>\w./~-]\S*+(?:\s*+$|\s*+[<>|]))""",
    re.X,
)
# How LLVM's crash handler, gdb and `-debug` each repeat the command.
_ARGUMENTS = re.compile(r"\s*+(?:(?:Stack dump: )?(?:\d\.\s++)?Program arguments|Starting program|Args): ")
LOG = re.compile(
    rf"""{_ARGUMENTS.pattern.replace(" ", "[ ]")}
        |\s*+(?:{re.escape(TRACE_MARK)}|PLEASE\ submit|Stack\ dump|LLVM\ ERROR|UNREACHABLE|Assertion\ failed
               |Segmentation\ fault|Aborted|==\d++==|=====|(?:error|warning):\ |//\ (?:-----//|\*\*\*)\ IR\ Dump
               |(?:[^\s"/%]|/(?!/))(?:[^\s":]*+:)+?\d++(?::\d++)?:\ |loc\(.{{1,300}}\):\ (?:error|warning)
               |[\w.-]++:\ [^\s:]++:\d++:\ |within\ split\ at\ |JIT\ session\ error)""",
    re.X,
)
CARET = re.compile(r"[\s~]*+\^~*+\s*+$")
_AFTER_ARGUMENTS = re.compile(rf"\s*+(?:{re.escape(TRACE_MARK)}|Stack dump without|1\.\s)")
_CONTINUES = re.compile(r"\s*+(?:--?[a-z][\w-]*+(?:[= ]|$)|\| )")
_QUOTING = re.compile(r"""[^'"\\]++|\\.?|'[^']*+'|"(?>(?:[^"\\]++|\\.)*)"|(['"]).*""", re.S)


def starts_command(line: str) -> bool:
    line = line[:1000]
    if not (may_name_tool(line) or "cat " in line or "echo " in line or "printf " in line):
        return False
    return not NEUTRAL.match(line) and _COMMAND.match(line) is not None


def _open_quote(text: str) -> str:
    """The quote that is still open at the end, if any."""
    return _QUOTING.sub(r"\1", text) if "'" in text or '"' in text else ""


def joined_command(lines: list[str], index: int, first: str, is_code: bool) -> tuple[str, int]:
    """Joins a command that goes on after a backslash, a pipe or an open quote, or with a flag. Returns its end too."""
    parts, quote = [first.rstrip()], _open_quote(first)
    quotes_span_lines = is_code or first.lstrip().startswith(("echo", "printf"))
    for line in lines[index + 1 : index + MAX_COMMAND_LINES]:
        last = parts[-1]
        if quote and quotes_span_lines:
            if LOG.match(line) or starts_command(line):
                break
            parts[-1] = last[:-1] if last.endswith("\\") else last + "\n"
        elif last.endswith(("\\", "|", "&&", " ^", " `")) or _CONTINUES.match(line):
            if LOG.match(line) or language_of(line):
                break
            parts[-1], line = last.rstrip("\\^`") + " ", line.removeprefix("> ")
        else:
            break
        parts.append(line.rstrip())
        quote = _open_quote(quote + line)
    if quote:
        return first.rstrip() + _open_quote(first), index + 1
    return "".join(parts), index + len(parts)


def dumped_arguments(lines: list[str], index: int) -> tuple[str, int]:
    """The command that a log repeats at this line, with the lines that a terminal wrapped it onto, and its end."""
    if not (label := _ARGUMENTS.match(lines[index])):
        return "", index + 1
    text = whole = lines[index][label.end() :]
    for end, line in enumerate(lines[index + 1 : index + 1 + MAX_WRAPPED_LINES], index + 1):
        if _AFTER_ARGUMENTS.match(line):
            return whole, end
        # Only a line that fills the terminal goes on.
        if len(lines[end - 1]) < max(72, len(line) - 8) or not line or LOG.match(line) or language_of(line):
            break
        whole += " " + line if line.startswith("--") else line
    return text, index + 1
