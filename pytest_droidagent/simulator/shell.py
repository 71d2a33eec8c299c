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
    """The input of a command, and the places for its output."""

    stdin: bytes = b""
    stdout: bytearray = field(default_factory=bytearray)
    stderr: bytearray = field(default_factory=bytearray)


class _Exit(Exception):
    """Ends the shell, or the subshell that raises it."""


class Shell:
    """One run of ``/system/bin/sh``, with its variables and its working folder."""

    def __init__(self, phone: Phone, terminal: Terminal | None = None) -> None:
        self.phone = phone
        self.terminal = terminal
        self.cwd = "/"
        self.status = 0
        self.variables = {"EXTERNAL_STORAGE": "/sdcard", "TMPDIR": "/data/local/tmp"}
        #: Shared with its subshells.
        self._service_calls = itertools.count()

    def run(self, source: str, streams: Streams) -> int:
        """Run a script, and return its exit status."""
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
                piped = Streams(stdin, stderr=streams.stderr)
                self._command(command, piped)
                stdin = bytes(piped.stdout)
            status = self._command(pipeline.commands[-1], replace(streams, stdin=stdin))
            self.status = int(not status) if pipeline.negated else status
        return self.status if script else 0

    def _subshell(self, script: syntax.Script, streams: Streams) -> int:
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
                status = self._subshell(body, streams)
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
        files = self.phone.files
        opened = []
        for descriptor, operator, word in command.redirects:
            target = self._join(word, streams)
            sink = bytearray()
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
            if descriptor == 1:
                streams.stdout = sink
            else:
                streams.stderr = sink
        return opened

    def _simple(self, words: list[syntax.Word], streams: Streams) -> int:
        """Run assignments, and then a built-in command or a program."""
        while words and not words[0][0].quoted and re.match(r"\w+=", str(words[0][0].value)):
            name, _, value = self._join(words[0], streams).partition("=")
            self.variables[name] = value
            words = words[1:]
        match self._expand(words, streams):
            case []:
                return 0
            case ["export", *pairs]:
                self.variables |= dict(pair.split("=", 1) for pair in pairs if "=" in pair)
                return 0
            case ["exit", *code]:
                if code and code[0].isdecimal():
                    self.status = int(code[0]) % 256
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
        if name in _SERVICE_CLIENTS and next(self._service_calls) > 0:
            self.phone.wait(self.phone.timing.command)
        call = Call(self.phone, self.phone.commands, name, arguments[1:], self.cwd, streams.stdin)
        call.variables = self.variables
        call.terminal = self.terminal
        with self.phone.lock, call.reporting():
            try:
                call.print(self.phone.commands[name](call) or "")
            except (ValueError, IndexError, OverflowError, re.error) as error:
                raise Failure(f"{name}: bad arguments: {error}") from None
        streams.stdout += call.stdout
        streams.stderr += call.stderr
        return call.status

    def _value(self, part: syntax.Part, streams: Streams) -> str:
        if isinstance(part.value, list):
            captured = Streams(stderr=streams.stderr)
            self._subshell(part.value, captured)
            return captured.stdout.decode(errors="replace").rstrip("\n")
        if not part.variable:
            return part.value
        return str(self.status) if part.value == "?" else self.variables.get(part.value, "")

    def _join(self, word: syntax.Word, streams: Streams) -> str:
        return "".join(self._value(part, streams) for part in word)

    def _expand(self, words: list[syntax.Word], streams: Streams) -> list[str]:
        """Return the arguments that the words become, after splitting and globbing."""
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
                has_wildcards = wild != glob.escape(plain)
                paths = self._glob(wild) if has_wildcards else []
                if paths:
                    arguments += paths
                elif plain or any(part.quoted for part in word):
                    arguments.append(plain)
        return arguments

    def _glob(self, pattern: str) -> list[str]:
        found = ["/" if pattern.startswith("/") else ""]
        with self.phone.lock:
            for piece in filter(None, pattern.split("/")):
                found = [path for folder in found for path in self._matches(folder, piece)]
        return found

    def _matches(self, folder: str, piece: str) -> list[str]:
        """Return the paths in a folder whose names match one piece of a pattern."""
        node = self.phone.files.get(posixpath.join(self.cwd, folder))
        if node is None:
            return []
        if piece in (".", ".."):
            return [posixpath.join(folder, piece)]
        names = [name for name in sorted(node.children) if fnmatch.fnmatchcase(name, piece)]
        if not piece.startswith("."):
            names = [name for name in names if not name.startswith(".")]
        return [posixpath.join(folder, name) for name in names]
