"""Finds the programs, commands and outputs in a text, wherever they stand and however they are mixed."""

import re

from msgspec import Struct
from msgspec.structs import replace

from mlirbugs.parse.languages import (
    NEUTRAL,
    OPERATION,
    Language,
    Source,
    language_in,
    language_of,
    open_brackets,
    source_in,
    source_read,
)
from mlirbugs.parse.prose.markup import Block, blocks, dedented
from mlirbugs.parse.prose.mentions import clauses, commands_in_sentence, heading_commands
from mlirbugs.parse.shell.embedded import embedded_commands
from mlirbugs.parse.shell.pipes import Certainty, WrittenCommand, read_commands, read_dump
from mlirbugs.parse.shell.sessions import CARET, LOG, PROMPT, dumped_arguments, joined_command, starts_command
from mlirbugs.parse.shell.variables import Variables
from mlirbugs.syntax.tools import base_name, may_name_tool


class Piece(Struct):
    """One of: a program, a command, a log, or other text that is set as code."""

    lead: str  # the prose just before it
    text: str = ""
    language: Language | None = None
    source: Source | None = None  # of code in a language that is not read
    command: WrittenCommand | None = None
    file: str | None = None  # the name under which a session shows or writes the program
    is_log: bool = False
    is_printed: bool = False  # it follows a command or a log in the same block
    is_doubtful: bool = False  # a program only where the text has no better one


_HEREDOC = re.compile(r"(?<!<)<<-? *['\"\\]?(\w+)['\"]?")
_CONTINUED_OP = re.compile(
    r"\s*+(?:[{}()\[\]:=%^<]|->|#-\}|(?:attributes|ins|outs|return|let|class|loc|else)\b|[a-z_]+\.[a-z_]+\b[^.]*$|![0-9a-z])"
)
_LABEL = re.compile(r"[A-Z][\w ,'()`.-]*+[:.]?\s*$|[\w./-]+\.mlir:?\s*$|[a-z][a-z ]*+:\s*$|#+ |-{3,}\s*$")
# A comment or an arrow that parts an input from its output in one block.
_OUTPUT_LABEL = re.compile(
    r"""(?://[\ =*-]*+(?:after|output|result|actual|expected|becomes|produces|gives)(?:[\ `'].{0,60}:|\ \w++)?[\ :=*-]*+
          |(?://)?\ *+(?P<arrow>[=-]{1,9}>))\s*+$""",
    re.X | re.I,
)
_PLAINLY_CODE = re.compile(
    r"$| *+(?:%\w[\w.$-]*+(?: =|[:,])|\^bb|(?:\}|return)(?:$| [%:{])|(?:func\.func|module) [@{])"
)
_NEVER_CODE = re.compile(r"\$(?: |$)|[\w.-]++@[\w.-]++:|</|\^[CD]$|- [A-Z]")
_SENTENCE = re.compile(r"[A-Z][a-z]*+(?:[,:]? [A-Za-z`]|:$)|\*\*|#++ [A-Z]|`")
_MLIR_TAGS = ("", "mlir", "milr", "llvm", "text", "txt", "plain", "console", "shell", "bash", "sh")
_NAMES_AN_INPUT = re.compile(r"(?i)\W*+(?:[\w./-]++(?<=\.mlir)|input(?: ir)?|test ?case)\W*$")


def find_pieces(text: str) -> list[Piece]:
    scanner = _Scanner(Variables(text))
    for block in blocks(text):
        scanner.scan(block)
    return scanner.pieces


class _Scanner:
    def __init__(self, variables: Variables) -> None:
        self._variables = variables
        self.pieces: list[Piece] = []
        self._prose: list[str] = []

    def scan(self, block: Block) -> None:
        self._block, self._lines = block, block.text.split("\n")
        self._printed = False
        self._shown_file: str | None = None
        self._other: list[str] = []
        index = 0
        while index < len(self._lines):
            index = self._read_line(index)
        self._flush_other()

    def _add(self, piece: Piece) -> None:
        self._flush_other()
        self.pieces.append(piece)
        self._prose = []

    def _lead(self) -> str:
        return "\n".join(self._prose[-3:])

    def _flush_other(self) -> None:
        other, self._other = "\n".join(self._other).strip("\n"), []
        if not other.strip():
            return
        label = self._prose[-1] if self._prose else ""
        source = source_in(other, "" if self._printed else self._block.tag)
        # An input that crashes the parser need not look like a program.
        is_named = (self._shown_file or "").endswith(".mlir") or _NAMES_AN_INPUT.match(label)
        if is_named and not (self._printed or source) and self._block.tag in _MLIR_TAGS:
            self.pieces.append(Piece(self._lead(), other + "\n", Language.MLIR, is_doubtful=True))
        else:
            self.pieces.append(Piece(self._lead(), other, source=source, is_printed=self._printed))
        self._prose = [last] if _LABEL.match(last := other.rpartition("\n")[2][:300]) else []

    def _read_line(self, index: int) -> int:
        """Takes what starts at this line, and returns the next line to read."""
        line, is_code = self._lines[index], self._block.is_code
        if not line.strip():
            self._printed = self._printed and is_code
            return index + 1
        if LOG.match(line):
            return self._read_log(index)
        if not is_code and _SENTENCE.match(line) and not language_of(line):
            self._read_sentence(line)
            return index + 1
        typed = self._variables.expanded(line) if line.lstrip().startswith(("$", '"$')) else line
        prompt = PROMPT.match(typed)
        rest = typed[prompt.end() :] if prompt else typed
        is_heading = prompt and not is_code and "#" in prompt[0] and "@" not in prompt[0]
        if not is_heading and starts_command(rest):
            return self._read_command(index, rest)
        if is_code and self.pieces and self.pieces[-1].language and (label := _OUTPUT_LABEL.match(line)):
            self._prose = ["becomes" if label["arrow"] else line]
            return index + 1
        start = self._first_telling_line(index)
        if index == 0 and start == len(self._lines) and self._block.tag in ("mlir", "llvm"):
            self._add(Piece(self._lead(), self._block.text + "\n", Language.MLIR, is_doubtful=True))  # comments alone
            return start
        if start > index and is_code:
            for command in heading_commands(self._lines[index:start]):
                self._add(Piece(self._lead(), command=command))
        if language := self._language_at(start):
            return self._read_program(index, start, language)
        if is_code and not (prompt or may_name_tool(line)):
            self._other += self._lines[index : max(start, index + 1)]
        else:
            self._read_sentence(line)
        return max(start, index + 1)

    def _first_telling_line(self, index: int) -> int:
        lines = self._lines
        while index < len(lines) and NEUTRAL.match(lines[index]) and "IR Dump" not in lines[index]:
            index += 1
        return index

    def _language_at(self, index: int) -> Language | None:
        if index == len(self._lines):
            return None
        language = language_of(line := self._lines[index])
        is_operation = not (language or self._other or self._printed) and OPERATION.match(line)
        if not (language or is_operation) or LOG.match(line):
            return None
        if language:
            return language
        # Python looks like this too, so the tag or the next line must agree.
        following = "".join(self._lines[index + 1 : index + 2])
        return Language.MLIR if self._block.tag == "mlir" or language_of(following) is Language.MLIR else None

    def _read_sentence(self, line: str) -> None:
        for clause in clauses(line) if may_name_tool(line) else ():
            for command in commands_in_sentence(clause):
                self._flush_other()
                if command.inline_input and language_in(command.inline_input):
                    self._add_command(command, self._lead(), command.inline_input)
                else:
                    self.pieces.append(Piece(f"{self._lead()}\n{clause[:1000]}", command=command))
        for span in line.split("`", 20)[1::2] if "{" in line or "@" in line else ():
            is_whole = span == line.strip(" `") or "}" in span or (".func " in span and "(" in span)
            if is_whole and language_of(span) is Language.MLIR and not open_brackets(span):
                self.pieces.append(Piece(self._lead(), span + "\n", Language.MLIR, is_doubtful=True))
        self._prose.append(line[-1000:])

    def _read_log(self, index: int) -> int:
        self._add(Piece(self._lead(), self._lines[index], is_log=True))
        self._printed = True
        arguments, end = dumped_arguments(self._lines, index)
        if arguments and (command := read_dump(arguments)):
            self._add(Piece("", command=command))
        echoes_input = end + 1 < len(self._lines) and CARET.match(self._lines[end + 1])
        return end + 2 if echoes_input else end

    def _read_command(self, index: int, first_line: str) -> int:
        is_code = self._block.is_code
        text, end = joined_command(self._lines, index, first_line, is_code)
        self._flush_other()
        lead, document = self._lead(), None
        if (heredoc := _HEREDOC.search(text)) and end < len(self._lines) and not LOG.match(self._lines[end]):
            ends = (at for at in range(end, len(self._lines)) if self._lines[at].strip(" >") == heredoc[1])
            stop = next(ends, len(self._lines))
            typed = self._lines[end:stop]
            is_prompted = all(line.startswith(">") for line in typed)
            document, end = dedented("\n".join(line[is_prompted:] for line in typed)), stop + 1
        is_set_apart = is_code or first_line != self._lines[index] or "\n" in text
        in_sentence = not is_set_apart and not text.lstrip().startswith(("echo", "cat"))
        commands = read_commands(self._variables.expanded(text), in_sentence)
        name = None if commands else re.search(r"\bcat\b[^|]{0,200}?([\w./~-]{1,200}\.\w+)", text[:1000])
        self._shown_file = name and base_name(name[1])
        self._printed = bool(commands)
        if document and not commands:
            self._add(_typed_program(lead, document, self._shown_file))
            self._shown_file = None
        for command in commands:
            self._add_command(command, lead, command.inline_input or document)
            document = None
        return end

    def _add_command(self, command: WrittenCommand, lead: str, program: str | None) -> None:
        """`program` is what the command line itself gives as the input."""
        if program:
            file = (not command.stages and command.output_file) or "-"
            self._add(piece := _typed_program(lead, program.strip("\n"), file))
            command = replace(command, certainty=Certainty.STATED, input_file="-", source=piece.source)
        if not command.stages:
            return
        if command.input_file or command.first.args:
            self._add(
                Piece(lead, command=replace(command, certainty=Certainty.STATED) if self._block.is_code else command)
            )
        elif self._block.is_code:
            # A debugger takes the arguments later.
            self._add(Piece(lead, command=replace(command, certainty=Certainty.MENTION)))

    def _read_program(self, index: int, start: int, language: Language) -> int:
        end = self._end_of_program(start, language)
        head = self._lines[index:start]
        # A semicolon opens a comment in LLVM IR, but not in MLIR, which no tool would read with it.
        if language is Language.MLIR and (notes := [line for line in head if line.lstrip().startswith(";")]):
            head = [line for line in head if not line.lstrip().startswith(";")]
            self.pieces += [Piece(self._lead(), command=each) for each in embedded_commands("\n".join(notes), [])]
        text = dedented("\n".join(head + self._lines[start:end])) + "\n"
        file, self._shown_file = self._shown_file, None
        self._flush_other()
        is_fragment = not self._block.is_code and end - start == 1 and not text.rstrip().endswith("}")
        self._add(Piece(self._lead(), text, language, file=file, is_printed=self._printed, is_doubtful=is_fragment))
        return end

    def _end_of_program(self, start: int, language: Language) -> int:
        depth, counted = 0, start
        for index in range(start + 1, len(self._lines)):
            if _PLAINLY_CODE.match(line := self._lines[index]):
                continue
            depth, counted = depth + open_brackets("\n".join(self._lines[counted:index])), index
            if _is_foreign(line, language) or (depth <= 0 and self._ends_program(line)):
                return index
        return len(self._lines)

    def _ends_program(self, line: str) -> bool:
        if self._block.is_code and _OUTPUT_LABEL.match(line):
            return True
        if NEUTRAL.match(line) or language_of(line):
            return False
        if PROMPT.match(line) or starts_command(line):
            return True
        if not self._block.is_code:
            return not _CONTINUED_OP.match(line[:300])
        return bool(_LABEL.match(line[:300]) or commands_in_sentence(line))


def _typed_program(lead: str, text: str, file: str | None) -> Piece:
    """What `echo` or a heredoc writes is a program, even where it doesn't look like one."""
    language = language_in(text)
    source = None if language else source_in(text) or source_read(file, ())
    return Piece(lead, text + "\n", None if source else language or Language.MLIR, source, file=file)


def _is_foreign(line: str, language: Language) -> bool:
    """Such a line ends a program even where its brackets are still open. TableGen has sentences in its own text."""
    return bool(LOG.match(line) or _NEVER_CODE.match(line) or (language is Language.MLIR and _SENTENCE.match(line)))
