"""Runs shell scripts on the phone. Nothing runs on the host."""

from __future__ import annotations

import fnmatch
import glob
import itertools
import posixpath
import re
from copy import copy
from dataclasses import dataclass, field, replace

from . import syntax
from .commands.call import Call, Failure, reachable
from .phone import Phone
from .streams import Terminal

#: The programs that call a system service. A request's time covers the first; others add theirs.
_SERVICE_CLIENTS = ("am", "cmd", "content", "dumpsys", "input", "monkey", "pm", "settings", "svc")


@dataclass
class Streams:
    stdin: bytes = b""
    stdout: bytearray = field(default_factory=bytearray)
    stderr: bytearray = field(default_factory=bytearray)


class _Exit(Exception):
    pass


class Shell:
    def __init__(self, phone: Phone, terminal: Terminal | None = None) -> None:
        self.phone = phone
        self.terminal = terminal
        self.cwd = "/"
        self.status = 0
        self.variables = {"EXTERNAL_STORAGE": "/sdcard", "TMPDIR": "/data/local/tmp"}
        self._service_calls = itertools.count()

    def run(self, source: str, streams: Streams) -> int:
        try:
            self._script(syntax.parse(source), streams)
        except syntax.ShellSyntaxError as error:
            streams.stderr += f"/system/bin/sh: syntax error: {error}\n".encode()
            return 1
        except _Exit:
            pass
        return self.status

    def _script(self, script: syntax.Script, streams: Streams) -> int:
        for pipeline in script:
            if pipeline.joiner == ("&&" if self.status else "||"):
                continue
            stdin = streams.stdin
            for command in pipeline.commands[:-1]:
                self._command(command, piped := Streams(stdin, stderr=streams.stderr))
                stdin = bytes(piped.stdout)
            status = self._command(pipeline.commands[-1], replace(streams, stdin=stdin))
            self.status = int(not status) if pipeline.negated else status
        return self.status if script else 0

    def _apart(self, script: syntax.Script, streams: Streams) -> int:
        """Run in a copy of this shell, whose ``cd``, variables and ``exit`` stay its own."""
        child = copy(self)
        child.variables = dict(self.variables)
        try:
            return child._script(script, streams)
        except _Exit:
            return child.status

    def _command(self, command: syntax.Command, outer: Streams) -> int:
        streams = replace(outer)
        try:
            opened = self._redirect(command, streams)
        except OSError as error:
            outer.stderr += f"/system/bin/sh: {error.filename}: {error.strerror}\n".encode()
            return 1
        status = 0
        match command.compound:
            case syntax.If(condition, then, otherwise):
                failed = self._script(condition, streams)
                status = self._script(otherwise if failed else then, streams)
            case syntax.For(name, words, body):
                for value in self._expand(words, streams):
                    self.variables[name] = value
                    status = self._script(body, streams)
            case syntax.Subshell(body):
                status = self._apart(body, streams)
            case list(script):
                status = self._script(script, streams)
            case _:
                status = self._simple(command.words, streams)
        with self.phone.lock:
            for path, content in opened:
                self.phone.files.write(path, bytes(content), parents=True)
        return status

    def _redirect(self, command: syntax.Command, streams: Streams) -> list[tuple[str, bytearray]]:
        """Point ``streams`` at their targets, and give the files that are to be written."""
        files, opened = self.phone.files, []
        for descriptor, operator, word in command.redirects:
            target, sink = self._text(word, streams), bytearray()
            path = posixpath.join(self.cwd, target)
            if operator == ">&":
                sink = streams.stdout if target == "1" else streams.stderr
            elif operator == "<":
                streams.stdin = files.read(reachable(self.phone, path))
                continue
            elif path != "/dev/null":
                with self.phone.lock:
                    reachable(self.phone, path, write=True)
                    if operator == ">>" and files.get(path):
                        sink += files.read(path)
                    files.write(path, bytes(sink))
                opened.append((path, sink))
            setattr(streams, "stdout" if descriptor == 1 else "stderr", sink)
        return opened

    def _simple(self, words: list[syntax.Word], streams: Streams) -> int:
        while words and not words[0][0].quoted and re.match(r"\w+=", str(words[0][0].value)):
            name, _, value = self._text(words[0], streams).partition("=")
            self.variables[name], words = value, words[1:]
        match self._expand(words, streams):
            case []:
                return 0
            case ["export", *pairs]:
                self.variables |= dict(pair.split("=", 1) for pair in pairs if "=" in pair)
                return 0
            case ["exit", *code]:
                self.status = int(code[0]) % 256 if code and code[0].isdecimal() else self.status
                raise _Exit
            case ["cd", folder] if self.phone.files.is_dir(posixpath.join(self.cwd, folder)):
                self.cwd = posixpath.normpath(posixpath.join(self.cwd, folder))
                return 0
            case ["cd", *folder]:
                streams.stderr += f"cd: {''.join(folder)}: No such file or directory\n".encode()
                return 2
            case ["sh", "-c", source, *_]:
                return Shell(self.phone, self.terminal).run(source, streams)
            case ["exec", *arguments] if arguments:
                self.status = self._program(arguments, streams)
                raise _Exit
            case ["sleep", seconds] if re.fullmatch(r"\d*\.?\d+", seconds):
                self.phone.wait(float(seconds))
                return 0
            case arguments:
                return self._program(arguments, streams)

    def _program(self, arguments: list[str], streams: Streams) -> int:
        name = arguments[0].removeprefix("/system/bin/")
        if name not in self.phone.commands:
            streams.stderr += f"/system/bin/sh: {name}: inaccessible or not found\n".encode()
            return 127
        if name in _SERVICE_CLIENTS and next(self._service_calls):
            self.phone.wait(self.phone.timing.command)
        call = Call(self.phone, self.phone.commands, name, arguments[1:], self.cwd, streams.stdin)
        call.variables = self.variables
        call.terminal = self.terminal
        with self.phone.lock, call.reporting():
            try:
                call.print(self.phone.commands[name](call) or "")
            except (ValueError, IndexError, re.error) as error:
                raise Failure(f"{name}: bad arguments: {error}") from None
        streams.stdout += call.stdout
        streams.stderr += call.stderr
        return call.status

    def _value(self, part: syntax.Part, streams: Streams) -> str:
        if isinstance(part.value, list):
            self._apart(part.value, captured := Streams(stderr=streams.stderr))
            return captured.stdout.decode(errors="replace").rstrip("\n")
        if not part.variable:
            return part.value
        return str(self.status) if part.value == "?" else self.variables.get(part.value, "")

    def _text(self, word: syntax.Word, streams: Streams) -> str:
        return "".join(self._value(part, streams) for part in word)

    def _expand(self, words: list[syntax.Word], streams: Streams) -> list[str]:
        arguments = []
        for word in words:
            # NUL, which no word holds, marks where an unquoted value splits into fields.
            text = pattern = ""
            for part in word:
                value = self._value(part, streams).replace("\0", "")
                value = value if part.quoted else re.sub(r"\s+", "\0", value)
                text += value
                pattern += glob.escape(value) if part.quoted else value
            for plain, wild in zip(text.split("\0"), pattern.split("\0"), strict=True):
                if plain or any(part.quoted for part in word):
                    arguments += (wild != glob.escape(plain) and self._glob(wild)) or [plain]
        return arguments

    def _glob(self, pattern: str) -> list[str]:
        found = ["/" if pattern.startswith("/") else ""]
        with self.phone.lock:
            for piece in filter(None, pattern.split("/")):
                found = [
                    posixpath.join(folder, name)
                    for folder in found
                    if (node := self.phone.files.get(posixpath.join(self.cwd, folder)))
                    for name in ([piece] if piece in (".", "..") else sorted(node.children))
                    if fnmatch.fnmatchcase(name, piece) and (name[0] != "." or piece[0] == ".")
                ]
        return found
