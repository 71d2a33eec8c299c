"""Starts an agent's program so that it cannot outlive the process that plays the episode.

``Command`` runs this file as a script, in a new session, with the program as its arguments and a
pipe as its standard input. Nothing is ever written to the pipe. The system closes it when the
process at its other end dies, even of SIGKILL, and a guard then ends the whole process group.

It needs POSIX, and may import only the standard library.
"""

import os
import signal
import sys
import time

#: The seconds that a program has between SIGTERM and SIGKILL.
GRACE = 2.0
#: A shell's exit status for a program that cannot be run.
_CANNOT_RUN = 127


def main(arguments: list[str]) -> None:
    """Leave a guard in this process group, and then become the program."""
    _start_guard()
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    # Python ignores these two signals, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    try:
        os.execvp(arguments[0], arguments)
    except OSError as error:
        print(f"cannot run {arguments[0]}: {error.strerror}", file=sys.stderr)
        sys.exit(_CANNOT_RUN)


def _start_guard() -> None:
    """Run the guard as a grandchild, since a program may wait for all of its children."""
    child = os.fork()
    if child:
        os.waitpid(child, 0)
        return
    try:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # the guard is in the group that it ends
        if os.fork() == 0:
            _guard()
    finally:
        os._exit(0)


def _guard() -> None:
    """Wait for the pipe to close, and then end this process group."""
    sys.stdin.buffer.read()
    group = os.getpgrp()
    os.killpg(group, signal.SIGTERM)
    time.sleep(GRACE)
    os.killpg(group, signal.SIGKILL)


if __name__ == "__main__":
    main(sys.argv[1:])
