"""An agent that is a program, in any language."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ...core.errors import DroidError, UsageError, did_you_mean
from ...core.secrets import mask
from .briefing import NAMES, Briefing
from .process import process_group

PREFIX = "cmd:"
#: How much of the end of a program's output is kept, in bytes.
MAX_LOG = 2**20
#: ``{{name}}`` is the text ``{name}``, and ``${name}`` is left for whatever reads it.
_PLACEHOLDER = re.compile(
    r"\{(?P<literal>\{[A-Za-z][\w-]*\})\}|(?<!\$)\{(?P<name>[A-Za-z][\w-]*)\}"
)
_SHELL_OPERATOR = re.compile(r"&&?|\|\|?|;|\d?>>?|<|2>&1")


class CommandFailed(DroidError):
    """The program did not exit with 0."""

    def __init__(self, message: str, printed: str = "") -> None:
        super().__init__(message)
        #: Its output as it is logged, of which the message holds only the last lines.
        self.printed = printed


@dataclass(frozen=True)
class Command:
    """A program and its arguments, which may hold placeholders such as ``{goal}``."""

    words: tuple[str, ...]

    @classmethod
    def parse(cls, name: str) -> Command:
        """Read ``cmd:PROGRAM ARGUMENT...``, with a shell's quoting and nothing else of a shell."""
        text = name.removeprefix(PREFIX)
        try:
            words = shlex.split(text.replace("\\", "\\\\") if os.name == "nt" else text)
        except ValueError as error:
            raise UsageError(f"cannot read the command {text!r}: {str(error).lower()}") from None
        if not words:
            raise UsageError('cmd: needs a command, as in "cmd:my-agent {goal}"')
        unquoted = text.split()[1:]
        for word in words:
            if _SHELL_OPERATOR.fullmatch(word) and word in unquoted:
                raise UsageError(f"the command runs with no shell, so {word} needs a script")
            _check_placeholders(word)
        return cls(tuple(words))

    def program(self, folder: Path) -> str:
        """Return the program's path, for a command that starts in ``folder``."""
        first = self.words[0]
        if _PLACEHOLDER.search(first):
            return first
        if Path(first).name == first:
            found = shutil.which(first)
        else:
            found = shutil.which(str(folder / Path(first).expanduser()))
        if not found:
            advice = " To set a variable, start with `env`." if "=" in first else ""
            raise UsageError(f"the agent's program {first!r} is missing or cannot be run.{advice}")
        if found.lower().endswith((".bat", ".cmd")):
            raise UsageError(f"{found} would pass the goal through a shell; name its program")
        return found

    def arguments(self, briefing: Briefing, folder: Path) -> list[str]:
        """Return the command line, with its placeholders filled in."""

        def fill(placeholder: re.Match[str]) -> str:
            if placeholder["literal"]:
                return placeholder["literal"]
            return str(getattr(briefing, _field_name(placeholder["name"])))

        words = (self.program(folder), *self.words[1:])
        return [_PLACEHOLDER.sub(fill, word) for word in words]

    def run(
        self, briefing: Briefing, folder: Path, over: Callable[[], bool], log: Callable[[str], None]
    ) -> None:
        """Run the program until it exits or the episode is ``over``, and ``log`` its output.

        Raises ``CommandFailed`` if it exits with an error.
        """
        arguments = self.arguments(briefing, folder)
        with tempfile.TemporaryFile() as output:  # a pipe would stay open with a child of its own
            try:
                with process_group(arguments, folder, output) as process:
                    status = _wait(process, over)
            finally:
                printed = _tail(output)
                log(printed)
        if status:
            raise CommandFailed(self._describe_failure(status, printed), printed)

    def _describe_failure(self, status: int, printed: str) -> str:
        how = f"was ended by signal {-status}" if status < 0 else f"exited {status}"
        message = f"{self.words[0]} {how}"
        last_lines = "\n".join(printed.splitlines()[-10:])
        if last_lines:
            message += f":\n{last_lines[-1000:]}"
        return message


def _check_placeholders(word: str) -> None:
    for placeholder in _PLACEHOLDER.finditer(word):
        name = placeholder["name"]
        if name and _field_name(name) not in NAMES:
            raise UsageError(
                f"unknown placeholder {{{name}}}.{did_you_mean(name, NAMES)} There are "
                f"{', '.join(NAMES)}; write {{{{{name}}}}} for the text itself."
            )


def _field_name(placeholder: str) -> str:
    """Return the field of ``Briefing`` that a placeholder such as ``Max-Steps`` means."""
    return placeholder.lower().replace("-", "_")


def _wait(process: subprocess.Popen[bytes], over: Callable[[], bool]) -> int | None:
    """Return the program's exit status, or ``None`` if the episode is over before it exits."""
    while process.returncode is None and not over():
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.05)
    return process.returncode


def _tail(output: IO[bytes]) -> str:
    """Return the end of a program's output, with secrets masked."""
    size = output.seek(0, os.SEEK_END)
    output.seek(max(0, size - MAX_LOG))
    text = mask(output.read(MAX_LOG).decode(errors="replace"))
    if size > MAX_LOG:
        return "...\n" + text[1000:]  # the cut may have gone through a secret
    return text
