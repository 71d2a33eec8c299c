"""The emulator's console, as far as android_world uses it; and the way to ask for a fault."""

import socket

from ..devices.console import PROPERTY
from .apps.app import Intent
from .faults import KINDS, Faults
from .listener import Listener


class Console(Listener):
    def __init__(self, faults: Faults, port: int = 0, token: str = "") -> None:
        self._faults, self._phone, self._token = faults, faults.phone, token
        #: Further commands, each with its reply.
        self.answers: dict[str, str] = {}
        super().__init__(port, self._converse)
        self._phone.properties[PROPERTY] = str(self.port)

    def _converse(self, line: socket.socket) -> None:
        locked = bool(self._token)
        line.sendall(b"Android Console%s\r\nOK\r\n" % (b": Authentication required" * locked))
        with line.makefile("rb") as commands:
            for command in (raw.decode(errors="replace").strip() for raw in commands):
                if command in ("quit", "exit"):
                    return
                if locked:
                    locked = command != f"auth {self._token}"
                    reply = "KO: authentication token does not match" if locked else "OK"
                else:
                    reply = self._obey(command)
                line.sendall(f"{reply}\r\n".encode())

    def _obey(self, command: str) -> str:
        match command.split(" ", 3):
            case ["sms", "send", sender, text]:
                body = text.replace("\\n", "\n")
                self._tell("android.provider.Telephony.SMS_RECEIVED", address=sender, body=body)
            case ["gsm", "call" | "accept" | "cancel" as state, number]:
                self._tell("android.intent.action.PHONE_STATE", state=state, number=number)
            case ["fault", kind, times, *text] if kind in KINDS and times.isdecimal():
                self._faults.inject(kind, int(times), *text)
            case _ if command in self.answers:
                return f"{self.answers[command]}\r\nOK"
            case _:
                return "KO: unknown command, try 'help'"
        return "OK"

    def _tell(self, action: str, **extras: str) -> None:
        with self._phone.lock:
            for app in list(self._phone.apps.values()):
                app.receive(Intent(action, extras=extras))
