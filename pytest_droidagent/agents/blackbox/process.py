"""Runs a program in a process group of its own, and leaves nothing of that group behind."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from . import launcher


@contextmanager
def process_group(
    arguments: list[str], folder: Path, output: IO[bytes]
) -> Iterator[subprocess.Popen[bytes]]:
    """Start a program in ``folder``, and end it and its children when the block ends.

    Except on Windows, they also end if this process is killed.
    """
    if sys.platform == "win32":
        stdin = subprocess.DEVNULL
    else:
        stdin = subprocess.PIPE
        arguments = [sys.executable, "-I", "-S", launcher.__file__, *arguments]
    with subprocess.Popen(
        arguments,
        cwd=folder,
        env={"PYTHONUNBUFFERED": "1", **os.environ},
        stdin=stdin,
        stdout=output,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            _end_group(process)


def _end_group(process: subprocess.Popen[bytes]) -> None:
    """Ask the group to end, and kill it once its leader has exited or has had time to."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
        return
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGTERM)
        try:
            deadline = time.monotonic() + launcher.GRACE
            while process.poll() is None and time.monotonic() < deadline:
                time.sleep(0.01)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
