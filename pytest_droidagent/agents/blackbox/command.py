"""An agent that is a program, in any language."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ...core.errors import DroidError, UsageError, did_you_mean
from ...core.secrets import mask
from .briefing import NAMES, Briefing

PREFIX = "cmd:"
#: How much of the end of a program's output is kept, in bytes.
MAX_LOG = 2**20
#: ``{{name}}`` is the text ``{name}``, and ``${name}`` is left for whatever reads it.
_PLACEHOLDER = re.compile(r"\{(\{[A-Za-z][\w-]*\})\}|(?<!\$)\{([A-Za-z][\w-]*)\}")
_SHELL_OPERATOR = re.compile(r"&&?|\|\|?|;|\d?>>?|<|2>&1")
#: How long a program that is told to end may take over it.
_GRACE = 2.0


class CommandFailed(DroidError):
    """The program did not exit with 0."""


@dataclass(frozen=True)
class Command:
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
        for word in words:
            if _SHELL_OPERATOR.fullmatch(word) and f" {word} " in " ".join([*text.split(), ""]):
                raise UsageError(f"the command runs with no shell, so {word} needs a script")
            for _, field in _PLACEHOLDER.findall(word):
                if field and _spelled(field) not in NAMES:
                    raise UsageError(
                        f"unknown placeholder {{{field}}}.{did_you_mean(field, NAMES)} There are "
                        f"{', '.join(NAMES)}; write {{{{{field}}}}} for the text itself."
                    )
        return cls(tuple(words))

    def program(self, folder: Path) -> str:
        """Where it is, for a command that starts in this folder."""
        first = self.words[0]
        if _PLACEHOLDER.search(first):
            return first
        wanted = first if Path(first).name == first else str(folder / Path(first).expanduser())
        if not (found := shutil.which(wanted)):
            advice = " To set a variable, start with `env`." if "=" in first else ""
            raise UsageError(f"the agent's program {first!r} is missing or cannot be run.{advice}")
        if found.lower().endswith((".bat", ".cmd")):
            raise UsageError(f"{found} would pass the goal through a shell; name its program")
        return found

    def arguments(self, briefing: Briefing, folder: Path) -> list[str]:
        def fill(found: re.Match[str]) -> str:
            return found[1] or str(getattr(briefing, _spelled(found[2])))

        return [_PLACEHOLDER.sub(fill, word) for word in (self.program(folder), *self.words[1:])]

    def run(
        self, briefing: Briefing, folder: Path, over: Callable[[], bool], log: Callable[[str], None]
    ) -> None:
        """Until it exits or the episode is ``over``. Nothing of its process group is left."""
        with tempfile.TemporaryFile() as output:  # a pipe would stay open with a child of its own
            process = subprocess.Popen(
                self.arguments(briefing, folder),
                cwd=folder,
                env={"PYTHONUNBUFFERED": "1", **os.environ},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
            try:
                while process.returncode is None and not over():
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(0.05)
                status = process.returncode
            finally:
                _end_group(process)
                log(said := _tail(output))
        if status:
            how = f"was ended by signal {-status}" if status < 0 else f"exited {status}"
            last = "\n".join(said.splitlines()[-10:])[-1000:]
            raise CommandFailed(f"{self.words[0]} {how}" + (f":\n{last}" if last else ""))


def _spelled(field: str) -> str:
    return field.lower().replace("-", "_")


def _tail(output: IO[bytes]) -> str:
    start = output.seek(max(0, output.seek(0, os.SEEK_END) - MAX_LOG))
    text = mask(output.read(MAX_LOG).decode(errors="replace"))
    return "...\n" + text[1000:] if start else text  # the cut may have gone through a secret


def _end_group(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGTERM)
            try:
                deadline = time.monotonic() + _GRACE
                while process.poll() is None and time.monotonic() < deadline:
                    time.sleep(0.01)
            finally:
                os.killpg(process.pid, signal.SIGKILL)
    process.wait()
