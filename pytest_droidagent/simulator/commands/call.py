"""What a command is given, and how it fails."""

from __future__ import annotations

import errno
import getopt
import posixpath
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ..apps.app import System
from ..files import fail
from ..state import PhoneState
from ..streams import Terminal

_WRITABLE = ("/sdcard/", "/storage/emulated/0/", "/storage/self/primary/", "/data/local/tmp/")


@dataclass
class Failure(Exception):
    """Ends a program, with a message on its standard error and an exit status."""

    message: str = ""
    status: int = 1


def reachable(phone: PhoneState, path: str, *, write: bool = False) -> str:
    """Return ``path``, unless only root may use it and adbd is not root."""
    normal = f"/{posixpath.normpath(path).lstrip('/')}/"
    private = write or normal.startswith("/data/")
    if private and not phone.rooted and not normal.startswith(_WRITABLE):
        raise fail(errno.EACCES, path)
    return path


@dataclass
class Call:
    """One run of a program: its arguments and input, and its output so far."""

    phone: System
    #: The programs that it can run in turn.
    commands: dict[str, Command]
    name: str
    args: list[str]
    cwd: str = "/"
    stdin: bytes = b""
    #: The shell's variables, and its client, if it has one.
    variables: dict[str, str] = field(default_factory=dict)
    terminal: Terminal | None = None
    stdout: bytes = b""
    stderr: bytes = b""
    status: int = 0

    def print(self, output: str | bytes) -> None:
        self.stdout += output.encode() if isinstance(output, str) else output

    def path(self, path: str, *, write: bool = False) -> str:
        """Return the absolute path, if the caller may use it."""
        if not path:
            raise fail(errno.ENOENT, path)
        return reachable(self.phone, posixpath.join(self.cwd, path), write=write)

    def options(self, short: str, *long: str) -> tuple[dict[str, str], list[str]]:
        """Return the options, without their dashes, and the other arguments."""
        try:
            pairs, rest = getopt.gnu_getopt(self.args, short, list(long))
        except getopt.GetoptError as error:
            raise Failure(f"{self.name}: {error}") from None
        return {name.lstrip("-"): value for name, value in pairs}, rest

    def inputs(self, paths: list[str]) -> bytes:
        """Return the named files one after another, or else the standard input."""
        data = b"" if paths else self.stdin
        for path in paths:
            with self.reporting():
                data += self.phone.files.read(self.path(path))
        return data

    def run(self, arguments: list[str]) -> bool:
        """Run another command, whose output and failure become this one's."""
        if arguments[0] not in self.commands:
            raise Failure(f"{self.name}: {arguments[0]}: No such file or directory", 127)
        inner = Call(self.phone, self.commands, arguments[0], arguments[1:], self.cwd)
        inner.variables = self.variables
        inner.terminal = self.terminal
        with inner.reporting():
            inner.print(self.commands[inner.name](inner) or "")
        self.stdout += inner.stdout
        self.stderr += inner.stderr
        self.status = self.status or inner.status
        return not inner.status

    def unsupported(self) -> Failure:
        return Failure(f"{self.name}: unknown or incomplete command: {' '.join(self.args)}", 255)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Turn a failure into a message and an exit status, and go on."""
        try:
            yield
        except OSError as error:
            self.stderr += f"{self.name}: {error.filename}: {error.strerror}\n".encode()
            self.status = 1
        except Failure as failure:
            if failure.message:
                self.stderr += f"{failure.message}\n".encode()
            self.status = failure.status


#: A command returns what it prints.
Command = Callable[[Call], str | bytes | None]


def lines(items: list[str] | Iterator[str]) -> str:
    return "".join(f"{item}\n" for item in items)
