"""The emulator's console: what ``adb emu`` talks to."""

import re
import socket
from collections.abc import Iterable
from pathlib import Path

#: Gives the console's port on a device whose serial does not.
PROPERTY = "debug.droidagent.console"


class Refused(Exception):
    """The console answered a command with ``KO``, or could not be given its token."""


def port_of(serial: str) -> int | None:
    """Return the console's port, if the serial tells it."""
    named = re.fullmatch(r"emulator-(\d+)", serial)
    return int(named[1]) if named else None


def ask(address: tuple[str, int], command: str, timeout: float) -> str:
    """Return what the console says to one command, without the closing ``OK``."""
    with socket.create_connection(address, timeout) as line, line.makefile("rb") as replies:
        if "Authentication required" in _read_reply(replies):
            line.sendall(b"auth %s\n" % _token())
            _read_reply(replies)
        # A line break would begin another command; ``sms send`` reads this escape as one.
        line.sendall(re.sub(r"\r\n?|\n", r"\\n", command).encode() + b"\n")
        return _read_reply(replies)


def _read_reply(replies: Iterable[bytes]) -> str:
    said = ""
    for line in replies:
        text = line.decode(errors="replace")
        if text.strip() == "OK":
            return said
        if text.startswith("KO"):
            raise Refused(text.strip())
        said += text.rstrip("\r\n") + "\n"
    raise EOFError("the console hung up")


def _token() -> bytes:
    path = Path.home() / ".emulator_console_auth_token"
    try:
        return path.read_bytes().strip()
    except OSError as error:
        raise Refused(f"it asks for the token in {path}: {error.strerror}") from None
