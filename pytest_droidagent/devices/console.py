"""The emulator's console: what ``adb emu`` talks to."""

import re
import socket
from pathlib import Path

#: Gives the console's port on a device whose serial does not.
PROPERTY = "debug.droidagent.console"


class Refused(Exception):
    pass


def port_of(serial: str) -> int | None:
    return int(named[1]) if (named := re.fullmatch(r"emulator-(\d+)", serial)) else None


def ask(address: tuple[str, int], command: str, timeout: float) -> str:
    """What the console says to one command, without the closing ``OK``."""
    with socket.create_connection(address, timeout) as line, line.makefile("rb") as replies:

        def reply() -> str:
            said = ""
            while (text := replies.readline().decode(errors="replace")).strip() != "OK":
                if not text:
                    raise EOFError("the console hung up")
                if text.startswith("KO"):
                    raise Refused(text.strip())
                said += text.rstrip("\r\n") + "\n"
            return said

        if "Authentication required" in reply():
            line.sendall(b"auth %s\n" % _token())
            reply()
        # A line break would begin another command; ``sms send`` reads this escape as one.
        line.sendall(re.sub(r"\r\n?|\n", r"\\n", command).encode() + b"\n")
        return reply()


def _token() -> bytes:
    path = Path.home() / ".emulator_console_auth_token"
    try:
        return path.read_bytes().strip()
    except OSError as error:
        raise Refused(f"it asks for the token in {path}: {error.strerror}") from None
