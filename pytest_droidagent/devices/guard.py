"""A script that runs a command, and ends all that it started when told to or when orphaned.

It leads a process group. Any input, or the end of input as when its parent is killed, is the word
to stop. The emulator's crash handler outlives the emulator, and so the whole group goes.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

#: Begins the last line of the output.
ENDED = "[the emulator has ended]"
_GRACE_SECONDS = 20


def _stop_when_told(child: subprocess.Popen[bytes]) -> None:
    """Wait for input or its end, and then stop the child, by force if it lingers."""
    os.read(0, 1)
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(child.pid)], check=False)
    child.terminate()
    with suppress(subprocess.TimeoutExpired):
        child.wait(_GRACE_SECONDS)
    child.kill()


def main(command: list[str]) -> None:
    """Run the command, print ``ENDED`` once it has exited, and end the process group."""
    try:
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    except OSError as error:
        print(ENDED, error, flush=True)
        return
    threading.Thread(target=_stop_when_told, args=(child,), daemon=True).start()
    print(f"\n{ENDED} exit status {child.wait()}", flush=True)
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    main(sys.argv[1:])
