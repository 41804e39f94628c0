"""Reads one shell command into the stages of a pipe."""

import re
import shlex
from collections.abc import Iterator
from enum import IntEnum
from itertools import pairwise, takewhile

from msgspec.structs import replace

from mlirbugs.parse.languages import Language, Source, language_for, source_read
from mlirbugs.syntax.command import Command, Stage
from mlirbugs.syntax.flags import FLAGS, Trait, flag_name, takes_next_word
from mlirbugs.syntax.tools import Work, base_name, tool_name, tool_of


class Certainty(IntEnum):
    """How surely this is what the reporter ran."""

    DUMP = 0  # sure, but it ranks behind a stated command
    MENTION = 1  # flags in a sentence
    PARTIAL = 2  # a command in a sentence, without its input
    STATED = 3


class WrittenCommand(Command, frozen=True):
    """With what the text around it says."""

    certainty: Certainty
    input_file: str | None = None
    output_file: str | None = None
    inline_input: str | None = None
    source: Source | None = None  # what it reads, where that is no program of ours
    cue: str = "a command line"
    text: str = ""

    @property
    def language(self) -> Language | Source:
        return self.source or language_for(self)


_PLACEHOLDER = r"<[\w./ -]{1,40}>(?:\.mlir)?(?!\S)"
_TOKEN = re.compile(
    rf"""\s*+(?:(?P<word>{_PLACEHOLDER})|(?P<operator>\d?>&\d|&>>?|\d?>>?|<<<|<<-?|<|\|[|&]?|&&|;|&)
         |(?P<quoted>(?>(?:[^\s'"\\|;&<>]++|\\.|'[^']*+'|"(?>(?:[^"\\]++|\\.)*)")+)))""",
    re.X | re.S,
)
_TYPOGRAPHY = str.maketrans({"“": '"', "”": '"', "„": '"', "‘": "'", "’": "'", "‑": "-", "−": "-", "‐": "-"})
_TYPOGRAPHY |= str.maketrans({"，": ", ", "。": ". ", "：": ": "})
_LONG_DASH = re.compile(r"(?<!\S)(?:[—–]-?|-[—–])(?=\w)")
_FILE = re.compile(
    rf"-|%[st]\S*|{_PLACEHOLDER}|\$\S+|[^=(){{}}]*\.(?:mlir|mlirbc|ll|td|txt|pdll|fir|sv|v|bc|ir|spv|in|tmp|out|log)|[.~]*[/\\][^=]*"
)
_VARIABLE = re.compile(r"\$(?:\w++|\{\w++(?:\[[@*]\])?\}|[@*])")
_DUMPED_WORD = re.compile(r'"((?>(?:[^"\\]|\\.)*))"|(\S+)')
_QUOTING = re.compile(r"['\"\\]")
_NAME = re.compile(r"\w[\w.+-]*+")
_FLAG = re.compile(r"--?[A-Za-z]")
# Words that people leave between a tool and its flags.
_FILLERS = frozenset({"--", "with", "the", "using", "on", "option", "options", "flag", "flags", "pass", "and"})
# Stages that only check or show the output.
_VIEWERS = frozenset(
    {"FileCheck", "filecheck", "tee", "less", "more", "head", "tail", "grep", "cat", "wc", "c++filt", "diff", "sort"}
    | {"uniq", "md5sum", "sha1sum", "sha256sum"}
)
_DO_NO_WORK = frozenset(name for name, traits in FLAGS.items() if Trait.DOES_NO_WORK in traits)
_STAGE_ENDS = frozenset({"|", "|&"})
_COMMAND_ENDS = frozenset({";", "&&", "||", "&"})


class _Word(str):
    """A word after unquoting; operators are plain strings."""


def repair_typography(text: str) -> str:
    return text if text.isascii() else _LONG_DASH.sub("--", text.translate(_TYPOGRAPHY))


def _tokens(text: str) -> Iterator[str]:
    position = 0
    while match := _TOKEN.match(text, position):
        position = match.end()
        word = match["word"] or match["quoted"]
        if word is None:
            yield match["operator"]
        elif word.startswith("#") or word == "//":
            return
        elif not _QUOTING.search(word):
            yield _Word(word)
        elif "'" in word or '"' in word:
            yield _Word("".join(shlex.split(word)))
        elif re.search(r"\\\w", word) and not word.startswith("-"):
            yield _Word(word.replace("\\", "/"))  # a Windows path
        elif word := re.sub(r"\\(.)", r"\1", word).strip():
            yield _Word(word)


def _split(tokens: list[str], separators: frozenset[str]) -> list[list[str]]:
    groups: list[list[str]] = [[]]
    for token in tokens:
        if token in separators and not isinstance(token, _Word):
            groups.append([])
        else:
            groups[-1].append(token)
    return [group for group in groups if group]


def read_commands(text: str, in_sentence: bool = False) -> list[WrittenCommand]:
    """Reads a command line. In a sentence, the command ends at the first ordinary word."""
    tokens = _tokens(repair_typography(text))
    words = _until_prose(tokens) if in_sentence else list(tokens)
    pipes = (_read_pipe(part) for part in _split(words, _COMMAND_ENDS))
    return [replace(command, text=text) for command in pipes if command]


def read_dump(text: str) -> WrittenCommand | None:
    """Reads what follows `Program arguments:`. LLVM quotes only arguments with spaces, and old releases none."""
    unquoted = [quoted or bare for quoted, bare in _DUMPED_WORD.findall(text)] if '"' in text else text.split()
    words: list[str] = list(map(_Word, unquoted))
    # The program's path may hold spaces.
    if any(map(_is_program, takewhile(lambda word: word[:1] != "-", words[:4]))):
        command = _read_pipe(words)
    else:
        command = _unfamiliar_tool(words)
    return command and replace(command, certainty=Certainty.DUMP, output_file=None, cue="the crash dump", text=text)


def _unfamiliar_tool(words: list[str]) -> WrittenCommand | None:
    """A program that has LLVM's crash handler and is given a file of MLIR is an MLIR tool, whatever its name."""
    arguments, file, _ = _read_arguments([str(word) for word in words[1:]])
    name = tool_name(words[0]) if words else ""
    if file and file.endswith(".mlir") and _NAME.fullmatch(name) and tool_of(name).work is Work.UNKNOWN:
        return WrittenCommand((Stage(name, tuple(arguments)),), Certainty.DUMP, base_name(file))
    return None


def _until_prose(tokens: Iterator[str]) -> list[str]:
    kept: list[str] = []
    for token in tokens:
        if not isinstance(token, _Word):
            if token in _COMMAND_ENDS:
                break
            kept.append(token)
            continue
        word = token.rstrip(".,:!?")
        while word.endswith(")") and word.count(")") > word.count("(") and len(token) - len(word) < 5:
            word = word[:-1].rstrip(".,:")
        takes_value = (
            not kept or not isinstance(kept[-1], _Word) or takes_next_word(kept[-1]) or kept[-1] in ("-o", "--o")
        )
        if takes_value or "timeout" in kept[-2:] or _FLAG.match(word) or (word != "-" and _FILE.fullmatch(word)):
            kept.append(_Word(word))
        elif word not in _FILLERS:
            break
        if word != token:
            break
    return kept


def _read_pipe(tokens: list[str]) -> WrittenCommand | None:
    stages: list[Stage] = []
    input_file = output_file = inline_input = None
    for words in _split(tokens, _STAGE_ENDS):
        words, redirections = _without_redirections(words)
        if not stages and words[:1] in (["echo"], ["printf"]):
            inline_input = " ".join(word for word in words[1:] if not re.fullmatch(r"-[en]+|%s(\\n)?", word))
            if words[0] == "printf" or "-e" in words:
                inline_input = inline_input.replace("\\n", "\n")
            if ">" in redirections:
                return WrittenCommand((), Certainty.STATED, output_file=redirections[">"], inline_input=inline_input)
            continue
        if not stages and words[:1] == ["cat"]:
            input_file = next(iter(words[1:]), None)
            continue
        # Skips wrappers such as `timeout 5`, `gdb --args` and `VAR=1`.
        start = next((index for index, word in enumerate(words) if _is_program(word)), 0 if stages else None)
        if start is None or not words or tool_name(words[start]) in _VIEWERS:
            break
        if _hides_flags(words[start + 1 :]):
            return None
        arguments, source, output_file = _read_arguments(words[start + 1 :])
        output_file = output_file or redirections.get(">")
        if not stages:
            input_file = source or redirections.get("<") or input_file
            inline_input = redirections.get("<<<", inline_input)
        stages.append(Stage(tool_name(words[start]), tuple(arguments)))
    if not stages or not _DO_NO_WORK.isdisjoint([flag_name(word) for word in stages[0].args if word[:1] == "-"]):
        return None
    certainty = Certainty.STATED if input_file or inline_input else Certainty.PARTIAL
    return WrittenCommand(
        tuple(stages),
        certainty,
        input_file and base_name(input_file),
        output_file and base_name(output_file),
        inline_input,
        source_read(input_file, stages[0].args),
    )


def _is_program(word: str) -> bool:
    return not word.startswith("-") and "=" not in word and tool_of(tool_name(word)).leads


def _hides_flags(words: list[str]) -> bool:
    """Whether a variable stands for the pipeline, or beside the input. Without it, this would be another command."""
    if "$" not in "".join(words):
        return False
    pairs = [(before.lstrip("-"), word) for before, word in pairwise(["", *words])]
    if any("$" in word and "pass-pipeline" in (before, flag_name(word)) for before, word in pairs):
        return True
    free = [word for before, word in pairs if before != "o" and not takes_next_word(before)]
    files = [word for word in free if _FILE.fullmatch(word) and (word == "-" or not word.startswith("-"))]
    return len(files) > 1 and any(map(_VARIABLE.fullmatch, files))


def _without_redirections(tokens: list[str]) -> tuple[list[str], dict[str, str]]:
    words: list[str] = []
    redirections: dict[str, str] = {}
    remaining = iter(tokens)
    for token in remaining:
        if isinstance(token, _Word):
            words.append(str(token))
        elif ">&" not in token:
            redirections[token.removeprefix("1")] = str(next(remaining, ""))
    return words, redirections


def _option_values(words: list[str]) -> set[str]:
    """The words between a flag and the next flag or the input. Where no file is named, one of them may be the input."""
    values = {
        word
        for before, word, after in zip(words, words[1:], [*words[2:], ""], strict=False)
        if word[:1] != "-" and word not in _FILLERS and _FLAG.match(before)
        if _FLAG.match(after) or _FILE.fullmatch(after)
    }
    return values if values and any(map(_FILE.fullmatch, words)) else set()


def _read_arguments(words: list[str]) -> tuple[list[str], str | None, str | None]:
    """Returns the arguments, the input path and the output path."""
    arguments: list[list[str]] = []
    source = output = None
    open_brackets = 0
    remaining = iter(takewhile(lambda word: word != "...", words))
    values = _option_values(words)
    for word in remaining:
        if open_brackets > 0 and not word.startswith("--"):
            arguments[-1].append(word)  # a pipeline whose quotes were lost
        elif word in ("-o", "--o"):
            output = next(remaining, None)
        elif word.startswith(("-o=", "--o=")):
            output = word.partition("=")[2]
        elif word == "--":
            continue
        elif word.startswith("-") and word != "-":
            arguments.append([word])
            open_brackets = 0
            if takes_next_word(word) and (word := next(remaining, "")):
                arguments.append([word])
        elif _FILE.fullmatch(word):
            source = source or word
        elif arguments and "=" in arguments[-1][0] and (source or "=" in word or "-" in word):
            arguments[-1].append(word)  # pass options whose quotes were lost
        elif arguments and ("=" in word or word.isdigit() or word in values):
            arguments.append([word])
        elif word not in _FILLERS:
            source = source or word
        if arguments and arguments[-1][-1] == word and (open_brackets or "(" in word or "{" in word):
            open_brackets += word.count("(") + word.count("{") - word.count(")") - word.count("}")
    return [" ".join(parts) for parts in arguments], source, output
