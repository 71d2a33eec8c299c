"""Parses the part of the shell's language that tasks and agents use."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple


class ShellSyntaxError(Exception):
    """The script is not in the language, or uses a part of it that is left out."""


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
    """Either words to run, or one compound command; with its redirections."""

    words: list[Word] = field(default_factory=list)
    compound: If | For | Subshell | Script | None = None
    #: Each a file descriptor, an operator and a target.
    redirects: list[tuple[int, str, Word]] = field(default_factory=list)


@dataclass
class Pipeline:
    """Commands joined by ``|``."""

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
    """Reads by recursive descent. Each method takes what it names, and moves past it."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.at = 0

    def match(self, pattern: str) -> re.Match[str] | None:
        """Take the pattern if it comes next."""
        found = re.compile(pattern, re.DOTALL).match(self.source, self.at)
        if found:
            self.at = found.end()
        return found

    def token(self, pattern: str) -> re.Match[str] | None:
        """Skip blanks and a comment, and then take the pattern if it comes next."""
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
            negated = self.keyword("!")
            commands = [self.command()]
            while self.token(r"\|(?!\|)\s*"):
                commands.append(self.command())
            script.append(Pipeline(joiner, negated, commands))
            found = self.token(r"&&|\|\||[;&\n]")
            if not found:
                return script
            joiner = found[0] if len(found[0]) == 2 else ";"

    def until(self, closer: str) -> Script:
        script = self.script()
        self.expect(closer)
        return script

    def command(self) -> Command:
        command = Command(compound=self.compound())
        while True:
            redirect = self.redirect()
            if redirect:
                command.redirects.append(redirect)
                continue
            word = self.word() if command.compound is None else []
            if not word:
                break
            command.words.append(word)
        if command == Command():
            raise self.unexpected()
        return command

    def redirect(self) -> tuple[int, str, Word] | None:
        found = self.token(r"([012])?(>>|>&|>|<)")
        if not found:
            return None
        descriptor, operator = found.groups()
        if descriptor is None:
            descriptor = 0 if operator == "<" else 1
        target = self.word()
        if not target:
            raise self.unexpected()
        return int(descriptor), operator, target

    def compound(self) -> If | For | Subshell | Script | None:
        if self.keyword("if"):
            return self.conditional()
        found = self.token(r"for\s+(\w+)\s+in\b")
        if found:
            words = list(iter(self.word, []))
            self.token(r"[;\n]\s*")
            self.expect("do")
            return For(found[1], words, self.until("done"))
        if self.keyword("("):
            return Subshell(self.until(")"))
        return self.until("}") if self.keyword("{") else None

    def conditional(self) -> If:
        condition = self.until("then")
        then = self.script()
        if self.keyword("elif"):
            nested = Command(compound=self.conditional())
            return If(condition, then, [Pipeline(";", False, [nested])])
        otherwise = self.script() if self.keyword("else") else []
        self.expect("fi")
        return If(condition, then, otherwise)

    def word(self) -> Word:
        """Take the next word. It is empty if an operator or the end comes first."""
        self.token("")
        word = []
        for parts in iter(self.next_parts, []):
            word += parts
        return word

    def next_parts(self) -> list[Part]:
        """Take one quoted or unquoted stretch of a word."""
        found = self.match(r"'([^']*)'|\\(.)")
        if found:
            return [Part(found[1] or found[2] or "", quoted=True)]
        if self.match('"'):
            return self.double_quoted()
        expansion = self.expansion(quoted=False)
        if expansion:
            return [expansion]
        found = self.match(r"[^\s;&|()<>'\"\\$`]+|\$|\\\Z")
        if found:
            return [Part(found[0], quoted=False)]
        if self.match("['`]"):
            raise ShellSyntaxError("no closing quote")
        return []

    def double_quoted(self) -> list[Part]:
        parts = [Part("", quoted=True)]
        while not self.match('"'):
            parts.append(self.expansion(quoted=True) or self.quoted_text())
        return parts

    def quoted_text(self) -> Part:
        found = self.match(r'\\([$`"\\])|([^"\\$`]+|[\\$])')
        if not found:
            raise ShellSyntaxError("no closing quote")
        return Part(found[1] or found[2], quoted=True)

    def expansion(self, *, quoted: bool) -> Part | None:
        """Take a command substitution or a variable, if one comes next."""
        if self.match(r"\$\("):
            return Part(self.until(")"), quoted)
        found = self.match(r"`([^`]*)`")
        if found:
            return Part(parse(found[1]), quoted)
        found = self.match(r"\$(?:\{(\w+)\}|([A-Za-z_]\w*|[\d?$#@*!]))")
        if found:
            return Part(found[1] or found[2], quoted, variable=True)
        return None
