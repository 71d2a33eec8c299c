"""The emulator's console, as far as android_world uses it; and the way to ask for a fault."""

import socket

from ..devices.console import PROPERTY
from .apps.app import Intent
from .faults import KINDS, Faults
from .listener import Listener


class Console(Listener):
    """A phone's console port. With a ``token``, it wants ``auth TOKEN`` first."""

    def __init__(self, faults: Faults, port: int = 0, token: str = "") -> None:
        self._faults = faults
        self._phone = faults.phone
        self._token = token
        #: Further commands, each with its reply.
        self.answers: dict[str, str] = {}
        super().__init__(port, self._serve_client)
        self._phone.properties[PROPERTY] = str(self.port)

    def _serve_client(self, connection: socket.socket) -> None:
        locked = bool(self._token)
        greeting = "Android Console: Authentication required" if locked else "Android Console"
        connection.sendall(f"{greeting}\r\nOK\r\n".encode())
        with connection.makefile("rb") as commands:
            for raw in commands:
                command = raw.decode(errors="replace").strip()
                if command in ("quit", "exit"):
                    return
                if locked:
                    locked = command != f"auth {self._token}"
                    reply = "KO: authentication token does not match" if locked else "OK"
                else:
                    reply = self._run(command)
                connection.sendall(f"{reply}\r\n".encode())

    def _run(self, command: str) -> str:
        match command.split(" ", 3):
            case ["sms", "send", sender, text]:
                body = text.replace("\\n", "\n")
                self._broadcast(
                    "android.provider.Telephony.SMS_RECEIVED", address=sender, body=body
                )
            case ["gsm", "call" | "accept" | "cancel" as state, number]:
                self._broadcast("android.intent.action.PHONE_STATE", state=state, number=number)
            case ["fault", kind, times, *text] if kind in KINDS and times.isdecimal():
                self._faults.inject(kind, int(times), *text)
            case _ if command in self.answers:
                return f"{self.answers[command]}\r\nOK"
            case _:
                return "KO: unknown command, try 'help'"
        return "OK"

    def _broadcast(self, action: str, **extras: str) -> None:
        with self._phone.lock:
            for app in list(self._phone.apps.values()):
                app.receive(Intent(action, extras=extras))
