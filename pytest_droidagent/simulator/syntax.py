"""Parses the part of the shell's language that tasks and agents use."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple


class ShellSyntaxError(Exception):
    pass


class Part(NamedTuple):
    """A piece of a word: literal text, a variable's name, or a script to substitute."""

    value: str | Script
    quoted: bool
    variable: bool = False


Word = list[Part]


@dataclass
class If:
    condition: Script
    then: Script
    otherwise: Script


@dataclass
class For:
    name: str
    words: list[Word]
    body: Script


@dataclass
class Subshell:
    body: Script


@dataclass
class Command:
    words: list[Word] = field(default_factory=list)
    compound: If | For | Subshell | Script | None = None
    #: Each a file descriptor, an operator and a target.
    redirects: list[tuple[int, str, Word]] = field(default_factory=list)


@dataclass
class Pipeline:
    #: What joins it to the one before: ``;``, ``&&`` or ``||``.
    joiner: str
    negated: bool
    commands: list[Command]


Script = list[Pipeline]

_BOUNDARY = r"(?=[\s;&|()<>]|$)"
_CLOSERS = rf"\)|(?:then|elif|else|fi|do|done|\}}){_BOUNDARY}"


def parse(source: str) -> Script:
    parser = _Parser(source)
    try:
        script = parser.script()
    except RecursionError:
        raise ShellSyntaxError("nested too deeply") from None
    if parser.at < len(source):
        raise parser.unexpected()
    return script


class _Parser:
    def __init__(self, source: str) -> None:
        self.source, self.at = source, 0

    def match(self, pattern: str) -> re.Match[str] | None:
        if found := re.compile(pattern, re.DOTALL).match(self.source, self.at):
            self.at = found.end()
        return found

    def token(self, pattern: str) -> re.Match[str] | None:
        self.match(r"(?:[ \t]|\\\n)*(?:#[^\n]*)?")
        return self.match(pattern)

    def keyword(self, name: str) -> bool:
        return bool(self.token(re.escape(name) + ("" if name in "()" else _BOUNDARY)))

    def expect(self, name: str) -> None:
        if not self.keyword(name):
            raise self.unexpected()

    def unexpected(self) -> ShellSyntaxError:
        rest = self.source[self.at :].split()
        return ShellSyntaxError(f"unexpected {rest[0]!r}" if rest else "unexpected EOF")

    def script(self) -> Script:
        script: Script = []
        joiner = ";"
        while True:
            while self.token(r"\n"):
                pass
            if joiner == ";" and self.token(rf"(?=\Z|{_CLOSERS})"):
                return script
            negated, commands = self.keyword("!"), [self.command()]
            while self.token(r"\|(?!\|)\s*"):
                commands.append(self.command())
            script.append(Pipeline(joiner, negated, commands))
            if not (found := self.token(r"&&|\|\||[;&\n]")):
                return script
            joiner = found[0] if len(found[0]) == 2 else ";"

    def until(self, closer: str) -> Script:
        script = self.script()
        self.expect(closer)
        return script

    def command(self) -> Command:
        command = Command(compound=self.compound())
        while True:
            if found := self.token(r"([012])?(>>|>&|>|<)"):
                if not (target := self.word()):
                    raise self.unexpected()
                command.redirects.append((int(found[1] or found[2] != "<"), found[2], target))
            elif command.compound is None and (word := self.word()):
                command.words.append(word)
            elif command == Command():
                raise self.unexpected()
            else:
                return command

    def compound(self) -> If | For | Subshell | Script | None:
        if self.keyword("if"):
            return self.conditional()
        if found := self.token(r"for\s+(\w+)\s+in\b"):
            words = list(iter(self.word, []))
            self.token(r"[;\n]\s*")
            self.expect("do")
            return For(found[1], words, self.until("done"))
        if self.keyword("("):
            return Subshell(self.until(")"))
        return self.until("}") if self.keyword("{") else None

    def conditional(self) -> If:
        condition, then = self.until("then"), self.script()
        if self.keyword("elif"):
            nested = Command(compound=self.conditional())
            return If(condition, then, [Pipeline(";", False, [nested])])
        otherwise = self.script() if self.keyword("else") else []
        self.expect("fi")
        return If(condition, then, otherwise)

    def word(self) -> Word:
        self.token("")
        word = []
        while True:
            if found := self.match(r"'([^']*)'|\\(.)"):
                word.append(Part(found[1] or found[2] or "", True))
            elif self.match('"'):
                word += self.double_quoted()
            elif part := self.expansion(quoted=False):
                word.append(part)
            elif found := self.match(r"[^\s;&|()<>'\"\\$`]+|\$|\\\Z"):
                word.append(Part(found[0], False))
            elif self.match("['`]"):
                raise ShellSyntaxError("no closing quote")
            else:
                return word

    def double_quoted(self) -> Word:
        word = [Part("", True)]
        while not self.match('"'):
            if part := self.expansion(quoted=True):
                word.append(part)
            elif found := self.match(r'\\([$`"\\])|([^"\\$`]+|[\\$])'):
                word.append(Part(found[1] or found[2], True))
            else:
                raise ShellSyntaxError("no closing quote")
        return word

    def expansion(self, *, quoted: bool) -> Part | None:
        if self.match(r"\$\("):
            return Part(self.until(")"), quoted)
        if found := self.match(r"`([^`]*)`"):
            return Part(parse(found[1]), quoted)
        if found := self.match(r"\$(?:\{(\w+)\}|([A-Za-z_]\w*|[\d?$#@*!]))"):
            return Part(found[1] or found[2], quoted, variable=True)
        return None
